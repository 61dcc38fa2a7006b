//! Making up valid values from a schema, and finding every place in them that a check can change.

use std::cmp::Ordering;

use serde_json::{Map, Value, json};

use crate::schema::{Field, Float, Integer, Type, Variant};

/// The objects that a reference can mean.
pub(super) const TARGETS: [&str; 2] = ["Target", "Other target"];
/// The one object of every file that a path leads to.
pub(super) const INNER: &str = "Inner";
/// This key is spelt so that it would show if a map's keys were matched loosely.
const MAP_KEY: &str = "Some Name";

/// Makes up values of a type, each in its plainest spelling.
#[derive(Clone, Copy)]
pub(super) struct Sampler<'a> {
    pub(super) ty: &'a Type,
    /// What the caller's examples have here, or null.
    example: &'a Value,
    /// Whether this is in a type that is inside itself, which is unrolled only once.
    unrolled: bool,
}

impl<'a> Sampler<'a> {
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
        let in_list = self.example.get(index).unwrap_or(&self.example[0]);
        Self { ty, example: in_map.unwrap_or(in_list), ..self }
    }

    pub(super) fn field(self, field: &'a Field) -> Self {
        let mut sampler = Self { ty: &field.ty, example: &self.example[&field.name], ..self };
        if let (None, Some(default)) = (sampler.typical(), &field.default) {
            sampler.example = default;
        }
        sampler
    }

    pub(super) fn data(self, variant: &'a Variant) -> Option<Self> {
        Some(Self { ty: variant.data.as_ref()?, example: &self.example[&variant.name], ..self })
    }

    /// An ordinary value with every field given, if one can be made up.
    pub(super) fn typical(self) -> Option<Value> {
        self.values().into_iter().next()
    }

    /// The typical value for `n` = 0, and for others another ordinary one, if the type has it.
    fn nth(self, n: usize) -> Option<Value> {
        match self.ty {
            _ if n == 0 || !self.example.is_null() => self.typical(),
            Type::Struct { fields, .. } => {
                let member =
                    |field: &'a Field| Some((field.name.clone(), self.field(field).nth(n)?));
                fields.iter().map(member).collect::<Option<Map<_, _>>>().map(Value::Object)
            }
            Type::Tuple { items } => items.iter().map(|item| self.item(item, 0).nth(n)).collect(),
            Type::Array { item, length, .. } => {
                Some(json!(vec![self.item(item, 0).nth(n)?; *length]))
            }
            // An empty list or text is no ordinary one.
            Type::List { .. } | Type::Map { .. } | Type::Optional { .. } => self.typical(),
            Type::Text => Some(json!(format!("Some text {n}"))),
            _ => self
                .values()
                .into_iter()
                .filter(has_small_numbers)
                .nth(n)
                .or_else(|| self.typical()),
        }
    }

    /// Two keys for a map, if its type of key has two.
    fn keys(self, ty: Option<&'a Type>) -> Vec<String> {
        let Some(ty) = ty else { return vec![MAP_KEY.to_owned(), "some_name".to_owned()] };
        let keys = (0..2).filter_map(|n| Self::new(ty, &Value::Null).nth(n));
        keys.map(|key| key.as_str().map_or_else(|| key.to_string(), str::to_owned)).collect()
    }

    /// The typical value, then the ends of its range and its other cases. Their parts are typical.
    pub(super) fn values(self) -> Vec<Value> {
        match self.ty {
            Type::Text | Type::Opaque if !self.example.is_null() => vec![self.example.clone()],
            Type::Integer(_) | Type::Float(_) | Type::Vector { .. } if !self.example.is_null() => {
                let others = Self { example: &Value::Null, ..self }.values();
                [self.example.clone()].into_iter().chain(others).collect()
            }
            Type::Opaque => Vec::new(),
            Type::Text => vec![json!("Some text"), json!("\"Größe\" \\ 7"), json!("")],
            Type::Bool => vec![json!(true), json!(false)],
            Type::Marker => vec![json!(true)],
            Type::Integer(range) => integers(range).map(integer).collect(),
            Type::Float(range) => floats(range).map(Value::from).collect(),
            Type::Vector { size, number, .. } => {
                let rising = (1..=*size).map(|part| within(number, part as f64 / 4.0)).collect();
                [rising].into_iter().chain(floats(number).map(|x| json!(vec![x; *size]))).collect()
            }
            Type::Quaternion { .. } => vec![json!([0.1, -0.3, 0.3, 0.9]), json!([0, 0, 0, 1])],
            Type::Color { .. } => vec![json!([0.25, 0.5, 0.75, 1]), json!([4, 0, 1, 0.5])],
            Type::Node { .. } => TARGETS.map(Value::from).into(),
            Type::Asset { extensions } if extensions.is_empty() => {
                vec![json!("props/a.gltf"), json!("b c.gltf")]
            }
            Type::Asset { extensions } => {
                extensions.iter().map(|extension| json!(format!("props/a.{extension}"))).collect()
            }
            Type::Overrides => vec![json!({}), json!({INNER: {"remark": 1}})],
            Type::Optional { .. } => {
                self.inner().and_then(Self::typical).into_iter().chain([Value::Null]).collect()
            }
            Type::Recursive(_) => self.inner().and_then(Self::typical).into_iter().collect(),
            Type::List { item, .. } => {
                // A set may be described as a list, so the items differ.
                let mut items: Vec<Value> = Vec::new();
                for item in (0..3).filter_map(|n| self.item(item, n).nth(n)) {
                    if !items.contains(&item) {
                        items.push(item);
                    }
                }
                let lists = items.first().map(|first| [json!(items), json!([first])]);
                lists.into_iter().flatten().chain([json!([])]).collect()
            }
            Type::Map { item, key } => {
                let keys = self.keys(key.as_deref());
                let item = self.item(item, 0).typical();
                let map =
                    item.map(|item| keys.into_iter().map(|key| (key, item.clone())).collect());
                map.into_iter().chain([json!({})]).collect()
            }
            Type::Array { item, range: true, .. } => {
                let mut ends = Vec::from_iter((0..2).filter_map(|n| self.item(item, n).nth(n)));
                ends.sort_by(|a, b| a.as_f64().partial_cmp(&b.as_f64()).unwrap_or(Ordering::Equal));
                Vec::from_iter((ends.len() == 2).then(|| ends.into()))
            }
            Type::Array { item, length, .. } => {
                Vec::from_iter(self.item(item, 0).typical().map(|item| json!(vec![item; *length])))
            }
            Type::Tuple { items } => {
                let items =
                    items.iter().enumerate().map(|(at, item)| self.item(item, at).typical());
                Vec::from_iter(items.collect::<Option<Value>>())
            }
            Type::Struct { fields, .. } => {
                let member =
                    |field: &'a Field| Some((field.name.clone(), self.field(field).typical()?));
                let table: Option<Map<_, _>> = fields.iter().map(member).collect();
                Vec::from_iter(table.map(Value::Object))
            }
            Type::Enum { variants, .. } => {
                let value = |variant: &'a Variant| match self.data(variant) {
                    Some(data) => Some(json!({&variant.name: data.typical()?})),
                    None => Some(json!(variant.name)),
                };
                variants.iter().filter_map(value).collect()
            }
        }
    }
}

