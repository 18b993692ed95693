//! The lines that explain a finding, each with its share of the finding's worth.

use crate::output::{Line, Output};
use diagnostics::Kind::*;
use diagnostics::{indent, is_code_frame};

const MAX_LINES_AFTER: usize = 60;
const MAX_LINES_BEFORE: usize = 40;
/// A record's first line names the test or the error that the rest belongs to.
const HEAD_SHARE: f32 = 0.9;

pub fn of(output: &Output, finding: usize) -> Vec<(usize, f32)> {
    let line = &output.lines[finding];
    if line.kind == Verdict {
        return Vec::new();
    }
    let step = &output.steps[line.step].lines;
    let mut shares = Vec::new();
    if line.record.start != finding {
        shares.push((line.record.start, HEAD_SHARE));
    }
    // Python prints the innermost frame last, so there the walk starts from the exception.
    if !line.text.contains("Traceback (most recent call last)") {
        Walk::new(output, finding, 0.9).over((finding + 1..step.end).take(MAX_LINES_AFTER), &mut shares);
    }
    Walk::new(output, finding, 0.75).over((step.start..finding).rev().take(MAX_LINES_BEFORE), &mut shares);
    shares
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
                    self.reach *= if index > self.finding { 0.65 } else { 0.6 };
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
        let is_marked = |text: &str| text.trim_start().starts_with('>');
        let (share, tells) = match line.kind {
            Decoration | Advice | Progress | Passed => (0.0, false),
            Location => (nth_share(&mut self.own_frames, &[1.0, 0.7, 0.45, 0.3]), false),
            LibraryFrame => (nth_share(&mut self.library_frames, library_shares(finding)), false),
            _ if is_code_frame(line.text) => {
                let mut frame = self.output.lines[line.record.clone()].iter().filter(|line| is_code_frame(line.text));
                match is_marked(line.text) {
                    true => (0.95, true),
                    false if frame.any(|line| is_marked(line.text)) => (0.15, false),
                    false => (0.65, true),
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
fn library_shares(finding: &Line) -> &'static [f32] {
    if finding.kind == Crash && !finding.text.contains("panic") { &[0.7, 0.6, 0.35, 0.2] } else { &[0.3, 0.15] }
}

fn nth_share(seen: &mut u8, shares: &[f32]) -> f32 {
    *seen += 1;
    shares.get(usize::from(*seen) - 1).copied().unwrap_or(0.0)
}
