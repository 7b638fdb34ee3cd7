//! A random mutator changes a graph in the heap and in a model, and the two must agree after every collection.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use propfan_heap::{
    CellKind, Collection, Header, Heap, MAX_SMALL_WORDS, Options, RawCell, Roots, Shedder, Slot, Survivors, Tracer,
    YoungSurvivors, native_stack_bounds,
};

/// A node is a header, its serial number, and slots. Zero is the null pointer.
const NODE: u8 = 1;
const FIRST_SLOT: usize = 2;
const ROOTS: usize = 24;

static KINDS: [CellKind; 256] = {
    let node = CellKind { slots_start: FIRST_SLOT as u32, slots_end: u32::MAX, ..CellKind::LEAF };
    [CellKind { finalize: Some(note_finalized), ..node }; 256]
};

thread_local! {
    static FINALIZED: RefCell<HashSet<u64>> = RefCell::default();
}

fn word<'a>(node: u64, index: usize) -> &'a Slot {
    // SAFETY: the callers pass a node that is live or being finalized, and an index within it.
    unsafe { &*(node as *const Slot).add(index) }
}

fn serial_of(node: u64) -> u64 {
    if node == 0 { 0 } else { word(node, 1).load() }
}

fn note_finalized(cell: RawCell) {
    assert!(FINALIZED.with_borrow_mut(|serials| serials.insert(serial_of(cell.address()))), "finalized twice");
}

#[derive(Default)]
struct Handles {
    strong: [Slot; ROOTS],
    weak: [Slot; ROOTS],
}

impl Roots for Handles {
    fn native_stack_base(&self) -> usize {
        native_stack_bounds().end
    }

    fn stack(&self) -> Range<usize> {
        0..0
    }

    fn trace(&mut self, tracer: &mut Tracer<'_>) {
        self.strong.iter().for_each(|slot| tracer.slot(slot));
        self.weak.iter().for_each(|slot| tracer.weak(slot, 0));
    }

    fn sweep_young(&mut self, _: YoungSurvivors) {}

    fn shed(&mut self, _: Vec<RawCell>, _: &mut Shedder<'_>) {}

    fn sweep(&mut self, _: Survivors) {}
}

struct Mutator {
    heap: Heap,
    /// Off the stack, where they would be pinned.
    handles: Box<Handles>,
    /// By serial number, the serial numbers in each node's slots. The first entry stands for the strong handles.
    model: Vec<Vec<u64>>,
    weak_model: [u64; ROOTS],
    seed: u64,
}

impl Mutator {
    fn new(seed: u64, stress: bool) -> Mutator {
        FINALIZED.take();
        let heap = Heap::new(&KINDS, Options { limit: 256 << 20, stress }).unwrap();
        Mutator { heap, handles: Box::default(), model: vec![vec![0; ROOTS]], weak_model: [0; ROOTS], seed }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.seed >> 33) as usize % bound
    }

    fn allocate(&mut self) -> u64 {
        let words = FIRST_SLOT + 1 + if self.below(60) == 0 { self.below(MAX_SMALL_WORDS * 2) } else { self.below(12) };
        let (cell, flags) = match self.below(8) {
            0 => (self.heap.reserve_fixed(words), 0),
            1 if words < 64 => (self.heap.reserve_pretenured(words), 0),
            _ if words > MAX_SMALL_WORDS => (self.heap.reserve_young(words), Header::YOUNG),
            _ => (self.heap.try_bump(words).or_else(|| self.heap.reserve_young(words)), Header::YOUNG),
        };
        let (cell, start) = (cell.unwrap(), [Header::bits(NODE, flags, words, 0), self.model.len() as u64]);
        (0..words).for_each(|index| word(cell.address(), index).store_unbarriered(*start.get(index).unwrap_or(&0)));
        self.heap.register_finalizer(cell);
        self.model.push(vec![0; words - FIRST_SLOT]);
        cell.address()
    }

