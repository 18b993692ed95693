//! The words of names and of code.

use std::collections::{BTreeMap, BTreeSet};

const SHORTEST: usize = 3;

pub type Words = BTreeSet<String>;

/// How few of some texts have each word.
pub struct Rarity {
    texts: f64,
    counts: BTreeMap<String, f64>,
}

impl Rarity {
    pub fn among(texts: impl ExactSizeIterator<Item = Words>) -> Rarity {
        let mut rarity = Rarity { texts: texts.len() as f64, counts: BTreeMap::new() };
        texts.flatten().for_each(|word| *rarity.counts.entry(word).or_default() += 1.0);
        rarity
    }

    /// The sum of the inverse document frequencies of the words that both have.
    pub fn shared(&self, own: &Words, other: &Words) -> f64 {
        own.intersection(other)
            .filter_map(|word| self.counts.get(word))
            .map(|count| ((self.texts + 1.0) / count).ln())
            .sum()
    }
}

/// In lower case and without common endings. `rateFor` and `rate_for` are two words.
pub fn of(text: &str) -> Words {
    let mut spaced = String::new();
    for (before, character) in " ".chars().chain(text.chars()).zip(text.chars()) {
        if before.is_lowercase() && character.is_uppercase() || !character.is_alphabetic() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase().filter(|_| character.is_alphabetic()));
    }
    spaced.split_whitespace().filter(|word| word.len() > 1).map(stem).collect()
}

/// Whether `part` stands in the text, and not within a longer word.
pub fn holds(text: &str, part: &str) -> bool {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    text.match_indices(part)
        .any(|(at, _)| !text[..at].ends_with(is_word) && !text[at + part.len()..].starts_with(is_word))
}

fn stem(word: &str) -> String {
    let ending = ["ing", "ed", "es", "s", "e"].into_iter().find_map(|ending| word.strip_suffix(ending));
    ending.filter(|stem| stem.len() >= SHORTEST).unwrap_or(word).to_owned()
}
