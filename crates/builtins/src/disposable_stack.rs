//! `DisposableStack` and `AsyncDisposableStack`. <https://tc39.es/ecma262/#sec-disposablestack-objects>

use propfan_vm::*;

/// None once the stack has been disposed of or moved.
#[derive(Trace)]
struct Stack<const ASYNC: bool>(Field<Option<Resources>>);

impl<const ASYNC: bool> Class for Stack<ASYNC> {
    const NAME: &'static str = if ASYNC { "AsyncDisposableStack" } else { "DisposableStack" };
}

impl<const ASYNC: bool> Stack<ASYNC> {
    const PROTOTYPE: Intrinsic =
        if ASYNC { Intrinsic::AsyncDisposableStackPrototype } else { Intrinsic::DisposableStackPrototype };
    const CONSTRUCT: NativeSpec =
        NativeSpec { is_constructor: true, ..NativeSpec::new(Self::NAME, 0, Self::construct) };
    const DISPOSE: &'static str = if ASYNC { "disposeAsync" } else { "dispose" };

    /// `dispose` is the method that has a name and a symbol.
    const fn members(constructor: Intrinsic, dispose: Intrinsic, symbol: WellKnown) -> [Member; 9] {
        [
            Member::link("constructor", constructor),
            Member::method(const { &NativeSpec::new("adopt", 2, Self::adopt) }),
            Member::method(const { &NativeSpec::new("defer", 1, Self::defer) }),
            Member::link(Self::DISPOSE, dispose),
            Member::getter(const { &NativeSpec::new("get disposed", 0, Self::disposed) }),
            Member::method(const { &NativeSpec::new("move", 0, Self::move_out) }),
            Member::method(const { &NativeSpec::new("use", 1, Self::add) }),
            Member::link(Self::DISPOSE, dispose).under(symbol),
            Member::to_string_tag(Self::NAME),
        ]
    }

    fn of(cx: &mut Cx, this: Value) -> JsResult<Gc<Internal<Self>>> {
        this.cast().ok_or_else(|| cx.type_error(format_args!("{} is not a {}", this.describe(cx), Self::NAME)))
    }

    fn resources(cx: &mut Cx, this: Value) -> JsResult<Resources> {
        Self::of(cx, this)?
            .0
            .get()
            .ok_or_else(|| cx.reference_error(format_args!("This {} has already been disposed", Self::NAME)))
    }

    fn take(cx: &mut Cx, this: Value) -> JsResult<Option<Resources>> {
        let stack = Self::of(cx, this)?;
        Ok(stack.0.get().inspect(|_| stack.0.set(cx, None)))
    }

    fn add_callback(cx: &mut Cx, this: Value, callback: Value, argument: Option<Value>) -> JsResult<Value> {
        let (resources, callback) = (Self::resources(cx, this)?, callback.to_callable(cx)?);
        resources.push(
            cx,
            Value::UNDEFINED,
            Some(callback),
            argument,
            if ASYNC { Disposal::Async } else { Disposal::Sync },
        );
        Ok(argument.unwrap_or_default())
    }

    extern "C" fn construct(cx: &mut Cx, args: Args) -> JsResult<Value> {
        if args.new_target().is_none() {
            return Err(cx.type_error(format_args!("Constructor {} requires 'new'", Self::NAME)));
        }
        let (shape, resources) =
            (cx.shape_from_constructor(args.new_target(), Self::PROTOTYPE, Kind::Internal)?, Resources::create(cx));
        Ok(Internal::with_shape(cx, shape, Self(Some(resources).into())).into())
    }

    extern "C" fn adopt(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Self::add_callback(cx, args.this(), args.get(1), Some(args.get(0)))
    }

    extern "C" fn defer(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Self::add_callback(cx, args.this(), args.get(0), None)
    }

    extern "C" fn disposed(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Ok(Self::of(cx, args.this())?.0.get().is_none().into())
    }

    extern "C" fn move_out(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Self::resources(cx, args.this())?;
        let resources = Self::take(cx, args.this())?;
        Ok(Internal::new(cx, Self::PROTOTYPE, Self(resources.into())).into())
    }

    extern "C" fn add(cx: &mut Cx, args: Args) -> JsResult<Value> {
        Self::resources(cx, args.this())?.add(cx, args.get(0), ASYNC).map(|()| args.get(0))
    }
}

pub fn spec(intrinsic: Intrinsic) -> Option<&'static ObjectSpec> {
    Some(match intrinsic {
        Intrinsic::DisposableStack => &CONSTRUCTOR,
        Intrinsic::DisposableStackPrototype => &PROTOTYPE,
        Intrinsic::DisposeStack => &DISPOSE_FUNCTION,
        Intrinsic::AsyncDisposableStack => &ASYNC_CONSTRUCTOR,
        Intrinsic::AsyncDisposableStackPrototype => &ASYNC_PROTOTYPE,
        Intrinsic::DisposeAsyncStack => &DISPOSE_ASYNC_FUNCTION,
        _ => return None,
    })
}

static CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&Stack::<false>::CONSTRUCT, &[Member::prototype(Stack::<false>::PROTOTYPE)]);
static ASYNC_CONSTRUCTOR: ObjectSpec =
    ObjectSpec::function(&Stack::<true>::CONSTRUCT, &[Member::prototype(Stack::<true>::PROTOTYPE)]);
static PROTOTYPE: ObjectSpec = ObjectSpec::plain(&Stack::<false>::members(
    Intrinsic::DisposableStack,
    Intrinsic::DisposeStack,
    WellKnown::Dispose,
));
static ASYNC_PROTOTYPE: ObjectSpec = ObjectSpec::plain(&Stack::<true>::members(
    Intrinsic::AsyncDisposableStack,
    Intrinsic::DisposeAsyncStack,
    WellKnown::AsyncDispose,
));
static DISPOSE_FUNCTION: ObjectSpec = ObjectSpec::function(&DISPOSE, &[]);
static DISPOSE_ASYNC_FUNCTION: ObjectSpec = ObjectSpec::function(&DISPOSE_ASYNC, &[]);

#[builtin("dispose")]
fn dispose(cx: &mut Cx, this: Value) -> JsResult<Value> {
    let Some(resources) = Stack::<false>::take(cx, this)? else { return Ok(Value::UNDEFINED) };
    resources.dispose(cx)?;
    resources.throw_kept_error(cx)
}

#[builtin("disposeAsync")]
fn dispose_async(cx: &mut Cx, this: Value) -> JsResult<Promise> {
    Promise::driven(cx, |cx, promise| match Stack::<true>::take(cx, this)? {
        Some(resources) => keep_disposing(cx, [promise.into(), resources.into(), this], Ok(Value::UNDEFINED)),
        None => promise.settle(cx, Ok(Value::UNDEFINED)),
    })
}

fn keep_disposing(cx: &mut Cx, data: [Value; 3], mut outcome: Outcome) -> JsResult<()> {
    let (promise, resources): (Promise, Resources) = (trusted(data[0]), trusted(data[1]));
    loop {
        if let Err(error) = outcome {
            resources.keep_error(cx, error);
        }
        let Some(pending) = resources.dispose(cx)? else { break };
        match Promise::coerce(cx, pending) {
            Ok(pending) => {
                pending.when_settled(cx, keep_disposing, data);
                return Ok(());
            }
            Err(throw) => outcome = Err(cx.catch(throw)?),
        }
    }
    let result = resources.throw_kept_error(cx);
    let outcome = cx.outcome(result)?;
    promise.settle(cx, outcome)
}
