//! Realms: a global object, and intrinsics that are made when first needed.

use crate::shape::LAZY_FUNCTION;
use crate::{
    Accessor, Attributes, Cx, Field, Gc, Intrinsic, JsResult, Kind, Object, PropertyKey, Record, Shape, Trace, Watch,
    key,
};
use propfan_heap::Tracer;

const COUNT: usize = Intrinsic::ALL.len();

/// Something that scripts almost never change, which lets the engine skip a protocol. Once broken, it stays so.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Protector {
    /// `Array.prototype` and its prototypes have no elements.
    NoElements,
    ArrayIteration,
    ArraySpecies,
    /// A promise inherits the original `then` and `constructor`, whose species is itself.
    PromiseThen,
    /// A regular expression inherits the original `exec`.
    RegExpExec,
    /// It also inherits the original flag getters, species, and methods that strings call.
    RegExpProtocol,
}
/// These hold only while they do in every realm that has arrays, so that nothing need ask which realm an array is of.
const ARRAY_PROTECTORS: [Protector; 3] = [Protector::NoElements, Protector::ArrayIteration, Protector::ArraySpecies];
const MAX_PROTECTORS: usize = 32;

enum Fact {
    /// The builtin's member has never been changed.
    Pristine(Intrinsic, PropertyKey),
    /// Neither the builtin nor its prototypes have the key.
    Absent(Intrinsic, PropertyKey),
}

impl Protector {
    fn facts(self) -> Vec<Fact> {
        use {Fact::*, Intrinsic::*};
        match self {
            Protector::NoElements => vec![Absent(ArrayPrototype, key!(@AnyElement))],
            Protector::ArrayIteration => vec![
                Pristine(ArrayPrototype, key!(@Iterator)),
                Pristine(ArrayIteratorPrototype, key!("next")),
                Absent(ArrayIteratorPrototype, key!("return")),
            ],
            Protector::RegExpExec => vec![Pristine(RegExpPrototype, key!("exec"))],
            Protector::RegExpProtocol => [
                [key!("exec"), key!("constructor"), key!("flags"), key!(@Match)],
                [key!(@MatchAll), key!(@Replace), key!(@Search), key!(@Split)],
                [key!("dotAll"), key!("global"), key!("hasIndices"), key!("ignoreCase")],
                [key!("multiline"), key!("sticky"), key!("unicode"), key!("unicodeSets")],
            ]
            .into_iter()
            .flatten()
            .map(|key| Pristine(RegExpPrototype, key))
            .chain([Pristine(RegExp, key!(@Species))])
            .collect(),
            Protector::PromiseThen => vec![
                Pristine(PromisePrototype, key!("then")),
                Pristine(PromisePrototype, key!("constructor")),
                Pristine(Promise, key!(@Species)),
            ],
            Protector::ArraySpecies => {
                vec![Pristine(ArrayPrototype, key!("constructor")), Pristine(Array, key!(@Species))]
            }
        }
    }
}

/// The shapes that a realm keeps for objects that the engine makes often.
#[derive(Clone, Copy)]
pub enum SpecialShape {
    /// Before its properties are made.
    NativeFunction,
    SloppyArguments,
    StrictArguments,
    RegExp,
    MatchResult,
    IteratorResult,
}

pub struct RealmData {
    intrinsics: [Field<Option<Object>>; COUNT],
    /// For each prototype, the root that was last asked for.
    roots: [Field<Option<Shape>>; COUNT],
    protectors: [Field<Option<Watch>>; MAX_PROTECTORS],
    lexicals: Field<Option<Object>>,
    thrower: Field<Option<Accessor>>,
    special_shapes: [Field<Option<Shape>>; SpecialShape::IteratorResult as usize + 1],
}
pub type Realm = Gc<Record<RealmData>>;

impl Trace for RealmData {
    const IS_SHARED: bool = true;

    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.intrinsics.trace(tracer);
        self.roots.trace(tracer);
        self.protectors.trace(tracer);
        self.lexicals.trace(tracer);
        self.thrower.trace(tracer);
        self.special_shapes.trace(tracer);
    }
}

