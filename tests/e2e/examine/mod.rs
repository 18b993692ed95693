//! The second pass and the questions, against the real runners.

mod changes;
mod experiments;
mod files;
mod limits;
mod probes;
mod questions;
mod suspects;

use crate::support::{Project, repository};
use serde_json::Value;

/// An overloaded machine needs more than the default.
const TIME: [&str; 2] = ["--examine-time", "120s"];
const COMMIT: &str = "git init -q && git add -A && git -c user.name=t -c user.email=t@example.test commit -qm next";

/// A shop whose tax rate is not found for a country in lower case, with tests for every runner.
pub fn shop(packages: &str) -> Project {
    Project::copy_of("tests/fixtures/examine").with_node_modules(packages).with_python()
}

fn with_node(project: Project, name: &str) -> Project {
    let folder = repository(&format!("tests/other-nodes/node_modules/{name}/bin"));
    project.with_env("PATH", &format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()))
}

#[track_caller]
fn run(project: &Project, line: &str) -> Value {
    project.run(&TIME, line)
}

/// What `glassbox examine latest ARGS` answers, with 0.
#[track_caller]
fn ask(project: &Project, args: &[&str]) -> Value {
    serde_json::from_str(&project.succeeds(&[&["examine", "--json", "latest"], args].concat())).unwrap()
}

#[track_caller]
fn commit(project: &Project) {
    let output = project.write(".gitignore", "node_modules\n__pycache__\n.venv\n").bare(COMMIT);
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
fn edit(project: &Project, path: &str, old: &str, new: &str) {
    let text = std::fs::read_to_string(project.path(path)).unwrap();
    assert!(text.contains(old), "{path} lacks {old}");
    project.write(path, text.replace(old, new));
}

/// Each as `function file:line`.
fn places(summary: &Value) -> Vec<String> {
    let place = |suspect: &Value| {
        format!("{} {}:{}", suspect["function"].as_str().unwrap(), suspect["file"].as_str().unwrap(), suspect["line"])
    };
    summary["suspects"].as_array().into_iter().flatten().map(place).collect()
}
