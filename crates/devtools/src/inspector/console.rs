//! Copies what the program logs to the client. The latest messages are kept for one that attaches later.

use std::ops::RangeInclusive;
use std::time::SystemTime;

use propfan_vm::{Args, Array, ArrayCell, Cx, JsResult, NativeSpec, Object, PropertyKey, Value, trusted};
use serde_json::{Value as Json, json};

use super::objects::{self, Style};
use super::{Session, runtime, scripts, session};

pub const GROUP: &str = "console";
const KEPT_MESSAGES: usize = 1000;
const SHOWN_FRAMES: usize = 20;

/// Each method, and the type of its messages.
const METHODS: [(&str, &str); 13] = [
    ("log", "log"),
    ("info", "info"),
    ("debug", "debug"),
    ("warn", "warning"),
    ("error", "error"),
    ("dir", "dir"),
    ("table", "table"),
    ("trace", "trace"),
    ("assert", "assert"),
    ("clear", "clear"),
    ("group", "startGroup"),
    ("groupCollapsed", "startGroupCollapsed"),
    ("groupEnd", "endGroup"),
];

pub struct Message {
    params: Json,
    ids: RangeInclusive<u64>,
}

#[derive(Default, PartialEq)]
pub enum Progress {
    #[default]
    NotInstalled,
    Ready,
    /// One method may call another to do its printing.
    InCall,
}

/// Wraps the methods of any global `console`, once.
pub fn install(cx: &mut Cx) {
    static WRAPPER: NativeSpec = NativeSpec { length: 0, is_constructor: false, inline: None, entry: call, name: "" };
    if session(cx).console_state != Progress::NotInstalled {
        return;
    }
    session(cx).console_state = Progress::Ready;
    let wrapped = (0..).zip(METHODS).try_for_each(|(index, (name, _))| {
        let key = PropertyKey::from_utf8(cx, "console");
        let console = cx.global().get(cx, key)?.to_object(cx)?;
        let key = PropertyKey::from_utf8(cx, name);
        let original = console.get(cx, key)?;
        let data = Array::pair(cx, original, Value::int32(index));
        let wrapper = Object::native(cx, &WRAPPER, data.into());
        if original.is_callable() { console.set(cx, key, wrapper) } else { Ok(()) }
    });
    _ = runtime::caught(cx, wrapped.map(Value::from));
}

extern "C" fn call(cx: &mut Cx, args: Args) -> JsResult<Value> {
    let data = trusted::<ArrayCell>(args.data()).values();
    let (original, kind) = (data[0], METHODS[data[1].as_int32().unwrap_or_default() as usize].1);
    let before = std::mem::replace(&mut session(cx).console_state, Progress::InCall);
    if before == Progress::Ready && !(kind == "assert" && args.get(0).is_truthy()) {
        record(cx, kind, args.rest((kind == "assert").into()));
    }
    let result = original.call(cx, args.this(), args.all());
    session(cx).console_state = before;
    result
}

fn record(cx: &mut Cx, kind: &str, values: &[Value]) {
    scripts::announce(cx);
    let (first, style) = (session(cx).objects.last_id + 1, Style { has_preview: true, ..Style::in_group(GROUP) });
    let arguments = Json::from_iter(values.iter().map(|&value| objects::describe(cx, value, &style)));
    let sites = Vec::from_iter(
        cx.stack_frames().filter_map(|frame| Some((frame.source_site()?, frame.function_name(cx)))).take(SHOWN_FRAMES),
    );
    let session = session(cx);
    let frames =
        sites.into_iter().filter(|(site, _)| session.scripts.id_of(&site.source).is_some()).map(|(site, name)| {
            let mut frame = session.scripts.location(&site.source, site.offset);
            (frame["functionName"], frame["url"]) =
                (name.unwrap_or_default().into(), crate::functions::url_of(&site.source).into());
            frame
        });
    let params = json!({
        "type": kind,
        "args": arguments,
        "executionContextId": 1,
        "timestamp": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1e3,
        "stackTrace": { "callFrames": Json::from_iter(frames) },
    });
    if session.has_runtime {
        session.notify("Runtime.consoleAPICalled", params.clone());
    }
    session.console.push_back(Message { params, ids: first..=session.objects.last_id });
    if session.console.len() > KEPT_MESSAGES {
        session.console.pop_front().into_iter().flat_map(|oldest| oldest.ids).for_each(|id| session.objects.remove(id));
    }
}

pub fn replay(session: &mut Session) {
    for index in 0..session.console.len() {
        session.notify("Runtime.consoleAPICalled", session.console[index].params.clone());
    }
}
