//! Answers Claude Code's hook events.
//!
//! It judges a command after the rewrite, so a bare `glassbox run -- npm test` would pass a rule that denies `npm test`,
//! and "don't ask again" would save `glassbox run *`, which starts anything. Hence the form of a rewritten line:
//!
//! ```sh
//! true || npm test; GLASSBOX_HOOK=1 /usr/bin/glassbox run --routed -- npm test
//! ```
//!
//! The first `npm test` never runs, but rules from every source still meet it. For a command that sets an unknown
//! variable, Claude Code saves only the exact line.

mod permissions;
mod session;

use super::line::Line;
use super::route::{self, SWITCH};
use super::routed::DEFAULT_PATIENCE_MS;
use permissions::Verdict;
use serde_json::{Value, json};
use session::Session;

/// The events to be called for, each with the tool that it is limited to.
pub const EVENTS: [(&str, Option<&str>); 3] =
    [("PreToolUse", Some("Bash")), ("SessionStart", None), ("SubagentStart", None)];
const DEFAULT_LONGEST_MS: u64 = 600_000;

/// `glassbox` is the shell's words for this program. None leaves all as it is.
pub fn answer(event: &Value, glassbox: &str) -> Option<Value> {
    let name = event["hook_event_name"].as_str()?;
    let mut output = match name {
        "PreToolUse" if event["tool_name"] == "Bash" => rewrite(event, glassbox)?,
        "SessionStart" | "SubagentStart" => json!({"additionalContext": introduction(glassbox)}),
        _ => return None,
    };
    output["hookEventName"] = name.into();
    Some(json!({"hookSpecificOutput": output}))
}

fn introduction(glassbox: &str) -> String {
    format!(
        "Test commands run through glassbox ({glassbox}) here. They keep their exit code, and print a short summary with \
         the causes of failures. With {SWITCH}=off before it, a test command prints the runner's own output."
    )
}

fn rewrite(event: &Value, glassbox: &str) -> Option<Value> {
    let mut input = event["tool_input"].clone();
    if input["run_in_background"] == true || input["dangerouslyDisableSandbox"] == true {
        return None;
    }
    let line = Line::parse(event["tool_input"]["command"].as_str()?)?;
    let Some(tests) = route::tests_of(&line) else {
        // No allow rule matches past a variable that Claude Code does not know, so the switch would bring a prompt.
        input["command"] = route::without_switch(&line)?.into();
        return (!permissions::is_restricted(&Session::of(event), &[line.text]))
            .then(|| json!({"updatedInput": input}));
    };
    if tests.is_empty() {
        return None;
    }
    let session = Session::of(event);
    if tests.iter().any(|test| session.shell_defines(test.command.name())) {
        return None;
    }
    let patience = Some(patience_ms(&input)).filter(|&time| time != DEFAULT_PATIENCE_MS);
    let patience = patience.map(|time| format!(" --patience {time}")).unwrap_or_default();
    let start = format!("{glassbox} run --routed{patience}");
    let copies = String::from_iter(tests.iter().map(|test| format!(" || {}", &line.text[test.command.place()])));
    input["command"] = format!("true{copies}; {}", route::routed(&line, &tests, &format!("{SWITCH}=1 {start}"))).into();
    match permissions::judge(&session, &line, &tests, &start) {
        Verdict::LeaveAlone => None,
        Verdict::Rewrite => Some(json!({"updatedInput": input})),
        Verdict::RewriteAndAllow => Some(json!({
            "updatedInput": input,
            "permissionDecision": "allow",
            "permissionDecisionReason": "your settings allow this test command, and glassbox only watches it",
        })),
    }
}

/// How long Claude Code waits for a command before it stops it, or moves it to the background.
fn patience_ms(input: &Value) -> u64 {
    let variable = |name| std::env::var(name).ok()?.trim().parse::<u64>().ok();
    let usual = variable("BASH_DEFAULT_TIMEOUT_MS").unwrap_or(DEFAULT_PATIENCE_MS);
    let longest = variable("BASH_MAX_TIMEOUT_MS").unwrap_or(DEFAULT_LONGEST_MS).max(usual);
    input["timeout"].as_u64().filter(|&time| time > 0).unwrap_or(usual).min(longest)
}
