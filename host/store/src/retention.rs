//! Which runs are kept.
//!
//! Invariant (the store's own): a process that was given no limit removes nothing that the store's last limit keeps.

use crate::runs::{FOLDER, LOCK};
use crate::{Error, Result, Store};
use glassbox_model::{SECOND, Timestamp};
use rusqlite::{OptionalExtension, TransactionBehavior};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File};

/// In the base directory, while the last limit that the store was given is above the default.
pub const FILE: &str = "retention.json";

const NEWEST_KEPT: usize = 50;
const AGE_KEPT: u64 = 14 * 24 * 3600 * SECOND;
const BYTES_KEPT: u64 = 5 << 30;

/// A store of n times as many runs is read through after every nth run, so a run's cost does not grow with the store.
const ROWS_READ_PER_RUN: usize = 500;
/// How much may be added between two such passes.
const BYTES_BETWEEN_PASSES: u64 = 64 << 20;
/// Keeps a transaction short, as other processes wait for it.
const REMOVED_AT_ONCE: usize = 100;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Remembered {
    max_entries: usize,
}

struct Row {
    id: String,
    started: Timestamp,
    is_finished: bool,
    bytes: Option<u64>,
}

impl Row {
    /// Versions that recorded no size did not record their limit either.
    fn is_inherited(&self) -> bool {
        self.is_finished && self.bytes.is_none()
    }
}

impl Store {
    /// To be called after each run, with its id. With a `limit`, exactly that many runs are kept.
    /// Also removes the files of runs that lost their process. A run that is still being worked on stays.
    pub fn evict(&self, id: &str, limit: Option<usize>) -> Result<()> {
        let remembered = match limit {
            Some(limit) => self.remember(limit).map(|()| None)?,
            None => self.remembered()?,
        };
        // A backup holds this lock while it copies the runs' files; a later run evicts instead.
        let folder = File::open(self.base_dir.join(FOLDER));
        if folder.as_ref().is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(fs::TryLockError::WouldBlock))) {
            return Ok(());
        }
        let count: u32 = self.connection().query_row("SELECT count(*) FROM runs", [], |row| row.get(0))?;
        if let Some(limit) = limit {
            let excess = (count as usize).saturating_sub(limit) as i64;
            let oldest: Vec<String> = self.select("SELECT json_quote(id) FROM runs ORDER BY seq LIMIT ?", [excess])?;
            self.remove_unclaimed(oldest.iter().map(String::as_str))?;
        }
        if self.is_pass_due(id, count as usize)? {
            let rows = self.rows()?;
            if limit.is_none() {
                self.remove_unclaimed(expired(&rows, remembered, glassbox_model::now()))?;
            }
            self.sweep(&rows)?;
        }
        // It gives back one page for each row that is read.
        Ok(self.connection().pragma_query(None, "incremental_vacuum", |_| Ok(()))?)
    }

    fn remembered(&self) -> Result<Option<usize>> {
        let path = self.base_dir.join(FILE);
        let unusable = |problem: String| Error::Retention { path: path.clone(), problem };
        let text = match fs::read(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            bytes => glassbox_model::saved_text(&bytes.map_err(|error| unusable(error.to_string()))?),
        };
        let remembered = serde_json::from_str::<Remembered>(&text).map_err(|error| unusable(error.to_string()))?;
        Ok(Some(remembered.max_entries))
    }

    fn remember(&self, limit: usize) -> Result<()> {
        let (path, wanted) = (self.base_dir.join(FILE), Some(limit).filter(|limit| *limit > NEWEST_KEPT));
        match wanted {
            _ if self.remembered().is_ok_and(|known| known == wanted) => Ok(()),
            Some(max_entries) => {
                Ok(glassbox_config::replace_file(&path, serde_json::to_string(&Remembered { max_entries })? + "\n")?)
            }
            None => match fs::remove_file(&path) {
                Err(source) if source.kind() != std::io::ErrorKind::NotFound => Err(Error::Files { path, source }),
                _ => Ok(()),
            },
        }
    }

    fn is_pass_due(&self, id: &str, count: usize) -> Result<bool> {
        let period = count.div_ceil(ROWS_READ_PER_RUN).max(1) as u64;
        let sql = "SELECT seq, coalesce(run ->> 'stored_bytes', 0) FROM runs WHERE id = ?";
        let run = self.connection().query_row(sql, [id], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)));
        Ok(run.optional()?.is_none_or(|(seq, bytes)| {
            (seq as u64).is_multiple_of(period) || bytes as u64 > BYTES_BETWEEN_PASSES / period
        }))
    }

    /// Newest first.
    fn rows(&self) -> Result<Vec<Row>> {
        let connection = self.connection();
        let mut statement = connection.prepare_cached(
            "SELECT id, coalesce(run ->> 'started', 0), details IS NOT NULL, run ->> 'stored_bytes'
             FROM runs ORDER BY seq DESC",
        )?;
        let rows = statement.query_map([], |row| {
            let (started, bytes) = (row.get::<_, i64>(1)? as u64, row.get::<_, Option<i64>>(3)?);
            Ok(Row { id: row.get(0)?, started, is_finished: row.get(2)?, bytes: bytes.map(|bytes| bytes as u64) })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    fn remove_unclaimed<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<()> {
        let ids = Vec::from_iter(ids.filter(|id| !self.is_claimed(id)));
        ids.chunks(REMOVED_AT_ONCE).try_for_each(|ids| self.remove(ids))
    }

    /// Removes the folders of runs that lost their process, and of those that never got a row. One of the latter with
    /// evidence in it stays: its database may only have been moved away.
    fn sweep(&self, rows: &[Row]) -> Result<()> {
        for Row { id, .. } in rows.iter().filter(|row| !row.is_finished) {
            if !self.is_claimed(id) && self.summary(id)?.is_none() {
                self.remove_files(id)?;
            }
        }
        let known = HashSet::<&str>::from_iter(rows.iter().map(|row| row.id.as_str()));
        let has_no_evidence = |id: &str| {
            fs::read_dir(self.folder(id)).is_ok_and(|files| files.flatten().all(|file| file.file_name() == LOCK))
        };
        let folders = fs::read_dir(self.base_dir.join(FOLDER)).into_iter().flatten().flatten();
        let ids = folders.filter_map(|folder| folder.file_name().into_string().ok());
        for id in ids.filter(|id| !known.contains(id.as_str()) && has_no_evidence(id)) {
            let mut connection = self.connection();
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !transaction.prepare_cached("SELECT 1 FROM runs WHERE id = ?")?.exists([&id])? && !self.is_claimed(&id) {
                self.remove_files(&id)?;
            }
        }
        Ok(())
    }
}

/// The runs that a process without a limit removes. `rows` come newest first.
fn expired(rows: &[Row], remembered: Option<usize>, now: Timestamp) -> impl Iterator<Item = &str> {
    // So many can only have been kept under a larger limit, which is not known until it is given again.
    let keeps_inherited = remembered.is_none() && rows.iter().filter(|row| row.is_inherited()).count() > NEWEST_KEPT;
    let (newest_kept, mut bytes) = (remembered.unwrap_or_default().max(NEWEST_KEPT), 0);
    rows.iter().enumerate().filter_map(move |(position, row)| {
        bytes += row.bytes.unwrap_or_default();
        let is_recent = now.saturating_sub(row.started) <= AGE_KEPT && bytes <= BYTES_KEPT;
        let is_kept = position < newest_kept || is_recent || (keeps_inherited && row.is_inherited());
        (!is_kept).then_some(row.id.as_str())
    })
}
