//! Where a run's logs, screenshots and seal are kept.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The files of one run, by name. Each is written once, before the run is stored.
pub trait RunFiles: Send + Sync {
    fn open(&self, name: &str) -> io::Result<Box<dyn RunFile>>;

    /// The file is complete when `flush` has succeeded.
    fn create(&self, name: &str) -> io::Result<Box<dyn Write + Send>>;

    /// Where a person would find them.
    fn location(&self) -> String;

    fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let file = self.open(name)?;
        let mut bytes = vec![0; file.length()? as usize];
        file.read_exact_at(&mut bytes, 0).map(|()| bytes)
    }

    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.create(name)?;
        file.write_all(bytes).and_then(|()| file.flush())
    }
}

/// Read in ranges, as a log may be larger than memory.
pub trait RunFile: Send + Sync {
    fn length(&self) -> io::Result<u64>;

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

/// For a run that has no files yet, and for tests.
#[derive(Default)]
pub struct InMemory(Mutex<HashMap<String, Buffer>>);

#[derive(Clone, Default)]
struct Buffer(Arc<Mutex<Vec<u8>>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl RunFiles for InMemory {
    fn open(&self, name: &str) -> io::Result<Box<dyn RunFile>> {
        Ok(Box::new(lock(&self.0).get(name).cloned().ok_or(io::ErrorKind::NotFound)?))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn Write + Send>> {
        let buffer = Buffer::default();
        lock(&self.0).insert(name.to_owned(), buffer.clone());
        Ok(Box::new(buffer))
    }

    fn location(&self) -> String {
        "memory".to_owned()
    }
}

impl RunFile for Buffer {
    fn length(&self) -> io::Result<u64> {
        Ok(lock(&self.0).len() as u64)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        io::Read::read_exact(&mut lock(&self.0).get(offset as usize..).unwrap_or_default(), buffer)
    }
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        lock(&self.0).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
