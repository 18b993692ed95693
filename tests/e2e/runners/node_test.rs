use super::{assert_bare_verdict, check, check_causes, check_reruns, with_node};
use crate::support::{Project, assert_shows};

const FAILURES: [&str; 3] = [
    "failed cart › rounds cart.test.js:8",
    "failed stock › counts cart.test.js:16 setup",
    "timed-out cart › waits cart.test.js:10",
];

#[test]
#[ignore = "needs Node"]
fn tests_and_load_errors_are_reported_and_watch_mode_is_off() {
    let project = Project::copy_of("tests/fixtures/node-test");
    let summary = check(&project, "node --test --watch", [1, 1], &FAILURES);
    assert_shows(&summary, &["load-error", "./absent-module", "3 !== 4"]);
    assert_eq!(project.query(&["test", "rounds"])["output"], "rounding down\n");
    assert_bare_verdict(&project, "node --test", &summary);
    check(&project, "node cart.test.js", [1, 1], &FAILURES);
}

#[test]
#[ignore = "needs Node"]
fn a_crash_after_a_passing_test_is_named() {
    let project = Project::new();
    let source = "const { test } = require('node:test');
        test('first', () => {}); test('dies', () => process.kill(process.pid, 'SIGKILL'));";
    project.write("die.test.js", source);
    assert_eq!(check_causes(&project, "node --test", &["crash", "dies"])["tests"]["passed"], 1);
}

#[test]
#[ignore = "needs Node"]
fn without_the_hook_the_printed_failures_are_read() {
    let project = Project::copy_of("tests/fixtures/node-test");
    for reporter in ["tap", "spec"] {
        let line = format!("NODE_OPTIONS= $(command -v node) --test --test-reporter {reporter} cart.test.js");
        let summary = check_causes(&project, &line, &["rounds", "cart.test.js:8", "3 !== 4"]);
        assert_shows(&summary, &["the node-test hook never reported"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn the_newest_node_reports_however_its_flags_are_spelled() {
    let project = with_node(Project::copy_of("tests/fixtures/node-test"), "node26");
    project.write("node.config.json", r#"{"test": {"test-isolation": "none"}}"#);
    for flags in ["--test-isolation none", "--test_isolation=none", "--experimental-default-config-file"] {
        check(&project, &format!("node --test {flags} cart.test.js"), [1, 1], &FAILURES);
    }
    let summary = check(&project, "node --test --test-reporter tap cart.test.js", [1, 1], &FAILURES);
    check_reruns(&project, &summary, "tests 1\n");
}
