//! The lines that are worth showing on their own, and how much: from 0 to about 10.

use crate::novelty::{Seen, form, shape};
use crate::output::{Output, Step};
use diagnostics::Kind::{self, *};
use diagnostics::indent;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub struct Lead {
    pub line: usize,
    pub worth: f32,
    pub role: Role,
    /// However little it is worth by now, it is shown if there is room.
    pub is_telling: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Brings its context along, and each one shown lowers the worth of the next of its kind.
    Finding,
    /// Worth less if its words have been shown.
    Context,
    /// Of a diff or a stack, which would mislead without it.
    Part,
}

impl Lead {
    pub fn bare(line: usize, worth: f32) -> Lead {
        Lead { line, worth, role: Role::Context, is_telling: false }
    }
}

pub const JOB_NAME: &str = "Complete job name: ";
const JOB_NAME_WORTH: f32 = 6.0;
const COMMAND_WORTH: f32 = 5.5;
const LAST_LINE_WORTH: f32 = 6.0;
/// Findings with fewer lines than this between them belong to one report.
const REPORT_GAP_LINES: usize = 60;

fn worth_of(kind: Kind) -> f32 {
    match kind {
        Verdict => 14.0,
        Crash => 11.0,
        Error => 9.0,
        FailedTest => 8.5,
        Summary => 8.0,
        Exit => 6.0,
        LoggedError => 5.0,
        Mention => 4.5,
        Warning => 2.2,
        _ => 0.0,
    }
}

/// The last two lines of a green run.
pub fn closing(output: &Output) -> Vec<Lead> {
    let lines = output.steps.iter().flat_map(|step| output.printed(step).map(move |line| (step, line)));
    let (stderr, rest): (Vec<_>, Vec<_>) = lines.partition(|(step, _)| step.source == "stderr");
    let lines = if rest.is_empty() { stderr } else { rest };
    let telling = lines.iter().rev().filter(|&&(_, line)| !matches!(output.lines[line].kind, Advice | Warning));
    telling.take(2).map(|&(_, line)| Lead::bare(line, LAST_LINE_WORTH)).collect()
}

/// For a failure that only the output explains.
pub fn of_failure(output: &Output, cut_short: bool) -> Vec<Lead> {
    let mut leads = Vec::new();
    for (step, weight) in output.steps.iter().zip(step_weights(output)) {
        let start = leads.len();
        findings(output, step, &mut leads);
        if weight >= FAILED_STEP {
            let strongest = leads[start..].iter().filter(|lead| is_cause(output.lines[lead.line].kind));
            let cause = strongest.max_by(|a, b| a.worth.total_cmp(&b.worth)).copied();
            let is_explained = cause.is_some_and(|cause| cause.worth >= worth_of(LoggedError));
            ending(output, step, cut_short || was_cut_short(output, step), is_explained, &mut leads);
            last_command(output, step, cause.map(|cause| cause.line), &mut leads);
            script(output, step, &mut leads);
        }
        leads[start..].iter_mut().for_each(|lead| {
            lead.worth *= weight;
            lead.is_telling &= weight >= FAILED_STEP;
        });
    }
    let job_name = output.lines.iter().position(|line| line.text.starts_with(JOB_NAME));
    leads.extend(job_name.map(|line| Lead::bare(line, JOB_NAME_WORTH)));
    leads
}

/// The errors that a runner's report does not hold, such as the crash of a server under test.
pub fn beyond_report(output: &Output, seen: &Seen, cut_short: bool) -> Vec<Lead> {
    const MIN_NOVELTY: f32 = 0.5;
    let mut leads = Vec::new();
    output.steps.iter().for_each(|step| findings(output, step, &mut leads));
    leads.retain(|lead| {
        let line = &output.lines[lead.line];
        let first = &output.lines[line.record.start];
        let retells_test = first.kind == FailedTest || is_unittests_heading(first.text) || line.text.starts_with("E  ");
        let is_news = !retells_test && !is_suite_title(output, lead.line);
        matches!(line.kind, Crash | Error | LoggedError) && is_news && seen.novelty(line.text) >= MIN_NOVELTY
    });
    leads.iter_mut().for_each(|lead| lead.is_telling = false);
    if cut_short {
        leads.extend(closing(output));
    }
    leads
}

