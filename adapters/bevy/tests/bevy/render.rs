//! What `render_light` and `render_world` do to Bevy's lights and cameras. `blender/test-looks`
//! holds the pictures to Blender's.

use std::f32::consts::PI;

use bevy::camera::Exposure;
use bevy::camera::visibility::{RenderLayers, VisibilityPlugin};
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::light::Skybox;
use bevy::light::cluster::ClusterConfig;
use bevy::render::view::ColorGrading;
use gltf_components_bevy::render::LightBudget;

use crate::*;

/// A level in which each node has the one light.
fn lit(kind: &str, places: &[f32], light: Value) -> Value {
    let node = |(index, x): (usize, &f32)| {
        let extensions = json!({"KHR_lights_punctual": {"light": 0}});
        json!({"name": format!("Lamp{index}"), "translation": [x, 0, 0], "extensions": extensions})
    };
    let mut document = level(places.iter().enumerate().map(node).collect());
    let light = json!({
        "name": "Light", "type": kind, "spot": {}, "intensity": light["power"].as_f64().unwrap(),
        "extras": {"render_light": light},
    });
    document["extensions"] = json!({"KHR_lights_punctual": {"lights": [light]}});
    document
}

fn under(world: Value, mut document: Value) -> Value {
    document["scenes"][0]["extras"] = json!({"render_world": world});
    document
}

fn light_of(game: &mut Game, root: Entity, name: &str) -> Entity {
    let object = game.find(root, name);
    gltf_components_bevy::looks::light_of(game.app.world(), object).unwrap()
}

fn all<C: Component + Clone>(game: &mut Game) -> Vec<C> {
    game.app.world_mut().query::<&C>().iter(game.app.world()).cloned().collect()
}

/// With what Bevy's renderer adds to a camera.
fn add_camera(game: &mut Game) -> Entity {
    let camera = (Camera3d::default(), Tonemapping::default(), ColorGrading::default());
    game.app.world_mut().spawn(camera).id()
}

fn background(game: &Game, camera: Entity) -> Option<[f32; 3]> {
    match game.get::<Camera>(camera).unwrap().clear_color {
        ClearColorConfig::Custom(color) => Some(color.to_linear().to_f32_array_no_alpha()),
        _ => None,
    }
}

#[test]
fn a_reload_changes_only_what_the_artist_changed() {
    let lamp = |power| lit("point", &[0.0], json!({"power": power, "color": [1, 0.5, 0.25]}));
    let mut game = Game::new(&[("a.gltf", lamp(100))]);
    let root = game.spawn("a.gltf");
    let entity = light_of(&mut game, root, "Lamp0");
    let light = *game.get::<PointLight>(entity).unwrap();
    assert_eq!((light.color, light.shadow_maps_enabled), (Color::linear_rgb(1.0, 0.5, 0.25), true));
    assert!((light.intensity * Exposure::default().exposure() - 100.0).abs() < 1e-3);
    assert!((100.0 / (4.0 * PI * light.range.powi(2)) - 0.001).abs() < 1e-6);

    let own = PointLight { color: Color::BLACK, shadow_maps_enabled: false, range: 3.0, ..light };
    game.entity(entity).insert(own);
    game.reload(&lamp(200));
    let now = game.get::<PointLight>(entity).unwrap();
    assert_eq!((now.color, now.shadow_maps_enabled, now.range), (Color::BLACK, false, 3.0));
    assert_eq!(now.intensity, 2.0 * light.intensity);
}

#[test]
fn of_many_lamps_those_near_the_camera_cast_shadows() {
    let places = Vec::from_iter((0..200).map(|index| 10.0 * index as f32));
    let files = [("a.gltf", lit("point", &places, json!({"power": 100})))];
    let mut game =
        Game::with(&files, |app, plugins| _ = app.add_plugins((plugins, VisibilityPlugin)));
    let camera = add_camera(&mut game);
    let root = game.spawn("a.gltf");
    game.app.world_mut().resource_mut::<LightBudget>().shadows = 6;
    for x in [500.0, 1500.0] {
        game.entity(camera).insert(Transform::from_xyz(x, 0.0, 0.0));
        (0..2).for_each(|_| game.app.update());
        let mut lights = game.app.world_mut().query::<(&PointLight, &GlobalTransform)>();
        let casting = lights.iter(game.app.world()).filter(|(it, _)| it.shadow_maps_enabled);
        let mut casting = Vec::from_iter(casting.map(|(_, place)| place.translation().x));
        casting.sort_by(f32::total_cmp);
        assert_eq!(casting, [x - 10.0, x, x + 10.0]);
    }
    assert!(all::<PointLight>(&mut game).iter().all(|light| light.range < 15.0));

    game.app.world_mut().resource_mut::<LightBudget>().webgl2 = true;
    game.app.update();
    let nearest = light_of(&mut game, root, "Lamp150");
    assert!(game.get::<PointLight>(nearest).unwrap().shadow_maps_enabled);
    assert_eq!(all::<PointLight>(&mut game).iter().filter(|it| it.shadow_maps_enabled).count(), 1);
}

