//! Keeps the paths that a caller names inside the repository.

use crate::{Error, Result, Workspace};
use std::path::{Component, Path, PathBuf};

impl Workspace {
    /// Where a path leads from the repository's root, free of links. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        self.resolve_from(&self.root, Path::new(path))
    }

    pub fn resolve_for_writing(&self, path: &str) -> Result<PathBuf> {
        if !self.is_writable() {
            return Err(Error::Refused(format!(
                "the repository {:?} is read-only\n  describe the change instead, or set `permissions.mode` to \
                 \"read-write\"",
                self.repo.name
            )));
        }
        self.check_apart()?;
        let real = self.resolve(path)?;
        if real.iter().skip(self.root.iter().count()).any(|name| name.eq_ignore_ascii_case(".git")) {
            return Err(refusal(Path::new(path), "belongs to git", "edit the files of the working copy"));
        }
        if self.guarded().iter().any(|guarded| lies_in_whatever_the_case(&real, guarded)) {
            return Err(refusal(Path::new(path), "is run or read by git's config", "describe the change instead"));
        }
        Ok(real)
    }

    /// The hidden files and folders inside the repository.
    pub(crate) fn excluded(&self) -> Result<Vec<PathBuf>> {
        Ok(self.hidden()?.into_iter().filter(|path| path.starts_with(&self.root)).collect())
    }

    pub(crate) fn resolve_from(&self, folder: &Path, path: &Path) -> Result<PathBuf> {
        let outside = || refusal(path, "leads out of the repository", "give a path from its root");
        let joined = folder.join(path);
        let existing = joined.ancestors().find(|part| part.symlink_metadata().is_ok()).ok_or_else(outside)?;
        // A link to nothing would be followed by whoever creates the file.
        let mut real = existing.canonicalize().map_err(|_| outside())?;
        for part in joined.components().skip(existing.components().count()) {
            let Component::Normal(name) = part else { return Err(outside()) };
            real.push(name);
        }
        if !real.starts_with(&self.root) {
            return Err(outside());
        }
        if self.excluded()?.iter().any(|excluded| real.starts_with(excluded)) {
            return Err(refusal(
                path,
                "is glassbox's own, a key, another repository's or in `permissions.hide`",
                "leave it out",
            ));
        }
        Ok(real)
    }
}

/// On macOS, a new `.Husky/pre-commit` is the `.husky/pre-commit` that git will run.
fn lies_in_whatever_the_case(path: &Path, folder: &Path) -> bool {
    let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    lower(path).starts_with(lower(folder))
}

fn refusal(path: &Path, problem: &str, remedy: &str) -> Error {
    let shown: String = path.to_string_lossy().chars().take(200).collect();
    Error::Refused(format!("the path {shown:?} {problem}; {remedy}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_guarded_folder_is_not_reached_in_another_case() {
        let is_inside = |path| lies_in_whatever_the_case(Path::new(path), Path::new("/shop/.husky"));
        assert!(is_inside("/shop/.Husky/pre-commit") && !is_inside("/shop/.husky2/pre-commit"));
    }
}
