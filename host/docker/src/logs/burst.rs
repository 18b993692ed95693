//! Tells when a container writes so fast that the engine may be behind. It buffers a megabyte, and nothing shows how
//! much of that is in use.

use glassbox_model::{MILLISECOND, Timestamp};

/// A burst is this much work for the engine within `WINDOW`, where an entry counts for its bytes and `ENTRY_WORK`.
const BURST_WORK: usize = 32 << 10;
const ENTRY_WORK: usize = 64;
const WINDOW: u64 = 250 * MILLISECOND;
/// A busy engine can stall for a while with lines still in its buffer.
const LULL: u64 = 500 * MILLISECOND;

#[derive(Default)]
pub struct Bursts {
    window_start: Timestamp,
    work: usize,
    latest: Timestamp,
}

impl Bursts {
    pub fn note(&mut self, bytes: usize, time: Timestamp) {
        if time > self.window_start + WINDOW {
            (self.window_start, self.work) = (time, 0);
        }
        self.work += bytes + ENTRY_WORK;
        if self.work >= BURST_WORK {
            self.latest = time;
        }
    }

    pub fn were_over_at(&self, time: Timestamp) -> bool {
        time > self.latest + LULL
    }
}
