//! The vocabulary of scope analysis.

use smallvec::SmallVec;

use crate::Name;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScopeId(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VarId(pub(crate) u32);

impl ScopeId {
    /// An ancestor has a lower one than its descendants.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl VarId {
    /// Variables are numbered densely from zero across one parse.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One mention of a variable, at one place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ref(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ScopeKind {
    Script,
    Module,
    StrictEval,
    /// Its `var`s and functions belong to the code around it.
    SloppyEval,
    /// The scope of any function, arrows included.
    Function,
    /// The body of a function whose parameters are not simple.
    Body,
    /// A field initializer or a static block.
    Initializer,
    Block,
    Switch,
    Catch,
    With,
    ClassBody,
}

impl ScopeKind {
    /// Whether `var` declarations rise no further within one parse.
    pub(crate) fn collects_vars(self) -> bool {
        !matches!(self, Self::Block | Self::Switch | Self::Catch | Self::With | Self::ClassBody)
    }
}

/// What a variable is. The kinds from `This` on are synthetic: no declaration in the tree sets them,
/// so whoever enters the scope does. Most exist only if something uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum VarKind {
    /// Starts as `undefined`, or as the value of [`Variable::copies`].
    Var,
    /// A function at the top of a function, a script or an eval.
    Function,
    /// A function in a block, or at the top of a module.
    LexicalFunction,
    Parameter,
    /// `catch (name)`. The names in a catch pattern are `Let`.
    CatchParameter,
    /// Also a class declaration.
    Let,
    /// Also a namespace import, and the value of `export default`.
    Const,
    Using,
    AwaitUsing,
    Import,
    /// A class's own, constant view of its name.
    ClassName,
    /// The receiver; `undefined` in a module.
    This,
    /// `this` in a derived constructor, where it always exists. It holds the hole until `super()`.
    DerivedThis,
    NewTarget,
    /// The running constructor, for `super()`.
    ActiveFunction,
    /// The name of a function expression. Assigning to it throws in strict code, else does nothing.
    FunctionName,
    /// If the function is sloppy and its parameters simple, the parameters are all in the heap.
    Arguments,
    /// The object literal, or the class's prototype.
    HomeObject,
    /// The class's constructor.
    StaticHomeObject,
    /// The method that brands an instance and defines its fields. Exists if it has anything to do.
    FieldInitializer,
    /// The key of a computed field.
    FieldKey,
    /// Holds the private symbol of a field.
    PrivateField,
    /// Holds the method. Accessors take two slots: the getter's, then the setter's.
    PrivateMethod {
        is_static: bool,
        kind: PrivateMethodKind,
    },
    /// What marks the instances of a class with private methods, in slot [`BRAND_SLOT`].
    Brand,
    /// The constructor of a class with private methods, in slot [`STATIC_BRAND_SLOT`].
    StaticBrand,
    /// The object of a `with`.
    WithObject,
    /// A fresh object without a prototype, which takes the `var`s that sloppy direct evals add.
    EvalVars,
}

/// A scope with any private method has both brands, so a reference to one finds them at its own depth.
pub const BRAND_SLOT: u32 = 0;
pub const STATIC_BRAND_SLOT: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum PrivateMethodKind {
    Method,
    Getter,
    Setter,
    GetterAndSetter,
}

impl VarKind {
    /// Whether a `var` of the same name in the same scope is this same variable.
    pub(crate) fn is_var_like(self) -> bool {
        matches!(self, Self::Var | Self::Function | Self::Parameter | Self::Arguments)
    }

    /// Whether an assignment fails.
    pub fn is_constant(self) -> bool {
        matches!(
            self,
            Self::Const | Self::Using | Self::AwaitUsing | Self::Import | Self::ClassName | Self::FunctionName
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Variable {
    pub name: Name,
    pub kind: VarKind,
    pub scope: ScopeId,
    /// Its place in the scope's heap object if it is captured; otherwise it wants a register.
    pub slot: Option<u32>,
    /// If false, each instance changes at most once, from the hole or `undefined` to its value.
    pub assigned: bool,
    /// False for a parameter that only a mapped arguments object could assign.
    pub assigned_by_name: bool,
    /// Some reference may check it, so entering the scope must store the hole in it.
    pub needs_hole: bool,
    /// For a `var` in a `Body` scope, the parameter (or `arguments`) that gives its first value.
    pub copies: Option<VarId>,
    pub(crate) initialized: Initialized,
}

/// The part of the source whose code cannot run before a variable is initialized.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct Initialized {
    pub from: u32,
    pub until: u32,
}

impl Initialized {
    pub const ALWAYS: Self = Self { from: 0, until: u32::MAX };
    pub const UNKNOWN: Self = Self { from: u32::MAX, until: u32::MAX };

    pub fn at(self, position: u32) -> bool {
        (self.from..self.until).contains(&position)
    }
}

/// A slot of the heap scope `depth` links up from the innermost one at the point of reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapSlot {
    pub depth: u32,
    pub slot: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    /// A register of the function that holds the reference.
    Local(VarId),
    Heap(HeapSlot),
    /// A named import; the slot is that of its [`ImportEntry`](crate::ImportEntry).
    Import(HeapSlot),
    /// Looked up by name: global lexical declarations first, then the global object.
    Global,
}

/// An object that may hold a name at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DynamicScope {
    pub object: HeapSlot,
    /// A `with` object heeds `Symbol.unscopables` and is the receiver of calls; `EvalVars` is neither.
    pub is_with: bool,
}

/// Where a reference leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resolution {
    pub name: Name,
    /// The objects to ask first, innermost first. Nearly always empty.
    pub dynamic: SmallVec<DynamicScope, 1>,
    pub location: Location,
    /// `Var` for a global.
    pub kind: VarKind,
    /// See [`Variable::assigned`].
    pub assigned: bool,
    /// The variable may still hold the hole. Never set for a global, or where a declaration binds it.
    pub check_initialized: bool,
}

/// A name that a script, or a sloppy eval, adds to the scope around it before it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OuterDeclaration {
    pub name: Name,
    /// `Var`, `Function`, `Let` or `Const`; the last two only in scripts.
    pub kind: VarKind,
    /// A `Var` that only block functions ask for. If a global lexical has the name, that is no error:
    /// neither the declaration nor the copy happens.
    pub for_block_function: bool,
}

impl Resolution {
    pub(crate) fn global(name: Name) -> Self {
        let (location, kind) = (Location::Global, VarKind::Var);
        Self { name, dynamic: SmallVec::new(), location, kind, assigned: true, check_initialized: false }
    }
}

impl Location {
    pub(crate) fn in_heap(kind: VarKind, place: HeapSlot) -> Self {
        if kind == VarKind::Import { Self::Import(place) } else { Self::Heap(place) }
    }
}

/// Which scopes a reference looks in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    /// An identifier: every scope, and the objects of `with` and `eval`.
    Identifier,
    /// A synthetic variable or a private name, which no object can supply.
    Static,
    /// A function declaration setting its variable: only the nearest scope that takes `var`s.
    VarScope,
}
