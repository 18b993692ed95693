//! Runs, conversations and the knowledge base: rows in SQLite or PostgreSQL, and each run's files in a folder or an
//! object store. Every call blocks.
//!
//! Invariant (all SQL is here): no other crate knows the tables.
//! Invariant (durable): what a call has written survives a power cut.
//! Several processes may share a store. One that works on a run or a conversation holds a [`Lease`], so work that is
//! unfinished and has none has lost its process.

mod audit;
mod backup;
pub mod conversations;
mod error;
mod files;
mod history;
pub mod kb;
mod lazy;
mod leases;
mod listing;
mod migrate;
mod retention;
mod runs;
mod schema;
pub mod services;
mod settings;
mod sql;
pub mod team;
mod tokens;
mod webhooks;

use leases::Leases;
use services::{Database, Services};
use sql::Db;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

pub use audit::Audited;
pub use backup::Snapshot;
pub use error::Error;
pub use files::Folder;
pub use lazy::LazyStore;
pub use leases::{Lease, Owner};
pub use listing::{RunFilter, RunPage};
pub use migrate::{Moved, Tally};
pub use retention::FILE as RETENTION_FILE;
pub use runs::{Claim, Origin, Results, StoredRun};
pub use settings::SharedSettings;
pub use tokens::Token;
pub use webhooks::Webhook;

const DATABASE: &str = "glassbox.sqlite";
/// Longer than a restart or a failover of a database takes.
pub const LONGEST_OUTAGE: Duration = Duration::from_secs(60);

pub type Result<T> = std::result::Result<T, Error>;

pub struct Store {
    base_dir: PathBuf,
    backend: Backend,
    objects: Option<files::ObjectStore>,
}

enum Backend {
    Sqlite(Mutex<rusqlite::Connection>),
    Postgres(Arc<dyn Database>, Arc<Leases>),
}

impl Store {
    /// Opens the store of a base directory, creating or migrating it as needed.
    pub fn open(base_dir: &Path, Services { database, objects }: Services) -> Result<Store> {
        let backend = match database {
            Some(database) => {
                schema::migrate_postgres(&*database)?;
                Backend::Postgres(database.clone(), Leases::start(database))
            }
            None => {
                create_files(base_dir).map_err(|source| Error::Files { path: base_dir.to_owned(), source })?;
                Backend::Sqlite(Mutex::new(schema::open(&base_dir.join(DATABASE))?))
            }
        };
        Ok(Store { base_dir: base_dir.to_owned(), backend, objects: objects.map(files::ObjectStore::new) })
    }

    /// Reads every page of SQLite's file. Of PostgreSQL and the object store, it asks whether they answer.
    pub fn check(&self) -> Result<()> {
        if let Db::Sqlite(sqlite) = &self.db()? {
            check_pages(sqlite)?;
        }
        self.check_objects()
    }

    /// Fails unless the database answers.
    pub fn ping(&self) -> Result<()> {
        self.db()?.scalar::<i64>("SELECT 1", &[]).map(drop)
    }

    fn db(&self) -> Result<Db<'_>> {
        match &self.backend {
            Backend::Sqlite(sqlite) => Ok(Db::Sqlite(sqlite.lock().unwrap_or_else(PoisonError::into_inner))),
            Backend::Postgres(database, _) => Db::postgres(&**database),
        }
    }
}

/// Repeats `work` through an outage of the database or the object store. For what cannot be asked for again.
pub fn patiently<T>(mut work: impl FnMut() -> Result<T>) -> Result<T> {
    let began = Instant::now();
    loop {
        match work() {
            Err(error) if error.is_passing() && began.elapsed() < LONGEST_OUTAGE => {
                std::thread::sleep(Duration::from_millis(250));
            }
            done => return done,
        }
    }
}

fn check_pages(connection: &rusqlite::Connection) -> Result<()> {
    let finding: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    if finding == "ok" { Ok(()) } else { Err(error::failure(rusqlite::ffi::SQLITE_CORRUPT)) }
}

/// Our own files are private, also in a base directory that the user made.
fn create_files(base_dir: &Path) -> io::Result<()> {
    glassbox_config::Home::new(base_dir).create_base_dir()?;
    // SQLite gives its other files the same mode. Closing a file drops a process's locks on it, so one that is in use
    // must not be opened here.
    match fs::File::options().write(true).create_new(true).mode(0o600).open(base_dir.join(DATABASE)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        created if created.is_ok() || !base_dir.join(files::RUNS).is_dir() => {
            fs::DirBuilder::new().mode(0o700).recursive(true).create(base_dir.join(files::RUNS))?;
            glassbox_config::sync_folder(base_dir)
        }
        _ => Ok(()),
    }
}
