//! Where references lead. Each case is about the last identifier in its source, which is reached the way
//! an engine would reach it: by parsing lazy functions and the strings given to `eval`.

use propfan_syntax::ast::{
    ClassMember, Expr, ExprKind, Function, FunctionBody, LinkKind, MemberKey, Property, Stmt, StmtKind,
};
use propfan_syntax::{Arena, Goal, Location, Parsed, Ref, VarKind, parse};

use crate::{code, options, parse_lazily};

struct Search<'s> {
    source: &'s str,
    parsed: Parsed<'s>,
    eager: bool,
}

fn describe(source: &str, goal: Goal<'_>, eager: bool) -> String {
    match parse(&Arena::new(), source.as_bytes(), goal, &options(eager)) {
        Ok(parsed) => {
            let function = parsed.function;
            Search { source, parsed, eager }.function(function)
        }
        Err(error) => error.to_string(),
    }
}

impl Search<'_> {
    fn function(&self, function: &Function) -> String {
        if let FunctionBody::Lazy(id) = function.body {
            return describe(self.source, Goal::Lazy(&self.parsed.scopes.lazy_function(id)), self.eager);
        }
        let body = code(function).body;
        match body.statements.last().unwrap() {
            Stmt { kind: StmtKind::Empty, .. } => self.function(body.functions.last().unwrap().function),
            last => self.statement(last),
        }
    }

    fn statement(&self, statement: &Stmt) -> String {
        match statement.kind {
            StmtKind::Expression(value) | StmtKind::Return(Some(value)) | StmtKind::Initialize { value, .. } => {
                self.expression(value)
            }
            StmtKind::Declaration(declaration) => {
                self.expression(declaration.declarators.last().unwrap().initializer.unwrap())
            }
            StmtKind::Block(block) => self.statement(block.statements.last().unwrap()),
            StmtKind::Switch(switch) => self.statement(switch.cases.last().unwrap().statements.last().unwrap()),
            StmtKind::With { body, .. } => self.statement(body),
            StmtKind::BlockFunction { var, .. } => self.reference(var),
            other => panic!("cannot search {other:?}"),
        }
    }

    fn expression(&self, expression: &Expr) -> String {
        match expression.kind {
            ExprKind::Identifier(reference) | ExprKind::This(reference) => self.reference(reference),
            ExprKind::SuperMember(member) => self.reference(member.home_object),
            ExprKind::SuperCall(call) => self.reference(call.field_initializer),
            ExprKind::Function(function) | ExprKind::Object(&[.., Property::Method { function, .. }]) => {
                self.function(function)
            }
            ExprKind::Chain { links: [link], .. } if let LinkKind::Member(MemberKey::Private(name)) = link.kind => {
                self.reference(name)
            }
            ExprKind::Class(class) => match class.members.last() {
                Some(ClassMember::Method { function, .. }) if class.constructor.is_none() => self.function(function),
                _ => self.function(class.constructor.unwrap()),
            },
            ExprKind::Eval { arguments: [argument], site, .. } if let ExprKind::String(text) = argument.value.kind => {
                describe(
                    &self.parsed.names.display(text),
                    Goal::Eval(Some(&self.parsed.scopes.eval_site(site))),
                    self.eager,
                )
            }
            other => panic!("cannot search {other:?}"),
        }
    }

    fn reference(&self, reference: Ref) -> String {
        let Some(resolution) = self.parsed.scopes.try_resolve(reference) else { return "nothing".into() };
        let objects = resolution.dynamic.iter();
        let mut text: String = objects
            .map(|scope| format!("{}@{} ", if scope.is_with { "with" } else { "vars" }, scope.object.depth))
            .collect();
        text += &match resolution.location {
            Location::Global => return text + "global",
            Location::Local(_) => "local".into(),
            Location::Heap(place) => format!("heap@{}.{}", place.depth, place.slot),
            Location::Import(place) => format!("import@{}.{}", place.depth, place.slot),
        };
        let assigned = if resolution.assigned { " assigned" } else { "" };
        let checked = if resolution.check_initialized { " checked" } else { "" };
        format!("{text} {:?}{assigned}{checked}", resolution.kind)
    }
}

