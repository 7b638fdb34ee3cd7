//! Keeping a program's bytecode, and what was learnt about it, for its next run.
//!
//! Each program has one file of bytecode and one of profiles. In both, a source's records go by a hash of its text.

mod writer;

use std::any::Any;
use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use propfan_bytecode::{DIGEST, Record, Source, Store};
use propfan_cache::{Folder, Key, Pack};
use propfan_vm::{Cx, State};

pub use propfan_cache::Usage as CacheUsage;

use crate::Context;
use writer::Writer;

/// With fewer optimized functions, a profile saves less than it costs.
const MIN_PROFILED: usize = 8;

/// A folder in which runtimes keep compiled code. It can never change a result: whatever is stale, damaged or cannot be
/// written is passed over in silence, and a folder that others can write to is not used.
///
/// ```
/// # use propfan::{CodeCache, Runtime};
/// # let folder = std::env::temp_dir().join("propfan-example");
/// let mut js = Runtime::builder().code_cache(CodeCache::new(folder), "rules").build();
/// assert_eq!(js.compile_script("rules.js", "6 * 7")?.eval::<i32>(&mut js)?, 42);
/// drop(js); // The next runtime for "rules" starts from what this one has compiled.
/// # Ok::<(), propfan::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CodeCache(Folder);

impl CodeCache {
    /// The folder is made, for this user alone, when there is first something to keep.
    pub fn new(folder: impl AsRef<Path>) -> CodeCache {
        CodeCache(Folder::new(folder.as_ref()))
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// What it holds. Fails if the folder exists and cannot be used.
    pub fn usage(&self) -> io::Result<CacheUsage> {
        match self.0.check() {
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => self.0.usage(),
        }
    }

    /// Deletes the cache's files, and no others.
    pub fn clear(&self) -> io::Result<()> {
        self.0.clear()
    }
}

struct Program {
    folder: Folder,
    profiles_name: Key,
    profiles: OnceLock<Option<Pack>>,
    writer: Arc<Writer>,
}

impl Program {
    fn profiles(&self) -> Option<&Pack> {
        self.profiles.get_or_init(|| self.folder.read(self.profiles_name)).as_ref()
    }

    /// A profile is only ever taken from a run that had none, so nothing in it is older than one run. It is deleted once
    /// it fails to foresee a quarter of what gets hot.
    fn revise_profiles(&self, cx: &Cx) -> io::Result<()> {
        let (optimized, foreseen) = cx.optimized_and_foreseen();
        if optimized < MIN_PROFILED || foreseen * 4 >= optimized * 3 {
            return Ok(());
        }
        if self.profiles().is_some() {
            return self.folder.remove(self.profiles_name);
        }
        let mut file = self.folder.write(self.profiles_name)?;
        for (template, profile) in cx.profiles() {
            if let Some(unit) = template.source().store().and_then(|store| (store as &dyn Any).downcast_ref::<Unit>()) {
                file.add(unit.key, template.span().start, 0, &profile)?;
            }
        }
        file.commit()
    }
}

/// One source of a program.
struct Unit {
    program: Arc<Program>,
    key: Key,
    /// Its entries in the file of bytecode.
    records: std::ops::Range<usize>,
}

// SAFETY: the key covers the text and the digest, and a record's checksum covers the key.
unsafe impl Store for Unit {
    fn record(&self, position: u32) -> Option<&[u8]> {
        self.program.writer.previous()?.find_among(self.records.clone(), self.key, position)
    }

    fn keep(&self, record: Record) {
        self.program.writer.add(self.key, record);
    }

    fn profile(&self, position: u32) -> Option<&[u8]> {
        self.program.profiles()?.find(self.key, position)
    }
}

#[derive(Default)]
pub(crate) struct Caching {
    program: Option<Arc<Program>>,
    is_paused: bool,
}

impl State for Caching {}

impl Caching {
    pub(crate) fn start(cx: &mut Cx, CodeCache(folder): CodeCache, program: &[u8]) {
        let [code, profiles_name] = [b"code", b"hint"].map(|kind| Key::of(&[&DIGEST.to_le_bytes(), kind, program]));
        let writer = Writer::new(folder.clone(), code);
        cx.state::<propfan_vm::CacheFolder>().0 = Some(folder.path().into());
        cx.state::<Caching>().program =
            Some(Arc::new(Program { folder, profiles_name, profiles: OnceLock::new(), writer }));
    }

    /// `goal` is all else that decides how the text is compiled.
    pub(crate) fn source(cx: &mut Cx, name: &str, text: String, goal: &[&str]) -> Arc<Source> {
        let Caching { program: Some(program), is_paused: false } = cx.state() else { return Source::new(name, text) };
        let key = Key::of(&[&DIGEST.to_le_bytes(), goal.join("\0").as_bytes(), name.as_bytes(), text.as_bytes()]);
        program.writer.note_used(key);
        let records = program.writer.previous().map_or(0..0, |file| file.positions_of(key));
        Source::stored(name, text, Box::new(Unit { program: program.clone(), key, records }))
    }
}

impl Context {
    /// Finishes the files of the [`CodeCache`], and keeps nothing from then on. Dropping the runtime does this too.
    pub fn close_code_cache(&mut self) {
        if let Some(program) = self.cx.state::<Caching>().program.take() {
            program.writer.close();
            _ = program.revise_profiles(&self.cx);
        }
    }

    /// Keeps what `work` compiles out of the [`CodeCache`]: for text that a program computed, which may hold secrets.
    pub fn without_code_cache<R>(&mut self, work: impl FnOnce(&mut Context) -> R) -> R {
        let was_paused = std::mem::replace(&mut self.cx.state::<Caching>().is_paused, true);
        let result = work(self);
        self.cx.state::<Caching>().is_paused = was_paused;
        result
    }
}
