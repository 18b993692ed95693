//! `glassbox hook`, called as Claude Code calls it.

mod commands;
mod install;
mod permissions;
mod shell;

use crate::support::{BINARY, Project};
use serde_json::{Value, json};
use std::io::Write;
use std::process::{Command, Output, Stdio};

/// A project whose user has a home folder of their own, and is in no session of Claude Code.
fn project() -> Project {
    let project = Project::new();
    let (dir, home) = (project.dir().display().to_string(), project.home().display().to_string());
    std::fs::create_dir_all(project.home().join(".claude")).unwrap();
    let unset = ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_PID", "CODEX_HOME", "GLASSBOX_HOOK"];
    let project =
        unset.iter().chain(&["BASH_DEFAULT_TIMEOUT_MS"]).fold(project, |project, name| project.with_env(name, ""));
    project.with_env("HOME", &home).with_env("CLAUDE_PROJECT_DIR", &dir)
}

/// The event before a shell command.
fn event(project: &Project, line: &str) -> Value {
    json!({
        "session_id": "4f1c", "transcript_path": project.home().join("4f1c.jsonl"), "cwd": project.dir(),
        "permission_mode": "default", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_use_id": "toolu_1",
        "tool_input": {"command": line, "description": "Run the tests"},
    })
}

fn with_input(mut command: Command, input: &[u8]) -> Output {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// Its `hookSpecificOutput`; null if it prints nothing.
#[track_caller]
fn answer(project: &Project, event: &Value) -> Value {
    let output = with_input(project.command(&["hook", "answer", "claude-code"]), event.to_string().as_bytes());
    assert!(output.status.success() && output.stderr.is_empty(), "{event}: {output:?}");
    if output.stdout.is_empty() {
        return Value::Null;
    }
    let answer = serde_json::from_slice::<Value>(&output.stdout).unwrap()["hookSpecificOutput"].take();
    assert_eq!(answer["hookEventName"], event["hook_event_name"]);
    answer
}

#[track_caller]
fn rewritten(project: &Project, line: &str) -> Option<String> {
    answer(project, &event(project, line))["updatedInput"]["command"].as_str().map(String::from)
}

/// What a rewrite puts before a test command, up to its further flags.
fn start() -> String {
    format!("GLASSBOX_HOOK=1 {} run --routed", shlex::try_quote(BINARY).unwrap())
}
