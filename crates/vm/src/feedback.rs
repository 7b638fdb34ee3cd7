//! What a function has in one realm once it has been called: linked constants, and what its instructions have seen.

use crate::cache::PropertyCache;
use crate::tiering::Promotion;
use crate::{
    Array, BigInt, Chars, ClosureCell, Cx, Event, Field, FunctionCode, Intrinsic, JsResult, Kind, List, PropertyKey,
    Scope, Shape, Spot, Trace, Value, WellKnown,
};
use propfan_bytecode::{Bytecode, Constant, WellKnownSymbol};
use propfan_heap::Tracer;
use std::cell::{Cell, UnsafeCell};
use std::sync::Arc;

/// The types that an instruction's operands have had. Zero means that it has never run.
#[derive(Default)]
#[repr(transparent)]
pub struct Hint(Cell<u8>);

impl Hint {
    pub const INT32: u8 = 1;
    pub const DOUBLE: u8 = 2;
    /// Int32 operands gave another result.
    pub const OVERFLOW: u8 = 4;
    pub const STRING: u8 = 8;
    /// A boolean, `null` or `undefined`.
    pub const ODDBALL: u8 = 16;
    pub const OBJECT: u8 = 32;
    pub const BIGINT: u8 = 64;
    pub const SYMBOL: u8 = 128;
    /// For instructions without operand types: the common case, and any other.
    pub const FAST: u8 = Self::INT32;
    pub const SLOW: u8 = Self::SYMBOL;
    /// A step of `entries()` of a dense array.
    pub const ENTRIES: u8 = Self::OBJECT;

    #[inline(always)]
    pub fn get(&self) -> u8 {
        self.0.get()
    }

    #[inline(always)]
    pub fn add(&self, bits: u8) {
        self.0.set(self.0.get() | bits);
    }

    #[inline(always)]
    pub fn of(value: Value) -> u8 {
        match value.kind() {
            Some(kind) if kind.is_string() => Self::STRING,
            Some(Kind::BigInt) => Self::BIGINT,
            Some(Kind::Symbol) => Self::SYMBOL,
            Some(_) => Self::OBJECT,
            None if value.is_int32() => Self::INT32,
            None if value.is_number() => Self::DOUBLE,
            None => Self::ODDBALL,
        }
    }
}

/// The targets of one call, held weakly.
#[derive(Default)]
#[repr(C)]
pub struct CallSite {
    /// The only callee so far.
    pub target: Field<Option<Value>>,
    /// The code of all callees so far, if they are closures of one function.
    pub code: Field<Option<FunctionCode>>,
    pub count: Cell<u32>,
    /// There is nothing more to learn.
    pub is_megamorphic: Cell<bool>,
}

impl CallSite {
    #[inline(always)]
    pub fn record(&self, cx: &mut Cx, callee: Value) {
        if self.target.get() != Some(callee) && !self.is_megamorphic.get() {
            self.learn(cx, callee);
        }
        self.count.set(self.count.get().wrapping_add(1));
    }

    pub(crate) fn give_up(&self) {
        self.target.set_unbarriered(None);
        self.code.set_unbarriered(None);
        self.is_megamorphic.set(true);
    }

    fn learn(&self, cx: &mut Cx, callee: Value) {
        let code = callee.cast::<ClosureCell>().map(|closure| closure.code);
        let is_first = self.count.get() == 0 && callee.is_callable();
        self.target.set(cx, is_first.then_some(callee));
        let code = code.filter(|_| is_first || code == self.code.get());
        self.code.set(cx, code);
        self.is_megamorphic.set(!is_first && code.is_none());
    }
}

pub struct Body {
    bytecode: Arc<Bytecode>,
    /// None of them moves. A literal's shape is a hole until the literal first runs.
    pub constants: Box<[Field<Value>]>,
    pub caches: Box<[PropertyCache]>,
    pub calls: Box<[CallSite]>,
    pub hints: Box<[Hint]>,
    /// The locals, and room for the largest frame that a call sets up.
    pub frame_words: usize,
    pub promotion: Promotion,
}

/// A function's body, from its first call until it has long gone unused.
#[derive(Default)]
pub struct BodySlot(UnsafeCell<Option<Box<Body>>>);

impl BodySlot {
    #[inline(always)]
    pub fn get(&self) -> Option<&Body> {
        // SAFETY: `replace` takes away only a body that nothing uses.
        unsafe { &*self.0.get() }.as_deref()
    }

    /// No frame or optimized code may be using the body that is there.
    pub(crate) fn replace(&self, body: Option<Body>) {
        // SAFETY: there is thus no reference to it.
        unsafe { *self.0.get() = body.map(Box::new) }
    }
}

impl Body {
    #[inline(always)]
    pub fn bytecode<'a>(&self) -> &'a Bytecode {
        // SAFETY: a body lasts for as long as a frame or optimized code uses it.
        unsafe { &*Arc::as_ptr(&self.bytecode) }
    }

    /// The code of inner function number `index`.
    #[inline]
    pub fn function(&self, cx: &mut Cx, outer: FunctionCode, index: u32) -> FunctionCode {
        let known = outer.inner_function(index);
        known.get().unwrap_or_else(|| {
            let code = FunctionCode::new(cx, outer.realm, self.bytecode().functions[index as usize].clone());
            known.set(cx, Some(code));
            code
        })
    }

    /// The shape of the object literal whose keys are constant number `index`.
    #[inline]
    pub fn literal_shape(&self, cx: &mut Cx, index: u32) -> Shape {
        self.constants[index as usize].get().cast().unwrap_or_else(|| self.make_literal_shape(cx, index as usize))
    }

