//! How many tests a run had.
//!
//! Invariant (unknown is not zero): a count that no runner or report gave is left out of every reply.

use crate::{Attrs, Outcome, Test, key};
use serde::{Deserialize, Serialize};

/// Of the tests that a run lists by name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub total: u64,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub flaky: u64,
}

/// What the list of a run's tests lacks. A stored format: fields are only added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unlisted {
    /// Neither a runner nor a report was seen.
    pub everything: bool,
    /// Passes that the runner counted, and did not name.
    pub passed: u64,
    /// Failures and skips that it counted, and did not name.
    pub failed: u64,
    pub skipped: u64,
    /// The runner names only the tests that failed, and counts no others.
    pub has_uncounted_passes: bool,
    /// The tests and the files that a command had yet to get to when it was stopped.
    pub not_run: u64,
    pub files_not_run: u64,
    /// The command or its report was cut short, with an unknown number of tests to go.
    pub has_uncounted_rest: bool,
}

/// How many tests a run had. A count that is not known is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct KnownCounts {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<u64>,
    pub failed: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped: Option<u64>,
    pub flaky: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run: Option<u64>,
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

impl Unlisted {
    pub const EVERYTHING: Unlisted = Unlisted {
        everything: true,
        passed: 0,
        failed: 0,
        skipped: 0,
        has_uncounted_passes: false,
        not_run: 0,
        files_not_run: 0,
        has_uncounted_rest: false,
    };

    /// `attrs` are those of the run's reports together; `docs/evidence.md` lists them.
    pub fn of(tests: &[Test], attrs: &Attrs, was_stopped: bool) -> Unlisted {
        let sum = |key| attrs.all(key).filter_map(|count| count.parse().ok()).fold(0, u64::saturating_add);
        let was_stopped = was_stopped || attrs.has(key::STOPPED);
        let if_stopped = |count| if was_stopped { count } else { 0 };
        let has_plan =
            attrs.all(key::NOT_RUN).count() >= attrs.all(key::RUNNER).count().max(1) && !attrs.has(key::FILES_NOT_RUN);
        Unlisted {
            everything: tests.is_empty() && !attrs.has(key::RUNNER),
            passed: sum(key::UNNAMED_PASSES),
            failed: sum(key::UNNAMED_FAILURES),
            skipped: sum(key::UNNAMED_SKIPS),
            has_uncounted_passes: attrs.all(key::UNNAMED_PASSES).any(str::is_empty),
            not_run: if_stopped(sum(key::NOT_RUN).saturating_add(sum(key::AT_LEAST_NOT_RUN))),
            files_not_run: if_stopped(sum(key::FILES_NOT_RUN)),
            has_uncounted_rest: was_stopped && !has_plan,
        }
    }

    pub fn known(&self, listed: TestCounts) -> Option<KnownCounts> {
        let unless_uncounted = |count| (!self.has_uncounted_passes).then_some(count);
        let total =
            [self.passed, self.failed, self.skipped, self.not_run].into_iter().fold(listed.total, u64::saturating_add);
        (!self.everything).then(|| KnownCounts {
            total: unless_uncounted(total).filter(|_| !self.has_uncounted_rest),
            passed: unless_uncounted(listed.passed.saturating_add(self.passed)),
            failed: listed.failed.saturating_add(self.failed),
            skipped: unless_uncounted(listed.skipped.saturating_add(self.skipped)),
            flaky: listed.flaky,
            not_run: Some(self.not_run).filter(|&count| count > 0 && !self.has_uncounted_rest),
        })
    }
}
