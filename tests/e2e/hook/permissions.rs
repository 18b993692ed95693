//! What Claude Code would have denied or asked about, it still does; and what it would have allowed brings no prompt.

use super::{answer, event, project};
use crate::support::Project;
use serde_json::{Value, json};

#[derive(Debug, PartialEq)]
enum Outcome {
    LeftAlone,
    Rewritten,
    Allowed,
}
use Outcome::{Allowed, LeftAlone, Rewritten};

const USERS: &str = "../home/.claude/settings.json";

#[track_caller]
fn outcome(project: &Project, mode: &str, line: &str) -> Outcome {
    let mut event = event(project, line);
    event["permission_mode"] = mode.into();
    match answer(project, &event) {
        Value::Null => LeftAlone,
        answer if answer["permissionDecision"] == "allow" => Allowed,
        answer if answer.get("permissionDecision").is_none() => Rewritten,
        answer => panic!("{answer}"),
    }
}

fn with_rules(file: &str, permissions: Value) -> Project {
    let project = project();
    project.write(file, json!({"permissions": permissions}).to_string()).write("web/package.json", "{}");
    project
}

#[test]
fn only_a_line_that_the_rules_cover_whole_is_allowed() {
    let project = with_rules(USERS, json!({"allow": ["Bash(npm test:*)", "Bash(pytest)", "Bash(go test *)", "Read"]}));
    std::os::unix::fs::symlink(project.home(), project.path("link")).unwrap();
    for (line, expected) in [
        ("npm test", Allowed),
        ("npm test -- -t 'adds up'", Allowed),
        ("cd web && CI=1 timeout 60 npm test 2>&1 | tail -20 || true", Allowed),
        ("pytest && go test", Allowed),
        // No rule covers these, so they are asked about as before.
        ("pytest -x", Rewritten),
        ("npm run test", Rewritten),
        ("./npm test", Rewritten),
        // The rest of these is for Claude Code to judge.
        ("npm test && rm -rf web", LeftAlone),
        ("npm test; pytest -x", LeftAlone),
        ("npm test\nrm -rf web", LeftAlone),
        ("npm test; echo a > web/package.json", LeftAlone),
        ("npm test; > web/package.json", LeftAlone),
        ("> web/package.json; npm test", LeftAlone),
        ("npm test; cat secret", LeftAlone),
        ("npm test; for f in *; do rm $f; done", LeftAlone),
        ("export NODE_OPTIONS=-r./x; npm test", LeftAlone),
        ("NODE_OPTIONS=-r./x npm test", LeftAlone),
        ("npm test $MORE", LeftAlone),
        ("npm test =ls", LeftAlone),
        ("npm test /pr'oc'/1/status", LeftAlone),
        ("(npm test)", LeftAlone),
        ("cd .. && npm test", LeftAlone),
        ("cd link && npm test", LeftAlone),
        ("cd web && cd web && npm test", LeftAlone),
    ] {
        assert_eq!(outcome(&project, "default", line), expected, "{line}");
    }
}

#[test]
fn a_rule_that_denies_or_asks_meets_the_bare_command() {
    for (file, list, rule) in [
        (USERS, "deny", "Bash(npm *)"),
        (".claude/settings.json", "deny", "Bash(* test*)"),
        (".claude/settings.local.json", "ask", "Bash(npm test:*)"),
        (".claude/settings.json", "ask", "Bash"),
        ("../home/.claude/remote-settings.json", "deny", "Bash(*glassbox *)"),
    ] {
        let project = with_rules(file, json!({"allow": ["Bash(npm test:*)"], list: [rule]}));
        for mode in ["default", "bypassPermissions"] {
            assert_eq!(outcome(&project, mode, "cd web && A=1 timeout 9 npm test"), LeftAlone, "{rule} in {file}");
        }
    }
    let project = project();
    project.write(USERS, json!({"sandbox": {"excludedCommands": ["pytest"]}}).to_string());
    assert_eq!(["pytest -x", "npm test"].map(|line| outcome(&project, "default", line)), [LeftAlone, Rewritten]);
}

#[test]
fn each_mode_keeps_its_meaning() {
    let project = with_rules(USERS, json!({"allow": ["Bash(npm test)"]}));
    for (mode, expected) in [
        ("acceptEdits", [Allowed, Rewritten]),
        ("dontAsk", [Allowed, LeftAlone]),
        ("auto", [Rewritten, Rewritten]),
        ("bypassPermissions", [Rewritten, Rewritten]),
        ("plan", [LeftAlone, LeftAlone]),
        ("unheardOf", [LeftAlone, LeftAlone]),
    ] {
        assert_eq!(["npm test", "pytest"].map(|line| outcome(&project, mode, line)), expected, "{mode}");
    }
    let unattended = project.with_env("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert_eq!(["npm test", "pytest"].map(|line| outcome(&unattended, "default", line)), [Allowed, LeftAlone]);
}

#[test]
fn a_projects_rules_count_once_it_is_trusted_and_unless_a_policy_turns_them_off() {
    let project = with_rules(".claude/settings.json", json!({"allow": ["Bash(npm test)"]}));
    assert_eq!(outcome(&project, "default", "npm test"), LeftAlone);
    let state = json!({"projects": {project.dir().to_str().unwrap(): {"hasTrustDialogAccepted": true}}});
    project.write("../home/.claude.json", state.to_string());
    assert_eq!(outcome(&project, "default", "npm test"), Allowed);
    project.write("../home/.claude/remote-settings.json", r#"{"allowManagedPermissionRulesOnly": true}"#);
    assert_eq!(outcome(&project, "default", "npm test"), LeftAlone);
}

#[test]
fn flags_that_change_the_rules_are_seen() {
    for (flags, expected) in [
        (["--setting-sources", "user,project,local"], [Allowed, Rewritten]),
        (["--setting-sources", "project"], [LeftAlone, Rewritten]),
        (["--allowedTools", "Bash(pytest)"], [Allowed, LeftAlone]),
    ] {
        let project = with_rules(USERS, json!({"allow": ["Bash(npm test)"]}));
        // It stands for the client, and lives until its input is closed.
        let mut client = project.program("sh");
        let client = client.args(["-c", "read line; :", "claude"]).args(flags).stdin(std::process::Stdio::piped());
        let mut client = client.spawn().unwrap();
        let project = project.with_env("CLAUDE_PID", &client.id().to_string());
        assert_eq!(["npm test", "pytest"].map(|line| outcome(&project, "default", line)), expected, "{flags:?}");
        client.wait().unwrap();
    }
}
