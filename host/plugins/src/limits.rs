//! How much time, memory and output a plugin gets.

use crate::Fault;
use std::time::Duration;
use wasmtime::ResourceLimiter;

const PATIENCE: Duration = Duration::from_secs(5);
const TIME: Duration = Duration::from_secs(30);
const READING_TIME: Duration = Duration::from_secs(120);
const MAX_WAITING: Duration = Duration::from_secs(300);
const MEMORY_BYTES: usize = 1 << 30;
const OUTPUT_BYTES: usize = 256 << 20;
/// Each memory reserves gigabytes of address space, however little it holds.
const MAX_MEMORIES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For one call of a plugin that is not bundled, and again for each MiB that it is given or reads.
    pub patience: Duration,
    /// The most for one call.
    pub time: Duration,
    /// For one call that reads reports, which may be large, or runs a model.
    pub reading_time: Duration,
    /// For one instance: all its memories and tables together.
    pub memory_bytes: usize,
    /// For one answer, and for the arguments of one call to the host.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits {
            patience: PATIENCE,
            time: TIME,
            reading_time: READING_TIME,
            memory_bytes: MEMORY_BYTES,
            output_bytes: OUTPUT_BYTES,
        }
    }
}

/// The time of one call, which grows with its input: a loop ends in seconds, and a large report is still read.
pub(crate) struct Deadline {
    /// None allows the most at once.
    patience: Option<Duration>,
    most: Duration,
    input_bytes: usize,
    /// Spent waiting for an endpoint.
    waited: Duration,
    pub allowed: Duration,
}

impl Deadline {
    pub fn new(patience: Option<Duration>) -> Deadline {
        Deadline { patience, most: Duration::ZERO, input_bytes: 0, waited: Duration::ZERO, allowed: Duration::ZERO }
    }

    pub fn add_input(&mut self, bytes: usize) {
        self.input_bytes = self.input_bytes.saturating_add(bytes);
    }

    /// Does not count a wait for a server as the plugin's own time. A plugin that keeps asking is still stopped.
    pub fn exclude_wait(&mut self, wait: Duration) {
        self.waited = (self.waited + wait).min(MAX_WAITING);
    }

    /// Gives the next call the longest time limit from its start.
    pub fn grant_max_time(&mut self) {
        self.input_bytes = u32::MAX as usize;
    }

    pub fn start(&mut self, most: Duration) -> Duration {
        (self.most, self.allowed) = (most, Duration::ZERO);
        self.extend()
    }

    pub fn end(&mut self) {
        (self.input_bytes, self.waited) = (0, Duration::ZERO);
    }

    /// The time that the call has earned since this was last asked.
    pub fn extend(&mut self) -> Duration {
        let shares = 1.0 + self.input_bytes as f64 / f64::from(1 << 20);
        let whole_seconds =
            |patience: Duration| Duration::from_secs((patience.as_secs_f64() * shares) as u64).max(patience);
        let earned = self.patience.map_or(self.most, whole_seconds).min(self.most) + self.waited;
        earned.saturating_sub(std::mem::replace(&mut self.allowed, earned))
    }
}

/// Stops an instance that outgrows its limit. Merely refusing would end in a trap that does not say why.
pub(crate) struct MemoryMeter {
    limit: usize,
    used: usize,
}

impl MemoryMeter {
    pub fn new(limit: usize) -> MemoryMeter {
        MemoryMeter { limit, used: 0 }
    }

    fn take(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > self.limit { Err(wasmtime::Error::new(Fault::OutOfMemory(self.limit))) } else { Ok(true) }
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current))
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        self.take(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES
    }
}
