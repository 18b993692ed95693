//! Tells a command that has failed what it may have missed, and how to show it.

use crate::Sandbox;
use crate::view::{Mount, View, is_hidden};
use glassbox_exec::Job;
use std::path::{Path, PathBuf};

/// Projects often link these to a folder elsewhere.
const PACKAGE_FOLDERS: [&str; 4] = ["node_modules", ".venv", "venv", "vendor"];

pub fn hints(sandbox: &Sandbox, job: &Job, view: &View) -> Vec<String> {
    let is_shown = |real: &Path| {
        let nearest = real.ancestors().find_map(|folder| view.get(folder));
        !matches!(nearest, None | Some(Mount::Hidden | Mount::Writable(_)))
    };
    let hint = |path: &Path, what: &str| {
        let real = path.canonicalize().ok().filter(|real| !is_shown(real) && !is_hidden(sandbox, real))?;
        Some(format!(
            "{what} a folder that commands cannot see; to show it, add {real:?} to the repository's \
             `permissions.folders` in the config file"
        ))
    };
    let of_link =
        |link: PathBuf| hint(&link, &format!("{} is a link to", link.strip_prefix(&sandbox.project).ok()?.display()));
    let folders = job.cwd.ancestors().take_while(|folder| folder.starts_with(&sandbox.project));
    let of_links = folders.flat_map(|folder| PACKAGE_FOLDERS.map(|name| folder.join(name))).filter_map(of_link);

    let uses_git = job.line.split(|c: char| !c.is_alphanumeric()).any(|word| word == "git");
    let git = job.cwd.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists()).filter(|_| uses_git);
    of_links.chain(git.and_then(|git| hint(&git, "git's history lies above the repository, in"))).collect()
}
