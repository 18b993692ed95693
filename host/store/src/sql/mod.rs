//! One way to run statements on SQLite and on PostgreSQL.
//!
//! A statement's parameters are all `?`, or all `?1`, `?2` and so on. `nocase(text)` compares ASCII letters in any case:
//! SQLite's columns do that themselves, and PostgreSQL's schema defines it.

mod conditions;
mod value;

pub use conditions::Conditions;
pub use value::{Column, Row, Value};

use crate::services::{Connection, Database};
use crate::{Error, Result};
use rusqlite::types::{Assign, ValueRef};
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};
use std::borrow::Cow;
use std::sync::MutexGuard;

/// PostgreSQL takes 65,535 parameters, and has to hold a statement whole.
const ROWS_PER_INSERT: usize = 500;
/// PostgreSQL indexes no row of more than 2,704 bytes.
const LONGEST_KEY: usize = 1_000;

/// Converts each to a [`Value`].
macro_rules! params {
    ($($param:expr),* $(,)?) => { [$($crate::sql::Value::from($param)),*] };
}
pub(crate) use params;

/// A connection. If it is dropped within a transaction, that is rolled back.
pub enum Db<'a> {
    Sqlite(MutexGuard<'a, rusqlite::Connection>),
    Postgres(Box<dyn Connection>, &'a dyn Database),
}

impl<'a> Db<'a> {
    pub fn postgres(database: &'a dyn Database) -> Result<Db<'a>> {
        Ok(Db::Postgres(database.connect()?, database))
    }

    /// For reading one state of the tables.
    pub fn snapshot(self) -> Result<Self> {
        match &self {
            Db::Sqlite(sqlite) => sqlite.execute_batch("BEGIN")?,
            Db::Postgres(postgres, _) => postgres.begin("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")?,
        }
        Ok(self)
    }

    pub fn transaction(self) -> Result<Self> {
        match &self {
            Db::Sqlite(sqlite) => sqlite.execute_batch("BEGIN IMMEDIATE")?,
            Db::Postgres(postgres, _) => {
                // A replica that hangs must not keep its locks.
                postgres.begin("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '60s'")?;
            }
        }
        Ok(self)
    }

    /// Until this transaction ends, others that name the same subject wait. In SQLite, all writers do anyway.
    pub fn lock(&self, subject: &str) -> Result<()> {
        if self.is_postgres() {
            self.execute(
                "SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || ?, 0))",
                &params![subject],
            )?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        match &self {
            Db::Sqlite(sqlite) => Ok(sqlite.execute_batch("COMMIT")?),
            &Db::Postgres(ref postgres, database) => {
                let receipt = ulid::Ulid::generate().to_string();
                let sent = postgres.commit(&format!("INSERT INTO receipts (id) VALUES ('{receipt}'); COMMIT"));
                drop(self);
                sent.or_else(|error| settle(database, &receipt, error))
            }
        }
    }

    pub fn is_postgres(&self) -> bool {
        matches!(self, Db::Postgres(..))
    }

    /// Where the two differ.
    pub fn pick<'s>(&self, sqlite: &'s str, postgres: &'s str) -> &'s str {
        if self.is_postgres() { postgres } else { sqlite }
    }

    /// What stands for a text of any length in an indexed column.
    pub fn key<'t>(&self, text: &'t str) -> Cow<'t, str> {
        if self.is_postgres() && text.len() > LONGEST_KEY { hash(text).into() } else { text.into() }
    }

    /// Answers the number of rows that it changed.
    pub fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<u64> {
        match self {
            Db::Sqlite(sqlite) => Ok(prepare(sqlite, sql)?.execute(rusqlite::params_from_iter(params))? as u64),
            Db::Postgres(postgres, _) => postgres.execute(&numbered(sql), params),
        }
    }

    pub fn each(&self, sql: &str, params: &[Value<'_>], mut visit: impl FnMut(Row<'_>) -> Result<()>) -> Result<()> {
        let sqlite = match self {
            Db::Sqlite(sqlite) => sqlite,
            Db::Postgres(postgres, _) => return postgres.query(&numbered(sql), params, &mut visit),
        };
        let mut statement = prepare(sqlite, sql)?;
        let columns = statement.column_count();
        let mut rows = statement.query(rusqlite::params_from_iter(params))?;
        while let Some(row) = rows.next()? {
            let values = (0..columns).map(|index| value_of(row.get_ref(index)?));
            visit(Row(&values.collect::<Result<Vec<_>>>()?))?;
        }
        Ok(())
    }

    pub fn all<T>(
        &self,
        sql: &str,
        params: &[Value<'_>],
        mut read: impl FnMut(Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, |row| read(row).map(|item| all.push(item)))?;
        Ok(all)
    }

    /// The first column of each row.
    pub fn column<T: for<'r> Column<'r>>(&self, sql: &str, params: &[Value<'_>]) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }

    /// The first column of the only row, if there is one.
    pub fn one<T: for<'r> Column<'r>>(&self, sql: &str, params: &[Value<'_>]) -> Result<Option<T>> {
        Ok(self.column(sql, params)?.pop())
    }

    /// Of a statement that always answers a row.
    pub fn scalar<T: for<'r> Column<'r>>(&self, sql: &str, params: &[Value<'_>]) -> Result<T> {
        self.one(sql, params)?.ok_or(Error::Mistyped)
    }

    /// The JSON in the first column of each row.
    pub fn json<T: DeserializeOwned>(&self, sql: &str, params: &[Value<'_>]) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.json(0))
    }

    /// `into` is a table, with or without its columns. `then` follows the values, such as an `ON CONFLICT`.
    pub fn insert<'v, R: AsRef<[Value<'v>]>>(
        &self,
        into: &str,
        rows: impl IntoIterator<Item = R>,
        then: &str,
    ) -> Result<()> {
        // SQLite has no round trips to save, and reuses the statement for one row.
        let (mut rows, at_once) = (rows.into_iter().peekable(), if self.is_postgres() { ROWS_PER_INSERT } else { 1 });
        let Some(columns) = rows.peek().map(|row| row.as_ref().len()) else { return Ok(()) };
        let marks = format!("({})", vec!["?"; columns].join(", "));
        let statement = |rows: usize| format!("INSERT INTO {into} VALUES {} {then}", vec![&*marks; rows].join(", "));
        let full = statement(at_once);
        while rows.peek().is_some() {
            let chunk = Vec::from_iter(rows.by_ref().take(at_once));
            let sql = if chunk.len() == at_once { Cow::from(&full) } else { statement(chunk.len()).into() };
            match &chunk[..] {
                [row] => self.execute(&sql, row.as_ref())?,
                _ => self.execute(&sql, &Vec::from_iter(chunk.iter().flat_map(AsRef::as_ref).cloned()))?,
            };
        }
        Ok(())
    }
}

impl Drop for Db<'_> {
    fn drop(&mut self) {
        if let Db::Sqlite(sqlite) = self
            && !sqlite.is_autocommit()
        {
            let _ = sqlite.execute_batch("ROLLBACK");
        }
    }
}

/// A commit whose answer was lost may have happened, and must not be repeated then. Its receipt tells; writing a void
/// one in its place waits for a transaction that still runs, and keeps a late one from committing.
fn settle(database: &dyn Database, receipt: &str, error: Error) -> Result<()> {
    let Error::Unavailable(why) = &error else { return Err(error) };
    let sql =
        "INSERT INTO receipts (id, is_void) VALUES (?1, TRUE) ON CONFLICT (id) DO UPDATE SET id = ?1 RETURNING is_void";
    match crate::patiently(|| Db::postgres(database)?.scalar(sql, &params![receipt])) {
        Ok(false) => Ok(()),
        Ok(true) => Err(error),
        Err(_) => Err(Error::Refused(format!("it is not known whether a change was stored: {why}"))),
    }
}

pub fn hash(text: &str) -> String {
    format!("{:x}", Sha256::digest(text))
}

fn prepare<'c>(sqlite: &'c rusqlite::Connection, sql: &str) -> rusqlite::Result<rusqlite::CachedStatement<'c>> {
    sqlite.prepare_cached(&sql.replace("nocase(", "("))
}

fn numbered(sql: &str) -> String {
    let mut parts = sql.split('?');
    let mut numbered = parts.next().unwrap_or_default().to_owned();
    for (number, part) in (1..).zip(parts) {
        let has_number = part.starts_with(|c: char| c.is_ascii_digit());
        numbered += &if has_number { format!("${part}") } else { format!("${number}{part}") };
    }
    numbered
}

fn value_of(value: ValueRef<'_>) -> Result<Value<'_>> {
    Ok(match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => Value::Int(number),
        ValueRef::Real(number) => Value::Real(number),
        ValueRef::Text(bytes) => str::from_utf8(bytes).map_err(|_| Error::Mistyped)?.into(),
        ValueRef::Blob(bytes) => Value::Blob(bytes.into()),
    })
}

impl rusqlite::ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Value::Null => parameter.assign_null(),
            Value::Bool(flag) => parameter.assign_int((*flag).into()),
            Value::Int(number) => parameter.assign_int(*number),
            Value::Real(number) => parameter.assign_real(*number),
            Value::Text(text) => parameter.assign_transient_text(text),
            Value::Blob(bytes) => parameter.assign_transient_blob(bytes),
        }
    }
}
