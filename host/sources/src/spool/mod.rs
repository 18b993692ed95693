//! Holds one stream on disk until the run is over: its head, and a rolling tail.

mod arrivals;
mod storage;
#[cfg(test)]
mod tests;

use arrivals::Arrivals;
use glassbox_model::{Arrival, Timestamp, now};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use storage::{Limits, Part, Storage};

const LIMITS: Limits = Limits { head: 128 << 20, tail: 32 << 20 };
/// At least this much of the end of the stream stays in memory.
const RECENT_BYTES: usize = 4 << 10;

/// Clones write to the same stream. Writing never fails: what cannot be kept is counted.
#[derive(Clone)]
pub struct Spool(Arc<Mutex<State>>);

struct State {
    /// Absent once finished.
    storage: Option<Storage>,
    arrivals: Arrivals,
    bytes: u64,
    recent: Vec<u8>,
}

impl Spool {
    pub fn create(path: &Path) -> io::Result<Spool> {
        Spool::with_limits(path, LIMITS)
    }

    fn with_limits(path: &Path, limits: Limits) -> io::Result<Spool> {
        let storage = Some(Storage::create(path, limits)?);
        Ok(Spool(Arc::new(Mutex::new(State { storage, arrivals: Arrivals::default(), bytes: 0, recent: Vec::new() }))))
    }

    /// Adds bytes that had been written by `time`, on the host's clock.
    pub fn write_at(&self, bytes: &[u8], time: Timestamp) {
        let state = &mut *self.state();
        let Some(storage) = &mut state.storage else { return };
        storage.append(bytes);
        state.arrivals.note(bytes, time);
        state.bytes += bytes.len() as u64;
        if bytes.len() > RECENT_BYTES {
            state.recent.clear();
        }
        state.recent.extend_from_slice(&bytes[bytes.len().saturating_sub(RECENT_BYTES)..]);
        if state.recent.len() > 2 * RECENT_BYTES {
            state.recent.drain(..state.recent.len() - RECENT_BYTES);
        }
    }

    /// How much was written so far, kept or not.
    pub fn bytes(&self) -> u64 {
        self.state().bytes
    }

    /// The latest lines, not masked. Each has its start, as a secret is known by what stands before it.
    pub fn recent_lines(&self) -> String {
        let State { recent, bytes, .. } = &*self.state();
        let is_whole = recent.len() as u64 == *bytes;
        let start = if is_whole { 0 } else { memchr::memchr2(b'\n', b'\r', recent).map_or(recent.len(), |at| at + 1) };
        String::from_utf8_lossy(&recent[start..]).into_owned()
    }

    /// Ends the stream; what other clones write from now on is ignored.
    pub fn finish(self) -> io::Result<Spooled> {
        let state = &mut *self.state();
        let storage = state.storage.take().ok_or_else(|| io::Error::other("the spool was finished twice"))?;
        let kept = storage.finish()?;
        Ok(Spooled {
            bytes: kept.parts.iter().map(Part::len).sum(),
            arrivals: std::mem::take(&mut state.arrivals).finish(kept.gap),
            warnings: kept.warnings,
            parts: kept.parts,
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.write_at(bytes, now());
        Ok(bytes.len())
    }

    /// For a reader of the file itself.
    fn flush(&mut self) -> io::Result<()> {
        self.state().storage.iter_mut().for_each(Storage::flush);
        Ok(())
    }
}

/// A finished stream. It stays readable after its file is removed.
#[derive(Clone, Debug, Default)]
pub struct Spooled {
    /// How much [`Spooled::reader`] yields.
    pub bytes: u64,
    /// By line of what [`Spooled::reader`] yields; lines rise and times never fall.
    pub arrivals: Vec<Arrival>,
    pub warnings: Vec<String>,
    parts: Vec<Part>,
}

impl Spooled {
    /// What was kept, with one line in place of what was dropped.
    pub fn reader(&self) -> Box<dyn Read + Send> {
        let nothing: Box<dyn Read + Send> = Box::new(io::empty());
        self.parts.iter().cloned().fold(nothing, |before, part| Box::new(before.chain(part)))
    }
}
