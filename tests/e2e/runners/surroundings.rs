//! The hooks leave alone what runs around the tests.

use crate::support::{Project, assert_shows};
use serde_json::Value;
use std::fs;

#[test]
#[ignore = "needs Playwright, Jest and pytest"]
fn under_another_glassbox_the_inner_one_gets_the_tests() {
    let project = Project::new().with_node_modules("tests").with_python();
    project
        .write("package.json", "{}")
        .write("a.spec.js", "require('@playwright/test').test('adds', () => {});")
        .write("jest.test.js", "test('adds', () => {});")
        .write("node.test.js", "require('node:test')('adds', () => {});")
        .write("test_a.py", "def test_adds(): pass");
    for line in ["npx playwright test a.spec", "npx jest jest.test", "node --test node.test.js", "pytest"] {
        let inner = format!("'{}' run --json -- {line} > inner.json", env!("CARGO_BIN_EXE_glassbox"));
        assert_eq!(project.run(&[], &inner)["exit_code"], 0, "{line}");
        let reply: Value = serde_json::from_slice(&fs::read(project.path("inner.json")).unwrap()).unwrap();
        assert_eq!(reply["summary"]["tests"]["passed"], 1, "{line}: {reply:#}");
    }
}

/// It parses `NODE_OPTIONS` and writes it anew for its workers, with one value for each option.
#[test]
#[ignore = "needs Node"]
fn next_js_sees_only_the_users_node_options() {
    let project = Project::new().with_env("NODE_OPTIONS", "--require ./own.cjs");
    project.write("own.cjs", "").write("next/dist/bin/next", "console.log(`<${process.env.NODE_OPTIONS}>`)");
    project.run(&[], "node next/dist/bin/next dev");
    assert_shows(&project.query(&["output"]), &["<--require ./own.cjs>"]);
}

#[test]
#[ignore = "needs pytest"]
fn a_plugin_that_python_cannot_import_costs_no_verdict() {
    let project = Project::new().with_python();
    project.write("test_a.py", "def test_adds(): pass");
    let summary = project.run(&[], "echo 'not Python' > \"${PYTHONPATH%%:*}/glassbox_journal.py\"; pytest");
    assert_eq!(summary["exit_code"], 0, "{summary:#}");
    assert_shows(&project.query(&["warnings"]), &["the pytest hook never reported"]);
    assert_shows(&project.query(&["output"]), &["1 passed"]);
}
