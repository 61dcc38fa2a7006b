//! Joints, by the closed forms that rapier is held to as well.

#[path = "../../../../physics/tests/shared/joints.rs"]
mod shared;

use gltf_components_bevy::avian::JointBroke;
use shared::{body, joint};

use super::*;

fn started(nodes: Value) -> (Game, Entity) {
    let mut game = game(level(nodes));
    let root = game.spawn("a.gltf");
    (game, root)
}

#[test]
fn each_joint_moves_as_its_closed_form_says() {
    let (mut game, mut cases) = (game(level(json!([{}]))), shared::cases());
    cases.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    // They run side by side, since a step of an unoptimised app is slow.
    let mut roots = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let (column, row) = ((index % 6) as f32, (index / 6) as f32);
        let place = Transform::from_xyz(12.0 * column, 1.0, 12.0 * row)
            .with_rotation(Quat::from_rotation_y(1.0));
        game.export(&format!("{index}.gltf"), &level(case.nodes.clone()));
        let root = game.request(&format!("{index}.gltf"));
        game.entity(root).insert(place);
        roots.push((root, place.compute_affine().inverse()));
    }
    game.run_until(|game| roots.iter().all(|(root, _)| game.try_find(*root, "Body").is_some()));
    let mut elapsed = 0.0;
    let misses = cases.iter().zip(roots).filter_map(|(case, (root, to_level))| {
        game.simulate(case.seconds - std::mem::replace(&mut elapsed, case.seconds));
        let body = game.find(root, "Body");
        let found = to_level.transform_point3(game.position(body));
        let is_near = found.distance(case.place.into()) <= case.tolerance;
        (!is_near)
            .then(|| format!("{}: {found}, not {:?}: {}", case.name, case.place, case.nodes[1]))
    });
    assert_eq!(misses.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_edit_changes_the_joint_and_leaves_its_body_where_it_is() {
    let nodes = |fields| json!([body([0.0; 3], json!({})), joint(fields)]);
    let (mut game, root) = started(nodes(json!({"kind": "SLIDER", "slide_speed": 2})));
    let moving = game.find(root, "Body");
    game.simulate(1.0);
    let place = game.position(moving);
    game.reload(&level(nodes(json!({"kind": "SLIDER", "slide_speed": -1}))));
    game.simulate(1.0);
    assert!(game.position(moving).abs_diff_eq(place - Vec3::X, 0.03), "{}", game.position(moving));

    game.reload(&level(json!([body([0.0; 3], json!({})), {"name": "Joint"}])));
    game.simulate(1.0);
    assert!(game.position(moving).y < -4.0);
}

#[test]
fn a_joint_breaks_once() {
    #[derive(Resource, Default)]
    struct Broken(Vec<Entity>);

    let weak = joint(json!({"kind": "FIXED", "breaking_force": 1}));
    let (mut game, root) = started(json!([body([0.0; 3], json!({})), weak]));
    game.app.init_resource::<Broken>();
    game.app
        .add_observer(|broke: On<JointBroke>, mut all: ResMut<Broken>| all.0.push(broke.entity));
    game.simulate(0.5);
    let expected = [game.find(root, "Joint")];
    assert_eq!(game.app.world().resource::<Broken>().0, expected);
}

#[test]
fn joined_bodies_can_change_their_kind_and_be_despawned() {
    for strength in [1, 1000] {
        let hook = joint(json!({"kind": "FIXED", "breaking_force": strength}));
        let nodes = |kind| json!([body([0.0; 3], json!({"body_type": kind})), hook]);
        let (mut game, root) = started(nodes("STATIC"));
        for kind in ["DYNAMIC", "STATIC", "KINEMATIC", "DYNAMIC"] {
            game.reload(&level(nodes(kind)));
            game.simulate(0.1);
        }
        assert_eq!(game.count::<FixedJoint>(), usize::from(strength > 1));
        let held = game.find(root, "Body");
        game.entity(held).despawn();
        assert_eq!(game.count::<FixedJoint>(), 0);
        game.entity(root).despawn();
        game.simulate(0.1);
        assert_eq!(game.count::<RigidBody>(), 0);
    }
}

#[test]
fn a_spawned_prefab_is_joined_to_a_body_of_the_level() {
    let floating =
        |speed| json!({"physics_gravity_factor": 0, "physics_linear_velocity": [speed, 0, 0]});
    let mut truck = body([0.0; 3], floating(2));
    truck["name"] = json!("Truck");
    let (mut game, _) = started(json!([truck]));
    let hitch = joint(json!({"kind": "FIXED", "anchor": "Truck"}));
    game.export("trailer.gltf", &level(json!([body([0.0; 3], floating(0)), hitch])));
    game.simulate(1.0);
    let prefab = (game.prefab("trailer.gltf"), Transform::from_xyz(1.0, 0.0, 0.0));
    let root = game.app.world_mut().spawn(prefab).id();
    game.run_until(|game| game.try_find(root, "Body").is_some());
    game.simulate(1.0);
    // Equal masses share the truck's momentum.
    let towed = game.find(root, "Body");
    assert!(game.position(towed).abs_diff_eq(Vec3::X * 2.0, 0.05), "{}", game.position(towed));
}

#[test]
fn a_spring_on_a_ball_is_refused_and_no_other_joint_stands_in() {
    let sprung = joint(json!({"kind": "BALL", "stiffness": 5}));
    let (mut game, _) = started(json!([body([0.0; 3], json!({})), sprung]));
    assert_eq!(game.count::<SphericalJoint>(), 0);
}