    #[cold]
    fn make_literal_shape(&self, cx: &mut Cx, index: usize) -> Shape {
        let Constant::Shape(keys) = &self.bytecode().constants[index] else { unreachable!("a literal names a shape") };
        let prototype = cx.intrinsic(Intrinsic::ObjectPrototype);
        let capacity = if keys.is_empty() { crate::Object::DEFAULT_CAPACITY } else { keys.len() as u8 };
        let root = Shape::root_for(cx, Some(prototype), Kind::Plain, capacity);
        let keys = keys.iter().map(|&key| PropertyKey::unpack(self.constants[key as usize].get()));
        let shape = keys.fold(root, |shape, key| shape.with_key(cx, key, crate::Attributes::DEFAULT));
        self.constants[index].set(cx, shape.into());
        shape
    }
}

impl Trace for Body {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        for call in &self.calls {
            tracer.weak(call.target.slot(), 0);
            tracer.weak(call.code.slot(), 0);
        }
        if tracer.is_marking() {
            self.constants.iter().for_each(|constant| tracer.fixed(constant.get().bits()));
            self.caches.iter().for_each(|cache| cache.trace(tracer));
            self.promotion.trace(tracer);
            tracer.external_bytes(
                size_of_val(&*self.caches) + size_of_val(&*self.calls) + self.bytecode().words() as usize * 8,
            );
        }
    }
}

fn link_all<'a>(cx: &mut Cx, constants: &[Constant]) -> &'a [Value] {
    let list = List::new(cx);
    for constant in constants {
        let value = link(cx, constant);
        list.push(cx, value);
    }
    list.values()
}

fn link(cx: &mut Cx, constant: &Constant) -> Value {
    let value = match constant {
        Constant::Undefined => Value::UNDEFINED,
        Constant::Null => Value::NULL,
        Constant::Hole | Constant::Shape(_) => Value::HOLE,
        Constant::Boolean(boolean) => (*boolean).into(),
        Constant::Int32(int) => (*int).into(),
        Constant::Double(number) => (*number).into(),
        Constant::Latin1(units) => cx.intern(Chars::Latin1(units)).into(),
        Constant::Utf16(units) => cx.intern(Chars::Utf16(units)).into(),
        Constant::BigInt(digits) => {
            BigInt::new(cx, crate::bigint::parse_trimmed(digits.as_bytes()).unwrap_or_default()).into()
        }
        Constant::Symbol(WellKnownSymbol::Iterator) => WellKnown::Iterator.symbol().into(),
        Constant::Symbol(WellKnownSymbol::AsyncIterator) => WellKnown::AsyncIterator.symbol().into(),
        Constant::Array(items) => {
            let values = link_all(cx, items);
            Array::template(cx, values).into()
        }
        Constant::Tuple(items) => {
            let values = link_all(cx, items);
            Scope::fixed(cx, values).into()
        }
    };
    cx.heap.pin(value.bits());
    value
}

fn defaults<T: Default>(count: usize) -> Box<[T]> {
    std::iter::repeat_with(T::default).take(count).collect()
}

impl FunctionCode {
    /// The body of a function that has been called.
    #[inline(always)]
    pub fn linked<'a>(self) -> &'a Body {
        let body: &Body = self.body.get().expect("the function has been called");
        // SAFETY: the body stays where it is for as long as the function lives, which its frame or its user ensures.
        unsafe { &*std::ptr::from_ref(body) }
    }

    /// Where the code of an inner function of a function that has been called is kept.
    #[inline]
    pub fn inner_function(&self, index: u32) -> &Field<Option<FunctionCode>> {
        &self.functions.get().expect("the function has been called")[index as usize]
    }

    /// Compiles and links the function, unless that has been done.
    #[inline(always)]
    pub fn link<'a>(self, cx: &mut Cx) -> JsResult<&'a Body> {
        if self.body.get().is_none() {
            self.make_body(cx)?;
        }
        Ok(self.linked())
    }

    #[cold]
    fn make_body(self, cx: &mut Cx) -> JsResult<()> {
        let bytecode = self
            .template
            .bytecode(cx.native_limit)
            .map_err(|error| cx.compile_error(self.template.source(), &error))?;
        let constants = link_all(cx, &bytecode.constants);
        let (mut longest_list, mut at) = (0, 0);
        while at < bytecode.lists.len() {
            let length = bytecode.list(propfan_bytecode::List(at as u32)).len();
            (longest_list, at) = (longest_list.max(length), at + length + 1);
        }
        let body = Body {
            bytecode: bytecode.clone(),
            constants: constants.iter().copied().map(Field::new).collect(),
            caches: bytecode
                .caches
                .iter()
                .map(|info| {
                    PropertyCache::new(info.access, info.name.map(|name| PropertyKey::unpack(constants[name as usize])))
                })
                .collect(),
            calls: defaults(bytecode.call_slots as usize),
            hints: defaults(bytecode.hint_slots as usize),
            frame_words: bytecode.locals as usize + crate::Frame::call_words(longest_list),
            promotion: Promotion::default(),
        };
        cx.heap.add_old_external_bytes(bytecode.words() as usize * 16 + size_of::<Body>());
        self.locals.set(bytecode.locals);
        self.functions.get_or_init(|| defaults(bytecode.functions.len()));
        self.body.replace(Some(body));
        cx.linked.add(self);
        cx.heap.remember_cell(self.raw());
        self.start_budget(cx);
        cx.observe(crate::Observation::Linked(self));
        if self.matches(&cx.options.traces.bytecode) {
            cx.emit(&Event::Listing { spot: Spot(self, None), what: "bytecode", text: &bytecode });
        }
        Ok(())
    }
}
