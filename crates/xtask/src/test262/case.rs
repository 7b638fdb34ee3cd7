//! Running one test, in a fresh runtime for each of its modes.

use std::collections::HashSet;
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use propfan::{Context, Error, PromiseState, Value};
use propfan_host::flags::EngineFlags;
use propfan_host::shell;

use super::metadata::Metadata;
use crate::Result;

/// Features of the standard that the engine leaves out.
const OMITTED: &[&str] = &[
    #[cfg(not(feature = "temporal"))]
    "Temporal",
    "tail-call-optimization",
];
/// Proposals that the engine has, because real code relies on them.
const ADOPTED: [&str; 4] = ["legacy-regexp", "Intl.Era-monthcode", "Intl.Locale-info", "Intl.NumberFormat-v3"];
const MEMORY_LIMIT: usize = 2 << 30;

pub enum Verdict {
    Passed,
    Skipped,
    Failed(String),
}

/// What the test has printed.
#[derive(Default)]
struct Printed(String);

pub struct Suite {
    root: PathBuf,
    skipped_features: HashSet<String>,
    engine: EngineFlags,
}

impl Suite {
    pub fn open(root: PathBuf, engine: EngineFlags) -> Result<Suite> {
        let features = read_to_string(root.join("features.txt"))?;
        let proposed = features.lines().take_while(|line| !line.starts_with("## Standard language features"));
        let names = proposed
            .filter_map(|line| line.split([' ', '#']).next())
            .filter(|name| !ADOPTED.contains(name))
            .chain(OMITTED.iter().copied());
        Ok(Suite { root, skipped_features: names.map(String::from).collect(), engine })
    }

    pub fn judge(&self, name: &str) -> Result<Verdict> {
        let path = self.root.join("test").join(name);
        let text = read_to_string(&path)?;
        let metadata = Metadata::of(&text);
        if metadata.words("features").any(|feature| self.skipped_features.contains(feature)) {
            return Ok(Verdict::Skipped);
        }
        let has_sloppy = !metadata.has_flag("onlyStrict");
        let has_strict = !["noStrict", "raw", "module"].iter().any(|flag| metadata.has_flag(flag));
        for (mode, prefix, _) in
            [("", "", has_sloppy), ("strict: ", "'use strict';", has_strict)].iter().filter(|mode| mode.2)
        {
            if let Err(failure) = self.check(&path, &metadata, [prefix, text.as_str()].concat()) {
                return Ok(Verdict::Failed(format!("{mode}{failure}")));
            }
        }
        Ok(Verdict::Passed)
    }

    fn prepare(&self, js: &mut Context, metadata: &Metadata<'_>) -> Result<()> {
        shell::install(js)?;
        let print = js.function("print", |js, call| {
            let line = call.get(0).to_string(js)?;
            js.data::<Printed>().0 += &line;
            Ok(Value::UNDEFINED)
        });
        js.global().define(js, "print", &print)?;
        let done = metadata.has_flag("async").then_some("doneprintHandle.js");
        let includes = ["assert.js", "sta.js"].into_iter().chain(done).chain(metadata.words("includes"));
        for name in includes.filter(|_| !metadata.has_flag("raw")) {
            let text = read_to_string(self.root.join("harness").join(name))?;
            js.compile_script(name, text)
                .and_then(|script| script.run(js))
                .map_err(|error| format!("{name}: {error}"))?;
        }
        Ok(())
    }

    fn check(&self, path: &Path, metadata: &Metadata<'_>, text: String) -> Result<()> {
        let builder = self.engine.builder().memory_limit(MEMORY_LIMIT);
        let mut js = builder.never_block(metadata.has_flag("CanBlockIsFalse")).try_build()?;
        self.prepare(&mut js, metadata)?;
        let name = path.to_string_lossy();
        let outcome =
            if metadata.has_flag("module") { run_module(&mut js, &name) } else { run_script(&mut js, &name, text) };
        match (outcome, metadata.negative()) {
            (Err((_, error)), None) => Err(error.into()),
            (Ok(()), Some((_, expected))) => Err(format!("expected a {expected}, but nothing was thrown").into()),
            (Err((was_running, error)), Some((phase, expected))) => {
                let constructor = error.value().ok_or_else(|| error.clone())?.get(&mut js, "constructor")?;
                let is_right = constructor.get(&mut js, "name")?.to_string(&mut js)? == expected;
                let complaint = || format!("expected a {expected} in the {phase} phase, got {error}").into();
                (is_right && was_running == (phase == "runtime")).then_some(()).ok_or_else(complaint)
            }
            (Ok(()), None) => match js.data::<Printed>().0.as_str() {
                _ if !metadata.has_flag("async") => Ok(()),
                "Test262:AsyncTestComplete" => Ok(()),
                "" => Err("$DONE was never called".into()),
                printed => Err(printed.into()),
            },
        }
    }
}

/// An error comes with whether the code had started to run.
type Outcome = std::result::Result<(), (bool, Error)>;

fn run_script(js: &mut Context, name: &str, text: String) -> Outcome {
    let script = js.compile_script(name, text).map_err(|error| (false, error))?;
    script.run(js).and_then(|_| shell::run_event_loop(js)).map_err(|error| (true, error))
}

fn run_module(js: &mut Context, name: &str) -> Outcome {
    let module = js.load_module(name).map_err(|error| (false, error))?;
    let evaluate = |js: &mut Context| {
        let evaluation = module.evaluate(js)?;
        shell::run_event_loop(js)?;
        match evaluation.state(js)? {
            PromiseState::Rejected(reason) => Err(js.throw(&reason)),
            PromiseState::Pending | PromiseState::Fulfilled(_) => Ok(()),
        }
    };
    evaluate(js).map_err(|error| (true, error))
}