/// `ERROR: test_total (shop.tests.Cart.test_total)`, which looks like a log's record.
fn is_unittests_heading(line: &str) -> bool {
    let parts = line.strip_prefix("ERROR: ").and_then(|rest| rest.split_once(')')?.0.split_once(" ("));
    parts.is_some_and(|(name, path)| path.contains('.') && !name.contains(' ') && !path.contains(' '))
}

/// In a reporter's tree, `error handling` stands above a passed test, perhaps with further titles between.
fn is_suite_title(output: &Output, line: usize) -> bool {
    let indent = |text: &str| text.len() - text.trim_start().len();
    let is_test = |text: &str| text.trim_start().starts_with(['✔', '✓']);
    let mut descent = output.lines[line..].windows(2).take_while(|pair| indent(pair[1].whole) > indent(pair[0].whole));
    descent.any(|pair| is_test(pair[1].whole))
}

fn is_cause(kind: Kind) -> bool {
    matches!(kind, Crash | Error | FailedTest)
}

/// Steps of at least this weight count as failed.
pub const FAILED_STEP: f32 = 0.8;

/// How likely each step is to hold the cause. Those after the failed one often print its logs.
pub fn step_weights(output: &Output) -> Vec<f32> {
    let mut weights = Vec::new();
    for steps in output.steps.chunk_by(|a, b| a.source == b.source) {
        let blame: Vec<u8> = steps.iter().map(|step| blame(output, step)).collect();
        let most = blame.iter().copied().max().unwrap_or(0);
        let failed = if most >= FLAGGED {
            blame.iter().position(|&b| b == most)
        } else {
            blame.iter().rposition(|&b| b == most)
        };
        let failed = failed.unwrap_or(0);
        weights.extend(blame.iter().enumerate().map(|(index, &blame)| match index {
            _ if index == failed => 1.0,
            _ if blame >= FLAGGED && (blame == most || index > failed) => FAILED_STEP,
            _ if blame >= FLAGGED => 0.6,
            _ if index > failed => 0.4,
            _ => 0.13,
        }));
    }
    weights
}

const FLAGGED: u8 = 2;

/// 3: the CI system ended the step as failed; 2: it flagged an error; 1: the step printed one.
fn blame(output: &Output, step: &Step) -> u8 {
    let blames = output.printed(step).map(|i| match &output.lines[i] {
        line if line.kind == Verdict => FLAGGED + 1,
        line if line.text.starts_with("##[error]") => FLAGGED,
        line => u8::from(line.kind.is_failure()),
    });
    blames.max().unwrap_or(0)
}

pub fn was_cut_short(output: &Output, step: &Step) -> bool {
    const SIGNS: [&str; 7] = ["canceled", "exceeded", "timed out", "took longer", "ABORTED", "no output", "shutdown"];
    let mut verdicts = output.printed(step).map(|i| &output.lines[i]).filter(|line| line.kind == Verdict);
    verdicts.any(|line| SIGNS.iter().any(|sign| line.text.contains(sign)))
}

/// Each line that tells of trouble, weighed by what the program went on to do.
fn findings(output: &Output, step: &Step, leads: &mut Vec<Lead>) {
    let start = leads.len();
    // Walking backwards: the next test's result, and where the report that a line is part of ends.
    let mut next_result = None;
    let (mut report_end, mut last_failure) = (step.lines.end, step.lines.end);
    for index in output.printed(step).rev() {
        let line = &output.lines[index];
        let head = output.lines[line.record.start].kind;
        let is_head = index == line.record.start;
        if matches!(line.kind, Passed | FailedTest) {
            next_result = Some(line.kind);
        }
        if line.kind >= Exit {
            report_end = if last_failure - index > REPORT_GAP_LINES { index } else { report_end };
            last_failure = index;
        }
        // Inside another's record, only a sure sign stands on its own.
        if worth_of(line.kind) == 0.0 || !is_head && head >= Warning && line.kind < Exit {
            continue;
        }
        let end = if line.kind >= Exit && line.kind != Summary { report_end } else { index };
        let nearness = 0.7 + 0.3 * 150.0 / (150 + step.lines.end - end) as f32;
        let has_details = if is_head && line.record.len() > 1 { 1.1 } else { 1.0 };
        // A test that goes on to pass has provoked its errors. The runner's own words start at the margin.
        let is_runners =
            matches!(line.kind, FailedTest | Verdict | Crash) || line.kind == Summary && indent(line.text) < 4;
        let is_outlived = next_result == Some(Passed) && head != FailedTest && !is_runners;
        let worth = worth_of(line.kind) * nearness * has_details * if is_outlived { 0.35 } else { 1.0 };
        leads.push(Lead { line: index, worth, role: Role::Finding, is_telling: is_cause(line.kind) && !is_outlived });
    }
    favour_the_first(output, &mut leads[start..]);
}

