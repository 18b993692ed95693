//! What a failed response says of the failures that got it.

use clues::{head, is_failed_request, words};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, key};
use std::collections::BTreeMap;

/// The start of a message, in which a number may be a status.
const MESSAGE_BYTES: usize = 500;
/// A longer body is a page, or holds more than a reason.
const LONGEST_REASON: usize = 300;
const SHORTEST_QUOTE: usize = 12;
const OWN_WORDS_OF_A_REASON: usize = 2;
/// The words of status phrases and of the envelopes of errors.
#[rustfmt::skip]
const USUAL_WORDS: [&str; 30] = [
    "allowed", "an", "bad", "code", "conflict", "content", "detail", "entity", "error", "errors", "false", "forbidden", "found",
    "internal", "message", "method", "not", "null", "occurred", "ok", "request", "server", "something", "status", "success",
    "unauthorized", "unexpected", "unprocessable", "went", "wrong",
];

/// Whether a failure's message has the response's status or quotes its body.
pub fn is_named(request: &Item, failure: &Item) -> bool {
    let message = head(&failure.text, MESSAGE_BYTES);
    request.attrs.value(key::STATUS).is_some_and(|status| words(message).any(|word| word == status))
        || reason(request).is_some_and(|reason| {
            reason.split('"').any(|part| part.contains(' ') && part.len() > SHORTEST_QUOTE && message.contains(part))
        })
}

/// For each test whose failure names a response that gives a reason, that reason. One guard refuses many routes alike.
pub fn reasons<'a>(items: &'a [Item], failures: &[usize]) -> BTreeMap<u32, &'a str> {
    let failure_of =
        BTreeMap::from_iter(failures.iter().filter_map(|&index| Some((*items[index].tests.first()?, index))));
    let mut reasons = BTreeMap::new();
    for request in items.iter().filter(|item| is_failed_request(item)) {
        let Some(reason) = reason(request) else { continue };
        let names_it = |test: &&u32| failure_of.get(*test).is_some_and(|&index| is_named(request, &items[index]));
        reasons.extend(request.tests.iter().filter(names_it).map(|&test| (test, reason)));
    }
    reasons
}

/// Whether the application's exception went through an in-process client into the test, which says more than the 500 does.
pub fn passed_on_exception(request: &Item, failure: &Item) -> bool {
    let file = failure.attrs.value(key::FILE);
    let is_elsewhere =
        failure.attrs.value(key::LOCATION).zip(file).is_some_and(|(place, file)| !place.starts_with(file));
    request.attrs.has(key::IN_PROCESS)
        && clues::status(request) == Some(500)
        && is_elsewhere
        && !is_named(request, failure)
}

/// A short body that says more than its status.
pub fn reason(request: &Item) -> Option<&str> {
    let body = request.text.trim();
    let is_own = |word: &String| word.starts_with(char::is_alphabetic) && !USUAL_WORDS.contains(&word.as_str());
    let is_short = body.len() <= LONGEST_REASON && !body.starts_with('<');
    (is_short && words(body).filter(is_own).count() >= OWN_WORDS_OF_A_REASON).then_some(body)
}
