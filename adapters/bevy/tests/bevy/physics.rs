//! The `physics` component on avian. Expected values are closed forms.

mod joints;

use avian3d::prelude::*;
use bevy::ecs::system::RunSystemOnce;
use bevy::time::TimeUpdateStrategy;
use gltf_components_bevy::avian::{LayerNames, Surfaces};

use crate::*;

/// The two entities of each touch that began.
#[derive(Resource, Default)]
struct Touches(Vec<[Entity; 2]>);

fn game(document: Value) -> Game {
    Game::with(&[("a.gltf", document)], |app, plugins| {
        app.add_plugins((plugins, PhysicsPlugins::default()))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO))
            .init_resource::<Touches>()
            .add_observer(|start: On<CollisionStart>, mut touches: ResMut<Touches>| {
                touches.0.push([start.collider1, start.collider2]);
            });
    })
}

/// An object with a box of this size around its origin.
fn block(name: &str, at: [f32; 3], size: [f32; 3], mut extras: Value) -> Value {
    (extras["physics"], extras["physics_size"]) = (json!(true), json!([size[0], size[2], size[1]]));
    json!({"name": name, "translation": at, "extras": extras})
}

pub(crate) fn floor() -> Value {
    block("Floor", [0.0, -0.5, 0.0], [100.0, 1.0, 100.0], json!({}))
}

pub(crate) fn cube(name: &str, at: [f32; 3], mut extras: Value) -> Value {
    extras["body_type"] = json!("DYNAMIC");
    block(name, at, [1.0; 3], extras)
}

impl Game {
    /// Time passes only here, in avian's steps of 1/64 s.
    pub(crate) fn simulate(&mut self, seconds: f32) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 64));
        (0..(seconds * 64.0) as u32).for_each(|_| self.app.update());
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    pub(crate) fn position(&self, entity: Entity) -> Vec3 {
        self.get::<GlobalTransform>(entity).unwrap().translation()
    }

    /// What a ray from high above hits: the entity, the height and the surface.
    fn probe(&mut self, x: f32, z: f32) -> Option<(Entity, f32, Option<String>)> {
        let cast = move |rays: SpatialQuery, surfaces: Surfaces| {
            let hit = rays.cast_ray(Vec3::new(x, 50.0, z), Dir3::NEG_Y, 99.0, true, &default())?;
            let point = Vec3::new(x, 50.0 - hit.distance, z);
            Some((hit.entity, point.y, surfaces.at(hit.entity, point).map(str::to_owned)))
        };
        self.app.world_mut().run_system_once(cast).unwrap()
    }
}

#[track_caller]
fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 0.02, "{actual} is not {expected}");
}

#[test]
fn a_body_falls_through_a_sensor_and_the_wrong_layer_and_lands() {
    let net = json!({"physics_collides_with": ["birds"]});
    let mut game = game(level(json!([
        floor(),
        cube("Crate", [0.0, 4.0, 0.0], json!({"physics_layers": ["crates"]})),
        block("Gate", [0.0, 2.5, 0.0], [3.0, 0.2, 3.0], json!({"physics_sensor": true})),
        block("Net", [0.0, 1.5, 0.0], [3.0, 0.2, 3.0], net),
    ])));
    let root = game.spawn("a.gltf");
    let [floor, body, gate] = ["Floor", "Crate", "Gate"].map(|name| game.find(root, name));
    game.simulate(2.0);
    assert_near(game.position(body).y, 0.5);
    let touches = game.app.world().resource::<Touches>().0.iter().filter(|[it, _]| *it == body);
    let mut touched = Vec::from_iter(touches.map(|[_, other]| *other));
    touched.dedup();
    assert_eq!(touched, [gate, floor]);
    let crates = game.app.world_mut().resource_mut::<LayerNames>().mask("crates");
    assert_eq!(Some(game.get::<CollisionLayers>(body).unwrap().memberships), crates);
}

#[test]
fn a_kinematic_body_trips_a_static_sensor() {
    let mut game = game(level(json!([
        block("Lift", [0.0; 3], [1.0; 3], json!({"body_type": "KINEMATIC"})),
        block("Gate", [0.0, 2.0, 0.0], [1.0; 3], json!({"physics_sensor": true})),
    ])));
    let root = game.spawn("a.gltf");
    let [lift, gate] = ["Lift", "Gate"].map(|name| game.find(root, name));
    game.entity(lift).insert(LinearVelocity(Vec3::Y * 4.0));
    game.simulate(0.5);
    assert!(game.app.world().resource::<Touches>().0.contains(&[gate, lift]));
}

