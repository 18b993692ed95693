//! Gives a run its status, and the reason where the status alone would mislead.
//!
//! Invariant (unknown is not OK): a digest is `OK` only if its inputs were understood and show no failure.
//! Invariant (never greener than the command): a run is `OK` only if its command exited with 0.

use crate::evidence::Evidence;
use glassbox_logs::LogInfo;
use glassbox_model::{Event, Level, Outcome, Report, Status, Test, kind};
use std::collections::HashMap;
use std::ops::Range;

const DOUBTS_NAMED: usize = 2;
const HIDDEN_FAILURE: &str = "the command exited with 0, but its runner reported a failure: a pipe, a later command or an option hides the exit code";

/// What came of one of a digest's inputs: a file, a folder, an archive or a text.
#[derive(Default)]
pub struct Input {
    /// Its places among the evidence's logs.
    pub logs: Range<usize>,
    pub has_report: bool,
    /// What could not be read, each as a clause that names its file.
    pub losses: Vec<String>,
    /// What was passed over, which matters only if nothing else is there: screenshots, empty files.
    pub skipped: Vec<String>,
    companions: Vec<String>,
}

impl Input {
    /// Its logs will follow those that `evidence` has so far.
    pub fn new(evidence: &Evidence) -> Input {
        let next = evidence.details.logs.len();
        Input { logs: next..next, ..Input::default() }
    }

    pub fn add_report(&mut self, name: &str, report: &Report) {
        let gaps = report.events.iter().filter(|event| is_gap_in_report(event));
        self.losses.extend(gaps.map(|gap| format!("{name}: {}", gap.text)));
        if report.tests.is_empty() && report.events.is_empty() && !report.warnings.is_empty() {
            self.losses.extend(report.warnings.first().cloned());
        }
        // An attachment, or another file beside the results, says nothing by itself.
        if report.tests.is_empty() && report.events.iter().all(|event| event.kind == "attachment") {
            self.companions.push(format!("{name} belongs to a report, but holds no results; pass its folder"));
        } else {
            self.has_report = true;
        }
    }
}

/// With no command to give a verdict, the inputs give it.
pub fn of_digest(evidence: &Evidence, inputs: &[Input]) -> (Status, Option<String>) {
    let logs = || evidence.details.logs.iter().map(|log| &log.info);
    let is_failing = |kind| !["no-tests", "incomplete-report"].contains(&kind);
    let has_failure = evidence.run.tests.failed > 0
        || evidence.events.iter().filter_map(type_of_problem).any(is_failing)
        || logs().any(|log| matches!(outcome(log), "failed" | "failed-tests"));
    // Passing tests provoke errors too.
    let has_success = !evidence.tests.is_empty() || logs().any(|log| outcome(log) == "passed");
    let has_errors = logs().any(|log| outcome(log) == "errors")
        || evidence.events.iter().any(|event| event.kind != kind::PROBLEM && event.level >= Level::ERROR);
    if has_failure || has_errors && !has_success {
        return (Status::Failed, None);
    }
    let doubts: Vec<String> = inputs.iter().flat_map(|input| doubts(evidence, input, has_success)).collect();
    let mut reason = doubts[..doubts.len().min(DOUBTS_NAMED)].join("; ");
    if doubts.len() > DOUBTS_NAMED {
        reason += &format!("; and {} more", doubts.len() - DOUBTS_NAMED);
    }
    if doubts.is_empty() { (Status::Ok, None) } else { (Status::Unknown, Some(reason)) }
}

/// A folder of results also holds settings, pages and a job's single steps, beside the file that says how it ended.
fn doubts(evidence: &Evidence, input: &Input, has_success: bool) -> Vec<String> {
    let logs = || evidence.details.logs[input.logs.clone()].iter().map(|log| &log.info);
    let has_passed_job = logs().any(|log| outcome(log) == "passed");
    let has_understood_log = logs().any(|log| doubt(log).is_none());
    let stands = |kind: &str| match kind {
        "open" => !has_success,
        "cut-off" => !has_passed_job,
        "data" => !(input.has_report || has_understood_log),
        _ => true,
    };
    let mut doubts = input.losses.clone();
    for log in logs() {
        doubts.extend(doubt(log).filter(|(kind, _)| stands(kind)).map(|(_, reason)| format!("{} {reason}", log.name)));
    }
    if doubts.is_empty() && input.logs.is_empty() && !input.has_report {
        doubts.push(
            input
                .companions
                .first()
                .or(input.skipped.first())
                .cloned()
                .unwrap_or_else(|| "an archive holds no files".to_owned()),
        );
    }
    doubts
}

/// For a parser that does not tell how its log ended, the levels do.
fn outcome(log: &LogInfo) -> &str {
    log.ending.get("outcome").unwrap_or(if log.worst_level >= Level::ERROR { "errors" } else { "quiet" })
}

fn doubt(log: &LogInfo) -> Option<(&str, &str)> {
    match log.ending.get("doubt") {
        _ if log.records == 0 => Some(("data", "is empty")),
        Some(kind) => Some((kind, log.ending.get("reason").unwrap_or("was not understood"))),
        None if log.ending.has("outcome") || log.worst_level != Level::UNKNOWN => None,
        None => Some(("open", "has no levels, and does not say how it ended")),
    }
}

/// For a command that exited with 0. `pytest | tee log` does so whatever its tests did.
pub fn find_hidden_failure(evidence: &mut Evidence) {
    // Elsewhere the exit code is the runner's own, which has then chosen to let these pass.
    let may_hide_exit = evidence.run.command.contains(['|', ';', '\n']);
    let is_failing = |kind| match kind {
        "load-error" | "collection-error" => true,
        "global-error" | "crash" => may_hide_exit,
        _ => false,
    };
    let prints = |said| evidence.details.logs.iter().any(|log| log.info.is_output && outcome(&log.info) == said);
    if evidence.run.tests.failed > 0
        || evidence.events.iter().filter_map(type_of_problem).any(is_failing)
        || evidence.tests.is_empty() && prints("failed-tests") && !prints("passed")
    {
        (evidence.run.status, evidence.details.reason) = (Status::Failed, Some(HIDDEN_FAILURE.to_owned()));
    }
}

/// `jest || jest --onlyFailures` exits with 0 if the second process passes what the first one failed.
pub fn mark_reruns(tests: &mut [Test]) {
    if !tests.iter().any(|test| test.outcome.is_failure()) {
        return;
    }
    let worker = |test: &Test| test.attrs.get("worker").map(str::to_owned);
    let passed = tests.iter().filter(|test| test.outcome == Outcome::Passed);
    let passes: HashMap<_, _> = passed.map(|test| (test.identity(), (test.started, worker(test)))).collect();
    for test in tests.iter_mut().filter(|test| test.outcome.is_failure()) {
        if passes
            .get(&test.identity())
            .is_some_and(|(started, other)| *started > test.ended() && *other != worker(test))
        {
            test.outcome = Outcome::Flaky;
        }
    }
}

pub fn is_gap_in_report(event: &Event) -> bool {
    type_of_problem(event) == Some("incomplete-report")
}

fn type_of_problem(event: &Event) -> Option<&str> {
    (event.kind == kind::PROBLEM).then(|| event.attrs.get("type").unwrap_or_default())
}
