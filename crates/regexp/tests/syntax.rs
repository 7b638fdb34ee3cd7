//! Which patterns and flags are accepted, and what is said of the rest.

use propfan_regexp::{Error, Flags, MAX_NESTING, Regex, Scratch, Text, validate};

fn check(pattern: &str, flags: &str) -> Result<(), Error> {
    validate(pattern.as_bytes(), Flags::parse(flags.as_bytes()).unwrap())
}

#[test]
fn flags_are_known_distinct_and_printed_in_order() {
    assert_eq!(Flags::parse(b"yusmigd").unwrap().to_string(), "dgimsuy");
    for bad in ["x", "gg", "uv", "G"] {
        assert_eq!(Flags::parse(bad.as_bytes()), None);
    }
}

#[test]
fn errors_name_their_cause() {
    for (pattern, flags, error) in [
        ("(a", "", Error::UnterminatedGroup),
        ("a)", "", Error::UnmatchedParenthesis),
        ("(?x)", "", Error::InvalidGroup),
        ("(?-:a)", "", Error::InvalidFlagGroup),
        ("(?i-i:a)", "", Error::RepeatedFlag),
        ("(?i--s:a)", "", Error::MultipleFlagDashes),
        ("a**", "", Error::NothingToRepeat),
        ("^*", "", Error::NothingToRepeat),
        ("{1}", "", Error::NothingToRepeat),
        ("(?<=a)*", "", Error::InvalidQuantifier),
        ("a{2,1}", "", Error::QuantifierOutOfOrder),
        ("a\\", "", Error::EscapeAtEnd),
        (r"\p{letter}", "u", Error::InvalidPropertyName),
        (r"\p{Script=Zsye}", "u", Error::InvalidPropertyName),
        (r"\p{RGI_Emoji}", "u", Error::InvalidPropertyName),
        (r"[\P{RGI_Emoji}]", "v", Error::InvalidClassPropertyName),
        ("(?<1>a)", "", Error::InvalidGroupName),
        ("(?<a>.)(?:(?<a>.)|b)", "", Error::DuplicateGroupName),
        (r"\k(?<a>.)", "", Error::InvalidNamedReference),
        (r"(?<a>.)\k<b>", "", Error::UnknownGroupName),
        ("[a", "", Error::UnterminatedClass),
        ("[b-a]", "", Error::RangeOutOfOrder),
        ("[😀-😂]", "", Error::RangeOutOfOrder),
        ("[ab--c]", "v", Error::InvalidSetOperation),
        ("[a&&b--c]", "v", Error::InvalidSetOperation),
        ("[(]", "v", Error::InvalidClassCharacter),
        (r"[^\q{ab}]", "v", Error::NegatedStrings),
    ] {
        assert_eq!(check(pattern, flags), Err(error), "/{pattern}/{flags}");
    }
    assert_eq!(check(&"()".repeat(40_000), ""), Err(Error::TooManyCaptures));
}

#[test]
fn annex_b_forms_need_the_absence_of_the_unicode_flags() {
    for pattern in ["a{", "}", "]", r"\1", r"\07", r"\c", r"\k", r"\x1", r"\u12", r"\-", r"[\d-x]", "(?=a)*", r"\p"] {
        assert_eq!(check(pattern, ""), Ok(()), "{pattern}");
        assert!(check(pattern, "u").is_err() && check(pattern, "v").is_err(), "{pattern}");
    }
}

#[test]
fn a_name_may_repeat_in_another_alternative() {
    let regex = Regex::new(Text::Latin1(br"(?<b>.)(?:(?<a>x)|(y)(?<\u0061>z))"), Flags::NONE).unwrap();
    let groups: Vec<_> = regex.named_groups().iter().map(|group| (&*group.name, &*group.indices)).collect();
    assert_eq!(groups, [("b", &[1][..]), ("a", &[2, 4])]);
    assert_eq!(regex.capture_count(), 5);
}

#[test]
fn the_deepest_nesting_fits_a_small_stack_and_deeper_is_refused() {
    let nest = |open: &str, close: &str, depth| format!("{}a{}", open.repeat(depth), close.repeat(depth));
    let work = move || {
        for (open, close) in [("(b|c?", ")?"), ("(?=", ")"), ("[[a]&&", "]")] {
            assert_eq!(check(&nest(open, close, 100_000), "v"), Err(Error::TooDeep));
            let pattern = nest(open, close, MAX_NESTING as usize - 1);
            let regex = Regex::new(Text::Latin1(pattern.as_bytes()), Flags::UNICODE_SETS).unwrap();
            assert_eq!(regex.exec(&mut Scratch::new(), Text::Latin1(b"a"), 0, false, &|| false), Ok(true));
        }
    };
    std::thread::Builder::new().stack_size(96 << 10).spawn(work).unwrap().join().unwrap();
}
