//! <https://tc39.es/ecma262/#sec-array-objects>
//!
//! Each method has the specification's steps for any object, and most have a shortcut for a simple array, on which
//! those steps would run no script.

mod callbacks;
mod constructor;
mod copying;
pub mod elements;
pub mod iterator;
mod mutating;
mod searching;
pub mod sort;
pub mod text;

use crate::common::SPECIES;
use propfan_vm::{
    Attributes, Base, Cx, Init, Intrinsic, Member, Object, ObjectSpec, PropertyKey, Realm, Value, WellKnown,
};

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    static VALUES: ObjectSpec = ObjectSpec::function(&iterator::VALUES, &[]);
    static TO_STRING: ObjectSpec = ObjectSpec::function(&text::TO_STRING, &[]);
    match intrinsic {
        Intrinsic::Array => Some(&CONSTRUCTOR),
        Intrinsic::ArrayPrototype => Some(&PROTOTYPE),
        Intrinsic::ArrayValues => Some(&VALUES),
        Intrinsic::ArrayToString => Some(&TO_STRING),
        Intrinsic::ArrayIteratorPrototype => Some(&iterator::PROTOTYPE),
        _ => None,
    }
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &constructor::ARRAY,
    &[
        Member::prototype(Intrinsic::ArrayPrototype),
        Member::method(&constructor::IS_ARRAY),
        Member::method(&constructor::FROM),
        Member::script("fromAsync", include_str!("from_async.js")),
        Member::method(&constructor::OF),
        SPECIES,
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::Array(Intrinsic::ObjectPrototype),
    members: &[
        Member::link("constructor", Intrinsic::Array),
        Member::method(&searching::AT),
        Member::method(&searching::INCLUDES),
        Member::method(&searching::INDEX_OF),
        Member::method(&searching::LAST_INDEX_OF),
        Member::method(&mutating::COPY_WITHIN),
        Member::method(&mutating::FILL),
        Member::method(&mutating::POP),
        Member::method(&mutating::PUSH),
        Member::method(&mutating::REVERSE),
        Member::method(&mutating::SHIFT),
        Member::method(&mutating::SPLICE),
        Member::method(&mutating::UNSHIFT),
        Member::method(&copying::CONCAT),
        Member::method(&copying::FLAT),
        Member::method(&copying::FLAT_MAP),
        Member::method(&copying::SLICE),
        Member::method(&copying::TO_REVERSED),
        Member::method(&copying::TO_SPLICED),
        Member::method(&copying::WITH),
        Member::method(&sort::SORT),
        Member::method(&sort::TO_SORTED),
        Member::method(&text::JOIN),
        Member::method(&text::TO_LOCALE_STRING),
        Member::method(&iterator::ENTRIES),
        Member::method(&iterator::KEYS),
        callbacks::EVERY,
        callbacks::FILTER,
        callbacks::FIND,
        callbacks::FIND_INDEX,
        callbacks::FIND_LAST,
        callbacks::FIND_LAST_INDEX,
        callbacks::FOR_EACH,
        callbacks::MAP,
        callbacks::REDUCE,
        callbacks::REDUCE_RIGHT,
        callbacks::SOME,
        Member::link("toString", Intrinsic::ArrayToString),
        Member::link("values", Intrinsic::ArrayValues),
        Member::link("", Intrinsic::ArrayValues).under(WellKnown::Iterator),
        Member::new("", Attributes::CONFIGURABLE, Init::With(unscopables)).under(WellKnown::Unscopables),
    ],
};

fn unscopables(cx: &mut Cx, _: Realm) -> Value {
    const NAMES: &str = "at copyWithin entries fill find findIndex findLast findLastIndex flat flatMap includes keys \
                         toReversed toSorted toSpliced values";
    let list = Object::with_prototype(cx, None);
    for name in NAMES.split(' ') {
        let key = PropertyKey::from_utf8(cx, name);
        list.put(cx, key, true, Attributes::DEFAULT);
    }
    list.into()
}
