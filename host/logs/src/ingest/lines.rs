//! Makes decoded text fit for a parser: whole lines that end in `\n`, masked, and of bounded length.
//!
//! Invariant (read sizes do not matter): input is always taken in pieces of one fixed size.

use glassbox_model::Masker;
use std::io::{self, Read};

/// Small enough to stay in a core's cache from one stage to the next.
pub const PIECE_BYTES: usize = 256 << 10;
pub const MAX_LINE_BYTES: usize = 64 << 10;
/// The masker sees this much of a line, so that a secret which crosses the cut is still whole.
const MAX_UNMASKED_LINE_BYTES: usize = 2 * MAX_LINE_BYTES;
const CUT_MARK: &str = " …[line cut]";

pub struct Lines<'a, R> {
    /// Gives valid UTF-8.
    source: R,
    masker: &'a Masker,
    /// Not masked yet: lines that may start a secret, and the line that has not ended.
    held: String,
    /// The line that has not ended is too long, and its rest is being dropped.
    is_skipping: bool,
    /// A `\r` was read, which stays only if no `\n` follows.
    has_open_return: bool,
    /// Known once the first piece is read.
    returns_end_lines: Option<bool>,
    pub cut_lines: u64,
}

impl<'a, R: Read> Lines<'a, R> {
    /// Where `is_numbered`, someone has counted the lines already, by `\n` alone.
    pub fn new(source: R, masker: &'a Masker, is_numbered: bool) -> Lines<'a, R> {
        Lines {
            source,
            masker,
            held: String::new(),
            is_skipping: false,
            has_open_return: false,
            returns_end_lines: is_numbered.then_some(false),
            cut_lines: 0,
        }
    }

    /// Never empty.
    pub fn next_chunk(&mut self) -> io::Result<Option<String>> {
        while let Some(piece) = self.next_piece()? {
            self.hold(&piece);
            let whole_lines = self.held.rfind('\n').map_or(0, |end| end + 1);
            self.bound_open_line(whole_lines);
            let settled = self.masker.settled_length(&self.held[..whole_lines]);
            if settled > 0 {
                return Ok(Some(self.release(settled)));
            }
        }
        if self.held.is_empty() {
            return Ok(None);
        }
        if !self.held.ends_with('\n') {
            self.held.push('\n');
        }
        Ok(Some(self.release(self.held.len())))
    }

    fn next_piece(&mut self) -> io::Result<Option<String>> {
        let mut bytes = Vec::with_capacity(PIECE_BYTES + 3);
        self.source.by_ref().take(PIECE_BYTES as u64).read_to_end(&mut bytes)?;
        // The piece ends with a whole character, whose first byte tells its length by its leading ones.
        let Some(last) = bytes.iter().rposition(|byte| byte.leading_ones() != 1) else { return Ok(None) };
        let missing = (last + bytes[last].leading_ones() as usize).saturating_sub(bytes.len());
        self.source.by_ref().take(missing as u64).read_to_end(&mut bytes)?;
        String::from_utf8(bytes).map(Some).map_err(io::Error::other)
    }

    /// Appends the piece less its NULs, its byte order marks and the `\r` of its line ends.
    fn hold(&mut self, piece: &str) {
        let returns_end_lines = *self.returns_end_lines.get_or_insert_with(|| {
            let mut lines = piece.trim_end().split('\n');
            lines.next().is_some_and(|first| first.contains('\r')) && lines.next().is_none()
        });
        self.held.reserve(piece.len());
        let mut copied = 0;
        for at in memchr::memchr3_iter(b'\r', 0, 0xEF, piece.as_bytes()) {
            let Some(dropped @ ('\r' | '\0' | '\u{feff}')) = piece[at..].chars().next() else { continue };
            self.append(&piece[copied..at]);
            copied = at + dropped.len_utf8();
            if dropped == '\r' && returns_end_lines && !piece[copied..].starts_with('\n') {
                self.append("\n");
            } else {
                self.has_open_return |= dropped == '\r';
            }
        }
        self.append(&piece[copied..]);
    }

    fn append(&mut self, mut text: &str) {
        if self.is_skipping {
            let Some(end) = memchr::memchr(b'\n', text.as_bytes()) else { return };
            (text, self.is_skipping) = (&text[end..], false);
        }
        if !text.is_empty() && std::mem::take(&mut self.has_open_return) && !text.starts_with('\n') {
            self.held.push('\r');
        }
        self.held.push_str(text);
    }

    fn bound_open_line(&mut self, start: usize) {
        if self.is_skipping || self.held.len() - start <= MAX_UNMASKED_LINE_BYTES {
            return;
        }
        // Masking may shorten the line until its end shows, so that must not be half a secret.
        let limit = self.held.floor_char_boundary(start + MAX_UNMASKED_LINE_BYTES);
        let between_words = self.held[..limit].rfind([' ', '"', ',']).filter(|&end| end > start + MAX_LINE_BYTES);
        self.held.truncate(between_words.unwrap_or(limit));
        self.held.push_str(CUT_MARK);
        self.is_skipping = true;
    }

    fn release(&mut self, length: usize) -> String {
        let rest = self.held.split_off(length);
        let mut chunk = std::mem::replace(&mut self.held, rest);
        self.masker.learn_and_mask(&mut chunk);
        self.cut_long_lines(&mut chunk);
        chunk
    }

    fn cut_long_lines(&mut self, chunk: &mut String) {
        let mut start = 0;
        while let Some(stretch) = chunk.as_bytes().get(start..=start + MAX_LINE_BYTES) {
            if let Some(end) = memchr::memrchr(b'\n', stretch) {
                start += end + 1;
                continue;
            }
            let cut = chunk.floor_char_boundary(start + MAX_LINE_BYTES);
            let end = chunk[cut..].find('\n').map_or(chunk.len(), |end| cut + end);
            chunk.replace_range(cut..end, CUT_MARK);
            self.cut_lines += 1;
            start = cut + CUT_MARK.len() + 1;
        }
    }
}
