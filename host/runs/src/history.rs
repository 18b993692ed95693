//! Marks tests against the earlier runs of their workspace.

use glassbox_model::value::history;
use glassbox_model::{Outcome, Run, Test, key};
use std::collections::HashMap;

/// Breaking a test and mending it changes its verdict twice; a third change looks like chance.
const FLIPS_OF_A_FLAKY_TEST: usize = 3;
/// So many in a row no longer look like chance, however the test fared before.
const FAILURES_OF_A_BROKEN_TEST: usize = 4;
const OUTCOMES_COMPARED: usize = 10;

/// Sets the attr `history` to `newly failing`, `newly fixed` or `flaky`. `earlier` has the ids of runs, and `is_repeat`
/// says whether one of them is known to have had the same code and the same selection of tests.
pub fn mark(tests: &mut [Test], earlier: &HashMap<String, Vec<(String, Outcome)>>, is_repeat: impl Fn(&str) -> bool) {
    let mut repeats = HashMap::new();
    for test in tests {
        let Some(results) = earlier.get(&test.identity()) else { continue };
        let outcomes = Vec::from_iter(results.iter().map(|(_, outcome)| *outcome));
        let on_this_code = || {
            let same = results.iter().filter(|(run, _)| *repeats.entry(run).or_insert_with(|| is_repeat(run)));
            same.map(|(_, outcome)| *outcome).collect()
        };
        if let Some(mark) = mark_of(test.outcome, &outcomes, on_this_code) {
            test.attrs.set(key::HISTORY, mark);
        }
    }
}

/// The same command may choose other tests, as `pytest --lf` does. A digest's command only names its files.
pub fn is_same_selection(one: &Run, other: &Run) -> bool {
    let planned = |run: &Run| {
        let tests = run.known_tests()?;
        // A report does not tell of tests that never began.
        let not_run = tests.not_run.or(run.is_digest.then_some(0));
        Some(tests.passed? + tests.failed + tests.flaky + tests.skipped? + not_run?)
    };
    let is_same_command = one.is_digest || (&one.command, &one.cwd) == (&other.command, &other.cwd);
    one.is_digest == other.is_digest && is_same_command && planned(one).zip(planned(other)).is_none_or(|(a, b)| a == b)
}

/// `on_this_code` gives those of `earlier` that are repeats. It reads their runs, so it is asked only if it matters.
fn mark_of(now: Outcome, earlier: &[Outcome], on_this_code: impl FnOnce() -> Vec<Outcome>) -> Option<&'static str> {
    let outcomes = verdicts(Some(now).filter(has_verdict)?, earlier);
    let previous = *outcomes.get(1)?;
    let is_unsteady = outcomes.contains(&Outcome::Flaky) || flips(&outcomes) >= FLIPS_OF_A_FLAKY_TEST;
    let repeats = if is_unsteady { on_this_code() } else { Vec::new() };
    let is_broken = outcomes.iter().take_while(|outcome| outcome.is_failure()).count() >= FAILURES_OF_A_BROKEN_TEST;
    let alternates = !is_broken && flips(&verdicts(now, &repeats)) >= FLIPS_OF_A_FLAKY_TEST;
    let has_passed = repeats.iter().any(|outcome| matches!(outcome, Outcome::Passed | Outcome::Flaky));
    match (previous.is_failure(), now.is_failure()) {
        _ if alternates => Some(history::FLAKY),
        (false, true) => Some(if has_passed { history::FLAKY } else { history::NEWLY_FAILING }),
        (true, false) if now == Outcome::Passed => Some(history::NEWLY_FIXED),
        _ => None,
    }
}

fn has_verdict(outcome: &Outcome) -> bool {
    !matches!(outcome, Outcome::Skipped | Outcome::Interrupted)
}

/// Those that are compared, newest first.
fn verdicts(now: Outcome, earlier: &[Outcome]) -> Vec<Outcome> {
    [now].into_iter().chain(earlier.iter().copied().filter(has_verdict).take(OUTCOMES_COMPARED)).collect()
}

fn flips(outcomes: &[Outcome]) -> usize {
    outcomes.windows(2).filter(|pair| pair[0].is_failure() != pair[1].is_failure()).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use Outcome::{Failed, Flaky, Passed, Skipped};

    #[test]
    fn marks_on_changing_code() {
        assert_eq!(mark_of(Failed, &[Passed, Failed, Passed], Vec::new), Some("newly failing"));
        assert_eq!(mark_of(Failed, &[Passed, Flaky], Vec::new), Some("newly failing"));
        assert_eq!(mark_of(Passed, &[Failed, Passed, Failed], Vec::new), Some("newly fixed"));
        assert_eq!(mark_of(Passed, &[Failed, Passed, Failed], || vec![Failed]), Some("newly fixed"));
    }

    #[test]
    fn marks_on_the_same_code() {
        let mark_of = |now, earlier: &[Outcome]| mark_of(now, earlier, || earlier.to_vec());
        assert_eq!(mark_of(Failed, &[]), None);
        assert_eq!(mark_of(Failed, &[Failed, Passed]), None);
        assert_eq!(mark_of(Failed, &[Skipped, Passed]), Some("newly failing"));
        assert_eq!(mark_of(Passed, &[Failed, Passed]), Some("newly fixed"));
        assert_eq!(mark_of(Skipped, &[Failed]), None);
        assert_eq!(mark_of(Failed, &[Passed, Flaky]), Some("flaky"));
        for now in [Passed, Failed] {
            assert_eq!(mark_of(now, &[Failed, Passed, Failed, Passed]), Some("flaky"));
            assert_eq!(mark_of(now, &[Passed, Failed, Passed, Failed]), Some("flaky"));
        }
        assert_eq!(mark_of(Failed, &[Failed, Failed, Failed, Passed, Failed, Passed]), None);
    }
}
