//! No red report reads green, and no green one red.

use crate::{HEAD_BYTES, allure, format, read};
use report_checks::outline;

#[track_caller]
fn check(text: &str, expected: &str) {
    assert!(format::recognize("a.json", &text.as_bytes()[..text.len().min(HEAD_BYTES)]));
    assert_eq!(outline(&read(&mut text.as_bytes()).unwrap().unwrap()), expected);
}

fn jest(header: &str, status: &str) -> String {
    format!(r#"{{{header}"testResults":[{{"assertionResults":[{{"title":"a","status":"{status}"}}]}}]}}"#)
}

#[test]
fn a_header_is_believed_when_it_says_that_something_failed() {
    check(&jest(r#""success":false,"#, "passed"), "passed global-error");
    check(&jest(r#""wasInterrupted":true,"#, "passed"), "passed incomplete-report");
    check(&jest(r#""numPassedTests":2,"#, "passed"), "passed incomplete-report");
    check(r#"{"stats":{"passes":0,"failures":1},"tests":[]}"#, "global-error");
    check(r#"{"stats":{"testsRegistered":0,"failures":0,"other":1},"results":[false]}"#, "global-error");
    check(r#"{"reportFormat":"CTRF","results":{"summary":{"failed":1},"tests":[]}}"#, "incomplete-report global-error");
    check(r#"{"examples":[],"summary":{"example_count":0,"errors_outside_of_examples_count":1}}"#, "global-error");
    check(
        r#"{"config":{"forbidOnly":false,"fullyParallel":false},"stats":{"unexpected":1}}"#,
        "incomplete-report global-error",
    );
}

#[test]
fn every_report_of_a_file_is_read() {
    let (green, red) = (jest("", "passed"), jest("", "failed"));
    check(&format!("{green}{red}"), "passed failed");
    check(&format!("{green}\n{}\n> b@1.0.0 test\n{red}\nDone.", "chatter\n".repeat(20_000)), "passed failed");
    check(&format!("{green}\n{}", &red[..9]), "passed incomplete-report");
}

#[test]
fn a_format_is_told_before_its_first_huge_value_ends() {
    let huge = "x".repeat(2 * HEAD_BYTES);
    for text in [
        r#"{"results":{"tests":[{"name":"a","status":"failed","duration":1,"trace":"HUGE"}],"tool":{"name":"x"}}}"#,
        r#"{"results":[{"uuid":"1","fullFile":"","tests":[{"title":"a","code":"HUGE","state":"failed"}]}],"stats":{}}"#,
        r#"[{"line":1,"elements":[{"before":[{"embeddings":[{"data":"HUGE"}],"result":{"status":"failed"}}]}],"uri":"a.feature"}]"#,
        r#"{"name":"a","status":"failed","statusDetails":{"message":"m","trace":"t"},"description":"HUGE","uuid":"1"}"#,
    ] {
        check(&text.replace("HUGE", &huge), "failed");
    }
}

#[test]
fn ctrf_namesakes_are_attempts_only_if_it_says_so() {
    let report = |rest: &str| {
        format!(
            r#"{{"reportFormat":"CTRF","results":{{"tests":[{{"name":"a","status":"failed"}},{{"name":"a","status":"passed"{rest}}}]}}}}"#
        )
    };
    check(&report(""), "failed passed");
    check(&report(r#","retries":1"#), "flaky");
    check(&report(r#","retries":1,"browser":"webkit""#), "failed flaky");
}

#[test]
fn cucumber_scenarios_are_attempts_only_on_one_line_of_one_run() {
    let scenario = |line: u32, status: &str| {
        format!(r#"{{"name":"a","line":{line},"steps":[{{"result":{{"status":"{status}"}}}}]}}"#)
    };
    let feature = |scenarios: &[String]| format!(r#"{{"uri":"a.feature","elements":[{}]}}"#, scenarios.join(","));
    check(&format!("[{}]", feature(&[scenario(3, "failed"), scenario(3, "passed")])), "flaky");
    check(&format!("[{}]", feature(&[scenario(3, "ambiguous"), scenario(4, "passed")])), "failed passed");
    check(&format!("[{},{}]", feature(&[scenario(3, "failed")]), feature(&[scenario(3, "passed")])), "failed passed");
}

#[test]
fn an_allure_result_that_is_empty_or_unfinished_is_told() {
    let name = "results/0bf75971-e295-49de-9814-e477bf41e6eb-result.json";
    for text in ["", r#"{"name":"a","stat"#, r#"{"name":"a","stage":"running"}"#] {
        assert!(allure::files::claims(name, text.as_bytes()));
        assert_eq!(outline(&allure::files::read(name, &mut text.as_bytes()).unwrap()), "incomplete-report");
    }
    assert!(
        !allure::files::claims("allure-results/server.log", b"") && !allure::files::claims("test-result.json", b"")
    );
}
