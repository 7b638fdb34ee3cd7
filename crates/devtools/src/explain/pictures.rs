//! The data of the page's pictures. Each is bounded, so that a long run makes no larger a page.

use std::time::Duration;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::milliseconds;
use super::program::{Program, tier_name};
use crate::Interner;
use crate::functions::is_programs;

const COLUMNS: usize = 160;
const LANES: usize = 14;
const MAX_EVENTS: usize = 2000;
const MAX_SHAPES: usize = 4000;

/// At most `limit` of the items, evenly spread, with the last.
fn thinned<T>(items: &[T], limit: usize) -> impl Iterator<Item = &T> {
    items.iter().rev().step_by(items.len().div_ceil(limit).max(1)).rev()
}

/// What the main thread was doing in each slice of the run.
fn activity(program: &Program<'_>) -> Value {
    const KINDS: [&str; 6] = ["optimizer", "baseline", "interpreter", "host", "collector", "idle"];
    let profile = program.profile;
    let columns = (profile.samples.len() / 2).clamp(1, COLUMNS);
    let (mut times, width) = (vec![[0.0; KINDS.len()]; columns], milliseconds(profile.duration) / columns as f64);
    let is_in_host = |call: u32| {
        let outwards = std::iter::successors(Some(profile.calls[call]), |&(parent, _)| {
            profile.calls.items.get(parent as usize).copied()
        });
        outwards
            .filter_map(|(_, function)| profile.functions[function].template())
            .take(1)
            .any(|it| !is_programs(it.source()))
    };
    for (sample, time) in profile.weighted_samples() {
        let kind = match (sample.place, profile.functions[profile.calls[sample.call].1].name().as_str()) {
            (Some((_, tier)), _) if !is_in_host(sample.call) => tier_name(tier),
            (_, "(garbage collector)") => "collector",
            (_, "(idle)") => "idle",
            _ => "host",
        };
        let column = ((milliseconds(sample.time) / width) as usize).min(columns - 1);
        times[column][KINDS.iter().position(|&known| known == kind).unwrap_or(0)] += milliseconds(time);
    }
    json!({ "kinds": KINDS, "columns": times.iter().map(|column| column.map(|time| (time * 100.0).round() / 100.0)).collect::<Vec<_>>() })
}

pub fn timeline(program: &Program<'_>) -> Value {
    let journal = program.journal;
    let mut hottest = Vec::from_iter(
        program.entries.iter().enumerate().filter_map(|(index, entry)| Some((index, entry, entry.ran?.1))),
    );
    hottest.sort_by_key(|&(_, entry, _)| {
        std::cmp::Reverse((entry.own_time + entry.deoptimizations as u32 * Duration::from_millis(1), entry.tier))
    });
    let lanes = hottest.into_iter().take(LANES).map(|(index, _, function)| {
        let compiled = journal
            .compilations
            .iter()
            .filter(|it| it.function == function)
            .map(|it| (it.time, tier_name(it.tier), &*it.reason, None));
        let left =
            journal.deoptimizations.iter().filter(|it| it.outermost == function || it.place.function == function);
        let left = left.map(|it| {
            (
                it.time,
                if it.outermost == function { "deopt" } else { "inlined deopt" },
                &*it.cause,
                Some(program.location(it.place)),
            )
        });
        let first = journal.first_runs.get(&function).map(|&time| (time, "interpreter", "first call", None));
        let mut events = Vec::from_iter(first.into_iter().chain(compiled).chain(left));
        events.sort_by_key(|&(time, ..)| time);
        let events = events.into_iter().map(
            |(time, kind, reason, at)| json!({ "time": milliseconds(time), "kind": kind, "reason": reason, "at": at }),
        );
        json!({ "function": index, "events": Value::from_iter(events) })
    });
    let minors = Vec::from_iter(journal.collections.iter().filter(|(.., report)| !report.is_major));
    let majors = Vec::from_iter(journal.collections.iter().filter(|(.., report)| report.is_major));
    let collections = thinned(&minors, MAX_EVENTS).chain(thinned(&majors, MAX_EVENTS)).map(|&&(end, pause, report)| {
        let (time, pause) = (milliseconds(end.saturating_sub(pause)), milliseconds(pause));
        json!({ "time": time, "pause": pause, "major": report.is_major, "before": report.bytes_before, "after": report.bytes_after })
    });
    let heap = thinned(&journal.heap, MAX_EVENTS).map(|(time, it)| {
        json!({ "time": milliseconds(*time), "young": it.young, "external": it.external, "old": it.used.saturating_sub(it.young + it.external) })
    });
    json!({
        "activity": activity(program),
        "lanes": Value::from_iter(lanes),
        "collections": Value::from_iter(collections),
        "minorCount": minors.len(),
        "majorCount": majors.len(),
        "pauses": milliseconds(journal.collections.iter().map(|&(_, pause, _)| pause).sum()),
        "deoptCount": journal.deoptimizations.len(),
        "heap": Value::from_iter(heap),
    })
}