/// Writes a number as JSON. Beyond 64 bits it is given as text, which reads the same.
pub(super) fn integer(value: i128) -> Value {
    serde_json::Number::from_i128(value).map_or_else(|| value.to_string().into(), Value::Number)
}

/// A build may rightly take as long, or as much memory, as a number tells it to.
pub(super) fn has_small_numbers(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().all(has_small_numbers),
        Value::Object(table) => table.values().all(has_small_numbers),
        _ => value.as_f64().is_none_or(|number| number.abs() <= 65_536.0),
    }
}

fn integers(range: &Integer) -> impl Iterator<Item = i128> {
    let values = [2, 1, 0, range.min, range.max].map(|value| value.clamp(range.min, range.max));
    values.into_iter().filter(|&value| value != 0 || !range.nonzero)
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

#[derive(Clone)]
enum Step {
    Key(String),
    Index(usize),
}

/// One place in a component's value, such as a field or the first item of a list.
#[derive(Clone)]
pub(super) struct Spot<'a> {
    pub(super) sampler: Sampler<'a>,
    /// The field that it is the value of.
    pub(super) field: Option<&'a Field>,
    /// A valid value of the whole component, in which this place exists.
    pub(super) whole: Value,
    steps: Vec<Step>,
}

impl<'a> Spot<'a> {
    /// Every spot, the whole component first. There is none if no value can be made up.
    pub(super) fn all(sampler: Sampler<'a>) -> Vec<Self> {
        let root =
            sampler.typical().map(|whole| Self { sampler, field: None, whole, steps: Vec::new() });
        let (mut spots, mut done) = (Vec::from_iter(root), 0);
        while let Some(spot) = spots.get(done) {
            spots.extend(spot.children());
            done += 1;
        }
        spots
    }

