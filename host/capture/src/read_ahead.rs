//! Learns the secrets that the starts of a run's logs name before any log is stored, so that they are also masked in
//! earlier lines and in the logs that are stored first.

use crate::{DigestInput, inputs};
use glassbox_logs::Member;
use glassbox_model::Secrets;
use glassbox_plugins::Roots;
use std::io::{self, Read};
use std::path::Path;

/// Of all logs together. This much is read twice.
const MAX_BYTES: u64 = 8 << 20;
const MAX_BYTES_OF_A_LOG: u64 = MAX_BYTES / 2;

pub struct ReadAhead<'a> {
    secrets: &'a mut Secrets,
    bytes_left: u64,
}

impl<'a> ReadAhead<'a> {
    pub fn new(secrets: &'a mut Secrets) -> ReadAhead<'a> {
        ReadAhead { secrets, bytes_left: MAX_BYTES }
    }

    /// Errors are left for the real reading to report.
    pub fn log(&mut self, reader: impl Read) {
        let (mut bytes, limit) = (Vec::new(), self.bytes_left.min(MAX_BYTES_OF_A_LOG));
        let _ = reader.take(limit).read_to_end(&mut bytes);
        self.bytes_left -= bytes.len() as u64;
        // A line that is cut may hold half a secret.
        if bytes.len() as u64 == limit {
            bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').unwrap_or(0));
        }
        self.secrets.learn_from_lines(&String::from_utf8_lossy(&bytes));
    }

    /// The logs in a file, a folder or an archive. A pipe can be read only once, and is passed over.
    pub fn input(&mut self, input: &DigestInput<'_>, roots: Option<&Roots>) {
        let is_pipe = |path: &Path| path == "-" || path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir());
        if matches!(input, DigestInput::Path(path) if is_pipe(path)) || self.bytes_left == 0 {
            return;
        }
        let mut visit = |member: Member<'_>| {
            if member.is_text {
                self.log(member.reader);
            }
            if self.bytes_left == 0 { Err(io::Error::other("enough was read")) } else { Ok(()) }
        };
        let _ = inputs::unpack_input(roots, input, &mut visit, &|_, _| false);
    }
}
