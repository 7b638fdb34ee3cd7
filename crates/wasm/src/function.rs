//! Calls across the boundary, in both directions, through Wasmtime's raw slots.

use std::cell::RefCell;
use std::mem::MaybeUninit;

use propfan_vm::{
    Args, Array, Attributes, Cx, Field, Gc, Intrinsic, Iteration, JsResult, JsString, List, NativeFunctionCell, Object,
    Record, Trace, Value, builtin, key, trusted,
};
use rustc_hash::FxHashMap;
use wasmtime::{Func, FuncType, HeapTopType, ValRaw, ValType};

use crate::store::{Caller, Confined, Group, link};
use crate::values::{USUAL_COUNT, lift_all, lift_number, lower_all, lower_number, untransferable};
use crate::{errors, exception};

struct Signature {
    parameters: Box<[ValType]>,
    results: Box<[ValType]>,
    /// Whether it has only numbers, a usual count of them, and at most one result.
    is_simple: bool,
}

impl Signature {
    fn of(ty: &FuncType) -> Signature {
        let (parameters, results): (Box<[_]>, Box<[_]>) = (ty.params().collect(), ty.results().collect());
        let is_short = parameters.len() <= USUAL_COUNT && results.len() <= 1;
        Signature { is_simple: is_short && parameters.iter().chain(&results).all(ValType::is_num), parameters, results }
    }

    fn types(&self) -> impl Iterator<Item = &ValType> {
        self.parameters.iter().chain(&self.results)
    }

    /// Throws, before the call has any effect, if some value could not be converted.
    fn check(&self, cx: &mut Cx) -> JsResult<()> {
        let is_exception = |ty: &ValType| ty.as_ref().is_some_and(|ty| ty.heap_type().top() == HeapTopType::Exn);
        self.types().find(|ty| ty.is_v128() || is_exception(ty)).map_or(Ok(()), |ty| Err(untransferable(cx, ty)))
    }
}

/// <https://webassembly.github.io/spec/js-api/#exported-function-exotic-objects>
#[derive(Trace)]
struct ExportedData {
    group: Field<Group>,
    object: Field<Option<Object>>,
    #[trace(skip)]
    function: Func,
    #[trace(skip)]
    signature: Signature,
}
type Exported = Gc<Record<ExportedData>>;

/// By address, the functions of a store that scripts have seen. A group that is alive for as long as the function can be
/// reached keeps the entry's cell, which is fixed.
#[derive(Default)]
pub struct Functions(RefCell<FxHashMap<usize, Exported>>);

fn remember(cx: &mut Cx, group: Group, function: Func, exported: Exported) {
    let store = group.store();
    store.functions.0.borrow_mut().insert(function.to_raw(store.context()).addr(), exported);
    group.keep(cx, exported);
}

/// The script's view of a function that `group` has. Its name is its `index` in the module, if that is known.
pub fn lift(cx: &mut Cx, group: Group, function: Func, index: Option<u32>) -> Object {
    let store = group.store();
    let known = store.functions.0.borrow().get(&function.to_raw(store.context()).addr()).copied();
    known.and_then(|exported| exported.object.get()).unwrap_or_else(|| {
        let signature = Signature::of(&function.ty(store.context()));
        let exported =
            Record::fixed(cx, ExportedData { group: group.into(), object: Field::default(), function, signature });
        let object = Object::native(cx, &CALL_EXPORT, exported.into());
        exported.object.set(cx, Some(object));
        let name = JsString::from_utf8(cx, &index.map(|index| index.to_string()).unwrap_or_default());
        object.put(cx, key!("length"), exported.signature.parameters.len(), Attributes::CONFIGURABLE);
        object.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
        remember(cx, group, function, exported);
        object
    })
}

fn exported(value: Value) -> Option<Exported> {
    value.cast::<NativeFunctionCell>()?.data.get().cast()
}

pub fn is_exported(value: Value) -> bool {
    exported(value).is_some()
}

/// `group`'s view of `value`, if that is an exported function.
pub fn lower(cx: &mut Cx, group: Group, value: Value) -> Option<Func> {
    let exported = exported(value)?;
    let own = exported.group.get();
    if own.store() == group.store() {
        link(cx, group, own, exported.signature.types().any(ValType::is_ref));
        return Some(exported.function);
    }
    let function = import(cx, group, value.as_object()?, exported.function.ty(own.store().context()));
    remember(cx, group, function, exported);
    Some(function)
}

/// # Safety
/// The slots start with the function's arguments, and have room for its results.
#[inline(always)]
unsafe fn enter(cx: &mut Cx, exported: Exported, slots: *mut [ValRaw]) -> JsResult<()> {
    let group = exported.group.get();
    group.store().check_stack(cx)?;
    // SAFETY: the caller vouches for the slots.
    let outcome = unsafe { exported.function.call_unchecked(group.store().context(), slots) };
    outcome.map_err(|error| errors::throw(cx, group, error, Intrinsic::RuntimeErrorPrototype))
}

