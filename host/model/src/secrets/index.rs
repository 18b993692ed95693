//! A set of strings to search for, which grows and shrinks while a log is read. An automaton would have to be built
//! anew for each new string, and a log may bring one on every line.
//!
//! The search tests every third place of the text against a Bloom filter of pieces from the strings' ends. It takes
//! the ends because many tokens start alike.

use rustc_hash::FxHashMap;
use std::ops::Range;

pub const SHORTEST: usize = 6;
/// How much of its end a string is filed under, unless it is shorter; then it is `SHORTEST`.
const TAIL: usize = 8;
const STEP: usize = 3;
/// A fixed number, for which the compiler drops the bounds checks.
const STEPS_AT_ONCE: usize = 16;
const STRETCH: usize = STEP * STEPS_AT_ONCE + TAIL;
const FILTER_WORDS: usize = 1 << 14;
/// Bounds the work at one place of the text.
const MOST_FORMS_OF_A_TAIL: usize = 64;
/// What was removed stays in the filter, and slows the search, until there are this many.
const MOST_REMOVED: usize = 16_384;

/// The two bits that a hash sets in its word of the filter. Looking them up is faster than shifting.
static BIT_PAIRS: [u64; 256] = {
    let (mut pairs, mut index) = ([0u64; 256], 0usize);
    while index < pairs.len() {
        pairs[index] = u64::rotate_left(1 | 1 << (7 * (index / 64 + 1)), index as u32);
        index += 1;
    }
    pairs
};

/// A length and a first byte.
type Form = (u32, u8);

pub struct Index<T> {
    strings: FxHashMap<Box<[u8]>, T>,
    /// The forms of the strings that end so. Most tails have one, which needs no allocation.
    tails: FxHashMap<u64, (Form, Vec<Form>)>,
    filter: Option<Box<[u64; FILTER_WORDS]>>,
    has_short: bool,
    removed: usize,
}

impl<T> Default for Index<T> {
    fn default() -> Index<T> {
        Index { strings: FxHashMap::default(), tails: FxHashMap::default(), filter: None, has_short: false, removed: 0 }
    }
}

impl<T> Index<T> {
    pub fn get(&self, string: &[u8]) -> Option<&T> {
        self.strings.get(string)
    }

    pub fn insert(&mut self, string: &[u8], value: T) {
        if string.len() >= SHORTEST {
            self.strings.insert(string.into(), value);
            self.file(string);
        }
    }

    pub fn remove(&mut self, string: &[u8]) {
        self.strings.remove(string);
        self.removed += 1;
        if self.removed > MOST_REMOVED {
            let strings = std::mem::take(&mut self.strings);
            (self.filter, self.has_short, self.removed) = (None, false, 0);
            self.tails.clear();
            strings.keys().for_each(|string| self.file(string));
            self.strings = strings;
        }
    }

    fn file(&mut self, string: &[u8]) {
        let width = if string.len() < TAIL { SHORTEST } else { TAIL };
        let tail = number(&string[string.len() - width..], width);
        self.has_short |= width == SHORTEST;
        let form = (string.len() as u32, string[0]);
        let (first, others) = self.tails.entry(tail).or_insert((form, Vec::new()));
        if *first != form && others.len() < MOST_FORMS_OF_A_TAIL && !others.contains(&form) {
            others.push(form);
        }
        let filter = self.filter.get_or_insert_with(|| Box::new([0; FILTER_WORDS]));
        for offset in 0..STEP {
            let (word, bits) = place_in_filter(tail >> (8 * offset), width);
            filter[word] |= bits;
        }
    }

    /// Visits every occurrence, also those that overlap.
    pub fn find_in(&self, text: &[u8], mut visit: impl FnMut(Range<usize>, &T)) {
        let Some(filter) = &self.filter else { return };
        for at in (0..text.len()).step_by(STEP * STEPS_AT_ONCE) {
            let mut padded = [0; STRETCH];
            let stretch: &[u8; STRETCH] = match text[at..].first_chunk() {
                Some(stretch) => stretch,
                None => {
                    padded[..text.len() - at].copy_from_slice(&text[at..]);
                    &padded
                }
            };
            let mut search = |width: usize| {
                for step in 0..STEPS_AT_ONCE {
                    let bytes = stretch[step * STEP..].first_chunk().map_or(0, |&bytes| u64::from_le_bytes(bytes));
                    let (word, bits) = place_in_filter(bytes, width);
                    if filter[word] & bits == bits {
                        self.verify(text, at + step * STEP, width, &mut visit);
                    }
                }
            };
            search(TAIL);
            if self.has_short {
                search(SHORTEST);
            }
        }
    }

    #[cold]
    fn verify(&self, text: &[u8], piece: usize, width: usize, visit: &mut impl FnMut(Range<usize>, &T)) {
        for tail in piece.saturating_sub(STEP - 1)..=piece {
            let end = tail + width;
            let Some(forms) = text.get(tail..end).and_then(|tail| self.tails.get(&number(tail, width))) else {
                continue;
            };
            for &(length, first) in std::iter::once(&forms.0).chain(&forms.1) {
                if let Some(start) = end.checked_sub(length as usize).filter(|&start| text[start] == first)
                    && let Some(value) = self.strings.get(&text[start..end])
                {
                    visit(start..end, value);
                }
            }
        }
    }
}

/// Up to `width` bytes as a little-endian number.
fn number(bytes: &[u8], width: usize) -> u64 {
    bytes.iter().take(width).rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// Of the piece that starts `bytes`: a tail of `width` bytes holds `STEP` such pieces.
#[inline]
fn place_in_filter(bytes: u64, width: usize) -> (usize, u64) {
    let piece = bytes & (u64::MAX >> (64 - 8 * (width - (STEP - 1))));
    let hash = piece.wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((hash >> 50) as usize, BIT_PAIRS[(hash >> 42) as usize % 256])
}
