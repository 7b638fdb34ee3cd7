//! The JSON parser.
//!
//! Documents repeat themselves, so it guesses each key from the one before it and an object's shape from its keys. A
//! right guess saves interning the key, or following a transition for each key.

use super::{ESCAPES, Unit};
use crate::uri::hex_at;
use propfan_vm::{
    Array, Attributes, Chars, Cx, Intrinsic, JsResult, JsString, Kind, List, Object, PropertyKey, Root, Shape,
    ShapeCell, State, Storage, StringBuilder, Throw, Tracer, Value, number,
};

/// What the parser makes of strings, numbers and literal names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaves {
    Values,
    /// The text of each, as it is written.
    Sources,
}

const GUESS_BITS: u32 = 10;
/// An object with more keys is taken to be a table.
const MAX_SHAPED_KEYS: usize = 128;
const MAX_INLINE_SLOTS: usize = 64;

/// Keys by the hash of the key before them, then shapes by the hash of all their keys.
#[derive(Default)]
struct Guesses(Root<Option<Storage>>);

impl State for Guesses {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.0.trace(tracer);
    }
}

#[inline(always)]
fn mix(hash: u64, key: PropertyKey) -> u64 {
    (hash.rotate_left(23) ^ key.bits()).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline(always)]
fn bucket(hash: u64) -> usize {
    (hash >> (u64::BITS - GUESS_BITS)) as usize
}

pub(super) fn parse_text(cx: &mut Cx, text: JsString, leaves: Leaves) -> JsResult<Value> {
    match text.chars(cx) {
        Chars::Latin1(units) => Parser::run(cx, units, leaves),
        Chars::Utf16(units) => Parser::run(cx, units, leaves),
    }
}

struct Parser<'a, U> {
    units: &'a [U],
    at: usize,
    leaves: Leaves,
    /// The packed keys and the values of the objects and arrays that are still open.
    keys: List,
    values: List,
    guesses: Storage,
    object_prototype: Object,
    unescaped: StringBuilder,
}

impl<'a, U: Unit> Parser<'a, U> {
    fn run(cx: &mut Cx, units: &'a [U], leaves: Leaves) -> JsResult<Value> {
        let guesses =
            cx.state::<Guesses>().0.get().unwrap_or_else(|| Storage::filled(cx, 2 << GUESS_BITS, Value::UNDEFINED));
        cx.state::<Guesses>().0.set(Some(guesses));
        let (keys, values, object_prototype) =
            (List::with_capacity(cx, 16), List::with_capacity(cx, 16), cx.intrinsic(Intrinsic::ObjectPrototype));
        let mut parser = Parser {
            units,
            at: 0,
            leaves,
            keys,
            values,
            guesses,
            object_prototype,
            unescaped: StringBuilder::default(),
        };
        let value = parser.value(cx, 0)?;
        parser.skip_space();
        if parser.at < units.len() {
            Err(parser.error(cx, "Unexpected non-whitespace character after JSON"))
        } else {
            Ok(value)
        }
    }

