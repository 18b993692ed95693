//! Asks git for the commit of a run's checkout, and hashes what differs from it.
//!
//! Invariant (a checkout starts nothing): git runs without the hooks, filters and monitors that its config may name, as a
//! confined command or a downloaded archive may have written that.

use crate::confinement::reach_of;
use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use glassbox_sealed::{Fence, Revision};
use glassbox_sources::Reach;
use sha2::{Digest, Sha256};
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

const TIME_LIMIT: Duration = Duration::from_secs(2);
/// Of the files that differ from the commit.
const MOST_FILES: usize = 2_000;
const MOST_BYTES: u64 = 32 << 20;

/// Set when we are started from a hook, and they would point git at another repository.
const INHERITED: [&str; 4] = ["GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"];
const SETTINGS: [&str; 2] = ["core.fsmonitor=", "core.hooksPath=/dev/null"];
const STATUS: [&str; 7] =
    ["status", "--porcelain=v2", "-z", "--branch", "--untracked-files=all", "--no-renames", "--ignore-submodules=all"];

/// The work goes on whether or not this is awaited.
pub type Pending = Shared<BoxFuture<'static, Option<Revision>>>;

pub fn start(cwd: &Path, fence: Option<&Fence>) -> Pending {
    let mut folders = cwd.ancestors().take_while(|folder| fence.is_none_or(|fence| folder.starts_with(&fence.root)));
    let (root, reach) = (folders.find(|folder| folder.join(".git").exists()).map(Path::to_owned), reach_of(fence));
    let task = tokio::spawn(async move { tokio::time::timeout(TIME_LIMIT, read(root?, reach)).await.ok()? });
    task.map(|revision| revision.ok()?).boxed().shared()
}

async fn read(root: PathBuf, reach: Reach) -> Option<Revision> {
    // git's own patterns would miss a name that is not valid in the locale.
    let names = git(&root, &[], &["config", "-z", "--list", "--name-only"]).await?;
    let unset = Vec::from_iter(
        names.split(|&byte| byte == 0).filter(|name| name.starts_with(b"filter.")).map(OsStr::from_bytes),
    );
    let status = git(&root, &unset, &STATUS).await?;
    tokio::task::spawn_blocking(move || revision(&status, &root, &reach)).await.ok()
}

/// What git printed, if it succeeded. The settings named in `unset` are overridden with an empty value.
async fn git(root: &Path, unset: &[&OsStr], args: &[&str]) -> Option<Vec<u8>> {
    let mut git = tokio::process::Command::new("git");
    git.args(["--no-optional-locks", "--git-dir=.git", "--work-tree=."])
        .args(SETTINGS.iter().flat_map(|set| ["-c", set]));
    for name in INHERITED {
        git.env_remove(name);
    }
    // A partial clone would otherwise fetch what it lacks.
    git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_CONFIG_COUNT", unset.len().to_string());
    for (number, name) in unset.iter().enumerate() {
        git.env(format!("GIT_CONFIG_KEY_{number}"), name).env(format!("GIT_CONFIG_VALUE_{number}"), "");
    }
    let output = git.args(args).current_dir(root).stdin(Stdio::null()).kill_on_drop(true).output().await.ok()?;
    output.status.success().then_some(output.stdout)
}

/// `status` is in git's porcelain format 2.
fn revision(status: &[u8], root: &Path, reach: &Reach) -> Revision {
    let entries = || status.split(|&byte| byte == 0);
    let header = |name: &str| {
        let value = str::from_utf8(entries().find_map(|entry| entry.strip_prefix(name.as_bytes()))?).ok()?;
        (!["(initial)", "(detached)"].contains(&value)).then(|| value.to_owned())
    };
    let mut changed = Vec::from_iter(entries().filter_map(|entry| {
        let fields_before_path = match entry.first()? {
            b'1' => 8,
            b'u' => 10,
            b'?' => 1,
            _ => return None,
        };
        entry.splitn(fields_before_path + 1, |&byte| byte == b' ').last()
    }));
    changed.sort_unstable();
    changed.dedup();
    let commit = header("# branch.oid ");
    let work_tree = hash(commit.as_deref().unwrap_or_default(), &changed, root, reach);
    Revision { commit, branch: header("# branch.head "), is_dirty: !changed.is_empty(), work_tree }
}

/// A path that is gone or is no regular file counts by its name alone.
fn hash(commit: &str, changed: &[&[u8]], root: &Path, reach: &Reach) -> Option<String> {
    if changed.len() > MOST_FILES {
        return None;
    }
    let (mut hash, mut bytes_left) = (Sha256::new_with_prefix(commit), MOST_BYTES);
    for path in changed {
        hash.update([&[0], *path, &[0]].concat());
        let Some(file) = reach.locate(&root.join(OsStr::from_bytes(path))).ok().filter(|file| file.is_file()) else {
            continue;
        };
        let mut content = Vec::new();
        std::fs::File::open(&*file).ok()?.take(bytes_left + 1).read_to_end(&mut content).ok()?;
        bytes_left = bytes_left.checked_sub(content.len() as u64)?;
        hash.update(Sha256::digest(content));
    }
    Some(format!("{:x}", hash.finalize()))
}
