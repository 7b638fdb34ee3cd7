//! <https://tc39.es/ecma262/#sec-atomics-object>

use super::waiters::{self, Waiter};
use super::{Element, TypedArray};
use propfan_macros::builtin;
use propfan_vm::{Args, Attributes, Cx, JsResult, JsString, Member, Object, ObjectSpec, PropertyKey, Value, key};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

pub(super) static ATOMICS: ObjectSpec = ObjectSpec::plain(&[
    Member::method(&LOAD),
    Member::method(&STORE),
    Member::method(&ADD),
    Member::method(&SUB),
    Member::method(&AND),
    Member::method(&OR),
    Member::method(&XOR),
    Member::method(&EXCHANGE),
    Member::method(&COMPARE_EXCHANGE),
    Member::method(&IS_LOCK_FREE),
    Member::method(&WAIT),
    Member::method(&WAIT_ASYNC),
    Member::method(&NOTIFY),
    Member::method(&PAUSE),
    Member::to_string_tag("Atomics"),
]);

/// What an operation asks of its array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Integers,
    Waitable,
    SharedWaitable,
}

/// The element that the first two arguments name.
#[derive(Clone, Copy)]
struct Place {
    array: TypedArray,
    index: usize,
}

impl Place {
    /// <https://tc39.es/ecma262/#sec-validateatomicaccessonintegertypedarray>
    fn of(cx: &mut Cx, args: Args, needs: Needs) -> JsResult<Place> {
        let suits = |array: &TypedArray| match array.element() {
            Element::Int32 | Element::BigInt64 => needs != Needs::SharedWaitable || array.buffer().is_shared(),
            element => needs == Needs::Integers && !element.is_float() && element != Element::Uint8Clamped,
        };
        let wanted = match needs {
            Needs::Integers => "an integer typed array",
            Needs::Waitable => "an Int32Array or a BigInt64Array",
            Needs::SharedWaitable => "a shared Int32Array or BigInt64Array",
        };
        let array = TypedArray::of(args.get(0))
            .filter(suits)
            .ok_or_else(|| cx.type_error(format_args!("{} is not {wanted}", args.get(0).describe(cx))))?;
        let (length, index) = (array.valid_length(cx)?, args.get(1).to_index(cx, "atomic access index")? as usize);
        if index < length { Ok(Place { array, index }) } else { Err(cx.range_error("Invalid atomic access index")) }
    }

    /// Checks the bounds again, since converting an argument may have changed the buffer.
    fn address(self, cx: &mut Cx) -> JsResult<*mut u8> {
        let span = self.array.range(cx, self.index, 1)?;
        if span.length > 0 { Ok(span.address()) } else { Err(cx.range_error("Invalid atomic access index")) }
    }

    /// Stores what `change` makes of the element, if anything, in one step. Returns the bits from before.
    fn update(self, cx: &mut Cx, change: impl Fn(u64) -> Option<u64>) -> JsResult<u64> {
        let address = self.address(cx)?;
        macro_rules! update {
            ($atomic:ty) => {{
                // SAFETY: an aligned element of this size is at the address.
                let atomic = unsafe { <$atomic>::from_ptr(address.cast()) };
                let (Ok(old) | Err(old)) =
                    atomic.try_update(SeqCst, SeqCst, |old| change(old.into()).map(|new| new as _));
                u64::from(old)
            }};
        }
        Ok(match self.array.element().size() {
            1 => update!(AtomicU8),
            2 => update!(AtomicU16),
            4 => update!(AtomicU32),
            _ => update!(AtomicU64),
        })
    }

    fn exchange(self, cx: &mut Cx, change: impl Fn(u64) -> Option<u64>) -> JsResult<Value> {
        self.update(cx, change).map(|old| self.array.element().decode(cx, old))
    }

    fn encode(self, cx: &mut Cx, value: Value) -> JsResult<u64> {
        self.array.element().encode(cx, value)
    }
}

fn modify(cx: &mut Cx, args: Args, operation: fn(u64, u64) -> u64) -> JsResult<Value> {
    let place = Place::of(cx, args, Needs::Integers)?;
    let operand = place.encode(cx, args.get(2))?;
    place.exchange(cx, |old| Some(operation(old, operand)))
}

#[builtin("add", length = 3)]
fn add(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |old, operand| old.wrapping_add(operand))
}

#[builtin("sub", length = 3)]
fn sub(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |old, operand| old.wrapping_sub(operand))
}

