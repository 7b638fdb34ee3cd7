//! The operations that are too rare or too large for an opcode. The virtual machine implements each as one function.

use crate::operand::enum_operand;

enum_operand! {
    RuntimeFunction {
        /// `(value)`
        TypeOf,
        /// `(value)`
        ToString,
        /// `(value)`
        ToObject,
        /// `(value)`: a string, a symbol or a number.
        ToPropertyKey,
        /// `(object, key)`: converts a key that is an object, for `object[key]` that is both read and written.
        ToElementKey,
        /// `(object)`: the prototype of an ordinary object, such as a home object or a class.
        GetPrototype,
        /// `(value)`: whether it is the original `Function.prototype.apply`.
        IsFunctionApply,
        /// `(callee, this, array)`
        CallSpread,
        /// `(callee, new_target, array)`
        ConstructSpread,
        /// `(fault, subject)`: the error for a [`Fault`].
        NewError,

        /// `(value)`. Only builtins use this group.
        ToLength,
        /// `(value)`
        IsConstructor,
        /// `(is_async)`: `Symbol.asyncIterator` or `Symbol.iterator`.
        IteratorSymbol,
        /// `(original, length)`
        ArraySpeciesCreate,
        /// `(value)`
        ThrowNotCallable,
        /// `(message)`
        ThrowTypeError,

        /// `(object)`: the state of a `for`-`in` loop; `null` and `undefined` have no keys.
        ForInOpen,
        /// `(state)`: the next key, or a hole.
        ForInStep,
        /// `(iterator)`: closes what `IteratorOpen` yielded, after a normal completion.
        IteratorClose,
        /// `(iterator)`: the same after a throw, so its own errors are dropped.
        IteratorCloseQuietly,
        /// `(iterator, index)`: `IteratorStep` that does not read the value, and yields `undefined` for it.
        IteratorSkip,
        /// `(iterator, index)`: an array of the remaining values.
        IteratorRest,
        /// `(iterable, is_async)`: the iterator object itself, wrapped if it is synchronous and must not be.
        GetIterator,

        /// `(iterable)`: an array of its values, which may be the iterable itself, for a call that follows at once.
        SpreadArguments,
        /// `(array, iterable)`
        AppendIterable,
        /// `(array, array)`: appends a piece of a literal, holes included.
        AppendElements,
        /// `(source)`: `{ ...source }`
        CloneObject,
        /// `(target, source)`: `...source` later in a literal.
        CopyProperties,
        /// `(source, array)`: a copy without the keys in the array.
        ObjectRest,
        /// `(object, value)`: `__proto__: value`
        SetLiteralPrototype,
        /// `(site)`: a tuple of the compiled pattern (at first `undefined`), the pattern and the flags.
        NewRegExp,
        /// `(site)`: a tuple of the object (at first `undefined`), then each cooked string and its raw one.
        GetTemplateObject,
        /// `(object, key, strict)`
        Delete,

        /// `(constructor, heritage)`: links the two and yields the new prototype. No heritage is a hole.
        NewClass,
        /// `(object, key, function, role)`: defines a method that is not enumerable; see [`MethodRole`].
        DefineMethod,
        /// `(object, key, function, role)`: defines an enumerable getter or setter.
        DefineAccessor,
        /// `(function, key, role)`
        SetFunctionName,
        /// `(description)`
        NewPrivateName,
        /// `(object, key, receiver)`
        GetSuperKeyed,
        /// `(object, key, value, receiver)`
        SetSuper,
        SetSuperStrict,

        /// `(declarations, is_eval)`: a tuple of each name followed by its [`DeclaredAs`].
        DeclareGlobals,
        /// `(name, value)`: gives a declared global `let`, `const`, class or function its value.
        InitializeGlobal,
        /// `(name, value)`: copies a block's function to its global `var`, unless a global lexical has the name.
        SetBlockFunction,
        /// `(name)`
        DeleteGlobal,
        /// `()`: the object that takes the variables of sloppy direct evals.
        NewEvalVariables,
        /// `(object, declarations)`
        DeclareEvalVariables,
        /// `(object, name, is_with)`
        HasBinding,
        /// `(object, name, strict)`
        GetBinding,
        /// `(object, name, value, strict)`
        SetBinding,
        /// `(value)`: whether it is the original `eval`.
        IsEval,
        /// `(caller, site, scope, text)`: `site` indexes the caller's `eval_sites`.
        DirectEval,
        /// `(arguments, scope, slots)`: ties elements to parameters. The tuple has a slot or `undefined` for each.
        MapArguments,

        /// `()`: the resources of one scope with `using` declarations.
        NewResources,
        /// `(resources, value, is_async)`
        AddResource,
        /// `(resources, error)`: keeps an error to throw at the end, suppressing any earlier one.
        KeepError,
        /// `(resources)`: disposes until there is a value to await, and yields it, or a hole at the end.
        Dispose,
        /// `(resources)`
        ThrowKeptError,

        /// `(callee, storage)`: the generator, the async generator, or the state of an async function.
        NewCoroutine,
        /// `(coroutine, value)`: has the coroutine resumed when the value settles. Yields an async function's promise.
        Await,
        /// `(generator, result)`: gives `result` back, noting that it is to be yielded without being wrapped.
        YieldResult,
        /// `(coroutine, value)`: settles an async function's promise and yields it. With no `await`, no coroutine.
        AsyncResolve,
        AsyncReject,
        /// `(caller)`
        ImportMeta,
        /// `(caller, specifier, options)`
        Import,

        /// `(point, position, scope, value)`: see [`DebugPoint`](crate::DebugPoint). The value is what a `Return`
        /// returns, and otherwise the running coroutine, if any.
        Debug,
    }
}

impl RuntimeFunction {
    /// Whether the code that calls it is on a path which few programs ever take.
    pub fn is_rare(self) -> bool {
        matches!(
            self,
            Self::ToElementKey | Self::ToLength | Self::ThrowNotCallable | Self::ThrowTypeError | Self::NewError
        )
    }
}

enum_operand! {
    /// An error that bytecode raises itself.
    Fault {
        AssignToConstant,
        AssignToCall,
        DeleteSuper,
        /// The subject is the constructor.
        ClassCall,
        SuperCalledTwice,
        /// These two are errors of the caller's realm.
        DerivedResult,
        SuperNotCalled,
        /// The subject is the value.
        Destructure,
        IteratorResult,
        IteratorHasNoThrow,
        /// The subject is the private name.
        PrivateMethodWrite,
        PrivateWithoutGetter,
        PrivateWithoutSetter,
        StaticBrand,
        PrivateInPrimitive,
    }
}

enum_operand! {
    MethodRole { Method, Getter, Setter, }
}

impl MethodRole {
    /// What comes before the key in the function's name.
    pub fn prefix(self) -> &'static str {
        match self {
            MethodRole::Method => "",
            MethodRole::Getter => "get ",
            MethodRole::Setter => "set ",
        }
    }
}

enum_operand! {
    DeclaredAs {
        Var,
        Function,
        Let,
        Const,
        /// A `var` that only functions in blocks ask for, which is left out if it cannot be made.
        BlockFunction,
    }
}

enum_operand! {
    /// How a coroutine goes on.
    ///
    /// Resuming calls the closure again with the coroutine as `new.target` and the arguments `(value, mode, point,
    /// storage)`. A suspension leaves its point in slot 0 of the storage; the resumer resets that to `undefined`.
    ResumeMode { Next, Throw, Return, }
}
