//! Finds the project file, and keeps its paths inside the project.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

const FILE_NAME: &str = "glassbox.toml";
const REPOSITORY_MARKS: [&str; 3] = [".git", ".hg", ".jj"];
const WRITABLE_BY_ALL: u32 = 0o002;

pub struct Location {
    pub file: PathBuf,
    /// The repository's root or, outside one, the file's folder. Free of links.
    root: PathBuf,
}

/// The root of the repository that holds the folder.
pub fn repository_of(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| REPOSITORY_MARKS.iter().any(|mark| folder.join(mark).exists()))
}

/// The nearest file from `cwd`, which is free of links, up to the repository's root.
pub fn find(cwd: &Path) -> Option<Location> {
    let repository = repository_of(cwd);
    let mut folders = cwd.ancestors().take_while(|folder| repository.is_none_or(|root| folder.starts_with(root)));
    let folder = folders.find(|folder| folder.join(FILE_NAME).exists())?;
    let is_ours = repository.is_some() || folder == cwd || !is_shared(folder, cwd);
    is_ours.then(|| Location { file: folder.join(FILE_NAME), root: repository.unwrap_or(folder).to_owned() })
}

/// Those above `cwd` up to the repository's root or, outside one, as far as they are the same user's own.
pub fn folders_above(cwd: &Path) -> impl Iterator<Item = &Path> {
    let repository = repository_of(cwd);
    let is_inside =
        move |folder: &&Path| repository.map_or_else(|| !is_shared(folder, cwd), |root| folder.starts_with(root));
    cwd.ancestors().skip(1).take_while(is_inside)
}

/// Anyone can put a file into a folder such as /tmp.
fn is_shared(folder: &Path, cwd: &Path) -> bool {
    match (fs::metadata(folder), fs::metadata(cwd)) {
        (Ok(folder), Ok(cwd)) => folder.mode() & WRITABLE_BY_ALL != 0 || folder.uid() != cwd.uid(),
        _ => true,
    }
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
