//! How much of a line is new to a reader of the lines shown so far.

use std::collections::BTreeSet;

/// The words that have been shown.
#[derive(Default)]
pub struct Told(BTreeSet<u64>);

impl Told {
    pub fn add(&mut self, text: &str) {
        self.0.extend(words(text).map(hash));
    }

    /// The share of the line, from 0 to 1, that lies in words not shown yet.
    pub fn novelty(&self, line: &str) -> f32 {
        let (mut new, mut all) = (0, 0);
        for word in words(line) {
            all += word.len();
            new += if self.0.contains(&hash(word)) { 0 } else { word.len() };
        }
        if all == 0 { 1.0 } else { new as f32 / all as f32 }
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

fn hash(word: &str) -> u64 {
    fnv(word.bytes())
}

/// Equal for texts that differ only in digits and spacing.
pub fn shape(text: &str) -> u64 {
    fnv(text.bytes().filter(|b| !b.is_ascii_digit() && !b.is_ascii_whitespace()))
}

fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
