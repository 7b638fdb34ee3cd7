//! The variables that are found by name: global ones, those of `with`, and those that a direct `eval` adds.

use std::sync::Arc;

use propfan_bytecode::{DeclaredAs, EvalSite, Source, compile_eval};

use crate::{
    Attributes, Closure, Cx, Descriptor, FunctionCode, Intrinsic, JsResult, Object, PropertyKey, ScopeCell, Value, key,
    trusted, values_of,
};

/// A name in the constant pool is an atom, and no identifier is an array index.
fn key_of(name: Value) -> PropertyKey {
    PropertyKey::from_atom(trusted(name))
}

fn declarations(tuple: Value) -> impl Iterator<Item = (PropertyKey, DeclaredAs)> + Clone {
    let pairs = values_of(trusted::<ScopeCell>(tuple).fields()).as_chunks::<2>().0.iter();
    pairs.map(|pair| (key_of(pair[0]), DeclaredAs::ALL[pair[1].as_int32().unwrap_or_default() as usize]))
}

/// <https://tc39.es/ecma262/#sec-globaldeclarationinstantiation>: nothing is declared unless everything can be.
pub fn declare_globals(cx: &mut Cx, tuple: Value, is_eval: Value) -> JsResult<Value> {
    use DeclaredAs::*;
    let (global, lexicals, declarations) = (cx.global(), cx.realm().lexicals(cx), declarations(tuple));
    for (name, kind) in declarations.clone().filter(|&(_, kind)| kind != BlockFunction) {
        let is_restricted = matches!(kind, Let | Const)
            && global.get_own(cx, name)?.is_some_and(|property| !property.is_configurable());
        if is_restricted || lexicals.has_own(cx, name)? {
            return Err(cx.syntax_error(format_args!("Identifier '{name}' has already been declared")));
        }
    }
    let is_extensible = global.is_extensible(cx)?;
    for (name, kind) in declarations.clone().filter(|&(_, kind)| matches!(kind, Var | Function)) {
        let is_definable = global.get_own(cx, name)?.map_or(is_extensible, |property| {
            kind == Var || property.is_configurable() || (property.is_writable() && property.is_enumerable())
        });
        if !is_definable {
            return Err(global.refused_definition(cx, name));
        }
    }
    let unset = Descriptor::data(
        Value::UNDEFINED,
        Attributes::DEFAULT.with_if(Attributes::CONFIGURABLE, is_eval == Value::TRUE),
    );
    for (name, kind) in declarations {
        let is_new = match kind {
            Let | Const => {
                lexicals.put(cx, name, Value::HOLE, Attributes::NONE.with_if(Attributes::WRITABLE, kind == Let));
                false
            }
            Function => global.get_own(cx, name)?.is_none_or(|property| property.is_configurable()),
            Var | BlockFunction => is_extensible && !global.has_own(cx, name)? && !lexicals.has_own(cx, name)?,
        };
        if is_new {
            global.define_or_throw(cx, name, &unset)?;
        }
    }
    Ok(Value::UNDEFINED)
}

pub fn initialize_global(cx: &mut Cx, name: Value, value: Value) -> JsResult<Value> {
    let (name, lexicals) = (key_of(name), cx.realm().lexicals(cx));
    match lexicals.ordinary_get_own(cx, name) {
        Some(binding) => lexicals.put(cx, name, value, binding.attributes),
        None => cx.global().set(cx, name, value)?,
    }
    Ok(Value::UNDEFINED)
}

pub fn set_block_function(cx: &mut Cx, name: Value, value: Value) -> JsResult<Value> {
    let (name, global) = (key_of(name), cx.global());
    if !cx.realm().lexicals(cx).has_own(cx, name)? {
        global.set_with_receiver(cx, name, value, global.into())?;
    }
    Ok(Value::UNDEFINED)
}

