//! The folder for the few hook files that a variable names, and that a program cannot start without.
//!
//! A process of another user inherits that variable, and a file may save it. So the folder stays after the run, and all
//! can read it. It never holds anything of a run.

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

/// Not `TMPDIR` or the cache, which other users often cannot enter. The first survives a reboot.
const PARENTS: [&str; 2] = ["/var/tmp", "/tmp"];
const OPEN: u32 = 0o755;
const READABLE: u32 = 0o644;
const WRITABLE_BY_OTHERS: u32 = 0o022;

/// The folder of the user who owns `scratch`, unless none can be had that only this user can write to.
pub fn folder(scratch: &Path) -> Option<PathBuf> {
    // On macOS both are links, and a hook knows itself by its real path.
    folder_in(&PARENTS.map(Path::new), scratch.metadata().ok()?.uid())?.canonicalize().ok()
}

fn folder_in(parents: &[&Path], user: u32) -> Option<PathBuf> {
    let name = format!("glassbox-hooks-{user}");
    let usual = parents.iter().map(|parent| parent.join(&name));
    // Another user can take the usual name first, but not a random one. Later runs use that folder again.
    let prefix = format!("{name}-");
    let entries = parents.iter().flat_map(fs::read_dir).flatten().flatten();
    let earlier = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix));
    let new = parents.iter().flat_map(|parent| {
        tempfile::Builder::new().prefix(&prefix).permissions(Permissions::from_mode(OPEN)).tempdir_in(parent)
    });
    usual.chain(earlier.map(|entry| entry.path())).chain(new.map(TempDir::keep)).find(|path| claim(path, user))
}

fn claim(path: &Path, user: u32) -> bool {
    let _ = DirBuilder::new().mode(OPEN).create(path);
    let is_ours = |found: fs::Metadata| found.is_dir() && found.uid() == user && found.mode() & WRITABLE_BY_OTHERS == 0;
    path.symlink_metadata().is_ok_and(is_ours) && fs::set_permissions(path, Permissions::from_mode(OPEN)).is_ok()
}

/// In one step, as other runs use the file, and whatever the umask.
pub fn write(folder: &Path, relative: &Path, contents: &[u8], is_executable: bool) -> io::Result<()> {
    let path = folder.join(relative);
    if fs::read(&path).is_ok_and(|found| found == contents) {
        return Ok(());
    }
    let parent = path.parent().unwrap_or(folder);
    DirBuilder::new().mode(OPEN).recursive(true).create(parent)?;
    for inner in parent.ancestors().take_while(|inner| *inner != folder) {
        fs::set_permissions(inner, Permissions::from_mode(OPEN))?;
    }
    let mut file = tempfile::NamedTempFile::new_in(parent)?;
    file.write_all(contents)?;
    file.as_file().set_permissions(Permissions::from_mode(if is_executable { OPEN } else { READABLE }))?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn if_the_usual_name_is_taken_all_runs_share_another_open_folder() {
        let parent = tempfile::tempdir().unwrap();
        let user = parent.path().metadata().unwrap().uid();
        let taken = parent.path().join(format!("glassbox-hooks-{user}"));
        fs::write(&taken, "").unwrap();
        let folder = folder_in(&[parent.path()], user).unwrap();
        assert!(folder != taken && folder.metadata().unwrap().mode() & 0o777 == OPEN);
        assert_eq!(folder_in(&[parent.path()], user), Some(folder));
    }

    #[test]
    fn a_folder_that_someone_else_could_fill_is_not_used() {
        let parent = tempfile::tempdir().unwrap();
        let user = parent.path().metadata().unwrap().uid();
        let [own, link, open] = ["own", "link", "open"].map(|name| parent.path().join(name));
        std::os::unix::fs::symlink(&own, &link).unwrap();
        fs::create_dir(&open).unwrap();
        fs::set_permissions(&open, Permissions::from_mode(0o777)).unwrap();
        assert!(claim(&own, user));
        assert!(!claim(&own, user + 1) && !claim(&link, user) && !claim(&open, user));
    }
}
