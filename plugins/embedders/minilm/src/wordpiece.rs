//! BERT's uncased tokenizer: words, then the longest known pieces of each.

use glassbox_sdk::{Error, Result};
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

const LONGEST_WORD: usize = 100;

pub struct Vocabulary {
    numbers: HashMap<String, usize>,
    start: usize,
    end: usize,
    unknown: usize,
}

impl Vocabulary {
    pub fn new(list: &str) -> Result<Vocabulary> {
        let numbers: HashMap<String, usize> = list.lines().map(String::from).zip(0..).collect();
        let special =
            |name| numbers.get(name).copied().ok_or_else(|| Error::invalid(format!("vocab.txt lacks {name}")));
        Ok(Vocabulary { start: special("[CLS]")?, end: special("[SEP]")?, unknown: special("[UNK]")?, numbers })
    }

    /// At most `most`, the two marks at the ends included.
    pub fn tokens(&self, text: &str, most: usize) -> Vec<usize> {
        let spaced = spaced(text);
        let pieces = spaced.split_whitespace().flat_map(|word| self.pieces(word).unwrap_or(vec![self.unknown]));
        [self.start].into_iter().chain(pieces.take(most - 2)).chain([self.end]).collect()
    }

    fn pieces(&self, word: &str) -> Option<Vec<usize>> {
        let (mut pieces, mut rest) = (Vec::new(), Some(word).filter(|word| word.chars().count() <= LONGEST_WORD)?);
        while !rest.is_empty() {
            let prefix = if pieces.is_empty() { "" } else { "##" };
            let known = |end: usize| Some((end, *self.numbers.get(&format!("{prefix}{}", rest.get(..end)?))?));
            let (end, number) = (1..=rest.len()).rev().find_map(known)?;
            pieces.push(number);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

/// In lower case, without accents and controls, and with spaces around punctuation and Han characters.
fn spaced(text: &str) -> String {
    let mut spaced = String::new();
    for character in text.nfd().flat_map(char::to_lowercase) {
        let is_han = matches!(u32::from(character),
            0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF | 0x20000..=0x2A6DF | 0x2A700..=0x2CEAF | 0x2F800..=0x2FA1F);
        match character.general_category_group() {
            _ if matches!(character, '\t' | '\n' | '\r') => spaced.push(' '),
            _ if character == '\u{fffd}' || character.general_category() == GeneralCategory::NonspacingMark => {}
            GeneralCategoryGroup::Other => {}
            group if is_han || group == GeneralCategoryGroup::Punctuation || character.is_ascii_punctuation() => {
                spaced.extend([' ', character, ' ']);
            }
            _ => spaced.push(character),
        }
    }
    spaced
}
