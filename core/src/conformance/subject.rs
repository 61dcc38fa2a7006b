//! The component under test, and the levels that put properties through it.

use std::any::type_name;
use std::collections::BTreeSet;
use std::io::{self, Cursor};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::failures::{Outcome, ensure};
use super::samples::{INNER, Sampler, Spot, TARGETS, has_small_numbers};
use crate::diagnostic::{Severity, code};
use crate::field::WithoutKeys;
use crate::level::{AnyComponent, ComponentType, Level};
use crate::limits::Limits;
use crate::load::{LoadError, Loader};
use crate::registry::{Entry, Registry, Steps};
use crate::schema::{ComponentSchema, ExtrasComponent, Layout, OwnerKind, Type, describe};
use crate::source::{ReadSeek, Source};
use crate::value::invalid_value;

pub(super) const GIVE_AN_EXAMPLE: &str = "give an example to `conformance::components_with`";

pub(super) struct Subject<'a> {
    pub(super) entry: &'a Entry,
    pub(super) schema: &'a ComponentSchema,
    /// The properties of the components that it requires, which each build has too.
    pub(super) required: Map<String, Value>,
    pub(super) spots: Vec<Spot<'a>>,
    pub(super) registry: &'a Registry,
    /// A registry that reads the properties, and does not build.
    unbuilt: Registry,
    /// One that hands the properties to serde as they stand.
    by_serde: Registry,
    test_level: SubjectLevel,
}

impl<'a> Subject<'a> {
    pub(super) fn new(
        registry: &'a Registry,
        entry: &'a Entry,
        examples: &'a Value,
    ) -> Outcome<Self> {
        let schema = &entry.ty.schema;
        let example =
            if schema.layout == Layout::Value { &examples[&schema.key] } else { examples };
        let spots = Spot::all(Sampler::new(&schema.ty, example));
        ensure!(!spots.is_empty(), "no value can be made up for an opaque part; {GIVE_AN_EXAMPLE}");

        // The other components of the registry are not there to be required.
        let mut alone = schema.clone();
        (alone.requires, alone.on) = (Vec::new(), Vec::new());
        let defaults = spots.iter().filter_map(|spot| spot.field?.default.as_ref());
        Ok(Self {
            test_level: SubjectLevel::new(defaults.chain(&schema.default)),
            unbuilt: Unbuilt::registry(entry, alone)?,
            by_serde: Unbuilt::registry(entry, Unbuilt::schema())?,
            entry,
            schema,
            required: Map::new(),
            spots,
            registry,
        })
    }

    /// Finds properties for the components that it requires.
    pub(super) fn with_required(mut self, examples: &'a Value) -> Self {
        let is_required = |entry: &&Entry| self.schema.requires.contains(&entry.ty.schema.key);
        let required = self.registry.entries.iter().filter(is_required);
        let subjects = required.filter_map(|entry| Self::new(self.registry, entry, examples).ok());
        self.required = subjects.filter_map(|it| it.table_that_builds()).flatten().collect();
        self
    }

    /// Properties from which it is built, with defaults where possible.
    fn table_that_builds(&self) -> Option<Map<String, Value>> {
        let host =
            [Host::Mesh, Host::Material].into_iter().find(|it| self.schema.can_be_on(it.kind()));
        let is_built = |table: &Value| {
            let level = self.build(host.unwrap_or(Host::Scene), table);
            level.is_ok_and(|level| {
                components_of(&level).any(|it| it.schema().key == self.schema.key)
            })
        };
        let samples = self.samples().filter(|(whole, _)| has_small_numbers(whole));
        let mut tables = samples.flat_map(|(whole, table)| {
            self.table(&without_defaults(&self.schema.ty, &whole)).into_iter().chain([table])
        });
        tables.find(is_built)?.as_object().cloned()
    }

    /// The table of properties that holds a value. `None` if that would turn the component off.
    pub(super) fn table(&self, whole: &Value) -> Option<Value> {
        let key = &self.schema.key;
        let table = match self.schema.layout {
            Layout::Value => json!({key: whole}),
            Layout::Siblings => whole.clone(),
            Layout::Flag => {
                let mut table = whole.as_object().cloned().unwrap_or_default();
                table.insert(key.clone(), json!(true));
                table.into()
            }
        };
        (!table[key].is_null()).then_some(table)
    }

