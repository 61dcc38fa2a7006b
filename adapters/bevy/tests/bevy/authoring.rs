//! Reflected components, Bevy's types as fields, and components on primitives.

use avian3d::prelude::{ColliderConstructor, Friction, LinearDamping, Mass, RigidBody};
use bevy::light::NotShadowCaster;

use crate::*;

/// Shoots at things.
#[derive(Component, Reflect, Debug, PartialEq)]
#[reflect(Component, Default)]
struct Turret {
    /// How far it can see.
    #[reflect(@0.0..=50.0_f32)]
    range: f32,
    ammo: u8,
    muzzles: Vec<Vec3>,
    glow: Color,
    aim: Dir3,
    mode: Mode,
    target: Option<Entity>,
    skin: Option<Handle<Image>>,
    cooldown: Timer,
}

#[derive(Reflect, Debug, PartialEq)]
enum Mode {
    Idle,
    Sweep { degrees: f32 },
    Burst(u8),
}

impl Default for Turret {
    fn default() -> Self {
        Self {
            range: 0.1,
            ammo: 6,
            muzzles: vec![Vec3::Y],
            glow: LinearRgba::RED.into(),
            aim: Dir3::X,
            mode: Mode::Burst(3),
            target: None,
            skin: None,
            cooldown: Timer::from_seconds(2.0, TimerMode::Repeating),
        }
    }
}

fn fort(turret: Value) -> Value {
    level(json!([{"name": "Gun", "extras": {"turret": turret}}, {"name": "Gate"}]))
}

fn fort_game(turret: Value) -> Game {
    Game::with_levels(&[("a.gltf", fort(turret))], level_plugin().offer::<Turret>())
}

#[test]
fn a_reflected_component_has_its_defaults_our_spellings_and_real_entities_and_handles() {
    let mut game = fort_game(json!({
        "Range": "12.5", "muzzles": [[1, 2, 3]], "glow": [0, 0.5, 1], "aim": [0, 0, 2],
        "mode": {"sweep": {"degrees": 90}}, "target": "Gate", "skin": "rust.png",
    }));
    let root = game.spawn("a.gltf");
    let [gun, gate] = ["Gun", "Gate"].map(|name| game.find(root, name));
    let expected = Turret {
        range: 12.5,
        muzzles: vec![Vec3::new(1.0, 2.0, 3.0)],
        glow: Color::linear_rgb(0.0, 0.5, 1.0),
        aim: Dir3::Z,
        mode: Mode::Sweep { degrees: 90.0 },
        target: Some(gate),
        skin: Some(game.server().load("rust.png")),
        ..default()
    };
    assert_eq!(game.get(gun), Some(&expected));
}

#[test]
fn a_reload_sets_only_the_fields_that_the_artist_changed() {
    let mut game = fort_game(json!({"range": 10, "mode": "idle"}));
    let root = game.spawn("a.gltf");
    let gun = game.find(root, "Gun");
    game.entity(gun).get_mut::<Turret>().unwrap().ammo = 1;
    game.reload(&fort(json!({"range": 20, "muzzles": []})));
    assert_eq!(game.get(gun), Some(&Turret { range: 20.0, ammo: 1, muzzles: vec![], ..default() }));
    game.reload(&fort(Value::Null));
    assert_eq!(game.count::<Turret>(), 0);
}

