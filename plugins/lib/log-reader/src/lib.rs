//! Reads a service's log for the `json-log`, `logfmt` and `text-log` plugins. Real streams mix
//! formats, so each line is read as what it is; a [`Format`] decides only the doubtful ones.
//!
//! A line is taken apart (`dissect`) and judged (`facts`) only the first time that its shape
//! (`shape`) is seen. After that it costs one vectorised scan and a look-up (`memo`).
//! Where words without digits vary, `data_keys` and `slots` learn to cut those out as well.
//!
//! Invariant: where a chunk ends never changes the records.
//! Invariant: a line of a known shape allocates nothing.

mod access;
mod correlation;
mod data_keys;
mod display;
mod dissect;
mod ending;
mod facts;
mod header;
mod known;
mod level;
mod memo;
mod paths;
mod prefix;
mod scale;
mod shape;
mod slots;
mod structured;
mod survey;
mod time;

pub use survey::{Fit, Survey};

use dissect::Dialect;
use endings::Ending;
use glassbox_sdk::logs::Batch;
use log_lines::scan::find;
use log_lines::{Lines, Records};
use memo::Memo;

/// What most of a stream is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Any JSON object is a record, even with no level or message.
    Json,
    /// Any line of `key=value` pairs is a record, even with no level or message.
    Logfmt,
    Text,
}

/// Parses one stream.
pub struct Reader {
    dialect: Dialect,
    lines: Lines,
    memo: Memo,
    records: Records,
}

impl Reader {
    pub fn open(format: Format, sample: &[u8]) -> Reader {
        Reader {
            dialect: Dialect {
                format,
                layout: survey::infer_layout(sample),
                scale: survey::infer_scale(sample, format),
            },
            lines: Lines::default(),
            memo: Memo::default(),
            records: Records::default(),
        }
    }

    pub fn feed(&mut self, chunk: &[u8], batch: &mut Batch) {
        const SHORT_LINE_BYTES: usize = 96;
        let Reader { dialect, lines, memo, records } = self;
        let known = batch.records.len();
        batch.records.reserve(chunk.len() / SHORT_LINE_BYTES);
        lines.feed(chunk, |line| records.push(memo.read(line, dialect), &mut batch.records));
        records.release(lines.position(), &mut batch.records);
        memo.watch.feed(chunk, &batch.records[known..]);
        batch.merges.append(&mut memo.take_merges());
    }

    pub fn finish(&mut self, batch: &mut Batch) {
        let Reader { dialect, lines, memo, records } = self;
        lines.finish(|line| records.push(memo.read(line, dialect), &mut batch.records));
        records.finish(&mut batch.records);
        memo.watch.feed(&[], &batch.records);
        batch.merges.append(&mut memo.take_merges());
    }

    /// Once it has finished.
    pub fn ending(&mut self) -> Ending {
        self.memo.watch.ending(&self.dialect)
    }

    /// Finishes, and tells the host how the log ended.
    pub fn close(&mut self, batch: &mut Batch) {
        self.finish(batch);
        self.ending().close(self.lines.position(), batch);
    }

    /// `LEVEL message key=value…`, then the error and its stack.
    pub fn display(&self, record: &str) -> String {
        display::record(record, &self.dialect)
    }
}

/// Every method of `LogParser` but `sniff`, for a type that wraps a [`Reader`].
#[macro_export]
macro_rules! delegate_to_reader {
    ($format:expr) => {
        fn open(_: &glassbox_sdk::Attrs, sample: &[u8]) -> glassbox_sdk::Result<Self> {
            Ok(Self($crate::Reader::open($format, sample)))
        }

        fn feed(&mut self, chunk: &[u8], batch: &mut glassbox_sdk::logs::Batch) {
            self.0.feed(chunk, batch);
        }

        fn finish(&mut self, batch: &mut glassbox_sdk::logs::Batch) {
            self.0.close(batch);
        }

        fn display(&self, record: &str) -> String {
            self.0.display(record)
        }
    };
}

/// Bytes of a line.
type Span = std::ops::Range<usize>;

fn shifted(span: Span, by: usize) -> Span {
    span.start + by..span.end + by
}

/// Where the run of bytes that pass `test`, starting at `from`, ends.
#[inline]
fn run_end(text: &[u8], from: usize, test: impl Fn(u8) -> bool) -> usize {
    from + text.iter().skip(from).take_while(|&&byte| test(byte)).count()
}

/// A key in any spelling as lower-case letters and digits: `X-Request-ID` gives `xrequestid`.
/// Of a long key, only the end.
fn normalize<'a>(key: &[u8], buffer: &'a mut [u8; 32]) -> &'a [u8] {
    let mut length = 0;
    for byte in &key[key.len().saturating_sub(buffer.len())..] {
        buffer[length] = byte.to_ascii_lowercase();
        length += usize::from(byte.is_ascii_alphanumeric());
    }
    &buffer[..length]
}
