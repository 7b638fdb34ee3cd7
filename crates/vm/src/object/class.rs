//! Objects whose internal slots are a Rust value, and the internal methods that they may override.

use super::{CONSTRUCTOR, ObjectCell};
use crate::gc::{Age, Vtable};
use crate::{
    Args, CellType, Cx, Descriptor, Entry, Gc, Intrinsic, JsResult, Kind, List, Object, Property, PropertyKey, Shape,
    Trace, Value,
};
use propfan_heap::{Header, Tracer};
use std::any::TypeId;

/// Steps a builtin iterator without a result object: the next value, or a hole at the end.
pub type Step = fn(&mut Cx, Object) -> JsResult<Value>;

/// The internal slots of a family of objects.
pub trait Class: Trace + Sized {
    /// What messages call it.
    const NAME: &'static str;
    const EXOTIC: Option<&'static dyn Exotic> = None;
    const LAYOUT: KnownLayout = KnownLayout::None;
    /// `[[Call]]` and `[[Construct]]`, for [`Kind::CallableExotic`].
    const CALL: Entry = not_callable;
    /// For an iterator: its `next` method, and a step that does the same.
    const STEP: Option<(&'static crate::NativeSpec, Step)> = None;
}

extern "C" fn not_callable(cx: &mut Cx, args: Args) -> JsResult<Value> {
    Err(cx.not_a_function(args.callee().into()))
}

/// The internal methods of an exotic object. Each defaults to the ordinary one, which in turn calls the others.
pub trait Exotic: Sync {
    /// Whether the methods that take a key see this one. Other keys are ordinary, and their accesses are cached.
    fn intercepts(&self, _key: PropertyKey) -> bool {
        true
    }

    /// Whether the methods can run script or throw. Such an object ends every walk up a prototype chain.
    fn runs_script(&self) -> bool {
        false
    }

    fn get_prototype(&self, cx: &mut Cx, object: Object) -> JsResult<Option<Object>> {
        Ok(object.prototype(cx))
    }

    fn set_prototype(&self, cx: &mut Cx, object: Object, prototype: Option<Object>) -> JsResult<bool> {
        Ok(object.ordinary_set_prototype(cx, prototype))
    }

    fn is_extensible(&self, cx: &mut Cx, object: Object) -> JsResult<bool> {
        Ok(object.ordinary_is_extensible(cx))
    }

    fn prevent_extensions(&self, cx: &mut Cx, object: Object) -> JsResult<bool> {
        object.ordinary_prevent_extensions(cx);
        Ok(true)
    }

    fn get_own(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        Ok(object.ordinary_get_own(cx, key))
    }

    fn define(&self, cx: &mut Cx, object: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        object.ordinary_define(cx, key, descriptor)
    }

    fn has(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(self.get_own(cx, object, key)?.is_some()
            || object.prototype(cx).map_or(Ok(false), |parent| parent.has(cx, key))?)
    }

    fn get(&self, cx: &mut Cx, object: Object, key: PropertyKey, receiver: Value) -> JsResult<Value> {
        match (self.get_own(cx, object, key)?, object.prototype(cx)) {
            (Some(property), _) => property.read(cx, receiver),
            (None, Some(parent)) => parent.get_with_receiver(cx, key, receiver),
            (None, None) => Ok(Value::UNDEFINED),
        }
    }

    fn set(&self, cx: &mut Cx, object: Object, key: PropertyKey, value: Value, receiver: Value) -> JsResult<bool> {
        object.ordinary_set(cx, key, value, receiver)
    }

    fn delete(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(object.ordinary_delete(cx, key))
    }

    /// [Packed](PropertyKey::pack) keys.
    fn own_keys(&self, cx: &mut Cx, object: Object) -> JsResult<List> {
        Ok(object.ordinary_own_keys(cx))
    }

    /// The object that `IsArray` and `GetFunctionRealm` ask next: a proxy's target.
    fn target(&self, _cx: &mut Cx, _object: Object) -> JsResult<Option<Object>> {
        Ok(None)
    }
}

#[repr(C)]
pub(crate) struct ClassTable {
    name: &'static &'static str,
    /// Where a function's code has it.
    entry: Entry,
    vtable: Vtable,
    pub exotic: Option<&'static dyn Exotic>,
    pub step: Option<(&'static crate::NativeSpec, Step)>,
    pub layout: KnownLayout,
}

/// What a `repr(C)` class starts with, for optimized code to read.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum KnownLayout {
    None,
    /// A [`View`](crate::View) of bytes.
    DataView,
    /// An [`ArrayCursor`](crate::ArrayCursor).
    ArrayIterator,
}

impl KnownLayout {
    /// The offsets of an internal object's class, and of the layout in that.
    pub const PATH: [usize; 2] = [std::mem::offset_of!(InternalHead, class), std::mem::offset_of!(ClassTable, layout)];
    pub const START: usize = size_of::<InternalHead>();
}

#[repr(C)]
pub(crate) struct InternalHead {
    object: ObjectCell,
    pub class: &'static ClassTable,
}

// SAFETY: these are the kinds that `Internal::new` accepts.
unsafe impl CellType for InternalHead {
    #[inline(always)]
    fn describes(cell: Gc<Header>) -> bool {
        (Kind::Internal..=Kind::CallableExotic).contains(&cell.kind())
    }
}

impl Trace for InternalHead {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        // SAFETY: the value that the class describes follows.
        unsafe { (self.class.vtable.trace)(std::ptr::from_ref(self).add(1).cast(), tracer) };
    }
}

