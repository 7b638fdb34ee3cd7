//! Values as the protocol's remote objects, and their properties. Looking at one runs no getter and no trap.

use std::collections::BTreeMap;

use propfan_builtins::collections::{Map, Set};
use propfan_builtins::proxy_parts;
use propfan_vm::{
    Array, ArrayCell, Attributes, ClosureCell, Cx, Internal, Intrinsic, JsString, List, Object, PromiseData,
};
use propfan_vm::{Property, PropertyKey, Root, Tracer, Value, Variant, key};
use serde_json::{Value as Json, json};

use super::frames::{self, Variable};
use super::{Reply, runtime, session};

struct Held {
    value: Root<Value>,
    group: String,
    /// For a scope, whose value is a frame's innermost: what it shows.
    variables: Option<Vec<Variable>>,
}

/// What the client has ids of.
#[derive(Default)]
pub struct Table {
    held: BTreeMap<u64, Held>,
    pub last_id: u64,
}

impl Table {
    pub fn trace(&self, tracer: &mut Tracer<'_>) {
        self.held.values().for_each(|held| held.value.trace(tracer));
    }

    pub fn hold(&mut self, value: Value, group: &str, variables: Option<Vec<Variable>>) -> Json {
        self.last_id += 1;
        self.held.insert(self.last_id, Held { value: Root::new(value), group: group.into(), variables });
        self.last_id.to_string().into()
    }

    pub fn release(&mut self, is_done: impl Fn(&str) -> bool) {
        self.held.retain(|_, held| !is_done(&held.group));
    }

    pub fn remove(&mut self, id: u64) {
        self.held.remove(&id);
    }
}

pub fn number_of(id: &Json) -> u64 {
    id.as_str().and_then(|id| id.parse().ok()).unwrap_or(0)
}

/// The value with this id, and its group. A scope is an object with its variables as they are now.
pub fn find(cx: &mut Cx, id: &Json) -> Result<(Value, String), String> {
    let held = session(cx).objects.held.get(&number_of(id)).ok_or("Could not find object with given id")?;
    let (value, group) = (held.value.get(), held.group.clone());
    let Some(variables) = held.variables.clone() else { return Ok((value, group)) };
    let object = Object::with_prototype(cx, None);
    for variable in variables {
        let (key, value) = (PropertyKey::from_utf8(cx, &variable.name), variable.read(cx, value));
        object.put(cx, key, value, Attributes::DEFAULT);
    }
    Ok((object.into(), group))
}

/// The value of a `CallArgument`.
pub fn argument(cx: &mut Cx, argument: &Json) -> Result<Value, String> {
    let outcome = match (argument.get("value"), argument["unserializableValue"].as_str(), argument.get("objectId")) {
        (Some(value), ..) => {
            let text = JsString::from_utf8(cx, &value.to_string());
            let parsed = propfan_builtins::parse_json(cx, text);
            runtime::caught(cx, parsed)
        }
        (_, Some(literal), _) => runtime::evaluate(cx, literal, None),
        (.., Some(id)) => Ok(find(cx, id)?.0),
        _ => Ok(Value::UNDEFINED),
    };
    outcome.map_err(|_| "Couldn't parse value object in call argument".into())
}

#[derive(Default)]
pub struct Style {
    pub group: String,
    pub has_preview: bool,
    pub is_by_value: bool,
}

impl Style {
    pub fn in_group(group: &str) -> Style {
        Style { group: group.into(), ..Style::default() }
    }

    pub fn of(params: &Json) -> Style {
        let group = params["objectGroup"].as_str().unwrap_or_default().into();
        Style { group, has_preview: params["generatePreview"] == true, is_by_value: params["returnByValue"] == true }
    }
}

fn entry_count(object: Object) -> Option<usize> {
    object
        .cast::<Internal<Map>>()
        .map(|map| map.size())
        .or_else(|| object.cast::<Internal<Set>>().map(|set| set.size()))
}

