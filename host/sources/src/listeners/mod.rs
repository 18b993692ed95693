//! Finds the files that this user's servers print to, in case a test's request fails at one of them.
//!
//! Invariant (sizes only): during the run it notes when each file grew, and reads none of them. A file is read afterwards,
//! and only if its server's port is asked for.

mod lsof;
mod proc;
#[cfg(target_os = "linux")]
mod sock_diag;

use crate::Spool;
use glassbox_exec::system::has_proc;
use glassbox_model::{Timestamp, now};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use tokio::sync::oneshot;

/// Also how late a line's arrival can be.
const POLL_INTERVAL: Duration = Duration::from_millis(5);
const SCAN_INTERVAL: Duration = Duration::from_millis(150);
/// A shell redirects a child's output only after it has forked.
const LOOKS_PER_PROCESS: u8 = 2;
const MOST_FILES: usize = 64;
const MOST_MARKS: usize = 200_000;
/// Of what a file gained during the run, the end is read.
const MOST_BYTES: u64 = 32 << 20;

/// Who listens on a TCP port of this machine.
pub enum Listener {
    Nobody,
    /// A process that this user may not look into, or one on a system that does not tell.
    Unknown,
    /// Its id, then those of its ancestors.
    Process(Vec<u32>),
}

pub fn listener_on(port: u16) -> Listener {
    if has_proc() { proc::listener_on(port) } else { lsof::listener_on(port) }
}

/// Dropping it stops the watching.
pub struct OutputFiles {
    running: mpsc::Sender<()>,
    files: oneshot::Receiver<Vec<OutputFile>>,
}

/// A file that is the standard output or error of a process.
pub struct OutputFile {
    pub path: PathBuf,
    /// The name of the first process that was seen with it.
    pub program: String,
    /// Those on which its processes have listened.
    pub ports: BTreeSet<u16>,
    file: File,
    identity: (u64, u64),
    processes: Vec<u32>,
    /// Whether a process that began during the run has it, which may listen at any moment.
    is_new: bool,
    /// Its size when the run began, then each size that it grew to, with when that was seen.
    marks: Vec<(u64, Timestamp)>,
}

impl OutputFiles {
    pub fn watch() -> OutputFiles {
        let (running, stopped) = mpsc::channel();
        let (deliver, files) = oneshot::channel();
        // If there is no thread, there are no files.
        let _ = std::thread::Builder::new().name("output-files".into()).spawn(move || {
            let mut files = if has_proc() { Watch::until(&stopped) } else { lsof::watch_until(&stopped) };
            files.retain(|file| !file.ports.is_empty());
            files.iter_mut().for_each(OutputFile::poll);
            let _ = deliver.send(files);
        });
        OutputFiles { running, files }
    }

    /// Those of the processes that have listened on a port.
    pub async fn stop(self) -> Vec<OutputFile> {
        drop(self.running);
        self.files.await.unwrap_or_default()
    }
}

impl OutputFile {
    /// What it holds already counts only if the run, which began then, has made it.
    fn new(path: PathBuf, program: String, file: File, began: SystemTime) -> Option<OutputFile> {
        let found = file.metadata().ok().filter(fs::Metadata::is_file)?;
        let is_made_by_run = found.created().is_ok_and(|created| created >= began);
        Some(OutputFile {
            path,
            program,
            ports: BTreeSet::new(),
            file,
            identity: (found.dev(), found.ino()),
            processes: Vec::new(),
            is_new: false,
            marks: vec![(if is_made_by_run { 0 } else { found.len() }, 0)],
        })
    }

    /// Whether a path leads to it.
    pub fn is_at(&self, path: &std::path::Path) -> bool {
        path.metadata().is_ok_and(|found| (found.dev(), found.ino()) == self.identity)
    }

    /// Copies what it gained during the run.
    pub fn copy_to(&self, spool: &Spool) {
        let first = self.marks.last().map_or(0, |(end, _)| end.saturating_sub(MOST_BYTES));
        for pair in self.marks.windows(2) {
            let (start, (end, time)) = (pair[0].0.max(first), pair[1]);
            let mut bytes = vec![0; end.saturating_sub(start) as usize];
            if self.file.read_exact_at(&mut bytes, start).is_ok() {
                spool.write_at(&bytes, time);
            }
        }
    }

