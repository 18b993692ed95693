//! The shape of a line: a hash of its text with the values cut out, and where they were.
//!
//! A value is a run of letters, digits, `-` and `_` that holds a digit; `,-./:` between two digits
//! belong to it. This is the only code that sees every byte, so it works on 64 at a time.

use crate::Span;
use ansi::ESCAPE;
use log_lines::mix;
use log_lines::scan::{is, within};
use wide::u8x16;

/// How many readable bytes must follow a line.
pub const PADDING: usize = 65;
/// Positions are kept in 16 bits.
const MAX_LINE_BYTES: usize = 16 * 1024;
const MAX_EDGES: usize = 256;
/// From this length a value may be an id or a time stamp, which a number in its place is not.
pub const LONG_VALUE_BYTES: usize = 16;

pub enum Scan {
    Done,
    /// Escape sequences hold digits, and would hide the words that they touch.
    Coloured,
    TooLarge,
}

/// A position that holds for every line of one shape: a distance from the edge of a value.
#[derive(Clone, Copy, Default)]
pub struct Anchor {
    edge: u8,
    distance: i16,
}

/// Where the values of the last scanned line start and end, and then where the line ends.
pub struct Edges {
    /// A block may add 64, and eight are written at a time.
    at: [u16; MAX_EDGES + 80],
    count: usize,
}

impl Default for Edges {
    fn default() -> Edges {
        Edges { at: [0; MAX_EDGES + 80], count: 0 }
    }
}

impl Edges {
    /// `padded` is a line of `length` bytes and at least [`PADDING`] more.
    #[inline(always)]
    pub fn scan(&mut self, padded: &[u8], length: usize) -> Scan {
        if length > MAX_LINE_BYTES {
            return if padded[..length].contains(&ESCAPE) { Scan::Coloured } else { Scan::TooLarge };
        }
        let (mut count, mut escapes, mut base) = (0, 0, 0);
        let (mut in_value, mut after_digit, mut word_start) = (0, 0, 0);
        while base <= length {
            let bytes: &[u8; PADDING] = padded[base..].first_chunk().expect("the line is padded");
            let left = length - base;
            let inside = if left >= 64 { u64::MAX } else { (1 << left) - 1 };
            let classes = Classes::of(bytes);
            let digits = classes.digits & inside;
            let before_digit = digits >> 1 | u64::from((left > 64) & bytes[64].is_ascii_digit()) << 63;
            let words = classes.words & inside | classes.joiners & (digits << 1 | after_digit) & before_digit;
            let values = spread(digits | in_value & words, words);
            escapes |= classes.escapes & inside;

            let mut edges = values ^ (values << 1 | in_value);
            let (first, added) = (count, edges.count_ones() as usize);
            loop {
                for slot in self.at[count..].first_chunk_mut::<8>().expect("a block's edges fit") {
                    *slot = (base as u32 + edges.trailing_zeros()) as u16;
                    edges &= edges.wrapping_sub(1);
                }
                count += 8;
                if edges == 0 {
                    break;
                }
            }
            // A value at the start of the block may have begun with letters in an earlier one.
            self.at[first] = if values & !in_value & 1 == 1 { word_start } else { self.at[first] };
            count = first + added;
            if count >= MAX_EDGES {
                return if padded[..length].contains(&ESCAPE) { Scan::Coloured } else { Scan::TooLarge };
            }
            base += 64;
            word_start = if words == u64::MAX { word_start } else { (base as u32 - words.leading_ones()) as u16 };
            (in_value, after_digit) = (values >> 63, digits >> 63);
        }
        self.at[count..count + 2].fill(length as u16);
        self.count = count;
        if escapes == 0 { Scan::Done } else { Scan::Coloured }
    }

    /// [`Edges::scan`] and [`Edges::shape`], off the hot path.
    #[inline(never)]
    pub fn rescan(&mut self, padded: &[u8], length: usize) -> Option<u64> {
        matches!(self.scan(padded, length), Scan::Done).then(|| self.shape(padded))
    }

    /// Of the line that was scanned last.
    #[inline(always)]
    pub fn shape(&self, padded: &[u8]) -> u64 {
        let (mut left, mut right, mut at) = (1, 2, 0);
        for &[start, end] in self.at[..self.count + 2].as_chunks::<2>().0 {
            let (start, end) = (usize::from(start), usize::from(end));
            while at + 16 <= start {
                let (low, high) = halves(&padded[at..at + 16]);
                (left, right) = (mix(left, low), mix(right, high));
                at += 16;
            }
            let (low, high) = first_bytes(&padded[at..at + 16], start - at);
            let marker = 1 + u64::from(end - start >= LONG_VALUE_BYTES);
            (left, right) = (mix(left, low), mix(right, high | marker << 56));
            at = end;
        }
        mix(mix(left, 0), right)
    }

