//! The synchronous iterator protocol, with the steps skipped that no script could observe.

use crate::element_flags::{DERIVED, HOLEY};
use crate::feedback::Hint;
use crate::object::InternalHead;
use crate::{
    Array, ArrayCell, Attributes, Cx, Field, Gc, Intrinsic, JsResult, Kind, KnownLayout, Object, Protector, Record,
    Shape, Step, Throw, Trace, Tracer, Value, key,
};

/// What an iterator gives for each element.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum ArrayItem {
    Keys,
    Values,
    Entries,
}

impl ArrayItem {
    #[inline(always)]
    pub fn item(self, cx: &mut Cx, key: Value, value: Value) -> Value {
        match self {
            ArrayItem::Keys => key,
            ArrayItem::Values => value,
            ArrayItem::Entries => Array::pair(cx, key, value).into(),
        }
    }
}

/// The state of an array iterator.
#[repr(C)]
pub struct ArrayCursor {
    /// None after the end.
    pub array: Field<Option<Object>>,
    pub index: std::cell::Cell<u64>,
    pub yields: ArrayItem,
}

impl Trace for ArrayCursor {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.array.trace(tracer);
    }
}

#[repr(C)]
pub struct IteratorRecord {
    iterator: Field<Object>,
    next: Field<Value>,
    /// Does what `next` does, without a result object.
    step: Option<Step>,
}

impl Trace for IteratorRecord {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.iterator.trace(tracer);
        self.next.trace(tracer);
    }
}

impl IteratorRecord {
    /// The offsets in its cell of the iterator, and of a word that is zero unless `next` is that iterator's own.
    pub const OFFSETS: [usize; 2] = {
        let start = size_of::<Record<IteratorRecord>>() - size_of::<IteratorRecord>();
        [start + std::mem::offset_of!(IteratorRecord, iterator), start + std::mem::offset_of!(IteratorRecord, step)]
    };

    /// Whether the next step only makes a pair of a dense array's element, or finds its end.
    fn yields_plain_entry(&self) -> bool {
        let head = self.iterator.get().cast::<InternalHead>().filter(|_| self.step.is_some());
        head.filter(|head| head.class.layout == KnownLayout::ArrayIterator).is_some_and(|head| {
            // SAFETY: the layout says so.
            let cursor = unsafe { &*((head.address() as usize + KnownLayout::START) as *const ArrayCursor) };
            let array = cursor.array.get().and_then(|array| array.cast::<ArrayCell>());
            cursor.yields == ArrayItem::Entries
                && array.is_some_and(|array| is_plain_step(array, cursor.index.get() as u32))
        })
    }

    /// A hole at the end.
    #[inline(always)]
    fn advance(&self, cx: &mut Cx, wants_value: bool) -> JsResult<Value> {
        let Some(step) = self.step else { return self.call_next(cx, wants_value) };
        cx.poll()?;
        step(cx, self.iterator.get())
    }

    #[inline(never)]
    fn call_next(&self, cx: &mut Cx, wants_value: bool) -> JsResult<Value> {
        let result = self.next.get().to_callable(cx)?.call_back(cx, self.iterator.get().into(), [])?;
        let result = check_result(cx, result)?;
        if result.get_often(cx, key!("done"))?.is_truthy() {
            return Ok(Value::HOLE);
        }
        if wants_value { result.get_often(cx, key!("value")) } else { Ok(Value::UNDEFINED) }
    }
}

/// An iteration in progress. It lives in a local.
#[derive(Clone, Copy)]
pub struct Iteration {
    /// An array, or an [`IteratorRecord`].
    state: Value,
    index: u32,
}

impl Array {
    /// Whether iterating it just reads its elements in order.
    #[inline(always)]
    pub fn has_plain_iteration(self, cx: &mut Cx) -> bool {
        let is_plain = self.is_dense() && !self.has(DERIVED);
        is_plain && self.object().shape(cx).find(key!(@Iterator)).is_none() && cx.is_intact(Protector::ArrayIteration)
    }
}

#[inline]
fn check_result(cx: &mut Cx, result: Value) -> JsResult<Object> {
    result
        .as_object()
        .ok_or_else(|| cx.type_error(format_args!("Iterator result {} is not an object", result.describe(cx))))
}

impl Iteration {
    /// <https://tc39.es/ecma262/#sec-getiterator>
    #[inline]
    pub fn open(cx: &mut Cx, iterable: Value) -> JsResult<Iteration> {
        if iterable.cast::<ArrayCell>().is_some_and(|array| array.has_plain_iteration(cx)) {
            return Ok(Iteration { state: iterable, index: 0 });
        }
        let method = if iterable.is_nullish() { iterable } else { iterable.get_often(cx, key!(@Iterator))? };
        if !method.is_callable() {
            return Err(cx.culprit_error(iterable, "is not iterable"));
        }
        Iteration::from_method(cx, iterable, method)
    }

    pub fn from_method(cx: &mut Cx, iterable: Value, method: Value) -> JsResult<Iteration> {
        let iterator = method.call(cx, iterable, &[])?;
        let iterator = iterator
            .as_object()
            .ok_or_else(|| cx.type_error("Result of the Symbol.iterator method is not an object"))?;
        let next = iterator.get_often(cx, key!("next"))?;
        Ok(Iteration::new(cx, iterator, next))
    }

