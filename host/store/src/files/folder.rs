//! A run's files in a folder.

use glassbox_sealed::{RunFile, RunFiles};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

/// A run is stored only once its files are on the disk. Syncing as a large one is written leaves little to wait for then.
const SYNC_INTERVAL_BYTES: usize = 8 << 20;

pub struct Folder(pub PathBuf);

impl Folder {
    /// The names come from a stored run, which may have been downloaded.
    fn path(&self, name: &str) -> io::Result<PathBuf> {
        if name.contains('/') { Err(io::ErrorKind::InvalidFilename.into()) } else { Ok(self.0.join(name)) }
    }
}

impl RunFiles for Folder {
    fn open(&self, name: &str) -> io::Result<Box<dyn RunFile>> {
        Ok(Box::new(Opened(File::open(self.path(name)?)?)))
    }

    fn create(&self, name: &str) -> io::Result<Box<dyn Write + Send>> {
        let file = BufWriter::new(File::create(self.path(name)?)?);
        Ok(Box::new(Created { file, unsynced_bytes: 0, syncing: None }))
    }

    fn location(&self) -> String {
        self.0.to_string_lossy().into_owned()
    }
}

struct Opened(File);

impl RunFile for Opened {
    fn length(&self) -> io::Result<u64> {
        Ok(self.0.metadata()?.len())
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read_exact_at(buffer, offset)
    }
}

struct Created {
    file: BufWriter<File>,
    unsynced_bytes: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl Created {
    /// The kernel reports a failed write to one sync only, so each one's result counts.
    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), |sync| sync.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    }
}

impl Write for Created {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced_bytes >= SYNC_INTERVAL_BYTES && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            let file = self.file.get_ref().try_clone()?;
            self.syncing = Some(thread::Builder::new().name("sync log".into()).spawn(move || file.sync_data())?);
            self.unsynced_bytes = 0;
        }
        self.file.write(bytes).inspect(|count| self.unsynced_bytes += count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().and_then(|()| self.await_sync())
    }
}
