//! Runs git in a checkout.
//!
//! Invariant (a checkout starts nothing): git runs without the hooks, filters and monitors that its config may name, as a
//! confined command or a downloaded archive may have written that.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use tokio::process::Command;

/// Set when we are started from a hook, and they would point git at another repository.
const INHERITED: [&str; 4] = ["GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE"];
const SETTINGS: [&str; 4] =
    ["core.fsmonitor=", "core.hooksPath=/dev/null", "core.splitIndex=false", "submodule.recurse=false"];

pub struct Git {
    root: PathBuf,
    /// The settings that are overridden with an empty value.
    unset: Vec<OsString>,
}

impl Git {
    pub async fn at(root: &Path) -> Option<Git> {
        let git = Git { root: root.to_owned(), unset: Vec::new() };
        // git's own patterns would miss a name that is not valid in the locale.
        let names = git.run(&["config", "-z", "--list", "--name-only"]).await?;
        let filters = entries(&names).filter(|name| name.starts_with(b"filter."));
        Some(Git { unset: filters.map(|name| OsStr::from_bytes(name).to_owned()).collect(), ..git })
    }

    /// What it printed, if it succeeded.
    pub async fn run(&self, args: &[&str]) -> Option<Vec<u8>> {
        output(self.command().args(args)).await
    }

    /// With an index of its own, which leaves the user's as it is.
    pub async fn run_with_index(&self, index: &Path, args: &[&str]) -> Option<Vec<u8>> {
        output(self.command().env("GIT_INDEX_FILE", index).args(args)).await
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.args(["--no-optional-locks", "--git-dir=.git", "--work-tree=."])
            .args(SETTINGS.iter().flat_map(|set| ["-c", set]));
        for name in INHERITED {
            git.env_remove(name);
        }
        // A partial clone would otherwise fetch what it lacks.
        git.env("GIT_ALLOW_PROTOCOL", "").env("GIT_CONFIG_COUNT", self.unset.len().to_string());
        for (number, name) in self.unset.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{number}"), name).env(format!("GIT_CONFIG_VALUE_{number}"), "");
        }
        git.current_dir(&self.root).stdin(Stdio::null()).kill_on_drop(true);
        git
    }
}

async fn output(git: &mut Command) -> Option<Vec<u8>> {
    let output = git.output().await.ok()?;
    output.status.success().then_some(output.stdout)
}

/// Of what git printed with `-z`.
pub fn entries(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|&byte| byte == 0).filter(|entry| !entry.is_empty())
}
