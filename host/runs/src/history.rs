//! Marks tests against the earlier runs of their workspace.

use glassbox_model::value::history;
use glassbox_model::{Outcome, Test, key};
use std::collections::HashMap;

/// Breaking a test and mending it changes its verdict twice; a third change looks like chance.
const FLIPS_OF_A_FLAKY_TEST: usize = 3;
const OUTCOMES_COMPARED: usize = 10;

/// Sets the attr `history` to `newly failing`, `newly fixed` or `flaky`.
pub fn mark(tests: &mut [Test], earlier: &HashMap<String, Vec<Outcome>>) {
    for test in tests {
        if let Some(mark) = earlier.get(&test.identity()).and_then(|earlier| mark_of(test.outcome, earlier)) {
            test.attrs.set(key::HISTORY, mark);
        }
    }
}

fn mark_of(now: Outcome, earlier: &[Outcome]) -> Option<&'static str> {
    let has_verdict = |outcome: &Outcome| !matches!(outcome, Outcome::Skipped | Outcome::Interrupted);
    let earlier = earlier.iter().copied().filter(has_verdict).take(OUTCOMES_COMPARED);
    let outcomes: Vec<Outcome> = [Some(now).filter(has_verdict)?].into_iter().chain(earlier).collect();
    let previous = *outcomes.get(1)?;
    let flips = outcomes.windows(2).filter(|pair| pair[0].is_failure() != pair[1].is_failure()).count();
    match (previous.is_failure(), now.is_failure()) {
        (false, true) if flips >= FLIPS_OF_A_FLAKY_TEST || outcomes.contains(&Outcome::Flaky) => Some(history::FLAKY),
        (false, true) => Some(history::NEWLY_FAILING),
        (true, false) if now == Outcome::Passed => Some(history::NEWLY_FIXED),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Failed, Flaky, Passed, Skipped};

    #[test]
    fn marks() {
        assert_eq!(mark_of(Failed, &[]), None);
        assert_eq!(mark_of(Failed, &[Failed, Passed]), None);
        assert_eq!(mark_of(Failed, &[Skipped, Passed]), Some("newly failing"));
        assert_eq!(mark_of(Passed, &[Failed, Passed]), Some("newly fixed"));
        assert_eq!(mark_of(Skipped, &[Failed]), None);
        assert_eq!(mark_of(Failed, &[Passed, Failed, Passed]), Some("flaky"));
        assert_eq!(mark_of(Failed, &[Passed, Flaky]), Some("flaky"));
    }
}
