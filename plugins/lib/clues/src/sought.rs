//! The element that a test looked for, and the lines of a page that come nearest to it.

use crate::{head, words};
use std::collections::BTreeSet;

/// How queries are written in code and in messages, in lower case.
#[rustfmt::skip]
const QUERIES: &[&str] = &[
    "unable to find", "unable to locate", "getby", "get_by", "findby", "queryby", "allby", "locator", "selector",
    "find content", "find element", "find_element", "found a label",
];
/// What a message says if the element is there, and something else is wrong with it.
const FOUND: [&str; 3] = ["resolved to", "received", "multiple elements"];
/// Testing Library does not quote these.
const BARE_TEXTS: [&str; 4] = ["text of: ", "text: ", "title: ", "value: "];
const LINES_READ: usize = 8;
const LINE_BYTES: usize = 400;
const MOST_TEXTS: usize = 4;
const MOST_MATCHES: usize = 4;
/// The least likeness of a near match, and how far it may fall short of the best.
const NEAR: f32 = 0.55;
const BEHIND_THE_BEST: f32 = 0.15;

#[derive(Default)]
pub struct Sought {
    pub role: Option<String>,
    /// Nothing matched the query, as far as the message tells.
    pub is_missing: bool,
    texts: Vec<Letters>,
}

/// A text as the pairs of neighbouring letters in its words, which a typo or another word changes little.
struct Letters {
    pairs: Vec<[char; 2]>,
    words: usize,
}

impl Sought {
    /// `lines` are a failure's statement and the start of its message.
    pub fn of<'a>(lines: impl IntoIterator<Item = &'a str>) -> Sought {
        let (mut role, mut texts, mut is_missing) = (None, Vec::new(), true);
        let said =
            lines.into_iter().filter(|line| !line.trim().is_empty()).take_while(|line| !crate::dump::starts(line));
        for line in said.take(LINES_READ).map(|line| head(line, LINE_BYTES)) {
            let lower = line.to_ascii_lowercase();
            is_missing &= !FOUND.iter().any(|words| lower.contains(words));
            let Some(query) = QUERIES.iter().filter_map(|query| lower.find(query)).min() else { continue };
            let line = &line[query..];
            let bare =
                BARE_TEXTS.iter().find_map(|label| line.split_once(label)).filter(|_| line.starts_with("Unable"));
            texts.extend(bare.and_then(|(_, text)| text.split(". This could").next()));
            for (before, text) in quoted(line) {
                if before.trim_end_matches([' ', '(', '=']).to_ascii_lowercase().ends_with("role") {
                    role.get_or_insert(text.to_owned());
                } else if !texts.contains(&text) {
                    texts.push(text);
                }
            }
        }
        Sought { role, is_missing, texts: texts.into_iter().filter_map(Letters::of).take(MOST_TEXTS).collect() }
    }

    /// The indices of the few distinct lines that come nearest, the best first, each with its likeness up to 1.
    pub fn nearest<'a>(&self, lines: impl IntoIterator<Item = &'a str>) -> Vec<(usize, f32)> {
        let mut seen = BTreeSet::new();
        let distinct =
            lines.into_iter().enumerate().filter(|(_, line)| !self.texts.is_empty() && seen.insert(line.trim()));
        let likeness = |line: &str| self.texts.iter().map(|text| text.likeness(line)).fold(0.0, f32::max);
        let mut found: Vec<(usize, f32)> = distinct.map(|(index, line)| (index, likeness(line))).collect();
        found.sort_by(|a, b| b.1.total_cmp(&a.1));
        let least = found.first().map_or(NEAR, |&(_, best)| NEAR.max(best - BEHIND_THE_BEST));
        found.into_iter().take(MOST_MATCHES).filter(|&(_, likeness)| likeness >= least).collect()
    }
}

impl Letters {
    fn of(text: &str) -> Option<Letters> {
        let words: Vec<String> = words(text).filter(|word| !word.is_empty()).collect();
        let pairs: BTreeSet<[char; 2]> = words.iter().flat_map(|word| pairs(word)).collect();
        let pairs: Vec<_> = pairs.into_iter().take(u128::BITS as usize).collect();
        (!pairs.is_empty()).then_some(Letters { pairs, words: words.len() })
    }

    /// Dice's coefficient for the stretch of the line's words that fits best, less a little for the other words.
    fn likeness(&self, line: &str) -> f32 {
        const SPARE_WORDS: usize = 2;
        const LOSS_PER_OTHER_WORD: f32 = 0.005;
        // For each word: which of the sought pairs it has, and how many other pairs.
        let compare = |word: String| {
            pairs(&word).fold((0_u128, 0_u32), |(shared, others), pair| match self.pairs.binary_search(&pair) {
                Ok(bit) => (shared | 1 << bit, others),
                Err(_) => (shared, others + 1),
            })
        };
        let words: Vec<_> = words(head(line, LINE_BYTES)).filter(|word| !word.is_empty()).map(compare).collect();
        let mut best: f32 = 0.0;
        for start in 0..words.len() {
            let (mut shared, mut others) = (0, 0);
            for (taken, word) in (1..).zip(words[start..].iter().take(self.words + SPARE_WORDS)) {
                (shared, others) = (shared | word.0, others + word.1);
                let count = u128::count_ones(shared);
                let dice = (2 * count) as f32 / (self.pairs.len() as u32 + count + others) as f32;
                best = best.max(dice - LOSS_PER_OTHER_WORD * (words.len() - taken) as f32);
            }
        }
        best
    }
}

fn pairs(word: &str) -> impl Iterator<Item = [char; 2]> {
    let padded = || [' '].into_iter().chain(word.chars()).chain([' ']);
    padded().zip(padded().skip(1)).map(|(a, b)| [a, b])
}

/// The strings and regular expressions in a line, each with what precedes it. Of nested ones, the inner.
fn quoted(line: &str) -> Vec<(&str, &str)> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(open) = line[from..].find(['"', '\'', '`', '/']).map(|at| from + at) {
        from = open + 1;
        let is_opening = !line[..open].ends_with(char::is_alphanumeric);
        if let Some((text, _)) = line[from..].split_once(&line[open..from]).filter(|_| is_opening) {
            let inner = quoted(text);
            found.extend(if inner.is_empty() { vec![(&line[..open], text)] } else { inner });
            from += text.len() + 1;
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_matches_of_each_kind_of_query() {
        let page = [
            "Basket",
            "Your order was placed",
            "E-mail adress",
            "data-testid=\"cart-totals\"",
            "Serach",
            "Sign-in",
            "Save",
        ];
        let cases = [
            ("Unable to find an element with the text: Order placed!. This could be because", Some(1)),
            ("Unable to find a label with the text of: Email address", Some(2)),
            ("Unable to find an element by: [data-testid=\"cart-total\"]", Some(3)),
            ("  - waiting for get_by_placeholder(\"Search\")", Some(4)),
            ("Unable to find an accessible element with the role \"button\" and name `/sign in/i`", Some(5)),
            ("Expected to find content: 'Save changes' but never did.", Some(6)),
            ("Locator: getByRole('button', { name: 'Delete account' })", None),
            ("KeyError: 'Basket'", None),
        ];
        for (message, expected) in cases {
            let found: Vec<usize> = Sought::of([message]).nearest(page).iter().map(|&(index, _)| index).collect();
            assert_eq!(found, Vec::from_iter(expected), "{message}");
        }
    }
}
