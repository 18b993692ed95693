//! What all the runs of a process share, and the look-ups that every part makes in it.

use crate::latest::{LATEST, Scope};
use crate::project::Project;
use crate::{Error, Result, Settings};
use glassbox_capture::{Cluster, Confinement, Progress, Replay};
use glassbox_config::Home;
use glassbox_docker::Docker;
use glassbox_kb::Knowledge;
use glassbox_model::{Run, Secrets, cut};
use glassbox_plugins::{Catalog, Choice, Plugins};
use glassbox_store::{Claim, LazyStore, Origin, Store};
use glassbox_team::Team;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

const MATCHES_NAMED: u32 = 5;

pub struct Context {
    pub settings: Settings,
    pub catalog: Catalog,
    pub choice: Choice,
    pub cluster: Arc<dyn Cluster>,
    pub docker: Docker,
    pub home: Home,
    pub knowledge: Knowledge,
    pub store: LazyStore,
    /// The service that `GLASSBOX_SERVER` names.
    pub team: Option<Team>,
    pub shutdown: CancellationToken,
    pub tasks: TaskTracker,
    /// The commands that this process is running, by the ids of their runs.
    pub under_way: Mutex<HashMap<String, Progress>>,
    /// Of the last red runs of this process, with the secrets that the store lacks.
    pub replays: Mutex<VecDeque<(String, Replay)>>,
}

impl Context {
    pub fn under_way(&self) -> MutexGuard<'_, HashMap<String, Progress>> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn store(&self) -> Result<&Store> {
        Ok(self.store.open()?)
    }

    /// Stores a run as begun.
    pub fn begin(&self, run: &Run, confinement: Option<&Confinement>) -> Result<Claim> {
        Ok(match confinement {
            Some(confinement) => self.store()?.begin(run, &confinement.repo, Origin::Confined)?,
            None => self.store()?.begin(run, &self.repo_at(run.cwd.as_ref()), Origin::Local)?,
        })
    }

    pub fn repo_at(&self, folder: &Path) -> String {
        self.settings.repo.clone().unwrap_or_else(|| crate::repo::name_at(&self.home, folder))
    }

    /// The keys and tokens of glassbox's own config.
    pub fn own_secrets(&self) -> Vec<String> {
        self.home.secrets().unwrap_or_default().iter().map(|secret| secret.expose().to_owned()).collect()
    }

    /// For text that did not pass through capture, such as a plugin's error or a record as its parser words it.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::of_environment();
        self.own_secrets().iter().for_each(|secret| secrets.add(secret));
        secrets
    }

    pub fn savepoint_container(&self) -> Result<&str> {
        let unset =
            || Error::Invalid("no savepoint container is set; name one in GLASSBOX_SAVEPOINT_CONTAINER".to_owned());
        self.settings.savepoint_container.as_deref().ok_or_else(unset)
    }

    pub fn find(&self, id: &str) -> Result<Run> {
        let runs = match (id.trim(), self.store.existing()?) {
            (LATEST, _) => return self.latest(&Scope::default()),
            ("", _) | (_, None) => Vec::new(),
            (start, Some(store)) => store.starting_with(start, MATCHES_NAMED + 1)?,
        };
        let line = |(index, run): (u32, &Run)| match index {
            MATCHES_NAMED => "\n  and older ones".to_owned(),
            _ => format!("\n  {} {}: {}", run.id, run.status.name(), cut(run.command.lines().next().unwrap_or(""), 60)),
        };
        match &runs[..] {
            [] => Err(Error::RunNotFound(cut(id, 100).into_owned())),
            [only] => Ok(only.clone()),
            _ => {
                Err(Error::AmbiguousRun { start: id.trim().to_owned(), matches: (0..).zip(&runs).map(line).collect() })
            }
        }
    }

    pub fn plugins_in(&self, cwd: &Path) -> Result<Plugins> {
        Project::around(cwd)?.plugins(&self.catalog, &self.choice)
    }
}

pub fn folder(cwd: Option<&Path>) -> Result<PathBuf> {
    let cwd = cwd.unwrap_or(Path::new("."));
    let no_folder = || Error::Invalid(format!("cwd {} is not a folder; give one that exists", cwd.display()));
    cwd.canonicalize().ok().filter(|path| path.is_dir()).ok_or_else(no_folder)
}
