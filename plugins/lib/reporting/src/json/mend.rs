//! Rewrites the strings of a JSON stream so that a strict parser takes them in bounded memory.
//!
//! JavaScript writes half a surrogate pair where a runner cut a text inside an emoji, and an archive of
//! requests may hold a whole video in one string.

use std::collections::VecDeque;
use std::io::{self, BufRead, Read};

const MAX_STRING_BYTES: usize = 1024 * 1024;
const REPLACEMENT: &[u8] = br"\ufffd";

pub struct Mended<'a> {
    input: &'a mut dyn BufRead,
    mender: Mender,
}

#[derive(Default)]
struct Mender {
    output: VecDeque<u8>,
    in_string: bool,
    depth: usize,
    /// The outermost object or array has ended, and what follows is left in the input.
    has_ended: bool,
    /// Of the string so far; it stops growing at the first character over the limit.
    length: usize,
    is_dropping: bool,
    escape: Vec<u8>,
    /// The first half of a surrogate pair, held until it is known whether the second follows.
    high_surrogate: Vec<u8>,
}

impl Mended<'_> {
    pub fn new(input: &mut dyn BufRead) -> Mended<'_> {
        Mended { input, mender: Mender::default() }
    }
}

impl Read for Mended<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.mender.output.is_empty() {
            let available = self.input.fill_buf()?;
            let mut taken = 0;
            while taken < available.len().min(buffer.len()) && !self.mender.has_ended {
                self.mender.push(available[taken]);
                taken += 1;
            }
            if taken == 0 {
                break;
            }
            self.input.consume(taken);
        }
        self.mender.output.read(buffer)
    }
}

impl Mender {
    fn push(&mut self, byte: u8) {
        if !self.in_string {
            (self.in_string, self.length, self.is_dropping) = (byte == b'"', 0, false);
            match byte {
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => (self.has_ended, self.depth) = (self.depth <= 1, self.depth.saturating_sub(1)),
                _ => {}
            }
            return self.output.push_back(byte);
        }
        if byte == b'\\' || !self.escape.is_empty() {
            self.escape.push(byte);
            if self.escape.len() == 6 || (self.escape.len() == 2 && byte != b'u') {
                self.end_escape();
            }
            return;
        }
        self.replace_lone_surrogate();
        match byte {
            b'"' => {
                self.in_string = false;
                self.output.push_back(byte);
            }
            ..b' ' => self.keep(format!("\\u{byte:04x}").as_bytes()),
            _ => self.keep(&[byte]),
        }
    }

    fn end_escape(&mut self) {
        let escape = std::mem::take(&mut self.escape);
        let unit = str::from_utf8(&escape[2..]).ok().and_then(|digits| u16::from_str_radix(digits, 16).ok());
        match unit {
            Some(0xdc00..=0xdfff) if self.high_surrogate.is_empty() => self.keep(REPLACEMENT),
            Some(0xdc00..=0xdfff) => {
                let pair = [std::mem::take(&mut self.high_surrogate), escape].concat();
                self.keep(&pair);
            }
            Some(0xd800..=0xdbff) => {
                self.replace_lone_surrogate();
                self.high_surrogate = escape;
            }
            _ => {
                self.replace_lone_surrogate();
                self.keep(&escape);
            }
        }
    }

    fn replace_lone_surrogate(&mut self) {
        if !self.high_surrogate.is_empty() {
            self.high_surrogate.clear();
            self.keep(REPLACEMENT);
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let starts_character = bytes[0] & 0xc0 != 0x80;
        self.is_dropping |= starts_character && self.length >= MAX_STRING_BYTES;
        if !self.is_dropping {
            self.length += bytes.len();
            bytes.iter().for_each(|&byte| self.output.push_back(byte));
        }
    }
}
