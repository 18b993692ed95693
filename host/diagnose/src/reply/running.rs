//! The summary for a caller that cannot wait until the run ends.

use glassbox_model::{KnownCounts, SoFar, Status, Test, cut, cut_middle};
use schemars::JsonSchema;
use serde::Serialize;

pub const MOST_FAILURES: usize = 20;
const RUNNING_NAMED: usize = 3;
const LONGEST_NAME: usize = 150;
const LONGEST_ERROR: usize = 240;

#[derive(Serialize, JsonSchema)]
pub struct RunningSummary {
    status: Status,
    execution_time_ms: u64,
    /// So far. `not_run` includes those that are running.
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<KnownCounts>,
    /// The first of the tests that are running.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    running: Vec<String>,
    /// The first so far; `tests` counts them all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    failures: Vec<FailureSoFar>,
    /// Of the command's output.
    #[serde(skip_serializing_if = "String::is_empty")]
    last_line: String,
    next: &'static str,
}

#[derive(Serialize, JsonSchema)]
struct FailureSoFar {
    /// Absent for what has failed outside any test.
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
    error: String,
}

impl RunningSummary {
    pub fn of(so_far: &SoFar, execution_time_ms: u64, most_failures: usize) -> RunningSummary {
        let name = |name: &String| cut_middle(name, LONGEST_NAME).into_owned();
        let start = |text: &str| {
            cut(&Vec::from_iter(text.split_whitespace().take(LONGEST_ERROR)).join(" "), LONGEST_ERROR).into_owned()
        };
        let problems = so_far.problems.iter().map(|text| FailureSoFar { test: None, at: None, error: start(text) });
        let tests = so_far.failures.iter().map(|Test { name: title, location, message, .. }| FailureSoFar {
            test: Some(name(title)),
            at: location.as_ref().map(|location| name(&location.to_string())),
            error: start(message),
        });
        RunningSummary {
            status: Status::Running,
            execution_time_ms,
            tests: so_far.tests,
            running: so_far.running.iter().take(RUNNING_NAMED).map(name).collect(),
            failures: problems.chain(tests).take(most_failures).collect(),
            last_line: so_far.last_line.clone(),
            next: "call query_telemetry with the type summary, which waits for the run",
        }
    }
}