/// The type, subtype, class and description of an object.
fn summary(cx: &mut Cx, object: Object) -> Json {
    let (class, value) = (object.constructor_name(cx), Value::from(object));
    if let Some(closure) = object.cast::<ClosureCell>().filter(|it| !it.code.template.source().is_builtin()) {
        let text = closure.code.template.source().slice(closure.code.template.span());
        return json!({ "type": "function", "className": class, "description": String::from_utf8_lossy(text) });
    }
    let mut text_of = |read: fn(&mut Cx, Value) -> propfan_vm::JsResult<Value>| {
        let result = read(cx, value);
        runtime::caught(cx, result)
            .ok()
            .filter(|it| it.is_string() || it.is_number())
            .map(|it| it.as_string().map_or_else(|| it.describe(cx), |it| it.to_string()))
    };
    let (subtype, description) = match object.class_name() {
        _ if let Some(array) = object.cast::<ArrayCell>() => ("array", Some(format!("{class}({})", array.len()))),
        Some("Proxy") => ("proxy", Some("Proxy".into())),
        _ if object.is_callable() => {
            let text = format!("function {}() {{ [native code] }}", object.function_name(cx).unwrap_or_default());
            return json!({ "type": "function", "className": class, "description": text });
        }
        Some("Map") => ("map", entry_count(object).map(|count| format!("{class}({count})"))),
        Some("Set") => ("set", entry_count(object).map(|count| format!("{class}({count})"))),
        Some("TypedArray") => {
            ("typedarray", text_of(|cx, it| it.get(cx, key!("length"))).map(|count| format!("{class}({count})")))
        }
        Some("Error") => ("error", text_of(|cx, it| it.get(cx, key!("stack")))),
        Some("Date") => ("date", text_of(|cx, it| it.to_js_string(cx).map(Value::from))),
        Some("RegExp") => ("regexp", text_of(|cx, it| it.to_js_string(cx).map(Value::from))),
        Some("Promise") => ("promise", None),
        Some("WeakMap") => ("weakmap", None),
        Some("WeakSet") => ("weakset", None),
        Some("Generator" | "AsyncGenerator") => ("generator", None),
        _ => return json!({ "type": "object", "className": class, "description": class }),
    };
    json!({ "type": "object", "subtype": subtype, "description": description.as_ref().unwrap_or(&class), "className": class })
}

/// Without an id.
fn outline(cx: &mut Cx, value: Value) -> Json {
    match value.present().unwrap_or_default().variant() {
        Variant::Undefined => json!({ "type": "undefined" }),
        Variant::Null => json!({ "type": "object", "subtype": "null", "value": null }),
        Variant::Boolean(value) => json!({ "type": "boolean", "value": value }),
        Variant::String(string) => json!({ "type": "string", "value": string.to_string() }),
        Variant::Number(number) => {
            let text = if number == 0.0 && number.is_sign_negative() { "-0".into() } else { value.describe(cx) };
            match text.parse::<Json>().ok().filter(|_| text != "-0") {
                Some(number) => json!({ "type": "number", "value": number, "description": text }),
                None => json!({ "type": "number", "unserializableValue": text, "description": text }),
            }
        }
        Variant::BigInt(bigint) => {
            let text = format!("{}n", bigint.to_ibig());
            json!({ "type": "bigint", "unserializableValue": text, "description": text })
        }
        Variant::Symbol(symbol) => json!({ "type": "symbol", "description": symbol.to_string() }),
        Variant::Object(object) => summary(cx, object),
    }
}

