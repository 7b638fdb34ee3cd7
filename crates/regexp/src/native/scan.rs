//! Emits tests for membership of a set, and loops that look for a member, a vector at a time if they can.

use propfan_asm::Width::{W8, W32, W64};
use propfan_asm::{AluOp, Cond, Fpr, Label, Masm, Mem, VectorOp, abi};

use super::generator::{CHARACTER, DATA, FIRST, Generator, LENGTH, POSITION};
use super::prefix;
use crate::charset::CharSet;

/// Above Latin-1, a set with more ranges than this is searched by a helper.
const MAX_INLINE_RANGES: usize = 10;
/// Vectors pay for a set that is quick to test and whose members are likely to be far apart.
const MAX_VECTOR_RANGES: usize = 4;
const MAX_VECTOR_MEMBERS: u32 = 30;

const FOUND: Fpr = abi::FLOAT_ALLOCATABLE[0];
const PROBE_FOUND: Fpr = abi::FLOAT_ALLOCATABLE[1];
const RANGE_FOUND: Fpr = abi::FLOAT_ALLOCATABLE[2];
const UNITS: Fpr = abi::FLOAT_ALLOCATABLE[3];
const CONSTANT: Fpr = abi::FLOAT_ALLOCATABLE[4];

/// A demand on the unit at some offset from the position.
pub(super) struct Probe {
    pub offset: i32,
    pub units: CharSet,
}

