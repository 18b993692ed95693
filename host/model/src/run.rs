use crate::{Outcome, Test, Timestamp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    #[default]
    Running,
    Ok,
    Failed,
    Timeout,
    Killed,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Running => "RUNNING",
            Status::Ok => "OK",
            Status::Failed => "FAILED",
            Status::Timeout => "TIMEOUT",
            Status::Killed => "KILLED",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub total: u64,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub flaky: u64,
}

impl TestCounts {
    pub fn of(tests: &[Test]) -> TestCounts {
        let mut counts = TestCounts { total: tests.len() as u64, ..TestCounts::default() };
        for test in tests {
            match test.outcome {
                Outcome::Passed => counts.passed += 1,
                Outcome::Skipped => counts.skipped += 1,
                Outcome::Flaky => counts.flaky += 1,
                Outcome::Failed | Outcome::TimedOut | Outcome::Interrupted | Outcome::Errored => counts.failed += 1,
            }
        }
        counts
    }
}

/// One execution of a command, or one digest of files. This is a stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub id: String,
    /// The command line with its secrets masked; for a digest, the files.
    pub command: String,
    pub is_digest: bool,
    pub cwd: String,
    pub sandbox_id: Option<String>,
    pub trace_id: Option<String>,
    pub started: Timestamp,
    pub status: Status,
    pub exit_code: i32,
    /// The signal that ended the command, if one did.
    pub signal: Option<i32>,
    pub duration_ms: u64,
    pub tests: TestCounts,
}

impl Run {
    /// Runs are compared with the earlier ones of the same workspace.
    pub fn workspace(&self) -> &str {
        self.sandbox_id.as_deref().unwrap_or(&self.cwd)
    }
}

impl Test {
    /// What stays the same about a test from run to run.
    pub fn identity(&self) -> String {
        let part = |key| self.attrs.get(key).unwrap_or_default();
        format!("{}\n{}\n{}", part("project"), part("file"), self.name)
    }
}