#[builtin("and", length = 3)]
fn and(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |old, operand| old & operand)
}

#[builtin("or", length = 3)]
fn or(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |old, operand| old | operand)
}

#[builtin("xor", length = 3)]
fn xor(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |old, operand| old ^ operand)
}

#[builtin("exchange", length = 3)]
fn exchange(cx: &mut Cx, args: Args) -> JsResult<Value> {
    modify(cx, args, |_, operand| operand)
}

#[builtin("compareExchange", length = 4)]
fn compare_exchange(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let place = Place::of(cx, args, Needs::Integers)?;
    let (expected, replacement) = (place.encode(cx, args.get(2))?, place.encode(cx, args.get(3))?);
    place.exchange(cx, |old| (old == expected).then_some(replacement))
}

#[builtin("load", length = 2)]
fn load(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Place::of(cx, args, Needs::Integers)?.exchange(cx, |_| None)
}

#[builtin("store", length = 3)]
fn store(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (place, value) = (Place::of(cx, args, Needs::Integers)?, args.get(2));
    let value = if place.array.element().is_bigint() {
        value.to_bigint(cx)?.into()
    } else {
        value.to_integer_or_infinity(cx)?.into()
    };
    let bits = place.encode(cx, value)?;
    place.update(cx, |_| Some(bits)).map(|_| value)
}

#[builtin("isLockFree", length = 1)]
fn is_lock_free(cx: &mut Cx, _this: Value, size: Value) -> JsResult<bool> {
    Ok([1.0, 2.0, 4.0, 8.0].contains(&size.to_integer_or_infinity(cx)?))
}

#[builtin("pause")]
fn pause(cx: &mut Cx, _this: Value, iteration: Value) -> JsResult<()> {
    if !iteration.is_undefined() && !iteration.as_number().is_some_and(|number| number.fract() == 0.0) {
        return Err(cx.type_error("The argument of Atomics.pause must be undefined or an integer"));
    }
    std::hint::spin_loop();
    Ok(())
}

/// <https://tc39.es/ecma262/#sec-dowait>; `None` if the element is not the expected one.
fn begin_wait(cx: &mut Cx, args: Args) -> JsResult<Option<Waiter>> {
    let place = Place::of(cx, args, Needs::SharedWaitable)?;
    let (expected, timeout) = (place.encode(cx, args.get(2))?, args.get(3).to_number(cx)?);
    let timeout = Duration::try_from_secs_f64(if timeout < 0.0 { 0.0 } else { timeout / 1e3 }).unwrap_or(Duration::MAX);
    Ok(waiters::enlist(place.address(cx)? as usize, timeout, || place.update(cx, |_| None) == Ok(expected)))
}

fn not_equal(cx: &mut Cx) -> Value {
    JsString::from_utf8(cx, "not-equal").into()
}

#[builtin("wait", length = 4)]
fn wait(cx: &mut Cx, args: Args) -> JsResult<Value> {
    match begin_wait(cx, args)? {
        _ if cx.state::<waiters::NeverBlocks>().0 => {
            Err(cx.type_error("Atomics.wait cannot be called in this context"))
        }
        Some(waiter) => waiter.block(cx),
        None => Ok(not_equal(cx)),
    }
}

#[builtin("waitAsync", length = 4)]
fn wait_async(cx: &mut Cx, args: Args) -> JsResult<Object> {
    let value = match begin_wait(cx, args)? {
        Some(waiter) if waiter.timeout.is_zero() => waiter.block(cx)?,
        Some(waiter) => waiter.into_promise(cx).into(),
        None => not_equal(cx),
    };
    let (result, is_async) = (Object::new(cx), PropertyKey::from_utf8(cx, "async"));
    result.put(cx, is_async, value.is_object(), Attributes::DEFAULT);
    result.put(cx, key!("value"), value, Attributes::DEFAULT);
    Ok(result)
}

#[builtin("notify", length = 3)]
fn notify(cx: &mut Cx, args: Args) -> JsResult<usize> {
    let (place, count) = (Place::of(cx, args, Needs::Waitable)?, args.get(2));
    let count = if count.is_undefined() { usize::MAX } else { count.to_integer_or_infinity(cx)? as usize };
    let notified =
        if place.array.buffer().is_shared() { waiters::notify(place.address(cx)? as usize, count) } else { 0 };
    waiters::settle_waits(cx).map(|()| notified)
}
