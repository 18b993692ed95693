//! Marks tests against the earlier runs of their workspace.

use glassbox_model::value::history;
use glassbox_model::{Outcome, Run, Test, key};
use std::collections::HashMap;

/// Breaking a test and mending it changes its verdict twice; a third change looks like chance.
const FLIPS_OF_A_FLAKY_TEST: usize = 3;
const OUTCOMES_COMPARED: usize = 10;

/// Sets the attr `history` to `newly failing`, `newly fixed` or `flaky`. `earlier` has the ids of runs, and `is_repeat`
/// says whether one of them is known to have had the same code and the same selection of tests.
pub fn mark(tests: &mut [Test], earlier: &HashMap<String, Vec<(String, Outcome)>>, is_repeat: impl Fn(&str) -> bool) {
    let mut repeats = HashMap::new();
    for test in tests {
        let Some(results) = earlier.get(&test.identity()) else { continue };
        let outcomes = Vec::from_iter(results.iter().map(|(_, outcome)| *outcome));
        let mut passes = results.iter().filter(|(_, outcome)| matches!(outcome, Outcome::Passed | Outcome::Flaky));
        let passed_on_this_code = || passes.any(|(run, _)| *repeats.entry(run).or_insert_with(|| is_repeat(run)));
        if let Some(mark) = mark_of(test.outcome, &outcomes, passed_on_this_code) {
            test.attrs.set(key::HISTORY, mark);
        }
    }
}

/// The same command may choose other tests, as `pytest --lf` does. A digest's command only names its files.
pub fn is_same_selection(one: &Run, other: &Run) -> bool {
    let planned = |run: &Run| {
        let tests = run.known_tests()?;
        Some(tests.passed? + tests.failed + tests.flaky + tests.skipped? + tests.not_run?)
    };
    let is_same_command = one.is_digest || (&one.command, &one.cwd) == (&other.command, &other.cwd);
    one.is_digest == other.is_digest && is_same_command && planned(one).zip(planned(other)).is_none_or(|(a, b)| a == b)
}

fn mark_of(now: Outcome, earlier: &[Outcome], passed_on_this_code: impl FnOnce() -> bool) -> Option<&'static str> {
    let has_verdict = |outcome: &Outcome| !matches!(outcome, Outcome::Skipped | Outcome::Interrupted);
    let earlier = earlier.iter().copied().filter(has_verdict).take(OUTCOMES_COMPARED);
    let outcomes: Vec<Outcome> = [Some(now).filter(has_verdict)?].into_iter().chain(earlier).collect();
    let previous = *outcomes.get(1)?;
    let flips = outcomes.windows(2).filter(|pair| pair[0].is_failure() != pair[1].is_failure()).count();
    match (previous.is_failure(), now.is_failure()) {
        (false, true) => {
            let is_flaky =
                (outcomes.contains(&Outcome::Flaky) || flips >= FLIPS_OF_A_FLAKY_TEST) && passed_on_this_code();
            Some(if is_flaky { history::FLAKY } else { history::NEWLY_FAILING })
        }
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
        assert_eq!(mark_of(Failed, &[Passed, Failed, Passed], || false), Some("newly failing"));
        assert_eq!(mark_of(Failed, &[Passed, Flaky], || false), Some("newly failing"));
        let mark_of = |now, earlier: &[Outcome]| mark_of(now, earlier, || true);
        assert_eq!(mark_of(Failed, &[]), None);
        assert_eq!(mark_of(Failed, &[Failed, Passed]), None);
        assert_eq!(mark_of(Failed, &[Skipped, Passed]), Some("newly failing"));
        assert_eq!(mark_of(Passed, &[Failed, Passed]), Some("newly fixed"));
        assert_eq!(mark_of(Skipped, &[Failed]), None);
        assert_eq!(mark_of(Failed, &[Passed, Failed, Passed]), Some("flaky"));
        assert_eq!(mark_of(Failed, &[Passed, Flaky]), Some("flaky"));
    }
}
