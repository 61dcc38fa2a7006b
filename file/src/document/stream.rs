//! Feeding serde_json a file one value at a time, through a window that stays in the cache.
//!
//! Reading a large level whole costs a tenth of the load in page faults alone. serde_json's own
//! reader avoids those, but cannot lend strings and is much slower. So the punctuation of the
//! outermost object and of its lists is stepped over here, and serde_json parses all that is inside.

use std::io::{self, Read};
use std::ops::Range;

use serde::de::{Error as _, IgnoredAny};
use serde_json::de::StrRead;

use crate::source::ReadSeek;

/// The bytes read at a time. The fuzzer gets tiny pieces, since its inputs would never span two.
const PIECE: usize = if cfg!(fuzzing) { 61 } else { 128 * 1024 };

pub(super) type Parser<'w> = serde_json::Deserializer<StrRead<'w>>;

/// Why reading stopped. Positions are offsets into the whole JSON.
pub(super) enum ParseError {
    Io(io::Error),
    NotUtf8(usize),
    Empty,
    EndsEarly,
    Punctuation(&'static str, usize),
    Json(serde_json::Error, usize),
}

/// The text that is in memory, and where it lies in the whole.
#[derive(Clone, Copy)]
pub(super) struct TextWindow<'w> {
    pub(super) text: &'w str,
    pub(super) start: usize,
}

pub(super) struct Stream<'f> {
    file: io::Take<&'f mut dyn ReadSeek>,
    window: String,
    /// The offset of `window` in the whole.
    start: usize,
    /// How much of `window` has been read.
    at: usize,
    /// Why the text ends before the file does. This error is held back until the parser gets there,
    /// so that the first fault in the file is the one reported, wherever the pieces end.
    deferred: Option<ParseError>,
}

impl<'f> Stream<'f> {
    /// Reads `part` of the JSON from `file`, which stands at its start.
    pub(super) fn new(file: &'f mut dyn ReadSeek, part: Range<usize>) -> Self {
        let file = file.take(part.len() as u64);
        Self { file, window: String::new(), start: part.start, at: 0, deferred: None }
    }

    /// Passes over everything before `offset`, unread.
    pub(super) fn skip_to(&mut self, offset: usize) -> Result<(), ParseError> {
        let beyond_window = offset.saturating_sub(self.start + self.window.len()) as u64;
        if beyond_window > 0 {
            self.file.get_mut().seek_relative(beyond_window as i64).map_err(ParseError::Io)?;
            self.file.set_limit(self.file.limit().saturating_sub(beyond_window));
            self.window.clear();
            self.start = offset;
        }
        self.at = offset - self.start;
        Ok(())
    }

