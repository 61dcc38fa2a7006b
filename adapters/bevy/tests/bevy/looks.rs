use bevy::asset::LoadContext;
use bevy::gltf::GltfMaterial;
use bevy::gltf::extensions::{
    ErasedGltfExtensionHandler, GltfExtensionHandler, GltfExtensionHandlers,
};
use bevy::mesh::skinning::SkinnedMesh;
use gltf_components::file::gltf;

use crate::*;

/// Put on meshes through the same hook as `bevy_pbr` puts its material, without a renderer to build.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub(crate) struct Paint(pub(crate) Handle<GltfMaterial>);

struct Painter;

pub(crate) fn add_painter(app: &mut App) {
    app.world().resource::<GltfExtensionHandlers>().0.write_blocking().push(Box::new(Painter));
}

impl GltfExtensionHandler for Painter {
    fn dyn_clone(&self) -> Box<dyn ErasedGltfExtensionHandler> {
        Box::new(Self)
    }

    fn on_spawn_mesh_and_material(
        &mut self,
        cx: &mut LoadContext<'_>,
        _: &gltf::Primitive,
        _: &gltf::Mesh,
        _: &gltf::Material,
        entity: &mut EntityWorldMut,
        label: &str,
    ) {
        entity.insert(Paint(cx.get_label_handle(label.to_owned())));
    }
}

#[test]
fn each_primitive_gets_its_material_and_follows_an_edit_of_it() {
    let document = |red: f32| {
        let mut document = level(json!([{"name": "Road", "mesh": 0}]));
        let material = |name, red| json!({"name": name, "pbrMetallicRoughness": {"baseColorFactor": [red, 0, 0, 1]}});
        document["materials"] = json!([material("Tarmac", 0.25), material("Kerb", red)]);
        document["meshes"][0]["primitives"] =
            json!([0, 1].map(|n| json!({"attributes": {"POSITION": n}, "material": n})));
        document
    };
    let mut game = Game::new(&[("a.gltf", document(0.5))]);
    let root = game.spawn("a.gltf");
    let road = game.find(root, "Road");
    let parts = game.parts::<Paint>(road);
    let reds = |game: &Game| {
        let materials = game.app.world().resource::<Assets<GltfMaterial>>();
        let material = |&part| materials.get(&game.get::<Paint>(part).unwrap().0).unwrap();
        Vec::from_iter(parts.iter().map(|part| material(part).base_color.to_linear().red))
    };
    assert_eq!((game.sizes(road), reds(&game)), (vec![1.0, 2.0], vec![0.25, 0.5]));

    game.export("a.gltf", &document(1.0));
    game.run_until(|game| reds(game) == [0.25, 1.0]);
}

#[test]
fn a_refused_export_does_not_swap_the_meshes_of_the_running_level() {
    let document = |health: Value, reordered: bool| {
        let mut document = prop(
            json!([{"name": "Box", "mesh": 2 * u8::from(reordered), "extras": {"health": health}}]),
        );
        if reordered {
            document["meshes"].as_array_mut().unwrap().reverse();
        }
        document
    };
    let holder = level(json!([{"extras": {"prefab": "props/b.gltf"}}]));
    let mut game = Game::new(&[("a.gltf", holder), ("props/b.gltf", document(json!(1), false))]);
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Box");

    game.export("props/b.gltf", &document(json!("lots"), true));
    game.wait_for("lots");
    assert_eq!(game.sizes(entity), [1.0]);
    game.export("props/b.gltf", &document(json!(2), true));
    game.wait_for("1 edited");
    assert_eq!(game.sizes(entity), [1.0]);
    // The meshes of the earlier exports are freed.
    game.run_until(|game| game.app.world().resource::<Assets<Mesh>>().len() == 1);
}

#[test]
fn a_buffer_that_is_written_late_or_again_arrives() {
    let mut game = Game::new(&[("a.gltf", level(json!([{"name": "Box", "mesh": 0}])))]);
    game.write("shapes.bin", [0; 10]);
    let root = game.request("a.gltf");
    game.wait_for("cannot load");

    game.write("shapes.bin", triangles([0.5; 3]));
    game.wait_for("spawned");
    let entity = game.find(root, "Box");
    game.write("shapes.bin", triangles([0.75; 3]));
    game.run_until(|game| game.sizes(entity) == [0.75]);
}

#[test]
fn a_collision_only_mesh_is_not_drawn_but_its_children_are() {
    let document = |hidden: bool| {
        let extras = json!({"physics": true, "physics_collision_only": hidden});
        level(
            json!([{"name": "Hull", "mesh": 0, "children": [1], "extras": extras}, {"name": "Skin", "mesh": 1}]),
        )
    };
    let mut game = Game::new(&[("a.gltf", document(true))]);
    let root = game.spawn("a.gltf");
    let [hull, skin] = ["Hull", "Skin"].map(|name| game.find(root, name));
    assert_eq!((game.sizes(hull), game.sizes(skin)), (vec![], vec![2.0]));
    game.export("a.gltf", &document(false));
    game.run_until(|game| game.sizes(hull) == [1.0]);
}

