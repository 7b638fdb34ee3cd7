//! A profile in the format of Chrome's `.cpuprofile` files, which is `Profiler.Profile` of the DevTools protocol.

use std::collections::BTreeMap;
use std::io::{self, Write};

use propfan_bytecode::Source;
use serde_json::{Value, json};

use super::CpuProfile;
use crate::Interner;
use crate::functions::{position_in, url_of};

impl CpuProfile {
    /// Writes the contents of a `.cpuprofile` file.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut scripts = Interner::<*const Source>::default();
        Ok(serde_json::to_writer(
            out,
            &self.to_json(&mut |source| scripts.index(std::ptr::from_ref(source)) as usize + 1),
        )?)
    }

    pub(crate) fn to_json(&self, script_id: &mut dyn FnMut(&Source) -> usize) -> Value {
        let calls = &self.calls.items;
        let (mut hits, mut children) = (vec![0; calls.len()], vec![Vec::new(); calls.len()]);
        let mut lines = vec![BTreeMap::<u32, u32>::new(); calls.len()];
        for sample in &self.samples {
            let call = sample.call as usize;
            hits[call] += 1;
            if let Some((place, _)) = sample.place.filter(|(place, _)| place.function == calls[call].1)
                && let Some(template) = self.functions[place.function].template()
            {
                *lines[call]
                    .entry(template.source().locate(position_in(template, place.offset)).line + 1)
                    .or_default() += 1;
            }
        }
        (1..calls.len()).for_each(|call| children[calls[call].0 as usize].push(call + 1));

        let frames = self.functions.items.iter().map(|function| {
            let (script, url, line, column) = function.template().map_or((0, String::new(), -1, -1), |template| {
                let (source, start) = (template.source(), template.source().locate(template.span().start));
                (script_id(source), url_of(source), i64::from(start.line), i64::from(start.column))
            });
            let name = function.name();
            json!({ "functionName": name, "scriptId": script.to_string(), "url": url, "lineNumber": line, "columnNumber": column })
        });
        let frames: Vec<_> = frames.collect();
        let nodes = calls.iter().enumerate().map(|(call, &(_, function))| {
            let ticks = Vec::from_iter(lines[call].iter().map(|(line, ticks)| json!({ "line": line, "ticks": ticks })));
            let frame = &frames[function as usize];
            json!({ "id": call + 1, "callFrame": frame, "hitCount": hits[call], "children": children[call], "positionTicks": ticks })
        });
        let times = self.samples.iter().map(|sample| sample.time.as_micros() as u64);
        json!({
            "nodes": Vec::from_iter(nodes),
            "startTime": 0,
            "endTime": self.duration.as_micros() as u64,
            "samples": Vec::from_iter(self.samples.iter().map(|sample| sample.call + 1)),
            "timeDeltas": Vec::from_iter(times.scan(0, |last, time| Some(time - std::mem::replace(last, time)))),
        })
    }
}
