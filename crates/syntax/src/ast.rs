//! The syntax tree. Nodes live in an arena, are `Copy`, and leave no trace of parentheses.
//!
//! Whatever source can chain without nesting (operators, member accesses and calls, commas,
//! `else if`, `? :`) is a flat list here, so a consumer recurses only where the source nests.
//! Every use of a variable is a [`Ref`], which [`Scopes`](crate::Scopes) resolves.

use crate::{Name, Ref, ScopeId};

/// A range of bytes in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum ExprKind<'a> {
    Null,
    Boolean(bool),
    Number(f64),
    /// The digits have no prefix, separators or suffix.
    BigInt {
        digits: Name,
        radix: u8,
    },
    /// A string literal, or a template without substitutions.
    String(Name),
    RegExp {
        pattern: Name,
        flags: Name,
    },
    /// `head` is followed by each substitution and the text after it.
    Template {
        head: Name,
        parts: &'a [TemplatePart<'a>],
    },
    Identifier(Ref),
    This(Ref),
    NewTarget(Ref),
    ImportMeta,
    ImportCall {
        specifier: &'a Expr<'a>,
        options: Option<&'a Expr<'a>>,
    },
    /// `None` is a hole.
    Array(&'a [Option<Argument<'a>>]),
    Object(&'a [Property<'a>]),
    /// A function expression or an arrow function.
    Function(&'a Function<'a>),
    Class(&'a Class<'a>),
    /// Member accesses and calls, applied to `base` from left to right; `links` is never empty.
    /// An optional link skips the rest of this chain only. A base that is itself a chain was
    /// parenthesized: `(a.b)()` still calls with `a` as the receiver.
    Chain {
        base: &'a Expr<'a>,
        links: &'a [Link<'a>],
    },
    SuperMember(&'a SuperMember<'a>),
    SuperCall(&'a SuperCall<'a>),
    /// `eval(...)`, a direct eval if the callee turns out to be the intrinsic.
    /// [`Scopes::eval_site`](crate::Scopes::eval_site) gives what the evaluated code sees.
    Eval {
        callee: Ref,
        arguments: &'a [Argument<'a>],
        site: EvalId,
    },
    New {
        callee: &'a Expr<'a>,
        arguments: &'a [Argument<'a>],
    },
    Unary {
        op: UnaryOp,
        operand: &'a Expr<'a>,
    },
    /// `++` or `--`. The target is not a pattern.
    Update {
        increment: bool,
        prefix: bool,
        target: &'a Target<'a>,
    },
    /// `((first op a) op b) ...`, precedence being settled already; `rest` is never empty.
    Binary {
        first: &'a Expr<'a>,
        rest: &'a [BinaryStep<'a>],
    },
    /// Two or more operands joined by one operator.
    Logical {
        op: LogicalOp,
        operands: &'a [&'a Expr<'a>],
    },
    /// `#name in object`
    PrivateIn {
        name: Ref,
        object: &'a Expr<'a>,
    },
    /// `a ? b : c ? d : otherwise`
    Conditional {
        branches: &'a [Branch<'a, Expr<'a>>],
        otherwise: &'a Expr<'a>,
    },
    /// Only [`AssignOp::Assign`] takes a pattern.
    Assign {
        op: AssignOp,
        target: &'a Target<'a>,
        value: &'a Expr<'a>,
    },
    Sequence(&'a [&'a Expr<'a>]),
    Await(&'a Expr<'a>),
    Yield(Option<&'a Expr<'a>>),
    /// `yield*`
    YieldAll(&'a Expr<'a>),
}

impl Expr<'_> {
    /// <https://tc39.es/ecma262/#sec-isanonymousfunctiondefinition>
    pub fn is_anonymous_function(&self) -> bool {
        match self.kind {
            ExprKind::Function(function) => function.name.is_none(),
            ExprKind::Class(class) => class.name.is_none(),
            _ => false,
        }
    }
}

/// Names a direct eval call within one parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EvalId(pub(crate) u32);

/// Names a function whose body was skipped, within one parse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LazyId(pub(crate) u32);

#[derive(Clone, Copy, Debug)]
pub struct TemplatePart<'a> {
    pub substitution: &'a Expr<'a>,
    pub text: Name,
}

