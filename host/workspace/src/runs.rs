//! Full runs and digests, confined.

use crate::{Error, Result, Workspace, Workspaces};
use glassbox_runs::{
    Answer, Confinement, DigestRequest, ExamineRequest, Finished, Question, RunRequest, Runs, Started,
};
use glassbox_sandbox::{Access, Sandbox};
use std::path::{Path, PathBuf};
use tokio_util::sync::CancellationToken;

impl Workspaces {
    /// The one in which a run was made.
    pub async fn of_run(&self, run_id: &str) -> Result<Workspace> {
        let elsewhere =
            || Error::Refused("this run was not made in a configured repository; run the test there first".to_owned());
        self.open(&self.runs.origin(run_id).await?.1.ok_or_else(elsewhere)?)
    }
}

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

    /// The run's command must still be allowed. A probe is code, and needs what `python -c` or `node -e` would.
    pub async fn examine(&self, request: ExamineRequest, cancel: CancellationToken) -> Result<Answer> {
        let (command, _) = self.runs.origin(&request.run_id).await?;
        if let Question::Probe(probe) = &request.question {
            let program = if probe.file.ends_with(".py") { ["python", "-c"] } else { ["node", "-e"] };
            for expression in &probe.expressions {
                self.policy.check(&format!("{} '{}'", program.join(" "), expression.replace('\'', r"'\''")))?;
            }
        }
        let (runs, _) = self.admit(RunRequest { command, ..RunRequest::default() }).await?;
        Ok(runs.examine(request, cancel).await?)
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
        if self.repo.job.is_some() && !request.containers.is_empty() {
            let why = "a run in a Job cannot follow Docker's containers; name pods or a log file";
            return Err(Error::Refused(why.to_owned()));
        }
        if let Some(selector) = request.pods.iter().find(|selector| !self.repo.permissions.pods.contains(selector)) {
            return Err(Error::Refused(format!(
                "the repository {:?} may not read the pods {selector:?}\n  add that selector to `permissions.pods`",
                self.repo.name
            )));
        }
        let cwd = self.working_directory(request.cwd.as_deref())?;
        let resolve = |path: &PathBuf| self.resolve_from(&cwd, path);
        let log_files = request.log_files.iter().map(resolve).collect::<Result<_>>()?;
        let source_maps = request.source_maps.as_ref().filter(|folder| !folder.as_os_str().is_empty());
        let source_maps = source_maps.map(resolve).transpose()?;
        let runs = self.runs_in(self.sandbox(Access::Throwaway)?)?;
        let workspace = self.clone();
        tokio::task::spawn_blocking(move || workspace.check_place()).await.map_err(glassbox_runs::Error::from)??;
        Ok((runs, RunRequest { cwd: Some(cwd), log_files, source_maps, ..request }))
    }

    fn working_directory(&self, given: Option<&Path>) -> Result<PathBuf> {
        self.resolve_from(&self.root, given.unwrap_or(&self.root))
    }

    pub(crate) fn runs_in(&self, sandbox: Sandbox) -> Result<Runs> {
        let (repo, place, secrets) = (self.repo.name.clone(), self.place(&sandbox), self.secrets()?);
        let (containers, pods) = (self.repo.permissions.containers.clone(), self.repo.permissions.pods.clone());
        Ok(self.runs.confined(Confinement { repo, sandbox, place, containers, pods, secrets }))
    }
}
