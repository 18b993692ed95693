//! Decides what a command sees of the file system. What is not named here does not exist for it.

use crate::{Access, Sandbox, environment, toolchains};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use walkdir::WalkDir;

/// A second path of the shared folder, short enough for a socket.
pub const SHARED_ALIAS: &str = "/run/scratch";

const SYSTEM: [&str; 11] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/etc",
    "/nix/store",
    "/sys/devices/system/cpu",
    "/var/cache/fontconfig",
];
const MADE_ANEW: [&str; 3] = ["/tmp", "/dev", "/proc"];
const READABLE_BY_ALL: u32 = 0o004;

/// The paths are the host's, free of links.
#[derive(Debug, Serialize, Deserialize)]
pub enum Mount {
    /// Of what an earlier mount shows there.
    Hidden,
    ReadOnly(PathBuf),
    /// Read-only and, for root, without what only its owner or group may read.
    Programs(PathBuf),
    /// New and empty.
    Writable(PathBuf),
    ReadWrite(PathBuf),
    /// What an earlier mount shows there, read-only.
    Frozen,
    /// What an earlier mount shows there. As a mount point, it cannot be renamed.
    Pinned,
    /// Writable, and the only place where the host's sockets may be used.
    Shared(PathBuf),
    Throwaway(PathBuf),
    /// Read-only where a throwaway would have to be a real copy.
    Packages(PathBuf),
    /// In place of a file that an earlier mount shows.
    Text(String),
    Link(PathBuf),
}

/// The part of a job's scratch folder that the command shares with the host, if the caller has made it.
pub fn shared_folder(scratch: &Path) -> PathBuf {
    scratch.join("shared")
}

/// Whether commands can do without all that is in a folder.
pub fn can_hide(folder: &Path) -> bool {
    !is_provided(folder) && !environment::home().starts_with(folder)
}

/// Whether it is, or holds, a folder that every sandbox has.
pub fn is_provided(folder: &Path) -> bool {
    SYSTEM.iter().chain(&MADE_ANEW).any(|provided| Path::new(provided).starts_with(folder))
}

/// In the order of their paths, so a folder comes before what lies in it.
pub type View = BTreeMap<PathBuf, Mount>;

/// `frozen` are the paths in a read-write project that must stay as they are.
pub fn mounts(sandbox: &Sandbox, frozen: &[PathBuf], scratch: &Path, private: &Path) -> io::Result<View> {
    let mut view = View::new();
    let mut hidden = sandbox.hidden.clone();
    hidden.extend(private_files(Path::new("/etc")));
    show_programs(&mut view, sandbox);
    show_folders(&mut view, sandbox);
    hidden.extend(env::temp_dir().canonicalize().ok().filter(|folder| can_hide(folder)));
    hide(&mut view, hidden);
    for (at, name) in [("/tmp".into(), "tmp"), ("/var/tmp".into(), "var-tmp"), (environment::home(), "home")] {
        fs::create_dir(private.join(name))?;
        view.insert(at, Mount::Writable(private.join(name)));
    }
    if let Ok(shared) = shared_folder(scratch).canonicalize() {
        view.insert(SHARED_ALIAS.into(), Mount::Shared(shared.clone()));
        view.insert(shared_folder(scratch), Mount::Shared(shared));
    }
    show_project(&mut view, sandbox, frozen)?;
    view.insert("/etc/hosts".into(), Mount::Text(sandbox.hosts.hosts_file()));
    view.extend(sandbox.replaced.iter().map(|(at, text)| (at.clone(), Mount::Text(text.clone()))));
    Ok(view)
}

fn show_programs(view: &mut View, sandbox: &Sandbox) {
    for at in SYSTEM.map(PathBuf::from) {
        match (fs::read_link(&at), at.canonicalize()) {
            (Ok(target), _) => view.insert(at, Mount::Link(target)),
            (_, Ok(real)) if at.starts_with("/sys") => view.insert(at, Mount::ReadOnly(real)),
            (_, Ok(real)) => view.insert(at, Mount::Programs(real)),
            _ => None,
        };
    }
    let mut toolchains = toolchains::paths();
    toolchains.sort();
    for at in toolchains {
        let Ok(real) = at.canonicalize() else { continue };
        let is_ours = [&at, &real].iter().any(|path| path.starts_with(&sandbox.project));
        if !is_ours && !is_provided(&real) && !is_hidden(sandbox, &real) {
            let mount = if toolchains::is_package_cache(&at) { Mount::ReadOnly } else { Mount::Programs };
            // The link itself may be shown already, and lead to nothing.
            for at in [real.clone(), at] {
                if !at.ancestors().any(|folder| view.contains_key(folder)) {
                    view.insert(at, mount(real.clone()));
                }
            }
        }
    }
}