#[derive(Clone, Copy, Debug)]
pub struct TemplateString {
    /// `None` if the text has a malformed escape.
    pub cooked: Option<Name>,
    pub raw: Name,
}

/// An argument of a call, or an element of an array literal.
#[derive(Clone, Copy, Debug)]
pub struct Argument<'a> {
    pub value: &'a Expr<'a>,
    pub spread: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Link<'a> {
    pub kind: LinkKind<'a>,
    /// Written with `?.`.
    pub optional: bool,
    /// Starts at the property's name, or at the opening bracket, parenthesis or backquote.
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum LinkKind<'a> {
    Member(MemberKey<'a>),
    Call(&'a [Argument<'a>]),
    /// There is one more string than there are substitutions.
    TaggedTemplate {
        strings: &'a [TemplateString],
        substitutions: &'a [&'a Expr<'a>],
    },
}

#[derive(Clone, Copy, Debug)]
pub enum MemberKey<'a> {
    Named(Name),
    Computed(&'a Expr<'a>),
    Private(Ref),
}

/// `super.key` or `super[key]`. The key is never private.
#[derive(Clone, Copy, Debug)]
pub struct SuperMember<'a> {
    pub this: Ref,
    pub home_object: Ref,
    pub key: MemberKey<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct SuperCall<'a> {
    /// The variable that the call initializes; it must still hold the hole.
    pub this: Ref,
    pub new_target: Ref,
    pub active_function: Ref,
    /// Optional: see [`Scopes::try_resolve`](crate::Scopes::try_resolve).
    pub field_initializer: Ref,
    pub arguments: &'a [Argument<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct BinaryStep<'a> {
    pub op: BinaryOp,
    /// Where the operator is.
    pub position: u32,
    pub right: &'a Expr<'a>,
}

/// One arm of an `if` or of a conditional expression.
#[derive(Debug)]
pub struct Branch<'a, T> {
    pub test: &'a Expr<'a>,
    pub then: &'a T,
}

impl<T> Clone for Branch<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Branch<'_, T> {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Minus,
    Plus,
    Not,
    BitNot,
    TypeOf,
    Void,
    Delete,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Exp,
    Shl,
    Shr,
    UnsignedShr,
    BitAnd,
    BitOr,
    BitXor,
    Eq,
    NotEq,
    StrictEq,
    StrictNotEq,
    Less,
    LessEq,
    Greater,
    GreaterEq,
    In,
    InstanceOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOp {
    And,
    Or,
    Coalesce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignOp {
    Assign,
    Binary(BinaryOp),
    Logical(LogicalOp),
}

#[derive(Clone, Copy, Debug)]
pub enum PropertyKey<'a> {
    /// An identifier or a string, which may spell an array index.
    Named(Name),
    Number(f64),
    /// `[key]`, or a BigInt literal.
    Computed(&'a Expr<'a>),
    /// Only in classes.
    Private(Ref),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MethodKind {
    Method,
    Getter,
    Setter,
}

/// A member of an object literal.
#[derive(Clone, Copy, Debug)]
pub enum Property<'a> {
    /// `key: value`, or the shorthand.
    Value {
        key: PropertyKey<'a>,
        value: &'a Expr<'a>,
    },
    /// `__proto__: value`
    Prototype(&'a Expr<'a>),
    /// The closure is created inside `home_scope`, which holds a `HomeObject` variable if the
    /// method uses `super` and is empty otherwise. The key is evaluated outside it.
    Method {
        kind: MethodKind,
        key: PropertyKey<'a>,
        function: &'a Function<'a>,
        home_scope: ScopeId,
    },
    Spread(&'a Expr<'a>),
}

/// What a declaration binds or an assignment writes. Declarations use only names and patterns.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    pub kind: TargetKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum TargetKind<'a> {
    /// A parenthesized name is not passed on to an anonymous function.
    Identifier {
        reference: Ref,
        parenthesized: bool,
    },
    /// `position` is where the key is.
    Member {
        object: &'a Expr<'a>,
        key: MemberKey<'a>,
        position: u32,
    },
    SuperMember(&'a SuperMember<'a>),
    /// `f() = x` in sloppy code: makes the call, then throws a ReferenceError.
    Call(&'a Expr<'a>),
    /// `None` is an elision.
    Array {
        elements: &'a [Option<Element<'a>>],
        rest: Option<&'a Target<'a>>,
    },
    Object {
        properties: &'a [PatternProperty<'a>],
        rest: Option<&'a Target<'a>>,
    },
}

