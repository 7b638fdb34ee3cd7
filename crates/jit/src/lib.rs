//! The two compilers, and deoptimization. The virtual machine reaches them through [`Compiler`].

mod baseline;
mod emit;
mod helpers;
mod layout;
mod optimizer;
mod origins;
mod stubs;

use optimizer::Worker;
use propfan_asm::{Code, CodeSpace};
use propfan_vm::tiering::{Artifact, BaselineCode, CodeId, Compiler, Optimized, Trampoline};
use propfan_vm::{Cx, Entry, Event, Frame, FunctionCode, Spot, Traces};
use stubs::Stubs;

#[derive(Default)]
struct Jit {
    space: CodeSpace,
    stubs: Option<(Code, Stubs)>,
    worker: Worker,
}

/// None on a processor that has no back end. It maps nothing until some function is warm.
pub fn compiler(traces: &Traces) -> Option<Box<dyn Compiler>> {
    let space = if traces.perf_map { CodeSpace::profiled() } else { CodeSpace::new() };
    propfan_asm::is_supported().then(|| Box::new(Jit { space, ..Jit::default() }) as _)
}

impl Jit {
    fn stubs(&mut self) -> Option<Stubs> {
        if self.stubs.is_none() {
            self.stubs = stubs::generate(&self.space);
        }
        self.stubs.as_ref().map(|&(_, stubs)| stubs)
    }
}

impl Compiler for Jit {
    fn trampoline(&mut self) -> Option<Trampoline> {
        self.stubs().map(|stubs| stubs.trampoline)
    }

    fn code_space(&self) -> CodeSpace {
        self.space.clone()
    }

    fn compile_baseline(&mut self, cx: &mut Cx, code: FunctionCode) -> Option<BaselineCode> {
        let compiled = baseline::compile(cx, code, self.stubs()?, &self.space)?;
        list_code(cx, Spot(code, None), "baseline code", &compiled.code);
        Some(compiled)
    }

    fn optimize(&mut self, cx: &mut Cx, job: Optimized, frame: Frame) {
        let stubs = self.stubs();
        self.worker.start(cx, job, frame, stubs);
    }

    fn hasten(&mut self, id: CodeId) {
        self.worker.hasten(id);
    }

    fn take_finished(&mut self, cx: &mut Cx) -> Option<(CodeId, Option<Box<dyn Artifact>>)> {
        self.worker.take_finished(cx, &self.space)
    }
}

/// `offset` is that of code that was generated with the convention of an [`Entry`].
fn entry_at(code: &Code, offset: u32) -> Entry {
    // SAFETY: the code has this signature, and its owner keeps it for as long as the entry is in use.
    unsafe { std::mem::transmute::<*const u8, Entry>(code.address_at(offset)) }
}

fn list_code(cx: &mut Cx, spot: Spot, what: &str, code: &Code) {
    if cx.options.traces.perf_map {
        let line = format!("{:x} {:x} {what}: {spot}\n", code.entry() as usize, code.bytes().len());
        // This is where `perf` looks. A profile without names is no reason to stop the program.
        let map =
            std::fs::File::options().append(true).create(true).open(format!("/tmp/perf-{}.map", std::process::id()));
        _ = map.and_then(|mut map| std::io::Write::write_all(&mut map, line.as_bytes()));
    }
    if spot.0.matches(&cx.options.traces.code) {
        #[cfg(feature = "disassemble")]
        let text = propfan_asm::disassemble(code.bytes());
        #[cfg(not(feature = "disassemble"))]
        let text = format!("{:02x?}", code.bytes());
        cx.emit(&Event::Listing { spot, what, text: &text });
    }
}
