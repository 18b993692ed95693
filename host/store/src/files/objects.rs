//! A run's files in an object store.

use super::RUNS;
use crate::error::of_objects;
use crate::services::Objects;
use crate::{Error, Result, Store};
use glassbox_sealed::{RunFile, RunFiles};
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A log is read block by block, and a request costs as much as megabytes do.
const READ_AHEAD_BYTES: u64 = 4 << 20;
/// An object, and a setting, that have the same text if the object store and the database belong together.
const MARK: &str = "fleet-id";

pub struct ObjectStore {
    objects: Arc<dyn Objects>,
    is_checked: AtomicBool,
}

impl ObjectStore {
    pub fn new(objects: Arc<dyn Objects>) -> ObjectStore {
        ObjectStore { objects, is_checked: AtomicBool::new(false) }
    }

    pub fn files(&self, id: &str) -> Arc<dyn RunFiles> {
        Arc::new(Files { objects: self.objects.clone(), folder: folder_of(id) })
    }

    pub fn put(&self, id: &str, files: impl Iterator<Item = PathBuf>) -> Result<()> {
        let keyed =
            |path: PathBuf| (format!("{}/{}", folder_of(id), path.file_name().unwrap_or_default().display()), path);
        self.objects.put(files.map(keyed).collect()).map_err(of_objects)
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.objects.remove_folder(&folder_of(id)).map_err(of_objects)
    }

    fn mark(&self) -> Result<Option<String>> {
        match self.objects.read(MARK, 0..100) {
            Ok((bytes, _)) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(of_objects(error)),
        }
    }

    fn new_mark(&self) -> Result<String> {
        let mark = ulid::Ulid::generate().to_string();
        let file = tempfile::NamedTempFile::new().and_then(|mut file| file.write_all(mark.as_bytes()).map(|()| file));
        let file = file.map_err(|source| Error::Files { path: std::env::temp_dir(), source })?;
        self.objects.put(vec![(MARK.to_owned(), file.path().to_owned())]).map_err(of_objects)?;
        Ok(mark)
    }
}

impl Store {
    /// A replica with another object store than the rest would acknowledge runs that nobody else can read.
    pub(crate) fn check_objects(&self) -> Result<()> {
        let Some(store) = self.objects.as_ref().filter(|store| !store.is_checked.load(Ordering::Relaxed)) else {
            return Ok(());
        };
        let found = store.mark()?;
        if self.is_shared() && (found.is_none() || found != self.setting(MARK)?) {
            self.change_setting(MARK, |known| match (known, store.mark()?) {
                (None, found) => found.map_or_else(|| store.new_mark(), Ok),
                (Some(known), Some(found)) if known == found => Ok(known),
                _ => Err(Error::Refused(format!(
                    "{} is not the object store that this database's runs are in\n  give every replica the same \
                     GLASSBOX_OBJECT_STORE; to move it, copy all its objects, `{MARK}` too",
                    store.objects.location()
                ))),
            })?;
        }
        store.is_checked.store(true, Ordering::Relaxed);
        Ok(())
    }
}

fn folder_of(id: &str) -> String {
    format!("{RUNS}/{id}")
}

struct Files {
    objects: Arc<dyn Objects>,
    folder: String,
}

impl RunFiles for Files {
    fn open(&self, name: &str) -> io::Result<Box<dyn RunFile>> {
        if name.contains('/') {
            return Err(io::ErrorKind::InvalidFilename.into());
        }
        let key = format!("{}/{name}", self.folder);
        let (start, length) = self.objects.read(&key, 0..READ_AHEAD_BYTES)?;
        Ok(Box::new(Opened { objects: self.objects.clone(), key, length, window: Mutex::new((0, start)) }))
    }

    fn create(&self, _: &str) -> io::Result<Box<dyn Write + Send>> {
        Err(io::ErrorKind::ReadOnlyFilesystem.into())
    }

    fn location(&self) -> String {
        format!("{}/{}", self.objects.location(), self.folder)
    }
}

struct Opened {
    objects: Arc<dyn Objects>,
    key: String,
    length: u64,
    /// The part that was fetched last, with its offset.
    window: Mutex<(u64, Vec<u8>)>,
}

impl RunFile for Opened {
    fn length(&self) -> io::Result<u64> {
        Ok(self.length)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let end = offset.checked_add(buffer.len() as u64).filter(|&end| end <= self.length);
        let end = end.ok_or(io::ErrorKind::UnexpectedEof)?;
        let (start, bytes) = &mut *self.window.lock().unwrap_or_else(PoisonError::into_inner);
        if offset < *start || end > *start + bytes.len() as u64 {
            (*bytes, _) = self.objects.read(&self.key, offset..end.max(offset + READ_AHEAD_BYTES))?;
            *start = offset;
        }
        io::Read::read_exact(&mut &bytes[(offset - *start) as usize..], buffer)
    }
}
