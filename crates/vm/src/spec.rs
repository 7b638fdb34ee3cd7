//! Builtin objects as static tables. Such an object has all its keys from the start; each value is made on first use.

use crate::object::KeyOrigin;
use crate::{
    Accessor, Array, Attributes, Cx, Entry, Intrinsic, Kind, Object, Property, PropertyKey, Realm, Shape, Value,
    WellKnown,
};
use propfan_bytecode::Source;

/// A way for optimized code to get a builtin's usual result without a frame.
#[derive(Debug)]
pub enum Shortcut {
    /// For one number, or for two.
    Unary(extern "C" fn(f64) -> f64),
    Binary(extern "C" fn(f64, f64) -> f64),
    /// For `this` and at most three arguments, the missing ones `undefined`. It runs no script, changes no shape, property
    /// or array, and breaks no watch. Where it yields none it has done nothing, and the builtin is called.
    Leaf(extern "C" fn(&mut Cx, Value, Value, Value, Value) -> Option<Value>, Yields),
    /// A data view's access to what an array of this kind holds, and the leaf for the calls that do not become graph.
    View {
        kind: Kind,
        is_store: bool,
        leaf: &'static Shortcut,
    },
}

/// What a shortcut's result is.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Yields {
    Any,
    Boolean,
    Int32,
    String,
}

