//! What cost the program most, in its own terms, with what to change.
//!
//! A cost is in milliseconds: what was sampled where that can be told, and otherwise a count times a typical price.

use std::collections::BTreeMap;
use std::time::Duration;

use propfan_bytecode::{Instruction, Label};
use propfan_vm::{Degradation, Tier};
use serde_json::{Value, json};

use super::milliseconds;
use super::program::Program;
use super::retained::Retained;
use crate::functions::Place;

const MB: f64 = (1 << 20) as f64;
/// Leaving optimized code, and compiling it again.
const DEOPTIMIZATION_MS: f64 = 0.5;
const SHARED_LOOKUP_MS: f64 = 1e-5;
const DICTIONARY_MS: f64 = 5e-4;
const HOLEY_MS: f64 = 2e-5;
/// Filling a megabyte; and copying one out of the nursery, then marking it in every later cycle.
const ALLOCATION_MS: f64 = 0.05;
const RETENTION_MS: f64 = 5.0;
const MAX_OF_A_KIND: usize = 12;

pub struct Finding {
    pub kind: &'static str,
    pub place: Place,
    cost: f64,
    title: String,
    advice: String,
    /// An object with the members that are particular to the kind.
    evidence: Value,
}

impl Finding {
    pub fn to_json(&self, program: &Program<'_>) -> Value {
        const REACH: usize = 90;
        let (mut value, byte) = (program.location(self.place), program.byte_at(self.place) as usize);
        let text = program.entry_at(self.place).map_or(&[][..], |entry| program.files[entry.file].source.text());
        let [before, after] = [&text[byte.saturating_sub(REACH)..byte], &text[byte..text.len().min(byte + REACH)]]
            .map(String::from_utf8_lossy);
        let excerpt = [before.rsplit(['\n', '\r']).next().map(str::trim_start), after.split(['\n', '\r']).next()];
        let cost = (self.cost * 1e3).round() / 1e3;
        let own =
            json!({ "kind": self.kind, "cost": cost, "title": self.title, "advice": self.advice, "excerpt": excerpt });
        for (key, member) in [&own, &self.evidence].into_iter().filter_map(Value::as_object).flatten() {
            value[key] = member.clone();
        }
        value
    }
}

pub fn rank(program: &Program<'_>, retained: &[Retained]) -> Vec<Finding> {
    let kinds = [
        deoptimizations(program),
        megamorphic(program),
        degradations(program),
        allocations(program),
        retained.iter().map(retention).collect(),
    ];
    let by_cost = |left: &Finding, right: &Finding| right.cost.total_cmp(&left.cost).then(left.place.cmp(&right.place));
    let mut all = Vec::new();
    for mut findings in kinds {
        findings.retain(|finding| program.entry_at(finding.place).is_some());
        findings.sort_by(by_cost);
        all.extend(findings.into_iter().take(MAX_OF_A_KIND));
    }
    all.sort_by(by_cost);
    all
}

fn times(count: usize) -> String {
    match count {
        1 => "once".into(),
        2 => "twice".into(),
        _ => format!("{count} times"),
    }
}

fn size(bytes: usize) -> String {
    format!("{:.1} MB", bytes as f64 / MB)
}

fn name_at(program: &Program<'_>, place: Place) -> String {
    match program.function_name(place.function).as_str() {
        "(top level)" => "The top level".into(),
        "(anonymous)" => "An anonymous function".into(),
        name => format!("`{name}`"),
    }
}

/// None if a sampled frame's site was not up to date.
fn instruction_at(program: &Program<'_>, place: Place) -> Option<Instruction> {
    let bytecode = program.entry_at(place)?.ran?.0.template.compiled()?;
    bytecode.instructions().find(|&(offset, _)| offset == Label(place.offset)).map(|(_, instruction)| instruction)
}