impl Drop for InternalHead {
    fn drop(&mut self) {
        // SAFETY: as in `trace`; only the collector drops an `InternalHead`.
        unsafe { (self.class.vtable.drop)(std::ptr::from_mut(self).add(1).cast()) };
    }
}

/// An object with the internal slots `T`. Find one with `cast::<Internal<T>>()`.
#[repr(C)]
pub struct Internal<T> {
    head: InternalHead,
    data: T,
}

// SAFETY: the type id is that of the value that the object was made with.
unsafe impl<T: Class> CellType for Internal<T> {
    #[inline(always)]
    fn describes(cell: Gc<Header>) -> bool {
        cell.cast::<InternalHead>().is_some_and(|head| head.class.vtable.type_id == TypeId::of::<T>())
    }
}

impl<T: Class> Internal<T> {
    const KIND: Kind = if T::EXOTIC.is_some() { Kind::Exotic } else { Kind::Internal };

    /// An object whose prototype is one of the current realm's.
    #[inline]
    pub fn new(cx: &mut Cx, prototype: Intrinsic, data: T) -> Gc<Self> {
        let shape = cx.root_shape(prototype, Self::KIND);
        Self::with_shape(cx, shape, data)
    }

    pub fn with_prototype(cx: &mut Cx, prototype: Option<Object>, data: T) -> Gc<Self> {
        let shape = Shape::root_for(cx, prototype, Self::KIND, 0);
        Self::with_shape(cx, shape, data)
    }

    /// `shape` has no keys. Its kind may also be `CallableExotic` or, if `T` starts with a [`View`](crate::View), that
    /// of a typed array.
    #[inline]
    pub fn with_shape(cx: &mut Cx, shape: Shape, data: T) -> Gc<Self> {
        let kind = shape.object_kind.get();
        assert!(shape.count() == 0 && if T::EXOTIC.is_some() { kind.is_exotic() } else { kind == Kind::Internal });
        let class = const {
            &ClassTable {
                name: &T::NAME,
                entry: T::CALL,
                vtable: Vtable::of::<T>(),
                exotic: T::EXOTIC,
                step: T::STEP,
                layout: T::LAYOUT,
            }
        };
        let head = |header| InternalHead { object: ObjectCell::new(header), class };
        let object = cx.alloc(Age::Young, shape.tag(0), 0, |header| Internal { head: head(header), data });
        if std::mem::needs_drop::<T>() {
            cx.heap.register_finalizer(object.raw());
        }
        object
    }
}

impl<T> Gc<Internal<T>> {
    #[inline(always)]
    pub fn object(self) -> Object {
        // SAFETY: the cell starts with an `ObjectCell`.
        unsafe { Gc::from_address(self.address()) }
    }

    /// Gives a callable exotic object `[[Construct]]`.
    pub fn make_constructor(self) {
        self.header().add_flags(CONSTRUCTOR);
    }
}

impl<T> std::ops::Deref for Internal<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.data
    }
}

impl Object {
    #[inline(always)]
    pub fn exotic(self) -> Option<&'static dyn Exotic> {
        if self.kind().is_exotic() { self.cast::<InternalHead>()?.class.exotic } else { None }
    }

    /// The methods that handle `key`, unless the ordinary ones do.
    #[inline(always)]
    pub fn exotic_for(self, key: PropertyKey) -> Option<&'static dyn Exotic> {
        self.exotic().filter(|exotic| !key.is_private() && exotic.intercepts(key))
    }

    /// [`Class::NAME`], for an object with internal slots.
    pub fn class_name(self) -> Option<&'static str> {
        let is_arguments = self.kind() == Kind::Plain && self.header.has(crate::arguments::ARGUMENTS);
        if is_arguments { Some("Arguments") } else { self.cast::<InternalHead>().map(|head| *head.class.name) }
    }
}
