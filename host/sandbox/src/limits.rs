//! How much a command may use, with all that it starts, and what is said when it takes more.

use serde::{Deserialize, Serialize};

pub const MEBIBYTE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// What is in use or swapped out. Address ranges that are only reserved do not count.
    pub memory_mb: u32,
    /// Each thread counts as one.
    pub processes: u32,
    /// The growth of all the folders that it can write to.
    pub disk_mb: u32,
    /// Summed over all cores.
    pub cpu_seconds: u32,
}

impl Default for Limits {
    fn default() -> Limits {
        // A JVM lets its heap grow to a quarter of the machine's memory.
        let memory_mb = (machine_memory_mb().unwrap_or(0) / 3).max(8_192);
        Limits { memory_mb, processes: 4_096, disk_mb: 20_480, cpu_seconds: 36_000 }
    }
}

fn machine_memory_mb() -> Option<u32> {
    let table = std::fs::read_to_string("/proc/meminfo").ok()?;
    let kilobytes: u64 = table.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse().ok()?;
    (kilobytes / 1024).try_into().ok()
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ExceededLimit {
    Memory,
    Processes,
    Disk,
    /// A file system has less room than the limit allows.
    Room,
    Cpu,
    /// The kernel takes the cover off a hidden file when that is replaced from outside.
    Uncovered,
}

impl Limits {
    pub(crate) fn memory_bytes(&self) -> u64 {
        u64::from(self.memory_mb) * MEBIBYTE
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        u64::from(self.disk_mb) * MEBIBYTE
    }

    /// `was_ended` is false if the command had ended by itself when the breach was seen.
    pub(crate) fn explain(&self, breach: ExceededLimit, was_ended: bool) -> String {
        let subject = if was_ended { "the command was ended, as it" } else { "the command" };
        let (excess, field) = match breach {
            ExceededLimit::Memory => {
                (format!("used more than its limit of {} MiB of memory", self.memory_mb), "memoryMb")
            }
            ExceededLimit::Processes => {
                (format!("had more than its limit of {} processes and threads", self.processes), "processes")
            }
            ExceededLimit::Disk => (format!("wrote more than its limit of {} MiB of files", self.disk_mb), "diskMb"),
            ExceededLimit::Cpu => {
                (format!("used more than its limit of {} s of CPU time", self.cpu_seconds), "cpuSeconds")
            }
            ExceededLimit::Room => {
                return format!(
                    "{subject} took nine tenths of a disk's free space; make room in TMPDIR or the repository"
                );
            }
            ExceededLimit::Uncovered => {
                return format!("{subject} could see a hidden file that was replaced; run it again");
            }
        };
        format!("{subject} {excess}; to allow more, raise the repository's `permissions.limits.{field}`")
    }
}