impl Generator<'_> {
    fn constant(&mut self, bytes: Vec<u8>) -> i32 {
        *self.constants.entry(bytes).or_insert_with_key(|bytes| {
            self.data.bytes.extend(bytes);
            (self.data.bytes.len() - bytes.len()) as i32
        })
    }

    /// Jumps if the unit's membership of `set` is `if_member`. Overwrites `CHARACTER` and `FIRST`.
    pub fn branch_on_unit(&mut self, unit: Mem, set: &CharSet, if_member: bool, target: Label) {
        self.masm.load(self.unit, CHARACTER, unit);
        self.branch_on_character(set, self.program.encoding.last_unit(), if_member, target);
    }

    /// The same for `CHARACTER`, which is at most `last`.
    pub fn branch_on_character(&mut self, set: &CharSet, last: u32, if_member: bool, target: Label) {
        let (members, others) = (set.clone().up_to(last), set.complement().up_to(last));
        let (jumping, staying) = if if_member { (members, others) } else { (others, members) };
        match (jumping.ranges(), staying.ranges()) {
            ([], _) => {}
            (_, []) => self.masm.jump(target),
            (&[range], _) => self.branch_on_range(range, true, target),
            (_, &[range]) => self.branch_on_range(range, false, target),
            _ => self.branch_on_table(jumping, last, target),
        }
    }

    fn branch_on_range(&mut self, (first, last): (u32, u32), if_inside: bool, target: Label) {
        let sense = |cond: Cond| if if_inside { cond } else { cond.invert() };
        if first == last {
            self.masm.branch(W32, sense(Cond::Eq), CHARACTER, first, target);
        } else {
            self.masm.alu(W32, AluOp::Sub, FIRST, CHARACTER, first);
            self.masm.branch(W32, sense(Cond::BelowEq), FIRST, last - first, target);
        }
    }

    fn branch_on_table(&mut self, jumping: CharSet, last: u32, target: Label) {
        let (stay, mut table) = (self.masm.new_label(), vec![0; 256]);
        for &(first, last) in jumping.ranges().iter().take_while(|range| range.0 <= 0xFF) {
            table[first as usize..=last.min(0xFF) as usize].fill(1);
        }
        if last > 0xFF {
            let above = match jumping {
                _ if jumping.covers(0x100, last) => target,
                _ if !jumping.overlaps(0x100, last) => stay,
                _ => self.defer_wide_test(jumping.difference(&CharSet::range(0, 0xFF)), target, stay),
            };
            self.masm.branch(W32, Cond::Above, CHARACTER, 0xFF, above);
        }
        let table = self.constant(table);
        self.masm.branch(W8, Cond::Ne, Mem::indexed(DATA, CHARACTER, 0, table), 0, target);
        self.masm.bind(stay);
    }

    /// Returns the entry of a test, off the main path, for a character above Latin-1.
    fn defer_wide_test(&mut self, set: CharSet, member: Label, other: Label) -> Label {
        let entry = self.masm.new_label();
        self.defer(move |this| {
            this.masm.bind(entry);
            if set.ranges().len() <= MAX_INLINE_RANGES {
                set.ranges().iter().for_each(|&range| this.branch_on_range(range, true, member));
            } else {
                let index = this.data.sets.iter().position(|known| *known == set).unwrap_or_else(|| {
                    this.data.sets.push(set);
                    this.data.sets.len() - 1
                });
                this.masm.mov(W64, FIRST, index);
                this.call(super::test_large_set);
                this.masm.branch(W64, Cond::Ne, FIRST, 0, member);
            }
            this.masm.jump(other);
        });
        entry
    }

    /// Advances to where a match might start, going by the two most telling of its first units.
    pub fn scan_for_start(&mut self) {
        let program = self.program;
        let prefix = prefix::units_by_offset(program).into_iter().zip(0..);
        let mut probes: Vec<_> = prefix.map(|(units, offset)| Probe { offset, units }).collect();
        // Among equals, the two ends are the least likely to go together.
        probes.sort_by_key(|probe| (probe.units.latin1_count(), probe.offset != 0, -probe.offset));
        probes.truncate(if probes.get(1).is_some_and(|probe| self.suits_vectors(probe)) { 2 } else { 1 });
        if probes.is_empty() && !program.next[0].end {
            probes.push(Probe { offset: 0, units: program.next[0].to_set() });
        }
        if !probes.is_empty() {
            self.scan(&probes, self.no_match);
        } else {
            let at_end = self.masm.new_label();
            self.scan(&[Probe { offset: 0, units: program.next[0].to_set() }], at_end);
            self.masm.bind(at_end);
        }
    }

    fn suits_vectors(&self, probe: &Probe) -> bool {
        let units = probe.units.clone().up_to(self.program.encoding.last_unit());
        (1..=MAX_VECTOR_RANGES).contains(&units.ranges().len()) && units.latin1_count() <= MAX_VECTOR_MEMBERS
    }

    /// Advances to the first position at which all of the probes hold. If there is none it jumps,
    /// and if the probes are at offset zero, the position is then the end. Keeps `SECOND`.
    pub fn scan(&mut self, probes: &[Probe], none: Label) {
        let reach = probes.iter().map(|probe| probe.offset).max().expect("there is a probe");
        let [advance, check, found] = self.labels();
        if probes.iter().any(|probe| !probe.units.overlaps(0, self.program.encoding.last_unit())) {
            self.masm.mov(W64, POSITION, LENGTH);
            return self.masm.jump(none);
        }
        if probes.iter().all(|probe| self.suits_vectors(probe)) {
            self.scan_vectors(probes, reach, [check, found, none]);
        } else {
            self.masm.jump(check);
        }
        self.masm.bind(advance);
        self.add(POSITION, POSITION, 1);
        self.burn(1);
        self.masm.bind(check);
        self.branch_on_end(reach, Cond::AboveEq, none);
        for probe in probes {
            self.branch_on_unit(self.unit_at(POSITION, probe.offset), &probe.units, false, advance);
        }
        self.masm.bind(found);
    }

    fn scan_vectors(&mut self, probes: &[Probe], reach: i32, [too_short, found, none]: [Label; 3]) {
        let (lanes, unit_log2) = ((Masm::VECTOR_BYTES >> self.unit.bytes_log2()) as i64, self.unit.bytes_log2());
        let [again, tail, hit] = self.labels();
        // `FIRST` is the last position from which whole vectors can be loaded.
        self.add(FIRST, LENGTH, -lanes - i64::from(reach));
        self.masm.branch(W64, Cond::Lt, FIRST, 0, too_short);
        self.masm.branch(W64, Cond::Gt, POSITION, FIRST, tail);
        self.masm.bind(again);
        self.test_vector(probes, self.unit_at(POSITION, 0));
        self.masm.branch(W32, Cond::Ne, CHARACTER, 0, hit);
        self.add(POSITION, POSITION, lanes);
        self.burn(1);
        self.masm.branch(W64, Cond::Le, POSITION, FIRST, again);

        // The last vector overlaps positions that have been passed, whose bits are shifted out.
        self.masm.bind(tail);
        self.test_vector(probes, self.unit_at(FIRST, 0));
        self.masm.alu(W64, AluOp::Sub, FIRST, POSITION, FIRST);
        let exhausted = self.masm.new_label();
        self.masm.branch(W64, Cond::Ge, FIRST, lanes, exhausted);
        if unit_log2 > 0 {
            self.masm.alu(W32, AluOp::Shl, FIRST, FIRST, unit_log2);
        }
        self.masm.alu(W32, AluOp::Shr, CHARACTER, CHARACTER, FIRST);
        self.masm.branch(W32, Cond::Ne, CHARACTER, 0, hit);
        self.masm.bind(exhausted);
        self.masm.mov(W64, POSITION, LENGTH);
        self.masm.jump(none);

        self.masm.bind(hit);
        self.masm.ctz32(CHARACTER, CHARACTER);
        if unit_log2 > 0 {
            self.masm.alu(W32, AluOp::Shr, CHARACTER, CHARACTER, unit_log2);
        }
        self.masm.alu(W64, AluOp::Add, POSITION, POSITION, CHARACTER);
        self.masm.jump(found);
    }

    /// Sets a bit of `CHARACTER` for each byte of the units from `at` on at which the probes hold.
    fn test_vector(&mut self, probes: &[Probe], at: Mem) {
        let sign = 1 << (self.unit.bits() - 1);
        for (index, probe) in probes.iter().enumerate() {
            let probe_found = if index == 0 { FOUND } else { PROBE_FOUND };
            self.masm.load_vector(UNITS, at.offset(probe.offset << self.unit.bytes_log2()));
            let units = probe.units.clone().up_to(self.program.encoding.last_unit());
            for (index, &(first, last)) in units.ranges().iter().enumerate() {
                let range_found = if index == 0 { probe_found } else { RANGE_FOUND };
                if first == last {
                    self.splat(first);
                    self.masm.alu_vector(self.unit, VectorOp::Eq, range_found, UNITS, CONSTANT);
                } else {
                    // Moving the range to the bottom of the signed numbers leaves one comparison.
                    self.splat(first ^ sign);
                    self.masm.alu_vector(self.unit, VectorOp::Sub, range_found, UNITS, CONSTANT);
                    self.splat((last - first + 1) ^ sign);
                    self.masm.alu_vector(self.unit, VectorOp::Gt, range_found, CONSTANT, range_found);
                }
                if index > 0 {
                    self.masm.alu_vector(self.unit, VectorOp::Or, probe_found, probe_found, range_found);
                }
            }
            if index > 0 {
                self.masm.alu_vector(self.unit, VectorOp::And, FOUND, FOUND, probe_found);
            }
        }
        self.masm.vector_mask(CHARACTER, FOUND);
    }

    /// Fills every lane of `CONSTANT` with `unit`.
    fn splat(&mut self, unit: u32) {
        let lane = &unit.to_le_bytes()[..1 << self.unit.bytes_log2()];
        let offset = self.constant(lane.repeat(Masm::VECTOR_BYTES / lane.len()));
        self.masm.load_vector(CONSTANT, Mem::at(DATA, offset));
    }
}
