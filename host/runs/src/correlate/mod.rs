//! Joins tests, requests and log records into one timeline per test.

mod requests;
mod tests;
mod windows;

pub use requests::{Requests, Tie};
pub use tests::{TestWindows, is_of_shown_attempt, tie_events};

use crate::Result;
use crate::evidence::Evidence;
use glassbox_logs::Record;

/// Says of each log record which request caused it, and during which tests it was written.
pub struct Correlation<'a> {
    evidence: &'a Evidence,
    requests: Requests<'a>,
    tests: TestWindows,
}

#[derive(Default)]
pub struct Ties {
    /// An index into the run's events.
    pub request: Option<(usize, Tie)>,
    /// Several when tests ran in parallel and nothing but its time speaks for the record.
    pub tests: Vec<u32>,
}

impl<'a> Correlation<'a> {
    pub fn new(evidence: &'a Evidence) -> Result<Correlation<'a>> {
        let tests = TestWindows::new(&evidence.tests, &evidence.events);
        let mut requests = Requests::new(&evidence.events, &tests);
        // An id may be tied to its request only by a later record, such as the access line.
        if !requests.is_empty() {
            for log in evidence.backend_logs() {
                evidence.scan(log, |record| requests.learn(&log.info.name, record))?;
            }
        }
        Ok(Correlation { evidence, requests, tests })
    }

    /// Whether any record can be tied at all.
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.tests.is_empty()
    }

    /// Reuses `ties`, as this runs for every record.
    pub fn tie(&self, source: &str, record: &Record<'_>, ties: &mut Ties) {
        ties.tests.clear();
        ties.request = self.requests.find(source, record);
        let event = ties.request.map(|(index, _)| &self.evidence.events[index]);
        match (event, ties.request) {
            (Some(event), _) if !is_of_shown_attempt(event, &self.evidence.tests) && event.test.is_some() => {}
            (Some(event), Some((_, Tie::Id | Tie::Path))) if event.test.is_some() => ties.tests.extend(event.test),
            _ => {
                ties.tests.extend(event.and_then(|event| event.test));
                let rivals = self.requests.in_flight(record).filter_map(|index| self.evidence.events[index].test);
                if ties.tests.is_empty() {
                    ties.tests.extend(self.tests.at(record.time, record.time_slack));
                } else {
                    for test in rivals {
                        if !ties.tests.contains(&test) {
                            ties.tests.push(test);
                        }
                    }
                }
            }
        }
    }
}
