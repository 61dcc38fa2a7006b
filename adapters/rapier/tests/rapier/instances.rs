use glam::Quat;
use gltf_components::{Loader, Registry};

use super::*;

#[test]
fn a_level_collides_where_it_is_placed() {
    let placement = Affine3A::from_scale_rotation_translation(
        Vec3::new(-2.0, 2.0, 2.0),
        Quat::from_rotation_y(90_f32.to_radians()),
        Vec3::new(100.0, 10.0, 0.0),
    );
    let mut game = Game::placed(scene::level([floor(), crate_at([3.0, 1.1, 0.0])]), placement);
    game.run(2.0);
    assert_at(game.position("Crate"), [100.0, 12.0, 6.0]);
    game.reload([floor(), crate_at([4.0, 2.0, 0.0])]);
    assert_at(game.position("Crate"), [100.0, 14.0, 8.0]);
}

#[test]
fn copies_of_a_prefab_stack_and_leave_one_by_one() {
    let mut game = Game::new([with(floor(), json!({"physics_collides_with": ["props"]}))]);
    let on_props = json!({"physics_layers": ["other", "props"]});
    let prefab = scene::level([with(crate_at([0.0, 1.0, 0.0]), on_props)]);
    let key = prefab.find("Crate").unwrap().key();
    let [lower, upper] = [0.0, 2.5]
        .map(|y| game.simulation.spawn(&prefab, Affine3A::from_translation(Vec3::Y * y)).unwrap());
    let height = |game: &Game| game.simulation.transform(upper, key).unwrap().translation.y;
    game.run(5.0);
    assert_near(height(&game), 3.0, 0.01);
    assert_eq!(game.look_down(0.0, 0.0).unwrap().part.instance(), Some(upper));

    assert!(game.simulation.despawn(lower));
    assert_eq!(game.counts(), (1, 2));
    let mut parting = told(&game.run(DT));
    parting.sort();
    assert_eq!(parting, ["-Crate Crate", "-Crate Floor"]);
    game.run(2.0);
    assert_near(height(&game), 1.0, 0.01);

    assert!(!game.simulation.despawn(lower));
    assert!(game.simulation.update(lower, &prefab).is_err());
    assert!(game.simulation.body(lower, key).is_none());
}

#[test]
fn a_level_can_replace_another_between_two_steps() {
    let mut game = Game::new([floor()]);
    game.run(DT);
    game.simulation.despawn(game.instance);
    assert!(game.look_down(0.0, 0.0).is_none());
    let next = game.simulation.spawn(&game.level, Affine3A::from_translation(Vec3::Y)).unwrap();
    for _ in 0..3 {
        let hit = game.look_down(0.0, 0.0).unwrap();
        assert_eq!(hit.part.instance(), Some(next));
        assert_at(hit.point, [0.0, 1.0, 0.0]);
        game.run(DT);
    }
}

#[test]
fn a_placement_that_is_not_finite_is_an_error() {
    let error = Simulation::new().spawn(&scene::level([floor()]), Affine3A::NAN).unwrap_err();
    assert!(error.to_string().contains("not finite"), "{error}");
}

#[test]
fn a_level_from_blender_runs_and_repeats_exactly() {
    let loader = Loader::new(Registry::linked().unwrap(), "../../tests/data/levels");
    let run = || {
        let mut game = Game::placed(loader.load("track-4.5.glb").unwrap(), Affine3A::IDENTITY);
        assert_near(game.body("Crate").mass(), 25.0, 1e-3);
        let events = told(&game.run(3.0));
        assert!(events.contains(&"+Crate Ground".to_owned()), "{events:?}");
        (events, game.position("Crate"))
    };
    assert_eq!(run(), run());
}
