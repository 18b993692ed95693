//! Runs, their evidence and the knowledge base on disk: one SQLite database, and a folder of files per run.
//!
//! Invariant (all SQL is here): no other crate knows the database.
//! Invariant (durable): what a call has written survives a power cut.
//! Several processes may share a base directory. The process that works on a run holds a lock on
//! a file in the run's folder, so a run that is unfinished and unlocked has lost its process.

mod backup;
pub mod conversations;
mod error;
mod folder;
mod history;
pub mod kb;
mod lazy;
mod retention;
mod runs;
mod schema;
mod webhooks;

use glassbox_model::SHORTEST_PART_OF_AN_ID;
use rusqlite::Connection;
use serde::de::DeserializeOwned;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

pub use backup::Snapshot;
pub use error::Error;
pub use folder::Folder;
pub use lazy::LazyStore;
pub use retention::FILE as RETENTION_FILE;
pub use runs::{Claim, StoredRun};
pub use webhooks::Webhook;

const DATABASE: &str = "glassbox.sqlite";

type Result<T> = std::result::Result<T, Error>;

pub struct Store {
    base_dir: PathBuf,
    connection: Mutex<Connection>,
}

impl Store {
    /// Opens the store of a base directory, creating or migrating it as needed.
    pub fn open(base_dir: &Path) -> Result<Store> {
        create_files(base_dir).map_err(|source| Error::Files { path: base_dir.to_owned(), source })?;
        let connection = schema::open(&base_dir.join(DATABASE))?;
        Ok(Store { base_dir: base_dir.to_owned(), connection: Mutex::new(connection) })
    }

    /// Reads every page of a base directory's database, if it has one.
    pub fn check(base_dir: &Path) -> Result<()> {
        if base_dir.join(DATABASE).exists() { check_pages(&Store::open(base_dir)?.connection()) } else { Ok(()) }
    }

    fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn check_pages(connection: &Connection) -> Result<()> {
    let finding: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if finding == "ok" { Ok(()) } else { Err(error::failure(rusqlite::ffi::SQLITE_CORRUPT)) }
}

/// The JSON in the first column of each row.
fn select<T: DeserializeOwned>(connection: &Connection, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(params, |row| row.get::<_, String>(0))?;
    rows.map(|json| Ok(serde_json::from_str(&json?)?)).collect()
}

/// SQL for whether a row of the table has `word.value`. `texts` is the row's `folded` without its id.
fn has_word(table: &str, texts: &str) -> String {
    format!(
        "(instr(folded, word.value) AND
          (length(word.value) >= {SHORTEST_PART_OF_AN_ID} OR instr({texts}, word.value) OR word.value = fold({table}.id)))"
    )
}

/// For `json_each`. None if it is empty.
fn json_list(items: &[&str]) -> Result<Option<String>> {
    Ok((!items.is_empty()).then(|| serde_json::to_string(items)).transpose()?)
}

/// Our own files are private, also in a base directory that the user made.
fn create_files(base_dir: &Path) -> io::Result<()> {
    glassbox_config::Home::new(base_dir).create_base_dir()?;
    // SQLite gives its other files the same mode. Closing a file drops a process's locks on it, so one that is in use
    // must not be opened here.
    match fs::File::options().write(true).create_new(true).mode(0o600).open(base_dir.join(DATABASE)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        created if created.is_ok() || !base_dir.join(runs::FOLDER).is_dir() => {
            fs::DirBuilder::new().mode(0o700).recursive(true).create(base_dir.join(runs::FOLDER))?;
            glassbox_config::sync_folder(base_dir)
        }
        _ => Ok(()),
    }
}
