//! Reading and writing a repository's files, while a command may be changing it. Every call blocks.
//!
//! Invariant (no detour): a path comes from [`Workspace::resolve`] or from a listing, and so holds no link. The kernel
//! finds it beneath the root in one step that follows none, and all else goes through the descriptor. So a link that
//! is swapped in leads neither outside nor to a hidden file.

use crate::{Result, Workspace};
use glassbox_sources::{Located, Reach};
use std::ffi::OsString;
use std::fs::{self, Metadata, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const LARGEST_FILE: u64 = 8 << 20;

pub struct Files(Reach);

impl Workspace {
    pub fn files(&self) -> Result<Files> {
        self.reach().map(Files)
    }

    pub(crate) fn reach(&self) -> Result<Reach> {
        Ok(Reach::within(self.root.clone(), self.excluded()?))
    }
}

impl Files {
    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.0.locate_without_links(path)?.metadata()
    }

    pub fn read(&self, path: &Path) -> std::result::Result<Vec<u8>, &'static str> {
        let unreadable = |error: io::Error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => "there is no such file",
            _ => "it cannot be read",
        };
        let file = self.0.locate_without_links(path).map_err(unreadable)?;
        match file.metadata().map_err(unreadable)? {
            about if about.is_dir() => Err("it is a folder"),
            about if !about.is_file() => Err("it is not a regular file"),
            about if about.len() > LARGEST_FILE => Err("it is larger than 8 MiB"),
            _ => {
                let mut bytes = Vec::new();
                fs::File::open(&*file)
                    .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
                    .map_err(unreadable)?;
                Ok(bytes)
            }
        }
    }

    /// The names in a folder, sorted, and whether each is a folder. Hidden ones are left out.
    pub fn list(&self, path: &Path) -> io::Result<Vec<(OsString, bool)>> {
        let folder = self.0.locate_without_links(path)?;
        let entries = folder.read_dir()?.flatten().filter(|entry| !self.0.hides(&path.join(entry.file_name())));
        let mut names: Vec<_> =
            entries.map(|entry| (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()))).collect();
        names.sort();
        Ok(names)
    }

    /// The path comes from [`Workspace::resolve_for_writing`]. The file keeps its mode, and is never half written.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let (folder, name) = self.beside(path)?;
        let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(&*folder)?;
        if let Some(old) = name.symlink_metadata().ok().filter(Metadata::is_file) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.persist(name).map(drop).map_err(|failed| failed.error)
    }

    /// The folder that `path` lies in, made if need be, and `path` by way of it.
    fn beside(&self, path: &Path) -> io::Result<(Located, PathBuf)> {
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
        let folder = match self.0.locate_without_links(parent) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let (_held, missing) = self.beside(parent)?;
                fs::create_dir(missing)?;
                self.0.locate_without_links(parent)?
            }
            found => found?,
        };
        let name = folder.join(name);
        Ok((folder, name))
    }
}

/// Of a regular file whose path holds no link.
pub(crate) fn small_text(path: &Path) -> Option<String> {
    let bytes = Files(Reach::within("/".into(), Vec::new())).read(path).ok()?;
    Some(glassbox_model::saved_text(&bytes))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use std::os::unix::fs::symlink;
    use std::sync::atomic::{AtomicBool, Ordering};

    const ROUNDS: usize = 300;

    #[test]
    fn a_link_that_is_swapped_in_leads_nowhere() {
        for target in ["../outside", "hidden"] {
            let top = tempfile::tempdir().unwrap();
            let root = top.path().canonicalize().unwrap().join("root");
            for (folder, text) in [("folder", "own"), (target, "secret")] {
                fs::create_dir_all(root.join(folder)).unwrap();
                fs::write(root.join(folder).join("file"), text).unwrap();
            }
            fs::write(root.join(target).join("secret-name"), "").unwrap();
            symlink(target, root.join("link")).unwrap();
            let files = Files(Reach::within(root.clone(), vec![root.join("hidden")]));
            let (swapped, is_done) = (root.join("swapped"), AtomicBool::new(false));
            let (mut read, mut refused, mut leaks) = (0, 0, 0);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    for name in ["folder", "link"].iter().cycle().take_while(|_| !is_done.load(Ordering::Relaxed)) {
                        // A write may make the folder while it is away.
                        while fs::rename(root.join(name), &swapped).is_err() {
                            let _ = fs::remove_dir_all(&swapped);
                        }
                        fs::rename(&swapped, root.join(name)).unwrap();
                    }
                });
                while read < ROUNDS || refused < ROUNDS {
                    match files.read(&swapped.join("file")) {
                        Ok(text) => (read, leaks) = (read + 1, leaks + usize::from(text != b"own")),
                        Err(_) => refused += 1,
                    }
                    let names = files.list(&swapped).unwrap_or_default();
                    leaks += names.iter().filter(|(name, _)| name == "secret-name").count();
                    let _ = files.replace(&swapped.join("new/file"), b"own");
                }
                is_done.store(true, Ordering::Relaxed);
            });
            assert_eq!((leaks, fs::read_dir(root.join(target)).unwrap().count()), (0, 2), "{target}");
        }
    }
}
