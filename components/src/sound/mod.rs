//! Sound emitters, and the bank that maps their events to clips.
//!
//! This is data alone. `gltf-components-kira` plays it, and so can any engine that knows the events.

mod bank;
mod component;

pub use bank::{Bank, BankError, SoundEvent};
pub use component::{DistanceLaw, Sound};