#[test]
fn lights_and_cameras_come_and_go_and_keep_what_the_game_set() {
    let document = |nodes: Value, intensity: f32| {
        let mut document = level(nodes);
        document["cameras"] =
            json!([{"type": "perspective", "perspective": {"yfov": 1, "znear": 0.1}}]);
        document["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "directional", "intensity": intensity}]}});
        document
    };
    let rig =
        json!([{"name": "Rig", "camera": 0, "extensions": {"KHR_lights_punctual": {"light": 0}}}]);
    let mut game = Game::new(&[("a.gltf", document(rig.clone(), 3.0))]);
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Rig");
    let [light] = game.parts::<DirectionalLight>(entity)[..] else { panic!("one light") };
    game.entity(entity).get_mut::<Camera>().unwrap().is_active = false;
    game.entity(light).insert(Visibility::Hidden);

    game.export("a.gltf", &document(rig, 4.0));
    game.run_until(|game| game.get::<DirectionalLight>(light).unwrap().illuminance == 4.0);
    assert!(!game.get::<Camera>(entity).unwrap().is_active);
    assert_eq!(game.get(light), Some(&Visibility::Hidden));

    game.export("a.gltf", &document(json!([{"name": "Rig"}]), 4.0));
    game.run_until(|game| game.count::<DirectionalLight>() + game.count::<Camera>() == 0);
}

#[test]
fn a_skin_is_bound_to_the_joints_of_its_own_instance() {
    let mut puppet = prop(json!([{"name": "Body", "mesh": 0, "skin": 0}, {"name": "Bone"}]));
    puppet["skins"] = json!([{"joints": [1]}]);
    let holder = |name| json!({"name": name, "extras": {"prefab": "props/b.gltf"}});
    let mut game = Game::new(&[
        ("a.gltf", level(json!([holder("A"), holder("B")]))),
        ("props/b.gltf", puppet),
    ]);
    let root = game.spawn("a.gltf");
    for holder in ["A", "B"] {
        let [body, bone] =
            ["Body", "Bone"].map(|name| game.find(root, &format!("{holder}/{name}")));
        assert_eq!(game.get::<SkinnedMesh>(game.parts::<Mesh3d>(body)[0]).unwrap().joints, [bone]);
    }
}

#[test]
fn bevy_s_own_scenes_still_spawn() {
    let mut game = Game::new(&[("a.gltf", level(json!([{"mesh": 0, "extras": {"health": 1}}])))]);
    game.spawn("a.gltf");
    let scene = game.app.world().resource::<AssetServer>().load("a.gltf#Scene0");
    game.app.world_mut().spawn(WorldAssetRoot(scene));
    game.run_until(|game| game.count::<Mesh3d>() == 2);
    assert_eq!(game.count::<Health>(), 1);
}

#[test]
fn a_prefab_is_drawn_whatever_its_name_or_byte_order_mark() {
    for (path, mark) in [("props/a.vrm", ""), ("props/a", ""), ("props/a.gltf", "\u{feff}")] {
        let mut game = Game::new(&[("a.gltf", level(json!([{"extras": {"prefab": path}}])))]);
        game.write(path, format!("{mark}{}\r\n", prop(json!([{"name": "Box", "mesh": 1}]))));
        let root = game.spawn("a.gltf");
        let drawn = game.find(root, "Box");
        assert_eq!(game.sizes(drawn), [2.0]);
    }
}

#[test]
fn morph_weights_keep_the_games_pose_until_the_artist_changes_them() {
    let face = |health: u32, weight: f32| {
        let mut face = level(json!([{"name": "Face", "mesh": 0, "extras": {"health": health}}]));
        face["meshes"][0]["primitives"][0]["targets"] = json!([{"POSITION": 1}]);
        face["meshes"][0]["weights"] = json!([weight]);
        face
    };
    let mut game = Game::new(&[("a.gltf", face(1, 0.0))]);
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Face");
    game.entity(entity).get_mut::<MorphWeights>().unwrap().weights_mut()[0] = 0.7;
    for (health, authored, shown) in [(2, 0.0, 0.7), (3, 0.2, 0.2)] {
        game.export("a.gltf", &face(health, authored));
        game.run_until(|game| game.get(entity) == Some(&Health(health)));
        assert_eq!(game.get::<MorphWeights>(entity).unwrap().weights(), [shown]);
    }
}

#[test]
fn a_prefab_under_a_mirrored_holder_is_culled_from_the_other_side() {
    let mut wall = prop(json!([{"name": "Wall", "mesh": 0}]));
    wall["materials"] = json!([{"name": "Brick"}]);
    wall["meshes"][0]["primitives"][0]["material"] = json!(0);
    let holder =
        |name, x| json!({"name": name, "scale": [x, 1, 1], "extras": {"prefab": "props/b.gltf"}});
    let street = level(json!([holder("A", 1), holder("B", -1)]));
    let mut game = Game::new(&[("a.gltf", street), ("props/b.gltf", wall)]);
    let root = game.spawn("a.gltf");
    let culled = ["A/Wall", "B/Wall"].map(|path| {
        let wall = game.find(root, path);
        assert_eq!(game.sizes(wall), [1.0]);
        let Paint(paint) = game.get(game.parts::<Paint>(wall)[0]).unwrap();
        let materials = game.app.world().resource::<Assets<GltfMaterial>>();
        format!("{:?}", materials.get(paint).unwrap().cull_mode)
    });
    assert_eq!(culled, ["Some(Back)", "Some(Front)"]);
}

#[test]
fn each_gpu_instance_is_drawn_and_follows_an_export() {
    // The corners of the triangles serve as places.
    let forest = |accessor: u32| {
        let instances =
            json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": accessor}}});
        let mut forest = level(json!([{"name": "Trees", "mesh": 0, "extensions": instances}]));
        forest["extensionsRequired"] = json!(["EXT_mesh_gpu_instancing"]);
        forest
    };
    let mut game = Game::new(&[("a.gltf", forest(1))]);
    let root = game.spawn("a.gltf");
    let trees = game.find(root, "Trees");
    let drawn = game.parts::<Mesh3d>(trees);
    let places = |game: &Game| {
        Vec::from_iter(drawn.iter().map(|&tree| game.get::<Transform>(tree).unwrap().translation))
    };
    assert_eq!(places(&game), [Vec3::ZERO, 2.0 * Vec3::X, 2.0 * Vec3::Y]);
    game.reload(&forest(2));
    assert_eq!(places(&game), [Vec3::ZERO, 3.0 * Vec3::X, 3.0 * Vec3::Y]);
    assert_eq!(game.sizes(trees), [1.0; 3]);
    let mut endless = forest(2);
    endless["accessors"][2] = json!({"componentType": 5126, "type": "VEC3", "count": 49_000_000});
    game.export("a.gltf", &endless);
    game.wait_for("cannot draw the GPU instances of Trees in a.gltf: there are more than");
}

#[test]
fn an_orthographic_camera_sees_as_wide_as_gltf_says() {
    let mut document = level(json!([{"name": "Map", "camera": 0}]));
    let lens = json!({"xmag": 4, "ymag": 3, "znear": 0.1, "zfar": 9});
    document["cameras"] = json!([{"type": "orthographic", "orthographic": lens}]);
    let mut game = Game::new(&[("a.gltf", document)]);
    let root = game.spawn("a.gltf");
    let camera = game.find(root, "Map");
    let Some(Projection::Orthographic(mut lens)) = game.get(camera).cloned() else { panic!() };
    bevy::camera::CameraProjection::update(&mut lens, 400.0, 300.0);
    assert_eq!(lens.area.size(), Vec2::new(8.0, 6.0));
}

#[test]
fn the_front_of_a_mirrored_double_sided_face_is_where_its_normal_points() {
    let wall = |name, x| json!({"name": name, "mesh": 0, "scale": [x, 1, 1]});
    let mut document = level(json!([wall("Plain", 1), wall("Mirrored", -1)]));
    document["materials"] = json!([{"doubleSided": true}]);
    document["meshes"][0]["primitives"][0]["material"] = json!(0);
    let mut game = Game::new(&[("a.gltf", document)]);
    let root = game.spawn("a.gltf");
    for name in ["Plain", "Mirrored"] {
        let wall = game.find(root, name);
        let Mesh3d(mesh) = game.get(game.parts::<Mesh3d>(wall)[0]).unwrap();
        let mesh = game.app.world().resource::<Assets<Mesh>>().get(mesh).unwrap();
        let (place, corners) = (game.get::<GlobalTransform>(wall).unwrap(), game.vertices(wall)[0]);
        let order = mesh.indices().map_or(vec![0, 1, 2], |indices| indices.iter().collect());
        let [a, b, c] = [0, 1, 2].map(|n| place.transform_point(corners[order[n]].into()));
        let normals = mesh.attribute(Mesh::ATTRIBUTE_NORMAL).unwrap().as_float3().unwrap();
        assert_eq!(((b - a).cross(c - a), normals[0]), (Vec3::Z, [0.0, 0.0, 1.0]), "{name}");
    }
}
