use super::{assert_bare_verdict, check, check_causes};
use crate::support::{Project, assert_shows, repository};
use std::{env, fs};

const FAILURES: [&str; 4] = [
    "failed cart › pays cart.test.js:22",
    "failed cart › total › rounds (up) cart.test.js:12",
    "failed stock › (beforeAll or afterAll) cart.test.js:28",
    "timed-out cart › waits cart.test.js:17",
];

/// Bun hides passing tests from an agent.
fn project(is_agent: bool) -> Project {
    let bun = repository("tests/other-nodes/node_modules/bun/bin");
    let path = format!("{}:{}", bun.display(), env::var("PATH").unwrap());
    Project::copy_of("tests/fixtures/bun").with_env("PATH", &path).with_env("AGENT", if is_agent { "1" } else { "0" })
}

#[test]
#[ignore = "needs Bun"]
fn each_failure_has_the_line_that_runs_it() {
    let project = project(false);
    let summary = check(&project, "bun run test", [2, 1], &FAILURES);
    let shown = ["load-error", "./absent-module", "Received: 3", "rounding down", "TZ=UTC bun test --timeout 3000"];
    assert_shows(&summary["causes"], &shown);
    for cause in summary["causes"].as_array().unwrap() {
        let printed = String::from_utf8(project.bare(cause["rerun"].as_str().unwrap()).stderr).unwrap();
        assert!(printed.contains(" 1 fail\n") && printed.contains("Ran 1 test "), "{cause:#}\n{printed}");
    }
    assert_bare_verdict(&project, "bun run test", &summary);
}

#[test]
#[ignore = "needs Bun"]
fn hidden_passes_are_named_and_calls_tied_to_their_tests() {
    let project = project(true);
    check(&project, "GLASSBOX_TRACE_ID=trace-7 bun test", [2, 1], &FAILURES);
    assert_shows(&project.query(&["tests"]), &["cart › total › rounds (up) twice"]);
    let request = project.query(&["network_request_full", "/pay"]);
    let expected = ["cart › pays", "amount=7", "ledger is locked"];
    assert_eq!(["test", "request_body", "response_body"].map(|key| &request[key]), expected);
    assert_eq!(request["request_headers"]["x-agent-trace-id"], "trace-7");
}

#[test]
#[ignore = "needs Bun"]
fn a_run_that_ends_early_is_explained() {
    let project = project(true);
    check_causes(&project, "bun test cart -t nothing-matches", &["no-tests", "matched 0 tests"]);
    project.write("exit.test.js", "test('first', () => {});\ntest('exits', () => process.exit(3));");
    let summary = check(&project, "bun test exit", [1, 0], &["interrupted exits exit.test.js:2"]);
    assert_shows(&summary["causes"], &["crash", "exit code 3"]);
}

#[test]
#[ignore = "needs Bun"]
fn coverage_does_not_count_the_hooks() {
    let (project, line) = (project(false), "bun test cart --coverage --coverage-reporter=lcov");
    let files = || {
        let report = fs::read_to_string(project.path("coverage/lcov.info")).unwrap();
        Vec::from_iter(report.lines().filter(|line| line.starts_with("SF:")).map(str::to_owned))
    };
    project.bare(line);
    let bare = files();
    project.run(&[], line);
    assert_eq!(files(), bare);
}

#[test]
#[ignore = "needs Bun"]
fn without_the_hook_the_printed_failures_are_read() {
    let summary = check(&project(false), "BUN_OPTIONS= bun test cart -t rounds", [1, 0], &FAILURES[1..2]);
    assert_shows(&summary, &["the bun hook never reported", "Received: 3"]);
}
