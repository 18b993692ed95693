use crate::services::UNREACHABLE;
use rusqlite::{ErrorCode, ffi};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

const FULL: &str = "free some space on the base directory's disk, or choose another --base-dir";
const UNWRITABLE: &str = "make the base directory and its files writable, or choose another --base-dir";
const UNREADABLE: &str = "check the free space and the health of the base directory's disk";
const BUSY: &str = "another program is writing to it; try again when that has finished";
/// A running process would keep the damaged file open, and its `-wal` file must not meet another database.
const DAMAGED: &str = "it is damaged: stop glassbox, move glassbox.sqlite* out of the base directory, \
                       then restore a backup or start afresh";

/// Each message names the cause and the next step.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot write to {path}: {source}\n  {}", remedy_for_files(source))]
    Files { path: PathBuf, source: io::Error },
    #[error("cannot open the database {path}: {source}\n  {}", remedy(source))]
    Open { path: PathBuf, source: rusqlite::Error },
    #[error("the database {0} is read-only\n  {UNWRITABLE}")]
    ReadOnly(PathBuf),
    #[error("the database failed: {0}\n  {remedy}", remedy = remedy(.0))]
    Database(#[from] rusqlite::Error),
    #[error(
        "{path} has schema version {found}, and this glassbox knows only up to {known}; nothing was changed\n  upgrade glassbox, or choose another --base-dir"
    )]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error(
        "{place} has schema version {found}, and this glassbox knows only up to {known}; nothing was changed\n  upgrade glassbox"
    )]
    NewerFleet { place: String, found: u32, known: u32 },
    /// PostgreSQL or the object store cannot be reached. Trying again may help.
    #[error("{0}")]
    Unavailable(String),
    /// Either has answered, and refused.
    #[error("{0}")]
    Refused(String),
    #[error("there is a run {0} already")]
    Exists(String),
    #[error("the database has a record of another form than it should\n  {DAMAGED}")]
    Mistyped,
    #[error("the database has a record that cannot be read: {0}\n  {DAMAGED}")]
    Damaged(#[from] serde_json::Error),
    #[error("{0} is missing or empty, though runs were stored beside it\n  restore it from the last backup")]
    Lost(PathBuf),
    #[error("no run was evicted, as {path} cannot be read: {problem}\n  make it {{\"maxEntries\": N}}, or delete it")]
    Retention { path: PathBuf, problem: String },
    #[error(transparent)]
    Config(#[from] glassbox_config::Error),
    #[error("the disk of the backup is full; no backup was made\n  free some space there, or name another place")]
    NoRoomForBackup,
}

impl Error {
    /// Whether trying again may help.
    pub fn is_passing(&self) -> bool {
        matches!(self, Error::Unavailable(_))
    }
}

pub fn failure(code: i32) -> Error {
    rusqlite::Error::SqliteFailure(ffi::Error::new(code), None).into()
}

/// Of the object store.
pub fn of_objects(error: io::Error) -> Error {
    if error.kind() == UNREACHABLE { Error::Unavailable(error.to_string()) } else { Error::Refused(error.to_string()) }
}

fn remedy_for_files(error: &io::Error) -> &'static str {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => FULL,
        _ => UNWRITABLE,
    }
}

/// Only real damage may lead anyone to move the database away.
fn remedy(error: &rusqlite::Error) -> &'static str {
    let Some(failure) = error.sqlite_error() else {
        return if matches!(error, rusqlite::Error::Utf8Error(..) | rusqlite::Error::InvalidColumnType(..)) {
            DAMAGED
        } else {
            UNREADABLE
        };
    };
    match failure.code {
        ErrorCode::DiskFull => FULL,
        // The index of the write-ahead log is the first file to grow.
        _ if failure.extended_code.get() == ffi::SQLITE_IOERR_SHMSIZE => FULL,
        ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied => UNWRITABLE,
        ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked => BUSY,
        ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase => DAMAGED,
        _ => UNREADABLE,
    }
}
