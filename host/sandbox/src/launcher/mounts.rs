//! Builds the command's file system on an empty root.
//!
//! The new root is entered first, so that a link at a mount point leads where it would for the command.

use super::{cannot, throwaway, with_namespaces_remedy};
use crate::inside::path_of;
use crate::limits::MEBIBYTE;
use crate::protocol::Plan;
use crate::sys::{self, NO_DEVICES, READ_ONLY, restrict_mounts};
use crate::view::{Mount, View};
use nix::fcntl::{AT_FDCWD, OFlag, OpenHow, ResolveFlag, openat2};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::unistd::pivot_root;
use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, io};
use walkdir::WalkDir;

/// Where the host's files lie until the sandbox is built.
const HOST: &str = "/.host";
const LANDLOCK_WITH_SOCKETS: i64 = 9;
const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];
const DEVICE_LINKS: [(&str, &str); 5] = [
    ("fd", "/proc/self/fd"),
    ("stdin", "/proc/self/fd/0"),
    ("stdout", "/proc/self/fd/1"),
    ("stderr", "/proc/self/fd/2"),
    ("ptmx", "pts/ptmx"),
];

/// Answers the folders that grow with what the command writes.
pub fn build(Plan { mounts, limits, .. }: &Plan) -> io::Result<Vec<File>> {
    let private = on_host(&env::current_dir()?);
    enter_empty_root().and_then(|()| add_proc()).map_err(cannot("mount")).map_err(with_namespaces_remedy)?;
    // A little above the limit, so that a full one is a breach that can be named.
    let tmpfs_size = format!("size={}", limits.disk_bytes().min(limits.memory_bytes()) + MEBIBYTE);
    add_devices(&tmpfs_size).map_err(cannot("mount /dev"))?;
    let no_files = private.join("empty");
    make("tmpfs", &no_files, "mode=755").map_err(cannot("mount"))?;
    let hidden: Vec<&Path> =
        mounts.iter().filter(|(_, mount)| matches!(mount, Mount::Hidden)).map(|(at, _)| at.as_path()).collect();
    // They stay writable until the mount points in them are made.
    let mut empty_folders = vec![Path::new("/"), Path::new("/dev")];
    let (mut places, mut bound) = (vec![File::open("/dev/shm")?], Vec::new());
    for (number, (at, mount)) in mounts.iter().enumerate() {
        let spare = private.join(number.to_string());
        let mut bind_as_it_is = |source: &Path, attributes| {
            bound.push(at.as_path());
            bind(&on_host(source), at, attributes)
        };
        match mount {
            Mount::Hidden if at.is_dir() => {
                empty_folders.push(at);
                make("tmpfs", at, "mode=755")
            }
            Mount::Hidden | Mount::Text(_) | Mount::Frozen | Mount::Pinned if !at.exists() => Ok(()),
            Mount::Hidden => hide_file(at),
            Mount::Text(text) => fs::write(&spare, text).and_then(|()| cover(&spare, at, READ_ONLY | NO_DEVICES)),
            Mount::Frozen => bind_to_itself(at, READ_ONLY),
            Mount::Pinned => bind_to_itself(at, 0),
            Mount::ReadOnly(source) if source.starts_with("/sys") => bind(&on_host(source), at, READ_ONLY | NO_DEVICES),
            Mount::ReadOnly(source) | Mount::Programs(source) => read_only_overlay(&on_host(source), at, &no_files)
                .or_else(|_| bind_as_it_is(source, READ_ONLY | NO_DEVICES)),
            Mount::ReadWrite(source) => {
                bind_as_it_is(source, NO_DEVICES).and_then(|()| File::open(at)).map(|place| places.push(place))
            }
            Mount::Writable(source) | Mount::Shared(source) => bind(&on_host(source), at, NO_DEVICES)
                .and_then(|()| File::open(on_host(source)))
                .map(|place| places.push(place)),
            Mount::Throwaway(source) => throwaway::overlay(&on_host(source), at, &spare, &tmpfs_size)
                .or_else(|_| throwaway::copy(&on_host(source), at, &spare.with_extension("copy"), &hidden))
                .map(|place| places.push(place)),
            Mount::Packages(source) => throwaway::overlay(&on_host(source), at, &spare, &tmpfs_size)
                .map(|place| places.push(place))
                .or_else(|_| bind_as_it_is(source, READ_ONLY | NO_DEVICES)),
            Mount::Link(target) => symlink(target, at),
        }
        .map_err(cannot(format!("mount {}", at.display())))?;
    }
    umount2(HOST, MntFlags::MNT_DETACH)?;
    fs::remove_dir(HOST)?;
    bound.into_iter().try_for_each(|folder| hide_pipes_and_sockets(folder, mounts))?;
    let read_only = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY | inert();
    empty_folders.into_iter().try_for_each(|folder| change(folder, read_only))?;
    Ok(places)
}

