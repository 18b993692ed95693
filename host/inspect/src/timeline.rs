//! A run's events and its backends' records in one order, for queries and for the page alike.
//!
//! An entry holds no text, so that memory does not grow with the logs; [`read_records`] gets those of a page.

use glassbox_model::{EvidenceId, Level, Timestamp, kind};
use glassbox_sealed::log::{BlockPlace, Record};
use glassbox_sealed::{SealedRun, TiedBy};
use std::collections::BTreeMap;
use std::io;
use std::ops::ControlFlow;

/// Ordered by time; events go before the records of the same instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub time: Timestamp,
    pub id: EvidenceId,
    pub level: Level,
    /// Where a record lies in its log.
    block: Option<BlockPlace>,
}

/// Visits the events, and then each log's records with their entries. The caller sorts what it keeps.
pub fn for_each(sealed: &SealedRun, mut visit: impl FnMut(Entry, Option<&Record<'_>>)) -> io::Result<()> {
    let events = sealed.events.iter().enumerate();
    for (index, event) in events.filter(|(_, event)| ![kind::DOM, kind::ACCESSIBILITY_TREE].contains(&&*event.kind)) {
        visit(Entry { time: event.time, id: EvidenceId::Event(index), level: event.level, block: None }, None);
    }
    for (number, log) in sealed.backend_logs() {
        let stored = sealed.open(log)?;
        for block in stored.blocks()? {
            stored.for_each_in(block, |record| {
                let id = EvidenceId::Record { log: number, line: record.line };
                // A coarse stamp must not put a record before the request that caused it.
                let time = record.time.max(request_of(sealed, id).map_or(0, |(index, _)| sealed.events[index].time));
                visit(Entry { time, id, level: record.level, block: Some(block) }, Some(record));
                ControlFlow::Continue(())
            })?;
        }
    }
    Ok(())
}

/// The event that caused a record.
pub fn request_of(sealed: &SealedRun, id: EvidenceId) -> Option<(usize, TiedBy)> {
    if let EvidenceId::Record { log, line } = id { sealed.seal.tie(log, line).request } else { None }
}

/// Of a test that was tried several times, only the attempt that its message describes counts.
pub fn tests_of(sealed: &SealedRun, id: EvidenceId) -> &[u32] {
    match id {
        EvidenceId::Record { log, line } => &sealed.seal.tie(log, line).tests,
        EvidenceId::Event(index) if sealed.events[index].test_of_shown_attempt(&sealed.tests).is_some() => {
            sealed.events[index].test.as_slice()
        }
        EvidenceId::Event(_) | EvidenceId::Test(_) => &[],
    }
}

/// The texts of the records among the entries, by log and line. It reads only the blocks that hold them.
pub fn read_records(
    sealed: &SealedRun,
    entries: impl Iterator<Item = Entry>,
) -> io::Result<BTreeMap<usize, BTreeMap<u64, String>>> {
    let mut wanted = BTreeMap::<usize, BTreeMap<BlockPlace, Vec<u64>>>::new();
    for entry in entries {
        if let (EvidenceId::Record { log, line }, Some(block)) = (entry.id, entry.block) {
            wanted.entry(log).or_default().entry(block).or_default().push(line);
        }
    }
    let mut texts = BTreeMap::<usize, BTreeMap<u64, String>>::new();
    for (log, blocks) in wanted {
        let (stored, texts) = (sealed.open(&sealed.details.logs[log])?, texts.entry(log).or_default());
        for (block, mut lines) in blocks {
            lines.sort_unstable();
            stored.for_each_in(block, |record| {
                if lines.binary_search(&record.line).is_ok() {
                    texts.insert(record.line, record.text.to_owned());
                }
                if Some(&record.line) < lines.last() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
    }
    Ok(texts)
}
