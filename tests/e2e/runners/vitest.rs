use super::{check, check_causes, check_reruns, with_node};
use crate::support::{Project, assert_shows};

const FAILURES: [&str; 4] = [
    "failed cart › lists cart.test.ts:11",
    "failed stock › counts cart.test.ts:20 setup",
    "flaky cart › settles cart.test.ts:14",
    "timed-out cart › waits cart.test.ts:13",
];

fn project() -> Project {
    Project::copy_of("tests/fixtures/vitest").with_node_modules("tests")
}

#[test]
#[ignore = "needs Vitest"]
fn a_script_that_watches_runs_once_with_the_users_reporter() {
    let project = project();
    let summary = check(&project, "npm test -- --reporter=junit --outputFile=own.xml", [1, 1], &FAILURES);
    assert_shows(&summary, &["load-error", "./absent-module", "\"plum\"", "Caused by: Error: disk full"]);
    assert_eq!(summary["exit_code"], 1);
    assert!(project.path("own.xml").exists());
    assert_eq!(project.query(&["test", "lists"])["output"], "listing\n");
}

#[test]
#[ignore = "needs Vitest"]
fn what_fails_outside_tests_is_named() {
    let project = project();
    check_causes(&project, "npx vitest nothing-matches", &["no-tests", "No test files found"]);
    let source = "test('first', () => {}); test('dies', () => process.kill(process.pid, 'SIGKILL'));";
    project.write("die.test.js", source);
    let summary = check(&project, "npx vitest --globals die", [1, 0], &["interrupted dies die.test.js"]);
    assert_shows(&summary["causes"], &["crash"]);
}

#[test]
#[ignore = "needs Vitest"]
fn without_the_hook_the_printed_failures_are_read() {
    let line = "NODE_OPTIONS= $(command -v node) node_modules/.bin/vitest run cart -t lists";
    let summary = check(&project(), line, [0, 5], &FAILURES[..1]);
    assert_shows(&summary, &["the vitest hook never reported", "\"plum\""]);
}

#[test]
#[ignore = "needs Vitest"]
fn the_newest_release_reports_and_each_failure_can_be_run_alone() {
    let project = with_node(Project::copy_of("tests/fixtures/vitest").with_node_modules("tests/newest"), "node22");
    let summary = check(&project, "npx vitest run", [1, 1], &FAILURES);
    check_reruns(&project, &summary, "1 failed");
}