#[test]
fn the_spots_of_an_area_light_fade_as_a_panel_does_and_follow_the_first() {
    let panel = lit("spot", &[0.0], json!({"power": 50, "area": {"size": [2, 2]}}));
    let mut game = Game::new(&[("a.gltf", panel)]);
    let root = game.spawn("a.gltf");
    let spots = all::<SpotLight>(&mut game);
    for cosine in (0..=78).map(|degrees| (degrees as f32).to_radians().cos()) {
        let candela = spots.iter().map(|spot| {
            let (inner, outer) = (spot.inner_angle.cos(), spot.outer_angle.cos());
            spot.intensity / (4.0 * PI) * ((cosine - outer) / (inner - outer)).min(1.0).powi(2)
        });
        let watts = candela.sum::<f32>() * Exposure::default().exposure();
        assert!((watts / (50.0 / PI) - cosine).abs() < 0.07, "{watts} at {cosine}");
    }

    let first = light_of(&mut game, root, "Lamp0");
    game.entity(first).get_mut::<SpotLight>().unwrap().intensity = 7.0;
    game.app.update();
    assert_eq!(Vec::from_iter(all::<SpotLight>(&mut game).iter().map(|it| it.intensity)), [7.0; 4]);
    game.reload(&lit("point", &[0.0], json!({"power": 50})));
    assert_eq!((game.count::<SpotLight>(), game.count::<PointLight>()), (0, 1));
}

#[test]
fn the_world_reaches_the_games_camera_follows_edits_and_goes_with_its_level() {
    let world = |red| under(json!({"color": [red, 0, 0]}), level(json!([{}])));
    let mut game = Game::new(&[("a.gltf", world(0.5))]);
    let camera = add_camera(&mut game);
    let root = game.spawn("a.gltf");
    assert_eq!(background(&game, camera), Some([0.5, 0.0, 0.0]));
    let no_curve = cfg_select! { bevy_0_20 => { Tonemapping::Linear } _ => { Tonemapping::None } };
    assert_eq!(game.get(camera), Some(&no_curve));
    assert_eq!(game.get::<AmbientLight>(camera).unwrap().brightness, 0.0);
    game.reload(&world(0.25));
    assert_eq!(background(&game, camera), Some([0.25, 0.0, 0.0]));
    assert_eq!(game.count::<EnvironmentMapLight>(), 1);

    game.entity(root).despawn();
    game.app.update();
    assert_eq!(background(&game, camera), None);
    assert_eq!(game.get(camera), Some(&Tonemapping::default()));
    assert_eq!((game.count::<EnvironmentMapLight>(), game.count::<AmbientLight>()), (0, 0));
}

#[test]
fn what_the_game_has_set_stays() {
    let world = |stops| under(json!({"color": [1, 1, 1], "exposure": stops}), level(json!([{}])));
    let mut game = Game::new(&[("a.gltf", world(1))]);
    let camera = add_camera(&mut game);
    game.entity(camera).insert((Tonemapping::Reinhard, EnvironmentMapLight::default()));
    game.app.insert_resource(ClearColor(Color::BLACK));
    game.app.insert_resource(GlobalAmbientLight { brightness: 5.0, ..default() });
    game.spawn("a.gltf");
    let exposure = |game: &Game| game.get::<ColorGrading>(camera).unwrap().global.exposure;
    assert_eq!(exposure(&game), 1.0);

    game.entity(camera).get_mut::<ColorGrading>().unwrap().global.exposure = 3.0;
    game.reload(&world(2));
    assert_eq!((exposure(&game), background(&game, camera)), (3.0, None));
    assert_eq!(game.get(camera), Some(&Tonemapping::Reinhard));
    assert_eq!(game.get::<EnvironmentMapLight>(camera).unwrap().intensity, 0.0);
    assert_eq!(game.count::<AmbientLight>(), 0);
}

#[test]
fn no_prefab_replaces_the_levels_world() {
    let holder = json!([{"extras": {"prefab": "props/b.gltf"}}]);
    let mut game = Game::new(&[
        ("a.gltf", under(json!({"color": [0, 0, 1]}), level(holder))),
        ("props/b.gltf", under(json!({"color": [1, 0, 0]}), prop(json!([{}])))),
    ]);
    let camera = add_camera(&mut game);
    for file in ["props/b.gltf", "a.gltf", "props/b.gltf"] {
        game.spawn(file);
    }
    assert_eq!(background(&game, camera), Some([0.0, 0.0, 1.0]));
}

