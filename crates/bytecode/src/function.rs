//! A compiled function. It holds no heap pointers, so any thread can make it and runtimes can share it.

use std::sync::Arc;

use crate::{DefList, EvalSite, FunctionTemplate, Instruction, Label, List, Place, Position, Positions, Reg, Src};

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub enum Code {
    Narrow(Box<[u16]>),
    Wide(Box<[u32]>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, serde::Serialize, serde::Deserialize)]
pub enum WellKnownSymbol {
    Iterator,
    AsyncIterator,
}

#[derive(Clone, PartialEq, Debug, serde::Serialize, serde::Deserialize)]
pub enum Constant {
    Undefined,
    Null,
    Hole,
    Boolean(bool),
    Int32(i32),
    Double(f64),
    Latin1(#[serde(with = "serde_bytes")] Box<[u8]>),
    /// Has at least one unit above 0xFF.
    Utf16(Box<[u16]>),
    /// Digits as in the source, with any radix prefix and without separators.
    BigInt(Box<str>),
    Symbol(WellKnownSymbol),
    /// The distinct keys of an object literal, as indices of string constants that are not array indices. At most
    /// [`Bytecode::MAX_LITERAL_KEYS`].
    Shape(Box<[u32]>),
    /// An array that scripts never see.
    Array(Box<[Constant]>),
    /// A scope with no parent and these slots, in which a runtime function may keep what it made for one site.
    Tuple(Box<[Constant]>),
}

/// What an inline cache does with its property.
#[derive(Clone, Copy, PartialEq, Eq, Debug, serde::Serialize, serde::Deserialize)]
#[repr(u8)]
pub enum Access {
    Get,
    /// A global read under `typeof`, where a missing name is `undefined`.
    GetOrUndefined,
    /// The `in` operator.
    Has,
    Set,
    SetStrict,
    /// `CreateDataPropertyOrThrow`
    Define,
    /// The private accesses take a private symbol as key, see own properties only, and throw as `#x` does.
    GetPrivate,
    HasPrivate,
    SetPrivate,
    DefinePrivate,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct CacheInfo {
    pub access: Access,
    /// The index of a string or symbol constant; none for a keyed access.
    pub name: Option<u32>,
}

/// A throw from an instruction in `start..end` continues at `target`.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Handler {
    pub start: Label,
    pub end: Label,
    pub target: Label,
    /// The index of the handler that covers this one's whole range, if any does.
    pub outer: Option<u32>,
}

#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Bytecode {
    pub code: Code,
    pub constants: Box<[Constant]>,
    /// Each list is its length, as `Src::constant(length)`, followed by its items.
    pub lists: Box<[Src]>,
    pub jump_tables: Box<[Box<[Label]>]>,
    /// In the order of their ends, so inner handlers come first.
    pub handlers: Box<[Handler]>,
    pub caches: Box<[CacheInfo]>,
    /// What `NewClosure` makes closures of.
    #[serde(skip)]
    pub functions: Box<[Arc<FunctionTemplate>]>,
    #[serde(skip)]
    pub eval_sites: Box<[EvalSite]>,
    pub positions: Positions,
    pub call_slots: u32,
    pub hint_slots: u32,
    pub locals: u32,
    /// The first locals, which start as `undefined`.
    pub cleared_locals: u32,
    /// How many argument registers are used, and so padded with `undefined`.
    pub parameters: u32,
    /// Whether any instruction reads the actual arguments.
    pub reads_arguments: bool,
}

impl Bytecode {
    pub const MAX_LITERAL_KEYS: usize = 128;

    /// The length of the code in words.
    #[inline]
    pub fn words(&self) -> u32 {
        match &self.code {
            Code::Narrow(code) => code.len() as u32,
            Code::Wide(code) => code.len() as u32,
        }
    }

    #[inline]
    pub fn instruction_at(&self, Label(offset): Label) -> Instruction {
        match &self.code {
            Code::Narrow(code) => Instruction::decode(&code[offset as usize..]),
            Code::Wide(code) => Instruction::decode(&code[offset as usize..]),
        }
    }

    pub fn instructions(&self) -> impl Iterator<Item = (Label, Instruction)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let offset = Label(next);
            let instruction = (next < self.words()).then(|| self.instruction_at(offset))?;
            next += instruction.opcode().words() as u32;
            Some((offset, instruction))
        })
    }

    #[inline(always)]
    pub fn list(&self, List(start): List) -> &[Src] {
        let start = start as usize;
        let length = (self.lists[start].slot() - Src::FIRST_CONSTANT) as usize;
        &self.lists[start + 1..][..length]
    }

    #[inline]
    pub fn def_list(&self, DefList(start): DefList) -> impl ExactSizeIterator<Item = Reg> {
        self.list(List(start)).iter().map(|item| match item.place() {
            Place::Reg(reg) => reg,
            Place::Constant(_) => unreachable!("a constant cannot be written"),
        })
    }

    /// Where an instruction that can throw came from.
    pub fn position_at(&self, offset: Label) -> Position {
        self.positions.at(offset)
    }

    pub fn handler_at(&self, offset: Label) -> Option<Label> {
        let next_to_end = self.handlers.get(self.handlers.partition_point(|handler| handler.end <= offset));
        std::iter::successors(next_to_end, |handler| Some(&self.handlers[handler.outer? as usize]))
            .find(|handler| handler.start <= offset)
            .map(|handler| handler.target)
    }
}
