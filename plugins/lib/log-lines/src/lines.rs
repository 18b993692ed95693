//! Lines across chunks. Only a line that spans two chunks is copied.

use crate::MAX_RECORD_BYTES;
use memchr::{memchr, memchr_iter};

/// One line, without its line break and cut to [`MAX_RECORD_BYTES`].
#[derive(Clone, Copy)]
pub struct Line<'a> {
    /// From the start of the stream.
    pub offset: u64,
    onward: &'a [u8],
    length: usize,
}

impl<'a> Line<'a> {
    #[inline]
    pub fn new(offset: u64, text: &'a [u8]) -> Line<'a> {
        Line::within(offset, text, text.len())
    }

    #[inline]
    fn within(offset: u64, onward: &'a [u8], mut length: usize) -> Line<'a> {
        if length > MAX_RECORD_BYTES {
            let is_boundary = |&at: &usize| onward[at] & 0xc0 != 0x80;
            length = (MAX_RECORD_BYTES - 3..=MAX_RECORD_BYTES).rfind(is_boundary).unwrap_or(MAX_RECORD_BYTES);
        }
        Line { offset, onward, length }
    }

    #[inline]
    pub fn text(&self) -> &'a [u8] {
        &self.onward[..self.length]
    }

    /// The text and whatever follows it in memory, so that vector loads need not stop at its end.
    #[inline]
    pub fn onward(&self) -> &'a [u8] {
        self.onward
    }
}

#[derive(Default)]
pub struct Lines {
    position: u64,
    /// The start of the line that the last chunk left open.
    partial: Vec<u8>,
    /// The open line was too long and has been reported; its rest is skipped.
    skipping: bool,
}

impl Lines {
    /// The number of bytes fed so far.
    pub fn position(&self) -> u64 {
        self.position
    }

    #[inline]
    pub fn feed(&mut self, mut chunk: &[u8], mut each: impl FnMut(Line)) {
        if self.skipping || !self.partial.is_empty() {
            let Some(end) = memchr(b'\n', chunk) else { return self.keep(chunk, &mut each) };
            self.keep(&chunk[..end], &mut each);
            self.finish(&mut each);
            self.position += 1;
            chunk = &chunk[end + 1..];
        }
        let mut start = 0;
        for end in memchr_iter(b'\n', chunk) {
            each(Line::within(self.position + start as u64, &chunk[start..], end - start));
            start = end + 1;
        }
        self.position += start as u64;
        self.keep(&chunk[start..], &mut each);
    }

    /// Reports a last line that has no line break.
    pub fn finish(&mut self, mut each: impl FnMut(Line)) {
        if !self.partial.is_empty() {
            each(Line::new(self.position - self.partial.len() as u64, &self.partial));
        }
        self.partial.clear();
        self.skipping = false;
    }

    fn keep(&mut self, bytes: &[u8], each: &mut impl FnMut(Line)) {
        if !self.skipping {
            let offset = self.position - self.partial.len() as u64;
            let room = MAX_RECORD_BYTES + 1 - self.partial.len();
            self.partial.extend_from_slice(&bytes[..bytes.len().min(room)]);
            if self.partial.len() > MAX_RECORD_BYTES {
                each(Line::new(offset, &self.partial));
                self.partial.clear();
                self.skipping = true;
            }
        }
        self.position += bytes.len() as u64;
    }
}
