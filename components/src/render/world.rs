use glam::Vec3;
use gltf_components::{AssetPath, Color, NodeRef, Property, extras_component};
use serde::{Deserialize, Serialize};

/// The scene's world, view and camera. The add-on writes this from Blender's own settings.
#[extras_component(key = "render_world", on = "scene", icon = "WORLD")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RenderWorld {
    /// The light that comes from every direction. With a sky, this is its average.
    pub color: Color,
    /// The light from each direction, as an equirectangular picture with +X in the middle, +Z to
    /// the right of that and +Y at the top.
    #[extras(extensions = "hdr")]
    pub sky: Option<AssetPath>,
    /// What the camera sees behind the level, if that is not what lights it.
    #[extras(extensions = "hdr")]
    pub backdrop: Option<AssetPath>,
    /// The light of a sun that was taken out of the sky, so that it can cast shadows.
    pub sun: Option<Sun>,
    /// In stops. Each colour is multiplied by 2 to this power, before the view transform.
    #[extras(min = -32.0, max = 32.0)]
    pub exposure: f32,
    /// The name of Blender's view transform, such as AgX.
    pub view: String,
    /// The sRGB colour that the view shows for each linear one, as 64 slices of 64 by 64 pixels.
    /// Red grows to the right, green down a slice, and blue from slice to slice. Step i stands for
    /// 0.18 × 2^(23 i / 63 − 11). Without a table, colours are only clipped.
    #[extras(extensions = "png")]
    pub view_table: Option<AssetPath>,
    /// The scene's camera.
    pub camera: Option<NodeRef>,
}

/// A small, bright part of a sky.
#[derive(Clone, Copy, Debug, PartialEq, Property, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Sun {
    /// The direction towards it.
    pub direction: Vec3,
    /// Its colour times its strength, in watts per square metre.
    pub color: Color,
}

impl Default for RenderWorld {
    fn default() -> Self {
        Self {
            color: Color::rgb(0.0, 0.0, 0.0),
            sky: None,
            backdrop: None,
            sun: None,
            exposure: 0.0,
            view: "Standard".into(),
            view_table: None,
            camera: None,
        }
    }
}

impl Default for Sun {
    fn default() -> Self {
        Self { direction: Vec3::Y, color: Color::WHITE }
    }
}