    /// The next unit: zero at the end, and 0xFF if it is wide.
    #[inline(always)]
    fn peek(&self) -> u8 {
        self.units.get(self.at).map_or(0, |&unit| unit.into().min(0xFF) as u8)
    }

    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        if self.peek() != byte {
            return false;
        }
        self.at += 1;
        true
    }

    #[inline(always)]
    fn skip_space(&mut self) -> &mut Self {
        while matches!(self.peek(), b' ' | b'\n' | b'\t' | b'\r') {
            self.at += 1;
        }
        self
    }

    #[inline(always)]
    fn since(&self, start: usize) -> Chars<'a> {
        U::chars(&self.units[start..self.at])
    }

    #[cold]
    fn error(&self, cx: &mut Cx, complaint: &str) -> Throw {
        let is_newline = |unit: &U| (*unit).into() == u16::from(b'\n');
        let (at, before) = (self.at, &self.units[..self.at]);
        let line = before.iter().filter(|unit| is_newline(unit)).count() + 1;
        let column = before.iter().rev().take_while(|unit| !is_newline(unit)).count() + 1;
        cx.syntax_error(format_args!("{complaint} at position {at} (line {line} column {column})"))
    }

    #[cold]
    fn unexpected(&self, cx: &mut Cx) -> Throw {
        const CONTEXT: usize = 10;
        let (at, length) = (self.at, self.units.len());
        let Some(token) = self.units.get(at..=at).map(U::chars) else {
            return cx.syntax_error("Unexpected end of JSON input");
        };
        let shown =
            if length <= 2 * CONTEXT { 0..length } else { at.saturating_sub(CONTEXT)..length.min(at + CONTEXT) };
        let (before, after) = (if shown.start > 0 { "..." } else { "" }, if shown.end < length { "..." } else { "" });
        cx.syntax_error(format_args!(
            "Unexpected token '{token}', {before}\"{}\"{after} is not valid JSON",
            U::chars(&self.units[shown])
        ))
    }

    /// `context` is the hash of the key that the value, or the array around it, belongs to.
    #[inline(always)]
    fn value(&mut self, cx: &mut Cx, context: u64) -> JsResult<Value> {
        let start = self.skip_space().at;
        let leaf = match self.peek() {
            b'{' => return self.object(cx, context),
            b'[' => return self.array(cx, context),
            b'"' => self.string(cx).map(|chars| JsString::new(cx, chars))?.into(),
            b'-' | b'0'..=b'9' => self.number(cx)?,
            b't' => self.word(cx, b"true", Value::TRUE)?,
            b'f' => self.word(cx, b"false", Value::FALSE)?,
            b'n' => self.word(cx, b"null", Value::NULL)?,
            _ => return Err(self.unexpected(cx)),
        };
        Ok(if self.leaves == Leaves::Sources { JsString::new(cx, self.since(start)).into() } else { leaf })
    }

    #[inline(always)]
    fn word(&mut self, cx: &mut Cx, word: &[u8], value: Value) -> JsResult<Value> {
        if word.iter().all(|&byte| self.eat(byte)) { Ok(value) } else { Err(self.unexpected(cx)) }
    }

    /// Skips one digit or more, and returns their value modulo 2^64.
    #[inline(always)]
    fn digits(&mut self, cx: &mut Cx, complaint: &str) -> JsResult<u64> {
        let (start, mut sum) = (self.at, 0u64);
        while let digit @ b'0'..=b'9' = self.peek() {
            sum = sum.wrapping_mul(10).wrapping_add((digit - b'0').into());
            self.at += 1;
        }
        if self.at == start { Err(self.error(cx, complaint)) } else { Ok(sum) }
    }

    fn number(&mut self, cx: &mut Cx) -> JsResult<Value> {
        const EXACT_DIGITS: usize = 15;
        let (start, sign) = (self.at, if self.eat(b'-') { -1.0 } else { 1.0 });
        let whole = if self.eat(b'0') { 0 } else { self.digits(cx, "No number after minus sign in JSON")? };
        let whole_end = self.at;
        if self.peek().is_ascii_digit() {
            return Err(self.error(cx, "Unexpected number in JSON"));
        }
        if self.eat(b'.') {
            self.digits(cx, "Unterminated fractional number in JSON")?;
        }
        if self.eat(b'e') || self.eat(b'E') {
            _ = self.eat(b'+') || self.eat(b'-');
            self.digits(cx, "Exponent part is missing a number in JSON")?;
        }
        let is_small_integer = self.at == whole_end && self.at - start <= EXACT_DIGITS;
        let magnitude = if is_small_integer {
            whole as i64 as f64
        } else {
            number::parse(self.since(start + usize::from(sign < 0.0)))
        };
        Ok((sign * magnitude).into())
    }

    /// The text of the string that starts here.
    #[inline(always)]
    fn string(&mut self, cx: &mut Cx) -> JsResult<Chars<'_>> {
        let start = self.at + 1;
        self.at = start + U::plain_prefix(&self.units[start..]);
        let plain = self.since(start);
        if self.eat(b'"') { Ok(plain) } else { self.rest_of_string(cx, plain) }
    }

    fn rest_of_string(&mut self, cx: &mut Cx, plain: Chars<'_>) -> JsResult<Chars<'_>> {
        self.unescaped.clear();
        self.unescaped.push(plain);
        while !self.eat(b'"') {
            let unit = match self.units.get(self.at).map(|&unit| unit.into()) {
                None => return Err(self.error(cx, "Unterminated string in JSON")),
                Some(..0x20) => return Err(self.error(cx, "Bad control character in string literal in JSON")),
                Some(_) if self.eat(b'\\') => self.escape(cx)?,
                Some(surrogate) => surrogate,
            };
            let start = self.at + 1;
            self.at = start + U::plain_prefix(&self.units[start..]);
            self.unescaped.push_unit(unit);
            self.unescaped.push(self.since(start));
        }
        Ok(self.unescaped.chars())
    }

    /// Stops on the last unit of the escape.
    fn escape(&mut self, cx: &mut Cx) -> JsResult<u16> {
        match self.peek() {
            b'u' => {
                let unit = hex_at(U::chars(self.units), self.at + 1, 4)
                    .ok_or_else(|| self.error(cx, "Bad Unicode escape in JSON"))?;
                self.at += 4;
                Ok(unit)
            }
            b'/' => Ok(b'/'.into()),
            letter => match ESCAPES.iter().find(|escape| escape.1 == letter) {
                Some(&(unit, _)) => Ok(unit.into()),
                None => Err(self.error(cx, "Bad escaped character in JSON")),
            },
        }
    }

    /// After an item: whether another follows.
    #[inline(always)]
    fn has_more(&mut self, cx: &mut Cx, close: u8, complaint: &str) -> JsResult<bool> {
        cx.poll()?;
        let has_more = self.skip_space().eat(b',');
        if has_more || self.eat(close) { Ok(has_more) } else { Err(self.error(cx, complaint)) }
    }

    #[inline(never)]
    fn array(&mut self, cx: &mut Cx, context: u64) -> JsResult<Value> {
        cx.check_stack()?;
        self.at += 1;
        let (first, mut has_more) = (self.values.len(), !self.skip_space().eat(b']'));
        while has_more {
            let value = self.value(cx, context)?;
            self.values.push(cx, value);
            has_more = self.has_more(cx, b']', "Expected ',' or ']' after array element in JSON")?;
        }
        if self.values.len() - first > Storage::MAX_LENGTH {
            return Err(cx.range_error("Invalid array length"));
        }
        let array = Array::from_values(cx, &self.values.values()[first..]);
        self.values.truncate(first);
        Ok(array.into())
    }

    #[inline(always)]
    fn key(&mut self, cx: &mut Cx, hash: u64) -> JsResult<PropertyKey> {
        let guess = &self.guesses.fields()[bucket(hash)];
        // Only a key that needs no escapes is kept as a guess, so it can be compared with the text as that stands.
        if let Some(atom) = guess.get().as_string()
            && let Some((quote, text)) =
                self.units.get(self.at + 1..self.at + 2 + atom.len()).and_then(<[U]>::split_last)
            && (*quote).into() == u16::from(b'"')
            && atom.chars(cx) == U::chars(text)
        {
            self.at += atom.len() + 2;
            return Ok(PropertyKey::from_atom(atom));
        }
        let (start, chars) = (self.at, self.string(cx)?);
        let (key, length) = (PropertyKey::from_chars(cx, chars), chars.len());
        if self.at - start == length + 2 {
            guess.set(cx, key.pack());
        }
        Ok(key)
    }

    #[inline(never)]
    fn object(&mut self, cx: &mut Cx, context: u64) -> JsResult<Value> {
        cx.check_stack()?;
        self.at += 1;
        let (first_key, first_value, mut has_more) = (self.keys.len(), self.values.len(), !self.skip_space().eat(b'}'));
        let (mut of_all_keys, mut of_last_key) = (0, !context);
        while has_more {
            if self.skip_space().peek() != b'"' {
                let expected =
                    if self.keys.len() == first_key { "property name or '}'" } else { "double-quoted property name" };
                return Err(self.error(cx, &format!("Expected {expected} in JSON")));
            }
            let key = self.key(cx, of_last_key)?;
            self.keys.push(cx, key.pack());
            (of_all_keys, of_last_key) = (mix(of_all_keys, key), mix(0, key));
            if !self.skip_space().eat(b':') {
                return Err(self.error(cx, "Expected ':' after property name in JSON"));
            }
            let value = self.value(cx, of_last_key)?;
            self.values.push(cx, value);
            has_more = self.has_more(cx, b'}', "Expected ',' or '}' after property value in JSON")?;
        }
        let object =
            self.make_object(cx, &self.keys.values()[first_key..], &self.values.values()[first_value..], of_all_keys)?;
        self.keys.truncate(first_key);
        self.values.truncate(first_value);
        Ok(object.into())
    }

    #[inline(always)]
    fn make_object(&self, cx: &mut Cx, keys: &[Value], values: &[Value], hash: u64) -> JsResult<Object> {
        let guess = &self.guesses.fields()[(1 << GUESS_BITS) + bucket(hash)];
        let fits = |shape: &Shape| {
            shape.count() as usize == keys.len()
                && shape.prototype.get() == Some(self.object_prototype)
                && (0..).zip(keys).all(|(slot, &key)| shape.entry(slot).key.pack() == key)
        };
        let known = guess.get().cast::<ShapeCell>().filter(fits);
        if let Some(shape) = known.or_else(|| self.shape_for(cx, keys).inspect(|&shape| guess.set(cx, shape.into()))) {
            return Ok(Object::with_shape(cx, shape, values));
        }
        let object = Object::new(cx);
        for (&key, &value) in keys.iter().zip(values) {
            object.create_data_property(cx, PropertyKey::unpack(key), value)?;
        }
        Ok(object)
    }

    /// None if there are too many keys, or one is an index or is repeated.
    #[inline(never)]
    fn shape_for(&self, cx: &mut Cx, keys: &[Value]) -> Option<Shape> {
        if keys.len() > MAX_SHAPED_KEYS {
            return None;
        }
        let slots = keys.len().clamp(Object::DEFAULT_CAPACITY.into(), MAX_INLINE_SLOTS);
        let root = Shape::root_for(cx, Some(self.object_prototype), Kind::Plain, slots as u8);
        keys.iter().map(|&key| PropertyKey::unpack(key)).try_fold(root, |shape, key| {
            (key.as_index().is_none() && shape.find(key).is_none())
                .then(|| shape.with_key(cx, key, Attributes::DEFAULT))
        })
    }
}
