//! What holds the most memory at the end, how it is reached, and where it was allocated.

use std::collections::VecDeque;

use propfan_bytecode::Instruction;
use propfan_vm::Cx;
use rustc_hash::{FxHashMap, FxHashSet};

use super::journal::Held;
use super::program::Program;
use crate::HeapSnapshot;
use crate::functions::Place;
use crate::heap::{Edge, EdgeType, NodeType, SCOPE};

const MIN_BYTES: usize = 256 << 10;
const MAX_HOLDERS: usize = 10;

pub struct Retained {
    pub what: String,
    pub bytes: usize,
    pub objects: usize,
    /// Where most of it was allocated.
    pub place: Place,
    /// Each step, and what it leads to.
    pub path: Vec<(String, String)>,
    /// A global on the path that no code declares.
    pub accidental_global: Option<String>,
    /// The last captured variable on the path.
    pub captured: Option<String>,
}

fn is_programs(heap: &HeapSnapshot, node: u32) -> bool {
    let node = &heap.nodes[node as usize];
    let is_value =
        matches!(node.kind, NodeType::Object | NodeType::Closure | NodeType::String | NodeType::Rope | NodeType::Slice);
    is_value && !matches!(heap.strings[node.name].as_str(), SCOPE | "global")
}

/// For each node, the last edge of a shortest path to it. Paths through the engine's own data count as long.
fn shortest_paths(heap: &HeapSnapshot) -> Vec<Option<Edge>> {
    let (mut arrivals, mut near, mut far) = (vec![None; heap.nodes.len()], VecDeque::new(), VecDeque::new());
    near.extend(heap.edges_from(0).iter().rev().copied());
    while let Some(edge) = near.pop_front().or_else(|| far.pop_front()) {
        if edge.kind != EdgeType::Weak && arrivals[edge.to as usize].is_none() {
            arrivals[edge.to as usize] = Some(edge);
            let is_engines =
                matches!(heap.nodes[edge.to as usize].kind, NodeType::Code | NodeType::Shape | NodeType::Synthetic);
            if is_engines { &mut far } else { &mut near }.extend(heap.edges_from(edge.to));
        }
    }
    arrivals
}

/// The nodes at which memory piles up: going down the dominator tree, the first whose memory is not in a few children.
fn holders(heap: &HeapSnapshot, dominators: &crate::heap::Dominators, arrivals: &[Option<Edge>]) -> Vec<u32> {
    let retained = |node: u32| dominators.retained[node as usize];
    let mut children = FxHashMap::<u32, Vec<u32>>::default();
    for &node in dominators.order[1..].iter().filter(|&&node| retained(node) >= MIN_BYTES) {
        children.entry(dominators.immediate[node as usize]).or_default().push(node);
    }
    let way_in =
        |node: u32| arrivals[node as usize].filter(|edge| edge.kind == EdgeType::Property).map(|edge| edge.name);
    let children_of = |node: u32| children.get(&node).map_or(&[][..], Vec::as_slice);
    let class_of = |node: u32| heap.nodes[node as usize].name;
    let repeats =
        |node: u32| way_in(node).is_some() && children_of(node).iter().any(|&child| way_in(child) == way_in(node));
    let (mut found, mut pending) = (Vec::new(), vec![0]);
    while let Some(node) = pending.pop() {
        let own = children_of(node);
        let in_large: usize =
            own.iter().map(|&child| retained(child)).filter(|&bytes| bytes > retained(node) / 8).sum();
        // A list or a tree is one thing, though each of its links holds the rest.
        let is_recursive =
            repeats(node) || own.iter().any(|&child| class_of(child) == class_of(node) && repeats(child));
        if is_programs(heap, node) && (is_recursive || in_large < retained(node) / 4 * 3) {
            found.push(node);
        } else {
            pending.extend(own);
        }
    }
    found.sort_by_key(|&node| std::cmp::Reverse(retained(node)));
    found
}