    /// The values, and then an empty one at the end of the line.
    #[inline(always)]
    pub fn values_and_end(&self) -> impl Iterator<Item = Span> {
        self.at[..self.count + 2].as_chunks::<2>().0.iter().map(|&[start, end]| start.into()..end.into())
    }

    pub fn clear(&mut self) {
        self.count = 0;
    }

    /// None if there are too many.
    #[inline(always)]
    pub fn push(&mut self, value: Span) -> Option<()> {
        self.at[..MAX_EDGES]
            .get_mut(self.count..self.count + 2)?
            .copy_from_slice(&[value.start as u16, value.end as u16]);
        self.count += 2;
        Some(())
    }

    /// The value that was pushed last is the end of the line.
    pub fn close(&mut self) {
        self.count -= 2;
    }

    pub fn anchor(&self, position: usize) -> Anchor {
        let next = self.at[..self.count].partition_point(|&edge| usize::from(edge) < position);
        let is_inside_value = next % 2 == 1 && usize::from(self.at[next]) > position;
        let edge = next - usize::from(is_inside_value);
        Anchor { edge: edge as u8, distance: position as i16 - self.at[edge] as i16 }
    }

    /// Lies within the line, even if two shapes should share a hash.
    #[inline(always)]
    pub fn locate(&self, anchor: Anchor) -> usize {
        let position = i32::from(self.at[usize::from(anchor.edge)]) + i32::from(anchor.distance);
        (position.max(0) as usize).min(usize::from(self.at[self.count]))
    }

    #[inline(always)]
    pub fn locate_span(&self, [start, end]: [Anchor; 2]) -> Span {
        let start = self.locate(start);
        start..self.locate(end).max(start)
    }

    pub fn overlaps_value(&self, span: &Span) -> bool {
        let (values, _) = self.at[..self.count].as_chunks::<2>();
        values.iter().any(|&[start, end]| usize::from(start) < span.end && span.start < usize::from(end))
    }
}

#[inline(always)]
pub fn halves(bytes: &[u8]) -> (u64, u64) {
    let (halves, _) = bytes[..16].as_chunks::<8>();
    (u64::from_le_bytes(halves[0]), u64::from_le_bytes(halves[1]))
}

/// Up to 15 of the 16 or more `bytes`, as two numbers.
#[inline(always)]
pub fn first_bytes(bytes: &[u8], length: usize) -> (u64, u64) {
    static KEEP: [[u8; 16]; 16] = {
        let mut masks = [[0; 16]; 16];
        let mut length = 0;
        while length < 16 {
            masks[length] = ((1u128 << (8 * length)) - 1).to_le_bytes();
            length += 1;
        }
        masks
    };
    let ((low, high), keep) = (halves(bytes), halves(&KEEP[length & 15]));
    (low & keep.0, high & keep.1)
}

/// A bit for each of the first 16 bytes that is a letter, `-` or `_`.
#[inline(always)]
pub fn word_bits(bytes: &[u8]) -> u32 {
    word_bytes(u8x16::from_array(*bytes.first_chunk().expect("the line is padded"))).to_bitmask()
}

#[inline(always)]
fn word_bytes(block: u8x16) -> u8x16 {
    within(block | u8x16::splat(0x20), b'a', b'z') | is(block, b'-') | is(block, b'_')
}

/// One bit for each of 64 bytes.
#[derive(Default)]
struct Classes {
    words: u64,
    digits: u64,
    joiners: u64,
    escapes: u64,
}

impl Classes {
    #[inline(always)]
    fn of(bytes: &[u8; PADDING]) -> Classes {
        let mut classes = Classes::default();
        for (index, block) in bytes.as_chunks::<16>().0.iter().enumerate() {
            let block = u8x16::from_array(*block);
            let bits = |class: u8x16| u64::from(class.to_bitmask()) << (16 * index);
            let digits = within(block, b'0', b'9');
            classes.words |= bits(digits | word_bytes(block));
            classes.digits |= bits(digits);
            classes.joiners |= bits(within(block, b',', b':'));
            classes.escapes |= bits(is(block, ESCAPE));
        }
        classes
    }
}

/// The runs of `words` that hold one of `seeds`.
#[inline(always)]
fn spread(seeds: u64, words: u64) -> u64 {
    let mut filled = (words.wrapping_add(seeds) ^ words | seeds) & words;
    let mut open = words;
    for step in [1, 2, 4, 8, 16, 32] {
        filled |= filled >> step & open;
        open &= open >> step;
    }
    filled
}
