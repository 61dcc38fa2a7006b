//! A level with one table of properties in it, and all that those may point to.

use std::collections::BTreeSet;
use std::io::{self, Cursor};
use std::panic::{AssertUnwindSafe, catch_unwind};

use serde_json::{Value, json};

use super::sample::{INNER, TARGETS};
use crate::conformance::failures::Outcome;
use crate::{Level, Limits, Loader, ReadSeek, Registry, Source};

pub(super) const LEVEL: &str = "conformance.gltf";
/// The object, material or scene that has the properties.
pub(super) const OWNER: &str = "Subject";

/// A tetrahedron: the origin and the three unit vectors as `f32`, then twelve `u16` indices.
const MESH: &str = "data:application/octet-stream;base64,\
    AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAAAAAAIA/AAACAAEAAAABAAMAAAADAAIAAQACAAMA";

/// What the properties are set on.
#[derive(Clone, Copy)]
pub(super) enum Owner {
    Empty,
    Mesh,
    Material,
    Scene,
}

impl Owner {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Empty => "an empty",
            Self::Mesh => "an object with a mesh",
            Self::Material => "a material",
            Self::Scene => "a scene",
        }
    }
}

pub(super) struct Stage {
    /// The names of the other objects.
    names: BTreeSet<String>,
}

impl Stage {
    /// Any text in `defaults` may be a reference, so each gets an object.
    pub(super) fn new<'v>(defaults: impl Iterator<Item = &'v Value>) -> Self {
        let mut names = BTreeSet::from(TARGETS.map(str::to_owned));
        let mut pending: Vec<_> = defaults.collect();
        while let Some(value) = pending.pop() {
            names.extend(value.as_str().filter(|&name| name != OWNER).map(str::to_owned));
            pending.extend(value.as_array().into_iter().flatten());
            pending.extend(value.as_object().into_iter().flat_map(|table| table.values()));
        }
        Self { names }
    }

    /// Loads leniently. `extras` is text, since the order of its keys may be what is tested.
    pub(super) fn load(&self, registry: &Registry, owner: Owner, extras: &str) -> Outcome<Level> {
        let files = AnyFile(self.level(owner).replace("\"EXTRAS\"", extras));
        // A build that instantiates as much as it may should soon be stopped.
        let limits = Limits { nodes: 200 + self.names.len(), ..Limits::default() };
        let loader = Loader::with_source(registry.clone(), files).limits(limits);
        catch_unwind(AssertUnwindSafe(|| loader.load_lenient(LEVEL))).map_err(|panic| {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            format!("it panics on {extras}: {message}")
        })
    }

    fn level(&self, owner: Owner) -> String {
        let names = [OWNER].into_iter().chain(self.names.iter().map(String::as_str));
        let mut level = json!({
            // Only Blender 5 renumbers keys.
            "asset": {"version": "2.0", "generator": "Khronos glTF Blender I/O v5.3.43"},
            "scenes": [{"name": OWNER, "nodes": Value::from_iter(0..=self.names.len())}],
            "nodes": Value::from_iter(names.map(|name| json!({"name": name}))),
        });
        if let Owner::Mesh | Owner::Material = owner {
            add_mesh(&mut level);
        }
        let list = match owner {
            Owner::Empty | Owner::Mesh => "nodes",
            Owner::Material => "materials",
            Owner::Scene => "scenes",
        };
        level[list][0]["extras"] = json!("EXTRAS");
        level.to_string()
    }
}

fn add_mesh(level: &mut Value) {
    level["nodes"][0]["mesh"] = json!(0);
    level["materials"] = json!([{"name": OWNER}]);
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
