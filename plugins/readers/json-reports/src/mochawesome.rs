//! What mochawesome writes for Mocha and Cypress, and what mochawesome-merge makes of several such files.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, has_failed, title_path};
use std::io::BufRead;

pub fn recognize(document: &Value) -> bool {
    let (stats, root) = (&document["stats"], &document["results"][0]);
    stats.has("testsRegistered")
        || (stats.has("passes") && (root.has("suites") || root.has("tests")))
        || root.has("fullFile")
        || root.has("beforeHooks")
        || [root, &root["suites"][0]].iter().any(|suite| suite["tests"][0].has("fullTitle"))
}

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let first = findings.tests().len();
    let report = stream(input, &["results"], &["code", "context"], findings, &mut |_, root, findings| {
        add_suite(&root, &[], "", findings);
    });
    // Before version 4 there was one root, under this key.
    add_suite(&report["suites"], &[], "", findings);
    findings.expect_tests(report["stats"].count(&["passes"]), findings.tests().len() - first);
    // Failed hooks are moved from `failures` to `other`.
    findings.expect_failures(report["stats"].count(&["failures", "other"]), 0);
}

fn add_suite(suite: &Value, outer_titles: &[&str], outer_file: &str, findings: &mut Findings) {
    let titles = [outer_titles, &[suite.text("title")]].concat();
    let file =
        [suite.text("fullFile"), suite.text("file")].into_iter().find(|file| !file.is_empty()).unwrap_or(outer_file);
    let name = |case: &Value| title_path(titles.iter().copied().chain([case.text("title")]));
    for case in suite.items("tests") {
        let outcome = match case.text("state") {
            _ if is_failed(case) && case["timedOut"] == true => outcome::TIMED_OUT,
            _ if is_failed(case) => outcome::FAILED,
            state if state == "passed" || case["pass"] == true => outcome::PASSED,
            _ => outcome::SKIPPED,
        };
        let mut test = Test::new(name(case), outcome);
        test.duration_ms = case.number("duration") as u64;
        for (key, value) in [(key::FILE, file), (key::RESULT_ID, case.text("uuid"))] {
            if !value.is_empty() {
                test.attrs.add(key, value);
            }
        }
        if has_failed(&test) {
            failure(&case["err"]).add_to(&mut test);
        }
        findings.test(test);
    }
    for hook in suite.items("beforeHooks").iter().chain(suite.items("afterHooks")).filter(|hook| is_failed(hook)) {
        findings.problem(problem::GLOBAL_ERROR, &format!("{}: {}", name(hook), failure(&hook["err"]).text()), file);
    }
    for inner in suite.items("suites") {
        add_suite(inner, &titles, file, findings);
    }
}

fn is_failed(case: &Value) -> bool {
    case.text("state") == "failed" || case["fail"] == true
}

fn failure(error: &Value) -> Failure {
    let stack = error.text(if error.has("estack") { "estack" } else { "stack" });
    // The stack starts with the message, but with Node's error code in it.
    let is_repeated = error.text("message").split_once(": ").is_some_and(|(_, words)| stack.contains(words));
    let mut failure = Failure::with_summary(if is_repeated { "" } else { error.text("message") }, stack);
    let diff = error.text("diff").trim_end();
    if !diff.is_empty() && !failure.message.contains("+ actual - expected") {
        failure.message += &format!("\n- actual + expected\n{diff}");
    }
    failure
}
