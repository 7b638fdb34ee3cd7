//! Flattening ropes. A text that is read between appends gets a buffer with room to spare, and later ropes that start
//! with it write only their new pieces there, so building it takes linear time.

use super::{BUFFER, IndirectString, JsString, bytes};
use crate::{Cx, Gc, Kind, Value};
use smallvec::SmallVec;

/// A shorter text is copied each time.
const MIN_GROWING_LENGTH: usize = 128;

impl JsString {
    #[inline(always)]
    fn as_rope(self) -> Option<Gc<IndirectString>> {
        self.cast().filter(|_| self.kind() == Kind::RopeString)
    }

    /// Visits the pieces from the last to the one at `start`, with the offset of each. Appending makes ropes that lean
    /// left, and this order walks those without a stack.
    #[inline(always)]
    pub(super) fn for_each_piece(self, start: usize, mut visit: impl FnMut(usize, JsString)) {
        let (mut pending, mut end) = (SmallVec::<JsString, 16>::new(), self.len());
        let mut next = Some(self);
        while let Some(mut last) = next.filter(|_| end > start) {
            next = None;
            while let Some(rope) = last.as_rope() {
                if let Some(left) = next.replace(rope.first.get()) {
                    pending.push(left);
                }
                last = rope.second.get().as_string().unwrap_or_else(JsString::empty);
            }
            end -= last.len();
            visit(end, last);
            next = next.or_else(|| pending.pop());
        }
    }

    /// The buffer whose whole text is the first piece of this rope, and most of it.
    fn buffer_to_extend(self) -> Option<JsString> {
        /// With more pieces than this, visiting them costs more than copying the first.
        const MAX_DEPTH: usize = 64;
        let lefts = std::iter::successors(Some(self), |string| Some(string.as_rope()?.first.get()));
        let is_most = |left: &JsString| left.len() > self.len() / 2;
        let head =
            lefts.take(MAX_DEPTH.max(self.len() >> 10)).take_while(is_most).find(|left| left.as_rope().is_none())?;
        let (buffer, _) = head.base();
        (buffer.header.has(BUFFER) && buffer.hash.get() == head.length && buffer.is_wide() == self.is_wide())
            .then_some(buffer)
    }

    /// For machine code: a flat string whose units start with this rope's text. No script may see it.
    pub fn buffer_of_rope(self, cx: &mut Cx) -> JsString {
        self.flatten(cx).base().0
    }

    /// Yields a slice with the same text, which is usually what the rope has become.
    #[inline(never)]
    pub(super) fn flatten(self, cx: &mut Cx) -> JsString {
        let length = self.len();
        let grown = if length < MIN_GROWING_LENGTH { None } else { self.buffer_to_extend() };
        let buffer = grown.filter(|buffer| length <= buffer.len()).unwrap_or_else(|| {
            let capacity = if grown.is_some() { (length + length / 2).min(Self::MAX_LENGTH) } else { length };
            let buffer = if self.is_wide() {
                Self::utf16_with(cx, capacity, |_| ())
            } else {
                Self::latin1_with(cx, capacity, |_| ())
            };
            buffer.header.add_flags(BUFFER);
            buffer
        });
        let (written, units) = (buffer.hash.replace(self.length) as usize, buffer.units_start());
        // SAFETY: the buffer has room for all the pieces in its width, and no string shows the units past `written`.
        // A narrow rope's pieces are narrow and not empty, and what a copy clobbers is where a later one goes.
        unsafe {
            if self.is_wide() {
                self.for_each_piece(written, |at, piece| {
                    let to = std::slice::from_raw_parts_mut(units.cast::<u16>().add(at), piece.len());
                    piece.flat_chars().copy_to_utf16(to)
                });
            } else {
                self.for_each_piece(written, |at, piece| {
                    let (to, from, length) = (units.add(at), piece.narrow_start(), piece.len());
                    if length <= 2 * bytes::MARGIN && at + length >= written + bytes::MARGIN {
                        bytes::copy_clobbering(to, from, length)
                    } else {
                        to.copy_from_nonoverlapping(from, length)
                    }
                });
            }
        }
        // A script that has passed its memory limit may read any number of long ropes before its next poll. They stay
        // ropes, so that their text can be collected.
        let Some(rope) = self.as_rope().filter(|_| length < 4096 || !cx.is_stop_requested()) else {
            return Self::indirect(cx, Kind::SliceString, length, self.is_wide(), buffer, Value::int32(0));
        };
        rope.first.set(cx, buffer);
        rope.second.set_unbarriered(Value::int32(0));
        self.header.kind.set(Kind::SliceString as u8);
        self
    }
}
