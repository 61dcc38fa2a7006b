use std::marker::PhantomData;

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::vector::{ours, theirs};
use super::{Curve, Vector};

/// A view from above that fits a rectangle, without stretching.
///
/// It is Blender's top view on a screen whose y grows downwards: +X is right and +Z is down.
///
/// ```
/// use gltf_components_std::spline::{Curve, Knot, Minimap};
/// use glam::{Vec2, Vec3};
///
/// let road = Curve::open([0.0, 1000.0].map(|x| Knot::new(Vec3::X * x, Vec3::ZERO, Vec3::ZERO)));
/// let map = Minimap::fit([&road], Vec2::new(10.0, 10.0), Vec2::new(250.0, 100.0));
/// assert_eq!(map.outline(&road), [Vec2::new(10.0, 60.0), Vec2::new(260.0, 60.0)]);
/// assert_eq!(map.project(Vec3::new(500.0, 3.0, -40.0)), Vec2::new(135.0, 50.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Minimap<V = Vec3> {
    world_centre: Vec2,
    map_centre: Vec2,
    scale: f32,
    vectors: PhantomData<V>,
}

impl<V: Vector> Minimap<V> {
    /// Centres the curves in the rectangle of `size` whose top left is `corner`, as large as fits.
    pub fn fit<'a>(
        curves: impl IntoIterator<Item = &'a Curve<V>>,
        corner: V::Vec2,
        size: V::Vec2,
    ) -> Self {
        let bounds = curves.into_iter().map(Curve::bounds);
        Self::fit_points(
            bounds.flat_map(|bounds| [bounds.min, bounds.max].map(theirs)),
            corner,
            size,
        )
    }

    /// As [`fit`](Self::fit), for any world positions. One or none are drawn at a scale of 1.
    pub fn fit_points(points: impl IntoIterator<Item = V>, corner: V::Vec2, size: V::Vec2) -> Self {
        let [corner, size] = [corner, size].map(|pair| Vec2::from_array(pair.into()));
        let points =
            points.into_iter().map(|point| ours(point).xz()).filter(|point| point.is_finite());
        let bounds = points.map(|at| (at, at)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (min, max) = bounds.unwrap_or_default();
        // Halves cannot overflow.
        let scales = size / 2.0 / (max / 2.0 - min / 2.0);
        let scale = scales.x.min(scales.y);
        Self {
            world_centre: min / 2.0 + max / 2.0,
            map_centre: corner + size / 2.0,
            scale: if scale.is_finite() { scale } else { 1.0 },
            vectors: PhantomData,
        }
    }

    /// Map units per metre.
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// Where a world position is on the map. It may be outside the rectangle.
    pub fn project(&self, position: V) -> V::Vec2 {
        let from_centre = (ours(position).xz() - self.world_centre) * self.scale;
        (self.map_centre + from_centre).to_array().into()
    }

    /// The line to draw for a curve, true to a quarter of a map unit.
    pub fn outline(&self, curve: &Curve<V>) -> Vec<V::Vec2> {
        curve.polyline(0.25 / self.scale).into_iter().map(|point| self.project(point)).collect()
    }
}
