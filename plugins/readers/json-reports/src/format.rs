//! Tells a report's format from the shape of its start, which may end in the middle of any value.

use crate::{allure, ctrf, cucumber, mocha, mochawesome, rspec};
use reporting::json::{self, Fields, Plan, Value};
use reporting::lines;

/// How many values that a test printed may come before the report.
const MAX_CANDIDATES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Jest,
    Mocha,
    Mochawesome,
    Playwright,
    Ctrf,
    Cucumber,
    Rspec,
    Allure,
    Har,
}

impl Format {
    /// None if a file of this format need not hold a test.
    pub fn runner(self) -> Option<&'static str> {
        Some(match self {
            Format::Jest => "jest",
            Format::Mocha | Format::Mochawesome => "mocha",
            Format::Playwright => "playwright",
            Format::Ctrf => "ctrf",
            Format::Cucumber => "cucumber",
            Format::Rspec => "rspec",
            Format::Allure | Format::Har => return None,
        })
    }
}

/// Only a file that is named as JSON may have more than a banner before its report: else it is a log.
pub fn recognize(name: &str, head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head);
    let is_named_json = name.to_ascii_lowercase().ends_with(".json");
    let is_after_banner =
        |&start: &usize| is_named_json || String::from_utf8_lossy(&head[..start]).lines().all(lines::is_banner);
    go_test_report::recognize(&text)
        || starts(head).take_while(is_after_banner).any(|start| of(&value_at(head, start).value).is_some())
}

/// The format of the first report, and the offset at which it starts.
pub fn find(head: &[u8]) -> Option<(Format, usize)> {
    starts(head).find_map(|start| Some((of(&value_at(head, start).value)?, start)))
}

pub fn ends_within_a_value(tail: &[u8]) -> bool {
    starts(tail).any(|start| value_at(tail, start).damage.is_some_and(|damage| damage.contains("cut off")))
}

fn value_at(head: &[u8], start: usize) -> json::Document {
    json::read(&mut &head[start..], Plan { streamed: &[], skipped: &[], visit: &mut |_, _| {} })
}

/// Where a report may start: at the start of a line, or for RSpec right after whatever was printed last.
fn starts(head: &[u8]) -> impl Iterator<Item = usize> {
    let first = head.len() - head.trim_ascii_start().len();
    let is_start = move |&index: &usize| {
        let starts_line = || index == first || head[index - 1] == b'\n';
        match head[index] {
            b'{' => starts_line() || head[index..].starts_with(br#"{"version":""#),
            b'[' => starts_line() && head[index + 1..].trim_ascii_start().first().is_none_or(|&next| next == b'{'),
            _ => false,
        }
    };
    (first..head.len()).filter(is_start).take(MAX_CANDIDATES)
}

fn of(document: &Value) -> Option<Format> {
    let first = |key: &str| &document[key][0];
    let holds = |value: &Value, key: &str| value.get(key).is_some();
    let is_mocha_case = |case: &Value| holds(case, "fullTitle") || holds(case, "currentRetry");
    let log = &document["log"];
    if ["numFailedTestSuites", "numTotalTests"].iter().any(|key| document.has(key))
        || holds(document, "coverageMap")
        || holds(first("testResults"), "assertionResults")
    {
        Some(Format::Jest)
    } else if mochawesome::recognize(document) {
        Some(Format::Mochawesome)
    } else if (document["stats"].has("passes") && holds(document, "tests"))
        || mocha::LISTS.iter().any(|list| is_mocha_case(first(list)))
    {
        Some(Format::Mocha)
    } else if (document["config"].has("forbidOnly") && document["config"].has("fullyParallel"))
        || (holds(first("suites"), "specs") && first("suites").has("file"))
    {
        Some(Format::Playwright)
    } else if log["entries"].is_array()
        && (log.has("version")
            || ["request", "response", "startedDateTime"].iter().any(|key| holds(&log["entries"][0], key)))
        || (log["creator"].has("name") && log.has("version"))
        || log["pages"][0].has("pageTimings")
    {
        Some(Format::Har)
    } else if ctrf::recognize(document) {
        Some(Format::Ctrf)
    } else if cucumber::recognize(document) {
        Some(Format::Cucumber)
    } else if rspec::recognize(document) {
        Some(Format::Rspec)
    } else if allure::recognize(document) {
        Some(Format::Allure)
    } else {
        None
    }
}
