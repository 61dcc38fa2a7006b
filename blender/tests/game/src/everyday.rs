//! Components with the types that games have from elsewhere, and with rules.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZero;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use gltf_components::{AssetPath, NodeRef, Property, extras_component};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Property, Serialize, Deserialize)]
enum Element {
    Fire,
    Ice,
    Acid,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Property)]
    #[extras(flags)]
    struct Sees: u8 {
        const PLAYERS = 1;
        const CARS = 2;
        const BIRDS = 8;
        const GROUND = 3;
    }
}

// These two do what bitflags' own feature does. Turning that on would build rapier a second time.
impl Serialize for Sees {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&std::fmt::from_fn(|f| bitflags::parser::to_writer(self, f)))
    }
}

impl<'de> Deserialize<'de> for Sees {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        bitflags::parser::from_str(&String::deserialize(deserializer)?)
            .map_err(serde::de::Error::custom)
    }
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(try_from = "u8")]
struct Even(u8);

impl TryFrom<u8> for Even {
    type Error = &'static str;

    fn try_from(number: u8) -> Result<Self, Self::Error> {
        if number.is_multiple_of(2) { Ok(Self(number)) } else { Err("it is odd") }
    }
}

#[extras_component(key = "armour")]
#[derive(Clone, Serialize, Deserialize)]
struct Armour(#[extras(default = 100, min = 0)] f32);

#[extras_component(key = "turret")]
#[derive(Clone, Serialize, Deserialize)]
struct Turret {
    #[extras(default = 1.5)]
    reload: Duration,
    #[extras(default = 1.0..5.0, unit = "m")]
    reach: Range<f32>,
    burst: RangeInclusive<u8>,
    #[extras(default)]
    pauses: VecDeque<Duration>,
    #[extras(default)]
    floors: BTreeSet<u8>,
    #[extras(default)]
    hurts: BTreeSet<Element>,
    #[extras(default = Sees::GROUND)]
    sees: Sees,
    #[extras(default)]
    damage: BTreeMap<Element, f32>,
    #[extras(default)]
    drops: BTreeMap<u8, String>,
    spin: NonZero<i8>,
    barrels: Even,
    #[extras(max = 200, unit = "hp")]
    shield: Armour,
    #[extras(default, blender_axes)]
    muzzles: Vec<glam::Vec3>,
    #[extras(blender_axes)]
    rest: Option<mint::Quaternion<f32>>,
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Beam {
    Point,
    Spot {
        #[extras(default = 45)]
        angle: f32,
        aim: Option<NodeRef>,
    },
}

#[derive(Clone, Property, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Flicker {
    Never,
    Every(f32),
}

#[derive(Clone, Property, Serialize, Deserialize)]
struct Power {
    #[extras(default = 60)]
    watts: u16,
}

#[extras_component(key = "torch")]
#[derive(Clone, Serialize, Deserialize)]
struct Torch {
    #[serde(flatten)]
    power: Power,
    #[serde(flatten)]
    beam: Beam,
    #[extras(default = Flicker::Never)]
    flicker: Flicker,
}

#[extras_component(key = "hatch", on = "object", requires = Armour)]
#[derive(Clone, Serialize, Deserialize)]
struct Hatch;

#[extras_component(key = "padlock", requires = Hatch)]
#[derive(Clone, Serialize, Deserialize)]
struct Padlock;

#[extras_component(key = "fog", on = "scene")]
#[derive(Clone, Serialize, Deserialize)]
struct Fog;

#[extras_component(key = "lever")]
#[derive(Clone, Serialize, Deserialize)]
struct Lever {
    #[extras(target = Hatch)]
    opens: Option<NodeRef>,
    #[extras(extensions = ["ogg", "wav"])]
    creak: Option<AssetPath>,
    #[extras(default)]
    springs_back: bool,
    #[extras(default = 2, shown_if(springs_back = true))]
    held_for: Duration,
}

#[extras_component(key = "portal")]
#[derive(Clone, Serialize, Deserialize)]
struct Portal {
    #[extras(other_level)]
    arrival: NodeRef,
}

/// Has all that shapes a panel.
#[extras_component(key = "cannon")]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Cannon {
    #[extras(pick = "faction")]
    side: String,
    #[extras(group = "Aim", unit = "rad", step = 5_f64.to_radians())]
    elevation: f32,
    #[extras(max = 200, soft_min = 10, soft_max = 50, step = 5)]
    shots: u8,
    #[extras(group = "Aim", unit = "rad/s")]
    turn_rate: f32,
    #[extras(group = "Aim", advanced, pick = "faction")]
    spares: Vec<String>,
    #[extras(advanced, min = 0.0, soft_max = 20.0, step = 0.5, unit = "m")]
    distance_at_which_it_opens_fire: f32,
}
