//! Remembers when the lines of a stream were completed, as precisely as a bounded number of marks allows.

use super::storage::Gap;
use glassbox_model::{Arrival, MILLISECOND, Timestamp};

pub const MAX_MARKS: usize = 50_000;
const FINEST_RESOLUTION: u64 = MILLISECOND / 10;

/// The lines from `line` up to the next mark were completed between `first` and `last`.
#[derive(Clone, Copy)]
struct Mark {
    line: u64,
    first: Timestamp,
    last: Timestamp,
}

#[derive(Default)]
pub struct Arrivals {
    marks: Vec<Mark>,
    /// How often the resolution was halved to stay within [`MAX_MARKS`].
    coarsenings: u32,
    whole_lines: u64,
    has_open_line: bool,
    latest: Timestamp,
}

impl Arrivals {
    pub fn note(&mut self, bytes: &[u8], time: Timestamp) {
        let Some(last) = bytes.last() else { return };
        self.latest = self.latest.max(time);
        self.has_open_line = *last != b'\n';
        let completed = memchr::memchr_iter(b'\n', bytes).count() as u64;
        if completed > 0 {
            self.mark_next_line();
            self.whole_lines += completed;
        }
    }

    pub fn finish(mut self, gap: Option<Gap>) -> Vec<Arrival> {
        if self.has_open_line {
            self.mark_next_line();
        }
        let mut arrivals: Vec<Arrival> = Vec::with_capacity(self.marks.len());
        for mark in &self.marks {
            let line = gap.map_or(mark.line, |gap| gap.renumber(mark.line, self.whole_lines));
            arrivals.pop_if(|before| before.line == line);
            arrivals.push(Arrival { line, time: mark.last });
        }
        arrivals
    }

    fn mark_next_line(&mut self) {
        self.add(Mark { line: self.whole_lines + 1, first: self.latest, last: self.latest });
        while self.marks.len() > MAX_MARKS {
            self.coarsenings += 1;
            std::mem::take(&mut self.marks).into_iter().for_each(|mark| self.add(mark));
        }
    }

    fn add(&mut self, mark: Mark) {
        match self.marks.last_mut() {
            Some(open) if mark.last - open.first < FINEST_RESOLUTION << self.coarsenings => open.last = mark.last,
            _ => self.marks.push(mark),
        }
    }
}
