//! How serde reads a [`Tape`].
//!
//! The generic code here is compiled again for every component, so it is kept thin, and the work
//! is done in methods that are not generic. For the same reason opaque JSON is not handed to serde_json's
//! deserializer. It is split into tokens as it is read, by serde_json's rules.

use std::borrow::Cow;

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, Error as _, Unexpected, Visitor,
};
use serde_json::{Error, Number};

use super::raw;
use super::tape::{Tape, Token};
use crate::diagnostic::{Problem, code};
use crate::field::{Entered, Links};

/// The name under which a `RawValue` asks serde_json for its text.
const RAW_VALUE: &str = "$serde_json::private::RawValue";

impl Tape<'_> {
    pub(crate) fn deserialize<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        let mut cursor = Cursor::new(self);
        match T::deserialize(&mut cursor) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.locate(error, cursor.current)),
        }
    }

    /// Names the field that serde refused, as a `try_from` may.
    #[cold]
    fn locate(&self, error: Error, current: usize) -> Problem {
        let (problem, path) = (invalid_value(error), self.path_to(current));
        if path.is_empty() { problem } else { problem.key(path) }
    }
}

pub(crate) fn invalid_value(error: Error) -> Problem {
    Problem::error(code::INVALID_VALUE, error.to_string())
}

#[cold]
fn read_past_the_end() -> Error {
    Error::custom("the type read past its schema")
}

struct Cursor<'t> {
    tokens: &'t [Token<'t>],
    /// The unread parts of an opaque value, last first. They come before `tokens`.
    parts: Vec<Unparsed<'t>>,
    /// The last string that had escapes, without them.
    unescaped: String,
    /// How many tokens were left at the start of the value that serde is busy with.
    current: usize,
    _links: Option<Entered>,
}

enum Unparsed<'t> {
    Json(&'t str),
    /// A key of a table. It can also be read as a number or a boolean.
    Key(Cow<'t, str>),
}

/// What serde has asked for, where that changes how a value is read.
#[derive(Clone, Copy, PartialEq)]
enum Hint {
    Any,
    Scalar,
    Enum,
    Ignored,
}

/// What a visitor is told next.
enum Visit<'t> {
    None,
    Unit,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(&'t str),
    /// The text is in [`Cursor::unescaped`].
    Unescaped,
    List(usize),
    Table(usize),
    Variant,
}

impl Visit<'_> {
    /// The error for a visitor that has no use for this.
    #[cold]
    fn unexpected(self, expected: &dyn de::Expected) -> Error {
        let found = match self {
            Self::None => Unexpected::Option,
            Self::Unit => Unexpected::Unit,
            Self::Bool(value) => Unexpected::Bool(value),
            Self::Signed(value) => Unexpected::Signed(value),
            Self::Unsigned(value) => Unexpected::Unsigned(value),
            Self::Float(value) => Unexpected::Float(value),
            Self::Text(_) | Self::Unescaped => Unexpected::Other("string"),
            Self::List(_) => Unexpected::Seq,
            Self::Table(_) => Unexpected::Map,
            Self::Variant => Unexpected::Enum,
        };
        Error::invalid_type(found, expected)
    }
}

impl<'t> Cursor<'t> {
    fn new(tape: &'t Tape<'_>) -> Self {
        Self {
            tokens: &tape.tokens,
            parts: Vec::new(),
            unescaped: String::new(),
            current: tape.tokens.len(),
            _links: tape.links.as_ref().map(Links::enter),
        }
    }

