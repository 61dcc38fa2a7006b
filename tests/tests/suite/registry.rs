//! Adding, removing and replacing components, and what the registry refuses.

use std::any::type_name;

use gltf_components::glam::Vec3;
use gltf_components::{Property, Register, Registry, extras_component};
use gltf_components_std::physics::Physics;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{document, load, quiet};

/// Declares components that are left out of `Registry::linked`.
macro_rules! components {
    ($(($($arguments:tt)*) $item:item)*) => {$(
        #[extras_component($($arguments)*, manual)]
        #[derive(Clone, Serialize, Deserialize)]
        $item
    )*};
}

components! {
    (key = "boost", flag, alias = "turbo") struct Boost { #[extras(alias = "kick")] speed: f32 }
    (key = "goal") struct Goal;
    (key = "Boost") struct SameKey;
    (key = "tur_bo") struct SameAsAlias;
    (key = "speed") struct SameAsField;
    (key = "wind", flag) struct SameField { speed: f32 }
    (key = "horse", flag) struct SameFieldAlias { kick: f32 }
    (key = "river") struct NestedField { speed: f32 }
    (key = "physics", flag) struct OwnPhysics { mass: u8 }
    (key = "boost", flag) struct GreedyBoost { goal: u8 }
}

fn keys(registry: &Registry) -> Vec<&str> {
    registry.schemas().map(|schema| &*schema.key).collect()
}

#[test]
fn it_is_sorted_by_key_whatever_the_order_of_adding() {
    let (mut forwards, mut backwards) = (Registry::new(), Registry::new());
    forwards.add::<Boost>().unwrap().add::<Goal>().unwrap();
    backwards.add::<Goal>().unwrap().add::<Boost>().unwrap().add::<Goal>().unwrap();
    assert_eq!(keys(&backwards), ["boost", "goal"]);
    assert_eq!(forwards.manifest(), backwards.manifest());
}

#[test]
fn linking_gathers_all_but_the_manual_ones() {
    let registry = Registry::linked().unwrap();
    assert!(keys(&registry).contains(&"physics") && keys(&registry).is_sorted());
    assert!(!keys(&registry).contains(&"goal"));
}

#[test]
fn a_clash_names_both_types_and_changes_nothing() {
    fn clashes<T: Register>(key: &str) {
        let mut registry = Registry::new();
        let error = registry.add::<Boost>().unwrap().add::<T>().unwrap_err().to_string();
        for part in [type_name::<Boost>(), type_name::<T>(), key] {
            assert!(error.contains(&format!("`{part}`")), "{error}");
        }
        assert_eq!(keys(&registry), ["boost"]);
        assert!(Registry::new().add::<T>().unwrap().add::<Boost>().is_err());
    }
    clashes::<SameKey>("Boost");
    clashes::<SameAsAlias>("tur_bo");
    clashes::<SameAsField>("speed");
    clashes::<SameField>("speed");
    clashes::<SameFieldAlias>("kick");
    Registry::new().add::<Boost>().unwrap().add::<NestedField>().unwrap();
}

#[test]
fn removing_frees_every_key_and_a_hint_covers_the_unlinked_crate() {
    let mut registry = Registry::new();
    registry.add::<Boost>().unwrap().add::<Goal>().unwrap();
    assert!(registry.remove("BOOST") && !registry.remove("boost"));
    registry.add::<SameField>().unwrap().add::<SameAsAlias>().unwrap();

    let file = document(json!([{"extras": {"boost": true, "goal": true}}]));
    let level = load(registry, &[("a.gltf", file)]);
    assert_eq!((level.query::<Boost>().len(), level.query::<Goal>().len()), (0, 1));
    let [note] = level.diagnostics() else { panic!("{:?}", level.diagnostics()) };
    assert_eq!((note.code, note.key.as_deref()), ("unknown-key", Some("boost")));
    assert!(note.to_string().contains("as _;"));
}

#[test]
fn a_built_in_can_be_replaced() {
    let mut registry = Registry::linked().unwrap();
    let error = registry.add::<OwnPhysics>().unwrap_err().to_string();
    assert!(error.contains(type_name::<Physics>()) && error.contains("Registry::replace"));
    registry.replace::<OwnPhysics>().unwrap();

    let file = document(json!([{"extras": {"physics": true, "mass": 3}}]));
    let level = load(registry, &[("a.gltf", file)]);
    let node = quiet(&level).nodes().next().unwrap();
    assert!(node.get::<Physics>().is_none());
    assert_eq!(node.get::<OwnPhysics>().unwrap().mass, 3);
}

#[test]
fn a_replacement_that_clashes_leaves_the_original() {
    let mut registry = Registry::new();
    registry.add::<Boost>().unwrap().add::<Goal>().unwrap();
    let before = registry.manifest();
    assert!(registry.replace::<GreedyBoost>().is_err());
    assert_eq!(registry.manifest(), before);
}

#[test]
fn a_definition_that_could_not_load_is_refused_by_name() {
    fn refused<T: Register>(words: &str) {
        let error = Registry::new().add::<T>().unwrap_err().to_string();
        assert!(error.contains(type_name::<T>()) && error.contains(words), "{error}");
    }
    #[derive(Clone, Property, Serialize, Deserialize)]
    struct Flat(
        #[serde(with = "gltf_components::as_vector")]
        #[extras(blender_axes)]
        (f32, f32),
    );
    components! {
        (key = "a") struct Empty(#[extras(min = 300)] u8);
        (key = "a") struct Endless { #[extras(default = f32::INFINITY)] range: f32 }
        (key = "a") struct Far { #[extras(default = vec![Vec3::INFINITY], blender_axes)] at: Vec<Vec3> }
        (key = "a") struct Maybe { #[extras(default = Some(f32::INFINITY))] range: Option<f32> }
        (key = "a") struct Wrapped(#[extras(default = Some(f32::NAN))] Option<f32>);
        (key = "a") struct TwoAxes(Flat);
        (key = "a", flag) struct Meta { extras_meta: u8 }
        (key = "a", flag, alias = "b") struct OwnField { b: u8 }
    }
    refused::<Empty>("`min` is above its `max`");
    refused::<Endless>("`range` is not finite");
    refused::<Far>("`at` is not finite");
    refused::<Maybe>("`range` is not finite");
    refused::<Wrapped>("its default is not finite");
    refused::<TwoAxes>("three parts");
    refused::<Meta>("reserved");
    refused::<OwnField>("`b`");
}

#[test]
fn a_rule_with_a_misspelt_key_is_refused() {
    components! {
        (key = "door", requires = "phisics") struct Door;
        (key = "lever") struct Lever(#[extras(target = "Physics")] Vec<gltf_components::NodeRef>);
        (key = "chest", requires = "added_later") struct Chest;
    }
    let mut registry = Registry::linked().unwrap();
    for error in [registry.add::<Door>().unwrap_err(), registry.add::<Lever>().unwrap_err()] {
        assert!(error.to_string().contains("did you mean `physics`?"), "{error}");
    }
    registry.add::<Chest>().unwrap();
}

#[test]
fn a_range_of_durations_cannot_run_backwards() {
    components! {
        (key = "wait") struct Wait(std::ops::Range<std::time::Duration>);
    }
    let exact = |secs| json!({"secs": secs, "nanos": 0});
    for (ends, is_backwards) in [
        (json!([5, 2]), true),
        (json!({"start": exact(5), "end": exact(2)}), true),
        (json!([exact(5), 2]), true),
        (json!([exact(2), 5]), false),
    ] {
        let level = crate::support::load_one::<Wait>(json!({"wait": ends}));
        assert_eq!(level.has_errors(), is_backwards, "{ends}");
    }
}

#[test]
fn the_names_of_morph_targets_get_no_note() {
    let mut file = document(json!([{"mesh": 0}]));
    file["meshes"] = json!([{"primitives": [], "extras": {"targetNames": ["Smile"]}}]);
    assert_eq!(load(Registry::new(), &[("a.gltf", file)]).diagnostics(), []);
}
