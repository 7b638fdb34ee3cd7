//! The heap as a graph of what a program would recognize: an object's overflow and elements count as part of it.
//!
//! The pointers are those that the collector itself traces, so none is missed; shapes and scopes only give them names.

mod chrome;
mod dominators;
mod variables;

use std::sync::Arc;

use propfan::Context;
use propfan_bytecode::FunctionTemplate;
use propfan_heap::{Pointer, RawCell};
use propfan_vm::{
    AccessorCell, Closure, ClosureCell, Collection, Cx, FunctionCodeCell, Gc, Header, Intrinsic, Kind, Object,
    ScopeCell, Value,
};
use rustc_hash::FxHashMap;

use crate::Interner;
pub(crate) use dominators::Dominators;

/// In the order of Chrome's format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeType {
    Hidden,
    Array,
    String,
    Object,
    Code,
    Closure,
    RegExp,
    Synthetic = 9,
    Rope,
    Slice,
    Symbol,
    BigInt,
    Shape,
}

/// In the order of Chrome's format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum EdgeType {
    Variable,
    Element,
    Property,
    Internal,
    Hidden,
    Shortcut,
    Weak,
}

pub(crate) struct Node {
    pub kind: NodeType,
    pub name: u32,
    pub size: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct Edge {
    pub from: u32,
    pub to: u32,
    pub kind: EdgeType,
    /// An index for an `Element` or `Hidden` edge, and otherwise a string.
    pub name: u32,
}

/// Every living cell of a runtime, and what keeps it alive.
#[derive(Default)]
pub struct HeapSnapshot {
    /// The first is the root.
    pub(crate) nodes: Vec<Node>,
    /// By the node that they leave.
    pub(crate) edges: Vec<Edge>,
    pub(crate) strings: Interner<String>,
    /// The function of each closure's node.
    pub(crate) closures: Vec<(u32, Arc<FunctionTemplate>)>,
    /// The node that each cell is, or is part of, until the next collection.
    pub(crate) owners: FxHashMap<u64, u32>,
}

pub(crate) const SCOPE: &str = "system / Context";

impl HeapSnapshot {
    /// Collects the heap first.
    pub fn take(js: &mut Context) -> HeapSnapshot {
        js.with_engine(HeapSnapshot::of)
    }

    pub(crate) fn of(cx: &mut Cx) -> HeapSnapshot {
        let global = cx.global();
        cx.collect(Collection::Major);
        let (snapshot, cells, named_by, closures, class_names) = Default::default();
        let mut walk = Walk { cx, snapshot, cells, named_by, closures, class_names };
        walk.roots(global);
        let mut next = 0;
        while let Some(&cell) = walk.cells.get(next) {
            cell.into_iter().for_each(|cell| walk.visit(next as u32, cell));
            next += 1;
        }
        let Walk { mut snapshot, closures, .. } = walk;
        variables::name(&mut snapshot, &closures);
        snapshot.edges.sort_by_key(|edge| edge.from);
        snapshot
    }

    pub(crate) fn edges_from(&self, node: u32) -> &[Edge] {
        let start = self.edges.partition_point(|edge| edge.from < node);
        &self.edges[start..][..self.edges[start..].partition_point(|edge| edge.from == node)]
    }
}

/// Nothing allocates during a walk, so cells stay where they are.
struct Walk<'c> {
    cx: &'c Cx,
    snapshot: HeapSnapshot,
    /// By node.
    cells: Vec<Option<Gc<Header>>>,
    /// For each node, the last one that made an edge to it.
    named_by: Vec<u32>,
    closures: Vec<Closure>,
    /// By shape.
    class_names: FxHashMap<u32, u32>,
}

