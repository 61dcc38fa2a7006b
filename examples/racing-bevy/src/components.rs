//! The game's own components. Each is one type, and gets its panel in Blender from it.

use bevy::prelude::*;
use gltf_components_bevy::prelude::*;

/// Makes this curve the line that the race follows.
#[level_component(key = "circuit", icon = "TIME", color = "#8c9eff")]
pub(crate) struct Circuit {
    /// The checkpoint on the start line.
    pub(crate) start: NodeRef,
    /// How many laps finish the race.
    #[extras(default = 3, min = 1)]
    pub(crate) laps: u32,
    /// A curve that leaves the race line and rejoins it.
    pub(crate) pit_lane: Option<NodeRef>,
}

/// A gate that cars must pass. Make it a physics sensor too.
#[level_component(key = "checkpoint", icon = "BOOKMARKS", color = "#ff66cc")]
pub(crate) struct Checkpoint {
    /// The gate after this one.
    pub(crate) next: NodeRef,
}

/// A pad that makes a car faster. Make it a physics sensor too.
#[level_component(key = "boost", icon = "FF", color = "#ff9933")]
pub(crate) struct Boost {
    /// What it adds to the car's top speed.
    #[extras(default = 10.0, min = 0.0, unit = "m/s")]
    pub(crate) speed: f32,
    /// The checkpoint at which it wears off.
    pub(crate) until: NodeRef,
}

/// Enters this dynamic body in the race.
#[level_component(key = "driver", icon = "AUTO", color = "#4d94ff")]
pub(crate) struct Driver {
    /// The car's colour.
    #[serde(default)]
    pub(crate) color: Color,
    /// The hardest that it can turn, brake or speed up on tarmac.
    #[extras(default = 14.0, min = 1.0, unit = "m/s²")]
    pub(crate) grip: f32,
    /// Its speed on a straight.
    #[extras(default = 33.0, min = 1.0, unit = "m/s")]
    pub(crate) top_speed: f32,
    /// How far right of the centre line it drives.
    #[extras(default = 0.0, unit = "m")]
    pub(crate) lane: f32,
    /// Whether it takes the pit lane on every lap.
    #[serde(default)]
    pub(crate) pits: bool,
}
