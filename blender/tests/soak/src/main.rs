//! A running game that follows a level, and checks itself when it is asked to.
//!
//!     blender-soak-game ROOT LEVEL
//!
//! Each line of input is a command, and gets one line of JSON: `{"ok": ...}` or `{"error": "..."}`.
//!
//! | Command | What it does |
//! |---|---|
//! | `follow` | Waits for the watcher to reload the level, and applies it |
//! | `compare ROOT` | Compares the world with a fresh load of the level under another root |
//! | `where NAME` | Applies any reload that is due, and gives an entity's and its collider's place |

mod game;
mod snapshot;

use std::error::Error;
use std::io;
use std::time::Duration;

use gltf_components::{Loader, Registry, Watcher};
use serde_json::{Value, json};

use crate::game::Game;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Long enough for a busy machine. A reload that is missed altogether is what this catches.
const PATIENCE: Duration = Duration::from_secs(20);

fn main() -> Result<()> {
    let [root, path] = <[String; 2]>::try_from(Vec::from_iter(std::env::args().skip(1)))
        .map_err(|_| "expected an asset root and a level")?;
    let loader = Loader::new(Registry::linked()?, root);
    let mut game = Game::new(&loader.load(&path)?)?;
    let mut watcher = Watcher::new(&loader, game.level())?;
    println!("{}", json!({"ok": "watching"}));

    for line in io::stdin().lines() {
        match obey(&line?, &path, &mut game, &mut watcher) {
            Ok(answer) => println!("{}", json!({"ok": answer})),
            Err(error) => println!("{}", json!({"error": error.to_string()})),
        }
    }
    Ok(())
}

fn obey(command: &str, path: &str, game: &mut Game, watcher: &mut Watcher) -> Result<Value> {
    match command.split_once(' ').unwrap_or((command, "")) {
        ("follow", _) => {
            let level = watcher.wait(game.level(), PATIENCE).ok_or("no reload came")??;
            Ok(game.update(&level)?.into())
        }
        ("compare", root) => {
            let fresh = Game::new(&Loader::new(Registry::linked()?, root).load(path)?)?;
            Ok(snapshot::compare(game, &fresh)?.into())
        }
        ("where", name) => {
            if let Some(level) = watcher.wait(game.level(), Duration::from_millis(200)) {
                game.update(&level?)?;
            }
            snapshot::place(game, name)
        }
        _ => Err(format!("unknown command: {command}").into()),
    }
}
