//! The implementation of each [`RuntimeFunction`].

mod classes;
mod environments;
mod faults;
mod literals;
mod mapped_arguments;

use crate::{Array, Cx, Inline, Iteration, JsResult, Resources, Value, coroutine, for_in, module, trusted};
pub use environments::perform_eval;
use propfan_bytecode::RuntimeFunction;

/// Missing arguments have any value.
pub type Implementation = extern "C" fn(&mut Cx, Value, Value, Value, Value) -> JsResult<Value>;

/// Each row is a function's name, its parameters and its result.
macro_rules! implementations {
    ($cx:ident; $($name:ident($($parameter:ident),*) => $body:expr,)*) => {
        pub fn implementation(function: RuntimeFunction) -> Implementation {
            match function {
                $(RuntimeFunction::$name => {
                    extern "C" fn call($cx: &mut Cx, a: Value, b: Value, c: Value, d: Value) -> JsResult<Value> {
                        let [$($parameter,)* ..] = [a, b, c, d, d];
                        let _ = &$cx;
                        Ok(Value::from($body))
                    }
                    call
                })*
            }
        }
    };
}

implementations! { cx;
    TypeOf(value) => value.type_of(),
    ToString(value) => value.to_js_string(cx)?,
    ToObject(value) => value.to_object(cx)?,
    ToPropertyKey(value) => to_property_key(cx, value)?,
    GetPrototype(object) => object.as_object().and_then(|object| object.prototype(cx)).map_or(Value::NULL, Value::from),
    IsFunctionApply(value) => value.as_object().is_some_and(|function| function.inline_id() == Some(Inline::FunctionApply)),
    CallSpread(callee, this, array) => call_spread(cx, callee, this, array)?,
    ConstructSpread(callee, new_target, array) => {
        let arguments = array.to_arguments(cx)?;
        crate::ops::construct(cx, callee, new_target, arguments)?
    },
    ToLength(value) => value.to_length(cx)?,
    IsConstructor(value) => value.is_constructor(),
    IteratorSymbol(is_async) => if is_async.is_truthy() { crate::key!(@AsyncIterator) } else { crate::key!(@Iterator) }.pack(),
    ArraySpeciesCreate(original, length) => {
        let length = length.to_length(cx)?;
        original.to_object(cx)?.array_species_create(cx, length)?
    },
    ThrowNotCallable(value) => Err::<Value, _>(cx.not_a_function(value))?,
    ThrowTypeError(message) => Err::<Value, _>(cx.type_error(message.describe(cx)))?,
    ForInOpen(object) => for_in::open(cx, object)?,
    ForInStep(state) => for_in::step(cx, state)?,
    IteratorClose(state) => Iteration::resume(state, Value::UNDEFINED).close(cx)?,
    IteratorCloseQuietly(state) => Iteration::resume(state, Value::UNDEFINED).close(cx).or_else(|throw| cx.catch(throw).map(drop))?,
    IteratorSkip(state, index) => Iteration::resume(state, index).skip(cx)?.map_or(Value::HOLE, |_| Value::UNDEFINED),
    IteratorRest(state, index) => Iteration::resume(state, index).append_to(Array::new(cx), cx)?,
    ToElementKey(object, key) => literals::to_element_key(cx, object, key)?,
    SpreadArguments(iterable) => literals::spread_arguments(cx, iterable)?,
    AppendIterable(array, iterable) => literals::append_iterable(cx, array, iterable)?,
    AppendElements(array, piece) => literals::append_elements(cx, array, piece)?,
    CloneObject(source) => literals::clone_object(cx, source)?,
    CopyProperties(target, source) => literals::copy_properties(cx, target, source)?,
    ObjectRest(source, taken) => literals::object_rest(cx, source, taken)?,
    SetLiteralPrototype(object, prototype) => literals::set_literal_prototype(cx, object, prototype)?,
    GetTemplateObject(site) => literals::get_template_object(cx, site)?,
    Delete(object, key, strict) => literals::delete(cx, object, key, strict)?,
    NewError(fault, subject) => faults::new_error(cx, fault, subject)?,
    NewClass(constructor, heritage) => classes::new_class(cx, constructor, heritage)?,
    DefineMethod(object, key, function, role) => classes::define_method(cx, object, key, function, role)?,
    DefineAccessor(object, key, function, role) => classes::define_accessor(cx, object, key, function, role)?,
    SetFunctionName(function, key, role) => classes::set_function_name(cx, function, key, role)?,
    NewPrivateName(description) => classes::new_private_name(cx, description)?,
    GetSuperKeyed(object, key, receiver) => classes::get_super_keyed(cx, object, key, receiver)?,
    DeclareGlobals(names, is_eval) => environments::declare_globals(cx, names, is_eval)?,
    InitializeGlobal(name, value) => environments::initialize_global(cx, name, value)?,
    SetBlockFunction(name, value) => environments::set_block_function(cx, name, value)?,
    DeleteGlobal(name) => environments::delete_global(cx, name)?,
    NewEvalVariables() => environments::new_eval_variables(cx)?,
    DeclareEvalVariables(object, names) => environments::declare_eval_variables(cx, object, names)?,
    HasBinding(object, name, is_with) => environments::has_binding(cx, object, name, is_with)?,
    GetBinding(object, name, strict) => environments::get_binding(cx, object, name, strict)?,
    SetBinding(object, name, value, strict) => environments::set_binding(cx, object, name, value, strict)?,
    IsEval(value) => environments::is_eval(cx, value)?,
    DirectEval(caller, site, scope, text) => environments::direct_eval(cx, caller, site, scope, text)?,
    MapArguments(object, scope, slots) => mapped_arguments::map_arguments(cx, object, scope, slots)?,
    GetIterator(iterable, is_async) => coroutine::get_iterator(cx, iterable, is_async)?,
    NewCoroutine(callee, storage) => coroutine::new_coroutine(cx, callee, storage)?,
    YieldResult(generator, result) => coroutine::yield_result(cx, generator, result)?,
    ImportMeta(caller) => module::import_meta(cx, caller)?,
    Import(caller, specifier, options) => module::import(cx, caller, specifier, options)?,
    Await(state, value) => coroutine::await_value(cx, state, value)?,
    AsyncResolve(state, value) => coroutine::end_async(cx, state, Ok(value))?,
    AsyncReject(state, error) => coroutine::end_async(cx, state, Err(error))?,
    SetSuper(object, key, value, receiver) => classes::set_super::<false>(cx, object, key, value, receiver)?,
    SetSuperStrict(object, key, value, receiver) => classes::set_super::<true>(cx, object, key, value, receiver)?,
    Debug(point, position, scope, value) => cx.reach_debug_point([point, position], scope, value)?,
    NewRegExp(site) => (cx.library.new_regexp)(cx, trusted(site))?,
    NewResources() => Resources::create(cx),
    AddResource(list, value, is_async) => resources(list).add(cx, value, is_async == Value::TRUE)?,
    KeepError(list, error) => resources(list).keep_error(cx, error),
    Dispose(list) => resources(list).dispose(cx)?.unwrap_or(Value::HOLE),
    ThrowKeptError(list) => resources(list).throw_kept_error(cx)?,
}

fn to_property_key(cx: &mut Cx, value: Value) -> JsResult<Value> {
    if value.is_number() || value.is_string() { Ok(value) } else { Ok(value.to_property_key(cx)?.to_value(cx)) }
}

fn call_spread(cx: &mut Cx, callee: Value, this: Value, array: Value) -> JsResult<Value> {
    if !callee.is_callable() {
        return Err(cx.culprit_error(callee, "is not a function"));
    }
    let arguments = array.to_arguments(cx)?;
    callee.call(cx, this, arguments)
}

fn resources(list: Value) -> Resources {
    trusted(list)
}
