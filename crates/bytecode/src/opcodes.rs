//! The instruction set. A `Reg` operand is written, a `Src` is read.
//!
//! What every tier relies on:
//! - An instruction reads all its inputs before it writes `dst`, and writes nothing if it throws.
//! - No local is read before it is written on any path, apart from the first `Bytecode::cleared_locals`.
//! - The only backward jump is `Loop`. A loop is the code from a `LoopHeader` to its one `Loop`; loops nest, and are
//!   entered only through the header. A handler lies after the code that it covers.
//! - `Reg::CALLEE` is never written; `Reg::THIS` is not written in a frame that was constructed by a base constructor.
//! - The instructions that read the actual arguments run only while no argument register has been written.

use crate::instruction::opcodes;
use crate::*;

opcodes! {
    Move { dst: Reg, src: Src } Next;

    Add    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Sub    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Mul    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Div    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Mod    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Pow    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    BitAnd { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    BitOr  { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    BitXor { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Shl    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    /// `lhs >> rhs`
    Sar    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    /// `lhs >>> rhs`
    Shr    { dst: Reg, lhs: Src, rhs: Src, hint: HintSlot } Throws;
    Unary  { dst: Reg, op: UnaryOp, value: Src, hint: HintSlot } Throws;

    /// `dst = (lhs op rhs) == when`
    Compare    { dst: Reg, op: CompareOp, lhs: Src, rhs: Src, when: bool, hint: HintSlot } Throws;
    /// `dst = predicate(value) == when`
    Test       { dst: Reg, predicate: Predicate, value: Src, when: bool } Next;
    InstanceOf { dst: Reg, value: Src, constructor: Src, site: CallSlot } Throws;

    Jump          { target: Label } Jumps;
    /// Jumps if the truthiness of `value` is `when`.
    JumpIf        { value: Src, when: bool, target: Label } Branches;
    JumpIfTest    { predicate: Predicate, value: Src, when: bool, target: Label } Branches;
    JumpIfCompare { op: CompareOp, lhs: Src, rhs: Src, when: bool, hint: HintSlot, target: Label } BranchesOrThrows;
    /// Jumps to entry `value - low` if `value` is a number that the table covers; `low` is an int32 constant.
    Switch        { value: Src, low: Src, table: JumpTable } Branches;
    /// Spends `weight`, the loop's length in words, of the function's budget; only an interrupt makes it throw.
    LoopHeader    { weight: u32 } Next;
    Loop          { header: Label } Jumps;
    Return        { value: Src } Returns;
    Throw         { value: Src } AlwaysThrows;
    /// The first instruction of a handler, reached only by a throw. Takes the pending exception.
    Catch         { dst: Reg, hint: HintSlot } Next;

    /// The scope that the callee closed over.
    ClosureScope { dst: Reg } Next;
    /// A scope of `size` slots, each set to the constant `fill`.
    NewScope  { dst: Reg, parent: Src, size: u32, fill: Src } Next;
    /// `constant`: once the slot holds neither a hole nor `undefined`, it never changes.
    GetScoped { dst: Reg, scope: Src, slot: u32, constant: bool } Next;
    SetScoped { scope: Src, slot: u32, value: Src } Next;
    /// Reads the scope `depth` parents above the one that the callee closed over.
    GetOuter  { dst: Reg, depth: u32, slot: u32, constant: bool } Next;
    SetOuter  { depth: u32, slot: u32, value: Src } Next;
    /// Reads another module's variable. `binding` is a scope whose parent is that module's scope, and whose two slots
    /// are the variable's slot number and its `constant` flag.
    GetImport { dst: Reg, binding: Src } Next;
    /// Throws a ReferenceError about the string `name` if `value` is a hole.
    CheckInitialized { value: Src, name: Src } Throws;

    GetGlobal { dst: Reg, cache: CacheSlot } Throws;
    SetGlobal { value: Src, cache: CacheSlot } Throws;
    /// The cache holds the name, which is not an array index.
    GetNamed  { dst: Reg, object: Src, cache: CacheSlot } Throws;
    /// Assigns or defines, as the cache's `Access` says.
    SetNamed  { object: Src, value: Src, cache: CacheSlot } Throws;
    /// Looks the name up from `object`, and gives a getter `receiver` as `this`.
    GetSuper  { dst: Reg, object: Src, receiver: Src, cache: CacheSlot } Throws;
    /// `object[key]`, `object.#key`, `key in object` or `#key in object`, as the cache's `Access` says.
    GetKeyed  { dst: Reg, object: Src, key: Src, cache: CacheSlot } Throws;
    SetKeyed  { object: Src, key: Src, value: Src, cache: CacheSlot } Throws;

    /// A plain object with the keys of `shape`, a `Constant::Shape`, and one value for each.
    NewObject     { dst: Reg, shape: Src, values: List } Next;
    /// An array of `values`, in which a hole constant is an elision.
    NewArray      { dst: Reg, values: List } Next;
    /// An array that shares the elements of a `Constant::Array` until it is written.
    NewConstArray { dst: Reg, elements: Src } Next;
    /// A closure of inner function number `function` over `scope`.
    NewClosure    { dst: Reg, function: u32, scope: Src } Next;

    Call             { dst: Reg, callee: Src, this: Src, arguments: List, site: CallSlot } Throws;
    /// Makes `this` if the callee is a base constructor, and yields it unless the callee returns an object. A derived
    /// constructor gets no `this`, and must return an object.
    Construct        { dst: Reg, callee: Src, new_target: Src, arguments: List, site: CallSlot } Throws;
    /// A call with this frame's actual arguments.
    CallForward      { dst: Reg, callee: Src, this: Src, site: CallSlot } Throws;
    ConstructForward { dst: Reg, callee: Src, new_target: Src, site: CallSlot } Throws;
    /// Calls a function of the virtual machine with at most four arguments.
    Runtime          { dst: Reg, function: RuntimeFunction, arguments: List } Throws;

    /// `this` as a sloppy function sees it.
    CoerceThis      { dst: Reg, hint: HintSlot } Next;
    ArgumentCount   { dst: Reg } Next;
    /// The actual argument at the constant `index`, or `undefined`.
    GetArgument     { dst: Reg, index: u32 } Next;
    /// `arguments[key]` without an arguments object.
    IndexArguments  { dst: Reg, key: Src, hint: HintSlot } Throws;
    /// An arguments object that is not mapped to the parameters; `callee` is as the function's strictness and
    /// parameter list call for.
    NewArguments    { dst: Reg } Next;
    /// An array of the actual arguments from `first` on.
    NewRest         { dst: Reg, first: u32 } Next;

    /// Starts a synchronous iteration. Yields an array whose iteration no script can observe, or an opaque record.
    IteratorOpen { dst: Reg, iterable: Src, hint: HintSlot } Throws;
    /// The next value, or a hole at the end. `index` is the number of steps taken so far.
    IteratorStep { dst: Reg, iterator: Src, index: Src, hint: HintSlot } Throws;

    /// Stores `values` in the first slots of `storage`, a scope that belongs to a generator.
    SaveRegisters    { storage: Src, values: List } Next;
    /// Loads `registers` from the first slots of `storage`.
    RestoreRegisters { storage: Src, registers: DefList } Next;
}

/// The operands that the twelve binary operators share.
#[derive(Clone, Copy, Debug)]
pub struct Binary {
    pub op: BinaryOp,
    pub dst: Reg,
    pub lhs: Src,
    pub rhs: Src,
    pub hint: HintSlot,
}

macro_rules! binary_family {
    ($($name:ident)*) => {
        impl From<Binary> for Instruction {
            fn from(Binary { op, dst, lhs, rhs, hint }: Binary) -> Instruction {
                match op { $(BinaryOp::$name => Instruction::$name { dst, lhs, rhs, hint },)* }
            }
        }

        impl Instruction {
            pub fn as_binary(&self) -> Option<Binary> {
                match *self {
                    $(Instruction::$name { dst, lhs, rhs, hint } => Some(Binary { op: BinaryOp::$name, dst, lhs, rhs, hint }),)*
                    _ => None,
                }
            }
        }

        /// A pattern that matches every binary operator, so that a tier's `match` stays exhaustive.
        #[macro_export]
        macro_rules! any_binary {
            () => { $($crate::Instruction::$name { .. })|* };
        }
    };
}
binary_family!(Add Sub Mul Div Mod Pow BitAnd BitOr BitXor Shl Sar Shr);