#[test]
fn a_compound_body_spreads_its_whole_mass_evenly() {
    let mut hammer = cube("Hammer", [0.0; 3], json!({"mass": 90}));
    hammer["children"] = json!([1, 2]);
    let head = block("Head", [4.5, 0.0, 0.0], [2.0; 3], json!({}));
    let aura = block("Aura", [-9.0, 0.0, 0.0], [5.0; 3], json!({"physics_sensor": true}));
    let mut game = game(level(json!([hammer, head, aura])));
    let root = game.spawn("a.gltf");
    let [hammer, head] = ["Hammer", "Head"].map(|name| game.find(root, name));
    game.simulate(0.1);
    assert_eq!(game.get::<ColliderOf>(head).unwrap().body, hammer);
    assert_near(game.get::<ComputedMass>(hammer).unwrap().value(), 90.0);
    // 10 kg are at 0 m and 80 kg at 4.5 m. A cube's own inertia is a sixth of mass times side².
    assert_near(game.get::<ComputedCenterOfMass>(hammer).unwrap().x, 4.0);
    let inertia = game.get::<ComputedAngularInertia>(hammer).unwrap().value();
    assert_near(inertia.m11, 10.0 / 6.0 + 10.0 * 16.0 + 80.0 * 4.0 / 6.0 + 80.0 * 0.25);
}

#[test]
fn a_body_has_its_density_starting_velocity_and_gravity_factor() {
    let extras = json!({
        "body_type": "DYNAMIC", "physics_density": 10, "physics_gravity_factor": 0,
        "physics_linear_velocity": [4, 0, 0],
    });
    let mut game = game(level(json!([block("Balloon", [0.0; 3], [2.0; 3], extras)])));
    let root = game.spawn("a.gltf");
    let balloon = game.find(root, "Balloon");
    game.simulate(0.25);
    assert_near(game.get::<ComputedMass>(balloon).unwrap().value(), 80.0);
    assert!(game.position(balloon).abs_diff_eq(Vec3::X, 0.1));
}

/// Two triangles side by side on the ground, of tarmac and of grass, with sides of 1 and 2.
fn ground(node: Value) -> Value {
    let mut document = level(node);
    let material = |tag| json!({"name": tag, "extras": {"physics_surface": tag}});
    document["materials"] = json!(["tarmac", "grass"].map(material));
    document["meshes"][0]["primitives"] =
        json!([0, 1].map(|n| json!({"attributes": {"POSITION": n}, "material": n})));
    document
}

fn write_ground(game: &Game, triangles: [[[f32; 2]; 3]; 3]) {
    let corners = triangles.as_flattened().iter().flat_map(|&[x, z]| [x, 0.0, z]);
    game.write("shapes.bin", Vec::from_iter(corners.flat_map(f32::to_le_bytes)));
}

#[test]
fn a_mirrored_and_scaled_mesh_is_where_it_is_drawn_with_its_surfaces() {
    let extras = json!({"physics": true, "shape_type": "MESH"});
    let road = json!({"mesh": 0, "translation": [0, 1, 0], "scale": [-2, 1, 3], "extras": extras});
    let mut game = game(ground(json!([road])));
    let triangle = |x: f32| [[x, 0.0], [x, 1.0], [x + 1.0, 0.0]];
    write_ground(&game, [1.0, 3.0, 0.0].map(triangle));
    game.spawn("a.gltf");
    game.simulate(0.1);
    let mut surface = |x, z| game.probe(x, z).map(|(_, y, tag)| (y.round(), tag.unwrap()));
    assert_eq!(surface(-2.2, 2.5), Some((1.0, "tarmac".into())));
    assert_eq!(surface(-6.2, 2.5), Some((1.0, "grass".into())));
    assert_eq!([surface(2.2, 2.5), surface(-3.8, 2.5)], [None, None]);
}

