//! Source in, text out: the shapes of code that the tiers count on. What the code does is tested by running it.

use std::sync::Arc;

use propfan_bytecode::*;

fn script(text: &str) -> Result<Arc<FunctionTemplate>, CompileError> {
    let here = 0u8;
    compile_script(&Source::new("test.js", text), (&raw const here).addr() - 512 * 1024)
}

fn function(text: &str) -> Arc<FunctionTemplate> {
    script(text).unwrap().compiled().unwrap().functions[0].clone()
}

#[track_caller]
fn assert_listing(template: &Arc<FunctionTemplate>, expected: &str) {
    let listing = template.bytecode(0).unwrap().to_string();
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect::<Vec<_>>();
    assert_eq!(lines(&listing), lines(expected), "\n{listing}");
}

#[track_caller]
fn check(text: &str, expected: &str) {
    assert_listing(&function(text), expected);
}

fn count(text: &str, opcode: Opcode) -> usize {
    function(text).bytecode(0).unwrap().instructions().filter(|(_, instruction)| instruction.opcode() == opcode).count()
}

#[test]
fn loops_work_on_variables_in_place() {
    check(
        "function f(n) { let sum = 0; for (let i = 0; i < n; i++) { if (i === 7) break; sum += i } return sum }",
        "
         0  r0 = Move 0
         3  r1 = Move 0
         6  LoopHeader weight=28
         8  JumpIfCompare op=Less, r1, a0, when=false, @34
        15  JumpIfCompare op=StrictEqual, r1, 7, when=true, @34
        22  r0 = Add r0, r1
        27  r1 = Unary op=Increment, r1
        32  Loop @6
        34  Return r0
        ",
    );
}

#[test]
fn comparisons_with_literals_are_predicates() {
    check(
        "function f(x) { if (typeof x !== 'string' && x != null) return void 0 === x; return 1 << 4 | 1 }",
        "
         0  JumpIfTest predicate=String, a0, when=true, @17
         5  JumpIfTest predicate=Nullish, a0, when=true, @17
        10  r0 = Test predicate=Undefined, a0, when=true
        15  Return r0
        17  Return 17
        ",
    );
}

#[test]
fn a_variable_is_copied_only_if_a_later_operand_assigns_it() {
    check(
        "function f(a, b) { a = a + b; return a + b++ + (b + b++) }",
        "
         0  a0 = Add a0, a1
         5  r0 = Unary op=ToNumeric, a1
        10  a1 = Unary op=Increment, r0
        15  r0 = Add a0, r0
        20  r1 = Move a1
        23  r2 = Unary op=ToNumeric, a1
        28  a1 = Unary op=Increment, r2
        33  r1 = Add r1, r2
        38  r0 = Add r0, r1
        43  Return r0
        ",
    );
}

#[test]
fn literals_start_with_their_shape() {
    check(
        "function f(k) { return { a: [1, 'b'], b: [k, , 2], [k]: 1, c: 2 } }",
        r#"
         0  r0 = NewConstArray [1, "b"]
         3  r1 = NewArray (a0, hole, 2)
         6  r0 = NewObject {"a", "b"}, (r0, r1)
        10  r1 = Runtime function=ToPropertyKey, (a0)
        14  SetKeyed r0, r1, 1, Define
        19  SetNamed r0, 2, Define "c"
        23  Return r0
        "#,
    );
}

#[test]
fn a_suspension_saves_only_live_registers() {
    check(
        "function* f(kept, dropped) { yield dropped; return kept }",
        "
         0  JumpIfTest predicate=Undefined, new.target, when=true, @15
         5  r0 = Move a2
         8  r1 = Move a3
        11  Switch r0, 0, [@35, @43]
        15  r3 = Move a0
        18  r2 = Move a1
        21  r1 = NewScope undefined, size=3, undefined
        26  new.target = Runtime function=NewCoroutine, (callee, r1)
        30  SaveRegisters r1, (0, r2, r3)
        33  Return new.target
        35  r0, r2, r3 = RestoreRegisters r1
        38  SaveRegisters r1, (1, r3)
        41  Return r2
        43  r0, r3 = RestoreRegisters r1
        46  Switch a1, 0, [@54, @52]
        50  Return a0
        52  Throw a0
        54  Return r3
        ",
    );
}

