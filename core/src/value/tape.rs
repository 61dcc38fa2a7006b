//! A value that has been checked and put in its one spelling.
//!
//! An artist may write `"25"` for 25, or leave a field out. The reader settles all that, and writes
//! the result as a flat list of tokens. serde reads those, and so never meets a spelling. Two ways of
//! writing one value give the same tokens, so their hash tells a reload whether the value changed.

use std::borrow::Cow;
use std::hash::Hasher;
use std::rc::Rc;

use smallvec::SmallVec;

use crate::field::Links;
use crate::hash::hash;
use crate::schema::nested::KeyPath;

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
    /// The name of a struct's field, as a key. Only its position is hashed, which is quicker, so
    /// the fields of one table must all be from one struct.
    Field(&'a str, u32),
    /// A reference, as it is saved.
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

/// One value as a flat list of tokens, which serde reads in place of the JSON.
#[derive(Default)]
pub(crate) struct Tape<'a> {
    pub(super) tokens: Tokens<'a>,
    /// The references and paths in its opaque parts, if it has such parts.
    pub(super) links: Option<Rc<Links>>,
}

impl Token<'_> {
    #[inline]
    pub(super) fn integer(value: i128) -> Self {
        u64::try_from(value).map_or(Self::Signed(value as i64), Self::Unsigned)
    }
}

impl Tape<'_> {
    /// Hashes the value. Its spelling in the file does not count.
    pub(crate) fn fingerprint(&self, hasher: &mut impl Hasher) {
        fingerprint(&self.tokens, hasher);
    }

    /// The path of the value that has `left` tokens from its start to the end of the tape.
    pub(super) fn path_to(&self, left: usize) -> String {
        find_path(&mut &self.tokens[..], left, KeyPath::Root).unwrap_or_default()
    }
}

/// Passes over one value, unless the one that [`Tape::path_to`] wants is in it.
fn find_path(tokens: &mut &[Token<'_>], left: usize, path: KeyPath<'_>) -> Option<String> {
    if tokens.len() <= left {
        return Some(path.to_string());
    }
    let pairs = match *tokens.split_off_first()? {
        Token::List(length) => {
            return (0..length)
                .find_map(|index| find_path(tokens, left, KeyPath::Index(&path, index)));
        }
        Token::Table(pairs) => pairs,
        Token::Variant => 1,
        _ => 0,
    };
    (0..pairs).find_map(|_| {
        let key = match tokens {
            [Token::Text(name), ..] | [Token::Variant, Token::Text(name), ..] => name.to_string(),
            [Token::Field(name, _), ..] => name.to_string(),
            [Token::Signed(number), ..] => number.to_string(),
            [Token::Unsigned(number), ..] => number.to_string(),
            _ => String::new(),
        };
        let path = KeyPath::Key(&path, &key);
        // The first call passes over the key, and the second over its value.
        find_path(tokens, left, path).or_else(|| find_path(tokens, left, path))
    })
}

#[inline]
pub(super) fn fingerprint(tokens: &[Token<'_>], hasher: &mut impl Hasher) {
    for token in tokens {
        let (kind, content): (u8, u64) = match *token {
            Token::None => (0, 0),
            Token::Unit => (1, 0),
            Token::Bool(value) => (2, value.into()),
            Token::Signed(value) => (3, value.cast_unsigned()),
            Token::Unsigned(value) => (4, value),
            // Adding zero turns -0 into 0.
            Token::Float(value) => (5, (value + 0.0).to_bits()),
            Token::List(length) | Token::Table(length) => (6, length as u64),
            Token::Field(_, position) => (7, position.into()),
            Token::Variant => (8, 0),
            Token::Text(ref text) => (9, hash(text)),
            Token::Reference(ref text) => (10, hash(text)),
            Token::Opaque(json) | Token::Overrides(json) => (11, hash_json(json)),
        };
        // One write for each token is much quicker than several small ones.
        hasher.write_u128(u128::from(kind) << 64 | u128::from(content));
    }
}

/// Hashes what `json` means, so that re-indenting a file or reordering its keys changes nothing.
fn hash_json(json: &str) -> u64 {
    // A `Value` rounds a whole number beyond 64 bits, so JSON that may have one is hashed as text.
    let mut numbers = json.split(|c: char| !c.is_ascii_digit() && c != '.');
    if numbers.any(|number| number.len() > i64::MAX.ilog10() as usize && !number.contains('.')) {
        return hash(json);
    }
    serde_json::from_str::<serde_json::Value>(json).map_or_else(|_| hash(json), hash)
}
