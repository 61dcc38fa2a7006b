//! The components and the level that the suite for back ends spawns, and the edits that it makes.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::failures::Outcome;
use crate::diagnostic::Problem;
use crate::extras_component;
use crate::field::{AssetPath, NodeRef};
use crate::level::Level;
use crate::load::Loader;
use crate::registry::{Build, Context, Instance, Registry, RegistryError};
use crate::source::Memory;

#[extras_component(key = "health", manual, crate = crate)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Health(pub(super) u32);

#[extras_component(key = "solid", manual, crate = crate)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Solid;

#[extras_component(key = "target", manual, crate = crate)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Aim(NodeRef);

#[extras_component(key = "holds", build, manual, crate = crate)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Holds(AssetPath);

impl Build for Holds {
    fn build(holds: Self, cx: &mut Context<'_>) -> Result<Option<Self>, Problem> {
        cx.instantiate(Instance::new(&holds.0))?;
        Ok(Some(holds))
    }
}

/// A level as it stands in the editor.
pub(super) struct TestLevel {
    /// The objects by id. Each is a glTF node, with the id of its `parent` in place of children.
    objects: Value,
    scene: Value,
}

pub(super) type LevelEdit = fn(&mut TestLevel);

/// One edit of each kind. Each is made on top of those before it.
pub(super) const EDITS: [(&str, LevelEdit); 12] = [
    ("an identical reload", |_| {}),
    ("editing a component", |draft| draft.set("door", "/extras/health", json!(7))),
    ("adding and removing components", |draft| draft.set("door", "/extras", json!({"solid": 1}))),
    ("editing the scene", |draft| draft.scene = json!({"solid": true})),
    ("moving a parent", |draft| draft.set("house", "/translation", json!([-4, 1, 9]))),
    ("renaming", |draft| draft.set("door", "/name", json!("Gate"))),
    ("taking a name away", |draft| draft.set("knob", "/name", json!(""))),
    ("inserting a parent", |draft| {
        draft.objects["annex"] = json!({"name": "Annex", "parent": "house", "scale": [3, 3, 3]});
        draft.set("door", "/parent", json!("annex"));
    }),
    ("swapping a parent and its child", |draft| {
        draft.set("annex", "/parent", json!("door"));
        draft.set("door", "/parent", json!("house"));
    }),
    ("swapping a prefab", |draft| draft.set("post", "/extras/holds", json!("cone.gltf"))),
    // A back end that despawns recursively must have let go of the child by then.
    ("deleting a parent and keeping its child", |draft| {
        draft.set("door", "/parent", Value::Null);
        draft.delete("house");
    }),
    ("deleting a branch", |draft| draft.delete("post")),
];

impl TestLevel {
    /// Only leaves are stretched or mirrored, so that no world transform has shear.
    pub(super) fn new() -> Self {
        let objects = json!({
            "house": {"name": "House", "translation": [1, 2, 3], "rotation": [0, 0.6, 0, 0.8],
                      "scale": [2, 2, 2], "extras": {"health": 100, "solid": true}},
            "door": {"name": "Door", "parent": "house", "translation": [0, 0, 5],
                     "rotation": [0.8, 0, 0, 0.6], "extras": {"health": 20}},
            "knob": {"name": "Türknauf, with a name too long to be stored inline",
                     "parent": "door", "translation": [0.5, 1, 0], "scale": [-1, 2, 3]},
            "nameless": {"parent": "house", "extras": {"solid": true}},
            "post": {"name": "Post", "translation": [8, 0, 0], "extras": {"holds": "lamp.gltf"}},
            "guard": {"name": "Guard", "extras": {"health": 50, "target": "Guard"}},
        });
        Self { objects, scene: json!({"health": 3}) }
    }

    pub(super) fn set(&mut self, id: &str, pointer: &str, value: Value) {
        let keys = pointer.split('/').skip(1);
        *keys.fold(&mut self.objects[id], |table, key| &mut table[key]) = value;
    }

    /// Deletes an object. What is below it is then no longer in the scene either.
    pub(super) fn delete(&mut self, id: &str) {
        self.objects.as_object_mut().map(|objects| objects.remove(id));
    }

    pub(super) fn load(&self) -> Outcome<Level> {
        let objects = || self.objects.as_object().into_iter().flatten();
        let below = |parent: Value| {
            let children = objects().enumerate().filter(|(_, (_, node))| node["parent"] == parent);
            children.map(|(index, _)| index).collect::<Value>()
        };
        let node = |(id, object): (&String, &Value)| {
            let mut node = object.clone();
            node["children"] = below(json!(id));
            node["extras"]["extras_meta"] = json!({"id": id});
            node
        };
        let scene = json!({"nodes": below(Value::Null), "extras": self.scene});
        let lamp = json!([
            {"name": "Pole", "children": [1], "translation": [0, 1, 0], "extras": {"solid": true}},
            {"name": "Bulb", "translation": [0, 3, 0], "extras": {"health": 1, "target": "Pole"}},
        ]);
        let first = || json!({"nodes": [0]});
        let files = Memory::new()
            .with("level.gltf", file(scene, objects().map(node).collect()))
            .with("lamp.gltf", file(first(), lamp))
            .with("cone.gltf", file(first(), json!([{"name": "Cone", "extras": {"health": 2}}])));
        let registry = registry().map_err(|error| error.to_string())?;
        Loader::with_source(registry, files).load("level.gltf").map_err(|error| error.to_string())
    }
}

fn file(scene: Value, nodes: Value) -> String {
    json!({"asset": {"version": "2.0"}, "scenes": [scene], "nodes": nodes}).to_string()
}

fn registry() -> Result<Registry, RegistryError> {
    let mut registry = Registry::new();
    registry.add::<Health>()?.add::<Solid>()?.add::<Aim>()?.add::<Holds>()?;
    Ok(registry)
}