/// Each is the body of a function.
const CASES: &[(&str, &str)] = &[
    ("a", "global"),
    ("var a = 1; a", "local Var"),
    ("var a; var a = 1; a", "local Var"),
    ("var a = 1; var a = 2; a", "local Var assigned"),
    ("while (b) var a = 1; a", "local Var assigned"),
    ("let a; [a] = b; a", "local Let assigned"),
    ("let a; (a = 1) => a; a", "local Let"),
    ("let a; () => () => a++; a", "heap@0.0 Let assigned"),
    ("let a, b; () => a; { let c; () => c; () => b }", "heap@1.1 Let"),
    ("let a = a", "local Let checked"),
    ("const a = () => a", "heap@0.0 Const checked"),
    ("const a = 1; () => a", "heap@0.0 Const"),
    ("const a = 1; function f() { a }", "heap@0.0 Const checked"),
    ("const a = 1; { (function () { function f() { a } }) }", "heap@0.0 Const"),
    ("switch (b) { case 0: let a; a }", "local Let"),
    ("switch (b) { case 0: let a; case 1: a }", "local Let checked"),
    ("(function f() { f })", "local FunctionName"),
    ("function f(a) { arguments; a }", "heap@0.0 Parameter assigned"),
    ("function f(a) { 'use strict'; arguments; a }", "local Parameter"),
    ("function f(a = 1) { var a; a }", "local Var assigned"),
    ("() => () => this", "heap@0.0 This"),
    ("{ function f() {} }", "local Var assigned"),
    ("let f; { function f() {} }", "nothing"),
    ("var a; with (b) with (c) a", "with@0 with@1 local Var"),
    ("with (b) { let a; a }", "local Let"),
    ("with (b) this", "local This"),
    ("var a; function f() { eval(b); () => a }", "vars@0 heap@1.1 Var assigned"),
    ("var a; function f() { 'use strict'; eval(b); a }", "heap@1.1 Var assigned"),
    ("(function f() { eval(b); f })", "vars@0 heap@0.4 FunctionName"),
    ("let a; eval('a')", "heap@0.0 Let assigned"),
    ("eval('var a; a')", "vars@0 global"),
    ("eval('\"use strict\"; var a; a')", "local Var"),
    ("eval('let a; eval(\"a\")')", "heap@0.0 Let assigned"),
    ("{ let a; eval('var a') }", "Identifier 'a' has already been declared"),
    ("let f; eval('{ function f() {} }')", "nothing"),
    ("({ m() { () => super.a } })", "heap@1.0 HomeObject"),
    ("(class { static m() { super.a } })", "heap@0.0 StaticHomeObject"),
    ("(class { #a; #b() {} m() { eval('this.#a') } })", "heap@1.2 PrivateField"),
    ("(class extends A { a; constructor() { super() } })", "heap@0.0 FieldInitializer"),
    ("(class { a; m() { (class extends A { constructor() { super() } }) } })", "nothing"),
    ("(class extends A { constructor() { this } })", "local DerivedThis checked"),
];

#[test]
fn references() {
    for (body, expected) in CASES {
        for eager in [false, true] {
            assert_eq!(describe(&format!("function outer() {{ {body} }}"), Goal::Script, eager), *expected, "{body}");
        }
    }
}

#[test]
fn top_levels() {
    assert_eq!(describe("let a; () => a", Goal::Script, false), "global");
    assert_eq!(describe("let a; a", Goal::Eval(None), false), "local Let");
    assert_eq!(describe("let a; a", Goal::Module, false), "heap@0.0 Let");
    assert_eq!(describe("import a from 'm'; () => a", Goal::Module, false), "import@0.0 Import checked");
    assert_eq!(describe("#!shell\nexports", Goal::FunctionBody(&["exports"]), false), "local Parameter");
}

#[test]
fn a_script_lists_its_globals() {
    let arena = Arena::new();
    let parsed =
        parse_lazily(&arena, "var f, a; function f() {} const b = 1; { function g() {} }", Goal::Script).unwrap();
    let declarations = parsed.scopes.outer_declarations().iter();
    let listed: Vec<_> =
        declarations.map(|outer| (parsed.names.bytes(outer.name)[0], outer.kind, outer.for_block_function)).collect();
    let expected = [
        (b'f', VarKind::Function, false),
        (b'b', VarKind::Const, false),
        (b'a', VarKind::Var, false),
        (b'g', VarKind::Var, true),
    ];
    assert_eq!(listed, expected);
}