#[test]
fn a_mistake_in_a_reflected_component_names_the_object_and_the_property() {
    let mistakes = [("ammo", json!(300)), ("range", json!(51)), ("target", json!("Nobody"))];
    for (field, value) in mistakes {
        let mut game = fort_game(json!({field: value}));
        game.request("a.gltf");
        game.wait_for(&format!(r#"a.gltf, "Gun", `turret.{field}`"#));
    }
    let mut game = fort_game(json!({"aim": [0, 0, 0]}));
    game.request("a.gltf");
    assert!(game.wait_for("no valid").contains(r#"a.gltf, "Gun", `turret`"#));
}

#[test]
fn the_manifest_gives_a_reflected_component_a_typed_panel() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("components.json");
    Game::with_levels(&[], level_plugin().offer_as::<Turret>("gun").write_manifest(&path));
    let manifest: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let gun =
        manifest["components"].as_array().unwrap().iter().find(|it| it["key"] == "gun").unwrap();
    assert_eq!(gun["description"], "Shoots at things.");
    let range = json!({
        "name": "range", "description": "How far it can see.", "default": 0.1,
        "type": {"kind": "float", "min": 0.0, "max": 50.0},
    });
    assert_eq!(gun["type"]["fields"][0], range);
    assert_eq!(gun["type"]["fields"][3]["type"]["kind"], "color");
}

#[test]
fn one_filter_offers_a_whole_crate_beside_the_built_in_keys() {
    let extras = json!({
        "rigid_body": "kinematic", "linear_damping": 0.5, "avian3d_mass": 7,
        "avian3d_friction": {"static_coefficient": 0.9, "dynamic_coefficient": 0.5, "combine_rule": "Average"},
        "collider_constructor": {"Sphere": {"radius": 2}},
    });
    let levels = level_plugin().offer_matching(|path| path.starts_with("avian3d::"));
    let files = [("a.gltf", level(json!([{"name": "Ball", "extras": extras}])))];
    let mut game = Game::with_levels(&files, levels);
    let root = game.spawn("a.gltf");
    let ball = game.find(root, "Ball");
    assert_eq!((game.get(ball), game.get(ball)), (Some(&RigidBody::Kinematic), Some(&Mass(7.0))));
    assert_eq!(game.get(ball), Some(&LinearDamping(0.5)));
    assert_eq!(game.get(ball), Some(&Friction::default().with_static_coefficient(0.9)));
    assert_eq!(game.get(ball), Some(&ColliderConstructor::Sphere { radius: 2.0 }));
}

#[test]
fn every_default_of_bevy_and_avian_loads() {
    let mut game = Game::with_levels(&[], level_plugin().offer_matching(|_| true));
    let registry = game.app.world().resource::<LevelRegistry>();
    let has_only_defaults = |schema: &&gltf_components::schema::ComponentSchema| {
        matches!(&schema.ty, gltf_components::schema::Type::Struct { fields, .. }
            if schema.type_name.contains("::") && fields.iter().all(|it| it.default.is_some()))
    };
    let schemas =
        registry.schemas().filter(|it| it.sibling_fields().is_empty() && it.on.is_empty());
    let nodes = Vec::from_iter(
        schemas.filter(has_only_defaults).map(|it| json!({"extras": {&it.key: {}}})),
    );
    assert!(nodes.len() > 5);
    game.export("a.gltf", &level(nodes.into()));
    let file = game.root("a.gltf").file;
    game.run_until(|game| !game.server().load_state(&file).is_loading());
    assert!(game.server().is_loaded(&file), "{:?}", game.server().load_state(&file));
}

#[test]
fn bevy_s_vectors_and_colours_are_fields_and_ours_are_reflected() {
    #[extras_component(key = "beacon")]
    #[derive(Component, Bind, Reflect, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Beacon {
        route: Vec<Vec3>,
        size: Option<Vec2>,
        facing: Quat,
        flashes: Vec<Option<Color>>,
        home: NodeRef,
        icon: gltf_components::AssetPath,
    }

    let beacon = json!({
        "route": [[1, 2, 3]], "size": [4, 5], "facing": [0, 1, 0, 0],
        "flashes": [[0, 0.5, 1], null], "home": "Buoy", "icon": "buoy.png",
    });
    let mut game =
        Game::new(&[("a.gltf", level(json!([{"name": "Buoy", "extras": {"beacon": beacon}}])))]);
    let root = game.spawn("a.gltf");
    let buoy = game.find(root, "Buoy");
    let Beacon { route, size, facing, flashes, home, icon } = game.get(buoy).cloned().unwrap();
    assert_eq!((route, size), (vec![Vec3::new(1.0, 2.0, 3.0)], Some(Vec2::new(4.0, 5.0))));
    assert_eq!(facing, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
    assert_eq!(flashes, [Some(Color::linear_rgb(0.0, 0.5, 1.0)), None]);
    assert_eq!(game.levels(|levels| levels.resolve(buoy, &home)), Some(buoy));
    let icon = game.levels(|levels| levels.load::<Image>(buoy, &icon));
    assert_eq!(icon.path(), Some(&"buoy.png".into()));
}

fn road(kerb: Value, on_mesh: Value) -> Value {
    let mut document = level(json!([{"name": "Road", "mesh": 0}]));
    document["materials"] = json!([{"name": "Tarmac"}, {"name": "Kerb", "extras": kerb}]);
    document["meshes"][0]["extras"] = on_mesh;
    document["meshes"][0]["primitives"] =
        json!([0, 1].map(|n| json!({"attributes": {"POSITION": n}, "material": n})));
    document
}

#[test]
fn a_material_s_components_reach_its_primitives_and_follow_edits() {
    let mut game = Game::new(&[("a.gltf", road(json!({"health": 5}), json!({})))]);
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Road");
    let [tarmac, kerb] = game.parts::<Mesh3d>(entity)[..] else { panic!("two primitives") };
    let health =
        |game: &Game| [entity, tarmac, kerb].map(|it| game.get::<Health>(it).map(|it| it.0));
    assert_eq!(health(&game), [None, None, Some(5)]);

    game.entity(kerb).insert(Health(1));
    game.reload(&road(json!({"health": 5}), json!({"health": 9})));
    assert_eq!(health(&game), [Some(9), None, Some(1)]);
    game.reload(&road(json!({"health": 6}), json!({})));
    assert_eq!(health(&game), [None, None, Some(6)]);
    game.reload(&road(json!({}), json!({})));
    assert_eq!(health(&game), [None; 3]);
}

#[test]
fn a_mesh_s_components_reach_its_primitives_on_request() {
    let shadowless = json!({"not_shadow_caster": true});
    let levels = level_plugin().offer::<NotShadowCaster>().on_meshes::<NotShadowCaster>();
    let mut game = Game::with_levels(&[("a.gltf", road(json!({}), shadowless.clone()))], levels);
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Road");
    let counts = |game: &mut Game| {
        (game.parts::<NotShadowCaster>(entity).len(), game.count::<NotShadowCaster>())
    };
    assert_eq!(counts(&mut game), (2, 2));
    game.reload(&level(json!([{"name": "Road", "extras": shadowless}])));
    assert_eq!(counts(&mut game), (0, 1));
    game.reload(&road(json!({}), json!({})));
    assert_eq!(counts(&mut game), (0, 0));
}

#[test]
fn an_unbound_type_on_a_material_is_named() {
    #[extras_component(key = "slippery")]
    #[derive(Clone, Serialize, Deserialize)]
    struct Slippery;

    let mut game = Game::new(&[("a.gltf", road(json!({"slippery": true}), json!({})))]);
    let root = game.spawn("a.gltf");
    assert!(game.levels(|levels| levels.unbound(root).concat()).ends_with("Slippery"));
}

#[test]
fn components_for_a_light_reach_it_and_an_offered_light_changes_the_file_s() {
    use bevy::light::VolumetricLight;

    let lamp = |intensity: f32, on_object: Value, on_data: Value| {
        let light = json!({"KHR_lights_punctual": {"light": 0}});
        let mut lamp = level(json!([{"name": "Lamp", "extensions": light, "extras": on_object}]));
        let data = json!({"type": "point", "intensity": intensity, "extras": on_data});
        lamp["extensions"] = json!({"KHR_lights_punctual": {"lights": [data]}});
        lamp
    };
    let on_data = json!({"point_light": {"radius": 0.5}, "health": 2});
    let files = [("a.gltf", lamp(1.0, json!({"volumetric_light": true}), on_data.clone()))];
    let levels = level_plugin().offer::<VolumetricLight>().offer::<PointLight>();
    let mut game = Game::with_levels(&files, levels);
    let root = game.spawn("a.gltf");
    let object = game.find(root, "Lamp");
    let light = gltf_components_bevy::looks::light_of(game.app.world(), object).unwrap();
    // Bevy turns candela into lumens.
    let seen = |game: &mut Game| {
        let PointLight { intensity, radius, .. } = *game.get(light).unwrap();
        let candela = (intensity / (4.0 * std::f32::consts::PI)).round();
        (
            game.count::<PointLight>(),
            candela,
            radius,
            [object, light].map(|it| game.get(it).copied()),
        )
    };
    assert_eq!(seen(&mut game), (1, 1.0, 0.5, [None, Some(Health(2))]));
    assert_eq!(
        (game.parts::<VolumetricLight>(object), game.count::<VolumetricLight>()),
        (vec![light], 1)
    );

    game.reload(&lamp(3.0, json!({}), on_data));
    assert_eq!(seen(&mut game), (1, 3.0, 0.5, [None, Some(Health(2))]));
    game.reload(&lamp(3.0, json!({"health": 2}), json!({})));
    assert_eq!(seen(&mut game), (1, 3.0, 0.0, [Some(Health(2)), None]));
    assert_eq!(game.count::<VolumetricLight>(), 0);
}

#[test]
fn a_visibility_range_can_be_offered() {
    use bevy::camera::visibility::VisibilityRange;

    let range = json!({"start_margin": [0, 0], "end_margin": [40, 50], "use_aabb": false});
    let levels = level_plugin().offer::<VisibilityRange>().on_meshes::<VisibilityRange>();
    let files = [("a.gltf", road(json!({}), json!({"visibility_range": range})))];
    let mut game = Game::with_levels(&files, levels);
    let root = game.spawn("a.gltf");
    let road = game.find(root, "Road");
    let ranged = game.parts::<VisibilityRange>(road);
    assert_eq!(game.get::<VisibilityRange>(ranged[1]).unwrap().end_margin, 40.0..50.0);
}

#[test]
fn an_offered_joint_starts_as_avian_s_constructor_makes_it() {
    use avian3d::prelude::RevoluteJoint;

    let hinge = json!({"revolute_joint": {"body1": "Post", "body2": "Gate"}});
    let nodes = json!([{"name": "Post"}, {"name": "Gate", "extras": hinge}]);
    let levels = level_plugin().offer::<RevoluteJoint>();
    let mut game = Game::with_levels(&[("a.gltf", level(nodes))], levels);
    let root = game.spawn("a.gltf");
    let [post, gate] = ["Post", "Gate"].map(|name| game.find(root, name));
    assert_eq!(game.get(gate), Some(&RevoluteJoint::new(post, gate)));
}

#[test]
fn foreign_types_reach_entities_and_a_material_s_edit_is_seen_beyond_its_json() {
    use std::net::Ipv4Addr;

    #[extras_component(key = "grip")]
    #[derive(Component, Bind, Clone, Debug, PartialEq, Serialize, Deserialize)]
    struct Grip {
        #[serde(serialize_with = "rounded")]
        factor: f32,
    }

    fn rounded<S: serde::Serializer>(value: &f32, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_f32(value.round())
    }

    let mut registry = Registry::linked().unwrap();
    registry.add_foreign("host", |last: u8, _| Ok(Some(Ipv4Addr::new(10, 0, 0, last)))).unwrap();
    registry.add_foreign("weight", |kilograms: f32, _| Ok(Some(Mass(kilograms)))).unwrap();
    let document =
        |factor: f32| road(json!({"grip": {"factor": factor}}), json!({"host": 7, "weight": 2}));
    let mut game = Game::with(&[("a.gltf", document(1.0))], |app, plugins| {
        app.add_plugins(plugins.set(LevelPlugin::new(registry)));
        app.bind_foreign::<Ipv4Addr, Authored<_>>().bind_foreign::<Mass, Mass>();
    });
    let root = game.spawn("a.gltf");
    let road = game.find(root, "Road");
    assert_eq!(game.get(road), Some(&Authored(Ipv4Addr::new(10, 0, 0, 7))));
    assert_eq!(game.get(road), Some(&Mass(2.0)));
    assert!(game.levels(|levels| levels.unbound(root).is_empty()));

    game.reload(&document(1.25));
    assert_eq!(game.get(game.parts::<Grip>(road)[0]), Some(&Grip { factor: 1.25 }));
}

#[test]
fn an_inspector_sees_the_adapter_s_the_built_in_and_the_game_s_components() {
    #[level_component(key = "label")]
    #[derive(Reflect)]
    struct Caption(String);

    let extras = json!({"label": "Exit", "sound": true, "sound_event": "hum"});
    let mut game = Game::new(&[("a.gltf", level(json!([{"name": "Sign", "extras": extras}])))]);
    let root = game.spawn("a.gltf");
    let sign = game.find(root, "Sign");
    let types = game.app.world().resource::<AppTypeRegistry>().read();
    let inspect = |entity, name| {
        let component = types.get_with_short_type_path(name)?.data::<ReflectComponent>()?;
        component.reflect(game.app.world().entity(entity))
    };
    assert!(inspect(root, "LevelRoot").is_some() && inspect(sign, "InLevel").is_some());
    let json = |name| {
        let value = inspect(sign, name).unwrap().as_partial_reflect();
        serde_json::to_value(bevy::reflect::serde::TypedReflectSerializer::new(value, &types))
            .unwrap()
    };
    assert_eq!(
        (json("Caption"), &json("Authored<Sound>")["sound_event"]),
        (json!("Exit"), &json!("hum"))
    );
}

#[test]
fn a_key_that_offer_chose_does_not_change_unnoticed() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("components.json");
    let run = |levels: LevelPlugin| {
        let game = Game::with_levels(&[], levels.write_manifest(&path));
        (game.app.should_exit().is_some(), std::fs::read_to_string(&path).unwrap())
    };
    let (has_ended, first) = run(level_plugin().offer::<Turret>());
    assert!(!has_ended);
    let rival = || level_plugin().offer_as::<NotShadowCaster>("turret");
    assert_eq!(run(rival().offer::<Turret>()), (true, first));
    assert!(!run(rival().offer_as::<Turret>("gun")).0);
}
