//! How telling an item is by itself, from 0 to 100.

use clues::{head, is_failed_request, is_familiar, is_noise, is_redirect, sounds_wrong, status};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, level};
use std::collections::BTreeMap;

/// From here on, an item may name a cause.
pub const STRONG: i32 = 78;
/// From here on, it says why, and not only that something went wrong.
pub const DECISIVE: i32 = 89;
/// More occurrences than this are a flood, which is background and not an event.
const FLOOD: u64 = 100;
const REDIRECTS_OF_A_LOOP: u64 = 3;
const SLOW_MS: f64 = 2_000.0;

pub struct Leads<'a> {
    items: &'a [Item],
    /// The `network` item of each request number.
    requests: BTreeMap<&'a str, usize>,
    is_backend_down: bool,
    pub strengths: Vec<i32>,
}

impl<'a> Leads<'a> {
    pub fn new(items: &'a [Item]) -> Leads<'a> {
        let networks = items.iter().enumerate().filter(|(_, item)| item.kind == "network");
        let requests =
            networks.flat_map(|(index, item)| item.attrs.values("request").map(move |number| (number, index)));
        let says_refused =
            |item: &Item| clues::is_failure(item) && head(&item.text, 2_000).to_ascii_lowercase().contains("refused");
        let is_backend_down =
            items.iter().any(|item| is_connection_failure(item) || item.kind == "container" || says_refused(item));
        let mut leads = Leads { items, requests: requests.collect(), is_backend_down, strengths: Vec::new() };
        leads.strengths = items.iter().map(|item| leads.strength(item)).collect();
        leads
    }

    /// The indices of the requests that an item belongs to.
    pub fn requests_of(&self, item: &'a Item) -> impl Iterator<Item = usize> {
        item.attrs.values("request").filter_map(|number| self.requests.get(number).copied())
    }

    fn strength(&self, item: &'a Item) -> i32 {
        let unless_noise = |lead, noise| if is_noise(item) { noise } else { lead };
        match item.kind.as_str() {
            "network" => request_strength(item),
            "log" if is_access_line(item) => 0,
            "log" => self.record_strength(item),
            // The browser logs each failed request, in words that add nothing to it.
            "console" if item.attrs.has("url") && item.text.starts_with("Failed to load resource") => 0,
            "console" if item.level >= level::ERROR => unless_noise(80, 32),
            "console" if item.level >= level::WARN => unless_noise(56, 0),
            "console" => unless_noise(if sounds_wrong(&item.text) { 52 } else { 30 }, 0),
            "page-error" => unless_noise(91, 46),
            "obstruction" => 93,
            "container" => 94,
            "browser-issue" if item.attrs.value("type") == Some("dialog") => unless_noise(66, 20),
            "browser-issue" => unless_noise(87, 44),
            "test" | "test-output" | "problem" | "output" | "action" | "accessibility-tree" | "request-body" => 0,
            _ => unless_noise(if item.level >= level::ERROR { 80 } else { 40 }, 20),
        }
    }

    fn record_strength(&self, item: &'a Item) -> i32 {
        let is_error = item.level >= level::ERROR;
        let mut strength = match item.level {
            level::FATAL.. => 95,
            level::ERROR.. => 84,
            level::WARN.. => 62 + 4 * i32::from(sounds_wrong(&item.text)),
            _ => 36 + 17 * i32::from(sounds_wrong(&item.text)),
        };
        if item.attrs.has("before-run") {
            let is_last_words = item.level >= level::WARN || item.attrs.has("last-of-source");
            let is_dead = self.is_backend_down || (item.level >= level::FATAL && item.attrs.has("last-of-source"));
            return if is_dead && is_last_words { strength.max(60) } else { 0 };
        }

        let (failed, fine): (Vec<&Item>, Vec<&Item>) = self
            .requests_of(item)
            .map(|index| &self.items[index])
            .partition(|request| request_strength(request) >= STRONG);
        // Time alone also ties a worker's or a timer's line to whatever was in flight; a stack is no timer's.
        let is_surely_tied = item.attrs.value("tie") != Some("time") || (is_error && item.text.contains('\n'));
        let explains_failure = failed.len() >= fine.len().max(1);
        if is_noise(item) {
            return match (explains_failure && is_surely_tied, is_error) {
                (true, true) => 66,
                (true, false) if item.level < level::WARN => 24,
                (false, true) if item.count <= 2 => 30,
                _ => 0,
            };
        }
        if explains_failure {
            strength += match (is_surely_tied, is_error) {
                (true, true) => 6,
                (false, true) => 2,
                (true, false) => 16 + 6 * i32::from(item.attrs.has("last")),
                (false, false) => 10,
            };
        }
        if is_familiar(item) {
            return strength - if explains_failure || is_error { 16 } else { 28 };
        }
        if item.tests.is_empty() && !(is_error && item.attrs.has("last-of-source")) {
            strength -= 14;
        }
        // With no passing test to compare with, what requests that went well also say is background.
        let is_routine = fine.len() >= 2 && fine.len() > failed.len();
        let is_flood =
            item.attrs.number::<u64>("total").is_some_and(|total| total > FLOOD.max(2 * item.tests.len() as u64));
        if is_routine || is_flood {
            strength -= if is_error { 8 } else { 22 };
        }
        strength
    }
}

fn request_strength(item: &Item) -> i32 {
    let resource = item.attrs.value("resource").unwrap_or("fetch");
    let is_decoration =
        ["image", "font"].contains(&resource) || item.attrs.value("url").is_some_and(|url| url.contains("favicon"));
    let strength = match status(item) {
        _ if is_redirect(item)
            && item.count >= REDIRECTS_OF_A_LOOP * item.tests.len().max(1) as u64
            && !is_familiar(item) =>
        {
            84
        }
        _ if is_decoration => {
            return if is_failed_request(item) && !is_familiar(item) && resource != "other" { 40 } else { 0 };
        }
        Some(400..500) => 83,
        _ if is_failed_request(item) => 87,
        _ if is_error_in_disguise(&item.text) && !is_noise(item) => 82,
        _ if item.attrs.number::<f64>("duration-ms").is_some_and(|ms| ms >= SLOW_MS) && !item.tests.is_empty() => {
            return 58;
        }
        _ => return 0,
    };
    match (is_noise(item), resource) {
        (true, _) if item.attrs.has("green") => 0,
        // A page can lack a script and still pass the tests that do not need it.
        (true, "script" | "stylesheet") => 64,
        (true, _) => 44,
        (false, _) if item.tests.is_empty() => strength - 14,
        (false, _) => strength,
    }
}

/// GraphQL and JSON-RPC, among others, report errors with the status 200.
fn is_error_in_disguise(body: &str) -> bool {
    let compact: String = head(body, 2_000).split_whitespace().collect();
    let signs =
        ["\"errors\":[{", "\"errors\":[\"", "\"error\":{", "\"ok\":false", "\"success\":false", "\"status\":\"error\""];
    signs.iter().any(|sign| compact.contains(sign))
        || compact.split("\"error\":\"").nth(1).is_some_and(|rest| !rest.starts_with('"'))
}

/// Whether nothing answered: the server was down, or went down.
pub fn is_connection_failure(item: &Item) -> bool {
    let failure = item.attrs.value("failure").unwrap_or_default().to_ascii_lowercase();
    let is_cut_off = ["refused", "reset", "empty_response", "hang up", "closed", "disconnected"]
        .iter()
        .any(|word| failure.contains(word));
    is_cut_off || matches!(status(item), Some(502..=504))
}

/// Whether a record says no more than that a request came or went. The request itself is shown in its place.
fn is_access_line(record: &Item) -> bool {
    const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
    const FILLER: [&str; 14] = [
        "info",
        "debug",
        "warn",
        "warning",
        "error",
        "http",
        "request",
        "incoming",
        "received",
        "started",
        "completed",
        "finished",
        "not",
        "found",
    ];
    let words = || record.text.split([' ', '"', '[', ']']).filter(|word| !word.is_empty());
    let is_method = |word: &str| METHODS.contains(&word.rsplit('=').next().unwrap_or(word));
    let is_prose = |word: &&str| {
        word.chars().all(char::is_alphabetic) && !is_method(word) && !FILLER.contains(&word.to_lowercase().as_str())
    };
    // The recorder's own fetch of a source map is no request of the test's, but is logged like one.
    let is_known_request = record.attrs.has("request") || record.text.contains(".map");
    is_known_request
        && !record.text.contains('\n')
        && words().any(is_method)
        && words().filter(is_prose).count() <= 3
        && !sounds_wrong(
            &words()
                .filter(|word| !word.contains('/') && !FILLER.contains(&word.to_lowercase().as_str()))
                .collect::<Vec<_>>()
                .join(" "),
        )
}
