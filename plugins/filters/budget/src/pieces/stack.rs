//! Stack traces: every exception of a chain, and the user's own frames nearest to each throw.

use super::Line;
use glassbox_sdk::filter::Item;
use glassbox_sdk::stack::{Owner, Syntax, frame, is_frame, owner};
use glassbox_sdk::{AttrsExt, key, kind};

const OWN_FRAMES: [f32; 4] = [0.92, 0.5, 0.3, 0.16];
/// The top frame, when the user has none.
const LIBRARY_FRAME: f32 = 0.3;

pub fn weigh(lines: &mut [Line<'_>], item: &Item) {
    // This place is shown beside the text already.
    let frame = item
        .attrs
        .value(key::FRAME_FILE)
        .zip(item.attrs.value(key::FRAME_LINE))
        .map(|(file, line)| format!("{file}:{line}"));
    let known = frame.as_deref().filter(|_| item.kind != kind::LOG);
    let has_stack = lines.iter().skip(1).any(|line| is_frame(line.text));
    let mut start = 1;
    while start < lines.len() {
        let length = trace_length(&lines[start..]);
        weigh_trace(&mut lines[start..start + length], known, known.is_some() || item.attrs.has(key::LOCATION));
        start += length.max(1);
    }
    for line in lines.iter_mut().skip(1).filter(|line| line.weight.is_none() && has_stack) {
        let text = line.text.trim_start();
        line.weight = match () {
            () if ["Traceback (most", "During handling of", "The above exception", "... ", "--- End of"]
                .iter()
                .any(|s| text.starts_with(s)) =>
            {
                Some(0.0)
            }
            () if is_exception(text) => Some(0.96),
            () => None,
        };
    }
}

/// How many lines from here on are frames, or the source lines that belong to them.
fn trace_length(lines: &[Line<'_>]) -> usize {
    let mut python_indent = None;
    let belongs = |line: &&Line<'_>| {
        if is_frame(line.text) {
            python_indent = is_python_frame(line.text).then(|| line.indent());
            return true;
        }
        python_indent.is_some_and(|indent| line.indent() > indent)
    };
    lines.iter().take_while(belongs).count()
}

fn weigh_trace(trace: &mut [Line<'_>], known: Option<&str>, has_place: bool) {
    let mut frames: Vec<usize> = (0..trace.len()).filter(|&index| is_frame(trace[index].text)).collect();
    if trace.first().is_some_and(|line| is_python_frame(line.text)) {
        frames.reverse();
    }
    trace.iter_mut().for_each(|line| line.weight = Some(0.0));
    let is_own = |index: &usize| owner(trace[*index].text) == Some(Owner::User);
    let own: Vec<usize> = frames.iter().copied().filter(is_own).collect();
    if let (Some(&top), true) = (frames.first(), own.is_empty()) {
        trace[top].weight = Some(if has_place { 0.0 } else { LIBRARY_FRAME });
    }
    for (index, weight) in own.into_iter().zip(OWN_FRAMES) {
        if known.is_some_and(|place| names_place(trace[index].text, place)) {
            continue;
        }
        trace[index].weight = Some(weight);
        if let Some(source) = trace.get_mut(index + 1).filter(|next| !is_frame(next.text)) {
            source.weight = Some(weight * 0.7);
        }
    }
}

fn names_place(line: &str, place: &str) -> bool {
    frame(line).is_some_and(|frame| format!("{}:{}", frame.file, frame.line).ends_with(place))
}

fn is_python_frame(line: &str) -> bool {
    frame(line).is_some_and(|frame| matches!(frame.syntax, Syntax::Python | Syntax::Pytest))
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
