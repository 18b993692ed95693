//! Decides whether a line can be rewritten without changing what Claude Code permits.
//!
//! Invariant (never wider): the hook allows only a line that Claude Code's own allow rules cover, and reads these more
//! narrowly than it does. In doubt the line is left alone, which is always as before.

use super::super::line::{Command, Line, Word, texts};
use super::super::route::Test;
use super::super::test_commands::is_like;
use super::session::{Session, Source};
use serde_json::Value;

/// Some of the variables that an allow rule matches past.
#[rustfmt::skip]
const HARMLESS_VARIABLES: [&str; 10] = [
    "CGO_ENABLED", "CI", "FORCE_COLOR", "NODE_ENV", "NO_COLOR", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED",
    "RUST_BACKTRACE", "RUST_LOG", "TZ",
];
/// What paths, options and the names of tests are written with.
const USUAL_SIGNS: &str = " -_./:=,@+*[]'\"()^$|";
const SUSPICIOUS: [&str; 10] = ["'-", "\"-", "''", "\"\"", "$(", "$[", "//", "/proc", "/dev/", "environ"];

pub enum Verdict {
    LeaveAlone,
    /// Claude Code judges the new line as it would have judged the old one.
    Rewrite,
    /// It would have allowed the old line, but would ask about the new one.
    RewriteAndAllow,
}

/// `start` is what is put before each test command.
pub fn judge(session: &Session, line: &Line<'_>, tests: &[Test<'_>], start: &str) -> Verdict {
    let mut forms = vec![line.text];
    forms.extend(tests.iter().flat_map(|test| [&line.text[test.command.place()], bare(line, test.command)]));
    if is_restricted(session, &[&forms[..], &[start]].concat()) {
        return Verdict::LeaveAlone;
    }
    let can_ask = match session.mode.as_str() {
        "bypassPermissions" | "auto" => return Verdict::Rewrite,
        "default" | "acceptEdits" => session.is_attended(),
        "dontAsk" => false,
        _ => return Verdict::LeaveAlone,
    };
    let allows = |source: &Source| Vec::from_iter(rules(&source.settings["permissions"]["allow"]));
    if !session.sources.iter().flat_map(allows).any(|rule| forms.iter().any(|form| covers(&rule, form))) {
        let would_ask = can_ask && !session.may_have_other_allow_rules();
        return if would_ask { Verdict::Rewrite } else { Verdict::LeaveAlone };
    }
    let honoured = Vec::from_iter(session.honoured_sources().flat_map(allows));
    let is_allowed = |(place, command): (usize, &Command<'_>)| {
        let is_test = tests.iter().any(|test| std::ptr::eq(test.command, command));
        let is_covered = is_test && honoured.iter().any(|rule| covers(rule, bare(line, command)));
        is_plain(command) && (is_covered || needs_no_rule(session, command, place == 0))
    };
    if honoured.iter().any(|rule| rule == "*") {
        Verdict::Rewrite
    } else if line.is_flat && line.commands.iter().enumerate().all(is_allowed) {
        Verdict::RewriteAndAllow
    } else {
        Verdict::LeaveAlone
    }
}

/// Whether a rule denies one of these commands, asks about it, or takes it out of the sandbox.
pub fn is_restricted(session: &Session, commands: &[&str]) -> bool {
    let with_any_end = |rule: &str| format!("{}*", rule.trim_end_matches([':', ' ', '*']));
    session.sources.iter().any(|Source { settings, .. }| {
        let unsandboxed = strings(&settings["sandbox"]["excludedCommands"]).map(with_any_end);
        let mut all =
            ["deny", "ask"].into_iter().flat_map(|list| rules(&settings["permissions"][list])).chain(unsandboxed);
        all.any(|rule| commands.iter().any(|command| covers(&rule, command)))
    })
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// The patterns of a list's rules about shell commands.
fn rules(list: &Value) -> impl Iterator<Item = String> {
    let pattern = |rule: &str| match rule {
        "Bash" => Some("*".to_owned()),
        _ => Some(rule.strip_prefix("Bash(")?.strip_suffix(')')?.to_owned()),
    };
    strings(list).filter_map(pattern)
}

fn covers(rule: &str, command: &str) -> bool {
    let first_words = rule.strip_suffix(":*").or(rule.strip_suffix(" *").filter(|start| !start.contains('*')));
    match first_words {
        Some(start) => command.strip_prefix(start).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')),
        None => is_like(rule, command),
    }
}

/// As rules see it: without its variables, and without `timeout` and its time.
fn bare<'a>(line: &Line<'a>, command: &Command<'_>) -> &'a str {
    let is_time = |word: &str| word.strip_suffix(['s', 'm', 'h']).unwrap_or(word).parse::<u32>().is_ok();
    let skipped = if matches!(texts(&command.words)[..], ["timeout", time, _, ..] if is_time(time)) { 2 } else { 0 };
    &line.text[command.words[skipped].place.start..command.place().end]
}

/// Whether it has nothing that makes Claude Code ask in spite of a rule, such as an expansion or a disguised option.
fn is_plain(command: &Command<'_>) -> bool {
    let is_usual = |word: &Word<'_>| {
        word.is_literal
            && word.typed.chars().all(|c| c.is_ascii_alphanumeric() || USUAL_SIGNS.contains(c))
            && !word.text.starts_with(['=', '['])
            && !SUSPICIOUS.iter().any(|mark| word.typed.contains(mark) || word.text.contains(mark))
    };
    let is_harmless = |word: &Word<'_>| {
        let is_simple = |value: &str| !value.is_empty() && value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        word.typed.split_once('=').is_some_and(|(name, value)| HARMLESS_VARIABLES.contains(&name) && is_simple(value))
    };
    command.variables.iter().all(is_harmless) && command.words.iter().all(is_usual)
}

fn needs_no_rule(session: &Session, command: &Command<'_>, is_first: bool) -> bool {
    let has_pattern = command.words.iter().any(|word| word.typed.contains(['*', '?', '[']));
    match texts(&command.words)[..] {
        _ if has_pattern || !command.variables.is_empty() || command.words[0].typed != command.name() => false,
        ["true"] | ["echo", ..] => true,
        ["cd", folder] => is_first && !folder.starts_with('-') && session.lies_in_project(folder),
        _ => command.is_pager,
    }
}