    fn next(&mut self, hint: Hint) -> Result<Visit<'t>, Error> {
        if !self.parts.is_empty() {
            return self.split_next(None, hint);
        }
        self.current = self.tokens.len();
        Ok(match *self.tokens.split_off_first().ok_or_else(read_past_the_end)? {
            Token::None => Visit::None,
            Token::Unit => Visit::Unit,
            Token::Bool(value) => Visit::Bool(value),
            Token::Signed(value) => Visit::Signed(value),
            Token::Unsigned(value) => Visit::Unsigned(value),
            Token::Float(value) => Visit::Float(value),
            Token::Text(ref text) => Visit::Text(text),
            Token::Reference(ref exact) => Visit::Text(exact),
            Token::Field(text, _) | Token::Overrides(text) => Visit::Text(text),
            Token::List(length) => Visit::List(length),
            Token::Table(length) => Visit::Table(length),
            Token::Variant if hint == Hint::Enum => Visit::Variant,
            // Under a tag or `flatten`, serde takes a variant only in the form that JSON has.
            Token::Variant => match self.tokens {
                [Token::Text(name), Token::Unit, rest @ ..] => {
                    self.tokens = rest;
                    Visit::Text(name)
                }
                _ => Visit::Table(1),
            },
            Token::Opaque(json) => return self.split_next(Some(json), hint),
        })
    }

    /// The first event of the opaque value `json`, or else of the next part of an earlier one.
    /// What is inside that is read next.
    #[cold]
    #[inline(never)]
    fn split_next(&mut self, json: Option<&'t str>, hint: Hint) -> Result<Visit<'t>, Error> {
        let part = json.map(Unparsed::Json).or_else(|| self.parts.pop()).expect("there is a part");
        let text = match part {
            _ if hint == Hint::Ignored => return Ok(Visit::Unit),
            Unparsed::Key(key) => match scalar(&key) {
                Ok(event) if hint == Hint::Scalar && key.trim() == key => return Ok(event),
                _ => key,
            },
            Unparsed::Json(json) => match raw::text(json) {
                Some(text) => text,
                None => return self.split_other(json, hint),
            },
        };
        Ok(match text {
            name if hint == Hint::Enum => {
                self.parts.extend([Unparsed::Json("null"), Unparsed::Key(name)]);
                Visit::Variant
            }
            Cow::Borrowed(text) => Visit::Text(text),
            Cow::Owned(text) => {
                self.unescaped = text;
                Visit::Unescaped
            }
        })
    }

    /// As [`split_next`](Self::split_next), for JSON that is not a string.
    fn split_other(&mut self, json: &'t str, hint: Hint) -> Result<Visit<'t>, Error> {
        if let Some(items) = raw::items(json) {
            self.parts.extend(items.iter().rev().map(|item| Unparsed::Json(item)));
            return Ok(Visit::List(items.len()));
        }
        let Some(members) = raw::members(json, |key, it| [Unparsed::Json(it), Unparsed::Key(key)])
        else {
            return scalar(json);
        };
        let length = members.len();
        self.parts.extend(members.into_iter().rev().flatten());
        Ok(if hint == Hint::Enum && length == 1 { Visit::Variant } else { Visit::Table(length) })
    }

    /// Takes the next value only if it is opaque, and `convert` makes something of it.
    fn take_opaque<T>(&mut self, convert: impl FnOnce(&Unparsed<'t>) -> Option<T>) -> Option<T> {
        match (self.parts.last(), self.tokens) {
            (Some(part), _) => convert(part).inspect(|_| _ = self.parts.pop()),
            (None, [Token::Opaque(json), rest @ ..]) => {
                convert(&Unparsed::Json(json)).inspect(|_| self.tokens = rest)
            }
            _ => None,
        }
    }

    /// Takes the next value only if it stands for `None`.
    fn take_none(&mut self) -> bool {
        if let ([], [Token::None, rest @ ..]) = (&*self.parts, self.tokens) {
            self.tokens = rest;
            return true;
        }
        self.take_opaque(|part| matches!(part, Unparsed::Json("null")).then_some(())).is_some()
    }

    /// If `name` is a `RawValue`'s, turns the next value into the table that it expects.
    fn wrap_raw_value(&mut self, name: &str) -> bool {
        let json = self.take_opaque(|part| match *part {
            Unparsed::Json(json) if name == RAW_VALUE => Some(json),
            _ => None,
        });
        let Some(json) = json else { return false };
        self.parts.extend([Unparsed::Key(json.into()), Unparsed::Key(RAW_VALUE.into())]);
        true
    }

    fn visit<V: Visitor<'t>>(&mut self, hint: Hint, visitor: V) -> Result<V::Value, Error> {
        match self.next(hint)? {
            Visit::None => visitor.visit_none(),
            Visit::Unit => visitor.visit_unit(),
            Visit::Bool(value) => visitor.visit_bool(value),
            Visit::Signed(value) => visitor.visit_i64(value),
            Visit::Unsigned(value) => visitor.visit_u64(value),
            Visit::Float(value) => visitor.visit_f64(value),
            Visit::Text(text) => visitor.visit_borrowed_str(text),
            Visit::Unescaped => visitor.visit_str(&self.unescaped),
            Visit::Variant => visitor.visit_enum(self),
            event @ (Visit::List(left) | Visit::Table(left)) => {
                let mut items = Items::new(self, left);
                let value = match event {
                    Visit::List(_) => visitor.visit_seq(&mut items),
                    _ => visitor.visit_map(&mut items),
                }?;
                items.finish().map(|()| value)
            }
        }
    }
}

/// Reads `null`, a boolean or a number.
fn scalar(json: &str) -> Result<Visit<'static>, Error> {
    let number: Number = match json {
        "null" => return Ok(Visit::Unit),
        "true" | "false" => return Ok(Visit::Bool(json == "true")),
        _ => serde_json::from_str(json)?,
    };
    let whole = number.as_u64().map(Visit::Unsigned).or(number.as_i64().map(Visit::Signed));
    whole.or(number.as_f64().map(Visit::Float)).ok_or_else(|| Error::custom("number out of range"))
}

