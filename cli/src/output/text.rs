//! Values as people read them.

use std::fmt::{self, Display, Write as _};
use std::io::{self, Write};

use gltf_components::WithoutKeys;
use serde::Serialize;
use serde_json::ser::Formatter;

/// Whether a character could drive a terminal or reorder a line.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn escape(text: &str) -> impl Display {
    fmt::from_fn(move |f| {
        text.chars().try_for_each(|c| {
            if is_unprintable(c) { c.escape_default().fmt(f) } else { f.write_char(c) }
        })
    })
}

/// "1 error", "2 errors".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `{mass: 2.5, tags: ["a"]}`, cut off at `width` bytes. What is cut off costs no time.
pub(crate) fn terse(value: &impl Serialize, width: usize) -> String {
    let mut line = vec![0; width];
    let mut room = &mut line[..];
    let mut serializer = serde_json::Serializer::with_formatter(&mut room, Terse::default());
    let result = WithoutKeys(value).serialize(&mut serializer);
    let used = width - room.len();
    let text = line[..used].utf8_chunks().next().map_or("", |chunk| chunk.valid());
    match result {
        Ok(()) => escape(text).to_string(),
        Err(_) if used == width => format!("{}…", escape(text)),
        Err(error) => format!("(cannot be shown: {})", escape(&error.to_string())),
    }
}

/// JSON with spaces, and without quotes around keys.
#[derive(Default)]
struct Terse {
    in_key: bool,
}

impl Formatter for Terse {
    fn write_raw_fragment<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        json: &str,
    ) -> io::Result<()> {
        json.split(['\n', '\r']).try_for_each(|line| writer.write_all(line.trim().as_bytes()))
    }

    fn begin_string<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        writer.write_all(if self.in_key { b"" } else { b"\"" })
    }

    fn end_string<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.begin_string(writer)
    }

    fn begin_array_value<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        writer.write_all(if first { b"" } else { b", " })
    }

    fn begin_object_key<W: Write + ?Sized>(
        &mut self,
        writer: &mut W,
        first: bool,
    ) -> io::Result<()> {
        self.in_key = true;
        self.begin_array_value(writer, first)
    }

    fn begin_object_value<W: Write + ?Sized>(&mut self, writer: &mut W) -> io::Result<()> {
        self.in_key = false;
        writer.write_all(b": ")
    }
}
