//! `%TypedArray%`, the constructor of each element type, and the ways in which methods make new arrays.
//! <https://tc39.es/ecma262/#sec-typedarray-constructors>

use super::prototype::this_array;
use super::window::to_count;
use super::{ArrayBuffer, Element, TypedArray, encodings};
use crate::common::{SPECIES, drain, optional_callback, require_constructor, require_new, subclass_target};
use propfan_macros::builtin;
use propfan_vm::{
    Args, ArrayCell, Base, Cx, Entry, Intrinsic, Iteration, JsResult, List, Member, NativeSpec, Object, ObjectSpec,
    Protector, Value, key,
};

pub(super) static ABSTRACT: ObjectSpec = ObjectSpec::function(
    &CONSTRUCT_ABSTRACT,
    &[Member::prototype(Intrinsic::TypedArrayPrototype), Member::method(&OF), Member::method(&FROM), SPECIES],
);

/// The builtins of one element type.
struct Concrete<const ELEMENT: usize>;

impl<const ELEMENT: usize> Concrete<ELEMENT> {
    const TYPE: Element = Element::ALL[ELEMENT];
    const SIZE: Member = Member::constant("BYTES_PER_ELEMENT", Self::TYPE.size() as f64);
    const FUNCTION: &NativeSpec = &NativeSpec {
        name: Self::TYPE.array_name(),
        length: 3,
        is_constructor: true,
        inline: None,
        entry: Self::construct as Entry,
    };
    const SPECS: [ObjectSpec; 2] = [
        ObjectSpec {
            base: Base::Function(Self::FUNCTION, Intrinsic::TypedArray),
            members: &[Member::prototype(Self::TYPE.prototype()), Self::SIZE],
        },
        ObjectSpec {
            base: Base::Plain(Some(Intrinsic::TypedArrayPrototype)),
            members: &[Member::link("constructor", Self::TYPE.constructor()), Self::SIZE],
        },
    ];

    extern "C" fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
        construct(cx, args, Self::TYPE).map(Value::from)
    }
}

const UINT8: [ObjectSpec; 2] = {
    let [constructor, prototype] = Concrete::<{ Element::Uint8 as usize }>::SPECS;
    const SIZE: Member = Concrete::<{ Element::Uint8 as usize }>::SIZE;
    const STATICS: &[Member] = &[
        Member::prototype(Intrinsic::Uint8ArrayPrototype),
        SIZE,
        Member::method(&encodings::FROM_BASE64),
        Member::method(&encodings::FROM_HEX),
    ];
    const METHODS: &[Member] = &[
        Member::link("constructor", Intrinsic::Uint8Array),
        SIZE,
        Member::method(&encodings::TO_BASE64),
        Member::method(&encodings::SET_FROM_BASE64),
        Member::method(&encodings::TO_HEX),
        Member::method(&encodings::SET_FROM_HEX),
    ];
    [ObjectSpec { members: STATICS, ..constructor }, ObjectSpec { members: METHODS, ..prototype }]
};

/// For each element type, the constructor and its prototype.
pub(super) static CONCRETE: [[ObjectSpec; 2]; 12] = [
    Concrete::<0>::SPECS,
    UINT8,
    Concrete::<2>::SPECS,
    Concrete::<3>::SPECS,
    Concrete::<4>::SPECS,
    Concrete::<5>::SPECS,
    Concrete::<6>::SPECS,
    Concrete::<7>::SPECS,
    Concrete::<8>::SPECS,
    Concrete::<9>::SPECS,
    Concrete::<10>::SPECS,
    Concrete::<11>::SPECS,
];

#[builtin("TypedArray", constructor)]
fn construct_abstract(cx: &mut Cx, _this: Value) -> JsResult<()> {
    Err(cx.type_error("Abstract class TypedArray not directly constructable"))
}

/// <https://tc39.es/ecma262/#sec-typedarray>
fn construct(cx: &mut Cx, args: Args, element: Element) -> JsResult<TypedArray> {
    require_new(cx, args)?;
    let first = args.get(0);
    let length = if first.is_object() { 0 } else { first.to_index(cx, "typed array length")? };
    let shape = cx.shape_from_constructor(subclass_target(args), element.prototype(), element.kind())?;
    if let Some(buffer) = ArrayBuffer::of(first) {
        let (offset, size) = (args.get(1).to_index(cx, "typed array offset")?, element.size());
        if !offset.is_multiple_of(size as u64) {
            return Err(
                cx.range_error(format_args!("start offset of {} should be a multiple of {size}", element.array_name()))
            );
        }
        let count = to_count(cx, args.get(2), "typed array length")?;
        TypedArray::with_shape(cx, shape, buffer, offset, count)
    } else if let Some(source) = TypedArray::of(first) {
        let length = source.valid_length(cx)?;
        let array = TypedArray::zeroed_with_shape(cx, shape, length as u64)?;
        array.copy_from(cx, 0, source).map(|()| array)
    } else if first.is_object() {
        let source = Source::read(cx, first)?;
        let array = TypedArray::zeroed_with_shape(cx, shape, source.length())?;
        source.store_in(cx, array, |_, value, _| Ok(value))
    } else {
        TypedArray::zeroed_with_shape(cx, shape, length)
    }
}

