use glam::Vec3;

use crate::*;

#[test]
fn an_identical_reload_changes_no_sample() {
    let nodes = || [emitter("A", [1.0, 0.0, 0.0], json!({"sound_event": "low then high"}))];
    let [mut reloaded, mut untouched] = [Game::new(nodes()), Game::new(nodes())];
    assert_eq!(reloaded.run(7).0, untouched.run(7).0);
    reloaded.reload(nodes());
    assert_eq!(reloaded.run(40).0, untouched.run(40).0);
}

#[test]
fn a_sound_plays_on_through_an_edit_and_keeps_what_the_game_set() {
    let nodes = |z, gain| {
        [emitter("A", [0.0, 0.0, z], json!({"sound_event": "low then high", "sound_gain": gain}))]
    };
    let mut game = Game::new(nodes(1.0, 1.0));
    game.emitter("A").set_gain(0.5);
    game.run(45);
    game.reload(nodes(2.0, 0.4));
    game.listen().assert(3000.0, 0.5 * 0.5 * 0.4);
}

#[test]
fn emitters_come_go_and_change_their_event() {
    let mut game =
        Game::new([emitter("A", [0.0; 3], json!({})), emitter("B", [0.0; 3], json!({}))]);
    game.listen().assert(500.0, 2.0);
    game.reload([
        emitter("C", [0.0; 3], json!({"sound_pitch": 4})),
        emitter("A", [0.0; 3], json!({"sound_event": "low then high"})),
    ]);
    let heard = game.listen();
    heard.assert(1000.0, 1.0);
    heard.assert(2000.0, 1.0);
    assert!(heard.amplitude(500.0) < 1e-3);

    game.reload([json!({"name": "C"}), emitter("A", [0.0; 3], json!({"sound_autoplay": false}))]);
    assert!(game.listen().is_silent());
}

#[test]
fn what_the_game_stopped_stays_stopped() {
    let mut game = Game::new([emitter("A", [0.0; 3], json!({}))]);
    game.emitter("A").stop();
    game.reload([emitter("A", [0.0; 3], json!({"sound_event": "half"}))]);
    assert!(game.listen().is_silent());
}

#[test]
fn a_pose_lasts_until_the_artist_moves_the_node() {
    let nodes = |z| [emitter("A", [0.0, 0.0, z], json!({}))];
    let mut game = Game::new(nodes(2.0));
    game.sounds.set_pose(game.instance, game.key("A"), Affine3A::from_translation(10.0 * Vec3::Z));
    game.reload(nodes(2.0));
    game.listen().assert(500.0, 0.1);
    game.reload(nodes(4.0));
    game.listen().assert(500.0, 0.25);
}

#[test]
fn an_unknown_event_is_reported_and_plays_once_it_is_mended() {
    let mut game = Game::new([emitter("A", [0.0; 3], json!({"sound_event": "tome"}))]);
    let [unknown] = game.sounds.diagnostics(game.instance) else { panic!("one diagnostic") };
    assert_eq!((unknown.code, unknown.node.as_deref()), ("unknown-sound-event", Some("A")));
    assert!(game.listen().is_silent());

    game.reload([emitter("A", [0.0; 3], json!({}))]);
    assert_eq!(game.sounds.diagnostics(game.instance), []);
    game.listen().assert(500.0, 1.0);
}
