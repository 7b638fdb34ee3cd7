//! The builtin objects that each realm has one of.

macro_rules! intrinsics {
    ($($name:ident)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Intrinsic { $($name,)* }

        impl Intrinsic {
            pub const ALL: &[Intrinsic] = &[$(Intrinsic::$name,)*];
        }
    };
}

intrinsics! {
    Global Eval ThrowTypeError

    Object ObjectPrototype Function FunctionPrototype Boolean BooleanPrototype Symbol SymbolPrototype
    Reflect Proxy

    Error ErrorPrototype EvalError EvalErrorPrototype RangeError RangeErrorPrototype
    ReferenceError ReferenceErrorPrototype SyntaxError SyntaxErrorPrototype TypeError TypeErrorPrototype
    UriError UriErrorPrototype AggregateError AggregateErrorPrototype SuppressedError SuppressedErrorPrototype CallSitePrototype

    Array ArrayPrototype ArrayValues ArrayToString ArrayIteratorPrototype
    Iterator IteratorPrototype IteratorHelperPrototype WrapForValidIteratorPrototype

    Number NumberPrototype ParseFloat ParseInt BigInt BigIntPrototype Math Date DatePrototype Json
    String StringPrototype StringTrimStart StringTrimEnd StringIteratorPrototype
    RegExp RegExpPrototype RegExpStringIteratorPrototype

    Map MapPrototype MapIteratorPrototype Set SetPrototype SetIteratorPrototype
    MapEntries SetValues TypedArrayValues DateToUtcString
    WeakMap WeakMapPrototype WeakSet WeakSetPrototype WeakRef WeakRefPrototype
    FinalizationRegistry FinalizationRegistryPrototype

    ArrayBuffer ArrayBufferPrototype SharedArrayBuffer SharedArrayBufferPrototype DataView DataViewPrototype Atomics
    TypedArray TypedArrayPrototype
    Int8Array Int8ArrayPrototype Uint8Array Uint8ArrayPrototype Uint8ClampedArray Uint8ClampedArrayPrototype
    Int16Array Int16ArrayPrototype Uint16Array Uint16ArrayPrototype
    Int32Array Int32ArrayPrototype Uint32Array Uint32ArrayPrototype
    Float16Array Float16ArrayPrototype Float32Array Float32ArrayPrototype Float64Array Float64ArrayPrototype
    BigInt64Array BigInt64ArrayPrototype BigUint64Array BigUint64ArrayPrototype

    Promise PromisePrototype
    GeneratorFunction GeneratorFunctionPrototype GeneratorPrototype AsyncFunction AsyncFunctionPrototype
    AsyncGeneratorFunction AsyncGeneratorFunctionPrototype AsyncGeneratorPrototype
    AsyncIteratorPrototype AsyncFromSyncIteratorPrototype
    DisposableStack DisposableStackPrototype AsyncDisposableStack AsyncDisposableStackPrototype
    DisposeStack DisposeAsyncStack

    // The rest belong to optional crates.
    WebAssembly WasmModule WasmModulePrototype WasmInstance WasmInstancePrototype
    WasmMemory WasmMemoryPrototype WasmTable WasmTablePrototype WasmGlobal WasmGlobalPrototype
    WasmTag WasmTagPrototype WasmJsTag WasmException WasmExceptionPrototype
    CompileError CompileErrorPrototype LinkError LinkErrorPrototype RuntimeError RuntimeErrorPrototype

    Temporal TemporalNow Duration DurationPrototype Instant InstantPrototype PlainDate PlainDatePrototype
    PlainDateTime PlainDateTimePrototype PlainMonthDay PlainMonthDayPrototype PlainTime PlainTimePrototype
    PlainYearMonth PlainYearMonthPrototype ZonedDateTime ZonedDateTimePrototype

    Intl Collator CollatorPrototype DateTimeFormat DateTimeFormatPrototype DisplayNames DisplayNamesPrototype
    DurationFormat DurationFormatPrototype ListFormat ListFormatPrototype Locale LocalePrototype
    NumberFormat NumberFormatPrototype PluralRules PluralRulesPrototype RelativeTimeFormat RelativeTimeFormatPrototype
    Segmenter SegmenterPrototype SegmentsPrototype SegmentIteratorPrototype
}
