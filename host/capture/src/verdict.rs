//! Gives a run its status, and the reason where the status alone would mislead.
//!
//! Invariant (unknown is not OK): a digest is `OK` only if its inputs were understood and show no failure.
//! Invariant (never greener than the command): a run is `OK` only if its command exited with 0.

use glassbox_model::value::{doubt, log_outcome, problem};
use glassbox_model::{Event, Level, Outcome, Report, Status, Test, key, kind};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::LogInfo;
use std::collections::HashMap;
use std::ops::Range;

const DOUBTS_NAMED: usize = 2;
const HIDDEN_FAILURE: &str = "the command exited with 0, but its runner reported a failure: a pipe, a later command or an option hides the exit code";

/// What came of one of a digest's inputs: a file, a folder, an archive or a text.
#[derive(Default)]
pub struct Input {
    /// Its places among the run's logs.
    pub logs: Range<usize>,
    pub has_report: bool,
    /// What could not be read, each as a clause that names its file.
    pub losses: Vec<String>,
    /// What was passed over, which matters only if nothing else is there: screenshots, empty files.
    pub skipped: Vec<String>,
    companions: Vec<String>,
}

impl Input {
    /// Its logs will follow those that `sealed` has so far.
    pub fn new(sealed: &SealedRun) -> Input {
        let next = sealed.details.logs.len();
        Input { logs: next..next, ..Input::default() }
    }

    pub fn add_report(&mut self, name: &str, report: &Report) {
        let gaps = report.events.iter().filter(|event| event.is_gap_in_report());
        self.losses.extend(gaps.map(|gap| format!("{name}: {}", gap.text)));
        if report.tests.is_empty() && report.events.is_empty() && !report.warnings.is_empty() {
            self.losses.extend(report.warnings.first().cloned());
        }
        // An attachment, or another file beside the results, says nothing by itself.
        if report.tests.is_empty() && report.events.iter().all(|event| event.kind == kind::ATTACHMENT) {
            self.companions.push(format!("{name} belongs to a report, but holds no results; pass its folder"));
        } else {
            self.has_report = true;
        }
    }
}

/// With no command to give a verdict, the inputs give it.
pub fn of_digest(sealed: &SealedRun, inputs: &[Input]) -> (Status, Option<String>) {
    let logs = || sealed.details.logs.iter().map(|log| &log.info);
    let is_failing = |kind| ![problem::NO_TESTS, problem::INCOMPLETE_REPORT].contains(&kind);
    let has_failure = sealed.run.tests.failed > 0
        || sealed.events.iter().filter_map(Event::problem_type).any(is_failing)
        || logs().any(|log| matches!(outcome(log), log_outcome::FAILED | log_outcome::FAILED_TESTS));
    // Passing tests provoke errors too.
    let has_success = !sealed.tests.is_empty() || logs().any(|log| outcome(log) == log_outcome::PASSED);
    let has_errors = logs().any(|log| outcome(log) == log_outcome::ERRORS)
        || sealed.events.iter().any(|event| event.kind != kind::PROBLEM && event.level >= Level::ERROR);
    if has_failure || has_errors && !has_success {
        return (Status::Failed, None);
    }
    let doubts: Vec<String> = inputs.iter().flat_map(|input| doubts(sealed, input, has_success)).collect();
    let mut reason = doubts[..doubts.len().min(DOUBTS_NAMED)].join("; ");
    if doubts.len() > DOUBTS_NAMED {
        reason += &format!("; and {} more", doubts.len() - DOUBTS_NAMED);
    }
    if doubts.is_empty() { (Status::Ok, None) } else { (Status::Unknown, Some(reason)) }
}

/// A folder of results also holds settings, pages and a job's single steps, beside the file that says how it ended.
fn doubts(sealed: &SealedRun, input: &Input, has_success: bool) -> Vec<String> {
    let logs = || sealed.details.logs[input.logs.clone()].iter().map(|log| &log.info);
    let has_passed_job = logs().any(|log| outcome(log) == log_outcome::PASSED);
    let has_understood_log = logs().any(|log| doubt_about(log).is_none());
    let stands = |kind: &str| match kind {
        doubt::OPEN => !has_success,
        doubt::CUT_OFF => !has_passed_job,
        doubt::DATA => !(input.has_report || has_understood_log),
        _ => true,
    };
    let mut doubts = input.losses.clone();
    for log in logs() {
        doubts.extend(
            doubt_about(log).filter(|(kind, _)| stands(kind)).map(|(_, reason)| format!("{} {reason}", log.name)),
        );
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
    log.ending.get(key::OUTCOME).unwrap_or(if log.worst_level >= Level::ERROR {
        log_outcome::ERRORS
    } else {
        log_outcome::QUIET
    })
}

fn doubt_about(log: &LogInfo) -> Option<(&str, &str)> {
    match log.ending.get(key::DOUBT) {
        _ if log.records == 0 => Some((doubt::DATA, "is empty")),
        Some(kind) => Some((kind, log.ending.get(key::REASON).unwrap_or("was not understood"))),
        None if log.ending.has(key::OUTCOME) || log.worst_level != Level::UNKNOWN => None,
        None => Some((doubt::OPEN, "has no levels, and does not say how it ended")),
    }
}

/// For a command that exited with 0. `pytest | tee log` does so whatever its tests did.
pub fn find_hidden_failure(sealed: &mut SealedRun) {
    // Elsewhere the exit code is the runner's own, which has then chosen to let these pass.
    let may_hide_exit = sealed.run.command.contains(['|', ';', '\n']);
    let is_failing = |kind| match kind {
        problem::LOAD_ERROR | problem::COLLECTION_ERROR => true,
        problem::GLOBAL_ERROR | problem::CRASH => may_hide_exit,
        _ => false,
    };
    let prints = |said| sealed.details.logs.iter().any(|log| log.info.is_output && outcome(&log.info) == said);
    if sealed.run.tests.failed + sealed.run.unlisted.failed > 0
        || sealed.events.iter().filter_map(Event::problem_type).any(is_failing)
        || sealed.tests.is_empty() && prints(log_outcome::FAILED_TESTS) && !prints(log_outcome::PASSED)
    {
        (sealed.run.status, sealed.details.reason) = (Status::Failed, Some(HIDDEN_FAILURE.to_owned()));
    }
}

/// `jest || jest --onlyFailures` exits with 0 if the second process passes what the first one failed.
pub fn mark_reruns(tests: &mut [Test]) {
    if !tests.iter().any(|test| test.outcome.is_failure()) {
        return;
    }
    let worker = |test: &Test| test.attrs.get(key::WORKER).map(str::to_owned);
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
