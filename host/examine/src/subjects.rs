//! Which failures the second pass is worth its time for, and which tests to compare them with.

use crate::Lab;
use glassbox_diagnose::{Cause, Clue, ClueKind, Diagnosis};
use glassbox_model::{Event, Level, Outcome, Test, key, kind, value};
use glassbox_sealed::SealedRun;
use std::collections::BTreeSet;
use url::{Host, Url};

const MOST_CAUSES: usize = 5;
const MOST_TESTS_OF_A_CAUSE: usize = 5;
const MOST_NEIGHBOURS: usize = 30;
/// With fewer in the failed tests' own files, so many other files are loaded too.
const FEW_NEIGHBOURS: usize = 10;
const MOST_OTHER_FILES: usize = 2;
/// The tests of a trial may have taken one part in so many of the time that is left, as tracing slows them.
const TIME_SHARE: u32 = 8;

/// A cause that no evidence explains.
pub struct Unexplained {
    /// Its number in the diagnosis.
    pub number: u32,
    /// Those of one start of a runner. The first stands for the cause.
    pub tests: Vec<u32>,
}

/// Also the first test of each cause that is not run again, with the host that it reached.
pub fn unexplained(lab: &Lab<'_>, diagnosis: &Diagnosis) -> (Vec<Unexplained>, Vec<(u32, String)>) {
    let (mut causes, mut remote) = (Vec::new(), Vec::new());
    for (number, Cause { failures, .. }) in diagnosis.numbered_causes().take(MOST_CAUSES) {
        let is_own = |clue: &&Clue| clue.cause == Some(number);
        // One of each wording, and then the next of each.
        let nth_of_each = |nth: usize| failures.iter().filter_map(move |failure| failure.tests.get(nth).copied());
        let is_fit = |&number: &u32| {
            let test = lab.test(number);
            test.outcome.is_failure()
                && test.outcome != Outcome::Interrupted
                && lab.can_choose(test)
                && !has_failed_subtest(lab.first, test)
        };
        let mut tests = Vec::from_iter((0..MOST_TESTS_OF_A_CAUSE).flat_map(nth_of_each).filter(is_fit));
        let Some(&first) = tests.first().filter(|_| !diagnosis.clues.iter().filter(is_own).any(explains)) else {
            continue;
        };
        if let Some(host) = remote_host(lab, first) {
            remote.push((first, host));
            continue;
        }
        let start = |test: u32| lab.test(test).attrs.get(key::START);
        tests.retain(|&test| start(test) == start(first) && remote_host(lab, test).is_none());
        tests.truncate(MOST_TESTS_OF_A_CAUSE);
        causes.push(Unexplained { number: number as u32, tests });
    }
    (causes, remote)
}

/// Then that subtest is the one to look at.
pub fn has_failed_subtest(run: &SealedRun, test: &Test) -> bool {
    let is_inside = |other: &Test| other.name.strip_prefix(&test.name).is_some_and(|rest| rest.starts_with(" › "));
    run.tests.iter().any(|other| {
        is_inside(other) && other.outcome.is_failure() && other.attrs.get(key::FILE) == test.attrs.get(key::FILE)
    })
}

/// Whether it names a cause that lies outside the test's own process.
fn explains(clue: &Clue) -> bool {
    match &clue.kind {
        ClueKind::Log { .. } => clue.level >= Level::ERROR,
        ClueKind::PageError | ClueKind::Obstruction => true,
        ClueKind::Other(kind) => kind == kind::CONTAINER,
        _ => false,
    }
}

/// Another machine that the test reached, or that its process did outside any test.
fn remote_host(lab: &Lab<'_>, test: u32) -> Option<String> {
    // Through a proxy on this machine, only the URL tells.
    let variables =
        lab.trials.replay.runners.iter().flat_map(|runner| &runner.start.variables).map(|(name, _)| name.clone());
    let mut variables = variables.chain(std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()));
    let has_proxy =
        variables.any(|name| ["http_proxy", "https_proxy", "all_proxy"].contains(&name.to_lowercase().as_str()));
    let host_of = |event: &Event| {
        if event.kind == kind::CONNECTION {
            return Some(event.text.clone());
        }
        let is_of_page = event.attrs.get(key::RESOURCE).is_some_and(|resource| resource != value::resource::API);
        let is_sent = !event.attrs.has(key::IN_PROCESS) && (has_proxy || is_of_page);
        let url = Url::parse(event.as_request().filter(|_| is_sent)?.url()).ok()?;
        let is_local = match url.host()? {
            Host::Domain(name) => name.trim_end_matches('.').rsplit('.').next() == Some("localhost"),
            Host::Ipv4(address) => address.is_loopback() || address.is_unspecified(),
            Host::Ipv6(address) => address.is_loopback() || address.is_unspecified(),
        };
        url.host_str().filter(|_| !is_local).map(str::to_owned)
    };
    let worker = lab.test(test).attrs.get(key::WORKER);
    let is_own = |event: &&Event| match event.kind == kind::CONNECTION && !event.attrs.has(key::ATTEMPT) {
        true => event.attrs.get(key::WORKER) == worker,
        false => event.test == Some(test),
    };
    lab.first.events.iter().filter(is_own).find_map(host_of)
}

/// The passing tests that ran nearest to the subjects, in their files if there are enough.
pub fn neighbours(lab: &Lab<'_>, subjects: &[u32]) -> Vec<u32> {
    let (peers, file) = (lab.peers(subjects[0]), |test: u32| lab.test(test).attrs.get(key::FILE));
    let places = Vec::from_iter(subjects.iter().filter_map(|subject| peers.iter().position(|peer| peer == subject)));
    let own_files = BTreeSet::from_iter(subjects.iter().map(|&subject| file(subject)));
    let mut passed = Vec::from_iter(
        peers.iter().copied().enumerate().filter(|&(_, test)| lab.test(test).outcome == Outcome::Passed),
    );
    passed.sort_by_key(|&(place, test)| {
        (!own_files.contains(&file(test)), places.iter().map(|own| own.abs_diff(place)).min())
    });

    let (mut files, mut chosen) = (own_files.clone(), Vec::new());
    let mut ms_left = (lab.time_left() / TIME_SHARE).as_millis() as u64;
    for (_, test) in passed {
        let may_load_more = chosen.len() < FEW_NEIGHBOURS && files.len() < own_files.len() + MOST_OTHER_FILES;
        if chosen.len() == MOST_NEIGHBOURS || !(files.contains(&file(test)) || may_load_more) {
            break;
        }
        if lab.test(test).duration_ms <= ms_left / 2 && remote_host(lab, test).is_none() {
            ms_left -= lab.test(test).duration_ms;
            files.insert(file(test));
            chosen.push(test);
        }
    }
    chosen
}

/// Those of the tests that may run again unasked.
pub fn local(lab: &Lab<'_>, mut tests: Vec<u32>) -> Vec<u32> {
    let has_traffic = BTreeSet::from_iter(lab.first.events.iter().filter_map(|event| event.test));
    tests.retain(|&test| !lab.is_unasked.get() || !has_traffic.contains(&test) || remote_host(lab, test).is_none());
    tests
}
