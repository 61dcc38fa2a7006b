//! A simulation and a hecs world that `SpawnedLevels` keeps together.

use glam::Quat;
use gltf_components::hecs::{LocalTransform, WorldTransform};
use gltf_components::{PrefabSpawn, SpawnedLevels};
use hecs::{Entity, World};

use super::*;

struct Both {
    world: World,
    levels: SpawnedLevels<Entity, Simulation>,
    root: Entity,
}

impl Both {
    fn new(nodes: impl IntoIterator<Item = Value>) -> Self {
        let (mut world, mut levels) = (World::new(), SpawnedLevels::with(Simulation::new()));
        let spawned = levels.spawn(&mut world, &scene::level(nodes), Affine3A::IDENTITY);
        Self { root: spawned.unwrap().root(), world, levels }
    }

    fn entity(&self, name: &str) -> Entity {
        self.levels.iter().find_map(|spawned| spawned.find(name)).unwrap()
    }

    fn spawn(&mut self, node: Value, parent: Entity, at: [f32; 3]) -> Entity {
        let spawn = PrefabSpawn::at(Affine3A::from_translation(at.into()));
        let prefab = scene::level([node]);
        self.levels.spawn_prefab(&mut self.world, &prefab, parent, &spawn).unwrap().root()
    }

    fn reload(&mut self, entity: Entity, nodes: impl IntoIterator<Item = Value>) {
        self.levels.update(&mut self.world, entity, &scene::level(nodes)).unwrap();
        self.levels.sync(&mut self.world);
    }

    fn body(&mut self, name: &str) -> &mut RigidBody {
        let entity = self.entity(name);
        let (id, key) =
            (self.levels.get(entity).unwrap().id(), self.levels.node(entity).unwrap().key());
        let handle = self.levels.subsystems.body(id, key).unwrap();
        &mut self.levels.subsystems.world_mut().bodies[handle]
    }

    fn set_local(&mut self, entity: Entity, transform: Affine3A) {
        self.world.get::<&mut LocalTransform>(entity).unwrap().0 = transform;
    }

    /// Calls `frame` with the time at the end of each step.
    fn run(&mut self, seconds: f32, mut frame: impl FnMut(&mut Self, f32)) {
        for step in 1..=(seconds / DT).round() as u32 {
            frame(self, step as f32 * DT);
            self.levels.subsystems.step(DT);
            self.levels.sync(&mut self.world);
        }
    }

    /// Requires an object to be drawn at a place, and its collider to be there too.
    #[track_caller]
    fn assert_at(&self, name: &str, expected: [f32; 3]) {
        let (entity, simulation) = (self.entity(name), &self.levels.subsystems);
        assert_at(
            self.world.get::<&WorldTransform>(entity).unwrap().0.translation.into(),
            expected,
        );
        let (id, key) =
            (self.levels.get(entity).unwrap().id(), self.levels.node(entity).unwrap().key());
        let collider = simulation.collider(id, key).unwrap();
        assert_at(simulation.world().colliders[collider].translation(), expected);
        assert_at(simulation.transform(id, key).unwrap().translation.into(), expected);
    }

    fn counts(&self) -> (u32, usize, usize) {
        let physics = self.levels.subsystems.world();
        (self.world.len(), physics.bodies.len(), physics.colliders.len())
    }
}

fn cube(name: &str, body_type: &str) -> Value {
    json!({"name": name, "mesh": "cube", "physics": {"body_type": body_type}})
}

fn drive_platform(game: &mut Both, time: f32) {
    game.body("Platform").set_next_kinematic_translation(Vec3::X * 2.0 * time);
}

#[test]
fn a_prefab_under_a_moving_platform_is_drawn_where_it_collides() {
    let mut game = Both::new([floor(), cube("Platform", "KINEMATIC")]);
    let platform = game.entity("Platform");
    let post = game.spawn(cube("Post", "STATIC"), platform, [0.0, 5.0, 0.0]);
    game.spawn(cube("Lamp", "STATIC"), post, [0.0, 3.0, 0.0]);
    game.spawn(cube("Crate", "DYNAMIC"), platform, [0.0, 1.0, 9.0]);
    game.run(3.0, drive_platform);
    game.assert_at("Platform", [6.0, 0.0, 0.0]);
    game.assert_at("Post", [6.0, 5.0, 0.0]);
    game.assert_at("Lamp", [6.0, 8.0, 0.0]);
    // A dynamic body is its own master, as one that the artist placed there is.
    game.assert_at("Crate", [0.0, 1.0, 9.0]);
    assert_eq!(game.body("Platform").colliders().len(), 3);

    let mut raised = cube("Post", "STATIC");
    raised["translation"] = json!([0, 0, 1]);
    game.reload(post, [raised]);
    game.assert_at("Post", [6.0, 5.0, 1.0]);
}

