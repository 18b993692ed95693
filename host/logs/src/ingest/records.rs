//! Lays a parser's records over the text, and makes a record of each line that it left out.
//!
//! Invariant (nothing lost): every line that is not blank lies in exactly one record.

use super::clock::Clock;
use glassbox_model::{Arrival, Attrs, Level, LogBatch, LogRecord};
use glassbox_sealed::log::{Block, BlockBuilder, Entry};

pub struct Records {
    /// The stream from `offset` on, which is in no block yet.
    text: String,
    offset: u64,
    /// How much of `text` the records cover so far.
    covered: usize,
    /// The number of the line in which `covered` lies.
    line: u64,
    clock: Clock,
    block: BlockBuilder,
    pub count: u64,
    pub worst_level: Level,
    /// The attrs of an empty record, which speaks for the whole stream.
    pub ending: Attrs,
}

impl Records {
    pub fn new(arrivals: Vec<Arrival>) -> Records {
        let (clock, block) = (Clock::new(arrivals), BlockBuilder::default());
        Records {
            text: String::new(),
            offset: 0,
            covered: 0,
            line: 1,
            clock,
            block,
            count: 0,
            worst_level: Level::UNKNOWN,
            ending: Attrs::default(),
        }
    }

    pub fn push_text(&mut self, chunk: &str) {
        self.text.push_str(chunk);
    }

    /// The text that no record covers yet, and its offset in the stream.
    pub fn uncovered(&self) -> (u64, &str) {
        (self.offset + self.covered as u64, &self.text[self.covered..])
    }

    pub fn covered_lines(&self) -> u64 {
        self.line - 1
    }

    /// Adds the records of a parser that started at the offset `base`, up to the first that is at fault.
    pub fn add_batch(&mut self, base: u64, mut batch: LogBatch) -> Result<(), &'static str> {
        batch.attrs.sort_by_key(|(index, _)| *index);
        let mut attrs = batch.attrs.into_iter().peekable();
        for (index, record) in (0..).zip(&batch.records) {
            let start = (base + record.offset).checked_sub(self.uncovered().0).ok_or("held a record back too long")?;
            let start = self.covered + start as usize;
            let text = self.text.get(start..start + record.length as usize).ok_or("split a character")?;
            if record.correlation_length > 0 {
                let correlation = record.correlation_start as usize;
                text.get(correlation..correlation + usize::from(record.correlation_length))
                    .ok_or("split a character")?;
            }
            let mut own: Option<Attrs> = None;
            while let Some((_, more)) = attrs.next_if(|(owner, _)| *owner == index) {
                own.get_or_insert_default().0.extend(more.0);
            }
            if record.length > 0 {
                self.cover_lines(start);
                self.add(record, own);
            } else if let Some(own) = own {
                self.ending = own;
            }
        }
        Ok(())
    }

    /// Makes a record of each line but those in about the last `spared` bytes.
    pub fn cover_all_but(&mut self, spared: usize) {
        let uncovered = self.uncovered().1.as_bytes();
        if let Some(end) = memchr::memrchr(b'\n', &uncovered[..uncovered.len().saturating_sub(spared)]) {
            self.cover_lines(self.covered + end + 1);
        }
    }

    fn cover_lines(&mut self, end: usize) {
        while self.covered < end {
            let gap = &self.text.as_bytes()[self.covered..end];
            if gap[0] == b'\n' {
                (self.covered, self.line) = (self.covered + 1, self.line + 1);
                continue;
            }
            let length = memchr::memchr(b'\n', gap).unwrap_or(gap.len());
            if gap[..length].trim_ascii().is_empty() {
                self.covered += length;
            } else {
                self.add(&LogRecord { length: length as u32, ..LogRecord::default() }, None);
            }
        }
    }

    /// Adds a record that starts where the covered text ends.
    fn add(&mut self, record: &LogRecord, attrs: Option<Attrs>) {
        let (start, end) = (self.covered, self.covered + record.length as usize);
        let moment = self.clock.moment(self.line, record.time);
        self.block.add(Entry { start, line: self.line, time: moment.time, time_slack: moment.slack, record, attrs });
        // On a short line, finding no line break is several times faster than counting none.
        let text = &self.text.as_bytes()[start..end];
        self.line += memchr::memchr(b'\n', text).map_or(0, |at| memchr::memchr_iter(b'\n', &text[at..]).count()) as u64;
        self.covered = end;
        self.count += 1;
        self.worst_level = self.worst_level.max(record.level);
    }

    /// The covered text with its records, if there is any.
    pub fn take_block(&mut self) -> Option<Block> {
        let length = Some(std::mem::take(&mut self.covered)).filter(|&length| length > 0)?;
        let rest = self.text.split_off(length);
        self.offset += length as u64;
        Some(self.block.finish(std::mem::replace(&mut self.text, rest)))
    }
}