#[test]
fn a_box_slides_over_the_seam_of_a_mesh_from_either_side_without_a_hop() {
    for side in [1.0, -1.0] {
        let extras = json!({"physics": true, "shape_type": "MESH", "friction": 0});
        let sledge = cube("Sledge", [-20.0, 0.5, 0.0], json!({"friction": 0}));
        let mut game = game(ground(json!([{"mesh": 0, "extras": extras}, sledge])));
        let half = |x: f32, z: f32| [[0.0, -z], [x, 0.0], [0.0, z]];
        write_ground(&game, [half(-99.0, 50.0 * side), half(99.0, -50.0 * side), half(1.0, 1.0)]);
        let root = game.spawn("a.gltf");
        let sledge = game.find(root, "Sledge");
        game.simulate(0.2);
        game.entity(sledge).insert(LinearVelocity(Vec3::X * 40.0));
        for _ in 0..8 {
            game.simulate(0.125);
            assert_near(game.position(sledge).y, 0.5);
        }
        assert!(game.position(sledge).x > 19.0);
    }
}

#[test]
fn a_shape_under_a_stretched_and_mirrored_body_is_where_it_is_drawn() {
    let mut lift = block("Lift", [0.0; 3], [0.1; 3], json!({"body_type": "KINEMATIC"}));
    (lift["scale"], lift["children"]) = (json!([1, 3, -2]), json!([1]));
    let mut arm = block("Arm", [0.0, 0.0, 2.0], [1.0; 3], json!({}));
    arm["rotation"] = json!(Quat::from_rotation_z(45_f32.to_radians()).to_array());
    let mut game = game(level(json!([lift, arm])));
    game.spawn("a.gltf");
    game.simulate(0.1);
    assert_near(game.probe(0.2, -4.9).unwrap().1, 3.0 * (0.5_f32.sqrt() - 0.2));
    assert_eq!([game.probe(0.2, -5.1), game.probe(0.2, 4.0)], [None, None]);
}

#[test]
fn a_reload_changes_what_the_artist_did_and_keeps_what_the_game_did() {
    let yard = |x: f32, extras| level(json!([floor(), cube("Crate", [x, 0.5, 0.0], extras)]));
    let mut game = game(yard(0.0, json!({"friction": 0})));
    let root = game.spawn("a.gltf");
    let body = game.find(root, "Crate");
    game.entity(body).insert((LinearVelocity(Vec3::Z * 9.0), Friction::new(0.1), Mass(3.0)));
    game.simulate(0.25);
    let (place, speed) = (game.position(body), game.get::<LinearVelocity>(body).copied());

    game.reload(&yard(0.0, json!({"friction": 0, "physics_restitution": 0.25})));
    assert_eq!((game.position(body), game.get(body).copied()), (place, speed));
    assert_eq!((game.get(body), game.get(body)), (Some(&Friction::new(0.1)), Some(&Mass(3.0))));
    assert_eq!(game.get(body), Some(&Restitution::new(0.25)));

    game.reload(&yard(7.0, json!({"mass": 40})));
    game.simulate(0.25);
    assert!(game.position(body).abs_diff_eq(Vec3::new(7.0, 0.5, 0.0), 0.02));
    assert_near(game.get::<ComputedMass>(body).unwrap().value(), 40.0);

    let mut lower_floor = floor();
    lower_floor["translation"][1] = json!(-2.5);
    game.reload(&level(json!([lower_floor, {"name": "Crate"}])));
    game.simulate(0.1);
    assert_near(game.probe(7.0, 0.0).unwrap().1, -2.0);
    assert_eq!((game.count::<RigidBody>(), game.count::<Collider>()), (1, 1));
}

#[test]
fn a_parent_that_becomes_dynamic_takes_its_shapes_along_and_gives_them_back() {
    let tower = |body_type: &str| {
        let mut base = block("Base", [0.0, 3.0, 0.0], [1.0; 3], json!({"body_type": body_type}));
        base["children"] = json!([2]);
        level(json!([floor(), base, block("Foot", [0.0, -1.0, 0.0], [3.0, 1.0, 3.0], json!({}))]))
    };
    let mut game = game(tower("STATIC"));
    let root = game.spawn("a.gltf");
    let [base, foot] = ["Base", "Foot"].map(|name| game.find(root, name));
    for (body_type, height) in [("DYNAMIC", 1.5), ("STATIC", 3.0)] {
        game.simulate(0.1);
        game.reload(&tower(body_type));
        game.simulate(1.5);
        assert_near(game.position(base).y, height);
        let (hit, top, _) = game.probe(1.0, 1.0).unwrap();
        assert_eq!(hit, foot);
        assert_near(top, height - 0.5);
    }
}