impl Walk<'_> {
    fn cell(&self, word: u64) -> Option<Gc<Header>> {
        // SAFETY: each word comes from a traced pointer, and one that leads into the heap is a living cell.
        self.cx.heap.contains(word).then(|| unsafe { Gc::from_address(word) })
    }

    fn add_node(&mut self, kind: NodeType, name: u32, cell: Option<Gc<Header>>) -> u32 {
        self.snapshot.nodes.push(Node { kind, name, size: 0 });
        self.cells.push(cell);
        self.named_by.push(u32::MAX);
        self.cells.len() as u32 - 1
    }

    fn node_of(&mut self, word: u64) -> Option<u32> {
        let cell = self.cell(word)?;
        Some(self.snapshot.owners.get(&word).copied().unwrap_or_else(|| {
            let (kind, name) = self.describe(cell);
            let node = self.add_node(kind, name, Some(cell));
            self.snapshot.owners.insert(word, node);
            node
        }))
    }

    fn link(&mut self, from: u32, word: u64, kind: EdgeType, name: impl FnOnce(&mut Interner<String>) -> u32) {
        if let Some(to) = self.node_of(word) {
            self.named_by[to as usize] = from;
            let name = name(&mut self.snapshot.strings);
            self.snapshot.edges.push(Edge { from, to, kind, name });
        }
    }

    fn link_internal(&mut self, from: u32, word: u64, name: &str) {
        self.link(from, word, EdgeType::Internal, |strings| strings.index(name));
    }

    /// An edge for a pointer that has none yet.
    fn link_unnamed(&mut self, from: u32, index: u32, pointer: Pointer) {
        let (word, is_weak) = match pointer {
            Pointer::Strong(word) => (word, false),
            Pointer::Weak(word) => (word, true),
            Pointer::Ephemeron { key, value } => {
                self.node_of(key).into_iter().for_each(|key| self.link_internal(key, value, "value in a WeakMap"));
                (key, true)
            }
        };
        match self.node_of(word).filter(|&to| to != from && self.named_by[to as usize] != from) {
            Some(_) if is_weak => self.link(from, word, EdgeType::Weak, |strings| strings.index(index.to_string())),
            Some(_) if self.snapshot.nodes[from as usize].kind == NodeType::Synthetic => {
                self.link(from, word, EdgeType::Element, |_| index)
            }
            Some(_) => self.link(from, word, EdgeType::Internal, |strings| strings.index(index.to_string())),
            None => {}
        }
    }

    fn add_group(&mut self, parent: u32, name: &str) -> u32 {
        let name = self.snapshot.strings.index(name);
        let group = self.add_node(NodeType::Synthetic, name, None);
        self.snapshot.edges.extend((group > 0).then_some(Edge {
            from: parent,
            to: group,
            kind: EdgeType::Element,
            name: group,
        }));
        group
    }

    fn roots(&mut self, global: Object) {
        let root = self.add_group(0, "");
        let groups = self.add_group(root, "(GC roots)");
        self.link(root, global.address(), EdgeType::Shortcut, |strings| strings.index("globalThis"));
        let stack = self.cx.frame.map_or(0..0, |frame| frame.floor()..self.cx.stack_range().end);
        // SAFETY: this part of the stack is in use.
        let words = stack.step_by(8).map(|at| unsafe { (at as *const u64).read_volatile() });
        let stack = words.filter(|&word| self.cx.heap.cell_at(word).is_some()).map(Pointer::Strong).collect();
        let surveys = self.cx.survey_roots().into_iter().map(|(name, survey)| (name, survey.pointers));
        let mut roots = Vec::from_iter(surveys.chain([("Stack", stack)]));
        roots.retain(|(name, pointers)| !pointers.is_empty() && !name.starts_with(env!("CARGO_CRATE_NAME")));
        roots.sort_by_key(|&(name, _)| name);
        for (name, pointers) in roots {
            let name = name.rsplit("::").next().filter(|&name| name != "Entries").unwrap_or("Host handles");
            let group = self.add_group(groups, &format!("({name})"));
            (0..).zip(pointers).for_each(|(index, pointer)| self.link_unnamed(group, index, pointer));
        }
    }

    fn describe(&mut self, cell: Gc<Header>) -> (NodeType, u32) {
        const MAX_TEXT: usize = 1024;
        let (cx, value) = (self.cx, Value::from(cell));
        let (kind, name) = match (cell.kind(), value.as_object().filter(|object| object.shape_id() != 0)) {
            (_, Some(object)) if object.is_callable() => {
                (NodeType::Closure, object.function_name(cx).unwrap_or_default())
            }
            (_, Some(object)) if cx.first_realm().is(object, Intrinsic::Global) => (NodeType::Object, "global".into()),
            (_, Some(object)) => {
                let strings = &mut self.snapshot.strings;
                let name = self
                    .class_names
                    .entry(object.shape_id())
                    .or_insert_with(|| strings.index(object.constructor_name(cx)));
                return (
                    if object.class_name() == Some("RegExp") { NodeType::RegExp } else { NodeType::Object },
                    *name,
                );
            }
            (Kind::RopeString, _) => (NodeType::Rope, "(concatenated string)".into()),
            (Kind::SliceString, _) => (NodeType::Slice, "(sliced string)".into()),
            (Kind::FlatString, _) => {
                let chars = value.as_string().and_then(|string| string.ready_chars());
                (
                    NodeType::String,
                    chars.map(|chars| chars.slice(0..chars.len().min(MAX_TEXT)).to_string()).unwrap_or_default(),
                )
            }
            (Kind::Symbol, _) => (NodeType::Symbol, value.describe(cx)),
            (Kind::BigInt, _) => (NodeType::BigInt, "bigint".into()),
            (Kind::Scope, _) => (NodeType::Object, SCOPE.into()),
            (Kind::Shape, _) => (NodeType::Shape, "system / Shape".into()),
            _ if let Some(code) = cell.cast::<FunctionCodeCell>() => {
                (NodeType::Code, String::from_utf8_lossy(code.template.name()).into())
            }
            (Kind::Array | Kind::Storage | Kind::List, _) => (NodeType::Array, "(internal array)".into()),
            (other, _) => (NodeType::Hidden, format!("system / {other:?}")),
        };
        (kind, self.snapshot.strings.index(name))
    }

    fn visit(&mut self, node: u32, cell: Gc<Header>) {
        if let Some(object) = Value::from(cell).as_object().filter(|object| object.shape_id() != 0) {
            self.name_members(node, object);
        } else if let Some(scope) = cell.cast::<ScopeCell>() {
            self.link_internal(node, scope.parent.get().bits(), "previous");
            for (slot, field) in (0..).zip(scope.fields()) {
                self.link(node, field.get().bits(), EdgeType::Hidden, |_| slot);
            }
        }
        let (mut parts, mut index) = (vec![cell], 0);
        while let Some(part) = parts.pop() {
            // SAFETY: the cell is alive.
            let (raw, survey) = unsafe {
                (RawCell::from_address(part.address()), self.cx.heap.survey_cell(RawCell::from_address(part.address())))
            };
            self.snapshot.nodes[node as usize].size += self.cx.heap.words_of(raw) * 8 + survey.external_bytes;
            for pointer in survey.pointers {
                let (Pointer::Strong(word) | Pointer::Weak(word) | Pointer::Ephemeron { key: word, .. }) = pointer;
                let Some(target) = self.cell(word) else { continue };
                let is_storage = matches!(target.kind(), Kind::Overflow | Kind::Storage)
                    || (target.kind() == Kind::Array && target.link.get() == 0);
                if is_storage
                    && cell.kind().is_object()
                    && pointer == Pointer::Strong(word)
                    && !self.snapshot.owners.contains_key(&word)
                {
                    self.snapshot.owners.insert(word, node);
                    parts.push(target);
                } else {
                    self.link_unnamed(node, index, pointer);
                    index += 1;
                }
            }
        }
    }

    fn name_members(&mut self, node: u32, object: Object) {
        let shape = object.shape(self.cx);
        for (slot, entry) in shape.entries() {
            let value = object.slot(self.cx, slot).get();
            if let Some(accessor) = self.cell(value.bits()).and_then(|cell| cell.cast::<AccessorCell>()) {
                for (prefix, function) in [("get", &accessor.getter), ("set", &accessor.setter)] {
                    self.link(node, function.get().bits(), EdgeType::Property, |strings| {
                        strings.index(format!("{prefix} {}", entry.key))
                    });
                }
            } else if let Some(index) = entry.key.as_index() {
                self.link(node, value.bits(), EdgeType::Element, |_| index);
            } else {
                self.link(node, value.bits(), EdgeType::Property, |strings| strings.index(entry.key.to_string()));
            }
        }
        for (index, element) in (0..).zip(object.elements().map_or(&[][..], |elements| elements.values())) {
            self.link(node, element.bits(), EdgeType::Element, |_| index);
        }
        if let Some(prototype) = shape.prototype.get() {
            self.link(node, prototype.address(), EdgeType::Property, |strings| strings.index("__proto__"));
        }
        self.link_internal(node, shape.address(), "map");
        if let Some(closure) = object.cast::<ClosureCell>() {
            self.link_internal(node, closure.scope.get().bits(), "context");
            self.link_internal(node, closure.code.address(), "code");
            self.snapshot.closures.push((node, closure.code.template.clone()));
            self.closures.push(closure);
        }
    }
}
