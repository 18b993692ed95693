//! Where git keeps a repository's history and settings, which need not be in its folder.

use crate::Workspace;
use crate::files::small_text;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const CONFIG_NAMES: [&str; 2] = ["config", "config.worktree"];
/// In git's folder. They are large, and hold no submodule's config.
const NOT_SEARCHED: [&str; 5] = ["objects", "refs", "logs", "lfs", "rr-cache"];

/// Both are free of links.
pub struct GitFolders {
    /// The checkout's `.git`: a folder, or a file that names one.
    pub mark: PathBuf,
    /// With the objects and the config. Worktrees share it.
    pub common: PathBuf,
}

impl GitFolders {
    /// Of the checkout that `folder` lies in.
    pub fn around(folder: &Path) -> Option<GitFolders> {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let mark = top.join(".git");
        if mark.is_dir() {
            let common = mark.canonicalize().ok().filter(|real| real.starts_with(top))?;
            return Some(GitFolders { mark, common });
        }
        let follow = |from: &Path, path: &str| from.join(path.trim()).canonicalize().ok();
        let own = follow(top, small_text(&mark)?.strip_prefix("gitdir:")?).filter(|own| !own.starts_with(folder))?;
        // The file could name any folder. That of a worktree or a submodule names the checkout in turn.
        let (common, named) = match small_text(&own.join("commondir")) {
            Some(common) => (follow(&own, &common)?, follow(&own, &small_text(&own.join("gitdir"))?)?),
            None => {
                let config = small_text(&own.join("config"))?;
                let worktree = config.lines().find_map(|line| line.trim().strip_prefix("worktree = "))?;
                (own.clone(), follow(&own, worktree)?.join(".git"))
            }
        };
        (named == mark && own.starts_with(&common)).then_some(GitFolders { mark, common })
    }

    /// Those of its worktrees and submodules too.
    pub fn configs(&self) -> Vec<PathBuf> {
        let is_searched = |entry: &walkdir::DirEntry| !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name);
        let entries = WalkDir::new(&self.common).into_iter().filter_entry(is_searched).flatten();
        let is_config = |entry: &walkdir::DirEntry| CONFIG_NAMES.iter().any(|name| entry.file_name() == *name);
        entries.filter(|entry| entry.file_type().is_file() && is_config(entry)).map(|entry| entry.into_path()).collect()
    }

    pub fn outside(&self, root: &Path) -> Vec<PathBuf> {
        [&self.mark, &self.common].into_iter().filter(|path| !path.starts_with(root)).cloned().collect()
    }
}

impl Workspace {
    /// What a command is shown of them outside the repository. The history of a larger checkout holds its other
    /// folders too, so it takes the operator's word.
    pub(crate) fn git_folders_for_commands(&self, git: &GitFolders, named: &[PathBuf]) -> Vec<PathBuf> {
        let is_allowed = named.iter().chain([&self.root]).any(|folder| git.mark.starts_with(folder));
        if is_allowed { git.outside(&self.root) } else { Vec::new() }
    }
}