/// What an array is filled from.
#[derive(Clone, Copy)]
enum Source {
    Iterated(List),
    ArrayLike(Object, u64),
}

impl Source {
    fn read(cx: &mut Cx, source: Value) -> JsResult<Source> {
        let Some(method) = source.get_method(cx, key!(@Iterator))? else {
            let object = source.to_object(cx)?;
            return Ok(Source::ArrayLike(object, object.length_of_array_like(cx)?));
        };
        // Iterating a simple array in the builtin way runs no script.
        if let Some(array) = source.cast::<ArrayCell>()
            && cx.realm().is(method, Intrinsic::ArrayValues)
            && array.is_simple(cx)
            && cx.is_intact(Protector::ArrayIteration)
        {
            return Ok(Source::Iterated(List::from_values(cx, array.values())));
        }
        let (iteration, values) = (Iteration::from_method(cx, source, method.into())?, List::new(cx));
        drain(cx, iteration, |cx, value, _| {
            values.push(cx, value);
            Ok(())
        })?;
        Ok(Source::Iterated(values))
    }

    fn length(self) -> u64 {
        match self {
            Source::Iterated(values) => values.len() as u64,
            Source::ArrayLike(_, length) => length,
        }
    }

    fn store_in(
        self,
        cx: &mut Cx,
        array: TypedArray,
        map: impl Fn(&mut Cx, Value, usize) -> JsResult<Value>,
    ) -> JsResult<TypedArray> {
        for index in 0..self.length() as usize {
            cx.poll()?;
            let value = match self {
                Source::Iterated(values) => values.at(index).present().unwrap_or_default(),
                Source::ArrayLike(object, _) => object.get_index(cx, index as u64)?,
            };
            let value = map(cx, value, index)?;
            array.set(cx, index, value)?;
        }
        Ok(array)
    }
}

/// <https://tc39.es/ecma262/#sec-typedarraycreatefromctor>
pub(super) fn create(cx: &mut Cx, constructor: Object, arguments: &[Value]) -> JsResult<TypedArray> {
    let object = constructor.construct(cx, arguments, constructor)?;
    let array = this_array(cx, object.into())?;
    let length = array.valid_length(cx)?;
    match arguments {
        [wanted] if wanted.as_number() > Some(length as f64) => {
            Err(cx.type_error("Derived TypedArray constructor created an array which was too small"))
        }
        _ => Ok(array),
    }
}

impl TypedArray {
    /// The species constructor, unless it is the builtin one of this array's type.
    pub(super) fn custom_species(self, cx: &mut Cx) -> JsResult<Option<Object>> {
        Ok(self
            .object()
            .species_constructor(cx)?
            .filter(|&species| !cx.realm().is(species, self.element().constructor())))
    }

    /// <https://tc39.es/ecma262/#typedarray-species-create>
    pub(super) fn species_create(self, cx: &mut Cx, length: usize) -> JsResult<TypedArray> {
        let Some(species) = self.custom_species(cx)? else {
            return TypedArray::zeroed(cx, self.element(), length as u64);
        };
        let array = create(cx, species, &[length.into()])?;
        self.check_content(cx, array).map(|()| array)
    }
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.from>
#[builtin("from", length = 1)]
fn from(cx: &mut Cx, this: Value, source: Value, mapper: Value, this_arg: Value) -> JsResult<TypedArray> {
    let constructor = require_constructor(cx, this)?;
    let mapper = optional_callback(cx, mapper)?;
    let source = Source::read(cx, source)?;
    let array = create(cx, constructor, &[source.length().into()])?;
    source.store_in(cx, array, |cx, value, index| {
        mapper.map_or(Ok(value), |mapper| mapper.call(cx, this_arg, &[value, index.into()]))
    })
}

/// <https://tc39.es/ecma262/#sec-%typedarray%.of>
#[builtin("of")]
fn of(cx: &mut Cx, this: Value, items: &[Value]) -> JsResult<TypedArray> {
    let constructor = require_constructor(cx, this)?;
    let array = create(cx, constructor, &[items.len().into()])?;
    items.iter().enumerate().try_for_each(|(index, &item)| array.set(cx, index, item)).map(|()| array)
}
