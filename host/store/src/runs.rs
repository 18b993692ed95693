//! The life of a stored run: begun, finished or abandoned, read, removed.

use crate::files::LOCK;
use crate::leases::{self, Lease};
use crate::sql::{Conditions, Db, params};
use crate::{Error, Folder, Result, Store, team};
use glassbox_model::{Event, Run, Status, Test};
use glassbox_sealed::RunFiles;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// How a run came to the store.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// From the store's own user.
    #[default]
    Local,
    /// The service made it in a repository.
    Confined,
    Pushed,
}

impl Origin {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Origin::Local => "local",
            Origin::Confined => "confined",
            Origin::Pushed => "pushed",
        }
    }
}

/// Held while this process works on a run.
pub struct Claim {
    folder: PathBuf,
    /// Its files go to an object store.
    is_staged: bool,
    _lock: File,
    _lease: Option<Lease>,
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

impl Drop for Claim {
    fn drop(&mut self) {
        if self.is_staged {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// All that is stored of a run when it has finished, beside its files.
#[derive(Default)]
pub struct Results<'a> {
    pub tests: &'a [Test],
    pub events: &'a [Event],
    /// JSON.
    pub details: String,
    pub summary: &'a str,
    /// What lists find it by, beside its command and its repository.
    pub headline: &'a str,
    pub branch: Option<&'a str>,
    pub commit: Option<&'a str>,
    /// What the team's history keeps of it.
    pub facts: Option<team::Facts>,
}

pub struct StoredRun<D> {
    pub run: Run,
    pub tests: Vec<Test>,
    pub events: Vec<Event>,
    /// None for a run that has not finished, or never will.
    pub details: Option<D>,
    pub files: Arc<dyn RunFiles>,
}

#[derive(Serialize)]
struct Sized<'a> {
    #[serde(flatten)]
    run: &'a Run,
    stored_bytes: u64,
}

impl Store {
    /// Fails with [`Error::Exists`] if a run has its id.
    pub fn begin(&self, run: &Run, repo: &str, origin: Origin) -> Result<Claim> {
        // Nobody sees the row before its lock is held, and nobody sweeps the folder before it has its row.
        let db = self.db()?.transaction()?;
        let seq: Option<i64> = db.one(
            "INSERT INTO runs (id, workspace, run) VALUES (?, ?, ?) ON CONFLICT (id) DO NOTHING RETURNING seq",
            &params![&run.id, db.key(run.workspace()), serde_json::to_string(run)?],
        )?;
        let seq = seq.ok_or_else(|| Error::Exists(run.id.clone()))?;
        db.execute(
            "INSERT INTO run_heads (run, repo, origin, started, is_finished, is_ok, folded)
             VALUES (?, ?, ?, ?, FALSE, FALSE, ?)",
            &params![seq, repo, origin.name(), run.started, folded(run, repo, "")],
        )?;
        let lease = self.is_shared().then(|| self.take_new(&db, lease_of(seq))).transpose()?;
        let folder = self.working_folder(&run.id);
        let lock =
            lock_new_folder(&self.base_dir, &folder).map_err(|source| Error::Files { path: folder.clone(), source })?;
        let claim = Claim { folder, is_staged: self.objects.is_some(), _lock: lock, _lease: lease };
        db.commit().map(|()| claim)
    }

    /// Stores all of a run's results, or none of them. They then survive a power cut.
    pub fn finish(&self, run: &Run, results: &Results<'_>) -> Result<()> {
        let Results { tests, events, details, summary, headline, branch, commit, facts } = results;
        let tests = tests.iter().map(|test| Ok((test.identity(), test.outcome.name(), serde_json::to_string(test)?)));
        let tests = tests.collect::<Result<Vec<_>>>()?;
        let events = events.iter().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>()?;
        let of_tests = tests.iter().map(|(identity, _, json)| identity.len() + json.len());
        let row_bytes: usize =
            of_tests.chain(events.iter().map(String::len)).chain([details.len(), summary.len()]).sum();
        // Before the commit, so that no finished run lacks its files.
        let stored_bytes = self.keep_files(&run.id, &self.working_folder(&run.id))? + row_bytes as u64;

        let db = self.db()?.transaction()?;
        let seq: Option<i64> = db.one(
            "UPDATE runs SET run = ?, details = ?, summary = ? WHERE id = ? AND details IS NULL RETURNING seq",
            &params![serde_json::to_string(&Sized { run, stored_bytes })?, details, *summary, &run.id],
        )?;
        let given_up = || Error::Refused(format!("the run {} was given up meanwhile\n  run it again", run.id));
        let seq = seq.ok_or_else(given_up)?;
        let repo: String = db.scalar("SELECT repo FROM run_heads WHERE run = ?", &params![seq])?;
        db.execute(
            "UPDATE run_heads SET started = ?, is_finished = TRUE, is_ok = ?, bytes = ?, branch = ?, commit_id = ?, folded = ?
             WHERE run = ?",
            &params![run.started, run.status == Status::Ok, stored_bytes, *branch, *commit, folded(run, &repo, headline), seq],
        )?;
        let rows =
            (0i64..).zip(&tests).map(|(at, (identity, outcome, json))| params![seq, at, identity, *outcome, json]);
        db.insert("tests", rows, "")?;
        db.insert("events", (0i64..).zip(&events).map(|(at, json)| params![seq, at, json]), "")?;
        if let Some(facts) = facts {
            team::record(&db, seq, &repo, run, results.tests, facts)?;
        }
        db.commit()
    }

