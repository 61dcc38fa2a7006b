//! Plays, saves, and restores the save onto the edited level. With a path, it also writes the
//! save there. `saved-game schema` only prints the manifest, for `author.py`.

use gltf_components::Registry;
use saved_game::{Game, Health, Open, Result};

fn main() -> Result<()> {
    let argument = std::env::args().nth(1);
    if argument.as_deref() == Some("schema") {
        println!("{}", serde_json::to_string_pretty(&Registry::linked()?.manifest())?);
        return Ok(());
    }
    let mut game = Game::new("released")?;
    game.play()?;
    let save = game.save()?;
    argument.map(|path| std::fs::write(path, &save)).transpose()?;
    describe("Saved", &game);

    let mut later = Game::new("edited")?;
    later.restore(&save)?;
    describe("Restored after the artist's edits", &later);
    Ok(())
}

fn describe(title: &str, game: &Game) {
    println!("{title}:");
    for (node, entity) in game.levels.iter().flat_map(|spawned| spawned.entities()) {
        let target = game.target_of(entity).and_then(|target| game.levels.node(target));
        let facts = [
            (!game.world.contains(entity)).then(|| "destroyed".to_owned()),
            game.get::<Open>(entity).map(|_| "open".to_owned()),
            game.get(entity).map(|Health(health)| format!("health {health}")),
            target.map(|target| format!("targets {}", target.path())),
        ];
        let facts = Vec::from_iter(facts.into_iter().flatten());
        if !facts.is_empty() {
            println!("  {:24}{}", node.path(), facts.join(", "));
        }
    }
}
