//! Puts the signs together: a line's tag, its opening, its ending, its form and its cues.

use crate::Kind::{self, *};
use crate::{cues, openings, shapes};

/// Tags that a tool puts before every line of a message, with the least that they make of it.
const TAGS: &[(&str, Kind)] = &[
    ("##[error]", Error),
    ("##[warning]", Warning),
    ("[ERROR]", Error),
    ("[error]", Error),
    ("[WARNING]", Warning),
    ("[INFO]", Decoration),
    ("[info]", Decoration),
    ("npm error", Error),
    ("npm ERR!", Error),
    ("npm warn", Warning),
];

const PASSED_ENDINGS: &[&str] = &[
    " ok",
    " OK",
    " PASSED",
    " SKIPPED",
    " ignored",
    " passed",
    ".Passed",
    "Skipped",
    " expected failure",
    " SUCCESS",
];

/// What a line is. It has no time stamp or colours.
pub fn classify(line: &str) -> Kind {
    let line = shapes::without_label(line);
    let text = line.trim_ascii();
    let tag = text.starts_with(['#', '[', 'n']).then(|| TAGS.iter().find(|(tag, _)| text.starts_with(tag))).flatten();
    let Some(&(tag, least)) = tag else {
        return if shapes::is_code_frame(line) { quoted(text) } else { untagged(text) };
    };
    match (untagged(text[tag.len()..].trim_ascii_start()), least) {
        (kind @ (Decoration | Advice | LibraryFrame), _) => kind,
        (Summary | Exit, Error) if tag != "##[error]" => Summary,
        (_, Warning) => Warning,
        (kind, _) => kind.max(least),
    }
}

/// Words in quoted source mean nothing. BuildKit marks the instruction that failed.
fn quoted(text: &str) -> Kind {
    match text {
        _ if shapes::is_decoration(text) => Decoration,
        _ if text.contains("| >>> ") => Error,
        _ => Plain,
    }
}

fn untagged(text: &str) -> Kind {
    if shapes::is_decoration(text) {
        return Decoration;
    }
    let opening = openings::kind(text);
    match opening {
        // `Checking formatting... FAILED`, `✖ 3 problems`: the rest of the line may know better.
        Some(Progress) if text.ends_with("FAILED") => return FailedTest,
        Some(Command) if is_added_package(text) => return Progress,
        Some(FailedTest) if !text.is_ascii() && cues::kind(text) == Summary => return Summary,
        Some(kind) => return kind,
        None => {}
    }
    if let Some(kind) = shapes::frame(text) {
        return kind;
    }
    if is_failure_heading(text) {
        return FailedTest;
    }
    if text.ends_with("%]") && [" PASSED", " SKIPPED", " XFAIL"].iter().any(|verdict| text.contains(verdict)) {
        return Passed;
    }
    let kind = cues::kind(text);
    if kind < Summary && (is_passed(text) || kind == Mention && text.contains('✓')) {
        return Passed;
    }
    match (kind, shapes::located(text)) {
        (Error, None) if shapes::is_logged(text) => LoggedError,
        (Plain | Mention, Some((2.., message))) if !message.is_empty() && !is_note(message) => Error,
        (Plain | Mention, None) if shapes::starts_with_rule_code(text) => Error,
        (Plain | Mention, None) if shapes::ends_with_place(text) => Error,
        (Plain, Some(_)) => shapes::ownership(text),
        (Plain | Mention, None) if text.starts_with("> Task :") || shapes::is_row_of_dots(text) => Progress,
        (Mention | Error, None) if shapes::is_test_id(text) => Progress,
        (Plain, None) if text.starts_with("The command \"") => Command,
        _ => kind,
    }
}

/// A package manager's `+ left-pad 1.3.0`, which a shell's trace resembles.
fn is_added_package(text: &str) -> bool {
    let version = text.rsplit([' ', '=', '@']).next().unwrap_or(text);
    text.starts_with("+ ")
        && text.matches(' ').count() <= 2
        && version.starts_with(|c: char| c.is_ascii_digit())
        && version.contains('.')
}

fn is_note(message: &str) -> bool {
    ["note", "remark", "info", "help", "required ", "In ", "in "].iter().any(|word| message.starts_with(word))
}

fn is_passed(text: &str) -> bool {
    text.ends_with(['k', 'K', 'D', 'd', 'e', 'S']) && PASSED_ENDINGS.iter().any(|e| text.ends_with(e))
}

/// `___ test_total ___`, `---- adds_tax stdout ----`, `1) Cart adds tax`.
fn is_failure_heading(text: &str) -> bool {
    match text.as_bytes()[0] {
        b'_' => {
            text.ends_with('_')
                && text.trim_matches('_').starts_with(' ')
                && !text.contains(" summary ")
                && !text.contains(" coverage: ")
        }
        b'-' => text.starts_with("---- ") && text.ends_with(" stdout ----"),
        b'1'..=b'9' => text.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(") "),
        _ => false,
    }
}

#[cfg(test)]
mod tests;