    /// A slot at the end of a random path from the handles, with its owner's serial number and its index.
    fn choose_slot<'a>(&mut self) -> Option<(&'a Slot, usize, usize)> {
        let root = self.below(ROOTS);
        let mut node = Some(self.handles.strong[root].load()).filter(|&node| node != 0)?;
        loop {
            let serial = serial_of(node) as usize;
            let index = self.below(self.model[serial].len());
            let slot = word(node, FIRST_SLOT + index);
            node = slot.load();
            if node == 0 || self.below(4) == 0 {
                return Some((slot, serial, index));
            }
        }
    }

    fn step(&mut self) {
        let root = self.below(ROOTS);
        let node = if self.below(3) == 0 { self.handles.strong[root].load() } else { self.allocate() };
        let index = self.below(ROOTS);
        match (self.below(16), self.choose_slot()) {
            // Moving a pointer out of a node that may not have been scanned is what hides it from the marker.
            (3..8, Some((from, owner, index))) => {
                let Some((to, new_owner, new_index)) = self.choose_slot() else { return };
                self.heap.store(to, from.load());
                self.model[new_owner][new_index] = self.model[owner][index];
                self.heap.store(from, node);
                self.model[owner][index] = serial_of(node);
            }
            (0, _) | (_, None) => {
                self.handles.strong[index].store_unbarriered(node);
                self.model[0][index] = serial_of(node);
            }
            (1, _) => {
                self.handles.weak[index].store_unbarriered(node);
                self.weak_model[index] = serial_of(node);
            }
            (choice, Some((slot, owner, index))) => {
                if choice == 2 {
                    slot.store_unbarriered(node);
                    self.heap.remember_written(std::slice::from_ref(slot));
                } else {
                    self.heap.store(slot, node);
                }
                self.model[owner][index] = serial_of(node);
            }
        }
    }

    fn collect(&mut self, collection: Collection) {
        self.heap.verify();
        // SAFETY: `allocate` initializes each node, and only the handles are used again.
        unsafe { self.heap.collect(collection, &mut *self.handles) };
        self.heap.verify();
    }

    /// Checks all that is reachable against the model, and gives the address of each serial number.
    fn compare(&self) -> HashMap<u64, u64> {
        let mut found = HashMap::new();
        let mut pending: Vec<_> = self.handles.strong.iter().map(Slot::load).zip(self.model[0].clone()).collect();
        while let Some((node, serial)) = pending.pop() {
            assert_eq!(serial_of(node), serial);
            match found.insert(serial, node) {
                Some(earlier) => assert_eq!(earlier, node, "a node was copied twice"),
                None if node == 0 => {}
                None => {
                    assert!(!FINALIZED.with_borrow(|dead| dead.contains(&serial)));
                    let slots = self.model[serial as usize].iter().enumerate();
                    pending.extend(slots.map(|(index, &serial)| (word(node, FIRST_SLOT + index).load(), serial)));
                }
            }
        }
        for (slot, serial) in self.handles.weak.iter().zip(self.weak_model) {
            let is_cleared = slot.load() == 0 && !found.contains_key(&serial);
            assert!(is_cleared || serial_of(slot.load()) == serial, "a weak handle lost its live node");
        }
        found
    }
}

#[test]
fn the_graph_survives_any_collections() {
    for seed in 0..8 {
        let mut mutator = Mutator::new(seed, seed % 2 == 0);
        for _ in 0..30 {
            (0..mutator.below(400)).for_each(|_| mutator.step());
            let collection = if mutator.below(4) == 0 { Collection::Major } else { Collection::Minor };
            mutator.collect(collection);
            mutator.compare();
        }
        let allocated = mutator.model.len() - 1;
        drop(mutator);
        assert_eq!(FINALIZED.take().len(), allocated);
    }
}

/// Under stress the marking is incremental, and everything moves; otherwise it runs on the helper thread.
#[test]
fn the_graph_survives_changes_while_it_is_marked() {
    for seed in 0..8 {
        let mut mutator = Mutator::new(seed, seed % 2 == 0);
        (0..4000).for_each(|_| mutator.step());
        while mutator.heap.statistics().major_collections < 4 {
            mutator.heap.request_cycle();
            for _ in 0..mutator.below(30) {
                (0..20).for_each(|_| mutator.step());
                mutator.heap.step();
            }
            mutator.collect(Collection::Minor);
            mutator.compare();
        }
    }
}

#[test]
fn a_sparse_heap_is_compacted_and_its_memory_returned() {
    const NODES: usize = 400_000;
    let mut mutator = Mutator::new(3, false);
    let heap = &mut mutator.heap;
    for serial in 0..NODES as u64 {
        let node = heap.try_bump(6).or_else(|| heap.reserve_young(6)).unwrap().address();
        let words = [Header::bits(NODE, Header::YOUNG, 6, 0), serial, mutator.handles.strong[0].load(), 0, 0, 0];
        words.into_iter().enumerate().for_each(|(index, value)| word(node, index).store_unbarriered(value));
        mutator.handles.strong[0].store_unbarriered(node);
    }
    mutator.collect(Collection::Shrink);
    let chain =
        |head: u64| std::iter::successors(Some(head), |&node| Some(word(node, 2).load()).filter(|&next| next != 0));
    let before = mutator.heap.statistics().committed;
    for node in chain(mutator.handles.strong[0].load()).collect::<Vec<_>>().into_iter().step_by(10) {
        mutator.heap.store(word(node, 2), chain(node).nth(10).unwrap_or(0));
    }
    mutator.collect(Collection::Shrink);
    assert!(mutator.heap.statistics().committed < before / 5);
    assert!(chain(mutator.handles.strong[0].load()).map(serial_of).eq((0..NODES as u64).rev().step_by(10)));
}

#[test]
fn garbage_is_finalized_and_weak_handles_to_it_are_cleared() {
    let mut mutator = Mutator::new(1, false);
    for index in 0..2000 {
        let node = mutator.allocate();
        mutator.handles.weak[index % ROOTS].store_unbarriered(node);
    }
    mutator.collect(Collection::Major);
    // Stale words on the native stack may keep a few.
    assert!(FINALIZED.take().len() > 1950);
    assert!(mutator.handles.weak.iter().filter(|slot| slot.load() == 0).count() > ROOTS / 2);
}

#[test]
fn a_pinned_cell_is_promoted_where_it_is() {
    let mut mutator = Mutator::new(2, true);
    let nodes: Vec<_> = (0..ROOTS).map(|_| mutator.allocate()).collect();
    for (index, &node) in nodes.iter().enumerate() {
        mutator.handles.strong[index].store_unbarriered(node);
        mutator.model[0][index] = serial_of(node);
        mutator.heap.pin(node);
    }
    mutator.collect(Collection::Minor);
    let found = mutator.compare();
    assert!(nodes.iter().zip(1..).all(|(node, serial)| found[&serial] == *node));
}
