use super::{assert_bare_verdict, check, check_causes, check_reruns};
use crate::support::{Project, assert_shows};
use std::fs;

const FAILURES: [&str; 5] = [
    "failed cart › is empty cart.test.js:5",
    "failed cart › rounds cart.test.js:13",
    "failed stock › counts cart.test.js:23 setup",
    "flaky settles retry.test.js:3",
    "timed-out cart › waits cart.test.js:16",
];

fn project(installed: &str) -> Project {
    Project::copy_of("tests/fixtures/jest").with_node_modules(installed)
}

#[test]
#[ignore = "needs Jest"]
fn a_script_that_watches_and_overwrites_node_options_runs_once() {
    let project = project("tests");
    let summary = check(&project, "npm test -- --runInBand", [1, 2], &FAILURES);
    assert_shows(&summary, &["load-error", "./absent-module", "Received: 3", "Caused by: TypeError", "toBe(4)"]);
    assert_eq!(project.query(&["test", "rounds"])["output"], "rounding down\n");
    assert_bare_verdict(&project, "npx jest --runInBand", &summary);
}

#[test]
#[ignore = "needs Jest"]
fn the_oldest_release_reports_and_each_failure_can_be_run_alone() {
    let project = project("tests/oldest");
    let summary = check(&project, "npx jest --runInBand", [1, 2], &FAILURES);
    check_reruns(&project, &summary, "Tests:       1 failed");
}

#[test]
#[ignore = "needs Jest"]
fn year_old_workers_report_beside_the_users_reporter() {
    let project = project("tests/year-old");
    let summary = check(&project, "npx jest --no-cache -w 2 --reporters ./reporter.js", [1, 2], &FAILURES);
    assert_shows(&summary, &["load-error", "./absent-module"]);
    assert_eq!(fs::read_to_string(project.path("own-report.txt")).unwrap(), "8");
}

#[test]
#[ignore = "needs Jest"]
fn what_fails_outside_tests_is_named() {
    let project = project("tests");
    check_causes(&project, "npx jest nothing-matches", &["no-tests", "No tests found"]);
    project.write("seed.js", "module.exports = () => { throw new Error('no database'); };");
    check_causes(&project, "npx jest --globalSetup ./seed.js", &["global-error", "no database"]);
    project.write("exit.test.js", "test('first', () => {}); test('exits', () => process.exit(3));");
    let summary = check(&project, "npx jest exit", [1, 0], &["interrupted exits exit.test.js"]);
    assert_shows(&summary["causes"], &["crash", "exit code 3"]);
}

#[test]
#[ignore = "needs Jest"]
fn without_the_hook_the_printed_failures_are_read() {
    let line = "NODE_OPTIONS= $(command -v node) node_modules/.bin/jest cart -t rounds";
    let summary = check(&project("tests"), line, [0, 6], &["failed cart › rounds cart.test.js:13"]);
    assert_shows(&summary, &["the jest hook never reported", "Received: 3"]);
}