#[test]
fn a_sky_brings_its_sun_and_stays_off_a_camera_that_draws_over_another() {
    let sun = json!({"direction": [1, 0, 0], "color": [2, 1, 0]});
    let world = under(json!({"sky": "sky.hdr", "sun": sun}), level(json!([{}])));
    let mut game = Game::new(&[("a.gltf", world)]);
    game.write("sky.hdr", b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x80");
    let [below, above] = [(); 2].map(|()| add_camera(&mut game));
    game.entity(above).get_mut::<Camera>().unwrap().order = 1;
    let root = game.spawn("a.gltf");
    assert_eq!([below, above].map(|camera| game.get::<Skybox>(camera).is_some()), [true, false]);
    let mut suns = game.app.world_mut().query::<(&DirectionalLight, &Transform)>();
    let (light, place) = suns.single(game.app.world()).unwrap();
    assert_eq!(light.color, Color::linear_rgb(1.0, 0.5, 0.0));
    assert!(place.forward().abs_diff_eq(Vec3::NEG_X, 1e-6));

    game.entity(root).despawn();
    game.app.update();
    assert_eq!((game.count::<DirectionalLight>(), game.count::<Skybox>()), (0, 0));
}

#[test]
fn a_damaged_picture_leaves_the_worlds_colour() {
    let world = json!({"color": [0, 1, 0], "sky": "sky.hdr", "view_table": "missing.png"});
    let mut game = Game::new(&[("a.gltf", under(world, level(json!([{}]))))]);
    game.write("sky.hdr", "#?RADIANCE");
    let camera = add_camera(&mut game);
    game.spawn("a.gltf");
    assert_eq!(background(&game, camera), Some([0.0, 1.0, 0.0]));
    assert_eq!(game.get(camera), Some(&Tonemapping::default()));
}

#[test]
fn one_switch_leaves_all_to_bevy() {
    let document = under(json!({"color": [1, 1, 1]}), lit("point", &[0.0], json!({"power": 1})));
    let mut game = Game::with_levels(&[("a.gltf", document)], level_plugin().blender_look(false));
    let camera = add_camera(&mut game);
    game.spawn("a.gltf");
    let light = all::<PointLight>(&mut game)[0];
    assert_eq!((light.intensity, light.range, light.shadow_maps_enabled), (4.0 * PI, 20.0, false));
    assert_eq!((background(&game, camera), game.count::<EnvironmentMapLight>()), (None, 0));
}

#[test]
fn on_webgl2_every_cluster_has_room_for_every_lamp_unless_the_game_chooses() {
    let lamps = lit("point", &[0.0; 8], json!({"power": 1000}));
    let mut game = Game::new(&[("a.gltf", lamps)]);
    game.app.world_mut().resource_mut::<LightBudget>().webgl2 = true;
    let [usual, own] = [(); 2].map(|()| add_camera(&mut game));
    game.entity(own).insert(ClusterConfig::Single);
    game.spawn("a.gltf");
    game.app.update();
    assert!(matches!(game.get(usual), Some(ClusterConfig::FixedZ { total: 2048, .. })));
    assert!(matches!(game.get(own), Some(ClusterConfig::Single)));
}

#[test]
fn on_webgl2_a_far_lamp_stands_in_for_each_sun_but_the_brightest() {
    let mut suns = lit("directional", &[0.0, 1.0], json!({"power": 3}));
    let mut faint = suns["extensions"]["KHR_lights_punctual"]["lights"][0].clone();
    faint["extras"]["render_light"]["power"] = json!(0.5);
    suns["extensions"]["KHR_lights_punctual"]["lights"].as_array_mut().unwrap().push(faint);
    suns["nodes"][1]["extensions"]["KHR_lights_punctual"]["light"] = json!(1);
    // It shines along -X, and its scale must not matter.
    suns["nodes"][1]["rotation"] = json!([0.0, 0.5_f32.sqrt(), 0.0, 0.5_f32.sqrt()]);
    suns["nodes"][1]["scale"] = json!([0.01, 0.01, 0.01]);
    let files = [("a.gltf", suns)];
    let mut game =
        Game::with(&files, |app, plugins| _ = app.add_plugins((plugins, VisibilityPlugin)));
    game.app.world_mut().resource_mut::<LightBudget>().webgl2 = true;
    let root = game.spawn("a.gltf");
    (0..3).for_each(|_| game.app.update());

    let [bright, faint] = ["Lamp0", "Lamp1"].map(|name| light_of(&mut game, root, name));
    assert_eq!(game.get::<RenderLayers>(bright), None);
    assert_eq!(game.get::<RenderLayers>(faint), Some(&RenderLayers::none()));
    let mut lamps = game.app.world_mut().query::<(&PointLight, &GlobalTransform)>();
    let (lamp, place) = lamps.single(game.app.world()).unwrap();
    let lux = lamp.intensity / (4.0 * PI * place.translation().length_squared());
    assert!((lux * Exposure::default().exposure() - 0.5).abs() < 0.005, "{lux}");
    assert!(place.translation().normalize().abs_diff_eq(Vec3::X, 1e-3));

    game.app.world_mut().resource_mut::<LightBudget>().webgl2 = false;
    game.app.update();
    assert_eq!((game.count::<PointLight>(), game.count::<RenderLayers>()), (0, 0));
}
