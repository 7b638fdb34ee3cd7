//! What patterns match, and what that may cost.

use propfan_regexp::{Abort, CodeSpace, Flags, Regex, Scratch, Text, UNSET};

fn regex(pattern: &str, flags: &str) -> Regex {
    let pattern: Vec<u16> = pattern.encode_utf16().collect();
    Regex::new(Text::Utf16(&pattern), Flags::parse(flags.as_bytes()).unwrap()).unwrap()
}

fn scratches() -> Vec<Scratch> {
    let mut compiling = Scratch::new();
    compiling.set_code_space(CodeSpace::new());
    compiling.compile_eagerly();
    vec![Scratch::new(), compiling]
}

/// The captures joined by commas, with `-` for an unset one. Every encoding and matcher must agree on them.
fn exec(pattern: &str, flags: &str, input: &str) -> Option<String> {
    let regex = regex(pattern, flags);
    let utf16: Vec<u16> = input.encode_utf16().collect();
    let latin1: Option<Vec<u8>> = utf16.iter().map(|&unit| u8::try_from(unit).ok()).collect();
    let mut results = Vec::new();
    for mut scratch in scratches() {
        for text in latin1.as_deref().map(Text::Latin1).into_iter().chain([Text::Utf16(&utf16)]) {
            let found = regex.exec(&mut scratch, text, 0, false, &|| false).unwrap();
            let captures = scratch.last_match();
            let show = |ends: &[u32]| match *ends {
                [UNSET, UNSET] => "-".to_owned(),
                _ => String::from_utf16_lossy(&utf16[ends[0] as usize..ends[1] as usize]),
            };
            results.push(found.then(|| captures.chunks(2).map(show).collect::<Vec<_>>().join(",")));
        }
    }
    results.dedup();
    assert_eq!(results.len(), 1, "/{pattern}/{flags}");
    results.remove(0)
}

#[test]
fn captures_follow_the_specification() {
    for (pattern, flags, input, expected) in [
        ("(z)((a+)?(b+)?(c))*", "", "zaacbbbcac", Some("zaacbbbcac,z,ac,a,-,c")),
        ("(a*)*", "", "b", Some(",-")),
        (r"\d{9}-\d{2}", "", "12345678-90 0123456789-012", Some("123456789-01")),
        ("(?!(a))b|a", "", "a", Some("a,-")),
        ("(?=(a))b|a", "", "a", Some("a,-")),
        (r"([ab]*\1+[^a]*){2}b", "", "cabaaab", Some("cabaaab,abaaa")),
        (r"(a*)b\1+", "", "baaaac", Some("b,")),
        (r"(?=(a+))a*b\1", "", "baaabac", Some("aba,a")),
        (r"(.*?)a(?!(a+)b\2c)\2(.*)", "", "baaabaac", Some("baaabaac,ba,-,abaac")),
        (r"(?<=(\d+)(\d+))$", "", "1053", Some(",1,053")),
        (r"(?<=\1(a))b", "", "abaab", Some("b,a")),
        (r"(?:(?<x>a)|(?<x>b))\k<x>", "", "abb", Some("bb,-,b")),
        ("a(?i:b(?-i:c))", "", "aBC aBc", Some("aBc")),
        ("^b.$", "ms", "a\nb\n\nc", Some("b\n")),
        (r"\101\8[\c1]\c", "", "A8\x11\\c", Some("A8\x11\\c")),
        ("k", "i", "\u{212A}", None),
        (r"k\b", "iu", "\u{212A}", Some("\u{212A}")),
        ("\u{39C}\u{178}", "i", "\u{B5}\u{FF}", Some("\u{B5}\u{FF}")),
        (r"(\u{10400})\1", "iu", "\u{10400}\u{10428}", Some("\u{10400}\u{10428},\u{10400}")),
        (r"\ude00", "u", "😀", None),
        ("(.*)(.)", "u", "a😀", Some("a😀,a,😀")),
        (r"\P{Lu}", "iu", "A", Some("A")),
        (r"\P{Lu}", "iv", "A", None),
        (r"[\p{sc=Greek}--\p{Lu}]+", "v", "aΩωα", Some("ωα")),
        (r"[\q{ab|abc|}a]d", "v", "abcd", Some("abcd")),
        (r"\p{RGI_Emoji}+", "v", "a🇧🇪👍🏽👨‍👩‍👧1", Some("🇧🇪👍🏽👨‍👩‍👧")),
    ] {
        assert_eq!(exec(pattern, flags, input).as_deref(), expected, "/{pattern}/{flags}");
    }
}

