//! Makes a triangle mesh that bodies slide on without tripping over its edges.
//!
//! parry lets a contact tilt from a triangle's normal by as much as the mesh bends at an edge. But
//! it goes by the edge that faces the contact most, not the one that was touched. So on a road with
//! thickness or walls, a flat edge borrows the right angle beside it and throws a body into the air.
//! And it allows any tilt on a triangle without area, or next to a flipped one.

use std::sync::Arc;

use glam::Vec3;

/// The cosine of a bend that is too sharp to lend to a flat edge: 40°.
const SHARP_BEND_COSINE: f32 = 0.766;

/// For each triangle of a collider, which of its node's triangles it came from.
pub type SourceTriangles = Arc<[u32]>;

/// A mesh whose triangles share a vertex only where a contact may tilt from one to the other.
/// parry must be kept from merging the vertices that are in the same place.
#[derive(Debug)]
pub struct SmoothMesh {
    /// The vertices. Some are in no face.
    pub points: Vec<Vec3>,
    /// The triangles.
    pub faces: Vec<[u32; 3]>,
    /// For each of `faces`, the triangle of the node's mesh that it came from.
    pub source_triangles: Vec<u32>,
}

impl SmoothMesh {
    pub(crate) fn new(vertices: &[Vec3], triangles: &[[u32; 3]]) -> Self {
        let corner_points =
            triangles.iter().map(|triangle| triangle.map(|at| vertices[at as usize]));
        let none_has_area = !corner_points.clone().any(has_area);
        let kept =
            (0..).zip(corner_points).filter(|&(_, triangle)| none_has_area || has_area(triangle));
        let (mut source_triangles, corner_points): (Vec<u32>, Vec<_>) = kept.unzip();

        let points = corner_points.into_flattened();
        let mut topology = MeshTopology::new(&points);
        let face = |face| [0, 1, 2].map(|corner| topology.vertex(3 * face + corner) as u32);
        let mut faces: Vec<_> = (0..source_triangles.len()).map(face).collect();
        // A ball would pass between the two faces of a ridge, so a triangle without area lies along it.
        for edge in topology.ridges {
            let [from, to] = [edge, next_corner(edge)].map(|corner| faces.as_flattened()[corner]);
            faces.push([from, to, to]);
            source_triangles.push(source_triangles[edge / 3]);
        }
        Self { points, faces, source_triangles }
    }
}

/// Which triangles share vertices. Corner `3n + k` is corner `k` of triangle `n`, and the same
/// number names the edge that starts there.
struct MeshTopology {
    /// A union-find forest over the corners. The root of a corner stands for its vertex.
    parents: Vec<usize>,
    /// Each sharp edge that sticks out.
    ridges: Vec<usize>,
}

impl MeshTopology {
    /// Joins two triangles that are wound alike and bend gently. At other edges no contact tilts.
    fn new(points: &[Vec3]) -> Self {
        let mut edges: Vec<usize> = (0..points.len()).collect();
        let mut topology = Self { parents: edges.clone(), ridges: Vec::new() };
        // Adding zero turns -0 into 0.
        let bits = |corner: usize| (points[corner] + 0.0).to_array().map(f32::to_bits);
        let end_points = |edge| {
            (bits(edge).min(bits(next_corner(edge))), bits(edge).max(bits(next_corner(edge))))
        };
        edges.sort_by_cached_key(|&edge| end_points(edge));
        for shared in edges.chunk_by(|&a, &b| end_points(a) == end_points(b)) {
            if let &[edge, twin] = shared
                && points[edge] == points[next_corner(twin)]
            {
                topology.connect_edge(edge, twin, points);
            }
        }
        topology
    }

    /// Joins the two triangles of an edge, or records the edge as a ridge if it is sharp and
    /// convex.
    fn connect_edge(&mut self, edge: usize, twin: usize, points: &[Vec3]) {
        let sides = |corner| {
            [next_corner(corner), next_corner(next_corner(corner))]
                .map(|to| points[to] - points[corner])
        };
        let [normal, other] = [edge, twin].map(sides).map(|[a, b]| a.cross(b).normalize_or_zero());
        if normal.dot(other) > SHARP_BEND_COSINE {
            self.join(edge, next_corner(twin));
            self.join(next_corner(edge), twin);
        } else if normal.dot(sides(twin)[1]) < 0.0 {
            self.ridges.push(edge);
        }
    }

    fn vertex(&mut self, mut corner: usize) -> usize {
        while self.parents[corner] != corner {
            self.parents[corner] = self.parents[self.parents[corner]];
            corner = self.parents[corner];
        }
        corner
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.vertex(a), self.vertex(b));
        self.parents[a] = b;
    }
}

fn next_corner(corner: usize) -> usize {
    corner - corner % 3 + (corner + 1) % 3
}

/// Whether a triangle is wider than rounding alone could make it.
fn has_area([a, b, c]: [Vec3; 3]) -> bool {
    let longest = a.distance(b).max(b.distance(c)).max(c.distance(a));
    (b - a).cross(c - a).length() > 4.0 * f32::EPSILON * (a.length() + longest) * longest
}
