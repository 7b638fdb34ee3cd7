//! The values and structure that a parse hands back.

use propfan_syntax::ast::{Expr, ExprKind, FunctionBody, StmtKind};
use propfan_syntax::{Arena, EvalSite, Goal, LazyFunction, LineColumn, LineTable, Parsed};

use crate::{code, parse_lazily};

fn with_expression<T>(source: &str, inspect: impl FnOnce(&Expr, &Parsed) -> T) -> T {
    let arena = Arena::new();
    let parsed = parse_lazily(&arena, source, Goal::Script).unwrap();
    let StmtKind::Expression(expression) = code(parsed.function).body.statements[0].kind else { panic!("{source}") };
    inspect(expression, &parsed)
}

fn show(expression: &Expr) -> String {
    match expression.kind {
        ExprKind::Number(value) => value.to_string(),
        ExprKind::Binary { first, rest } => {
            rest.iter().fold(show(first), |left, step| format!("({left} {:?} {})", step.op, show(step.right)))
        }
        ExprKind::Logical { op, operands } => {
            format!("{op:?}[{}]", operands.iter().map(|operand| show(operand)).collect::<Vec<_>>().join(" "))
        }
        ExprKind::Conditional { branches, otherwise } => {
            let branches: String =
                branches.iter().map(|branch| format!("{}->{} ", show(branch.test), show(branch.then))).collect();
            format!("[{branches}{}]", show(otherwise))
        }
        other => panic!("cannot show {other:?}"),
    }
}

#[test]
fn numbers_and_operators() {
    for (source, expected) in [
        ("1 - 2 * 3 - 4 < 5", "(((1 Sub (2 Mul 3)) Sub 4) Less 5)"),
        ("1 ** 2 ** 3 * 4", "((1 Exp (2 Exp 3)) Mul 4)"),
        ("1 && 2 || 3 && 4 | 5 || 6", "Or[And[1 2] And[3 (4 BitOr 5)] 6]"),
        ("1 ? 2 ? 3 : 4 : (5) ? 6 : 7", "[1->[2->3 4] 5->6 7]"),
        ("017 ?? 019 ?? 0b1_1 ?? 1_0.5e1 ?? .5 ?? 5.", "Coalesce[15 19 3 105 0.5 5]"),
        // One bit far past the last digit that fits breaks the tie.
        ("0x200000000000010001", "590295810358705800000"),
        ("0x200000000000010000", "590295810358705700000"),
    ] {
        assert_eq!(with_expression(source, |expression, _| show(expression)), expected);
    }
}

#[test]
fn strings() {
    let value = |source| {
        with_expression(source, |expression, parsed| {
            let ExprKind::String(name) = expression.kind else { panic!("{source}") };
            (parsed.names.utf16(name).collect::<Vec<_>>(), parsed.names.bytes(name).len())
        })
    };
    assert_eq!(value("'\\x41\\101\\\r\n\\8é'"), (vec![65, 65, 56, 0xE9], 5));
    assert_eq!(value("'\\udc00\\ud83d'"), (vec![0xDC00, 0xD83D], 6));
    assert_eq!(value("'\\ud83d\\u{de00}'"), value("'😀'"));
    assert_eq!(value("`a\r\nb\r`"), value("'a\\nb\\n'"));
}

#[test]
fn only_functions_likely_to_run_at_once_are_built() {
    for (source, is_lazy) in
        [("(function (a, b = 1, c) {})", false), ("((a, b = 1, c) => 0)", false), ("(a, b = 1, c) => 0", true)]
    {
        with_expression(source, |expression, _| {
            let ExprKind::Function(function) = expression.kind else { panic!("{source}") };
            assert_eq!(matches!(function.body, FunctionBody::Lazy(_)), is_lazy);
            assert_eq!((function.info.length, function.info.parameter_count), (1, 3));
        });
    }
}

#[test]
fn module_entries() {
    let arena = Arena::new();
    let source =
        "import a, * as b from 'm'; export { a as 'x y' }; export * from 'm' with { t: '' }; export let [c] = await d";
    let Parsed { function, names, module, .. } = parse_lazily(&arena, source, Goal::Module).unwrap();
    let module = module.unwrap();
    assert!(function.info.is_async);
    assert_eq!((module.requests.len(), module.imports.len(), &module.star_exports[..]), (2, 2, &[1][..]));
    assert_eq!(names.display(module.indirect_exports[0].exported), "x y");
    assert_eq!((&*names.display(module.local_exports[0].exported), module.local_exports[0].slot), ("c", 2));
}

#[test]
fn lines_and_columns() {
    let (source, table) = ("a\r\nb\u{2028}😀c\rd".as_bytes(), LineTable::default());
    assert_eq!(table.locate(source, 11), LineColumn { line: 2, column: 2 });
    assert_eq!(table.line(source, 1), Some(&b"b"[..]));
    assert_eq!(table.line(source, 4), None);
}

const _: fn(LazyFunction, EvalSite) -> Box<dyn Send + Sync> = |function, site| Box::new((function, site));
