//! A quick way through JSON that has no white space.
//!
//! It reads only the commonest forms itself, and hands any other value to serde_json. It words no
//! errors: on `None`, the caller starts again with serde_json alone.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, IgnoredAny};
use serde_json::value::RawValue;

use super::decimal::decimal;
use super::json::Str;
use super::stream::{Parser, TextWindow};

pub(super) struct Compact<'w> {
    rest: &'w str,
    /// The offset in the whole JSON at which `rest` ends.
    end: usize,
}

impl<'w> Compact<'w> {
    pub(super) fn new(window: TextWindow<'w>) -> Self {
        Self { rest: window.text, end: window.start + window.text.len() }
    }

    /// How far it has come in the whole JSON.
    pub(super) fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// Steps over `prefix`, which must come next.
    #[inline]
    pub(super) fn expect(&mut self, prefix: &str) -> Option<()> {
        self.rest = self.rest.strip_prefix(prefix)?;
        Some(())
    }

    /// Steps over `prefix` if it comes next.
    #[inline]
    pub(super) fn skip(&mut self, prefix: &str) -> bool {
        self.expect(prefix).is_some()
    }

    /// Reads the next value with serde_json.
    pub(super) fn parse<S: DeserializeSeed<'w>>(&mut self, seed: S) -> Option<S::Value> {
        let mut parser = Parser::from_str(self.rest);
        let value = seed.deserialize(&mut parser).ok()?;
        self.take(parser.into_iter::<IgnoredAny>().byte_offset());
        Some(value)
    }

    /// Reads a list such as `[1.5,-2,0]`.
    pub(super) fn numbers<const N: usize>(&mut self) -> Option<[f32; N]> {
        let mut numbers = [0.0; N];
        self.expect("[")?;
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = match decimal(self.rest.as_bytes()) {
                Some((number, length)) => {
                    self.take(length);
                    number
                }
                None => self.parse(PhantomData)?,
            };
            self.expect(if index + 1 < N { "," } else { "]" })?;
        }
        Some(numbers)
    }

    #[inline]
    pub(super) fn text(&mut self) -> Option<Cow<'w, str>> {
        match plain_text(self.rest.as_bytes()) {
            Some(length) => Some(self.take(length)[1..length - 1].into()),
            None => Some(self.parse(PhantomData::<Str<'_>>)?.0),
        }
    }

    /// Steps over the next value, and returns its JSON.
    #[inline]
    pub(super) fn unread_value(&mut self) -> Option<&'w str> {
        let bytes = self.rest.as_bytes();
        let length = match bytes {
            [b'"', ..] => plain_text(bytes),
            [b'[', ..] => plain_numbers(bytes),
            [b't', b'r', b'u', b'e', ..] => Some(4),
            _ => decimal(bytes).map(|(_, length)| length),
        };
        match length {
            Some(length) => Some(self.take(length)),
            None => self.parse(PhantomData).map(RawValue::get),
        }
    }

    #[inline]
    fn take(&mut self, length: usize) -> &'w str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }
}

/// The length of the string at the start of `json`, with its quotes, if it has no escapes.
#[inline]
fn plain_text(json: &[u8]) -> Option<usize> {
    let inside = json.strip_prefix(b"\"")?;
    let end = inside.iter().position(|&byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
    (inside[end] == b'"').then_some(end + 2)
}

/// The length of the list at the start of `json`, if it has only numbers that [`decimal`] reads.
fn plain_numbers(json: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        let (_, digits) = decimal(&json[length..])?;
        length += digits;
        match json.get(length)? {
            b',' => length += 1,
            b']' => return Some(length + 1),
            _ => return None,
        }
    }
}
