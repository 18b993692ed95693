//! Reads a failed test's output: the panic with its place, a backtrace, and what came before.

use glassbox_sdk::{AttrsExt, Test, key, stack};
use runner::source;

pub fn describe(test: &mut Test, printed: &str) {
    let lines: Vec<_> = printed.lines().filter(|line| !line.contains("RUST_BACKTRACE=")).collect();
    // The first panic is the cause: a later one may only report that a thread failed.
    let start = lines.iter().position(|line| panic_place(line).is_some() || line.starts_with("Error: "));
    let (output, failure) = lines.split_at(start.unwrap_or(0));
    let backtrace = failure.iter().position(|line| line.eq_ignore_ascii_case("stack backtrace:"));
    let (message, frames) = failure.split_at(backtrace.unwrap_or(failure.len()));
    let place = message.first().and_then(|line| panic_place(line));
    test.message = message[usize::from(place.is_some())..].join("\n").trim().to_owned();

    let backtrace = frames.join("\n");
    let own_frames: Vec<(&str, &str)> = stack::frames(&backtrace)
        .filter(stack::Frame::is_user)
        .filter_map(|frame| Some((frame.function?, backtrace[frame.place].trim_start_matches("./"))))
        .collect();
    let harness_frame = format!("{}::{{{{closure}}}}", test.name);
    let frames =
        own_frames.iter().enumerate().filter(|(depth, (name, _))| *depth == 0 || !name.ends_with(&harness_frame));
    test.stack = frames
        .map(|(_, frame)| frame)
        .map(|(name, place)| format!("    at {name} ({place})"))
        .collect::<Vec<_>>()
        .join("\n");
    // A doc test is compiled from a temporary file, so the place in its name is the better one.
    if test.location.is_none() {
        let first_own = own_frames.first().map(|&(_, place)| place);
        test.location =
            place.filter(|place| !stack::is_library(place)).or(first_own).or(place).and_then(source::location);
    }
    let output = output.join("\n");
    if !output.trim().is_empty() {
        test.attrs.add(key::OUTPUT, output.trim());
    }
}

/// The thread's name and the place of `thread 'name' (7) panicked at src/lib.rs:3:5:`.
pub fn header(line: &str) -> Option<(&str, &str)> {
    let (thread, rest) = line.strip_prefix("thread '")?.split_once('\'')?;
    Some((thread, rest.split_once(" panicked at ")?.1.trim_end_matches(':')))
}

fn panic_place(line: &str) -> Option<&str> {
    Some(header(line)?.1)
}
