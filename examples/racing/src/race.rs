//! One level, kept in step in hecs, rapier, kira and the track.

use std::convert::identity;
use std::fmt;

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::hecs::WorldTransform;
use gltf_components::play::{ObjectState, Play};
use gltf_components::{Changes, Level, Loader, Node, Spawned, SpawnedLevels, Subsystem};
use gltf_components_kira::Soundscape;
use gltf_components_rapier::{ContactEvent, Part, Simulation};
use gltf_components_std::motion::Movers;
use gltf_components_std::spline::{Progress, Track};
use hecs::{Entity, World};

use crate::components::{Boost, Checkpoint, Driver};
use crate::track::track;
use crate::{Car, Result, STEP};

/// The seconds allowed for a lap, so that a race with a stuck car still ends.
const LAP_LIMIT: f32 = 120.0;

/// A race in progress. It displays as its standings. `R` is the renderer, if there is one.
pub struct Race<R = ()> {
    /// An entity for each node of the level.
    pub world: World,
    /// The level, and all that follows it beside the world.
    pub levels: SpawnedLevels<Entity, (Movers, Simulation, Option<Soundscape>, R)>,
    /// The race line, with its start, its checkpoints and the pit lane.
    pub track: Track,
    /// Seconds since the start.
    pub time: f32,
    root: Entity,
}

impl Race {
    /// Puts the cars on the grid, unheard and unseen.
    pub fn new(level: &Level) -> Result<Self> {
        Self::with(level, None, ())
    }
}

impl<R: Subsystem> Race<R> {
    /// Puts the cars on the grid, and gives the level to `sounds` and `renderer` too.
    pub fn with(level: &Level, sounds: Option<Soundscape>, renderer: R) -> Result<Self> {
        let mut world = World::new();
        let mut levels = SpawnedLevels::with((Movers::new(), Simulation::new(), sounds, renderer));
        let root = levels.spawn(&mut world, level, Affine3A::IDENTITY)?.root();
        let mut race = Self { world, levels, track: track(level, identity)?, time: 0.0, root };
        race.enter_cars();
        Ok(race)
    }

    /// The level, and the entity of each of its nodes.
    pub fn spawned(&self) -> &Spawned<Entity> {
        self.levels.get(self.root).expect("the game despawns nothing")
    }

    /// Takes a new export while the cars drive on. After an error nothing has changed.
    pub fn reload(&mut self, level: &Level) -> Result<Changes> {
        let track = track(level, identity)?;
        let changes = self.levels.update(&mut self.world, self.root, level)?;
        self.track = track;
        self.enter_cars();
        Ok(changes)
    }

    fn enter_cars(&mut self) {
        let entities = self.levels.iter().flat_map(Spawned::entities);
        for (node, entity) in entities.filter(|(node, _)| node.get::<Driver>().is_some()) {
            if let Ok(car) = self.world.query_one_mut::<&mut Car>(entity) {
                car.progress.set_track(&self.track);
                continue;
            }
            let name = node.holder().unwrap_or(node).to_string();
            let progress = Progress::new(&self.track, position(node));
            let car =
                Car { name, progress, speed: 0.0, gates: Vec::new(), boost: None, respawns: 0 };
            self.world.insert_one(entity, car).expect("the game despawns nothing");
        }
    }

    /// Starts the first car somewhere else than on the grid.
    pub fn start_at(&mut self, place: Affine3A) -> Option<()> {
        let (spawned, (node, _)) =
            (self.spawned(), self.spawned().level().query::<Driver>().next()?);
        let entity = spawned.entity(node.key())?;
        let body = self.levels.subsystems.1.body(spawned.id(), node.key())?;
        self.levels.subsystems.1.stand(body, place);
        let car = self.world.query_one_mut::<&mut Car>(entity).ok()?;
        car.progress = Progress::new(&self.track, place.translation.into());
        Some(())
    }

    /// Shows the cars in Blender, and answers its Keep.
    pub fn show_in_blender(&self, play: &mut Play, loader: &Loader) {
        let mut cars = self.world.query::<(Entity, &Car, &WorldTransform)>();
        play.update(cars.iter().map(|(entity, car, place)| (entity, &car.name, place.0)));
        let spawned = self.spawned();
        play.answer(loader, spawned.level(), |it| ObjectState::in_hecs(&self.world, spawned, it));
    }

    /// Advances by one [`STEP`], and returns the touches that began and ended.
    pub fn step(&mut self) -> Vec<ContactEvent> {
        let spawn = self.spawned().id();
        for (entity, driver, car) in self.world.query_mut::<(Entity, &Driver, &mut Car)>() {
            let Some(node) = self.levels.node(entity).map(Node::key) else { continue };
            let (_, simulation, sounds, _) = &mut self.levels.subsystems;
            if let Some(body) = simulation.body(spawn, node) {
                car.follow(&mut simulation.world_mut().bodies[body]);
                car.drive(driver, simulation, body);
            }
            if let Some(engine) = sounds.as_mut().and_then(|sounds| sounds.emitter(spawn, node)) {
                engine.set_pitch(1.0 + car.speed / 15.0);
            }
        }
        self.levels.subsystems.0.advance(STEP);
        self.levels.sync(&mut self.world);
        let events = self.levels.subsystems.1.step(STEP);
        self.levels.sync(&mut self.world);
        for event in events.iter().filter(|event| event.started) {
            if let Some((car, _, other)) = event.with::<Driver>() {
                self.touch(car, other);
            }
        }
        self.time += STEP;
        events
    }

    fn touch(&mut self, car: &Part, other: &Part) -> Option<()> {
        let (entity, other) = (self.spawned().entity(car.node()?.key())?, other.node()?);
        let car = self.world.query_one_mut::<&mut Car>(entity).ok()?;
        if let Some(boost) = other.get::<Boost>() {
            car.boost = Some(boost.clone());
        }
        if other.get::<Checkpoint>().is_some() {
            car.gates.push(other.to_string());
            car.boost.take_if(|boost| other.level().resolve(&boost.until) == Some(other));
        }
        Some(())
    }

    /// Whether every car has finished or run out of time.
    pub fn is_over(&self) -> bool {
        let done = |car: &Car| {
            car.progress.finish_time().is_some()
                || self.time > LAP_LIMIT * (car.progress.laps() + 1) as f32
        };
        self.world.query::<&Car>().with::<&Driver>().iter().all(done)
    }

    /// The cars, the leader first.
    pub fn standings(&self) -> Vec<Car> {
        let mut cars: Vec<_> =
            self.world.query::<&Car>().with::<&Driver>().iter().cloned().collect();
        cars.sort_by_key(|car| car.progress.rank());
        cars
    }
}

impl<R: Subsystem> fmt::Display for Race<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, Car { name, progress, gates, .. }) in (1..).zip(self.standings()) {
            let result = match progress.finish_time() {
                Some(time) => format!("{time:.2} s"),
                None => format!("{:.0} m", progress.distance()),
            };
            let (gates, laps) = (gates.len(), progress.lap_times());
            writeln!(f, "{place}. {name:<8} {result:>8}  {gates} gates  laps {laps:.2?}")?;
        }
        Ok(())
    }
}

fn position(node: Node<'_>) -> Vec3 {
    node.world_transform().translation.into()
}
