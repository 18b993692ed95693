use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

/// A file that a caller sent. No confinement limits it.
#[derive(Clone, Debug)]
pub struct Upload {
    pub name: String,
    /// Its content is not masked, so this file has no name and cannot outlive the process. One holds many uploads.
    pub spool: Arc<File>,
    pub range: Range<u64>,
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(buffer.len() as u64) as usize;
        let count = self.spool.read_at(&mut buffer[..wanted], self.range.start)?;
        self.range.start += count as u64;
        Ok(count)
    }
}
