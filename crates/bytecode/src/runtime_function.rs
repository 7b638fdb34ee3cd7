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
        /// `(object)`: the prototype of an ordinary object, such as a home object or a class.
        GetPrototype,
        /// `(value)`: whether it is the original `Function.prototype.apply`.
        IsFunctionApply,
        /// `(callee, this, array)`
        CallSpread,
        /// `(callee, new_target, array)`
        ConstructSpread,
        /// `(object)`: the state of a `for`-`in` loop; `null` and `undefined` have no keys.
        ForInOpen,
        /// `(state)`: the next key, or a hole.
        ForInStep,
        /// `(iterator)`: closes what `IteratorOpen` yielded, after a normal completion.
        IteratorClose,
        /// `(iterator)`: the same after a throw, so its own errors are dropped.
        IteratorCloseQuietly,
    }
}