    /// Each valid value of each spot, as the whole and as its table.
    pub(super) fn samples(&self) -> impl Iterator<Item = (Value, Value)> {
        let at = |spot: &Spot<'_>| {
            Vec::from_iter(spot.sampler.values().into_iter().map(|v| spot.with(v)))
        };
        let mut wholes: Vec<Value> = Vec::new();
        for whole in self.spots.iter().flat_map(at) {
            if !wholes.contains(&whole) {
                wholes.push(whole);
            }
        }
        wholes.into_iter().filter_map(|whole| self.table(&whole).map(|table| (whole, table)))
    }

    /// The key of a diagnostic about a spot.
    pub(super) fn path(&self, spot: &Spot<'_>) -> String {
        spot.path(if self.schema.layout == Layout::Value { &self.schema.key } else { "" })
    }

    /// A level in which the properties have been read, and not built.
    pub(super) fn load(&self, table: &impl ToString) -> Outcome<Level> {
        self.test_level.load(&self.unbuilt, Host::Empty, &table.to_string())
    }

    /// A level in which the component has been built.
    pub(super) fn build(&self, host: Host, table: &Value) -> Outcome<Level> {
        let mut all = self.required.clone();
        all.extend(table.as_object().cloned().unwrap_or_default());
        self.test_level.load(self.registry, host, &Value::Object(all).to_string())
    }

    /// The properties as serde writes them, if they load without a warning.
    pub(super) fn read(&self, table: &impl ToString) -> Outcome<Value> {
        properties_in(&self.load(table)?)
            .map_err(|why| format!("{} gives {why}", table.to_string()))
    }

    /// The key at which a `try_from` refuses `table`, as it is free to.
    pub(super) fn refusal(&self, table: &Value) -> Option<String> {
        let level = self.schema.fallible.then(|| self.load(table).ok())??;
        level.diagnostics().iter().find(|it| it.code == code::INVALID_VALUE)?.key.clone()
    }

    /// As [`read`](Self::read), from JSON that the schema has no say in.
    pub(super) fn read_by_serde(&self, written: &Value) -> Outcome<Value> {
        let table = json!({Unbuilt::schema().key: written}).to_string();
        properties_in(&self.test_level.load(&self.by_serde, Host::Empty, &table)?)
    }
}

pub(super) fn components_of(level: &Level) -> impl Iterator<Item = AnyComponent<'_>> {
    (level.nodes().flat_map(|node| node.components()))
        .chain(level.materials().flat_map(|material| material.components()))
        .chain(level.scene().components())
}

/// A struct with only the fields that have no default.
pub(super) fn without_defaults(ty: &Type, whole: &Value) -> Value {
    let mut whole = whole.clone();
    if let (Type::Struct { fields, .. }, Some(table)) = (ty, whole.as_object_mut()) {
        for field in fields.iter().filter(|field| field.when_absent().is_some()) {
            table.remove(&field.name);
        }
    }
    whole
}

/// Stands in for any component. It holds the properties as their own `Serialize` writes them.
#[derive(Clone, Serialize)]
struct Unbuilt(Value);

impl ExtrasComponent for Unbuilt {
    fn schema() -> ComponentSchema {
        describe::component(type_name::<Self>(), "unbuilt", &[], "", Layout::Value, Type::Opaque)
    }
}

impl Unbuilt {
    /// A registry that reads the properties of `entry` as `schema` lays them out, and stops there.
    fn registry(entry: &Entry, schema: ComponentSchema) -> Outcome<Registry> {
        let read = entry.steps.read;
        let steps = Steps {
            read,
            build: Box::new(move |tape, _, values| {
                let value = serde_json::to_value(WithoutKeys(read(tape)?));
                let value = value.map_err(invalid_value)?;
                values.typed_mut().push(Self(value));
                Ok(true)
            }),
            check: None,
            skipped: None,
        };
        let mut registry = Registry::new();
        let entry = Entry::new(ComponentType::new::<Self>(schema), steps);
        registry.insert(entry).map_err(|error| error.to_string())?;
        Ok(registry)
    }
}

fn properties_in(level: &Level) -> Outcome<Value> {
    // The objects that references lead to have no components.
    let mut found = level.diagnostics().iter().filter(|found| found.code != code::WRONG_TARGET);
    match found.find(|found| found.severity > Severity::Note) {
        Some(found) => Err(format!("the {} \"{}\"", found.severity, found.message)),
        None => Ok(level.query::<Unbuilt>().next().ok_or("no component")?.1.0.clone()),
    }
}

