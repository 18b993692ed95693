//! What no command and no file tool may reach, wherever it lies.

use crate::{Error, Result, Workspace};
use std::path::{Path, PathBuf};

const IN_BASE_DIR: [&str; 2] = ["runs", "repos"];
const DATABASES: [&str; 2] = ["glassbox.sqlite", "debug-agent.sqlite"];
const DATABASE_ENDINGS: [&str; 4] = ["", "-wal", "-shm", "-journal"];

impl Workspace {
    /// glassbox's own files, the SSH keys, the other repositories and what the permissions hide; free of links.
    pub(crate) fn hidden(&self) -> Result<Vec<PathBuf>> {
        let (home, config) = (&self.home, self.home.config()?);
        let mut paths = vec![home.config_path().to_owned(), home.auth_path(), home.sessions_dir().to_owned()];
        paths.extend(home.replaced_configs());
        paths.extend(IN_BASE_DIR.map(|name| home.base_dir().join(name)));
        for database in DATABASES {
            paths.extend(DATABASE_ENDINGS.map(|ending| home.base_dir().join(format!("{database}{ending}"))));
        }
        paths.extend(self.own_folders().filter(|folder| glassbox_sandbox::can_hide(folder)));
        for repo in &config.repos {
            paths.push(home.workdir(repo));
            paths.extend(repo.auth.as_ref().and_then(|auth| auth.ssh_key.as_deref()).map(|key| home.path_of(key)));
        }
        paths.push(home.path_of("~/.ssh"));
        paths.extend(self.repo.permissions.hide.iter().map(|path| self.root.join(path)));
        // It holds the scratch folders of other runs.
        paths.extend(Some(real(&std::env::temp_dir())).filter(|folder| folder.starts_with(&self.root)));
        let mut paths: Vec<PathBuf> = paths.iter().map(|path| real(path)).filter(|path| *path != self.root).collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    /// Those of `permissions.folders` that exist; free of links.
    pub(crate) fn named_folders(&self, hidden: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let mut folders = Vec::new();
        for given in &self.repo.permissions.folders {
            let path = self.home.path_of(given);
            let Ok(folder) = path.canonicalize() else { continue };
            let problem = if path.ancestors().skip(1).any(|above| real(above).starts_with(&self.root))
                && !path.iter().any(|name| name == "..")
                || folder.starts_with(&self.root)
            {
                "lies in the repository, which could point it anywhere; name the folder that the link leads to"
            } else if !glassbox_sandbox::can_hide(&folder) {
                "holds the home or a folder of the system; name one inside it"
            } else if hidden.iter().any(|hidden| folder.starts_with(hidden)) {
                "is glassbox's own, a key or another repository's; move it elsewhere"
            } else {
                folders.push(folder);
                continue;
            };
            let name = &self.repo.name;
            return Err(Error::Refused(format!(
                "no command runs in {name:?}: {given:?} in `permissions.folders` {problem}"
            )));
        }
        folders.sort();
        Ok(folders)
    }

    /// The kernel hides a file only until it is replaced, as the config is with each edit. A folder stays hidden.
    pub(crate) fn check_apart(&self) -> Result<()> {
        if self.own_folders().any(|folder| folder == self.root) {
            return Err(Error::Refused(format!(
                "no command runs in {:?}, as glassbox's own files lie directly in its folder\n  move the base \
                 directory and the config to a folder of their own, such as .glassbox",
                self.repo.name
            )));
        }
        Ok(())
    }

    fn own_folders(&self) -> impl Iterator<Item = PathBuf> {
        let of_config = real(self.home.config_path()).parent().map(Path::to_owned);
        [real(self.home.base_dir())].into_iter().chain(of_config)
    }
}

/// Free of links, though it need not exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    })
}
