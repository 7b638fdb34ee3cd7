//! Function objects, and calling and constructing from Rust.
//!
//! The third word of every callable points to something whose second word is its [`Entry`].

use crate::feedback::BodySlot;
use crate::gc::{Age, cell_types};
use crate::object::{CONSTRUCTOR, ObjectCell};
use crate::shape::LAZY_FUNCTION;
use crate::{
    Args, Attributes, Cx, Entry, Field, Frame, Gc, Inline, Intrinsic, JsResult, JsString, Kind, NativeSpec, Object,
    Realm, Record, Shape, Storage, Trace, Value, Watch, key, values_of,
};
use propfan_bytecode::FunctionTemplate;
use propfan_heap::{Header, Tracer};
use smallvec::SmallVec;
use std::cell::{Cell, OnceCell};
use std::sync::Arc;

/// In a closure's header: its caller makes `this` when constructing it.
pub const BASE_CONSTRUCTOR: u8 = 4;
pub const ENTRY_POINTER_OFFSET: usize = size_of::<ObjectCell>();
pub const ENTRY_OFFSET: usize = std::mem::offset_of!(FunctionCodeCell, entry);
const _: () = assert!(ENTRY_OFFSET == std::mem::offset_of!(NativeSpec, entry));

/// What the closures of one function share in one realm. It never moves.
#[repr(C)]
pub struct FunctionCodeCell {
    header: Header,
    pub entry: Cell<Entry>,
    /// The work left before the function is considered for a higher tier.
    pub budget: Cell<i32>,
    /// How often the lower tiers have entered it.
    pub calls: Cell<u32>,
    /// The frame's locals; zero before the first call.
    pub locals: Cell<u32>,
    pub template: Arc<FunctionTemplate>,
    pub realm: Realm,
    pub closure_shape: Shape,
    pub closure_flags: u8,
    /// How many closures have been made, up to two.
    pub closures: Cell<u8>,
    /// Valid while there has been only one closure; made when the optimizer asks.
    pub only_closure: Field<Option<Watch>>,
    pub body: BodySlot,
    /// They outlast the body, so that a function has one code for good.
    pub(crate) functions: OnceCell<Box<[Field<Option<FunctionCode>>]>>,
}
pub type FunctionCode = Gc<FunctionCodeCell>;

impl Trace for FunctionCodeCell {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        tracer.fixed(self.realm.address());
        tracer.fixed(self.closure_shape.address());
        self.only_closure.trace(tracer);
        self.body.get().into_iter().for_each(|body| body.trace(tracer));
        if tracer.is_marking() {
            self.functions.get().into_iter().flatten().for_each(|function| function.trace(tracer));
        }
    }
}

#[repr(C)]
pub struct ClosureCell {
    object: ObjectCell,
    pub code: FunctionCode,
    /// A scope, or `undefined`.
    pub scope: Field<Value>,
}
pub type Closure = Gc<ClosureCell>;

#[repr(C)]
pub struct NativeFunctionCell {
    object: ObjectCell,
    pub spec: &'static NativeSpec,
    pub realm: Realm,
    /// What the function closes over.
    pub data: Field<Value>,
}
pub type NativeFunction = Gc<NativeFunctionCell>;

cell_types! { FunctionCodeCell: Kind::FunctionCode, ClosureCell: Kind::Closure, NativeFunctionCell: Kind::NativeFunction, }

