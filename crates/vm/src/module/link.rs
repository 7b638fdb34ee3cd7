//! Loading a module's graph, and tying each import to the variable that it names.

use rustc_hash::FxHashSet;

use super::{Export, Foreign, Module, Name};
use crate::{Cx, JsResult, Scope, Value};

/// Where an export leads in the end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Slot(Module, u32),
    Namespace(Module),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Resolution {
    Found(Binding),
    Missing,
    Ambiguous,
}

/// The modules and names that one search has asked.
type Asked = FxHashSet<(u64, Name)>;

impl Module {
    /// Loads and links everything that the module needs. After an error, no more is linked than before.
    pub fn link(self, cx: &mut Cx) -> JsResult<()> {
        let (mut unlinked, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![self]);
        while let Some(module) = pending.pop() {
            if !module.is_linked.get() && seen.insert(module.address()) {
                if module.dependencies.get().is_none() {
                    let loaded = module
                        .requests()
                        .iter()
                        .map(|request| cx.load_module(&module.source, request))
                        .collect::<JsResult<_>>()?;
                    module.dependencies.get_or_init(|| loaded);
                }
                pending.extend((0..module.requests().len()).rev().map(|request| module.dependency(request)));
                unlinked.push(module);
            }
        }
        for module in unlinked.iter().rev() {
            module.bind_imports(cx)?;
        }
        for module in unlinked.into_iter().filter(|module| !module.is_linked.get()) {
            if let Some(instantiate) = module.instantiate.get().as_object() {
                instantiate.call(cx, Value::UNDEFINED, &[])?;
                module.instantiate.set_unbarriered(Value::UNDEFINED);
            }
            module.is_linked.set(true);
        }
        Ok(())
    }

    /// <https://tc39.es/ecma262/#sec-source-text-module-record-initialize-environment>
    fn bind_imports(self, cx: &mut Cx) -> JsResult<()> {
        for export in self.declared.exports.values() {
            if let Export::Foreign(foreign) = export {
                self.require(cx, foreign)?;
            }
        }
        for (slot, foreign) in &self.declared.imports {
            let value = match self.require(cx, foreign)? {
                Binding::Slot(module, slot) => {
                    import_of(cx, module.scope.get(), slot, module.declared.constant_slots[slot as usize])
                }
                Binding::Namespace(module) if foreign.name.is_none() => module.namespace(cx)?.into(),
                Binding::Namespace(module) => {
                    let namespace = module.namespace(cx)?;
                    let holder = Scope::new(cx, Value::UNDEFINED, 1, namespace.into());
                    import_of(cx, holder, 0, true)
                }
            };
            self.scope.get().fields()[*slot as usize].set(cx, value);
        }
        Ok(())
    }

    fn require(self, cx: &mut Cx, foreign: &Foreign) -> JsResult<Binding> {
        let problem = match self.follow(cx, foreign, &mut Asked::default())? {
            Resolution::Found(binding) => return Ok(binding),
            Resolution::Missing => "does not provide an export named",
            Resolution::Ambiguous => "contains conflicting star exports for name",
        };
        let (specifier, name) = (
            &self.requests()[foreign.request].specifier,
            String::from_utf8_lossy(foreign.name.as_deref().unwrap_or_default()),
        );
        Err(cx.syntax_error(format_args!("The requested module '{specifier}' {problem} '{name}'")))
    }

    fn follow(self, cx: &mut Cx, foreign: &Foreign, asked: &mut Asked) -> JsResult<Resolution> {
        let module = self.dependency(foreign.request);
        foreign
            .name
            .as_ref()
            .map_or(Ok(Resolution::Found(Binding::Namespace(module))), |name| module.resolve(cx, name, asked))
    }

    pub(super) fn resolve_export(self, cx: &mut Cx, name: &[u8]) -> JsResult<Resolution> {
        self.resolve(cx, name, &mut Asked::default())
    }

    /// <https://tc39.es/ecma262/#sec-resolveexport>
    fn resolve(self, cx: &mut Cx, name: &[u8], asked: &mut Asked) -> JsResult<Resolution> {
        cx.check_stack()?;
        match self.declared.exports.get(name) {
            Some(&Export::Slot(slot)) => return Ok(Resolution::Found(Binding::Slot(self, slot))),
            None if name == b"default" || self.declared.star_exports.is_empty() => return Ok(Resolution::Missing),
            _ if !asked.insert((self.address(), name.into())) => return Ok(Resolution::Missing),
            Some(Export::Foreign(foreign)) => return self.follow(cx, foreign, asked),
            None => {}
        }
        let mut found = Resolution::Missing;
        for &request in &self.declared.star_exports {
            match self.dependency(request).resolve(cx, name, asked)? {
                Resolution::Missing => {}
                next @ Resolution::Found(_) if found == Resolution::Missing || found == next => found = next,
                _ => return Ok(Resolution::Ambiguous),
            }
        }
        Ok(found)
    }
}

/// The operand of `GetImport`.
fn import_of(cx: &mut Cx, scope: Scope, slot: u32, is_constant: bool) -> Value {
    let import = Scope::new(cx, scope.into(), 2, is_constant.into());
    import.fields()[0].set_unbarriered(slot.into());
    import.into()
}