/// A target with an optional `= value`: part of a pattern, a parameter, or a declarator.
#[derive(Clone, Copy, Debug)]
pub struct Element<'a> {
    pub target: &'a Target<'a>,
    pub initializer: Option<&'a Expr<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct PatternProperty<'a> {
    pub key: PropertyKey<'a>,
    pub element: Element<'a>,
}

/// A function, or the top level of a script, a module or an eval.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// The identifier after `function`. Methods are named by their keys, not here.
    pub name: Option<Name>,
    pub info: FunctionInfo,
    pub body: FunctionBody<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum FunctionBody<'a> {
    Parsed(&'a Code<'a>),
    /// See [`Scopes::lazy_function`](crate::Scopes::lazy_function).
    Lazy(LazyId),
}

/// What is known of a function without building its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FunctionInfo {
    pub kind: FunctionKind,
    /// Also set for a module with top-level `await`.
    pub is_async: bool,
    pub is_generator: bool,
    pub strict: bool,
    /// No pattern, default or rest parameter.
    pub simple_parameters: bool,
    /// The value of the `length` property.
    pub length: u32,
    /// Not counting a rest parameter.
    pub parameter_count: u32,
    /// The text that `toString` gives (but a class constructor gives its class's).
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FunctionKind {
    Script,
    Module,
    Eval,
    /// Written with the `function` keyword.
    Normal,
    Arrow,
    Method,
    Getter,
    Setter,
    BaseConstructor,
    DerivedConstructor,
}

#[derive(Clone, Copy, Debug)]
pub struct Code<'a> {
    /// Holds the parameters and the synthetic variables. It holds the body's declarations too,
    /// unless the parameters are not simple: then `body.scope` does.
    pub scope: ScopeId,
    /// Sloppy functions may repeat a name; both then refer to one variable.
    pub parameters: &'a [Element<'a>],
    pub rest: Option<&'a Target<'a>>,
    /// In a base constructor, the function to call on `this` before binding the parameters.
    /// Optional: see [`Scopes::try_resolve`](crate::Scopes::try_resolve).
    pub field_initializer: Option<Ref>,
    /// An arrow's expression body is a single `return`.
    pub body: Block<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Class<'a> {
    pub name: Option<Name>,
    pub span: Span,
    /// Holds the `ClassName` variable, if the class has a name. The heritage is evaluated here.
    pub scope: ScopeId,
    pub heritage: Option<&'a Expr<'a>>,
    /// Inside `scope`. Holds private names, brands, home objects, computed field keys and the
    /// field initializer, all in the heap. Keys are evaluated and closures created here.
    pub body_scope: ScopeId,
    pub constructor: Option<&'a Function<'a>>,
    pub members: &'a [ClassMember<'a>],
}

/// The fields and static blocks of a class make two synthetic methods, one for instances and one
/// static, whose closures are created in [`Class::body_scope`]. Each initializer and static block
/// has an `Initializer` scope of its own within that method, with its own `This` and `NewTarget`.
/// The `Ref`s of keys are good both in the body scope and in the method outside those scopes.
#[derive(Clone, Copy, Debug)]
pub enum ClassMember<'a> {
    Method {
        is_static: bool,
        kind: MethodKind,
        key: PropertyKey<'a>,
        function: &'a Function<'a>,
    },
    Field {
        is_static: bool,
        key: PropertyKey<'a>,
        /// For a computed key, the variable that keeps it from the class's definition on.
        key_variable: Option<Ref>,
        initializer: Option<(ScopeId, &'a Expr<'a>)>,
        position: u32,
    },
    /// The block's scope is the `Initializer` scope.
    StaticBlock(Block<'a>),
}

