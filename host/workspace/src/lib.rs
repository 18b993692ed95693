//! A configured repository, worked in under its permissions. `docs/security.md` is the manual.
//!
//! Invariant (one door): a command that the agent or an HTTP caller asks for runs only through a [`Workspace`].
//! Invariant (fail closed): where neither the kernel nor a Job can confine a command, it does not run.

mod describe;
mod error;
mod files;
mod git;
mod git_folders;
mod git_programs;
mod given;
mod job;
mod own_files;
mod paths;
mod queue;
mod runs;
mod secrets;
mod shell;

use git_folders::GitFolders;
use glassbox_config::{Home, Mode, Network, Repo};
use glassbox_runs::Runs;
use glassbox_sandbox::{Access, Hosts, Limits, Policy, Sandbox};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use error::Error;
pub use files::Files;
pub use glassbox_sandbox::{confinement, launch_if_asked};
pub use queue::{Load, Queue, QueueError, Turn};
pub use shell::ShellOutput;

pub type Result<T> = std::result::Result<T, Error>;

/// Cheap to clone and to create.
#[derive(Clone)]
pub struct Workspaces {
    home: Home,
    runs: Runs,
}

/// Holds the permissions as they were when it was opened.
#[derive(Clone)]
pub struct Workspace {
    home: Home,
    runs: Runs,
    repo: Arc<Repo>,
    /// Free of links.
    root: PathBuf,
    policy: Arc<Policy>,
}

impl Workspaces {
    pub fn new(runs: Runs) -> Workspaces {
        Workspaces { home: runs.home().clone(), runs }
    }

    pub fn names(&self) -> Vec<String> {
        self.home.config().unwrap_or_default().repos.iter().map(|repo| repo.name.clone()).collect()
    }

    /// The repository that need not be named, as there is no other.
    pub fn only_name(&self) -> Option<String> {
        <[String; 1]>::try_from(self.names()).ok().map(|[name]| name)
    }

    pub fn open(&self, name: &str) -> Result<Workspace> {
        let repo = self.home.config()?.repo(name)?.clone();
        let path = self.home.workdir(&repo);
        let is_there = |root: &PathBuf| if repo.url.is_some() { root.join(".git").exists() } else { root.is_dir() };
        let Some(root) = path.canonicalize().ok().filter(is_there) else {
            return Err(Error::NotSynced { name: repo.name, path });
        };
        let bash = repo.permissions.bash.translated();
        let policy = Arc::new(Policy::new(bash.allow.as_deref(), &bash.deny)?);
        Ok(Workspace { home: self.home.clone(), runs: self.runs.clone(), repo: Arc::new(repo), root, policy })
    }
}

impl Workspace {
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn is_writable(&self) -> bool {
        self.repo.permissions.mode == Mode::ReadWrite
    }

    /// What `allow-known` reaches, as `host`, `host:port` or `*.domain`.
    fn known_hosts(&self) -> Vec<String> {
        let permissions = &self.repo.permissions;
        let remote = self.repo.remote().and_then(|remote| remote.host).map(|(host, port)| format!("{host}:{port}"));
        match permissions.network {
            Network::Deny => Vec::new(),
            Network::AllowKnown => remote.into_iter().chain(permissions.hosts.iter().cloned()).collect(),
        }
    }

    /// `if_read_only` is how a command sees a read-only repository.
    fn sandbox(&self, if_read_only: Access) -> Result<Sandbox> {
        self.check_apart()?;
        let (hidden, git) = (self.hidden()?, GitFolders::around(&self.root));
        let folders = self.named_folders(&hidden)?;
        Ok(Sandbox {
            project: self.root.clone(),
            access: if self.is_writable() { Access::ReadWrite } else { if_read_only },
            hidden,
            replaced: git.iter().flat_map(secrets::cleaned_configs).collect(),
            git_folders: git.iter().flat_map(|git| self.git_folders_for_commands(git, &folders)).collect(),
            folders,
            guarded: if self.is_writable() { self.guarded() } else { Vec::new() },
            hosts: Hosts::new(&self.known_hosts()),
            limits: self.limits(),
        })
    }

    fn limits(&self) -> Limits {
        let (given, default) = (&self.repo.permissions.limits, Limits::default());
        Limits {
            memory_mb: given.memory_mb.unwrap_or(default.memory_mb),
            processes: given.processes.unwrap_or(default.processes),
            disk_mb: given.disk_mb.unwrap_or(default.disk_mb),
            cpu_seconds: given.cpu_seconds.unwrap_or(default.cpu_seconds),
        }
    }
}

/// As a confined run takes them.
fn secrets_of(home: &Home) -> Result<Vec<String>> {
    Ok(home.secrets()?.iter().map(|secret| secret.expose().to_owned()).collect())
}
