//! A short slice does not keep a long string alive: when marking finds nothing else that needs the string, its slices
//! get copies of their text.

use super::{IndirectString, JsString, STRING_SHAPE, StringCell, WIDE};
use crate::{Gc, Kind, Trace, Value};
use propfan_heap::{Header, RawCell, Shedder, Tracer};
use rustc_hash::FxHashMap;

/// A shorter string is not worth the trouble.
const MIN_BASE_LENGTH: usize = 4096;
/// Slices that together cover more than this part of a string keep it.
const MAX_SHARE: usize = 4;

impl Trace for IndirectString {
    const IS_SHARED: bool = true;

    #[inline]
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.string.trace(tracer);
        let base_length = if tracer.is_marking() { self.first.get().len() } else { 0 };
        if base_length >= MIN_BASE_LENGTH && (self.string.length as usize) < base_length / MAX_SHARE {
            tracer.sheddable(self.first.slot())
        } else {
            self.first.trace(tracer)
        }
    }
}

pub(crate) fn detach_slivers(cells: Vec<RawCell>, shedder: &mut Shedder<'_>) {
    // SAFETY: only slices have sheddable pointers.
    let slices = || cells.iter().map(|cell| unsafe { Gc::<IndirectString>::from_address(cell.address()) });
    let mut needed = FxHashMap::<u64, usize>::default();
    for slice in slices().filter(|slice| !shedder.survivors().contains(slice.first.get().address())) {
        *needed.entry(slice.first.get().address()).or_default() += slice.string.length as usize;
    }
    for slice in slices() {
        let base = slice.first.get();
        if needed.get(&base.address()).is_some_and(|&length| length < base.len() / MAX_SHARE) {
            detach(slice, shedder);
        }
        shedder.visit(slice.first.slot());
    }
}

fn detach(slice: Gc<IndirectString>, shedder: &mut Shedder<'_>) -> Option<()> {
    let (base, length, offset) = (slice.first.get(), slice.string.length, slice.second.get().bits() as u32);
    let unit = if base.is_wide() { 2 } else { 1 };
    let words = (size_of::<StringCell>() + length as usize * unit).div_ceil(8);
    let cell = shedder.reserve(words)?;
    // SAFETY: the cell has room for a flat string of this length and width, and the base has the units.
    let copy = unsafe {
        let flags = if base.is_wide() { WIDE } else { 0 };
        let header =
            std::mem::transmute::<u64, Header>(Header::bits(Kind::FlatString as u8, flags, words, STRING_SHAPE));
        cell.as_ptr::<StringCell>().write(StringCell { header, length, hash: 0.into() });
        let copy = JsString::from_address(cell.address());
        copy.units_start()
            .copy_from_nonoverlapping(base.units_start().add(offset as usize * unit), length as usize * unit);
        copy
    };
    slice.first.set_unbarriered(copy);
    slice.second.set_unbarriered(Value::int32(0));
    Some(())
}
