//! A value that has been checked and put in its one spelling, and serde's view of it.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use serde::de::value::BorrowedStrDeserializer;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Visitor};
use serde_json::Error;

#[derive(Clone, PartialEq)]
pub(super) enum Token<'a> {
    None,
    Unit,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(Cow<'a, str>),
    /// That many values follow.
    List(usize),
    /// That many pairs of a key and a value follow.
    Table(usize),
    /// A field's name, as a key.
    Field(&'a str),
    /// The variant's data follows, or `Unit`.
    Variant(&'a str),
    /// JSON for serde to read as it stands.
    Opaque(&'a str),
    /// JSON that serde is given as text.
    Overrides(&'a str),
}

#[derive(Default)]
pub(crate) struct Tape<'a>(pub(super) Vec<Token<'a>>);

impl Tape<'_> {
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&mut Cursor(&self.0))
    }

    pub(crate) fn fingerprint(&self, hasher: &mut impl Hasher) {
        for token in &self.0 {
            match token {
                Token::None => hasher.write_u8(0),
                Token::Unit => hasher.write_u8(1),
                Token::Bool(value) => hasher.write_u8(2 + u8::from(*value)),
                Token::Signed(value) => (4_u8, value).hash(hasher),
                Token::Unsigned(value) => (5_u8, value).hash(hasher),
                // Adding zero turns -0 into 0.
                Token::Float(value) => (6_u8, (value + 0.0).to_bits()).hash(hasher),
                Token::List(length) | Token::Table(length) => (7_u8, length).hash(hasher),
                Token::Text(text) => text.hash(hasher),
                Token::Field(text) | Token::Variant(text) => text.hash(hasher),
                // Re-indenting a file or reordering its keys changes nothing.
                Token::Opaque(json) | Token::Overrides(json) => {
                    match serde_json::from_str::<serde_json::Value>(json) {
                        Ok(value) => value.hash(hasher),
                        Err(_) => json.hash(hasher),
                    }
                }
            }
        }
    }
}

struct Cursor<'t>(&'t [Token<'t>]);

impl<'t> Cursor<'t> {
    fn next(&mut self) -> Result<&'t Token<'t>, Error> {
        self.0.split_off_first().ok_or_else(|| Error::custom("the type read past its schema"))
    }

    /// Takes the next token only if it is opaque.
    fn opaque(&mut self) -> Option<serde_json::Deserializer<serde_json::de::StrRead<'t>>> {
        let [Token::Opaque(json), rest @ ..] = self.0 else { return None };
        self.0 = rest;
        Some(serde_json::Deserializer::from_str(json))
    }

    fn run<T>(
        &mut self,
        length: usize,
        visit: impl FnOnce(&mut Run<'_, 't>) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut run = Run { cursor: self, left: length };
        let value = visit(&mut run)?;
        if run.left == 0 {
            Ok(value)
        } else {
            Err(Error::custom("the type read less than its schema"))
        }
    }
}

/// Passes serde's hint on to an opaque value, and otherwise does `$otherwise`.
macro_rules! hinted {
    ($($method:ident($($hint:ident: $type:ty),*))* => |$cursor:ident, $visitor:ident| $otherwise:expr) => {$(
        fn $method<V: Visitor<'t>>(self, $($hint: $type,)* $visitor: V) -> Result<V::Value, Error> {
            let $cursor = self;
            match $cursor.opaque() {
                Some(mut json) => json.$method($($hint,)* $visitor),
                None => $otherwise,
            }
        }
    )*};
}

impl<'t> Deserializer<'t> for &mut Cursor<'t> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.next()? {
            Token::None => visitor.visit_none(),
            Token::Unit => visitor.visit_unit(),
            Token::Bool(value) => visitor.visit_bool(*value),
            Token::Signed(value) => visitor.visit_i64(*value),
            Token::Unsigned(value) => visitor.visit_u64(*value),
            Token::Float(value) => visitor.visit_f64(*value),
            Token::Text(text) => visitor.visit_borrowed_str(text),
            Token::Field(text) | Token::Overrides(text) => visitor.visit_borrowed_str(text),
            Token::List(length) => self.run(*length, |run| visitor.visit_seq(run)),
            Token::Table(length) => self.run(*length, |run| visitor.visit_map(run)),
            Token::Variant(name) => visitor.visit_enum(Chosen { cursor: self, name }),
            Token::Opaque(json) => {
                serde_json::Deserializer::from_str(json).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            [Token::None | Token::Opaque("null"), rest @ ..] => {
                self.0 = rest;
                visitor.visit_none()
            }
            _ => visitor.visit_some(self),
        }
    }

    hinted! {
        deserialize_newtype_struct(name: &'static str)
        => |cursor, visitor| visitor.visit_newtype_struct(cursor)
    }

    hinted! {
        deserialize_i128() deserialize_u128() deserialize_bytes() deserialize_byte_buf()
        deserialize_map() deserialize_enum(name: &'static str, variants: &'static [&'static str])
        => |cursor, visitor| cursor.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'t>>
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string unit unit_struct seq tuple
        tuple_struct struct identifier ignored_any
    }
}

struct Run<'c, 't> {
    cursor: &'c mut Cursor<'t>,
    left: usize,
}

impl<'t> de::SeqAccess<'t> for Run<'_, 't> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.cursor).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'t> de::MapAccess<'t> for Run<'_, 't> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        de::SeqAccess::next_element_seed(self, seed)
    }

    fn next_value_seed<S: DeserializeSeed<'t>>(&mut self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(&mut *self.cursor)
    }
}

struct Chosen<'c, 't> {
    cursor: &'c mut Cursor<'t>,
    name: &'t str,
}

impl<'t> de::EnumAccess<'t> for Chosen<'_, 't> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(BorrowedStrDeserializer::<Error>::new(self.name))?, self))
    }
}

impl<'t> de::VariantAccess<'t> for Chosen<'_, 't> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        de::Deserialize::deserialize(self.cursor)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self.cursor)
    }

    fn tuple_variant<V: Visitor<'t>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.cursor.deserialize_any(visitor)
    }

    fn struct_variant<V: Visitor<'t>>(self, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.cursor.deserialize_any(visitor)
    }
}