/// The first error may have caused the rest, and the first of a form stands for the others.
/// `findings` are in reverse order.
fn favour_the_first(output: &Output, findings: &mut [Lead]) {
    let mut kinds = [0_u8; Verdict as usize + 1];
    let mut forms = BTreeMap::<u64, u16>::new();
    for lead in findings.iter_mut().rev() {
        let line = &output.lines[lead.line];
        if is_cause(line.kind) {
            let earlier = &mut kinds[line.kind as usize];
            lead.worth *= 1.0 + 0.15 / (1.0 + f32::from(*earlier));
            *earlier = earlier.saturating_add(1);
        }
        if !matches!(line.kind, Summary | Verdict) {
            let earlier = forms.entry(form(line.text)).or_default();
            lead.worth *= 0.65 + 0.35 * 3.0 / (3.0 + f32::from(*earlier));
            *earlier = earlier.saturating_add(1);
        }
    }
}

/// The last lines: all there is to go on if the step hung, or failed in words that we do not know.
fn ending(output: &Output, step: &Step, cut_short: bool, is_explained: bool, leads: &mut Vec<Lead>) {
    const MAX_LINES: usize = 80;
    let (mut worth, decay) = match (cut_short, is_explained) {
        (true, _) => (2.0 * LAST_LINE_WORTH, 0.88),
        (false, true) => (LAST_LINE_WORTH, 0.82),
        (false, false) => (LAST_LINE_WORTH, 0.96),
    };
    let verdict = output.printed(step).rfind(|&i| output.lines[i].kind == Verdict).unwrap_or(step.lines.end);
    let mut shapes = BTreeSet::new();
    for index in output.printed(step).rev().skip_while(|&i| i > verdict).take(MAX_LINES) {
        let share = match output.lines[index].kind {
            Advice | Verdict => continue,
            _ if cut_short => 1.0,
            _ if !shapes.insert(shape(output.lines[index].text)) => 0.1,
            LibraryFrame if output.has_own_frame(&output.lines[index]) => 0.0,
            LibraryFrame => 0.1,
            Progress | Passed => 0.2,
            _ => 1.0,
        };
        leads.push(Lead::bare(index, worth * share));
        worth *= decay;
    }
}

/// The command that was running when the error came.
fn last_command(output: &Output, step: &Step, cause: Option<usize>, leads: &mut Vec<Lead>) {
    let earlier = output.printed(step).rev().skip_while(|&i| cause.is_some_and(|cause| i > cause));
    let mut commands = earlier.filter(|&i| output.lines[i].kind == Command && output.lines[i].record.start == i);
    leads.extend(commands.next().map(|line| Lead::bare(line, COMMAND_WORTH)));
}

/// What the step was told to run. If it printed next to nothing, that is the main evidence.
fn script(output: &Output, step: &Step, leads: &mut Vec<Lead>) {
    const QUIET_STEP_LINES: usize = 4;
    const WAYS_TO_FAIL: [&str; 5] = ["exit 1", "exit(1", "setFailed(", "throw ", "::error"];
    let is_quiet = output.printed(step).count() <= QUIET_STEP_LINES;
    let lines = step.lines.clone().filter(|&i| output.lines[i].is_script);
    let (first_worth, decay) = if is_quiet { (COMMAND_WORTH * 1.3, 0.93) } else { (COMMAND_WORTH, 0.85) };
    let mut worth = first_worth;
    for index in lines.clone() {
        let line = &output.lines[index];
        let text = line.text.trim();
        let is_in_heading = step.name.is_some_and(|name| name.ends_with(text));
        if is_in_heading || text.starts_with('#') || text.starts_with("//") {
            continue;
        }
        let is_input = output.lines[line.record.start].text == "with:";
        let fails = WAYS_TO_FAIL.iter().any(|way| text.contains(way));
        let is_last = index + 1 == line.record.end && !is_input;
        let by_position = if is_input { worth * 0.4 } else { worth };
        leads.push(Lead::bare(index, if fails || is_last { by_position.max(first_worth * 0.7) } else { by_position }));
        worth *= decay;
    }
}
