//! The protocol's `Runtime` domain: evaluating, and calling.

use propfan_bytecode::{Source, compile_script};
use propfan_vm::{Cx, FunctionCode, Internal, Intrinsic, JsResult, JsString, List, Outcome, PromiseData, Value};
use serde_json::{Value as Json, json};

use super::frames::PausedFrame;
use super::objects::{self, Style};
use super::{Reply, console, serve_while, session};

const AWAITED: &str = "(awaited)";

/// A request that is answered when a promise settles.
pub struct Awaited {
    id: Json,
    promise: Json,
    params: Json,
}

/// A script that is being stopped has thrown `undefined`.
pub fn caught(cx: &mut Cx, result: JsResult<Value>) -> Outcome {
    cx.outcome(result).unwrap_or(Err(Value::UNDEFINED))
}

/// As a direct `eval` in the frame would, or else as a script.
pub fn evaluate(cx: &mut Cx, text: &str, frame: Option<&PausedFrame>) -> Outcome {
    let result = if let Some(frame) = frame {
        let (text, scope) = (JsString::from_utf8(cx, text), frame.scope(cx));
        propfan_vm::runtime::perform_eval(cx, text.into(), Some(frame.template.source()), frame.site().as_ref(), scope)
    } else {
        let (source, global) = (Source::evaluated(text.into(), None), cx.global());
        compile_script(&source, cx.native_limit).map_err(|error| cx.compile_error(&source, &error)).and_then(
            |template| {
                FunctionCode::new(cx, cx.realm(), template).closure(cx, Value::UNDEFINED).object().call(
                    cx,
                    global.into(),
                    &[],
                )
            },
        )
    };
    caught(cx, result)
}

pub fn evaluate_request(cx: &mut Cx, params: &Json, frame: Option<&PausedFrame>) -> Outcome {
    let text = params["expression"].as_str().unwrap_or_default();
    // A console evaluates as one types, which must change nothing. Only a path of names is taken to be that harmless.
    if params["throwOnSideEffect"] == true && !text.trim().chars().all(|it| it.is_alphanumeric() || "$_.#".contains(it))
    {
        return Err(cx.new_error(Intrinsic::EvalErrorPrototype, &"Possible side-effect in debug-evaluate").into());
    }
    evaluate(cx, text, frame)
}

pub fn result(cx: &mut Cx, outcome: Outcome, params: &Json) -> Json {
    let (Ok(value) | Err(value)) = outcome;
    let style = Style::of(params);
    let remote = objects::describe(cx, value, &Style { is_by_value: style.is_by_value && outcome.is_ok(), ..style });
    let details =
        json!({ "exceptionId": 1, "text": "Uncaught", "lineNumber": 0, "columnNumber": 0, "exception": remote });
    if outcome.is_ok() { json!({ "result": remote }) } else { json!({ "result": remote, "exceptionDetails": details }) }
}

/// The result now, unless it `awaits` a promise that is pending.
fn conclude(cx: &mut Cx, outcome: Outcome, awaits: bool, id: &Json, params: &Json) -> Json {
    let Some(promise) = outcome.ok().and_then(Value::cast::<Internal<PromiseData>>).filter(|_| awaits) else {
        return result(cx, outcome, params);
    };
    promise.mark_handled();
    if let Some(outcome) = promise.result() {
        return result(cx, outcome, params);
    }
    let serve: propfan_vm::Handler = |cx, _, _| {
        serve_while(cx, |_| false);
        Ok(())
    };
    promise.when_settled(cx, serve, [Value::UNDEFINED; 3]);
    let promise = session(cx).objects.hold(promise.into(), AWAITED, None);
    session(cx).awaited.push(Awaited { id: id.clone(), promise, params: params.clone() });
    Json::Null
}

pub fn answer_awaited(cx: &mut Cx) {
    for awaited in std::mem::take(&mut session(cx).awaited) {
        let promise =
            objects::find(cx, &awaited.promise).ok().and_then(|(promise, _)| promise.cast::<Internal<PromiseData>>());
        let Some(outcome) = promise.and_then(|promise| promise.result()) else {
            session(cx).awaited.push(awaited);
            continue;
        };
        let message = json!({ "id": awaited.id, "result": result(cx, outcome, &awaited.params) });
        session(cx).objects.remove(objects::number_of(&awaited.promise));
        session(cx).send(&message);
    }
}

