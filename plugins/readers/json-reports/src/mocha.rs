//! What `mocha --reporter json` writes.
//!
//! `tests` lists every case, and `passes`, `pending` and `failures` list them again by outcome. What is
//! in `failures` alone is a hook, or an error outside any test.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, has_failed, title_path};
use std::collections::BTreeMap;
use std::io::BufRead;

pub const LISTS: [&str; 4] = ["tests", "passes", "pending", "failures"];

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let (mut lists, first) = (Lists::default(), findings.tests().len());
    let stats = &stream(input, &LISTS, &[], findings, &mut |list, case, _| lists.add(list, &case))["stats"];
    lists.conclude(findings);
    findings.expect_tests(stats.count(&["passes"]), findings.tests().len() - first);
    findings.expect_failures(stats.count(&["failures"]), 0);
}

#[derive(Default)]
struct Lists {
    all: Vec<Test>,
    by_outcome: Vec<Test>,
}

impl Lists {
    fn add(&mut self, list: &str, case: &Value) {
        let error = &case["err"];
        let has_error = error.as_object().is_some_and(|fields| !fields.is_empty());
        let outcome = match list {
            "pending" => outcome::SKIPPED,
            "tests" if error.is_null() => return,
            "tests" if !has_error && !case.has("duration") && !case.has("speed") => outcome::SKIPPED,
            "tests" | "failures" if error.text("code") == "ERR_MOCHA_TIMEOUT" => outcome::TIMED_OUT,
            "tests" if has_error => outcome::FAILED,
            "failures" => outcome::FAILED,
            _ if case.number("currentRetry") > 0.0 => outcome::FLAKY,
            _ => outcome::PASSED,
        };
        let (title, full_title) = (case.text("title"), case.text("fullTitle"));
        let mut test = Test::new(title_path([full_title.strip_suffix(title).unwrap_or(""), title]), outcome);
        test.duration_ms = case.number("duration") as u64;
        if !case.text("file").is_empty() {
            test.attrs.add(key::FILE, case.text("file"));
        }
        if has_failed(&test) {
            failure(error).add_to(&mut test);
        }
        if list == "tests" { self.all.push(test) } else { self.by_outcome.push(test) }
    }

    /// The lists by outcome decide, as `tests` does not mark a case that skipped itself while it ran.
    /// `tests` says which cases there are, and stands in where the others are cut off.
    fn conclude(self, findings: &mut Findings) {
        let key = |test: &Test| format!("{}\n{}", test.attrs.value(key::FILE).unwrap_or(""), test.name);
        let mut decided: BTreeMap<String, Vec<Test>> = BTreeMap::new();
        let mut tests = Vec::new();
        for test in self.by_outcome {
            if self.all.is_empty() && !is_hook(&test) {
                tests.push(test)
            } else {
                decided.entry(key(&test)).or_default().push(test)
            }
        }
        for test in self.all {
            let namesakes = decided.entry(key(&test)).or_default();
            let position = namesakes.iter().position(|other| other.outcome == test.outcome);
            let position = position.or((!namesakes.is_empty() && !has_failed(&test)).then_some(0));
            tests.push(position.map_or(test, |position| namesakes.remove(position)));
        }
        for test in tests {
            findings.test(test);
        }
        for other in decided.into_values().flatten().filter(has_failed) {
            let text = format!("{}: {}\n{}", other.name, other.message, other.stack);
            findings.problem(problem::GLOBAL_ERROR, &text, other.attrs.value(key::FILE).unwrap_or(""));
        }
    }
}

fn is_hook(test: &Test) -> bool {
    has_failed(test) && [" all\" hook", " each\" hook"].iter().any(|words| test.name.contains(words))
}

fn failure(error: &Value) -> Failure {
    let failure = Failure::with_summary(error.text("message"), error.text("stack"));
    // Chai shortens objects in its message; the whole values are beside it.
    if error["showDiff"] == true { failure.with_values(error.text("expected"), error.text("actual")) } else { failure }
}
