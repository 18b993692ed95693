//! Turns the bytes of one file into whole lines, so that two files can share a spool.

use crate::Spool;
use glassbox_model::{Timestamp, Utf16Transcoder};

/// A longer line is passed on in pieces.
const MAX_HELD_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Lines {
    transcoder: Utf16Transcoder,
    /// The line that has no line break yet.
    held: Vec<u8>,
    /// When the open line last grew; absent if there is none, or all of it is from before the run.
    grew: Option<Timestamp>,
}

impl Lines {
    /// For reading from the middle of a file, whose first two bytes may be the byte order mark of UTF-16.
    pub fn for_file_starting(first_bytes: &[u8]) -> Lines {
        let mut lines = Lines::default();
        lines.transcoder.push(first_bytes);
        lines
    }

    /// Decodes text from before the run. Its unfinished last line is passed on only if the run continues it.
    pub fn skip(&mut self, bytes: &[u8]) -> Vec<u8> {
        let text = self.transcoder.push(bytes);
        self.held = text[whole_lines(&text)..].to_vec();
        text
    }

    pub fn push(&mut self, bytes: &[u8], time: Timestamp, spool: &Spool) {
        let decoded = self.transcoder.push(bytes);
        // The hole that truncation leaves under a writer reads as NULs.
        let mut text = &decoded[decoded.iter().take_while(|byte| **byte == 0).count()..];
        if self.grew.is_none()
            && !self.held.is_empty()
            && let Some(next_line) = text.strip_prefix(b"\n").or(text.strip_prefix(b"\r\n"))
        {
            self.held.clear();
            text = next_line;
        }
        let Some(last) = text.last() else { return };
        self.grew = (*last != b'\n').then_some(time);
        let ready = if self.held.len() > MAX_HELD_BYTES { text.len() } else { whole_lines(text) };
        if ready > 0 {
            spool.write_at(&std::mem::take(&mut self.held), time);
            spool.write_at(&text[..ready], time);
        }
        self.held.extend_from_slice(&text[ready..]);
    }

    pub fn end(&mut self, spool: &Spool) {
        if let Some(time) = self.grew.take() {
            self.held.push(b'\n');
            spool.write_at(&std::mem::take(&mut self.held), time);
        }
    }
}

fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)
}
