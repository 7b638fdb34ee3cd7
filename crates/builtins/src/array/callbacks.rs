//! The methods that call a function for each element. They are JavaScript, so that the optimizer can inline both them
//! and their callbacks.

use propfan_vm::Member;

/// A method whose body has `array`, its `length`, a `callback` that is callable, and any second argument as `extra`.
macro_rules! method {
    ($name:literal, $($body:expr),+) => {
        Member::script($name, concat!("function ", $name, "(callback, extra = void 0) {
            const array = $isObject(this) ? this : $ToObject(this);
            let length = array.length;
            if (typeof length !== 'number' || (length | 0) !== length || length < 0) length = $ToLength(length);
            if (!$isCallable(callback)) $ThrowNotCallable(callback);", $($body,)+ "}"))
    };
}

macro_rules! ascending {
    () => {
        "for (let k = 0; k < length; k++) "
    };
}

macro_rules! descending {
    () => {
        "for (let k = length - 1; k >= 0; k--) "
    };
}

/// <https://tc39.es/ecma262/#sec-findviapredicate>
macro_rules! find {
    ($name:literal, $each:expr, $found:literal, $otherwise:literal) => {
        method!(
            $name,
            $each,
            "{
            const value = array[k];
            if ($call(callback, extra, value, k, array)) return ",
            $found,
            ";
        }
        return ",
            $otherwise
        )
    };
}

macro_rules! reduce {
    ($name:literal, $each:expr) => {
        method!(
            $name,
            "let isEmpty = arguments.length < 2, result = extra;",
            $each,
            "if (k in array) {
            result = isEmpty ? array[k] : callback(result, array[k], k, array);
            isEmpty = false;
        }
        if (isEmpty) $ThrowTypeError('Reduce of empty array with no initial value');
        return result;"
        )
    };
}

pub const FIND: Member = find!("find", ascending!(), "value", "void 0");
pub const FIND_INDEX: Member = find!("findIndex", ascending!(), "k", "-1");
pub const FIND_LAST: Member = find!("findLast", descending!(), "value", "void 0");
pub const FIND_LAST_INDEX: Member = find!("findLastIndex", descending!(), "k", "-1");
pub const REDUCE: Member = reduce!("reduce", ascending!());
pub const REDUCE_RIGHT: Member = reduce!("reduceRight", descending!());

pub const FOR_EACH: Member =
    method!("forEach", ascending!(), "if (k in array) $call(callback, extra, array[k], k, array);");

pub const EVERY: Member = method!(
    "every",
    ascending!(),
    "if (k in array && !$call(callback, extra, array[k], k, array)) return false;
    return true;"
);

pub const SOME: Member = method!(
    "some",
    ascending!(),
    "if (k in array && $call(callback, extra, array[k], k, array)) return true;
    return false;"
);

pub const MAP: Member = method!(
    "map",
    "const result = $ArraySpeciesCreate(array, length);",
    ascending!(),
    "if (k in array) $define(result, k, $call(callback, extra, array[k], k, array));
    return result;"
);

pub const FILTER: Member = method!(
    "filter",
    "const result = $ArraySpeciesCreate(array, 0);
    let count = 0;",
    ascending!(),
    "if (k in array) {
        const value = array[k];
        if ($call(callback, extra, value, k, array)) $define(result, count++, value);
    }
    return result;"
);
