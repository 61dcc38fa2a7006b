//! What the loader makes of the add-on's `extras_meta`, and of extras on lights and cameras.

use gltf_components::glam::Vec3;
use gltf_components::raw::Origin;
use gltf_components::{Level, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::meshes::Probe;
use crate::support::{document, load, only, quiet, registry};

#[extras_component(key = "watts", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Watts(u32);

fn watts(level: &Level) -> Vec<String> {
    level.query::<Watts>().map(|(node, watts)| format!("{} {}", node.path(), watts.0)).collect()
}

#[test]
fn extras_on_a_light_or_a_camera_reach_its_node_and_lose_to_the_nodes_own() {
    let light = |index| json!({"KHR_lights_punctual": {"light": index}});
    let mut file = document(json!([
        {"name": "Lamp", "extensions": light(0)},
        {"name": "Own", "extensions": light(0), "extras": {"watts": 1}},
        {"name": "Eye", "camera": 1},
        {"name": "Stray", "camera": 9, "extensions": light(9)},
    ]));
    file["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"extras": {"watts": 60}}]}});
    file["cameras"] = json!([{}, {"extras": {"watts": 5}}]);
    let level = load(registry!(Watts), &[("a.gltf", file.clone())]);
    assert_eq!(watts(quiet(&level)), ["/Lamp 60", "/Own 1", "/Eye 5"]);
    let origins = level.find("Own").unwrap().properties().map(|property| property.origin);
    assert_eq!(Vec::from_iter(origins), [Origin::Own, Origin::Light]);

    file["cameras"][1]["extras"]["watts"] = json!("many");
    let level = load(registry!(Watts), &[("a.gltf", file)]);
    assert!(only(&level).message.ends_with("(set on its camera)"));
    assert!(only(&level).excerpt.as_ref().unwrap().text.contains("many"));
}

#[test]
fn an_instance_has_the_shape_of_what_it_shows_until_another_tool_rewrites_the_file() {
    let bounds = |generator: &str| {
        let mut file =
            document(json!([{"extras": {"probe": "Bounds", "extras_meta": {"mesh": 0}}}]));
        file["asset"]["generator"] = json!(generator);
        file["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": 0}}]}]);
        file["accessors"] = json!([{"count": 2, "min": [0, 0, 0], "max": [3, 2, 1]}]);
        let level = load(registry!(Probe), &[("a.gltf", file)]);
        let (node, probe) = quiet(&level).query::<Probe>().next().unwrap();
        assert_eq!(node.mesh_index(), None);
        probe.bounds.map(|bounds| bounds.max)
    };
    assert_eq!(bounds("gltf-components with Blender I/O v4.5.1"), Some(Vec3::new(3.0, 2.0, 1.0)));
    assert_eq!(bounds("gltfpack 1.3"), None);
}

fn object(name: &str, id: &str) -> Value {
    json!({"name": name, "extras": {"extras_meta": {"id": id}}})
}

/// The level overrides `path`, which had the chain of `ids` when the level was exported.
fn overridden(path: &str, ids: &[&str], lamp: Value) -> Level {
    let extras = json!({"prefab": "lamp.gltf", "prefab_overrides": {path: {"watts": 9}},
                        "extras_meta": {"targets": {path: ids}}});
    let files = [
        ("a.gltf", document(json!([{"name": "H", "extras": extras}]))),
        ("lamp.gltf", document(lamp)),
        ("socket.gltf", document(json!([object("Globe", "bulb"), object("Wire", "wire")]))),
    ];
    load(registry!(Watts), &files)
}

#[test]
fn an_override_follows_its_object_through_a_rename() {
    let swapped = json!([object("Post", "pole"), object("Pole", "other")]);
    assert_eq!(watts(quiet(&overridden("Pole", &["pole"], swapped))), ["/H/Post 9"]);
    let remade = json!([object("Pole", "new")]);
    assert_eq!(watts(quiet(&overridden("Pole", &["pole"], remade))), ["/H/Pole 9"]);
    let gone = overridden("Pole", &["pole"], json!([object("Post", "new")]));
    assert_eq!(only(&gone).code, "unmatched-override");
}

#[test]
fn an_override_follows_ids_through_nested_prefabs_and_collection_instances() {
    let socket = |name, id| {
        let mut socket = object(name, id);
        socket["extras"]["prefab"] = json!("socket.gltf");
        socket
    };
    let sockets = || json!([socket("Left", "right"), socket("Right", "left")]);
    let level = overridden("Left/Wire", &["left", "bulb"], sockets());
    assert_eq!(watts(quiet(&level)), ["/H/Right/Globe 9"]);
    // The object is gone, and its old name must not lead into the other socket.
    assert_eq!(
        only(&overridden("Left/Wire", &["left", "gone"], sockets())).code,
        "unmatched-override"
    );

    let kit = |name, id| {
        let meta = json!({"id": id, "instance": true});
        json!({"name": name, "extras": {"extras_meta": meta}, "children": [object("Part", "part")]})
    };
    let kits = json!([kit("A", "a"), kit("B", "b"), object("Part", "part")]);
    assert_eq!(
        watts(quiet(&overridden("Old/Name", &["b", "part"], kits.clone()))),
        ["/H/B/Part 9"]
    );
    assert_eq!(watts(quiet(&overridden("Name", &["part"], kits))), ["/H/Part 9"]);
}

#[test]
fn the_node_above_a_sheared_object_is_no_step_of_its_path() {
    let meta = json!({"extras_meta": {"shear": true}});
    let sheared = json!({"name": "Sign.Shear", "extras": meta, "children": [{"name": "Sign"}]});
    let own = json!({"name": "Own.Shear", "children": [{"name": "Sign"}]});
    let wall = document(json!([{"name": "Wall", "children": [sheared, own]}]));
    let holder = json!({"prefab": "wall", "prefab_overrides": {"/Wall/Sign": {"watts": 5}}});
    let street = document(json!([{"name": "Spot", "extras": holder}]));
    let level = load(registry!(Watts), &[("street", street), ("wall", wall)]);
    assert_eq!(watts(quiet(&level)), ["/Spot/Wall/Sign 5"]);
    assert_eq!(
        level.find("/Spot/Wall/Sign").unwrap().parent(),
        level.find("/Spot/Wall/Sign.Shear")
    );
    assert!(level.find("/Spot/Wall/Own.Shear/Sign").is_some());
}
