//! `glassbox hook install` and `uninstall`.

use super::{event, project, with_input};
use crate::support::Project;
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;

const SETTINGS: &str = ".claude/settings.json";
const THEIRS: &str = r#"{
  // Ours, and not to be lost.
  "permissions": {"deny": ["Bash(rm *)"]},
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "./guard.sh"}]}
    ],
    "Stop": []
  }
}
"#;

/// Runs the installed hook as Claude Code does, for `npm test`.
fn call(project: &Project, file: &str) -> (Option<i32>, String) {
    let settings: Value = serde_json::from_slice(&fs::read(project.path(file)).unwrap()).unwrap();
    let group = &settings["hooks"]["PreToolUse"][0];
    assert_eq!([&group["matcher"], &group["hooks"][0]["type"]], ["Bash", "command"]);
    assert_eq!(Vec::from_iter(settings.as_object().unwrap().keys()), ["hooks"], "no rule is added");
    let mut shell = project.program("sh");
    shell.args(["-c", group["hooks"][0]["command"].as_str().unwrap()]);
    let output = with_input(shell, event(project, "npm test").to_string().as_bytes());
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn check_round_trip(client: &str, file: &str, contents: &[u8]) -> Vec<u8> {
    let project = project();
    project.write(file, contents);
    assert!(project.succeeds(&["hook", "install", client]).contains(file));
    let installed = fs::read(project.path(file)).unwrap();
    assert!(project.succeeds(&["hook", "install", client]).contains("already"));
    assert!(project.succeeds(&["hook", "uninstall", client]).contains("removed"));
    assert_eq!(fs::read(project.path(file)).unwrap().escape_ascii().to_string(), contents.escape_ascii().to_string());
    assert!(project.succeeds(&["hook", "uninstall", client]).contains("has no"));
    installed
}

#[test]
fn the_installed_hook_rewrites_and_leaves_nothing_when_it_is_removed() {
    let project = project();
    for (flags, file) in [(&[][..], SETTINGS), (&["--user"], "../home/.claude/settings.json")] {
        project.succeeds(&[&["hook", "install", "claude-code", "--base-dir", "my runs"], flags].concat());
        let (code, answer) = call(&project, file);
        assert!(code == Some(0) && answer.contains("/my runs' run --routed -- npm test"), "{answer}");
        project.succeeds(&[&["hook", "uninstall", "claude-code"], flags].concat());
        assert!(!project.path(file).exists());
    }
}

#[test]
fn a_glassbox_that_is_gone_or_lacks_the_hook_blocks_nothing() {
    let project = project();
    project.succeeds(&["hook", "install", "claude", "--command", "/gone/glassbox"]);
    assert_eq!(call(&project, SETTINGS), (Some(0), String::new()));
    project.refuses(&["hook", "install", "claude"], &[SETTINGS, "--force"]);
    project.succeeds(&["hook", "install", "claude", "--force", "--command", "sh -c 'echo unknown >&2; exit 2'"]);
    assert_eq!(call(&project, SETTINGS), (Some(0), String::new()));
    assert!(!fs::read_to_string(project.path(SETTINGS)).unwrap().contains("gone"));
}

#[test]
fn other_hooks_and_settings_stay_as_they_were_typed() {
    for contents in [THEIRS, &format!("\u{feff}{}", THEIRS.replace('\n', "\r\n")), "{\n\t\"model\": \"opus\"\n}"] {
        let installed = String::from_utf8(check_round_trip("claude-code", SETTINGS, contents.as_bytes())).unwrap();
        assert_eq!(installed.matches("hook answer claude-code").count(), 3, "{installed}");
    }
    let project = project();
    let entries = [json!({"command": "./guard.sh"}), json!({"command": "glassbox hook answer claude-code"})];
    project.write(SETTINGS, json!({"hooks": {"PreToolUse": [{"hooks": entries}]}}).to_string());
    project.succeeds(&["hook", "uninstall", "claude-code"]);
    let left: Value = serde_json::from_slice(&fs::read(project.path(SETTINGS)).unwrap()).unwrap();
    assert_eq!(left, json!({"hooks": {"PreToolUse": [{"hooks": entries[..1]}]}}));
}

#[test]
fn the_command_stays_as_typed_and_a_hook_that_cannot_run_is_named() {
    let project = project().with_env("FOLDER", env!("CARGO_BIN_EXE_glassbox").trim_end_matches("/glassbox"));
    project.succeeds(&["hook", "install", "claude", "--command", r#"UNUSED=1 "$FOLDER"/glassbox"#]);
    assert!(call(&project, SETTINGS).1.contains("run --routed -- npm test"));
    let output = project.write(SETTINGS, r#"{"disableAllHooks": true}"#).glassbox(&["hook", "install", "claude"]);
    assert!(String::from_utf8(output.stderr).unwrap().contains("disableAllHooks"));
}

#[test]
fn what_the_user_has_added_to_the_hook_or_the_note_is_not_removed() {
    let project = project();
    for (client, file, ours, theirs) in [
        ("claude", SETTINGS, r#""command": ""#, "./guard.sh && "),
        ("claude", SETTINGS, "|| true", "; ./log.sh"),
        ("codex", "AGENTS.md", "own output.\n", "Never test against production.\n"),
    ] {
        project.succeeds(&["hook", "install", client, "--force"]);
        let changed = fs::read_to_string(project.path(file)).unwrap().replacen(ours, &format!("{ours}{theirs}"), 1);
        project.write(file, &changed).refuses(&["hook", "uninstall", client], &[file, "by hand"]);
        assert_eq!(fs::read_to_string(project.path(file)).unwrap(), changed);
    }
    check_round_trip("codex", "AGENTS.md", b"Keep out of `<!-- glassbox:start -->` to `<!-- glassbox:end -->`.\n");
}

#[test]
#[ignore = "needs Python, and a file system with ACLs"]
fn hard_links_an_acl_and_the_umask_hold() {
    let project = project().with_python();
    let install = format!("umask 077; {} hook install gemini", env!("CARGO_BIN_EXE_glassbox"));
    assert!(project.bare(&install).status.success());
    assert_eq!(fs::metadata(project.path("GEMINI.md")).unwrap().permissions().mode() & 0o777, 0o600);

    fs::hard_link(project.write("CLAUDE.md", "").path("CLAUDE.md"), project.path("AGENTS.md")).unwrap();
    for (action, has_note) in [("install", true), ("uninstall", false)] {
        project.succeeds(&["hook", action, "codex"]);
        assert_eq!(fs::read_to_string(project.path("CLAUDE.md")).unwrap().contains("glassbox"), has_note);
    }

    // The owner and user 65534 may read and write, and the group nothing.
    let acl = "0200000001000600ffffffff02000600feff000004000000ffffffff10000600ffffffff20000000ffffffff";
    let python = |call: &str| project.bare(&format!("python -c \"import os; print({call})\"")).stdout;
    let attribute = format!("'{SETTINGS}', 'system.posix_acl_access'");
    project.write(SETTINGS, "{}");
    python(&format!("os.setxattr({attribute}, bytes.fromhex('{acl}'))"));
    project.succeeds(&["hook", "install", "claude"]);
    assert_eq!(String::from_utf8(python(&format!("os.getxattr({attribute}).hex()"))).unwrap().trim(), acl);
}

#[test]
fn a_file_that_is_not_understood_is_left_alone() {
    let project = project();
    for (client, file, contents, problem) in [
        ("claude-code", SETTINGS, "{\"hooks\": ", "line 1"),
        ("claude-code", SETTINGS, r#"{"hooks": {"PreToolUse": {}}}"#, "not a list"),
        ("claude-code", SETTINGS, r#"{"hooks": {}, "hooks": {}}"#, "twice"),
        ("codex", "AGENTS.md", "<!-- glassbox:start -->\nOur rules", "glassbox:end"),
    ] {
        project.write(file, contents).refuses(&["hook", "install", client], &[file, problem, "nothing was changed"]);
        assert_eq!(fs::read_to_string(project.path(file)).unwrap(), contents);
    }
}

#[test]
fn the_other_clients_get_a_note_and_the_rest_of_the_file_is_untouched() {
    let wide = Vec::from_iter("\u{feff}# Rules\r\n".encode_utf16().flat_map(u16::to_le_bytes));
    for contents in
        [&b"# Rules\n\nBe brief.\n"[..], b"no line end", b"\xef\xbb\xbfa\r\nb\n\n\n", b"caf\xe9\r\n", b"\n", &wide]
    {
        let mut installed = check_round_trip("cursor", "AGENTS.md", contents);
        assert!(installed.starts_with(contents));
        installed.retain(|&byte| byte != 0);
        assert!(String::from_utf8_lossy(&installed).contains("glassbox run -- npm test"));
    }
    let project = project();
    for (args, file) in
        [(&["vscode"][..], "AGENTS.md"), (&["gemini"], "GEMINI.md"), (&["codex", "--user"], "../home/.codex/AGENTS.md")]
    {
        project.succeeds(&[&["hook", "install"], args].concat());
        project.write(file, fs::read_to_string(project.path(file)).unwrap() + "Added later.\n");
        project.succeeds(&[&["hook", "uninstall"], args].concat());
        assert_eq!(fs::read_to_string(project.path(file)).unwrap(), "Added later.\n");
    }
    project.refuses(&["hook", "install", "cursor", "--user"], &["--user"]);
}
