//! What a plugin did in one run: how long it took, and how it misbehaved.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

#[derive(Default)]
pub(crate) struct UsageCounters {
    nanoseconds: AtomicU64,
    /// Each holds the first such message.
    pub stopped: OnceLock<String>,
    pub refused: OnceLock<String>,
    pub printed: OnceLock<String>,
}

impl UsageCounters {
    pub fn add(&self, time: Duration) {
        self.nanoseconds.fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }

    pub fn working(&self) -> Duration {
        Duration::from_nanos(self.nanoseconds.load(Ordering::Relaxed))
    }

    pub fn notices(&self) -> impl Iterator<Item = &String> {
        [&self.stopped, &self.refused, &self.printed].into_iter().filter_map(OnceLock::get)
    }
}
