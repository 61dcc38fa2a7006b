//! One level, kept in step in three places: hecs, rapier and the track.

use std::fmt;

use gltf_components::glam::{Affine3A, Vec3};
use gltf_components::{Changes, Level, Node, Spawned};
use gltf_components_rapier::{Event, InstanceHandle, Part, Simulation};
use gltf_components_std::spline::{Progress, Spline, Track};
use hecs::{Entity, World};

use crate::components::{Boost, Checkpoint, Circuit, Driver};
use crate::{Car, Result};

/// The seconds in a step.
pub const STEP: f32 = 1.0 / 60.0;
/// The seconds allowed for a lap, so that a race with a stuck car still ends.
const LAP_LIMIT: f32 = 120.0;

/// A race in progress. It displays as its standings.
pub struct Race {
    /// An entity for each node of the level.
    pub world: World,
    /// Which entity that is, and the level itself.
    pub spawned: Spawned<Entity>,
    /// The race line, with its start and checkpoints.
    pub track: Track,
    /// Seconds since the start.
    pub time: f32,
    simulation: Simulation,
    physics: InstanceHandle,
}

impl Race {
    /// Puts the cars on the grid.
    pub fn new(level: &Level) -> Result<Self> {
        let (mut world, mut simulation) = (World::new(), Simulation::new());
        let spawned = level.spawn(&mut world);
        let physics = simulation.spawn(level, Affine3A::IDENTITY)?;
        let mut race =
            Self { world, spawned, track: track(level)?, time: 0.0, simulation, physics };
        race.enter_cars();
        Ok(race)
    }

    /// Takes a new export while the cars drive on. After an error nothing has changed.
    pub fn reload(&mut self, level: &Level) -> Result<Changes> {
        let track = track(level)?;
        self.simulation.update(self.physics, level)?;
        let changes = self.spawned.update(&mut self.world, level);
        self.track = track;
        self.enter_cars();
        Ok(changes)
    }

    fn enter_cars(&mut self) {
        for (node, entity) in
            self.spawned.entities().filter(|(node, _)| node.get::<Driver>().is_some())
        {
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

    /// Advances by one [`STEP`], and returns the touches that began and ended.
    pub fn step(&mut self) -> Vec<Event> {
        for (entity, driver, car) in self.world.query_mut::<(Entity, &Driver, &mut Car)>() {
            let node = self.spawned.node(entity);
            if let Some(body) = node.and_then(|node| self.simulation.body(self.physics, node.key()))
            {
                car.follow(&mut self.simulation.world_mut().bodies[body]);
                car.drive(driver, &mut self.simulation, body);
            }
        }
        let events = self.simulation.step(STEP);
        self.simulation.write_poses(self.physics, &self.spawned, &mut self.world);
        for event in events.iter().filter(|event| event.started) {
            if let Some((car, _, other)) = event.with::<Driver>() {
                self.touch(car, other);
            }
        }
        self.time += STEP;
        events
    }

    fn touch(&mut self, car: &Part, other: &Part) -> Option<()> {
        let (entity, other) = (self.spawned.entity(car.node()?.key())?, other.node()?);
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

impl fmt::Display for Race {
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

/// The race line, with the checkpoints in the order of their references.
fn track(level: &Level) -> Result<Track> {
    let (line, circuit) = level.query::<Circuit>().next().ok_or("no object has a circuit")?;
    let curve = line.get::<Spline>().and_then(|s| s.transformed(line.world_transform()).next());
    let curve = curve.ok_or(format!("{line} has a circuit, but is not a curve"))?;
    let (mut gates, mut next) = (Vec::new(), &circuit.start);
    while let Some(gate) = level.resolve(next).filter(|gate| !gates.contains(gate)) {
        next = &gate.get::<Checkpoint>().ok_or(format!("{gate} is not a checkpoint"))?.next;
        gates.push(gate);
    }
    let track = Track::builder(curve).start(position(gates[0])).laps(circuit.laps);
    Ok(track.checkpoints(gates.into_iter().map(position)).build()?)
}

fn position(node: Node<'_>) -> Vec3 {
    node.world_transform().translation.into()
}
