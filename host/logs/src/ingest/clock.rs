//! Puts records on the host's clock, by their own stamps and by when their lines arrived.

use glassbox_model::{Arrival, MILLISECOND, SECOND, Timestamp};

/// Every time zone, and every missing date or year, is off by a multiple of this.
const ZONE_STEP: i128 = 15 * 60 * SECOND as i128;
/// A stamp may be this far ahead of its arrival, from rounding or another machine's clock.
const MAX_LEAD: i128 = 2 * SECOND as i128;
/// A new shift is believed only if it brings a stamp this close to its arrival.
const MAX_LAG_OF_NEW_SHIFT: i128 = 60 * SECOND as i128;
/// How long a line usually takes from its writer to the host.
const ARRIVAL_SLACK: u64 = 10 * MILLISECOND;

/// The true time may lie up to `slack` before or after `time`.
#[derive(Clone, Copy, Default)]
pub struct Moment {
    pub time: Timestamp,
    pub slack: u64,
}

pub struct Clock {
    arrivals: Vec<Arrival>,
    /// Indexes the arrival of the last line asked for.
    current: usize,
    /// What the stream's stamps lack to be UTC.
    shift: i128,
    last: Moment,
}

impl Clock {
    pub fn new(arrivals: Vec<Arrival>) -> Clock {
        Clock { arrivals, current: 0, shift: 0, last: Moment::default() }
    }

    /// Lines must ascend. A `stamp` of 0 is none.
    pub fn moment(&mut self, line: u64, stamp: Timestamp) -> Moment {
        self.last = match self.arrival(line) {
            Some(arrival) => self.corrected(stamp, arrival).unwrap_or(Moment { time: arrival, slack: ARRIVAL_SLACK }),
            None if stamp == 0 => self.last,
            None => Moment { time: stamp, slack: resolution(stamp) },
        };
        self.last
    }

    fn arrival(&mut self, line: u64) -> Option<Timestamp> {
        while self.arrivals.get(self.current + 1).is_some_and(|next| next.line <= line) {
            self.current += 1;
        }
        self.arrivals.get(self.current).filter(|arrival| arrival.line <= line).map(|arrival| arrival.time)
    }

    /// Nothing if the stamp is missing or makes no sense, as under a test's fake clock.
    fn corrected(&mut self, stamp: Timestamp, arrival: Timestamp) -> Option<Moment> {
        if stamp == 0 {
            return None;
        }
        let lag = i128::from(arrival) - i128::from(stamp);
        let shift = (lag + MAX_LEAD).div_euclid(ZONE_STEP) * ZONE_STEP;
        if shift != self.shift && lag - shift > MAX_LAG_OF_NEW_SHIFT {
            return None;
        }
        self.shift = shift;
        let earliest = u64::try_from(i128::from(stamp) + shift).ok()?.min(arrival);
        let waited = arrival - earliest;
        Some(match resolution(stamp) {
            SECOND if waited <= SECOND + ARRIVAL_SLACK => Moment { time: arrival, slack: ARRIVAL_SLACK },
            // It sat in a buffer, so its arrival says nothing about the fraction.
            SECOND => Moment { time: earliest + SECOND / 2, slack: SECOND / 2 },
            slack => Moment { time: earliest, slack },
        })
    }
}

fn resolution(stamp: Timestamp) -> u64 {
    if stamp.is_multiple_of(SECOND) {
        SECOND
    } else if stamp.is_multiple_of(MILLISECOND) {
        MILLISECOND
    } else {
        0
    }
}
