//! What the team's runs say of a cause: that it fails on the main branch too, or that its test is flaky.

use glassbox_diagnose::fingerprint::{Fingerprint, Symptoms};
use glassbox_model::now_ms;
use glassbox_store::team::MainRun;
use glassbox_store::{Result, Store};

const FLAKY_DAYS: i64 = 14;
const DAY_MS: i64 = 24 * 3600 * 1000;
const TESTS_ASKED_ABOUT: usize = 5;
/// Each costs a read of a run's tests.
const RUNS_SEARCHED: usize = 100;
const COMMIT_DIGITS: usize = 10;

pub fn of(store: &Store, repo: &str, cause: &Symptoms) -> Result<Option<String>> {
    let said =
        Vec::from_iter(on_main(store, repo, cause)?.into_iter().chain(flakiness(store, repo, &cause.fingerprint)?));
    Ok((!said.is_empty()).then(|| said.join("; ")))
}

/// Goes back from the newest commit, to the first that ran the cause's tests and did not have it.
fn on_main(store: &Store, repo: &str, cause: &Symptoms) -> Result<Option<String>> {
    let (own, id) = (&cause.fingerprint, cause.fingerprint.id());
    let is_same = |other: &Fingerprint| {
        // A timeout in another test is another failure.
        let shares_a_test = own.tests.iter().any(|test| other.tests.contains(test));
        if own.is_symptom() { shares_a_test } else { cause.repeats(other) }
    };
    let Some(seen) = store.cause_on_main(repo, &id)?.filter(is_same) else { return Ok(None) };
    let (runs, tests) = (store.main_runs(repo, &id)?, &seen.tests[..seen.tests.len().min(TESTS_ASKED_ABOUT)]);
    let suites = Vec::from_iter(runs.iter().filter(|run| run.has_cause).map(|run| &run.suite));
    let mut commits: Vec<Vec<&MainRun>> = Vec::new();
    for run in &runs {
        // Two commits may have the same time.
        match commits.iter_mut().rfind(|others| others[0].commit == run.commit) {
            Some(others) => others.push(run),
            None => commits.push(vec![run]),
        }
    }
    let (mut newest, mut oldest, mut searched, mut is_hidden) = (None::<&MainRun>, None::<&MainRun>, 0, false);
    let mut doubt = " or earlier";
    'commits: for runs in commits {
        if let Some(&failed) = runs.iter().find(|run| run.has_cause) {
            (newest, oldest) = (newest.or(Some(failed)), Some(failed));
            continue;
        }
        for run in runs {
            let is_same_suite = suites.contains(&&run.suite);
            searched += 1;
            if searched > RUNS_SEARCHED {
                break 'commits;
            } else if is_same_suite && run.is_ok
                || (is_same_suite || !tests.is_empty()) && store.has_run_any(run, tests)?
            {
                doubt = "";
                break 'commits;
            }
            // It failed without running the tests, which another failure may hide, or which may be gone.
            is_hidden |= is_same_suite && newest.is_none();
        }
    }
    Ok(newest.zip(oldest).map(|(newest, oldest)| match is_hidden {
        true => format!("last seen on {} at {:.COMMIT_DIGITS$}", newest.branch, newest.commit),
        false => format!("also fails on {}, since {:.COMMIT_DIGITS$}{doubt}", oldest.branch, oldest.commit),
    }))
}

fn flakiness(store: &Store, repo: &str, cause: &Fingerprint) -> Result<Option<String>> {
    for test in cause.tests.iter().take(TESTS_ASKED_ABOUT) {
        let flakes = store.flakes(repo, test, now_ms() - FLAKY_DAYS * DAY_MS)?;
        if flakes.runs > 0 {
            let place = if flakes.is_ci { "CI" } else { "the team's runs" };
            let which = if cause.tests.len() > 1 { "one of its tests is " } else { "" };
            let times = if flakes.runs == 1 { "once".to_owned() } else { format!("{} times", flakes.runs) };
            return Ok(Some(format!("{which}flaky in {place}: failed by chance {times} in {FLAKY_DAYS} days")));
        }
    }
    Ok(None)
}
