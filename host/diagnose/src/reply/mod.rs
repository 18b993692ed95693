//! The JSON that an MCP client gets, in the shape that mcp-glassbox gave it; `docs/summary.md` is the manual.
//!
//! Invariant (one rendering): [`Diagnosis::to_json`] makes both the bytes that are sent and those that the budget counts.

mod running;

use crate::{Cause, Change, Clue, ClueKind, Diagnosis, Failure, KnownIssue, List, Request, SourcePlace, Suspect};
use glassbox_budget::{Budget, largest};
use glassbox_model::{KnownCounts, Run, SoFar, Status, cut};
use running::RunningSummary;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

const LONGEST_ORIGINAL_RECORD: usize = 60;
const LONGEST_ORIGINAL_ERROR: usize = 200;

/// A run's summary.
#[derive(Serialize, JsonSchema)]
pub struct SummaryReply<'a> {
    run_id: &'a str,
    summary: Summary<'a>,
    /// Only while a scenario is running.
    #[serde(skip_serializing_if = "Option::is_none")]
    trace_id: Option<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
enum Summary<'a> {
    Full(Box<FullSummary<'a>>),
    Verdict(VerdictSummary),
    Running(RunningSummary),
}

/// The lists that mcp-glassbox has are always there; the others only when they hold something.
#[derive(Default, Serialize, JsonSchema)]
struct FullSummary<'a> {
    run_id: &'a str,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    exit_code: i32,
    execution_time_ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<KnownCounts>,
    causes: Vec<SummaryCause<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    suspects: &'a [Suspect],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    changes: &'a [Change],
    network_failures: Vec<SummaryRequest<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    responses: Vec<SummaryRequest<'a>>,
    backend_logs: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    leads: Vec<String>,
    console_errors: Vec<String>,
    page_errors: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resolved_errors: Vec<ResolvedError<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    accessibility_tree: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<String>,
    counts: SummaryCounts,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    newly_fixed: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [String],
    known_issues: &'a [KnownIssue],
    /// A cause's `team`, for a run that failed without a failed test.
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<&'a str>,
    /// How much was left out, by the query type that gets it; and `get_with`.
    omitted: Map<String, Value>,
}

/// For a budget that does not hold even the empty lists.
#[derive(Serialize, JsonSchema)]
struct VerdictSummary {
    status: Status,
    exit_code: i32,
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<KnownCounts>,
    omitted: Map<String, Value>,
}

/// The lengths of the summary's lists.
#[derive(Default, Serialize, JsonSchema)]
struct SummaryCounts {
    network_failures: usize,
    console_errors: usize,
    page_errors: usize,
    backend_warn_error_lines: usize,
}

#[derive(Default, Serialize, JsonSchema)]
struct SummaryCause<'a> {
    id: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    fingerprint: Option<&'a str>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    failure_type: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failures: Option<u64>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tests: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    history: Option<&'a str>,
    /// What the team's runs say: that it fails on the main branch too, or that its test is flaky.
    #[serde(skip_serializing_if = "Option::is_none")]
    team: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a str>,
    /// The function at that place, unless it is the test itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    error: &'a str,
    /// Failures of the same cause with other values or in other words.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    also: Vec<SummaryFailure<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<String>,
    /// The SQL statement that failed, or the last ones, each with its parameters and its result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sql: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    obstruction: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    page_url: Option<&'a str>,
    /// The first page of all is the summary's own `accessibility_tree`.
    #[serde(skip_serializing_if = "Option::is_none")]
    accessibility_tree: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    /// What running its first test again showed.
    #[serde(skip_serializing_if = "Option::is_none")]
    experiment: Option<&'a str>,
    /// The shell line that runs just its first test.
    #[serde(skip_serializing_if = "Option::is_none")]
    rerun: Option<&'a str>,
}

