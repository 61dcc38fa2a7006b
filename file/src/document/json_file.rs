//! Reading a file's JSON again. It is not kept in memory, but a message shows the part at fault.

use std::io::{self, BufRead, BufReader, Read, SeekFrom};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::diagnostic::Excerpt;
use crate::source::{ReadSeek, Source};

pub(super) struct JsonFile {
    source: Arc<dyn Source>,
    path: String,
    /// Where the JSON lies in the file.
    json: Range<u64>,
    line_starts: OnceLock<Vec<u32>>,
}

impl JsonFile {
    pub(super) fn new(source: Arc<dyn Source>, path: &str, json: Range<u64>) -> Self {
        Self { source, path: path.to_owned(), json, line_starts: OnceLock::new() }
    }

    pub(super) fn len(&self) -> usize {
        (self.json.end - self.json.start) as usize
    }

    pub(super) fn range(&self) -> Range<usize> {
        self.json.start as usize..self.json.end as usize
    }

    pub(super) fn open_at(&self, offset: usize) -> io::Result<Box<dyn ReadSeek + '_>> {
        let mut file = self.source.open(&self.path)?;
        file.seek(SeekFrom::Start(self.json.start + offset as u64))?;
        Ok(file)
    }

    pub(super) fn reader(&self) -> io::Result<impl BufRead> {
        Ok(BufReader::with_capacity(1 << 16, self.open_at(0)?.take(self.len() as u64)))
    }

    /// Reads as much of `part` as lies in the JSON.
    pub(super) fn bytes(&self, part: Range<usize>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; part.end.min(self.len()).saturating_sub(part.start)];
        self.open_at(part.start).and_then(|mut file| file.read_exact(&mut bytes)).ok()?;
        Some(bytes)
    }

    /// The source around `part`, which stood at `offset`. `None` if the file has changed since.
    pub(super) fn excerpt(&self, offset: usize, part: &str) -> Option<Excerpt> {
        let line_starts = self.line_starts.get_or_init(|| self.find_lines().unwrap_or_default());
        let number = line_starts.partition_point(|&start| start as usize <= offset);
        let line_start = *line_starts.get(number.checked_sub(1)?)? as usize;

        let near = offset.saturating_sub(Excerpt::REACH).max(line_start)..offset + Excerpt::REACH;
        let bytes = self.bytes(near.clone())?;
        let (before, after) = bytes.split_at_checked(offset - near.start)?;
        after.iter().zip(part.as_bytes()).all(|(now, then)| now == then).then(|| {
            let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
            let rest_of_line = after.lines().next().unwrap_or_default();
            Excerpt::new(number, offset - line_start + 1, &before, rest_of_line, part.len())
        })
    }

    fn find_lines(&self) -> io::Result<Vec<u32>> {
        let (mut reader, mut starts, mut offset) = (self.reader()?, Vec::new(), 0);
        while let length @ 1.. = reader.skip_until(b'\n')? {
            starts.push(offset);
            offset += length as u32;
        }
        Ok(starts)
    }
}
