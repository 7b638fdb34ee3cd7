//! The standard library: each family of builtins is a module that describes its objects as static tables.

mod array;
mod boolean;
mod common;
mod error;
mod function;
mod global;
mod iterator;
mod object;
mod proxy;
mod reflect;
mod symbol;

pub use proxy::proxy_parts;

use propfan_vm::{Cx, Intrinsic, JsResult, Library, Object, ObjectSpec, Scope, values_of};

pub static LIBRARY: Library = Library { spec, new_regexp };

/// Each answers for its own intrinsics.
const FAMILIES: &[fn(Intrinsic) -> Option<&'static ObjectSpec>] = &[
    array::spec,
    boolean::spec,
    error::spec,
    function::spec,
    global::spec,
    iterator::spec,
    object::spec,
    proxy::spec,
    reflect::spec,
    symbol::spec,
];

fn spec(intrinsic: Intrinsic) -> &'static ObjectSpec {
    static EMPTY: ObjectSpec = ObjectSpec::plain(&[]);
    FAMILIES.iter().find_map(|family| family(intrinsic)).unwrap_or(&EMPTY)
}

fn new_regexp(cx: &mut Cx, site: Scope) -> JsResult<Object> {
    let constructor = cx.intrinsic(Intrinsic::RegExp);
    constructor.construct(cx, &values_of(site.fields())[1..], constructor)
}
