//! The sources that can be debugged, and the places in them where code can stop.

use std::ops::Range;
use std::sync::Arc;

use propfan_bytecode::{DebugPoint, Detail, FunctionTemplate, PointKind, Source};
use propfan_vm::Cx;
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::{debugger, session};
use crate::functions::url_of;

pub struct Script {
    pub source: Arc<Source>,
    pub url: String,
    /// The functions that no other contains: one, or a module's two.
    roots: Vec<Arc<FunctionTemplate>>,
}

/// A script's id is its index plus one.
#[derive(Default)]
pub struct Scripts {
    pub all: Vec<Script>,
    /// How many the client has been told of.
    pub announced: usize,
    ids: FxHashMap<*const Source, usize>,
    /// The source that is being compiled.
    expected: Option<Arc<Source>>,
}

impl Scripts {
    pub fn expect(&mut self, source: &Arc<Source>) {
        self.expected = Some(source.clone());
    }

    /// Takes note of a function that is about to get its first closure, and says whether its script is new.
    pub fn note(&mut self, template: &Arc<FunctionTemplate>) -> bool {
        let source = template.source();
        if let Some(source) = self.expected.take_if(|expected| Arc::ptr_eq(expected, source)) {
            self.ids.insert(Arc::as_ptr(&source), self.all.len() + 1);
            self.all.push(Script { url: url_of(&source), source, roots: vec![template.clone()] });
            return true;
        }
        if source.detail() == Detail::Debug && template.kind().is_top_level() {
            let roots = self.id_of(source).map(|id| &mut self.all[id - 1].roots);
            roots.filter(|roots| roots.len() == 1).into_iter().for_each(|roots| roots.push(template.clone()));
        }
        false
    }

    pub fn id_of(&self, source: &Source) -> Option<usize> {
        self.ids.get(&std::ptr::from_ref(source)).copied()
    }

    /// `id` is a `scriptId`.
    pub fn find(&self, id: &Json) -> Result<(usize, &Script), String> {
        let script = id
            .as_str()
            .and_then(|id| id.parse().ok())
            .and_then(|id: usize| Some((id, self.all.get(id.checked_sub(1)?)?)));
        script.ok_or_else(|| format!("No script for id: {id}"))
    }

    pub fn location(&self, source: &Source, position: u32) -> Json {
        let (id, place) = (self.id_of(source).unwrap_or(0), source.locate(position));
        json!({ "scriptId": id.to_string(), "lineNumber": place.line, "columnNumber": place.column })
    }
}

impl Script {
    /// The bytes from a location to the end of its line.
    pub fn rest_of_line(&self, location: &Json) -> Range<u32> {
        let (text, number) =
            (self.source.text(), |name: &str| location[name].as_u64().unwrap_or(0).min(u32::MAX.into()) as u32);
        let line = self.source.line(number("lineNumber")).unwrap_or(&text[text.len()..]);
        let (start, mut column) = ((line.as_ptr().addr() - text.as_ptr().addr()) as u32, 0);
        let before = std::str::from_utf8(line).unwrap_or_default().chars().take_while(|char| {
            column += char.len_utf16() as u32;
            column <= number("columnNumber")
        });
        start + before.map(|char| char.len_utf8() as u32).sum::<u32>()..start + line.len() as u32
    }

    /// In order, the points from the start of `range` on, in the functions that overlap it. This compiles those.
    pub fn points(&self, range: Range<u32>) -> Vec<DebugPoint> {
        let (mut points, mut pending) = (Vec::new(), self.roots.clone());
        while let Some(template) = pending.pop() {
            let Ok(bytecode) = template.bytecode(propfan_vm::native_stack_limit()) else { continue };
            let stops = bytecode
                .debug_points()
                .map(|(_, point)| point)
                .filter(|it| !matches!(it.kind, PointKind::Await | PointKind::Resume));
            points.extend(stops.filter(|point| point.position >= range.start));
            pending.extend(
                bytecode
                    .functions
                    .iter()
                    .filter(|it| it.span().start <= range.end && range.start < it.span().end)
                    .cloned(),
            );
        }
        points.sort_by_key(|point| (point.position, point.kind == PointKind::Return));
        points.dedup_by_key(|point| point.position);
        points
    }

    /// What the last comment like `//# sourceMappingURL=…` says.
    fn directive(&self, name: &str) -> Option<String> {
        let text = String::from_utf8_lossy(self.source.text());
        let comments = text.lines().rev().map(str::trim).take_while(|line| line.is_empty() || line.starts_with("//"));
        comments
            .filter_map(|line| line.strip_prefix("//# ")?.strip_prefix(name)?.strip_prefix('='))
            .map(String::from)
            .next()
    }
}

/// Tells the client of the scripts that are new to it, and sets its breakpoints in them.
pub fn announce(cx: &mut Cx) {
    while session(cx).debugger.is_enabled && session(cx).scripts.announced < session(cx).scripts.all.len() {
        let session = session(cx);
        session.scripts.announced += 1;
        let id = session.scripts.announced;
        let script = &mut session.scripts.all[id - 1];
        let (text, own_url) = (script.source.text(), script.directive("sourceURL"));
        let end = script.source.locate(text.len() as u32);
        let params = json!({
            "scriptId": id.to_string(),
            "url": own_url.as_ref().unwrap_or(&script.url),
            "hasSourceURL": own_url.is_some(),
            "sourceMapURL": script.directive("sourceMappingURL").unwrap_or_default(),
            "startLine": 0,
            "startColumn": 0,
            "endLine": end.line,
            "endColumn": end.column,
            "executionContextId": 1,
            "hash": "",
            "isModule": script.roots.len() > 1 && !Arc::ptr_eq(&script.roots[0], &script.roots[1]),
            "length": propfan_bytecode::utf16_units(text).count(),
        });
        own_url.into_iter().for_each(|url| script.url = url);
        session.notify("Debugger.scriptParsed", params);
        debugger::set_breakpoints_in(cx, id);
    }
}
