//! Where a run's files are: in `runs/<id>/`, of the base directory or of the object store.
//!
//! For an object store they are written to `staging/<id>/` of the base directory, and uploaded when the run is stored.

mod folder;
mod objects;

pub use folder::Folder;
pub use objects::ObjectStore;

use crate::{Error, Result, Store};
use glassbox_sealed::RunFiles;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const RUNS: &str = "runs";
pub const STAGING: &str = "staging";
/// In a run's folder, locked by the process that writes there.
pub const LOCK: &str = "lock";
/// What a folder or a small file takes on most file systems.
const BLOCK_BYTES: u64 = 4096;

impl Store {
    pub fn files(&self, id: &str) -> Arc<dyn RunFiles> {
        match self.objects.as_ref().filter(|_| !self.has_own_folder(id)) {
            Some(objects) => objects.files(id),
            None => Arc::new(Folder(self.folder(id))),
        }
    }

    /// It was stored before an object store was named.
    fn has_own_folder(&self, id: &str) -> bool {
        !self.is_shared() && self.folder(id).exists()
    }

    pub(crate) fn folder(&self, id: &str) -> PathBuf {
        self.base_dir.join(RUNS).join(id)
    }

    /// Where a run's files are written.
    pub(crate) fn working_folder(&self, id: &str) -> PathBuf {
        self.base_dir.join(if self.objects.is_some() { STAGING } else { RUNS }).join(id)
    }

    /// Makes the files of a folder the run's, for good. Answers the space that they take.
    pub(crate) fn keep_files(&self, id: &str, folder: &Path) -> Result<u64> {
        let unwritable = |source| Error::Files { path: folder.to_owned(), source };
        let files = files_in(folder).map_err(unwritable)?;
        let bytes = files.iter().map(|(_, length)| length.next_multiple_of(BLOCK_BYTES)).sum::<u64>() + BLOCK_BYTES;
        let paths = files.into_iter().map(|(path, _)| path);
        match &self.objects {
            Some(objects) => self.check_objects().and_then(|()| objects.put(id, paths))?,
            None => sync(paths, folder).map_err(unwritable)?,
        }
        Ok(bytes)
    }

    pub(crate) fn remove_files(&self, id: &str) -> Result<()> {
        match self.objects.as_ref().filter(|_| !self.has_own_folder(id)) {
            Some(objects) => objects.remove(id),
            None => remove_folder(self.folder(id)),
        }
    }

    /// Removes what dead processes had not uploaded.
    pub(crate) fn sweep_staging(&self) -> Result<()> {
        let folders = fs::read_dir(self.base_dir.join(STAGING)).into_iter().flatten().flatten();
        let is_left = |folder: &PathBuf| File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock_shared().is_ok());
        folders.map(|folder| folder.path()).filter(is_left).try_for_each(remove_folder)
    }
}

fn remove_folder(path: PathBuf) -> Result<()> {
    match fs::remove_dir_all(&path) {
        Err(source) if source.kind() != io::ErrorKind::NotFound => Err(Error::Files { path, source }),
        _ => Ok(()),
    }
}

/// With their lengths.
fn files_in(folder: &Path) -> io::Result<Vec<(PathBuf, u64)>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let (entry, data) = entry.and_then(|entry| entry.metadata().map(|data| (entry, data)))?;
        if data.is_file() && entry.file_name() != LOCK {
            files.push((entry.path(), data.len()));
        }
    }
    Ok(files)
}

/// Puts files and their names on the disk.
fn sync(mut files: impl Iterator<Item = PathBuf>, folder: &Path) -> io::Result<()> {
    files.try_for_each(|path| File::open(path)?.sync_all())?;
    folder.ancestors().take(2).try_for_each(glassbox_config::sync_folder)
}
