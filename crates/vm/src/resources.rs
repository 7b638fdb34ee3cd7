//! What `using` declarations and disposable stacks must dispose of.
//! <https://tc39.es/ecma262/#sec-operations-on-disposable-objects>

use std::cell::Cell;

use crate::{Attributes, Cx, Field, Gc, Intrinsic, JsResult, Object, Promise, Record, Trace, Value, key};

/// What becomes of the result of a disposal method.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    Sync,
    Async,
    /// A synchronous method that stands in for an asynchronous one: only its end is awaited.
    SyncAsAsync,
}

#[derive(Trace)]
struct Resource {
    this: Field<Value>,
    /// None for an `await using` of `null` or `undefined`.
    method: Field<Option<Object>>,
    argument: Field<Option<Value>>,
    #[trace(skip)]
    disposal: Disposal,
    earlier: Field<Option<Gc<Record<Resource>>>>,
}

#[derive(Default, Trace)]
pub struct ResourcesData {
    last: Field<Option<Gc<Record<Resource>>>>,
    error: Field<Option<Value>>,
    #[trace(skip)]
    needs_await: Cell<bool>,
    #[trace(skip)]
    has_awaited: Cell<bool>,
}
pub type Resources = Gc<Record<ResourcesData>>;

impl Resources {
    pub fn create(cx: &mut Cx) -> Resources {
        Record::new(cx, ResourcesData::default())
    }

    /// <https://tc39.es/ecma262/#sec-adddisposableresource>
    pub fn add(self, cx: &mut Cx, value: Value, is_async: bool) -> JsResult<()> {
        if value.is_nullish() {
            if is_async {
                self.push(cx, value, None, None, Disposal::Async);
            }
            return Ok(());
        }
        if !value.is_object() {
            return Err(cx.type_error("An object is expected with `using` declarations"));
        }
        let asynchronous = if is_async { value.get_method(cx, key!(@AsyncDispose))? } else { None };
        let (method, disposal) = match asynchronous {
            Some(method) => (Some(method), Disposal::Async),
            None => {
                (value.get_method(cx, key!(@Dispose))?, if is_async { Disposal::SyncAsAsync } else { Disposal::Sync })
            }
        };
        let method = method.ok_or_else(|| cx.type_error(format_args!("{} is not disposable", value.describe(cx))))?;
        self.push(cx, value, Some(method), None, disposal);
        Ok(())
    }

    pub fn push(self, cx: &mut Cx, this: Value, method: Option<Object>, argument: Option<Value>, disposal: Disposal) {
        let resource = Resource {
            this: this.into(),
            method: method.into(),
            argument: argument.into(),
            disposal,
            earlier: self.last.get().into(),
        };
        let resource = Record::new(cx, resource);
        self.last.set(cx, Some(resource));
    }

    /// Keeps an error to throw at the end. It suppresses any earlier one.
    pub fn keep_error(self, cx: &mut Cx, mut error: Value) {
        if let Some(suppressed) = self.error.get() {
            let combined =
                cx.new_error(Intrinsic::SuppressedErrorPrototype, &"An error was suppressed during disposal");
            combined.put(cx, key!("error"), error, Attributes::HIDDEN);
            combined.put(cx, key!("suppressed"), suppressed, Attributes::HIDDEN);
            error = combined.into();
        }
        self.error.set(cx, Some(error));
    }

    /// <https://tc39.es/ecma262/#sec-disposeresources>, up to the next value that must be awaited.
    pub fn dispose(self, cx: &mut Cx) -> JsResult<Option<Value>> {
        loop {
            let next = self.last.get();
            if next.is_none_or(|next| next.disposal == Disposal::Sync)
                && self.needs_await.take()
                && !self.has_awaited.get()
            {
                return Ok(Some(Value::UNDEFINED));
            }
            let Some(resource) = next else { return Ok(None) };
            self.last.set(cx, resource.earlier.get());
            let Some(method) = resource.method.get() else {
                self.needs_await.set(true);
                continue;
            };
            let result = method.call(cx, resource.this.get(), resource.argument.get().as_slice());
            let pending = match (cx.outcome(result)?, resource.disposal) {
                (Ok(_), Disposal::Sync) => continue,
                (Ok(value), Disposal::Async) => value,
                (Ok(_), Disposal::SyncAsAsync) => Value::UNDEFINED,
                (Err(error), Disposal::SyncAsAsync) => Promise::settled(cx, Err(error))?.into(),
                (Err(error), _) => {
                    self.keep_error(cx, error);
                    continue;
                }
            };
            self.has_awaited.set(true);
            return Ok(Some(pending));
        }
    }

    pub fn throw_kept_error(self, cx: &mut Cx) -> JsResult<Value> {
        self.error.get().map_or(Ok(Value::UNDEFINED), |error| Err(cx.throw(error)))
    }
}
