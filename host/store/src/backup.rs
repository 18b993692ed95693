//! A copy of the database as it stood at one moment, while others go on writing.

use crate::error::failure;
use crate::{DATABASE, Error, Result, check_pages, files, schema};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};
use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

/// While it lives, no run is evicted, so the caller can copy their files.
pub struct Snapshot {
    /// Those of the finished runs, from the base directory. They no longer change.
    pub run_folders: Vec<PathBuf>,
    _no_eviction: Option<File>,
}

impl Snapshot {
    /// Copies the database of `base_dir` into the folder `target`. None if it has none.
    ///
    /// It is not migrated, so a backup from before an upgrade still opens with the earlier glassbox.
    pub fn take(base_dir: &Path, target: &Path) -> Result<Option<Snapshot>> {
        let (source_path, copy_path) = (base_dir.join(DATABASE), target.join(DATABASE));
        let has_runs = || base_dir.join(files::RUNS).read_dir().is_ok_and(|mut folders| folders.next().is_some());
        let without_database = || if has_runs() { Err(Error::Lost(source_path.clone())) } else { Ok(None) };
        if !source_path.exists() {
            return without_database();
        }
        let no_eviction = File::open(base_dir.join(files::RUNS)).ok().filter(|folder| folder.lock().is_ok());
        let source = Connection::open_with_flags(&source_path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        source.busy_timeout(schema::BUSY_TIMEOUT)?;
        if schema::checked_version(&source, &source_path)? == 0 {
            return without_database();
        }
        let created = File::options().write(true).create_new(true).mode(0o600).open(&copy_path);
        drop(created.map_err(|source| Error::Files { path: copy_path.clone(), source })?);
        let mut copy = Connection::open(&copy_path)?;
        // The source is only read, so a full disk is the copy's.
        let of_the_copy = |error: rusqlite::Error| match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Error::NoRoomForBackup,
            _ => error.into(),
        };
        // All pages in one step, which reads in one transaction; in WAL mode that holds up no writer.
        if Backup::new(&source, &mut copy)?.step(-1).map_err(of_the_copy)? != StepResult::Done {
            return Err(failure(ffi::SQLITE_BUSY));
        }
        check_pages(&copy)?;
        let mut finished = copy.prepare("SELECT id FROM runs WHERE details IS NOT NULL")?;
        let folders = finished.query_map([], |row| Ok(Path::new(files::RUNS).join(row.get::<_, String>(0)?)))?;
        Ok(Some(Snapshot { run_folders: folders.collect::<rusqlite::Result<_>>()?, _no_eviction: no_eviction }))
    }
}
