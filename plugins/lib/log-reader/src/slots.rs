//! Names, slugs and other words without digits give every line a shape of its own. A slot is a
//! place where such words have been seen to vary within one template, known by a hash of all that
//! precedes it. A line's loose shape has the words in its slots cut out, like its values.
//!
//! Invariant: this only guesses. A verdict is filed under a loose shape only if it stays the same
//! with numbers in place of those words.
//! Invariant: a word that may mean something, such as `failed` or `error`, is never cut out.

use crate::shape::{Edges, LONG_VALUE_BYTES, first_bytes, word_bits};
use crate::{Span, level};
use log_lines::mix;
use log_templates::{hash, name_class};
use rustc_hash::FxHashSet;

/// When this many slots and constants are known, all are forgotten.
const MAX_PLACES: usize = 28_000;
const SIGHTINGS: usize = 1 << 14;
const FILTER_WORDS: usize = 1 << 11;
/// The most that is hashed in one step.
const PIECE_BYTES: usize = 15;

/// A word of the last line.
#[derive(Clone)]
pub struct Word {
    pub span: Span,
    /// The loose shape of the line up to here.
    place: u64,
}

#[derive(Default)]
pub struct Slots {
    /// The slots, and each word that proved to be a constant in one.
    places: FxHashSet<u64>,
    /// A bit for each of `places`, which spares most words the look-up.
    filter: Vec<u64>,
    /// For a place in a template, the word that was last seen there. Newer ones overwrite older ones.
    sightings: Vec<(u32, u32)>,
    /// The words that were last cut out.
    pub cut: Vec<Word>,
    /// Of those words and the values together.
    pub edges: Edges,
}

impl Slots {
    /// `values` are those of the line in `padded`. None if no word was cut out.
    pub fn loose_shape(&mut self, padded: &[u8], values: &Edges) -> Option<u64> {
        if self.places.is_empty() { None } else { self.walk(padded, values, |_| {}) }
    }

    /// Makes a slot of the first place where this line's word is not that of the template's last line.
    pub fn learn(&mut self, padded: &[u8], values: &Edges, template: u64) {
        let mut sightings = std::mem::take(&mut self.sightings);
        sightings.resize(SIGHTINGS, (0, 0));
        let mut slot = None;
        self.walk(padded, values, |Word { span, place }| {
            if slot.is_none() {
                let key = mix(place, template);
                let word = &padded[span.start..word_end(padded, span.start)];
                let seen = (key as u32, hash(word) as u32);
                let last = std::mem::replace(&mut sightings[(key >> 32) as usize % SIGHTINGS], seen);
                if last.0 == seen.0 && last.1 != seen.1 && class(padded, span.start..span.start + word.len()).is_some()
                {
                    slot = Some(place);
                }
            }
        });
        self.sightings = sightings;
        slot.into_iter().for_each(|place| self.insert(place));
    }

    /// From now on this word is not cut out of this slot.
    pub fn keep(&mut self, padded: &[u8], word: &Word) {
        self.insert(mix(word.place, hash(&padded[word.span.clone()])));
    }

    fn insert(&mut self, place: u64) {
        if self.places.len() >= MAX_PLACES {
            self.places.clear();
            self.filter.clear();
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
        (!self.contains(mix(slot, hash(&padded[span.clone()])))).then_some((span, class))
    }

    /// Hashes the text between the values a word at a time. `outside` gets the start of each word that is in no slot.
    #[inline(always)]
    fn walk(&mut self, padded: &[u8], values: &Edges, mut outside: impl FnMut(Word)) -> Option<u64> {
        self.cut.clear();
        self.edges.clear();
        let (mut place, mut at, mut in_word) = (3, 0, false);
        for value in values.values_and_end() {
            while at < value.start {
                let words = word_bits(&padded[at..]);
                let letters = words.trailing_ones() as usize;
                if letters > 0 && !in_word {
                    if !self.contains(place) {
                        outside(Word { span: at..at, place });
                    } else if let Some((span, class)) = self.variable(padded, at, place) {
                        self.edges.push(span.clone())?;
                        at = span.end;
                        self.cut.push(Word { span, place });
                        place = mix(place, class);
                        continue;
                    }
                }
                let length = (letters + (words >> letters).trailing_zeros() as usize).min(PIECE_BYTES);
                let length = length.min(value.start - at);
                let (low, high) = first_bytes(&padded[at..], length);
                place = mix(place, low ^ mix(4, high));
                (at, in_word) = (at + length, letters >= length);
            }
            place = mix(place, 1 + u64::from(value.len() >= LONG_VALUE_BYTES));
            (at, in_word) = (value.end, false);
            self.edges.push(value)?;
        }
        self.edges.close();
        (!self.cut.is_empty()).then_some(place)
    }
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
    let word = &padded[span];
    if is_key || level::of_word(word).is_some() {
        return None;
    }
    name_class(word).map(|class| u64::from(class) << 56 | 5)
}
