//! Keeps a convex hull from being flat, which would leave it with no mass.

use glam::Vec3;

/// Nothing solid is thinner than this, in metres. It is twice the overlap that engines tolerate.
pub(super) const MIN_THICKNESS: f32 = 0.002;

/// The same points, spread to the least thickness in each direction in which they have less.
pub(super) fn thickened(mut points: Vec<Vec3>) -> Vec<Vec3> {
    for Extent { axis, min, max } in extents(points.iter().copied()) {
        if max - min < MIN_THICKNESS {
            let spread = |point: &Vec3| {
                let middle = point + axis * (min.midpoint(max) - point.dot(axis));
                [0.5, -0.5].map(|side| middle + axis * (side * MIN_THICKNESS))
            };
            points = points.iter().flat_map(spread).collect();
        }
    }
    points
}

pub(super) fn is_flat(points: &[Vec3], transform: impl Fn(Vec3) -> Vec3) -> bool {
    let flat_in_steps_of = |step| {
        let sample = points.iter().step_by(step).map(|&point| transform(point));
        extents(sample).iter().any(|extent| extent.max - extent.min < MIN_THICKNESS)
    };
    // A few points are nearly always enough to show a volume.
    flat_in_steps_of(points.len() / 8 + 1) && flat_in_steps_of(1)
}

struct Extent {
    axis: Vec3,
    min: f32,
    max: f32,
}

/// The reach of the points along three perpendicular axes, from about the longest to the shortest.
fn extents(points: impl Iterator<Item = Vec3> + Clone) -> [Extent; 3] {
    let first = points.clone().next().unwrap_or_default();
    let longest_across = |axis: Vec3| {
        let offsets = points.clone().map(|point| point - first);
        let across = offsets.map(|offset| offset - axis * offset.dot(axis));
        across.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared())).unwrap_or_default()
    };
    let length = longest_across(Vec3::ZERO).normalize_or(Vec3::X);
    let depth = length.cross(longest_across(length)).normalize_or(length.any_orthonormal_vector());
    [length, depth.cross(length), depth].map(|axis| {
        let along = points.clone().map(|point| point.dot(axis));
        let min = along.clone().fold(f32::INFINITY, f32::min);
        Extent { axis, min, max: along.fold(f32::NEG_INFINITY, f32::max) }
    })
}
