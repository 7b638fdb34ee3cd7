//! `import()` and `import.meta`.

use std::sync::Arc;

use propfan_bytecode::Source;
use propfan_heap::Tracer;

use super::{Module, ModuleRequest, Modules};
use crate::{Closure, Cx, Gc, JsResult, Object, Outcome, Promise, PropertyKey, Record, Trace, Value, key, trusted};

fn source_of(caller: Value) -> Arc<Source> {
    let caller: Closure = trusted(caller);
    caller.code.template.source().origin().clone()
}

pub(crate) fn import_meta(cx: &mut Cx, caller: Value) -> JsResult<Value> {
    let modules = cx.state::<Modules>();
    let (module, loader) = (modules.all[&Arc::as_ptr(&source_of(caller)).addr()].get(), modules.loader.clone());
    if let Some(meta) = module.meta.get() {
        return Ok(meta.into());
    }
    let meta = Object::with_prototype(cx, None);
    module.meta.set(cx, Some(meta));
    loader.map_or(Ok(()), |loader| loader.import_meta(cx, module, meta)).map(|()| meta.into())
}

impl Trace for ModuleRequest {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

/// <https://tc39.es/ecma262/#sec-evaluate-import-call>. Loading waits for a job, so that no module starts while another
/// is running.
pub(crate) fn import(cx: &mut Cx, caller: Value, specifier: Value, options: Value) -> JsResult<Value> {
    let start = |cx: &mut Cx, promise: Promise| {
        let request = read_request(cx, specifier, options)?;
        let request = Record::new(cx, request);
        let (data, loader) = ([promise.into(), caller, request.into()], cx.state::<Modules>().loader.clone());
        match loader.map_or(Ok(None), |loader| loader.prepare(cx, source_of(caller).name(), &request))? {
            Some(prepared) => prepared.when_settled(cx, load, data),
            None => cx.enqueue_handler(load, data),
        }
        Ok(())
    };
    Promise::driven(cx, start).map(Value::from)
}

fn read_request(cx: &mut Cx, specifier: Value, options: Value) -> JsResult<ModuleRequest> {
    let mut request = ModuleRequest { specifier: specifier.to_js_string(cx)?.to_string(), attributes: Vec::new() };
    let object = |cx: &mut Cx, value: Value, what| match value.as_object() {
        None if !value.is_undefined() => Err(cx.type_error(format_args!("The {what} of import() must be an object"))),
        object => Ok(object),
    };
    let attributes = object(cx, options, "second argument")?
        .map_or(Ok(Value::UNDEFINED), |options| options.get(cx, key!("with")))?;
    let Some(attributes) = object(cx, attributes, "'with' option")? else { return Ok(request) };
    let mut are_strings = true;
    for key in attributes.own_keys(cx)?.values().iter().map(|&key| PropertyKey::unpack(key)) {
        if key.as_symbol().is_none() && attributes.get_own(cx, key)?.is_some_and(|property| property.is_enumerable()) {
            let value = attributes.get(cx, key)?.as_string();
            are_strings &= value.is_some();
            request.attributes.extend(value.map(|value| (key.to_string(), value.to_string())));
        }
    }
    request.attributes.sort_unstable();
    if are_strings { Ok(request) } else { Err(cx.type_error("Import attribute values must be strings")) }
}

fn load(cx: &mut Cx, [promise, caller, request]: [Value; 3], prepared: Outcome) -> JsResult<()> {
    let (promise, request): (Promise, Gc<Record<ModuleRequest>>) = (trusted(promise), trusted(request));
    promise.drive(cx, |cx| {
        prepared.map_err(|error| cx.throw(error))?;
        let module = cx.load_module(&source_of(caller), &request)?;
        module
            .evaluate(cx)
            .map(|evaluation| evaluation.when_settled(cx, deliver, [promise.into(), module.into(), Value::UNDEFINED]))
    })
}

fn deliver(cx: &mut Cx, [promise, module, _]: [Value; 3], outcome: Outcome) -> JsResult<()> {
    let (promise, module): (Promise, Module) = (trusted(promise), trusted(module));
    promise.drive(cx, |cx| {
        let namespace = outcome.map_err(|error| cx.throw(error)).and_then(|_| module.namespace(cx))?;
        promise.settle(cx, Ok(namespace.into()))
    })
}
