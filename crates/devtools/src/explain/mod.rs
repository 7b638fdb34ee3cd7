//! `propfan explain`: keeps a journal of what the engine does during a run, and makes a report of it.
//!
//! Positions in a report count UTF-16 units, as the page's script does; times are milliseconds since the start.

mod findings;
mod journal;
mod listings;
mod outline;
mod page;
mod pictures;
mod program;
mod retained;

use std::io::{self, Write};
use std::time::Duration;

use propfan::Context;
use serde_json::{Value, json};

use crate::HeapSnapshot;
use crate::profile::Recorder;
use journal::Journal;
use program::Program;

/// Watches a runtime, which should have no code cache and have compiled nothing yet.
#[must_use]
pub struct Explainer(());

/// What the engine did with a program, and what to change in it.
pub struct Report {
    /// All but the two long lists below.
    head: Value,
    /// The text of each source, and the listings of each function, as JSON.
    texts: Vec<String>,
    details: Vec<String>,
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}

impl Explainer {
    /// Fails where [`Profiler::start`](crate::Profiler::start) does.
    pub fn start(js: &mut Context) -> io::Result<Explainer> {
        js.with_engine(Journal::start).map(|()| Explainer(()))
    }

    /// `ending` says how the program called `name` ended, as in "exited with status 0".
    pub fn finish(self, js: &mut Context, name: &str, ending: &str) -> Report {
        js.with_engine(|cx| {
            let (journal, profile) = (Journal::stop(cx), Recorder::stop(cx));
            let heap = HeapSnapshot::of(cx);
            let (program, outlines) = Program::new(cx, &journal, &profile);
            let retained = retained::largest(cx, &heap, &program);
            let findings = findings::rank(&program, &retained);
            let head = json!({
                "program": name,
                "ending": ending,
                "duration": milliseconds(profile.duration),
                "liveBytes": heap.nodes.iter().map(|node| node.size).sum::<usize>(),
                "allocatedBytes": journal.allocations.values().sum::<usize>(),
                "findings": Vec::from_iter(findings.iter().map(|finding| finding.to_json(&program))),
                "sources": Vec::from_iter(program.files.iter().map(|file| json!({ "name": file.source.name(), "label": file.label }))),
                "functions": program.functions_json(),
                "timeline": pictures::timeline(&program),
                "shapes": pictures::shapes(&program),
                "tasks": pictures::tasks(&program),
                "calls": pictures::calls(&program),
            });
            let texts = program.files.iter().map(|file| json!(String::from_utf8_lossy(file.source.text())).to_string());
            let report = Report { head, texts: texts.collect(), details: listings::details(cx, &program, &findings, outlines) };
            journal::release(cx);
            report
        })
    }
}

impl Report {
    /// Writes the report as one JSON object.
    pub fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let head = self.head.to_string();
        write!(out, "{}", &head[..head.len() - 1])?;
        for (name, items) in [("texts", &self.texts), ("details", &self.details)] {
            write!(out, ",\n\"{name}\":[")?;
            items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| write!(out, "{}\n{item}", if index == 0 { "" } else { "," }))?;
            out.write_all(b"]")?;
        }
        out.write_all(b"}\n")
    }

    /// A few lines for a terminal, with no control characters but their ends.
    pub fn summary(&self) -> String {
        const SHOWN: usize = 5;
        let text = |value: &Value| value.as_str().unwrap_or_default().replace(char::is_control, "\u{FFFD}");
        let (head, findings) = (&self.head, self.head["findings"].as_array().map_or(&[][..], Vec::as_slice));
        let count = match findings.len() {
            0 => "no findings".into(),
            1 => "1 finding".into(),
            count => format!("{count} findings"),
        };
        let duration = head["duration"].as_f64().unwrap_or_default();
        let mut lines =
            format!("{} {} after {duration:.0} ms: {count}\n", text(&head["program"]), text(&head["ending"]));
        for (finding, rank) in findings.iter().take(SHOWN).zip(1..) {
            let (title, file, line) = (text(&finding["title"]), text(&finding["label"]), &finding["line"]);
            lines += &format!("  {rank}. {file}:{line}  {title}\n");
        }
        lines
    }
}
