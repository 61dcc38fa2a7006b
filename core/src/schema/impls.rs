//! The schemas of the standard library's types, of glam's and of our own field types.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::describe::{Numeric, Spatial, vector};
use super::property::Property;
use super::types::{Float, Integer, Type};
use crate::field::{AssetPath, Color, NodeRef, Overrides};

macro_rules! describe {
    ($($type:ty),+ $(: $marker:ident)* => $schema:expr) => {
        describe!(@each [$($marker)*] $schema, $($type),+);
    };
    (@each $markers:tt $schema:expr, $($type:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl Property for $type {
            fn schema() -> Type {
                $schema
            }
        }
        describe!(@mark $type, $markers);
    )+};
    (@mark $type:ty, [$($marker:ident)*]) => {$(
        #[diagnostic::do_not_recommend]
        impl $marker for $type {}
    )*};
}

fn double() -> Float {
    Float { double: true, ..Float::default() }
}

describe!(bool => Type::Bool);
describe!(String, str => Type::Text);
describe!(() => Type::Marker);
describe!(Color => Type::Color);
describe!(NodeRef => Type::Node);
describe!(AssetPath => Type::Asset);
describe!(Overrides => Type::Overrides);
describe!(serde_json::Value => Type::Opaque);
describe!(f32: Numeric => Type::Float(Float::default()));
describe!(f64: Numeric => Type::Float(double()));
describe!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize: Numeric =>
    Type::Integer(Integer { min: Self::MIN as i128, max: Self::MAX as i128, unit: None }));

describe!(glam::Vec2: Numeric => vector(2, Float::default()));
describe!(glam::Vec3, glam::Vec3A: Numeric: Spatial => vector(3, Float::default()));
describe!(glam::Vec4: Numeric => vector(4, Float::default()));
describe!(glam::DVec2: Numeric => vector(2, double()));
describe!(glam::DVec3: Numeric: Spatial => vector(3, double()));
describe!(glam::DVec4: Numeric => vector(4, double()));
describe!(glam::IVec2: Numeric => <[i32; 2]>::schema());
describe!(glam::IVec3: Numeric => <[i32; 3]>::schema());
describe!(glam::IVec4: Numeric => <[i32; 4]>::schema());
describe!(glam::UVec2: Numeric => <[u32; 2]>::schema());
describe!(glam::UVec3: Numeric => <[u32; 3]>::schema());
describe!(glam::UVec4: Numeric => <[u32; 4]>::schema());
describe!(glam::Quat, glam::DQuat: Spatial => Type::Quaternion { blender_axes: false });
describe!(@mark [f32; 3], [Spatial]);

/// A range, a unit or Blender's axes on a container applies to what it holds.
macro_rules! containers {
    ($([$($generics:tt)*] $type:ty => $schema:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Property for $type where T: Property {
            fn schema() -> Type {
                $schema
            }
        }
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Numeric for $type where T: Numeric {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Spatial for $type where T: Spatial {}
    )*};
}

containers! {
    [T: ?Sized] Box<T> => T::schema();
    [T: ?Sized] Arc<T> => T::schema();
    [T] Option<T> => Type::Optional { item: T::schema().into() };
    [T] Vec<T> => <[T]>::schema();
    [T] [T] => Type::List { item: T::schema().into() };
    [T, const N: usize] [T; N] => Type::Array { item: T::schema().into(), length: N };
    [T] BTreeMap<String, T> => Type::Map { item: T::schema().into() };
    [T, S] HashMap<String, T, S> => Type::Map { item: T::schema().into() };
}

macro_rules! tuples {
    ($(($($item:ident),+))*) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($item: Property),+> Property for ($($item,)+) {
            fn schema() -> Type {
                Type::Tuple { items: vec![$($item::schema()),+] }
            }
        }
    )*};
}

tuples!((A, B)(A, B, C)(A, B, C, D));
