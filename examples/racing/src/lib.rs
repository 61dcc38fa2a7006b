//! A race on a level made in Blender: the level gives the road, the rules and the cars.

mod car;
pub mod components;
mod race;
mod replay;
mod soundtrack;
mod track;

pub use car::Car;
pub use race::Race;
pub use replay::Replay;
pub use soundtrack::Soundtrack;

/// The folder of the exported level.
pub const ASSETS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/assets");

/// The seconds in a step.
pub const STEP: f32 = 1.0 / 60.0;

/// Any error will do for a game this small.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
