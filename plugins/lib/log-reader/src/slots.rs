//! Names, slugs and other words without digits give every line a shape of its own. A slot is a
//! place where such words have been seen to vary within one template, known by a hash of all that
//! precedes it. A line's loose shape has the words in its slots cut out, like its values.
//!
//! Invariant: this only guesses. A verdict is filed under a loose shape only if it stays the same
//! with numbers in place of those words.
//! Invariant: a word that may mean something, such as `failed` or `error`, is never cut out.

use crate::shape::{Edges, LONG_VALUE_BYTES, first_bytes, halves, word_bits};
use crate::{Span, level};
use log_lines::mix;
use log_templates::{hash, name_class};
use rustc_hash::FxHashSet;

/// When this many slots and constants are known, all are forgotten.
const MAX_PLACES: usize = 28_000;
const SIGHTINGS: usize = 1 << 14;
const FILTER_WORDS: usize = 1 << 11;
const STRETCHES: usize = 1 << 13;

/// A word of the last line.
#[derive(Clone)]
pub struct Word {
    pub span: Span,
    /// The loose shape of the line up to here.
    place: u64,
    /// The same up to the last value or word that was cut out, and how far back that is.
    stretch: (u64, usize),
}

#[derive(Default)]
pub struct Slots {
    /// The slots, and each word that proved to be a constant in one.
    places: FxHashSet<u64>,
    /// A bit for each of `places`, which spares most words the look-up.
    filter: Vec<u64>,
    /// For each stretch of constant text, a bit for each distance from its start at which a slot may lie.
    distances: Vec<u64>,
    /// For a place in a template, the word that was last seen there. Newer ones overwrite older ones.
    sightings: Vec<(u32, u32)>,
    /// The words that were last cut out.
    pub cut: Vec<Word>,
    /// Of those words and the values together.
    pub edges: Edges,
}

impl Slots {
    /// `values` are those of the line in `padded`. None if no word was cut out.
    #[inline(always)]
    pub fn loose_shape(&mut self, padded: &[u8], values: &Edges) -> Option<u64> {
        if self.places.is_empty() { None } else { self.walk(padded, values, false, |_| {}) }
    }

    /// Makes a slot of the first place where this line's word is not that of the template's last line.
    pub fn learn(&mut self, padded: &[u8], values: &Edges, template: u64) {
        let mut sightings = std::mem::take(&mut self.sightings);
        sightings.resize(SIGHTINGS, (0, 0));
        self.distances.resize(STRETCHES, 0);
        let mut slot = None;
        self.walk(padded, values, true, |Word { span, place, stretch }| {
            if slot.is_none() {
                let key = mix(place, template);
                let word = &padded[span.start..word_end(padded, span.start)];
                let seen = (key as u32, hash(word) as u32);
                let last = std::mem::replace(&mut sightings[(key >> 32) as usize % SIGHTINGS], seen);
                if last.0 == seen.0 && last.1 != seen.1 && class(padded, span.start..span.start + word.len()).is_some()
                {
                    slot = Some((place, stretch));
                }
            }
        });
        self.sightings = sightings;
        if let Some((place, (stretch, distance))) = slot {
            self.insert(place);
            self.distances[stretch as usize % STRETCHES] |= 1 << (distance % 64);
        }
    }

    /// From now on this word is not cut out of this slot.
    pub fn keep(&mut self, padded: &[u8], word: &Word) {
        self.insert(mix(word.place, print(padded, &word.span)));
    }

    fn insert(&mut self, place: u64) {
        if self.places.len() >= MAX_PLACES {
            self.places.clear();
            self.filter.clear();
            self.distances.fill(0);
        }
        self.filter.resize(FILTER_WORDS, 0);
        self.filter[(place >> 6) as usize % FILTER_WORDS] |= 1 << (place & 63);
        self.places.insert(place);
    }

    #[inline(always)]
    fn contains(&self, place: u64) -> bool {
        self.filter.get((place >> 6) as usize % FILTER_WORDS).is_some_and(|bits| bits >> (place & 63) & 1 == 1)
            && self.places.contains(&place)
    }

    /// The word at `start` and its class, unless it is to stay in this slot.
    #[inline(always)]
    fn variable(&self, padded: &[u8], start: usize, slot: u64) -> Option<(Span, u64)> {
        let span = start..word_end(padded, start);
        let class = class(padded, span.clone())?;
        (!self.contains(mix(slot, print(padded, &span)))).then_some((span, class))
    }

