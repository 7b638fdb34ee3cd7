//! The dispatch loop. A call of an interpreted function goes on in the same loop, so it takes no native stack.

use super::view::{View, execute};
use super::{handler_for, is_interpreted, prepare};
use crate::feedback::Hint;
use crate::operators::{int32_binary, number_binary, satisfies};
use crate::{Cx, Frame, JsResult, Scope, Tier, Value, cache, exact_int32, iterator_open, iterator_step, ops, runtime};
use propfan_bytecode::{BinaryOp, Code, CompareOp, Label, Opcode, Operands, UnaryOp, Word, op};

/// The function's code, if its words are `W`s.
#[inline(always)]
fn code_start<W: Word>(view: View) -> Option<*const W> {
    match &view.body.bytecode().code {
        Code::Narrow(code) => (size_of::<W>() == 2).then_some(code.as_ptr().cast()),
        Code::Wide(code) => (size_of::<W>() == 4).then_some(code.as_ptr().cast()),
    }
}

#[inline(always)]
fn int32_unary(op: UnaryOp, value: i32) -> Option<i32> {
    match op {
        UnaryOp::Increment => value.checked_add(1),
        UnaryOp::Decrement => value.checked_sub(1),
        UnaryOp::ToNumber | UnaryOp::ToNumeric => Some(value),
        UnaryOp::BitNot => Some(!value),
        UnaryOp::Negate => value.checked_neg().filter(|&negated| negated != 0),
    }
}

/// For numbers that are not both int32s.
#[inline(always)]
fn double_binary(op: BinaryOp, left: Value, right: Value, hint: &Hint) -> Option<f64> {
    let is_plain = matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div);
    let (first, second) = left.as_number().zip(right.as_number()).filter(|_| is_plain)?;
    let has_int32 = if left.is_int32() && right.is_int32() { return None } else { left.is_int32() || right.is_int32() };
    hint.add(if has_int32 { Hint::DOUBLE | Hint::INT32 } else { Hint::DOUBLE });
    Some(number_binary(op, first, second))
}

#[inline(always)]
fn int32_compare(op: CompareOp, left: Value, right: Value, hint: &Hint) -> Option<bool> {
    let (left, right) = left.as_int32().zip(right.as_int32())?;
    hint.add(Hint::INT32);
    Some(satisfies(op, Some(left.cmp(&right))))
}

