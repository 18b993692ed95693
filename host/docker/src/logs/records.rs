//! Merges a container's stdout and stderr so that neither lands inside a line or a stack trace of the other.

use super::entries::Entry;
use glassbox_model::{MILLISECOND, Timestamp};
use glassbox_sources::{Spool, continues_record};
use std::collections::VecDeque;

/// How long after a record's first line its indented lines may come.
const RECORD_SPAN: u64 = 100 * MILLISECOND;
/// How soon after them a line that is not indented counts as their end, as Python's exception or a closing brace does.
const CLOSING_SPAN: u64 = 5 * MILLISECOND;
const MAX_HELD_BYTES: usize = 1 << 20;
/// An entry without a line break is a piece of a long line, or, if shorter than this, what a container printed last.
const MIN_PIECE_BYTES: usize = 8000;

struct Record {
    is_stderr: bool,
    time: Timestamp,
    /// When its last line came, if that was indented.
    last_indented: Option<Timestamp>,
    text: Vec<u8>,
}

impl Record {
    fn is_mid_line(&self) -> bool {
        !self.text.ends_with(b"\n")
    }

    fn takes(&self, line: &[u8], time: Timestamp) -> bool {
        let closes = self.last_indented.is_some_and(|last| time < last + CLOSING_SPAN);
        self.is_mid_line() || (time < self.time + RECORD_SPAN && (continues_record(line) || closes))
    }
}

pub struct Records {
    spool: Spool,
    /// Those that may still grow, and those that began after them.
    held: VecDeque<Record>,
    held_bytes: usize,
    /// A line too long to hold went out in part.
    wrote_open_line: bool,
}

impl Records {
    pub fn new(spool: Spool) -> Records {
        Records { spool, held: VecDeque::new(), held_bytes: 0, wrote_open_line: false }
    }

    /// `time` is by the host's clock.
    pub fn push(&mut self, entry: &Entry, time: Timestamp) {
        let is_last_output = !entry.text.ends_with(b"\n") && entry.text.len() < MIN_PIECE_BYTES;
        let text: &[u8] = if is_last_output { &[&entry.text[..], b"\n"].concat() } else { &entry.text };
        let is_stderr = entry.is_stderr;
        let last_indented = continues_record(text).then_some(time);
        let open = self.held.iter_mut().rfind(|record| record.is_stderr == is_stderr);
        match open.filter(|record| record.takes(text, time)) {
            Some(record) => {
                record.text.extend_from_slice(text);
                record.last_indented = last_indented;
            }
            None => self.held.push_back(Record { is_stderr, time, last_indented, text: text.to_vec() }),
        }
        self.held_bytes += text.len();
        while self.held.front().is_some_and(|first| {
            self.held_bytes > MAX_HELD_BYTES || (time >= first.time + RECORD_SPAN && !first.is_mid_line())
        }) {
            self.write_first();
        }
    }

    /// For when the container has stopped, so that no open line will be continued.
    pub fn flush(&mut self) {
        for record in self.held.iter_mut().filter(|record| record.is_mid_line()) {
            record.text.push(b'\n');
            self.held_bytes += 1;
        }
        while !self.held.is_empty() {
            self.write_first();
        }
        if std::mem::take(&mut self.wrote_open_line) {
            self.spool.write_at(b"\n", 0);
        }
    }

    fn write_first(&mut self) {
        if let Some(record) = self.held.pop_front() {
            self.held_bytes -= record.text.len();
            self.wrote_open_line = record.is_mid_line();
            self.spool.write_at(&record.text, record.time);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An entry is its stream's number, its time in milliseconds, and its text.
    #[track_caller]
    fn check(entries: &[(u8, u64, &str)], expect: &str) {
        let spool = Spool::create(&tempfile::tempdir().unwrap().path().join("spool")).unwrap();
        let mut records = Records::new(spool.clone());
        for &(stream, time, text) in entries {
            records.push(&Entry { is_stderr: stream == 2, stamp: 0, text: text.to_owned().into() }, time * MILLISECOND);
        }
        records.flush();
        assert_eq!(std::io::read_to_string(spool.finish().unwrap().reader()).unwrap(), expect);
    }

    #[test]
    fn a_stack_trace_stays_in_one_piece() {
        let entries = [(2, 0, "Traceback\n"), (1, 1, "a\n"), (2, 2, "  f()\n"), (1, 3, "b\n"), (2, 4, "KeyError\n")];
        check(&entries, "Traceback\n  f()\nKeyError\na\nb\n");
    }

    #[test]
    fn separate_records_keep_their_order() {
        check(&[(2, 0, "a\n"), (1, 1, "b\n"), (2, 2, "c\n"), (1, 3, "d\n"), (2, 500, " e\n")], "a\nb\nc\nd\n e\n");
    }

    #[test]
    fn the_pieces_of_a_long_line_are_joined() {
        let piece = "x".repeat(16 << 10);
        check(&[(1, 0, &piece), (2, 900, "other\n"), (1, 0, "end\n")], &format!("{piece}end\nother\n"));
    }

    #[test]
    fn a_last_line_without_a_break_is_not_joined_to_the_next_start() {
        check(&[(1, 0, "bye"), (1, 900, "hello\n")], "bye\nhello\n");
    }
}
