//! Mipmaps, which Bevy does not make for a PNG or a JPEG. Without them a far texture sparkles.

use std::sync::LazyLock;

use bevy::image::{ImageFilterMode, ImageSampler};
use bevy::prelude::*;
use wgpu_types::TextureFormat;

/// With mipmaps alone, a road that runs into the distance is blurred. This is what GPUs offer.
const ANISOTROPY: u16 = 16;

/// Bevy keeps a PNG of 16 bits in a format that has no sRGB form, or that no material can sample.
pub(super) fn narrow_to_8_bits(image: &mut Image, is_color: bool) {
    let (Some(data), format) = (&mut image.data, &mut image.texture_descriptor.format) else {
        return;
    };
    let channels = match format {
        TextureFormat::R16Uint | TextureFormat::R16Unorm => 1,
        TextureFormat::Rg16Uint | TextureFormat::Rg16Unorm => 2,
        TextureFormat::Rgba16Unorm => 4,
        _ => return,
    };
    let narrow = |value: &[u8; 2]| u16::from_ne_bytes(*value).to_be_bytes()[0];
    let texels = data.as_chunks().0.chunks_exact(channels).map(|texel| match texel {
        [red, green, blue, alpha] => [red, green, blue, alpha].map(narrow),
        [grey, alpha] => [grey, grey, grey, alpha].map(narrow),
        _ => [&texel[0], &texel[0], &texel[0], &[u8::MAX; 2]].map(narrow),
    });
    *data = Vec::from_iter(texels).into_flattened();
    *format = if is_color { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm };
}

/// Adds every level down to one texel, unless the image has its own or is compressed.
pub(super) fn add_mipmaps(image: &mut Image) {
    let (mut size, descriptor) = (image.size().as_usizevec2(), &mut image.texture_descriptor);
    let is_color = descriptor.format == TextureFormat::Rgba8UnormSrgb;
    let is_plain = (is_color || descriptor.format == TextureFormat::Rgba8Unorm)
        && (descriptor.mip_level_count, descriptor.size.depth_or_array_layers) == (1, 1);
    let Some(data) = image.data.as_mut().filter(|_| is_plain) else { return };
    let mut start = 0;
    while size.max_element() > 1 {
        let half = halve(data[start..].as_chunks().0, size.x, size.y, is_color);
        start = data.len();
        data.reserve_exact(4 * half.len());
        data.extend_from_slice(half.as_flattened());
        size = size.map(|side| (side / 2).max(1));
        descriptor.mip_level_count += 1;
    }
    if let ImageSampler::Descriptor(sampler) = &mut image.sampler
        && [sampler.mag_filter, sampler.min_filter, sampler.mipmap_filter]
            == [ImageFilterMode::Linear; 3]
        && sampler.anisotropy_clamp == 1
    {
        sampler.anisotropy_clamp = ANISOTROPY;
    }
}

/// The next level. Each texel is the mean of the two by two that it covers, or of three along a
/// side of odd length.
fn halve(texels: &[[u8; 4]], width: usize, height: usize, is_color: bool) -> Vec<[u8; 4]> {
    let spans = |side: usize| {
        let half = (side / 2).max(1);
        Vec::from_iter((0..half).map(|at| at * side / half..(at + 1) * side / half))
    };
    let (columns, rows) = (spans(width), spans(height));
    let (decode, encode) = if is_color { &*SRGB } else { &*LINEAR };
    let mut half = Vec::with_capacity(columns.len() * rows.len());
    for rows in &rows {
        for columns in &columns {
            let (mut red, mut green, mut blue, mut alpha, mut weights) = (0, 0, 0, 0, 0);
            for row in rows.clone() {
                for &[r, g, b, a] in &texels[row * width + columns.start..row * width + columns.end]
                {
                    // The colour of a clear texel is often black, and would darken a leaf's edge.
                    let weight = if is_color { a as u32 + 1 } else { 1 };
                    red += weight * decode[r as usize];
                    green += weight * decode[g as usize];
                    blue += weight * decode[b as usize];
                    alpha += a as usize;
                    weights += weight;
                }
            }
            let count = rows.len() * columns.len();
            half.push([
                encode[(red / weights) as usize],
                encode[(green / weights) as usize],
                encode[(blue / weights) as usize],
                ((alpha + count / 2) / count) as u8,
            ]);
        }
    }
    half
}

/// From a stored byte to an amount of light in 16 bits, and back. Light is what can be averaged.
type Transfer = (Vec<u32>, Vec<u8>);

static SRGB: LazyLock<Transfer> =
    LazyLock::new(|| transfer(Srgba::gamma_function, Srgba::gamma_function_inverse));
static LINEAR: LazyLock<Transfer> = LazyLock::new(|| transfer(|value| value, |value| value));

fn transfer(decode: fn(f32) -> f32, encode: fn(f32) -> f32) -> Transfer {
    let (byte, light) = (f32::from(u8::MAX), f32::from(u16::MAX));
    let decoded =
        (0..=u8::MAX).map(|value| (decode(f32::from(value) / byte) * light).round() as u32);
    let encoded =
        (0..=u16::MAX).map(|value| (encode(f32::from(value) / light) * byte).round() as u8);
    (decoded.collect(), encoded.collect())
}
