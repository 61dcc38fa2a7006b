//! The attributes that shape Blender's panel, and that change nothing about a load.

use gltf_components::glam::Vec3;
use gltf_components::schema::Manifest;
use gltf_components::{Property, Registry, conformance, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::read;

#[derive(Clone, Default, Property, Serialize, Deserialize)]
struct Share(#[extras(step = 0.1, soft_min = 0, soft_max = 1)] f32);

#[derive(Clone, Default, Property, Serialize, Deserialize)]
struct Faction(String);

#[extras_component(key = "cannon", manual)]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Cannon {
    #[extras(max = 200, soft_min = 10, soft_max = 50, step = 5)]
    shots: u8,
    #[extras(group = "Aim", soft_max = 2)]
    spread: Share,
    #[extras(group = "Aim", advanced, step = 0.25)]
    muzzles: Vec<Vec3>,
    #[extras(advanced, pick = "faction")]
    spares: Option<Vec<Faction>>,
}

fn cannon() -> Registry {
    let mut registry = Registry::new();
    registry.add::<Cannon>().unwrap();
    registry
}

#[test]
fn they_are_new_members_of_kinds_that_an_older_release_knows() {
    let manifest = json!(cannon().manifest());
    let expected = json!([
        {"name": "shots", "default": 0, "type": {
            "kind": "integer", "min": 0, "max": 200, "step": 5.0, "soft_min": 10.0, "soft_max": 50.0,
        }},
        {"name": "spread", "default": 0.0, "group": "Aim", "type": {
            "kind": "float", "step": 0.1, "soft_min": 0.0, "soft_max": 2.0,
        }},
        {"name": "muzzles", "default": [], "group": "Aim", "advanced": true, "type": {
            "kind": "list", "item": {"kind": "vector", "size": 3, "step": 0.25},
        }},
        {"name": "spares", "default": null, "advanced": true, "pick": "faction", "type": {
            "kind": "optional", "item": {"kind": "list", "item": {"kind": "text"}},
        }},
    ]);
    assert_eq!(manifest["version"], 1);
    assert_eq!(manifest["components"][0]["type"]["fields"], expected);
    let back = Manifest::from_json(&manifest.to_string()).unwrap();
    assert_eq!(back.components(), cannon().manifest().components());
}

#[test]
fn adding_or_dropping_them_breaks_no_level() {
    let names = ["step", "soft_min", "soft_max", "group", "advanced", "pick"];
    let drop = |text: String, name| text.replace(&format!("\"{name}\":"), "\"unknown\":");
    let new = cannon().manifest();
    let old = Manifest::from_json(&names.into_iter().fold(json!(new).to_string(), drop)).unwrap();
    assert_ne!(old, new);
    assert_eq!(new.breaking_changes_since(&old), []);
    assert_eq!(old.breaking_changes_since(&new), []);
}

#[test]
fn a_value_off_the_step_and_outside_the_soft_range_loads() {
    let loaded: Cannon = read(json!({"cannon": {"shots": 199, "spread": -3.25}}));
    assert_eq!((loaded.shots, loaded.spread.0), (199, -3.25));
    conformance::components(&cannon()).unwrap();
}

#[test]
fn constants_that_could_never_work_are_refused() {
    const NONE: f32 = 0.0;

    #[extras_component(key = "a", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Stuck(#[extras(step = NONE)] u8);

    #[extras_component(key = "b", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Backwards(#[extras(soft_max = -1)] Share);

    #[extras_component(key = "c", manual)]
    #[derive(Clone, Serialize, Deserialize)]
    struct Endless(#[extras(soft_max = f32::INFINITY)] Vec3);

    let refusal = |added: Result<_, gltf_components::RegistryError>| added.unwrap_err().to_string();
    assert!(refusal(Registry::new().add::<Stuck>().map(drop)).contains("`step` is not above 0"));
    assert!(refusal(Registry::new().add::<Backwards>().map(drop)).contains("`soft_min` is above"));
    assert!(refusal(Registry::new().add::<Endless>().map(drop)).contains("not finite"));
}
