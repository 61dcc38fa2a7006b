//! A reload touches only what changed.

use bevy::gltf::GltfMaterial;

use crate::looks::Paint;
use crate::*;

/// Three objects, each with a mesh and a material of its own.
fn yard() -> Value {
    let object = |n: u32| json!({"name": format!("Box{n}"), "mesh": n});
    let mut yard = level(json!([0, 1, 2].map(object)));
    yard["materials"] = json!([0, 1, 2].map(|n| json!({"name": format!("Paint{n}")})));
    (0..3).for_each(|n| yard["meshes"][n]["primitives"][0]["material"] = json!(n));
    yard
}

struct Yard {
    game: Game,
    primitives: [Entity; 3],
}

/// How many meshes and materials Bevy has added or modified.
#[derive(Resource, Default)]
struct Stored(usize);

fn count_stored<A: Asset>(mut events: MessageReader<AssetEvent<A>>, mut stored: ResMut<Stored>) {
    let is_store = |it: &&_| matches!(it, AssetEvent::Added { .. } | AssetEvent::Modified { .. });
    stored.0 += events.read().filter(is_store).count();
}

impl Yard {
    fn new(document: Value) -> Self {
        let mut game = Game::new(&[("a.gltf", document)]);
        let counters = (count_stored::<Mesh>, count_stored::<GltfMaterial>);
        game.app.init_resource::<Stored>().add_systems(Last, counters);
        let root = game.spawn("a.gltf");
        let primitives = ["Box0", "Box1", "Box2"].map(|name| {
            let object = game.find(root, name);
            game.parts::<Mesh3d>(object)[0]
        });
        game.app.update();
        game.app.insert_resource(Stored(0));
        Self { game, primitives }
    }

    fn meshes(&self) -> [AssetId<Mesh>; 3] {
        self.primitives.map(|it| self.game.get::<Mesh3d>(it).unwrap().id())
    }

    fn paints(&self) -> [AssetId<GltfMaterial>; 3] {
        self.primitives.map(|it| self.game.get::<Paint>(it).unwrap().0.id())
    }
}

fn differences<T: PartialEq>(before: [T; 3], after: [T; 3]) -> [bool; 3] {
    [0, 1, 2].map(|n| before[n] != after[n])
}

#[test]
fn a_move_or_a_new_property_loads_nothing_and_leaves_the_game_s_material() {
    let mut yard = Yard::new(self::yard());
    yard.game.entity(yard.primitives[0]).insert(Paint(Handle::default()));
    let before = (yard.meshes(), yard.paints());
    let mut document = self::yard();
    document["nodes"][0]["translation"] = json!([1, 2, 3]);
    document["nodes"][1]["extras"] = json!({"health": 3});
    assert_eq!(yard.game.reload(&document), "updated: 1 moved, 1 edited");
    yard.game.app.update();
    assert_eq!((yard.meshes(), yard.paints()), before);
    assert_eq!(yard.game.app.world().resource::<Stored>().0, 0);
}

#[test]
fn a_move_reads_no_buffer_that_states_its_hash() {
    let mut document = yard();
    document["asset"]["generator"] = json!("gltf-components with Blender I/O v4.5.51");
    document["buffers"][0]["extras"] = json!({"extras_meta": {"hash": "0123456789abcdef"}});
    let mut yard = Yard::new(document.clone());
    let before = yard.meshes();
    yard.game.write("shapes.bin", triangles([7.0; 3]));
    document["nodes"][0]["translation"] = json!([1, 2, 3]);
    yard.game.export("a.gltf", &document);
    yard.game.wait_for("1 moved");
    assert_eq!(yard.meshes(), before);
}

#[test]
fn an_edit_of_one_mesh_or_material_replaces_only_that() {
    let mut yard = Yard::new(self::yard());
    let (meshes, paints) = (yard.meshes(), yard.paints());
    let mut document = self::yard();
    document["materials"][2]["emissiveFactor"] = json!([1, 0, 0]);
    yard.game.write("shapes.bin", triangles([1.0, 0.5, 3.0]));
    yard.game.export("a.gltf", &document);
    let primitives = yard.primitives;
    yard.game.run_until(|game| {
        let objects = primitives.map(|it| game.get::<ChildOf>(it).unwrap().parent());
        objects.map(|it| game.sizes(it)[0]) == [1.0, 0.5, 3.0]
            && game.get::<Paint>(primitives[2]).unwrap().0.id() != paints[2]
    });
    assert_eq!(differences(meshes, yard.meshes()), [false, true, false]);
    assert_eq!(differences(paints, yard.paints()), [false, false, true]);
    yard.game.run_until(|game| game.app.world().resource::<Assets<Mesh>>().len() == 3);
}

#[test]
fn meshes_and_materials_keep_their_handles_when_their_indices_shift() {
    let mut yard = Yard::new(self::yard());
    let before = (yard.meshes(), yard.paints());
    let mut document = self::yard();
    document["meshes"].as_array_mut().unwrap().reverse();
    document["materials"].as_array_mut().unwrap().reverse();
    for n in 0..3 {
        document["nodes"][n]["mesh"] = json!(2 - n);
        document["meshes"][n]["primitives"][0]["material"] = json!(n);
    }
    yard.game.reload(&document);
    assert_eq!((yard.meshes(), yard.paints()), before);
}

#[test]
fn a_light_keeps_its_shadows_when_its_strength_changes() {
    let document = |intensity: f32| {
        let light = json!({"KHR_lights_punctual": {"light": 0}});
        let mut document = level(json!([{"name": "Sun", "extensions": light}]));
        let lights = json!([{"type": "directional", "intensity": intensity}]);
        document["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
        document
    };
    let mut game = Game::new(&[("a.gltf", document(3.0))]);
    let root = game.spawn("a.gltf");
    let sun = game.find(root, "Sun");
    let light = game.parts::<DirectionalLight>(sun)[0];
    game.entity(light).get_mut::<DirectionalLight>().unwrap().shadow_maps_enabled = true;
    game.reload(&document(4.0));
    let light = game.get::<DirectionalLight>(light).unwrap();
    assert_eq!((light.illuminance, light.shadow_maps_enabled), (4.0, true));
}

#[test]
fn an_export_of_two_files_is_one_update() {
    let mut yard = Yard::new(self::yard());
    let mut document = self::yard();
    document["nodes"][0]["translation"] = json!([1, 2, 3]);
    yard.game.export("a.gltf", &document);
    yard.game.write("shapes.bin", triangles([0.5; 3]));
    // The watcher may report the two files in one frame or in two, so a second reload is forced.
    yard.game.server().reload("a.gltf");
    yard.game.wait_for("1 moved");
    let end = Instant::now() + Duration::from_secs(1);
    yard.game.run_until(|_| Instant::now() > end);
    assert_eq!(yard.game.app.world().resource::<Journal>().0, [""; 0]);
}
