//! Finds the bounds of the project that a folder belongs to.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const REPOSITORY_MARKS: [&str; 3] = [".git", ".hg", ".jj"];
const WRITABLE_BY_ALL: u32 = 0o002;

/// The root of the repository that holds the folder.
pub fn repository_of(cwd: &Path) -> Option<&Path> {
    cwd.ancestors().find(|folder| REPOSITORY_MARKS.iter().any(|mark| folder.join(mark).exists()))
}

/// Those above `cwd` up to the repository's root or, outside one, as far as they are the same user's own.
pub fn folders_above(cwd: &Path) -> impl Iterator<Item = &Path> {
    let repository = repository_of(cwd);
    let is_inside =
        move |folder: &&Path| repository.map_or_else(|| !is_shared(folder, cwd), |root| folder.starts_with(root));
    cwd.ancestors().skip(1).take_while(is_inside)
}

/// Whether others than the owner of `cwd` can put a file into the folder, as they can into /tmp.
pub fn is_shared(folder: &Path, cwd: &Path) -> bool {
    match (fs::metadata(folder), fs::metadata(cwd)) {
        (Ok(folder), Ok(cwd)) => folder.mode() & WRITABLE_BY_ALL != 0 || folder.uid() != cwd.uid(),
        _ => true,
    }
}
