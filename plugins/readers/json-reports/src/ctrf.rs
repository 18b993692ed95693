//! The Common Test Report Format, for which most runners have a reporter.

use crate::stream;
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Location, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, has_failed, time, title_path};
use std::collections::BTreeMap;
use std::io::BufRead;

pub fn recognize(document: &Value) -> bool {
    let results = &document["results"];
    let case = &results["tests"][0];
    document.text("reportFormat").eq_ignore_ascii_case("CTRF")
        || (results["tool"].has("name") && (results.has("summary") || results.has("tests")))
        || (results["summary"].has("passed") && results["summary"].has("other"))
        || (case.has("name") && case.has("duration") && ["passed", "failed", "skipped"].contains(&case.text("status")))
}

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let (mut failed, first) = (BTreeMap::<String, Vec<usize>>::new(), findings.tests().len());
    let report = stream(input, &["tests"], &["screenshot", "extra"], findings, &mut |_, case, findings| {
        let Some(index) = add_case(&case, findings) else { return };
        // A test is listed once, with its number of retries. Some reporters list those too, as namesakes before it.
        let key =
            ["name", "suite", "filePath", "browser", "device", "parameters"].map(|key| case[key].to_string()).concat();
        let earlier = failed.entry(key).or_default();
        if !case.has("retryAttempts") && case.count(&["retries"]) == earlier.len() {
            findings.merge_attempts(earlier, index);
        }
        earlier.extend(has_failed(&findings.tests()[index]).then_some(index));
    });
    let summary = &report["results"]["summary"];
    findings.expect_tests(summary.count(&["passed", "failed"]), findings.tests().len() - first);
    findings.expect_failures(summary.count(&["failed"]), findings.failures_since(first));
}

fn add_case(case: &Value, findings: &mut Findings) -> Option<usize> {
    let raw_status = case.text("rawStatus").to_ascii_lowercase();
    let raw_says = |words: &[&str]| words.iter().any(|word| raw_status.contains(word));
    let failed_attempt = case.items("retryAttempts").iter().rfind(|attempt| attempt.text("status") == "failed");
    let was_retried = case["flaky"] == true || case.count(&["retries"]) > 0 || failed_attempt.is_some();
    let outcome = match case.text("status").to_ascii_lowercase().as_str() {
        "" => return None,
        "passed" if was_retried => outcome::FLAKY,
        "passed" => outcome::PASSED,
        "skipped" | "pending" => outcome::SKIPPED,
        _ if raw_says(&["timeout", "timedout"]) => outcome::TIMED_OUT,
        _ if raw_says(&["interrupted", "aborted"]) => outcome::INTERRUPTED,
        "other" if raw_says(&["error", "broken", "fail", "undefined", "ambiguous"]) => outcome::ERRORED,
        "other" => outcome::SKIPPED,
        _ => outcome::FAILED,
    };
    let (name, file) = (case.text("name"), case.text("filePath"));
    let suites = case.text("suite").split(" > ").chain(case.items("suite").iter().filter_map(Value::as_str));
    let suites = suites.filter(|suite| !name.starts_with(suite) && !file.ends_with(suite));
    let mut test = Test::new(title_path(suites.chain([name])), outcome);
    // Some reporters give seconds.
    let start = case.number("start");
    test.started = time::from_ms(if start < 1e11 { start * 1000.0 } else { start });
    test.duration_ms = case.number("duration") as u64;
    for (key, value) in [(key::FILE, file), (key::PROJECT, case.text("browser"))] {
        if !value.is_empty() {
            test.attrs.add(key, value);
        }
    }
    let told = failed_attempt.filter(|_| outcome == outcome::FLAKY).unwrap_or(case);
    if has_failed(&test) || outcome == outcome::FLAKY {
        // Mocha's reporter puts the error's name before its message, without the stack's colon.
        let (message, trace) = (told.text("message"), told.text("trace"));
        let is_repeated =
            message.split_once("Error ").is_some_and(|(name, words)| !name.contains(' ') && trace.contains(words));
        Failure::with_summary(if is_repeated { "" } else { message }, trace).add_to(&mut test);
        let declared = || Location { file: file.to_owned(), line: case.number("line") as u32, column: 0 };
        test.location = test.location.or_else(|| (!file.is_empty()).then(declared));
    }
    let index = findings.test(test)?;
    let lines = told.items("stdout").iter().chain(told.items("stderr")).filter_map(Value::as_str);
    findings.output(index, &lines.map(str::trim_end).collect::<Vec<_>>().join("\n"));
    Some(index)
}
