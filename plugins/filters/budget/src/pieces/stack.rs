//! Stack traces: every exception of a chain, and the user's own frames nearest to each throw.

use super::Line;
use crate::weights::*;
use glassbox_sdk::filter::Item;
use glassbox_sdk::stack::{self, Owner, Syntax};
use glassbox_sdk::{AttrsExt, key, kind, view};
use std::collections::BTreeSet;
use std::ops::Range;

/// A frame, with the line above it that names its function and those below that quote its source.
struct Frame {
    lines: Range<usize>,
    /// The line that names its place.
    place: usize,
    is_own: bool,
    is_innermost_last: bool,
}

pub fn weigh(lines: &mut [Line<'_>], item: &Item) {
    let frames = frames(lines);
    if frames.is_empty() {
        return;
    }
    let has_place = item.attrs.has(key::LOCATION) || item.kind != kind::LOG && item.attrs.has(key::FRAME_FILE);
    let has_own_frame = frames.iter().any(|frame| frame.is_own);
    for trace in frames.chunk_by(|a, b| a.lines.end == b.lines.start) {
        let mut trace: Vec<&Frame> = trace.iter().collect();
        let heading = trace[0].lines.start - 1;
        if trace.iter().any(|frame| frame.is_innermost_last) {
            trace.reverse();
        } else if heading > 0 && trace.iter().any(|frame| frame.is_own) && is_heading(lines[heading].text) {
            lines[heading].raise(STACK_HEADING);
        }
        trace.iter().flat_map(|frame| frame.lines.clone()).for_each(|index| lines[index].raise(0.0));
        if !has_place && !has_own_frame {
            lines[trace[0].place].raise(LIBRARY_FRAME);
        }
        weigh_own_frames(lines, &trace, item);
    }
    for line in lines.iter_mut().skip(1).filter(|line| line.weight.is_none()) {
        const JOINTS: [&str; 6] =
            ["Traceback (most", "During handling of", "The above exception", "... ", "--- End of", "stack backtrace:"];
        let text = line.text.trim_start();
        if JOINTS.iter().any(|start| text.starts_with(start)) {
            line.raise(0.0);
        } else if is_exception(text) {
            line.raise(CHAINED_EXCEPTION);
        }
    }
}

/// The first line is a message, whatever it looks like.
fn frames(lines: &[Line<'_>]) -> Vec<Frame> {
    let mut frames = Vec::<Frame>::new();
    for (place, line) in lines.iter().enumerate().skip(1) {
        let Some(owner) = stack::owner(line.text) else { continue };
        let syntax = stack::frame(line.text).map(|frame| frame.syntax);
        let is_innermost_last = matches!(syntax, Some(Syntax::Python | Syntax::Pytest))
            || line.text.contains(".py:") && syntax == Some(Syntax::Bare);
        let is_source = |below: &&Line<'_>| below.indent() > line.indent() && !stack::is_frame(below.text);
        let source = if is_innermost_last { lines[place + 1..].iter().take_while(is_source).count() } else { 0 };
        // Go and Rust write the function on a line of its own.
        let above = &lines[place - 1];
        let is_named_above = place > 1
            && above.indent() < line.indent()
            && stack::frame(above.text).is_none()
            && (syntax == Some(Syntax::Go)
                || above.text.trim_start().starts_with(|c: char| c.is_ascii_digit()) && stack::is_frame(above.text));
        frames.pop_if(|last| is_named_above && last.place == place - 1);
        let lines = place - usize::from(is_named_above)..place + 1 + source;
        frames.push(Frame { lines, place, is_own: owner == Owner::User, is_innermost_last });
    }
    frames
}

fn weigh_own_frames(lines: &mut [Line<'_>], innermost_first: &[&Frame], item: &Item) {
    let resolved = view::Frame::cast(&item.attrs).filter(|_| item.kind != kind::LOG);
    let code = view::Test::new(&item.attrs).statement().unwrap_or_default();
    let mut seen = BTreeSet::new();
    let mut weights = OWN_FRAMES.into_iter();
    for frame in innermost_first.iter().filter(|frame| frame.is_own) {
        let text = lines[frame.place].text;
        // A recursion repeats its frames.
        if !seen.insert(text) {
            continue;
        }
        let weight = weights.next().unwrap_or(SPARE);
        // The resolved place and the failing statement are shown beside the text already.
        let is_resolved =
            |at: &stack::Frame<'_>| resolved.is_some_and(|it| at.file.ends_with(it.file) && at.line == it.line);
        if stack::frame(text).as_ref().is_some_and(is_resolved) {
            continue;
        }
        lines[frame.lines.start..=frame.place].iter_mut().for_each(|line| line.raise(weight));
        let source = lines[frame.place + 1..frame.lines.end].first_mut();
        if let Some(source) = source.filter(|source| !code.contains(source.text.trim())) {
            source.raise(weight * SOURCE_LINE_SHARE);
        }
    }
}

fn is_heading(text: &str) -> bool {
    text.ends_with(':') && !text.starts_with("goroutine ") && text != "stack backtrace:" || text.contains(" of size ")
}

/// Whether a line announces an exception: `Caused by: …`, `[cause]: …`, `pkg.SomeError: …`.
fn is_exception(text: &str) -> bool {
    let text = text.trim_start_matches(['|', ' ', '-', '>']);
    let name = text.split([':', ' ']).next().unwrap_or_default();
    ["Caused by", "caused by", "[cause]", "panic:"].iter().any(|start| text.starts_with(start))
        || ["Error", "Exception", "Failure", "Timeout", "Violation", "Exist"].iter().any(|end| name.ends_with(end))
        || (name.contains('.')
            && text[name.len()..].starts_with(": ")
            && name.rsplit('.').next().is_some_and(|last| last.starts_with(char::is_uppercase)))
}