/// The names that the program assigns without declaring them.
fn assigned_globals(program: &Program<'_>) -> FxHashSet<String> {
    let bodies = program.entries.iter().filter_map(|entry| entry.ran.as_ref()?.0.body.get());
    let names = bodies.flat_map(|body| {
        body.bytecode().instructions().filter_map(|(_, instruction)| match instruction {
            Instruction::SetGlobal { cache, .. } => body.caches[cache.0 as usize].key.get(),
            _ => None,
        })
    });
    names.map(|key| key.to_string()).collect()
}

pub fn largest(cx: &mut Cx, heap: &HeapSnapshot, program: &Program<'_>) -> Vec<Retained> {
    let (dominators, arrivals) = (heap.dominators(), shortest_paths(heap));
    let holders = holders(heap, &dominators, &arrivals);
    let (mut holder_of, mut objects) = (vec![None; heap.nodes.len()], vec![0; holders.len()]);
    holders.iter().enumerate().for_each(|(index, &node)| holder_of[node as usize] = Some(index));
    for &node in &dominators.order {
        let holder = holder_of[node as usize].or(holder_of[dominators.immediate[node as usize] as usize]);
        holder_of[node as usize] = holder;
        holder.inspect(|&holder| objects[holder] += usize::from(is_programs(heap, node)));
    }
    let (held, mut sites) = (cx.state::<Held>(), vec![FxHashMap::<Place, usize>::default(); holders.len()]);
    for sample in held.young.iter().chain(&held.old).filter(|sample| program.entry_at(sample.place).is_some()) {
        if let Some(holder) = heap.owners.get(&sample.cell.get().bits()).and_then(|&node| holder_of[node as usize]) {
            *sites[holder].entry(sample.place).or_default() += sample.bytes;
        }
    }
    let globals = assigned_globals(program);
    let describe = |(index, &node): (usize, &u32)| {
        let (&place, _) = sites[index].iter().max_by_key(|&(place, bytes)| (bytes, place))?;
        let mut edges = Vec::from_iter(std::iter::successors(arrivals[node as usize], |edge| {
            arrivals[edge.from as usize].filter(|_| edge.from != 0)
        }));
        edges.reverse();
        let name = |edge: &Edge| heap.strings[edge.name].clone();
        let global = edges.get(1).filter(|edge| edges[0].kind == EdgeType::Shortcut && edge.kind == EdgeType::Property);
        Some(Retained {
            what: label(heap, node),
            bytes: dominators.retained[node as usize],
            objects: objects[index],
            place,
            path: edges.iter().filter_map(|edge| Some((step(heap, edge)?, label(heap, edge.to)))).collect(),
            accidental_global: global.map(name).filter(|name| globals.contains(name)),
            captured: edges.iter().rfind(|edge| edge.kind == EdgeType::Variable).map(name),
        })
    };
    holders.iter().enumerate().filter_map(describe).take(MAX_HOLDERS).collect()
}

fn label(heap: &HeapSnapshot, node: u32) -> String {
    let node = &heap.nodes[node as usize];
    match (node.kind, heap.strings[node.name].as_str()) {
        (NodeType::Closure, name) => format!("function {name}").trim_end().into(),
        (NodeType::String | NodeType::Rope | NodeType::Slice, _) => "string".into(),
        (_, name) => name.into(),
    }
}

/// None for a step that only the engine takes.
fn step(heap: &HeapSnapshot, edge: &Edge) -> Option<String> {
    let name = || &heap.strings[edge.name];
    match edge.kind {
        _ if heap.nodes[edge.to as usize].kind == NodeType::Synthetic => (edge.from != 0).then(|| "root".into()),
        EdgeType::Shortcut => Some(name().clone()),
        EdgeType::Property => Some(format!(".{}", name())),
        EdgeType::Variable => Some(format!("variable {}", name())),
        EdgeType::Element if is_programs(heap, edge.from) => Some(format!("[{}]", edge.name)),
        _ => is_programs(heap, edge.to).then(|| "holds".into()),
    }
}
