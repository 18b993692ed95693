//! Reads the frames in `calls/WRITER.0`, `calls/WRITER.1` and so on: each a line of JSON, and the bytes that it announces.
//!
//! A file is removed once its writer has begun the next, or has been idle for a while. A writer that finds its file
//! removed begins the next.
//!
//! Invariant (stays inside): a confined command can write to the folder, so no link in it is followed.

use super::exchange::Frame;
use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use nix::unistd::{UnlinkatFlags, unlinkat};
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const FOLDER: &str = "calls";
/// Hooks check that their file is still there after a pause of half as long.
pub const IDLE: Duration = Duration::from_secs(1);
const MOST_FRAME_BYTES: usize = 1 << 20;
/// Further writers wait for their turn, which leaves descriptors for the rest of the process.
pub const MOST_OPEN: usize = 128;
/// Small enough to stay in the processor's cache.
const READ_BYTES: u64 = 256 << 10;

/// Gets the number of a writer, its frame and the frame's bytes.
type Visit<'a> = &'a mut dyn FnMut(usize, Frame, &[u8]);

pub struct Spool {
    path: PathBuf,
    folder: File,
    writers: HashMap<String, Writer>,
    pub damaged: usize,
}

/// A process or a thread.
struct Writer {
    index: usize,
    /// Of the file that is being read, or comes next.
    number: u64,
    open: Option<Reading>,
}

struct Reading {
    file: File,
    offset: u64,
    /// The start of a frame.
    rest: Vec<u8>,
    is_damaged: bool,
    is_removed: bool,
    changed: Instant,
}

impl Spool {
    pub fn create(scratch: &Path) -> io::Result<Spool> {
        let path = scratch.join(FOLDER);
        fs::create_dir(&path)?;
        Ok(Spool { folder: File::open(&path)?, path, writers: HashMap::new(), damaged: 0 })
    }

    /// Visits the frames that have been written since the last call. `is_over` says that no more will be.
    pub fn read(&mut self, is_over: bool, visit: Visit<'_>) {
        let mut latest = HashMap::<String, u64>::new();
        for entry in fs::read_dir(&self.path).into_iter().flatten().flatten() {
            let name = entry.file_name();
            let Some((writer, number)) = name.to_str().and_then(|name| name.rsplit_once('.')) else { continue };
            let last = latest.entry(writer.to_owned()).or_default();
            *last = number.parse().unwrap_or(0).max(*last);
        }
        for name in latest.keys() {
            let index = self.writers.len();
            self.writers.entry(name.clone()).or_insert(Writer { index, number: 0, open: None });
        }
        let mut open = self.writers.values().filter(|writer| writer.open.is_some()).count();
        for (name, writer) in &mut self.writers {
            open -= usize::from(writer.open.is_some());
            if open < MOST_OPEN || is_over {
                self.damaged += writer.read(&self.folder, name, latest.get(name).copied(), visit);
            }
            writer.open.take_if(|_| is_over);
            open += usize::from(writer.open.is_some());
        }
    }
}

impl Writer {
    /// `latest` is the highest number among its files. Returns how many of them were damaged.
    fn read(&mut self, folder: &File, name: &str, latest: Option<u64>, visit: Visit<'_>) -> usize {
        let mut damaged = 0;
        while self.open.is_some() || latest >= Some(self.number) {
            let name = format!("{name}.{}", self.number);
            self.open = self.open.take().or_else(|| Reading::open(folder, &name));
            let Some(reading) = &mut self.open else { break };
            damaged += reading.read(self.index, visit);
            let (has_next, was_removed) = (latest > Some(self.number), reading.is_removed);
            if !has_next && reading.changed.elapsed() < IDLE {
                break;
            }
            let _ = unlinkat(folder, name.as_str(), UnlinkatFlags::NoRemoveDir);
            if !has_next && !was_removed {
                // It stays open for another while, in case its writer has woken just now.
                (reading.is_removed, reading.changed) = (true, Instant::now());
                break;
            }
            (self.open, self.number) = (None, self.number + 1);
        }
        damaged
    }
}

impl Reading {
    fn open(folder: &File, name: &str) -> Option<Reading> {
        let flags = OFlag::O_RDONLY | OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let file = File::from(openat(folder, name, flags, Mode::empty()).ok()?);
        let changed = Instant::now();
        Some(Reading { file, offset: 0, rest: Vec::new(), is_damaged: false, is_removed: false, changed })
    }

    /// As far as the file reaches now. Returns 1 on finding it damaged, as no frame can be found after that.
    fn read(&mut self, writer: usize, visit: Visit<'_>) -> usize {
        let size = self.file.metadata().map_or(0, |file| file.len());
        while self.offset < size && !self.is_damaged {
            let wanted = READ_BYTES.min(size - self.offset);
            self.rest.reserve(wanted as usize);
            let Ok(read @ 1..) = (&self.file).take(wanted).read_to_end(&mut self.rest) else { break };
            (self.offset, self.changed) = (self.offset + read as u64, Instant::now());
            match visit_frames(&self.rest, writer, visit) {
                Some(used) if self.rest.len() - used <= MOST_FRAME_BYTES => drop(self.rest.drain(..used)),
                _ => {
                    (self.is_damaged, self.rest) = (true, Vec::new());
                    return 1;
                }
            }
        }
        0
    }
}

/// Returns the length of the whole frames, or nothing at a line that is none.
fn visit_frames(bytes: &[u8], writer: usize, visit: Visit<'_>) -> Option<usize> {
    let mut rest = bytes;
    while let Some(end) = memchr::memchr(b'\n', rest) {
        let frame: Frame = serde_json::from_slice(&rest[..end]).ok()?;
        let Some((body, after)) = rest[end + 1..].split_at_checked(frame.bytes) else { break };
        visit(writer, frame, body);
        rest = after;
    }
    Some(bytes.len() - rest.len())
}
