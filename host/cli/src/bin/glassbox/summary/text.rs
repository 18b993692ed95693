//! The text form. An agent pays for every token of it, so it has no padding, and a terminal only adds colours.
//!
//! Invariant (no longer than the command's own output): suspects aside, and as long as no evidence is lost by it.

use super::layout::{AT, CODE, ERROR, Layout, MORE, Row, Section, TEST};
use super::{Occasion, trim};
use crate::output::plain;
use console::{Style, style};
use glassbox_budget::{Budget, count_tokens};
use glassbox_diagnose::{Cause, Diagnosis, Omitted};
use glassbox_model::{CUT_MARK, Status};

/// A shorter time is of no use for choosing a time limit.
const NOTABLE_MS: u64 = 10_000;
/// From here on, an exit code tells of a time limit, a program that could not start, or a signal.
const FIRST_CODE_OF_A_STOP: i32 = 124;
const INDENT: &str = "  ";
const LINE_BREAK: &str = " ⏎ ";

/// The lines of one row. All but the first are indented.
type Paragraph = Vec<String>;

pub fn render(diagnosis: &Diagnosis, occasion: &Occasion<'_>) -> String {
    let (query, printed) = (occasion.query(), occasion.printed.map(plain));
    if let Some(text) = printed.as_ref().and_then(|printed| with_whole_output(diagnosis, printed, occasion)) {
        return text;
    }
    let mut diagnosis = trim::without_repeats(diagnosis);
    if let Some(printed) = printed.filter(|_| !diagnosis.causes.is_empty()) {
        diagnosis = no_longer_than(&printed, &diagnosis, &query).unwrap_or(diagnosis);
    }
    let has_warned = occasion.budget.is_none() && trim::take_green_output(&mut diagnosis);
    let mut paragraphs = paragraphs(&diagnosis, &query);
    if has_warned {
        paragraphs[0][0] += ", with warnings in the output";
    }
    within_lines(paragraphs, occasion.lines.unwrap_or(usize::MAX))
}

/// A command that ran no tests, such as one with a wrong option, has no better summary than its own short output.
fn with_whole_output(diagnosis: &Diagnosis, printed: &str, occasion: &Occasion<'_>) -> Option<String> {
    let counted = diagnosis.tests.map(|tests| tests.passed.unwrap_or(0) + tests.failed + tests.flaky);
    if counted > Some(0) || !(occasion.is_routed || diagnosis.causes.is_empty()) {
        return None;
    }
    let budget = match diagnosis.status {
        Status::Ok if counted.is_some() || !occasion.is_routed => Budget::GREEN,
        _ if occasion.is_routed => Budget::QUERY,
        _ => Budget::SUMMARY,
    };
    let diagnosis = trim::without_output(diagnosis);
    let layout = Layout::of(&diagnosis, &occasion.query());
    let is_all = diagnosis.omitted == Omitted::default() && diagnosis.clues.is_empty();
    let rows = layout.sections.iter().flat_map(|section| &section.rows).filter(|row| !is_all || row.label != MORE);
    let output = printed.trim_matches('\n').lines().map(str::to_owned);
    let lines = [verdict(&diagnosis, &layout)].into_iter().chain(output).chain(rows.flat_map(labelled));
    let text = Vec::from_iter(lines).join("\n");
    let has_room = text.lines().count() <= occasion.lines.unwrap_or(usize::MAX);
    (has_room && occasion.budget.unwrap_or(budget).holds(&text)).then_some(text)
}

/// None if no sparing makes it so short, as when the command printed to a file.
fn no_longer_than(printed: &str, diagnosis: &Diagnosis, query: &str) -> Option<Diagnosis> {
    let (mut diagnosis, mut spare, tokens) = (diagnosis.clone(), trim::SPARE.iter(), count_tokens(printed));
    loop {
        let suspects_aside = Diagnosis { suspects: Vec::new(), changes: Vec::new(), ..diagnosis.clone() };
        let text = plain(&paragraphs(&suspects_aside, query).concat().join("\n"));
        if text.len() < printed.len() && count_tokens(&text) < tokens {
            return Some(diagnosis);
        }
        spare.next()?(&mut diagnosis);
    }
}