#[derive(Clone, Copy, Debug)]
pub struct Block<'a> {
    /// `None` for a body that shares [`Code::scope`].
    pub scope: Option<ScopeId>,
    /// The functions to create, in order, before the first statement runs.
    pub functions: &'a [HoistedFunction<'a>],
    pub statements: &'a [&'a Stmt<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct HoistedFunction<'a> {
    pub binding: Ref,
    /// Nameless only after `export default`.
    pub function: &'a Function<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct Stmt<'a> {
    pub kind: StmtKind<'a>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum StmtKind<'a> {
    /// Also what is left of a hoisted function, an import, or an export without a declaration.
    Empty,
    Debugger,
    Expression(&'a Expr<'a>),
    Block(Block<'a>),
    Declaration(Declaration<'a>),
    /// Initializes `binding` with a class declaration or with the value of `export default`.
    /// An anonymous function or class is named "default".
    Initialize {
        binding: Ref,
        value: &'a Expr<'a>,
    },
    /// Where a function was declared in a sloppy block: copies it to the `var` of the same name.
    /// `var` is optional: see [`Scopes::try_resolve`](crate::Scopes::try_resolve).
    BlockFunction {
        function: Ref,
        var: Ref,
    },
    /// `if (a) b; else if (c) d; else otherwise`
    If {
        branches: &'a [Branch<'a, Stmt<'a>>],
        otherwise: Option<&'a Stmt<'a>>,
    },
    While {
        test: &'a Expr<'a>,
        body: &'a Stmt<'a>,
    },
    DoWhile {
        body: &'a Stmt<'a>,
        test: &'a Expr<'a>,
    },
    For(&'a For<'a>),
    ForEach(&'a ForEach<'a>),
    Switch(&'a Switch<'a>),
    Labelled {
        label: Name,
        body: &'a Stmt<'a>,
    },
    Break(Option<Name>),
    Continue(Option<Name>),
    Return(Option<&'a Expr<'a>>),
    Throw(&'a Expr<'a>),
    Try(&'a Try<'a>),
    /// `scope` holds the `WithObject` variable; `object` is evaluated outside it.
    With {
        object: &'a Expr<'a>,
        scope: ScopeId,
        body: &'a Stmt<'a>,
    },
}

/// `var` assigns to its targets like any assignment; the other kinds initialize theirs.
#[derive(Clone, Copy, Debug)]
pub struct Declaration<'a> {
    pub kind: DeclarationKind,
    pub declarators: &'a [Element<'a>],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeclarationKind {
    Var,
    Let,
    Const,
    Using,
    AwaitUsing,
}

#[derive(Clone, Copy, Debug)]
pub struct For<'a> {
    /// Covers the whole statement. If it has `let` variables in the heap, each iteration needs a copy.
    pub scope: ScopeId,
    /// A declaration or an expression statement.
    pub init: Option<&'a Stmt<'a>>,
    pub test: Option<&'a Expr<'a>>,
    pub update: Option<&'a Expr<'a>>,
    pub body: &'a Stmt<'a>,
}

#[derive(Clone, Copy, Debug)]
pub struct ForEach<'a> {
    pub kind: ForEachKind,
    /// Covers the whole statement: entered once to evaluate `subject`, then afresh for each iteration.
    pub scope: ScopeId,
    /// `None` if the head is an assignment target.
    pub declaration: Option<DeclarationKind>,
    /// Has an initializer only in a sloppy `for (var x = 1 in o)`.
    pub element: Element<'a>,
    pub subject: &'a Expr<'a>,
    pub body: &'a Stmt<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForEachKind {
    In,
    Of,
    AwaitOf,
}

#[derive(Clone, Copy, Debug)]
pub struct Switch<'a> {
    /// Evaluated outside `scope`.
    pub discriminant: &'a Expr<'a>,
    pub scope: ScopeId,
    pub functions: &'a [HoistedFunction<'a>],
    pub cases: &'a [Case<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// `None` for `default`.
    pub test: Option<&'a Expr<'a>>,
    pub statements: &'a [&'a Stmt<'a>],
}

#[derive(Clone, Copy, Debug)]
pub struct Try<'a> {
    pub block: Block<'a>,
    pub catch: Option<Catch<'a>>,
    pub finally: Option<Block<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Catch<'a> {
    /// Holds the parameter's variables, and encloses the body's scope.
    pub scope: ScopeId,
    pub parameter: Option<&'a Target<'a>>,
    pub body: Block<'a>,
}
