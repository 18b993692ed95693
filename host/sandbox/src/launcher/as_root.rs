//! Keeps root's private files from a command that runs as root, and so owns them even without capabilities.
//!
//! The folders of programs are shown with owners that match nobody, so only the rights of "others" apply. Where the
//! kernel refuses that, as in a container, the private files are searched for and hidden.

use crate::sys;
use crate::view::{Mount, is_private, private_files};
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::geteuid;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

/// A map must name somebody.
const ONLY_NOBODY: &str = "65534 65534 1";

/// Before the launcher has a user namespace, in which it would lack the right.
pub fn keep_private_files(mounts: &mut BTreeMap<PathBuf, Mount>) -> io::Result<()> {
    if !geteuid().is_root() {
        return Ok(());
    }
    let (private, strangers) = (std::env::current_dir()?, own_mounts().and_then(|()| namespace_of_nobody()).ok());
    let needed: Vec<PathBuf> =
        mounts.iter().filter(|(_, mount)| !matches!(mount, Mount::Hidden)).map(|(at, _)| at.clone()).collect();
    let mut hidden = Vec::new();
    for (number, (at, mount)) in mounts.iter_mut().enumerate() {
        let Mount::Programs(source) = mount else { continue };
        // Modes say nothing in a toolchain that was installed under a strict umask.
        if !source.is_dir() || is_private(source) {
            continue;
        }
        let is_way_barred = |inner: &Path| inner.ancestors().skip(1).any(|folder| is_private(&source.join(folder)));
        let bars_a_mount = needed.iter().filter_map(|path| path.strip_prefix(at).ok()).any(is_way_barred);
        let view = private.join(format!("public-{number}"));
        fs::create_dir(&view)?;
        match &strangers {
            Some(strangers) if !bars_a_mount && sys::mount_with_owners(source, &view, strangers).is_ok() => {
                *source = view
            }
            _ => hidden.extend(
                private_files(source).iter().flat_map(|file| file.strip_prefix(&*source)).map(|file| at.join(file)),
            ),
        }
    }
    for at in hidden {
        mounts.entry(at).or_insert(Mount::Hidden);
    }
    Ok(())
}

/// So that the machine sees none of those that follow.
fn own_mounts() -> io::Result<()> {
    unshare(CloneFlags::CLONE_NEWNS)?;
    Ok(mount(None::<&str>, "/", None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)?)
}

/// A user namespace needs a process to be made, and then lasts as long as the answer.
fn namespace_of_nobody() -> io::Result<File> {
    let (mut ours, mut theirs) = UnixStream::pair()?;
    let Some(child) = sys::fork_launcher()? else {
        drop(ours);
        if unshare(CloneFlags::CLONE_NEWUSER).is_ok() && theirs.write_all(&[0]).is_ok() {
            let _ = theirs.read(&mut [0]);
        }
        std::process::exit(0)
    };
    drop(theirs);
    let namespace = ours.read_exact(&mut [0]).and_then(|()| {
        fs::write(format!("/proc/{child}/uid_map"), ONLY_NOBODY)?;
        fs::write(format!("/proc/{child}/gid_map"), ONLY_NOBODY)?;
        File::open(format!("/proc/{child}/ns/user"))
    });
    drop(ours);
    sys::wait_for_any_child();
    namespace
}
