//! Digests what a caller has sent, which needs no working copy.

use crate::{Error, Result, Workspaces, secrets_of};
use glassbox_runs::{CaptureError, Confinement, DigestRequest, Finished, Place, ScratchFolder};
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
        // The folder is new each time, so it cannot be what gives such runs a common history.
        let uploads = if repo.is_empty() { "(uploads)".to_owned() } else { format!("(uploads of {repo})") };
        let sandbox_id = request.sandbox_id.clone().filter(|id| !id.is_empty()).or(Some(uploads));
        let confinement = Confinement::new(repo, Sandbox::around(root.clone()), Place::Sandbox, secrets);
        let request = DigestRequest { cwd: Some(root), source_maps: None, sandbox_id, ..request };
        Ok(self.runs.confined(confinement).digest(request).await?)
    }
}
