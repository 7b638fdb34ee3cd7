//! <https://tc39.es/ecma262/#sec-json.stringify>

use super::{ESCAPES, RawJson, Unit, enumerable_keys, root_holder};
use crate::string::code_point;
use propfan_macros::builtin;
use propfan_vm::{
    Attributes, Chars, Cx, Internal, JsResult, JsString, Kind, List, Object, PropertyKey, StringBuilder, Value,
    Variant, key, number,
};

const MAX_GAP: usize = 10;

struct Serializer {
    out: StringBuilder,
    replacer: Option<Object>,
    /// The packed keys to write for every object.
    allowed: Option<List>,
    gap: JsString,
    /// The objects that are being written, from the outermost.
    open: List,
}

#[builtin("stringify", length = 3)]
pub(super) fn stringify(cx: &mut Cx, _this: Value, value: Value, replacer: Value, space: Value) -> JsResult<Value> {
    let allowed = match replacer.as_object() {
        Some(list) if !list.is_callable() && replacer.is_array(cx)? => Some(allowed_keys(cx, list)?),
        _ => None,
    };
    let replacer = replacer.as_object().filter(|replacer| replacer.is_callable());
    let mut serializer = Serializer {
        out: StringBuilder::with_capacity(256),
        replacer,
        allowed,
        gap: to_gap(cx, space)?,
        open: List::new(cx),
    };
    let (holder, key) = root_holder(cx, value);
    let Some(value) = serializer.prepare(cx, holder, key, value)? else { return Ok(Value::UNDEFINED) };
    serializer.value(cx, value)?;
    Ok(serializer.out.finish(cx)?.into())
}

/// Converts a Number or String object as its primitive would be, and takes the primitive out of other boxes.
#[inline]
fn unbox(cx: &mut Cx, value: Value) -> JsResult<Value> {
    let Some(primitive) = value.as_object().and_then(Object::unwrapped) else { return Ok(value) };
    Ok(match primitive.variant() {
        Variant::Number(_) => value.to_number(cx)?.into(),
        Variant::String(_) => value.to_js_string(cx)?.into(),
        Variant::Symbol(_) => value,
        _ => primitive,
    })
}

fn allowed_keys(cx: &mut Cx, list: Object) -> JsResult<List> {
    let (keys, seen) = (List::new(cx), Object::with_prototype(cx, None));
    for index in 0..list.length_of_array_like(cx)? {
        cx.poll()?;
        let item = list.get_index(cx, index)?;
        let primitive = item.as_object().and_then(Object::unwrapped).unwrap_or(item);
        if primitive.is_string() || primitive.is_number() {
            let key = Value::from(item.to_js_string(cx)?).to_property_key(cx)?;
            if !seen.has_own(cx, key)? {
                seen.create_data_property(cx, key, true)?;
                keys.push(cx, key.pack());
            }
        }
    }
    Ok(keys)
}

fn to_gap(cx: &mut Cx, space: Value) -> JsResult<JsString> {
    Ok(match unbox(cx, space)?.variant() {
        Variant::Number(count) => JsString::new(cx, Chars::Latin1(&[b' '; MAX_GAP][..MAX_GAP.min(count as usize)])),
        Variant::String(text) => text.substring(cx, 0..MAX_GAP.min(text.len())),
        _ => JsString::empty(),
    })
}

impl Serializer {
    #[inline(always)]
    fn write(&mut self, ascii: &[u8]) {
        self.out.push(Chars::Latin1(ascii));
    }

    /// What to write for the property that holds `value`, if anything.
    #[inline(always)]
    fn prepare(&self, cx: &mut Cx, holder: Object, key: PropertyKey, mut value: Value) -> JsResult<Option<Value>> {
        if value.is_object() || value.as_bigint().is_some() {
            let to_json = value.get(cx, key!("toJSON"))?;
            if to_json.is_callable() {
                let name = key.to_value(cx);
                value = to_json.call(cx, value, &[name])?;
            }
        }
        if let Some(replacer) = self.replacer {
            let name = key.to_value(cx);
            value = replacer.call(cx, holder.into(), &[name, value])?;
        }
        let value = unbox(cx, value)?;
        Ok((!value.is_undefined() && value.as_symbol().is_none() && !value.is_callable()).then_some(value))
    }

    fn value(&mut self, cx: &mut Cx, value: Value) -> JsResult<()> {
        match value.variant() {
            Variant::String(string) => self.quote(string.chars(cx)),
            Variant::Number(number) if number.is_finite() => number::with_text(number, |text| self.write(text)),
            Variant::Boolean(boolean) => self.write(if boolean { b"true" } else { b"false" }),
            Variant::BigInt(_) => return Err(cx.type_error("Do not know how to serialize a BigInt")),
            Variant::Object(object) => match object.cast::<Internal<RawJson>>() {
                Some(raw) => self.out.push_string(cx, raw.text.get()),
                None => self.container(cx, object)?,
            },
            Variant::Number(_) | Variant::Null | Variant::Undefined | Variant::Symbol(_) => self.write(b"null"),
        }
        self.out.check(cx)?;
        cx.poll()
    }

