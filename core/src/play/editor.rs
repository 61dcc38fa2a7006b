//! The file that Blender writes for the game, and its checks.

use std::f32::consts::PI;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::Path;

use glam::{Affine3A, Quat, Vec3};
use serde::Deserialize;
use serde_json::Value;

pub(super) const VERSION: u32 = 1;
/// Far above a request for every object of a large level.
const MOST_BYTES: u64 = 8 << 20;
/// Further out, an `f32` cannot tell one metre from the next.
const FURTHEST: f32 = 1e7;
/// How far above the 3D cursor a camera starts, in metres.
const EYE_HEIGHT: f32 = 1.7;

/// Where Play From Here starts the game, in the level's space. Both transforms face along -Z.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "WrittenStart")]
#[non_exhaustive]
pub struct StartingPlace {
    /// For a player to stand on. It is upright.
    pub feet: Affine3A,
    /// For a camera: the view itself, or at eye height above the 3D cursor.
    pub eye: Affine3A,
}

/// What Blender's viewport shows.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "WrittenView")]
#[non_exhaustive]
pub struct View {
    /// The camera's transform in the level's space. It looks along -Z.
    pub eye: Affine3A,
    /// How much it takes in.
    pub lens: Lens,
}

/// The projection of a [`View`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Things look smaller with distance.
    Perspective {
        /// The angle from the bottom of the picture to its top, in radians.
        yfov: f32,
    },
    /// They do not.
    Orthographic {
        /// The metres from the bottom of the picture to its top.
        height: f32,
    },
}

/// The ids of the holders and collection instances on the way to an object, and then its own.
pub(super) type IdChain = Vec<Value>;

/// Blender's question for Keep.
#[derive(Debug, Deserialize)]
pub(super) struct KeepRequest {
    pub(super) request: u64,
    pub(super) objects: Vec<IdChain>,
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct EditorFile {
    /// Tells one press of Play from the next.
    pub(super) session: String,
    pub(super) start: Option<StartingPlace>,
    pub(super) view: Option<View>,
    pub(super) keep: Option<KeepRequest>,
}

impl EditorFile {
    pub(super) fn read(path: &Path) -> io::Result<Self> {
        let named = |error: io::Error| {
            io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
        };
        Self::parse(path).map_err(named)
    }

    fn parse(path: &Path) -> io::Result<Self> {
        let invalid = |why| Err(io::Error::new(io::ErrorKind::InvalidData, why));
        let status = fs::metadata(path)?;
        if !status.is_file() || status.len() > MOST_BYTES {
            return invalid("it is no file, or is too large");
        }
        let json: Value = serde_json::from_reader(BufReader::new(File::open(path)?))?;
        match json["version"].as_u64() {
            Some(version) if version == u64::from(VERSION) => Ok(Self::deserialize(json)?),
            Some(2..) => invalid("it is from a newer add-on; update gltf-components in the game"),
            _ => invalid("it has no version"),
        }
    }
}

#[derive(Deserialize)]
struct WrittenStart {
    from: StartSource,
    position: Vec3,
    rotation: Quat,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum StartSource {
    Cursor,
    View,
}

#[derive(Deserialize)]
struct WrittenView {
    position: Vec3,
    rotation: Quat,
    yfov: Option<f32>,
    height: Option<f32>,
}

fn checked_place(position: Vec3, rotation: Quat) -> Result<Affine3A, String> {
    if !position.abs().cmple(Vec3::splat(FURTHEST)).all() {
        return Err(format!("the position {position} is over {FURTHEST} m from the origin"));
    }
    if !rotation.length_squared().is_normal() {
        return Err(format!("{rotation} is no rotation"));
    }
    Ok(Affine3A::from_rotation_translation(rotation.normalize(), position))
}

impl TryFrom<WrittenStart> for StartingPlace {
    type Error = String;

    fn try_from(WrittenStart { from, position, rotation }: WrittenStart) -> Result<Self, String> {
        let place = checked_place(position, rotation)?;
        // A view from straight above has no heading in its forward axis, but has one in its right.
        let heading = Quat::from_rotation_y(f32::atan2(-place.x_axis.z, place.x_axis.x));
        let eye = match from {
            StartSource::Cursor => Affine3A::from_translation(Vec3::Y * EYE_HEIGHT) * place,
            StartSource::View => place,
        };
        Ok(Self { feet: Affine3A::from_rotation_translation(heading, position), eye })
    }
}

impl TryFrom<WrittenView> for View {
    type Error = String;

    fn try_from(view: WrittenView) -> Result<Self, String> {
        let lens = match (view.yfov, view.height) {
            (Some(yfov), None) if yfov > 0.0 && yfov < PI => Lens::Perspective { yfov },
            (None, Some(height)) if height > 0.0 && height <= FURTHEST => {
                Lens::Orthographic { height }
            }
            _ => return Err("a view needs a `yfov` between 0 and pi, or a `height` above 0".into()),
        };
        Ok(Self { eye: checked_place(view.position, view.rotation)?, lens })
    }
}
