//! Each function's bytecode, feedback, IR and machine code, as rows that know their place in the source.

use propfan_bytecode::{Instruction, Role};
use propfan_vm::cache::{CacheState, PropertyCache, seen};
use propfan_vm::feedback::{Body, CallSite, Hint};
use propfan_vm::{Cx, element_flags};
use serde_json::{Value, json};

use super::findings::Finding;
use super::journal::{Code, describe_shape};
use super::milliseconds;
use super::program::{Entry, Program, tier_name};
use crate::functions::Place;

/// Disassembly is forty times the size of the code, so only the functions that matter most get it.
const MAX_LISTED_BYTES: usize = 1 << 20;

/// The JSON of each entry. `syntax` has a part of each.
pub fn details(cx: &Cx, program: &Program<'_>, findings: &[Finding], mut syntax: Vec<String>) -> Vec<String> {
    let mut order = Vec::from_iter(0..program.entries.len());
    let has_finding =
        |entry: &Entry| entry.ran.is_some_and(|(_, number)| findings.iter().any(|it| it.place.function == number));
    order.sort_by_cached_key(|&index| {
        let entry = &program.entries[index];
        std::cmp::Reverse((has_finding(entry), entry.own_time, entry.tier))
    });
    let mut room = MAX_LISTED_BYTES;
    for index in order {
        let entry = &program.entries[index];
        let compiled =
            entry.ran.and_then(|(_, number)| program.journal.code.get(&number)).map_or(&[][..], Vec::as_slice);
        let compiled = compiled.iter().rev().map(|code| {
            let is_listed = room.checked_sub(code.bytes.len()).inspect(|&left| room = left).is_some();
            json!({
                "tier": tier_name(code.tier),
                "osr": code.is_osr,
                "time": milliseconds(code.time),
                "bytes": code.bytes.len(),
                "ir": is_listed.then(|| ir_rows(program, entry, code)),
                "code": is_listed.then(|| code_rows(program, entry, code)),
            })
        });
        let (compiled, bytecode) = (Value::from_iter(compiled), bytecode_rows(cx, program, entry));
        syntax[index] = format!(r#"{{{},"bytecode":{bytecode},"compiled":{compiled}}}"#, syntax[index]);
    }
    syntax
}

/// An offset, an instruction, a position, the milliseconds sampled there, and any feedback.
fn bytecode_rows(cx: &Cx, program: &Program<'_>, entry: &Entry) -> Value {
    let Some((body, function)) = entry.ran.as_ref().and_then(|(code, number)| Some((code.body.get()?, *number))) else {
        return json!([]);
    };
    let (bytecode, offsets) = (body.bytecode(), &program.files[entry.file].offsets);
    let row = |(offset, instruction): (propfan_bytecode::Label, Instruction)| {
        const MAX_CHARS: usize = 200;
        let text = String::from_iter(bytecode.describe(instruction).chars().take(MAX_CHARS));
        let time = program.time_at.get(&Place { function, offset: offset.0 }).copied().map_or(0.0, milliseconds);
        json!([offset.0, text, offsets.of(bytecode.position_at(offset).at), time, feedback(cx, body, instruction)])
    };
    bytecode.instructions().map(row).collect()
}

/// A state, and what was seen.
fn feedback(cx: &Cx, body: &Body, mut instruction: Instruction) -> Option<(&'static str, String)> {
    let has_operand_types = instruction.as_binary().is_some()
        || matches!(
            instruction,
            Instruction::Unary { .. } | Instruction::Compare { .. } | Instruction::JumpIfCompare { .. }
        );
    let is_global = matches!(instruction, Instruction::GetGlobal { .. } | Instruction::SetGlobal { .. });
    let mut found = None;
    instruction.for_each_operand(|_, role| match role {
        Role::Cache(slot) => found = Some(cache_feedback(cx, &body.caches[slot.0 as usize], is_global)),
        Role::Site(slot) => found = Some(call_feedback(cx, &body.calls[slot.0 as usize])),
        Role::Hint(slot) if has_operand_types => found = Some(operand_feedback(&body.hints[slot.0 as usize])),
        _ => {}
    });
    found
}

const UNUSED: &str = "unused";

fn names_of<T: Copy + std::ops::BitAnd<Output = T> + Default + PartialEq>(bits: T, names: &[(T, &str)]) -> Vec<String> {
    names.iter().filter(|&&(bit, _)| bits & bit != T::default()).map(|&(_, name)| name.into()).collect()
}

fn state_for(cases: usize) -> &'static str {
    [UNUSED, "monomorphic", "polymorphic"][cases.min(2)]
}

