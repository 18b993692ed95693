//! The timeline as the page lists it: repeats are folded, and a log of any size gives a bounded number of rows.

use crate::Result;
use crate::timeline::{self, Entry, request_of, tests_of};
use glassbox_model::{EvidenceId, Level};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Record;
use rustc_hash::FxHashMap;

const MOST_RECORDS: usize = 50_000;
/// Beyond that there is still room for this many errors, and for the first records of each request.
const MOST_ERRORS: usize = 10_000;
const MOST_OF_A_REQUEST: usize = 100;
/// After so many like records in a row, the last one stands for those that follow.
const REPEATS_SHOWN: u32 = 3;

pub struct Rows {
    /// In the timeline's order.
    pub rows: Vec<Row>,
    /// The records for which there was no room.
    pub omitted: u64,
}

pub struct Row {
    pub entry: Entry,
    /// How many like it it stands for.
    pub count: u64,
    /// The last of those. They follow each other in their log.
    pub last: EvidenceId,
}

impl Row {
    fn of(entry: Entry) -> Row {
        Row { entry, count: 1, last: entry.id }
    }

    pub fn stands_for(&self, id: EvidenceId) -> bool {
        (self.entry.id..=self.last).contains(&id)
    }
}

impl Rows {
    pub fn of(sealed: &SealedRun) -> Result<Rows> {
        let (mut rows, mut records) = (Vec::new(), Records::default());
        timeline::for_each(sealed, |entry, record| match record {
            Some(record) => records.add(sealed, entry, record),
            None => rows.push(Row::of(entry)),
        })?;
        rows.append(&mut records.rows);
        rows.sort_by_key(|row| row.entry);
        Ok(Rows { rows, omitted: records.omitted })
    }
}

#[derive(Default)]
struct Records {
    rows: Vec<Row>,
    /// The last row's template, and how many rows in a row had it; 0 if a record came between.
    template: u64,
    repeats: u32,
    errors: usize,
    of_request: FxHashMap<usize, usize>,
    omitted: u64,
}

impl Records {
    fn add(&mut self, sealed: &SealedRun, entry: Entry, record: &Record<'_>) {
        let is_repeat = self.repeats > 0 && record.template != 0 && record.template == self.template;
        let likeness = |entry: Entry| {
            let log = if let EvidenceId::Record { log, .. } = entry.id { Some(log) } else { None };
            (log, entry.level, request_of(sealed, entry.id), tests_of(sealed, entry.id))
        };
        match self.rows.last_mut().filter(|last| is_repeat && likeness(last.entry) == likeness(entry)) {
            Some(last) if self.repeats >= REPEATS_SHOWN => {
                (last.count, last.last) = (last.count + 1, entry.id);
                return;
            }
            Some(_) => self.repeats += 1,
            None => (self.template, self.repeats) = (record.template, 1),
        }
        self.errors += usize::from(record.level >= Level::ERROR);
        let of_request = request_of(sealed, entry.id);
        let of_request =
            of_request.map(|(index, _)| *self.of_request.entry(index).and_modify(|n| *n += 1).or_insert(1));
        let has_room = self.rows.len() < MOST_RECORDS
            || (record.level >= Level::ERROR && self.errors <= MOST_ERRORS)
            || of_request.is_some_and(|count| count <= MOST_OF_A_REQUEST);
        if has_room {
            self.rows.push(Row::of(entry));
        } else {
            (self.omitted, self.repeats) = (self.omitted + 1, 0);
        }
    }
}
