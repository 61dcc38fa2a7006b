//! Spawns a level into a hecs world, and prints its bodies.
//!
//!     cargo run -p gltf-components-std --example hecs_world [LEVEL]
//!
//! Given a level it keeps running, and takes each export as it comes.

use std::error::Error;
use std::time::Duration;

use gltf_components::hecs::{Name, WorldTransform};
use gltf_components::{Loader, Registry, Watcher};
use gltf_components_std::physics::Physics;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/data/levels/track-4.5.glb");

fn main() -> Result<(), Box<dyn Error>> {
    let given = std::env::args().nth(1);
    let path = std::path::absolute(given.as_deref().unwrap_or(SAMPLE))?;
    let (folder, file) = path.parent().zip(path.file_name()).ok_or("not a file")?;

    let loader = Loader::new(Registry::linked()?, folder);
    let mut world = hecs::World::new();
    let mut spawned = loader.load(file)?.spawn(&mut world);
    for (name, physics, at) in world.query_mut::<(&Name, &Physics, &WorldTransform)>() {
        println!("{name} is {:?}, at {:.1}", physics.body_type(), at.0.translation);
    }
    if given.is_none() {
        return Ok(());
    }

    let mut watcher = Watcher::new(&loader, spawned.level())?;
    loop {
        match watcher.poll(spawned.level()) {
            Some(Ok(level)) => println!("reloaded: {}", spawned.update(&mut world, &level)),
            Some(Err(error)) => eprintln!("{error}"),
            None => {}
        }
        // A game would run its systems here.
        std::thread::sleep(Duration::from_millis(16));
    }
}