/// The failed guesses of each line. They are charged the time that the function then spent unoptimized.
fn deoptimizations(program: &Program<'_>) -> Vec<Finding> {
    let mut unoptimized = BTreeMap::<u32, Vec<(Duration, Duration)>>::new();
    for (sample, time) in program.profile.weighted_samples() {
        if let Some((place, _)) = sample.place.filter(|&(_, tier)| tier != Tier::Optimizer) {
            unoptimized.entry(place.function).or_default().push((sample.time, time));
        }
    }
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for it in program.journal.deoptimizations.iter().filter(|it| it.is_failed_guess) {
        let Some(entry) = program.entry_at(it.place) else { continue };
        let line = program.files[entry.file].source.line_of(program.byte_at(it.place));
        by_line.entry((it.place.function, line)).or_default().push(it);
    }
    let finding = |all: &Vec<&super::journal::Deoptimization>| {
        let (first, count, mut causes) = (all[0], all.len(), Vec::<(&str, usize)>::new());
        for it in all {
            match causes.iter_mut().find(|(cause, _)| *cause == it.cause) {
                Some((_, count)) => *count += 1,
                None => causes.push((&it.cause, 1)),
            }
        }
        let slow = unoptimized.get(&first.outermost).into_iter().flatten().filter(|&&(at, _)| at > first.time);
        let share = count as f64
            / program.journal.deoptimizations.iter().filter(|it| it.outermost == first.outermost).count() as f64;
        let causes = causes.into_iter().map(|(cause, count)| {
            let (expected, seen) = cause.strip_prefix("expected ").and_then(|rest| rest.split_once(", got ")).unzip();
            json!({ "cause": cause, "expected": expected, "seen": seen, "count": count })
        });
        Finding {
            kind: "deopt",
            place: first.place,
            cost: count as f64 * DEOPTIMIZATION_MS + share * milliseconds(slow.map(|&(_, time)| time).sum()),
            title: format!("{} was deoptimized {}: {}", name_at(program, first.place), times(count), first.cause),
            advice: advice_on_guess(&first.cause).into(),
            evidence: json!({ "count": count, "causes": Value::from_iter(causes) }),
        }
    };
    by_line.values().map(finding).collect()
}

fn advice_on_guess(cause: &str) -> &'static str {
    let says = |words| cause.contains(words);
    if says("shape") {
        "Give the objects that reach this line the same properties in the same order, from one constructor or literal."
    } else if says("32-bit") {
        "This was integer arithmetic until now. If it should wrap, write `| 0`; if fractions are normal, this happens only once."
    } else if says("range") || says("missing element") {
        "Keep the index within the array's length, and the array free of holes."
    } else if says("kind of element") {
        "Keep each array to one kind of element: integers, other numbers, or anything else."
    } else if says("another function") {
        "A call that always reaches one function is inlined. If this one is hot, give each target a call of its own."
    } else {
        "Pass this code one type of value: convert before the call, or write a function for each type."
    }
}

fn megamorphic(program: &Program<'_>) -> Vec<Finding> {
    let finding = |(&place, overflow): (&Place, &super::journal::Overflow)| {
        let sampled = program.time_at.get(&place).copied().map(milliseconds);
        let runs = program.entry_at(place)?.ran?.0.calls.get();
        let (count, key, name) = (overflow.shapes.len(), &overflow.key, name_at(program, place));
        let has_many = count > 4;
        let shapes = overflow.shapes.iter().map(|(keys, record)| {
            let made_at = record
                .and_then(|record| program.journal.shapes[record as usize].place)
                .map(|place| program.location(place));
            json!({ "keys": keys, "madeAt": made_at })
        });
        (has_many || sampled.is_some()).then(|| Finding {
            kind: "megamorphic",
            place,
            cost: sampled.unwrap_or(0.0).max(f64::from(runs) * SHARED_LOOKUP_MS),
            title: match has_many {
                true => format!("{name} meets `.{key}` in {count} or more shapes of object"),
                false => format!("{name} meets `.{key}` in objects that no cache can describe"),
            },
            advice: match has_many {
                true => "Each access now searches a shared table. Create these objects with the same properties in the same order, \
                         and keep what varies in a Map.",
                false => "These are proxies, or objects whose properties keep being added and removed. Use plain objects here, \
                          and a Map for keys that vary.",
            }
            .into(),
            evidence: json!({ "key": key, "shapes": Value::from_iter(shapes) }),
        })
    };
    program.journal.overflows.iter().filter_map(finding).collect()
}

fn degradations(program: &Program<'_>) -> Vec<Finding> {
    let finding = |(&(place, why), (count, first)): (&(Place, Degradation), &(usize, String))| {
        let (kind, cause, advice) = match why {
            Degradation::ManyKeys => ("dictionary", "adding many computed keys", "Use a Map for keys that are data."),
            Degradation::DeletedProperty => (
                "dictionary",
                "`delete`",
                "Assign `undefined` instead, build a new object without the key, or use a Map.",
            ),
            Degradation::SparseElements => (
                "dictionary",
                "storing at a far index",
                "Fill from index 0 upwards, or use a Map for scattered indices.",
            ),
            Degradation::StorePastEnd => ("holey", "storing past the end", "Fill the array in order, with `push`."),
            Degradation::DeletedElement => ("holey", "`delete`", "Use `splice`, or assign a placeholder."),
            Degradation::GrownLength => (
                "holey",
                "setting a length first",
                "Follow `new Array(n)` with `.fill(…)`, or use `push` or a typed array.",
            ),
        };
        let after = &program.files[program.entry_at(place)?.file].source.text()[program.byte_at(place) as usize..];
        // A method that sizes its result first goes on to fill it, and so does `fill`, which packs it again.
        let statement = after.split(|&byte| matches!(byte, b';' | b'\n')).next()?;
        let is_filled = || statement.windows(6).take(200).any(|text| text == b".fill(");
        let is_method = || {
            matches!(instruction_at(program, place), Some(Instruction::Call { .. })) && !statement.starts_with(b"Array")
        };
        if why == Degradation::GrownLength && (is_method() || is_filled()) {
            return None;
        }
        let (price, noun, outcome) =
            if kind == "holey" { (HOLEY_MS, "array", "holey") } else { (DICTIONARY_MS, "object", "into a dictionary") };
        let (verb, plural) = (if kind == "holey" { "made" } else { "turned" }, if *count == 1 { "" } else { "s" });
        let outcome = if *count > 1 && kind != "holey" { "into dictionaries" } else { outcome };
        Some(Finding {
            kind,
            place,
            cost: *count as f64 * price + program.time_at.get(&place).copied().map_or(0.0, milliseconds),
            title: format!("{} {verb} {count} {noun}{plural} {outcome} by {cause}", name_at(program, place)),
            advice: advice.into(),
            evidence: json!({ "count": count, "object": first }),
        })
    };
    program.journal.degradations.iter().filter_map(finding).collect()
}

