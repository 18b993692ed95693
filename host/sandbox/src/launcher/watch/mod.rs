//! Holds a command to its limits, from the launcher, which the command can neither see nor signal.
//!
//! It measures, since neither of the kernel's means serves everywhere: a cgroup must have been delegated, and a limit
//! on address space stops Chromium, Node.js, Go and the JVM, which reserve far more than they use.

mod disk;
mod processes;

use crate::limits::{ExceededLimit, Limits};
use crate::protocol::Plan;
use crate::view::Mount;
use disk::Disk;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use processes::{ProcessScan, UnlinkedFiles};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(50);
/// Looking at every descriptor of every process costs more than all the rest.
const DESCRIPTORS_INTERVAL: Duration = Duration::from_millis(500);
const NICENESS: i32 = 5;
/// Once process ids have wrapped around, the kernel gives none below this.
const RESERVED_IDS: u64 = 300;

pub struct Watch {
    limits: Limits,
    disk: Disk,
    nameless: (UnlinkedFiles, Instant),
    covered: Vec<PathBuf>,
}

impl Watch {
    /// Before the command starts. `places` are the folders that it can write to.
    pub fn new(plan: &Plan, places: Vec<File>) -> io::Result<Watch> {
        let (_, most_descriptors) = getrlimit(Resource::RLIMIT_NOFILE)?;
        let _ = setrlimit(Resource::RLIMIT_NOFILE, most_descriptors, most_descriptors);
        let hidden = plan.mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Hidden));
        let covered = hidden.map(|(at, _)| at.clone()).filter(|at| is_covered(at) == Some(true)).collect();
        let (limits, nameless) = (plan.limits, (UnlinkedFiles::default(), Instant::now()));
        Ok(Watch { limits, disk: Disk::new(places, &limits)?, nameless, covered })
    }

    /// Until the next check.
    pub fn pause(&self) -> Duration {
        if self.disk.may_be_exceeded() { Duration::from_millis(1) } else { INTERVAL }
    }

    pub fn check(&mut self) -> Option<ExceededLimit> {
        let census = ProcessScan::take();
        if census.threads > self.limits.processes.into() {
            return Some(ExceededLimit::Processes);
        } else if census.cpu_seconds() >= self.limits.cpu_seconds.into() {
            return Some(ExceededLimit::Cpu);
        } else if self.covered.iter().any(|at| is_covered(at) == Some(false)) {
            return Some(ExceededLimit::Uncovered);
        }
        if self.nameless.1.elapsed() >= DESCRIPTORS_INTERVAL {
            self.nameless = (census.nameless_files(), Instant::now());
        }
        self.disk.measure_some();
        let nameless = &self.nameless.0;
        self.breach_on_disk(nameless.on_disk).or_else(|| {
            let in_files = self.disk.growth().in_memory + nameless.in_memory;
            census.uses_more_than(self.limits.memory_bytes(), in_files).then_some(ExceededLimit::Memory)
        })
    }

    /// A command may have failed at a full folder, or have been done, between two checks.
    pub fn last_check(mut self) -> Option<ExceededLimit> {
        self.disk.measure_if_grown();
        let fills_memory = self.disk.growth().in_memory > self.limits.memory_bytes();
        self.breach_on_disk(0).or(fills_memory.then_some(ExceededLimit::Memory))
    }

    fn breach_on_disk(&self, nameless: u64) -> Option<ExceededLimit> {
        let is_over = self.disk.growth().all + nameless > self.limits.disk_bytes();
        is_over.then_some(ExceededLimit::Disk).or(self.disk.lacks_room().then_some(ExceededLimit::Room))
    }
}

/// None if nothing is there.
fn is_covered(at: &Path) -> Option<bool> {
    fs::metadata(at).ok().map(|found| found.file_type().is_char_device())
}

/// For process 1: what the kernel can do about a command that is faster than the watch. The ceilings lie above the
/// limit, so that the watch still sees the breach and can name it.
pub fn set_backstops(limits: &Limits) {
    let ceiling = 2 * u64::from(limits.processes) + RESERVED_IDS + 1;
    let release = fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default();
    let kernel: Vec<u32> = release.split(['.', '-']).take(2).map_while(|number| number.parse().ok()).collect();
    // An older kernel counts the user's processes outside too. None binds root.
    if kernel[..] >= [5, 14][..] {
        let _ = setrlimit(Resource::RLIMIT_NPROC, ceiling, ceiling);
    }
    // An older kernel has one value for the whole machine, which root would change here.
    if kernel[..] >= [6, 14][..] {
        let _ = fs::write("/proc/sys/kernel/pid_max", ceiling.to_string());
    }
    // When the machine runs short, the command gives way to the service.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    crate::sys::lower_priority(NICENESS);
}