#[derive(Default, Serialize, JsonSchema)]
struct SummaryFailure<'a> {
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    tests: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<&'a str>,
    error: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct SummaryRequest<'a> {
    url: &'a str,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "str::is_empty")]
    response_body: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_body: Option<&'a str>,
    /// Where it redirects to.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<usize>,
}

/// Where an error is in the sources.
#[derive(Serialize, JsonSchema)]
struct ResolvedError<'a> {
    original: String,
    source: &'a str,
    /// From 1.
    line: u32,
    /// From 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stack: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<usize>,
}

impl Diagnosis {
    /// The reply, as compact JSON.
    pub fn to_json(&self) -> String {
        let reply = |summary| SummaryReply { run_id: &self.run_id, summary, trace_id: None };
        let Some(budget) = self.verdict_only else {
            return to_json(&reply(Summary::Full(Box::new(FullSummary::of(self)))));
        };
        let omitted = omitted([("summary", 1)].into_iter(), "query_telemetry, with a larger token_budget");
        let Diagnosis { status, exit_code, tests, .. } = *self;
        budget.fit_json(json!(reply(Summary::Verdict(VerdictSummary { status, exit_code, tests, omitted }))))
    }
}

/// The reply about a run that is under way, as compact JSON.
pub fn still_running(run: &Run, execution_time_ms: u64, so_far: &SoFar) -> String {
    let reply = |failures: usize| {
        let summary = Summary::Running(RunningSummary::of(so_far, execution_time_ms, failures));
        to_json(&SummaryReply { run_id: &run.id, summary, trace_id: run.trace_id.as_deref() })
    };
    reply(largest(running::MOST_FAILURES, |failures| Budget::SUMMARY.holds(&reply(failures))))
}

fn to_json(reply: &SummaryReply<'_>) -> String {
    serde_json::to_string(reply).expect("every key is a string")
}

