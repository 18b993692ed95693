//! A spool's file: the head of the stream, followed by a ring that holds its latest bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::ops::Range;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

const BUFFER_BYTES: usize = 32 << 10;
/// How far from a cut a line break is looked for. A longer line is cut between two characters.
const LINE_SEARCH_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy)]
pub struct Limits {
    pub head: u64,
    pub tail: u64,
}

pub struct Storage {
    file: Arc<File>,
    path: PathBuf,
    limits: Limits,
    buffer: Vec<u8>,
    received: u64,
    /// How much of the stream reached the file. It falls behind `received` for good at the first failure.
    stored: u64,
    failure: Option<io::Error>,
}

#[derive(Default)]
pub struct Kept {
    pub parts: Vec<Part>,
    pub gap: Option<Gap>,
    pub warnings: Vec<String>,
}

/// Where the marker line stands among the lines that were kept.
#[derive(Clone, Copy)]
pub struct Gap {
    lines_before: u64,
    /// Absent if the stream's end was lost.
    line_breaks_after: Option<u64>,
}

impl Gap {
    /// The number that a line has among those kept, or that the first line kept after it has.
    pub fn renumber(self, line: u64, line_breaks_in_stream: u64) -> u64 {
        let marker = self.lines_before + 1;
        match self.line_breaks_after {
            _ if line < marker => line,
            Some(after) => marker + line.saturating_sub(line_breaks_in_stream - after).max(1),
            None => marker,
        }
    }
}

impl Storage {
    pub fn create(path: &Path, limits: Limits) -> io::Result<Storage> {
        // Only for its owner: nothing in it is masked yet.
        let file = File::options().read(true).write(true).create(true).truncate(true).mode(0o600).open(path)?;
        let (file, path) = (Arc::new(file), path.to_owned());
        Ok(Storage { file, path, limits, buffer: Vec::new(), received: 0, stored: 0, failure: None })
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.received += bytes.len() as u64;
        if self.buffer.len() + bytes.len() <= BUFFER_BYTES {
            self.buffer.extend_from_slice(bytes);
        } else {
            self.flush();
            self.store(bytes);
        }
    }

    pub fn finish(mut self) -> io::Result<Kept> {
        self.flush();
        let Limits { head, tail } = self.limits;
        let (head_end, tail_start) = match self.failure {
            None if self.stored <= head + tail => {
                return Ok(Kept { parts: self.parts(0..self.stored), ..Kept::default() });
            }
            None => (self.cut_before(head)?, self.cut_after(self.stored - tail)?),
            Some(_) => (self.cut_before(self.stored.min(head))?, self.received),
        };
        let dropped_bytes = tail_start - head_end;
        let ends_a_line = head_end == 0 || self.read(head_end - 1..head_end)? == b"\n";
        let line_break = if ends_a_line { "" } else { "\n" };
        let marker = format!("{line_break}[glassbox left out {dropped_bytes} bytes here]\n");

        let mut parts = self.parts(0..head_end);
        parts.push(Part::Text(Cursor::new(marker)));
        let lines_before = line_breaks(&parts)? - 1;
        let after = self.parts(tail_start..self.received);
        let line_breaks_after = if self.failure.is_none() { Some(line_breaks(&after)?) } else { None };
        parts.extend(after);
        let warnings = Vec::from_iter(self.failure.map(|error| {
            let path = self.path.display();
            format!("the last {dropped_bytes} bytes could not be written to {path}: {error}; free space or set TMPDIR")
        }));
        Ok(Kept { parts, gap: Some(Gap { lines_before, line_breaks_after }), warnings })
    }

    pub fn flush(&mut self) {
        let mut buffer = std::mem::take(&mut self.buffer);
        self.store(&buffer);
        buffer.clear();
        self.buffer = buffer;
    }

    fn store(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() && self.failure.is_none() {
            let place = self.locate(self.stored..self.stored + bytes.len() as u64);
            let (now, later) = bytes.split_at((place.end - place.start) as usize);
            match self.file.write_all_at(now, place.start) {
                Ok(()) => self.stored += now.len() as u64,
                Err(error) => self.failure = Some(error),
            }
            bytes = later;
        }
    }

    /// Where in the file a range of the stream lies, up to the point at which the ring wraps.
    fn locate(&self, stream: Range<u64>) -> Range<u64> {
        let Limits { head, tail } = self.limits;
        let start = if stream.start < head { stream.start } else { head + (stream.start - head) % tail };
        start..(start + stream.end - stream.start).min(head + tail)
    }

    fn parts(&self, mut stream: Range<u64>) -> Vec<Part> {
        let mut parts = Vec::new();
        while !stream.is_empty() {
            let place = self.locate(stream.clone());
            stream.start += place.end - place.start;
            parts.push(Part::File(self.file.clone(), place));
        }
        parts
    }

    fn read(&self, stream: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        for mut part in self.parts(stream) {
            part.read_to_end(&mut bytes)?;
        }
        Ok(bytes)
    }

    fn cut_before(&self, limit: u64) -> io::Result<u64> {
        let start = limit.saturating_sub(LINE_SEARCH_BYTES);
        let bytes = self.read(start..limit)?;
        let line_end = memchr::memrchr(b'\n', &bytes).map(|at| at + 1);
        Ok(start + line_end.or_else(|| bytes.iter().rposition(starts_character)).unwrap_or(bytes.len()) as u64)
    }

    fn cut_after(&self, limit: u64) -> io::Result<u64> {
        // The stream's last line break starts no line.
        let bytes = self.read(limit..(limit + LINE_SEARCH_BYTES).min(self.stored - 1))?;
        let line_start = memchr::memchr(b'\n', &bytes).map(|at| at + 1);
        Ok(limit + line_start.or_else(|| bytes.iter().position(starts_character)).unwrap_or(0) as u64)
    }
}

fn starts_character(byte: &u8) -> bool {
    byte & 0b1100_0000 != 0b1000_0000
}

fn line_breaks(parts: &[Part]) -> io::Result<u64> {
    let mut chunk = vec![0; 256 << 10];
    let mut count = 0;
    for mut part in parts.iter().cloned() {
        while let length @ 1.. = part.read(&mut chunk)? {
            count += memchr::memchr_iter(b'\n', &chunk[..length]).count() as u64;
        }
    }
    Ok(count)
}

/// A piece of what a finished spool yields.
#[derive(Clone, Debug)]
pub enum Part {
    File(Arc<File>, Range<u64>),
    Text(Cursor<String>),
}

impl Part {
    pub fn len(&self) -> u64 {
        match self {
            Part::File(_, range) => range.end - range.start,
            Part::Text(text) => text.get_ref().len() as u64,
        }
    }
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self {
            Part::File(file, range) => {
                let wanted = (range.end - range.start).min(buffer.len() as u64) as usize;
                let length = file.read_at(&mut buffer[..wanted], range.start)?;
                range.start += length as u64;
                Ok(length)
            }
            Part::Text(text) => text.read(buffer),
        }
    }
}
