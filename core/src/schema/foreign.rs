//! The schemas of vectors, rotations and colours. A feature turns on those of each other crate.

use super::bounds::{Numeric, Spatial};
use super::describe::vector;
use super::impls::{describe, double};
use super::property::Property;
use super::types::{Float, Type};

/// Every version of glam, and mint, serialise a vector or a rotation as a list of numbers.
macro_rules! vectors {
    (
        $vec2:ty, $vec3:ty, $vec4:ty, $quat:ty; $dvec2:ty, $dvec3:ty, $dvec4:ty, $dquat:ty;
        $($whole:ty: $array:ty),*
    ) => {
        describe!($vec2: Numeric => vector(2, Float::default()));
        describe!($vec3: Numeric: Spatial => vector(3, Float::default()));
        describe!($vec4: Numeric => vector(4, Float::default()));
        describe!($dvec2: Numeric => vector(2, double()));
        describe!($dvec3: Numeric: Spatial => vector(3, double()));
        describe!($dvec4: Numeric => vector(4, double()));
        describe!($quat, $dquat: Spatial => Type::Quaternion { blender_axes: false });
        $(describe!($whole: Numeric => <$array>::schema());)*
    };
}

macro_rules! glam {
    ($($(#[$cfg:meta])? $glam:ident),*) => {$(
        $(#[$cfg])?
        const _: () = {
            use $glam::*;
            vectors! {
                Vec2, Vec3, Vec4, Quat; DVec2, DVec3, DVec4, DQuat;
                IVec2: [i32; 2], IVec3: [i32; 3], IVec4: [i32; 4],
                UVec2: [u32; 2], UVec3: [u32; 3], UVec4: [u32; 4]
            }
            describe!(Vec3A: Numeric: Spatial => Vec3::schema());
        };
    )*};
}

glam! {
    glam,
    #[cfg(feature = "glam-0_27")] glam_0_27,
    #[cfg(feature = "glam-0_29")] glam_0_29,
    #[cfg(feature = "glam-0_30")] glam_0_30,
    #[cfg(feature = "glam-0_31")] glam_0_31,
    #[cfg(feature = "glam-0_32")] glam_0_32,
    #[cfg(feature = "glam-0_34")] glam_0_34
}

#[cfg(feature = "mint")]
const _: () = {
    use mint::{Point2, Point3, Quaternion, Vector2, Vector3, Vector4};
    vectors! {
        Vector2<f32>, Vector3<f32>, Vector4<f32>, Quaternion<f32>;
        Vector2<f64>, Vector3<f64>, Vector4<f64>, Quaternion<f64>;
        Vector2<i32>: [i32; 2], Vector3<i32>: [i32; 3], Vector4<i32>: [i32; 4],
        Vector2<u32>: [u32; 2], Vector3<u32>: [u32; 3], Vector4<u32>: [u32; 4],
        Point2<f32>: Vector2<f32>, Point2<f64>: Vector2<f64>
    }
    describe!(Point3<f32>: Numeric: Spatial => Vector3::<f32>::schema());
    describe!(Point3<f64>: Numeric: Spatial => Vector3::<f64>::schema());
};

/// Makes Bevy's colours fields, and our field types `Reflect`. The orphan rule lets no other crate
/// do either.
macro_rules! bevy {
    ($feature:literal, $color:ident, $reflect:ident) => {
        #[cfg(feature = $feature)]
        const _: () = {
            // Bevy's macros expand to this name.
            use $reflect as bevy_reflect;
            use $reflect::prelude::{ReflectDefault, ReflectDeserialize, ReflectSerialize};
            use $reflect::{impl_reflect, impl_reflect_opaque};

            use super::rules::Channels;
            use crate::field::{AssetPath, Color, NodeKey, NodeRef, Overrides};

            describe!($color::Color => Type::Color { channels: Some(Channels::AnySpace) });
            describe!($color::LinearRgba => Type::Color { channels: Some(Channels::Linear) });
            describe!($color::Srgba => Type::Color { channels: Some(Channels::Srgb) });

            impl_reflect!(#[type_path = "gltf_components"] struct Color { r: f32, g: f32, b: f32, a: f32 });
            impl_reflect_opaque!((in gltf_components) NodeRef(Clone, Debug, Hash, PartialEq, Serialize, Deserialize));
            impl_reflect_opaque!((in gltf_components) NodeKey(Clone, Debug, Hash, PartialEq, Serialize, Deserialize));
            impl_reflect_opaque!((in gltf_components) AssetPath(Clone, Debug, Hash, PartialEq, Serialize, Deserialize));
            impl_reflect_opaque!((in gltf_components) Overrides(Clone, Debug, Default, PartialEq, Serialize, Deserialize));
        };
    };
}

bevy!("bevy-0_19", bevy_color_0_19, bevy_reflect_0_19);
bevy!("bevy-0_20", bevy_color_0_20, bevy_reflect_0_20);