pub fn describe(cx: &mut Cx, value: Value, style: &Style) -> Json {
    let mut remote = outline(cx, value);
    if value.is_object() && style.is_by_value {
        let stringify = PropertyKey::from_utf8(cx, "stringify");
        let text = Value::from(cx.intrinsic(Intrinsic::Json)).invoke(cx, stringify, &[value]);
        let text = runtime::caught(cx, text).ok().and_then(Value::as_string);
        remote["value"] = text.and_then(|text| text.to_string().parse().ok()).unwrap_or_else(|| json!({}));
    } else if value.is_object() || value.as_symbol().is_some() {
        if let Some(object) = value.as_object().filter(|object| style.has_preview && !object.is_callable()) {
            remote["preview"] = preview(cx, object, remote.clone());
        }
        remote["objectId"] = session(cx).objects.hold(value, &style.group, None);
    }
    remote
}

pub fn describe_scope(cx: &mut Cx, innermost: Value, variables: Vec<Variable>) -> Json {
    let id = session(cx).objects.hold(innermost, frames::GROUP, Some(variables));
    json!({ "type": "object", "className": "Object", "description": "Object", "objectId": id })
}

/// None for a proxy.
fn own_keys<'a>(cx: &mut Cx, object: Object) -> &'a [Value] {
    let keys = if proxy_parts(object).is_some() { Ok(List::new(cx)) } else { object.own_keys(cx) };
    keys.inspect_err(|&throw| _ = cx.catch(throw)).map_or(&[], |keys| keys.values())
}

fn own_property(cx: &mut Cx, object: Object, key: PropertyKey) -> Option<Property> {
    object.get_own(cx, key).inspect_err(|&throw| _ = cx.catch(throw)).ok().flatten()
}

fn preview(cx: &mut Cx, object: Object, mut preview: Json) -> Json {
    const MAX_CHARS: usize = 100;
    let is_indexed = object.cast::<ArrayCell>().is_some_and(|array| array.is_dense()) || object.kind().is_typed_array();
    let (limit, mut properties) = (if is_indexed { 100 } else { 5 }, Vec::new());
    let keys = if is_indexed {
        &Vec::from_iter((0..=limit as u32).map(|index| PropertyKey::index(index).pack()))
    } else {
        own_keys(cx, object)
    };
    for key in keys.iter().map(|&key| PropertyKey::unpack(key)) {
        let Some(property) = own_property(cx, object, key).filter(|it| it.is_enumerable()) else { continue };
        if property.accessor().is_some() {
            properties.push(json!({ "name": key.to_string(), "type": "accessor" }));
        } else {
            let (remote, is_function) = (outline(cx, property.value), property.value.is_callable());
            let text = remote["description"].as_str().map_or_else(|| property.value.describe(cx), String::from);
            let text = String::from_iter(text.chars().take(if is_function { 0 } else { MAX_CHARS }));
            let mut item = json!({ "name": key.to_string(), "type": remote["type"], "value": text });
            remote.get("subtype").inspect(|&subtype| item["subtype"] = subtype.clone());
            properties.push(item);
        }
        if properties.len() > limit {
            break;
        }
    }
    preview["overflow"] = (properties.len() > limit || entry_count(object).is_some_and(|count| count > 0)).into();
    preview["properties"] = properties.into_iter().take(limit).collect();
    preview
}

fn entries(cx: &mut Cx, object: Object) -> Option<Value> {
    let items = List::new(cx);
    if let Some(map) = object.cast::<Internal<Map>>() {
        let mut cursor = map.start();
        while let Some((key, value)) = map.advance(&mut cursor) {
            let entry = Object::with_prototype(cx, None);
            [(PropertyKey::from_utf8(cx, "key"), key), (key!("value"), value)]
                .into_iter()
                .for_each(|(name, part)| entry.put(cx, name, part, Attributes::DEFAULT));
            items.push(cx, entry);
        }
    } else {
        let set = object.cast::<Internal<Set>>()?;
        let mut cursor = set.start();
        while let Some((item, _)) = set.advance(&mut cursor) {
            items.push(cx, item);
        }
    }
    Some(Array::from_values(cx, items.values()).into())
}

