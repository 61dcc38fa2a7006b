//! Curves, tracks and races, through the public API.

mod banking;
mod branches;
mod curve;
mod excursions;
mod guidance;
mod loading;
mod minimap;
mod nearest;
mod race;
mod reload;
mod shapes;
mod track;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use serde::de::DeserializeOwned;

fn data(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data").join(path)
}

fn read_json<T: DeserializeOwned>(path: &str) -> T {
    serde_json::from_slice(&std::fs::read(data(path)).unwrap()).unwrap()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

#[track_caller]
fn assert_near(got: f32, expected: f32, tolerance: f32) {
    assert!((got - expected).abs() <= tolerance, "{got} is not within {tolerance} of {expected}");
}

#[track_caller]
fn assert_at(got: glam::Vec3, expected: glam::Vec3, tolerance: f32) {
    assert!(got.distance(expected) <= tolerance, "{got} is not within {tolerance} of {expected}");
}
