//! <https://tc39.es/ecma262/#sec-symbol-objects>

use crate::common::{incompatible_receiver, unboxed};
use propfan_macros::builtin;
use propfan_vm::{
    Args, Attributes, Cx, Init, Intrinsic, JsResult, JsString, Member, ObjectSpec, Root, State, StringBuilder, Symbol,
    Tracer, Value, WellKnown,
};
use rustc_hash::FxHashMap;

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    match intrinsic {
        Intrinsic::Symbol => Some(&CONSTRUCTOR),
        Intrinsic::SymbolPrototype => Some(&PROTOTYPE),
        _ => None,
    }
}

macro_rules! well_known {
    ($name:literal, $symbol:ident) => {
        Member::new($name, Attributes::NONE, Init::With(|_, _| WellKnown::$symbol.symbol().into()))
    };
}

static CONSTRUCTOR: ObjectSpec = ObjectSpec::function(
    &SYMBOL,
    &[
        Member::prototype(Intrinsic::SymbolPrototype),
        Member::method(&SYMBOL_FOR),
        Member::method(&KEY_FOR),
        well_known!("asyncDispose", AsyncDispose),
        well_known!("asyncIterator", AsyncIterator),
        well_known!("dispose", Dispose),
        well_known!("hasInstance", HasInstance),
        well_known!("isConcatSpreadable", IsConcatSpreadable),
        well_known!("iterator", Iterator),
        well_known!("match", Match),
        well_known!("matchAll", MatchAll),
        well_known!("replace", Replace),
        well_known!("search", Search),
        well_known!("species", Species),
        well_known!("split", Split),
        well_known!("toPrimitive", ToPrimitive),
        well_known!("toStringTag", ToStringTag),
        well_known!("unscopables", Unscopables),
    ],
);

static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    Member::link("constructor", Intrinsic::Symbol),
    Member::method(&TO_STRING),
    Member::method(&VALUE_OF),
    Member::getter(&DESCRIPTION),
    Member::to_string_tag("Symbol"),
    Member::method(&TO_PRIMITIVE).under(WellKnown::ToPrimitive).with_attributes(Attributes::CONFIGURABLE),
]);

/// The symbols of `Symbol.for`, by the address of the atom that each keeps as its description.
#[derive(Default)]
struct Registry(FxHashMap<u64, Root<Symbol>>);

impl State for Registry {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.values().for_each(|symbol| symbol.trace(tracer));
    }
}

#[builtin("Symbol", constructor)]
fn symbol(cx: &mut Cx, args: Args, _: Value, description: Value) -> JsResult<Symbol> {
    if args.new_target().is_some() {
        return Err(cx.type_error("Symbol is not a constructor"));
    }
    let description = (!description.is_undefined()).then(|| description.to_js_string(cx)).transpose()?;
    Ok(Symbol::new(cx, description))
}

#[builtin("for", length = 1)]
fn symbol_for(cx: &mut Cx, _: Value, key: Value) -> JsResult<Symbol> {
    let key = key.to_js_string(cx)?.to_atom(cx);
    if let Some(known) = cx.state::<Registry>().0.get(&key.address()) {
        return Ok(known.get());
    }
    let symbol = Symbol::registered(cx, key);
    cx.state::<Registry>().0.insert(key.address(), Root::new(symbol));
    Ok(symbol)
}

#[builtin("keyFor", length = 1)]
fn key_for(cx: &mut Cx, _: Value, symbol: Value) -> JsResult<Value> {
    let symbol =
        symbol.as_symbol().ok_or_else(|| cx.type_error(format_args!("{} is not a symbol", symbol.describe(cx))))?;
    Ok(symbol.description().filter(|_| symbol.is_registered()).map_or(Value::UNDEFINED, Value::from))
}

fn this_symbol(cx: &mut Cx, this: Value, method: &str) -> JsResult<Symbol> {
    unboxed(this).as_symbol().ok_or_else(|| incompatible_receiver(cx, method, this))
}

/// <https://tc39.es/ecma262/#sec-symboldescriptivestring>
pub fn descriptive_string(cx: &mut Cx, symbol: Symbol) -> JsResult<JsString> {
    let mut text = StringBuilder::default();
    text.push_str("Symbol(");
    text.push_string(cx, symbol.description().unwrap_or_else(JsString::empty));
    text.push_str(")");
    text.finish(cx)
}

#[builtin("toString")]
fn to_string(cx: &mut Cx, this: Value) -> JsResult<JsString> {
    let symbol = this_symbol(cx, this, "Symbol.prototype.toString")?;
    descriptive_string(cx, symbol)
}

#[builtin("valueOf")]
fn value_of(cx: &mut Cx, this: Value) -> JsResult<Symbol> {
    this_symbol(cx, this, "Symbol.prototype.valueOf")
}

#[builtin("[Symbol.toPrimitive]", length = 1)]
fn to_primitive(cx: &mut Cx, this: Value) -> JsResult<Symbol> {
    this_symbol(cx, this, "Symbol.prototype[Symbol.toPrimitive]")
}

#[builtin("get description")]
fn description(cx: &mut Cx, this: Value) -> JsResult<Value> {
    Ok(this_symbol(cx, this, "Symbol.prototype.description")?.description().map_or(Value::UNDEFINED, Value::from))
}