fn internal_properties(cx: &mut Cx, object: Object, style: &Style) -> Vec<Json> {
    let mut all = Vec::new();
    if let Some(template) = object.cast::<ClosureCell>().map(|closure| closure.code.template.clone()) {
        let location = session(cx).scripts.location(template.source(), template.span().start);
        let value =
            json!({ "type": "object", "subtype": "internal#location", "value": location, "description": "Object" });
        all.extend((location["scriptId"] != "0").then(|| json!({ "name": "[[FunctionLocation]]", "value": value })));
    }
    let result = object.cast::<Internal<PromiseData>>().map(|promise| promise.result());
    let state = result.map(|result| {
        JsString::from_utf8(cx, result.map_or("pending", |it| if it.is_ok() { "fulfilled" } else { "rejected" }))
    });
    let (proxy, bound) = (proxy_parts(object), object.bound());
    let slots = [
        ("Entries", entry_count(object).and_then(|_| entries(cx, object))),
        ("PromiseState", state.map(Value::from)),
        ("PromiseResult", result.flatten().map(|(Ok(value) | Err(value))| value)),
        ("Target", proxy.map(|(target, _)| target.into())),
        ("Handler", proxy.map(|(_, handler)| handler.into())),
        ("TargetFunction", bound.as_ref().map(|bound| bound.target.into())),
        ("BoundThis", bound.map(|bound| bound.this)),
        ("PrimitiveValue", object.unwrapped()),
        ("Prototype", object.prototype(cx).map(Value::from)),
    ];
    all.extend(slots.into_iter().filter_map(|(name, value)| {
        Some(json!({ "name": format!("[[{name}]]"), "value": describe(cx, value?, style) }))
    }));
    all
}

pub fn properties(cx: &mut Cx, params: &Json) -> Reply {
    let (value, group) = find(cx, &params["objectId"])?;
    let Some(object) = value.as_object() else { return Ok(json!({ "result": [] })) };
    let (style, only_accessors) = (Style { group, ..Style::of(params) }, params["accessorPropertiesOnly"] == true);
    let (mut listed, mut names, mut next) = (Vec::new(), rustc_hash::FxHashSet::default(), Some(object));
    while let Some(holder) = next {
        for key in own_keys(cx, holder).iter().map(|&key| PropertyKey::unpack(key)) {
            let is_wanted = !(key.as_index().is_some()
                && (only_accessors || params["nonIndexedPropertiesOnly"] == true))
                && names.insert(key.bits());
            let Some(property) = is_wanted.then(|| own_property(cx, holder, key)).flatten() else { continue };
            let mut item = match property.accessor() {
                Some(accessor) => {
                    json!({ "get": describe(cx, accessor.getter.get(), &style), "set": describe(cx, accessor.setter.get(), &style) })
                }
                None if only_accessors => continue,
                None => json!({ "value": describe(cx, property.value, &style), "writable": property.is_writable() }),
            };
            (item["name"], item["isOwn"]) = (key.to_string().into(), (holder == object).into());
            (item["configurable"], item["enumerable"]) =
                (property.is_configurable().into(), property.is_enumerable().into());
            key.as_symbol().inspect(|&symbol| item["symbol"] = describe(cx, symbol.into(), &style));
            listed.push(item);
        }
        next = holder.prototype(cx).filter(|_| params["ownProperties"] != true);
    }
    if only_accessors {
        return Ok(json!({ "result": listed }));
    }
    let mut private = Vec::new();
    for (slot, entry) in
        object.shape(cx).entries().filter(|(_, entry)| entry.key.is_private() && entry.key.to_string().starts_with('#'))
    {
        let value = object.slot(cx, slot).get();
        private.push(json!({ "name": entry.key.to_string(), "value": describe(cx, value, &style) }));
    }
    Ok(
        json!({ "result": listed, "privateProperties": private, "internalProperties": internal_properties(cx, object, &style) }),
    )
}
