//! Weighs what comes out of one file's archives against what went in, and notes damage on the way.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Any archive may unpack to this much.
pub const FREE_BYTES: u64 = 256 << 20;
/// Logs shrink 10 to 50 times, and bombs 1,000 times at each level.
pub const MAX_RATIO: u64 = 200;

pub fn is_bomb(packed: u64, unpacked: u64) -> bool {
    unpacked > packed.saturating_mul(MAX_RATIO).saturating_add(FREE_BYTES)
}

#[derive(Default)]
pub struct Meter {
    packed: AtomicU64,
    unpacked: AtomicU64,
    damage: Mutex<Vec<String>>,
}

impl Meter {
    /// For the file itself.
    pub fn packed<R>(&self, source: R) -> Packed<'_, R> {
        Packed { meter: self, source }
    }

    /// For a decompressor. Damage ends the content with a warning, so that what was read is kept.
    pub fn unpacked<'a, R>(&'a self, name: &'a str, source: R) -> Unpacked<'a, R> {
        Unpacked { meter: self, name, source: Some(source) }
    }

    pub fn is_exceeded(&self) -> bool {
        is_bomb(self.packed.load(Relaxed), self.unpacked.load(Relaxed))
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.damage.into_inner().unwrap_or_default()
    }
}

pub struct Packed<'a, R> {
    meter: &'a Meter,
    source: R,
}

impl<R: Read> Read for Packed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|&count| _ = self.meter.packed.fetch_add(count as u64, Relaxed))
    }
}

impl<R: Seek> Seek for Packed<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.source.seek(position)
    }
}

pub struct Unpacked<'a, R> {
    meter: &'a Meter,
    name: &'a str,
    /// Gone after damage.
    source: Option<R>,
}

impl<R: Read> Read for Unpacked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let outcome = self.source.as_mut().map_or(Ok(0), |source| source.read(buffer));
        self.meter.unpacked.fetch_add(*outcome.as_ref().unwrap_or(&0) as u64, Relaxed);
        match outcome {
            _ if self.meter.is_exceeded() => Err(io::ErrorKind::FileTooLarge.into()),
            Err(error) if error.kind() != io::ErrorKind::Interrupted => {
                self.source = None;
                if let Ok(mut damage) = self.meter.damage.lock() {
                    damage.push(format!("{} is cut off or damaged ({error}); it was read up to there", self.name));
                }
                Ok(0)
            }
            outcome => outcome,
        }
    }
}
