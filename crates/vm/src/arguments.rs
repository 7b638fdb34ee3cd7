//! Arguments objects that are not mapped to parameters: plain objects with a flag, and their properties inline.
//! <https://tc39.es/ecma262/#sec-createunmappedargumentsobject>

use crate::{Array, Attributes, Cx, Frame, FunctionCode, Intrinsic, Kind, Object, Shape, SpecialShape, Value, key};

/// In the header of a plain object.
pub const ARGUMENTS: u8 = 2;

/// What a function's arguments objects share. Their slots are `length`, `callee` and the iterator.
pub struct Layout {
    pub shape: Shape,
    /// What stands for the callee, if that is hidden.
    pub thrower: Option<Value>,
    pub iterator: Value,
}

impl Layout {
    #[inline]
    pub fn of(cx: &mut Cx, code: FunctionCode) -> Layout {
        let (realm, hides_callee) = (code.realm, code.template.is_strict() || !code.template.has_simple_parameters());
        let which = if hides_callee { SpecialShape::StrictArguments } else { SpecialShape::SloppyArguments };
        let shape = realm.special_shape(cx, which, |cx| {
            let callee = if hides_callee { Attributes::ACCESSOR } else { Attributes::HIDDEN };
            let keys =
                [(key!("length"), Attributes::HIDDEN), (key!("callee"), callee), (key!(@Iterator), Attributes::HIDDEN)];
            let prototype = realm.intrinsic(cx, Intrinsic::ObjectPrototype);
            let root = Shape::root_for(cx, Some(prototype), Kind::Plain, keys.len() as u8);
            keys.into_iter().fold(root, |shape, (key, attributes)| shape.with_key(cx, key, attributes))
        });
        let thrower = hides_callee.then(|| realm.thrower(cx).into());
        Layout { shape, thrower, iterator: realm.intrinsic(cx, Intrinsic::ArrayValues).into() }
    }
}

pub(crate) fn new(cx: &mut Cx, frame: Frame) -> Object {
    let Layout { shape, thrower, iterator } = Layout::of(cx, frame.closure().expect("only closures have one").code);
    let elements = Array::from_values(cx, frame.all());
    let object =
        Object::with_shape(cx, shape, &[frame.all().len().into(), thrower.unwrap_or(frame.callee().into()), iterator]);
    object.header().add_flags(ARGUMENTS);
    object.adopt_elements(cx, elements);
    object
}
