//! NUnit's own XML, versions 2 and 3.

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::Test;
use glassbox_sdk::value::{outcome, problem};
use reporting::failure::Failure;
use reporting::{Findings, has_failed, time};

pub fn visit(ancestors: &[Element], element: &Element, findings: &mut Findings, header: &mut Header) -> bool {
    match element.name.as_str() {
        "test-case" => add_case(element, findings),
        // A failed set-up is told again by each case under it; a failed tear-down only here.
        "test-suite" if element.attr("site") == "TearDown" || element.attr("runstate") == "NotRunnable" => {
            findings.problem(
                problem::GLOBAL_ERROR,
                &format!("{}: {}", element.attr("name"), failure(element).text()),
                "",
            );
        }
        // NUnit 2 does not say where a suite failed, and an assembly that crashed has no cases.
        "test-suite" if is_failed(element) && !element.is_cut && !findings.has_failure() => {
            findings.problem(
                problem::GLOBAL_ERROR,
                &format!("{} failed: {}", element.attr("name"), failure(element).text()),
                "",
            );
        }
        "test-suite" => {}
        "test-run" | "test-results" => {
            let failures = element.count(&["failed", "failures", "errors", "invalid"]);
            header.declare(element.count(&["passed", "failed"]), failures.max(is_failed(element).into()));
        }
        _ => return !ancestors.is_empty(),
    }
    false
}

fn is_failed(suite: &Element) -> bool {
    ["Failed", "Failure", "Error", "Cancelled"].iter().any(|result| suite.attr("result").starts_with(result))
}

fn add_case(case: &Element, findings: &mut Findings) {
    let outcome = match (case.attr("result"), case.attr("label")) {
        ("Failed", "Cancelled") | ("Cancelled", _) => outcome::INTERRUPTED,
        ("Failed", "Error" | "Invalid") | ("Error" | "NotRunnable", _) => outcome::ERRORED,
        ("Failed" | "Failure", _) => outcome::FAILED,
        ("Passed" | "Success" | "Warning", _) => outcome::PASSED,
        // Before version 2.5 there was no `result`.
        ("", _) if case.attr("executed") == "False" => outcome::SKIPPED,
        ("", _) if case.attr("success") == "False" || case.child("failure").is_some() => outcome::FAILED,
        ("", _) if case.has("success") || case.has("executed") => outcome::PASSED,
        _ => outcome::SKIPPED,
    };
    let either = |keys: [&str; 2]| case.attr(if case.has(keys[0]) { keys[0] } else { keys[1] });
    let mut test = Test::new(either(["fullname", "name"]), outcome);
    test.started = time::parse(case.attr("start-time"));
    test.duration_ms = time::duration_ms(either(["duration", "time"]));
    if has_failed(&test) {
        failure(case).add_to(&mut test);
    }
    if let Some(index) = findings.test(test) {
        findings.output(index, case.text_at(&["output"]));
    }
}

fn failure(element: &Element) -> Failure {
    Failure::with_summary(element.text_at(&["failure", "message"]), element.text_at(&["failure", "stack-trace"]))
}
