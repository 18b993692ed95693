//! One sync, under the repository's lock.

use crate::access::Access;
use crate::git::Git;
use crate::last_sync::Record;
use crate::state::{self, is_checkout};
use crate::{Error, Result, clone, update};
use glassbox_config::{Home, Remote, Repo};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const LOCK_POLL: Duration = Duration::from_millis(50);
const CHECK_TIME: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Synced {
    pub action: Action,
    /// Where the working copy is now.
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// Why it was skipped, or what else there is to know.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "SyncAction")]
pub enum Action {
    Cloned,
    Updated,
    Unchanged,
    Skipped,
}

pub async fn sync(home: &Home, repo: &Repo, cancel: CancellationToken) -> Result<Synced> {
    let git = Git::new(cancel);
    let _lock = lock(home, repo, &git).await?;
    let synced = match repo.remote() {
        Some(remote) => {
            clone_or_update(home, repo, remote.clone(), git).await.map_err(|error| error.without_query_of(&remote.url))
        }
        None => kept_by_others(home, repo).await,
    };
    Record::write(home, repo, &synced);
    synced
}

async fn clone_or_update(home: &Home, repo: &Repo, remote: Remote, git: Git) -> Result<Synced> {
    let (workdir, is_free) = place(home, repo)?;
    let access = Access::to(home, repo, remote, git).await?;
    let (action, note) = if is_free {
        clone::clone(&access, &workdir).await.map(|()| (Action::Cloned, None))?
    } else {
        update::update(&access, &workdir).await?
    };
    let now = state::read(access.git.to_the_end().inside(&workdir), "no").await?;
    Ok(Synced { action, branch: now.branch, commit: now.commit, note })
}

/// Fails as a sync would before it asks the remote.
pub async fn check(home: &Home, repo: &Repo) -> Result<()> {
    let Some(remote) = repo.remote() else { return kept_by_others(home, repo).await.map(drop) };
    let ((workdir, is_free), git) = (place(home, repo)?, Git::new(CancellationToken::new()).within(CHECK_TIME));
    if !is_free {
        update::refuse_risky_settings(&git.inside(&workdir), &workdir).await?;
    }
    Access::prepare(home, repo, remote, git).await.map(drop)
}

/// As [`check`], and the remote must answer and have the branch.
pub async fn reach(home: &Home, repo: &Repo) -> Result<()> {
    check(home, repo).await?;
    let Some(remote) = repo.remote() else { return Ok(()) };
    let access = Access::to(home, repo, remote.clone(), Git::new(CancellationToken::new()).within(CHECK_TIME)).await;
    access.map(drop).map_err(|error| error.without_query_of(&remote.url))
}

/// The working copy's folder, and whether a clone may go there.
fn place(home: &Home, repo: &Repo) -> Result<(PathBuf, bool)> {
    let workdir = fs::canonicalize(home.workdir(repo)).unwrap_or_else(|_| home.workdir(repo));
    let is_free = !workdir.exists() || fs::read_dir(&workdir).is_ok_and(|mut entries| entries.next().is_none());
    if !is_free && !is_checkout(&workdir) {
        let problem = format!("{} exists and is no git checkout; it was left as it is", workdir.display());
        return Err(Error::failed(problem, "move it away, or choose another workdir"));
    }
    Ok((workdir, is_free))
}

async fn kept_by_others(home: &Home, repo: &Repo) -> Result<Synced> {
    let now = state::state(home, repo).await;
    if !now.synced {
        let problem = format!("it has no url, and there is no folder {}", home.workdir(repo).display());
        return Err(Error::failed(problem, "correct its workdir, or give a url to clone"));
    }
    let note = Some("it has no url, so its folder is used as it is".to_owned());
    Ok(Synced { action: Action::Skipped, branch: now.branch, commit: now.commit, note })
}

/// Waits for another sync of the repository, in any process.
async fn lock(home: &Home, repo: &Repo, git: &Git) -> Result<File> {
    let folder = home.repos_dir().join(".locks");
    let path = folder.join(repo.name.to_lowercase());
    let made = home.create_base_dir().and_then(|()| fs::create_dir_all(&folder));
    let file = made.and_then(|()| File::create(&path)).map_err(Error::writing(&path))?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(git.time_left()?.min(LOCK_POLL)).await,
            Err(TryLockError::Error(source)) => return Err(Error::Write { path, source }),
        }
    }
}
