//! Making up valid values from a schema, each in its plainest spelling.

use serde_json::{Map, Value, json};

use crate::schema::{Field, Float, Type, Variant};

/// Objects that a reference can mean.
pub(super) const TARGETS: [&str; 2] = ["Target", "Other target"];
/// The one object of every file that a path leads to.
pub(super) const INNER: &str = "Inner";
/// Spelt so that it would show if a map's keys were matched loosely.
pub(super) const MAP_KEY: &str = "Some Name";

/// A type, and what is known about the place where it stands.
#[derive(Clone, Copy)]
pub(super) struct Slot<'a> {
    pub(super) ty: &'a Type,
    /// What the caller's examples have here, or null.
    example: &'a Value,
    /// Whether this is in a type that is inside itself, which is unrolled only once.
    unrolled: bool,
}

impl<'a> Slot<'a> {
    pub(super) fn new(ty: &'a Type, example: &'a Value) -> Self {
        Self { ty, example, unrolled: false }
    }

    /// The value of an option, or a recursive type unrolled.
    pub(super) fn inner(self) -> Option<Self> {
        match self.ty {
            // serde writes `Some(())` as it writes `None`.
            Type::Optional { item } if **item != Type::Marker => Some(Self { ty: item, ..self }),
            Type::Recursive(inner) if !self.unrolled => {
                Some(Self { ty: inner.get(), unrolled: true, ..self })
            }
            _ => None,
        }
    }

    /// An item of a list, an array, a tuple or a map.
    pub(super) fn item(self, ty: &'a Type, index: usize) -> Self {
        let in_map = self.example.as_object().and_then(|map| map.values().next());
        Self { ty, example: in_map.unwrap_or(&self.example[index]), ..self }
    }

    pub(super) fn field(self, field: &'a Field) -> Self {
        let mut slot = Self { ty: &field.ty, example: &self.example[&field.name], ..self };
        if let (None, Some(default)) = (slot.base(), &field.default) {
            slot.example = default;
        }
        slot
    }

    pub(super) fn data(self, variant: &'a Variant) -> Option<Self> {
        Some(Self { ty: variant.data.as_ref()?, example: &self.example[&variant.name], ..self })
    }

    /// An ordinary value, with every field given. `None` if none can be made up.
    pub(super) fn base(self) -> Option<Value> {
        self.values().into_iter().next()
    }

    /// The base, then the ends of its range and its other cases. What is inside is always a base.
    pub(super) fn values(self) -> Vec<Value> {
        match self.ty {
            Type::Text | Type::Opaque if !self.example.is_null() => vec![self.example.clone()],
            Type::Opaque => Vec::new(),
            Type::Text => vec![json!("Some text"), json!("\"Größe\" \\ 7"), json!("")],
            Type::Bool => vec![json!(true), json!(false)],
            Type::Marker => vec![json!(true)],
            Type::Integer(range) => [2, 0, range.min, range.max]
                .map(|value| integer(value.clamp(range.min, range.max)))
                .into(),
            Type::Float(range) => floats(range).map(Value::from).collect(),
            Type::Vector { size, number, .. } => {
                let rising = (1..=*size).map(|part| within(number, part as f64 / 4.0)).collect();
                [rising].into_iter().chain(floats(number).map(|x| json!(vec![x; *size]))).collect()
            }
            Type::Quaternion { .. } => vec![json!([0.1, -0.3, 0.3, 0.9]), json!([0, 0, 0, 1])],
            Type::Color => vec![json!([0.25, 0.5, 0.75, 1]), json!([4, 0, 1, 0.5])],
            Type::Node => TARGETS.map(Value::from).into(),
            Type::Asset => vec![json!("props/a.gltf"), json!("b c.gltf")],
            Type::Overrides => vec![json!({}), json!({INNER: {"remark": 1}})],
            Type::Optional { .. } => {
                self.inner().and_then(Self::base).into_iter().chain([Value::Null]).collect()
            }
            Type::Recursive(_) => self.inner().and_then(Self::base).into_iter().collect(),
            Type::List { item } => {
                let item = self.item(item, 0).base();
                let lists = item.iter().flat_map(|item| [json!([item, item, item]), json!([item])]);
                lists.chain([json!([])]).collect()
            }
            Type::Map { item } => {
                let item = self.item(item, 0).base();
                let map = item.map(|item| json!({MAP_KEY: item, "some_name": item}));
                map.into_iter().chain([json!({})]).collect()
            }
            Type::Array { item, length } => {
                Vec::from_iter(self.item(item, 0).base().map(|item| json!(vec![item; *length])))
            }
            Type::Tuple { items } => {
                let items = items.iter().enumerate().map(|(at, item)| self.item(item, at).base());
                Vec::from_iter(items.collect::<Option<Value>>())
            }
            Type::Struct { fields, .. } => {
                let member =
                    |field: &'a Field| Some((field.name.clone(), self.field(field).base()?));
                let table: Option<Map<_, _>> = fields.iter().map(member).collect();
                Vec::from_iter(table.map(Value::Object))
            }
            Type::Enum { variants } => {
                let value = |variant: &'a Variant| match self.data(variant) {
                    Some(data) => Some(json!({&variant.name: data.base()?})),
                    None => Some(json!(variant.name)),
                };
                variants.iter().filter_map(value).collect()
            }
        }
    }
}

/// Beyond 64 bits it is given as text, which reads the same.
pub(super) fn integer(value: i128) -> Value {
    serde_json::Number::from_i128(value).map_or_else(|| value.to_string().into(), Value::Number)
}

fn floats(range: &Float) -> impl Iterator<Item = f64> {
    let clamp = |value: f64| {
        value.max(range.min.unwrap_or(f64::NEG_INFINITY)).min(range.max.unwrap_or(f64::INFINITY))
    };
    [within(range, 0.375), clamp(0.0), clamp(-2.0)].into_iter().chain(range.min).chain(range.max)
}

/// The number that is `fraction` of the way across a range. An open one counts as 4 wide.
fn within(range: &Float, fraction: f64) -> f64 {
    let min = range.min.or(range.max.map(|max| max - 4.0)).unwrap_or(0.0);
    let max = range.max.unwrap_or(min + 4.0);
    (min * (1.0 - fraction) + max * fraction).clamp(min, max)
}
