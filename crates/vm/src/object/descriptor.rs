//! Properties as the specification sees them: complete ones, and the partial descriptors that change them.

use crate::gc::{Age, cell_types};
use crate::{Attributes, Cx, Field, Gc, JsResult, Kind, Object, Value};
use propfan_heap::Header;

/// A getter and a setter, each callable or `undefined`. It never changes.
#[repr(C)]
pub struct AccessorCell {
    header: Header,
    pub getter: Field<Value>,
    pub setter: Field<Value>,
}
pub type Accessor = Gc<AccessorCell>;
cell_types! { AccessorCell: Kind::Accessor, }

impl Accessor {
    pub fn new(cx: &mut Cx, getter: Value, setter: Value) -> Accessor {
        cx.alloc(Age::Young, Kind::Accessor, 0, |header| AccessorCell {
            header,
            getter: getter.into(),
            setter: setter.into(),
        })
    }

    #[inline]
    pub fn read(self, cx: &mut Cx, receiver: Value) -> JsResult<Value> {
        self.getter.get().as_object().map_or(Ok(Value::UNDEFINED), |getter| getter.call(cx, receiver, &[]))
    }

    /// False if there is no setter.
    #[inline]
    pub fn write(self, cx: &mut Cx, receiver: Value, value: Value) -> JsResult<bool> {
        self.setter.get().as_object().map_or(Ok(false), |setter| setter.call(cx, receiver, &[value]).map(|_| true))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Property {
    /// The value, or an [`Accessor`].
    pub value: Value,
    pub attributes: Attributes,
}

impl Property {
    #[inline(always)]
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Property {
        Property { value: value.into(), attributes }
    }

    pub fn with_accessor(accessor: Accessor, attributes: Attributes) -> Property {
        Property {
            value: accessor.into(),
            attributes: attributes.with(Attributes::ACCESSOR).without(Attributes::WRITABLE),
        }
    }

    #[inline(always)]
    pub fn accessor(self) -> Option<Accessor> {
        self.attributes.has(Attributes::ACCESSOR).then(|| self.value.cast()).flatten()
    }

    #[inline(always)]
    pub fn is_writable(self) -> bool {
        self.attributes.has(Attributes::WRITABLE)
    }

    #[inline(always)]
    pub fn is_enumerable(self) -> bool {
        self.attributes.has(Attributes::ENUMERABLE)
    }

    #[inline(always)]
    pub fn is_configurable(self) -> bool {
        self.attributes.has(Attributes::CONFIGURABLE)
    }

    #[inline(always)]
    pub fn read(self, cx: &mut Cx, receiver: Value) -> JsResult<Value> {
        self.accessor().map_or(Ok(self.value), |accessor| accessor.read(cx, receiver))
    }
}

/// <https://tc39.es/ecma262/#sec-property-descriptor-specification-type>
#[derive(Clone, Copy, Default, Debug)]
pub struct Descriptor {
    pub value: Option<Value>,
    pub getter: Option<Value>,
    pub setter: Option<Value>,
    pub writable: Option<bool>,
    pub enumerable: Option<bool>,
    pub configurable: Option<bool>,
}

impl From<Property> for Descriptor {
    #[inline]
    fn from(property: Property) -> Descriptor {
        let accessor = property.accessor();
        Descriptor {
            value: accessor.is_none().then_some(property.value),
            getter: accessor.map(|accessor| accessor.getter.get()),
            setter: accessor.map(|accessor| accessor.setter.get()),
            writable: accessor.is_none().then_some(property.is_writable()),
            enumerable: Some(property.is_enumerable()),
            configurable: Some(property.is_configurable()),
        }
    }
}

impl Descriptor {
    #[inline]
    pub fn data(value: impl Into<Value>, attributes: Attributes) -> Descriptor {
        Property::data(value, attributes).into()
    }

    pub fn is_accessor(&self) -> bool {
        self.getter.is_some() || self.setter.is_some()
    }

    pub fn is_data(&self) -> bool {
        self.value.is_some() || self.writable.is_some()
    }

    /// <https://tc39.es/ecma262/#sec-iscompatiblepropertydescriptor>, for a property that exists.
    pub fn is_compatible(&self, cx: &mut Cx, current: Property) -> bool {
        if current.is_configurable() {
            return true;
        }
        if self.configurable == Some(true) || self.enumerable == Some(!current.is_enumerable()) {
            return false;
        }
        match current.accessor() {
            Some(accessor) => {
                let keeps = |new: Option<Value>, old: &Field<Value>| new.is_none_or(|new| new == old.get());
                !self.is_data() && keeps(self.getter, &accessor.getter) && keeps(self.setter, &accessor.setter)
            }
            None if self.is_accessor() => false,
            None => {
                current.is_writable()
                    || (self.writable != Some(true)
                        && self.value.is_none_or(|value| value.same_value(cx, current.value)))
            }
        }
    }

    /// The property that results from applying this to `current`, or to nothing.
    #[inline]
    pub fn apply(&self, cx: &mut Cx, current: Option<Property>) -> Property {
        let old = current.map_or_else(Descriptor::default, Descriptor::from);
        let attributes = Attributes::NONE
            .with_if(Attributes::ENUMERABLE, self.enumerable.or(old.enumerable) == Some(true))
            .with_if(Attributes::CONFIGURABLE, self.configurable.or(old.configurable) == Some(true));
        if self.is_accessor() || (old.is_accessor() && !self.is_data()) {
            let (getter, setter) = (self.getter.or(old.getter), self.setter.or(old.setter));
            return Property::with_accessor(
                Accessor::new(cx, getter.unwrap_or_default(), setter.unwrap_or_default()),
                attributes,
            );
        }
        let attributes = attributes.with_if(Attributes::WRITABLE, self.writable.or(old.writable) == Some(true));
        Property::data(self.value.or(old.value).unwrap_or_default(), attributes)
    }

    /// <https://tc39.es/ecma262/#sec-topropertydescriptor>
    pub fn from_value(cx: &mut Cx, value: Value) -> JsResult<Descriptor> {
        use crate::key;
        let Some(object) = value.as_object() else {
            return Err(cx.type_error(format_args!("Property description must be an object: {}", value.describe(cx))));
        };
        let field = |cx: &mut Cx, key| object.has_often(cx, key)?.then(|| object.get_often(cx, key)).transpose();
        let function = |cx: &mut Cx, key, role| match field(cx, key)? {
            Some(value) if !value.is_callable() && !value.is_undefined() => {
                Err(cx.type_error(format_args!("{role} must be a function: {}", value.describe(cx))))
            }
            value => Ok(value),
        };
        let descriptor = Descriptor {
            enumerable: field(cx, key!("enumerable"))?.map(Value::is_truthy),
            configurable: field(cx, key!("configurable"))?.map(Value::is_truthy),
            value: field(cx, key!("value"))?,
            writable: field(cx, key!("writable"))?.map(Value::is_truthy),
            getter: function(cx, key!("get"), "Getter")?,
            setter: function(cx, key!("set"), "Setter")?,
        };
        if descriptor.is_accessor() && descriptor.is_data() {
            return Err(cx.type_error(
                "Invalid property descriptor. Cannot both specify accessors and a value or writable attribute",
            ));
        }
        Ok(descriptor)
    }

    /// <https://tc39.es/ecma262/#sec-frompropertydescriptor>
    pub fn to_object(&self, cx: &mut Cx) -> Object {
        use crate::key;
        let object = Object::new(cx);
        for (key, value) in [
            (key!("value"), self.value),
            (key!("writable"), self.writable.map(Value::from)),
            (key!("get"), self.getter),
            (key!("set"), self.setter),
            (key!("enumerable"), self.enumerable.map(Value::from)),
            (key!("configurable"), self.configurable.map(Value::from)),
        ] {
            value.into_iter().for_each(|value| object.put(cx, key, value, Attributes::DEFAULT));
        }
        object
    }
}
