//! What a working copy holds, without asking its remote.

use crate::access::address;
use crate::git::{Git, MAX_OUTPUT};
use crate::last_sync::{Record, Source};
use crate::{Error, LastSync, Result};
use glassbox_config::{Home, Repo};
use schemars::JsonSchema;
use serde::Serialize;
use std::path::Path;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RepoState")]
pub struct State {
    /// There is a working copy to look at.
    pub synced: bool,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// Files that were edited or added, and not committed.
    pub has_local_changes: bool,
    /// The working copy is of another URL or branch than the config names now.
    pub is_outdated: bool,
    /// Null if there was none with the present URL and branch.
    pub last_sync: Option<LastSync>,
}

pub async fn state(home: &Home, repo: &Repo) -> State {
    let (workdir, git) = (home.workdir(repo), Git::new(CancellationToken::new()).within(TIME_LIMIT));
    let read = if is_checkout(&workdir) { read(git.inside(&workdir), "normal").await.ok() } else { None };
    let state = read.unwrap_or_else(|| State { synced: repo.url.is_none() && workdir.is_dir(), ..State::default() });
    let record = Record::read(home, repo);
    let reached = record.as_ref().and_then(|record| record.reached.as_ref());
    let has_branch = match repo.branch.as_deref() {
        Some(branch) => state.branch.as_deref() == Some(branch.trim_start_matches("refs/heads/")),
        // Only a sync can tell which branch is the remote's default.
        None => reached.is_none_or(|reached| reached.branch.is_none()),
    };
    let is_outdated = match (repo.remote().filter(|_| state.synced), reached) {
        (None, _) => false,
        (Some(remote), Some(reached)) => !has_branch || reached.url != Some(remote.url),
        (Some(remote), None) => {
            let origin = git.inside(&workdir).ask(&["config", "--get", "remote.origin.url"]).await.ok().flatten();
            !has_branch || origin != Some(address(home, &remote))
        }
    };
    let last_sync = record.filter(|record| record.asked == Source::of(repo)).map(|record| record.outcome);
    State { is_outdated, last_sync, ..state }
}

pub fn is_checkout(workdir: &Path) -> bool {
    workdir.join(".git").exists()
}

/// `untracked` is "no" or "normal".
pub async fn read(mut git: Git, untracked: &str) -> Result<State> {
    // Comparing a file may start its filter.
    for (index, name) in own_settings(&git).await?.into_iter().filter(|name| name.starts_with("filter.")).enumerate() {
        git.env.extend([
            (format!("GIT_CONFIG_KEY_{index}"), name),
            (format!("GIT_CONFIG_VALUE_{index}"), String::new()),
            ("GIT_CONFIG_COUNT".to_owned(), (index + 1).to_string()),
        ]);
    }
    let untracked = format!("--untracked-files={untracked}");
    let status = git.run(&["status", "--porcelain=v2", "--branch", "--ignore-submodules=all", &untracked]).await?;
    let header = |name: &str, unset: &str| {
        status.lines().find_map(|line| line.strip_prefix(name)).filter(|value| *value != unset).map(str::to_owned)
    };
    Ok(State {
        synced: true,
        branch: header("# branch.head ", "(detached)"),
        commit: header("# branch.oid ", "(initial)"),
        has_local_changes: status.lines().any(|line| !line.starts_with('#')),
        ..State::default()
    })
}

/// The names that the working copy's own config sets, with what it includes.
pub async fn own_settings(git: &Git) -> Result<Vec<String>> {
    let listing = git.run(&["config", "--list", "--show-scope", "--name-only"]).await?;
    if listing.len() >= MAX_OUTPUT - 1 {
        return Err(Error::failed("its .git/config is too long to check", "remove what is not needed from it"));
    }
    let settings = listing.split('\n').filter_map(|line| line.split_once('\t'));
    Ok(settings.filter(|(scope, _)| ["local", "worktree"].contains(scope)).map(|(_, name)| name.to_owned()).collect())
}