fn operand_feedback(hint: &Hint) -> (&'static str, String) {
    let types = [
        (Hint::INT32, "small integers"),
        (Hint::DOUBLE, "doubles"),
        (Hint::OVERFLOW, "results past 32 bits"),
        (Hint::STRING, "strings"),
        (Hint::ODDBALL, "booleans, null or undefined"),
        (Hint::OBJECT, "objects"),
        (Hint::BIGINT, "BigInts"),
    ];
    let seen = names_of(hint.get(), &types);
    (state_for(seen.len()), seen.join(", "))
}

fn call_feedback(cx: &Cx, site: &CallSite) -> (&'static str, String) {
    let target = site.target.get().and_then(|target| target.as_object()?.function_name(cx));
    let name = target.or_else(|| site.code.get().map(|code| String::from_utf8_lossy(code.template.name()).into()));
    match name.map(|name| if name.is_empty() { "an anonymous function".into() } else { name }) {
        _ if site.count.get() == 0 => (UNUSED, String::new()),
        _ if site.is_megamorphic.get() => ("megamorphic", "calls several functions".into()),
        name => ("monomorphic", format!("calls {}", name.as_deref().unwrap_or("one function"))),
    }
}

fn cache_feedback(cx: &Cx, cache: &PropertyCache, is_global: bool) -> (&'static str, String) {
    let elements = [
        (element_flags::INT32.into(), "arrays of integers"),
        (element_flags::DOUBLE.into(), "arrays of numbers"),
        (element_flags::ANY.into(), "arrays of any values"),
        (seen::TYPED_ARRAYS, "typed arrays"),
        (seen::STRING, "strings"),
        (seen::OBJECT, "objects with elements"),
        (seen::OTHER, "keys that vary"),
    ];
    let mut cases = names_of(cache.seen.get(), &elements);
    cases.extend(cache.cases().map(|case| if is_global { "a global".into() } else { describe_shape(cx, case.shape) }));
    let state = if cache.state.get() == CacheState::Megamorphic { "megamorphic" } else { state_for(cases.len()) };
    cases.extend(names_of(
        cache.seen.get(),
        &[(element_flags::HOLEY.into(), "with holes"), (seen::MISSING, "missing elements")],
    ));
    let key = cache.key.get().map(|key| format!(".{key}")).unwrap_or_default();
    let cases = if state == "megamorphic" { "too many shapes to cache here".into() } else { cases.join(", ") };
    (state, if key.is_empty() || cases.is_empty() { key + &cases } else { format!("{key} of {cases}") })
}

/// Text, the position in the compiled function, and the name of any function that was inlined there.
fn row(program: &Program<'_>, entry: &Entry, code: &Code, text: &str, origin: Option<usize>) -> Value {
    let mut outwards = std::iter::successors(origin, |&index| Some(code.origins[index].1? as usize))
        .map(|index| code.origins[index].0);
    let (innermost, outermost) = (outwards.next(), outwards.last());
    let position = outermost.or(innermost).map(|place| program.files[entry.file].offsets.of(program.byte_at(place)));
    json!([text, position, outermost.and(innermost).map(|place| program.function_name(place.function))])
}

fn ir_rows(program: &Program<'_>, entry: &Entry, code: &Code) -> Value {
    let mut last = None;
    let line = |line: &str| {
        let value: Option<u32> =
            line.trim_start().strip_prefix('v').and_then(|rest| rest.split(':').next()?.parse().ok());
        let after = value.map(|value| code.origins.partition_point(|&(.., first)| first <= value));
        // What a later pass has added, and a block's exit, go with the line before.
        last = after.filter(|&after| after < code.origins.len()).map_or(last, |after| after.checked_sub(1));
        row(program, entry, code, line, last.filter(|_| line.starts_with(' ')))
    };
    code.ir.lines().map(line).collect()
}

fn code_rows(program: &Program<'_>, entry: &Entry, code: &Code) -> Value {
    let line = |line: &str| {
        let offset =
            line.split_whitespace().next().and_then(|digits| u32::from_str_radix(digits, 16).ok()).unwrap_or(0);
        let mark = code.marks.partition_point(|&(start, _)| start <= offset).checked_sub(1);
        row(program, entry, code, line, mark.map(|mark| code.marks[mark].1 as usize))
    };
    propfan_asm::disassemble(&code.bytes).lines().map(line).collect()
}
