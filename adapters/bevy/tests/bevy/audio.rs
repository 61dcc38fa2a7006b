//! The `sound` component. The tests take the samples that Bevy would send to the sound card.

use bevy::audio::{AudioPlugin, Decodable};
use gltf_components_bevy::audio::{Emitter, Samples, Voice};

use crate::*;

/// A WAV file of 100 samples, each at half of full scale.
pub(crate) fn steady_clip() -> Vec<u8> {
    let header = b"RIFF\xec\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x80\x3e\0\0\x02\0\x10\0data\xc8\0\0\0";
    [&header[..], &[0, 0x40].repeat(100)].concat()
}

fn speaker(at: [f32; 3], mut extras: Value) -> Value {
    (extras["sound"], extras["sound_event"]) = (json!(true), json!("hum"));
    level(json!([{"name": "Speaker", "translation": at, "extras": extras}]))
}

/// The listener is at the origin, and looks along -Z.
fn game(document: Value) -> (Game, Entity) {
    let events = json!({"hum": {"clip": "hum.wav", "gain": 0.5}});
    let bank = json!({"format": "gltf-components-sound-bank", "version": 1, "events": events});
    let mut game = Game::with(&[("a.gltf", document), ("bank.json", bank)], |app, plugins| {
        let plugins = plugins.add_before::<LevelPlugin>(AudioPlugin::default());
        app.add_plugins(plugins.set(level_plugin().sound_bank("bank.json")));
    });
    game.app.world_mut().spawn(Camera3d::default());
    let root = game.spawn("a.gltf");
    let speaker = game.find(root, "Speaker");
    (game, speaker)
}

fn samples(game: &mut Game, speaker: Entity) -> Samples {
    game.run_until(|game| game.get::<AudioPlayer<Voice>>(speaker).is_some());
    let voice = &game.get::<AudioPlayer<Voice>>(speaker).unwrap().0;
    game.app.world().resource::<Assets<Voice>>().get(voice).unwrap().decoder()
}

/// What each ear hears once the gains have settled, as a share of the clip with the bank's gain.
#[track_caller]
fn assert_heard(samples: &mut Samples, expected: [f32; 2]) {
    let ears = Vec2::new(samples.nth(2000).unwrap(), samples.next().unwrap()) / 0.25;
    assert!(ears.abs_diff_eq(expected.into(), 1e-3), "{ears} is not {expected:?}");
}

#[test]
fn a_sound_fades_by_its_own_law_and_comes_from_its_side() {
    let ahead = [0.0, 0.0, -10.0];
    let (mut game, entity) = game(speaker(ahead, json!({})));
    let playing = &mut samples(&mut game, entity);
    assert_heard(playing, [0.1; 2]);

    // The one voice plays on through all these edits.
    let linear = json!({"sound_distance_law": "LINEAR", "sound_max_distance": 37});
    game.reload(&speaker(ahead, linear));
    assert_heard(playing, [0.75; 2]);
    game.reload(&speaker(ahead, json!({"sound_distance_law": "EXPONENTIAL", "sound_rolloff": 2})));
    assert_heard(playing, [0.01; 2]);
    game.entity(entity).get_mut::<Emitter>().unwrap().gain = 2.0;
    game.reload(&speaker([2.0, 0.0, 0.0], json!({})));
    assert_heard(playing, [0.2_f32.sqrt(), 1.8_f32.sqrt()]);

    game.reload(&level(json!([{"name": "Speaker"}])));
    assert_eq!((game.count::<Emitter>(), game.count::<AudioPlayer<Voice>>()), (0, 0));
}

#[test]
fn a_one_shot_waits_for_the_game_and_lasts_as_long_as_its_pitch_says() {
    let extras = json!({"sound_loop": false, "sound_autoplay": false, "sound_pitch": 2});
    let (mut game, entity) = game(speaker([0.0; 3], extras));
    assert!(game.get::<AudioPlayer<Voice>>(entity).is_none());
    game.entity(entity).get_mut::<Emitter>().unwrap().play();
    assert_eq!(samples(&mut game, entity).count(), 2 * 50);
    game.app.update();
    assert!(!game.get::<Emitter>(entity).unwrap().is_playing());
    assert!(game.get::<AudioPlayer<Voice>>(entity).is_none());
}

#[test]
fn a_file_sound_needs_no_bank_and_plays_on_through_a_reload() {
    let horn = |z: f32| {
        let extras = json!({"sound": true, "sound_event": "file:hum.wav", "sound_gain": 0.5});
        level(json!([{"name": "Horn", "translation": [0, 0, z], "extras": extras}]))
    };
    let mut game = Game::with(&[("a.gltf", horn(-10.0))], |app, plugins| {
        app.add_plugins(plugins.add_before::<LevelPlugin>(AudioPlugin::default()));
    });
    let root = game.spawn("a.gltf");
    let entity = game.find(root, "Horn");
    let playing = &mut samples(&mut game, entity);
    assert_heard(playing, [0.1; 2]);
    game.reload(&horn(-5.0));
    assert_heard(playing, [0.2; 2]);
}