fn omitted(counts: impl Iterator<Item = (&'static str, u64)>, get_with: &str) -> Map<String, Value> {
    let mut omitted = Map::from_iter(counts.map(|(query, count)| (query.to_owned(), count.into())));
    if !omitted.is_empty() {
        omitted.insert("get_with".to_owned(), get_with.into());
    }
    omitted
}

impl<'a> FullSummary<'a> {
    fn of(diagnosis: &'a Diagnosis) -> FullSummary<'a> {
        let mut summary = FullSummary {
            run_id: &diagnosis.run_id,
            status: diagnosis.status,
            reason: diagnosis.reason.as_deref(),
            exit_code: diagnosis.exit_code,
            execution_time_ms: diagnosis.duration_ms,
            tests: diagnosis.tests,
            causes: diagnosis.numbered_causes().map(|(id, cause)| SummaryCause::of(id, cause)).collect(),
            suspects: &diagnosis.suspects,
            changes: &diagnosis.changes,
            output: diagnosis.output(),
            newly_fixed: &diagnosis.newly_fixed,
            warnings: &diagnosis.warnings,
            known_issues: &diagnosis.known_issues,
            team: diagnosis.team.as_deref(),
            omitted: omitted(diagnosis.omitted.by_query(), "query_telemetry"),
            ..FullSummary::default()
        };
        let mut story = diagnosis.story();
        // The places that output names come after those of the errors themselves.
        story.sort_by_key(|clue| matches!(clue.kind, ClueKind::Output { .. }));
        story.into_iter().for_each(|clue| summary.add(clue));
        summary.counts = SummaryCounts {
            network_failures: summary.network_failures.len(),
            console_errors: summary.console_errors.len(),
            page_errors: summary.page_errors.len(),
            backend_warn_error_lines: summary.backend_logs.len(),
        };
        summary
    }

    fn add(&mut self, clue: &'a Clue) {
        self.resolved_errors.extend(clue.place.as_ref().map(|place| ResolvedError::of(clue, place)));
        if let Some((list, text)) = clue.labelled() {
            // With one cause, strings stay exactly as mcp-glassbox has them.
            let tag = clue.cause.filter(|_| self.causes.len() > 1).map(|number| format!(" (cause {number})"));
            let list = match list {
                List::Leads => &mut self.leads,
                List::BackendLogs => &mut self.backend_logs,
                List::ConsoleErrors => &mut self.console_errors,
                List::PageErrors => &mut self.page_errors,
            };
            return list.push(text + &clue.times() + &tag.unwrap_or_default());
        }
        let cause = clue.cause.and_then(|number| self.causes.iter_mut().find(|cause| cause.id == number));
        match (&clue.kind, cause) {
            (ClueKind::Request(request), _) => {
                let list = if request.has_failed { &mut self.network_failures } else { &mut self.responses };
                list.push(SummaryRequest::of(clue, request));
            }
            (ClueKind::Step { .. }, Some(cause)) => cause.steps.extend(clue.step()),
            (ClueKind::TestOutput, Some(cause)) => cause.output = Some(&clue.text),
            (ClueKind::Sql, Some(cause)) => cause.sql.push(clue.text.clone() + &clue.times()),
            (ClueKind::Obstruction, Some(cause)) => cause.obstruction = Some(&clue.text),
            (ClueKind::Page { url }, cause) => {
                let is_first = self.accessibility_tree.is_none();
                self.accessibility_tree.get_or_insert(&clue.text);
                if let Some(cause) = cause {
                    cause.page_url = url.as_deref().or(cause.page_url);
                    cause.accessibility_tree = (!is_first).then_some(&clue.text);
                }
            }
            _ => {}
        }
    }
}

impl<'a> SummaryCause<'a> {
    fn of(id: usize, cause: &'a Cause) -> SummaryCause<'a> {
        let mut failures = cause.failures.iter().map(|Failure { names, project, location, error, .. }| {
            SummaryFailure { tests: names, project: project.as_deref(), at: location.as_deref(), error }
        });
        let SummaryFailure { tests, error, .. } = failures.next().unwrap_or_default();
        SummaryCause {
            id,
            fingerprint: cause.fingerprint.as_deref(),
            failure_type: cause.failure_type.as_deref(),
            failures: cause.failure_count(),
            tests,
            project: cause.project.as_deref(),
            phase: cause.phase.as_deref(),
            history: cause.history.as_deref(),
            team: cause.team.as_deref(),
            at: cause.location.as_deref(),
            function: cause.function.as_deref(),
            code: cause.code.as_deref(),
            error,
            also: failures.collect(),
            experiment: cause.experiment.as_deref(),
            rerun: cause.rerun.as_deref(),
            ..SummaryCause::default()
        }
    }
}

impl<'a> SummaryRequest<'a> {
    fn of(clue: &'a Clue, request: &'a Request) -> SummaryRequest<'a> {
        SummaryRequest {
            url: &request.url,
            method: &request.method,
            status: request.status,
            response_body: &clue.text,
            request_body: request.request_body.as_deref(),
            location: request.redirect.as_deref(),
            duration_ms: request.duration_ms,
            count: Some(clue.count).filter(|&count| count > 1),
            cause: clue.cause,
        }
    }
}

impl<'a> ResolvedError<'a> {
    fn of(clue: &Clue, place: &'a SourcePlace) -> ResolvedError<'a> {
        let original = match (&clue.kind, clue.labelled()) {
            (ClueKind::Console | ClueKind::PageError, Some((_, text))) => {
                cut(&text, LONGEST_ORIGINAL_ERROR).into_owned()
            }
            _ => cut(clue.text.lines().next().unwrap_or_default(), LONGEST_ORIGINAL_RECORD).into_owned(),
        };
        ResolvedError {
            original,
            source: &place.file,
            line: place.line,
            column: place.column.and_then(|column| column.checked_sub(1)),
            code: place.code.as_deref(),
            stack: place.callers.as_deref(),
            cause: clue.cause.filter(|_| !matches!(clue.kind, ClueKind::Output { .. })),
        }
    }
}
