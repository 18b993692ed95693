//! Which lines are rewritten, and into what.

use super::{answer, event, project, rewritten, start, with_input};
use regex::Regex;
use serde_json::{Value, json};

fn rows(table: &str) -> impl Iterator<Item = String> {
    table.lines().filter(|row| !row.is_empty() && !row.starts_with('#')).map(|row| row.replace('⏎', "\n"))
}

#[test]
fn plain_test_commands_are_rewritten_and_the_rest_of_their_line_is_kept() {
    let project = project();
    let (mark, copies) = (Regex::new(r"@([^s])").unwrap(), Regex::new(r"^true \|\| [^;]+; ").unwrap());
    let inserted = Regex::new(&format!("{}.*? -- ", regex::escape(&start()))).unwrap();
    let is_wrong = |row: &String| {
        let new = rewritten(&project, &mark.replace_all(row, "$1")).unwrap_or_default();
        inserted.replace_all(&copies.replace(&new, ""), "@") != *row || rewritten(&project, &new).is_some()
    };
    assert_eq!(Vec::from_iter(rows(include_str!("rewritten.txt")).filter(is_wrong)), [""; 0]);
}

#[test]
fn other_lines_are_left_alone() {
    let project = project();
    let is_changed = |row: &String| !answer(&project, &event(&project, row)).is_null();
    assert_eq!(Vec::from_iter(rows(include_str!("left_alone.txt")).filter(is_changed)), [""; 0]);
}

#[test]
fn the_answer_keeps_the_other_fields_and_decides_nothing() {
    let project = project();
    let mut event = event(&project, "cd web && CI=1 npm test 2>&1 | tail -20");
    event["tool_input"]["timeout"] = 300_000.into();
    let line = format!(
        "true || CI=1 npm test; cd web && {} --patience 300000 --lines 20 --moved -- CI=1 npm test 2>&1 | tail -20",
        start()
    );
    let input = json!({"command": line, "description": "Run the tests", "timeout": 300_000});
    assert_eq!(answer(&project, &event), json!({"hookEventName": "PreToolUse", "updatedInput": input}));
    assert!(!project.base_dir().exists(), "the hook opens no store");

    event["tool_input"]["run_in_background"] = true.into();
    assert_eq!(answer(&project, &event), Value::Null);
}

#[test]
fn the_switch_that_the_agent_is_told_of_gives_the_bare_command() {
    let project = project();
    for name in ["SessionStart", "SubagentStart"] {
        let told = answer(&project, &json!({"hook_event_name": name, "source": "startup"}));
        assert!(told["additionalContext"].as_str().unwrap().contains("GLASSBOX_HOOK=off"));
    }
    assert_eq!(rewritten(&project, "cd a && GLASSBOX_HOOK=off CI=1 npm test").unwrap(), "cd a && CI=1 npm test");
    let project = project.with_env("GLASSBOX_HOOK", "off");
    assert_eq!(rewritten(&project, "npm test"), None);
}

#[test]
fn an_alias_or_a_function_of_the_users_shell_is_left_to_it() {
    let project = project();
    let script =
        "alias -- python='python3'\neval $'pytest () \\n{ \\n    docker compose run api pytest\\n}'\nnpx () {\n}\n";
    project.write("../home/.claude/shell-snapshots/snapshot-bash-1.sh", script);
    let is_rewritten =
        ["python -m pytest", "pytest", "npx jest", "npm test"].map(|line| rewritten(&project, line).is_some());
    assert_eq!(is_rewritten, [false, false, false, true]);
}

#[test]
fn bad_input_gets_no_answer_and_no_error() {
    let project = project();
    let with = |field: &str, value: Value| {
        let mut event = event(&project, "npm test");
        event[field] = value;
        event.to_string().into_bytes()
    };
    let long = |line: String| with("tool_input", json!({"command": line}));
    for input in [
        Vec::new(),
        b"\xff\x00{".to_vec(),
        b"[1]".to_vec(),
        with("tool_name", "Shell".into()),
        with("hook_event_name", "PostToolUse".into()),
        with("tool_input", json!({"command": 7})),
        with("tool_input", "npm test".into()),
        long("npm test\r".to_owned()),
        long(format!("npm test {}", "x".repeat(2 << 20))),
        long(format!("{}ls{}", "( ".repeat(2_400), " )".repeat(2_400))),
        long(format!("{}ls", "env -a ".repeat(1_400))),
    ] {
        let output = with_input(project.command(&["hook", "answer", "claude-code"]), &input);
        assert_eq!((output.status.code(), &output.stdout[..], &output.stderr[..]), (Some(0), &[][..], &[][..]));
    }
}
