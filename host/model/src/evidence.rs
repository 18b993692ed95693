use crate::value::outcome;
use crate::{Attrs, Level, MILLISECOND, Timestamp, cut, key, kind, shape, value, view};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::fmt;

/// So much of an event's text tells whether another has the same words.
pub const WORDING_BYTES: usize = 2_000;
/// The attr of an event whose text was cut or dropped, with the wording that it had. Plugins never see it.
pub const THINNED: &str = "thinned";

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

impl Event {
    /// In nanoseconds; 0 if it has none.
    pub fn duration(&self) -> u64 {
        (self.attrs.number::<f64>(key::DURATION_MS).unwrap_or_default() * MILLISECOND as f64) as u64
    }

    pub fn as_request(&self) -> Option<view::Request<'_>> {
        view::Request::cast(&self.kind, &self.attrs)
    }

    /// The same for texts that differ only in ids and numbers.
    pub fn wording(&self) -> u64 {
        self.attrs.number(THINNED).unwrap_or_else(|| shape(&cut(&self.text, WORDING_BYTES)))
    }

    /// From now on its wording outlasts its text.
    pub fn note_thinned(&mut self) {
        self.attrs.push(THINNED, self.wording());
    }

    pub fn is_thinned(&self) -> bool {
        self.attrs.has(THINNED)
    }

    /// One of [`value::problem`], if it is a problem.
    pub fn problem_type(&self) -> Option<&str> {
        (self.kind == kind::PROBLEM).then(|| self.attrs.get(key::TYPE).unwrap_or_default())
    }

    /// Whether it says that a report could not be read whole.
    pub fn is_gap_in_report(&self) -> bool {
        self.problem_type() == Some(value::problem::INCOMPLETE_REPORT)
    }

    /// Its test, unless it happened in another attempt than the one that the test's message describes.
    pub fn test_of_shown_attempt(&self, tests: &[Test]) -> Option<u32> {
        let is_other = |test: &Test, attempt| test.attrs.all(key::OTHER_ATTEMPT).any(|other| other == attempt);
        self.test.filter(|&test| !self.attrs.get(key::ATTEMPT).is_some_and(|id| is_other(&tests[test as usize], id)))
    }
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

    /// Removes the tests at the keys of `removed`. Their events go to the test that the value names, or to none.
    pub fn remove_tests(&mut self, removed: &HashMap<usize, Option<usize>>) {
        let kept: Vec<usize> = (0..self.tests.len()).filter(|index| !removed.contains_key(index)).collect();
        for event in &mut self.events {
            let heirs = std::iter::successors(event.test.map(|index| index as usize), |index| *removed.get(index)?);
            event.test = heirs.last().and_then(|index| kept.binary_search(&index).ok()).map(|index| index as u32);
        }
        let mut indices = 0..;
        self.tests.retain(|_| indices.next().is_some_and(|index| !removed.contains_key(&index)));
    }
}
