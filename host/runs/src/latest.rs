//! What `latest` means: the newest run of the caller's workspace, as several may share a store.

use crate::context::Context;
use crate::{Error, Result, Runs};
use glassbox_capture::repository_of;
use glassbox_model::{Caller, Run, cut};
use glassbox_store::{Origin, RunFilter, Store};
use serde::Deserialize;
use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

pub const LATEST: &str = "latest";
const WRITABLE_BY_ALL: u32 = 0o002;

/// Whose `latest` it is.
#[derive(Clone, Debug)]
pub enum Scope {
    Folder(PathBuf),
    /// A `sandbox_id`.
    Sandbox(String),
    Repo(String),
    /// For a caller of the service who names no repository: all of them, and what was uploaded.
    Service,
}

impl Default for Scope {
    /// The working directory.
    fn default() -> Scope {
        Scope::Folder(".".into())
    }
}

/// The part of a finished run's details that says where its store was.
#[derive(Deserialize)]
struct Place {
    base_dir: Option<PathBuf>,
}

impl Runs {
    /// The only run whose id starts so.
    pub async fn find(&self, id: &str) -> Result<Run> {
        let id = id.to_owned();
        self.blocking(move |context| context.find(&id)).await
    }

    /// The id that `latest` stands for; any other id as it is. It blocks.
    pub fn resolve(&self, id: &str, scope: &Scope) -> Result<String> {
        if id.trim() == LATEST { Ok(self.0.latest(scope)?.id) } else { Ok(id.to_owned()) }
    }

    /// As [`Runs::resolve`], among the runs that the caller sees. The others are as if they did not exist.
    pub fn resolve_for(&self, caller: &Caller, id: &str, scope: &Scope) -> Result<String> {
        let (id, named) = (id.trim(), if let Scope::Repo(name) = scope { Some(name.as_str()) } else { None });
        if caller.repos.is_none() {
            return self.resolve(id, scope);
        }
        let (repos, is_latest) = (caller.repos_within(named.filter(|_| id == LATEST))?, id == LATEST);
        let filter = RunFilter {
            repos: repos.as_deref(),
            workspace: if let (Scope::Sandbox(label), true) = (scope, is_latest) { Some(label) } else { None },
            id: Some(id).filter(|_| !is_latest),
            ..RunFilter::default()
        };
        match &self.0.store()?.matching(&filter, if is_latest { 1 } else { 2 })?[..] {
            [only] if !id.is_empty() => Ok(only.id.clone()),
            [_, _] if !id.is_empty() => Err(Error::AmbiguousRun { start: id.to_owned(), matches: String::new() }),
            _ => Err(Error::RunNotFound(cut(id, 100).into_owned())),
        }
    }
}

impl Context {
    pub fn latest(&self, scope: &Scope) -> Result<Run> {
        let no_runs = || Error::NoLatest(format!("{} has no runs yet", self.home.base_dir().display()));
        let store = self.store.existing()?.ok_or_else(no_runs)?;
        let (found, whose) = match scope {
            Scope::Folder(folder) => {
                let folder = real(folder);
                (self.latest_in(store, &folder)?, format!("the workspace {}", folder.display()))
            }
            Scope::Sandbox(id) => (store.newest(Some(id), 1)?.pop(), format!("the sandbox id {:?}", cut(id, 100))),
            Scope::Repo(name) => (self.latest_of_repo(store, Some(name))?, format!("the repository {name:?}")),
            Scope::Service => match self.latest_of_repo(store, None)? {
                None => (self.latest_in(store, &real(Path::new(".")))?, "the service".to_owned()),
                found => (found, String::new()),
            },
        };
        if let Some(run) = found {
            return Ok(run);
        }
        let newest = store.newest(None, 1)?.pop().ok_or_else(no_runs)?;
        let list = if matches!(scope, Scope::Repo(_) | Scope::Service) { "GET /api/runs" } else { "`glassbox runs`" };
        Err(Error::NoLatest(format!(
            "{whose} has no run; give the id of another workspace's, which {list} lists\n  the newest is {}, of {}",
            newest.id,
            cut(newest.workspace(), 200)
        )))
    }

    /// The folder's own, else its project's, else that of a store which is this folder's alone.
    fn latest_in(&self, store: &Store, folder: &Path) -> Result<Option<Run>> {
        if let Some(run) = store.newest(Some(&folder.to_string_lossy()), 1)?.pop() {
            return Ok(Some(run));
        }
        let (runs, mut seen) = (store.list(None)?, HashSet::new());
        let newest_by_folder = Vec::from_iter(runs.iter().filter(|run| seen.insert(&run.cwd)));
        let of_this_machine = Vec::from_iter(newest_by_folder.into_iter().filter(|run| Path::new(&run.cwd).is_dir()));
        if let Some(run) = of_this_machine.iter().find(|run| is_same_project(folder, run.cwd.as_ref())) {
            return Ok(Some((*run).clone()));
        }
        let base_dir = real(self.home.base_dir());
        // As the evidence of a CI job is, once it has been downloaded.
        let origin = runs.iter().find_map(|run| store.details::<Place>(&run.id).transpose()).transpose()?;
        let has_moved = origin.and_then(|origin| origin.base_dir).is_some_and(|then| real(&then) != base_dir);
        let lies_here = base_dir == folder || base_dir.parent() == Some(folder);
        Ok(runs.first().filter(|_| has_moved || lies_here || of_this_machine.is_empty()).cloned())
    }

    /// Without a name: of any configured repository, uploaded or pushed.
    fn latest_of_repo(&self, store: &Store, name: Option<&str>) -> Result<Option<Run>> {
        let config = self.home.config()?;
        let configured = Vec::from_iter(config.repos.iter().map(|repo| repo.name.clone()));
        let named = name.map(|name| vec![name.trim().to_owned()]);
        let or_origins = if name.is_none() { &[Origin::Confined, Origin::Pushed][..] } else { &[] };
        let filter =
            RunFilter { repos: Some(named.as_ref().unwrap_or(&configured)), or_origins, ..RunFilter::default() };
        match (store.matching(&filter, 1)?.pop(), name) {
            (None, Some(name)) => Ok(config.repo(name).map(|_| None)?),
            (found, _) => Ok(found),
        }
    }
}

/// Both are in one repository. Outside one, a project is the folder of a run, with its subfolders.
fn is_same_project(folder: &Path, of_run: &Path) -> bool {
    let holds_many_projects = || {
        of_run.parent().is_none()
            || std::env::home_dir().is_some_and(|home| real(&home) == of_run)
            || of_run.metadata().is_ok_and(|data| data.permissions().mode() & WRITABLE_BY_ALL != 0)
    };
    match repository_of(folder) {
        Some(root) => repository_of(of_run) == Some(root),
        None => folder == of_run || (folder.starts_with(of_run) && !holds_many_projects()),
    }
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}
