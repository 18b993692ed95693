//! Finds the project file, and keeps its paths inside the project.

use glassbox_capture::{is_shared, repository_of};
use std::path::{Component, Path, PathBuf};

const FILE_NAME: &str = "glassbox.toml";

pub struct Location {
    pub file: PathBuf,
    /// The repository's root or, outside one, the file's folder. Free of links.
    root: PathBuf,
}

/// The nearest file from `cwd`, which is free of links, up to the repository's root.
pub fn find(cwd: &Path) -> Option<Location> {
    let repository = repository_of(cwd);
    let mut folders = cwd.ancestors().take_while(|folder| repository.is_none_or(|root| folder.starts_with(root)));
    let folder = folders.find(|folder| folder.join(FILE_NAME).exists())?;
    let is_ours = repository.is_some() || folder == cwd || !is_shared(folder, cwd);
    is_ours.then(|| Location { file: folder.join(FILE_NAME), root: repository.unwrap_or(folder).to_owned() })
}

impl Location {
    /// Where a path in the file leads, or why it may not be read. It need not exist yet.
    pub fn resolve(&self, path: &str) -> Result<PathBuf, &'static str> {
        const OUTSIDE: &str = "leads out of the project";
        let joined = self.file.with_file_name("").join(path.replace('\\', "/"));
        let existing = joined.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or(OUTSIDE)?;
        let rest = joined.strip_prefix(existing).map_err(|_| OUTSIDE)?;
        let mut real = existing.canonicalize().map_err(|_| "is a link to nothing")?;
        for part in rest.components() {
            let Component::Normal(name) = part else { return Err(OUTSIDE) };
            real.push(name);
        }
        let inside = real.strip_prefix(&self.root).map_err(|_| OUTSIDE)?;
        if glassbox_plugins::is_secret(inside) { Err("may hold secrets") } else { Ok(real) }
    }

    /// An error about the file quotes from it, so it must not be a link to some other file of the user's.
    pub fn check_file(&self) -> Result<(), &'static str> {
        self.resolve(FILE_NAME).map(drop)
    }
}
