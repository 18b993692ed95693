//! Which test an event or a moment belongs to.

use super::windows::{Window, Windows};
use glassbox_model::value::resource;
use glassbox_model::view::Request;
use glassbox_model::{Event, MILLISECOND, Outcome, Test, Timestamp, key, kind};
use std::collections::{HashMap, HashSet};

/// Runners stamp in whole milliseconds, and some leave set-up and teardown out of a test's time.
const EDGE: u64 = 2 * MILLISECOND;
/// How long after its test a worker's event still belongs to it.
const TRAILING_TIME: u64 = 1_000 * MILLISECOND;

/// Gives each event its test: by the key of its attempt, else by its worker and time, else by time alone.
pub fn tie_events(tests: &[Test], events: &mut [Event]) {
    let mut by_attempt = HashMap::new();
    for (index, test) in (0u32..).zip(tests) {
        by_attempt
            .extend(test.attrs.all(key::ATTEMPT).chain(test.attrs.all(key::OTHER_ATTEMPT)).map(|key| (key, index)));
    }
    for event in events.iter_mut() {
        event.test = event.test.or_else(|| by_attempt.get(event.attrs.get(key::ATTEMPT)?).copied());
    }
    let windows = TestWindows::new(tests, events);
    for event in events.iter_mut().filter(|event| event.test.is_none() && event.kind != kind::PROBLEM) {
        event.test = windows.owner(event, tests);
    }
    tie_statements(events);
}

/// Among parallel tests, a server's statement is of the one whose request was in flight, or of the one that failed with it.
fn tie_statements(events: &mut [Event]) {
    let is_untied = |event: &Event| event.kind == kind::SQL && event.test.is_none();
    if !events.iter().any(is_untied) {
        return;
    }
    let is_call =
        |request: Request<'_>| matches!(request.resource(), Some(resource::DOCUMENT | resource::FETCH | resource::API));
    let calls = events.iter().enumerate().filter(|(_, event)| event.as_request().is_some_and(is_call));
    let windows = Windows::new(calls.map(|(index, event)| Window {
        start: event.time,
        end: event.time.saturating_add(event.duration()),
        index,
    }));
    for index in 0..events.len() {
        let statement = &events[index];
        let fits = |request: &&Event| !statement.attrs.has(key::FAILURE) || Request::new(&request.attrs).is_failure();
        let requests = windows.at(statement.time, EDGE).map(|window| &events[window.index]).filter(fits);
        let tests = HashSet::<u32>::from_iter(requests.filter_map(|request| request.test));
        if is_untied(statement) && tests.len() == 1 {
            events[index].test = tests.into_iter().next();
        }
    }
}

/// When each test ran.
pub struct TestWindows {
    windows: Windows,
    ends: Vec<Timestamp>,
}

impl TestWindows {
    pub fn new(tests: &[Test], events: &[Event]) -> TestWindows {
        let window = |(index, test): (usize, &Test)| Window { start: test.started, end: test.ended(), index };
        let mut spans: Vec<Window> = tests.iter().enumerate().map(window).collect();
        let is_surely_its =
            |event: &&Event| event.attrs.has(key::ATTEMPT) && event.test_of_shown_attempt(tests).is_some();
        for event in events.iter().filter(is_surely_its) {
            let span = &mut spans[event.test.unwrap_or_default() as usize];
            span.end = span.end.max(event.time);
        }
        let ends = spans.iter().map(|span| span.end).collect();
        TestWindows {
            windows: Windows::new(spans.into_iter().filter(|span| tests[span.index].outcome != Outcome::Skipped)),
            ends,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    pub fn end(&self, test: u32) -> Timestamp {
        self.ends[test as usize]
    }

    /// The tests that were running at `time`; if none was, those within `slack` of it.
    pub fn at(&self, time: Timestamp, slack: u64) -> impl Iterator<Item = u32> {
        let slack =
            if self.windows.at(time, 0).next().is_some() && slack <= TRAILING_TIME / 10 { 0 } else { slack + EDGE };
        self.windows.at(time, slack).map(|window| window.index as u32)
    }

    fn owner(&self, event: &Event, tests: &[Test]) -> Option<u32> {
        let worker = event.attrs.get(key::WORKER);
        let in_its_worker = |window: &&Window| worker.is_some() && tests[window.index].attrs.get(key::WORKER) == worker;
        let had_begun = |window: &&Window| window.start <= event.time + EDGE;
        let nearest = self.windows.at(event.time, TRAILING_TIME).filter(in_its_worker).filter(had_begun);
        if let Some(window) = nearest.min_by_key(|window| window.distance(event.time)) {
            return Some(window.index as u32);
        }
        let mut running = self.at(event.time, 0);
        running.next().filter(|_| running.next().is_none())
    }
}
