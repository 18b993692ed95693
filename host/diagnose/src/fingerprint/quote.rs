//! The part of an error by which an entry that is tied to no cause may be known.

use super::{gist, pattern};
use glassbox_model::is_unspaced;
use regex::Regex;
use std::sync::LazyLock;

const LEAST_WORDS: usize = 3;
const LEAST_UNSPACED: usize = 6;

static FIELD: LazyLock<Regex> = LazyLock::new(|| pattern(r#"([A-Za-z0-9_.]+)=("[^"]*"|\S*)"#));
/// Of a quoted path, the file's name.
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\B['"`‘](?:[^\s'"`]*/)?([\w.@-]{1,60})['"`’]"#));
/// What a system or a runtime says of any file, number or list.
static STOCK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        "no such file or directory|operation not permitted|(?:is|not) a directory|command not found|",
        "division by zero|index out of (?:range|bounds)|call stack size|recursion depth|nil pointer dereference"
    ))
});

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Quote {
    /// The lasting words of the last clause that has enough of them, as wrappers come first.
    pub clause: String,
    /// What the error has in quotes.
    names: Vec<String>,
}

impl Quote {
    pub(super) fn of(text: &str) -> Option<Quote> {
        let line = FIELD.replace_all(gist::error_line(text)?, |field: &regex::Captures<'_>| {
            let is_reason = ["err", "error", "reason", "cause", "msg", "message"].contains(&&field[1]);
            if is_reason { format!(": {}", field[2].trim_matches('"')) } else { ": ".to_owned() }
        });
        let is_enough = |clause: &String| {
            clause.split(' ').count() >= LEAST_WORDS
                || clause.chars().filter(|&c| is_unspaced(c)).count() >= LEAST_UNSPACED
        };
        let clause = line.replace('：', ": ").rsplit(": ").map(gist::words).find(is_enough)?;
        let names = Vec::from_iter(NAME.captures_iter(&line).map(|name| name[1].to_owned()));
        // A name that is an id tells nothing, but neither does the clause without it.
        (!names.is_empty() || !STOCK.is_match(&clause)).then_some(Quote { clause, names })
    }

    pub fn is_in(&self, text: &str) -> bool {
        let (words, clause) = (gist::words(text), &self.clause);
        let is_letter = |character: char| character.is_ascii_alphabetic();
        let joins = |left: &str, right: &str| left.ends_with(is_letter) && right.starts_with(is_letter);
        let is_whole = |at: usize| !joins(&words[..at], clause) && !joins(clause, &words[at + clause.len()..]);
        words.match_indices(clause).any(|(at, _)| is_whole(at)) && self.names.iter().all(|name| text.contains(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_clause_is_the_quotable_one() {
        let clause = |text| Quote::of(text).map(|quote| quote.clause).unwrap_or_default();
        assert_eq!(
            clause("request failed path=/a\nTypeError: x is not a function\n    at f (a.js:1:2)"),
            "x is not a function"
        );
        assert_eq!(
            clause("mail bounced error=\"recipient mailbox unavailable\" try=4"),
            "recipient mailbox unavailable"
        );
        assert_eq!(clause("Error: failed"), "");
        assert_eq!(clause("cat: rates.csv: No such file or directory"), "");
    }

    #[test]
    fn a_quote_is_the_whole_clause_with_its_names() {
        let quotes = |entry, error| Quote::of(error).unwrap().is_in(entry);
        let error = "TypeError: Cannot read properties of undefined (reading 'zone')";
        assert!(quotes("下单报错 Cannot read properties of undefined (reading 'zone')", error));
        assert!(!quotes("Cannot read properties of undefined (reading 'zoneId')", error));
        assert!(!quotes("ReferenceError: currentUser is not defined", "user is not defined"));
        assert!(!quotes("Cannot find module 'lodash'", "Error: Cannot find module 'i18next'"));
    }
}
