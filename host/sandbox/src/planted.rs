//! Keeps a command in a read-write project from leaving something that git would run later, unconfined.
//!
//! What exists is mounted read-only. No mount can cover a name that does not exist yet, or a link, so what has
//! appeared there is renamed when the command has ended.

use crate::Sandbox;
use crate::inside::path_of;
use crate::view::can_freeze;
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, open, openat2, renameat};
use nix::sys::stat::Mode;
use std::collections::HashSet;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};
use walkdir::WalkDir;

const SUFFIX: &str = "untrusted";
const MOST_NAMED: usize = 5;

/// Dropping it also sets aside what was planted.
pub struct Before {
    sandbox: Option<Sandbox>,
    /// Every `.git` and every guarded path that exists.
    pub paths: Vec<PathBuf>,
    /// What they lead to, which stays the same when a folder above them is renamed.
    files: HashSet<(u64, u64)>,
    /// The guarded folders that are mounted read-only, and what each is.
    frozen: Vec<(PathBuf, (u64, u64))>,
    /// Open, so that a new file cannot get the inode of a guarded one that was replaced, and pass for it.
    _held: Vec<OwnedFd>,
}

impl Before {
    pub fn look(sandbox: &Sandbox) -> Before {
        let paths = read_by_git(sandbox);
        let frozen = sandbox.guarded.iter().filter(|path| path.is_dir() && can_freeze(sandbox, path));
        let hold = |path: &PathBuf| open(path, OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty()).ok();
        Before {
            _held: sandbox.guarded.iter().filter_map(hold).collect(),
            frozen: frozen.filter_map(|folder| Some((folder.clone(), identity(folder)?))).collect(),
            files: paths.iter().filter_map(|path| identity(path)).collect(),
            paths,
            sandbox: Some(sandbox.clone()),
        }
    }

    /// Says what it has done, if anything.
    pub fn set_aside_the_new(&mut self) -> Option<String> {
        let sandbox = self.sandbox.take()?;
        let mut new = read_by_git(&sandbox);
        new.retain(|path| match identity(path) {
            Some(file) => !self.files.contains(&file),
            None => !self.paths.contains(path),
        });
        // Only the operator can have saved a file in a folder that has stayed read-only. A path's own mount proves
        // nothing: the kernel drops it when the path is replaced from outside, and the command can then write there.
        self.frozen.retain(|(folder, file)| identity(folder) == Some(*file));
        new.retain(|path| {
            !(can_freeze(&sandbox, path) && self.frozen.iter().any(|(folder, _)| path.starts_with(folder)))
        });
        let describe = |path: &PathBuf| {
            let name = path.strip_prefix(&sandbox.project).unwrap_or(path).display();
            match set_aside(path) {
                Ok(()) => Some(format!("{name} (now ending in .{SUFFIX})")),
                // It went with its folder.
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(error) => Some(format!("{name} (still in place: {error})")),
            }
        };
        let mut names: Vec<String> = new.iter().filter_map(describe).collect();
        names.truncate(MOST_NAMED);
        let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
        Some(format!("the command made what git would run or obey outside the sandbox: {names}; review it first"))
    }
}

impl Drop for Before {
    fn drop(&mut self) {
        self.set_aside_the_new();
    }
}

fn read_by_git(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> =
        sandbox.guarded.iter().filter(|path| path.symlink_metadata().is_ok()).cloned().collect();
    let is_own = |entry: &walkdir::DirEntry| {
        !entry.file_type().is_dir() || !sandbox.hidden.iter().any(|hidden| hidden == entry.path())
    };
    let mut entries = WalkDir::new(&sandbox.project).min_depth(1).into_iter().filter_entry(is_own);
    while let Some(entry) = entries.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_name().eq_ignore_ascii_case(".git")) else { continue };
        if entry.file_type().is_dir() {
            entries.skip_current_dir();
        }
        found.push(entry.into_path());
    }
    found
}

fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

/// Where the way to it has become a link, that link is what gets renamed.
fn set_aside(path: &Path) -> io::Result<()> {
    let path = path.ancestors().filter(|part| part.is_symlink()).last().unwrap_or(path);
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else { return Ok(()) };
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    let folder = openat2(AT_FDCWD, folder, how)?;
    let names = (1..).map(|number| match number {
        1 => Path::new(name).with_added_extension(SUFFIX),
        _ => Path::new(name).with_added_extension(format!("{number}.{SUFFIX}")),
    });
    let is_free = |name: &PathBuf| path_of(&folder).join(name).symlink_metadata().is_err();
    Ok(renameat(&folder, name, &folder, &names.into_iter().find(is_free).unwrap_or_default())?)
}
