//! What a plugin did in one run: how long it took, and how it misbehaved.

use crate::Origin;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// A stored format: fields are only added.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub name: String,
    pub version: String,
    pub origin: Origin,
    pub sha256: String,
    /// Compiling included, if the cache did not have it.
    pub loading: Duration,
    /// Summed over all calls into it.
    pub working: Duration,
    pub was_stopped: bool,
}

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
