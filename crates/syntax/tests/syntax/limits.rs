//! Source that is very long or very deep.

use propfan_syntax::{Arena, ErrorKind, Goal};

use crate::parse_lazily;

fn outcome(source: &str) -> Option<ErrorKind> {
    parse_lazily(&Arena::new(), source, Goal::Script).err().map(|error| error.kind)
}

#[test]
fn long_chains_need_no_recursion() {
    for link in ["a + ", "a || ", "a, ", "a.", "a().", "a ? b : ", "if (a) b; else "] {
        assert_eq!(outcome(&(link.repeat(50_000) + "z")), None, "{link}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nestings = [
        ("(", ")"),
        ("[", "]"),
        ("({a:", "})"),
        ("!", ""),
        ("new ", ""),
        ("a ** ", ""),
        ("a = ", ""),
        ("`${", "}`"),
        ("a => ", ""),
        ("{", "}"),
        ("if (a) ", ""),
        ("function f() {", "}"),
        ("(class extends ", "{})"),
        // These are parsed more than once, which must not take exponential time.
        ("(a = ", ") => 0"),
        ("[a = ", "] = b"),
        ("async(", ")"),
        ("for ([a = () => {", "}] of b);"),
    ];
    for (open, close) in nestings {
        let nested = |depth| open.repeat(depth) + "z" + &close.repeat(depth);
        assert_eq!(outcome(&nested(100)), None, "{open}");
        assert_eq!(outcome(&nested(100_000)), Some(ErrorKind::TooDeep), "{open}");
    }
}

#[test]
fn any_prefix_of_a_program_is_parsed_or_refused() {
    let source = "#!x\nclass é { static #\\u{61} = `a${/[/]\\//u}\\x41\\\r\n` /* c */; async *[0x1_fn]({ a = '\\u0041\u{2028}' }, ...b) { 1.e+3 } }";
    assert_eq!(outcome(source), None);
    for end in source.find(' ').unwrap()..source.len() {
        let prefix = &source.as_bytes()[..end];
        let error = propfan_syntax::parse(&Arena::new(), prefix, Goal::Script, &crate::options(false)).unwrap_err();
        assert!(error.position as usize <= end);
    }
}
