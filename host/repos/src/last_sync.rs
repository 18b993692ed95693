//! How a repository's last sync ended, kept in a file so that any process can tell, and after a restart too.

use crate::{Action, Error, Result, Synced};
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

/// What a sync asks for.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    /// Without credentials.
    pub url: Option<String>,
    pub branch: Option<String>,
}

impl Source {
    pub fn of(repo: &Repo) -> Source {
        Source { url: repo.remote().map(|remote| remote.url), branch: repo.branch.clone() }
    }
}

/// A stored format: fields are only added.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub asked: Source,
    pub outcome: LastSync,
    /// That of the last sync which neither failed nor left the working copy as it was.
    pub reached: Option<Source>,
}

impl Record {
    /// None if there is none, or it cannot be read.
    pub fn read(home: &Home, repo: &Repo) -> Option<Record> {
        serde_json::from_slice(&std::fs::read(path_of(home, repo)).ok()?).ok()
    }

    /// A sync that was canceled says nothing of the repository, so the record before it stays.
    pub fn write(home: &Home, repo: &Repo, synced: &Result<Synced>) {
        let reached = match synced {
            Err(Error::Canceled) => return,
            Ok(Synced { action, .. }) if *action != Action::Skipped => Some(Source::of(repo)),
            _ => Record::read(home, repo).and_then(|record| record.reached),
        };
        let (result, error) = (synced.as_ref().ok().cloned(), synced.as_ref().err().map(Error::to_string));
        let outcome = LastSync { at: glassbox_model::now_ms(), result, error };
        let record = Record { asked: Source::of(repo), outcome, reached };
        // The caller gets the outcome in any case.
        let _ = glassbox_config::replace_file(&path_of(home, repo), serde_json::json!(record).to_string());
    }
}

fn path_of(home: &Home, repo: &Repo) -> PathBuf {
    home.repos_dir().join(".syncs").join(format!("{}.json", repo.name.to_lowercase()))
}
