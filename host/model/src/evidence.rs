use crate::value::outcome;
use crate::{Attrs, Level, MILLISECOND, Timestamp};
use serde::{Deserialize, Serialize};
use std::fmt;

/// Line and column count from 1; 0 means unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.file),
            line => write!(f, "{}:{line}", self.file),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    #[default]
    Passed,
    Failed,
    Skipped,
    Flaky,
    TimedOut,
    Interrupted,
    Errored,
}

impl Outcome {
    const NAMES: [(Outcome, &str); 7] = [
        (Outcome::Passed, outcome::PASSED),
        (Outcome::Failed, outcome::FAILED),
        (Outcome::Skipped, outcome::SKIPPED),
        (Outcome::Flaky, outcome::FLAKY),
        (Outcome::TimedOut, outcome::TIMED_OUT),
        (Outcome::Interrupted, outcome::INTERRUPTED),
        (Outcome::Errored, outcome::ERRORED),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<Outcome> {
        Self::NAMES.iter().find(|(_, known)| *known == name).map(|(outcome, _)| *outcome)
    }

    pub fn is_failure(self) -> bool {
        !matches!(self, Outcome::Passed | Outcome::Skipped | Outcome::Flaky)
    }

    /// Whether an attempt failed, so that there is something to explain.
    pub fn had_failure(self) -> bool {
        self.is_failure() || self == Outcome::Flaky
    }
}

/// One test, however often it was tried. The fields describe its last failed attempt, if any.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub outcome: Outcome,
    pub started: Timestamp,
    pub duration_ms: u64,
    pub message: String,
    pub stack: String,
    pub location: Option<Location>,
    pub attrs: Attrs,
}

impl Test {
    pub fn ended(&self) -> Timestamp {
        self.started.saturating_add(self.duration_ms.saturating_mul(MILLISECOND))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    pub kind: String,
    pub time: Timestamp,
    pub level: Level,
    /// Indexes the tests of the same report.
    pub test: Option<u32>,
    pub text: String,
    pub attrs: Attrs,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub tests: Vec<Test>,
    pub events: Vec<Event>,
    pub warnings: Vec<String>,
    pub attrs: Attrs,
}

impl Report {
    /// Adds another report, whose events stay with their tests.
    pub fn append(&mut self, other: Report) {
        let shift = self.tests.len() as u32;
        self.tests.extend(other.tests);
        let shifted = |event: Event| Event { test: event.test.map(|index| index + shift), ..event };
        self.events.extend(other.events.into_iter().map(shifted));
        self.warnings.extend(other.warnings);
        self.attrs.0.extend(other.attrs.0);
    }
}
