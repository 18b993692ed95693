use crate::{KnownCounts, Test, TestCounts, Timestamp, Unlisted, key};
use serde::{Deserialize, Serialize};

/// `UNKNOWN` is a digest that could not tell how its input ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
#[schemars(rename = "RunStatus")]
pub enum Status {
    #[default]
    Running,
    Ok,
    Failed,
    Timeout,
    Killed,
    Unknown,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Status::Running => "RUNNING",
            Status::Ok => "OK",
            Status::Failed => "FAILED",
            Status::Timeout => "TIMEOUT",
            Status::Killed => "KILLED",
            Status::Unknown => "UNKNOWN",
        }
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Status::Failed | Status::Timeout | Status::Killed)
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
    pub unlisted: Unlisted,
}

/// What a run that is still under way has shown so far. Its texts are masked.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SoFar {
    /// The tests that are running count as not run.
    pub tests: Option<KnownCounts>,
    /// Their names.
    pub running: Vec<String>,
    pub failures: Vec<Test>,
    /// The texts of what has failed outside any test.
    pub problems: Vec<String>,
    pub last_line: String,
}

impl Run {
    /// None if nothing is known of its tests.
    pub fn known_tests(&self) -> Option<KnownCounts> {
        self.unlisted.known(self.tests)
    }

    /// Runs are compared with the earlier ones of the same workspace.
    pub fn workspace(&self) -> &str {
        self.sandbox_id.as_deref().unwrap_or(&self.cwd)
    }
}

impl Test {
    /// What stays the same about a test from run to run.
    pub fn identity(&self) -> String {
        let part = |key| self.attrs.get(key).unwrap_or_default();
        format!("{}\n{}\n{}", part(key::PROJECT), part(key::FILE), self.name)
    }
}