impl FunctionCode {
    pub fn new(cx: &mut Cx, realm: Realm, template: Arc<FunctionTemplate>) -> FunctionCode {
        let kind = template.kind();
        let prototype = match (kind.is_async(), kind.is_generator()) {
            (false, false) => Intrinsic::FunctionPrototype,
            (false, true) => Intrinsic::GeneratorFunctionPrototype,
            (true, false) => Intrinsic::AsyncFunctionPrototype,
            (true, true) => Intrinsic::AsyncGeneratorFunctionPrototype,
        };
        let closure_shape = realm.root_shape(cx, prototype, Kind::Closure);
        let closure_flags = match (kind.is_constructor(), kind.is_derived_constructor()) {
            (false, _) => 0,
            (true, true) => CONSTRUCTOR,
            (true, false) => CONSTRUCTOR | BASE_CONSTRUCTOR,
        };
        let code = cx.alloc(Age::Fixed, Kind::FunctionCode, 0, |header| FunctionCodeCell {
            header,
            entry: Cell::new(crate::interpreter::ENTRY),
            budget: 0.into(),
            calls: 0.into(),
            locals: 0.into(),
            template,
            realm,
            closure_shape,
            closure_flags,
            closures: 0.into(),
            only_closure: Field::default(),
            body: BodySlot::default(),
            functions: OnceCell::new(),
        });
        cx.heap.register_finalizer(code.raw());
        cx.observe(crate::Observation::Created(code));
        code
    }

    #[inline]
    pub fn closure(self, cx: &mut Cx, scope: Value) -> Closure {
        if self.closures.get() < 2 {
            self.closures.set(self.closures.get() + 1);
            self.only_closure.get().into_iter().for_each(|watch| watch.invalidate(cx));
        }
        let tag = self.closure_shape.tag(self.closure_flags);
        cx.alloc(Age::Young, tag, 0, |header| ClosureCell {
            object: ObjectCell::new(header),
            code: self,
            scope: scope.into(),
        })
    }
}

impl Closure {
    #[inline(always)]
    pub fn object(self) -> Object {
        // SAFETY: the cell starts with an `ObjectCell`.
        unsafe { Gc::from_address(self.address()) }
    }
}

pub struct Bound {
    pub target: Object,
    pub this: Value,
    pub arguments: &'static [Value],
}

static BOUND: NativeSpec = NativeSpec { length: 0, is_constructor: false, inline: None, entry: call_bound, name: "" };

extern "C" fn call_bound(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let Some(Bound { target, this, arguments }) = args.callee().bound() else { return Ok(Value::UNDEFINED) };
    match args.new_target() {
        None => target.enter(cx, Value::UNDEFINED, this, arguments, args.all()),
        Some(new_target) => {
            let new_target = if new_target == args.callee() { target } else { new_target };
            target.construct_with(cx, new_target, arguments, args.all()).map(Value::from)
        }
    }
}

#[inline]
fn lazy_native_shape(cx: &mut Cx, realm: Realm) -> Shape {
    realm.special_shape(cx, crate::SpecialShape::NativeFunction, |cx| {
        let prototype = realm.intrinsic(cx, Intrinsic::FunctionPrototype);
        Shape::flagged_root(cx, Some(prototype), Kind::NativeFunction, 0, LAZY_FUNCTION)
    })
}

impl Object {
    /// A function of the current realm that closes over `data`; its frame gets that with [`Frame::data`].
    pub fn native(cx: &mut Cx, spec: &'static NativeSpec, data: Value) -> Object {
        Object::native_in(cx, cx.realm(), spec, data)
    }

    pub fn native_in(cx: &mut Cx, realm: Realm, spec: &'static NativeSpec, data: Value) -> Object {
        let shape = lazy_native_shape(cx, realm);
        Object::native_with_shape(cx, realm, spec, data, shape)
    }

    pub fn native_with_prototype(cx: &mut Cx, realm: Realm, spec: &'static NativeSpec, prototype: Object) -> Object {
        let shape = Shape::flagged_root(cx, Some(prototype), Kind::NativeFunction, 0, LAZY_FUNCTION);
        Object::native_with_shape(cx, realm, spec, Value::UNDEFINED, shape)
    }

    #[inline(always)]
    fn native_with_shape(cx: &mut Cx, realm: Realm, spec: &'static NativeSpec, data: Value, shape: Shape) -> Object {
        let tag = shape.tag(if spec.is_constructor { CONSTRUCTOR } else { 0 });
        let function = cx.alloc(Age::Young, tag, 0, |header| NativeFunctionCell {
            object: ObjectCell::new(header),
            spec,
            realm,
            data: data.into(),
        });
        // SAFETY: the cell starts with an `ObjectCell`.
        unsafe { Gc::from_address(function.address()) }
    }

