//! Escape analysis. A new cell is kept as the values of its words for as long as nothing needs its address.
//!
//! A cell that is needed is made in the block that allocated it, as late as possible, with all the stores so far in it;
//! so it keeps its node, and dominates its uses. One that is never needed is made only by the deoptimizer.
//!
//! The pass is optimistic: it changes nothing until a run has gone through without learning that some cell must be made
//! or that some loop assigns a word.

use super::ir::{
    BlockId, Condition, Element, Exit, Graph, Id, Inputs, Op, Region, Replacements, Repr, Span, StateId, Unmade,
};
use crate::layout::{ARRAY_CAPACITY, ARRAY_LENGTH, FLAGS, LINK};
use propfan_asm::Cond;
use propfan_vm::Kind;
use propfan_vm::element_flags::{ANY, KIND};
use rustc_hash::FxHashSet;
use std::rc::Rc;

const MAX_RUNS: usize = 6;
/// More cells than this are not followed out of a block.
const MAX_FOLLOWED: usize = 48;

#[derive(Clone, PartialEq)]
struct Cell {
    id: Id,
    /// Zero for the data of the storage that is the one word.
    header: u64,
    words: Inputs,
    block: BlockId,
}

/// The cells that have not been made, on one path.
type Cells = Vec<Rc<Cell>>;

/// What earlier runs have learnt.
#[derive(Default)]
struct Lessons {
    /// The cells that must be made before their block ends.
    escaping: FxHashSet<Id>,
    all_escape: bool,
    /// A loop header, a cell, and a word that the loop assigns.
    assigned: FxHashSet<(BlockId, Id, usize)>,
}

struct Run<'a> {
    graph: &'a mut Graph,
    lessons: &'a mut Lessons,
    has_learnt: bool,
    block: BlockId,
    cells: Cells,
    /// By node: it is among `cells`, or was on some path.
    is_candidate: Vec<bool>,
    /// The cells at the end of each block, if it is reached.
    ends: Vec<Option<Cells>>,
    /// The cells at the header of each loop that has been entered.
    headers: Vec<(BlockId, Cells)>,
    /// The last checkpoint that was given its cells, if none has changed since.
    last_checkpoint: Option<(StateId, StateId)>,
    changes: Changes,
}

struct Changes {
    replacements: Replacements,
    nodes: Vec<smallvec::SmallVec<Id, 6>>,
    phis: Vec<(BlockId, Id)>,
    made: Vec<Rc<Cell>>,
    states: Vec<(Id, StateId)>,
    entry_states: Vec<(BlockId, StateId)>,
    exits: Vec<(BlockId, Exit)>,
}

pub fn replace_scalars(graph: &mut Graph) {
    if !graph.nodes.iter().any(|node| matches!(node.op, Op::Allocate { .. })) {
        return;
    }
    let mut lessons = Lessons::default();
    for attempt in 1.. {
        lessons.all_escape = attempt >= MAX_RUNS;
        let (values, unmade, states) =
            (graph.checkpoints.values.len(), graph.checkpoints.unmade.len(), graph.checkpoints.states.len());
        if let Some(changes) = Run::new(graph, &mut lessons).run() {
            return changes.apply(graph);
        }
        graph.checkpoints.values.truncate(values);
        graph.checkpoints.unmade.truncate(unmade);
        graph.checkpoints.states.truncate(states);
    }
}

impl Changes {
    fn apply(self, graph: &mut Graph) {
        for (block, nodes) in graph.block_ids().zip(self.nodes) {
            let before = std::mem::replace(&mut graph[block].nodes, nodes);
            let is_kept: FxHashSet<Id> = graph[block].nodes.iter().copied().filter(|&id| is_cell(graph, id)).collect();
            for id in before {
                if is_cell(graph, id) && !is_kept.contains(&id) {
                    (graph[id].op, graph[id].inputs) = (Op::Virtual, Inputs::new());
                }
            }
        }
        for cell in self.made {
            if let Op::Allocate { header, .. } = &mut graph[cell.id].op {
                *header = cell.header;
                graph[cell.id].inputs = cell.words.clone();
            }
        }
        self.phis.into_iter().for_each(|(block, phi)| graph[block].phis.push(phi));
        self.states.into_iter().for_each(|(id, state)| graph[id].state = Some(state));
        self.entry_states.into_iter().for_each(|(block, state)| graph[block].entry_state = Some(state));
        self.exits
            .into_iter()
            .for_each(|(block, exit)| (graph[block].exit, graph[block].exit_inputs) = (exit, Inputs::new()));
        self.replacements.apply(graph);
        super::control::remove_unreachable(graph);
    }
}