/// The sites that allocate most share the collector's pauses by their bytes.
fn allocations(program: &Program<'_>) -> Vec<Finding> {
    const MIN_BYTES: usize = 4 << 20;
    let journal = program.journal;
    let total: usize = journal.allocations.values().sum();
    let pauses = milliseconds(journal.collections.iter().map(|&(_, pause, _)| pause).sum());
    let finding = |(&place, &bytes): (&Option<Place>, &usize)| {
        let (place, share) = (place.filter(|_| bytes >= MIN_BYTES.max(total / 100))?, bytes as f64 / total as f64);
        let (what, advice) = match instruction_at(program, place) {
            Some(Instruction::NewObject { .. } | Instruction::Construct { .. }) => {
                (" of objects", "Reuse one object, or pass its fields on separately.")
            }
            Some(Instruction::NewArray { .. } | Instruction::NewConstArray { .. } | Instruction::NewRest { .. }) => {
                (" of arrays", "Move the array out of the loop, or reuse one.")
            }
            Some(Instruction::NewClosure { .. } | Instruction::NewScope { .. }) => {
                (" of closures", "Move the function out of the hot code, and pass it what it captures.")
            }
            Some(Instruction::Add { .. }) => {
                (" of strings", "Each `+` makes a string. Avoid making those that are thrown away.")
            }
            _ => ("", "If the result does not change, compute it once; if it is thrown away, avoid making it."),
        };
        Some(Finding {
            kind: "allocation",
            place,
            cost: share * pauses + bytes as f64 / MB * ALLOCATION_MS,
            title: format!("{} allocated {}{what}, {:.0}% of all", name_at(program, place), size(bytes), share * 100.0),
            advice: advice.into(),
            evidence: json!({ "bytes": bytes }),
        })
    };
    journal.allocations.iter().filter_map(finding).collect()
}

fn retention(retained: &Retained) -> Finding {
    let Retained { what, bytes, objects, path, .. } = retained;
    let (size, noun) = (size(*bytes), if what.starts_with(['A', 'E', 'I', 'O', 'U']) { "An" } else { "A" });
    let last_step = path.iter().rev().find_map(|(step, _)| step.strip_prefix('.').or(step.strip_prefix("variable ")));
    let (title, advice) = match (&retained.accidental_global, &retained.captured) {
        (Some(name), _) => (
            format!("`{name}` is an accidental global, and holds {size}"),
            format!(
                "Declare `{name}` with `const` or `let`. With `\"use strict\"`, this assignment would have thrown."
            ),
        ),
        _ if matches!(what.as_str(), "Map" | "Set") => (
            format!(
                "The {what}{} holds {size} in {objects} objects",
                last_step.map(|name| format!(" `{name}`")).unwrap_or_default()
            ),
            "If this is a cache, bound it and evict old entries, or key a WeakMap by the objects that they belong to."
                .into(),
        ),
        (_, Some(name)) => (
            format!("A closure keeps `{name}` alive, and with it {size}"),
            format!(
                "A closure keeps all of each variable that it names. Copy what it needs out of `{name}`, or clear that when done."
            ),
        ),
        _ => (
            format!(
                "{noun} {what}{} holds {size} at exit",
                last_step.map(|name| format!(" under `{name}`")).unwrap_or_default()
            ),
            "If it is no longer needed, clear one of the references on this path.".into(),
        ),
    };
    let path = Value::from_iter(path.iter().map(|(step, to)| json!({ "step": step, "to": to })));
    let evidence = json!({ "bytes": bytes, "objects": objects, "path": path });
    Finding {
        kind: "retained",
        place: retained.place,
        cost: *bytes as f64 / MB * RETENTION_MS,
        title,
        advice,
        evidence,
    }
}
