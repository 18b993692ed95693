//! What the bundled filters ask of an item: is it noise, did its request fail, which words mark it.

mod chatter;
pub mod dump;
mod sought;

pub use chatter::is_chatter;
pub use sought::Sought;

use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key, kind, stack, view};
use std::collections::BTreeSet;

/// Whether the like of it also occurs when all is well.
pub fn is_familiar(item: &Item) -> bool {
    item.attrs.has(key::PASSING) || item.attrs.has(key::GREEN)
}

/// Familiar, down to its very words.
pub fn is_noise(item: &Item) -> bool {
    view::LogRecord::new(&item.attrs).is_routine()
}

pub fn is_failure(item: &Item) -> bool {
    item.kind == kind::TEST || item.kind == kind::PROBLEM
}

/// httpx logs each request that it makes, which is on record anyway.
pub fn retells_request(line: &str) -> bool {
    line.contains("httpx") && line.contains("HTTP Request: ")
}

pub fn status(item: &Item) -> Option<u16> {
    view::Request::new(&item.attrs).status()
}

pub fn is_redirect(item: &Item) -> bool {
    status(item).is_some_and(|status| (300..400).contains(&status) && status != 304)
}

pub fn is_failed_request(item: &Item) -> bool {
    view::Request::cast(&item.kind, &item.attrs).is_some_and(view::Request::is_failure)
}

/// The words of a text in lower case, with `camelCase` and `snake_case` taken apart.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|word| {
        let bytes = word.as_bytes();
        let humps =
            (1..bytes.len()).filter(move |&i| bytes[i].is_ascii_uppercase() && bytes[i - 1].is_ascii_lowercase());
        let mut start = 0;
        humps.chain([word.len()]).map(move |end| word[std::mem::replace(&mut start, end)..end].to_lowercase())
    })
}

/// Whether the text says that something did not happen, or not as it should.
pub fn sounds_wrong(text: &str) -> bool {
    #[rustfmt::skip]
    const STEMS: &[&str] = &[
        "abort", "block", "cancel", "cannot", "conflict", "corrupt", "deadlock", "declin", "denied", "disabl",
        "discard", "dropp", "duplicat", "exceed", "exception", "exhaust", "expir", "fail", "fallback", "forbid",
        "ignor", "insufficient", "invalid", "locked", "malform", "mismatch", "missing", "refus", "reject", "retry",
        "revok", "rollback", "skip", "stale", "suspend", "throttl", "timeout", "truncat", "unable", "unauthor",
        "unavailab", "unexpected", "unknown", "unsupport", "violat", "waiting", "wrong",
    ];
    const WHOLE: &[&str] = &["no", "not", "nan", "none", "null", "undefined", "off", "empty", "timed", "never"];
    let text = head(text, 600);
    let words: Vec<String> = words(text).filter(|word| !word.is_empty()).collect();
    // `0 failed`, `skipped=0` and `no errors` say that all is well.
    let is_denied = |at: usize| {
        let (before, after) = (at.checked_sub(1).map(|at| words[at].as_str()), words.get(at + 1).map(String::as_str));
        matches!(before, Some("0" | "no"))
            || after.is_some_and(|word| word == "0" && text.contains("=0") || word.starts_with("error"))
    };
    let is_wrong = |word: &str| WHOLE.contains(&word) || STEMS.iter().any(|stem| word.starts_with(stem));
    words.iter().enumerate().any(|(at, word)| is_wrong(word) && !is_denied(at))
        || ["error=", "err=", "Error"].iter().any(|sign| text.contains(sign))
        || diagnostics::has_foreign_trouble(text)
}

/// Equal for the rows of a list, and for other texts that differ only in numbers.
pub fn without_digits(text: &str) -> String {
    text.replace(|c: char| c.is_ascii_digit(), "")
}

pub fn head(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The words that mark a failure: those of its name and assertion, less what every assertion says.
#[derive(Default)]
pub struct Keywords(BTreeSet<String>);

impl Keywords {
    pub fn add(&mut self, failure: &Item) {
        #[rustfmt::skip]
        const COMMON: &[&str] = &[
            "actual", "and", "api", "are", "assert", "assertion", "async", "await", "be", "call", "class", "contain",
            "count", "deep", "element", "elements", "equal", "equality", "error", "exceeded", "expect", "expected",
            "failed", "false", "for", "found", "from", "get", "has", "have", "http", "json", "locator", "log", "match",
            "name", "none", "not", "null", "object", "page", "received", "resolved", "response", "role", "should",
            "status", "string", "test", "text", "that", "the", "timeout", "true", "value", "visible", "waiting", "when",
            "where", "with",
        ];
        let is_diff = failure.text.lines().any(|line| line.starts_with("+ ") || line.starts_with("- "));
        let is_context = |line: &&str| is_diff && line.starts_with("  ");
        let said = failure
            .text
            .lines()
            .filter(|line| !stack::is_frame(line) && !is_context(line))
            .take(20)
            .map(|line| head(line, 300));
        let all = said.chain(failure.attrs.value(key::NAME)).chain(failure.attrs.value(key::CODE)).flat_map(words);
        self.0.extend(all.filter(|word| word.len() >= 3 && !COMMON.contains(&word.as_str())).map(singular));
    }

    /// How many of them the text holds.
    pub fn matches(&self, text: &str) -> usize {
        let found = words(head(text, 4_000)).map(singular).filter(|word| self.0.contains(word));
        found.collect::<BTreeSet<_>>().len()
    }
}

fn singular(mut word: String) -> String {
    if word.len() > 3 && word.ends_with('s') {
        word.pop();
    }
    word
}
