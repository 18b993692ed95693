//! How telling an item is by itself, from 0 to 100.

use crate::scores::*;
use clues::{head, is_failed_request, is_familiar, is_noise, is_redirect, sounds_wrong, status};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key, kind, level, value};
use std::collections::BTreeMap;

/// How much of a text is searched for a sign.
const BYTES_SEARCHED: usize = 2_000;

pub struct Leads<'a> {
    items: &'a [Item],
    /// The `network` item of each request number.
    requests: BTreeMap<&'a str, usize>,
    is_backend_down: bool,
    pub strengths: Vec<i32>,
}

impl<'a> Leads<'a> {
    pub fn new(items: &'a [Item]) -> Leads<'a> {
        let networks = items.iter().enumerate().filter(|(_, item)| item.kind == kind::NETWORK);
        let requests =
            networks.flat_map(|(index, item)| item.attrs.values(key::REQUEST).map(move |number| (number, index)));
        let says_refused = |item: &Item| {
            clues::is_failure(item) && head(&item.text, BYTES_SEARCHED).to_ascii_lowercase().contains("refused")
        };
        let is_backend_down =
            items.iter().any(|item| is_connection_failure(item) || item.kind == kind::CONTAINER || says_refused(item));
        let mut leads = Leads { items, requests: requests.collect(), is_backend_down, strengths: Vec::new() };
        leads.strengths = items.iter().map(|item| leads.strength(item)).collect();
        leads
    }

    /// The indices of the requests that an item belongs to.
    pub fn requests_of(&self, item: &'a Item) -> impl Iterator<Item = usize> {
        item.attrs.values(key::REQUEST).filter_map(|number| self.requests.get(number).copied())
    }

    fn strength(&self, item: &'a Item) -> i32 {
        let unless_noise = |score: ByNoise| if is_noise(item) { score.noise } else { score.lead };
        match item.kind.as_str() {
            kind::NETWORK => request_strength(item),
            kind::LOG if is_access_line(item) => 0,
            kind::LOG => self.record_strength(item),
            // The browser logs each failed request, in words that add nothing to it.
            kind::CONSOLE if item.attrs.has(key::URL) && item.text.starts_with("Failed to load resource") => 0,
            kind::CONSOLE if item.level >= level::ERROR => unless_noise(CONSOLE_ERROR),
            kind::CONSOLE if item.level >= level::WARN => unless_noise(CONSOLE_WARNING),
            kind::CONSOLE => unless_noise(if sounds_wrong(&item.text) { CONSOLE_SOUNDS_WRONG } else { CONSOLE_OTHER }),
            kind::PAGE_ERROR => unless_noise(PAGE_ERROR),
            kind::SQL if item.attrs.has(key::FAILURE) => unless_noise(FAILED_STATEMENT),
            kind::SQL => 0,
            kind::OBSTRUCTION => OBSTRUCTION,
            kind::CONTAINER => CONTAINER,
            kind::BROWSER_ISSUE if item.attrs.value(key::TYPE) == Some(value::browser_issue::DIALOG) => {
                unless_noise(DIALOG)
            }
            kind::BROWSER_ISSUE => unless_noise(BROWSER_ISSUE),
            kind::TEST
            | kind::TEST_OUTPUT
            | kind::PROBLEM
            | kind::OUTPUT
            | kind::ACTION
            | kind::ACCESSIBILITY_TREE
            | kind::REQUEST_BODY => 0,
            _ => unless_noise(if item.level >= level::ERROR { UNKNOWN_KIND_ERROR } else { UNKNOWN_KIND }),
        }
    }

    fn record_strength(&self, item: &'a Item) -> i32 {
        let is_error = item.level >= level::ERROR;
        let mut strength = match item.level {
            level::FATAL.. => FATAL_RECORD,
            level::ERROR.. => ERROR_RECORD,
            level::WARN.. if sounds_wrong(&item.text) => WARNING_SOUNDS_WRONG,
            level::WARN.. => WARNING_RECORD,
            _ if sounds_wrong(&item.text) => QUIET_SOUNDS_WRONG,
            _ => QUIET_RECORD,
        };
        if item.attrs.has(key::BEFORE_RUN) {
            let is_last_words = item.level >= level::WARN || item.attrs.has(key::LAST_OF_SOURCE);
            let is_dead = self.is_backend_down || (item.level >= level::FATAL && item.attrs.has(key::LAST_OF_SOURCE));
            return if is_dead && is_last_words { strength.max(LAST_WORDS_BEFORE_RUN) } else { 0 };
        }

        let (failed, fine): (Vec<&Item>, Vec<&Item>) = self
            .requests_of(item)
            .map(|index| &self.items[index])
            .partition(|request| request_strength(request) >= STRONG);
        // Time alone also ties a worker's or a timer's line to whatever was in flight; a stack is no timer's.
        let is_surely_tied =
            item.attrs.value(key::TIE) != Some(value::tie::TIME) || (is_error && item.text.contains('\n'));
        let explains_failure = failed.len() >= fine.len().max(1);
        if is_noise(item) {
            return match (explains_failure && is_surely_tied, is_error) {
                (true, true) => NOISY_ERROR_OF_FAILED_REQUEST,
                (true, false) if item.level < level::WARN => NOISY_QUIET_OF_FAILED_REQUEST,
                (false, true) if item.count <= OCCURRENCES_OF_A_RARE_ERROR => RARE_NOISY_ERROR,
                _ => 0,
            };
        }
        if explains_failure {
            strength += match (is_surely_tied, is_error) {
                (true, true) => ERROR_OF_FAILED_REQUEST,
                (false, true) => ERROR_DURING_FAILED_REQUEST,
                (true, false) if item.attrs.has(key::LAST) => LAST_RECORD_OF_FAILED_REQUEST,
                (true, false) => RECORD_OF_FAILED_REQUEST,
                (false, false) => RECORD_DURING_FAILED_REQUEST,
            };
        }
        if is_familiar(item) {
            return strength - if explains_failure || is_error { FAMILIAR_ERROR } else { FAMILIAR_RECORD };
        }
        if item.tests.is_empty() && !(is_error && item.attrs.has(key::LAST_OF_SOURCE)) {
            strength -= OUTSIDE_FAILED_TESTS;
        }
        // With no passing test to compare with, what requests that went well also say is background.
        let is_routine = fine.len() >= SUCCESSES_OF_A_ROUTINE && fine.len() > failed.len();
        let is_flood = item.attrs.number::<u64>(key::TOTAL).is_some_and(|total| {
            total > OCCURRENCES_OF_A_FLOOD.max(OCCURRENCES_OF_A_FLOOD_PER_TEST * item.tests.len() as u64)
        });
        if is_routine || is_flood {
            strength -= if is_error { BACKGROUND_ERROR } else { BACKGROUND_RECORD };
        }
        strength
    }
}

fn request_strength(item: &Item) -> i32 {
    let resource = item.attrs.value(key::RESOURCE).unwrap_or(value::resource::FETCH);
    let is_decoration = [value::resource::IMAGE, value::resource::FONT].contains(&resource)
        || item.attrs.value(key::URL).is_some_and(|url| url.contains("favicon"));
    let strength = match status(item) {
        _ if is_redirect(item)
            && item.count >= REDIRECTS_OF_A_LOOP * item.tests.len().max(1) as u64
            && !is_familiar(item) =>
        {
            REDIRECT_LOOP
        }
        _ if is_decoration => {
            return if is_failed_request(item) && !is_familiar(item) && resource != value::resource::OTHER {
                FAILED_IMAGE_OR_FONT
            } else {
                0
            };
        }
        Some(400..500) => CLIENT_ERROR,
        _ if is_failed_request(item) => FAILED_REQUEST,
        _ if is_error_in_disguise(&item.text) && !is_noise(item) => ERROR_WITH_STATUS_OK,
        // A socket is open for as long as its page.
        _ if resource == value::resource::WEBSOCKET => return 0,
        _ if item.attrs.number::<f64>(key::DURATION_MS).is_some_and(|ms| ms >= SLOW_MS) && !item.tests.is_empty() => {
            return SLOW_REQUEST;
        }
        _ => return 0,
    };
    match (is_noise(item), resource) {
        (true, _) if item.attrs.has(key::GREEN) => 0,
        // A page can lack a script and still pass the tests that do not need it.
        (true, value::resource::SCRIPT | value::resource::STYLESHEET) => FAILED_SCRIPT_AS_NOISE,
        (true, _) => FAILED_REQUEST_AS_NOISE,
        (false, _) if item.tests.is_empty() => strength - OUTSIDE_FAILED_TESTS,
        (false, _) => strength,
    }
}

/// GraphQL and JSON-RPC, among others, report errors with the status 200.
fn is_error_in_disguise(body: &str) -> bool {
    let compact: String = head(body, BYTES_SEARCHED).split_whitespace().collect();
    let signs =
        ["\"errors\":[{", "\"errors\":[\"", "\"error\":{", "\"ok\":false", "\"success\":false", "\"status\":\"error\""];
    signs.iter().any(|sign| compact.contains(sign))
        || compact.split("\"error\":\"").nth(1).is_some_and(|rest| !rest.starts_with('"'))
}

/// Whether nothing answered: the server was down, or went down.
pub fn is_connection_failure(item: &Item) -> bool {
    let failure = item.attrs.value(key::FAILURE).unwrap_or_default().to_ascii_lowercase();
    let is_cut_off = ["refused", "reset", "empty_response", "hang up", "closed", "disconnected"]
        .iter()
        .any(|word| failure.contains(word));
    is_cut_off || matches!(status(item), Some(502..=504))
}

/// Whether a record says no more than that a request came or went. The request itself is shown in its place.
fn is_access_line(record: &Item) -> bool {
    const MOST_OTHER_WORDS: usize = 3;
    const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    #[rustfmt::skip]
    const FILLER: [&str; 14] = [
        "info", "debug", "warn", "warning", "error", "http", "request", "incoming", "received", "started", "completed",
        "finished", "not", "found",
    ];
    let words = || record.text.split([' ', '"', '[', ']']).filter(|word| !word.is_empty());
    let is_method = |word: &str| METHODS.contains(&word.rsplit('=').next().unwrap_or(word));
    let is_prose = |word: &&str| {
        word.chars().all(char::is_alphabetic) && !is_method(word) && !FILLER.contains(&word.to_lowercase().as_str())
    };
    // The recorder's own fetch of a source map is no request of the test's, but is logged like one.
    let is_known_request = record.attrs.has(key::REQUEST) || record.text.contains(".map");
    is_known_request
        && !record.text.contains('\n')
        && words().any(is_method)
        && words().filter(is_prose).count() <= MOST_OTHER_WORDS
        && !sounds_wrong(
            &words()
                .filter(|word| !word.contains('/') && !FILLER.contains(&word.to_lowercase().as_str()))
                .collect::<Vec<_>>()
                .join(" "),
        )
}
