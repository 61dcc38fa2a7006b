//! What `inspect` shows of a component.

use gltf_components::glam::Vec3;
use gltf_components::{Property, Registry, extras_component};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::support::{Assets, data, run, run_with};

#[extras_component(key = "patrol", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Patrol {
    #[extras(default = 0.3)]
    speed: f32,
    leader: Option<String>,
    #[serde(default)]
    stops: Vec<Stop>,
    #[serde(default)]
    beats: Vec<u32>,
}

#[derive(Property, Clone, Serialize, Deserialize)]
struct Stop {
    place: String,
    #[extras(default = 2)]
    seconds: u32,
}

#[extras_component(key = "wind", manual)]
#[derive(Clone, Serialize, Deserialize)]
struct Wind {
    #[extras(default = Vec3::Z, blender_axes)]
    towards: Vec3,
}

/// Returns what is printed for the components of one node, without the margin.
fn shown(extras: Value) -> String {
    let (assets, mut registry) = (Assets::new(), Registry::linked().unwrap());
    registry.add::<Patrol>().unwrap();
    registry.add::<Wind>().unwrap();
    let node = json!([{"name": "Thing", "scale": [2, 2, 2], "extras": extras}]);
    let outcome = run_with(registry, &["inspect", &assets.level("level.gltf", node)]);
    let lines = outcome.exits(0).out.lines().skip(2);
    Vec::from_iter(lines.map(|line| line.strip_prefix("       ").unwrap())).join("\n")
}

#[test]
fn fields_at_their_defaults_are_left_out() {
    assert_eq!(shown(json!({"patrol": {"speed": 0.3, "stops": []}})), "patrol {}");
    assert_eq!(shown(json!({"patrol": {"speed": 0.31}})), "patrol {speed: 0.31}");
    let horn = json!({"sound": true, "sound_event": "horn", "sound_loop": 0, "sound_gain": 1});
    assert_eq!(shown(horn), r#"sound {sound_event: "horn", sound_loop: false}"#);
}

#[test]
fn a_converted_vector_is_not_taken_for_its_default() {
    // Blender's -Y is glTF's +Z.
    let wind = shown(json!({"wind": {"towards": [0, -1, 0]}}));
    assert_eq!(wind.replace("-0.0", "0.0"), "wind {towards: [0.0, 0.0, 1.0]}");
}

#[test]
fn a_long_component_has_a_line_for_each_field_in_their_own_order() {
    let stops = json!([{"place": "The north gate"}, {"place": "The old mill", "seconds": 30}]);
    let patrol =
        json!({"speed": 2, "leader": "Ada", "stops": stops, "beats": Vec::from_iter(0..500)});
    let expected = r#"patrol
  speed: 2.0
  leader: "Ada"
  stops:
    - {place: "The north gate"}
    - {place: "The old mill", seconds: 30}
  beats: [0, 1, 2, 3, 4, 5, 6, 7, … 500 in all]"#;
    assert_eq!(shown(json!({"patrol": patrol})), expected);
}

#[test]
fn shapes_are_summed_up_at_their_size_in_the_world() {
    // The size is in Blender's axes, where Z is up, and the node doubles it.
    for (shape_type, summary) in [
        ("BOX", "box 2 × 6 × 4 m"),
        ("SPHERE", "sphere 6 m wide"),
        ("CAPSULE", "capsule 4 m wide and 6 m high"),
        ("CYLINDER", "cylinder 4 m wide and 6 m high"),
    ] {
        let shown =
            shown(json!({"physics": 1, "shape_type": shape_type, "physics_size": [1, 2, 3]}));
        assert!(shown.contains(&format!("shape: {summary}")), "{shown}");
    }
}

#[test]
fn curves_are_summed_up_and_measured_within_the_limit() {
    let line = json!({
        "bezier_curve_point": [0, 0, 0, 3, 4, 0],
        "bezier_curve_handle_left": [0, 0, 0, 0, 0, 0],
        "bezier_curve_handle_right": [0, 0, 0, 0, 0, 0],
    });
    assert_eq!(shown(line), "bezier_curve_point open curve of 2 knots, 10 m long");

    let outcome = run(&["inspect", &data("levels/curves.gltf"), "--max-sampled-points", "500"]);
    assert!(!outcome.exits(0).says("open curve of 4 knots\n").out.contains("m long"));
}

#[test]
fn the_manual_shows_what_a_real_level_prints() {
    let page = include_str!("../../../docs/command-line.md");
    let (_, example) = page.split_once("$ gltf-components inspect track-4.5.glb\n").unwrap();
    let root = data("levels");
    let outcome = run(&["inspect", &data("levels/track-4.5.glb"), "--root", &root]);
    for excerpt in example.split_once("```").unwrap().0.split("…\n") {
        outcome.exits(0).says(excerpt);
    }
}
