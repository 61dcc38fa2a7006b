//! Makes a triangle mesh that bodies slide on without tripping over its edges.
//!
//! parry lets a contact tilt from a triangle's normal by as much as the mesh bends at an edge. But
//! it goes by the edge that faces the contact most, not the one that was touched. So on a road with
//! thickness or walls, a flat edge borrows the right angle beside it and throws a body into the air.
//! And it allows any tilt on a triangle without area, or next to a flipped one.

use std::sync::Arc;

use glam::Vec3;
use rapier3d::prelude::{SharedShape, TriMesh, TriMeshFlags};

/// The cosine of a bend that is too sharp to lend to a flat edge: 40°.
const SHARP: f32 = 0.766;

/// For each triangle of a collider, which of its node's triangles it came from.
pub(crate) type Sources = Arc<[u32]>;

pub(crate) fn smooth(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Option<(SharedShape, Sources)> {
    let placed = triangles.iter().map(|triangle| triangle.map(|at| vertices[at as usize]));
    let keeps_all = !placed.clone().any(has_area);
    let kept = (0..).zip(placed).filter(|&(_, triangle)| keeps_all || has_area(triangle));
    let (mut sources, placed): (Vec<u32>, Vec<_>) = kept.unzip();

    let points = placed.into_flattened();
    let mut seams = Seams::new(&points);
    let face = |face| [0, 1, 2].map(|corner| seams.vertex(3 * face + corner) as u32);
    let mut faces: Vec<_> = (0..sources.len()).map(face).collect();
    // A ball would pass between the two faces of a ridge, so a triangle without area lies along it.
    for edge in seams.ridges {
        let [from, to] = [edge, next(edge)].map(|corner| faces.as_flattened()[corner]);
        faces.push([from, to, to]);
        sources.push(sources[edge / 3]);
    }
    Some((SharedShape::new(unmerged(&points, faces)?), sources.into()))
}

/// How triangles are joined. Corner `3n + k` is of triangle `n`, and names the edge that leaves it.
struct Seams {
    /// Each corner leads, through others, to the one that stands for their vertex.
    joined: Vec<usize>,
    /// Each sharp edge that sticks out.
    ridges: Vec<usize>,
}

impl Seams {
    /// Joins two triangles that are wound alike and bend gently. At other edges no contact tilts.
    fn new(points: &[Vec3]) -> Self {
        let mut edges: Vec<usize> = (0..points.len()).collect();
        let mut seams = Self { joined: edges.clone(), ridges: Vec::new() };
        // Adding zero turns -0 into 0.
        let bits = |corner: usize| (points[corner] + 0.0).to_array().map(f32::to_bits);
        let line = |edge| (bits(edge).min(bits(next(edge))), bits(edge).max(bits(next(edge))));
        edges.sort_by_cached_key(|&edge| line(edge));
        for shared in edges.chunk_by(|&a, &b| line(a) == line(b)) {
            if let &[edge, twin] = shared
                && points[edge] == points[next(twin)]
            {
                seams.meet(edge, twin, points);
            }
        }
        seams
    }

    fn meet(&mut self, edge: usize, twin: usize, points: &[Vec3]) {
        let legs =
            |corner| [next(corner), next(next(corner))].map(|to| points[to] - points[corner]);
        let [normal, other] = [edge, twin].map(legs).map(|[a, b]| a.cross(b).normalize_or_zero());
        if normal.dot(other) > SHARP {
            self.join(edge, next(twin));
            self.join(next(edge), twin);
        } else if normal.dot(legs(twin)[1]) < 0.0 {
            self.ridges.push(edge);
        }
    }

    fn vertex(&mut self, mut corner: usize) -> usize {
        while self.joined[corner] != corner {
            self.joined[corner] = self.joined[self.joined[corner]];
            corner = self.joined[corner];
        }
        corner
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.vertex(a), self.vertex(b));
        self.joined[a] = b;
    }
}

fn next(corner: usize) -> usize {
    corner - corner % 3 + (corner + 1) % 3
}

/// Whether it is wider than rounding alone could make it.
fn has_area([a, b, c]: [Vec3; 3]) -> bool {
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    (b - a).cross(c - a).length() > 4.0 * f32::EPSILON * (a.length() + longest) * longest
}

/// The flag also merges equal vertices, so while it is set each stands at a place that is its index.
/// Its one-sided form would let bodies through any face whose normal the artist left flipped.
fn unmerged(points: &[Vec3], faces: Vec<[u32; 3]>) -> Option<TriMesh> {
    let mut mesh = TriMesh::new(points.to_vec(), faces).ok()?;
    let spelt = |index: usize| Vec3::new((index >> 16) as f32, (index & 0xFFFF) as f32, 0.0);
    mesh.set_vertices(&Vec::from_iter((0..points.len()).map(spelt)));
    mesh.set_flags(TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED).ok()?;
    mesh.update_vertices(|vertices| {
        vertices.iter_mut().for_each(|at| *at = points[(at.x as usize) << 16 | at.y as usize]);
    });
    Some(mesh)
}
