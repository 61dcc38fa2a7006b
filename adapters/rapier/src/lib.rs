//! Runs the physics components of a level on [rapier](https://rapier.rs).
//!
//! A [`Simulation`] builds bodies and colliders from any number of levels, follows their reloads,
//! and reports touches and ray hits as nodes. It needs no ECS. With one, give it to
//! [`SpawnedLevels::with`](gltf_components::SpawnedLevels::with), which keeps the two together.
//!
//! ```
//! use gltf_components::{Loader, Registry, glam::Affine3A};
//! use gltf_components_rapier::Simulation;
//!
//! let level = Loader::new(Registry::linked()?, "../../tests/data/levels").load("track-4.5.glb")?;
//! let mut simulation = Simulation::new();
//! let track = simulation.spawn(&level, Affine3A::IDENTITY)?;
//! for _ in 0..60 {
//!     for event in simulation.step(1.0 / 60.0).iter().filter(|event| event.started) {
//!         println!("{:?} touch", event.parts);
//!     }
//! }
//! for (node, transform) in simulation.poses(track) {
//!     println!("{node} is at {}", transform.translation);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod events;
mod joint_load;
mod joints;
mod placement;
mod plan;
mod reports;
mod shapes;
mod simulation;
mod spawned;
mod standing;
mod subsystem;

pub use error::SimulationError;
pub use rapier3d;
pub use reports::{ContactEvent, Hit, Part};
pub use simulation::Simulation;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/physics.md")]
struct Manual;
