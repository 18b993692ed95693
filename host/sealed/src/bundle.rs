//! A sealed run as one stream, by which it travels from the machine that made it: a gzipped tar of `run.json`, then
//! its files under `files/`.
//!
//! Invariant (bounded): reading takes bounded memory and disk, and writes only plain files under names that the run lists.

use crate::{Details, RunFile, RunFiles, Seal, SealedRun};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use glassbox_model::{Event, Run, Test};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::sync::Arc;

const FORMAT: u32 = 1;
const HEAD: &str = "run.json";
const FILES: &str = "files/";
const MAX_HEAD_MIB: u64 = 256;
const MAX_UNPACKED_MIB: u64 = 4096;
const MAX_FILES: usize = 10_000;

/// A stored format, as bundles wait in outboxes: fields are only added.
#[derive(Serialize, Deserialize)]
struct Head<R, T, E, D, S, X> {
    format: u32,
    run: R,
    tests: T,
    events: E,
    details: D,
    seal: S,
    extra: X,
}

/// `extra` is whatever the caller wants back from [`read`]. `also` names files beside the logs and screenshots; those
/// that the run lacks are left out.
pub fn write(sealed: &SealedRun, extra: &impl Serialize, also: &[&str], out: impl Write) -> io::Result<()> {
    let SealedRun { run, tests, events, details, seal, files } = sealed;
    let mut archive = tar::Builder::new(GzEncoder::new(out, Compression::fast()));
    let mut append = |path: &str, length: u64, content: &mut dyn Read| {
        let mut header = tar::Header::new_ustar();
        header.set_size(length);
        header.set_mode(0o600);
        archive.append_data(&mut header, path, content)
    };
    let head = serde_json::to_vec(&Head { format: FORMAT, run, tests, events, details, seal, extra })?;
    append(HEAD, head.len() as u64, &mut &head[..])?;
    for name in BTreeSet::from_iter(evidence_files(details).chain(also.iter().copied())) {
        let file = match files.open(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && also.contains(&name) => continue,
            opened => opened?,
        };
        let length = file.length()?;
        append(&format!("{FILES}{name}"), length, &mut Sequential { file, offset: 0, length })?;
    }
    archive.into_inner()?.finish()?.flush()
}

/// Unpacks into `files`. A bundle that is unfit fails with [`io::ErrorKind::InvalidData`]; any other error is that of
/// `files`. The seal comes back in memory, and is not among the files.
pub fn read<X: DeserializeOwned>(
    input: impl Read,
    also: &[&str],
    files: Arc<dyn RunFiles>,
) -> io::Result<(SealedRun, X)> {
    let mut archive = tar::Archive::new(GzDecoder::new(input));
    // Raw, as the library would hold a long name of any size in memory.
    let mut entries = archive.entries().map_err(damaged)?.raw(true);
    let first = entries.next().transpose().map_err(damaged)?.filter(|entry| *entry.path_bytes() == *HEAD.as_bytes());
    let Head { run, tests, events, details, seal, extra, .. } =
        read_head(first.ok_or_else(|| unfit(format!("it does not start with {HEAD}")))?)?;

    let mut missing = BTreeSet::from_iter(evidence_files(&details));
    if missing.len() > MAX_FILES {
        return Err(unfit(format!("it may hold at most {MAX_FILES} files")));
    } else if !missing.iter().all(|name| is_plain_name(name)) {
        return Err(unfit("it lists a file whose name is not that of a log or a screenshot".to_owned()));
    }
    let (mut optional, mut room) = (BTreeSet::from_iter(also.iter().copied()), MAX_UNPACKED_MIB << 20);
    for entry in entries {
        let mut entry = entry.map_err(damaged)?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let name = path.strip_prefix(FILES).filter(|name| missing.remove(*name) | optional.remove(*name));
        let name = name.ok_or_else(|| unfit(format!("it holds {path:?}, which its run does not list")))?;
        let too_large = || unfit(format!("its files may hold at most {MAX_UNPACKED_MIB} MiB"));
        room = room.checked_sub(entry.size()).ok_or_else(too_large)?;
        let mut file = files.create(name)?;
        io::copy(&mut Checked(&mut entry), &mut file).and_then(|_| file.flush())?;
    }
    // The checksum is at the very end.
    io::copy(&mut archive.into_inner().take(1 << 20), &mut io::sink()).map_err(damaged)?;
    if let Some(name) = missing.first() {
        return Err(unfit(format!("it lacks the file {name}")));
    }
    Ok((SealedRun { run, tests, events, details, seal, files }, extra))
}

type OwnedHead<X> = Head<Run, Vec<Test>, Vec<Event>, Details, Seal, X>;

fn read_head<X: DeserializeOwned>(mut entry: tar::Entry<'_, impl Read>) -> io::Result<OwnedHead<X>> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    if entry.size() > MAX_HEAD_MIB << 20 {
        return Err(unfit(format!("its tests and events may hold at most {MAX_HEAD_MIB} MiB")));
    }
    let mut json = Vec::new();
    entry.read_to_end(&mut json).map_err(damaged)?;
    match serde_json::from_slice(&json).map_err(damaged)? {
        Version { format: FORMAT } => serde_json::from_slice(&json).map_err(damaged),
        Version { format } => Err(unfit(format!("it has format {format}, from a newer glassbox than this one"))),
    }
}

fn evidence_files(details: &Details) -> impl Iterator<Item = &str> {
    let logs = details.logs.iter().map(|log| log.file.as_str());
    logs.chain(details.screenshots.iter().map(|screenshot| screenshot.file.as_str()))
}

/// Such as `log-0`. No other name can be taken for a file that steers glassbox, such as a run's seal or its replay.
fn is_plain_name(name: &str) -> bool {
    let is_number = |number: &str| number.len() <= 9 && number.bytes().all(|byte| byte.is_ascii_digit());
    name.split_once('-').is_some_and(|(kind, number)| ["log", "screenshot"].contains(&kind) && is_number(number))
}

fn unfit(problem: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem)
}

fn damaged(error: impl std::fmt::Display) -> io::Error {
    unfit(format!("it is damaged or is no sealed run: {error}"))
}

/// Tells the reader's errors from the writer's in a copy.
struct Checked<R>(R);

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(damaged)
    }
}

struct Sequential {
    file: Box<dyn RunFile>,
    offset: u64,
    length: u64,
}

impl Read for Sequential {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (buffer.len() as u64).min(self.length - self.offset) as usize;
        self.file.read_exact_at(&mut buffer[..count], self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
