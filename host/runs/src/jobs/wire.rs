//! Carries parts, each a message or a stream of any length, between the service and a pod. Every call blocks.
//!
//! A part is a row of chunks, each after its length, and then a length of 0.
//!
//! Invariant (bounded): whatever the other side sends, a reader holds one chunk and one message of limited size.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, BufWriter, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

const CHUNK_BYTES: usize = 64 << 10;
const MOST_MESSAGE_BYTES: u64 = 64 << 20;
/// In place of a length: the command is to end, as if it were canceled.
const STOP: u32 = u32::MAX;

#[derive(Clone)]
pub struct Sender(Arc<Mutex<Box<dyn Write + Send>>>);

/// Nobody else sends while it is held.
pub struct Turn<'a>(MutexGuard<'a, Box<dyn Write + Send>>);

impl Sender {
    pub fn new(out: Box<dyn Write + Send>) -> Sender {
        Sender(Arc::new(Mutex::new(out)))
    }

    pub fn turn(&self) -> Turn<'_> {
        Turn(self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Turn<'_> {
    pub fn message(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.stream(|out| out.write_all(&serde_json::to_vec(message)?))
    }

    pub fn stream<T>(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<T>) -> io::Result<T> {
        let mut chunks = BufWriter::with_capacity(CHUNK_BYTES, Chunks(&mut **self.0));
        let written = write(&mut chunks)?;
        chunks.into_inner().map_err(io::IntoInnerError::into_error)?;
        self.sign(0).map(|()| written)
    }

    pub fn stop(&mut self) -> io::Result<()> {
        self.sign(STOP)
    }

    fn sign(&mut self, length: u32) -> io::Result<()> {
        self.0.write_all(&length.to_be_bytes()).and_then(|()| self.0.flush())
    }
}

struct Chunks<'a>(&'a mut dyn Write);

impl Write for Chunks<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let chunk = &bytes[..bytes.len().min(CHUNK_BYTES)];
        if !chunk.is_empty() {
            self.0.write_all(&[&(chunk.len() as u32).to_be_bytes(), chunk].concat())?;
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Empty at the end of a part, and None for a stop.
pub fn read_chunk(input: &mut dyn Read) -> io::Result<Option<Vec<u8>>> {
    let mut length = [0; 4];
    input.read_exact(&mut length)?;
    match u32::from_be_bytes(length) {
        STOP => Ok(None),
        length if length as usize > CHUNK_BYTES => Err(unfit("it is not in glassbox's format")),
        length => {
            let mut chunk = vec![0; length as usize];
            input.read_exact(&mut chunk).map(|()| Some(chunk))
        }
    }
}

type NextChunk = dyn FnMut() -> io::Result<Vec<u8>> + Send;

pub struct Receiver(Box<NextChunk>);

impl Receiver {
    pub fn new(mut input: Box<dyn Read + Send>) -> Receiver {
        Receiver::of_chunks(move || read_chunk(&mut input)?.ok_or_else(|| unfit("it is not in glassbox's format")))
    }

    pub fn of_chunks(next: impl FnMut() -> io::Result<Vec<u8>> + Send + 'static) -> Receiver {
        Receiver(Box::new(next))
    }

    pub fn message<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut json = Vec::new();
        self.stream(|part| match part.take(MOST_MESSAGE_BYTES).read_to_end(&mut json)? as u64 {
            MOST_MESSAGE_BYTES => Err(unfit("a message is too long")),
            _ => Ok(()),
        })?;
        serde_json::from_slice(&json).map_err(unfit)
    }

    /// What `read` leaves of the part is skipped. If the connection has failed, the error is its own, whatever `read`
    /// has made of it.
    pub fn stream<T>(&mut self, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        let mut part = Part { next: &mut *self.0, chunk: io::Cursor::default(), has_ended: false, failure: None };
        let read = read(&mut part).and_then(|read| io::copy(&mut part, &mut io::sink()).map(|_| read));
        part.failure.map_or(read, Err)
    }
}

struct Part<'a> {
    next: &'a mut NextChunk,
    chunk: io::Cursor<Vec<u8>>,
    has_ended: bool,
    failure: Option<io::Error>,
}

impl Read for Part<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 && !self.has_ended {
            let chunk = (self.next)().map_err(|error| self.failure.insert(error).kind())?;
            (self.has_ended, self.chunk) = (chunk.is_empty(), io::Cursor::new(chunk));
        }
        self.chunk.read(buffer)
    }
}

fn unfit(problem: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sent(send: impl FnOnce(&mut Turn<'_>) -> io::Result<()>) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().unwrap();
        send(&mut Sender::new(Box::new(file.reopen().unwrap())).turn()).unwrap();
        std::fs::read(file.path()).unwrap()
    }

    fn receiver(bytes: &[u8]) -> Receiver {
        Receiver::new(Box::new(io::Cursor::new(bytes.to_vec())))
    }

    #[test]
    fn parts_stay_apart_whatever_their_length_and_however_much_is_read() {
        let long = "x".repeat(3 * CHUNK_BYTES + 1);
        let mut receiver = receiver(&sent(|turn| {
            turn.message(&long)?;
            turn.stream(|_| Ok(()))?;
            turn.stream(|out| out.write_all(long.as_bytes()))?;
            turn.message(&7)
        }));
        assert_eq!(receiver.message::<String>().unwrap(), long);
        assert_eq!(receiver.stream(|part| io::read_to_string(part)).unwrap(), "");
        receiver.stream(|part| part.read_exact(&mut [0; 5])).unwrap();
        assert_eq!(receiver.message::<u8>().unwrap(), 7);
    }

    #[test]
    fn a_lost_connection_is_told_from_nonsense() {
        let whole = sent(|turn| turn.message(&"text"));
        let as_damage = |part: &mut dyn Read| io::read_to_string(part).map_err(unfit);
        for length in 0..whole.len() {
            assert_eq!(receiver(&whole[..length]).stream(as_damage).unwrap_err().kind(), io::ErrorKind::UnexpectedEof);
        }
        assert_eq!(receiver(&whole).message::<u8>().unwrap_err().kind(), io::ErrorKind::InvalidData);
        assert_eq!(receiver(b"Welcome!\n").message::<u8>().unwrap_err().kind(), io::ErrorKind::InvalidData);
    }
}