#[test]
fn a_sticky_match_is_tried_only_at_its_start_and_a_failure_keeps_the_last_match() {
    for mut scratch in scratches() {
        let regex = regex("(b)c?", "");
        let mut exec = |start| {
            let found = regex.exec(&mut scratch, Text::Latin1(b"ab"), start, true, &|| false);
            (found.unwrap(), scratch.last_match().to_vec())
        };
        assert_eq!([exec(0), exec(1), exec(3)], [(false, vec![]), (true, vec![1, 2, 1, 2]), (false, vec![1, 2, 1, 2])]);
    }
}

#[test]
fn work_stays_linear_without_backreferences() {
    const SIZE: usize = 30_000;
    let run = "a".repeat(SIZE) + "!";
    let exponential =
        ["^(a+)+$", "^(a|aa)+$", "(a*)*b", r"^(\w+\s?)*$", "^(?:a?){20}a{20}$", "(?=(a*)*b)", "(?<=b(a*)*)"];
    for pattern in exponential.into_iter().chain(["a+$", ".*=.*;", "a[^>]*>", "(?=.*!)a!!", "(?:aa)*b", "a.*?b"]) {
        for mut scratch in scratches() {
            let polls = std::cell::Cell::new(0);
            let too_long = || polls.replace(polls.get() + 1) > 1000;
            let found = regex(pattern, "").exec(&mut scratch, Text::Latin1(run.as_bytes()), 0, false, &too_long);
            assert_eq!(found, Ok(false), "{pattern}");
        }
    }
    let run = "a".repeat(64);
    assert_eq!(exec("^(?:(a+)+b|(a+)(c))$", "", &format!("{run}c")), Some(format!("{run}c,-,{run},c")));
    assert_eq!(exec("^(?:a?){64}a{64}$", "", &run), Some(run));
}

#[test]
fn a_match_stops_for_an_interrupt_and_at_the_memory_limit() {
    let run = "a".repeat(100_000);
    for mut scratch in scratches() {
        let input = Text::Latin1(run.as_bytes());
        let endless = regex(r"(a+)+\1b", "").exec(&mut scratch, input, 0, false, &|| true);
        assert_eq!(endless, Err(Abort::Interrupted));
        let long = "a".repeat(1 << 21);
        for scan in ["b", "bc", "[b-y]", "[^a]", "^a*", "^[a-z]*"] {
            let result = regex(scan, "").exec(&mut scratch, Text::Latin1(long.as_bytes()), 0, false, &|| true);
            assert_eq!(result, Err(Abort::Interrupted), "{scan}");
        }
        let deep = regex("(a|ab)*", "");
        assert_eq!(deep.exec(&mut scratch, input, 0, false, &|| false), Ok(true));
        scratch.set_memory_limit(100_000);
        assert_eq!(deep.exec(&mut scratch, input, 0, false, &|| false), Err(Abort::OutOfMemory));
    }
}

#[test]
fn a_match_is_found_across_the_end_of_a_scanned_window() {
    for mut scratch in scratches() {
        for skipped in (1 << 18) - 4..(1 << 18) + 8 {
            let text = "a".repeat(skipped) + "bcd" + &"a".repeat(20);
            let found = regex("bcd", "").exec(&mut scratch, Text::Latin1(text.as_bytes()), 0, false, &|| false);
            assert_eq!((found, scratch.last_match()[0]), (Ok(true), skipped as u32));
            let text = "b".to_owned() + &"a".repeat(skipped);
            let found = regex(".*b", "").exec(&mut scratch, Text::Latin1(text.as_bytes()), 0, true, &|| false);
            assert_eq!((found, scratch.last_match()), (Ok(true), &[0, 1][..]));
        }
    }
}

#[test]
fn a_regex_and_its_scratch_can_change_threads() {
    let (regex, mut scratch) = (regex("b", ""), scratches().pop().unwrap());
    let thread = std::thread::spawn(move || regex.exec(&mut scratch, Text::Latin1(b"ab"), 0, false, &|| false));
    assert_eq!(thread.join().unwrap(), Ok(true));
}

#[test]
fn only_a_hot_pattern_takes_executable_memory_and_only_while_it_lives() {
    let (space, mut scratch, regex) = (CodeSpace::new(), Scratch::new(), regex("b+", ""));
    scratch.set_code_space(space.clone());
    let mut exec = || assert_eq!(regex.exec(&mut scratch, Text::Latin1(b"abb"), 0, false, &|| false), Ok(true));
    exec();
    assert_eq!(space.used_bytes(), 0);
    (0..100).for_each(|_| exec());
    assert_eq!(space.used_bytes() > 0, propfan_asm::is_supported());
    drop(regex);
    assert_eq!(space.used_bytes(), 0);
}
