//! What became of each property of one object.

use std::collections::HashSet;

use gltf_components::raw::{Origin, RawProperty};
use gltf_components::schema::{ComponentSchema, Field, Layout, Type};
use gltf_components::{AnyComponent, Diagnostic, Level, Material, Node, Registry, Scene};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::causes::{Bare, is_authored};
use crate::output::Components;

/// These change nodes, and leave no component that would show that they were read.
const ALTERATIONS: [&str; 4] =
    ["prefab_collection", "prefab_material", "prefab_transform", "prefab_visible"];

#[derive(Clone, Copy)]
pub(super) enum Explained<'a> {
    Node(Node<'a>),
    Material(Material<'a>),
    Scene(Scene<'a>),
}

#[derive(Serialize)]
pub(super) struct Account<'a> {
    pub(super) path: String,
    pub(super) file: &'a str,
    pub(super) properties: Vec<PropertyFate<'a>>,
    pub(super) defaults: Vec<Untouched<'a>>,
    pub(super) components: Components<'a>,
    /// Why a component that it names was not built, or why it names none.
    pub(super) causes: Vec<String>,
    /// What diagnostics call it.
    #[serde(skip)]
    label: String,
}

#[derive(Serialize)]
pub(super) struct PropertyFate<'a> {
    pub(super) key: &'a str,
    pub(super) value: &'a RawValue,
    pub(super) origin: Origin,
    pub(super) file: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) format: Option<&'a str>,
    pub(super) component: Option<&'a str>,
    pub(super) fate: Fate,
    #[serde(skip)]
    field: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fate {
    Read,
    /// An earlier property has the same meaning, and wins.
    Beaten,
    /// Its component was not built.
    Unused,
    Ignored,
    Unclaimed,
}

/// A field that no property sets.
#[derive(Serialize)]
pub(super) struct Untouched<'a> {
    pub(super) component: &'a str,
    pub(super) key: String,
    pub(super) value: &'a Value,
}

impl Account<'_> {
    pub(super) fn concerns(&self, diagnostic: &Diagnostic) -> bool {
        let file = &*diagnostic.file;
        let in_its_files =
            file == self.file || self.properties.iter().any(|property| property.file == Some(file));
        // Its own copy of a common mistake may have been counted with another object's.
        let key = diagnostic.key.as_deref().and_then(|path| path.split(['.', '[']).next());
        let is_unused = |it: &PropertyFate<'_>| it.fate == Fate::Unused && Some(it.key) == key;
        let stands_for_it = diagnostic.count > 1 && self.properties.iter().any(is_unused);
        in_its_files && (stands_for_it || diagnostic.node.as_deref() == Some(&self.label))
    }
}

pub(super) struct Accountant<'a> {
    pub(super) level: &'a Level,
    pub(super) registry: &'a Registry,
    pub(super) ignored: &'a [String],
}

impl<'a> Accountant<'a> {
    pub(super) fn account(&self, subject: Explained<'a>) -> Account<'a> {
        let named = |name: Option<&str>, index| name.map_or(format!("#{index}"), str::to_owned);
        let (label, file, raw, built): (_, _, Vec<_>, Vec<_>) = match subject {
            Explained::Node(it) => {
                let label = named(it.name(), it.gltf_index().unwrap_or_default());
                (label, it.file(), it.properties().collect(), it.components().collect())
            }
            Explained::Material(it) => {
                let label = format!("material {}", named(it.name(), it.gltf_index()));
                (label, it.file(), it.properties().collect(), it.components().collect())
            }
            Explained::Scene(it) => {
                let label = format!("scene {}", named(it.name(), 0));
                (label, self.level.path(), it.properties().collect(), it.components().collect())
            }
        };
        let node = if let Explained::Node(node) = subject { Some(node) } else { None };

        let properties = self.fates(raw, &built);
        let defaults = built.iter().flat_map(|one| untouched(one.schema(), &properties)).collect();
        let mut causes: Vec<_> = self
            .registry
            .schemas()
            .filter_map(|schema| why_not(schema, &properties, self.level.has_errors()))
            .collect();
        if built.is_empty() && properties.iter().all(|property| property.component.is_none()) {
            let has_other_keys = properties.iter().any(|property| property.fate == Fate::Unclaimed);
            causes =
                Bare { level: self.level, registry: self.registry }.causes(node, has_other_keys);
        }
        let path = node.map_or_else(|| label.clone(), Node::path);
        Account { path, file, properties, defaults, components: Components(built), causes, label }
    }

    fn fates(
        &self,
        raw: Vec<RawProperty<'a>>,
        built: &[AnyComponent<'a>],
    ) -> Vec<PropertyFate<'a>> {
        let mut settled = HashSet::new();
        let describe = |raw: RawProperty<'a>| {
            let reader = self.registry.reader_of(&raw);
            let component = reader.map(|(schema, _)| &*schema.key);
            let field = reader.and_then(|(_, field)| Some(&*field?.name));
            let is_ignored = self.ignored.iter().any(|ignored| is_spelling(raw.key, ignored));
            let fate = match reader {
                _ if is_ignored => Fate::Ignored,
                None => Fate::Unclaimed,
                Some(_) if settled.contains(&(component, field)) => Fate::Beaten,
                Some((schema, _)) => {
                    // An override's table changes some fields of the one beneath it.
                    let is_merged = raw.origin < Origin::Own
                        && raw.json.starts_with('{')
                        && !nested_fields(schema).is_empty();
                    settled.extend((!is_merged).then_some((component, field)));
                    let is_built = built.iter().any(|one| one.schema().key == schema.key);
                    let is_applied = ALTERATIONS.contains(&&*schema.key)
                        && raw.json != "null"
                        && !self.level.has_errors();
                    if is_built || is_applied { Fate::Read } else { Fate::Unused }
                }
            };
            let value = serde_json::from_str(raw.json).unwrap_or(RawValue::NULL);
            let RawProperty { key, origin, file, format, .. } = raw;
            PropertyFate { key, value, origin, file, format, component, fate, field }
        };
        raw.into_iter().filter(is_authored).map(describe).collect()
    }
}

