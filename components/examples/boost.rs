//! The README's example. Run it from the root of the repository.

use gltf_components::{Loader, NodeRef, Registry, extras_component};
use gltf_components_std as _; // links spline, physics, sound and prefab
use serde::{Deserialize, Serialize};

/// A pad that makes a car faster.
#[extras_component(key = "boost")]
#[derive(Clone, Serialize, Deserialize)]
struct Boost {
    #[extras(default = 10.0, min = 0.0, unit = "m/s")]
    speed: f32,
    until: NodeRef,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let loader = Loader::new(Registry::linked()?, "examples/racing/assets");
    // A load warns of each component that the program lacks, as this one does the race's others.
    let level = loader.ignore_keys(["checkpoint", "circuit", "driver"]).load("race.glb")?;
    for (node, boost) in level.query::<Boost>() {
        println!("{node} adds {} m/s until {}", boost.speed, boost.until);
    }
    Ok(())
}
