//! Joins what several report files say of one test, by the attrs that `docs/evidence.md` lists for it.
//!
//! Invariant (no hidden failure): a failed test is dropped only for another that tells of a failure too.

use glassbox_model::key::{ATTACHMENT, OF_RESULT, REPLACES, RESULT_ID, TEST_ID};
use glassbox_model::{Event, Outcome, Report, Test, key, kind};
use std::collections::{HashMap, HashSet};

/// Confines the tests' ids to the folder of their file: another folder is another browser's or machine's run.
pub fn scope(report: &mut Report, file: &str) {
    let folder = file.rsplit_once('/').map_or("", |(folder, _)| folder);
    for (_, id) in report.tests.iter_mut().flat_map(|test| &mut test.attrs.0).filter(|(key, _)| key == TEST_ID) {
        *id = format!("{folder}\n{id}");
    }
}

pub fn join(report: &mut Report) {
    add_attachments(report);
    drop_told_problems(report);
    // For each test that is dropped, the one that stands for it.
    let mut heirs = HashMap::new();
    find_copies(&report.tests, &mut heirs);
    merge_attempts(&mut report.tests, &mut heirs);
    report.remove_tests(&heirs.into_iter().map(|(dropped, heir)| (dropped, Some(heir))).collect());
    for test in &mut report.tests {
        test.attrs.0.retain(|(key, _)| ![TEST_ID, RESULT_ID, REPLACES, ATTACHMENT].contains(&key.as_str()));
    }
}

fn add_attachments(report: &mut Report) {
    let attachments = report.events.extract_if(.., |event| event.kind == kind::ATTACHMENT);
    let texts: HashMap<String, String> =
        attachments.filter_map(|event| Some((event.attrs.get(key::NAME)?.to_owned(), event.text))).collect();
    for test in &mut report.tests {
        let attached: Vec<&str> =
            test.attrs.all(ATTACHMENT).filter_map(|name| texts.get(name)).map(String::as_str).collect();
        if !attached.is_empty() {
            test.attrs.set(key::OUTPUT, attached.join("\n"));
        }
    }
}

/// A fixture's failure is a problem of its own only if one of the tests that it served does not tell it.
fn drop_told_problems(report: &mut Report) {
    let failed: HashSet<&str> = report
        .tests
        .iter()
        .filter(|test| test.outcome.had_failure())
        .filter_map(|test| test.attrs.get(RESULT_ID))
        .collect();
    let is_told = |event: &Event| {
        event.kind == kind::PROBLEM
            && event.attrs.has(OF_RESULT)
            && event.attrs.all(OF_RESULT).all(|id| failed.contains(id))
    };
    report.events.retain(|event| !is_told(event));
    report.events.iter_mut().for_each(|event| event.attrs.remove(OF_RESULT));
}

/// Results that were read twice: from a file and from a merger of it, or from two formats of one run.
fn find_copies(tests: &[Test], heirs: &mut HashMap<usize, usize>) {
    let (mut results, mut replacing) = (HashMap::new(), HashMap::new());
    for (index, test) in tests.iter().enumerate() {
        if let Some(id) = test.attrs.get(RESULT_ID) {
            let first = *results.entry((id, &test.name, test.outcome.name())).or_insert(index);
            heirs.extend((first != index).then_some((index, first)));
        }
        if let Some(name) = test.attrs.get(REPLACES) {
            let known = replacing.entry(name).or_insert(index);
            if test.outcome.had_failure() {
                *known = index;
            }
        }
    }
    for (index, test) in
        tests.iter().enumerate().filter(|(_, test)| !test.attrs.has(REPLACES) && !test.attrs.has(RESULT_ID))
    {
        let heir = replacing.get(test.name.split(['(', '[']).next().unwrap_or_default());
        let heir = heir.filter(|&&heir| tests[heir].outcome.had_failure() || !test.outcome.had_failure());
        heirs.extend(heir.map(|&heir| (index, heir)));
    }
}

fn merge_attempts(tests: &mut [Test], heirs: &mut HashMap<usize, usize>) {
    let mut groups: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, test) in tests.iter().enumerate().filter(|(index, _)| !heirs.contains_key(index)) {
        if let Some(id) = test.attrs.get(TEST_ID) {
            groups.entry(id.to_owned()).or_default().push(index);
        }
    }
    for mut group in groups.into_values() {
        group.sort_by_key(|&index| (tests[index].started, tests[index].ended(), !tests[index].outcome.is_failure()));
        // What ran at the same time was not one test tried again.
        if group.windows(2).any(|pair| tests[pair[0]].ended() > tests[pair[1]].started) {
            continue;
        }
        let last_of =
            |is_wanted: fn(Outcome) -> bool| group.iter().copied().rfind(|&index| is_wanted(tests[index].outcome));
        let last = last_of(|outcome| outcome != Outcome::Skipped).unwrap_or(group[0]);
        let told = last_of(Outcome::had_failure).unwrap_or(last);
        if told != last {
            tests[told].outcome = Outcome::Flaky;
        }
        heirs.extend(group.iter().filter(|&&index| index != told).map(|&index| (index, told)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_model::{Attrs, MILLISECOND};

    fn attempt(outcome: Outcome, start_ms: u64) -> Test {
        let attrs = Attrs::default().with(TEST_ID, "t");
        Test { outcome, started: start_ms * MILLISECOND, duration_ms: 10, attrs, ..Test::default() }
    }

    #[track_caller]
    fn check(tests: Vec<Test>, expected: &[Outcome]) {
        let mut report = Report { tests, ..Report::default() };
        join(&mut report);
        assert_eq!(report.tests.iter().map(|test| test.outcome).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn the_last_attempt_that_ran_decides() {
        use Outcome::{Failed, Flaky, Passed, Skipped};
        check(vec![attempt(Passed, 20), attempt(Failed, 10)], &[Flaky]);
        check(vec![attempt(Failed, 20), attempt(Passed, 10)], &[Failed]);
        check(vec![attempt(Failed, 10), attempt(Failed, 20), attempt(Skipped, 30)], &[Failed]);
        check(vec![attempt(Failed, 10), attempt(Passed, 15)], &[Failed, Passed]);
    }

    #[test]
    fn events_stay_with_their_tests() {
        let tests = vec![attempt(Outcome::Passed, 20), Test::default(), attempt(Outcome::Failed, 10)];
        let events = (0..3).map(|index| Event { test: Some(index), ..Event::default() }).collect();
        let mut report = Report { tests, events, ..Report::default() };
        join(&mut report);
        assert_eq!(report.events.iter().map(|event| event.test).collect::<Vec<_>>(), [Some(1), Some(0), Some(1)]);
    }
}