fn is_cell(graph: &Graph, id: Id) -> bool {
    matches!(graph[id].op, Op::Allocate { .. } | Op::AddWord)
}

impl<'a> Run<'a> {
    fn new(graph: &'a mut Graph, lessons: &'a mut Lessons) -> Self {
        let (phis, made, states, entry_states, exits) = Default::default();
        let changes = Changes {
            replacements: Replacements::new(graph),
            nodes: Vec::new(),
            phis,
            made,
            states,
            entry_states,
            exits,
        };
        let (cells, ends, headers) = Default::default();
        let is_candidate = vec![false; graph.nodes.len()];
        Run {
            graph,
            lessons,
            has_learnt: false,
            block: BlockId(0),
            cells,
            is_candidate,
            ends,
            headers,
            last_checkpoint: None,
            changes,
        }
    }

    fn run(mut self) -> Option<Changes> {
        let mut is_reached = vec![false; self.graph.blocks.len()];
        is_reached[0] = true;
        for block in self.graph.block_ids() {
            self.block = block;
            self.changes.nodes.push(Default::default());
            if !is_reached[block.index()] {
                self.ends.push(None);
                continue;
            }
            self.merge();
            for index in 0..self.graph[block].nodes.len() {
                self.node(self.graph[block].nodes[index]);
            }
            self.end_block(&mut is_reached);
            self.ends.push(Some(std::mem::take(&mut self.cells)));
        }
        (!self.has_learnt).then_some(self.changes)
    }

    fn resolve(&self, id: Id) -> Id {
        self.changes.replacements.resolve(id)
    }

    #[inline]
    fn position(&self, id: Id) -> Option<usize> {
        self.is_candidate.get(id.index()).filter(|&&is_candidate| is_candidate)?;
        self.cells.iter().rposition(|cell| cell.id == id)
    }

    fn place(&mut self, id: Id) {
        self.changes.nodes[self.block.index()].push(id);
    }

    fn follow(&mut self, id: Id, header: u64, words: Inputs) {
        self.is_candidate[id.index()] = true;
        self.cells.push(Rc::new(Cell { id, header, words, block: self.block }));
        self.last_checkpoint = None;
    }

    fn edit(&mut self, position: usize) -> &mut Cell {
        self.last_checkpoint = None;
        Rc::make_mut(&mut self.cells[position])
    }

    fn must_escape(&mut self, id: Id) {
        self.has_learnt |= self.lessons.escaping.insert(id);
    }

    /// Makes the cell, if `id` is one that has not been made, and those that it holds.
    fn make(&mut self, id: Id) {
        let mut unfinished = Vec::new();
        self.make_within(id, &mut Vec::new(), &mut unfinished);
        for (holder, index, value) in unfinished {
            // Nothing has read the word yet, so the store belongs to no region.
            let store = self.graph.add(
                Op::Store(8 * (index as i32 + 1), Region::Immutable),
                Repr::Nothing,
                &[holder, value],
                None,
            );
            self.place(store);
        }
    }

    /// A word that holds one of the `enclosing` cells, which are not made yet, is left for later.
    fn make_within(&mut self, id: Id, enclosing: &mut Vec<Id>, unfinished: &mut Vec<(Id, usize, Id)>) {
        let Some(position) = self.position(id) else { return };
        let mut cell = self.cells.remove(position);
        self.last_checkpoint = None;
        if cell.block != self.block {
            self.must_escape(id);
        }
        enclosing.push(id);
        for index in 0..cell.words.len() {
            let word = cell.words[index];
            if !enclosing.contains(&word) {
                self.make_within(word, enclosing, unfinished);
            } else {
                unfinished.push((id, index, word));
                Rc::make_mut(&mut cell).words[index] = self.graph.constant(0, Repr::Tagged);
            }
        }
        enclosing.pop();
        self.place(id);
        self.changes.made.push(cell);
    }

