//! The causes of a run's diagnosis, each with its evidence uncut and a way to the rest of it.

use super::stacks::Passage;
use super::suspects::{RunChange, RunSuspect};
use super::tests::TestRow;
use super::timeline::TimelineEntry;
use super::{RunView, first_line, moment};
use crate::Result;
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_diagnose::{Cause, Clue, ClueKind, Diagnosis, KnownIssue as Known};
use glassbox_model::{CUT_MARK, EvidenceId, cut, kind};
use glassbox_sealed::{RecordedLine, SealedRun};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::HashSet;

const TESTS_NAMED: usize = 50;
const LONGEST_BODY: usize = 1_000;

#[derive(Default)]
pub struct Causes {
    pub causes: Vec<RunCause>,
    pub other_clues: Vec<RunClue>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunCause {
    headline: String,
    failures: u64,
    /// The first of the tests that failed of it.
    tests: Vec<TestRow>,
    /// What its first failure says.
    error: Vec<Passage>,
    /// The most telling first.
    clues: Vec<RunClue>,
    known_issues: Vec<KnownIssue>,
    suspects: Vec<RunSuspect>,
    changes: Vec<RunChange>,
    /// What running its first test again showed.
    experiment: Option<String>,
    /// What the team's runs said of it.
    team: Option<String>,
    /// The shell line that runs just its first test.
    rerun: Option<String>,
    /// Only with one can an entry be tied to it.
    has_fingerprint: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunClue {
    entry: TimelineEntry,
    passages: Vec<Passage>,
}

/// A reviewed diagnosis of the same cause, as the summary worded it.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct KnownIssue {
    id: String,
    cause: Option<usize>,
    root_cause: String,
    fix: String,
    confirmed: bool,
}

impl RunView {
    pub(super) fn causes(&self) -> Result<Causes> {
        let Some(diagnosis) = &self.analysis.diagnosis else { return Ok(Causes::default()) };
        let mut left_out: Vec<&Fingerprint> = self.analysis.causes.iter().collect();
        let mut causes = Vec::new();
        for (number, cause) in diagnosis.numbered_causes() {
            let fingerprint = left_out.iter().position(|other| Some(other.id()) == cause.fingerprint);
            causes.push(RunCause {
                clues: self.clues(diagnosis, Some(number)),
                known_issues: known_issues(diagnosis, |issue| issue.cause == Some(number)),
                ..self.shown_cause(cause, fingerprint.map(|at| left_out.remove(at)))?
            });
        }
        for fingerprint in left_out {
            let is_about = |issue: &Known| {
                let is_its_test =
                    |test: &String| fingerprint.headline.starts_with(test.split(CUT_MARK).next().unwrap_or(test));
                issue.cause.is_none() && issue.test.as_ref().map_or(causes.is_empty(), is_its_test)
            };
            let known_issues = known_issues(diagnosis, is_about);
            let team = diagnosis.team.clone().filter(|_| diagnosis.causes.is_empty());
            causes.push(RunCause { known_issues, team, ..self.left_out_cause(fingerprint)? });
        }
        let mut other_clues = self.clues(diagnosis, None);
        // A run that failed without a failed test has one cause, which all its evidence is about.
        if let ([only], true) = (&mut causes[..], diagnosis.causes.is_empty()) {
            only.clues = std::mem::take(&mut other_clues);
        }
        Ok(Causes { causes, other_clues })
    }

    /// A diagnosis has as many causes as its budget holds, and only the first few of the rest have a fingerprint.
    pub(super) fn failures_beyond(&self, causes: &[RunCause]) -> u64 {
        let SealedRun { tests, events, seal, .. } = &self.sealed;
        let failed = tests.iter().filter(|test| test.outcome.had_failure()).count();
        let reported = failed + events.iter().filter(|event| event.kind == kind::PROBLEM).count();
        let all = if reported > 0 { reported } else { seal.printed.tests.len() + seal.printed.problems.len() };
        (all as u64).saturating_sub(causes.iter().map(|cause| cause.failures.max(1)).sum())
    }

