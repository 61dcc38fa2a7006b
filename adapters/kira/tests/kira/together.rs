//! Sounds that arrive while the game runs, and sounds that follow their entities.

use glam::Vec3;
use gltf_components::hecs::LocalTransform;
use gltf_components::{PrefabSpawn, SpawnedLevels};

use super::*;

/// A game whose first level has no sound, and whose asset root has two files.
fn silent_game() -> Game {
    let files = Memory::new().with("horn.wav", wav(sine(500.0, 0.02))).with("notes.txt", "to do");
    let (loader, level) = (Loader::with_source(Registry::new(), files), level([]));
    Game::with_clips(Clips::load(&loader, Bank::of_files(&loader, &level)).unwrap(), 4, level)
}

fn playing(event: &str) -> Value {
    emitter("Horn", [0.0, 0.0, -1.0], json!({"sound_event": event}))
}

#[test]
fn a_file_that_a_reload_or_a_spawn_names_is_heard() {
    let mut game = silent_game();
    game.reload([playing("file:horn.wav")]);
    game.listen().assert(500.0, 1.0);

    let mut game = silent_game();
    let spawn = game.sounds.spawn(&level([playing("file:horn.wav")]), Affine3A::IDENTITY);
    game.listen().assert(500.0, 1.0);
    assert_eq!(game.sounds.diagnostics(spawn), []);
}

#[test]
fn a_file_that_cannot_be_played_is_named_with_its_object() {
    for file in ["gone.wav", "notes.txt", "../horn.wav"] {
        let mut game = silent_game();
        game.reload([playing(&format!("file:{file}"))]);
        let [found] = game.sounds.diagnostics(game.instance) else { panic!("{file}") };
        assert_eq!((found.code, found.node.as_deref()), ("unplayable-sound", Some("Horn")));
        assert!(found.message.contains(file), "{found}");
    }
}

#[test]
fn a_silent_sound_is_reported_unasked_and_once() {
    let (sender, told) = std::sync::mpsc::channel();
    let loader = Loader::with_source(Registry::new(), Memory::new())
        .on_diagnostics(move |found| found.iter().for_each(|it| sender.send(it.code).unwrap()));
    let prefab = level([playing("file:gone.wav")]);
    let clips = Clips::load(&loader, Bank::of_files(&loader, &prefab)).unwrap();
    Game::with_clips(clips, 4, prefab.clone()).sounds.spawn(&prefab, Affine3A::IDENTITY);
    assert_eq!(Vec::from_iter(told.try_iter()), ["unplayable-sound"]);
}

#[test]
fn a_spawned_sound_follows_its_parent_and_ends_with_its_entity() {
    let Game { mut manager, sounds, .. } = silent_game();
    let (mut world, mut levels) = (hecs::World::new(), SpawnedLevels::with(sounds));
    let town = level([json!({"name": "Van"})]);
    let van = levels.spawn(&mut world, &town, Affine3A::IDENTITY).unwrap().find("Van").unwrap();
    let prefab = level([playing("file:horn.wav")]);
    let spawned = levels.spawn_prefab(&mut world, &prefab, van, &PrefabSpawn::default());
    let horn = spawned.unwrap().find("Horn").unwrap();
    let mut listen = |world: &mut hecs::World| {
        let mut frame = || {
            levels.sync(world);
            levels.subsystems.step(FRAME.as_secs_f32());
            manager.backend_mut().render(FRAME)
        };
        let frames = Vec::from_iter(std::iter::repeat_with(&mut frame).take(10));
        Recording(frames[5..].concat())
    };
    listen(&mut world).assert(500.0, 1.0);
    world.get::<&mut LocalTransform>(van).unwrap().0 = Affine3A::from_translation(Vec3::Z * -3.0);
    listen(&mut world).assert(500.0, 0.25);
    world.despawn(horn).unwrap();
    assert!(listen(&mut world).is_silent());
}