    /// The checkpoint, with the cells that it names and that have not been made.
    fn checkpoint(&mut self, state: StateId) -> StateId {
        if self.cells.is_empty() {
            return state;
        }
        if let Some((_, known)) = self.last_checkpoint.filter(|&(last, _)| last == state) {
            return known;
        }
        let mut named = Vec::new();
        let note = |named: &mut Vec<usize>, value| {
            named.extend(self.position(self.resolve(value)).filter(|at| !named.contains(at)))
        };
        self.graph.checkpoints.for_each_value(state, |_| true, |value| note(&mut named, value));
        let mut done = 0;
        while let Some(&position) = named.get(done) {
            self.cells[position].words.iter().for_each(|&word| note(&mut named, word));
            done += 1;
        }
        let (checkpoints, mut result) = (&mut self.graph.checkpoints, state);
        if !named.is_empty() {
            let first = checkpoints.unmade.len();
            for cell in named.into_iter().map(|position| &self.cells[position]) {
                let start = checkpoints.values.len();
                checkpoints.values.extend(&cell.words);
                checkpoints.unmade.push(Unmade {
                    id: cell.id,
                    header: cell.header,
                    words: Span::since(start, &checkpoints.values),
                });
            }
            result = StateId(checkpoints.states.len() as u32);
            checkpoints.states.push(super::ir::State {
                unmade: Span::since(first, &checkpoints.unmade),
                ..checkpoints.states[state.index()]
            });
        }
        self.last_checkpoint = Some((state, result));
        result
    }

    fn decide(&self, condition: Condition, inputs: &[Id]) -> Option<bool> {
        let header = self.position(inputs[0]).map(|position| self.cells[position].header);
        match (condition, header) {
            (Condition::HasShape(shapes), Some(header)) => {
                Some(self.graph.shape_ids(shapes).contains(&(header as u32)))
            }
            (Condition::HasKind(Cond::Eq, kind), Some(header)) => Some((header >> 56) as u8 == kind as u8),
            (Condition::HasAnyFlag(flags), Some(header)) => Some((header >> 48) as u8 & flags != 0),
            // Nothing else can hold a cell that has not been made.
            (Condition::Same | Condition::StrictlyEqual, _)
                if inputs.iter().any(|&input| self.position(input).is_some()) =>
            {
                Some(inputs[0] == inputs[1])
            }
            _ => self.graph.decide_anywhere(condition, inputs),
        }
    }

    /// The cell, and the word of it, that holds an element.
    fn element(&self, data: usize, index: Id) -> Option<(usize, usize)> {
        let storage = self.position(self.cells[data].words[0]).filter(|_| self.cells[data].header == 0)?;
        let index = self.graph.int(self.graph.origin(index))? as usize;
        (index < self.cells[storage].words.len()).then_some((storage, index))
    }

