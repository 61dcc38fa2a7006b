//! The cubemaps that Bevy lights a level with, and draws behind it.
//!
//! Bevy can blur a cubemap by itself, but only in a compute shader, which WebGL 2 lacks.

use std::f32::consts::{PI, TAU};
use std::iter;

use bevy::asset::RenderAssetUsages;
use bevy::image::ImageSampler;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};

use super::panorama::Panorama;

/// A face of the map that mirrors show. Each rougher level has half the size, down to 4.
const SPECULAR_SIZE: u32 = 128;
const SPECULAR_LEVELS: u32 = 6;
const DIFFUSE_SIZE: u32 = 8;
/// Few samples are enough, since each reads a panorama as blurred as the gaps between them.
const SPECULAR_SAMPLES: usize = 32;
const DIFFUSE_SAMPLES: usize = 512;

/// A cubemap with the colour of each direction.
pub(super) fn from_fn(size: u32, color: impl Fn(Vec3) -> Vec3) -> Image {
    with_levels(size, 1, |direction, _| color(direction))
}

/// The diffuse and the specular map of an `EnvironmentMapLight`.
pub(super) fn lighting(sky: &Panorama) -> [Image; 2] {
    let halve = |it: &Panorama| (it.width() > 8).then(|| it.halved());
    let smaller = Vec::from_iter(iter::successors(halve(sky), halve));
    let pyramid = Vec::from_iter(iter::once(sky).chain(&smaller));

    // At full roughness the lobe is a cosine, which is what a matt surface gathers.
    let matt = Lobe::new(1.0, DIFFUSE_SAMPLES, &pyramid);
    let lobes = Vec::from_iter((1..SPECULAR_LEVELS).map(|level| {
        Lobe::new(level as f32 / (SPECULAR_LEVELS - 1) as f32, SPECULAR_SAMPLES, &pyramid)
    }));
    let sharp = with_pixels_of(&pyramid, 4.0 * PI / (6 * SPECULAR_SIZE.pow(2)) as f32);
    let specular = with_levels(SPECULAR_SIZE, SPECULAR_LEVELS, |direction, level| match level {
        0 => sharp.sample(direction),
        _ => lobes[level as usize - 1].gather(direction),
    });
    [from_fn(DIFFUSE_SIZE, |direction| matt.gather(direction)), specular]
}

/// The smallest panorama whose pixels cover no more than this solid angle.
fn with_pixels_of<'a>(pyramid: &[&'a Panorama], solid_angle: f32) -> &'a Panorama {
    let is_fine = |it: &&&Panorama| (TAU / it.width() as f32).powi(2) <= solid_angle;
    pyramid.iter().rfind(is_fine).unwrap_or(&pyramid[0])
}

/// The directions that a GGX surface reflects when it is seen head-on, along +Z.
struct Lobe<'a>(Vec<(Vec3, &'a Panorama)>);

impl<'a> Lobe<'a> {
    fn new(perceptual_roughness: f32, count: usize, pyramid: &[&'a Panorama]) -> Self {
        let alpha_squared = perceptual_roughness.powi(4);
        let golden_angle = PI * (3.0 - 5_f32.sqrt());
        let samples = (0..count).filter_map(|index| {
            let share = (index as f32 + 0.5) / count as f32;
            // Of the angle between a facet and the surface.
            let cos_squared = (1.0 - share) / (1.0 + (alpha_squared - 1.0) * share);
            let z = 2.0 * cos_squared - 1.0;
            let across = Vec2::from_angle(index as f32 * golden_angle) * (1.0 - z * z).sqrt();
            let facets = alpha_squared / (PI * (cos_squared * (alpha_squared - 1.0) + 1.0).powi(2));
            let solid_angle = 4.0 / (facets * count as f32);
            (z > 0.0).then(|| (across.extend(z), with_pixels_of(pyramid, solid_angle)))
        });
        Self(samples.collect())
    }

    fn gather(&self, normal: Vec3) -> Vec3 {
        let (x, y) = normal.any_orthonormal_pair();
        let basis = Mat3::from_cols(x, y, normal);
        let light = self.0.iter().map(|&(ray, sky)| sky.sample(basis * ray) * ray.z);
        light.sum::<Vec3>() / self.0.iter().map(|(ray, _)| ray.z).sum::<f32>()
    }
}

fn with_levels(size: u32, levels: u32, color: impl Fn(Vec3, u32) -> Vec3) -> Image {
    let mut data = Vec::new();
    for face in 0..6 {
        for level in 0..levels {
            let size = size >> level;
            let centre = |index: u32| (2 * index + 1) as f32 / size as f32 - 1.0;
            for index in 0..size * size {
                let direction = direction(face, centre(index % size), centre(index / size));
                data.extend(rgb9e5(color(direction, level)).to_le_bytes());
            }
        }
    }
    let mut image = Image::new_uninit(
        Extent3d { width: size, height: size, depth_or_array_layers: 6 },
        TextureDimension::D2,
        TextureFormat::Rgb9e5Ufloat,
        RenderAssetUsages::RENDER_WORLD,
    );
    image.data = Some(data);
    image.sampler = ImageSampler::linear();
    image.texture_descriptor.mip_level_count = levels;
    image.texture_view_descriptor =
        Some(TextureViewDescriptor { dimension: Some(TextureViewDimension::Cube), ..default() });
    image
}

/// Where a point of a face lies in the world. Bevy negates Z when it reads a cubemap.
fn direction(face: u32, right: f32, down: f32) -> Vec3 {
    let (x, y, z) = match face {
        0 => (1.0, -down, -right),
        1 => (-1.0, -down, right),
        2 => (right, 1.0, down),
        3 => (right, -1.0, -down),
        4 => (right, -down, 1.0),
        _ => (-right, -down, -1.0),
    };
    Vec3::new(x, y, -z).normalize()
}

/// Three numbers of 9 bits with one exponent, which every GPU can filter.
fn rgb9e5(color: Vec3) -> u32 {
    let exponent = (color.max_element().log2().floor() + 16.0).clamp(0.0, 31.0);
    let [r, g, b] =
        (color * (24.0 - exponent).exp2()).to_array().map(|it| (it.round() as u32).min(511));
    (exponent as u32) << 27 | b << 18 | g << 9 | r
}
