//! How Rust data shows the collector the values that it holds.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};

use crate::handles::Handle;
use crate::{Function, Instance, Promise, Value};

/// Rust data that may be part of a [`Class`](crate::Class). Derive it, and mark with `#[trace(skip)]` each field whose
/// type lacks it.
///
/// No implementation can make the program unsafe. A value that is left out stays alive as any handle does, so a cycle
/// through it is not collected. A value that is shown but not owned may be collected early, and using it is then a
/// `TypeError`.
pub trait Trace {
    /// Traces each part that this owns, once.
    fn trace(&self, visitor: &mut Visitor<'_>);
}

/// What [`Trace`] reports to.
pub struct Visitor<'a> {
    pub(crate) handle: &'a mut dyn FnMut(&Handle),
    pub(crate) bytes: usize,
}

impl Visitor<'_> {
    /// Counts memory that the data owns toward the runtime's limit.
    pub fn bytes(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    fn items<'a, T: Trace + 'a>(&mut self, capacity: usize, items: impl IntoIterator<Item = &'a T>) {
        self.bytes(capacity * size_of::<T>());
        items.into_iter().for_each(|item| item.trace(self));
    }
}

macro_rules! traces {
    ($([$($generics:tt)*] $type:ty: |$this:pat_param, $visitor:pat_param| $body:expr,)*) => {$(
        impl<$($generics)*> Trace for $type {
            #[inline]
            fn trace(&self, $visitor: &mut Visitor<'_>) {
                let $this = self;
                $body
            }
        }
    )*};
}

macro_rules! leaves {
    ($($type:ty)*) => { traces! { $([] $type: |_, _| {},)* } };
}
leaves! { () bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize &'static str }

traces! {
    [] Value: |value, visitor| value.handle().into_iter().for_each(&mut *visitor.handle),
    [] Function: |function, visitor| function.0.trace(visitor),
    [] Promise: |promise, visitor| promise.0.trace(visitor),
    [T] Instance<T>: |instance, visitor| instance.as_value().trace(visitor),
    [] String: |text, visitor| visitor.bytes(text.capacity()),
    [T: Copy] Cell<T>: |_, _| {},
    [T: Trace] RefCell<T>: |cell, visitor| cell.try_borrow().iter().for_each(|data| data.trace(visitor)),
    [T: Trace] Option<T>: |option, visitor| visitor.items(0, option),
    [T: Trace] Box<T>: |data, visitor| visitor.items(1, [&**data]),
    [T: Trace, const N: usize] [T; N]: |array, visitor| visitor.items(0, array),
    [T: Trace] Vec<T>: |items, visitor| visitor.items(items.capacity(), items),
    [T: Trace] VecDeque<T>: |items, visitor| visitor.items(items.capacity(), items),
    [A: Trace, B: Trace] (A, B): |(first, second), visitor| {
        first.trace(visitor);
        second.trace(visitor);
    },
    [K: Trace, V: Trace, S] HashMap<K, V, S>: |map, visitor| {
        visitor.items(map.capacity(), map.keys());
        visitor.items(map.capacity(), map.values());
    },
    [K: Trace, V: Trace] BTreeMap<K, V>: |map, visitor| {
        visitor.items(map.len(), map.keys());
        visitor.items(map.len(), map.values());
    },
}