#[test]
fn a_rider_outlives_the_body_of_its_platform_but_not_the_platform() {
    let mut game = Both::new([cube("Platform", "KINEMATIC")]);
    game.spawn(cube("Post", "STATIC"), game.entity("Platform"), [0.0, 5.0, 0.0]);
    game.run(1.0, drive_platform);
    game.reload(game.root, [cube("Platform", "STATIC")]);
    game.assert_at("Post", [0.0, 5.0, 0.0]);
    game.reload(game.root, [cube("Platform", "KINEMATIC")]);
    game.run(0.5, drive_platform);
    game.assert_at("Post", [1.0, 5.0, 0.0]);
    game.reload(game.root, []);
    assert_eq!(game.counts(), (1, 0, 0));
}

#[test]
fn a_rider_weighs_as_a_part_would() {
    let mut game = Both::new([with(cube("Cart", "DYNAMIC"), json!({"mass": 8}))]);
    let load = game.spawn(cube("Load", "STATIC"), game.entity("Cart"), [4.0, 0.0, 0.0]);
    assert_at(game.body("Cart").local_center_of_mass(), [2.0, 0.0, 0.0]);
    assert!(game.levels.despawn(&mut game.world, load));
    assert_at(game.body("Cart").local_center_of_mass(), [0.0; 3]);
    assert_eq!(game.counts(), (2, 1, 1));
}

#[test]
fn static_shapes_follow_a_parent_that_the_game_moves_and_scales() {
    let mut game = Both::new([]);
    let origin = Affine3A::IDENTITY;
    let own = game.world.spawn((LocalTransform(origin), WorldTransform(origin)));
    game.spawn(cube("Post", "STATIC"), own, [0.0, 0.0, 1.0]);
    let turn = Quat::from_rotation_y(90_f32.to_radians());
    game.set_local(own, Affine3A::from_scale_rotation_translation(Vec3::splat(3.0), turn, Vec3::X));
    game.run(DT, |_, _| {});
    game.assert_at("Post", [4.0, 0.0, 0.0]);
    let [from, to] = [9.0, 0.0].map(|y| Vec3::new(4.0, y, 0.0));
    assert_at(
        game.levels.subsystems.cast_ray(from, to, QueryFilter::new()).unwrap().point,
        [4.0, 3.0, 0.0],
    );

    // No shape is of no size, so the last one stays.
    game.set_local(own, Affine3A::from_scale(Vec3::ZERO));
    game.run(DT, |_, _| {});
    game.set_local(own, origin);
    game.run(DT, |_, _| {});
    game.assert_at("Post", [0.0, 0.0, 1.0]);
}

#[test]
fn a_lift_whose_entity_is_moved_carries_its_cargo() {
    let mut game = Both::new([cube("Lift", "KINEMATIC"), crate_at([0.0, 2.0, 0.0])]);
    let lift = game.entity("Lift");
    game.run(3.0, |game, time| {
        // It starts and stops gently enough for friction to hold the crate.
        let share = 0.5 - 0.5 * (time.min(2.5) / 2.5 * std::f32::consts::PI).cos();
        game.set_local(lift, Affine3A::from_translation(Vec3::new(3.0, 2.0, 0.0) * share));
    });
    game.assert_at("Lift", [3.0, 2.0, 0.0]);
    game.assert_at("Crate", [3.0, 4.0, 0.0]);
}

#[test]
fn what_rapier_refuses_does_not_reach_the_world() {
    let layers = Vec::from_iter((0..40).map(|layer| layer.to_string()));
    let bad = scene::level([floor(), with(crate_at([0.0; 3]), json!({"physics_layers": layers}))]);
    let mut game = Both::new([floor()]);
    let error = game.levels.update(&mut game.world, game.root, &bad).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "refused-by-engine");
    assert!(game.levels.spawn(&mut game.world, &bad, Affine3A::IDENTITY).is_err());
    assert_eq!((game.counts(), game.levels.iter().len()), ((2, 0, 1), 1));
}
