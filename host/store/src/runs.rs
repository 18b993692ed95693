//! The life of a stored run: begun, finished or abandoned, read, removed.

use crate::{Error, Folder, Result, Store};
use glassbox_model::{Event, Run, Status, Test};
use glassbox_sealed::RunFiles;
use rusqlite::{OptionalExtension, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub const FOLDER: &str = "runs";
pub const LOCK: &str = "lock";
/// What a folder or a small file takes on most file systems.
const BLOCK_BYTES: u64 = 4096;

/// Held while this process works on a run.
pub struct Claim {
    folder: PathBuf,
    _lock: File,
}

impl Claim {
    pub fn files(&self) -> Arc<dyn RunFiles> {
        Arc::new(Folder(self.folder.clone()))
    }

    /// For temporary files that are as large as the run's own, and so belong on the same disk.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

pub struct StoredRun<D> {
    pub run: Run,
    pub tests: Vec<Test>,
    pub events: Vec<Event>,
    /// None for a run that has not finished, or never will.
    pub details: Option<D>,
    pub files: Arc<dyn RunFiles>,
}

impl Store {
    pub fn begin(&self, run: &Run) -> Result<Claim> {
        let mut connection = self.connection();
        // Nobody sees the row before its lock is held, and nobody sweeps the folder before it has its row.
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        transaction.execute(
            "INSERT INTO runs (id, workspace, run) VALUES (?, ?, ?)",
            params![run.id, run.workspace(), serde_json::to_string(run)?],
        )?;
        let folder = self.folder(&run.id);
        let lock = fs::create_dir_all(&folder)
            .and_then(|()| File::create(folder.join(LOCK)))
            .and_then(|file| file.lock().map(|()| file))
            .map_err(|source| Error::Files { path: folder.clone(), source })?;
        transaction.commit()?;
        Ok(Claim { folder, _lock: lock })
    }

    /// Stores all of a run's results, or none of them. They then survive a power cut.
    pub fn finish(
        &self,
        run: &Run,
        tests: &[Test],
        events: &[Event],
        details: &impl Serialize,
        summary: &str,
    ) -> Result<()> {
        let folder = self.folder(&run.id);
        // Before the commit, so that no finished run lacks its files.
        let file_bytes = sync_files(&folder).map_err(|source| Error::Files { path: folder, source })?;
        let details = serde_json::to_string(details)?;
        let mut row_bytes = details.len() + summary.len();
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let seq: i64 = transaction.query_row("SELECT seq FROM runs WHERE id = ?", [&run.id], |row| row.get(0))?;
        let mut insert = transaction.prepare("INSERT INTO tests VALUES (?, ?, ?, ?, ?)")?;
        for (position, test) in (0i64..).zip(tests) {
            let (identity, json) = (test.identity(), serde_json::to_string(test)?);
            row_bytes += identity.len() + json.len();
            insert.execute(params![seq, position, identity, test.outcome.name(), json])?;
        }
        drop(insert);
        let mut insert = transaction.prepare("INSERT INTO events VALUES (?, ?, ?)")?;
        for (position, event) in (0i64..).zip(events) {
            let json = serde_json::to_string(event)?;
            row_bytes += json.len();
            insert.execute(params![seq, position, json])?;
        }
        drop(insert);
        transaction.execute(
            "UPDATE runs SET run = json_set(?, '$.stored_bytes', ?), details = ?, summary = ? WHERE seq = ?",
            params![serde_json::to_string(run)?, file_bytes as i64 + row_bytes as i64, details, summary, seq],
        )?;
        Ok(transaction.commit()?)
    }

    /// The run with this id, or the only one whose id starts so.
    pub fn find(&self, id: &str) -> Result<Option<Run>> {
        let mut runs = self.starting_with(id, 2)?;
        Ok(runs.pop().filter(|_| runs.is_empty()))
    }

    /// The newest `most` of the runs whose ids start so.
    pub fn starting_with(&self, start: &str, most: u32) -> Result<Vec<Run>> {
        // As a range, which the index answers.
        let sql = "SELECT run FROM runs WHERE id >= lower(?1) AND id < lower(?1) || char(1114111)
                   ORDER BY +seq DESC LIMIT ?2";
        Ok(self.select(sql, params![start, most])?.into_iter().map(|run| self.settled(run)).collect())
    }

    /// Newest first.
    pub fn list(&self, workspace: Option<&str>) -> Result<Vec<Run>> {
        self.newest(workspace, u32::MAX)
    }

    /// The first `most` of [`Store::list`].
    pub fn newest(&self, workspace: Option<&str>, most: u32) -> Result<Vec<Run>> {
        let runs = match workspace {
            Some(workspace) => self
                .select("SELECT run FROM runs WHERE workspace = ? ORDER BY seq DESC LIMIT ?", params![workspace, most]),
            None => self.select("SELECT run FROM runs ORDER BY seq DESC LIMIT ?", [most]),
        };
        Ok(runs?.into_iter().map(|run| self.settled(run)).collect())
    }

    /// The summary that the run gave when it finished.
    pub fn summary(&self, id: &str) -> Result<Option<String>> {
        let summary = self.connection().query_row("SELECT summary FROM runs WHERE id = ?", [id], |row| row.get(0));
        Ok(summary.optional()?.flatten())
    }

    /// None for a run that has not finished.
    pub fn details<D: DeserializeOwned>(&self, id: &str) -> Result<Option<D>> {
        Ok(self.select("SELECT details FROM runs WHERE id = ? AND details IS NOT NULL", [id])?.pop())
    }

    pub fn files(&self, id: &str) -> Arc<dyn RunFiles> {
        Arc::new(Folder(self.folder(id)))
    }

    pub fn load<D: DeserializeOwned>(&self, run: Run) -> Result<StoredRun<D>> {
        let id = [&run.id];
        Ok(StoredRun {
            tests: self.select(
                "SELECT test FROM tests WHERE run = (SELECT seq FROM runs WHERE id = ?) ORDER BY position",
                id,
            )?,
            events: self.select(
                "SELECT event FROM events WHERE run = (SELECT seq FROM runs WHERE id = ?) ORDER BY position",
                id,
            )?,
            details: self.details(&run.id)?,
            files: Arc::new(Folder(self.folder(&run.id))),
            run,
        })
    }

    /// Files go first: a kill in between then leaves rows to evict again, not files that nothing names.
    pub fn remove(&self, ids: &[&str]) -> Result<()> {
        ids.iter().try_for_each(|id| self.remove_files(id))?;
        let sql = "DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))";
        self.connection().execute(sql, [serde_json::to_string(ids)?])?;
        Ok(())
    }

    pub(crate) fn remove_files(&self, id: &str) -> Result<()> {
        let path = self.folder(id);
        match fs::remove_dir_all(&path) {
            Err(source) if source.kind() != std::io::ErrorKind::NotFound => Err(Error::Files { path, source }),
            _ => Ok(()),
        }
    }

    /// A run that says it is running has either finished since it was read, or lost its process.
    fn settled(&self, run: Run) -> Run {
        if run.status != Status::Running || self.is_claimed(&run.id) {
            return run;
        }
        let finished = self.select("SELECT run FROM runs WHERE id = ? AND details IS NOT NULL", [&run.id]);
        finished.ok().and_then(|mut runs| runs.pop()).unwrap_or(Run { status: Status::Killed, exit_code: 137, ..run })
    }

    pub(crate) fn is_claimed(&self, id: &str) -> bool {
        File::open(self.folder(id).join(LOCK)).is_ok_and(|file| file.try_lock_shared().is_err())
    }

    pub(crate) fn folder(&self, id: &str) -> PathBuf {
        self.base_dir.join(FOLDER).join(id)
    }

    pub(crate) fn select<T: DeserializeOwned>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
        crate::select(&self.connection(), sql, params)
    }
}

/// Puts a run's files and their names on the disk. Answers the space that they take.
fn sync_files(folder: &Path) -> std::io::Result<u64> {
    let mut bytes = 0;
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_name() != LOCK {
            let file = File::open(entry.path())?;
            file.sync_all()?;
            bytes += file.metadata()?.len().next_multiple_of(BLOCK_BYTES);
        }
    }
    folder.ancestors().take(2).try_for_each(glassbox_config::sync_folder)?;
    Ok(bytes + BLOCK_BYTES)
}