    pub fn new(cx: &mut Cx, iterator: Object, next: Value) -> Iteration {
        let builtin = iterator.cast::<InternalHead>().and_then(|head| head.class.step);
        let step =
            builtin.filter(|(spec, _)| next.as_object().is_some_and(|next| next.is_native(spec))).map(|(_, step)| step);
        let record = Record::new(cx, IteratorRecord { iterator: iterator.into(), next: next.into(), step });
        Iteration { state: record.into(), index: 0 }
    }

    /// An iteration from its state, as bytecode keeps it.
    #[inline(always)]
    pub fn resume(state: Value, index: Value) -> Iteration {
        Iteration { state, index: index.as_int32().unwrap_or_default() as u32 }
    }

    /// What [`Iteration::resume`] takes, and a field can hold.
    pub fn state(self) -> Value {
        self.state
    }

    /// <https://tc39.es/ecma262/#sec-iteratorstepvalue>
    #[inline(always)]
    pub fn step(&mut self, cx: &mut Cx) -> JsResult<Option<Value>> {
        self.advance(cx, true)
    }

    /// Appends the remaining values to an array that no script has seen.
    pub fn append_to(mut self, array: Array, cx: &mut Cx) -> JsResult<Array> {
        if let Some(source) = self.state.cast::<ArrayCell>().filter(|source| source.is_dense() && !source.has(HOLEY)) {
            return array.append(cx, source.values().get(self.index as usize..).unwrap_or_default()).map(|()| array);
        }
        while let Some(value) = self.step(cx)? {
            array.push(cx, value)?;
            cx.poll()?;
        }
        Ok(array)
    }

    /// A step that need not read the value.
    pub fn skip(&mut self, cx: &mut Cx) -> JsResult<Option<Value>> {
        self.advance(cx, false)
    }

    #[inline(always)]
    fn advance(&mut self, cx: &mut Cx, wants_value: bool) -> JsResult<Option<Value>> {
        let Some(record) = self.record() else {
            let Some(array) = self.state.cast::<ArrayCell>().filter(|array| self.index < array.len()) else {
                return Ok(None);
            };
            self.index += 1;
            return array.object().get_index(cx, (self.index - 1).into()).map(Some);
        };
        record.advance(cx, wants_value).map(Value::present)
    }

    #[inline(always)]
    fn record(self) -> Option<Gc<Record<IteratorRecord>>> {
        self.state.cast()
    }

    /// <https://tc39.es/ecma262/#sec-iteratorclose>, after a normal completion.
    pub fn close(self, cx: &mut Cx) -> JsResult<()> {
        let iterator = match self.record() {
            Some(record) => record.iterator.get().into(),
            None if cx.is_intact(Protector::ArrayIteration) => return Ok(()),
            None => cx.intrinsic(Intrinsic::ArrayValues).call(cx, self.state, &[])?,
        };
        let Some(method) = iterator.get_method(cx, key!("return"))? else { return Ok(()) };
        let result = method.call(cx, iterator, &[])?;
        check_result(cx, result).map(drop)
    }

    /// Closes after a throw, whose exception is the one that goes on.
    pub fn close_after(self, cx: &mut Cx, throw: Throw) -> Throw {
        let Ok(exception) = cx.catch(throw) else { return throw };
        match self.close(cx).or_else(|throw| cx.catch(throw).map(drop)) {
            Ok(()) => cx.throw(exception),
            Err(throw) => throw,
        }
    }
}

pub extern "C" fn iterator_open(cx: &mut Cx, iterable: Value, hint: &Hint) -> JsResult<Value> {
    let state = Iteration::open(cx, iterable).map(Iteration::state);
    let is_bare_array =
        state == Ok(iterable) && iterable.shape_id() == cx.root_shape(Intrinsic::ArrayPrototype, Kind::Array).id();
    hint.add(if is_bare_array { Hint::FAST } else { Hint::SLOW });
    state
}

#[inline(always)]
fn is_plain_step(array: Array, index: u32) -> bool {
    array.is_dense() && (index >= array.len() || array.element(index).is_some())
}

pub extern "C" fn iterator_step(cx: &mut Cx, state: Value, index: Value, hint: &Hint) -> JsResult<Value> {
    let mut iteration = Iteration::resume(state, index);
    if let Some(record) = iteration.record() {
        if hint.get() & Hint::SLOW == 0 {
            hint.add(if record.yields_plain_entry() { Hint::ENTRIES } else { Hint::SLOW });
        }
        return record.advance(cx, true);
    }
    let is_dense = state.cast::<ArrayCell>().is_some_and(|array| is_plain_step(array, iteration.index));
    hint.add(if is_dense { Hint::FAST } else { Hint::SLOW });
    Ok(iteration.step(cx)?.unwrap_or(Value::HOLE))
}

impl Cx {
    /// `{ value, done }`
    #[inline]
    pub fn iterator_result(&mut self, value: Value, done: bool) -> Object {
        let realm = self.realm();
        let shape = realm.special_shape(self, crate::SpecialShape::IteratorResult, |cx| {
            let prototype = cx.intrinsic(Intrinsic::ObjectPrototype);
            let root = Shape::root_for(cx, Some(prototype), Kind::Plain, 2);
            root.with_key(cx, key!("value"), Attributes::DEFAULT).with_key(cx, key!("done"), Attributes::DEFAULT)
        });
        Object::with_shape(self, shape, &[value, done.into()])
    }
}
