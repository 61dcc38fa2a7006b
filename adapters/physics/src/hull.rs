//! Gets a sound convex hull out of parry.

use glam::{Affine3A, Vec3};

/// Points in the middle of a flat side make parry overlap faces. Pushing the outer points out by
/// this share more leaves those inside.
const SPREAD: f32 = 1e-4;

/// The corners and the faces of a hull.
type Hull = (Vec<Vec3>, Vec<[u32; 3]>);

/// parry takes a wide, thin cloud of points for a flat one. So `find` gets the cloud stretched to
/// fill a cube, which changes nothing about which points are its corners.
///
/// The cloud's oriented bounding box has these `half_extents` in this `frame`.
pub fn robust_hull(
    points: &[Vec3],
    frame: Affine3A,
    half_extents: Vec3,
    find: impl FnOnce(&[Vec3]) -> Option<Hull>,
) -> Option<Hull> {
    let to_frame = frame.matrix3.transpose();
    let in_cube = points.iter().map(|&point| {
        let point = to_frame * (point - Vec3::from(frame.translation)) / half_extents;
        point * (1.0 + SPREAD * point.length_squared())
    });
    let (mut corners, faces) = find(&Vec::from_iter(in_cube))?;
    for corner in &mut corners {
        *corner /= 1.0 + SPREAD * corner.length_squared();
        *corner = frame.transform_point3(*corner * half_extents);
    }
    Some((corners, faces))
}
