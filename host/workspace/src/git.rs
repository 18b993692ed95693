//! git with arguments of our own, which the allow-list does not govern.

use crate::files::small_text;
use crate::git_folders::GitFolders;
use crate::{Error, Result, ShellOutput, Workspace};
use glassbox_sandbox::{Access, Hosts, Sandbox};
use std::path::Path;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const TIMEOUT: Duration = Duration::from_secs(60);
const GIT: &str = "GIT_CONFIG_NOSYSTEM=1 exec git --no-pager --no-optional-locks -c 'safe.directory=*' \
                   -c core.hooksPath=/dev/null -c core.quotePath=false -c diff.ignoreSubmodules=all";
/// Without these, git could not read a repository that has them.
const FORMATS: [&str; 2] = ["objectformat=sha256", "refstorage=reftable"];

impl Workspace {
    /// Read-only, with no network, and without the repository's git config, which can name programs.
    /// In a folder of a larger checkout it sees the whole history, so `args` must keep it to that folder.
    pub async fn git(&self, args: &[&str], cancel: CancellationToken) -> Result<ShellOutput> {
        let args = shlex::try_join(args.iter().copied())
            .map_err(|_| Error::Refused("an argument of git holds a NUL character; remove it".to_owned()))?;
        let mut sandbox =
            Sandbox { access: Access::ReadOnly, hosts: Hosts::default(), ..self.sandbox(Access::ReadOnly)? };
        if let Some(git) = GitFolders::around(&self.root) {
            let config = git.common.join("config");
            // A Job's image gets all that is shown, and so no more than any command does.
            if self.repo.job.is_some() && sandbox.git_folders != git.outside(&self.root) {
                return Err(Error::Refused(format!(
                    "{:?} is a folder of a larger checkout, whose history its Jobs do not get\n  add that checkout's \
                     .git to `permissions.folders`",
                    self.repo.name
                )));
            }
            sandbox.replaced.retain(|(path, _)| *path != config);
            sandbox.replaced.push((config.clone(), bare_config(&config)));
            sandbox.git_folders = git.outside(&self.root);
        }
        self.output_of(sandbox, &format!("{GIT} {args}"), TIMEOUT, cancel).await
    }
}

fn bare_config(real: &Path) -> String {
    let config = small_text(real).unwrap_or_default().to_lowercase().replace([' ', '\t'], "");
    let formats: Vec<&str> = config.lines().filter(|line| FORMATS.contains(line)).collect();
    format!("[core]\nrepositoryformatversion=1\n[extensions]\n{}\n", formats.join("\n"))
}