    fn shown_cause(&self, cause: &Cause, fingerprint: Option<&Fingerprint>) -> Result<RunCause> {
        let error = cause.failures.first().map(|failure| self.passages_of(failure.evidence)).unwrap_or_default();
        let of_error = || error.first().map(|passage| first_line(&passage.text)).unwrap_or_default();
        Ok(RunCause {
            headline: fingerprint.map_or_else(of_error, |fingerprint| fingerprint.headline.clone()),
            failures: cause.failure_count().unwrap_or(1),
            tests: self
                .test_rows(cause.failures.iter().flat_map(|failure| &failure.tests).copied().take(TESTS_NAMED))?,
            error,
            suspects: self.suspects(cause),
            changes: self.changes(cause),
            experiment: cause.experiment.clone(),
            team: cause.team.clone(),
            rerun: cause.rerun.clone(),
            has_fingerprint: fingerprint.is_some(),
            ..RunCause::default()
        })
    }

    /// One for which the budget had no room, or one of a saved log, which has no tests.
    fn left_out_cause(&self, fingerprint: &Fingerprint) -> Result<RunCause> {
        let identities: HashSet<&String> = fingerprint.tests.iter().collect();
        let failed = (0..).zip(&self.sealed.tests).filter(|(_, test)| test.outcome.had_failure());
        let tests =
            Vec::from_iter(failed.filter(|(_, test)| identities.contains(&test.identity())).map(|(number, _)| number));
        Ok(RunCause {
            headline: fingerprint.headline.clone(),
            failures: if self.sealed.tests.is_empty() { fingerprint.tests.len() } else { tests.len() } as u64,
            error: tests.first().map(|&test| self.error_of(test)).unwrap_or_default(),
            tests: self.test_rows(tests.into_iter().take(TESTS_NAMED))?,
            has_fingerprint: true,
            ..RunCause::default()
        })
    }

    /// Steps and pages have views of their own. Output reads only in its own order, so it comes last and is not ranked.
    fn clues(&self, diagnosis: &Diagnosis, cause: Option<usize>) -> Vec<RunClue> {
        let has_own_view = |clue: &Clue| matches!(clue.kind, ClueKind::Step { .. } | ClueKind::Page { .. });
        let mut clues =
            Vec::from_iter(diagnosis.clues.iter().filter(|clue| clue.cause == cause && !has_own_view(clue)));
        clues.sort_by_key(|clue| matches!(clue.kind, ClueKind::Output { .. }).then_some(clue.evidence));
        clues.into_iter().map(|clue| self.clue(clue)).collect()
    }

    fn clue(&self, clue: &Clue) -> RunClue {
        let (kind, source) = match (&clue.kind, clue.evidence) {
            (_, EvidenceId::Event(index)) => {
                let passages = match clue.kind {
                    ClueKind::Request(_) => Passage::plain(&cut(&self.sealed.events[index].text, LONGEST_BODY)),
                    _ => self.passages_of(clue.evidence),
                };
                return RunClue { entry: TimelineEntry { count: clue.count, ..self.event_entry(index) }, passages };
            }
            (ClueKind::Log { source, .. }, _) => (kind::LOG, Some(source.clone())),
            (ClueKind::Output { source, .. }, _) => (kind::OUTPUT, Some(source.clone())),
            _ => (kind::TEST_OUTPUT, None),
        };
        let entry = TimelineEntry {
            id: source.is_some().then(|| clue.evidence.to_string()),
            kind: kind.to_owned(),
            at: moment(clue.time),
            level: clue.level.name(),
            text: first_line(&clue.text),
            test: clue.test,
            source,
            count: clue.count,
            ..TimelineEntry::default()
        };
        let recorded = clue
            .place
            .as_ref()
            .and_then(|place| Some(RecordedLine { file: &place.file, line: place.line, code: place.code.as_deref()? }));
        RunClue { entry, passages: self.passages(&clue.text, recorded) }
    }
}

fn known_issues(diagnosis: &Diagnosis, is_wanted: impl Fn(&Known) -> bool) -> Vec<KnownIssue> {
    let issues = diagnosis.known_issues.iter().filter(|issue| is_wanted(issue)).cloned();
    let for_page = |Known { id, root_cause, problem, fix, confirmed, cause, .. }| KnownIssue {
        id,
        cause,
        root_cause: root_cause + &problem,
        fix,
        confirmed,
    };
    issues.map(for_page).collect()
}
