//! JSON that is written as it is produced, and is safe to show on a terminal.

use std::io::{self, Write};

use gltf_components::{AnyComponent, WithoutKeys};
use serde::{Serialize, Serializer};
use serde_json::ser::Formatter;
use serde_json::value::to_raw_value;

use super::text::is_unprintable;

pub(super) fn write(writer: impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(writer, Printable))?)
}

/// A list that is never held in memory.
pub(crate) struct Each<F>(pub(crate) F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Each<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

/// Components by key.
pub(crate) struct Components<'a>(pub(crate) Vec<AnyComponent<'a>>);

impl Serialize for Components<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|component| {
            // A game's `Serialize` may fail half way, which must not break the whole object.
            let json = to_raw_value(&WithoutKeys(component)).or_else(|error| {
                to_raw_value(&serde_json::json!({"cannot_be_shown": error.to_string()}))
            });
            (&component.schema().key, json.ok())
        }))
    }
}

/// serde_json escapes only the control characters below U+0020.
struct Printable;

impl Formatter for Printable {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut rest = text;
        // Those below U+0020 that get here are the white space of a raw value.
        while let Some((at, c)) = rest.char_indices().find(|&(_, c)| is_unprintable(c)) {
            writer.write_all(&rest.as_bytes()[..at])?;
            if c >= ' ' {
                write!(writer, "\\u{:04x}", u32::from(c))?;
            }
            rest = &rest[at + c.len_utf8()..];
        }
        writer.write_all(rest.as_bytes())
    }

    fn write_raw_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        json: &str,
    ) -> io::Result<()> {
        self.write_string_fragment(writer, json)
    }
}
