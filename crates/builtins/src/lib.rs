//! The standard library: each family of builtins is a module that describes its objects as static tables.

mod array;
mod bigint;
pub mod binary;
mod boolean;
pub mod collections;
pub mod common;
mod coroutines;
mod date;
mod disposable_stack;
pub mod duration;
mod environment;
mod error;
mod function;
mod global;
mod guards;
mod iterator;
mod json;
mod math;
mod number;
mod object;
mod options;
mod promise;
mod proxy;
mod reflect;
mod regexp;
mod string;
mod symbol;
mod uri;
mod weak_ref;

pub use date::{Date, zone};
pub use environment::{Environment, current_time, time_zone};
pub use error::create as create_error;
pub use json::parse_json;
pub use options::Options;
pub use proxy::proxy_parts;
pub use regexp::{RegExp, RegExpData};
pub use string::{compare_in_root_order, compare_with, convert_runs, this_string};

use propfan_vm::{Cx, Intrinsic, JsResult, Library, ObjectSpec};

pub static LIBRARY: Library = Library { spec, new_regexp: regexp::from_literal, extensions: &[] };

/// Each answers for its own intrinsics.
const FAMILIES: &[fn(Intrinsic) -> Option<&'static ObjectSpec>] = &[
    array::spec,
    bigint::spec,
    binary::spec,
    boolean::spec,
    coroutines::spec,
    disposable_stack::spec,
    collections::spec,
    date::spec,
    error::spec,
    function::spec,
    global::spec,
    iterator::spec,
    json::spec,
    math::spec,
    number::spec,
    object::spec,
    promise::spec,
    proxy::spec,
    reflect::spec,
    regexp::spec,
    string::spec,
    symbol::spec,
    weak_ref::spec,
];

fn spec(intrinsic: Intrinsic) -> &'static ObjectSpec {
    FAMILIES.iter().find_map(|family| family(intrinsic)).expect("every intrinsic has a family")
}

/// Runs promise jobs, and whatever waits for their queue to empty, until there are none or one throws.
pub fn run_jobs(cx: &mut Cx) -> JsResult<()> {
    loop {
        cx.run_jobs()?;
        binary::settle_waits(cx)?;
        weak_ref::end_turn(cx)?;
        if !cx.has_jobs() {
            return Ok(());
        }
    }
}

#[test]
fn every_intrinsic_has_one_family() {
    let is_misfiled = |intrinsic: &&Intrinsic| FAMILIES.iter().filter_map(|family| family(**intrinsic)).count() != 1;
    assert_eq!(Intrinsic::ALL[..Intrinsic::WebAssembly as usize].iter().find(is_misfiled), None);
}
