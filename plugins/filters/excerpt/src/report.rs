//! What matters in a failure's report however far from its first line it stands: the changed lines of a diff,
//! the near match in a printed page, and the several stacks of a crash.

use crate::output::Output;
use clues::{Sought, dump};
use diagnostics::Kind::*;
use glassbox_sdk::diff::{self, Sign};
use std::collections::BTreeMap;
use std::ops::Range;

/// Shares of the finding's worth. Each changed line is divided by `1 + fall × n`, as is each stack of a crash.
const CHANGED_LINE: f32 = 0.95;
const CHANGE_FALL: f32 = 0.07;
const LEGEND: f32 = 0.6;
const STACK: f32 = 0.95;
const STACK_FALL: f32 = 0.08;
/// Shares of a changed line's share, for the unchanged ones above it, the nearest first.
const ABOVE_A_CHANGE: [f32; 3] = [0.45, 0.4, 0.25];
/// Shares of a stack's share. A library's frames count only where the stack has no others.
const OWN_FRAMES: [f32; 3] = [1.0, 0.55, 0.3];
const LIBRARY_FRAMES: [f32; 3] = [0.6, 0.5, 0.3];
const MOST_CHANGES: usize = 200;
const MOST_CRASH_LINES: usize = 400;
/// A later line of a record leaves the report to the record's first lines.
const MOST_LINES_INTO_A_RECORD: usize = 12;

/// The lines that this module has an opinion on, with their shares; 0 for those not worth showing.
pub fn shares(output: &Output, finding: usize) -> BTreeMap<usize, f32> {
    let line = &output.lines[finding];
    let mut shares = BTreeMap::new();
    if line.kind == Crash && tells_of_memory(line.text) {
        stacks(output, finding, &mut shares);
    } else if line.kind >= Error
        && (finding - line.record.start < MOST_LINES_INTO_A_RECORD || line.text.starts_with("E "))
    {
        let report = extent(output, finding);
        let texts: Vec<&str> = output.lines[report.clone()].iter().map(|line| line.whole).collect();
        changes(output, report.start, &texts, &mut shares);
        if let Some(start) = texts.iter().position(|text| dump::starts(text)) {
            let is_past = |index: &usize| {
                let line = &output.lines[report.start + index];
                line.kind.is_frame() || diagnostics::is_code_frame(line.text)
            };
            let end = (start..texts.len()).find(is_past).unwrap_or(texts.len());
            let weights = dump::weigh(&texts[start..end], &Sought::of(texts.iter().copied()));
            shares.extend((report.start + start..).zip(weights));
        }
    }
    shares
}

/// From the finding up to the next test or problem. A long report spans many records.
fn extent(output: &Output, finding: usize) -> Range<usize> {
    let line = &output.lines[finding];
    let step_end = output.steps[line.step].lines.end;
    let is_next = |index: &usize| {
        let next = &output.lines[*index];
        let is_changed = || diff::unprefixed(next.text).starts_with(['+', '-']) && next.kind != FailedTest;
        let is_explanation = next.text.starts_with("E  ");
        next.is_script || *index == next.record.start && next.kind >= Exit && !is_explanation && !is_changed()
    };
    finding..(line.record.end..step_end).find(is_next).unwrap_or(step_end)
}

fn changes(output: &Output, start: usize, texts: &[&str], shares: &mut BTreeMap<usize, f32>) {
    let signs = diff::signs(texts);
    let (Some(first), Some(last)) = (signs.iter().position(Option::is_some), signs.iter().rposition(Option::is_some))
    else {
        return;
    };
    let column = |index: usize| texts[index].len() - diff::unprefixed(texts[index]).len();
    let is_unchanged = |index: usize| {
        let line = &output.lines[start + index];
        let is_of_diff = column(index) > column(last) || diff::unprefixed(texts[index]).starts_with("@@");
        signs[index].is_none() && is_of_diff && !line.kind.is_frame() && !diagnostics::is_code_frame(line.text)
    };
    let before =
        (1..first).rev().take_while(|&index| is_unchanged(index) && output.lines[start + index].kind < Comparison);
    let after = (last + 1..texts.len()).take_while(|&index| is_unchanged(index));
    let within = (first..last).filter(|&index| is_unchanged(index));
    shares.extend(before.chain(within).chain(after).map(|index| (start + index, 0.0)));

    let (mut count, mut share) = (0, 0.0);
    for (index, sign) in signs.iter().enumerate().filter_map(|(index, sign)| Some((index, (*sign)?))) {
        let own = match sign {
            _ if count >= MOST_CHANGES => 0.0,
            Sign::Legend => LEGEND,
            Sign::Marker => share,
            Sign::Plus | Sign::Minus => {
                share = CHANGED_LINE / (1.0 + CHANGE_FALL * count as f32);
                count += 1;
                for (above, part) in (1..index).rev().take_while(|&above| is_unchanged(above)).zip(ABOVE_A_CHANGE) {
                    shares.entry(start + above).and_modify(|known| *known = share * part);
                }
                share
            }
        };
        shares.insert(start + index, own);
    }
}

/// Whether the line opens the report of a sanitizer, of Go's race detector or of Valgrind.
fn tells_of_memory(line: &str) -> bool {
    !line.contains("SUMMARY") && (line.contains("Sanitizer") || line.contains("DATA RACE") || line.starts_with("=="))
}

/// Such a report has a stack for the access, and others for where the memory was allocated, freed or also used.
fn stacks(output: &Output, finding: usize, shares: &mut BTreeMap<usize, f32>) {
    let lines = &output.lines;
    let rest = (finding + 1..output.steps[lines[finding].step].lines.end).take(MOST_CRASH_LINES);
    let report: Vec<usize> =
        rest.take_while(|&index| lines[index].kind < Crash && !lines[index].kind.is_routine()).collect();
    // Go writes a frame's function on the line above.
    let is_function = |index: usize| {
        lines[index].text.ends_with(')') && lines.get(index + 1).is_some_and(|next| next.text.contains(".go:"))
    };
    let is_of_stack = |index: usize| lines[index].kind.is_frame() || is_function(index);
    let mut share = STACK;
    let mut count = 0.0;
    for run in report.chunk_by(|&a, &b| is_of_stack(a) == is_of_stack(b)) {
        if !is_of_stack(run[0]) {
            share = STACK / (1.0 + STACK_FALL * count);
            let is_heading = |index: usize| run.last() == Some(&index) && report.last() != Some(&index);
            let places_address = |text: &str| {
                [" is located ", "<== Memory access", "The signal is caused", "Hint: address"]
                    .iter()
                    .any(|words| text.contains(words))
            };
            shares.extend(run.iter().filter(|&&i| is_heading(i) || places_address(lines[i].text)).map(|&i| (i, share)));
            continue;
        }
        count += 1.0;
        shares.extend(run.iter().map(|&index| (index, 0.0)));
        let has_own = run.iter().any(|&index| lines[index].kind == Location);
        let (kind, parts) = if has_own { (Location, OWN_FRAMES) } else { (LibraryFrame, LIBRARY_FRAMES) };
        for (&frame, part) in run.iter().filter(|&&index| lines[index].kind == kind).zip(parts) {
            shares.insert(frame, share * part);
            shares.extend(is_function(frame - 1).then_some((frame - 1, share * part)));
        }
    }
}
