//! Names the slots of scopes. The heap has no such names, so they come from parsing the closures' sources again.

use std::sync::Arc;

use propfan_bytecode::Source;
use propfan_syntax::{Goal, ScopeKind};
use propfan_vm::{Closure, Scope, ScopeCell};
use rustc_hash::FxHashMap;

use super::{EdgeType, HeapSnapshot};
use crate::syntax::{COMMON_JS, HOST_MODULE, with_tree};

/// A scope that is in the heap.
struct Layout {
    slots: Vec<String>,
    parent: Option<usize>,
}

#[derive(Default)]
struct Layouts {
    all: Vec<Layout>,
    /// What a function closes over, by where it ends: a constructor starts where its class does.
    closed_over: FxHashMap<(u32, u32), usize>,
}

impl Layouts {
    fn parse(source: &Source, goal: Goal<'static>) -> Layouts {
        let layouts = with_tree(source.text(), goal, |parsed, tree| {
            let (scopes, mut layouts, mut indices) = (&parsed.scopes, Layouts::default(), FxHashMap::default());
            let in_heap = || tree.scopes.iter().filter_map(|&(scope, _)| Some((scope, scopes.heap_slots(scope)?)));
            indices.extend(in_heap().map(|(scope, _)| scope).zip(0..));
            let outer = |scope| {
                std::iter::successors(scopes.parent(scope), |&it| scopes.parent(it))
                    .find_map(|it| indices.get(&it).copied())
            };
            for (scope, size) in in_heap() {
                let mut slots = vec![String::new(); size as usize];
                for (_, variable) in scopes.variables(scope) {
                    variable.slot.inspect(|&slot| slots[slot as usize] = parsed.names.display(variable.name).into());
                }
                layouts.all.push(Layout { slots, parent: outer(scope) });
            }
            let functions = tree
                .scopes
                .iter()
                .filter(|&&(scope, _)| matches!(scopes.kind(scope), ScopeKind::Function | ScopeKind::ClassBody));
            let closed_over = |&(scope, span): &(_, propfan_syntax::ast::Span)| match scopes.kind(scope) {
                ScopeKind::ClassBody => {
                    Some(((u32::MAX, span.end), indices.get(&scope).copied().or_else(|| outer(scope))?))
                }
                _ => Some(((span.start, span.end), outer(scope)?)),
            };
            layouts.closed_over.extend(functions.filter_map(closed_over));
            layouts
        });
        layouts.unwrap_or_default()
    }

    /// The closure's scopes with their layouts, if this parse agrees with them all.
    fn matching(&self, closure: Closure) -> Option<Vec<(Scope, &Layout)>> {
        let (template, span) = (&closure.code.template, closure.code.template.span());
        let key = (if template.kind().is_class_constructor() { u32::MAX } else { span.start }, span.end);
        let layouts =
            std::iter::successors(Some(&self.all[*self.closed_over.get(&key)?]), |it| Some(&self.all[it.parent?]));
        let scopes = std::iter::successors(closure.scope.get().cast::<ScopeCell>(), |scope| scope.parent.get().cast());
        let sizes_agree = scopes.clone().map(|scope| scope.fields().len()).eq(layouts.clone().map(|it| it.slots.len()));
        sizes_agree.then(|| scopes.zip(layouts).collect())
    }
}

/// Turns the `Hidden` edges of scopes, which are slot numbers, into variables.
pub fn name(snapshot: &mut HeapSnapshot, closures: &[Closure]) {
    let mut parses = FxHashMap::<(*const Source, usize), Layouts>::default();
    let (mut slot_names, mut interned) = (FxHashMap::default(), crate::Interner::<Vec<u32>>::default());
    for &closure in closures {
        let source = closure.code.template.source();
        let is_unnamed =
            snapshot.owners.get(&closure.scope.get().bits()).is_some_and(|node| !slot_names.contains_key(node));
        let first = if source.name().starts_with("node:") { HOST_MODULE } else { COMMON_JS };
        for (index, goal) in [first, Goal::Module, Goal::Script].into_iter().enumerate().filter(|_| is_unnamed) {
            let layouts = parses.entry((Arc::as_ptr(source), index)).or_insert_with(|| Layouts::parse(source, goal));
            let Some(chain) = layouts.matching(closure) else { continue };
            for (scope, layout) in chain {
                let Some(&node) = snapshot.owners.get(&scope.address()) else { continue };
                let names = || Vec::from_iter(layout.slots.iter().map(|name| snapshot.strings.index(name.as_str())));
                slot_names.entry(node).or_insert_with(|| interned.index({ names }()));
            }
            break;
        }
    }
    for edge in snapshot.edges.iter_mut().filter(|edge| edge.kind == EdgeType::Hidden) {
        (edge.kind, edge.name) = match slot_names.get(&edge.from) {
            Some(&names) => (EdgeType::Variable, interned[names][edge.name as usize]),
            None => (EdgeType::Internal, snapshot.strings.index(edge.name.to_string())),
        };
    }
}
