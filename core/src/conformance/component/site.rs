//! Every place in a component's value, so that a check can change one at a time.

use serde_json::{Value, json};

use super::sample::{MAP_KEY, Slot};
use crate::schema::{Field, Type};

#[derive(Clone, Copy)]
enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone)]
pub(super) struct Site<'a> {
    pub(super) slot: Slot<'a>,
    /// The field that it is the value of.
    pub(super) field: Option<&'a Field>,
    /// A valid value of the whole component, in which this place exists.
    pub(super) whole: Value,
    steps: Vec<Step<'a>>,
}

impl<'a> Site<'a> {
    /// The whole component first. Empty if no value can be made up for it.
    pub(super) fn all(slot: Slot<'a>) -> Vec<Self> {
        let root = slot.base().map(|whole| Self { slot, field: None, whole, steps: Vec::new() });
        let (mut sites, mut done) = (Vec::from_iter(root), 0);
        while let Some(site) = sites.get(done) {
            sites.extend(site.children());
            done += 1;
        }
        sites
    }

    pub(super) fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// As a diagnostic spells it, after `prefix`.
    pub(super) fn path(&self, prefix: &str) -> String {
        self.steps.iter().fold(prefix.to_owned(), |path, step| match step {
            Step::Key(key) if path.is_empty() => (*key).to_owned(),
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
        let slot = self.slot;
        match slot.ty {
            Type::Optional { .. } | Type::Recursive(_) => {
                Vec::from_iter(slot.inner().and_then(|inner| self.child(None, inner)))
            }
            Type::List { item } | Type::Array { item, .. } => {
                Vec::from_iter(self.child(Some(Step::Index(0)), slot.item(item, 0)))
            }
            Type::Map { item } => {
                Vec::from_iter(self.child(Some(Step::Key(MAP_KEY)), slot.item(item, 0)))
            }
            Type::Tuple { items } => {
                let child = |(at, item)| self.child(Some(Step::Index(at)), slot.item(item, at));
                items.iter().enumerate().filter_map(child).collect()
            }
            Type::Struct { fields, .. } => {
                let child = |field: &'a Field| {
                    let site = self.child(Some(Step::Key(&field.name)), slot.field(field))?;
                    Some(Self { field: Some(field), ..site })
                };
                fields.iter().filter_map(child).collect()
            }
            Type::Enum { variants } => {
                let sites = variants.iter().filter_map(|variant| {
                    let chosen =
                        Self { whole: self.with(json!({&variant.name: 0})), ..self.clone() };
                    chosen.child(Some(Step::Key(&variant.name)), slot.data(variant)?)
                });
                sites.collect()
            }
            _ => Vec::new(),
        }
    }

    fn child(&self, step: Option<Step<'a>>, slot: Slot<'a>) -> Option<Self> {
        let steps = self.steps.iter().copied().chain(step).collect();
        let mut child = Self { slot, field: None, whole: self.whole.clone(), steps };
        *follow(&child.steps, &mut child.whole)? = slot.base()?;
        Some(child)
    }
}

fn follow<'v>(steps: &[Step<'_>], whole: &'v mut Value) -> Option<&'v mut Value> {
    steps.iter().try_fold(whole, |value, step| match *step {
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
