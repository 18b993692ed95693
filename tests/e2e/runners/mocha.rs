use super::{assert_bare_verdict, check, check_causes, check_reruns};
use crate::support::{Project, assert_hides, assert_shows};

const FAILURES: [&str; 5] = [
    "failed cart › rounds (up) test/cart.js:7",
    "failed shows the home page test/api.mjs:8",
    "failed stock › counts test/cart.js:17 setup",
    "flaky cart › settles test/cart.js:13",
    "timed-out cart › waits test/cart.js:9",
];

fn project(installed: &str) -> Project {
    Project::copy_of("tests/fixtures/mocha").with_node_modules(installed)
}

#[test]
#[ignore = "needs Mocha"]
fn a_script_that_watches_runs_once_and_an_expected_500_is_no_cause() {
    let project = project("tests");
    let summary = check(&project, "npm test -- --timeout 60000", [2, 1], &FAILURES);
    assert_shows(&summary, &["no view for home", "+  \"total\": 4", "rounding down", "TZ=UTC"]);
    assert_hides(&summary, &["no view for lost", "no backend log"]);
    check_reruns(&project, &summary, "1 failing");
    assert_bare_verdict(&project, "npx mocha --timeout 60000", &summary);
}

#[test]
#[ignore = "needs Mocha"]
fn workers_report_and_have_their_requests() {
    let project = project("tests");
    check(&project, "npx mocha --parallel --jobs 2 --timeout 60000", [2, 1], &FAILURES);
    assert_eq!(project.query(&["network_request_full", "/home"])["test"], "shows the home page");
}

#[test]
#[ignore = "needs Mocha"]
fn an_old_release_reports() {
    let expected = Vec::from_iter(FAILURES.into_iter().filter(|failure| failure.contains("cart.js")));
    check(&project("tests/oldest"), "npx mocha test/cart.js", [1, 1], &expected);
}

#[test]
#[ignore = "needs Mocha"]
fn what_fails_outside_tests_is_named() {
    let project = project("tests");
    project.write("broken.js", "require('./absent-module')");
    check_causes(&project, "npx mocha broken.js", &["load-error", "./absent-module"]);
    project.write("exit.js", "it('first', () => {}); it('exits', () => process.exit(3));");
    assert_eq!(check_causes(&project, "npx mocha exit.js", &["crash", "exits"])["tests"]["passed"], 1);
}

#[test]
#[ignore = "needs Mocha"]
fn a_test_that_hangs_has_its_stack() {
    let project = project("tests");
    project.write("hang.js", "function spin() {\n  for (;;);\n}\nit('spins', () => spin());");
    let summary = project.run(&["--timeout", "10000"], "node_modules/.bin/mocha hang.js");
    assert_shows(&summary["causes"], &["spins", "spin", "hang.js:2"]);
}

#[test]
#[ignore = "needs Mocha"]
fn a_runner_that_does_not_exit_is_told_from_a_test_that_hangs() {
    let project = project("tests").with_env("GLASSBOX_IDLE_TIMEOUT_MS", "5000");
    project.write("open.js", "it('ticks', () => void setInterval(() => {}, 99));");
    let summary = project.run(&[], "node_modules/.bin/mocha open.js");
    assert_shows(&summary["reason"], &["All tests had ended"]);
}

#[test]
#[ignore = "needs Mocha"]
fn without_the_hook_the_printed_failures_are_read_whatever_the_command() {
    let project = project("tests");
    project.write(
        "Makefile",
        "check:\n\t@env -i $$(command -v node) node_modules/.bin/mocha test/cart.js -g 'rounds|empty'\n",
    );
    let summary = check(&project, "make check", [1, 0], &FAILURES[..1]);
    assert_shows(&summary["causes"], &["totals differ"]);
}