/// Runs until `entry` returns or throws.
pub(super) fn run<W: Word>(cx: &mut Cx, entry: Frame, offset: Label) -> JsResult<Value> {
    let mut view = View::of(entry);
    let mut start = code_start::<W>(view).expect("the caller chose the width");
    let mut pc = start.wrapping_add(offset.0 as usize);
    loop {
        // What the frame's function returns or throws, or what its running instruction throws.
        let outcome: JsResult<Value> = 'frame: loop {
            macro_rules! read {
                ($name:ident) => {{
                    // SAFETY: `pc` is at an instruction, whose opcode has just been matched.
                    unsafe { op::$name::read(pc) }
                }};
            }
            macro_rules! next {
                ($name:ident) => {
                    pc = pc.wrapping_add(op::$name::WORDS)
                };
            }
            macro_rules! branch {
                ($name:ident, $condition:expr, $target:expr) => {
                    if $condition { pc = start.wrapping_add($target.0 as usize) } else { next!($name) }
                };
            }
            // Calls what may throw or look at the stack.
            macro_rules! slow {
                ($call:expr) => {{
                    view.frame.set_site(((pc as usize - start as usize) / size_of::<W>()) as u32);
                    match $call {
                        Ok(value) => value,
                        Err(throw) => break 'frame Err(throw),
                    }
                }};
            }
            // An instruction that falls through, with its operands bound.
            macro_rules! step {
                ($name:ident { $($field:ident),* } => $body:expr) => {{
                    let op::$name { $($field,)* .. } = read!($name);
                    $body;
                    next!($name);
                }};
            }
            macro_rules! binary {
                ($name:ident) => {
                    step!($name { dst, lhs, rhs, hint } => {
                        let (left, right, hint) = (view.get(lhs), view.get(rhs), view.hint(hint));
                        match left.as_int32().zip(right.as_int32()).and_then(|(left, right)| int32_binary(BinaryOp::$name, left, right)) {
                            Some(result) => {
                                hint.add(Hint::INT32);
                                view.set(dst, result);
                            }
                            None if let Some(result) = double_binary(BinaryOp::$name, left, right, hint) => view.set(dst, result),
                            None => view.set(dst, slow!(ops::binary(cx, left, right, hint, BinaryOp::$name))),
                        }
                    })
                };
            }
            macro_rules! compare {
                ($op:ident, $lhs:ident, $rhs:ident, $hint:ident) => {{
                    let (left, right, hint) = (view.get($lhs), view.get($rhs), view.hint($hint));
                    match int32_compare($op, left, right, hint) {
                        Some(result) => result,
                        None => slow!(ops::compare(cx, left, right, hint, $op)) == Value::TRUE,
                    }
                }};
            }
            // Goes on in the callee if it is interpreted here, and otherwise yields what it returns.
            macro_rules! call {
                ($frame:expr) => {{
                    let frame: Frame = $frame;
                    cx.frame = Some(frame);
                    if let Some(code) = frame.closure().map(|closure| closure.code).filter(|&code| is_interpreted(code))
                    {
                        slow!(prepare(cx, frame, code).inspect_err(|_| cx.frame = Some(view.frame)));
                        if let Some(callee_start) = code_start::<W>(View::of(frame)).filter(|_| is_interpreted(code)) {
                            (view, start, pc) = (View::of(frame), callee_start, callee_start);
                            continue 'frame;
                        }
                    }
                    let result = cx.run_entry(frame, frame.callee().entry());
                    cx.frame = Some(view.frame);
                    slow!(result)
                }};
            }

            // SAFETY: `pc` is at an instruction, whose first word is an opcode.
            let opcode = unsafe { std::mem::transmute::<u8, Opcode>(pc.read().unsigned() as u8) };
            match opcode {
                Opcode::Move => step!(Move { dst, src } => view.set(dst, view.get(src))),
                Opcode::Add => binary!(Add),
                Opcode::Sub => binary!(Sub),
                Opcode::Mul => binary!(Mul),
                Opcode::Div => binary!(Div),
                Opcode::Mod => binary!(Mod),
                Opcode::Pow => binary!(Pow),
                Opcode::BitAnd => binary!(BitAnd),
                Opcode::BitOr => binary!(BitOr),
                Opcode::BitXor => binary!(BitXor),
                Opcode::Shl => binary!(Shl),
                Opcode::Sar => binary!(Sar),
                Opcode::Shr => binary!(Shr),
                Opcode::Unary => step!(Unary { dst, op, value, hint } => {
                    let (value, hint) = (view.get(value), view.hint(hint));
                    match value.as_int32().and_then(|value| int32_unary(op, value)) {
                        Some(result) => {
                            hint.add(Hint::INT32);
                            view.set(dst, result);
                        }
                        None => view.set(dst, slow!(ops::unary(cx, value, hint, op))),
                    }
                }),
                Opcode::Compare => {
                    step!(Compare { dst, op, lhs, rhs, when, hint } => view.set(dst, compare!(op, lhs, rhs, hint) == when))
                }
                Opcode::Test => {
                    step!(Test { dst, predicate, value, when } => view.set(dst, view.get(value).test(predicate) == when))
                }
                Opcode::InstanceOf => step!(InstanceOf { dst, value, constructor, site } => {
                    view.set(dst, slow!(ops::instance_of(cx, view.get(value), view.get(constructor), view.site(site))))
                }),

                Opcode::Jump => pc = start.wrapping_add(read!(Jump).target.0 as usize),
                Opcode::Loop => pc = start.wrapping_add(read!(Loop).header.0 as usize),
                Opcode::JumpIf => {
                    let op::JumpIf { value, when, target } = read!(JumpIf);
                    branch!(JumpIf, view.get(value).is_truthy() == when, target);
                }
                Opcode::JumpIfTest => {
                    let op::JumpIfTest { predicate, value, when, target } = read!(JumpIfTest);
                    branch!(JumpIfTest, view.get(value).test(predicate) == when, target);
                }
                Opcode::JumpIfCompare => {
                    let op::JumpIfCompare { op, lhs, rhs, when, hint, target } = read!(JumpIfCompare);
                    branch!(JumpIfCompare, compare!(op, lhs, rhs, hint) == when, target);
                }
                Opcode::Switch => {
                    let op::Switch { value, low, table } = read!(Switch);
                    // Adding zero makes negative zero an int32.
                    let case = view
                        .get(value)
                        .as_number()
                        .and_then(|number| exact_int32(number + 0.0))
                        .zip(view.get(low).as_int32());
                    let table = &view.body.bytecode().jump_tables[table.0 as usize];
                    let target = case.and_then(|(case, low)| table.get(case.wrapping_sub(low) as u32 as usize));
                    branch!(Switch, target.is_some(), target.copied().unwrap_or(Label(0)));
                }
                Opcode::LoopHeader => step!(LoopHeader { weight } => {
                    if cx.is_interrupt_pending() {
                        slow!(cx.poll_from_script());
                    }
                    let code = view.closure().code;
                    code.budget.set(code.budget.get().wrapping_sub_unsigned(weight));
                    if code.budget.get() < 0
                        && let Some(entry) = slow!(cx.budget_spent(view.frame, Tier::Interpreter, Some(Label(view.frame.site()))))
                    {
                        let result = cx.run_entry(view.frame, entry);
                        // The other tier has tried this frame's handlers already.
                        view.frame.set_site(view.body.bytecode().words());
                        break 'frame result;
                    }
                }),
                Opcode::Return => break 'frame Ok(view.get(read!(Return).value)),
                Opcode::Throw => _ = slow!(ops::throw(cx, view.get(read!(Throw).value))),
                Opcode::Catch => step!(Catch { dst, hint } => view.set(dst, ops::catch(cx, view.hint(hint)))),

                Opcode::ClosureScope => step!(ClosureScope { dst } => view.set(dst, view.closure().scope.get())),
                Opcode::NewScope => {
                    step!(NewScope { dst, parent, size, fill } => view.set(dst, Scope::new(cx, view.get(parent), size, view.get(fill))))
                }
                Opcode::GetScoped => {
                    step!(GetScoped { dst, scope, slot } => view.set(dst, View::variable(view.get(scope), slot).get()))
                }
                Opcode::SetScoped => {
                    step!(SetScoped { scope, slot, value } => View::variable(view.get(scope), slot).set(cx, view.get(value)))
                }
                Opcode::GetOuter => {
                    step!(GetOuter { dst, depth, slot } => view.set(dst, view.outer(depth, slot).get()))
                }
                Opcode::SetOuter => {
                    step!(SetOuter { depth, slot, value } => view.outer(depth, slot).set(cx, view.get(value)))
                }
                Opcode::CheckInitialized => step!(CheckInitialized { value, name } => {
                    if view.get(value).is_hole() {
                        slow!(ops::check_initialized(cx, Value::HOLE, view.get(name)));
                    }
                }),

                Opcode::GetGlobal => {
                    step!(GetGlobal { dst, cache } => view.set(dst, slow!(cache::get_global(cx, view.cache(cache)))))
                }
                Opcode::SetGlobal => {
                    step!(SetGlobal { value, cache } => slow!(cache::set_global(cx, view.get(value), view.cache(cache))))
                }
                Opcode::GetNamed => step!(GetNamed { dst, object, cache } => {
                    let (object, cache) = (view.get(object), view.cache(cache));
                    match cache.inline_field(object) {
                        Some(field) => view.set(dst, field.get()),
                        None => view.set(dst, slow!(cache::get_named(cx, object, cache))),
                    }
                }),
                Opcode::SetNamed => step!(SetNamed { object, value, cache } => {
                    let (object, value, cache) = (view.get(object), view.get(value), view.cache(cache));
                    match cache.inline_field(object) {
                        Some(field) => field.set(cx, value),
                        None => _ = slow!(cache::set_named(cx, object, value, cache)),
                    }
                }),
                Opcode::GetSuper => step!(GetSuper { dst, object, receiver, cache } => {
                    view.set(dst, slow!(cache::get_super(cx, view.get(object), view.get(receiver), view.cache(cache))))
                }),
                Opcode::GetKeyed => step!(GetKeyed { dst, object, key, cache } => {
                    view.set(dst, slow!(cache::get_keyed(cx, view.get(object), view.get(key), view.cache(cache))))
                }),
                Opcode::SetKeyed => step!(SetKeyed { object, key, value, cache } => {
                    slow!(cache::set_keyed(cx, view.get(object), view.get(key), view.get(value), view.cache(cache)))
                }),

                Opcode::Call => step!(Call { dst, callee, this, arguments, site } => {
                    let callee = slow!(ops::callable(cx, view.get(callee), view.site(site)));
                    let result = call!(view.push(callee, Value::UNDEFINED, view.get(this), arguments));
                    view.set(dst, result)
                }),
                Opcode::Construct => step!(Construct { dst, callee, new_target, arguments, site } => {
                    let (callee, new_target) = (view.get(callee), view.get(new_target));
                    let this = slow!(ops::prepare_construct(cx, callee, new_target, view.site(site)));
                    let callee = slow!(callee.to_callable(cx));
                    let result = call!(view.push(callee, new_target, this, arguments));
                    view.set(dst, if result.is_object() { result } else { this })
                }),
                Opcode::Runtime => step!(Runtime { dst, function, arguments } => {
                    let list = view.body.bytecode().list(arguments);
                    let [a, b, c, d] = [0, 1, 2, 3].map(|index| list.get(index).map_or(Value::UNDEFINED, |&src| view.get(src)));
                    view.set(dst, slow!(runtime::implementation(function)(cx, a, b, c, d)))
                }),
                Opcode::CoerceThis => {
                    step!(CoerceThis { dst, hint } => view.set(dst, slow!(ops::coerce_this(cx, view.frame.this(), view.hint(hint)))))
                }
                Opcode::ArgumentCount => step!(ArgumentCount { dst } => view.set(dst, view.frame.all().len())),
                Opcode::IteratorOpen => {
                    step!(IteratorOpen { dst, iterable, hint } => view.set(dst, slow!(iterator_open(cx, view.get(iterable), view.hint(hint)))))
                }
                Opcode::IteratorStep => step!(IteratorStep { dst, iterator, index, hint } => {
                    view.set(dst, slow!(iterator_step(cx, view.get(iterator), view.get(index), view.hint(hint))))
                }),
                Opcode::NewObject
                | Opcode::NewArray
                | Opcode::NewConstArray
                | Opcode::NewClosure
                | Opcode::NewArguments
                | Opcode::NewRest
                | Opcode::GetImport
                | Opcode::GetArgument
                | Opcode::IndexArguments
                | Opcode::CallForward
                | Opcode::ConstructForward
                | Opcode::SaveRegisters
                | Opcode::RestoreRegisters => {
                    slow!(execute(cx, view.frame));
                    pc = pc.wrapping_add(opcode.words());
                }
            }
        };
        // Leaves frames until one can go on.
        loop {
            if let Some(handler) = outcome.is_err().then(|| handler_for(cx, view.frame).ok()).flatten() {
                cx.frame = Some(view.frame);
                pc = start.wrapping_add(handler.0 as usize);
                break;
            }
            let Some(caller) = view.frame.caller().filter(|_| view.frame != entry) else { return outcome };
            let this = view.frame.this();
            view = View::of(caller);
            start = code_start::<W>(view).unwrap_or(start);
            pc = start.wrapping_add(caller.site() as usize);
            cx.frame = Some(caller);
            if let Ok(result) = outcome {
                // SAFETY: the caller stopped at a `Call` or a `Construct`, which have the same length and start alike.
                let (opcode, call) = unsafe { (pc.read().unsigned(), op::Call::read(pc)) };
                view.set(
                    call.dst,
                    if opcode == Opcode::Construct as u32 && !result.is_object() { this } else { result },
                );
                pc = pc.wrapping_add(op::Call::WORDS);
                break;
            }
        }
    }
}
