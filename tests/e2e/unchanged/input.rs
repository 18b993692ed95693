//! The command's standard input.

use crate::support::{BINARY, Project, Terminal, assert_shows};
use serde_json::json;
use std::fs;
use std::process::Stdio;

#[track_caller]
fn check(script: &str, expected: &str) {
    let project = Project::new();
    project.write("lines", "a\nb\nc\n");
    project.bare(&script.replace("RUN", &format!("'{BINARY}' run --")));
    assert_eq!(fs::read_to_string(project.path("found")).unwrap(), expected);
}

#[test]
fn piped_or_redirected_input_reaches_the_command() {
    check("seq 100000 | RUN 'wc -l >found'", "100000\n");
    check("RUN 'test -f /dev/stdin && cat >found' <lines", "a\nb\nc\n");
    check("RUN 'cat >found' <&-", "");
}

#[test]
fn what_the_command_does_not_read_is_left_for_the_next() {
    check("cat lines | while read -r line; do RUN \"echo $line >>found\"; done", "a\nb\nc\n");
    check("cat lines | { RUN 'read -r first'; cat >found; }", "b\nc\n");
}

#[test]
fn a_pipe_that_never_closes_does_not_hold_the_run() {
    let project = Project::new();
    let mut glassbox =
        project.command(&["run", "--", "true"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let _open = glassbox.stdin.take();
    assert!(glassbox.wait().unwrap().success());
}

#[test]
fn at_a_terminal_the_command_does_not_wait_for_an_answer() {
    let project = Project::new();
    Terminal::run(project.command(&["run", "--json", "--", "cat"])).expect("\"OK\"");
}

#[test]
#[ignore = "needs Node"]
fn a_command_never_reads_the_requests_of_the_mcp_server() {
    let project = Project::new();
    let line = "echo Error: input is $(readlink /proc/self/fd/0); exit 1";
    let reply = project.mcp(&[]).call("run_test_and_get_summary", json!({"entry_command": line}));
    assert_shows(&reply, &["input is /dev/null"]);
}
