//! A place in a container's log, so that the log can be opened again and no entry is lost or taken twice.
//!
//! The engine offers no offsets. Stamps rise within stdout and within stderr, but not across them, and may repeat.

use super::entries::{Entry, Start};
use glassbox_model::{SECOND, Timestamp};

/// How far from the end of the log the place is looked for, in turn, before the whole log is.
const SEARCHES: [usize; 2] = [200, 20_000];

/// The last stamp taken from a stream, and how many entries with that stamp were.
type Place = (Timestamp, usize);

pub struct Cursor {
    streams: [Place; 2],
    entries: usize,
}

impl Cursor {
    /// Just after `history`, the end of a log.
    pub fn after(history: &[Entry]) -> Cursor {
        let earliest = history.iter().map(|entry| entry.stamp).min().unwrap_or(0);
        let mut cursor = Cursor { streams: [(earliest, 0); 2], entries: 0 };
        history.iter().for_each(|entry| cursor.advance(entry));
        cursor
    }

    /// Where to open the log, cheapest first. The last is sure to reach back far enough.
    pub fn starts(&self) -> Vec<Start> {
        let latest = self.streams[0].0.max(self.streams[1].0);
        let searches = SEARCHES.into_iter().filter(|count| *count < self.entries).map(Start::Last);
        searches.chain([Start::Since(latest.saturating_sub(SECOND))]).collect()
    }

    pub fn is_past(&self, entry: &Entry) -> bool {
        entry.stamp < self.streams[usize::from(entry.is_stderr)].0
    }

    pub fn has_reached(&self, entry: &Entry) -> bool {
        entry.stamp <= self.streams[usize::from(entry.is_stderr)].0
    }

    pub fn advance(&mut self, entry: &Entry) {
        let place = &mut self.streams[usize::from(entry.is_stderr)];
        *place = (entry.stamp, if place.0 == entry.stamp { place.1 + 1 } else { 1 });
        self.entries += 1;
    }

    pub fn repeats(&self) -> Repeats {
        Repeats(self.streams.map(Some))
    }
}

/// Recognises the entries at the start of a reopened log that were taken before.
pub struct Repeats([Option<Place>; 2]);

impl Repeats {
    pub fn includes(&mut self, entry: &Entry) -> bool {
        let stream = &mut self.0[usize::from(entry.is_stderr)];
        match stream {
            Some((stamp, _)) if entry.stamp < *stamp => {}
            Some((stamp, count @ 1..)) if entry.stamp == *stamp => *count -= 1,
            // All that follows is new, even if the engine's clock is set back.
            _ => *stream = None,
        }
        stream.is_some()
    }
}
