//! A folder that the command may change, while the real one stays as it is. `spare` is a path to keep the changes at.
//!
//! Both ways answer the folder that grows with the changes.

use super::mounts::{bind, make};
use crate::inside::path_of;
use crate::sys::NO_DEVICES;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::Path;
use walkdir::WalkDir;

/// Costs the same for any size. The changes go to memory if the scratch folder cannot hold them, as in a container.
pub fn overlay(source: &Path, at: &Path, spare: &Path, tmpfs_size: &str) -> io::Result<File> {
    let attempt = || {
        let [upper, work] = ["upper", "work"].map(|name| spare.join(name));
        fs::create_dir_all(&upper)?;
        fs::create_dir_all(&work)?;
        // By descriptor, as a path may hold the commas and colons that part the options.
        let folders = [File::open(source)?, File::open(upper)?, File::open(work)?];
        let [lower, upper, work] = folders.each_ref().map(|folder| path_of(folder).display().to_string());
        make("overlay", at, &format!("lowerdir={lower},upperdir={upper},workdir={work},userxattr,volatile"))?;
        File::open(spare)
    };
    attempt().or_else(|_| make("tmpfs", spare, &format!("mode=700,{tmpfs_size}")).and_then(|()| attempt()))
}

/// Leaves out what is hidden, and the contents of `.git`, which is mounted read-only in any case.
pub fn copy(source: &Path, at: &Path, spare: &Path, hidden: &[&Path]) -> io::Result<File> {
    let below = |entry: &walkdir::DirEntry| entry.path().strip_prefix(source).unwrap_or(entry.path()).to_owned();
    let is_wanted = |entry: &walkdir::DirEntry| {
        let path = below(entry);
        path.parent() != Some(Path::new(".git")) && !hidden.contains(&at.join(path).as_path())
    };
    // What cannot be read here could not be read by the command either.
    for entry in WalkDir::new(source).into_iter().filter_entry(is_wanted).flatten() {
        let (kind, target) = (entry.file_type(), spare.join(below(&entry)));
        if kind.is_dir() {
            fs::create_dir(target)?;
        } else if kind.is_symlink() {
            symlink(fs::read_link(entry.path())?, target)?;
        } else if kind.is_file()
            && let Ok(mut original) = File::open(entry.path())
        {
            let (metadata, mut copy) = (original.metadata()?, File::create(target)?);
            io::copy(&mut original, &mut copy)?;
            // Build tools go by the times, and so does the search for new reports.
            copy.set_modified(metadata.modified()?)?;
            copy.set_permissions(metadata.permissions())?;
        }
    }
    bind(spare, at, NO_DEVICES)?;
    File::open(spare)
}