fn evaluate_globally(cx: &mut Cx, id: &Json, params: &Json) -> Json {
    let text = params["expression"].as_str().unwrap_or_default();
    let parses = |text: &str| compile_script(&Source::evaluated(text.into(), None), cx.native_limit).is_ok();
    let wrapped = format!("(async () => ({}\n))()", text.trim_end().trim_end_matches(';'));
    let has_await = params["replMode"] == true
        && params["throwOnSideEffect"] != true
        && !parses(text)
        && parses(&wrapped)
        && text.contains("await");
    let outcome = if has_await { evaluate(cx, &wrapped, None) } else { evaluate_request(cx, params, None) };
    conclude(cx, outcome, has_await || params["awaitPromise"] == true, id, params)
}

fn call_function(cx: &mut Cx, id: &Json, params: &Json) -> Reply {
    let (this, group) =
        params.get("objectId").map_or(Ok((Value::UNDEFINED, String::new())), |id| objects::find(cx, id))?;
    let (arguments, mut params) = (List::new(cx), params.clone());
    for argument in params["arguments"].as_array().into_iter().flatten() {
        let value = objects::argument(cx, argument)?;
        arguments.push(cx, value);
    }
    let outcome = evaluate(cx, &format!("({}\n)", params["functionDeclaration"].as_str().unwrap_or_default()), None)
        .and_then(|function| {
            let result = function.call(cx, this, arguments.values());
            caught(cx, result)
        });
    params.as_object_mut().ok_or("Invalid parameters")?.entry("objectGroup").or_insert(group.into());
    Ok(conclude(cx, outcome, params["awaitPromise"] == true, id, &params))
}

pub fn call(cx: &mut Cx, method: &str, id: &Json, params: &Json) -> Option<Reply> {
    let mut reply = json!({});
    match method {
        "enable" if !std::mem::replace(&mut session(cx).has_runtime, true) => {
            let context =
                json!({ "id": 1, "origin": "", "name": "propfan", "uniqueId": "1", "auxData": { "isDefault": true } });
            session(cx).notify("Runtime.executionContextCreated", json!({ "context": context }));
            console::replay(session(cx));
        }
        "disable" => session(cx).has_runtime = false,
        "runIfWaitingForDebugger" => session(cx).is_waiting = false,
        "evaluate" => reply = evaluate_globally(cx, id, params),
        "callFunctionOn" => return Some(call_function(cx, id, params)),
        "awaitPromise" => {
            return Some(
                objects::find(cx, &params["promiseObjectId"]).map(|(it, _)| conclude(cx, Ok(it), true, id, params)),
            );
        }
        "getProperties" => return Some(objects::properties(cx, params)),
        "releaseObject" => session(cx).objects.remove(objects::number_of(&params["objectId"])),
        "releaseObjectGroup" => session(cx).objects.release(|group| params["objectGroup"] == group),
        "discardConsoleEntries" => {
            session(cx).console.clear();
            session(cx).objects.release(|group| group == console::GROUP);
        }
        // A console asks this of each entry, to know whether it is complete.
        "compileScript" => {
            let source = Source::evaluated(params["expression"].as_str().unwrap_or_default().into(), None);
            let outcome = compile_script(&source, cx.native_limit)
                .map(|_| Value::UNDEFINED)
                .map_err(|error| cx.compile_error(&source, &error));
            if let thrown @ Err(_) = caught(cx, outcome) {
                reply = result(cx, thrown, params);
            }
        }
        "globalLexicalScopeNames" => {
            let shape = cx.realm().lexicals(cx).shape(cx);
            reply["names"] = shape.entries().map(|(_, entry)| entry.key.to_string()).collect();
        }
        "getIsolateId" => reply["id"] = std::process::id().to_string().into(),
        "getHeapUsage" => {
            let heap = cx.heap.statistics();
            reply = json!({ "usedSize": heap.used, "totalSize": heap.committed.max(heap.used) });
        }
        _ => return None,
    }
    Some(Ok(reply))
}
