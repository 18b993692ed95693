//! Places in the project's code, for adapters that have only a runner's output.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::stack::{self, Frame, Syntax};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Location, Test, key};

const MAX_SOURCE_BYTES: u32 = 1 << 20;
const MAX_CODE_CHARS: usize = 300;
const MAX_LOOKUPS: usize = 200;

/// Reads `file:line` or `file:line:column`.
pub fn location(text: &str) -> Option<Location> {
    stack::place(text).map(Location::from)
}

/// Gives failed tests the attr `code`, where their file can be read.
pub fn add_code(tests: &mut [Test]) {
    for test in tests.iter_mut().filter(|test| !test.message.is_empty()).take(MAX_LOOKUPS) {
        if let Some(code) = test.location.as_ref().and_then(code_at) {
            test.attrs.add(key::CODE, code);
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
        .partition(|line| matches!(stack::syntax(line), Some(Syntax::V8 | Syntax::Vitest)));
    Test {
        message: message.join("\n").trim().to_owned(),
        location: frames.iter().filter_map(|line| stack::frame(line)).find(Frame::is_user).map(Location::from),
        stack: frames
            .iter()
            .map(|frame| format!("    {}", frame.replacen('❯', "at", 1)))
            .collect::<Vec<_>>()
            .join("\n"),
        ..Test::new(name, outcome::FAILED)
    }
}