#[test]
fn a_sleeping_body_falls_when_the_artist_lowers_or_removes_its_floor() {
    let shelf = |y: f32| block("Shelf", [0.0, y, 0.0], [2.0, 1.0, 2.0], json!({}));
    let body = || cube("Crate", [0.0, 3.0, 0.0], json!({}));
    let mut game = game(level(json!([floor(), body(), shelf(2.0)])));
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Crate");
    let exports = [(json!([floor(), body(), shelf(1.0)]), 2.0), (json!([floor(), body()]), 0.5)];
    for (nodes, height) in exports {
        game.simulate(1.0);
        assert!(game.get::<Sleeping>(entity).is_some());
        game.reload(&level(nodes));
        game.simulate(1.0);
        assert_near(game.position(entity).y, height);
    }
}

#[test]
fn a_collider_constructor_hierarchy_waits_for_the_level_and_follows_it() {
    // avian needs indices, which Bevy keeps only in a mesh that has normals.
    let level = |nodes| {
        let mut document = level(nodes);
        let mut add = |list: &str, entry| document[list].as_array_mut().unwrap().push(entry);
        add("buffers", json!({"uri": "data:;base64,AAEC", "byteLength": 3}));
        add("bufferViews", json!({"buffer": 1, "byteLength": 3}));
        add(
            "accessors",
            json!({"bufferView": 1, "componentType": 5121, "type": "SCALAR", "count": 3}),
        );
        for n in 0..2 {
            let attributes = json!({"POSITION": n, "NORMAL": n});
            document["meshes"][n]["primitives"] = json!([{"attributes": attributes, "indices": 3}]);
        }
        document
    };
    let mut game = game(level(json!([{"name": "A", "mesh": 0}])));
    let root = game.request("a.gltf");
    game.entity(root)
        .insert(ColliderConstructorHierarchy::new(ColliderConstructor::TrimeshFromMesh));
    game.app.world_mut().flush();
    game.run_until(|game| game.count::<Collider>() == 1);
    game.export("a.gltf", &level(json!([{"name": "A", "mesh": 0}, {"name": "B", "mesh": 1}])));
    game.run_until(|game| game.count::<Collider>() == 2);
}

#[test]
fn a_capsule_that_is_scaled_to_be_taller_keeps_its_round_ends() {
    let mut post = block("Post", [0.0; 3], [2.0; 3], json!({"shape_type": "CAPSULE"}));
    post["scale"] = json!([1, 3, 1]);
    let mut game = game(level(json!([post])));
    game.spawn("a.gltf");
    game.simulate(0.1);
    // The end is half a sphere of radius 1 around a point at a height of 2.
    for (x, height) in [(0.0, 3.0), (0.6, 2.8), (0.8, 2.6)] {
        assert_near(game.probe(x, 0.0).unwrap().1, height);
    }
}

#[test]
fn an_override_moves_and_hides_a_part_with_its_collider() {
    let kit = |part: Value| {
        let extras = json!({"prefab_collection": {"Wall": part}});
        level(json!([
            {"name": "Kit", "children": [1], "extras": extras},
            {"name": "Wall", "children": [2]},
            block("Brick", [0.0, 1.0, 0.0], [1.0; 3], json!({})),
        ]))
    };
    let mut game = game(kit(json!({"prefab_visible": false})));
    let root = game.spawn("a.gltf");
    let brick = game.find(root, "Brick");
    let state = |game: &mut Game, x| {
        game.simulate(0.1);
        (*game.get::<Visibility>(brick).unwrap(), game.probe(x, 0.0).map(|hit| hit.1.round()))
    };
    assert_eq!(state(&mut game, 0.0), (Visibility::Hidden, None));
    game.reload(&kit(json!({"prefab_transform": {"location": [5, 0, 2.5]}})));
    assert_eq!(state(&mut game, 0.0), (Visibility::Inherited, None));
    assert_eq!(state(&mut game, 5.0), (Visibility::Inherited, Some(4.0)));
    game.reload(&kit(json!({"prefab_visible": false})));
    assert_eq!(state(&mut game, 0.0), (Visibility::Hidden, None));
}
