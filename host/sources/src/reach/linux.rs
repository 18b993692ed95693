use super::{Fence, Links, Located};
use nix::errno::Errno;
use nix::fcntl::{OFlag, OpenHow, ResolveFlag, open, openat2};
use nix::sys::stat::Mode;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The kernel gives up on a path with `..` if anything is mounted or renamed meanwhile.
const ATTEMPTS: usize = 8;

/// With its real path; None if `below` leads out of the root.
pub(super) fn find(fence: &Fence, below: &Path, links: Links) -> io::Result<Option<(Located, PathBuf)>> {
    if !glassbox_exec::system::has_proc() {
        return super::by_name::find(fence, below, links);
    }
    let flags = OFlag::O_PATH | OFlag::O_CLOEXEC;
    let refused = match links {
        Links::Followed => ResolveFlag::RESOLVE_NO_MAGICLINKS,
        Links::Refused => ResolveFlag::RESOLVE_NO_SYMLINKS,
    };
    let how = OpenHow::new().flags(flags).resolve(ResolveFlag::RESOLVE_BENEATH | refused);
    let find = || match fence.view.get() {
        Some((folder, _)) => openat2(folder, below, how),
        None => openat2(open(&fence.root, flags, Mode::empty())?, below, how),
    };
    let descriptor =
        match std::iter::repeat_with(find).take(ATTEMPTS).find(|found| !matches!(found, Err(Errno::EAGAIN))) {
            None | Some(Err(Errno::EXDEV)) => return Ok(None),
            Some(found) => found?,
        };
    let path = PathBuf::from(format!("/proc/self/fd/{}", descriptor.as_raw_fd()));
    let real = fs::read_link(&path)?;
    // The kernel adds this if the file has just been replaced, and a hidden one would no longer be known by its name.
    let real = real.to_str().and_then(|real| real.strip_suffix(" (deleted)")).map(PathBuf::from).unwrap_or(real);
    Ok(Some((Located { path, _descriptor: Some(descriptor) }, real)))
}
