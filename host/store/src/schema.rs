//! The schema, as the migrations that build it. A released migration is never edited: add one.

use crate::services::Database;
use crate::sql::Db;
use crate::{Error, Result};
use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use std::path::Path;
use std::time::{Duration, Instant};

pub const BUSY_TIMEOUT: Duration = Duration::from_secs(30);
/// Otherwise the write-ahead log stays as large as the largest import, for as long as a server has the store open.
const WAL_BYTES_KEPT: u32 = 8 << 20;

/// `PRAGMA user_version` counts how many of these have been applied.
const MIGRATIONS: &[&str] = &[
    include_str!("../migrations/1-runs.sql"),
    include_str!("../migrations/2-kb.sql"),
    include_str!("../migrations/3-conversations.sql"),
    include_str!("../migrations/4-webhooks.sql"),
    include_str!("../migrations/5-follow-ups.sql"),
    include_str!("../migrations/6-team.sql"),
];
/// The table `migrations` has a row for each that has been applied.
const POSTGRES_MIGRATIONS: &[&str] = &[include_str!("../migrations/postgres/1-all.sql")];

pub fn migrate_postgres(database: &dyn Database) -> Result<()> {
    let known = POSTGRES_MIGRATIONS.len() as u32;
    let applied = |db: &Db<'_>| {
        let has_table = db.scalar("SELECT to_regclass('migrations') IS NOT NULL", &[])?;
        let found = if has_table { db.scalar("SELECT count(*) FROM migrations", &[])? } else { 0 };
        if found > known { Err(Error::NewerFleet { place: database.location(), found, known }) } else { Ok(found) }
    };
    loop {
        let db = Db::postgres(database)?;
        let found = applied(&db)?;
        let (Some(migration), Db::Postgres(connection, _)) = (POSTGRES_MIGRATIONS.get(found as usize), &db) else {
            return Ok(());
        };
        // Replicas start together. The row of the one that comes second is refused, and its whole script with it.
        let script = format!(
            "BEGIN; SELECT pg_advisory_xact_lock(hashtextextended('glassbox migrations', 0));
             CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY);
             INSERT INTO migrations VALUES ({found} + 1); {migration}"
        );
        let migrated = connection.begin(&script).and_then(|()| connection.commit("COMMIT"));
        drop(db);
        if applied(&Db::postgres(database)?)? == found {
            return migrated;
        }
    }
}

pub fn open(path: &Path) -> Result<Connection> {
    open_and_migrate(path).map_err(|error| match error {
        Error::Database(source) => Error::Open { path: path.to_owned(), source },
        other => other,
    })
}

fn open_and_migrate(path: &Path) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    // SQLite falls back to reading, and such a connection would still refuse to write once the fault is mended.
    if connection.is_readonly(rusqlite::MAIN_DB)? {
        return Err(Error::ReadOnly(path.to_owned()));
    }
    connection.busy_timeout(BUSY_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(128);
    // SQLite's own `lower` knows only ASCII.
    connection.create_scalar_function("fold", 1, FunctionFlags::default(), |call| {
        Ok(call.get::<Option<String>>(0)?.map(|text| text.to_lowercase()))
    })?;
    let version = checked_version(&connection, path)?;
    if version == 0 {
        // Lets eviction give space back; it can only be chosen before the first table exists.
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    enable_wal(&connection)?;
    // With less than FULL, a power cut can undo a commit. On macOS, only fullfsync empties the drive's cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;")?;
    connection.pragma_update(None, "journal_size_limit", WAL_BYTES_KEPT)?;
    if version < MIGRATIONS.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for migration in &MIGRATIONS[checked_version(&transaction, path)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()?;
    }
    Ok(connection)
}

pub fn checked_version(connection: &Connection, path: &Path) -> Result<usize> {
    let found: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let known = MIGRATIONS.len() as u32;
    if found > known {
        return Err(Error::Newer { path: path.to_owned(), found, known });
    }
    Ok(found as usize)
}

/// SQLite does not wait for the lock that this switch needs, so two first starts can collide.
fn enable_wal(connection: &Connection) -> rusqlite::Result<()> {
    let deadline = Instant::now() + BUSY_TIMEOUT;
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && Instant::now() < deadline => {
                std::thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
}
