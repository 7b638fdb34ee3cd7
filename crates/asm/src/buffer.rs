//! Collects instructions, and lays out those whose bytes depend on labels.
//!
//! Such an instruction first takes the most room that it could need, so `finish` only ever brings
//! code closer together, and a jump that is in range before it is still in range after.

use crate::backend::{Reference, pad};
use crate::{code_space::CodeSpace, operand::Label};

/// Room for the longest instruction, and for writing its last field as a whole word.
const ROOM: usize = 24;

/// Writes one instruction.
pub(crate) struct Cursor<'a> {
    room: &'a mut [u8; ROOM],
    len: usize,
}

impl Cursor<'_> {
    /// Writes the low `count` bytes of `value`.
    #[inline(always)]
    pub fn bytes(&mut self, value: i64, count: usize) {
        // An instruction is shorter than 16 bytes, so the remainder only spares a bounds check.
        let at = self.len % 16;
        self.room[at..at + 8].copy_from_slice(&value.to_le_bytes());
        self.len += count;
    }
}

#[cfg(not(target_arch = "aarch64"))]
impl Cursor<'_> {
    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.byte_if(true, byte);
    }

    #[inline(always)]
    pub fn byte_if(&mut self, wanted: bool, byte: u8) {
        self.room[self.len % 16] = byte;
        self.len += usize::from(wanted);
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Fixup {
    To(Reference, Label),
    /// The 64-bit distance from its own start to a label.
    TableEntry(Label),
    /// No-ops up to a multiple of this many bytes.
    Align(u8),
}

impl Fixup {
    #[inline]
    fn max_size(self) -> u32 {
        match self {
            Fixup::To(reference, _) => reference.max_size(),
            Fixup::TableEntry(_) => 8,
            Fixup::Align(bytes) => u32::from(bytes) - 1,
        }
    }
}

/// How far a label is from an instruction, at most.
#[derive(Clone, Copy)]
pub(crate) enum Reach {
    /// From its end.
    Ahead(u32),
    /// From its start.
    Behind(u32),
}

/// A place in the code before it has shrunk.
#[derive(Clone, Copy)]
struct Place {
    offset: u32,
    fixups_before: u32,
}

#[derive(Default)]
pub(crate) struct Buffer {
    /// The code, up to `len`, and then room for more.
    bytes: Vec<u8>,
    len: usize,
    labels: Vec<Option<Place>>,
    fixups: Vec<(u32, Fixup)>,
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn emit(&mut self, write: impl FnOnce(&mut Cursor)) {
        if self.len + ROOM > self.bytes.len() {
            self.grow();
        }
        let mut cursor = Cursor { room: self.bytes[self.len..].first_chunk_mut().expect("there is room"), len: 0 };
        write(&mut cursor);
        self.len += cursor.len;
    }

    #[cold]
    fn grow(&mut self) {
        self.bytes.resize((2 * self.len + ROOM).max(1024), 0);
    }

    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    #[inline]
    pub fn bind(&mut self, label: Label) {
        let place = Place { offset: self.len as u32, fixups_before: self.fixups.len() as u32 };
        let old = self.labels[label.0 as usize].replace(place);
        debug_assert!(old.is_none(), "{label:?} is bound twice");
    }

    #[inline]
    pub fn fixup(&mut self, fixup: Fixup) {
        debug_assert!(!matches!(fixup, Fixup::Align(bytes) if usize::from(bytes) > CodeSpace::ALIGNMENT));
        self.fixups.push((self.len as u32, fixup));
        self.len += fixup.max_size() as usize;
    }

    /// Chooses the size of each fixup. Returns the bytes saved before each one, and then in all.
    fn relax(&self) -> Vec<u32> {
        let mut saved = Vec::with_capacity(self.fixups.len() + 1);
        saved.push(0);
        for (index, &(offset, fixup)) in self.fixups.iter().enumerate() {
            let (start, max_size) = (offset - saved[index], fixup.max_size());
            let size = match fixup {
                Fixup::To(reference, label) => {
                    let target = self.labels[label.0 as usize].unwrap_or_else(|| panic!("{label:?} is not bound"));
                    reference.size(match saved.get(target.fixups_before as usize) {
                        Some(saved) => Reach::Behind(start - (target.offset - saved)),
                        None => Reach::Ahead(target.offset - (offset + max_size)),
                    })
                }
                Fixup::Align(bytes) => start.next_multiple_of(bytes.into()) - start,
                Fixup::TableEntry(_) => max_size,
            };
            saved.push(saved[index] + max_size - size);
        }
        saved
    }

    pub fn finish(mut self) -> Assembly {
        const SHORT_STRETCH: usize = 32;
        assert!(i32::try_from(self.len).is_ok(), "the code is too large for 32-bit offsets");
        self.bytes.resize(self.len, 0);
        let saved = self.relax();
        let resolve = |place: Place| place.offset - saved[place.fixups_before as usize];
        let offsets = self.labels.iter().map(|place| place.map_or(Assembly::UNBOUND, resolve)).collect();
        let mut out = Assembly { bytes: Vec::with_capacity(self.len + SHORT_STRETCH), offsets };
        let mut copied = 0;
        for (&(offset, fixup), saved) in self.fixups.iter().zip(saved.windows(2)) {
            // Most stretches are short, and a copy of fixed length needs no call.
            let (stretch, end) = (&self.bytes[copied..offset as usize], out.bytes.len() + offset as usize - copied);
            match self.bytes[copied..].first_chunk::<SHORT_STRETCH>().filter(|_| stretch.len() <= SHORT_STRETCH) {
                Some(more) => out.bytes.extend_from_slice(more),
                None => out.bytes.extend_from_slice(stretch),
            }
            out.bytes.truncate(end);
            out.write(fixup, fixup.max_size() - (saved[1] - saved[0]));
            copied = (offset + fixup.max_size()) as usize;
        }
        out.bytes.extend_from_slice(&self.bytes[copied..]);
        out
    }
}

/// Finished code, which runs at any address that a [`CodeSpace`] gives it.
#[derive(Clone, Debug)]
pub struct Assembly {
    bytes: Vec<u8>,
    offsets: Vec<u32>,
}

impl Assembly {
    const UNBOUND: u32 = u32::MAX;

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Where `label` is, in bytes from the start.
    ///
    /// # Panics
    /// If it was not bound.
    #[inline]
    pub fn offset(&self, label: Label) -> u32 {
        let offset = self.offsets[label.0 as usize];
        assert!(offset != Assembly::UNBOUND, "{label:?} is not bound");
        offset
    }

    fn write(&mut self, fixup: Fixup, size: u32) {
        let distance = |label| self.offset(label).wrapping_sub(self.bytes.len() as u32) as i32;
        match fixup {
            _ if size == 0 => {}
            Fixup::To(reference, label) => reference.write(distance(label), size, &mut self.bytes),
            Fixup::TableEntry(label) => self.bytes.extend(i64::from(distance(label)).to_le_bytes()),
            Fixup::Align(_) => pad(size as usize, &mut self.bytes),
        }
    }
}
