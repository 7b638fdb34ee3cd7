//! The check of the JavaScript parser: skipping a function must find what building it finds.

use propfan_bytecode::{CompileError, FunctionTemplate, Source};
use propfan_syntax::ast::FunctionBody;
use propfan_syntax::{Arena, Error, Goal, Options, parse};

const STACK_BUDGET: usize = 1 << 20;

/// Which of the outermost variables are captured or assigned.
fn findings(text: &str, goal: Goal<'_>, options: Options) -> Result<Vec<(Vec<u8>, bool, bool)>, Error> {
    let arena = Arena::new();
    let parsed = parse(&arena, text.as_bytes(), goal, &options)?;
    let FunctionBody::Parsed(code) = parsed.function.body else { unreachable!("the goal is never skipped") };
    let variables = parsed.scopes.variables(code.scope);
    Ok(variables.map(|(_, it)| (parsed.names.bytes(it.name).to_vec(), it.slot.is_some(), it.assigned)).collect())
}

fn compile_all(function: &std::sync::Arc<FunctionTemplate>, stack_limit: usize) -> Result<(), CompileError> {
    function.bytecode(stack_limit)?.functions.iter().try_for_each(|inner| compile_all(inner, stack_limit))
}

/// Panics if the preparser and the parser disagree, and otherwise says whether the text is a script.
pub fn compare(text: &str) -> String {
    let stack_limit = (&raw const text).addr() - STACK_BUDGET;
    for goal in [Goal::FunctionBody(&[]), Goal::Module] {
        let options = |eager| Options { stack_limit, validate_regexp: |_, _| Ok(()), eager, debug: false };
        assert_eq!(findings(text, goal, options(false)), findings(text, goal, options(true)), "as {goal:?}");
    }
    let Ok(script) = propfan_bytecode::compile_script(&Source::new("input.js", text), stack_limit) else {
        return "refused".into();
    };
    compile_all(&script, stack_limit).expect("a function that was skipped compiles");
    "accepted".into()
}