pub(super) const LEVEL: &str = "conformance.gltf";
/// The object, material or scene that has the properties.
pub(super) const HOST: &str = "Subject";

/// A tetrahedron: the origin and the three unit vectors as `f32`, then twelve `u16` indices.
const MESH: &str = "data:application/octet-stream;base64,\
    AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAAAAAAIA/AAACAAEAAAABAAMAAAADAAIAAQACAAMA";

/// What the properties are set on.
#[derive(Clone, Copy)]
pub(super) enum Host {
    Empty,
    Mesh,
    Material,
    Scene,
}

impl Host {
    pub(super) fn kind(self) -> OwnerKind {
        match self {
            Self::Empty | Self::Mesh => OwnerKind::Object,
            Self::Material => OwnerKind::Material,
            Self::Scene => OwnerKind::Scene,
        }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Empty => "an empty",
            Self::Mesh => "an object with a mesh",
            Self::Material => "a material",
            Self::Scene => "a scene",
        }
    }
}

/// Makes levels with one table of properties in them, and all that those may point to.
struct SubjectLevel {
    /// The names of the other objects.
    names: BTreeSet<String>,
}

impl SubjectLevel {
    /// Any text in `defaults` may be a reference, so each gets an object.
    fn new<'v>(defaults: impl Iterator<Item = &'v Value>) -> Self {
        let mut names = BTreeSet::from(TARGETS.map(str::to_owned));
        let mut pending: Vec<_> = defaults.collect();
        while let Some(value) = pending.pop() {
            names.extend(value.as_str().filter(|&name| name != HOST).map(str::to_owned));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|table| table.values()));
        }
        Self { names }
    }

    /// Loads leniently. `extras` is text, since the order of its keys may be what is tested.
    fn load(&self, registry: &Registry, host: Host, extras: &str) -> Outcome<Level> {
        let files = AnyFile(self.level(host).replace("\"EXTRAS\"", extras));
        // A build that instantiates as much as it may should soon be stopped.
        let mut limits = Limits::default();
        limits.nodes = 200 + self.names.len();
        let loader =
            Loader::with_source(registry.clone(), files).limits(limits).on_diagnostics(|_| {});
        catch_unwind(AssertUnwindSafe(|| {
            loader.load(LEVEL).unwrap_or_else(LoadError::into_partial)
        }))
        .map_err(|panic| {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            format!("it panics on {extras}: {message}")
        })
    }

    fn level(&self, host: Host) -> String {
        let names = [HOST].into_iter().chain(self.names.iter().map(String::as_str));
        let mut level = json!({
            // Only Blender 5 renumbers keys.
            "asset": {"version": "2.0", "generator": "Khronos glTF Blender I/O v5.3.43"},
            "scenes": [{"name": HOST, "nodes": Value::from_iter(0..=self.names.len())}],
            "nodes": Value::from_iter(names.map(|name| json!({"name": name}))),
        });
        if let Host::Mesh | Host::Material = host {
            add_mesh(&mut level);
        }
        let list = match host {
            Host::Empty | Host::Mesh => "nodes",
            Host::Material => "materials",
            Host::Scene => "scenes",
        };
        level[list][0]["extras"] = json!("EXTRAS");
        level.to_string()
    }
}

fn add_mesh(level: &mut Value) {
    level["nodes"][0]["mesh"] = json!(0);
    level["materials"] = json!([{"name": HOST}]);
    level["meshes"] =
        json!([{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}]);
    level["accessors"] = json!([
        {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3",
         "min": [0, 0, 0], "max": [1, 1, 1]},
        {"bufferView": 0, "byteOffset": 48, "componentType": 5123, "count": 12, "type": "SCALAR"},
    ]);
    level["bufferViews"] = json!([{"buffer": 0, "byteLength": 72}]);
    level["buffers"] = json!([{"byteLength": 72, "uri": MESH}]);
}

/// The level, and at every other path a file of one object.
struct AnyFile(String);

impl Source for AnyFile {
    fn open(&self, path: &str) -> io::Result<Box<dyn ReadSeek + '_>> {
        let other = || json!({"asset": {"version": "2.0"}, "nodes": [{"name": INNER}]}).to_string();
        Ok(Box::new(Cursor::new(if path == LEVEL { self.0.clone() } else { other() })))
    }
}
