//! Turns bytes into UTF-8, whatever a program or an editor saved them as.
//!
//! Invariant (read sizes do not matter): input is always taken in pieces of one fixed size.

use encoding_rs::{Decoder, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::io::{self, Read};

/// Small enough to stay in a core's cache from one stage to the next.
pub const PIECE_BYTES: usize = 256 << 10;
/// The encoding is told from this much of the start.
pub const HEAD_BYTES: usize = 64 << 10;
const BINARY_HEADER_BYTES: usize = 28;

pub struct Decoded<R> {
    source: R,
    /// Known once the first piece is read.
    encoding: Option<Encoding>,
    /// The start of a character that the next piece completes.
    carried: Vec<u8>,
    has_ended: bool,
    /// What [`Read`] has yet to hand out.
    unread: io::Cursor<String>,
}

enum Encoding {
    /// Invalid bytes are damage.
    Utf8,
    /// Nothing so far rules out a legacy encoding, so invalid bytes are read as Windows-1252.
    Utf8OrLegacy,
    Utf16(Decoder),
}

impl<R: Read> Decoded<R> {
    pub fn new(source: R) -> Decoded<R> {
        Decoded { source, encoding: None, carried: Vec::new(), has_ended: false, unread: io::Cursor::default() }
    }

    pub fn next_piece(&mut self) -> io::Result<Option<String>> {
        if self.has_ended {
            return Ok(None);
        }
        let mut bytes = Vec::with_capacity(self.carried.len() + PIECE_BYTES);
        bytes.append(&mut self.carried);
        self.has_ended = self.source.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes)? < PIECE_BYTES;
        let is_last = self.has_ended;
        Ok(Some(match self.encoding.get_or_insert_with(|| detect(&mut bytes)) {
            Encoding::Utf16(decoder) => {
                // A unit of two bytes makes at most three, and one unit may be left from before.
                let mut text = String::with_capacity(bytes.len() / 2 * 3 + 16);
                let _ = decoder.decode_to_string(&bytes, &mut text, is_last);
                text
            }
            encoding => {
                if !is_last {
                    self.carried = bytes.split_off(bytes.len() - unfinished_character(&bytes));
                }
                String::from_utf8(bytes).unwrap_or_else(|invalid| match encoding {
                    Encoding::Utf8 => String::from_utf8_lossy(invalid.as_bytes()).into_owned(),
                    _ => with_legacy_bytes(invalid.as_bytes()),
                })
            }
        }))
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.position() == self.unread.get_ref().len() as u64 {
            let Some(piece) = self.next_piece()? else { break };
            self.unread = io::Cursor::new(piece);
        }
        self.unread.read(buffer)
    }
}

/// Also removes the byte order mark.
fn detect(bytes: &mut Vec<u8>) -> Encoding {
    let marked = encoding_rs::Encoding::for_bom(bytes).map(|(encoding, length)| {
        bytes.drain(..length);
        encoding
    });
    let head = &bytes[..bytes.len().min(HEAD_BYTES)];
    match marked.or_else(|| unmarked_utf16(head)) {
        Some(encoding) if encoding == encoding_rs::UTF_8 => Encoding::Utf8,
        Some(encoding) => Encoding::Utf16(encoding.new_decoder_without_bom_handling()),
        None if head.is_ascii() => Encoding::Utf8OrLegacy,
        None => {
            let valid: usize =
                head.utf8_chunks().map(|chunk| chunk.valid().len() - chunk.valid().chars().count()).sum();
            let invalid = head.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count();
            if valid >= invalid { Encoding::Utf8 } else { Encoding::Utf8OrLegacy }
        }
    }
}

/// Even a Chinese log has enough digits and spaces to put zeros on one side of its units.
fn unmarked_utf16(head: &[u8]) -> Option<&'static encoding_rs::Encoding> {
    memchr::memchr(0, head)?;
    let zeros = |side: usize| head.chunks_exact(2).filter(|unit| unit[side] == 0 && unit[1 - side] != 0).count();
    let (first, second) = (zeros(0), zeros(1));
    let is_lopsided = first.max(second) * 10 > head.len() && first.min(second) * 4 < first.max(second);
    is_lopsided.then_some(if second > first { UTF_16LE } else { UTF_16BE })
}

/// How many bytes at the end start a character without finishing it.
fn unfinished_character(bytes: &[u8]) -> usize {
    let is_unfinished = |length: &usize| {
        let tail = &bytes[bytes.len() - length..];
        str::from_utf8(tail).is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    };
    (1..=bytes.len().min(3)).find(is_unfinished).unwrap_or(0)
}

fn with_legacy_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len() + bytes.len() / 8);
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&WINDOWS_1252.decode_without_bom_handling(chunk.invalid()).0);
    }
    text
}

/// The start of a file as UTF-8, or nothing if it is binary.
pub fn text_head(head: &[u8]) -> Option<String> {
    let mut text = Decoded::new(head).next_piece().ok()??;
    // A run of NULs counts once: a crash or a rotation leaves such holes in a good log.
    let runs = text.as_bytes().chunk_by(|a, b| *a == 0 && *b == 0);
    let is_odd = |run: &[u8]| run[0] < b' ' && !b"\t\n\r\x1b\x07\x08\x0c".contains(&run[0]);
    let (all, odd) = runs.clone().fold((0, 0), |(all, odd), run| (all + 1, odd + usize::from(is_odd(run))));
    // A database or a stored log may be mostly text, but starts with a header of numbers.
    let has_header = runs.take(BINARY_HEADER_BYTES).filter(|run| is_odd(run)).count() >= 4;
    text.truncate(text.floor_char_boundary(HEAD_BYTES));
    (!has_header && (odd < 4 || odd * 20 < all)).then_some(text)
}
