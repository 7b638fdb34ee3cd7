//! The errors that bytecode raises itself.

use propfan_bytecode::Fault;

use crate::ops::THIS_BEFORE_SUPER;
use crate::{Cx, Intrinsic, JsResult, Value};

pub fn new_error(cx: &mut Cx, fault: Value, subject: Value) -> JsResult<Value> {
    let fault = Fault::ALL[fault.as_int32().unwrap_or_default() as usize];
    let class = || subject.as_object().and_then(|class| class.function_name(cx)).unwrap_or_default();
    let subject = subject.describe(cx);
    let message = match fault {
        Fault::AssignToConstant => "Assignment to constant variable.".into(),
        Fault::AssignToCall => "Invalid left-hand side in assignment".into(),
        Fault::DeleteSuper => "Unsupported reference to 'super'".into(),
        Fault::ClassCall => format!("Class constructor {} cannot be invoked without 'new'", class()),
        Fault::SuperCalledTwice => "Super constructor may only be called once".into(),
        Fault::DerivedResult => "Derived constructors may only return object or undefined".into(),
        Fault::SuperNotCalled => THIS_BEFORE_SUPER.into(),
        Fault::Destructure => format!("Cannot destructure '{subject}' as it is {subject}."),
        Fault::IteratorResult => format!("Iterator result {subject} is not an object"),
        Fault::IteratorHasNoThrow => "The iterator does not provide a 'throw' method".into(),
        Fault::PrivateMethodWrite => format!("Private method '{subject}' is not writable"),
        Fault::PrivateWithoutGetter => format!("'{subject}' was defined without a getter"),
        Fault::PrivateWithoutSetter => format!("'{subject}' was defined without a setter"),
        Fault::StaticBrand => format!("Receiver must be class {}", class()),
        Fault::PrivateInPrimitive => format!("Cannot use 'in' operator to search for a private name in {subject}"),
    };
    let prototype = match fault {
        Fault::AssignToCall | Fault::DeleteSuper | Fault::SuperCalledTwice | Fault::SuperNotCalled => {
            Intrinsic::ReferenceErrorPrototype
        }
        _ => Intrinsic::TypeErrorPrototype,
    };
    let caller = cx.frames().nth(1).filter(|_| matches!(fault, Fault::DerivedResult | Fault::SuperNotCalled));
    let realm = caller.and_then(|caller| caller.callee().own_realm()).unwrap_or_else(|| cx.realm());
    cx.in_realm(realm, |cx| Ok(cx.new_error(prototype, &message).into()))
}
