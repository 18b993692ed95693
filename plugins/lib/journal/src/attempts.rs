//! Folds the `begin` and `test` lines of one test into its result.

use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Test, key};

/// An attempt that has only begun has no outcome yet.
#[derive(Default)]
pub struct Attempts(Vec<Test>);

impl Attempts {
    /// The lines of an attempt may come from two processes, in either order.
    pub fn add(&mut self, mut line: Test) {
        let Some(known) =
            self.0.iter_mut().find(|known| known.attrs.value(key::ATTEMPT) == line.attrs.value(key::ATTEMPT))
        else {
            // Most tests have one, and a vector would make room for four.
            self.0.reserve_exact(1);
            return self.0.push(line);
        };
        if !line.outcome.is_empty() {
            std::mem::swap(known, &mut line);
        }
        if known.name.is_empty() {
            known.name = line.name;
        }
        if known.started == 0 {
            known.started = line.started;
        }
        if known.duration_ms == 0 {
            known.duration_ms = line.duration_ms;
        }
        known.location = known.location.take().or(line.location);
        line.attrs.retain(|(key, _)| !known.attrs.has(key));
        known.attrs.append(&mut line.attrs);
    }

    /// The last attempt that went wrong describes the test; if a later one passed, it is flaky.
    pub fn fold(self) -> Option<Test> {
        let mut attempts = self.0;
        attempts.sort_by_key(|attempt| attempt.started);
        let passed = attempts.last()?.outcome == outcome::PASSED;
        let failed = |attempt: &Test| !["", outcome::PASSED, outcome::SKIPPED].contains(&attempt.outcome.as_str());
        let last_failure = attempts.iter().rposition(failed);
        let mut test = attempts.remove(last_failure.unwrap_or(attempts.len() - 1));
        if test.outcome.is_empty() {
            test.outcome = outcome::INTERRUPTED.to_owned();
        } else if passed && last_failure.is_some() {
            test.outcome = outcome::FLAKY.to_owned();
        }
        for key in attempts.iter().filter_map(|attempt| attempt.attrs.value(key::ATTEMPT)) {
            test.attrs.add(key::OTHER_ATTEMPT, key);
        }
        Some(test)
    }
}
