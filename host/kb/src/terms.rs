//! Turns text into the index's terms. The index holds them, so a change here needs a migration.

use glassbox_model::{camel_case_parts, is_unspaced};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Of one field or query; what follows is stored, but not searched.
pub const INDEXED_BYTES: usize = 32 << 10;
const LONGEST_TERM: usize = 64;
const JOINERS: [char; 3] = ['.', '_', '-'];

/// A name such as `fs.maxRetries` gives itself, its words and their parts: `fs.maxretries`, `fs`,
/// `maxretri`, `max`, `retri`. Scripts without spaces give every pair of neighbouring characters.
pub fn terms(text: &str) -> Vec<String> {
    let text = &text[..text.floor_char_boundary(INDEXED_BYTES)];
    let characters: Vec<char> = if text.is_ascii() { text.chars().collect() } else { normalized(text) };
    let (mut terms, stemmer) = (Vec::new(), Stemmer::create(Algorithm::English));
    for run in characters.chunk_by(|&a, &b| class(a) == class(b)) {
        match class(run[0]) {
            Class::Unspaced => terms.extend(run.windows(run.len().min(2)).map(String::from_iter)),
            Class::Name => add_name(String::from_iter(run).trim_matches(JOINERS), &stemmer, &mut terms),
            Class::Other => {}
        }
    }
    terms
}

/// Full-width and half-width forms become the usual ones, and Latin letters lose their accents.
fn normalized(text: &str) -> Vec<char> {
    let mut is_after_latin = false;
    let is_kept = |&character: &char| {
        let is_mark = is_combining_mark(character);
        is_after_latin = if is_mark { is_after_latin } else { character.is_ascii() };
        !(is_mark && is_after_latin)
    };
    text.nfkd().filter(is_kept).nfc().collect()
}

#[derive(PartialEq)]
enum Class {
    Name,
    Unspaced,
    Other,
}

fn class(character: char) -> Class {
    match character {
        _ if character.is_ascii_alphanumeric() || JOINERS.contains(&character) => Class::Name,
        _ if character.is_ascii() || !(character.is_alphanumeric() || is_combining_mark(character)) => Class::Other,
        _ if is_unspaced(character) => Class::Unspaced,
        _ => Class::Name,
    }
}

fn add_name(name: &str, stemmer: &Stemmer, terms: &mut Vec<String>) {
    let mut add = |word: &str, is_stemmed: bool| {
        let word = word[..word.floor_char_boundary(LONGEST_TERM)].to_lowercase();
        terms.push(if is_stemmed { stemmer.stem(&word).into_owned() } else { word });
    };
    if name.contains(JOINERS) {
        add(name, false);
        // The parts of a version, a date or an address mean nothing by themselves.
        if !name.contains(char::is_alphabetic) {
            return;
        }
    }
    for word in name.split(JOINERS).filter(|word| !word.is_empty()) {
        add(word, true);
        let parts = camel_case_parts(word);
        if parts.len() > 1 {
            parts.into_iter().filter(|part| part.len() > 1).for_each(|part| add(part, true));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &str) {
        assert_eq!(terms(text).join(" "), expected);
    }

    #[test]
    fn names_are_split_and_kept() {
        check("fs.maxRetries failed.", "fs.maxretries fs maxretri max retri fail");
        check("parseHTTPResponse", "parsehttprespons pars http respons");
        check("MAX_POOL v4.1.45 10.0.0.1", "max_pool max pool v4.1.45 v4 1 45 10.0.0.1");
    }

    #[test]
    fn scripts_without_spaces_give_pairs() {
        check("支付回调timeout。锁", "支付 付回 回调 timeout 锁");
        check("ﾃﾞｰﾀ 결제가", "デー ータ 결제 제가");
    }

    #[test]
    fn width_case_and_accents_do_not_count() {
        check("ＲＥＤＩＳ Café ОШИБКА", "redi cafe ошибка");
    }

    #[test]
    fn syntax_is_not_kept() {
        check("\"a\" OR b* NEAR(c) col:d ^e -", "a or b near c col d e");
    }
}
