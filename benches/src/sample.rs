//! One timed run. Each is a process of its own, so that it pays for its own page faults.

use std::path::Path;
use std::time::Instant;

use gltf_components::{Level, Limits, Loader, Registry};
use gltf_components_std::{physics::Physics, sound::Sound, spline::Spline};
use serde::{Deserialize, Serialize};

use crate::totals::Totals;
use crate::{Result, baseline};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Pipeline {
    Baseline,
    Level,
    /// As `Level`, in the program that links 500 more components.
    Crowded,
    /// As `Level`, without the second thread.
    OneThread,
    Hecs,
    /// Times only applying the level, with one node edited, to a world that has the original.
    Update,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Sample {
    pub(crate) milliseconds: f64,
    pub(crate) peak_mebibytes: f64,
    pub(crate) totals: Totals,
}

pub(crate) fn take(pipeline: Pipeline, path: &Path) -> Result<Sample> {
    let start = Instant::now();
    match pipeline {
        Pipeline::Baseline => {
            let (mut world, _document) = baseline::load(path)?;
            stop(start, || baseline::totals(&mut world))
        }
        Pipeline::Level | Pipeline::Crowded => {
            let level = load(path)?;
            let sample = stop(start, || level_totals(&level));
            let is_crowded = Registry::linked()?.schemas().len() > 500;
            if is_crowded == (pipeline == Pipeline::Crowded) {
                sample
            } else {
                Err("wrong program".into())
            }
        }
        Pipeline::OneThread => {
            let mut limits = Limits::default();
            limits.threads = 1;
            let level = load_within(path, limits)?;
            stop(start, || level_totals(&level))
        }
        Pipeline::Hecs => {
            let mut world = hecs::World::new();
            let _spawned = load(path)?.spawn(&mut world);
            stop(start, || world_totals(&world))
        }
        Pipeline::Update => {
            let mut world = hecs::World::new();
            let original = load(&crate::levels::original_of(path))?;
            let (mut spawned, edited) = (original.spawn(&mut world), load(path)?);
            // The world then holds the last of the old level, so freeing it is timed too.
            drop(original);
            let start = Instant::now();
            let edits = spawned.update(&mut world, &edited).components().count();
            let sample = stop(start, || world_totals(&world));
            if edits == 1 {
                sample
            } else {
                Err(format!("{edits} components changed, not 1").into())
            }
        }
    }
}

fn load(path: &Path) -> Result<Level> {
    load_within(path, Limits::default())
}

fn load_within(path: &Path, limits: Limits) -> Result<Level> {
    let (root, name) = path.parent().zip(path.file_name()).ok_or("not a file")?;
    Ok(Loader::new(Registry::linked()?, root).limits(limits).load(name)?)
}

fn stop(start: Instant, totals: impl FnOnce() -> Totals) -> Result<Sample> {
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let peak_mebibytes = peak.ok_or("no peak memory")?.trim().parse::<f64>()? / 1024.0;
    Ok(Sample { milliseconds, peak_mebibytes, totals: totals() })
}

fn knots(spline: &Spline) -> usize {
    spline.curves().iter().map(|curve| curve.knots().len()).sum()
}

fn level_totals(level: &Level) -> Totals {
    Totals::new(
        level.nodes().len(),
        level.query::<Physics>().map(|(_, body)| body.mass()),
        level.query::<Sound>().len(),
        level.query::<Spline>().map(|(_, spline)| knots(spline)),
    )
}

fn world_totals(world: &hecs::World) -> Totals {
    Totals::new(
        world.query::<&gltf_components::hecs::Parent>().iter().count(),
        world.query::<&Physics>().iter().map(Physics::mass),
        world.query::<&Sound>().iter().count(),
        world.query::<&Spline>().iter().map(knots),
    )
}
