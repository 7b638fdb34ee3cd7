//! Symbols. They never move, so the address is the identity. The well-known ones are static.

use crate::gc::{Age, Tag, cell_types};
use crate::shape::SYMBOL_SHAPE;
use crate::{Cx, Field, Gc, JsString, Kind, StaticName, Value};
use propfan_heap::Header;

const PRIVATE: u8 = 2;
const REGISTERED: u8 = 4;

#[repr(C)]
pub struct SymbolCell {
    header: Header,
    /// A string, `undefined`, or the number of a static name.
    description: Field<Value>,
}
pub type Symbol = Gc<SymbolCell>;
cell_types! { SymbolCell: Kind::Symbol, }

impl Symbol {
    pub fn new(cx: &mut Cx, description: Option<JsString>) -> Symbol {
        Self::with_flags(cx, description, 0)
    }

    /// The key of a `#name` or of an internal slot. It is seen on own properties only, bypasses proxies and
    /// extensibility, and is never listed.
    pub fn private(cx: &mut Cx, description: JsString) -> Symbol {
        Self::with_flags(cx, Some(description), PRIVATE)
    }

    /// A new entry for the registry of `Symbol.for`.
    pub fn registered(cx: &mut Cx, key: JsString) -> Symbol {
        Self::with_flags(cx, Some(key), REGISTERED)
    }

    fn with_flags(cx: &mut Cx, description: Option<JsString>, flags: u8) -> Symbol {
        let description = description.map_or(Value::UNDEFINED, Value::from).into();
        cx.alloc(Age::Fixed, Tag { kind: Kind::Symbol, flags, link: SYMBOL_SHAPE }, 0, |header| SymbolCell {
            header,
            description,
        })
    }

    pub fn description(self) -> Option<JsString> {
        let description = self.description.get();
        description.as_string().or_else(|| description.as_int32().map(|name| StaticName(name as u32).string()))
    }

    #[inline]
    pub fn is_private(self) -> bool {
        self.header.has(PRIVATE)
    }

    pub fn is_registered(self) -> bool {
        self.header.has(REGISTERED)
    }
}

impl std::fmt::Display for Symbol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let description = self.description().unwrap_or_else(JsString::empty);
        if self.is_private() { description.fmt(f) } else { write!(f, "Symbol({description})") }
    }
}

macro_rules! well_known {
    ($($name:ident $description:expr, $flags:expr;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum WellKnown { $($name,)* }

        static WELL_KNOWN: &[[u64; 2]] = &[$([
            Header::bits(Kind::Symbol as u8, $flags, 2, SYMBOL_SHAPE),
            Value::int32(StaticName::of($description).0 as i32).bits(),
        ],)*];
    };
}

well_known! {
    AsyncDispose "Symbol.asyncDispose", 0;
    AsyncIterator "Symbol.asyncIterator", 0;
    Dispose "Symbol.dispose", 0;
    HasInstance "Symbol.hasInstance", 0;
    IsConcatSpreadable "Symbol.isConcatSpreadable", 0;
    Iterator "Symbol.iterator", 0;
    Match "Symbol.match", 0;
    MatchAll "Symbol.matchAll", 0;
    Replace "Symbol.replace", 0;
    Search "Symbol.search", 0;
    Species "Symbol.species", 0;
    Split "Symbol.split", 0;
    ToPrimitive "Symbol.toPrimitive", 0;
    ToStringTag "Symbol.toStringTag", 0;
    Unscopables "Symbol.unscopables", 0;
    // The frames that `Error.captureStackTrace` gives any object.
    CapturedStack "stack", PRIVATE;
    // Watches use these as keys for "some element" and "the prototype"; no object has them.
    AnyElement "index", PRIVATE;
    PrototypeLink "__proto__", PRIVATE;
}

impl WellKnown {
    #[inline(always)]
    pub fn symbol(self) -> Symbol {
        // SAFETY: each row has the layout of a symbol, and nothing writes to a symbol.
        unsafe { Gc::from_address(WELL_KNOWN[self as usize].as_ptr() as u64) }
    }
}
