//! How a repository's last sync ended, kept in a file so that any process can tell, and after a restart too.

use crate::{Error, Result, Synced};
use glassbox_config::{Home, Repo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// It has a result or an error.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LastSync {
    /// When it ended, in epoch milliseconds.
    pub at: i64,
    pub result: Option<Synced>,
    pub error: Option<String>,
}

/// A stored format: fields are only added.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    /// Without credentials.
    url: Option<String>,
    branch: Option<String>,
    pub outcome: LastSync,
}

impl Record {
    /// None if there is none, or it cannot be read.
    pub fn read(home: &Home, repo: &Repo) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(path_of(home, repo)).ok()?).ok()
    }

    /// A sync that was canceled says nothing of the repository, so the record before it stays.
    pub fn write(home: &Home, repo: &Repo, synced: &Result<Synced>) {
        if matches!(synced, Err(Error::Canceled)) {
            return;
        }
        let (result, error) = (synced.as_ref().ok().cloned(), synced.as_ref().err().map(Error::to_string));
        let outcome = LastSync { at: glassbox_model::now_ms(), result, error };
        let record = Record { url: url_of(repo), branch: repo.branch.clone(), outcome };
        // The caller gets the outcome in any case.
        let _ = glassbox_config::replace_file(&path_of(home, repo), serde_json::json!(record).to_string());
    }

    /// Whether that sync had the URL and the branch that the repository has now.
    pub fn is_about(&self, repo: &Repo) -> bool {
        self.url == url_of(repo) && self.branch == repo.branch
    }
}

fn url_of(repo: &Repo) -> Option<String> {
    repo.remote().map(|remote| remote.url)
}

fn path_of(home: &Home, repo: &Repo) -> PathBuf {
    home.repos_dir().join(".syncs").join(format!("{}.json", repo.name.to_lowercase()))
}
