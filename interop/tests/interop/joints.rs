use gltf_components::Level;
use gltf_components_std::physics::{BodyType, Joint, Physics};
use serde_json::{Value, json};

use crate::{assert_warns, component, load};

/// A post with a joint to a door. The two ends have no names, and both bodies have the same one.
fn joined(description: Value) -> Level {
    let khr = |body: Value| json!({"KHR_physics_rigid_bodies": body});
    let shape = json!({"geometry": {"shape": 0}});
    load(json!({
        "nodes": [
            {"name": "Cube", "children": [1], "extensions": khr(json!({"collider": shape}))},
            {"name": "J", "extensions": khr(json!({"joint": {"connectedNode": 3, "joint": 0}}))},
            {"name": "Cube", "children": [3], "extensions": khr(json!({"collider": shape, "motion": {}}))},
            {"translation": [1, 0, 0]},
        ],
        "extensions": {
            "KHR_implicit_shapes": {"shapes": [{"type": "box"}]},
            "KHR_physics_rigid_bodies": {"physicsJoints": [description]},
        },
    }))
}

fn locked(kind: &str, axes: &[u8]) -> Value {
    json!({format!("{kind}Axes"): axes, "min": 0, "max": 0})
}

#[test]
fn limits_and_drives_become_the_joint_that_they_describe() {
    let (pin, stiff) = (locked("linear", &[0, 1, 2]), locked("angular", &[0, 1, 2]));
    let range = |kind: &str, axes: &[u8], min, max| json!({format!("{kind}Axes"): axes, "min": min, "max": max});
    let drive =
        json!({"type": "angular", "mode": "force", "axis": 2, "velocityTarget": 3, "damping": 5});
    for (description, expected) in [
        (json!({"limits": [pin, stiff]}), json!({"kind": "FIXED"})),
        (
            json!({"limits": [pin, locked("angular", &[0, 1]), range("angular", &[2], -1, 2)], "drives": [drive]}),
            json!({"kind": "HINGE", "axis": [0.0, 0.0, 1.0], "turn_speed": 3.0, "damping": 5.0,
                "angle_limits": {"start": -1.0, "end": 2.0}}),
        ),
        (
            json!({"limits": [stiff, locked("linear", &[0]), locked("linear", &[2]), range("linear", &[1], 0, 4)]}),
            json!({"kind": "SLIDER", "axis": [0.0, 1.0, 0.0], "distance_limits": {"start": 0.0, "end": 4.0}}),
        ),
        (
            json!({"limits": [pin, range("angular", &[0, 2], 0, 1)]}),
            json!({"kind": "BALL", "axis": [0.0, 1.0, 0.0], "swing_limit": 1.0}),
        ),
        (
            json!({"limits": [range("linear", &[0, 1, 2], 0, 2)]}),
            json!({"kind": "ROPE", "length": 2.0}),
        ),
    ] {
        let level = joined(description);
        assert_warns(&level, &[]);
        let found = component(&level, "J", "physics_joint");
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(key, value)| assert_eq!(&found[key], value, "{key}"));
        let (node, joint) = level.query::<Joint>().next().unwrap();
        assert_eq!(joint.sides(node).map(|side| side.unwrap().gltf_index()), [Some(0), Some(2)]);
        assert_eq!(joint.ends(node).map(|end| end.world_transform().translation.x), [0.0, 1.0]);
    }
}

#[test]
fn no_other_joint_stands_in_for_one_that_we_lack() {
    let piston = json!({"limits": [locked("linear", &[1, 2]), locked("angular", &[1, 2])]});
    let rod = json!({"limits": [{"linearAxes": [0, 1, 2], "min": 1, "max": 2}]});
    let broken = json!({"limits": [locked("angular", &[7])]});
    for (description, word) in [(piston, "not connected"), (rod, "not connected"), (broken, "axis")]
    {
        let level = joined(description);
        assert_warns(&level, &[word]);
        assert_eq!(level.query::<Joint>().count(), 0);
    }
}

#[test]
fn a_body_of_infinite_mass_that_has_an_inertia_can_turn() {
    let motion = json!({"mass": 0, "inertiaDiagonal": [1, 2, 3]});
    let body = json!({"motion": motion, "collider": {"geometry": {"shape": 0}}});
    let level = load(json!({
        "nodes": [{"extensions": {"KHR_physics_rigid_bodies": body}}],
        "extensions": {"KHR_implicit_shapes": {"shapes": [{"type": "box"}]}},
    }));
    assert_warns(&level, &[]);
    let (_, physics) = level.query::<Physics>().next().unwrap();
    assert_eq!((physics.body_type(), physics.is_pinned()), (BodyType::Dynamic, true));
    assert_eq!(physics.inertia(), Some([1.0, 2.0, 3.0].into()));
}
