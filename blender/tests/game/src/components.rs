//! Components that the add-on has never heard of, in every layout and with every kind of field.

use std::collections::BTreeMap;

use gltf_components::glam::{Quat, Vec2, Vec3, Vec4};
use gltf_components::{AssetPath, Color, NodeRef, Property, extras_component};
use serde::{Deserialize, Serialize};

/// Pushes a car forward.
#[extras_component(key = "boost", flag)]
#[derive(Clone, Serialize, Deserialize)]
struct Boost {
    /// The speed that it adds.
    #[extras(default = 10.0, min = 0.0, unit = "m/s")]
    boost_speed: f32,
}

/// A gate that cars pass in order.
#[extras_component(key = "checkpoint")]
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    order: u32,
    pub(crate) next: Option<NodeRef>,
}

#[extras_component(key = "secret")]
#[derive(Clone, Serialize, Deserialize)]
struct Secret;

#[extras_component(key = "health")]
#[derive(Clone, Serialize, Deserialize)]
struct Health(f32);

#[extras_component(key = "team")]
#[derive(Clone, Serialize, Deserialize)]
enum Team {
    Red,
    Blue,
}

#[extras_component(key = "weather")]
#[derive(Clone, Serialize, Deserialize)]
struct Weather {
    #[extras(default, min = 0.0, max = 1.0)]
    rain: f32,
    sun: Option<NodeRef>,
}

/// Sends waves of enemies.
#[extras_component(key = "spawner")]
#[derive(Clone, Serialize, Deserialize)]
struct Spawner {
    #[extras(default = true)]
    active: bool,
    #[extras(default = 1, min = -5, max = 5)]
    level: i8,
    /// How far from the object enemies appear.
    #[extras(default = 2.0, min = 0.0, max = 50.0, unit = "m")]
    radius: f32,
    #[extras(default)]
    tint: Color,
    guard: Option<NodeRef>,
    jingle: Option<AssetPath>,
    #[extras(unit = "s")]
    cooldown: Option<f32>,
    #[extras(default)]
    trigger: Trigger,
    #[extras(default)]
    waves: Vec<Wave>,
}

#[derive(Clone, Default, Property, Serialize, Deserialize)]
enum Trigger {
    #[default]
    Start,
    Near {
        target: NodeRef,
        #[extras(default = 5.0, unit = "m")]
        distance: f32,
    },
    After(f32),
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Wave {
    #[extras(default = 3)]
    count: u16,
    at: Option<NodeRef>,
    #[extras(default)]
    loot: Vec<String>,
}

/// The kinds of field that are left. None has a default, so the add-on must write them all.
#[extras_component(key = "oddments")]
#[derive(Clone, Serialize, Deserialize)]
struct Oddments {
    seed: u64,
    title: String,
    #[extras(unit = "rad")]
    angle: f64,
    uv: Vec2,
    wind: Vec3,
    #[extras(blender_axes)]
    muzzle: Vec3,
    plane: Vec4,
    turn: Quat,
    #[extras(blender_axes)]
    aim: Quat,
    grid: Vec<Vec<u8>>,
    gears: [u8; 3],
    pair: (String, bool),
    prices: BTreeMap<String, u32>,
    range: Range,
    #[extras(opaque)]
    extra: serde_json::Value,
    dialogue: Option<Dialogue>,
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Range {
    low: f32,
    high: f32,
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Dialogue {
    line: String,
    replies: Vec<Dialogue>,
}

/// Has every figure that the viewport can draw.
#[extras_component(key = "sentry", icon = "HIDE_OFF", color = "#ff8000")]
#[derive(Clone, Serialize, Deserialize)]
struct Sentry {
    #[extras(default = 4.0, draw = "radius")]
    sight: f32,
    #[extras(draw = "box")]
    zone: Option<[f32; 3]>,
    #[extras(default, blender_axes, draw = "point")]
    posts: Vec<Vec3>,
    #[extras(draw = "direction")]
    gaze: Option<Vec3>,
    #[extras(default, blender_axes, draw = "path")]
    beat: Vec<Vec3>,
    #[extras(default, draw = "path")]
    route: Vec<NodeRef>,
}

#[extras_component(key = "aura", icon = "NO_SUCH_ICON", draw = "radius")]
#[derive(Clone, Serialize, Deserialize)]
struct Aura(f32);
