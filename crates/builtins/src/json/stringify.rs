//! <https://tc39.es/ecma262/#sec-json.stringify>. It keeps its own stack, so depth costs no native one.

use super::{ESCAPES, RawJson, Unit, enumerable_keys, root_holder};
use crate::string::code_point;
use propfan_macros::builtin;
use propfan_vm::{
    Chars, Cx, Internal, JsResult, JsString, List, Object, PropertyKey, Shape, Storage, StringBuilder, Value, Variant,
    key, number, trusted,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;

const MAX_GAP: usize = 10;

/// Deeper than this is taken to be a `toJSON` or a replacer that never stops.
const MAX_DEPTH: usize = 1 << 20;
/// This many of the outermost containers are searched one by one for a cycle, and the rest by their hashes.
const SEARCHED_DEPTH: usize = 32;

struct Serializer {
    out: StringBuilder,
    replacer: Option<Object>,
    /// The packed keys to write for every object.
    allowed: Option<Storage>,
    gap: JsString,
    /// The object, keys and shape of each container that is being written, from the outermost.
    open: List,
    /// The `next` and `end` of all those but the innermost.
    suspended: SmallVec<(u64, u64), 16>,
    /// How many of the deep ones have each identity hash.
    deep: FxHashMap<u32, u32>,
}

/// An array or an object that is being written.
struct Container {
    object: Object,
    /// Packed keys; none for an array.
    keys: Option<Storage>,
    /// See [`Object::shape_listing`].
    shape: Option<Shape>,
    next: u64,
    end: u64,
    is_empty: bool,
}

#[builtin("stringify", length = 3)]
pub(super) fn stringify(cx: &mut Cx, _this: Value, value: Value, replacer: Value, space: Value) -> JsResult<Value> {
    let allowed = match replacer.as_object() {
        Some(list) if !list.is_callable() && replacer.is_array(cx)? => Some(allowed_keys(cx, list)?),
        _ => None,
    };
    let replacer = replacer.as_object().filter(|replacer| replacer.is_callable());
    let mut serializer = Serializer {
        out: StringBuilder::recycled(cx),
        replacer,
        allowed,
        gap: to_gap(cx, space)?,
        open: List::with_capacity(cx, 12),
        suspended: SmallVec::new(),
        deep: FxHashMap::default(),
    };
    let (holder, key) = (replacer.map(|_| root_holder(cx, value).0), PropertyKey::from_atom(JsString::empty()));
    let Some(value) = serializer.prepare(cx, holder, key, value)? else { return Ok(Value::UNDEFINED) };
    if let Some(object) = serializer.leaf(cx, value)? {
        serializer.tree(cx, object)?;
    }
    Ok(serializer.out.finish(cx)?.into())
}

/// Converts a Number or String object as its primitive would be, and takes the primitive out of other boxes.
#[inline(always)]
fn unbox(cx: &mut Cx, value: Value) -> JsResult<Value> {
    let Some(primitive) = value.as_object().and_then(Object::unwrapped) else { return Ok(value) };
    Ok(match primitive.variant() {
        Variant::Number(_) => value.to_number(cx)?.into(),
        Variant::String(_) => value.to_js_string(cx)?.into(),
        Variant::Symbol(_) => value,
        _ => primitive,
    })
}

fn allowed_keys(cx: &mut Cx, list: Object) -> JsResult<Storage> {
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
    Ok(Storage::copy_of(cx, keys.values(), keys.len()))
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
    fn prepare(
        &self,
        cx: &mut Cx,
        holder: Option<Object>,
        key: PropertyKey,
        mut value: Value,
    ) -> JsResult<Option<Value>> {
        if self.replacer.is_none() && (value.is_number() || value.is_string()) {
            return Ok(Some(value));
        }
        if value.is_object() || value.as_bigint().is_some() {
            let to_json = value.get_often(cx, key!("toJSON"))?;
            if to_json.is_callable() {
                let name = key.to_value(cx);
                value = to_json.call(cx, value, &[name])?;
            }
        }
        if let Some((replacer, holder)) = self.replacer.zip(holder) {
            let name = key.to_value(cx);
            value = replacer.call(cx, holder.into(), &[name, value])?;
        }
        let value = unbox(cx, value)?;
        Ok((!value.is_undefined() && value.as_symbol().is_none() && !value.is_callable()).then_some(value))
    }

    /// Writes a value, or else returns it as the container that it is.
    #[inline(always)]
    fn leaf(&mut self, cx: &mut Cx, value: Value) -> JsResult<Option<Object>> {
        match value.variant() {
            Variant::String(string) => self.quote(string.chars(cx)),
            Variant::Number(number) if number.is_finite() => number::with_text(number, |text| self.write(text)),
            Variant::Boolean(boolean) => self.write(if boolean { b"true" } else { b"false" }),
            Variant::BigInt(_) => return Err(cx.type_error("Do not know how to serialize a BigInt")),
            Variant::Object(object) => match object.cast::<Internal<RawJson>>() {
                Some(raw) => self.out.push_string(cx, raw.text.get()),
                None => return Ok(Some(object)),
            },
            Variant::Number(_) | Variant::Null | Variant::Undefined | Variant::Symbol(_) => self.write(b"null"),
        }
        Ok(None)
    }

    /// <https://tc39.es/ecma262/#sec-quotejsonstring>
    #[inline(always)]
    fn quote(&mut self, chars: Chars<'_>) {
        match chars {
            Chars::Latin1(units) if u8::is_all_plain(units) => self.out.push_between(b"\"", units, b"\""),
            _ => self.quote_generally(chars),
        }
    }

    #[inline(never)]
    fn quote_generally(&mut self, chars: Chars<'_>) {
        self.write(b"\"");
        match chars {
            Chars::Latin1(units) => self.escaped(units),
            Chars::Utf16(units) => self.escaped(units),
        }
        self.write(b"\"");
    }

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
            self.indent(cx);
        }
    }

    #[inline(never)]
    fn indent(&mut self, cx: &mut Cx) {
        self.write(b"\n");
        (0..self.depth()).for_each(|_| self.out.push_string(cx, self.gap));
    }

    #[inline(always)]
    fn depth(&self) -> usize {
        self.open.len() / 3
    }

    /// Writes a container and all that is in it.
    fn tree(&mut self, cx: &mut Cx, root: Object) -> JsResult<()> {
        let mut current = self.enter(cx, root)?;
        loop {
            self.out.check(cx)?;
            cx.poll()?;
            if current.next == current.end {
                let Some(outer) = self.leave(cx, &current) else { return Ok(()) };
                current = outer;
            } else if let Some(value) = self.start_item(cx, &mut current)?
                && let Some(object) = self.leaf(cx, value)?
            {
                self.suspended.push((current.next, current.end));
                current = self.enter(cx, object)?;
            }
        }
    }

    /// Whether `object` is open already. A deep one counts as open from now on.
    #[inline(always)]
    fn closes_cycle(&mut self, cx: &mut Cx, object: Object) -> bool {
        let mut searched = self.depth().min(SEARCHED_DEPTH);
        if searched == SEARCHED_DEPTH {
            let count = self.deep.entry(object.identity_hash(cx)).or_default();
            *count += 1;
            searched = if *count > 1 { self.depth() } else { searched };
        }
        (0..searched).any(|level| self.open.at(3 * level) == object.into())
    }

    #[inline(always)]
    fn enter(&mut self, cx: &mut Cx, object: Object) -> JsResult<Container> {
        let is_array = Value::from(object).is_array(cx)?;
        if self.closes_cycle(cx, object) {
            return Err(cx.type_error("Converting circular structure to JSON"));
        }
        if self.depth() == MAX_DEPTH {
            return Err(cx.range_error("The value is nested too deeply for JSON"));
        }
        let (keys, shape) = if is_array || self.allowed.is_some() {
            (self.allowed.filter(|_| !is_array), None)
        } else if let Some(names) = object.enumerable_names(cx) {
            (Some(names), object.shape_listing(cx, names))
        } else {
            (Some(enumerable_keys(cx, object)?), None)
        };
        let end = keys.map_or_else(|| object.length_of_array_like(cx), |keys| Ok(keys.fields().len() as u64))?;
        self.open.push(cx, object);
        self.open.push(cx, keys.map_or(Value::NULL, Value::from));
        self.open.push(cx, shape.map_or(Value::NULL, Value::from));
        self.write(if is_array { b"[" } else { b"{" });
        Ok(Container { object, keys, shape, next: 0, end, is_empty: true })
    }

    /// Ends the innermost container, and returns the one around it.
    #[inline(always)]
    fn leave(&mut self, cx: &mut Cx, inner: &Container) -> Option<Container> {
        if self.depth() > SEARCHED_DEPTH
            && let Entry::Occupied(mut count) = self.deep.entry(inner.object.identity_hash(cx))
        {
            *count.get_mut() -= 1;
            if *count.get() == 0 {
                count.remove();
            }
        }
        self.open.truncate(self.open.len() - 3);
        if !inner.is_empty {
            self.new_line(cx);
        }
        self.write(if inner.keys.is_none() { b"]" } else { b"}" });
        let ((next, end), [object, keys, shape]) = (self.suspended.pop()?, self.open.fields().last_chunk()?);
        let (object, keys, shape) = (trusted(object.get()), keys.get().cast(), shape.get().cast());
        Some(Container { object, keys, shape, next, end, is_empty: false })
    }

    /// Writes what comes before the next element or member, and returns its value; unless it is left out.
    #[inline(always)]
    fn start_item(&mut self, cx: &mut Cx, container: &mut Container) -> JsResult<Option<Value>> {
        let &mut Container { object, keys, shape, next: index, .. } = container;
        container.next += 1;
        let (key, value) = match keys {
            None => (PropertyKey::from_integer(cx, index), object.get_index(cx, index)?),
            Some(keys) => {
                let key = PropertyKey::unpack(keys.fields()[index as usize].get());
                let known = shape.and_then(|shape| object.data_in_slot(cx, shape, index as u32));
                (key, known.map_or_else(|| object.get(cx, key), Ok)?)
            }
        };
        let Some(value) = self.prepare(cx, Some(object), key, value)?.or(keys.is_none().then_some(Value::NULL)) else {
            return Ok(None);
        };
        let is_first = std::mem::take(&mut container.is_empty);
        if self.gap.is_empty()
            && keys.is_some()
            && let Some(Chars::Latin1(name)) = key.as_name().and_then(JsString::ready_chars)
            && u8::is_all_plain(name)
        {
            match is_first {
                true => self.out.push_between(b"\"", name, b"\":"),
                false => self.out.push_between(b",\"", name, b"\":"),
            }
            return Ok(Some(value));
        }
        if !is_first {
            self.write(b",");
        }
        self.new_line(cx);
        if keys.is_some() {
            self.quote(key.to_value(cx).to_js_string(cx)?.chars(cx));
            self.write(b":");
            if !self.gap.is_empty() {
                self.write(b" ");
            }
        }
        Ok(Some(value))
    }
}