    /// The run with this id, or the only one whose id starts so.
    pub fn find(&self, id: &str) -> Result<Option<Run>> {
        let mut runs = self.starting_with(id, 2)?;
        Ok(runs.pop().filter(|_| runs.is_empty()))
    }

    /// The repository of the run with this whole id, and whether it has finished.
    pub fn repo_of(&self, id: &str) -> Result<Option<(String, bool)>> {
        let sql = "SELECT repo, is_finished FROM run_heads WHERE run = (SELECT seq FROM runs WHERE id = ?)";
        Ok(self.db()?.all(sql, &params![id], |row| Ok((row.get(0)?, row.get(1)?)))?.pop())
    }

    /// The summary that the run gave when it finished.
    pub fn summary(&self, id: &str) -> Result<Option<String>> {
        Ok(self.db()?.one("SELECT summary FROM runs WHERE id = ?", &params![id])?.flatten())
    }

    /// None for a run that has not finished.
    pub fn details<D: DeserializeOwned>(&self, id: &str) -> Result<Option<D>> {
        Ok(self.db()?.json("SELECT details FROM runs WHERE id = ? AND details IS NOT NULL", &params![id])?.pop())
    }

    pub fn load<D: DeserializeOwned>(&self, run: Run) -> Result<StoredRun<D>> {
        let (details, db, id) = (self.details(&run.id)?, self.db()?, params![&run.id]);
        let of_run = "WHERE run = (SELECT seq FROM runs WHERE id = ?) ORDER BY position";
        let tests = db.json(&format!("SELECT test FROM tests {of_run}"), &id)?;
        let events = db.json(&format!("SELECT event FROM events {of_run}"), &id)?;
        Ok(StoredRun { tests, events, details, files: self.files(&run.id), run })
    }

    /// Files go first: a kill in between then leaves rows to evict again, not files that nothing names.
    pub fn remove(&self, ids: &[&str]) -> Result<()> {
        ids.iter().try_for_each(|id| self.remove_files(id))?;
        let mut which = Conditions::default();
        which.one_of("id", ids.iter().copied());
        self.db()?.execute(&format!("DELETE FROM runs WHERE {which}"), &which.params).map(drop)
    }

    /// Frees the id of a run that is unfinished, and is not worked on unless by the caller, who gives its `claim`.
    /// The files stay, to be replaced.
    pub fn abandon(&self, id: &str, claim: Option<&Claim>) -> Result<()> {
        let db = self.db()?.transaction()?;
        db.lock(id)?;
        if claim.is_some() || !self.is_claimed(&db, id)? {
            db.execute("DELETE FROM runs WHERE id = ? AND details IS NULL", &params![id])?;
        }
        db.commit()
    }

    /// A run that says it is running has either finished since it was read, or lost its process.
    pub(crate) fn settled(&self, db: &Db<'_>, run: Run) -> Result<Run> {
        if run.status != Status::Running || self.is_claimed(db, &run.id)? {
            return Ok(run);
        }
        let mut finished = db.json("SELECT run FROM runs WHERE id = ? AND details IS NOT NULL", &params![&run.id])?;
        Ok(finished.pop().unwrap_or(Run { status: Status::Killed, exit_code: 137, ..run }))
    }

    pub(crate) fn is_claimed(&self, db: &Db<'_>, id: &str) -> Result<bool> {
        if !self.is_shared() {
            return Ok(leases::is_locked(&self.working_folder(id).join(LOCK)));
        }
        let seq = db.one("SELECT seq FROM runs WHERE id = ? AND details IS NULL", &params![id])?;
        seq.map_or(Ok(false), |seq| leases::is_held(db, &lease_of(seq)))
    }
}

/// Not by its id, under which a push that has failed is tried again at once.
fn lease_of(seq: i64) -> String {
    format!("run-{seq}")
}

/// Without a NUL, at which SQLite takes a text to end.
fn folded(run: &Run, repo: &str, headline: &str) -> String {
    [&run.command, repo, headline, &run.id].join("\n").to_lowercase().replace('\0', " ")
}

/// The lock gets its name once it is held, so that no sweep takes the folder for a dead process's.
fn lock_new_folder(base_dir: &Path, folder: &Path) -> std::io::Result<File> {
    glassbox_config::Home::new(base_dir).create_base_dir()?;
    fs::DirBuilder::new().mode(0o700).recursive(true).create(folder)?;
    let draft = folder.join(LOCK).with_extension("new");
    let file = File::create(&draft)?;
    file.lock().and_then(|()| fs::rename(draft, folder.join(LOCK))).map(|()| file)
}
