//! The program's files and functions, whether they ran or not, joined with what the journal and the profile say of them.

use std::sync::Arc;
use std::time::Duration;

use propfan_bytecode::{FunctionTemplate, Source};
use propfan_syntax::Goal;
use propfan_syntax::wtf8::Utf16Offsets;
use propfan_vm::{Cx, FunctionCode, Tier};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};

use super::journal::{Held, Journal};
use super::milliseconds;
use super::outline::outlines;
use crate::CpuProfile;
use crate::functions::{Function, Place, position_in};
use crate::syntax::{COMMON_JS, with_tree};

/// Of the texts that `eval` and `Function` compile, the later ones are left out.
const MAX_EVALUATED: usize = 500;

pub struct File {
    pub source: Arc<Source>,
    /// Relative to the current folder, if it is in that.
    pub label: String,
    pub offsets: Utf16Offsets,
}

#[derive(Default)]
pub struct Entry {
    pub name: String,
    pub file: usize,
    pub span: std::ops::Range<u32>,
    /// Its code and its number in the profile, if it ran.
    pub ran: Option<(FunctionCode, u32)>,
    pub was_compiled: bool,
    pub tier: Option<Tier>,
    pub own_time: Duration,
    pub deoptimizations: usize,
}

pub struct Program<'j> {
    pub journal: &'j Journal,
    pub profile: &'j CpuProfile,
    pub files: Vec<File>,
    pub entries: Vec<Entry>,
    /// By the function's number in the profile.
    pub entry_of: FxHashMap<u32, usize>,
    /// The time sampled at each instruction.
    pub time_at: FxHashMap<Place, Duration>,
}

fn name_of(template: &FunctionTemplate) -> String {
    let is_whole = template.span() == (0..template.source().text().len() as u32);
    match String::from_utf8_lossy(template.name()) {
        name if !name.is_empty() => name.into(),
        _ if is_whole || template.kind().is_top_level() => "(top level)".into(),
        _ => "(anonymous)".into(),
    }
}

impl<'j> Program<'j> {
    /// Also yields the syntax of each entry, as [`Outline::json`](super::outline::Outline::json).
    pub fn new(cx: &mut Cx, journal: &'j Journal, profile: &'j CpuProfile) -> (Program<'j>, Vec<String>) {
        let (files, entries, entry_of, time_at) = Default::default();
        let (mut program, mut syntax) = (Program { journal, profile, files, entries, entry_of, time_at }, Vec::new());
        let mut ran = FxHashMap::<_, Vec<_>>::default();
        for &code in &cx.state::<Held>().functions {
            ran.entry(Arc::as_ptr(code.template.source())).or_default().push(code);
        }
        let mut evaluated = 0;
        for source in &journal.sources {
            evaluated += usize::from(source.name() == "<anonymous>");
            if let Some(ran) =
                ran.get(&Arc::as_ptr(source)).filter(|_| source.name() != "<anonymous>" || evaluated <= MAX_EVALUATED)
            {
                program.add_file(source, ran, &mut syntax);
            }
        }
        for (sample, time) in profile.weighted_samples() {
            let Some((place, _)) = sample.place else { continue };
            *program.time_at.entry(place).or_default() += time;
            program.update(place.function, |entry| entry.own_time += time);
        }
        for compilation in &journal.compilations {
            program.update(compilation.function, |entry| entry.tier = entry.tier.max(Some(compilation.tier)));
        }
        for deoptimization in &journal.deoptimizations {
            program.update(deoptimization.place.function, |entry| entry.deoptimizations += 1);
        }
        (program, syntax)
    }

    fn update(&mut self, function: u32, change: impl FnOnce(&mut Entry)) {
        if let Some(&index) = self.entry_of.get(&function) {
            change(&mut self.entries[index]);
        }
    }

