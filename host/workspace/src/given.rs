//! Digests what a caller has sent, which needs no working copy.

use crate::{Error, Result, Workspaces, secrets_of};
use glassbox_runs::{CaptureError, Confinement, DigestRequest, Finished, ScratchFolder};
use glassbox_sandbox::Sandbox;

impl Workspaces {
    /// As [`crate::Workspace::digest`], where the repository has a working copy. Otherwise an empty folder stands in
    /// for it, so that a path in a stack frame leads nowhere.
    pub async fn digest(&self, repo: Option<&str>, request: DigestRequest) -> Result<Finished> {
        let repo = match repo.map(|name| self.open(name)) {
            Some(Ok(workspace)) => return workspace.digest(request).await,
            Some(Err(Error::NotSynced { name, .. })) if request.paths.is_empty() => name,
            Some(Err(error)) => return Err(error),
            None => String::new(),
        };
        let unmade = CaptureError::io("make a scratch folder");
        let empty = ScratchFolder::create()?;
        let root = empty.path().canonicalize().map_err(unmade)?;
        let secrets = secrets_of(&self.home)?;
        let confinement = Confinement { repo, sandbox: Sandbox::around(root.clone()), containers: Vec::new(), secrets };
        let request = DigestRequest { cwd: Some(root), source_maps: None, ..request };
        Ok(self.runs.confined(confinement).digest(request).await?)
    }
}
