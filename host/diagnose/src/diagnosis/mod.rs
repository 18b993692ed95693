//! The product's main result, as a type. The MCP reply, the terminal, the agent and the run's page all read it.
//!
//! Invariant (stored format): a diagnosis is stored with its run, so these types only gain fields and variants.

mod clue;
mod output;

pub use clue::{Clue, ClueKind, List, Request, SourcePlace, console_entry};

use glassbox_budget::Budget;
use glassbox_model::{EvidenceId, KnownCounts, Masker, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A run's verdict and the evidence that names its causes, cut to a budget.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnosis {
    pub run_id: String,
    pub status: Status,
    /// Why it has its status, where nothing else tells.
    pub reason: Option<String>,
    pub exit_code: i32,
    pub duration_ms: u64,
    /// None if nothing is known of its tests.
    pub tests: Option<KnownCounts>,
    /// The most telling first. A cause's number is its place here, from 1.
    pub causes: Vec<Cause>,
    /// The most telling first; [`Diagnosis::story`] has them in the order in which they are told.
    pub clues: Vec<Clue>,
    /// Best first.
    pub suspects: Vec<Suspect>,
    pub changes: Vec<Change>,
    pub known_issues: Vec<KnownIssue>,
    /// What the team's runs say of a failure that has no cause of its own, such as a broken build.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// The first names of the tests that failed the last time they ran, or their count in brackets.
    pub newly_fixed: Vec<String>,
    pub warnings: Vec<String>,
    pub omitted: Omitted,
    /// The budget, if it held no more than the status, the exit code and the counts.
    pub verdict_only: Option<Budget>,
}

/// Failures that have one explanation. The fields beside `failures` describe the first of them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// The short name of its [`Fingerprint`](crate::fingerprint::Fingerprint).
    pub fingerprint: Option<String>,
    /// A problem's type, or a test's outcome unless it simply failed.
    pub failure_type: Option<String>,
    /// Those of the first failure, joined by commas.
    pub project: Option<String>,
    pub phase: Option<String>,
    pub history: Option<String>,
    /// What the team's runs say of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub team: Option<String>,
    /// `file:line`, or a file.
    pub location: Option<String>,
    /// The function at `location`, unless that is the test itself.
    pub function: Option<String>,
    /// The statement at `location`.
    pub code: Option<String>,
    /// What running its first test again showed.
    pub experiment: Option<String>,
    /// The shell line that runs just its first test.
    pub rerun: Option<String>,
    /// One for each wording; never empty.
    pub failures: Vec<Failure>,
    /// How many more it explains than `failures` had room for.
    pub unlisted: u64,
}

/// Tests that failed in the same words, or a problem outside any test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// Of the first of them.
    pub evidence: EvidenceId,
    pub count: u64,
    /// The numbers of the first of the tests.
    pub tests: Vec<u32>,
    /// The first names, and a cut mark if there are more.
    pub names: Vec<String>,
    /// Only if it is not that of its cause.
    pub location: Option<String>,
    /// The same.
    pub project: Option<String>,
    pub error: String,
}

/// A function in which the bug may lie.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SummarySuspect")]
pub struct Suspect {
    pub cause: usize,
    pub function: String,
    /// From the working directory.
    pub file: String,
    /// The most suspect one in the function.
    pub line: u32,
    pub why: String,
    /// Its arguments and its result, or its locals at a raise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<String>,
}

/// An edit since the command was last green, or else since `HEAD`, that a failed test ran.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "SummaryChange")]
pub struct Change {
    pub cause: usize,
    pub file: String,
    pub line: u32,
    pub diff: String,
}

/// A reviewed diagnosis of the same cause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(rename = "SummaryKnownIssue")]
pub struct KnownIssue {
    pub id: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub root_cause: String,
    /// Only of an entry that has no root cause.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub problem: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fix: String,
    /// Whether a later run showed that the fix works.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub confirmed: bool,
    /// Absent for a run that failed without a failed test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<usize>,
    /// The test that it is about, where a saved log has several that failed differently.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
}

/// How much evidence is not shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Omitted {
    pub tests: u64,
    /// With the changes.
    pub suspects: u64,
    pub network_failures: u64,
    pub backend_logs: u64,
    pub console_errors: u64,
    pub page_errors: u64,
    /// The other events, and the records below the wanted levels.
    pub timeline: u64,
    pub output: u64,
    pub warnings: u64,
}

impl Omitted {
    /// The counts above zero, each with the query type that gets what it counts.
    pub fn by_query(&self) -> impl Iterator<Item = (&'static str, u64)> {
        let counts = [
            ("tests", self.tests),
            ("suspects", self.suspects),
            ("network_by_status", self.network_failures),
            ("backend_logs", self.backend_logs),
            ("console_errors", self.console_errors),
            ("page_errors", self.page_errors),
            ("timeline", self.timeline),
            ("output", self.output),
            ("warnings", self.warnings),
        ];
        counts.into_iter().filter(|&(_, count)| count > 0)
    }
}

impl Cause {
    /// Of many tests it knows only the first.
    pub fn has_test(&self, test: u32) -> bool {
        self.failures.iter().any(|failure| failure.tests.contains(&test))
    }

    /// How many failures it explains. None for a single problem, of which a count says nothing.
    pub fn failure_count(&self) -> Option<u64> {
        let count = self.unlisted + self.failures.iter().map(|failure| failure.count).sum::<u64>();
        (count > 1 || self.failures.iter().any(|failure| matches!(failure.evidence, EvidenceId::Test(_))))
            .then_some(count)
    }
}

impl Diagnosis {
    pub fn numbered_causes(&self) -> impl Iterator<Item = (usize, &Cause)> {
        (1..).zip(&self.causes)
    }

    /// For a reader who knows more secrets than the run did.
    #[must_use]
    pub fn masked(mut self, masker: &Masker) -> Diagnosis {
        let causes = self.causes.iter_mut().flat_map(
            |Cause { location, function, code, experiment, rerun, failures, .. }| {
                let failures = failures
                    .iter_mut()
                    .flat_map(|Failure { names, location, error, .. }| names.iter_mut().chain(location).chain([error]));
                location.iter_mut().chain(function).chain(code).chain(experiment).chain(rerun).chain(failures)
            },
        );
        let issues = self
            .known_issues
            .iter_mut()
            .flat_map(|KnownIssue { root_cause, problem, fix, .. }| [root_cause, problem, fix]);
        let others = self.reason.iter_mut().chain(&mut self.newly_fixed).chain(&mut self.warnings);
        let clues = self.clues.iter_mut().flat_map(Clue::texts_mut);
        let values = self.suspects.iter_mut().flat_map(|suspect| &mut suspect.values);
        let examined = values.chain(self.changes.iter_mut().map(|change| &mut change.diff));
        causes.chain(issues).chain(examined).chain(others).chain(clues).for_each(|text| masker.mask_in_place(text));
        self
    }

    /// The clues by cause, those of no cause last, and then in the order in which they happened.
    pub fn story(&self) -> Vec<&Clue> {
        let mut clues = Vec::from_iter(&self.clues);
        clues.sort_by_key(|clue| (clue.cause.unwrap_or(usize::MAX), clue.time, clue.line()));
        clues
    }
}
