//! Words in a record's data, such as users' names, give every line a shape of its own. Once shapes
//! abound, the keys of such data are learned, and their values are overwritten with digits, which
//! a shape ignores.
//!
//! Invariant: this only guesses. A verdict is filed under the blanked shape only if every blank
//! proved to be data in a line that was read in full.

use crate::structured::json::string_end;
use crate::{Span, run_end};
use rustc_hash::FxHashSet;

const MAX_KEYS: usize = 1000;

#[derive(Default)]
pub struct DataKeys {
    /// The last bytes of each key.
    keys: FxHashSet<u64>,
    /// The values that were last overwritten.
    pub blanks: Vec<Span>,
}

impl DataKeys {
    /// `value` is data, in JSON or logfmt. One without a letter never gets in a shape's way.
    pub fn learn(&mut self, line: &[u8], value: Span) {
        let separator = line[..value.start].iter().rposition(|byte| b":=".contains(byte));
        if let Some(separator) = separator.filter(|&at| at + 3 >= value.start)
            && self.keys.len() < MAX_KEYS
            && line[value].iter().any(u8::is_ascii_alphabetic)
        {
            self.keys.insert(key_before(line, separator));
        }
    }

    /// Whether the line seems to have any data. If so, `copy` is `padded` without it.
    pub fn blank(&mut self, padded: &[u8], length: usize, copy: &mut Vec<u8>) -> bool {
        self.blanks.clear();
        let (line, mut at) = (&padded[..length], 0);
        while !self.keys.is_empty()
            && let Some(found) = memchr::memchr2(b':', b'=', &line[at..])
        {
            at += found + 1;
            if self.keys.contains(&key_before(line, at - 1)) {
                let value = match line[at..] {
                    [b'"', ..] => at + 1..string_end(line, at + 1),
                    [b' ', b'"', ..] => at + 2..string_end(line, at + 2),
                    _ if line[at - 1] == b'=' => at..run_end(line, at, |byte| byte != b' '),
                    _ => continue,
                };
                at = value.end;
                self.blanks.push(value);
            }
        }
        if !self.blanks.is_empty() {
            copy.clear();
            copy.extend_from_slice(padded);
            self.blanks.iter().for_each(|blank| copy[blank.clone()].fill(b'0'));
        }
        !self.blanks.is_empty()
    }
}

/// Up to eight bytes, back to the space or comma before the key.
#[inline(always)]
fn key_before(line: &[u8], separator: usize) -> u64 {
    let bytes = match line[..separator].last_chunk() {
        Some(bytes) => u64::from_be_bytes(*bytes),
        None => line[..separator].iter().fold(0, |bytes, &byte| bytes << 8 | u64::from(byte)),
    };
    const ONES: u64 = u64::MAX / 255;
    let first = |byte: u8| {
        let differences = bytes ^ (ONES * u64::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    };
    let stops = first(b' ') | first(b',');
    bytes & ((stops & stops.wrapping_neg()) >> 7).wrapping_sub(1)
}
