//! Tells a report's format from the shape of its start, which may end in the middle of any value.

use reporting::json::{self, Fields, Value};
use reporting::lines;

/// How many objects that a test printed may come before the report.
const MAX_CANDIDATES: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Jest,
    Mocha,
    Playwright,
    GoTest,
    Har,
}

/// Only a file that is named as JSON may have more than a banner before its report: else it is a log.
pub fn recognize(name: &str, head: &[u8]) -> bool {
    let is_named_json = name.to_ascii_lowercase().ends_with(".json");
    find(head).is_some_and(|(_, start)| {
        is_named_json || String::from_utf8_lossy(&head[..start]).lines().all(lines::is_banner)
    })
}

/// The format, and the offset at which the report starts.
pub fn find(head: &[u8]) -> Option<(Format, usize)> {
    if go_test_report::recognize(&String::from_utf8_lossy(head)) {
        return Some((Format::GoTest, 0));
    }
    let first = head.len() - head.trim_ascii_start().len();
    let starts =
        (first..head.len()).filter(|&index| head[index] == b'{' && (index == first || head[index - 1] == b'\n'));
    starts
        .take(MAX_CANDIDATES)
        .find_map(|start| Some((of(&json::parse(&String::from_utf8_lossy(&head[start..])).value)?, start)))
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
    } else if (document["stats"].has("passes") && holds(document, "tests"))
        || crate::mocha::LISTS.iter().any(|list| is_mocha_case(first(list)))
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
    } else {
        None
    }
}
