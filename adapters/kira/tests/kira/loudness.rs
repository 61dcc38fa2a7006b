use glam::{Quat, Vec3};

use crate::*;

fn heard_at(position: [f32; 3], extras: Value) -> Recording {
    Game::new([emitter("A", position, extras)]).listen()
}

/// The figures are worked out from the formulas of `KHR_audio_emitter`.
#[test]
fn loudness_follows_each_law() {
    for (law, rolloff, amplitudes) in [
        ("LINEAR", 1.0, [1.0, 1.0, 0.95, 0.8, 0.05]),
        ("LINEAR", 0.5, [1.0, 1.0, 0.975, 0.9, 0.525]),
        ("INVERSE", 1.0, [1.0, 1.0, 0.5, 0.2, 0.05]),
        ("INVERSE", 2.0, [1.0, 1.0, 1.0 / 3.0, 1.0 / 9.0, 1.0 / 39.0]),
        ("EXPONENTIAL", 2.0, [1.0, 1.0, 0.25, 0.04, 0.0025]),
    ] {
        let extras = json!({
            "sound_distance_law": law, "sound_rolloff": rolloff,
            "sound_reference_distance": 2, "sound_max_distance": 42,
        });
        for (distance, expected) in [0.0, 2.0, 4.0, 10.0, 40.0].into_iter().zip(amplitudes) {
            heard_at([0.0, 0.0, -distance], extras.clone()).assert(500.0, expected);
        }
        assert!(heard_at([0.0, 0.0, -42.5], extras).is_silent());
    }
}

/// kira's own falloff gives -5.5 dB here, and its own panning varies the total with direction.
#[test]
fn ten_metres_is_twenty_decibels_down_in_every_direction() {
    for direction in [Vec3::X, -Vec3::X, Vec3::Y, Vec3::Z, -Vec3::Z, Vec3::ONE.normalize()] {
        heard_at((10.0 * direction).into(), json!({})).assert(500.0, 0.1);
    }
}

/// In kira's spatial tracks these make NaN samples.
#[test]
fn equal_distances_give_full_volume_and_then_silence() {
    for law in ["LINEAR", "INVERSE", "EXPONENTIAL"] {
        let extras = json!({"sound_distance_law": law, "sound_reference_distance": 5, "sound_max_distance": 5});
        heard_at([0.0, 0.0, 5.0], extras.clone()).assert(500.0, 1.0);
        assert!(heard_at([0.0, 0.0, 5.1], extras).is_silent());
    }
}

/// In kira's spatial tracks this panics.
#[test]
fn a_maximum_distance_of_zero_is_no_limit() {
    for (law, expected) in [("LINEAR", 1.0), ("INVERSE", 0.002), ("EXPONENTIAL", 0.002)] {
        let extras = json!({"sound_distance_law": law, "sound_max_distance": 0});
        heard_at([0.0, 0.0, 500.0], extras).assert(500.0, expected);
    }
}

#[test]
fn a_source_on_the_right_is_louder_on_the_right() {
    let mut game = Game::new([emitter("A", [3.0, 0.0, 0.0], json!({}))]);
    let mut right_over_left = |position, turn: f32| {
        game.sounds.set_listener(position, Quat::from_rotation_y(turn.to_radians()));
        let [left, right] = game.listen().ears(500.0);
        (right / left * 100.0).round() / 100.0
    };
    assert_eq!(right_over_left(Vec3::ZERO, 0.0), 3.0);
    assert_eq!(right_over_left(Vec3::ZERO, -90.0), 1.0, "facing it");
    assert_eq!(right_over_left(Vec3::ZERO, 180.0), 0.33, "turned about");
    assert_eq!(right_over_left(6.0 * Vec3::X, 0.0), 0.33, "past it");
    assert_eq!(right_over_left(3.0 * Vec3::X, 0.0), 1.0, "on it");
}

#[test]
fn a_stereo_clip_is_mixed_down_only_when_it_is_spatial() {
    let [left, right] = heard_at([1.0, 0.0, 0.0], json!({"sound_event": "left only"})).ears(500.0);
    assert!(right > 2.0 * left, "{left} {right}");

    let music =
        json!({"sound_event": "left only", "sound_spatial": false, "sound_max_distance": 2});
    let [left, right] = heard_at([90.0, 0.0, 0.0], music).ears(500.0);
    assert!((left - 1.0).abs() < 0.01 && right == 0.0, "{left} {right}");
}

#[test]
fn the_sound_of_a_scene_is_heard_everywhere() {
    let scene = json!({"nodes": [], "extras": {"sound": true, "sound_event": "tone"}});
    let mut game =
        Game::with_voices(1, load(json!({"asset": {"version": "2.0"}, "scenes": [scene]})));
    game.sounds.set_listener(Vec3::splat(100.0), Quat::IDENTITY);
    game.listen().assert(500.0, 1.0);
    game.sounds.emitter(game.instance, None).unwrap().stop();
    assert!(game.listen().is_silent());
}
