//! The traits that make an attribute on the wrong type a compile error. Not public API.
#![allow(missing_docs)]

use serde::Serialize;

use super::property::Property;

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take a range, a `step` or a `unit`",
    label = "not a number that the loader knows",
    note = "they apply to numbers of up to 64 bits, durations and vectors, and to containers and newtypes of those"
)]
pub trait Numeric: Property {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `blender_axes`",
    label = "not a direction, a position or a rotation",
    note = "it applies to `Vec3`, `[f32; 3]` and `Quat`, and to containers and newtypes of those"
)]
pub trait Spatial: Property {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `target` or `other_level`",
    label = "not a reference",
    note = "it applies to `NodeRef`, and to containers and newtypes of it"
)]
pub trait Referring: Property {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `extensions`",
    label = "not a path",
    note = "it applies to `AssetPath`, and to containers and newtypes of it"
)]
pub trait Filed: Property {}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot take `pick`",
    label = "not text",
    note = "it applies to `String`, and to containers and newtypes of it"
)]
pub trait Textual: Property {}

#[diagnostic::on_unimplemented(
    message = "the default of a `{Self}` cannot be text",
    label = "write a Rust expression here, without the quotes"
)]
pub trait FromText {
    fn from_text(text: &'static str) -> Self;
}

#[diagnostic::do_not_recommend]
impl<T: From<&'static str>> FromText for T {
    fn from_text(text: &'static str) -> Self {
        text.into()
    }
}

/// The types that `default = 1` and `default = 1.5` are given, before they become JSON.
#[diagnostic::on_unimplemented(
    message = "the default of a `{Self}` cannot be a bare number",
    label = "write a Rust expression of that type here"
)]
pub trait FromNumber {
    type Whole: Serialize;
    type Real: Serialize;
}

macro_rules! from_number {
    ($($type:ty: $whole:ty, $real:ty;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl FromNumber for $type {
            type Whole = $whole;
            type Real = $real;
        }
    )*};
    ($($type:ty),*) => {
        from_number!($($type: $type, $type; std::num::NonZero<$type>: $type, $type;)*);
    };
}

from_number!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);
from_number!(f32: i64, f32; f64: i64, f64; std::time::Duration: u64, f64;);

#[diagnostic::do_not_recommend]
impl<T: FromNumber> FromNumber for Option<T> {
    type Whole = T::Whole;
    type Real = T::Real;
}
