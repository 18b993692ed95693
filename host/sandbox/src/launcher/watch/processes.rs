//! What the sandbox's processes use, as its `/proc` has it.

use super::disk::size_of;
use nix::sys::statfs::{TMPFS_MAGIC, statfs};
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The unit of times in `/proc`, on every architecture that the seccomp filter knows.
const TICKS_A_SECOND: u64 = 100;
/// Enough for a child of `vfork`, which shows all its parent's memory as its own, to start its program.
const SETTLING_TIME: Duration = Duration::from_millis(30);

#[derive(Default)]
pub struct ProcessScan {
    pub threads: u64,
    ticks: u64,
    /// Each process's folder in `/proc`.
    folders: Vec<PathBuf>,
    /// Too high, as each process counts the pages that it shares with others.
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    private: u64,
    shared: u64,
}

/// The bytes in open files that no folder lists: deleted ones, and those of `memfd_create`.
#[derive(Default)]
pub struct UnlinkedFiles {
    pub in_memory: u64,
    pub on_disk: u64,
}

impl ProcessScan {
    pub fn take() -> ProcessScan {
        let mut census = ProcessScan::default();
        for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
            let Some(id) = entry.file_name().to_str().and_then(|name| name.parse::<u32>().ok()) else { continue };
            let stat = text_of(&entry.path(), "stat");
            // From the state on, as the name before it may hold anything.
            let fields: Vec<&str> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
            let number = |index: usize| fields.get(index).and_then(|field| field.parse::<u64>().ok()).unwrap_or(0);
            // Its own time, and that of the children that it has waited for.
            census.ticks += (11..=14).map(number).sum::<u64>();
            if id == 1 {
                continue;
            }
            census.threads += number(17).max(1);
            // Once the first thread has ended, only the others show the memory.
            let other_thread = || Some(fs::read_dir(entry.path().join("task")).ok()?.flatten().last()?.path());
            let folder = (fields.first() == Some(&"Z")).then(other_thread).flatten().unwrap_or(entry.path());
            census.memory.add_resident(&folder);
            census.folders.push(folder);
        }
        census
    }

    pub fn cpu_seconds(&self) -> u64 {
        self.ticks / TICKS_A_SECOND
    }

    /// `in_files` is what the command's files hold in memory.
    pub fn uses_more_than(&self, limit: u64, in_files: u64) -> bool {
        let in_files = in_files + system_v_segments();
        // Shared memory that is mapped is mostly that of these files.
        let is_over = |memory: &Memory| memory.private + memory.shared.max(in_files) > limit;
        if !is_over(&self.memory) {
            return false;
        }
        std::thread::sleep(SETTLING_TIME);
        let mut exact = Memory::default();
        self.folders.iter().for_each(|folder| exact.add_share(folder));
        is_over(&exact)
    }

    pub fn nameless_files(&self) -> UnlinkedFiles {
        let (mut nameless, mut seen) = (UnlinkedFiles::default(), HashSet::new());
        for descriptor in self.folders.iter().flat_map(|folder| fs::read_dir(folder.join("fd"))).flatten().flatten() {
            let Ok(file) = fs::metadata(descriptor.path()) else { continue };
            if file.is_file() && file.nlink() == 0 && seen.insert((file.dev(), file.ino())) {
                match statfs(&descriptor.path()).map(|system| system.filesystem_type()) {
                    Ok(TMPFS_MAGIC) => nameless.in_memory += size_of(&file),
                    _ => nameless.on_disk += size_of(&file),
                }
            }
        }
        nameless
    }
}

impl Memory {
    fn add_resident(&mut self, process: &Path) {
        let status = text_of(process, "status");
        self.private += bytes_in(&status, &["RssAnon:", "VmSwap:", "VmPTE:"]);
        self.shared += bytes_in(&status, &["RssShmem:"]);
    }

    /// Divides each page among those that share it, for which the kernel walks the page tables.
    fn add_share(&mut self, process: &Path) {
        let rollup = text_of(process, "smaps_rollup");
        if rollup.is_empty() {
            return self.add_resident(process);
        }
        self.private +=
            bytes_in(&rollup, &["Pss_Anon:", "SwapPss:"]) + bytes_in(&text_of(process, "status"), &["VmPTE:"]);
        self.shared += bytes_in(&rollup, &["Pss_Shmem:"]);
    }
}

fn system_v_segments() -> u64 {
    let table = text_of(Path::new("/proc/sysvipc"), "shm");
    // The last two columns are the bytes in memory and in swap.
    table.lines().flat_map(|row| row.split_whitespace().rev().take(2)).flat_map(str::parse::<u64>).sum()
}

/// The sum of lines such as `RssAnon:  120 kB`.
fn bytes_in(text: &str, labels: &[&str]) -> u64 {
    let values = text.lines().filter_map(|line| labels.iter().find_map(|label| line.strip_prefix(label)));
    1024 * values.filter_map(|value| value.split_whitespace().next()?.parse::<u64>().ok()).sum::<u64>()
}

/// Empty if the process has gone.
fn text_of(folder: &Path, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(folder.join(name)).unwrap_or_default()).into_owned()
}