pub fn delete_global(cx: &mut Cx, name: Value) -> JsResult<Value> {
    let name = key_of(name);
    Ok((!cx.realm().lexicals(cx).has_own(cx, name)? && cx.global().delete(cx, name)?).into())
}

pub fn new_eval_variables(cx: &mut Cx) -> JsResult<Value> {
    Ok(Object::with_prototype(cx, None).into())
}

pub fn declare_eval_variables(cx: &mut Cx, object: Value, tuple: Value) -> JsResult<Value> {
    let object: Object = trusted(object);
    for (name, _) in declarations(tuple) {
        if !object.has_own(cx, name)? {
            object.put(cx, name, Value::UNDEFINED, Attributes::DEFAULT);
        }
    }
    Ok(Value::UNDEFINED)
}

/// <https://tc39.es/ecma262/#sec-object-environment-records-hasbinding-n>
pub fn has_binding(cx: &mut Cx, object: Value, name: Value, is_with: Value) -> JsResult<Value> {
    let (object, name): (Object, _) = (trusted(object), key_of(name));
    if !object.has(cx, name)? {
        return Ok(Value::FALSE);
    }
    let unscopables = if is_with == Value::TRUE { object.get(cx, key!(@Unscopables))?.as_object() } else { None };
    Ok((!unscopables.map_or(Ok(Value::FALSE), |blocked| blocked.get(cx, name))?.is_truthy()).into())
}

/// Whether a binding that was found is still there, which strict code insists on.
fn still_exists(cx: &mut Cx, object: Object, name: PropertyKey, strict: Value) -> JsResult<bool> {
    let exists = object.has(cx, name)?;
    if exists || strict != Value::TRUE {
        Ok(exists)
    } else {
        Err(cx.reference_error(format_args!("{name} is not defined")))
    }
}

pub fn get_binding(cx: &mut Cx, object: Value, name: Value, strict: Value) -> JsResult<Value> {
    let (object, name): (Object, _) = (trusted(object), key_of(name));
    if still_exists(cx, object, name, strict)? { object.get(cx, name) } else { Ok(Value::UNDEFINED) }
}

pub fn set_binding(cx: &mut Cx, object: Value, name: Value, value: Value, strict: Value) -> JsResult<Value> {
    let (object, name): (Object, _) = (trusted(object), key_of(name));
    still_exists(cx, object, name, strict)?;
    if strict == Value::TRUE {
        object.set(cx, name, value).map(Value::from)
    } else {
        object.set_with_receiver(cx, name, value, object.into()).map(Value::from)
    }
}

pub fn is_eval(cx: &mut Cx, value: Value) -> JsResult<Value> {
    Ok(value.as_object().is_some_and(|function| cx.realm().is(function, Intrinsic::Eval)).into())
}

pub fn direct_eval(cx: &mut Cx, caller: Value, site: Value, scope: Value, text: Value) -> JsResult<Value> {
    let caller: Closure = trusted(caller);
    let template = caller.code.template.clone();
    let site =
        &template.compiled().expect("the caller is running").eval_sites[site.as_int32().unwrap_or_default() as usize];
    perform_eval(cx, text, Some(template.source()), Some(site), scope)
}

/// <https://tc39.es/ecma262/#sec-performeval>; an indirect eval has no site, and `undefined` for a scope.
pub fn perform_eval(
    cx: &mut Cx,
    text: Value,
    caller: Option<&Arc<Source>>,
    site: Option<&EvalSite>,
    scope: Value,
) -> JsResult<Value> {
    let Some(text) = text.as_string() else { return Ok(text) };
    cx.ensure_room_to_compile(text.len())?;
    let source = Source::evaluated(text.chars(cx).to_wtf8(), caller);
    cx.observe(crate::Observation::Compiling(&source));
    let template = compile_eval(&source, site, cx.native_limit).map_err(|error| cx.compile_error(&source, &error))?;
    FunctionCode::new(cx, cx.realm(), template).closure(cx, scope).object().call(cx, Value::UNDEFINED, &[])
}
