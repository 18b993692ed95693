//! The adapters, against the real runners.

mod bun;
mod compiled;
mod http;
mod in_process;
mod jest;
mod junit;
mod mocha;
mod monorepo;
mod node_test;
mod pytest;
mod ruby;
mod sql;
mod surroundings;
mod unittest;
mod vitest;

use crate::support::{Project, assert_shows, repository};
use serde_json::Value;

/// Stands for the counts where a runner names only its failures.
const UNCOUNTED: [u64; 2] = [u64::MAX; 2];

/// Runs `line`, which must fail, and expects each test that did not pass or skip as `outcome name at phase`.
/// `counts` are the passed and the skipped.
#[track_caller]
fn check(project: &Project, line: &str, counts: [u64; 2], expected: &[&str]) -> Value {
    let summary = project.run(&["--budget", "4000", "--timeout", "120000"], line);
    assert_eq!(summary["status"], "FAILED", "{summary:#}");
    let listed = project.query(&["tests"]);
    let is_notable = |test: &&Value| test["outcome"] != "passed" && test["outcome"] != "skipped";
    let describe = |test: &Value| {
        ["outcome", "name", "at", "phase"].iter().filter_map(|key| test[key].as_str()).collect::<Vec<_>>().join(" ")
    };
    let mut tests: Vec<_> = listed["tests"].as_array().unwrap().iter().filter(is_notable).map(describe).collect();
    tests.sort();
    assert_eq!(tests, expected, "{summary:#}");
    assert_eq!(
        ["passed", "skipped"].map(|key| summary["tests"][key].as_u64().unwrap_or(u64::MAX)),
        counts,
        "{summary:#}"
    );
    summary
}

/// Runs `line`, and expects these texts among the causes.
#[track_caller]
fn check_causes(project: &Project, line: &str, texts: &[&str]) -> Value {
    let summary = project.run(&["--timeout", "120000"], line);
    assert_shows(&summary["causes"], texts);
    summary
}

#[track_caller]
fn assert_bare_verdict(project: &Project, line: &str, summary: &Value) {
    assert_eq!(summary["exit_code"], project.bare(line).status.code().unwrap());
}

/// The `rerun` of each cause that is a failed test fails too, and prints `totals`: the runner's words for one test.
#[track_caller]
fn check_reruns(project: &Project, summary: &Value, totals: &str) {
    let is_failed_test = |cause: &&Value| cause["tests"].is_array() && cause["type"] != "flaky";
    let causes = Vec::from_iter(summary["causes"].as_array().unwrap().iter().filter(is_failed_test));
    assert!(!causes.is_empty(), "{summary:#}");
    for cause in causes {
        let output = project.bare(&format!("({}) 2>&1", cause["rerun"].as_str().unwrap()));
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(!output.status.success() && printed.contains(totals), "{cause:#}\n{printed}");
    }
}

/// Puts one of `tests/other-nodes` first on the `PATH`.
fn with_node(project: Project, name: &str) -> Project {
    let folder = repository(&format!("tests/other-nodes/node_modules/{name}/bin"));
    project.with_env("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
}
