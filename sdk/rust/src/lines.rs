//! A log parser that looks at one line at a time. The chunks, offsets and templates are done here.
//!
//! Implement [`LineParser`] and write `export!(MyPlugin: lines)`.

use crate::logs::{Batch, LogParser, LogRecord};
use crate::{Attrs, Confidence, Level, Result, Timestamp};
use std::marker::PhantomData;

/// A stream may open with a banner, or in the middle of a record.
const SNIFFED_LINES: usize = 20;
const CONFIDENCE: Confidence = 90;
/// Half of what the host lets a parser hold back.
const MAX_RECORD_BYTES: u64 = 128 << 10;

/// The first line of a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Line<'a> {
    pub level: Level,
    /// See [`timestamp`](crate::timestamp).
    pub time: Timestamp,
    /// The id of the request or trace, as the line spells it; empty if it has none.
    pub correlation: &'a str,
    /// What a summary shows. Messages share a template if they differ only in words with digits.
    pub message: &'a str,
}

pub trait LineParser: 'static {
    /// `None` for a line that continues the record before it, such as a stack frame.
    fn parse(line: &str) -> Option<Line<'_>>;

    /// By default a stream is claimed if one of its first 20 lines starts a record.
    fn sniff(_source: &Attrs, sample: &str) -> Confidence {
        if sample.lines().take(SNIFFED_LINES).any(|line| Self::parse(line).is_some()) { CONFIDENCE } else { 0 }
    }
}

/// The [`LogParser`] of a [`LineParser`].
pub struct Lines<P> {
    /// The line whose end has not come yet, and where it starts.
    partial: Vec<u8>,
    offset: u64,
    open: Option<LogRecord>,
    parser: PhantomData<P>,
}

impl<P: LineParser> Lines<P> {
    fn end_line(&mut self, batch: &mut Batch) {
        let end = self.offset + self.partial.len() as u64;
        let text = String::from_utf8_lossy(&self.partial);
        if let Some(line) = P::parse(&text) {
            let id = line.correlation;
            let start = text.find(id).filter(|start| start + id.len() <= self.partial.len());
            batch.records.extend(self.open.replace(LogRecord {
                offset: self.offset,
                time: line.time,
                template: template(line.message),
                length: self.partial.len() as u32,
                correlation_start: start.unwrap_or(0) as u32,
                correlation_length: start.and(id.len().try_into().ok()).unwrap_or(0),
                level: line.level,
            }));
        } else if let Some(record) = &mut self.open {
            if end - record.offset > MAX_RECORD_BYTES {
                batch.records.extend(self.open.take());
            } else if !text.is_empty() {
                record.length = (end - record.offset) as u32;
            }
        }
        self.offset = end + 1;
        self.partial.clear();
    }
}

impl<P: LineParser> LogParser for Lines<P> {
    fn sniff(source: &Attrs, sample: &[u8]) -> Confidence {
        P::sniff(source, &String::from_utf8_lossy(sample))
    }

    fn open(_: &Attrs, _: &[u8]) -> Result<Self> {
        Ok(Lines { partial: Vec::new(), offset: 0, open: None, parser: PhantomData })
    }

    fn feed(&mut self, chunk: &[u8], batch: &mut Batch) {
        for (index, piece) in chunk.split(|&byte| byte == b'\n').enumerate() {
            if index > 0 {
                self.end_line(batch);
            }
            self.partial.extend_from_slice(piece);
        }
    }

    fn finish(&mut self, batch: &mut Batch) {
        if !self.partial.is_empty() {
            self.end_line(batch);
        }
        batch.records.extend(self.open.take());
    }

    fn display(&self, record: &str) -> String {
        let (first, rest) = record.split_at(record.find('\n').unwrap_or(record.len()));
        P::parse(first).map_or(first, |line| line.message).to_owned() + rest
    }
}

/// FNV-1a of the words that hold no digit.
fn template(message: &str) -> u64 {
    let words = message.split(' ').filter(|word| !word.bytes().any(|byte| byte.is_ascii_digit()));
    let bytes = words.flat_map(|word| word.bytes().chain([b' ']));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
