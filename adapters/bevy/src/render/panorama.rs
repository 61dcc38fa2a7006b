//! The light from every direction, as an equirectangular picture.

use std::f32::consts::{PI, TAU};

use bevy::prelude::*;

/// +X is in the middle, +Z to the right of that, and +Y at the top.
pub(super) struct Panorama {
    width: usize,
    height: usize,
    pixels: Vec<Vec3>,
}

impl Panorama {
    /// Returns `None` unless the image has 32-bit floats, as one from a `.hdr` file does.
    pub(super) fn new(image: &Image) -> Option<Self> {
        let (width, height) = (image.width() as usize, image.height() as usize);
        let (numbers, _) = image.data.as_ref()?.as_chunks();
        let pixels = Vec::from_iter(numbers.as_chunks().0.iter().map(|&[r, g, b, _]| {
            Vec3::new(f32::from_le_bytes(r), f32::from_le_bytes(g), f32::from_le_bytes(b))
        }));
        (pixels.len() == width * height && !pixels.is_empty()).then_some(Self {
            width,
            height,
            pixels,
        })
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    /// The light that comes from a direction of length 1.
    pub(super) fn sample(&self, direction: Vec3) -> Vec3 {
        // A whole turn more keeps the number above 0.
        let x = (direction.z.atan2(direction.x) / TAU + 1.5) * self.width as f32 - 0.5;
        let y = (direction.y.clamp(-1.0, 1.0).acos() / PI * self.height as f32 - 0.5).max(0.0);
        let (column, row) = (x as usize, y as usize);
        let along = |row| self.pixel(column, row).lerp(self.pixel(column + 1, row), x.fract());
        along(row).lerp(along(row + 1), y.fract())
    }

    /// Columns wrap round, and rows end at the poles.
    fn pixel(&self, column: usize, row: usize) -> Vec3 {
        self.pixels[row.min(self.height - 1) * self.width + column % self.width]
    }

    /// The same at half the width and height.
    pub(super) fn halved(&self) -> Self {
        let (width, height) = (self.width.div_ceil(2), self.height.div_ceil(2));
        let pixels = (0..width * height).map(|index| {
            let (column, row) = (index % width * 2, index / width * 2);
            let pair = |row| self.pixel(column, row) + self.pixel(column + 1, row);
            (pair(row) + pair(row + 1)) / 4.0
        });
        Self { width, height, pixels: pixels.collect() }
    }
}
