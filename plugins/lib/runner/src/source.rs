//! Places in the project's code, for adapters that have only a runner's output.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::{AttrsExt, Location, Test};

const MAX_SOURCE_BYTES: u32 = 1 << 20;
const MAX_CODE_CHARS: usize = 300;
const MAX_LOOKUPS: usize = 200;

/// Reads `file:line` or `file:line:column`.
pub fn location(text: &str) -> Option<Location> {
    let (rest, last) = text.rsplit_once(':')?;
    let last = last.parse().ok()?;
    Some(match rest.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?))) {
        Some((file, line)) => Location { file: file.to_owned(), line, column: last },
        None => Location { file: rest.to_owned(), line: last, column: 0 },
    })
}

/// Gives failed tests the attr `code`, where their file can be read.
pub fn add_code(tests: &mut [Test]) {
    for test in tests.iter_mut().filter(|test| !test.message.is_empty()).take(MAX_LOOKUPS) {
        if let Some(code) = test.location.as_ref().and_then(code_at) {
            test.attrs.add("code", code);
        }
    }
}

fn code_at(location: &Location) -> Option<String> {
    let bytes = files::read(Root::Project, &location.file, 0, MAX_SOURCE_BYTES).ok()?;
    let line = bytes.split(|&byte| byte == b'\n').nth((location.line as usize).checked_sub(1)?)?;
    Some(String::from_utf8_lossy(line).trim().chars().take(MAX_CODE_CHARS).collect())
}

/// A failed test from printed text: a message, then V8's frames, perhaps around a code frame.
pub fn failed_js_test(name: &str, printed: &str) -> Test {
    let is_code =
        |line: &str| line.split_once('|').is_some_and(|(gutter, _)| gutter.chars().all(|c| "> 0123456789".contains(c)));
    let (frames, message): (Vec<_>, Vec<_>) = printed
        .lines()
        .map(str::trim)
        .filter(|line| !is_code(line))
        .partition(|line| line.starts_with("at ") || line.starts_with("❯ "));
    let place = |frame: &&str| location(frame.trim_end_matches(')').rsplit([' ', '(']).next()?);
    Test {
        message: message.join("\n").trim().to_owned(),
        location: frames
            .iter()
            .filter(|frame| !frame.contains("node_modules") && !frame.contains("node:"))
            .find_map(place),
        stack: frames
            .iter()
            .map(|frame| format!("    {}", frame.replacen('❯', "at", 1)))
            .collect::<Vec<_>>()
            .join("\n"),
        ..Test::new(name, "failed")
    }
}
