//! The `output` items as classified lines, in steps.

use diagnostics::{Kind, MemoryMap, classify, first_cue};
use glassbox_sdk::filter::Item;
use glassbox_sdk::{AttrsExt, diff, key, kind, level};
use std::collections::BTreeSet;
use std::ops::Range;

/// Longer lines are cut. An error gets more, as its point often comes late.
const MAX_LINE_BYTES: usize = 260;
const MAX_ERROR_BYTES: usize = 640;
const BYTES_BEFORE_A_DIFFERENCE: usize = 50;
/// A reason up to this long is worth repeating beside each test that it failed.
const SHORT_REASON_BYTES: usize = 80;

pub struct Line<'a> {
    pub item: usize,
    /// The lines of the same item.
    pub record: Range<usize>,
    /// Where `text` starts in the item's text.
    pub offset: usize,
    /// As it would be shown.
    pub text: &'a str,
    /// Before it was cut.
    pub whole: &'a str,
    pub kind: Kind,
    pub step: usize,
    /// Part of what a CI step was told to run, not of what it printed.
    pub is_script: bool,
}

/// A step of a CI job; without steps, a whole source.
pub struct Step<'a> {
    pub source: &'a str,
    pub name: Option<&'a str>,
    pub lines: Range<usize>,
}

pub struct Output<'a> {
    pub items: &'a [Item],
    pub lines: Vec<Line<'a>>,
    pub steps: Vec<Step<'a>>,
    reasons: BTreeSet<&'a str>,
    memory_map: MemoryMap,
}

impl<'a> Output<'a> {
    /// Leaves out the records at TRACE, which are the CI system's housekeeping.
    pub fn new(items: &'a [Item]) -> Output<'a> {
        let mut wanted: Vec<usize> =
            (0..items.len()).filter(|&i| items[i].kind == kind::OUTPUT && items[i].level != level::TRACE).collect();
        wanted.sort_by_key(|&i| &items[i].source);
        let mut output = Output {
            items,
            lines: Vec::new(),
            steps: Vec::new(),
            reasons: BTreeSet::new(),
            memory_map: MemoryMap::default(),
        };
        wanted.into_iter().for_each(|index| output.add(index));
        output
    }

    fn add(&mut self, index: usize) {
        let item = &self.items[index];
        let (source, name) = (item.source.as_str(), item.attrs.value(key::STEP));
        let first = self.lines.len();
        if self.steps.last().is_none_or(|step| (step.source, step.name) != (source, name)) {
            self.steps.push(Step { source, name, lines: first..first });
        }
        let step = self.steps.len() - 1;
        let record = first..first + item.text.split('\n').count();
        let is_script = item.level == level::DEBUG;
        let mut offset = 0;
        for whole in item.text.split('\n') {
            let kind = match () {
                () if is_script => Kind::Plain,
                () if self.memory_map.holds(whole) => Kind::Decoration,
                () => classify(whole),
            };
            let shown = shown_part(self.without_repeated_reason(whole), kind);
            let (start, text) = (offset + shown.start, &whole[shown]);
            self.lines.push(Line {
                item: index,
                record: record.clone(),
                offset: start,
                text,
                whole,
                kind,
                step,
                is_script,
            });
            self.show_difference();
            self.join_go_frame();
            offset += whole.len() + 1;
        }
        self.steps[step].lines.end = record.end;
    }

    /// Go writes a frame's function on the line above its place. That of a library is as idle as the place.
    fn join_go_frame(&mut self) {
        if let [.., function, place] = &mut self.lines[..]
            && place.kind == Kind::LibraryFrame
            && place.text.contains(".go:")
            && (function.text.ends_with(')') || function.text.contains("created by "))
            && !function.kind.is_frame()
        {
            function.kind = Kind::LibraryFrame;
        }
    }

    /// If the last two lines are long values that part too late to be seen, shows them from near that place.
    fn show_difference(&mut self) {
        let [.., a, b] = &mut self.lines[..] else { return };
        let is_cut = |line: &Line| line.text.len() < line.whole.len() && line.text.as_ptr() == line.whole.as_ptr();
        let Some(parts) = (is_cut(a) && is_cut(b)).then(|| diff::differing_parts(a.whole, b.whole)).flatten() else {
            return;
        };
        for (line, part) in [a, b]
            .into_iter()
            .zip(parts)
            .filter(|(line, part)| part.start + BYTES_BEFORE_A_DIFFERENCE > line.text.len())
        {
            let start = line.whole.floor_char_boundary(part.start.saturating_sub(BYTES_BEFORE_A_DIFFERENCE));
            line.text = &line.whole[start..line.whole.floor_char_boundary(start + MAX_LINE_BYTES / 2)];
            line.offset += start;
        }
    }

    /// pytest closes with `FAILED name - reason` for each test; a reason needs telling once.
    fn without_repeated_reason(&mut self, line: &'a str) -> &'a str {
        if let Some(error) = line.strip_prefix("E  ") {
            self.reasons.insert(error.trim_start());
        }
        let is_listed = line.starts_with("FAILED ") || line.starts_with("ERROR ");
        match is_listed.then(|| line.split_once(" - ")).flatten() {
            Some((name, reason)) if reason.len() > SHORT_REASON_BYTES && !self.reasons.insert(reason) => name,
            _ => line,
        }
    }

    /// Whether the line's record names a place in the project's own code.
    pub fn has_own_frame(&self, line: &Line) -> bool {
        self.lines[line.record.clone()].iter().any(|line| line.kind == Kind::Location)
    }

    /// The lines that a step printed.
    pub fn printed(&self, step: &Step) -> impl DoubleEndedIterator<Item = usize> + Clone {
        step.lines.clone().filter(|&i| !self.lines[i].is_script && self.lines[i].kind != Kind::Decoration)
    }
}

/// All of a line, or of a long one the part that starts near its first sign of trouble.
fn shown_part(line: &str, kind: Kind) -> Range<usize> {
    let limit = if kind >= Kind::Error { MAX_ERROR_BYTES } else { MAX_LINE_BYTES };
    let after_dots = line.find("........").and(first_cue(line)).filter(|&cue| line[..cue].ends_with(['.', 's', 'F']));
    if line.len() <= limit && after_dots.is_none() {
        return 0..line.len();
    }
    let late_cue = || first_cue(line).filter(|&cue| cue > limit * 2 / 3).map(|cue| cue - limit / 4);
    let start = line.floor_char_boundary(after_dots.or_else(late_cue).unwrap_or(0));
    start..line.floor_char_boundary(start + limit)
}