/// Writes the methods that only pass a [`Hint`] on.
macro_rules! hinted {
    ($($hint:ident: $($method:ident($($unused:ty),*))*;)*) => {$($(
        fn $method<V: Visitor<'t>>(self, $(_: $unused,)* visitor: V) -> Result<V::Value, Error> {
            self.visit(Hint::$hint, visitor)
        }
    )*)*};
}

/// Writes the methods for numbers that only an opaque field can have, since no token holds them.
macro_rules! wide_integers {
    ($($method:ident => $visit:ident,)*) => {$(
        fn $method<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
            let number = self.take_opaque(|part| match part {
                Unparsed::Json(digits) => digits.parse().ok(),
                Unparsed::Key(digits) => digits.parse().ok(),
            });
            match number {
                Some(number) => visitor.$visit(number),
                None => self.visit(Hint::Scalar, visitor),
            }
        }
    )*};
}

impl<'t> Deserializer<'t> for &mut Cursor<'t> {
    type Error = Error;

    hinted! {
        Any: deserialize_any() deserialize_char() deserialize_str() deserialize_string()
            deserialize_unit() deserialize_unit_struct(&str)
            deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&str, usize)
            deserialize_map() deserialize_struct(&str, &[&str]);
        Scalar: deserialize_bool() deserialize_f32() deserialize_f64()
            deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64()
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64();
        Enum: deserialize_enum(&str, &[&str]);
        Ignored: deserialize_ignored_any();
    }

    wide_integers! {
        deserialize_i128 => visit_i128,
        deserialize_u128 => visit_u128,
    }

    /// Only text or a whole number names a field. Leaving out the rest shortens every struct's code.
    fn deserialize_identifier<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.next(Hint::Any)? {
            Visit::Text(text) => visitor.visit_borrowed_str(text),
            Visit::Unescaped => visitor.visit_str(&self.unescaped),
            Visit::Signed(value) => visitor.visit_i64(value),
            Visit::Unsigned(value) => visitor.visit_u64(value),
            other => Err(other.unexpected(&visitor)),
        }
    }

    fn deserialize_option<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        if self.take_none() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'t>>(
        self,
        name: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if self.wrap_raw_value(name) {
            visitor.visit_map(&mut Items::new(self, 1))
        } else {
            visitor.visit_newtype_struct(self)
        }
    }

    fn deserialize_bytes<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        let text = self.take_opaque(|part| match part {
            Unparsed::Json(json) => raw::text(json),
            Unparsed::Key(key) => Some(key.clone()),
        });
        match text {
            Some(Cow::Borrowed(text)) => visitor.visit_borrowed_bytes(text.as_bytes()),
            Some(Cow::Owned(text)) => visitor.visit_bytes(text.as_bytes()),
            None => self.visit(Hint::Any, visitor),
        }
    }

    fn deserialize_byte_buf<V: Visitor<'t>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_bytes(visitor)
    }
}

/// The items of a list, or the members of a table.
struct Items<'c, 't> {
    cursor: &'c mut Cursor<'t>,
    left: usize,
    /// The [`Cursor::current`] of the list or the table itself.
    start: usize,
}

impl<'c, 't> Items<'c, 't> {
    fn new(cursor: &'c mut Cursor<'t>, left: usize) -> Self {
        Self { start: cursor.current, cursor, left }
    }

    /// Counts one item, and returns whether there was one.
    #[inline]
    fn advance(&mut self) -> bool {
        self.cursor.current = self.start;
        let Some(left) = self.left.checked_sub(1) else { return false };
        self.left = left;
        true
    }

    fn finish(&mut self) -> Result<(), Error> {
        self.cursor.current = self.start;
        match self.left {
            0 => Ok(()),
            left => Err(Error::custom(format!("it has {left} more values than its type reads"))),
        }
    }
}

impl<'t> de::SeqAccess<'t> for Items<'_, 't> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'t>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        if !self.advance() {
            return Ok(None);
        }
        seed.deserialize(&mut *self.cursor).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'t> de::MapAccess<'t> for Items<'_, 't> {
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

impl<'t> de::EnumAccess<'t> for &mut Cursor<'t> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<(S::Value, Self), Error> {
        Ok((seed.deserialize(&mut *self)?, self))
    }
}

impl<'t> de::VariantAccess<'t> for &mut Cursor<'t> {
    type Error = Error;

    fn unit_variant(self) -> Result<(), Error> {
        de::Deserialize::deserialize(self)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'t>>(self, seed: S) -> Result<S::Value, Error> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'t>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        self.visit(Hint::Any, visitor)
    }

    fn struct_variant<V: Visitor<'t>>(self, _: &[&str], visitor: V) -> Result<V::Value, Error> {
        self.visit(Hint::Any, visitor)
    }
}
