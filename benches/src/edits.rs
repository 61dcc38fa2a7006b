//! Editing every node of a level in one request, at two sizes.

use std::time::Instant;

use gltf_components::{Edits, Loader, Memory, Registry};
use gltf_components_std::physics::Physics;
use serde_json::json;

use crate::Result;

/// The least milliseconds of a thousand edits, and of a hundred.
pub(crate) fn measure(rounds: usize) -> Result<[f64; 2]> {
    let mut best = [f64::INFINITY; 2];
    for _ in 0..rounds {
        for (count, best) in [1000, 100].into_iter().zip(&mut best) {
            *best = best.min(sample(count)?);
        }
    }
    Ok(best)
}

fn sample(count: u32) -> Result<f64> {
    let names = Vec::from_iter((0..count).map(|number| format!("Crate.{number}")));
    let body = json!({"physics": true, "body_type": "DYNAMIC", "physics_size": [1, 1, 1]});
    let nodes = Vec::from_iter(names.iter().map(|name| json!({"name": name, "extras": body})));
    let file = json!({"asset": {"version": "2.0"}, "nodes": nodes}).to_string();
    let loader = Loader::with_source(Registry::linked()?, Memory::new().with("level", file));
    let level = loader.load("level")?;

    let start = Instant::now();
    let numbered = names.iter().zip(1_u32..);
    let edits = numbered.fold(Edits::new(), |edits, (name, mass)| edits.set(name, "mass", mass));
    let edited = loader.request(&level).edit(&edits).load()?;
    let milliseconds = start.elapsed().as_secs_f64() * 1e3;

    let expected = f64::from(count * (count + 1) / 2);
    let found: f64 = edited.query::<Physics>().map(|(_, body)| f64::from(body.mass())).sum();
    if found == expected {
        Ok(milliseconds)
    } else {
        Err(format!("a mass of {found}, not {expected}").into())
    }
}