    /// What is left of the window. After an error it holds the value that failed.
    pub(super) fn window(&self) -> TextWindow<'_> {
        TextWindow { text: &self.window[self.at..], start: self.start + self.at }
    }

    /// Parses the next value. If it runs past the window, `parse` is called again on a larger one.
    pub(super) fn value<T>(
        &mut self,
        mut parse: impl for<'w> FnMut(&mut Parser<'w>, TextWindow<'w>) -> serde_json::Result<T>,
    ) -> Result<T, ParseError> {
        // serde_json would blame a value of the wrong type on the white space before it.
        self.peek()?;
        loop {
            let window = self.window();
            let mut parser = Parser::from_str(window.text);
            let parsed = parse(&mut parser, window);
            let (used, is_last) =
                (parser.into_iter::<IgnoredAny>().byte_offset(), self.file.limit() == 0);
            match parsed {
                // A number at the very end of the window may have more digits.
                Ok(value) if used < window.text.len() || is_last => {
                    self.at += used;
                    return Ok(value);
                }
                Err(error) if is_last => return Err(locate(error, window)),
                _ => self.refill()?,
            }
        }
    }

    /// Calls `item` for each item of the list that comes next.
    pub(super) fn list(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        if self.peek()? != Some(b'[') {
            // `null` is as good as no list. serde_json words the error for anything else.
            return self.value(|parser, _| {
                <Option<Vec<IgnoredAny>> as serde::Deserialize>::deserialize(parser).map(drop)
            });
        }
        self.sequence(b']', "`,` or `]`", item)
    }

    /// Calls `member` with each key of the outermost object, to read the value that follows.
    pub(super) fn object(
        &mut self,
        member: impl FnMut(&mut Self, &str) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        match (self.members(member), self.deferred.take()) {
            (Ok(()) | Err(ParseError::Empty | ParseError::EndsEarly), Some(deferred)) => {
                Err(deferred)
            }
            (result, _) => result,
        }
    }

    fn members(
        &mut self,
        mut member: impl FnMut(&mut Self, &str) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        if self.peek()?.ok_or(ParseError::Empty)? != b'{' {
            return Err(self.expected("`{`"));
        }
        self.sequence(b'}', "`,` or `}`", |stream| {
            let key: String = stream.value(|parser, _| serde::Deserialize::deserialize(parser))?;
            if !stream.take(b':')? {
                return Err(stream.expected("`:`"));
            }
            member(stream, &key)
        })?;
        // Some writers pad the JSON chunk with zeros where it should have spaces.
        while self.take(0)? {}
        self.peek()?.map_or(Ok(()), |_| Err(self.expected("the end of the file")))
    }

    /// The next byte that is not white space.
    pub(super) fn peek(&mut self) -> Result<Option<u8>, ParseError> {
        loop {
            match self.window.as_bytes().get(self.at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.at += 1,
                None if self.file.limit() > 0 => self.refill()?,
                next => return Ok(next.copied()),
            }
        }
    }

    /// An error about the value that was just read.
    pub(super) fn error(&self, message: &str) -> ParseError {
        ParseError::Json(serde_json::Error::custom(message), self.window().start)
    }

    fn sequence(
        &mut self,
        close: u8,
        between: &'static str,
        mut each: impl FnMut(&mut Self) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        self.at += 1;
        if self.take(close)? {
            return Ok(());
        }
        loop {
            each(self)?;
            if !self.take(b',')? {
                return if self.take(close)? { Ok(()) } else { Err(self.expected(between)) };
            }
        }
    }

    /// Steps over `byte` if it comes next.
    pub(super) fn take(&mut self, byte: u8) -> Result<bool, ParseError> {
        let is_next = self.peek()? == Some(byte);
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    fn expected(&mut self, what: &'static str) -> ParseError {
        // The message looks at the word that is there instead, which must be whole.
        if let Err(error) = self.refill() {
            return error;
        }
        let TextWindow { text, start } = self.window();
        if text.is_empty() { ParseError::EndsEarly } else { ParseError::Punctuation(what, start) }
    }

    /// Drops what has been read. A long value grows the window fourfold, so retries stay linear.
    fn refill(&mut self) -> Result<(), ParseError> {
        let mut bytes = std::mem::take(&mut self.window).into_bytes();
        bytes.drain(..self.at);
        self.start += std::mem::take(&mut self.at);
        let mut more = PIECE.max(3 * bytes.len());
        loop {
            let kept = bytes.len();
            bytes.resize(kept + self.file.limit().min(more as u64) as usize, 0);
            self.file.read_exact(&mut bytes[kept..]).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => ParseError::EndsEarly,
                _ => ParseError::Io(error),
            })?;
            let error = match String::from_utf8(bytes) {
                Ok(text) => break self.window = text,
                Err(error) => error,
            };
            let (valid, is_cut) =
                (error.utf8_error().valid_up_to(), error.utf8_error().error_len().is_none());
            bytes = error.into_bytes();
            // A piece may end inside a character, and then needs a byte more.
            more = 1;
            if !is_cut || self.file.limit() == 0 {
                self.deferred = Some(if is_cut {
                    ParseError::EndsEarly
                } else {
                    ParseError::NotUtf8(self.start + valid)
                });
                self.file.set_limit(0);
                bytes.truncate(valid);
            }
        }
        Ok(())
    }
}

/// serde_json counts lines and columns from the start of the window.
fn locate(error: serde_json::Error, window: TextWindow<'_>) -> ParseError {
    let lines = window.text.split_inclusive('\n').take(error.line().saturating_sub(1));
    let offset = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    // serde_json calls a number that it skips invalid, when the text stops inside it.
    let in_number =
        offset + 1 >= window.text.len() && window.text.ends_with(['-', '+', '.', 'e', 'E']);
    if error.is_eof() || in_number {
        return ParseError::EndsEarly;
    }
    ParseError::Json(error, window.start + offset)
}