fn paragraphs(diagnosis: &Diagnosis, query: &str) -> Vec<Paragraph> {
    let (layout, has_several_causes) = (Layout::of(diagnosis, query), diagnosis.causes.len() > 1);
    let mut paragraphs = vec![vec![verdict(diagnosis, &layout)]];
    for section in &layout.sections {
        // With one cause, all evidence is about it.
        if has_several_causes && paragraphs.len() > 1 && section.rows.first().is_none_or(|row| row.label != MORE) {
            paragraphs.push(vec![String::new()]);
        }
        paragraphs.extend(section.cause.map(|number| failure(section, Some(number).filter(|_| has_several_causes))));
        let evidence = section.rows.iter().filter(|row| ![TEST, AT, CODE, ERROR].contains(&row.label));
        paragraphs.extend(evidence.map(labelled));
    }
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs
}

fn verdict(diagnosis: &Diagnosis, Layout { status, counts, .. }: &Layout) -> String {
    let colour = match status {
        Status::Ok => Style::new().green(),
        Status::Unknown => Style::new().yellow(),
        _ => Style::new().red(),
    };
    let has_failed = *status == Status::Failed && diagnosis.tests.is_some_and(|tests| tests.failed > 0);
    let is_explained = has_failed && diagnosis.exit_code < FIRST_CODE_OF_A_STOP;
    let has_no_rows = |cause: &&Cause| cause.failures.is_empty();
    let facts = [
        Some(counts.clone()).filter(|counts| !counts.is_empty()),
        diagnosis.causes.first().filter(has_no_rows).and_then(|cause| cause.failure_type.as_deref().map(plain)),
        (diagnosis.exit_code != 0 && !is_explained).then(|| format!("exit {}", diagnosis.exit_code)),
        (diagnosis.duration_ms >= NOTABLE_MS).then(|| format!("{} s", diagnosis.duration_ms / 1_000)),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    format!("{}{}{facts}", colour.bold().apply_to(status.name()), if facts.is_empty() { "" } else { ": " })
}

/// The tests and their place on one line; under it, the statement and the error.
fn failure(Section { notes, rows, .. }: &Section, number: Option<usize>) -> Paragraph {
    let row = |label| rows.iter().find(|row| row.label == label);
    let heading = [
        number.map(|number| format!("{number}.")),
        row(TEST).map(|row| lines_of(row).collect::<Vec<_>>().join("; ")),
        row(AT).map(|row| format!("at {}", row.colour.apply_to(row.text.trim()))),
        (!notes.is_empty()).then(|| style(format!("({})", notes.join(", "))).yellow().to_string()),
    ];
    let heading = Some(Vec::from_iter(heading.into_iter().flatten()).join(" ")).filter(|line| !line.is_empty());
    let code = row(CODE).into_iter().flat_map(lines_of).map(|line| format!("{INDENT}> {line}"));
    // A cut mark hangs in the margin, so that the columns of a diff stay under each other.
    let margin = |line: &str| if line.starts_with(CUT_MARK) && line != CUT_MARK { &INDENT[1..] } else { INDENT };
    let error = row(ERROR).into_iter().flat_map(lines_of).map(|line| format!("{}{line}", margin(&line)));
    heading.into_iter().chain(code).chain(error).collect()
}

fn labelled(row: &Row) -> Paragraph {
    let label = format!("{} ", style(format!("{}:", row.label)).dim());
    let starts = [label.as_str()].into_iter().chain(std::iter::repeat(INDENT));
    starts.zip(lines_of(row)).map(|(start, line)| format!("{start}{line}")).collect()
}

fn lines_of(row: &Row) -> impl Iterator<Item = String> {
    let lines = row.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    lines.map(|line| row.colour.apply_to(line).to_string())
}

/// Joins the lines of each paragraph, from the last one on, until all fit. If that is not enough, the first ones
/// stay, and the last, which leads to the rest.
fn within_lines(mut paragraphs: Vec<Paragraph>, most: usize) -> String {
    let excess = |paragraphs: &[Paragraph]| paragraphs.iter().map(Vec::len).sum::<usize>().saturating_sub(most);
    if excess(&paragraphs) > 0 {
        paragraphs.retain(|lines| lines != &[""]);
    }
    for place in (0..paragraphs.len()).rev() {
        let kept = paragraphs[place].len().saturating_sub(excess(&paragraphs)).max(1);
        let lines = &mut paragraphs[place];
        let joined = String::from_iter(lines.split_off(kept).iter().flat_map(|line| [LINE_BREAK, line.trim_start()]));
        lines[kept - 1] += &joined;
    }
    let mut lines = paragraphs.concat();
    if lines.len() > most {
        let last = lines.pop().unwrap_or_default();
        lines.truncate(most);
        lines[most - 1] += &format!("{LINE_BREAK}…{LINE_BREAK}{last}");
    }
    lines.join("\n")
}