    fn poll(&mut self) {
        let (Ok(size), Some(&(known, _))) = (self.file.metadata().map(|file| file.len()), self.marks.last()) else {
            return;
        };
        if size < known {
            self.marks = vec![(0, 0)];
        } else if size > known && self.marks.len() == MOST_MARKS {
            self.marks.pop();
        }
        if size != known {
            self.marks.push((size, now()));
        }
    }
}

struct Watch {
    began: SystemTime,
    user: u32,
    looks: HashMap<u32, u8>,
    files: Vec<OutputFile>,
    /// The listening sockets whose owners were looked for.
    sockets: HashSet<u64>,
}

impl Watch {
    fn until(stopped: &mpsc::Receiver<()>) -> Vec<OutputFile> {
        let (mut watch, mut scanned) = (Watch::new(), Instant::now());
        loop {
            let watched = watch.files.iter_mut().filter(|file| file.is_new || !file.ports.is_empty());
            let pause = if watched.map(OutputFile::poll).count() > 0 { POLL_INTERVAL } else { SCAN_INTERVAL };
            if stopped.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return watch.files;
            }
            if scanned.elapsed() >= SCAN_INTERVAL {
                watch.scan(true);
                scanned = Instant::now();
            }
        }
    }

    fn new() -> Watch {
        let user = nix::unistd::geteuid().as_raw();
        let mut watch =
            Watch { began: SystemTime::now(), user, looks: HashMap::new(), files: Vec::new(), sockets: HashSet::new() };
        watch.scan(false);
        watch
    }

    fn scan(&mut self, is_during_run: bool) {
        let first_look = if is_during_run { 1 } else { LOOKS_PER_PROCESS };
        let looks = |pid| self.looks.get(&pid).map_or(first_look, |looks| looks.saturating_add(1));
        self.looks = proc::processes().map(|pid| (pid, looks(pid))).collect();
        self.files.iter_mut().for_each(|file| file.processes.retain(|pid| self.looks.contains_key(pid)));
        self.files.retain(|file| !file.processes.is_empty() || !file.ports.is_empty());
        let young =
            Vec::from_iter(self.looks.iter().filter(|(_, looks)| **looks <= LOOKS_PER_PROCESS).map(|(pid, _)| *pid));
        for pid in young.into_iter().filter(|&pid| pid != std::process::id()) {
            for descriptor in ["fd/1", "fd/2"] {
                self.add(pid, descriptor, is_during_run);
            }
        }
        if self.files.is_empty() {
            return;
        }
        let mut sockets = proc::listening_sockets();
        sockets.retain(|inode, _| self.sockets.insert(*inode));
        for file in self.files.iter_mut().filter(|_| !sockets.is_empty()) {
            let own = file.processes.iter().flat_map(|&pid| proc::sockets_of(pid));
            file.ports.extend(own.filter_map(|inode| sockets.get(&inode)));
        }
    }

    /// A file without a name is a runner's capture of its tests' output.
    fn add(&mut self, pid: u32, descriptor: &str, is_new: bool) -> Option<()> {
        let link = proc::path(pid, descriptor);
        let found = link.metadata().ok().filter(|found| found.is_file() && found.nlink() > 0)?;
        proc::path(pid, "").metadata().ok().filter(|process| process.uid() == self.user)?;
        let identity = (found.dev(), found.ino());
        if self.files.iter().all(|file| file.identity != identity) && self.files.len() < MOST_FILES {
            let program = fs::read_to_string(proc::path(pid, "comm")).ok()?.trim().to_owned();
            let file = OutputFile::new(fs::read_link(&link).ok()?, program, File::open(&link).ok()?, self.began)?;
            self.files.push(OutputFile { is_new, ..file });
        }
        let file = self.files.iter_mut().find(|file| file.identity == identity && !file.processes.contains(&pid))?;
        file.processes.push(pid);
        // It may own a socket that was seen before it was.
        self.sockets.clear();
        Some(())
    }
}