    /// <https://tc39.es/ecma262/#sec-quotejsonstring>
    fn quote(&mut self, chars: Chars<'_>) {
        self.write(b"\"");
        match chars {
            Chars::Latin1(units) => self.escaped(units),
            Chars::Utf16(units) => self.escaped(units),
        }
        self.write(b"\"");
    }

    #[inline(always)]
    fn escaped<U: Unit>(&mut self, mut units: &[U]) {
        loop {
            let (plain, rest) = units.split_at(U::plain_prefix(units));
            self.out.push(U::chars(plain));
            let Some((code, length)) = code_point(U::chars(rest), 0) else { return };
            match ESCAPES.iter().find(|escape| u32::from(escape.0) == code) {
                Some(&(_, letter)) => self.write(&[b'\\', letter]),
                None if length == 2 => self.out.push_code_point(code),
                None => self.out.push_str(&format!("\\u{code:04x}")),
            }
            units = &rest[length..];
        }
    }

    #[inline(always)]
    fn new_line(&mut self, cx: &mut Cx) {
        if !self.gap.is_empty() {
            self.write(b"\n");
            (0..self.open.len()).for_each(|_| self.out.push_string(cx, self.gap));
        }
    }

    /// Starts an element or a member. `count` is how many came before it.
    #[inline(always)]
    fn separate(&mut self, cx: &mut Cx, count: &mut u64) {
        if *count > 0 {
            self.write(b",");
        }
        *count += 1;
        self.new_line(cx);
    }

    #[inline(never)]
    fn container(&mut self, cx: &mut Cx, object: Object) -> JsResult<()> {
        cx.check_stack()?;
        let is_array = Value::from(object).is_array(cx)?;
        if self.open.values().contains(&object.into()) {
            return Err(cx.type_error("Converting circular structure to JSON"));
        }
        self.open.push(cx, object);
        self.write(if is_array { b"[" } else { b"{" });
        let count = if is_array { self.elements(cx, object) } else { self.members(cx, object) }?;
        self.open.pop();
        if count > 0 {
            self.new_line(cx);
        }
        self.write(if is_array { b"]" } else { b"}" });
        Ok(())
    }

    fn elements(&mut self, cx: &mut Cx, array: Object) -> JsResult<u64> {
        let mut count = 0;
        for index in 0..array.length_of_array_like(cx)? {
            self.separate(cx, &mut count);
            let (key, value) = (PropertyKey::from_integer(cx, index), array.get_index(cx, index)?);
            let value = self.prepare(cx, array, key, value)?;
            self.value(cx, value.unwrap_or(Value::NULL))?;
        }
        Ok(count)
    }

    fn members(&mut self, cx: &mut Cx, object: Object) -> JsResult<u64> {
        let (shape, mut count) = (object.shape(cx), 0);
        // A shared shape never changes, so it is the list of keys, and says where the values are while the object has it.
        if self.allowed.is_none() && object.kind() == Kind::Plain && !shape.is_owned() && object.elements().is_none() {
            for (slot, entry) in shape
                .entries()
                .filter(|(_, entry)| entry.attributes.has(Attributes::ENUMERABLE) && entry.key.as_name().is_some())
            {
                let is_in_slot = object.shape_id() == shape.id() && !entry.attributes.has(Attributes::ACCESSOR);
                let value = if is_in_slot { object.slot(cx, slot).get() } else { object.get(cx, entry.key)? };
                self.member(cx, object, entry.key, value, &mut count)?;
            }
            return Ok(count);
        }
        for field in self.allowed.map_or_else(|| enumerable_keys(cx, object), Ok)?.fields() {
            let key = PropertyKey::unpack(field.get());
            let value = object.get(cx, key)?;
            self.member(cx, object, key, value, &mut count)?;
        }
        Ok(count)
    }

    #[inline]
    fn member(&mut self, cx: &mut Cx, object: Object, key: PropertyKey, value: Value, count: &mut u64) -> JsResult<()> {
        let Some(value) = self.prepare(cx, object, key, value)? else { return Ok(()) };
        self.separate(cx, count);
        self.quote(key.to_value(cx).to_js_string(cx)?.chars(cx));
        self.write(b":");
        if !self.gap.is_empty() {
            self.write(b" ");
        }
        self.value(cx, value)
    }
}