    /// What the node comes to, if it can be done without the address of the cell at `at`, which is its first input.
    fn access(&mut self, id: Id, at: usize, inputs: &Inputs) -> Option<Id> {
        let cell = self.cells[at].clone();
        let (kind, word) = ((cell.header >> 56) as u8, |offset: i32| {
            (offset as usize / 8).checked_sub(1).filter(|&word| word < cell.words.len())
        });
        match (self.graph[id].op, self.graph[id].repr) {
            (Op::Box | Op::Pin, _) => Some(cell.id),
            (Op::AddWord, _) if kind == Kind::Storage as u8 && self.graph.bits(inputs[1]) == Some(8) => {
                self.follow(id, 0, Inputs::from([cell.id]));
                Some(id)
            }
            (Op::LoadElement(Element::Value), _) => {
                self.element(at, inputs[1]).map(|(storage, index)| self.cells[storage].words[index])
            }
            (Op::StoreElement(Element::Value), _) => {
                let (storage, index) = self.element(at, inputs[1])?;
                self.edit(storage).words[index] = inputs[2];
                Some(id)
            }
            _ if cell.header == 0 => None,
            (Op::Load(LINK, _), Repr::Int32) => Some(self.graph.int_constant(cell.header as i32)),
            (Op::Load(offset @ (ARRAY_LENGTH | ARRAY_CAPACITY), _), Repr::Int32) if kind == Kind::Array as u8 => {
                let both = self.graph.bits(cell.words[word(offset)?])?;
                Some(self.graph.int_constant((both >> (offset % 8 * 8)) as i32))
            }
            (Op::Load(offset, _), Repr::Tagged) => Some(cell.words[word(offset)?]),
            (Op::Store(offset, region), _) if region != Region::Extent => {
                self.edit(at).words[word(offset)?] = inputs[1];
                Some(id)
            }
            (Op::Admit, _) => {
                let widened = u64::from(ANY) << (8 * FLAGS) | cell.header & !(u64::from(KIND) << (8 * FLAGS));
                self.edit(at).header = widened;
                Some(id)
            }
            (Op::SetShape(shapes), _) => {
                self.edit(at).header = cell.header >> 32 << 32 | u64::from(self.graph.shape_ids(shapes)[0]);
                Some(id)
            }
            _ => None,
        }
    }

    fn node(&mut self, id: Id) {
        let op = self.graph[id].op;
        let inputs: Inputs = self.graph[id].inputs.iter().map(|&input| self.resolve(input)).collect();
        let replacement = match op {
            Op::Allocate { header, .. } => return self.follow(id, header, inputs),
            Op::Check(condition, expected) if self.decide(condition, &inputs) == Some(expected) => Some(inputs[0]),
            Op::Test(condition, when) => {
                self.decide(condition, &inputs).map(|answer| self.graph.constant((answer == when).into(), Repr::Bool))
            }
            _ if let Some(at) = inputs.first().and_then(|&first| self.position(first)) => self.access(id, at, &inputs),
            _ if inputs != self.graph[id].inputs => self.graph.fold(op, &inputs),
            _ => None,
        };
        if let Some(replacement) = replacement {
            return self.changes.replacements.set(id, replacement);
        }
        inputs.iter().for_each(|&input| self.make(input));
        if let Some(state) = self.graph[id].state {
            let with_cells = self.checkpoint(state);
            self.changes.states.extend((with_cells != state).then_some((id, with_cells)));
        }
        self.place(id);
    }

    fn end_block(&mut self, is_reached: &mut [bool]) {
        let block = self.block;
        let inputs: Inputs = self.graph[block].exit_inputs.iter().map(|&input| self.resolve(input)).collect();
        let decided = match self.graph[block].exit {
            Exit::Branch(condition, targets) => {
                self.decide(condition, &inputs).map(|answer| Exit::Jump(targets[usize::from(!answer)]))
            }
            Exit::Unreached(state) => Some(Exit::Unreached(self.checkpoint(state))),
            _ => None,
        };
        inputs.iter().filter(|_| decided.is_none()).for_each(|&input| self.make(input));
        let exit = decided.as_ref().unwrap_or(&self.graph[block].exit);
        exit.successors().iter().for_each(|next| is_reached[next.index()] = true);
        let is_last = exit.successors().is_empty();
        if let Exit::Jump(target) = self.graph[block].exit {
            let edge = self.graph.edge_index(block, target);
            for index in 0..self.graph[target].phis.len() {
                self.make(self.resolve(self.graph[self.graph[target].phis[index]].inputs[edge]));
            }
            if target <= block {
                self.close_loop(target);
            }
        }
        self.changes.exits.extend(decided.map(|exit| (block, exit)));
        let is_crowded = self.lessons.all_escape || self.cells.len() > MAX_FOLLOWED;
        let own = self.cells.iter().filter(|cell| cell.block == block && !is_last).map(|cell| cell.id);
        for id in own.filter(|id| is_crowded || self.lessons.escaping.contains(id)).collect::<Vec<_>>() {
            self.make(id);
        }
    }

