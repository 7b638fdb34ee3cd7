//! The protocol's `Debugger` domain: breakpoints, stepping and pauses.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use propfan_bytecode::{DebugPoint, Detail, PointKind, Source};
use propfan_vm::{Cx, Frame, Intrinsic, JsString, PropertyKey, Root, StackFrame, Value};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};

use super::frames::{self, PausedFrame};
use super::objects::{self, Style};
use super::{Reply, Session, console, runtime, scripts, serve_while, session};

/// A deeper stack is cut short.
const MAX_FRAMES: usize = 200;
/// The native stack that a pause needs, for the debugger's own calls.
const PAUSE_ROOM: usize = 256 << 10;

/// Where to pause next, beside breakpoints. Frames are told by their addresses, which are lower for deeper ones.
#[derive(Clone, Copy, PartialEq, Default)]
pub enum Step {
    #[default]
    Nowhere,
    /// With the reason to give.
    Anywhere(&'static str),
    /// In this frame or further out.
    Over(usize),
    /// Once this frame has returned; in the frame at the second address or further out, if it had such a caller.
    Out(usize, Option<usize>),
    /// When the async function that is being stepped through goes on, which `Debugger::coroutine` names.
    Resumed,
}

#[derive(Default)]
pub struct Debugger {
    pub is_enabled: bool,
    pub step: Step,
    coroutine: Root<Value>,
    /// What each was set with, by id.
    breakpoints: BTreeMap<String, Json>,
    /// The ids at each point, by source, position, and whether it is a return.
    armed: FxHashMap<(*const Source, u32, bool), Vec<String>>,
    are_inactive: bool,
    skips_all: bool,
    pauses_on_caught: bool,
    pauses_on_uncaught: bool,
    last_thrown: Root<Value>,
    paused: Option<Vec<PausedFrame>>,
}

impl Debugger {
    pub fn trace(&self, tracer: &mut propfan_vm::Tracer<'_>) {
        [&self.coroutine, &self.last_thrown].iter().for_each(|root| root.trace(tracer));
    }
}

pub fn disable(session: &mut Session) {
    (session.debugger, session.scripts.announced) = Default::default();
}

#[inline]
pub fn reached(cx: &mut Cx, point: DebugPoint, frame: Frame, scope: Value, value: Value) {
    let Some(code) = frame.closure().map(|closure| closure.code) else { return };
    let session = session(cx);
    session.calls.note(frame, code.address(), point, scope);
    let (debugger, place) =
        (&session.debugger, (Arc::as_ptr(code.template.source()), point.position, point.kind == PointKind::Return));
    let may_pause =
        debugger.step != Step::Nowhere || point.kind == PointKind::Debugger || debugger.armed.contains_key(&place);
    if (may_pause || session.attention.load(Relaxed)) && !session.is_serving && has_room(cx) {
        consider_pausing(cx, point, frame.address(), place, value);
    }
}

fn has_room(cx: &Cx) -> bool {
    propfan_heap::native_stack_pointer() > cx.native_limit + PAUSE_ROOM
}

#[cold]
fn consider_pausing(cx: &mut Cx, point: DebugPoint, frame: usize, place: (*const Source, u32, bool), value: Value) {
    if session(cx).attention.swap(false, Relaxed) {
        console::install(cx);
        serve_while(cx, |_| false);
    }
    let debugger = &mut session(cx).debugger;
    let is_in_step = match debugger.step {
        Step::Anywhere(_) => true,
        Step::Over(stepped) | Step::Out(_, Some(stepped)) => frame >= stepped,
        Step::Nowhere | Step::Resumed | Step::Out(_, None) => false,
    };
    match (point.kind, debugger.step) {
        (PointKind::Await, Step::Over(_) | Step::Anywhere("step")) if is_in_step => {
            debugger.coroutine.set(value);
            return debugger.step = Step::Resumed;
        }
        (PointKind::Resume, Step::Resumed) if debugger.coroutine.get() == value => {
            return debugger.step = Step::Over(frame);
        }
        (PointKind::Await | PointKind::Return, Step::Out(left, None)) if frame >= left => {
            return debugger.step = Step::Anywhere("step");
        }
        (PointKind::Await | PointKind::Resume, _) => return,
        _ if !debugger.is_enabled || debugger.skips_all => return debugger.step = Step::Nowhere,
        _ => {}
    }
    let (is_active, step) = (!debugger.are_inactive, debugger.step);
    let mut hits = debugger.armed.get(&place).filter(|_| is_active).cloned().unwrap_or_default();
    hits.retain(|id| meets_condition(cx, id));
    let reason = match step {
        _ if !hits.is_empty() => "other",
        Step::Anywhere(reason) => reason,
        _ if is_in_step => "step",
        _ if point.kind == PointKind::Debugger && is_active => "other",
        _ => return,
    };
    let returned = (point.kind == PointKind::Return).then_some(value);
    pause(cx, json!({ "reason": reason, "hitBreakpoints": hits }), returned);
}

fn meets_condition(cx: &mut Cx, id: &str) -> bool {
    let condition =
        session(cx).debugger.breakpoints.get(id).and_then(|it| it["condition"].as_str()).unwrap_or_default().to_owned();
    if condition.is_empty() {
        return true;
    }
    session(cx).is_serving = true;
    let outcome = frames::capture(cx).first().map(|frame| runtime::evaluate(cx, &condition, Some(frame)));
    session(cx).is_serving = false;
    matches!(outcome, Some(Ok(value)) if value.is_truthy())
}

/// Whether a call that awaits has a `catch` around that.
fn awaits_in_try(frame: StackFrame) -> bool {
    let Some((code, offset)) = frame.position else { return false };
    let before = code.template.compiled().and_then(|it| it.debug_points().take_while(|&(at, _)| at <= offset).last());
    before.is_some_and(|(_, point)| point.is_guarded)
}

pub fn thrown(cx: &mut Cx, exception: Value) {
    let Session { debugger, is_serving, .. } = session(cx);
    let (on_caught, on_uncaught, is_repeat) =
        (debugger.pauses_on_caught, debugger.pauses_on_uncaught, debugger.last_thrown.get() == exception);
    if !(on_caught || on_uncaught) || debugger.skips_all || *is_serving || !has_room(cx) {
        return;
    }
    let positions = cx.stack_frames().filter_map(|frame| frame.position);
    let mut hosts = positions.take_while(|(code, _)| code.template.source().detail() != Detail::Debug);
    // The host's own modules catch what they throw, or else throw it again.
    if hosts.any(|(code, offset)| code.template.compiled().is_some_and(|it| it.handler_at(offset).is_some())) {
        return;
    }
    drop(hosts);
    let frames = frames::capture(cx);
    let Some(top) = frames.first() else { return };
    // A `finally` or an `await` only passes it on.
    let is_new = !is_repeat || top.template.source().text()[top.position as usize..].starts_with(b"throw");
    let is_caught = frames.iter().any(|frame| frame.point.is_guarded) || cx.awaiting_frames().any(awaits_in_try);
    if is_new && if is_caught { on_caught } else { on_uncaught } {
        session(cx).debugger.last_thrown.set(exception);
        let mut data = objects::describe(cx, exception, &Style::in_group(frames::GROUP));
        data["uncaught"] = (!is_caught).into();
        pause(cx, json!({ "reason": "exception", "data": data, "hitBreakpoints": [] }), None);
    }
}

fn pause(cx: &mut Cx, mut params: Json, returned: Option<Value>) {
    session(cx).is_serving = true;
    scripts::announce(cx);
    let mut frames = frames::capture(cx);
    frames.truncate(MAX_FRAMES);
    params["callFrames"] = frames.iter().enumerate().map(|(index, frame)| frame.describe(cx, index)).collect();
    if let Some(value) = returned.filter(|_| !frames.is_empty()) {
        params["callFrames"][0]["returnValue"] = objects::describe(cx, value, &Style::in_group(frames::GROUP));
    }
    let state = session(cx);
    (state.is_serving, state.debugger.step, state.debugger.paused) = (false, Step::Nowhere, Some(frames));
    state.notify("Debugger.paused", params);
    serve_while(cx, |session| session.debugger.paused.is_some());
    session(cx).objects.release(|group| group == frames::GROUP);
    session(cx).notify("Debugger.resumed", json!({}));
}

/// Sets a breakpoint in a script if it is meant for that, and yields its location there.
fn arm(cx: &mut Cx, id: &str, script: usize) -> Option<Json> {
    let state = session(cx);
    let (request, url) = (state.debugger.breakpoints[id].clone(), state.scripts.all[script - 1].url.clone());
    let location = request.get("location").unwrap_or(&request);
    let path = state.scripts.all[script - 1].source.name();
    let is_meant = match request["urlRegex"].as_str() {
        Some(pattern) => matches_pattern(cx, pattern, &url),
        None => {
            location["scriptId"].as_str() == Some(&script.to_string())
                || request["url"] == url
                || request["url"] == path
        }
    };
    let Session { scripts, debugger, .. } = session(cx);
    let script = is_meant.then(|| &scripts.all[script - 1])?;
    let point = *script.points(script.rest_of_line(location)).first()?;
    debugger
        .armed
        .entry((Arc::as_ptr(&script.source), point.position, point.kind == PointKind::Return))
        .or_default()
        .push(id.into());
    Some(scripts.location(&script.source, point.position))
}

fn matches_pattern(cx: &mut Cx, pattern: &str, text: &str) -> bool {
    let (class, [pattern, text]) =
        (cx.intrinsic(Intrinsic::RegExp), [pattern, text].map(|it| JsString::from_utf8(cx, it).into()));
    let test = PropertyKey::from_utf8(cx, "test");
    let result = class.construct(cx, &[pattern], class).and_then(|it| Value::from(it).invoke(cx, test, &[text]));
    runtime::caught(cx, result) == Ok(Value::TRUE)
}

pub fn set_breakpoints_in(cx: &mut Cx, script: usize) {
    for id in Vec::from_iter(session(cx).debugger.breakpoints.keys().cloned()) {
        if let Some(location) = arm(cx, &id, script) {
            session(cx).notify("Debugger.breakpointResolved", json!({ "breakpointId": id, "location": location }));
        }
    }
}

/// Yields its id and its locations.
fn set_breakpoint(cx: &mut Cx, request: &Json) -> Result<(String, Vec<Json>), String> {
    let location = request.get("location").unwrap_or(request);
    let target = [&location["scriptId"], &request["url"], &request["urlRegex"]].into_iter().find_map(Json::as_str);
    let (target, line) =
        target.zip(location["lineNumber"].as_u64()).ok_or("A breakpoint needs a script or a URL, and a line")?;
    let id = format!("{line}:{}:{target}", location["columnNumber"].as_u64().unwrap_or(0));
    if session(cx).debugger.breakpoints.contains_key(&id) {
        return Err("Breakpoint at specified location already exists.".into());
    }
    session(cx).debugger.breakpoints.insert(id.clone(), request.clone());
    let locations = (1..=session(cx).scripts.announced).filter_map(|script| arm(cx, &id, script)).collect();
    Ok((id, locations))
}

fn remove_breakpoint(debugger: &mut Debugger, id: &str) {
    debugger.breakpoints.remove(id);
    debugger.armed.retain(|_, ids| {
        ids.retain(|other| other != id);
        !ids.is_empty()
    });
}

const NOT_PAUSED: &str = "Can only perform operation while paused.";

fn paused_frame(cx: &mut Cx, params: &Json) -> Result<PausedFrame, String> {
    let frames = session(cx).debugger.paused.as_ref().ok_or(NOT_PAUSED)?;
    let frame = params["callFrameId"].as_str().and_then(|id| frames.get(id.parse::<usize>().ok()?));
    frame.cloned().ok_or_else(|| "Invalid call frame id".into())
}

fn resume(debugger: &mut Debugger, how: &str) -> Reply {
    let frames = debugger.paused.take().ok_or(NOT_PAUSED)?;
    let (top, caller) = (frames.first(), frames.get(1).map(|frame| frame.address));
    debugger.step = match (how, top) {
        ("resume", _) => Step::Nowhere,
        ("stepOver" | "stepOut", Some(top)) if top.point.kind == PointKind::Return => {
            caller.map_or(Step::Anywhere("step"), Step::Over)
        }
        ("stepOver", Some(top)) => Step::Over(top.address),
        ("stepOut", Some(top)) => Step::Out(top.address, caller),
        _ => Step::Anywhere("step"),
    };
    Ok(json!({}))
}

fn set_variable(cx: &mut Cx, params: &Json) -> Reply {
    let (frame, value) = (paused_frame(cx, params)?, objects::argument(cx, &params["newValue"])?);
    let (scopes, name) = (frame.scopes(), params["variableName"].as_str().unwrap_or_default());
    let variables =
        params["scopeNumber"].as_u64().and_then(|number| scopes.get(number as usize)).map_or(&[][..], |(_, it)| it);
    let variable = variables.iter().rfind(|it| it.name == name && it.is_assignable());
    variable
        .and_then(|it| it.field(frame.scope(cx)))
        .ok_or("That scope has no such variable that can be assigned")?
        .set(cx, value);
    Ok(json!({}))
}

fn possible_breakpoints(session: &Session, params: &Json) -> Reply {
    let (_, script) = session.scripts.find(&params["start"]["scriptId"])?;
    let end = params.get("end").map_or(u32::MAX, |end| script.rest_of_line(end).start);
    let points = script
        .points(script.rest_of_line(&params["start"]).start..end)
        .into_iter()
        .take_while(|point| point.position < end);
    Ok(
        json!({ "locations": Json::from_iter(points.take(1000).map(|point| session.scripts.location(&script.source, point.position))) }),
    )
}

pub fn call(cx: &mut Cx, method: &str, params: &Json) -> Option<Reply> {
    let state = session(cx);
    let debugger = &mut state.debugger;
    match method {
        "enable" => {
            debugger.is_enabled = true;
            scripts::announce(cx);
            return Some(Ok(json!({ "debuggerId": std::process::id().to_string() })));
        }
        "disable" => disable(state),
        "pause" if debugger.paused.is_none() => debugger.step = Step::Anywhere("other"),
        "pause" => {}
        "resume" | "stepInto" | "stepOver" | "stepOut" => return Some(resume(debugger, method)),
        "setBreakpointsActive" => debugger.are_inactive = params["active"] == false,
        "setSkipAllPauses" => debugger.skips_all = params["skip"] == true,
        "setPauseOnExceptions" => {
            let is = |mode: &str| params["state"] == mode || params["state"] == "all";
            (debugger.pauses_on_caught, debugger.pauses_on_uncaught) = (is("caught"), is("uncaught"));
        }
        "removeBreakpoint" => remove_breakpoint(debugger, params["breakpointId"].as_str().unwrap_or_default()),
        "setBreakpointByUrl" => {
            return Some(
                set_breakpoint(cx, params).map(|(id, locations)| json!({ "breakpointId": id, "locations": locations })),
            );
        }
        "setBreakpoint" => {
            return Some(set_breakpoint(cx, params).and_then(|(id, locations)| {
                locations.first().map(|it| json!({ "breakpointId": id, "actualLocation": it })).ok_or_else(|| {
                    remove_breakpoint(&mut session(cx).debugger, &id);
                    "Could not resolve breakpoint".into()
                })
            }));
        }
        "getPossibleBreakpoints" => return Some(possible_breakpoints(state, params)),
        "getScriptSource" => {
            let script = state.scripts.find(&params["scriptId"]);
            return Some(
                script.map(|(_, script)| json!({ "scriptSource": String::from_utf8_lossy(script.source.text()) })),
            );
        }
        "evaluateOnCallFrame" => {
            return Some(paused_frame(cx, params).map(|frame| {
                let outcome = runtime::evaluate_request(cx, params, Some(&frame));
                runtime::result(cx, outcome, params)
            }));
        }
        "setVariableValue" => return Some(set_variable(cx, params)),
        _ => return None,
    }
    Some(Ok(json!({})))
}
