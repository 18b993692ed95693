//! How telling an item is by itself, from 0 to 100.

use clues::{is_failed_request, is_familiar, is_noise, path_of, sounds_wrong, status};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, level};
use std::collections::BTreeMap;

/// From here on, an item may name a cause.
pub const STRONG: i32 = 78;
/// More occurrences than this are a flood, which is background and not an event.
const FLOOD: u64 = 100;
const REDIRECTS_OF_A_LOOP: u64 = 3;

pub struct Leads<'a> {
    items: &'a [Item],
    /// The `network` item of each request number.
    requests: BTreeMap<&'a str, usize>,
    pub strengths: Vec<i32>,
}

impl<'a> Leads<'a> {
    pub fn new(items: &'a [Item]) -> Leads<'a> {
        let networks = items.iter().enumerate().filter(|(_, item)| item.kind == "network");
        let requests =
            networks.flat_map(|(index, item)| item.attrs.values("request").map(move |number| (number, index)));
        let mut leads = Leads { items, requests: requests.collect(), strengths: Vec::new() };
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
            "log" => self.record_strength(item),
            "console" if self.only_repeats_a_request(item) => 0,
            "console" if item.level >= level::ERROR => unless_noise(80, 32),
            "console" if item.level >= level::WARN => unless_noise(56, 0),
            "console" => unless_noise(if sounds_wrong(&item.text) { 52 } else { 30 }, 0),
            "page-error" => unless_noise(91, 46),
            "obstruction" => 93,
            "container" => 94,
            "browser-issue" if item.attrs.value("type") == Some("dialog") => unless_noise(66, 20),
            "browser-issue" => unless_noise(85, 44),
            "test" | "problem" | "output" | "action" | "accessibility-tree" | "request-body" => 0,
            _ => unless_noise(if item.level >= level::ERROR { 80 } else { 40 }, 20),
        }
    }

    fn record_strength(&self, item: &'a Item) -> i32 {
        let requests = || self.requests_of(item).map(|index| &self.items[index]);
        let explains_failure =
            requests().any(|request| is_failed_request(request) && request_strength(request) >= STRONG);
        if requests().any(|request| is_access_line(item, request)) {
            return 0;
        }
        let is_last_words = item.attrs.has("last-of-source") && item.level >= level::ERROR;
        let mut strength = match item.level {
            level::FATAL.. => 95,
            level::ERROR.. => 84,
            level::WARN.. => 62,
            _ => 36,
        };
        if item.level < level::ERROR && sounds_wrong(&item.text) {
            strength += if item.level < level::WARN { 17 } else { 4 };
        }
        if explains_failure {
            strength += if item.level >= level::ERROR { 6 } else { 16 + 6 * i32::from(item.attrs.has("last")) };
        }
        if item.attrs.has("before-run") {
            let is_down = self.items.iter().any(|other| is_connection_failure(other) || other.kind == "container");
            return if is_down && (item.level >= level::WARN || item.attrs.has("last-of-source")) {
                strength.max(60)
            } else {
                0
            };
        }
        if is_familiar(item) {
            return match () {
                () if is_noise(item) && item.level >= level::ERROR => {
                    if explains_failure {
                        66
                    } else {
                        30
                    }
                }
                () if is_noise(item) => {
                    if explains_failure && item.level < level::WARN && item.attrs.value("tie") != Some("time") {
                        24
                    } else {
                        0
                    }
                }
                () if explains_failure || item.level >= level::ERROR => strength - 16,
                () => strength - 28,
            };
        }
        if item.tests.is_empty() && !is_last_words {
            strength -= 14;
        }
        let total = item.attrs.number::<u64>("total").unwrap_or(1);
        // What one request says many times, or goes on outside the failures too, is less likely to be the news.
        if total > FLOOD.max(2 * item.tests.len() as u64) {
            strength -= if item.level >= level::ERROR { 8 } else { 24 };
        } else if total > item.count {
            strength -= 6;
        }
        strength
    }

    /// The browser logs each failed request, in words that add nothing to it.
    fn only_repeats_a_request(&self, item: &Item) -> bool {
        item.attrs.has("url") && item.text.starts_with("Failed to load resource")
    }
}

fn request_strength(item: &Item) -> i32 {
    let resource = item.attrs.value("resource").unwrap_or("fetch");
    let is_decoration =
        ["image", "font"].contains(&resource) || item.attrs.value("url").is_some_and(|url| url.contains("favicon"));
    let is_redirect = status(item).is_some_and(|status| (300..400).contains(&status) && status != 304);
    let strength = match () {
        () if is_redirect && item.count >= REDIRECTS_OF_A_LOOP * item.tests.len().max(1) as u64 => 84,
        () if !is_failed_request(item) => return 0,
        () if is_decoration => return if is_familiar(item) || resource == "other" { 0 } else { 40 },
        () if status(item).is_some_and(|status| status < 500) && !item.attrs.has("failure") => 83,
        () => 87,
    };
    match () {
        () if item.attrs.has("green") && is_noise(item) => 22,
        // A page can lack a script and still pass the tests that do not need it.
        () if is_noise(item) => {
            if resource == "script" || resource == "stylesheet" {
                64
            } else {
                46
            }
        }
        () if item.tests.is_empty() => strength - 14,
        () => strength,
    }
}

/// Whether nothing answered: the server was down, or went down.
pub fn is_connection_failure(item: &Item) -> bool {
    let failure = item.attrs.value("failure").unwrap_or_default().to_ascii_lowercase();
    let is_gateway_error = matches!(status(item), Some(502..=504));
    is_gateway_error
        || ["refused", "reset", "empty_response", "hang up", "closed", "disconnected"]
            .iter()
            .any(|word| failure.contains(word))
}

/// Whether a record says no more than that the request came or went.
fn is_access_line(record: &Item, request: &Item) -> bool {
    let (path, method) =
        (path_of(request.attrs.value("url").unwrap_or_default()), request.attrs.value("method").unwrap_or("GET"));
    let Some((before, after)) = record.text.split_once(path) else { return false };
    let mentions_status =
        request.attrs.value("status").is_some_and(|status| after.contains(status) || before.contains(status));
    let is_plain = record.level < level::WARN || mentions_status;
    let said = format!("{} {after}", before.trim_start_matches(char::is_uppercase));
    is_plain && record.text.contains(method) && !record.text.contains('\n') && !sounds_wrong(&said)
}
