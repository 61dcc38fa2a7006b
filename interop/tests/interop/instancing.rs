use std::f32::consts::FRAC_1_SQRT_2;

use glam::Vec3;
use gltf_components_std::physics::Physics;
use gltf_components_std::sound::Sound;
use serde_json::{Value, json};

use crate::{assert_warns, load_with, with_vectors};

/// Two instances of a mesh whose bounds are 2 by 4 by 6, and one plain use of that mesh.
fn forest(own: Value, on_mesh: Value, attributes: Value) -> gltf_components::Level {
    let instanced = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    let nodes = json!([
        {"name": "Trees", "mesh": 0, "translation": [0, 10, 0], "extensions": instanced, "extras": own},
        {"name": "Lone", "mesh": 0},
    ]);
    let (files, mut members) = with_vectors(
        json!({"nodes": nodes}),
        &[
            &[&[-1.0, -2.0, -3.0], &[1.0, 2.0, 3.0], &[0.0; 3]],
            &[&[5.0, 0.0, 0.0], &[0.0, 0.0, 8.0]],
            &[&[0.0, 0.0, 0.0, 1.0], &[0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]],
            &[&[1.0; 3], &[2.0; 3]],
        ],
    );
    members["meshes"][0]["extras"] = on_mesh;
    load_with(files, members)
}

fn attributes() -> Value {
    json!({"TRANSLATION": 1, "ROTATION": 2, "SCALE": 3})
}

#[test]
fn each_instance_has_the_collider_and_the_sound_and_their_node_has_none() {
    let own = json!({"sound": true, "sound_event": "wind", "friction": 2});
    let level = forest(own, json!({"physics": true}), attributes());
    assert_warns(&level, &[]);
    let mut found = level.query::<Physics>().map(|(node, physics)| {
        let points = physics.shape(node.world_transform()).unwrap().points();
        let corner = points.into_iter().reduce(Vec3::max).unwrap().round();
        (node.to_string(), physics.friction(), corner.to_array())
    });
    assert_eq!(found.next(), Some(("Trees instance 0".into(), 2.0, [6.0, 12.0, 3.0])));
    assert_eq!(found.next(), Some(("Trees instance 1".into(), 2.0, [6.0, 14.0, 10.0])));
    assert_eq!(found.next(), Some(("Lone".into(), 0.5, [1.0, 2.0, 3.0])));
    assert_eq!(found.next(), None);
    assert!(level.query::<Sound>().map(|(node, _)| node.mesh_index()).eq([None, None]));
}

#[test]
fn scenery_gets_no_nodes() {
    assert_eq!(forest(json!({}), json!({}), attributes()).nodes().len(), 2);
}

#[test]
fn instances_that_cannot_be_read_leave_the_node_as_it_was() {
    let level = forest(json!({"physics": true}), json!({}), json!({"TRANSLATION": 0, "SCALE": 3}));
    assert_warns(&level, &["differ in length", "made only once"]);
    assert_eq!(level.query::<Physics>().count(), 1);
}
