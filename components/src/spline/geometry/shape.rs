use std::sync::Arc;

use glam::{Affine3A, DAffine3};
use serde::Serialize;

use super::cubic::Cubic;
use crate::spline::Knot;

/// A curve as it was authored, and where it stands. All else is derived from this.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct AuthoredCurve {
    pub(crate) closed: bool,
    pub(crate) resolution: u32,
    /// Never empty.
    pub(crate) knots: Arc<[Knot]>,
    /// Kept apart from the knots because Blender banks a curve before it transforms it.
    #[serde(skip_serializing_if = "is_identity")]
    pub(crate) transform: Affine3A,
}

fn is_identity(transform: &Affine3A) -> bool {
    *transform == Affine3A::IDENTITY
}

impl AuthoredCurve {
    /// As in Blender, a single knot has no segment even when it is closed.
    pub(crate) fn segment_count(&self) -> usize {
        self.knots.len() - usize::from(!self.closes())
    }

    /// Whether a segment runs from the last knot to the first.
    pub(crate) fn closes(&self) -> bool {
        self.closed && self.knots.len() > 1
    }

    pub(crate) fn ends(&self, segment: usize) -> [&Knot; 2] {
        [&self.knots[segment], self.knots.get(segment + 1).unwrap_or(&self.knots[0])]
    }

    /// A segment in local space. Segment 0 of a single knot is that point.
    pub(crate) fn local(&self, segment: usize) -> Cubic {
        let [from, to] = self.ends(segment);
        let (start, end) = (from.position.as_dvec3(), to.position.as_dvec3());
        if self.knots.len() == 1 {
            return Cubic([start; 4]);
        }
        Cubic([start, start + from.handle_right.as_dvec3(), end + to.handle_left.as_dvec3(), end])
    }

    pub(crate) fn world(&self, segment: usize) -> Cubic {
        self.local(segment).transformed(&self.to_world())
    }

    /// Every segment in world space, and at least one.
    pub(crate) fn world_segments(&self) -> impl Iterator<Item = Cubic> {
        (0..self.segment_count().max(1)).map(|segment| self.world(segment))
    }

    pub(crate) fn to_world(&self) -> DAffine3 {
        self.transform.as_daffine3()
    }
}