fn show_folders(view: &mut View, sandbox: &Sandbox) {
    for folder in &sandbox.folders {
        let is_copied = sandbox.access != Access::ReadOnly && folder.is_dir();
        view.retain(|at, _| !at.starts_with(folder));
        view.insert(folder.clone(), if is_copied { Mount::Packages } else { Mount::ReadOnly }(folder.clone()));
    }
    view.extend(sandbox.git_folders.iter().map(|folder| (folder.clone(), Mount::ReadOnly(folder.clone()))));
}

pub fn is_hidden(sandbox: &Sandbox, path: &Path) -> bool {
    sandbox.hidden.iter().any(|hidden| path.starts_with(hidden))
}

/// At every path where a mount shows them.
fn hide(view: &mut View, hidden: Vec<PathBuf>) {
    for real in hidden {
        let shown_at = |(at, mount): (&PathBuf, &Mount)| match mount {
            Mount::ReadOnly(source) | Mount::Programs(source) | Mount::Packages(source) => {
                Some(at.join(real.strip_prefix(source).ok()?))
            }
            _ => None,
        };
        let places: Vec<PathBuf> = view.iter().filter_map(shown_at).collect();
        view.extend(places.into_iter().map(|at| (at, Mount::Hidden)));
    }
}

/// Such as /etc/shadow and a server's keys, which user 0 owns and so could read without capabilities.
pub fn private_files(folder: &Path) -> Vec<PathBuf> {
    let (mut private, mut entries) = (Vec::new(), WalkDir::new(folder).into_iter());
    while let Some(entry) = entries.next() {
        let Some(entry) = entry.ok().filter(|entry| !entry.path_is_symlink()) else { continue };
        if is_private(entry.path()) {
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
            private.push(entry.into_path());
        }
    }
    private
}

pub fn is_private(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & READABLE_BY_ALL == 0)
}

pub fn can_freeze(sandbox: &Sandbox, path: &Path) -> bool {
    path.to_str().is_some() && path.canonicalize().is_ok_and(|real| real == path) && !is_hidden(sandbox, path)
}

fn show_project(view: &mut View, sandbox: &Sandbox, frozen: &[PathBuf]) -> io::Result<()> {
    let Sandbox { project, access, .. } = sandbox;
    let mount = match access {
        Access::ReadOnly => Mount::ReadOnly,
        Access::Throwaway => Mount::Throwaway,
        Access::ReadWrite => Mount::ReadWrite,
    };
    view.insert(project.clone(), mount(project.clone()));
    let mut within: Vec<&PathBuf> = sandbox.hidden.iter().filter(|path| path.starts_with(project)).collect();
    within.sort();
    within.dedup_by(|inner, outer| inner.starts_with(outer));
    view.extend(within.iter().map(|&hidden| (hidden.clone(), Mount::Hidden)));
    let frozen: Vec<&PathBuf> = frozen.iter().filter(|path| can_freeze(sandbox, path)).collect();
    view.extend(frozen.iter().map(|&at| (at.clone(), Mount::Frozen)));
    if *access == Access::ReadWrite {
        // Else a command could move them, and the next would find them under another name.
        let staying = within.into_iter().chain(frozen.into_iter().filter(|path| sandbox.guarded.contains(path)));
        let above = staying.flat_map(|path| path.ancestors().skip(1).take_while(|folder| folder != project));
        for folder in above.filter(|folder| folder.is_dir()) {
            view.entry(folder.to_owned()).or_insert(Mount::Pinned);
        }
    }
    // Its config and hooks name programs, which git would run unconfined at the next sync.
    let git = project.join(".git");
    match git.symlink_metadata() {
        Ok(_) if is_hidden(sandbox, &git) => {}
        Ok(found) if !found.is_symlink() => drop(view.insert(git.clone(), Mount::ReadOnly(git))),
        Ok(_) if *access == Access::ReadWrite => {
            let why = format!("{} is a link, which a command could redirect; make it a folder", git.display());
            return Err(io::Error::other(why));
        }
        _ => {}
    }
    Ok(())
}
