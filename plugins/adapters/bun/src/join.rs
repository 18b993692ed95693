//! Joins the results that Bun printed with the attempts that the hook saw.

use crate::titles::Sources;
use bun_output::{GROUP_HOOK, Outcome, Part};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{Attrs, AttrsExt, Report, Test, key};
use journal::invocation::Invocation;
use journal::text::relative;
use runner::source;
use std::collections::BTreeMap;

/// By file and [`plain`] name, in the order in which they began.
type Attempts = BTreeMap<(String, String), Vec<Test>>;

pub fn add(report: &mut Report, parts: Vec<Part>, seen: Vec<Test>, invocations: &[Invocation], cwd: &str) {
    let mut folders = Vec::from_iter(invocations.iter().map(|invocation| invocation.folder.as_str()));
    folders.dedup();
    let (mut results, mut totals, count) = (Vec::new(), Vec::new(), parts.len());
    for (index, mut part) in parts.into_iter().enumerate() {
        settle_paths(&mut part, if folders.len() == count { &folders[index..=index] } else { &folders }, cwd);
        results.append(&mut part.results);
        report.events.append(&mut part.problems);
        totals.push(part.totals.map(|totals| [totals.passed, totals.skipped, totals.failed]));
    }
    let sum = |all: Vec<[u64; 3]>| [0, 1, 2].map(|at| all.iter().map(|counts| counts[at]).sum::<u64>());
    let totals = Option::<Vec<_>>::from_iter(totals).filter(|all| !all.is_empty()).map(sum);

    let (cut_off, mut ended): (Vec<_>, Vec<_>) =
        seen.into_iter().partition(|test| test.outcome == outcome::INTERRUPTED);
    ended.retain(|attempt| attempt.outcome == outcome::PASSED);
    name_by_order(&mut ended, &results);
    let mut attempts = Attempts::new();
    ended.into_iter().for_each(|attempt| attempts.entry(identity(&attempt)).or_default().push(attempt));
    let are_passes_hidden = results.iter().all(|result| result.test.outcome != outcome::PASSED);
    report.tests.extend(results.into_iter().map(|result| with_attempts(result, &mut attempts, are_passes_hidden)));

    let mut sources = Sources::default();
    if are_passes_hidden {
        let most = totals.map_or(usize::MAX, |[passed, ..]| passed as usize);
        let passes = attempts.into_values().filter_map(|mut same| same.pop()).filter(|test| !test.name.is_empty());
        report.tests.extend(passes.take(most).map(|test| sources.with_titles(test)));
    }
    match totals {
        Some(totals) => count_unnamed(report, totals),
        None => report.tests.extend(cut_off.into_iter().map(|test| sources.with_titles(test))),
    }
}

/// Makes the paths of a part relative to the run's folder. `folders` are those in which Bun may have printed it.
fn settle_paths(part: &mut Part, folders: &[&str], cwd: &str) {
    let settle = |attrs: &mut Attrs| {
        for (_, file) in attrs.iter_mut().filter(|(key, file)| key == key::FILE && !file.starts_with('/')) {
            let mut paths = folders.iter().map(|folder| relative(&format!("{folder}/{file}"), cwd));
            let found =
                paths.find(|path| folders.len() == 1 || source::read(path).is_some_and(|text| !text.is_empty()));
            *file = found.unwrap_or_else(|| file.clone());
        }
    };
    for Outcome { test, .. } in &mut part.results {
        settle(&mut test.attrs);
        test.stack = relative(&test.stack, cwd);
        test.location.iter_mut().for_each(|at| at.file = relative(&at.file, cwd));
    }
    for event in &mut part.problems {
        settle(&mut event.attrs);
        event.text = relative(&event.text, cwd);
    }
}

/// Where Bun tells the hook no names, a file's attempts are its results in order, if there are as many.
fn name_by_order(attempts: &mut [Test], results: &[Outcome]) {
    let mut names = BTreeMap::<&str, Vec<String>>::new();
    for Outcome { test, attempts } in results.iter().filter(|result| has_run(&result.test)) {
        names.entry(file(test)).or_default().extend(vec![test.name.replace(" › ", " "); *attempts.min(&1000)]);
    }
    let mut unnamed = BTreeMap::<String, Vec<&mut Test>>::new();
    for attempt in attempts.iter_mut().filter(|attempt| attempt.name.is_empty()) {
        unnamed.entry(file(attempt).to_owned()).or_default().push(attempt);
    }
    for (file, attempts) in unnamed {
        let names = names.remove(file.as_str()).filter(|names| names.len() == attempts.len()).unwrap_or_default();
        attempts.into_iter().zip(names).for_each(|(attempt, name)| attempt.name = name);
    }
}

fn with_attempts(result: Outcome, attempts: &mut Attempts, are_passes_hidden: bool) -> Test {
    let Outcome { mut test, attempts: count } = result;
    let Some(same) = attempts.get_mut(&identity(&test)).filter(|_| has_run(&test)) else { return test };
    // Of namesakes whose passes are hidden, only the duration tells which one failed.
    let distance = |at: &usize| same[*at].duration_ms.abs_diff(test.duration_ms);
    let first = if are_passes_hidden && count == 1 { (0..same.len()).min_by_key(distance).unwrap_or(0) } else { 0 };
    let mut own = Vec::from_iter(same.drain(first..same.len().min(first.saturating_add(count))));
    // What describes a flaky test is its last failure.
    let described = own.len().saturating_sub(if test.outcome == outcome::FLAKY { 2 } else { 1 });
    if described < own.len() {
        let attempt = own.remove(described);
        (test.started, test.duration_ms) = (attempt.started, test.duration_ms.max(attempt.duration_ms));
        test.attrs.extend(attempt.attrs.into_iter().filter(|(key, _)| key != key::FILE));
    }
    for attempt in own.iter().filter_map(|attempt| attempt.attrs.value(key::ATTEMPT)) {
        test.attrs.add(key::OTHER_ATTEMPT, attempt);
    }
    test
}

fn count_unnamed(report: &mut Report, [passed, skipped, failed]: [u64; 3]) {
    let named = |of: &[&str]| report.tests.iter().filter(|test| of.contains(&test.outcome.as_str())).count() as u64;
    let unloaded = report.events.iter().filter(|event| event.attrs.value(key::TYPE) == Some(problem::LOAD_ERROR));
    let rest = [
        (key::UNNAMED_PASSES, passed.saturating_sub(named(&[outcome::PASSED, outcome::FLAKY]))),
        (key::UNNAMED_SKIPS, skipped.saturating_sub(named(&[outcome::SKIPPED]))),
        (
            key::UNNAMED_FAILURES,
            failed.saturating_sub(named(&[outcome::FAILED, outcome::TIMED_OUT]) + unloaded.count() as u64),
        ),
    ];
    rest.into_iter().filter(|(_, count)| *count > 0).for_each(|(key, count)| report.attrs.add(key, count));
}

fn has_run(test: &Test) -> bool {
    test.outcome != outcome::SKIPPED && !test.name.ends_with(GROUP_HOOK)
}

fn file(test: &Test) -> &str {
    test.attrs.value(key::FILE).unwrap_or_default()
}

fn identity(test: &Test) -> (String, String) {
    (file(test).to_owned(), plain(&test.name))
}

/// The hook gets titles joined by spaces, and the output does not tell its ` > ` from one inside a title.
fn plain(name: &str) -> String {
    name.replace(" › ", " ").replace(" > ", " ")
}
