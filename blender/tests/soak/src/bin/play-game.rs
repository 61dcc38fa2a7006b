//! A game without a window, for Blender's Play button to start: `play-game [ASSET_ROOT]`.
//!
//! The object called Player walks ahead for three seconds, and each boost doubles its speed once.

use std::time::{Duration, Instant};

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::{LocalTransform, WorldTransform};
use gltf_components::play::{ObjectState, Play};
use gltf_components::{Level, Loader, Registry, SpawnedLevels, Watcher, extras_component};
use gltf_components_rapier::Simulation;
use gltf_components_std as _;
use hecs::{Entity, World};
use serde::{Deserialize, Serialize};

const STEP: Duration = Duration::from_micros(16_667);
const WALK: Duration = Duration::from_secs(3);

/// Pushes a car forward.
#[extras_component(key = "boost", flag)]
#[derive(Clone, Serialize, Deserialize)]
struct Boost {
    #[extras(default = 10.0, min = 0.0)]
    boost_speed: f32,
}

struct Game {
    world: World,
    levels: SpawnedLevels<Entity, Simulation>,
    root: Entity,
}

impl Game {
    fn level(&self) -> &Level {
        self.levels.get(self.root).expect("the game despawns nothing").level()
    }

    fn player(&self) -> Option<(Entity, Affine3A)> {
        let player = self.levels.get(self.root)?.find("Player")?;
        Some((player, self.world.get::<&WorldTransform>(player).ok()?.0))
    }

    /// Gives the player a new place. A body that is to `stand` is raised above it.
    fn move_player(&mut self, place: impl FnOnce(Affine3A) -> Affine3A, stand: bool) -> Option<()> {
        let (player, now) = self.player()?;
        let (place, spawn) = (place(now), self.levels.get(player)?.id());
        match self.levels.subsystems.body(spawn, self.levels.node(player)?.key()) {
            Some(body) if stand => self.levels.subsystems.stand(body, place),
            Some(body) => self.levels.subsystems.world_mut().bodies[body]
                .set_translation(place.translation.into(), true),
            None => {
                let local = self.world.query_one_mut::<&mut LocalTransform>(player).ok()?;
                local.0 = local.0 * now.inverse() * place;
            }
        }
        self.levels.sync(&mut self.world);
        Some(())
    }

    fn print(&self, loads: u32) {
        println!("loaded {loads}");
        for node in self.level().nodes() {
            let [x, y, z] = node.world_transform().translation.to_array();
            println!("{} {x} {y} {z}", node.path());
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let assets = std::env::args().nth(1).unwrap_or("assets".into());
    let mut play = Play::from_env(&assets)?.ok_or("only Blender's Play starts this game")?;
    let loader = Loader::new(Registry::linked()?, &assets);
    let level = loader.load(play.level())?;
    let mut watcher = Watcher::new(&loader, &level)?;
    let (mut world, mut levels) = (World::new(), SpawnedLevels::with(Simulation::new()));
    let root = levels.spawn(&mut world, &level, Affine3A::IDENTITY)?.root();
    world.query_mut::<&mut Boost>().into_iter().for_each(|boost| boost.boost_speed *= 2.0);
    let mut game = Game { world, levels, root };
    if let Some(start) = play.start() {
        game.move_player(|_| start.feet, true);
    }

    let (began, mut time, mut loads, mut view) = (Instant::now(), Duration::ZERO, 1, None);
    game.print(loads);
    loop {
        time += STEP;
        match watcher.wait(game.level(), time.saturating_sub(began.elapsed())) {
            Some(Ok(level)) => {
                game.levels.update(&mut game.world, root, &level)?;
                loads += 1;
                game.print(loads);
            }
            Some(Err(error)) => eprintln!("{error}"),
            None => {}
        }
        if time <= WALK {
            let stride = Affine3A::from_translation(Vec3::NEG_Z * STEP.as_secs_f32());
            game.move_player(|place| place * stride, false);
        }
        game.levels.subsystems.step(STEP.as_secs_f32());
        game.levels.sync(&mut game.world);

        play.update(game.player().map(|(entity, place)| (entity, "Player", place)));
        let spawned = game.levels.get(root).ok_or("the level is gone")?;
        play.answer(&loader, spawned.level(), |it| ObjectState::in_hecs(&game.world, spawned, it));
        if std::mem::replace(&mut view, play.view()) != view
            && let Some(view) = view
        {
            let [x, y, z] = view.eye.translation.to_array();
            println!("view {x} {y} {z}");
        }
    }
}
