//! Walks the syntax tree of one function at a time, and emits its bytecode. Each module is a family of syntax.
//!
//! Registers are a stack. An expression gives a `Src` and may leave temporaries taken; whoever uses the value releases
//! them. That `Src` may be a variable's own register, so it is passed through `keep` if other code runs before its use.

mod arguments;
mod calls;
mod classes;
mod control;
mod coroutines;
mod debug;
mod expressions;
mod functions;
mod hazards;
mod literals;
mod loops;
mod operators;
mod patterns;
mod references;
mod scopes;
mod statements;
mod top_level;
mod variables;

use std::sync::Arc;

use propfan_syntax::ast::{self, FunctionInfo};
use propfan_syntax::{Name, Names, Parsed, Scopes};

use crate::builder::{Builder, ConstantKey, Mark, string_constant};
use crate::{CompileError, CompileErrorKind, EvalSite, FunctionTemplate, Instruction, Reg, Source, Src};

/// What a function is made from.
#[derive(Clone, Copy)]
pub enum Job<'a> {
    Code(&'a ast::Code<'a>),
    /// The part of a module that runs when it is linked.
    Instantiate(&'a ast::Code<'a>),
    DefaultConstructor(&'a ast::Class<'a>),
    Fields {
        class: &'a ast::Class<'a>,
        is_static: bool,
    },
}

/// Compiles a function into its template, and with it every inner function that was parsed.
pub fn generate<'a>(
    template: &FunctionTemplate,
    job: Job<'a>,
    parsed: &'a Parsed<'a>,
    stack_limit: usize,
) -> Result<(), CompileError> {
    let mut unit =
        Unit { parsed, stack_limit, registers: vec![None; parsed.scopes.variable_count()], pending: Vec::new() };
    let outermost = unit.function(template, job)?;
    while let Some((inner, job)) = unit.pending.pop() {
        inner.install(unit.function(&inner, job)?);
    }
    // Last, so that no thread can meet an inner function that has no code.
    template.install(outermost);
    Ok(())
}

/// What the functions of one parse share.
struct Unit<'a> {
    parsed: &'a Parsed<'a>,
    stack_limit: usize,
    /// The register of each variable that is not in the heap.
    registers: Vec<Option<Reg>>,
    pending: Vec<(Arc<FunctionTemplate>, Job<'a>)>,
}

impl<'a> Unit<'a> {
    fn function(&mut self, template: &FunctionTemplate, job: Job<'a>) -> Result<crate::Bytecode, CompileError> {
        let pending = self.pending.len();
        let mut plan = arguments::Plan::Frame;
        loop {
            let mut generator = Generator::new(self, template, plan);
            match job {
                Job::Code(code) => generator.function(code),
                Job::Instantiate(code) => generator.instantiate_module(code),
                Job::DefaultConstructor(class) => generator.default_constructor(class),
                Job::Fields { class, is_static } => generator.field_initializer(class, is_static),
            }
            if generator.too_deep {
                let message = "Maximum call stack size exceeded".into();
                return Err(CompileError { kind: CompileErrorKind::TooDeep, message, position: template.span().start });
            }
            if generator.arguments.needed <= plan {
                return Ok(generator.finish(template));
            }
            plan = generator.arguments.needed;
            self.pending.truncate(pending);
        }
    }
}

/// Where the value of an expression is wanted. A register is only a wish: the value may turn up elsewhere.
#[derive(Clone, Copy, PartialEq)]
enum Dest {
    Any,
    Discard,
    /// A register that nothing reads until the expression is done.
    Scratch(Reg),
    /// A variable's register, which only the expression's last step may write.
    Final(Reg),
}

struct Generator<'u, 'a> {
    unit: &'u mut Unit<'a>,
    source: &'u Arc<Source>,
    names: &'a Names,
    scopes: &'a Scopes,
    info: FunctionInfo,
    /// Set within a class even if the function is sloppy.
    strict: bool,
    code: Builder,
    chain: scopes::Chain,
    /// The variable that each bit of the builder's facts knows to be initialized.
    checked: Vec<variables::Identity>,
    controls: Vec<control::Control>,
    /// Where a script or an eval keeps the value of its last statement.
    completion: Option<Reg>,
    coroutine: Option<coroutines::Coroutine>,
    arguments: arguments::Arguments,
    functions: Vec<Arc<FunctionTemplate>>,
    eval_sites: Vec<EvalSite>,
    debugging: debug::Debugging,
    too_deep: bool,
}

impl<'u, 'a> Generator<'u, 'a> {
    fn new(unit: &'u mut Unit<'a>, template: &'u FunctionTemplate, plan: arguments::Plan) -> Self {
        let (mut code, detail) = (Builder::new(), template.source().detail());
        code.places_all = detail == crate::Detail::Positions;
        code.at(template.span().start);
        Generator {
            names: &unit.parsed.names,
            scopes: &unit.parsed.scopes,
            unit,
            source: template.source(),
            info: template.info(),
            strict: template.is_strict(),
            code,
            chain: scopes::Chain::default(),
            checked: Vec::new(),
            controls: Vec::new(),
            completion: None,
            coroutine: None,
            arguments: arguments::Arguments::new(plan),
            functions: Vec::new(),
            eval_sites: Vec::new(),
            debugging: debug::Debugging::new(detail == crate::Detail::Debug),
            too_deep: false,
        }
    }

    fn finish(mut self, template: &FunctionTemplate) -> crate::Bytecode {
        self.finish_coroutine();
        let mut bytecode = self.code.assemble();
        bytecode.functions = self.functions.into();
        bytecode.eval_sites = self.eval_sites.into();
        debug_assert_eq!(bytecode.verify(), Ok(()), "in {template:?}\n{bytecode}");
        bytecode
    }

    /// Whether to generate nothing for a piece of syntax: it is dead, or the native stack is full.
    #[inline]
    fn should_skip(&mut self) -> bool {
        let probe = 0u8;
        self.too_deep |= (&raw const probe).addr() < self.unit.stack_limit;
        self.too_deep || !self.code.is_reachable()
    }

    /// Releases an instruction's inputs, and picks its output.
    fn result(&mut self, inputs: Mark, dest: Dest) -> Reg {
        self.code.release(inputs);
        self.target(dest)
    }

    /// A register for the last step of an expression.
    fn target(&mut self, dest: Dest) -> Reg {
        match dest {
            Dest::Scratch(reg) | Dest::Final(reg) => reg,
            Dest::Any | Dest::Discard => self.code.temporary(),
        }
    }

    /// A register in which to build a value in several steps.
    fn scratch(&mut self, dest: Dest) -> Reg {
        match dest {
            Dest::Scratch(reg) => reg,
            Dest::Final(_) | Dest::Any | Dest::Discard => self.code.temporary(),
        }
    }

    /// Emits the one instruction that makes a value.
    fn produce(&mut self, dest: Dest, instruction: impl FnOnce(Reg) -> Instruction) -> Src {
        let dst = self.target(dest);
        self.code.emit(instruction(dst));
        dst.into()
    }

    fn name_index(&mut self, name: Name) -> u32 {
        self.code.intern(ConstantKey::Name(name), || string_constant(self.names.bytes(name)))
    }

    fn string(&mut self, name: Name) -> Src {
        Src::constant(self.name_index(name))
    }
}
