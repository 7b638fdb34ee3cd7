//! Unicode's root order of texts, which is also that of English.

use icu_collator::CollatorBorrowed;
use propfan_vm::Chars;
use std::cmp::Ordering;
use std::sync::LazyLock;

/// The ASCII characters that the order does not ignore. A capital ranks with its small letter.
const ASCII_ORDER: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz";

/// Zero for a character that needs the collator.
static RANKS: [u8; 256] = {
    let (mut ranks, mut at) = ([0; 256], 0);
    while at < ASCII_ORDER.len() {
        ranks[ASCII_ORDER[at] as usize] = at as u8 + 1;
        ranks[ASCII_ORDER[at].to_ascii_uppercase() as usize] = at as u8 + 1;
        at += 1;
    }
    ranks
};

/// None unless the texts are ASCII as far as their first difference in more than case.
#[inline]
fn compare_ascii(left: &[u8], right: &[u8]) -> Option<Ordering> {
    let rank = |unit: u8| Some(RANKS[usize::from(unit)]).filter(|&rank| rank != 0);
    let mut by_case = Ordering::Equal;
    for (&ours, &theirs) in left.iter().zip(right) {
        match rank(ours)?.cmp(&rank(theirs)?) {
            // The small letter comes first.
            Ordering::Equal => by_case = by_case.then(theirs.cmp(&ours)),
            order => return Some(order),
        }
    }
    match left.get(right.len()).or(right.get(left.len())) {
        Some(&extra) => rank(extra).map(|_| left.len().cmp(&right.len())),
        None => Some(by_case),
    }
}

#[inline]
pub fn compare_in_root_order(left: Chars<'_>, right: Chars<'_>) -> Ordering {
    static COLLATOR: LazyLock<CollatorBorrowed<'static>> = LazyLock::new(|| {
        CollatorBorrowed::try_new(Default::default(), Default::default()).expect("the root collation is compiled in")
    });
    if let (Chars::Latin1(left), Chars::Latin1(right)) = (left, right)
        && let Some(order) = compare_ascii(left, right)
    {
        return order;
    }
    compare_with(&COLLATOR, left, right)
}

pub fn compare_with(collator: &CollatorBorrowed<'_>, left: Chars<'_>, right: Chars<'_>) -> Ordering {
    match (left, right) {
        (Chars::Latin1(left), Chars::Latin1(right)) => collator.compare_latin1(left, right),
        (Chars::Latin1(left), Chars::Utf16(right)) => collator.compare_latin1_utf16(left, right),
        (Chars::Utf16(left), Chars::Latin1(right)) => collator.compare_latin1_utf16(right, left).reverse(),
        (Chars::Utf16(left), Chars::Utf16(right)) => collator.compare_utf16(left, right),
    }
}