fn empty<T: Default, const N: usize>() -> [T; N] {
    std::array::from_fn(|_| T::default())
}

impl Realm {
    pub fn create(cx: &mut Cx) -> Realm {
        cx.has_several_realms = cx.first_realm.get().is_some();
        cx.shared_caches.clear();
        let (intrinsics, roots, protectors, special_shapes) = (empty(), empty(), empty(), empty());
        Record::fixed(
            cx,
            RealmData {
                intrinsics,
                roots,
                protectors,
                lexicals: Field::default(),
                thrower: Field::default(),
                special_shapes,
            },
        )
    }

    #[inline]
    pub fn intrinsic(self, cx: &mut Cx, intrinsic: Intrinsic) -> Object {
        self.intrinsics[intrinsic as usize].get().unwrap_or_else(|| self.make_intrinsic(cx, intrinsic))
    }

    #[cold]
    fn make_intrinsic(self, cx: &mut Cx, intrinsic: Intrinsic) -> Object {
        let object = cx.library.instantiate(cx, self, intrinsic);
        self.intrinsics[intrinsic as usize].set(cx, Some(object));
        object
    }

    /// Whether `object` is this intrinsic, which is not made just to find out.
    #[inline]
    pub fn is(self, object: Object, intrinsic: Intrinsic) -> bool {
        self.intrinsics[intrinsic as usize].get() == Some(object)
    }

    pub fn global(self, cx: &mut Cx) -> Object {
        self.intrinsic(cx, Intrinsic::Global)
    }

    /// Holds the global `let`, `const` and class bindings, each a hole until initialized. No script sees it.
    pub fn lexicals(self, cx: &mut Cx) -> Object {
        self.lexicals.get().unwrap_or_else(|| {
            let lexicals = Object::with_prototype(cx, None);
            lexicals.own_shape(cx);
            self.lexicals.set(cx, Some(lexicals));
            lexicals
        })
    }

    /// The accessor whose getter and setter are both `%ThrowTypeError%`.
    #[inline]
    pub fn thrower(self, cx: &mut Cx) -> Accessor {
        self.thrower.get().unwrap_or_else(|| {
            let function = self.intrinsic(cx, Intrinsic::ThrowTypeError).into();
            let accessor = Accessor::new(cx, function, function);
            self.thrower.set(cx, Some(accessor));
            accessor
        })
    }

    #[inline]
    pub fn root_shape(self, cx: &mut Cx, prototype: Intrinsic, kind: Kind) -> Shape {
        let known = self.roots[prototype as usize].get().filter(|shape| shape.object_kind.get() == kind);
        known.unwrap_or_else(|| self.make_root_shape(cx, prototype, kind))
    }

    #[cold]
    fn make_root_shape(self, cx: &mut Cx, prototype: Intrinsic, kind: Kind) -> Shape {
        let object = self.intrinsic(cx, prototype);
        let shape = match kind {
            Kind::Closure | Kind::NativeFunction => Shape::flagged_root(cx, Some(object), kind, 0, LAZY_FUNCTION),
            _ => {
                Shape::root_for(cx, Some(object), kind, if kind == Kind::Plain { Object::DEFAULT_CAPACITY } else { 0 })
            }
        };
        self.roots[prototype as usize].set(cx, Some(shape));
        if kind == Kind::Array && self != cx.first_realm() {
            for protector in ARRAY_PROTECTORS {
                let (own, shared) = (self.own_protector(cx, protector), self.protector(cx, protector));
                if own.is_valid() { shared.follow(cx, own) } else { shared.invalidate(cx) }
            }
        }
        shape
    }

    #[inline(always)]
    pub fn special_shape(self, cx: &mut Cx, which: SpecialShape, make: impl FnOnce(&mut Cx) -> Shape) -> Shape {
        let known = &self.special_shapes[which as usize];
        known.get().unwrap_or_else(
            #[cold]
            #[inline(never)]
            || {
                let shape = make(cx);
                known.set(cx, Some(shape));
                shape
            },
        )
    }

