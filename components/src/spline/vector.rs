//! Curves speak in the game's own vectors, and work in ours.

use std::fmt::Debug;

use glam::{Affine3A, Vec3};

/// The `Vec3` of some version of glam: ours, or with the feature `glam-0_32` that of Bevy 0.19.
///
/// A curve takes and gives the vectors of the transform that placed it, and so do a track and a
/// car on that curve.
pub trait Vector: Copy + Debug + PartialEq + From<[f32; 3]> + Into<[f32; 3]> + 'static {
    /// A point on a map.
    type Vec2: From<[f32; 2]> + Into<[f32; 2]>;
    /// A rotation.
    type Quat;

    /// The rotation whose x, y, z and w these are.
    fn quat(xyzw: [f32; 4]) -> Self::Quat;
}

/// The `Affine3A` of the same version of glam as a [`Vector`].
pub trait Affine: Copy {
    /// What it transforms.
    type Vector: Vector;

    /// Its three axes and its translation.
    fn columns(self) -> [f32; 12];
}

macro_rules! speak {
    ($glam:ident) => {
        impl Vector for $glam::Vec3 {
            type Vec2 = $glam::Vec2;
            type Quat = $glam::Quat;

            fn quat(xyzw: [f32; 4]) -> Self::Quat {
                $glam::Quat::from_array(xyzw)
            }
        }

        impl Affine for $glam::Affine3A {
            type Vector = $glam::Vec3;

            fn columns(self) -> [f32; 12] {
                self.to_cols_array()
            }
        }
    };
}

speak!(glam);
#[cfg(feature = "glam-0_32")]
speak!(glam_0_32);

pub(super) fn ours(vector: impl Vector) -> Vec3 {
    Vec3::from_array(vector.into())
}

pub(super) fn theirs<V: Vector>(vector: Vec3) -> V {
    vector.to_array().into()
}

pub(super) fn our_affine(transform: impl Affine) -> Affine3A {
    Affine3A::from_cols_array(&transform.columns())
}