    /// Hashes the text between the values. With `every_word`, `outside` gets the start of each that is in no slot.
    #[inline(always)]
    fn walk(&mut self, padded: &[u8], values: &Edges, every_word: bool, mut outside: impl FnMut(Word)) -> Option<u64> {
        self.cut.clear();
        self.edges.clear();
        let (mut shape, mut start) = (3, 0);
        for value in values.values_and_end() {
            'stretch: loop {
                let distances = if every_word { u64::MAX } else { self.distances[shape as usize % STRETCHES] };
                let mut text = Stretch { hash: shape, at: start };
                let mut window = start;
                while distances != 0 && window < value.start {
                    let mut starts = distances & word_starts(padded, window..value.start);
                    while starts != 0 {
                        let at = window + starts.trailing_zeros() as usize;
                        let (place, stretch) = (text.hash_to(padded, at), (shape, at - start));
                        starts &= starts - 1;
                        if !self.contains(place) {
                            outside(Word { span: at..at, place, stretch });
                        } else if let Some((span, class)) = self.variable(padded, at, place) {
                            self.edges.push(span.clone())?;
                            (shape, start) = (mix(place, class), span.end);
                            self.cut.push(Word { span, place, stretch });
                            continue 'stretch;
                        }
                    }
                    window += 64;
                }
                shape = text.hash_to(padded, value.start) ^ (1 + u64::from(value.len() >= LONG_VALUE_BYTES));
                break;
            }
            start = value.end;
            self.edges.push(value)?;
        }
        self.edges.close();
        (!self.cut.is_empty()).then_some(shape)
    }
}

/// Constant text, hashed as far as it has whole blocks.
struct Stretch {
    hash: u64,
    at: usize,
}

impl Stretch {
    /// `end` never decreases.
    #[inline(always)]
    fn hash_to(&mut self, padded: &[u8], end: usize) -> u64 {
        while self.at + 16 <= end {
            let (low, high) = halves(&padded[self.at..self.at + 16]);
            (self.hash, self.at) = (mix(self.hash, low ^ mix(4, high)), self.at + 16);
        }
        let (low, high) = first_bytes(&padded[self.at..self.at + 16], end - self.at);
        mix(self.hash, low ^ mix(5, high))
    }
}

/// A bit for each of the first 64 bytes of `span` that starts a word.
#[inline(always)]
fn word_starts(padded: &[u8], span: Span) -> u64 {
    let (blocks, _) = padded[span.start..span.start + 64].as_chunks::<16>();
    let words = blocks.iter().rfold(0, |words, block| words << 16 | u64::from(word_bits(block)));
    let before = span.start.checked_sub(1).map_or(0, |at| word_bits(&padded[at..]) & 1);
    let inside = if span.len() >= 64 { u64::MAX } else { (1 << span.len()) - 1 };
    words & !(words << 1 | u64::from(before)) & inside
}

/// Tells the constants of one slot apart.
#[inline(always)]
fn print(padded: &[u8], word: &Span) -> u64 {
    let (low, high) = first_bytes(&padded[word.start..], word.len().min(15));
    low ^ mix(word.len() as u64, high)
}

#[inline(always)]
fn word_end(padded: &[u8], mut at: usize) -> usize {
    while at + 16 <= padded.len() {
        let letters = word_bits(&padded[at..]).trailing_ones() as usize;
        at += letters;
        if letters < 16 {
            break;
        }
    }
    at
}

/// Words of one class are read alike. None for a key, and for a word that may mean something.
#[inline(always)]
fn class(padded: &[u8], span: Span) -> Option<u64> {
    let is_key = matches!(padded[span.end..], [b'=' | b'(', ..] | [b'"', b':', ..]);
    let (low, high) = halves(&padded[span.start..]);
    let lower = ((u128::from(high) << 64 | u128::from(low)) | u128::from_le_bytes([0x20; 16])).to_le_bytes();
    let (word, after_dot) = (&padded[span.clone()], padded[..span.start].ends_with(b"."));
    if is_key || lower.get(..word.len()).is_some_and(|lower| level::of_spelling(word, lower).is_some()) {
        return None;
    }
    name_class(word, after_dot).map(|class| u64::from(class) << 56 | 5)
}
