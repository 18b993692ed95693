//! Open workspaces, shared by all conversations: the compiled patterns of one take more memory than a conversation.

use crate::locked;
use glassbox_config::Home;
use glassbox_runs::{DigestRequest, Finished, Runs};
use glassbox_workspace::{Result, Workspace, Workspaces};
use std::collections::HashMap;
use std::sync::Mutex;

pub struct WorkspaceCache {
    home: Home,
    workspaces: Workspaces,
    by_name: Mutex<HashMap<String, Workspace>>,
}

impl WorkspaceCache {
    pub fn new(runs: Runs) -> WorkspaceCache {
        WorkspaceCache { home: runs.home().clone(), workspaces: Workspaces::new(runs), by_name: Mutex::default() }
    }

    /// Opens it anew when its config has changed or its folder has moved.
    pub fn open(&self, name: &str) -> Result<Workspace> {
        let config = self.home.config()?;
        let repo = config.repo(name)?;
        let root = self.home.workdir(repo).canonicalize().ok();
        let mut by_name = locked(&self.by_name);
        let known = by_name.remove(name).filter(|known| known.repo() == repo && root.as_deref() == Some(known.root()));
        let workspace = known.map_or_else(|| self.workspaces.open(name), Ok)?;
        by_name.insert(name.to_owned(), workspace.clone());
        Ok(workspace)
    }

    /// Also for a repository that has no working copy.
    pub async fn digest(&self, name: &str, request: DigestRequest) -> Result<Finished> {
        self.workspaces.digest(Some(name), request).await
    }
}