    fn add_file(&mut self, source: &Arc<Source>, ran: &[FunctionCode], syntax: &mut Vec<String>) {
        let (file, first, text) = (self.files.len(), self.entries.len(), source.text());
        let is_evaluated = source.name() == "<anonymous>";
        let goal = if is_evaluated {
            Goal::Eval(None)
        } else if ran[0].template.kind().is_top_level() {
            Goal::Module
        } else {
            COMMON_JS
        };
        let parse = |goal| with_tree(text, goal, |parsed, tree| outlines(text, parsed, &tree)).ok();
        let mut by_span = FxHashMap::default();
        for (index, outline) in parse(goal).or_else(|| parse(Goal::Script)).unwrap_or_default().into_iter().enumerate()
        {
            by_span.insert(outline.engine_span.start..outline.engine_span.end, first + index);
            let name = if index == 0 {
                "(top level)"
            } else {
                Some(&*outline.name).filter(|it| !it.is_empty()).unwrap_or("(anonymous)")
            };
            self.entries.push(Entry {
                name: name.into(),
                file,
                span: outline.span.start..outline.span.end,
                ..Entry::default()
            });
            syntax.push(outline.json);
        }
        // Last first, since a module's body runs after the function of the same span that hoists for it.
        let mut seen = FxHashSet::default();
        for &code in ran.iter().rev().filter(|code| seen.insert(Arc::as_ptr(&code.template))) {
            let template = &code.template;
            let Some(&number) = self.profile.functions.indices.get(&Function::from(code)) else { continue };
            let (span, kind) = (template.span(), template.kind());
            let is_top = template.name().is_empty() && (kind.is_top_level() || Arc::ptr_eq(template, &ran[0].template));
            // The functions that set up a class's fields have its span too.
            let inner =
                by_span.get(&span).copied().filter(|&it| self.entries[it].span == span || kind.is_class_constructor());
            let index = match if is_top { (self.entries.len() > first).then_some(first) } else { inner } {
                Some(index) if self.entries[index].ran.is_none() => index,
                Some(_) => continue,
                None => {
                    self.entries.push(Entry { name: name_of(template), file, span, ..Entry::default() });
                    syntax.push(r#""tokens":[],"tree":[],"scopes":[]"#.into());
                    self.entries.len() - 1
                }
            };
            let entry = &mut self.entries[index];
            (entry.ran, entry.tier) = (Some((code, number)), Some(Tier::Interpreter));
            if !template.name().is_empty() {
                entry.name = name_of(template);
            }
            self.entry_of.insert(number, index);
            let Some(bytecode) = template.compiled() else { continue };
            for inner in bytecode.functions.iter().filter(|inner| inner.compiled().is_some()) {
                by_span.get(&inner.span()).into_iter().for_each(|&index| self.entries[index].was_compiled = true);
            }
        }
        let folder = std::env::current_dir().unwrap_or_default();
        let path = url::Url::parse(source.name())
            .ok()
            .and_then(|url| url.to_file_path().ok())
            .unwrap_or_else(|| source.name().into());
        let label = if is_evaluated {
            format!("(evaluated {file})")
        } else {
            path.strip_prefix(folder).unwrap_or(&path).display().to_string()
        };
        self.files.push(File { source: source.clone(), label, offsets: Utf16Offsets::new(text) });
    }

    pub fn entry_at(&self, place: Place) -> Option<&Entry> {
        self.entry_of.get(&place.function).map(|&index| &self.entries[index])
    }

    /// The byte of its source that an instruction of the program's was made for.
    pub fn byte_at(&self, place: Place) -> u32 {
        self.profile.functions[place.function].template().map_or(0, |template| position_in(template, place.offset))
    }

    /// Null if the place is not the program's.
    pub fn location(&self, place: Place) -> Value {
        let Some(entry) = self.entry_at(place) else { return Value::Null };
        let (file, byte) = (&self.files[entry.file], self.byte_at(place));
        let at = file.source.locate(byte);
        json!({
            "file": file.source.name(),
            "label": file.label,
            "line": at.line + 1,
            "column": at.column + 1,
            "function": entry.name,
            "functionIndex": self.entry_of[&place.function],
            "position": file.offsets.of(byte),
        })
    }

    pub fn function_name(&self, function: u32) -> String {
        match (self.entry_of.get(&function), &self.profile.functions[function]) {
            (Some(&index), _) => self.entries[index].name.clone(),
            (None, Function::Written(template)) => name_of(template),
            (None, Function::Native(name)) => name.clone(),
        }
    }

    pub fn functions_json(&self) -> Value {
        let describe = |entry: &Entry| {
            let file = &self.files[entry.file];
            let unrun = if entry.was_compiled { "compiled" } else { "preparsed" };
            json!({
                "name": entry.name,
                "source": entry.file,
                "start": file.offsets.of(entry.span.start),
                "end": file.offsets.of(entry.span.end),
                "line": file.source.line_of(entry.span.start) + 1,
                "state": entry.tier.map_or(unrun, tier_name),
                "time": milliseconds(entry.own_time),
                "deopts": entry.deoptimizations,
            })
        };
        self.entries.iter().map(describe).collect()
    }
}

pub fn tier_name(tier: Tier) -> &'static str {
    match tier {
        Tier::Interpreter => "interpreter",
        Tier::Baseline => "baseline",
        Tier::Optimizer => "optimizer",
    }
}
