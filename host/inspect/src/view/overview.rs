//! What a run's page opens with.

use super::RunView;
use super::causes::{Causes, RunCause, RunClue};
use crate::Result;
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_model::{KnownCounts, MILLISECOND, Run};
use glassbox_sealed::{Details, Revision};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, JsonSchema)]
pub struct RunSearch {
    /// Words or "phrases" that are all found in the id, command, repository or first cause, in any letter case.
    pub q: Option<String>,
    /// The start of the id.
    pub id: Option<String>,
    /// Only the runs that failed, timed out, were killed or could not be judged.
    pub failed: Option<bool>,
    pub repo: Option<String>,
    pub branch: Option<String>,
    /// The start of its hash.
    pub commit: Option<String>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunHead {
    pub id: String,
    pub command: String,
    pub is_digest: bool,
    pub cwd: String,
    pub repo: String,
    /// Epoch milliseconds.
    pub started_at: u64,
    #[schemars(extend("enum" = ["RUNNING", "OK", "FAILED", "TIMEOUT", "KILLED", "UNKNOWN"]))]
    pub status: &'static str,
    pub exit_code: i32,
    pub duration_ms: u64,
    /// Why it has its status, where neither the exit code nor a cause says so.
    pub reason: Option<String>,
    /// Null if neither a runner nor a report told of tests.
    pub tests: Option<TestTally>,
    /// How many tests it lists by name.
    pub listed_tests: u64,
    /// One line on its first cause.
    pub headline: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// The CI job that it ran in.
    pub job: Option<RunJob>,
    /// The name of the token that it was pushed with.
    pub pushed_by: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct RunJob {
    name: String,
    /// An http or https address.
    url: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunList {
    #[serde(flatten)]
    pub window: super::Window<RunHead>,
    /// More match than `total`, as counting stops 10,000 runs after the offset.
    pub has_more: bool,
}

/// A count that is not known is null.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TestTally {
    total: Option<u64>,
    passed: Option<u64>,
    failed: u64,
    skipped: Option<u64>,
    flaky: u64,
    not_run: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RunOverview {
    run: RunHead,
    /// Null outside a git repository.
    revision: Option<RunRevision>,
    /// The most telling first.
    causes: Vec<RunCause>,
    /// The failures whose causes are not among those. The list of tests has them, or else the log.
    other_failures: u64,
    /// What the summary shows and ties to no cause.
    other_clues: Vec<RunClue>,
    warnings: Vec<String>,
    /// A log is named by its position here.
    logs: Vec<LogSource>,
    /// Steps, requests, console messages and the like.
    events: usize,
    /// Screenshots, accessibility trees and DOMs.
    snapshots: usize,
}

/// The state of the checkout when the run began.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RunRevision {
    commit: Option<String>,
    branch: Option<String>,
    /// Whether any file that git does not ignore differed from the commit.
    is_dirty: bool,
    /// A hash that is equal for equal code. Null if the changes were too large.
    work_tree: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct LogSource {
    name: String,
    parser: Option<String>,
    /// A program's output, as opposed to a service's records.
    is_output: bool,
    is_before_run: bool,
    lines: u64,
    bytes: u64,
    worst_level: Option<&'static str>,
}

impl RunHead {
    /// `causes` are those of its [`Analysis`](crate::Analysis).
    pub fn new(run: &Run, details: &Details, causes: &[Fingerprint]) -> RunHead {
        let tally = |KnownCounts { total, passed, failed, skipped, flaky, not_run }| TestTally {
            total,
            passed,
            failed,
            skipped,
            flaky,
            not_run,
        };
        RunHead {
            id: run.id.clone(),
            command: run.command.clone(),
            is_digest: run.is_digest,
            cwd: run.cwd.clone(),
            repo: details.repo.clone(),
            started_at: run.started / MILLISECOND,
            status: run.status.name(),
            exit_code: run.exit_code,
            duration_ms: run.duration_ms,
            reason: details.reason.clone(),
            tests: run.known_tests().map(tally),
            listed_tests: run.tests.total,
            headline: causes.first().map(|cause| cause.headline.clone()),
            branch: details.branch().map(str::to_owned),
            commit: details.commit().map(str::to_owned),
            job: details.ci.as_ref().map(|job| RunJob {
                name: job.name.clone(),
                url: job.url.clone().filter(|url| url.starts_with("https://") || url.starts_with("http://")),
            }),
            pushed_by: details.pushed_by.clone(),
        }
    }
}

impl RunView {
    pub fn overview(&self) -> Result<RunOverview> {
        let (sealed, details) = (&self.sealed, &self.sealed.details);
        let Causes { causes, other_clues } = self.causes()?;
        let logs = details.logs.iter().map(|log| LogSource {
            name: log.info.name.clone(),
            parser: log.info.parser.clone(),
            is_output: log.info.is_output,
            is_before_run: log.is_before_run,
            lines: log.info.lines,
            bytes: log.info.bytes,
            worst_level: log.info.worst_level.name(),
        });
        Ok(RunOverview {
            run: RunHead::new(&sealed.run, details, &self.analysis.causes),
            revision: details.revision.clone().map(|Revision { commit, branch, is_dirty, work_tree, .. }| {
                RunRevision { commit, branch, is_dirty, work_tree }
            }),
            other_failures: self.failures_beyond(&causes),
            causes,
            other_clues,
            warnings: details.warnings.clone(),
            logs: logs.collect(),
            events: sealed.events.len(),
            snapshots: self.all_snapshots().count(),
        })
    }
}