    pub(super) fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// The path of the spot after `prefix`, as a diagnostic spells it.
    pub(super) fn path(&self, prefix: &str) -> String {
        self.steps.iter().fold(prefix.to_owned(), |path, step| match step {
            Step::Key(key) if path.is_empty() => key.clone(),
            Step::Key(key) => format!("{path}.{key}"),
            Step::Index(index) => format!("{path}[{index}]"),
        })
    }

    /// This place in another value of the whole.
    pub(super) fn within<'v>(&self, whole: &'v mut Value) -> Option<&'v mut Value> {
        follow(&self.steps, whole)
    }

    /// The whole, with `value` here.
    pub(super) fn with(&self, value: Value) -> Value {
        let mut whole = self.whole.clone();
        if let Some(here) = self.within(&mut whole) {
            *here = value;
        }
        whole
    }

    /// The whole, with this field under another key, or under none.
    pub(super) fn with_key(&self, key: Option<&str>) -> Value {
        let mut whole = self.whole.clone();
        if let Some((Step::Key(old), outer)) = self.steps.split_last()
            && let Some(table) = follow(outer, &mut whole)
        {
            rename(table, old, key);
        }
        whole
    }

    fn children(&self) -> Vec<Self> {
        let sampler = self.sampler;
        match sampler.ty {
            Type::Optional { .. } | Type::Recursive(_) => {
                Vec::from_iter(sampler.inner().and_then(|inner| self.child(None, inner)))
            }
            // A flag is a name, and one end of a range cannot be changed without the other.
            Type::List { bits: true, .. } | Type::Array { range: true, .. } => Vec::new(),
            Type::List { item, .. } => {
                // Beside other items, a changed one might repeat them.
                let single = Self { whole: self.with(json!([0])), ..self.clone() };
                Vec::from_iter(single.child(Some(Step::Index(0)), sampler.item(item, 0)))
            }
            Type::Array { item, .. } => {
                Vec::from_iter(self.child(Some(Step::Index(0)), sampler.item(item, 0)))
            }
            Type::Map { item, key } => {
                let step = sampler.keys(key.as_deref()).into_iter().next().map(Step::Key);
                Vec::from_iter(step.and_then(|step| self.child(Some(step), sampler.item(item, 0))))
            }
            Type::Tuple { items } => {
                let child = |(at, item)| self.child(Some(Step::Index(at)), sampler.item(item, at));
                items.iter().enumerate().filter_map(child).collect()
            }
            Type::Struct { fields, .. } => {
                let child = |field: &'a Field| {
                    let spot =
                        self.child(Some(Step::Key(field.name.clone())), sampler.field(field))?;
                    Some(Self { field: Some(field), ..spot })
                };
                fields.iter().filter_map(child).collect()
            }
            Type::Enum { variants, .. } => {
                let spots = variants.iter().filter_map(|variant| {
                    let chosen =
                        Self { whole: self.with(json!({&variant.name: 0})), ..self.clone() };
                    chosen.child(Some(Step::Key(variant.name.clone())), sampler.data(variant)?)
                });
                spots.collect()
            }
            _ => Vec::new(),
        }
    }

    fn child(&self, step: Option<Step>, sampler: Sampler<'a>) -> Option<Self> {
        let steps = self.steps.iter().cloned().chain(step).collect();
        let mut child = Self { sampler, field: None, whole: self.whole.clone(), steps };
        *follow(&child.steps, &mut child.whole)? = sampler.typical()?;
        Some(child)
    }
}

fn follow<'v>(steps: &[Step], whole: &'v mut Value) -> Option<&'v mut Value> {
    steps.iter().try_fold(whole, |value, step| match step {
        Step::Key(key) => value.get_mut(key),
        Step::Index(index) => value.get_mut(index),
    })
}

/// Moves a member of a table to another key, or removes it.
pub(super) fn rename(table: &mut Value, old: &str, new: Option<&str>) {
    if let Some(table) = table.as_object_mut()
        && let (Some(value), Some(new)) = (table.remove(old), new)
    {
        table.insert(new.to_owned(), value);
    }
}
