//! What is refused, where and in which words, by the tree builder and the preparser alike.

use propfan_syntax::{Arena, DynamicFunction, Goal, parse};

use crate::options;

/// `‸` marks where the error is.
fn assert_refused(marked: &str, goal: Goal<'_>, message: &str) {
    let source = marked.replace('‸', "");
    for eager in [false, true] {
        let error = parse(&Arena::new(), source.as_bytes(), goal, &options(eager)).expect_err(marked);
        assert!(error.message.contains(message), "{marked}: {error}");
        assert_eq!(Some(error.position as usize), marked.find('‸'), "{marked}");
    }
}

const REFUSED: &[(&str, &str)] = &[
    ("a ‸b", "Unexpected identifier 'b'"),
    ("‸'a\nb'", "Invalid or unexpected token"),
    ("‸1__0", "Only one underscore"),
    ("‸'\\u{110000}'", "Undefined Unicode code-point"),
    ("‸`\\01`", "Invalid escape sequence"),
    ("‸/a/bad", "Bad flags"),
    ("‸v\\u0061r a", "Keyword must not contain escaped characters"),
    ("let a; { var ‸a }", "Identifier 'a' has already been declared"),
    ("{ { var a } let ‸a }", "Identifier 'a' has already been declared"),
    ("try {} catch ([a]) { var ‸a }", "already been declared"),
    ("(a = 1) => { let ‸a }", "already been declared"),
    ("(a, ‸a) => 0", "Duplicate parameter"),
    ("function f(a, ‸a) { 'use strict' }", "Duplicate parameter"),
    ("function ‸static() { 'use strict' }", "strict mode reserved word"),
    ("function f() { ‸'\\01'; 'use strict' }", "Octal escape"),
    ("function f([a]) { ‸'use strict' }", "non-simple parameter list"),
    ("function* f() { (a = ‸yield) => 0 }", "Yield expression not allowed"),
    ("async (‸await) => 0", "Unexpected reserved word"),
    ("‸await a", "await is only valid in async functions"),
    ("({ a ‸= 1 })", "Invalid shorthand property initializer"),
    ("[{ a ‸= 1 }.b] = c", "Invalid shorthand property initializer"),
    ("({ __proto__: a, ‸'__proto__': b })", "Duplicate __proto__"),
    ("‸([a]) = b", "Invalid left-hand side in assignment"),
    ("‸a?.b = c", "Invalid left-hand side in assignment"),
    ("‸f() &&= a", "Invalid left-hand side in assignment"),
    ("[‸f()] = a", "Invalid destructuring assignment target"),
    ("[...a‸,] = b", "Rest element must be last"),
    ("a + (‸) => 0", "Unexpected token ')'"),
    ("a\n‸=> 0", "Unexpected token '=>'"),
    ("a ?? b ‸|| c", "Unexpected token '||'"),
    ("a * ‸-b ** c", "Unary operator used immediately before exponentiation"),
    ("a: { continue ‸a }", "does not denote an iteration statement"),
    ("a: for (;;) () => { break ‸a }", "Undefined label 'a'"),
    ("while (a) b: ‸function f() {}", "functions can only be declared"),
    ("for (let ‸a = 1 of b);", "may not have an initializer"),
    ("switch (a) { case 1: ‸using b = c }", "switch clause"),
    ("class A { m() { this.‸#a } }", "Private field '#a' must be declared"),
    ("class A extends (b => b.‸#a) { #a }", "Private field '#a' must be declared"),
    ("class A { get #a() {} static set ‸#a(v) {} }", "already been declared"),
    ("class A { a = () => ‸arguments }", "'arguments' is not allowed"),
    ("class A { constructor() { ‸super() } }", "'super' keyword unexpected here"),
    ("class A { static { ‸return } }", "Illegal return statement"),
    ("‸import.meta", "outside a module"),
];

const ACCEPTED: &[&str] = &[
    "({ a = 1, __proto__: b, __proto__: c } = d); [{ a }.b, [c].d = 1, (e)] = f",
    "for ({ a = 1 } of b); for (var c = 1 in d); for (let in e); for (using of f); for (async of => 0;;);",
    "async(a, ...b); async (a, ...b) => 0; async\na => 0; (a,) => 0",
    "f() = 1; f()++; for (f() in a);",
    "if (a) function f() {} b: function g() {} { function h() {} function h() {} }",
    "try {} catch (a) { var a } <!-- comment\n--> comment",
    "let\na; if (a) let\nb",
    "a ? b => c : d ? (e) : f = 1; a?.5:1; a /b/ c; `${{}}${`${a}`}`; tag`\\u`",
    "class A { get; set; static; async\nm() {} static static() {} get\n*n() {} #a; o(b) { #a in b } }",
    "function f() { 'use strict' + 1; with (a); }",
];

#[test]
fn early_errors() {
    for (source, message) in REFUSED {
        assert_refused(source, Goal::Script, message);
        assert_refused(&format!("function outer() {{ {source} }}"), Goal::Script, message);
    }
}

#[test]
fn near_misses_are_accepted() {
    for source in ACCEPTED {
        for eager in [false, true] {
            let source = format!("function outer() {{ {source}\n}}");
            assert_eq!(parse(&Arena::new(), source.as_bytes(), Goal::Script, &options(eager)).err(), None, "{source}");
        }
    }
}

#[test]
fn module_errors() {
    assert_refused("export { ‸a }", Goal::Module, "Export 'a' is not defined");
    assert_refused("export var a; export { ‸a }", Goal::Module, "Duplicate export of 'a'");
    assert_refused("export * as ‸'\\ud800' from 'm'", Goal::Module, "unpaired surrogate");
    assert_refused("import 'm' with { a: '', ‸a: '' }", Goal::Module, "duplicate key 'a'");
    assert_refused("function f() { ‸await }", Goal::Module, "Unexpected reserved word");
}

#[test]
fn parts_of_a_dynamic_function_must_parse_alone() {
    let parses = |parameters: &str, body: &str| {
        let (source, function) = DynamicFunction::assemble(false, false, parameters.as_bytes(), body.as_bytes());
        parse(&Arena::new(), &source, Goal::DynamicFunction(function), &options(false)).is_ok()
    };
    assert!(parses("a, b // comment", "return a // comment"));
    assert!(!parses("/*", "*/) {"));
    assert!(!parses("", "} function f() {"));
}
