//! Ties events to their tests, and log records to their requests and tests; `docs/summary.md` has the rules.

mod requests;
mod tests;
mod windows;

pub use requests::id_in;
pub use tests::tie_events;

use glassbox_sealed::log::Record;
use glassbox_sealed::{LogTies, SealedRun, Tie, TiedBy};
use requests::Requests;
use rustc_hash::FxHashMap;
use std::io;
use tests::TestWindows;

/// Of one log. Interleaved requests may change the tie at every record.
const MOST_STRETCHES: usize = 1_000_000;

/// By log; empty if the run has neither timed tests nor requests. A program's output is tied to nothing.
pub fn tie_records(sealed: &SealedRun, warnings: &mut Vec<String>) -> io::Result<Vec<LogTies>> {
    let tests = TestWindows::new(&sealed.tests, &sealed.events);
    let mut requests = Requests::new(&sealed.events, &tests);
    if requests.is_empty() && tests.is_empty() {
        return Ok(Vec::new());
    }
    // An id may be tied to its request only by a later record, such as the access line.
    for (_, log) in sealed.backend_logs().filter(|_| !requests.is_empty()).collect::<Vec<_>>() {
        sealed.scan(log, |record| requests.learn(&log.info.name, record))?;
    }
    let correlation = Correlation { sealed, requests, tests };
    let mut all = Vec::from_iter(sealed.details.logs.iter().map(|_| LogTies::default()));
    for (number, log) in sealed.backend_logs() {
        let (LogTies { ties, stretches }, mut indices, mut tie) =
            (&mut all[number], FxHashMap::default(), Tie::default());
        sealed.scan(log, |record| {
            match stretches.len() < MOST_STRETCHES {
                true => correlation.tie(&log.info.name, record, &mut tie),
                false => tie = Tie::default(),
            }
            if stretches.last().map_or(Tie::NONE, |&(_, index)| &ties[index as usize]) != &tie {
                let index = *indices.entry(tie.clone()).or_insert_with(|| {
                    ties.push(tie.clone());
                    ties.len() as u32 - 1
                });
                stretches.push((record.line, index));
            }
        })?;
        if let Some((line, _)) = stretches.get(MOST_STRETCHES) {
            let name = &log.info.name;
            warnings.push(format!(
                "from line {line} on, {name} is not tied to requests and tests; run fewer tests at once"
            ));
        }
    }
    Ok(all)
}

struct Correlation<'a> {
    sealed: &'a SealedRun,
    requests: Requests<'a>,
    tests: TestWindows,
}

impl Correlation<'_> {
    /// Reuses `tie`, as this runs for every record.
    fn tie(&self, source: &str, record: &Record<'_>, tie: &mut Tie) {
        let SealedRun { events, tests, .. } = self.sealed;
        tie.tests.clear();
        tie.request = self.requests.find(source, record);
        let of_a_test = tie.request.filter(|&(index, _)| events[index].test.is_some());
        let Some((index, tied_by)) = of_a_test else {
            return tie.tests.extend(self.tests.at(record.time, record.time_slack));
        };
        // What an earlier attempt's request caused says nothing of the attempt that is shown.
        tie.tests.extend(events[index].test_of_shown_attempt(tests));
        if tied_by == TiedBy::Time && !tie.tests.is_empty() {
            for rival in self.requests.in_flight(record).filter_map(|index| events[index].test) {
                if !tie.tests.contains(&rival) {
                    tie.tests.push(rival);
                }
            }
        }
    }
}
