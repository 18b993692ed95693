//! What `jest --json` and `vitest --reporter=json` write.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Location, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, has_failed, time, title_path};
use std::io::BufRead;

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let first = findings.tests().len();
    let report =
        stream(input, &["testResults"], &["coverageMap"], findings, &mut |_, file, findings| add_file(&file, findings));
    if report["wasInterrupted"] == true {
        findings.incomplete("the report says that its run was interrupted");
    }
    findings.expect_tests(report.count(&["numPassedTests", "numFailedTests"]), findings.tests().len() - first);
    findings.expect_failures(
        report.count(&["numFailedTests", "numRuntimeErrorTestSuites"]),
        findings.failures_since(first),
    );
    // A missed coverage threshold, an obsolete snapshot or an unhandled error shows only here.
    if report["success"] == false && findings.tests().len() > first {
        findings.expect_failure("the report says \"success\": false");
    }
}

fn add_file(file: &Value, findings: &mut Findings) {
    let mut has_failed_test = false;
    let mut clock = time::from_ms(file.number("startTime"));
    for mut test in file.items("assertionResults").iter().filter_map(|case| test(case, file.text("name"))) {
        if test.started == 0 {
            test.started = clock;
        }
        clock = time::after(test.started, test.duration_ms);
        has_failed_test |= has_failed(&test);
        findings.test(test);
    }
    // Where tests failed, the file's message repeats theirs.
    if file.text("status") == "failed" && !has_failed_test {
        let problem_type =
            if file.items("assertionResults").is_empty() { problem::LOAD_ERROR } else { problem::GLOBAL_ERROR };
        let message = file.text("message").replacen("● Test suite failed to run", "", 1);
        findings.problem(problem_type, &Failure::parse(&message).text(), file.text("name"));
    }
}

fn test(case: &Value, file: &str) -> Option<Test> {
    let strings = |key| case.items(key).iter().filter_map(Value::as_str);
    let failures: Vec<&str> = strings("failureMessages").collect();
    let is_timeout = |failure: &&str| {
        failure.lines().take(1).any(|line| line.contains("Exceeded timeout of ") || line.contains("Test timed out in "))
    };
    let outcome = match case.text("status") {
        "" => return None,
        "failed" if failures.iter().any(is_timeout) => outcome::TIMED_OUT,
        "failed" => outcome::FAILED,
        // Vitest keeps the failures of earlier attempts; Jest counts the attempts.
        "passed" if !failures.is_empty() || case.number("invocations") > 1.0 => outcome::FLAKY,
        "passed" => outcome::PASSED,
        _ => outcome::SKIPPED,
    };
    let mut test = Test::new(title_path(strings("ancestorTitles").chain([case.text("title")])), outcome);
    test.started = time::from_ms(case.number("startAt"));
    test.duration_ms = case.number("duration").round() as u64;
    if !file.is_empty() {
        test.attrs.add(key::FILE, file);
    }
    let told = if failures.is_empty() { strings("retryReasons").next_back().into_iter().collect() } else { failures };
    told.into_iter().for_each(|failure| Failure::parse(failure).add_to(&mut test));
    let at = &case["location"];
    let declared =
        || Location { file: file.to_owned(), line: at.number("line") as u32, column: at.number("column") as u32 };
    test.location = test.location.or_else(|| at.has("line").then(declared));
    Some(test)
}
