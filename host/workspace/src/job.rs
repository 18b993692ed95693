//! Where a repository's commands run: in a sandbox on this machine, or as Kubernetes Jobs.

use crate::{Error, Result, Workspace};
use glassbox_runs::{JobSpec, Place};
use glassbox_sandbox::Sandbox;
use std::path::{Path, PathBuf};
use std::time::Duration;

const USER: u32 = 10_001;
const CPUS: f64 = 2.0;
/// The sandbox's default goes by this machine's size, which says nothing of a node's.
const MEMORY_MB: u32 = 4_096;
const START_SECONDS: u32 = 300;
const DEADLINE_SECONDS: u32 = 3_600;

impl Workspace {
    /// Why none of its commands can run, if that is so. It blocks.
    pub fn check_place(&self) -> Result<()> {
        let name = &self.repo.name;
        let lacks_cluster = |why| format!("the repository {name:?} runs its commands as Jobs, but {why}");
        let checked = match self.repo.job {
            Some(_) => self.runs.cluster().check().map_err(lacks_cluster),
            None => crate::confinement().map(drop),
        };
        checked.map_err(Error::Unconfined)
    }

    pub(crate) fn place(&self, sandbox: &Sandbox) -> Place {
        let Some(job) = &self.repo.job else { return Place::Sandbox };
        let seconds = |given: Option<u32>, default| Duration::from_secs(given.unwrap_or(default).into());
        Place::Job(JobSpec {
            repo: self.repo.name.clone(),
            image: job.image.clone(),
            user: job.user.unwrap_or(USER),
            cpus: job.cpus.unwrap_or(CPUS),
            memory_mb: self.repo.permissions.limits.memory_mb.unwrap_or(MEMORY_MB),
            disk_mb: sandbox.limits.disk_mb,
            time_to_start: seconds(job.start_seconds, START_SECONDS),
            deadline: seconds(job.deadline_seconds, DEADLINE_SECONDS),
            hosts: sandbox.hosts.with_ports(),
            folders: sandbox.shown().filter_map(|path| self.volume_for(path)).collect(),
        })
    }

    /// A volume's own folder is root's and open to all, which some tools distrust. So a clone lies one below.
    fn volume_for(&self, shown: &Path) -> Option<PathBuf> {
        let is_clone = shown == self.root && self.home.is_in_its_place(&self.repo);
        if is_clone || !shown.is_dir() { shown.parent() } else { Some(shown) }.map(Path::to_owned)
    }
}
