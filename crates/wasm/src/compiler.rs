//! Wasmtime's settings, compiling off the main thread, and keeping the code between runs.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use propfan_cache::{Folder, Key};
use propfan_vm::{CacheFolder, Cx, Intrinsic, JsResult, State};
use rustc_hash::FxBuildHasher;
use wasmtime::{Config, Engine, Module};

use crate::errors::OrRangeError;
use crate::linear::Creator;
use crate::store::Caller;

/// The native stack that WebAssembly code gets, on a thread that can spare it.
const STACK_BYTES: usize = 1 << 20;
/// How long a runtime that waits for the compiler may take to notice that it is being stopped.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Each runtime has its own, so that stopping one disturbs no other.
#[derive(Default)]
struct OwnEngine(Option<Engine>);

impl State for OwnEngine {}

pub fn engine(cx: &mut Cx) -> JsResult<Engine> {
    if let Some(engine) = &cx.state::<OwnEngine>().0 {
        return Ok(engine.clone());
    }
    let mut config = Config::new();
    config
        .max_wasm_stack(STACK_BYTES.min(propfan_heap::native_stack_bounds().len() / 8 * 3))
        .epoch_interruption(true)
        .with_host_memory(Arc::new(Creator(Caller::of(cx))))
        .memory_may_move(false)
        .gc_heap_may_move(false)
        .memory_init_cow(false)
        // Tables that are filled at once spare each indirect call a check.
        .table_lazy_init(false)
        .wasm_backtrace_max_frames(None)
        .generate_address_map(false)
        .native_unwind_info(false)
        .debug_symbols(false);
    let engine = Engine::new(&config).or_range_error(cx)?;
    let stopped = engine.clone();
    cx.interrupter().on_terminate(Box::new(move || stopped.increment_epoch()));
    Ok(cx.state::<OwnEngine>().0.insert(engine).clone())
}

pub fn code_bytes(module: &Module) -> usize {
    module.image_range().end.addr() - module.image_range().start.addr()
}

fn load_or_compile(engine: &Engine, bytes: &[u8], folder: Option<Folder>) -> wasmtime::Result<Module> {
    let Some(folder) = folder else { return Module::from_binary(engine, bytes) };
    let settings = FxBuildHasher.hash_one(engine.precompile_compatibility_hash());
    let key = Key::of(&[b"wasm", &settings.to_le_bytes(), bytes]);
    // SAFETY: only this user can write to the folder, and the checksum says that the record is what `serialize` gave.
    let kept = folder.read(key).and_then(|file| unsafe { Module::deserialize(engine, file.find(key, 0)?) }.ok());
    kept.map_or_else(|| Module::from_binary(engine, bytes).inspect(|module| _ = keep(&folder, key, module)), Ok)
}

fn keep(folder: &Folder, key: Key, module: &Module) -> wasmtime::Result<()> {
    let mut file = folder.write(key)?;
    file.add(key, 0, 0, &module.serialize()?)?;
    Ok(file.commit()?)
}

/// A module on its way. Its functions are shared out among all the cores.
pub struct Compilation(Receiver<wasmtime::Result<Module>>);

impl Compilation {
    pub fn start(cx: &mut Cx, bytes: Arc<[u8]>) -> JsResult<Compilation> {
        let (engine, (sender, receiver)) = (engine(cx)?, mpsc::channel());
        let folder = cx.state::<CacheFolder>().0.as_deref().map(Folder::new);
        let compile = move || _ = sender.send(load_or_compile(&engine, &bytes, folder));
        let thread = std::thread::Builder::new().name("propfan wasm".into()).spawn(compile);
        thread.map(|_| Compilation(receiver)).map_err(wasmtime::Error::from).or_range_error(cx)
    }

    pub fn finish(&self, cx: &mut Cx) -> JsResult<Module> {
        let complaint = loop {
            match self.0.recv_timeout(POLL_INTERVAL) {
                Ok(Ok(module)) => return Ok(module),
                Ok(Err(error)) => break error.root_cause().to_string(),
                Err(RecvTimeoutError::Disconnected) => break "the compiler failed".into(),
                Err(RecvTimeoutError::Timeout) => cx.poll()?,
            }
        };
        let complaint = complaint.split_whitespace().collect::<Vec<_>>().join(" ");
        Err(cx.throw_error(Intrinsic::CompileErrorPrototype, &format_args!("Invalid WebAssembly module: {complaint}")))
    }
}
