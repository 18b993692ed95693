//! Read-only access to the run's scratch folder (grant "run-files") and the project ("project-files").
//!
//! These need the host. To test natively, keep the parsing in functions that take `impl Read`.

pub use crate::bindings::imports::glassbox::plugin::files::{FileInfo, Root, find, read};
use crate::{Error, Result};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

/// Large enough that crossing into the host costs little per byte.
const BUFFER_BYTES: usize = 256 * 1024;

/// A file of the host, as `Read` and `Seek`.
pub struct File {
    root: Root,
    info: FileInfo,
    position: u64,
}

impl File {
    /// Opens a file that [`find`] listed.
    pub fn buffered(root: Root, info: FileInfo) -> BufReader<File> {
        BufReader::with_capacity(BUFFER_BYTES, File { root, info, position: 0 })
    }
}

pub fn open(root: Root, path: &str) -> Result<BufReader<File>> {
    let literal: String =
        path.chars().flat_map(|c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect();
    let info = find(root, &literal)?.pop().ok_or_else(|| Error::new("not-found", format!("no file {path}")))?;
    Ok(File::buffered(root, info))
}

/// A whole file as text, without a byte order mark. Bytes that are not UTF-8 are replaced.
pub fn read_text(root: Root, path: &str) -> Result<String> {
    let mut bytes = Vec::new();
    open(root, path)?.read_to_end(&mut bytes).map_err(Error::invalid)?;
    Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
}

/// Calls `visit` with each line, without its line end. What a line has beyond `max_bytes` is skipped.
pub fn each_line(mut input: impl BufRead, max_bytes: usize, mut visit: impl FnMut(&str)) -> io::Result<()> {
    let mut line = Vec::new();
    while input.by_ref().take(max_bytes as u64).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        visit(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']));
        line.clear();
    }
    Ok(())
}

impl Read for File {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(BUFFER_BYTES) as u32;
        let bytes = read(self.root, &self.info.path, self.position, length).map_err(|e| io::Error::other(e.message))?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for File {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(delta) => self.info.size.checked_add_signed(delta),
            SeekFrom::Current(delta) => self.position.checked_add_signed(delta),
        };
        self.position = position.ok_or_else(|| io::Error::other("seek before the start of the file"))?;
        Ok(self.position)
    }
}