    /// A value that a phi can take: not boxed, and no cell that is among `cells`.
    fn phi_input(&mut self, value: Id, cells: &Cells) -> Id {
        if cells.iter().any(|cell| cell.id == value) {
            self.must_escape(value);
        }
        let narrow = self.graph.immediate(value).and_then(|value| self.graph.narrow_constant(value));
        narrow.unwrap_or_else(|| self.resolve(self.graph.unboxed(value)))
    }

    /// Yields the phi's boxed value.
    fn add_phi(&mut self, inputs: &[Id]) -> Id {
        let phi = self.graph.add(Op::Phi, Repr::Tagged, inputs, None);
        let boxed = self.graph.add(Op::Box, Repr::Tagged, &[phi], None);
        self.changes.phis.push((self.block, phi));
        self.place(boxed);
        boxed
    }

    fn merge(&mut self) {
        self.last_checkpoint = None;
        let block = self.block;
        if let [only] = self.graph[block].predecessors[..] {
            return self.cells = self.ends[only.index()].clone().unwrap_or_default();
        }
        let paths: Vec<Option<Cells>> =
            self.graph[block].predecessors.iter().map(|from| self.ends.get(from.index()).cloned().flatten()).collect();
        self.cells = paths.iter().flatten().next().cloned().unwrap_or_default();
        if self.graph.back_edge(block).is_some() {
            return self.open_loop();
        }
        let find = |path: &Cells, id: Id| path.iter().find(|other| other.id == id).cloned();
        self.cells.retain(|cell| paths.iter().flatten().all(|path| find(path, cell.id).is_some()));
        for at in 0..self.cells.len() {
            let cell = self.cells[at].clone();
            // An edge that is not taken goes away with its inputs, so any will do for it.
            let versions: Vec<_> = paths
                .iter()
                .map(|path| path.as_ref().and_then(|path| find(path, cell.id)).unwrap_or(cell.clone()))
                .collect();
            if versions.iter().any(|other| other.header != cell.header) {
                self.must_escape(cell.id);
            }
            for word in
                (0..cell.words.len()).filter(|&word| versions.iter().any(|other| other.words[word] != cell.words[word]))
            {
                let input = |(version, path): (&Rc<Cell>, &Option<Cells>)| {
                    self.phi_input(version.words[word], path.as_ref().unwrap_or(&Vec::new()))
                };
                let inputs: Inputs = versions.iter().zip(&paths).map(input).collect();
                self.edit(at).words[word] = self.add_phi(&inputs);
            }
        }
    }

    fn open_loop(&mut self) {
        let (block, before) = (self.block, self.cells.clone());
        if let Some(state) = self.graph[block].entry_state {
            let state = self.checkpoint(state);
            self.changes.entry_states.push((block, state));
        }
        for (at, cell) in before.iter().enumerate() {
            for word in 0..cell.words.len() {
                if self.lessons.assigned.contains(&(block, cell.id, word)) {
                    let entry = self.phi_input(cell.words[word], &before);
                    self.edit(at).words[word] = self.add_phi(&[entry, entry]);
                }
            }
        }
        self.headers.push((block, self.cells.clone()));
    }

    fn close_loop(&mut self, header: BlockId) {
        let Some(at_header) = self.headers.iter().rfind(|(block, _)| *block == header).map(|(_, cells)| cells.clone())
        else {
            return;
        };
        let now = self.cells.clone();
        for (before, after) in
            at_header.iter().filter_map(|before| Some((before, now.iter().find(|cell| cell.id == before.id)?)))
        {
            if before.header != after.header {
                self.must_escape(before.id);
            }
            for (word, (&old, &new)) in before.words.iter().zip(&after.words).enumerate() {
                if self.lessons.assigned.contains(&(header, before.id, word)) {
                    let phi = self.graph[old].inputs[0];
                    self.graph[phi].inputs[1] = self.phi_input(new, &now);
                } else if old != new {
                    self.has_learnt |= self.lessons.assigned.insert((header, before.id, word));
                }
            }
        }
    }
}
