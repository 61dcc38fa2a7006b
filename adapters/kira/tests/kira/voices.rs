use glam::{Quat, Vec3};

use crate::*;

/// kira refuses its 129th spatial track.
#[test]
fn more_than_128_emitters_sound_at_once() {
    let choir = (0..200).map(|_| emitter("A", [0.0, 0.0, 100.0], json!({})));
    Game::with_voices(200, level(choir)).run(2).assert(500.0, 2.0);
}

#[test]
fn past_the_limit_the_least_audible_yield() {
    let far = (0..300).map(|_| emitter("Far", [0.0, 50.0, 0.0], json!({"sound_pitch": 8})));
    let near = [
        emitter("Near", [0.0, 0.0, 2.0], json!({})),
        emitter("Faint", [0.0, 0.0, -2.0], json!({"sound_pitch": 2, "sound_gain": 0.1})),
        emitter("Loud", [0.0, 0.0, 20.0], json!({"sound_pitch": 3, "sound_gain": 2})),
    ];
    let mut game = Game::with_voices(2, level(far.chain(near)));
    let heard = game.listen();
    heard.assert(500.0, 0.5);
    heard.assert(1500.0, 0.1);
    assert!(heard.amplitude(1000.0) + heard.amplitude(4000.0) < 1e-4);
    assert!(game.emitter("Faint").is_playing() && !game.emitter("Faint").has_voice());

    game.sounds.set_listener(-2.0 * Vec3::Z, Quat::IDENTITY);
    game.emitter("Faint").set_gain(2.0);
    let heard = game.listen();
    heard.assert(1000.0, 0.2);
    assert!(heard.amplitude(1500.0) < 1e-4);
}

#[test]
fn a_sound_without_a_voice_keeps_time() {
    let once = json!({"sound_event": "low then high", "sound_loop": false, "sound_gain": 0.5});
    let nodes = [emitter("Rival", [0.0; 3], json!({})), emitter("Once", [0.0; 3], once)];
    let mut game = Game::with_voices(1, level(nodes));
    game.run(50);
    game.emitter("Rival").stop();
    game.listen().assert(3000.0, 0.5);

    game.emitter("Rival").play();
    game.run(21);
    assert!(!game.emitter("Once").is_playing());
}

#[test]
fn near_equals_do_not_trade_a_voice_back_and_forth() {
    let nodes = [
        emitter("A", [0.0, 0.0, 10.0], json!({})),
        emitter("B", [0.0, 0.0, -10.0], json!({"sound_pitch": 2})),
    ];
    let mut game = Game::with_voices(1, level(nodes));
    for sway in [0.2, -0.2].repeat(5) {
        game.sounds.set_listener(sway * Vec3::Z, Quat::IDENTITY);
        assert!(game.run(2).amplitude(1000.0) < 1e-3);
    }
}

#[test]
fn voices_are_not_used_up() {
    let mut game = Game::with_voices(1, level([emitter("A", [0.0; 3], json!({}))]));
    for _ in 0..100 {
        game.emitter("A").play();
        game.sounds.step(0.0);
        game.emitter("A").play();
        game.run(1);
    }
    game.listen().assert(500.0, 1.0);
}
