//! One open log file, and how far it has been read.

use super::lines::Lines;
use crate::last_words::LAST_WORDS_BYTES;
use crate::{Reach, Spool};
use glassbox_model::{Timestamp, now};
use nix::fcntl::OFlag;
use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

const CHUNK_BYTES: u64 = 256 << 10;
const FINGERPRINT_BYTES: usize = 4 << 10;

pub type Identity = (u64, u64);

pub fn identity(metadata: &Metadata) -> Identity {
    (metadata.dev(), metadata.ino())
}

pub struct OpenLog {
    file: File,
    reach: Reach,
    identity: Identity,
    offset: u64,
    /// The bytes just before `offset`. If the file no longer has them there it was truncated, whatever its size now.
    fingerprint: Vec<u8>,
    /// The size and the time of change at the last look.
    seen: Option<(u64, SystemTime)>,
    lines: Lines,
}

impl OpenLog {
    pub fn open(path: &Path, reach: &Reach) -> io::Result<OpenLog> {
        let file = open_regular(path, reach)?;
        let identity = identity(&file.metadata()?);
        Ok(OpenLog {
            file,
            reach: reach.clone(),
            identity,
            offset: 0,
            fingerprint: Vec::new(),
            seen: None,
            lines: Lines::default(),
        })
    }

    pub fn identity(&self) -> Identity {
        self.identity
    }

    /// Passes over what the file holds, and returns the end of that with the time when it was written.
    pub fn skip_to_end(&mut self) -> io::Result<(Vec<u8>, Timestamp)> {
        let metadata = self.file.metadata()?;
        // Even, to fall between the units of UTF-16.
        self.offset = metadata.len().saturating_sub(LAST_WORDS_BYTES as u64) & !1;
        let is_cut = self.offset > 0;
        if is_cut {
            self.lines = Lines::for_file_starting(&read_at(&self.file, 0, 2)?);
        }
        let bytes = read_at(&self.file, self.offset, metadata.len() - self.offset)?;
        self.advance(&bytes);
        let mut history = self.lines.skip(&bytes);
        if is_cut {
            history.drain(..memchr::memchr(b'\n', &history).map_or(history.len(), |at| at + 1));
        }
        let written = metadata.modified()?.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as u64);
        Ok((history, written.min(now())))
    }

    pub fn copy_new_lines(&mut self, path: &Path, spool: &Spool) -> io::Result<()> {
        let metadata = self.file.metadata()?;
        let (state, time) = (Some((metadata.len(), metadata.modified()?)), now());
        if state == self.seen {
            return Ok(());
        }
        loop {
            // One read gives both, so that no truncation can fall between the check and the new bytes.
            let bytes = self.read_on(&self.file, metadata.len())?;
            match bytes.strip_prefix(&self.fingerprint[..]) {
                Some([]) => break,
                Some(new) => self.take(new, time, spool),
                None => self.recover_from_truncation(&bytes, path, spool),
            }
        }
        self.seen = state;
        Ok(())
    }

    /// Passes on a last line that has no line break.
    pub fn end_line(&mut self, spool: &Spool) {
        self.lines.end(spool);
    }

    /// What `file` has in the place of the fingerprint, and the next chunk before `end`.
    fn read_on(&self, file: &File, end: u64) -> io::Result<Vec<u8>> {
        let known = self.fingerprint.len() as u64;
        read_at(file, self.offset - known, known + end.saturating_sub(self.offset).min(CHUNK_BYTES))
    }

    fn take(&mut self, new: &[u8], time: Timestamp, spool: &Spool) {
        self.advance(new);
        self.lines.push(new, time, spool);
    }

    fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.fingerprint.extend_from_slice(&bytes[bytes.len().saturating_sub(FINGERPRINT_BYTES)..]);
        self.fingerprint.drain(..self.fingerprint.len().saturating_sub(FINGERPRINT_BYTES));
    }

    fn recover_from_truncation(&mut self, found: &[u8], path: &Path, spool: &Spool) {
        // A writer that is not in append mode goes on at its old offset, after a hole.
        let has_hole = found.get(..self.fingerprint.len()).is_some_and(|old| old.iter().all(|byte| *byte == 0));
        let offset = if has_hole { self.offset } else { 0 };
        self.finish_from_copy(path, spool);
        self.end_line(spool);
        (self.offset, self.fingerprint, self.lines) = (offset, Vec::new(), Lines::default());
    }

    /// After a rotation by copying, what was written since the last look is only in the copy, beside the log.
    fn finish_from_copy(&mut self, path: &Path, spool: &Spool) -> Option<()> {
        let stem = path.file_stem()?.as_encoded_bytes();
        let folder = std::path::absolute(path).ok()?.parent()?.to_owned();
        let siblings = self.reach.locate(&folder).ok()?.read_dir().ok()?.flatten();
        let (copy, metadata) = siblings
            .filter(|sibling| sibling.file_name().as_encoded_bytes().starts_with(stem))
            .filter_map(|sibling| open_regular(&folder.join(sibling.file_name()), &self.reach).ok())
            .filter_map(|copy| copy.metadata().ok().map(|metadata| (copy, metadata)))
            .filter(|(copy, _)| self.read_on(copy, 0).is_ok_and(|bytes| bytes == self.fingerprint))
            .max_by_key(|(_, metadata)| metadata.modified().ok())?;
        // An older log may well start with the same lines.
        if metadata.modified().ok()? < self.seen?.1 {
            return None;
        }
        loop {
            let bytes = self.read_on(&copy, metadata.len()).ok()?;
            self.take(bytes.strip_prefix(&self.fingerprint[..]).filter(|new| !new.is_empty())?, now(), spool);
        }
    }
}

/// Even opening a pipe has effects: it lets a waiting writer go on.
fn open_regular(path: &Path, reach: &Reach) -> io::Result<File> {
    let path = &*reach.locate(path)?;
    match path.metadata()?.file_type() {
        kind if kind.is_file() => File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path),
        kind if kind.is_dir() => Err(ErrorKind::IsADirectory.into()),
        _ => Err(ErrorKind::NotSeekable.into()),
    }
}

/// Gives less than `length` at the end of the file.
fn read_at(file: &File, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length as usize];
    let mut filled = 0;
    while filled < bytes.len()
        && let read @ 1.. = file.read_at(&mut bytes[filled..], offset + filled as u64)?
    {
        filled += read;
    }
    bytes.truncate(filled);
    Ok(bytes)
}
