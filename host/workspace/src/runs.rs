//! Full runs and digests, confined.

use crate::{Error, Result, Workspace};
use glassbox_runs::{Confinement, DigestRequest, Finished, RunRequest, Runs, Started};
use glassbox_sandbox::{Access, Sandbox};
use std::path::{Path, PathBuf};
use tokio_util::sync::CancellationToken;

impl Workspace {
    /// `cwd` is from the repository's root, and the other paths are from `cwd`.
    pub async fn start(&self, request: RunRequest) -> Result<Started> {
        let (runs, request) = self.admit(request).await?;
        Ok(runs.start(request).await?)
    }

    pub async fn execute(&self, request: RunRequest, cancel: CancellationToken) -> Result<String> {
        let (runs, request) = self.admit(request).await?;
        Ok(runs.execute(request, cancel).await?)
    }

    /// Runs no command, so it also works where nothing can be confined.
    pub async fn digest(&self, request: DigestRequest) -> Result<Finished> {
        let cwd = self.working_directory(request.cwd.as_deref())?;
        for path in request.paths.iter().chain(&request.source_maps) {
            self.resolve_from(&cwd, path)?;
        }
        let runs = self.runs_in(Sandbox { hidden: self.hidden()?, ..Sandbox::around(self.root.clone()) })?;
        Ok(runs.digest(DigestRequest { cwd: Some(cwd), ..request }).await?)
    }

    async fn admit(&self, request: RunRequest) -> Result<(Runs, RunRequest)> {
        self.policy.check(&request.command)?;
        request.env.iter().try_for_each(|(name, _)| glassbox_sandbox::check_variable(name))?;
        if request.restore.is_some() {
            let why = "a repository's run cannot restore a savepoint; run the test without one";
            return Err(Error::Refused(why.to_owned()));
        }
        if let Some(name) = request.containers.iter().find(|name| !self.repo.permissions.containers.contains(name)) {
            return Err(Error::Refused(format!(
                "the repository {:?} may not read the container {name:?}\n  add it to `permissions.containers`, or \
                 name a log file",
                self.repo.name
            )));
        }
        let cwd = self.working_directory(request.cwd.as_deref())?;
        let resolve = |path: &PathBuf| self.resolve_from(&cwd, path);
        let log_files = request.log_files.iter().map(resolve).collect::<Result<_>>()?;
        let source_maps = request.source_maps.as_ref().filter(|folder| !folder.as_os_str().is_empty());
        let source_maps = source_maps.map(resolve).transpose()?;
        let runs = self.runs_in(self.sandbox(Access::Throwaway)?)?;
        let confinement = tokio::task::spawn_blocking(crate::confinement).await.map_err(glassbox_runs::Error::from)?;
        confinement.map_err(Error::Unconfined)?;
        Ok((runs, RunRequest { cwd: Some(cwd), log_files, source_maps, ..request }))
    }

    fn working_directory(&self, given: Option<&Path>) -> Result<PathBuf> {
        self.resolve_from(&self.root, given.unwrap_or(&self.root))
    }

    fn runs_in(&self, sandbox: Sandbox) -> Result<Runs> {
        let (repo, containers) = (self.repo.name.clone(), self.repo.permissions.containers.clone());
        Ok(self.runs.confined(Confinement { repo, sandbox, containers, secrets: self.secrets()? }))
    }
}
