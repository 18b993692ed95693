//! Turns the bytes of one file into whole lines, so that two files can share a spool.

use crate::Spool;
use encoding_rs::{Decoder, Encoding, UTF_8};
use glassbox_model::Timestamp;

/// A longer line is passed on in pieces.
const MAX_HELD_BYTES: usize = 1 << 20;

enum Decoding {
    /// The file's first bytes, too few to tell whether they are a byte order mark.
    Unknown(Vec<u8>),
    /// Invalid UTF-8 included: the parsers deal with that.
    Bytes,
    Utf16(Decoder),
}

impl Default for Decoding {
    fn default() -> Self {
        Decoding::Unknown(Vec::new())
    }
}

#[derive(Default)]
pub struct Lines {
    decoding: Decoding,
    /// The line that has no line break yet.
    held: Vec<u8>,
    /// When the open line last grew; absent if there is none, or all of it is from before the run.
    grew: Option<Timestamp>,
}

impl Lines {
    /// For reading from the middle of a file.
    pub fn for_file_starting(first_bytes: &[u8]) -> Lines {
        Lines { decoding: detect(first_bytes).0, ..Lines::default() }
    }

    /// Decodes text from before the run. Its unfinished last line is passed on only if the run continues it.
    pub fn skip(&mut self, bytes: &[u8]) -> Vec<u8> {
        let text = self.decode(bytes);
        self.held = text[whole_lines(&text)..].to_vec();
        text
    }

    pub fn push(&mut self, bytes: &[u8], time: Timestamp, spool: &Spool) {
        let decoded = self.decode(bytes);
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

    fn decode(&mut self, bytes: &[u8]) -> Vec<u8> {
        match &mut self.decoding {
            Decoding::Unknown(first_bytes) => {
                first_bytes.extend_from_slice(bytes);
                if matches!(first_bytes[..], [] | [0xFF | 0xFE | 0xEF] | [0xEF, 0xBB]) {
                    return Vec::new();
                }
                let first_bytes = std::mem::take(first_bytes);
                let (decoding, mark_length) = detect(&first_bytes);
                self.decoding = decoding;
                self.decode(&first_bytes[mark_length..])
            }
            Decoding::Bytes => bytes.to_vec(),
            Decoding::Utf16(decoder) => {
                let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
                let _ = decoder.decode_to_string(bytes, &mut text, false);
                text.into_bytes()
            }
        }
    }
}

/// Also returns the length of the byte order mark.
fn detect(first_bytes: &[u8]) -> (Decoding, usize) {
    match Encoding::for_bom(first_bytes).unwrap_or((UTF_8, 0)) {
        (encoding, length) if encoding == UTF_8 => (Decoding::Bytes, length),
        (utf16, length) => (Decoding::Utf16(utf16.new_decoder_without_bom_handling()), length),
    }
}

fn whole_lines(text: &[u8]) -> usize {
    memchr::memrchr(b'\n', text).map_or(0, |at| at + 1)
}
