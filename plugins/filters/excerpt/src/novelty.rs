//! How much of a line is new to a reader of the lines shown so far.

use std::collections::BTreeSet;

/// What has been shown.
#[derive(Default)]
pub struct Seen {
    words: BTreeSet<u64>,
    lines: BTreeSet<u64>,
}

impl Seen {
    pub fn add(&mut self, text: &str) {
        self.words.extend(words(text).map(hash));
        self.lines.extend(text.lines().map(|line| hash(line.trim())));
    }

    pub fn has_line(&self, line: &str) -> bool {
        self.lines.contains(&hash(line.trim()))
    }

    /// The share of the line, from 0 to 1, that lies in words not shown yet.
    pub fn novelty(&self, line: &str) -> f32 {
        let (mut new, mut all) = (0, 0);
        for word in words(line) {
            all += word.len();
            new += if self.words.contains(&hash(word)) { 0 } else { word.len() };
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

/// Equal for lines in the same words that name different things: tests, files, values.
pub fn form(line: &str) -> u64 {
    let is_prose = |word: &&str| word.bytes().all(|b| b.is_ascii_alphabetic()) || !word.contains(char::is_alphanumeric);
    let prose = line.split_whitespace().map(|word| word.trim_end_matches([':', ',', '.'])).filter(is_prose);
    // Rules are as long as the name between them allows.
    fnv(prose.flat_map(|word| word.bytes().take(if word.starts_with(['_', '=', '-']) { 1 } else { word.len() })))
}

fn fnv(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