/// Unlike a bind mount, an overlay has pipes and sockets of its own, which lead to no program outside. And what
/// covers a file in it stays when the real file is replaced. It needs two layers.
fn read_only_overlay(source: &Path, at: &Path, no_files: &Path) -> io::Result<()> {
    if !source.is_dir() {
        return Err(io::ErrorKind::NotADirectory.into());
    }
    let layers = [File::open(no_files)?, File::open(source)?];
    let [top, bottom] = layers.each_ref().map(path_of);
    make("overlay", at, &format!("lowerdir={}:{},userxattr", top.display(), bottom.display()))?;
    restrict_mounts(at, READ_ONLY)
}

/// Those in one mount, which a program outside may have open.
fn hide_pipes_and_sockets(folder: &Path, mounts: &View) -> io::Result<()> {
    let are_sockets_open = sys::landlock_abi() < LANDLOCK_WITH_SOCKETS;
    let is_in_this_mount = |entry: &walkdir::DirEntry| {
        entry.depth() == 0
            || !entry.file_type().is_dir()
            || matches!(mounts.get(entry.path()), None | Some(Mount::Frozen | Mount::Pinned))
    };
    for entry in WalkDir::new(folder).into_iter().filter_entry(is_in_this_mount).flatten() {
        if entry.file_type().is_fifo() || entry.file_type().is_socket() && are_sockets_open {
            hide_file(entry.path()).or_else(|error| if entry.path().exists() { Err(error) } else { Ok(()) })?;
        }
    }
    Ok(())
}

/// Where devices are barred, opening one is an error, which says more than an empty file.
fn hide_file(at: &Path) -> io::Result<()> {
    cover(Path::new("/dev/null"), at, READ_ONLY | NO_DEVICES)
}

/// By descriptor, as another command in the same project may put a link in its place meanwhile.
fn bind_to_itself(at: &Path, attributes: u64) -> io::Result<()> {
    let how = OpenHow::new().flags(OFlag::O_PATH | OFlag::O_CLOEXEC).resolve(ResolveFlag::RESOLVE_NO_SYMLINKS);
    let found = openat2(AT_FDCWD, at, how)?;
    let itself = path_of(&found);
    mount(Some(&itself), &itself, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)?;
    restrict_mounts(at, attributes)
}

fn enter_empty_root() -> io::Result<()> {
    change(Path::new("/"), MsFlags::MS_REC | MsFlags::MS_PRIVATE)?;
    make("tmpfs", Path::new("root"), "mode=755")?;
    let old_root = PathBuf::from(format!("root{HOST}"));
    fs::create_dir(&old_root)?;
    pivot_root("root", &old_root)?;
    env::set_current_dir("/")
}

/// Read-only, since user 0 may change the kernel's settings even without capabilities.
fn add_proc() -> io::Result<()> {
    fs::create_dir("/proc")?;
    let flags = inert() | MsFlags::MS_NOEXEC | MsFlags::MS_RDONLY;
    Ok(mount(Some("proc"), "/proc", Some("proc"), flags, None::<&str>)?)
}

fn add_devices(tmpfs_size: &str) -> io::Result<()> {
    let dev = Path::new("/dev");
    make("tmpfs", dev, "mode=755")?;
    for device in DEVICES.map(|name| dev.join(name)).iter().filter(|device| on_host(device).exists()) {
        bind(&on_host(device), device, READ_ONLY)?;
    }
    DEVICE_LINKS.iter().try_for_each(|(name, target)| symlink(target, dev.join(name)))?;
    make("tmpfs", &dev.join("shm"), &format!("mode=1777,{tmpfs_size}"))?;
    fs::create_dir("/dev/pts")?;
    Ok(mount(Some("devpts"), "/dev/pts", Some("devpts"), MsFlags::MS_NOSUID, Some("newinstance,ptmxmode=0666"))?)
}

pub fn make(kind: &str, at: &Path, options: &str) -> io::Result<()> {
    fs::create_dir_all(at)?;
    Ok(mount(Some(kind), at, Some(kind), inert(), Some(options))?)
}

pub fn bind(source: &Path, at: &Path, attributes: u64) -> io::Result<()> {
    if source.is_dir() {
        fs::create_dir_all(at)?;
    } else if !at.exists() {
        fs::create_dir_all(at.parent().unwrap_or(at))?;
        fs::write(at, "")?;
    }
    cover(source, at, attributes)
}

fn cover(source: &Path, at: &Path, attributes: u64) -> io::Result<()> {
    mount(Some(source), at, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)?;
    restrict_mounts(at, attributes)
}

fn change(at: &Path, flags: MsFlags) -> io::Result<()> {
    mount(None::<&str>, at, None::<&str>, flags, None::<&str>).map_err(cannot(format!("change {}", at.display())))
}

fn inert() -> MsFlags {
    MsFlags::MS_NOSUID | MsFlags::MS_NODEV
}

fn on_host(path: &Path) -> PathBuf {
    Path::new(HOST).join(path.strip_prefix("/").unwrap_or(path))
}