impl PartialEq for Shortcut {
    fn eq(&self, other: &Shortcut) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum NumberTest {
    Finite,
    Integer,
    NaN,
    SafeInteger,
}

/// The builtins that the optimizer knows by heart.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Inline {
    Shortcut(&'static Shortcut),
    /// The constructor.
    Array,
    /// Called as a function.
    Boolean,
    HasOwnProperty,
    NumberTest(NumberTest),
    /// It converts its argument first.
    GlobalNumberTest(NumberTest),
    MathAbs,
    MathCeil,
    MathClz32,
    MathFloor,
    MathFround,
    MathImul,
    MathMax,
    MathMin,
    MathPow,
    MathRound,
    MathSqrt,
    MathTrunc,
    StringCharAt,
    StringCharCodeAt,
    StringFromCharCode,
    ArrayIsArray,
    ArrayPop,
    ArrayPush,
    FunctionApply,
    FunctionCall,
    /// `Function.prototype[Symbol.hasInstance]`
    FunctionHasInstance,
    TypedArrayLength,
}

/// A function written in Rust.
#[repr(C)]
pub struct NativeSpec {
    pub length: u32,
    pub is_constructor: bool,
    /// Where a closure's code has it.
    pub entry: Entry,
    pub inline: Option<Inline>,
    /// With any `get ` or `set ` prefix, and brackets around a symbol's description.
    pub name: &'static str,
}

impl NativeSpec {
    /// For a family of functions that one generic `entry` makes; `#[builtin]` is for the rest.
    pub const fn new(name: &'static str, length: u32, entry: Entry) -> NativeSpec {
        NativeSpec { length, is_constructor: false, inline: None, entry, name }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum MemberKey {
    Name(&'static str),
    Symbol(WellKnown),
}

#[derive(Clone, Copy)]
pub enum Init {
    Native(&'static NativeSpec),
    /// A function written in JavaScript: see [`propfan_bytecode::compile_builtin`].
    Script(&'static str),
    Accessor(Option<&'static NativeSpec>, Option<&'static NativeSpec>),
    Intrinsic(Intrinsic),
    Number(f64),
    String(&'static str),
    /// Makes the value without running script.
    With(fn(&mut Cx, Realm) -> Value),
}

#[derive(Clone, Copy)]
pub struct Member {
    pub key: MemberKey,
    /// With `ACCESSOR` if `init` makes one.
    pub attributes: Attributes,
    pub init: Init,
}

impl Member {
    pub const fn new(name: &'static str, attributes: Attributes, init: Init) -> Member {
        Member { key: MemberKey::Name(name), attributes, init }
    }

    /// A method under its own name.
    pub const fn method(spec: &'static NativeSpec) -> Member {
        Member::new(spec.name, Attributes::HIDDEN, Init::Native(spec))
    }

    pub const fn script(name: &'static str, text: &'static str) -> Member {
        Member::new(name, Attributes::HIDDEN, Init::Script(text))
    }

    pub const fn accessor(
        name: &'static str,
        getter: &'static NativeSpec,
        setter: Option<&'static NativeSpec>,
    ) -> Member {
        Member::new(name, Attributes::CONFIGURABLE.with(Attributes::ACCESSOR), Init::Accessor(Some(getter), setter))
    }

    /// A getter whose name starts with `get `.
    pub const fn getter(spec: &'static NativeSpec) -> Member {
        Member::accessor(spec.name.split_at("get ".len()).1, spec, None)
    }

    /// A writable, configurable link to another builtin, such as `constructor` or a global.
    pub const fn link(name: &'static str, target: Intrinsic) -> Member {
        Member::new(name, Attributes::HIDDEN, Init::Intrinsic(target))
    }

    pub const fn prototype(target: Intrinsic) -> Member {
        Member::new("prototype", Attributes::NONE, Init::Intrinsic(target))
    }

    pub const fn constant(name: &'static str, value: f64) -> Member {
        Member::new(name, Attributes::NONE, Init::Number(value))
    }

    pub const fn to_string_tag(tag: &'static str) -> Member {
        Member::new(tag, Attributes::CONFIGURABLE, Init::String(tag)).under(WellKnown::ToStringTag)
    }

    /// The same member with a symbol as its key.
    pub const fn under(self, symbol: WellKnown) -> Member {
        Member { key: MemberKey::Symbol(symbol), ..self }
    }

    pub const fn with_attributes(self, attributes: Attributes) -> Member {
        Member { attributes, ..self }
    }

    #[cold]
    pub(crate) fn materialize(&self, cx: &mut Cx, holder: Object, slot: u32) -> Value {
        let realm = holder.shape(cx).properties.realm.get().expect("an object with lazy members knows its realm");
        let native = |cx: &mut Cx, spec| Object::native_in(cx, realm, spec, Value::UNDEFINED).into();
        let value = match self.init {
            Init::Native(spec) => native(cx, spec),
            Init::Script(text) => {
                // A builtin is small, and the margin below the stack limit has room for it.
                let template = propfan_bytecode::compile_builtin(&Source::builtin("<anonymous>", text), 0)
                    .expect("a builtin is valid");
                crate::FunctionCode::new(cx, realm, template).closure(cx, Value::UNDEFINED).into()
            }
            Init::Accessor(getter, setter) => {
                let getter = getter.map_or(Value::UNDEFINED, |spec| native(cx, spec));
                let setter = setter.map_or(Value::UNDEFINED, |spec| native(cx, spec));
                Accessor::new(cx, getter, setter).into()
            }
            Init::Intrinsic(intrinsic) => realm.intrinsic(cx, intrinsic).into(),
            Init::Number(number) => number.into(),
            Init::String(text) => crate::JsString::from_utf8(cx, text).into(),
            Init::With(make) => make(cx, realm),
        };
        holder.slot(cx, slot).set(cx, value);
        value
    }

    /// The name of the builtin constructor that this member will be.
    pub(crate) fn function_name(&self, cx: &Cx) -> Option<&'static str> {
        let Init::Intrinsic(intrinsic) = self.init else { return None };
        let Base::Function(spec, _) = cx.library.spec_of(intrinsic).base else { return None };
        Some(spec.name)
    }
}

/// What a builtin object is, before its members. Each `Intrinsic` here is its prototype.
#[derive(Clone, Copy)]
pub enum Base {
    Plain(Option<Intrinsic>),
    Function(&'static NativeSpec, Intrinsic),
    Array(Intrinsic),
    /// Makes the object without running script.
    With(fn(&mut Cx, Realm) -> Object),
}

pub struct ObjectSpec {
    pub base: Base,
    pub members: &'static [Member],
}

impl ObjectSpec {
    /// An ordinary object that inherits from `Object.prototype`.
    pub const fn plain(members: &'static [Member]) -> ObjectSpec {
        ObjectSpec { base: Base::Plain(Some(Intrinsic::ObjectPrototype)), members }
    }

    /// A function that inherits from `Function.prototype`.
    pub const fn function(spec: &'static NativeSpec, members: &'static [Member]) -> ObjectSpec {
        ObjectSpec { base: Base::Function(spec, Intrinsic::FunctionPrototype), members }
    }

    pub fn instantiate(&'static self, cx: &mut Cx, realm: Realm) -> Object {
        self.instantiate_with(cx, realm, &[])
    }

    /// Each of `more` takes the place of the member with its name, or else comes last.
    pub(crate) fn instantiate_with(&'static self, cx: &mut Cx, realm: Realm, more: &[&'static Member]) -> Object {
        let root = |cx: &mut Cx, prototype: Option<Intrinsic>, kind| {
            let prototype = prototype.map(|prototype| realm.intrinsic(cx, prototype));
            Shape::root_for(cx, prototype, kind, 0)
        };
        let object = match self.base {
            Base::Plain(prototype) => {
                let shape = root(cx, prototype, Kind::Plain);
                Object::with_shape(cx, shape, &[])
            }
            Base::Function(spec, prototype) => {
                let prototype = realm.intrinsic(cx, prototype);
                Object::native_with_prototype(cx, realm, spec, prototype)
            }
            Base::Array(prototype) => {
                let shape = root(cx, Some(prototype), Kind::Array);
                Array::with_shape(cx, shape).object()
            }
            Base::With(make) => make(cx, realm),
        };
        let mut members: Vec<_> = self.members.iter().collect();
        for &member in more {
            match members.iter_mut().find(|old| old.key == member.key) {
                Some(old) => *old = member,
                None => members.push(member),
            }
        }
        object.add_members(cx, realm, &members);
        object
    }
}

impl Object {
    /// Adds lazy members, whose keys the object lacks.
    fn add_members(self, cx: &mut Cx, realm: Realm, members: &[&'static Member]) {
        let shape = self.own_shape(cx);
        shape.properties.realm.set(cx, Some(realm));
        self.reserve_overflow(cx, shape.count() + members.len() as u32);
        for &member in members {
            let key = match member.key {
                MemberKey::Name(name) => PropertyKey::from_utf8(cx, name),
                MemberKey::Symbol(symbol) => symbol.symbol().into(),
            };
            debug_assert!(shape.find(key).is_none(), "{key} is listed twice");
            let attributes = member.attributes.with(Attributes::PRISTINE);
            self.add_to_shape(cx, key, Property { value: Value::lazy(member), attributes }, KeyOrigin::Source);
        }
    }
}

/// What the standard library gives the virtual machine.
pub struct Library {
    pub spec: fn(Intrinsic) -> &'static ObjectSpec,
    /// Evaluates a regular expression literal. The site's slots are one that starts as `undefined` and may keep
    /// anything, the pattern, and the flags.
    pub new_regexp: fn(&mut Cx, crate::Scope) -> crate::JsResult<Object>,
    pub extensions: &'static [Extension],
}

/// An optional part of the library.
#[derive(Clone, Copy)]
pub struct Extension {
    /// Answers for its own intrinsics.
    pub spec: fn(Intrinsic) -> Option<&'static ObjectSpec>,
    /// What it adds to, or replaces in, the objects of others.
    pub members: &'static [(Intrinsic, Member)],
}

impl Library {
    /// The spec of an intrinsic that belongs to an extension, if the library has that.
    pub fn optional_spec(&self, intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
        self.extensions.iter().find_map(|extension| (extension.spec)(intrinsic))
    }

    fn spec_of(&self, intrinsic: Intrinsic) -> &'static ObjectSpec {
        self.optional_spec(intrinsic).unwrap_or_else(|| (self.spec)(intrinsic))
    }

    pub(crate) fn instantiate(&self, cx: &mut Cx, realm: Realm, intrinsic: Intrinsic) -> Object {
        let all = self.extensions.iter().flat_map(|extension| extension.members);
        let more: Vec<_> = all.filter(|(holder, _)| *holder == intrinsic).map(|(_, member)| member).collect();
        self.spec_of(intrinsic).instantiate_with(cx, realm, &more)
    }
}
