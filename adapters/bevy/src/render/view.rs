//! Blender's view transform, as a table of colours.
//!
//! The table has the steps of the one behind `Tonemapping::BlenderFilmic`, so it can stand in for that.

use bevy::asset::RenderAssetUsages;
use bevy::color::ColorToPacked;
use bevy::image::ImageSampler;
use bevy::math::USizeVec2;
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};

const SIZE: usize = 64;
const MIDDLE_GREY: f32 = 0.18;
/// In stops, the darkest step from middle grey, and each further step.
const DARKEST: f32 = -11.0;
const STEP: f32 = 23.0 / (SIZE - 1) as f32;

/// sRGB colours with an alpha. Red changes fastest, and blue slowest.
pub(super) struct ViewTable(Vec<[u8; 4]>);

impl ViewTable {
    /// Returns `None` unless the image has the table's size, and 8 bits for each channel.
    pub(super) fn new(image: &Image) -> Option<Self> {
        let (colors, _) = image.data.as_ref()?.as_chunks();
        let fits = image.size() == USizeVec2::new(SIZE, SIZE * SIZE).as_uvec2();
        (fits && colors.len() == SIZE.pow(3)).then(|| Self(colors.to_vec()))
    }

    /// Blender's Standard view, which only clips.
    pub(super) fn standard() -> Self {
        let steps: [u8; SIZE] = std::array::from_fn(|step| {
            let value = MIDDLE_GREY * (DARKEST + STEP * step as f32).exp2();
            Srgba::from(LinearRgba::rgb(value, 0.0, 0.0)).to_u8_array()[0]
        });
        let color =
            |at: usize| [steps[at % SIZE], steps[at / SIZE % SIZE], steps[at / SIZE / SIZE], 255];
        Self((0..SIZE.pow(3)).map(color).collect())
    }

    /// The linear colour on the screen, for one in the scene.
    pub(super) fn show(&self, color: Vec3) -> Vec3 {
        let step =
            |value: f32| ((value.max(f32::MIN_POSITIVE) / MIDDLE_GREY).log2() - DARKEST) / STEP;
        let place = color.map(|value| step(value).clamp(0.0, SIZE as f32 - 1.001));
        let (corner, share) = (place.as_usizevec3(), place.fract());
        let entry = |at: usize| {
            let [r, g, b, _] = self.0[at];
            Vec3::new(r.into(), g.into(), b.into())
        };
        let in_row = |at| entry(at).lerp(entry(at + 1), share.x);
        let in_slice = |at| in_row(at).lerp(in_row(at + SIZE), share.y);
        let at = corner.x + SIZE * (corner.y + SIZE * corner.z);
        let shown = in_slice(at).lerp(in_slice(at + SIZE * SIZE), share.z);
        (shown / 255.0).map(Srgba::gamma_function)
    }

    pub(super) fn image(&self) -> Image {
        let size = SIZE as u32;
        let mut image = Image::new(
            Extent3d { width: size, height: size, depth_or_array_layers: size },
            TextureDimension::D3,
            self.0.as_flattened().to_vec(),
            TextureFormat::Rgba8UnormSrgb,
            RenderAssetUsages::default(),
        );
        image.sampler = ImageSampler::linear();
        image
    }
}
