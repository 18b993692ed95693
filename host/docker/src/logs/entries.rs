//! Decodes the engine's log stream.
//!
//! An entry is a stamp, a space and a line. A line over 16 kB comes as several entries, of which only the last has the
//! line break. Without a terminal, each entry has a header that gives its stream and length; with one, none has.

use crate::engine::{Body, Container, Engine, parse_time, unix_time};
use bollard::errors::Error as ApiError;
use bytes::{Buf, Bytes, BytesMut};
use futures::TryStreamExt;
use glassbox_model::Timestamp;

const HEADER_BYTES: usize = 8;
/// `2006-01-02T15:04:05.000000000Z` and a space.
const STAMP_BYTES: usize = 31;
/// Far above the engine's own limit; more means that this is no log stream.
const MAX_ENTRY_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub is_stderr: bool,
    /// By the engine's clock.
    pub stamp: Timestamp,
    pub text: Bytes,
}

impl AsRef<[u8]> for Entry {
    fn as_ref(&self) -> &[u8] {
        &self.text
    }
}

/// One container's log.
#[derive(Clone)]
pub struct Log {
    engine: Engine,
    id: String,
    has_terminal: bool,
}

#[derive(Clone, Copy)]
pub enum Start {
    /// Costs the engine only that many entries.
    Last(usize),
    /// Makes the engine decode the whole log.
    Since(Timestamp),
}

impl Log {
    pub fn of(engine: &Engine, container: &Container) -> Log {
        Log { engine: engine.clone(), id: container.id.clone(), has_terminal: container.has_terminal() }
    }

    pub fn open(&self, start: Start, follow: bool) -> Entries {
        let start = match start {
            Start::Last(count) => format!("tail={count}"),
            Start::Since(time) => format!("since={}", unix_time(time)),
        };
        let query = format!("stdout=1&stderr=1&timestamps=1&follow={follow}&{start}");
        let body = self.engine.get(format!("/containers/{}/logs?{query}", self.id));
        Entries { body, buffer: BytesMut::new(), has_terminal: self.has_terminal }
    }

    pub async fn last(&self, count: usize) -> Result<Vec<Entry>, ApiError> {
        let mut entries = self.open(Start::Last(count), false);
        let mut last = Vec::new();
        while let Some(entry) = entries.next().await? {
            last.push(entry);
        }
        Ok(last)
    }
}

pub struct Entries {
    body: Body,
    buffer: BytesMut,
    has_terminal: bool,
}

impl Entries {
    /// Loses nothing if it is canceled.
    pub async fn next(&mut self) -> Result<Option<Entry>, ApiError> {
        loop {
            let split =
                if self.has_terminal { split_unframed(&mut self.buffer) } else { split_frame(&mut self.buffer) };
            if let Some((is_stderr, stamped)) = split {
                return parse(is_stderr, stamped).map(Some);
            }
            if self.buffer.len() > MAX_ENTRY_BYTES {
                return Err(ApiError::DockerStreamError { error: "its answer is not a log".to_owned() });
            }
            match self.body.try_next().await? {
                Some(chunk) => self.buffer.extend_from_slice(&chunk),
                None if self.has_terminal && !self.buffer.is_empty() => {
                    return parse(false, self.buffer.split().freeze()).map(Some);
                }
                None => return Ok(None),
            }
        }
    }
}

fn split_frame(buffer: &mut BytesMut) -> Option<(bool, Bytes)> {
    let [stream, _, _, _, length @ ..] = *buffer.first_chunk::<HEADER_BYTES>()?;
    let length = u32::from_be_bytes(length) as usize;
    (buffer.len() >= HEADER_BYTES + length).then(|| {
        buffer.advance(HEADER_BYTES);
        (stream == 2, buffer.split_to(length).freeze())
    })
}

/// An entry ends with its line, or where the next one's stamp is. A stamp that the program itself printed is older
/// than the entry's, as the engine stamps a line when it reads it.
fn split_unframed(buffer: &mut BytesMut) -> Option<(bool, Bytes)> {
    let line_end = memchr::memchr(b'\n', buffer).map(|at| at + 1);
    let line = &buffer[..line_end.unwrap_or(buffer.len())];
    let next_stamp = memchr::memmem::find_iter(line, b"Z ")
        .filter_map(|at| (at + 2).checked_sub(STAMP_BYTES).filter(|start| *start >= STAMP_BYTES))
        .find(|start| stamp_of(&line[*start..]).is_some_and(|stamp| Some(stamp) >= stamp_of(line)));
    Some((false, buffer.split_to(next_stamp.or(line_end)?).freeze()))
}

fn stamp_of(stamped: &[u8]) -> Option<Timestamp> {
    parse_time(str::from_utf8(&stamped[..memchr::memchr(b' ', stamped)?]).ok()?)
}

/// The engine reports its own failures in the stream, without a stamp.
fn parse(is_stderr: bool, stamped: Bytes) -> Result<Entry, ApiError> {
    match stamp_of(&stamped).zip(memchr::memchr(b' ', &stamped)) {
        Some((stamp, space)) => Ok(Entry { is_stderr, stamp, text: stamped.slice(space + 1..) }),
        None => {
            Err(ApiError::DockerStreamError { error: String::from_utf8_lossy(&stamped).chars().take(200).collect() })
        }
    }
}
