use glam::{Quat, Vec3};

use crate::*;

fn car() -> [Value; 3] {
    [
        json!({"name": "Car", "translation": [0, 0, 3], "children": [1]}),
        emitter("Engine", [0.0, 0.0, 1.0], json!({})),
        emitter("Crowd", [0.0, 0.0, 2.0], json!({"sound_pitch": 2})),
    ]
}

#[test]
fn gain_and_pitch_from_bank_level_and_code_multiply() {
    let extras = json!({"sound_event": "half", "sound_gain": 0.5, "sound_pitch": 2});
    let mut game = Game::new([emitter("A", [0.0; 3], extras)]);
    game.listen().assert(1000.0, 0.25);
    game.emitter("A").set_gain(3.0);
    game.emitter("A").set_pitch(1.5);
    game.listen().assert(1500.0, 0.75);
}

#[test]
fn code_starts_and_stops_an_emitter() {
    let mut game = Game::new([emitter("A", [0.0; 3], json!({"sound_autoplay": false}))]);
    assert!(game.listen().is_silent());
    game.emitter("A").play();
    game.listen().assert(500.0, 1.0);
    game.emitter("A").play();
    game.listen().assert(500.0, 1.0);
    game.emitter("A").stop();
    assert!(game.listen().is_silent());
}

#[test]
fn a_sound_that_does_not_loop_plays_once_and_can_play_again() {
    let extras = json!({"sound_event": "low then high", "sound_loop": false});
    let mut game = Game::new([emitter("A", [0.0; 3], extras)]);
    for _ in 0..2 {
        game.run(40).assert(1000.0, 1.0);
        game.run(40).assert(3000.0, 1.0);
        assert!(game.listen().is_silent() && !game.emitter("A").is_playing());
        game.emitter("A").play();
    }
}

#[test]
fn an_emitter_follows_the_nearest_moved_node() {
    let mut game = Game::new(car());
    let (instance, car, engine) = (game.instance, game.key("Car"), game.key("Engine"));
    game.listen().assert(500.0, 1.0 / 4.0);

    game.sounds.set_placement(instance, Affine3A::from_scale(Vec3::splat(2.0)));
    game.listen().assert(500.0, 1.0 / 8.0);

    let turned =
        Affine3A::from_rotation_translation(Quat::from_rotation_y(TAU / 2.0), 11.0 * Vec3::Z);
    game.sounds.set_pose(instance, car, turned);
    game.listen().assert(500.0, 1.0 / 10.0);

    game.sounds.set_pose(instance, engine, Affine3A::from_translation(5.0 * Vec3::Y));
    let heard = game.listen();
    heard.assert(500.0, 1.0 / 5.0);
    heard.assert(1000.0, 1.0 / 4.0);
}

#[test]
fn despawning_a_node_stops_what_is_below_it_for_good() {
    let mut game = Game::new(car());
    game.listen();
    game.sounds.despawn_node(game.instance, game.key("Car"));
    game.reload(car());
    let heard = game.listen();
    assert!(heard.amplitude(500.0) < 1e-4);
    heard.assert(1000.0, 0.5);
}

#[test]
fn copies_of_a_level_are_independent() {
    let mut game = Game::new([emitter("A", [0.0, 0.0, 2.0], json!({}))]);
    let copy = game.sounds.spawn(&game.level, Affine3A::from_translation(3.0 * Vec3::Z));
    game.emitter("A").set_pitch(2.0);
    game.listen().assert(1000.0, 0.5);

    assert!(game.sounds.despawn(game.instance) && !game.sounds.despawn(game.instance));
    let heard = game.listen();
    assert!(heard.amplitude(1000.0) < 1e-4);
    heard.assert(500.0, 0.2);
    game.sounds.despawn(copy);
    assert!(game.listen().is_silent());
}

#[test]
fn dropping_the_soundscape_ends_its_sounds() {
    let mut game = Game::new(car());
    game.listen();
    drop(game.sounds);
    game.manager.backend_mut().render(5 * FRAME);
    assert!(Recording(game.manager.backend_mut().render(FRAME)).is_silent());
}

#[test]
fn stopping_does_not_click() {
    let mut game = Game::new([emitter("A", [0.0; 3], json!({"sound_pitch": 0.25}))]);
    let mut mix = game.run(5).0;
    game.emitter("A").stop();
    mix.extend(game.run(5).0);
    // It is stopped at a peak, and the steepest step of a 125 Hz sine is 1.6% of that.
    assert!(mix.windows(2).all(|pair| (pair[1].left - pair[0].left).abs() < 0.025 * PEAK));
}

#[test]
fn wild_numbers_from_the_game_do_no_lasting_harm() {
    let mut game = Game::new(car());
    let (instance, car) = (game.instance, game.key("Car"));
    for wild in [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 0.0] {
        for [gain, pitch, place] in
            [[wild, 1.0, 3.0], [1.0, wild, 3.0], [1.0, 1.0, wild], [1.0, 1.0, 3.0]]
        {
            game.emitter("Engine").set_gain(gain);
            game.emitter("Engine").set_pitch(pitch);
            game.sounds.set_pose(instance, car, Affine3A::from_translation(place * Vec3::Z));
            game.sounds.step(wild);
            game.run(4);
        }
        game.listen().assert(500.0, 0.25);
    }
}
