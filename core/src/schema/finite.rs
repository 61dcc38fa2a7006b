//! Finding NaN and infinity in a value. JSON cannot show them, since it writes both as `null`.

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::Error;

/// Fails on the first number in `value` that is not finite, and names the fields around it.
pub(crate) fn check(value: &(impl Serialize + ?Sized)) -> Result<(), Error> {
    value.serialize(Finite)
}

/// A serialiser that writes nothing, and fails on such a number.
pub struct Finite;

/// Writes the methods of `Serializer` that have nothing to look at.
macro_rules! pass {
    ($result:ty = $value:expr; $($method:ident($($unused:ty),*))*) => {$(
        fn $method(self, $(_: $unused),*) -> Result<$result, Error> {
            Ok($value)
        }
    )*};
}

/// Writes the methods that look at one value inside.
macro_rules! look_inside {
    ($receiver:ty; $($method:ident($($unused:ty),*))*) => {$(
        fn $method<T: Serialize + ?Sized>(self: $receiver, $(_: $unused,)* value: &T) -> Result<(), Error> {
            value.serialize(Finite)
        }
    )*};
}

impl Serializer for Finite {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    fn serialize_f32(self, number: f32) -> Result<(), Error> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<(), Error> {
        if number.is_finite() { Ok(()) } else { Err(Error::custom(number)) }
    }

    pass! { () = ();
        serialize_bool(bool) serialize_char(char) serialize_str(&str) serialize_bytes(&[u8])
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
        serialize_none() serialize_unit() serialize_unit_struct(&str)
        serialize_unit_variant(&str, u32, &str)
    }

    pass! { Self = Self;
        serialize_seq(Option<usize>) serialize_map(Option<usize>) serialize_tuple(usize)
        serialize_tuple_struct(&str, usize) serialize_tuple_variant(&str, u32, &str, usize)
        serialize_struct(&str, usize) serialize_struct_variant(&str, u32, &str, usize)
    }

    look_inside! { Self;
        serialize_some() serialize_newtype_struct(&str) serialize_newtype_variant(&str, u32, &str)
    }
}

macro_rules! compounds {
    ($($trait:ident { $($methods:tt)* })*) => {$(
        impl ser::$trait for Finite {
            type Ok = ();
            type Error = Error;

            $($methods)*
            pass!(() = (); end());
        }
    )*};
}

macro_rules! named_field {
    () => {
        fn serialize_field<T: Serialize + ?Sized>(
            &mut self,
            name: &str,
            value: &T,
        ) -> Result<(), Error> {
            value.serialize(Finite).map_err(|error| Error::custom(format!("{error} in `{name}`")))
        }
    };
}

compounds! {
    SerializeSeq { look_inside!(&mut Self; serialize_element()); }
    SerializeTuple { look_inside!(&mut Self; serialize_element()); }
    SerializeTupleStruct { look_inside!(&mut Self; serialize_field()); }
    SerializeTupleVariant { look_inside!(&mut Self; serialize_field()); }
    SerializeMap { look_inside!(&mut Self; serialize_key() serialize_value()); }
    SerializeStruct { named_field!(); }
    SerializeStructVariant { named_field!(); }
}
