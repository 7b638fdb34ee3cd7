//! Copying and comparing runs of bytes. Most are a few bytes long, for which a call of the C library costs more than the
//! work, and its masked stores stall the loads that follow.

/// Copies a run of `N` to `2 * N` bytes as its first `N` and its last `N`.
///
/// # Safety
/// `to` has room for `from`, and does not overlap it.
#[inline(always)]
unsafe fn copy_ends<const N: usize>(to: *mut u8, from: &[u8]) {
    // SAFETY: both pieces lie within the run.
    unsafe {
        to.copy_from_nonoverlapping(from.as_ptr(), N);
        to.add(from.len() - N).copy_from_nonoverlapping(from.as_ptr().add(from.len() - N), N);
    }
}

/// # Safety
/// `to` has room for `from`, and does not overlap it.
#[inline(always)]
pub(super) unsafe fn copy_to(to: *mut u8, from: &[u8]) {
    // SAFETY: the caller vouches for the room, and each arm's lengths are those that it needs.
    unsafe {
        match from.len() {
            1 => to.write(from[0]),
            2..4 => copy_ends::<2>(to, from),
            4..8 => copy_ends::<4>(to, from),
            8..=16 => copy_ends::<8>(to, from),
            17..=32 => copy_ends::<16>(to, from),
            0 => {}
            length => to.copy_from_nonoverlapping(from.as_ptr(), length),
        }
    }
}

/// How far before its two runs [`copy_clobbering`] may reach. A string's cell has this much before its units.
pub(super) const MARGIN: usize = 16;

/// Copies 1 to `2 * MARGIN` bytes without branching on how many, which among texts is hard to predict. It may overwrite
/// what is before `to` with what is before `from`.
///
/// # Safety
/// `from` can be read and `to` written, from `MARGIN` bytes before them up to `length` after.
#[inline(always)]
pub(super) unsafe fn copy_clobbering(to: *mut u8, from: *const u8, length: usize) {
    debug_assert!((1..=2 * MARGIN).contains(&length));
    let last = length as isize - MARGIN as isize;
    // SAFETY: both pieces end within the run, and start within the margin or later.
    unsafe {
        to.offset(last.min(0)).copy_from_nonoverlapping(from.offset(last.min(0)), MARGIN);
        to.offset(last).copy_from_nonoverlapping(from.offset(last), MARGIN);
    }
}

#[inline(always)]
pub fn copy(to: &mut [u8], from: &[u8]) {
    assert!(to.len() == from.len());
    // SAFETY: `to` is as long as `from`, and is borrowed uniquely.
    unsafe { copy_to(to.as_mut_ptr(), from) };
}

#[inline(always)]
fn have_equal_ends<const N: usize>(left: &[u8], right: &[u8]) -> bool {
    left.first_chunk::<N>() == right.first_chunk() && left.last_chunk::<N>() == right.last_chunk()
}

#[inline(always)]
pub fn are_equal(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len()
        && match left.len() {
            1 => left[0] == right[0],
            2..4 => have_equal_ends::<2>(left, right),
            4..8 => have_equal_ends::<4>(left, right),
            8..=16 => have_equal_ends::<8>(left, right),
            _ => left == right,
        }
}

/// Big-endian words order as their bytes do.
#[inline(always)]
pub fn compare(left: &[u8], right: &[u8]) -> std::cmp::Ordering {
    #[inline(always)]
    fn ends<const N: usize>(run: &[u8]) -> u128 {
        let word = |bytes: &[u8]| bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));
        u128::from(word(&run[..N])) << 64 | u128::from(word(&run[run.len() - N..][..N]))
    }
    let shared = left.len().min(right.len());
    let (ours, theirs) = (&left[..shared], &right[..shared]);
    let order = match shared {
        1 => ours[0].cmp(&theirs[0]),
        2..4 => ends::<2>(ours).cmp(&ends::<2>(theirs)),
        4..8 => ends::<4>(ours).cmp(&ends::<4>(theirs)),
        8..=16 => ends::<8>(ours).cmp(&ends::<8>(theirs)),
        _ => ours.cmp(theirs),
    };
    order.then(left.len().cmp(&right.len()))
}

#[test]
fn every_short_length_is_copied_and_compared_whole() {
    let source: Vec<u8> = (1..=40).collect();
    for length in 0..=source.len() {
        let (from, mut to) = (&source[..length], vec![0; length]);
        copy(&mut to, from);
        assert!(to == from && are_equal(&to, from));
        for at in 0..length {
            to[at] = 0;
            assert!(!are_equal(&to, from) && compare(&to[..at], from).is_lt());
            assert!(compare(&to, from).is_lt() && compare(from, &to).is_gt());
            to[at] = from[at];
        }
    }
}