/// The shapes that the program made, each after its parent. Those that megamorphic sites met come first into the limit.
pub fn shapes(program: &Program<'_>) -> Value {
    let records = &program.journal.shapes;
    let met = FxHashSet::from_iter(
        program.journal.overflows.values().flat_map(|it| &it.shapes).filter_map(|&(_, record)| record),
    );
    let own = Vec::from_iter(
        (0..records.len() as u32)
            .filter(|&it| records[it as usize].place.is_some_and(|place| program.entry_at(place).is_some())),
    );
    let mut shown = std::collections::BTreeSet::new();
    for &record in own.iter().filter(|it| met.contains(it)).chain(&own) {
        let mut next = (shown.len() < MAX_SHAPES).then_some(record);
        while let Some(record) = next.filter(|&record| shown.insert(record)) {
            next = records[record as usize].parent;
        }
    }
    let shown = Vec::from_iter(shown);
    let nodes = shown.iter().map(|number| {
        let record = &records[*number as usize];
        let (parent, at) = (
            record.parent.and_then(|parent| shown.binary_search(&parent).ok()),
            record.place.map(|place| program.location(place)),
        );
        json!({ "parent": parent, "label": record.label, "at": at, "megamorphic": met.contains(number) })
    });
    json!({ "count": own.len(), "nodes": Value::from_iter(nodes) })
}

pub fn tasks(program: &Program<'_>) -> Value {
    let list = program.journal.tasks.iter().map(|task| {
        let (time, duration) = (milliseconds(task.start), milliseconds(task.end.unwrap_or(task.start) - task.start));
        json!({ "kind": task.kind, "time": time, "duration": duration, "function": task.function.and_then(|it| program.entry_of.get(&it)) })
    });
    json!({ "count": program.journal.task_count, "list": Value::from_iter(list) })
}

/// The tree of calls, each after its parent: that parent, a name, any entry, and the time within it. Calls within one of
/// the host's modules are one.
pub fn calls(program: &Program<'_>) -> Value {
    let (profile, mut merged) = (program.profile, Interner::<(u32, String, Option<usize>)>::default());
    let mut numbers = Vec::<u32>::new();
    for &(parent, function) in &profile.calls.items {
        let (parent, module) = (numbers.get(parent as usize).copied(), host_module(program, function));
        let name = module.map_or_else(|| program.function_name(function), String::from);
        let same = parent.filter(|&parent| module.is_some() && merged[parent].1 == name);
        let entry = program.entry_of.get(&function).copied();
        numbers.push(same.unwrap_or_else(|| merged.index((parent.unwrap_or(u32::MAX), name, entry))));
    }
    let (calls, mut times) = (&merged.items, vec![Duration::ZERO; merged.items.len()]);
    profile.weighted_samples().for_each(|(sample, time)| times[numbers[sample.call as usize] as usize] += time);
    for call in (1..calls.len()).rev() {
        let time = times[call];
        times[calls[call].0 as usize] += time;
    }
    let shown = Vec::from_iter((0..calls.len() as u32).filter(|&call| times[call as usize] >= times[0] / 4000));
    let row = |&call: &u32| {
        let (parent, name, entry) = &merged[call];
        json!([shown.binary_search(parent).ok(), name, entry, milliseconds(times[call as usize])])
    };
    shown.iter().map(row).collect()
}

fn host_module<'p>(program: &'p Program<'_>, function: u32) -> Option<&'p str> {
    let source = program.profile.functions[function].template()?.source();
    (!is_programs(source)).then(|| source.name())
}
