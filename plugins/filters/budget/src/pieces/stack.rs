//! Stack traces: every exception of a chain, and the user's own frames nearest to each throw.

use super::Line;
use glassbox_sdk::AttrsExt;
use glassbox_sdk::filter::Item;

const OWN_FRAMES: [f32; 4] = [0.92, 0.5, 0.3, 0.16];
/// The top frame, when the user has none.
const LIBRARY_FRAME: f32 = 0.3;
const LIBRARIES: &[&str] = &[
    "node_modules/",
    "node:",
    "(internal/",
    "at internal/",
    "(native)",
    "pptr:",
    "(<anonymous>)",
    "site-packages",
    "dist-packages",
    "/lib/python",
    "<frozen",
    "/rustc/",
    "/.cargo/",
    "/library/",
    "/go/src/",
    "/pkg/mod/",
    "/gems/",
    "/lib/ruby/",
    "/vendor/",
    "at java.",
    "at javax.",
    "at jakarta.",
    "at jdk.",
    "at sun.",
    "at org.junit",
    "at org.springframework",
    "at org.apache",
    "at org.hibernate",
    "at kotlin.",
    "at scala.",
    "at System.",
    "at Microsoft.",
    "at Xunit.",
    "at NUnit.",
];

pub fn weigh(lines: &mut [Line<'_>], item: &Item) {
    // This place is shown beside the text already.
    let frame =
        item.attrs.value("frame-file").zip(item.attrs.value("frame-line")).map(|(file, line)| format!("{file}:{line}"));
    let known = frame.as_deref().filter(|_| item.kind != "log");
    let has_stack = lines.iter().skip(1).any(|line| is_frame(line.text));
    let mut start = 1;
    while start < lines.len() {
        let length = trace_length(&lines[start..]);
        weigh_trace(&mut lines[start..start + length], known, known.is_some() || item.attrs.has("location"));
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
    let is_own = |index: &usize| !LIBRARIES.iter().any(|library| trace[*index].text.contains(library));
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

fn names_place(frame: &str, place: &str) -> bool {
    let (file, line) = place.rsplit_once(':').unwrap_or((place, ""));
    let after = frame.split_once(file).map(|(_, after)| after.trim_start_matches("\", line ").trim_start_matches(':'));
    after.is_some_and(|after| after.split(|c: char| !c.is_ascii_digit()).next() == Some(line))
}

fn is_python_frame(line: &str) -> bool {
    line.trim_start_matches([' ', '|']).starts_with("File \"")
}

fn is_frame(line: &str) -> bool {
    let text = line.trim_start();
    let is_indented = text.len() < line.len();
    let has_position = || text.as_bytes().windows(2).any(|pair| pair[0] == b':' && pair[1].is_ascii_digit());
    is_python_frame(line)
        || (text.starts_with("at ") && (is_indented || has_position()))
        || (is_indented && text.starts_with('/') && text.contains(".go:"))
        || (text.contains(":in ") && has_position())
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
