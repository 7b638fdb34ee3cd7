//! <https://tc39.es/ecma402/#segmenter-objects>

use crate::negotiation::Resolved;
use crate::service::{Record, Service, receiver};
use icu_segmenter::{GraphemeClusterSegmenter, SentenceSegmenter, WordSegmenter};
use propfan_builtins::common::this_as;
use propfan_builtins::{Options, native};
use propfan_vm::{
    Args, Attributes, Base, Class, Cx, Field, Gc, Internal, Intrinsic, JsResult, JsString, Member, Object, ObjectSpec,
    Trace, Tracer, Value, WellKnown, key,
};
use std::cell::Cell;

pub struct Segmenter {
    locale: Resolved,
    granularity: &'static str,
}

impl Service for Segmenter {
    const NAME: &'static str = "Intl.Segmenter";
    const PROTOTYPE: Intrinsic = Intrinsic::SegmenterPrototype;

    fn create(cx: &mut Cx, locales: Value, options: Value) -> JsResult<Self> {
        let (locale, options) = Resolved::new(cx, locales, options, Options::require)?;
        Ok(Segmenter { locale, granularity: options.one_of(cx, "granularity", &["grapheme", "word", "sentence"])? })
    }

    fn resolved_options(&self, out: &mut Record<'_>) {
        out.text("locale", &*self.locale.tag()).text("granularity", self.granularity);
    }
}

/// Where a segment ends and, if it is of words, whether it is like one.
type End = (u32, Option<bool>);

struct Segments {
    input: Field<JsString>,
    /// The first is the start of the text.
    ends: Vec<End>,
}

impl Trace for Segments {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.input.trace(tracer);
        tracer.external_bytes(size_of_val(&self.ends[..]));
    }
}

impl Class for Segments {
    const NAME: &'static str = "%Segments%";
}

impl Segments {
    /// The one that ends at `ends[index]`.
    fn describe(&self, cx: &mut Cx, index: usize) -> Option<Value> {
        let (&(end, is_word_like), start) = (self.ends.get(index)?, self.ends[index - 1].0);
        let (input, object) = (self.input.get(), Object::new(cx));
        let segment = input.substring(cx, start as usize..end as usize);
        let name = propfan_vm::PropertyKey::from_utf8(cx, "segment");
        object.put(cx, name, segment, Attributes::DEFAULT);
        object.put(cx, key!("index"), start, Attributes::DEFAULT);
        object.put(cx, key!("input"), input, Attributes::DEFAULT);
        if let Some(is_word_like) = is_word_like {
            let name = propfan_vm::PropertyKey::from_utf8(cx, "isWordLike");
            object.put(cx, name, is_word_like, Attributes::DEFAULT);
        }
        Some(object.into())
    }
}

#[derive(Trace)]
struct SegmentIterator {
    segments: Field<Gc<Internal<Segments>>>,
    #[trace(skip)]
    next: Cell<usize>,
}

impl Class for SegmentIterator {
    const NAME: &'static str = "%SegmentIterator%";
}

pub static CONSTRUCTOR: ObjectSpec = constructor!(Segmenter, 0);

pub static PROTOTYPE: ObjectSpec = prototype!(Segmenter, [native!("segment", 1, segment)]);

pub static SEGMENTS_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&[
    native!("containing", 1, containing),
    native!("[Symbol.iterator]", 0, iterate).under(WellKnown::Iterator),
]);

pub static ITERATOR_PROTOTYPE: ObjectSpec = ObjectSpec {
    base: Base::Plain(Some(Intrinsic::IteratorPrototype)),
    members: &[native!("next", 0, next), Member::to_string_tag("Segmenter String Iterator")],
};

fn segment(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (this, input) = (receiver::<Segmenter>(cx, args.this())?, args.get(0).to_js_string(cx)?);
    let (units, plain): (Vec<u16>, _) = (input.chars(cx).units().collect(), |end: usize| (end as u32, None));
    let ends = match this.granularity {
        "grapheme" => GraphemeClusterSegmenter::new().segment_utf16(&units).map(plain).collect(),
        "sentence" => SentenceSegmenter::new(Default::default()).segment_utf16(&units).map(plain).collect(),
        _ => (WordSegmenter::new_dictionary(Default::default()).segment_utf16(&units).iter_with_word_type())
            .map(|(end, kind)| (end as u32, Some(kind.is_word_like())))
            .collect(),
    };
    Ok(Internal::new(cx, Intrinsic::SegmentsPrototype, Segments { input: input.into(), ends }).into())
}

fn containing(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let (this, at) = (this_as::<Segments>(cx, args.this())?, args.get(0).to_integer_or_infinity(cx)?);
    let index = this.ends.partition_point(|end| f64::from(end.0) <= at);
    Ok((index > 0).then(|| this.describe(cx, index)).flatten().unwrap_or(Value::UNDEFINED))
}

fn iterate(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let iterator = SegmentIterator { segments: this_as::<Segments>(cx, args.this())?.into(), next: 1.into() };
    Ok(Internal::new(cx, Intrinsic::SegmentIteratorPrototype, iterator).into())
}

fn next(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let this = this_as::<SegmentIterator>(cx, args.this())?;
    let segment = this.segments.get().describe(cx, this.next.replace(this.next.get() + 1));
    Ok(cx.iterator_result(segment.unwrap_or(Value::UNDEFINED), segment.is_none()).into())
}
