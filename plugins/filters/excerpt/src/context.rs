//! The lines that explain a finding, each with its share of the finding's worth.

use crate::output::{Line, Output};
use diagnostics::Kind::*;
use diagnostics::{indent, is_code_frame};
use std::collections::BTreeMap;

const MAX_LINES_AFTER: usize = 60;
const MAX_LINES_BEFORE: usize = 40;
/// A record's first line names the test or the error that the rest belongs to.
const HEAD_SHARE: f32 = 0.9;
const LAST_OF_CHAIN_SHARE: f32 = 0.6;

/// `judged` are the lines that have a share already.
pub fn of(output: &Output, finding: usize, judged: &BTreeMap<usize, f32>) -> Vec<(usize, f32)> {
    let centre = error_further_down(output, finding).unwrap_or(finding);
    let line = &output.lines[centre];
    let step = &output.steps[line.step].lines;
    let (after, before) = match line.kind {
        Verdict => return Vec::new(),
        // A count is followed by what it counts only if it says so.
        Summary | Exit if !line.text.ends_with(':') => (line.record.end - centre - 1, 1),
        Mention | Warning => (MAX_LINES_AFTER, 1),
        _ => (MAX_LINES_AFTER, MAX_LINES_BEFORE),
    };
    let mut shares = vec![(centre, 1.0), (line.record.start, HEAD_SHARE)];
    // In a chain of exceptions, the last one failed the test.
    if centre != finding {
        let last_of = |kind| (centre + 1..line.record.end).rfind(|&i| output.lines[i].kind == kind);
        shares.extend([Error, Location].into_iter().filter_map(last_of).map(|index| (index, LAST_OF_CHAIN_SHARE)));
    }
    let unjudged = (centre + 1..step.end).filter(|index| !judged.contains_key(index));
    Walk::new(output, centre, 0.9).over(unjudged.take(after), &mut shares);
    Walk::new(output, centre, 0.72).over((step.start..centre).rev().take(before), &mut shares);
    shares
}

/// Python prints the error after its frames, and pytest after the test's source. What explains
/// such a record lies around that error, and not under its heading.
pub fn error_further_down(output: &Output, finding: usize) -> Option<usize> {
    const NEAR_LINES: usize = 5;
    let line = &output.lines[finding];
    // A long report of pytest's spans several records.
    let is_pytests = line.kind == FailedTest && line.text.starts_with('_');
    let end = if is_pytests { output.steps[line.step].lines.end } else { line.record.end };
    let report = (finding + 1..end).take_while(|&i| output.lines[i].kind != FailedTest);
    let mut errors = report.filter(|&i| matches!(output.lines[i].kind, Error | Crash));
    if line.text.contains("Traceback (most recent call last)") {
        return errors.last();
    }
    errors.next().filter(|&error| line.kind == FailedTest && (error - finding > NEAR_LINES || is_pytests))
}

/// A walk away from a finding, on which each telling line makes the next one worth less.
struct Walk<'a> {
    output: &'a Output<'a>,
    finding: usize,
    reach: f32,
    decay: f32,
    own_frames: u8,
    library_frames: u8,
}

impl<'a> Walk<'a> {
    fn new(output: &'a Output<'a>, finding: usize, decay: f32) -> Walk<'a> {
        Walk { output, finding, reach: 1.0, decay, own_frames: 0, library_frames: 0 }
    }

    fn over(mut self, indices: impl Iterator<Item = usize>, shares: &mut Vec<(usize, f32)>) {
        let lines = &self.output.lines;
        let record = &lines[self.finding].record;
        let mut has_left = false;
        for index in indices {
            let line = &lines[index];
            if !record.contains(&index) {
                let is_other_matter = line.kind.is_routine() || lines[line.record.start].kind >= Warning;
                if is_other_matter || line.is_script {
                    break;
                }
                if !has_left {
                    has_left = true;
                    self.reach *= if index > self.finding { 0.65 } else { 0.7 };
                    self.decay -= 0.12;
                }
            }
            if !self.is_quoted_by_frame(index) {
                let share = self.share(index) * self.reach;
                shares.push((index, share));
                if self.is_quoted_by_frame(index + 1) {
                    shares.push((index + 1, share * 0.95));
                }
            }
        }
        // The user's frame may come only in a later record, as after a long message.
        if self.own_frames > 0 && !is_native_crash(&lines[self.finding]) {
            shares.retain(|&(index, _)| lines[index].kind != LibraryFrame);
        }
    }

    /// The line of source that Python prints under a frame.
    fn is_quoted_by_frame(&self, index: usize) -> bool {
        let (Some(line), Some(frame)) = (self.output.lines.get(index), self.output.lines.get(index.wrapping_sub(1)))
        else {
            return false;
        };
        let is_source = line.kind < Exit && !line.kind.is_frame() && indent(line.text) > indent(frame.text);
        is_source && frame.kind.is_frame() && frame.item == line.item && !is_code_frame(line.text)
    }

    fn share(&mut self, index: usize) -> f32 {
        let line = &self.output.lines[index];
        let finding = &self.output.lines[self.finding];
        let is_marked = |text: &str| text.trim_start().starts_with('>') || text.contains("| >>> ");
        let (share, tells) = match line.kind {
            Decoration | Advice | Progress | Passed => (0.0, false),
            _ if !line.text.contains(char::is_alphanumeric) || line.text.ends_with(" |") => (0.1, false),
            Location => (nth_share(&mut self.own_frames, &[1.0, 0.7, 0.45, 0.3]), false),
            LibraryFrame => (nth_share(&mut self.library_frames, library_shares(self.output, finding)), false),
            _ if is_code_frame(line.text) => {
                let mut frame = self.output.lines[line.record.clone()].iter().filter(|line| is_code_frame(line.text));
                match is_marked(line.text) {
                    true => (0.95, true),
                    false => match frame.find(|line| is_marked(line.text)) {
                        Some(marked) if is_unbalanced(marked.text) => (0.6, false),
                        Some(_) => (0.12, false),
                        None => (0.65, true),
                    },
                }
            }
            Comparison => (0.95, true),
            _ if is_marked(line.text) => (0.9, true),
            kind => (if kind >= Exit { 0.85 } else { 0.75 }, true),
        };
        if tells {
            self.reach *= self.decay;
        }
        share
    }
}

/// A crash happens in the library that is to blame; an exception or a panic is only raised there.
fn library_shares(output: &Output, finding: &Line) -> &'static [f32] {
    match () {
        _ if is_native_crash(finding) => &[0.7, 0.6, 0.35, 0.2],
        _ if output.has_own_frame(finding) => &[],
        _ => &[0.3, 0.15],
    }
}

fn is_native_crash(finding: &Line) -> bool {
    finding.kind == Crash && !finding.text.contains("panic")
}

/// Whether a line of source is only a part of its statement.
fn is_unbalanced(line: &str) -> bool {
    let source = line.split_once('|').map_or(line, |(_, source)| source).trim();
    source.starts_with(['.', ')', '}', ']']) || source.ends_with(['(', '[', ','])
}

fn nth_share(seen: &mut u8, shares: &[f32]) -> f32 {
    *seen += 1;
    shares.get(usize::from(*seen) - 1).copied().unwrap_or(0.0)
}