    /// A watch that is valid for as long as the protector is intact.
    #[inline]
    pub fn protector(self, cx: &mut Cx, protector: Protector) -> Watch {
        if ARRAY_PROTECTORS.contains(&protector) { cx.first_realm() } else { self }.own_protector(cx, protector)
    }

    #[inline]
    fn own_protector(self, cx: &mut Cx, protector: Protector) -> Watch {
        self.protectors[protector as usize].get().unwrap_or_else(|| self.make_protector(cx, protector))
    }

    #[cold]
    fn make_protector(self, cx: &mut Cx, protector: Protector) -> Watch {
        let watch = Watch::new(cx);
        for fact in protector.facts() {
            let (Fact::Pristine(intrinsic, key) | Fact::Absent(intrinsic, key)) = fact;
            let object = self.intrinsic(cx, intrinsic);
            let holds = |cause: &Watch| match fact {
                Fact::Pristine(..) => cause.holder.get() == Some(object) && cause.attributes.has(Attributes::PRISTINE),
                Fact::Absent(..) => cause.holder.get().is_none(),
            };
            match object.watch(cx, key).filter(holds) {
                Some(cause) => watch.depend_on(cx, cause),
                None => watch.invalidate(cx),
            }
        }
        self.protectors[protector as usize].set(cx, Some(watch));
        watch
    }
}

impl Cx {
    #[inline(always)]
    pub fn first_realm(&self) -> Realm {
        self.first_realm.get().expect("a context is made with a realm")
    }

    /// The realm of the running function.
    #[inline(always)]
    pub fn realm(&self) -> Realm {
        if self.has_several_realms { self.realm_of_frame() } else { self.first_realm() }
    }

    #[inline(always)]
    pub fn has_several_realms(&self) -> bool {
        self.has_several_realms
    }

    #[inline]
    fn realm_of_frame(&self) -> Realm {
        self.frame.and_then(|frame| frame.callee().own_realm()).unwrap_or_else(|| self.realm_of_callers())
    }

    #[cold]
    fn realm_of_callers(&self) -> Realm {
        self.frames().find_map(|frame| frame.callee().own_realm()).unwrap_or_else(|| self.first_realm())
    }

    #[inline]
    pub fn intrinsic(&mut self, intrinsic: Intrinsic) -> Object {
        self.realm().intrinsic(self, intrinsic)
    }

    pub fn global(&mut self) -> Object {
        self.intrinsic(Intrinsic::Global)
    }

    /// The shape of an empty object whose prototype is one of the current realm's.
    #[inline]
    pub fn root_shape(&mut self, prototype: Intrinsic, kind: Kind) -> Shape {
        self.realm().root_shape(self, prototype, kind)
    }

    /// Of the current realm.
    #[inline(always)]
    pub fn is_intact(&mut self, protector: Protector) -> bool {
        let realm = if ARRAY_PROTECTORS.contains(&protector) { self.first_realm() } else { self.realm() };
        realm.own_protector(self, protector).is_valid()
    }

    /// <https://tc39.es/ecma262/#sec-getprototypefromconstructor>
    pub fn prototype_from_constructor(&mut self, constructor: Object, default: Intrinsic) -> JsResult<Object> {
        match constructor.get(self, key!("prototype"))?.as_object() {
            Some(prototype) => Ok(prototype),
            None => Ok(constructor.function_realm(self)?.intrinsic(self, default)),
        }
    }

    /// The shape of an empty object that `new_target` asks for; that of `default` if there is none.
    #[inline]
    pub fn shape_from_constructor(
        &mut self,
        new_target: Option<Object>,
        default: Intrinsic,
        kind: Kind,
    ) -> JsResult<Shape> {
        let prototype =
            new_target.map(|constructor| self.prototype_from_constructor(constructor, default)).transpose()?;
        Ok(match prototype.filter(|&prototype| !self.realm().is(prototype, default)) {
            None => self.root_shape(default, kind),
            Some(prototype) => Shape::root_for(
                self,
                Some(prototype),
                kind,
                if kind == Kind::Plain { Object::DEFAULT_CAPACITY } else { 0 },
            ),
        })
    }
}
