//! What a collider covers, seen from above. Points here are world `x` and `z`.

use std::collections::{BTreeMap, BTreeSet};

use gltf_components::glam::{Vec2, Vec3Swizzles};
use gltf_components_std::physics::{Geometry, Shape};

/// A triangle whose shadow is thinner than this share of its length is a wall.
const EDGE_ON: f32 = 1e-4;

/// Closed outlines, to be filled by the non-zero rule. One of two points is a thin wall.
pub(super) fn footprint(shape: &Shape) -> Vec<Vec<Vec2>> {
    let points: Vec<Vec2> = shape.points().into_iter().map(Vec3Swizzles::xz).collect();
    match &shape.geometry {
        Geometry::Mesh { triangles, .. } => silhouette(&points, triangles),
        _ => vec![convex_hull(points)],
    }
}

fn turn([a, b, c]: [Vec2; 3]) -> f32 {
    (b - a).perp_dot(c - a)
}

/// Andrew's monotone chain.
fn convex_hull(mut points: Vec<Vec2>) -> Vec<Vec2> {
    points.sort_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull = half_hull(points.iter().copied());
    hull.extend(half_hull(points.iter().rev().copied()));
    hull
}

/// Leaves out its last point, where the other half starts.
fn half_hull(sorted: impl Iterator<Item = Vec2>) -> Vec<Vec2> {
    let mut chain = Vec::new();
    for point in sorted {
        while chain.last_chunk().is_some_and(|&[a, b]| turn([a, b, point]) <= 0.0) {
            chain.pop();
        }
        chain.push(point);
    }
    chain.pop();
    chain
}

/// A point by its bits. An exporter splits vertices at every seam, and this joins them again.
type Corner = [u32; 2];

fn corner(point: Vec2) -> Corner {
    // Adding zero turns -0 into 0.
    (point + 0.0).to_array().map(f32::to_bits)
}

fn point(corner: Corner) -> Vec2 {
    corner.map(f32::from_bits).into()
}

/// The border of the triangles' shadow, with its holes: the hull of a circuit would hide the infield.
fn silhouette(points: &[Vec2], triangles: &[[u32; 3]]) -> Vec<Vec<Vec2>> {
    let mut border: BTreeMap<[Corner; 2], i32> = BTreeMap::new();
    let mut walls = BTreeSet::new();
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| points[index as usize]);
        let (area, size) = (turn([a, b, c]), a.distance_squared(b).max(a.distance_squared(c)));
        for [from, to] in [[a, b], [b, c], [c, a]].map(|edge| edge.map(corner)) {
            let edge = [from.min(to), from.max(to)];
            if area.abs() > EDGE_ON * size {
                // With every triangle turned to face up, neighbours cancel their shared edge.
                *border.entry(edge).or_default() +=
                    if (from < to) == (area > 0.0) { 1 } else { -1 };
            } else if from != to {
                walls.insert(edge);
            }
        }
    }
    let free_walls = walls.into_iter().filter(|edge| !border.contains_key(edge));
    let mut outlines: Vec<Vec<Vec2>> = free_walls.map(|edge| edge.map(point).to_vec()).collect();
    outlines.extend(join(border));
    outlines
}

/// Joins edges, each counted positive from its first corner to its second, into loops.
fn join(border: BTreeMap<[Corner; 2], i32>) -> Vec<Vec<Vec2>> {
    let mut exits: BTreeMap<Corner, Vec<Corner>> = BTreeMap::new();
    for ([a, b], count) in border.into_iter().filter(|&(_, count)| count != 0) {
        let (from, to) = if count > 0 { (a, b) } else { (b, a) };
        exits.entry(from).or_default().extend((0..count.abs()).map(|_| to));
    }
    let mut loops = Vec::new();
    // As many edges leave a corner as enter it, so a walk can only end where it began.
    while let Some((&start, _)) = exits.first_key_value() {
        let (mut outline, mut at) = (Vec::new(), start);
        while let Some(next) = exits.get_mut(&at).and_then(Vec::pop) {
            outline.push(point(at));
            at = next;
            if at == start {
                break;
            }
        }
        if outline.is_empty() {
            exits.remove(&start);
        } else {
            loops.push(outline);
        }
    }
    loops
}
