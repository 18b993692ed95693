//! How much time, memory and output a plugin gets.

use crate::Fault;
use std::time::Duration;
use wasmtime::ResourceLimiter;

const TIME: Duration = Duration::from_secs(30);
const READING_TIME: Duration = Duration::from_secs(120);
const MEMORY_BYTES: usize = 1 << 30;
const OUTPUT_BYTES: usize = 256 << 20;
/// Each memory reserves gigabytes of address space, however little it holds.
const MAX_MEMORIES: usize = 16;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// For one call.
    pub time: Duration,
    /// For one call that reads reports, which may be large.
    pub reading_time: Duration,
    /// For one instance: all its memories and tables together.
    pub memory_bytes: usize,
    /// For one answer, and for the arguments of one call to the host.
    pub output_bytes: usize,
}

impl Default for Limits {
    fn default() -> Limits {
        Limits { time: TIME, reading_time: READING_TIME, memory_bytes: MEMORY_BYTES, output_bytes: OUTPUT_BYTES }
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