    /// <https://tc39.es/ecma262/#sec-boundfunctioncreate>; the result has no properties.
    pub fn bind(self, cx: &mut Cx, this: Value, arguments: &[Value]) -> JsResult<Object> {
        let prototype = self.get_prototype(cx)?;
        let shape = Shape::root_for(cx, prototype, Kind::NativeFunction, 0);
        Ok(self.bind_with_shape(cx, shape, this, arguments))
    }

    /// `bind`, if this is an ordinary function whose `length` and `name` have not been made. They are then still those of
    /// its code, so the result can work its own out from that code whenever they are first asked for.
    #[inline]
    pub fn bind_lazily(self, cx: &mut Cx, this: Value, arguments: &[Value]) -> Option<Object> {
        let (own, shape) = (self.shape(cx), lazy_native_shape(cx, cx.realm()));
        (own.has(LAZY_FUNCTION) && own.prototype.get() == shape.prototype.get() && self.bound().is_none())
            .then(|| self.bind_with_shape(cx, shape, this, arguments))
    }

    #[inline]
    fn bind_with_shape(self, cx: &mut Cx, shape: Shape, this: Value, arguments: &[Value]) -> Object {
        let data = Storage::copy_of(cx, &[self.into(), this], arguments.len() + 2);
        data.fields()[2..].iter().zip(arguments).for_each(|(slot, &value)| slot.set_unbarriered(value));
        let function = Object::native_with_shape(cx, cx.realm(), &BOUND, data.into(), shape);
        function.header().add_flags(self.header().flags.get() & CONSTRUCTOR);
        function
    }

    #[inline]
    pub fn bound(self) -> Option<Bound> {
        let function = self.cast::<NativeFunctionCell>().filter(|function| std::ptr::eq(function.spec, &BOUND))?;
        let data: Storage = function.data.get().cast()?;
        let &[target, this, ref arguments @ ..] = values_of(data.fields()) else { return None };
        Some(Bound { target: target.as_object()?, this, arguments })
    }

    /// Whether this is a function made from `spec`, in any realm.
    #[inline]
    pub fn is_native(self, spec: &'static NativeSpec) -> bool {
        self.cast::<NativeFunctionCell>().is_some_and(|function| std::ptr::eq(function.spec, spec))
    }

    #[inline]
    pub fn inline_id(self) -> Option<Inline> {
        self.cast::<NativeFunctionCell>()?.spec.inline
    }

    #[inline]
    pub fn own_realm(self) -> Option<Realm> {
        let native = || self.cast::<NativeFunctionCell>().map(|function| function.realm);
        self.cast::<ClosureCell>().map(|closure| closure.code.realm).or_else(native)
    }

    /// <https://tc39.es/ecma262/#sec-getfunctionrealm>
    pub fn function_realm(mut self, cx: &mut Cx) -> JsResult<Realm> {
        loop {
            self = self.behind_proxies(cx)?;
            match self.bound() {
                Some(bound) => self = bound.target,
                None => return Ok(self.own_realm().unwrap_or_else(|| cx.realm())),
            }
        }
    }

    /// The function's `name`, if it is a string that takes no script to find.
    pub fn function_name(self, cx: &Cx) -> Option<String> {
        if let Some((slot, _)) = self.shape(cx).find(key!("name")) {
            return self.slot(cx, slot).get().as_string().map(|name| name.to_string());
        }
        let has_first_name = self.bound().is_none() || self.shape(cx).has(LAZY_FUNCTION);
        has_first_name.then(|| self.first_length_and_name())?.map(|(_, name)| String::from_utf8_lossy(&name).into())
    }

