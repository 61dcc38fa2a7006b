//! What an editor draws for a value. None of this changes how a level loads.

use serde::{Deserialize, Serialize};

/// What Blender's viewport draws for a field that has `#[extras(draw = "...")]`.
///
/// On an `Option`, a list or a map, any figure but a path is drawn for each value inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Figure {
    /// A sphere round the object. The number is in metres, whatever the object's scale.
    Radius,
    /// A box round the object's origin. The vector is its full size, in the object's space.
    Box,
    /// A cross at a point in the object's space.
    Point,
    /// An arrow from the object's origin, as long as the vector, in the object's space.
    Direction,
    /// Arrows along a list of points in the object's space, or of references.
    Path,
    /// A figure in the manifest of a later release.
    #[serde(other)]
    Unknown,
}