fn is_spelling(typed: &str, name: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace([' ', '-', '_'], "");
    letters(typed.trim_end_matches(".001")) == letters(name)
}

fn nested_fields(schema: &ComponentSchema) -> &[Field] {
    match (schema.layout, &schema.ty) {
        (Layout::Value, Type::Struct { fields, .. }) => fields,
        _ => &[],
    }
}

fn untouched<'a>(
    schema: &'a ComponentSchema,
    properties: &[PropertyFate<'a>],
) -> Vec<Untouched<'a>> {
    let component = &*schema.key;
    let read =
        properties.iter().filter(|it| it.component == Some(component) && it.fate == Fate::Read);
    let is_nested = schema.layout == Layout::Value;
    let set: Vec<String> = if is_nested {
        type Table<'a> = std::collections::BTreeMap<String, &'a RawValue>;
        let tables = read.filter_map(|it| serde_json::from_str::<Table<'_>>(it.value.get()).ok());
        tables.flat_map(Table::into_keys).collect()
    } else {
        read.filter_map(|it| it.field.map(str::to_owned)).collect()
    };
    let is_set = |field: &Field| {
        let mut names = field.aliases.iter().chain([&field.name]);
        names.any(|name| set.iter().any(|typed| is_spelling(typed, name)))
    };
    let fields = schema.sibling_fields().iter().chain(nested_fields(schema));
    let describe = |field: &'a Field| Untouched {
        component,
        key: if is_nested { format!("{component}.{}", field.name) } else { field.name.clone() },
        value: field.default.as_ref().unwrap_or(&Value::Null),
    };
    fields.filter(|field| !is_set(field)).map(describe).collect()
}

/// Why a component that some of these properties belong to was not built.
fn why_not(
    schema: &ComponentSchema,
    properties: &[PropertyFate<'_>],
    level_has_errors: bool,
) -> Option<String> {
    let key = &*schema.key;
    let own = properties.iter().filter(|property| property.component == Some(key));
    let is_key = |property: &&PropertyFate<'_>| property.field.is_none_or(|field| field == key);
    if own.clone().next().is_none() || own.clone().any(|property| property.fate == Fate::Read) {
        return None;
    }
    let Some(property) = own.clone().find(is_key) else {
        return Some(format!("`{key}` is not set, and its fields do nothing without it"));
    };
    let value = property.value.get().trim_matches('"').trim().to_lowercase();
    let can_be_off = schema.layout != Layout::Siblings
        && matches!(schema.ty, Type::Marker | Type::Struct { .. });
    let why = match &*value {
        _ if property.fate == Fate::Ignored => "is on the ignore list",
        "null" if property.origin == Origin::Override => "is removed by an override",
        "null" | "" | "//" => "is empty",
        _ if can_be_off && (value == "false" || value.parse() == Ok(0.0)) => "is turned off",
        _ if level_has_errors => "is set, but was not built: see the errors",
        _ => "is set, and its build step chose to make nothing",
    };
    Some(format!("`{key}` {why}"))
}
