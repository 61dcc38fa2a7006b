//! The value of a component as JSON, for one whose schema is not a Rust type's own.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::deserializer::invalid_value;
use super::tape::{Tape, Token};
use crate::diagnostic::Problem;
use crate::field::NodeRef;

/// A component's properties, checked against its schema. It is cheap to clone.
///
/// They are in the form that serde reads: one spelling, every default filled in, glTF's axes, and
/// paths from the asset root. It serialises as a derived component with those fields would.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckedValue(Arc<Checked>);

#[derive(Debug, PartialEq)]
struct Checked {
    json: Value,
    /// The strings in `json` that are references, sorted.
    references: Vec<String>,
}

impl CheckedValue {
    /// The value. A reference in it is a string, from which `NodeRef::deserialize` gives the very
    /// node that the loader found.
    pub fn json(&self) -> &Value {
        &self.0.json
    }

    pub(crate) fn new(tape: &Tape<'_>) -> Result<Self, Problem> {
        let mut references = Vec::new();
        let json = next_value(&mut tape.tokens.iter(), &mut references).map_err(invalid_value)?;
        references.sort_unstable();
        Ok(Self(Arc::new(Checked { json, references })))
    }
}

fn next_value(
    tokens: &mut std::slice::Iter<'_, Token<'_>>,
    references: &mut Vec<String>,
) -> serde_json::Result<Value> {
    let token = tokens.next().expect("a tape without errors is whole");
    if let Token::Reference(text) = token {
        references.push(text.clone());
    }
    let mut next = || next_value(tokens, references);
    let key = |key: Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
    Ok(match *token {
        Token::None | Token::Unit => Value::Null,
        Token::Bool(value) => value.into(),
        Token::Signed(value) => value.into(),
        Token::Unsigned(value) => value.into(),
        Token::Float(value) => value.into(),
        Token::Text(ref text) => (**text).into(),
        Token::Field(name, _) => name.into(),
        Token::Reference(ref text) => text.as_str().into(),
        Token::List(length) => (0..length).map(|_| next()).collect::<Result<_, _>>()?,
        Token::Table(length) => {
            let members = (0..length).map(|_| Ok((key(next()?), next()?)));
            members.collect::<serde_json::Result<Map<_, _>>>()?.into()
        }
        Token::Variant => {
            let name = next_value(tokens, references)?;
            let has_data = tokens.as_slice().first() != Some(&Token::Unit);
            let data = next_value(tokens, references)?;
            if has_data { Map::from_iter([(key(name), data)]).into() } else { name }
        }
        Token::Opaque(json) | Token::Overrides(json) => serde_json::from_str(json)?,
    })
}

impl Serialize for CheckedValue {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Subvalue(&self.0.json, &self.0.references).serialize(serializer)
    }
}

/// A part of a value, with the references of the whole.
struct Subvalue<'a>(&'a Value, &'a [String]);

impl Serialize for Subvalue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, references) = *self;
        let single = value.as_f64().filter(|&it| value.is_f64() && f64::from(it as f32) == it);
        match (value, single) {
            // As an `f64`, the `f32` that was typed as 0.1 prints as 0.10000000149011612.
            (_, Some(single)) => serializer.serialize_f32(single as f32),
            (Value::String(text), _) if references.binary_search(text).is_ok() => {
                NodeRef::parse(text).serialize(serializer)
            }
            (Value::Array(items), _) => {
                serializer.collect_seq(items.iter().map(|item| Subvalue(item, references)))
            }
            (Value::Object(table), _) => serializer
                .collect_map(table.iter().map(|(key, it)| (key, Subvalue(it, references)))),
            _ => value.serialize(serializer),
        }
    }
}
