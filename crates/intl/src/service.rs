//! What the constructors that take locales and options have in common.

use propfan_builtins::common::{require_new, this_as};
use propfan_vm::{
    Args, Array, Attributes, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, JsString, Kind, NativeSpec, Object,
    PropertyKey, State, Throw, Trace, Tracer, Value,
};
use std::fmt::Display;
use std::rc::Rc;

pub trait Service: Sized + 'static {
    const NAME: &'static str;
    const PROTOTYPE: Intrinsic;
    /// The three oldest also work without `new`.
    const NEEDS_NEW: bool = true;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self>;

    fn resolved_options(&self, out: &mut Record<'_>);
}

pub struct Instance<T> {
    service: Rc<T>,
    /// Its `format` or `compare`, once that has been asked for.
    bound: Field<Value>,
}

impl<T: Service> Trace for Instance<T> {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.bound.trace(tracer);
        tracer.external_bytes(size_of::<T>());
    }
}

impl<T: Service> Class for Instance<T> {
    const NAME: &'static str = T::NAME;
}

pub extern "C" fn construct<T: Service>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let new_target = if T::NEEDS_NEW { Some(require_new(cx, args)?) } else { args.new_target() };
    let shape = cx.shape_from_constructor(new_target, T::PROTOTYPE, Kind::Internal)?;
    let service = Rc::new(T::create(cx, args.get(0), args.get(1))?);
    Ok(Internal::with_shape(cx, shape, Instance { service, bound: Value::UNDEFINED.into() }).into())
}

pub fn receiver<T: Service>(cx: &mut Cx, this: Value) -> JsResult<Rc<T>> {
    Ok(this_as::<Instance<T>>(cx, this)?.service.clone())
}

/// A function whose data is the receiver.
pub fn bound<T: Service>(cx: &mut Cx, args: Args, spec: &'static NativeSpec) -> JsResult<Value> {
    let this: Gc<Internal<Instance<T>>> = this_as(cx, args.this())?;
    if this.bound.get().is_undefined() {
        let function = Object::native(cx, spec, args.this());
        this.bound.set(cx, function.into());
    }
    Ok(this.bound.get())
}

pub fn resolved_options<T: Service>(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (service, mut out) = (receiver::<T>(cx, args.this())?, Record::new(cx));
    service.resolved_options(&mut out);
    Ok(out.finish())
}

/// The services that methods such as `toLocaleString` made last, by the method's name and the locale.
struct Recent<T>(Vec<(&'static str, Option<String>, Rc<T>)>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Recent(Vec::new())
    }
}

impl<T: 'static> State for Recent<T> {}

/// Reuses a service if no script could see its arguments being read.
pub fn cached<T: 'static>(
    cx: &mut Cx,
    method: &'static str,
    [locales, options]: [Value; 2],
    create: impl FnOnce(&mut Cx, Value, Value) -> JsResult<T>,
) -> JsResult<Rc<T>> {
    const KEPT: usize = 12;
    if !options.is_undefined() || !(locales.is_undefined() || locales.is_string()) {
        return create(cx, locales, options).map(Rc::new);
    }
    let tag = locales.as_string().map(|tag| tag.to_string());
    if let Some((.., service)) = cx.state::<Recent<T>>().0.iter().find(|entry| entry.0 == method && entry.1 == tag) {
        return Ok(service.clone());
    }
    let service = Rc::new(create(cx, locales, options)?);
    let recent = &mut cx.state::<Recent<T>>().0;
    recent.truncate(KEPT - 1);
    recent.insert(0, (method, tag, service.clone()));
    Ok(service)
}

#[cold]
pub fn no_data(cx: &mut Cx, what: impl Display, locale: impl Display) -> Throw {
    cx.range_error(format_args!("propfan has no data for {what} in the locale {locale}"))
}

pub fn text(cx: &mut Cx, text: &str) -> JsResult<Value> {
    JsString::check_length(cx, text.len())?;
    Ok(JsString::from_utf8(cx, text).into())
}

pub fn texts(cx: &mut Cx, texts: &[impl AsRef<str>]) -> Value {
    Array::of_references(cx, texts.len(), |cx, index| JsString::from_utf8(cx, texts[index].as_ref()).into()).into()
}

/// Makes a plain object, leaving out the properties that have no value.
pub struct Record<'a> {
    pub cx: &'a mut Cx,
    object: Object,
}

impl<'a> Record<'a> {
    pub fn new(cx: &'a mut Cx) -> Self {
        Record { object: Object::new(cx), cx }
    }

    pub fn optional(&mut self, name: &str, value: Option<impl Into<Value>>) -> &mut Self {
        if let Some(value) = value {
            let key = PropertyKey::from_utf8(self.cx, name);
            self.object.put(self.cx, key, value, Attributes::DEFAULT);
        }
        self
    }

    pub fn value(&mut self, name: &str, value: impl Into<Value>) -> &mut Self {
        self.optional(name, Some(value))
    }

    pub fn text<'t>(&mut self, name: &str, text: impl Into<Option<&'t str>>) -> &mut Self {
        let string = text.into().map(|text| JsString::from_utf8(self.cx, text));
        self.optional(name, string)
    }

    pub fn finish(&self) -> Value {
        self.object.into()
    }
}

macro_rules! constructor {
    ($type:ident, $length:literal) => {
        ObjectSpec::function(
            &propfan_vm::NativeSpec {
                is_constructor: true,
                ..propfan_vm::NativeSpec::new(stringify!($type), $length, crate::service::construct::<$type>)
            },
            &[
                propfan_vm::Member::prototype(<$type as Service>::PROTOTYPE),
                propfan_builtins::native!("supportedLocalesOf", 1, crate::negotiation::supported_locales_of),
            ],
        )
    };
}

macro_rules! prototype {
    ($type:ident, [$($member:expr),* $(,)?]) => {
        ObjectSpec::plain(&[
            propfan_vm::Member::link("constructor", Intrinsic::$type),
            propfan_builtins::native!("resolvedOptions", 0, crate::service::resolved_options::<$type>),
            $($member,)*
            propfan_vm::Member::to_string_tag(<$type as Service>::NAME),
        ])
    };
}

/// A method that gives, as `$finish` has it, the parts that `$format` makes of the receiver and the frame.
macro_rules! formatter {
    ($name:literal, $length:literal, $format:expr, $finish:ident) => {
        propfan_builtins::native!($name, $length, |cx, args| {
            let this = crate::service::receiver(cx, args.this())?;
            $format(&*this, cx, args)?.$finish(cx)
        })
    };
}

/// The getter of a `format` that needs no receiver.
macro_rules! bound_formatter {
    ($type:ident, $format:expr) => {
        propfan_builtins::native!(get "format", |cx, args| {
            static SPEC: propfan_vm::NativeSpec = propfan_builtins::native!(@spec "", 1, |cx, args| {
                let this = crate::service::receiver::<$type>(cx, args.data())?;
                $format(&*this, cx, args)?.to_text(cx)
            });
            crate::service::bound::<$type>(cx, args, &SPEC)
        })
    };
}

#[cfg(feature = "temporal")]
macro_rules! temporal_method {
    ($prototype:ident) => {
        (
            Intrinsic::$prototype,
            native!("toLocaleString", 0, |cx, args| date_time::temporal_to_string(cx, args, Intrinsic::$prototype)),
        )
    };
}
