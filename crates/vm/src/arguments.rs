//! Arguments objects that are not mapped to parameters.
//! <https://tc39.es/ecma262/#sec-createunmappedargumentsobject>

use crate::{Array, Attributes, Class, Cx, Frame, Internal, Intrinsic, Kind, Object, Shape, Trace, Tracer, Value, key};

/// Marks an object for `Object.prototype.toString`.
struct Arguments;

impl Trace for Arguments {
    fn trace(&self, _: &mut Tracer<'_>) {}
}

impl Class for Arguments {
    const NAME: &'static str = "Arguments";
}

pub(crate) fn new(cx: &mut Cx, frame: Frame) -> Object {
    let hides_callee = frame
        .closure()
        .is_none_or(|closure| closure.code.template.is_strict() || !closure.code.template.has_simple_parameters());
    let which = if hides_callee { crate::SpecialShape::StrictArguments } else { crate::SpecialShape::SloppyArguments };
    let shape = cx.realm().special_shape(cx, which, |cx| {
        let prototype = cx.intrinsic(Intrinsic::ObjectPrototype);
        let root = Shape::root_for(cx, Some(prototype), Kind::Internal, 0);
        let callee = if hides_callee { Attributes::ACCESSOR } else { Attributes::HIDDEN };
        let keys =
            [(key!("length"), Attributes::HIDDEN), (key!("callee"), callee), (key!(@Iterator), Attributes::HIDDEN)];
        keys.into_iter().fold(root, |shape, (key, attributes)| shape.with_key(cx, key, attributes))
    });
    let callee: Value = if hides_callee { cx.realm().thrower(cx).into() } else { frame.callee().into() };
    let values = [frame.all().len().into(), callee, cx.intrinsic(Intrinsic::ArrayValues).into()];
    let object = Internal::with_shape(cx, shape.root(), Arguments).object();
    object.adopt_shape(cx, shape, &values);
    let elements = Array::from_values(cx, frame.all());
    object.overflow.get().into_iter().for_each(|overflow| overflow.elements.set(cx, Some(elements)));
    object
}