    /// What a function starts with. Of bound ones, this is right for those that were bound lazily.
    fn first_length_and_name(self) -> Option<(u32, SmallVec<u8, 32>)> {
        if let Some(Bound { target, arguments, .. }) = self.bound() {
            let (length, mut name) = target.first_length_and_name()?;
            name.splice(..0, b"bound ".iter().copied());
            return Some((length.saturating_sub(arguments.len() as u32), name));
        }
        let native =
            || self.cast::<NativeFunctionCell>().map(|native| (native.spec.length, native.spec.name.as_bytes().into()));
        self.cast::<ClosureCell>()
            .map(|closure| (closure.code.template.length(), closure.code.template.name().into()))
            .or_else(native)
    }

    /// Gives a function `length`, `name` and, unless it is a class, any `prototype`.
    #[cold]
    pub(crate) fn make_function_properties(self, cx: &mut Cx) {
        let root = Shape::root_for(cx, self.prototype(cx), self.kind(), 0);
        self.set_shape(cx, root);
        let code = self.cast::<ClosureCell>().map(|closure| closure.code);
        let (length, name) = self.first_length_and_name().unwrap_or_default();
        let name = JsString::from_wtf8(cx, &name);
        self.put(cx, key!("length"), length, Attributes::CONFIGURABLE);
        self.put(cx, key!("name"), name, Attributes::CONFIGURABLE);
        let Some(code) = code else { return };
        let kind = code.template.kind();
        let parent = match (kind.is_generator(), kind.is_async()) {
            (true, true) => Intrinsic::AsyncGeneratorPrototype,
            (true, false) => Intrinsic::GeneratorPrototype,
            (false, _) if kind.is_constructor() && !kind.is_class_constructor() => Intrinsic::ObjectPrototype,
            (false, _) => return,
        };
        let shape = code.realm.root_shape(cx, parent, Kind::Plain);
        let prototype = Object::with_shape(cx, shape, &[]);
        if !kind.is_generator() {
            prototype.put(cx, key!("constructor"), self, Attributes::HIDDEN);
        }
        self.put(cx, key!("prototype"), prototype, Attributes::WRITABLE);
    }

    /// `self` is callable.
    #[inline(always)]
    pub(crate) fn entry(self) -> Entry {
        debug_assert!(self.is_callable());
        // SAFETY: every kind of callable has this layout.
        unsafe {
            ((self.address() as usize + ENTRY_POINTER_OFFSET) as *const *const u8)
                .read()
                .add(ENTRY_OFFSET)
                .cast::<Entry>()
                .read()
        }
    }

    /// Calls with the arguments `first`, then `rest`.
    #[inline(always)]
    pub(crate) fn enter(
        self,
        cx: &mut Cx,
        new_target: Value,
        this: Value,
        first: &[Value],
        rest: &[Value],
    ) -> JsResult<Value> {
        let (caller, floor, count) = (cx.frame, cx.stack_floor(), first.len() + rest.len());
        cx.check_room(floor, Frame::call_words(count))?;
        let (is_closure, entry) = (self.kind() == Kind::Closure, self.entry());
        // SAFETY: the check leaves room for the frame, and each argument is written.
        let frame = unsafe {
            let frame = Frame::push(floor, caller, self, new_target, this, count);
            for (index, &value) in first.iter().enumerate() {
                frame.argument(index).write_volatile(value);
            }
            for (index, &value) in rest.iter().enumerate() {
                frame.argument(first.len() + index).write_volatile(value);
            }
            frame
        };
        cx.frame = Some(frame);
        let result = if is_closure { (cx.trampoline)(cx, frame, entry) } else { entry(cx, frame) };
        cx.frame = caller;
        result
    }

    /// Throws a TypeError unless the object is callable.
    pub fn call(self, cx: &mut Cx, this: Value, arguments: &[Value]) -> JsResult<Value> {
        if self.is_callable() {
            self.enter(cx, Value::UNDEFINED, this, &[], arguments)
        } else {
            Err(cx.not_a_function(self.into()))
        }
    }

    /// [`Object::call`], inlined: for a loop that calls back.
    #[inline(always)]
    pub fn call_back<const N: usize>(self, cx: &mut Cx, this: Value, arguments: [Value; N]) -> JsResult<Value> {
        if !self.is_callable() {
            return Err(cx.not_a_function(self.into()));
        }
        self.enter(cx, Value::UNDEFINED, this, &[], &arguments)
    }

