//! Which runs are kept.
//!
//! Invariant (the store's own): a process that was given no limit removes nothing that the store's last limit keeps.

use crate::files::{LOCK, RUNS};
use crate::sql::{Db, params};
use crate::{Error, Result, Store};
use glassbox_model::{SECOND, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::fs::{self, File};

/// In the base directory, or among a fleet's settings, while the last limit that the store was given is above the default.
pub const FILE: &str = "retention.json";

const NEWEST_KEPT: usize = 50;
const AGE_KEPT: u64 = 14 * 24 * 3600 * SECOND;
const BYTES_KEPT: u64 = 5 << 30;

/// A store of n times as many runs is read through after every nth run, so a run's cost does not grow with the store.
const ROWS_READ_PER_RUN: u64 = 500;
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
        let folder = File::open(self.base_dir.join(RUNS));
        if folder.as_ref().is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(fs::TryLockError::WouldBlock))) {
            return Ok(());
        }
        // No fewer than there are, and known without counting them.
        let span = "SELECT coalesce((SELECT max(seq) FROM runs) - (SELECT min(seq) FROM runs) + 1, 0)";
        let span: u64 = self.db()?.scalar(span, &[])?;
        if let Some(limit) = limit.map(|limit| limit as u64).filter(|&limit| span > limit) {
            let excess = self.count_runs()?.saturating_sub(limit);
            let oldest: Vec<String> =
                self.db()?.column("SELECT id FROM runs ORDER BY seq LIMIT ?", &params![excess])?;
            self.remove_unclaimed(oldest.iter().map(String::as_str))?;
        }
        if self.is_pass_due(id, span)? {
            let rows = self.rows()?;
            if limit.is_none() {
                self.remove_unclaimed(expired(&rows, remembered, glassbox_model::now()))?;
            }
            self.sweep(&rows)?;
        }
        if let Db::Sqlite(sqlite) = &self.db()? {
            // It gives back one page for each row that is read.
            sqlite.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        }
        Ok(())
    }

    fn remembered(&self) -> Result<Option<usize>> {
        let path = self.base_dir.join(FILE);
        let unusable = |problem: String| Error::Retention { path: path.clone(), problem };
        let text = match self.is_shared() {
            true => self.setting(FILE)?,
            false => match fs::read(&path) {
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => None,
                bytes => Some(glassbox_model::saved_text(&bytes.map_err(|error| unusable(error.to_string()))?)),
            },
        };
        let remembered = text.map(|text| serde_json::from_str::<Remembered>(&text)).transpose();
        Ok(remembered.map_err(|error| unusable(error.to_string()))?.map(|remembered| remembered.max_entries))
    }

    fn remember(&self, limit: usize) -> Result<()> {
        let (path, wanted) = (self.base_dir.join(FILE), Some(limit).filter(|limit| *limit > NEWEST_KEPT));
        if self.remembered().is_ok_and(|known| known == wanted) {
            return Ok(());
        }
        match wanted.map(|max_entries| serde_json::to_string(&Remembered { max_entries })).transpose()? {
            Some(text) if self.is_shared() => self.set_setting(FILE, &text),
            None if self.is_shared() => self.remove_setting(FILE),
            Some(text) => Ok(glassbox_config::replace_file(&path, text + "\n")?),
            None => match fs::remove_file(&path) {
                Err(source) if source.kind() != std::io::ErrorKind::NotFound => Err(Error::Files { path, source }),
                _ => Ok(()),
            },
        }
    }

    fn is_pass_due(&self, id: &str, count: u64) -> Result<bool> {
        let period = count.div_ceil(ROWS_READ_PER_RUN).max(1);
        let sql = "SELECT run, coalesce(bytes, 0) FROM run_heads WHERE run = (SELECT seq FROM runs WHERE id = ?)";
        let run = self.db()?.all(sql, &params![id], |row| Ok((row.get::<u64>(0)?, row.get::<u64>(1)?)))?.pop();
        Ok(run.is_none_or(|(seq, bytes)| seq.is_multiple_of(period) || bytes > BYTES_BETWEEN_PASSES / period))
    }

    /// Newest first.
    fn rows(&self) -> Result<Vec<Row>> {
        let sql = "SELECT id, coalesce(started, 0), coalesce(is_finished, FALSE), bytes
                   FROM runs LEFT JOIN run_heads ON run_heads.run = seq ORDER BY seq DESC";
        self.db()?.all(sql, &[], |row| {
            Ok(Row { id: row.get(0)?, started: row.get(1)?, is_finished: row.get(2)?, bytes: row.get(3)? })
        })
    }

    fn remove_unclaimed<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut unclaimed = Vec::new();
        for id in ids {
            unclaimed.extend((!self.is_claimed(&self.db()?, id)?).then_some(id));
        }
        unclaimed.chunks(REMOVED_AT_ONCE).try_for_each(|ids| self.remove(ids))
    }

    /// Removes the folders of runs that lost their process, and of those that never got a row. One of the latter with
    /// evidence in it stays: its database may only have been moved away.
    ///
    /// What a run has uploaded stays until it is evicted, as a replica that was only cut off may still finish it.
    fn sweep(&self, rows: &[Row]) -> Result<()> {
        if self.objects.is_some() {
            return self.sweep_staging();
        }
        // Within a transaction, so that nobody begins a run of that id meanwhile.
        let remove_unless = |id: &str, is_kept: &str| {
            let db = self.db()?.transaction()?;
            let sql = format!("SELECT EXISTS (SELECT 1 FROM runs WHERE id = ? AND {is_kept})");
            if self.is_claimed(&db, id)? || db.scalar(&sql, &params![id])? { Ok(()) } else { self.remove_files(id) }
        };
        for Row { id, .. } in rows.iter().filter(|row| !row.is_finished && self.folder(&row.id).exists()) {
            remove_unless(id, "details IS NOT NULL")?;
        }
        let known = HashSet::<&str>::from_iter(rows.iter().map(|row| row.id.as_str()));
        let has_no_evidence = |id: &str| {
            let is_lock = |file: fs::DirEntry| file.path().file_stem().is_some_and(|stem| stem == LOCK);
            fs::read_dir(self.folder(id)).is_ok_and(|files| files.flatten().all(is_lock))
        };
        let folders = fs::read_dir(self.base_dir.join(RUNS)).into_iter().flatten().flatten();
        let ids = folders.filter_map(|folder| folder.file_name().into_string().ok());
        ids.filter(|id| !known.contains(id.as_str()) && has_no_evidence(id))
            .try_for_each(|id| remove_unless(&id, "TRUE"))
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