#[test]
fn builtins_reach_instructions_by_name() {
    let source = Source::builtin("test", "function f(g, x) { if ($isCallable(g)) return $call(g, x, $ToObject(x)) }");
    let builtin = compile_builtin(&source, 0).unwrap();
    assert!(builtin.is_strict() && !builtin.kind().is_constructor());
    assert_listing(
        &builtin,
        "
         0  r0 = Test predicate=Callable, a0, when=true
         5  JumpIf r0, when=false, @21
         9  r0 = Runtime function=ToObject, (a1)
        13  r0 = Call a0, a1, (r0)
        19  Return r0
        21  Return undefined
        ",
    );
}

#[test]
fn only_dense_integer_cases_make_a_table() {
    let cases = |last| format!("function f(x) {{ switch (x) {{ case 1: case 2: case 4: case {last}: return 1 }} }}");
    assert_eq!(count(&cases("9"), Opcode::Switch), 1);
    assert_eq!(count(&cases("900"), Opcode::Switch), 0);
    assert_eq!(count(&cases("'3'"), Opcode::Switch), 0);
}

#[test]
fn a_check_for_the_hole_is_not_repeated_on_any_path() {
    let checks = |body| {
        let outer = function(&format!("function outer() {{ function f(c) {{ {body} }} let x = f(); }}"));
        outer.bytecode(0).unwrap().functions[0].bytecode(0).unwrap().to_string().matches("CheckInitialized").count()
    };
    assert_eq!(checks("x; if (c) x; x"), 1);
    assert_eq!(checks("if (c) x; x"), 2);
    assert_eq!(checks("try { x } catch {} x"), 2);
}

#[test]
fn the_arguments_object_is_made_only_if_it_can_be_seen() {
    let objects = |text| count(text, Opcode::NewArguments) + count(text, Opcode::NewScope);
    assert_eq!(objects("function f(a) { return arguments.length > 1 ? arguments[1] : a }"), 0);
    assert_eq!(objects("function f(a) { 'use strict'; a = 1; return arguments[0] }"), 0);
    assert_eq!(objects("function f(a) { a = 1; return arguments[0] }"), 2);
    assert_eq!(objects("function f() { return arguments[0]() }"), 1);
    assert_eq!(count("function f(a) { return arguments.length && (() => a) }", Opcode::NewArguments), 0);
    assert_eq!(count("function f() { return g.apply(this, arguments) }", Opcode::CallForward), 1);
}

#[test]
fn long_lists_take_few_registers() {
    for (open, item, close) in
        [("[", "g(),", "]"), ("g(", "g(),", ")"), ("({", "[g()]: g(),", "})"), ("1", "+ g()", "")]
    {
        let template = function(&format!("function f(g) {{ return {open}{}{close} }}", item.repeat(20_000)));
        let bytecode = template.bytecode(0).unwrap();
        assert!(bytecode.locals < 140, "{open} takes {} registers", bytecode.locals);
    }
}

#[test]
fn deep_nesting_is_an_error() {
    for (open, close) in [("[", "]"), ("{", "}"), ("-(", ")"), ("try {", "} finally {}"), ("f(", ")")] {
        for depth in (6..15).map(|power| 1 << power) {
            let result = script(&format!("{}x{}", open.repeat(depth), close.repeat(depth)));
            assert!(result.as_ref().err().is_none_or(|error| error.kind == CompileErrorKind::TooDeep));
            assert!(result.is_err() || depth < 1 << 14);
        }
    }
}

#[test]
fn a_call_knows_its_callee() {
    let template = function("function f(user) { user.greet(1) }");
    let bytecode = template.bytecode(0).unwrap();
    let (call, _) = bytecode.instructions().find(|(_, instruction)| instruction.opcode() == Opcode::Call).unwrap();
    let Position { at, subject } = bytecode.position_at(call);
    assert_eq!((at, template.source().slice(subject)), (24, &b"user.greet"[..]));
}

#[test]
fn what_a_handler_reads_is_live_where_it_may_be_entered() {
    let template = function("function f(a, b, c) { try { a(); return 1 } catch { return b } }");
    let live = Liveness::new(&template.bytecode(0).unwrap()).live_in(Label(0));
    assert_eq!(live.iter().collect::<Vec<_>>(), [Reg::argument(0), Reg::argument(1)]);
}