    /// Throws a TypeError unless the object is a constructor. `new_target` is one.
    pub fn construct(self, cx: &mut Cx, arguments: &[Value], new_target: Object) -> JsResult<Object> {
        self.construct_with(cx, new_target, &[], arguments)
    }

    fn construct_with(self, cx: &mut Cx, new_target: Object, first: &[Value], mut rest: &[Value]) -> JsResult<Object> {
        if !self.is_constructor() {
            return Err(cx.type_error(format_args!("{} is not a constructor", Value::from(self).describe(cx))));
        }
        if new_target.kind() == Kind::CallableExotic || new_target.bound().is_some() {
            // Finding the prototype may run script, which could change an array whose elements these are.
            rest = crate::List::from_values(cx, rest).values();
        }
        let this = self.this_for_construction(cx, new_target)?;
        let result = self.enter(cx, new_target.into(), this, first, rest)?;
        result.as_object().or(this.as_object()).ok_or_else(|| cx.type_error("A constructor did not return an object"))
    }

    /// A new object if this constructor is a base one, and `undefined` if it makes its own.
    #[inline]
    pub(crate) fn this_for_construction(self, cx: &mut Cx, new_target: Object) -> JsResult<Value> {
        if self.kind() != Kind::Closure || !self.header().has(BASE_CONSTRUCTOR) {
            return Ok(Value::UNDEFINED);
        }
        let prototype = match new_target.prototype_watch(cx).and_then(|watch| watch.value(cx).as_object()) {
            Some(prototype) => prototype,
            None => cx.prototype_from_constructor(new_target, Intrinsic::ObjectPrototype)?,
        };
        let shape = Shape::instance_root(cx, prototype);
        shape.count_instance();
        Ok(Object::with_shape(cx, shape, &[]).into())
    }

    #[inline]
    fn kept_watch(
        self,
        cx: &mut Cx,
        key: crate::PropertyKey,
        place: impl Fn(&Record<crate::shape::Properties>) -> &Field<Option<Watch>>,
    ) -> Option<Watch> {
        place(&self.shape(cx).properties).get().filter(|watch| watch.is_valid()).or_else(|| {
            let watch = self.watch(cx, key).filter(|watch| !watch.attributes.has(Attributes::ACCESSOR))?;
            place(&self.shape(cx).properties).set(cx, Some(watch));
            Some(watch)
        })
    }

    /// A watch on this function's `prototype`, if that is a data property.
    #[inline]
    pub fn prototype_watch(self, cx: &mut Cx) -> Option<Watch> {
        self.kept_watch(cx, key!("prototype"), |properties| &properties.prototype_watch)
    }

    /// A watch that `instanceof` of this function is the ordinary one.
    #[inline]
    pub fn has_instance_watch(self, cx: &mut Cx) -> Option<Watch> {
        if !self.is_callable() || self.bound().is_some() {
            return None;
        }
        let watch = self.kept_watch(cx, key!(@HasInstance), |properties| &properties.has_instance_watch)?;
        (watch.constant.get()?.as_object()?.inline_id() == Some(Inline::FunctionHasInstance)).then_some(watch)
    }

    /// The prototype that `instanceof` looks for, if finding it runs no script.
    #[inline]
    pub(crate) fn prototype_for_instance_of(self, cx: &mut Cx) -> Option<Object> {
        self.has_instance_watch(cx)?;
        self.prototype_watch(cx)?.value(cx).as_object()
    }
}

impl Value {
    #[inline]
    pub fn call(self, cx: &mut Cx, this: Value, arguments: &[Value]) -> JsResult<Value> {
        self.as_object().ok_or_else(|| cx.not_a_function(self))?.call(cx, this, arguments)
    }
}

impl Frame {
    /// What the native function being called closes over.
    #[inline]
    pub fn data(self) -> Value {
        self.callee().cast::<NativeFunctionCell>().map_or(Value::UNDEFINED, |function| function.data.get())
    }
}
