//! <https://tc39.es/ecma262/#sec-module-namespace-exotic-objects>

use rustc_hash::{FxHashMap, FxHashSet};

use super::link::{Binding, Resolution};
use super::{Module, key_of};
use crate::{
    Attributes, Class, Cx, Descriptor, Exotic, Field, Gc, Internal, JsResult, JsString, List, Object, Property,
    PropertyKey, Trace, Value, key, trusted,
};

#[derive(Trace)]
struct Namespace {
    /// Packed, in the order of their text.
    keys: Field<List>,
    #[trace(skip)]
    bindings: FxHashMap<PropertyKey, Binding>,
}

impl Class for Namespace {
    const NAME: &'static str = "Module";
    const EXOTIC: Option<&'static dyn Exotic> = Some(&Methods);
}

impl Module {
    /// The module's graph must have been loaded.
    pub fn namespace(self, cx: &mut Cx) -> JsResult<Object> {
        if let Some(namespace) = self.namespace.get() {
            return Ok(namespace);
        }
        let (keys, mut bindings) = (List::new(cx), FxHashMap::default());
        for name in self.exported_names() {
            if let Resolution::Found(binding) = self.resolve_export(cx, &name)? {
                let key = key_of(cx, &name);
                keys.push(cx, key.pack());
                bindings.insert(key, binding);
            }
        }
        let namespace = Internal::with_prototype(cx, None, Namespace { keys: keys.into(), bindings }).object();
        let tag = JsString::from_utf8(cx, Namespace::NAME);
        namespace.put(cx, key!(@ToStringTag), tag, Attributes::NONE);
        namespace.ordinary_prevent_extensions(cx);
        self.namespace.set(cx, Some(namespace));
        Ok(namespace)
    }

    /// Every name that may be an export, in the order of its UTF-16 text.
    fn exported_names(self) -> Vec<super::Name> {
        let (mut names, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![self]);
        while let Some(module) = pending.pop() {
            if seen.insert(module.address()) {
                names.extend(module.declared.exports.keys().cloned());
                pending.extend(module.declared.star_exports.iter().map(|&request| module.dependency(request)));
            }
        }
        names.sort_unstable_by(|left, right| {
            propfan_bytecode::utf16_units(left).cmp(propfan_bytecode::utf16_units(right))
        });
        names.dedup();
        names
    }
}

fn data_of(object: Object) -> Gc<Internal<Namespace>> {
    trusted(object.into())
}

struct Methods;

impl Exotic for Methods {
    fn intercepts(&self, key: PropertyKey) -> bool {
        key.as_symbol().is_none()
    }

    fn get_own(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<Option<Property>> {
        let value = match data_of(object).bindings.get(&key) {
            None => return Ok(None),
            Some(Binding::Namespace(module)) => module.namespace(cx)?.into(),
            Some(&Binding::Slot(module, slot)) => module.scope.get().fields()[slot as usize].get(),
        };
        let value = value
            .present()
            .ok_or_else(|| cx.reference_error(format_args!("Cannot access '{key}' before initialization")))?;
        Ok(Some(Property::data(value, Attributes::WRITABLE.with(Attributes::ENUMERABLE))))
    }

    fn define(&self, cx: &mut Cx, object: Object, key: PropertyKey, descriptor: &Descriptor) -> JsResult<bool> {
        let as_constant = |current: Property| Property::data(current.value, Attributes::ENUMERABLE);
        let rest = Descriptor { writable: None, ..*descriptor };
        let current = self.get_own(cx, object, key)?.filter(|_| descriptor.writable != Some(false));
        Ok(current.is_some_and(|current| rest.is_compatible(cx, as_constant(current))))
    }

    fn has(&self, _: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(data_of(object).bindings.contains_key(&key))
    }

    fn set(&self, _: &mut Cx, _: Object, _: PropertyKey, _: Value, _: Value) -> JsResult<bool> {
        Ok(false)
    }

    fn delete(&self, cx: &mut Cx, object: Object, key: PropertyKey) -> JsResult<bool> {
        Ok(!self.has(cx, object, key)?)
    }

    fn own_keys(&self, cx: &mut Cx, object: Object) -> JsResult<List> {
        let keys = List::from_values(cx, data_of(object).keys.get().values());
        keys.push(cx, key!(@ToStringTag).pack());
        Ok(keys)
    }
}
