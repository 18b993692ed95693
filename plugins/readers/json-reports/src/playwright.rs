//! What `playwright test --reporter=json` writes.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Location, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, time, title_path};
use std::io::BufRead;

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let first = findings.tests().len();
    let stats = &stream(input, &["suites", "errors"], &["config", "attachments"], findings, &mut add_item)["stats"];
    findings.expect_tests(stats.count(&["expected", "unexpected", "flaky"]), findings.tests().len() - first);
    findings.expect_failures(stats.count(&["unexpected"]), 0);
}

/// An item of the report's `suites`, which is a file, or of its `errors`.
fn add_item(list: &str, item: Value, findings: &mut Findings) {
    if list == "suites" {
        return add_suite(&item, &[], findings);
    }
    let file = item["location"].text("file");
    let problem_type = match item.text("message") {
        message if message.contains("No tests found") => problem::NO_TESTS,
        _ if [".spec.", ".test."].iter().any(|mark| file.contains(mark)) && findings.tests().is_empty() => {
            problem::LOAD_ERROR
        }
        _ => problem::GLOBAL_ERROR,
    };
    findings.problem(problem_type, &failure(&item).text(), file);
}

fn add_suite(suite: &Value, titles: &[&str], findings: &mut Findings) {
    for spec in suite.items("specs") {
        let name = title_path(titles.iter().copied().chain([spec.text("title")]));
        for case in spec.items("tests") {
            add_case(&name, spec, case, findings);
        }
    }
    for inner in suite.items("suites") {
        add_suite(inner, &[titles, &[inner.text("title")]].concat(), findings);
    }
}

fn add_case(name: &str, spec: &Value, case: &Value, findings: &mut Findings) {
    let attempts = case.items("results");
    let is_unexpected = |attempt: &&Value| ![case.text("expectedStatus"), "skipped"].contains(&attempt.text("status"));
    let attempt = attempts.iter().rfind(is_unexpected).or(attempts.last()).unwrap_or(&Value::Null);
    let outcome = match (case.text("status"), attempt.text("status")) {
        ("expected", _) => outcome::PASSED,
        ("flaky", _) => outcome::FLAKY,
        (_, "interrupted") => outcome::INTERRUPTED,
        ("skipped", _) => outcome::SKIPPED,
        (_, "timedOut") => outcome::TIMED_OUT,
        ("unexpected", _) | (_, "failed") => outcome::FAILED,
        _ => return,
    };
    let mut test = Test::new(name, outcome);
    test.started = time::parse(attempt.text("startTime"));
    test.duration_ms = attempt.number("duration") as u64;
    for (key, value) in [(key::FILE, spec.text("file")), (key::PROJECT, case.text("projectName"))] {
        if !value.is_empty() {
            test.attrs.add(key, value);
        }
    }
    if outcome == outcome::FAILED && attempt.text("status") == "passed" {
        "expected to fail, but passed".clone_into(&mut test.message);
    }
    if outcome != outcome::PASSED {
        attempt.items("errors").iter().for_each(|error| failure(error).add_to(&mut test));
    }
    test.location = test.location.or_else(|| location(spec));
    if let Some(index) = findings.test(test) {
        let chunks = attempt.items("stdout").iter().chain(attempt.items("stderr"));
        findings.output(index, &chunks.map(|chunk| chunk.text("text")).collect::<String>());
    }
}

fn failure(error: &Value) -> Failure {
    let mut failure = Failure::with_summary(error.text("stack"), error.text("message"));
    failure.location = location(&error["location"]).or(failure.location);
    failure
}

fn location(at: &Value) -> Option<Location> {
    let file = at["file"].as_str()?.to_owned();
    Some(Location { file, line: at.number("line") as u32, column: at.number("column") as u32 })
}
