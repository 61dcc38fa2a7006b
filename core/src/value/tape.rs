//! A value that has been checked and put in its one spelling.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use smallvec::SmallVec;

use crate::field::NodeRef;

/// One step through a value. `{"at": [1, 2]}` is `Table(1)`, `Field("at", 0)`, `List(2)` and two numbers.
#[derive(Clone, PartialEq)]
pub(super) enum Token<'a> {
    None,
    Unit,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(Cow<'a, str>),
    /// The name of a struct's field, as a key, with its position, which is quicker to hash.
    Field(&'a str, u32),
    /// A reference, in its [exact form](NodeRef::exact).
    Reference(String),
    /// That many values follow.
    List(usize),
    /// That many pairs of a key and a value follow.
    Table(usize),
    /// The name of a variant follows, and then its data or `Unit`.
    Variant,
    /// JSON that serde reads as it stands.
    Opaque(&'a str),
    /// JSON that serde is given as text.
    Overrides(&'a str),
}

/// Most components have few tokens, and are read without an allocation.
pub(super) type Tokens<'a> = SmallVec<[Token<'a>; 32]>;

#[derive(Default)]
pub(crate) struct Tape<'a>(pub(super) Tokens<'a>);

impl Tape<'_> {
    /// Hashes the value. Its spelling in the file does not count.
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
                Token::Field(_, position) => (9_u8, position).hash(hasher),
                Token::Reference(exact) => NodeRef::identity(exact).hash(hasher),
                Token::Variant => hasher.write_u8(8),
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
