//! The game's own components. Each gets its panel in Blender from what is written here.

use gltf_components::{Color, NodeRef, extras_component};
use serde::{Deserialize, Serialize};

/// Makes this curve the line that the race follows.
#[extras_component(key = "circuit", icon = "TIME", color = "#8c9eff")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Circuit {
    /// The checkpoint on the start line.
    pub start: NodeRef,
    /// How many laps finish the race.
    #[extras(default = 3, min = 1)]
    pub laps: u32,
    /// A curve that leaves the race line and rejoins it.
    pub pit_lane: Option<NodeRef>,
}

/// A gate that cars must pass. Make it a physics sensor too.
#[extras_component(key = "checkpoint", icon = "BOOKMARKS", color = "#ff66cc")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    /// The gate after this one.
    pub next: NodeRef,
}

/// A pad that makes a car faster. Make it a physics sensor too.
#[extras_component(key = "boost", icon = "FF", color = "#ff9933")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Boost {
    /// What it adds to the car's top speed.
    #[extras(default = 10.0, min = 0.0, unit = "m/s")]
    pub speed: f32,
    /// The checkpoint at which it wears off.
    pub until: NodeRef,
}

/// Enters this dynamic body in the race.
#[extras_component(key = "driver", icon = "AUTO", color = "#4d94ff")]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Driver {
    /// The car's colour on the minimap.
    #[serde(default)]
    pub color: Color,
    /// The hardest that it can turn, brake or speed up on tarmac.
    #[extras(default = 14.0, min = 1.0, unit = "m/s²")]
    pub grip: f32,
    /// Its speed on a straight.
    #[extras(default = 33.0, min = 1.0, unit = "m/s")]
    pub top_speed: f32,
    /// How far right of the centre line it drives.
    #[extras(default = 0.0, unit = "m")]
    pub lane: f32,
    /// Whether it takes the pit lane on every lap.
    #[serde(default)]
    pub pits: bool,
}
