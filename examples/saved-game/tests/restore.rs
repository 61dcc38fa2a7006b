//! The save, on the level that it was made in and on the edited one. `author.py` has the edits.

use gltf_components::glam::Vec3;
use gltf_components::hecs::{LocalTransform, WorldTransform};
use hecs::Entity;
use saved_game::{Game, Health, Open};

/// What the first release that could save wrote. It must always restore, so never write it again.
const STORED: &str = include_str!("stored-save.json");

fn fresh_save() -> String {
    let mut game = Game::new("released").unwrap();
    game.play().unwrap();
    game.save().unwrap()
}

fn restored(assets: &str, save: &str) -> Game {
    let mut game = Game::new(assets).unwrap();
    game.restore(save).unwrap();
    game
}

fn find(game: &Game, path: &str) -> Entity {
    game.levels.iter().next().unwrap().find(path).unwrap()
}

#[test]
fn a_restored_game_saves_the_same() {
    let save = fresh_save();
    assert_eq!(restored("released", &save).save().unwrap(), save);
}

#[test]
fn a_save_restores_onto_the_right_objects_of_the_edited_level() {
    for save in [&fresh_save(), STORED] {
        let game = restored("edited", save);
        let path = |entity| game.levels.node(entity).unwrap().path();
        let target = |entity| path(game.target_of(entity).unwrap());

        // The cellar is now the armoury, a new room is called the cellar, and doors are gates.
        let mut open = game.world.query::<(Entity, &Open)>();
        assert_eq!(Vec::from_iter(open.iter().map(|(it, _)| path(it))), ["/Armoury/Gate"]);
        assert_eq!(target(find(&game, "Armoury/Switch")), "/Armoury/Gate");
        assert_eq!(target(find(&game, "Hall/Switch")), "/Armoury/Gate");
        assert_eq!(target(find(&game, "Cellar/Switch")), "/Cellar/Gate");

        // The barrel and the cart have swapped names, and the old barrel is in the hall.
        assert!(!game.world.contains(find(&game, "/Hall/Cart")));
        let cart = find(&game, "Barrel");
        assert_eq!(game.get(cart), Some(Health(4)));
        let place = game.get::<LocalTransform>(cart).unwrap().0.translation;
        assert_eq!(Vec3::from(place), Vec3::new(5.0, 0.0, 5.0));

        // The turrets stand in the old cellar, which has moved, and guard the old treasure.
        let guns = game.levels.iter().skip(1).map(|turret| {
            let gun = turret.find("Gun").unwrap();
            let place = game.get::<WorldTransform>(gun).unwrap().0.translation;
            (game.get::<Health>(gun).unwrap().0, place.to_array(), target(gun))
        });
        let hoard = || "/Hoard".to_owned();
        let expected = [(7, [41.0, 1.0, 0.0], hoard()), (50, [42.0, 1.0, 0.0], hoard())];
        assert_eq!(Vec::from_iter(guns), expected);
    }
}
