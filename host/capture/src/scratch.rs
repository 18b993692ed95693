//! A run's private temporary folder. Once the command has started, its supervisor removes the
//! folder even if glassbox is killed; what a kill before that leaves, a later run sweeps up.

use crate::{Error, Result};
use glassbox_sources::Spool;
use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;

const PREFIX: &str = "glassbox-run-";
/// A younger folder may be about to be locked, or still in use by a tree that is being ended.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

pub struct ScratchFolder {
    folder: TempDir,
    _lock: File,
}

impl ScratchFolder {
    pub fn create() -> Result<ScratchFolder> {
        let create = || {
            let mut builder = tempfile::Builder::new();
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            // Runners report real paths, by which the hooks' own files must be known. On macOS, /var and /tmp are links.
            let folder = builder.prefix(PREFIX).tempdir_in(std::env::temp_dir().canonicalize()?)?;
            let lock = File::open(folder.path())?;
            lock.lock()?;
            Ok(ScratchFolder { folder, _lock: lock })
        };
        create().map_err(Error::io(format!("make a scratch folder in {} (TMPDIR)", std::env::temp_dir().display())))
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub fn spool(scratch: &Path, name: &str) -> Result<Spool> {
    Spool::create(&scratch.join(name)).map_err(Error::io(format!("write to {}", scratch.display())))
}

pub fn sweep() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_old_folder = || {
            let data = entry.metadata().ok().filter(fs::Metadata::is_dir)?;
            Some(data.modified().ok()?.elapsed().ok()? > ABANDONED_AFTER)
        };
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && is_old_folder() == Some(true)
            && File::open(entry.path()).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            // Another user's cannot be removed, and is theirs to sweep.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