/// <https://webassembly.github.io/spec/js-api/#call-an-exported-function>
#[builtin("")]
fn call_export(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let exported: Exported = trusted(args.data());
    let signature = &exported.signature;
    if !signature.is_simple {
        return call_any_export(cx, exported, args);
    }
    let mut slots = [MaybeUninit::<ValRaw>::uninit(); USUAL_COUNT];
    for (index, (slot, ty)) in slots.iter_mut().zip(&signature.parameters).enumerate() {
        slot.write(lower_number(cx, args.get(index), ty)?);
    }
    // SAFETY: the arguments have been written, and there is room for a result.
    unsafe { enter(cx, exported, std::ptr::slice_from_raw_parts_mut(slots.as_mut_ptr().cast(), USUAL_COUNT)) }?;
    // SAFETY: the function has written its result.
    signature.results.first().map_or(Ok(Value::UNDEFINED), |ty| lift_number(cx, unsafe { slots[0].assume_init() }, ty))
}

#[inline(never)]
fn call_any_export(cx: &mut Cx, exported: Exported, args: Args) -> JsResult<Value> {
    let (group, signature @ Signature { parameters, results, .. }) = (exported.group.get(), &exported.signature);
    signature.check(cx)?;
    let store = group.store();
    let _scope = store.scope();
    let (mut slots, values) = (vec![ValRaw::null(); parameters.len().max(results.len())], List::new(cx));
    lower_all(cx, group, parameters, |index| args.get(index), |index, raw| slots[index] = raw)?;
    // SAFETY: the slots have just been given the arguments, and then by the function its results.
    unsafe {
        enter(cx, exported, &raw mut *slots)?;
        lift_all(cx, group, results, |index| slots[index], |cx, value| values.push(cx, value))?;
    }
    Ok(match values.values() {
        [] => Value::UNDEFINED,
        &[value] => value,
        several => Array::from_values(cx, several).into(),
    })
}

/// <https://webassembly.github.io/spec/js-api/#create-a-host-function>
#[derive(Trace)]
struct Imported {
    group: Field<Group>,
    callee: Field<Object>,
    #[trace(skip)]
    signature: Signature,
}

/// A function of `group` that calls the script's.
pub fn import(cx: &mut Cx, group: Group, callee: Object, ty: FuncType) -> Func {
    let imported =
        Record::fixed(cx, Imported { group: group.into(), callee: callee.into(), signature: Signature::of(&ty) });
    group.keep(cx, imported);
    let (caller, imported) = (Caller::of(cx), Confined::new(imported));
    let call = move |_: wasmtime::Caller<'_, _>, slots: &mut [MaybeUninit<ValRaw>]| {
        // SAFETY: this is a callback, and the group is alive since its function could be reached.
        let (cx, imported) = (unsafe { caller.cx() }, *imported.get());
        // SAFETY: Wasmtime passes slots for the function's type.
        let outcome = unsafe { imported.call(cx, slots) };
        outcome.or_else(|throw| exception::rethrow_in_wasm(cx, imported.group.get(), throw))
    };
    // SAFETY: `call` reads and writes the slots by the signature of `ty`.
    unsafe { Func::new_unchecked(group.store().context(), ty, call) }
}

impl Imported {
    /// # Safety
    /// The slots start with the arguments, and have room for the results.
    #[inline(always)]
    unsafe fn call(&self, cx: &mut Cx, slots: &mut [MaybeUninit<ValRaw>]) -> JsResult<()> {
        let Signature { parameters, results, is_simple } = &self.signature;
        if !is_simple {
            // SAFETY: the contract is the same.
            return unsafe { self.call_any(cx, slots) };
        }
        let mut arguments = [Value::UNDEFINED; USUAL_COUNT];
        for ((argument, slot), ty) in arguments.iter_mut().zip(&*slots).zip(parameters) {
            // SAFETY: the caller vouches for the slot.
            *argument = lift_number(cx, unsafe { slot.assume_init() }, ty)?;
        }
        let result = self.callee.get().call(cx, Value::UNDEFINED, &arguments[..parameters.len()])?;
        results.first().map_or(Ok(()), |ty| lower_number(cx, result, ty).map(|raw| _ = slots[0].write(raw)))
    }

    /// # Safety
    /// As for `call`. Wasmtime has opened a scope.
    #[inline(never)]
    unsafe fn call_any(&self, cx: &mut Cx, slots: &mut [MaybeUninit<ValRaw>]) -> JsResult<()> {
        let (group, Signature { parameters, results, .. }) = (self.group.get(), &self.signature);
        self.signature.check(cx)?;
        let arguments = List::with_capacity(cx, parameters.len());
        // SAFETY: the caller vouches for the slots.
        unsafe {
            lift_all(cx, group, parameters, |index| slots[index].assume_init(), |cx, value| arguments.push(cx, value))
        }?;
        let result = self.callee.get().call(cx, Value::UNDEFINED, arguments.values())?;
        let several = (results.len() > 1).then(|| to_list(cx, result)).transpose()?;
        if let Some(count) = several.map(Array::len).filter(|&count| count as usize != results.len()) {
            return Err(cx.type_error(format_args!("The import returned {count} values, not {}", results.len())));
        }
        let value = |index: usize| several.map_or(result, |several| several.values()[index]);
        lower_all(cx, group, results, value, |index, raw| _ = slots[index].write(raw))
    }
}

pub fn to_list(cx: &mut Cx, iterable: Value) -> JsResult<Array> {
    Iteration::open(cx, iterable)?.append_to(Array::new(cx), cx)
}
