//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::{ForkResult, Pid, fork};
use std::ffi::CString;
use std::fs::File;
use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

pub const READ_ONLY: u64 = libc::MOUNT_ATTR_RDONLY;
pub const NO_DEVICES: u64 = libc::MOUNT_ATTR_NODEV;

/// One byte, which is 0 at the end of the stream, and the descriptor that came with it.
pub fn receive(socket: &UnixStream) -> io::Result<(u8, Option<OwnedFd>)> {
    let (mut byte, mut space) = ([0], nix::cmsg_space!(RawFd));
    let mut buffers = [IoSliceMut::new(&mut byte)];
    let descriptor = loop {
        match recvmsg::<()>(socket.as_raw_fd(), &mut buffers, Some(&mut space), MsgFlags::MSG_CMSG_CLOEXEC) {
            Err(Errno::EINTR) => {}
            message => {
                break message?.cmsgs()?.find_map(|part| match part {
                    ControlMessageOwned::ScmRights(descriptors) => descriptors.first().copied(),
                    _ => None,
                });
            }
        }
    };
    // SAFETY: the kernel has just made this descriptor, and nothing else knows of it.
    Ok((byte[0], descriptor.map(|descriptor| unsafe { OwnedFd::from_raw_fd(descriptor) })))
}

/// The child's id; None in the child. Only for the launcher, before it has a second thread.
pub fn fork_launcher() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, no lock can be held at the fork.
    match unsafe { fork() }? {
        ForkResult::Parent { child } => Ok(Some(child)),
        ForkResult::Child => Ok(None),
    }
}

/// Shows `source` at `at`, read-only, with its owners mapped as in a user namespace.
pub fn mount_with_owners(source: &Path, at: &Path, namespace: &File) -> io::Result<()> {
    const OPEN_TREE_CLONE: i32 = 1;
    const MOVE_MOUNT_F_EMPTY_PATH: i32 = 4;
    let (source, at) = (CString::new(source.as_os_str().as_bytes())?, CString::new(at.as_os_str().as_bytes())?);
    let (attr_set, userns_fd) = (libc::MOUNT_ATTR_IDMAP | READ_ONLY, namespace.as_raw_fd() as u64);
    let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd };
    let (here, itself, size) = (libc::AT_FDCWD, c"".as_ptr(), size_of_val(&change));
    // SAFETY: all pointers are valid during the calls, and nothing else knows of the descriptor that the first makes.
    unsafe {
        let flags = OPEN_TREE_CLONE | libc::O_CLOEXEC | libc::AT_RECURSIVE;
        let tree = Errno::result(libc::syscall(libc::SYS_open_tree, here, source.as_ptr(), flags))? as RawFd;
        let _closed = OwnedFd::from_raw_fd(tree);
        let flags = libc::AT_EMPTY_PATH | libc::AT_RECURSIVE;
        Errno::result(libc::syscall(libc::SYS_mount_setattr, tree, itself, flags, &raw const change, size))?;
        Errno::result(libc::syscall(libc::SYS_move_mount, tree, itself, here, at.as_ptr(), MOVE_MOUNT_F_EMPTY_PATH))?;
    }
    Ok(())
}

/// Negative where the kernel has no Landlock.
pub fn landlock_abi() -> i64 {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag it reads no memory.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0_usize, ASK_FOR_VERSION) }
}

pub fn lower_priority(steps: i32) {
    // SAFETY: it takes only a number.
    unsafe { libc::nice(steps) };
}

/// Also for the mounts below `path`, and always without set-user-id programs.
pub fn restrict_mounts(path: &Path, attributes: u64) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    let attr_set = attributes | libc::MOUNT_ATTR_NOSUID;
    let change = libc::mount_attr { attr_set, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let (flags, size) = (libc::AT_RECURSIVE, size_of_val(&change));
    // SAFETY: both pointers are valid during the call.
    Errno::result(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &raw const change, size)
    })?;
    Ok(())
}

pub fn raise_loopback() -> io::Result<()> {
    configure("lo", libc::SIOCSIFFLAGS, |request| request.ifr_ifru.ifru_flags = libc::IFF_UP as i16)
}

pub fn add_address(label: &str, address: Ipv4Addr) -> io::Result<()> {
    let mut sa_data = [0; 14];
    // After the port.
    sa_data[2..6].copy_from_slice(&address.octets().map(|byte| byte as libc::c_char));
    let address = libc::sockaddr { sa_family: libc::AF_INET as libc::sa_family_t, sa_data };
    configure(label, libc::SIOCSIFADDR, |request| request.ifr_ifru.ifru_addr = address)
}

fn configure(interface: &str, operation: libc::c_ulong, fill: impl FnOnce(&mut libc::ifreq)) -> io::Result<()> {
    let socket = UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?;
    // SAFETY: all zeroes are a valid request.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name.iter_mut().zip(interface.bytes()).for_each(|(place, byte)| *place = byte as libc::c_char);
    fill(&mut request);
    // SAFETY: these operations read one `ifreq`.
    Errno::result(unsafe { libc::ioctl(socket.as_raw_fd(), operation as _, &raw const request) })?;
    Ok(())
}

/// The bounding set goes too, or user 0 would get them all back with its next program.
pub fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    for capability in 0.. {
        // SAFETY: it takes only numbers.
        match Errno::result(unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability as libc::c_ulong) }) {
            Err(Errno::EINVAL) if capability > 0 => break,
            result => drop(result?),
        }
    }
    let (mut header, sets) = ([VERSION_3, 0], [0_u32; 6]);
    // SAFETY: the arrays have the layout of a header, and of two triples of sets.
    Errno::result(unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), sets.as_ptr()) })?;
    Ok(())
}

/// glassbox may have been started with open files of its parent's, which the command must not get.
pub fn keep_descriptors_from_programs() -> io::Result<()> {
    // SAFETY: it only sets a flag on each descriptor.
    Errno::result(unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) })?;
    Ok(())
}

/// The supervisor interrupts the whole group, and means only the command.
pub fn ignore_interrupts() {
    // SAFETY: ignoring runs no code of ours.
    let _ = unsafe { signal(Signal::SIGINT, SigHandler::SigIgn) };
}

pub fn restore_interrupts_in(command: &mut Command) {
    // SAFETY: `signal` is async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(|| Ok(signal(Signal::SIGINT, SigHandler::SigDfl).map(drop)?)) };
}

/// A child's id and raw status; `None` when no child is left.
pub fn wait_for_any_child() -> Option<(u32, i32)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place to write to.
        match Errno::result(unsafe { libc::waitpid(-1, &raw mut status, 0) }) {
            Ok(pid) => return Some((pid.cast_unsigned(), status)),
            Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
    }
}

pub fn exit_by_signal(number: i32) -> ! {
    // SAFETY: the default disposition runs no code of ours.
    unsafe {
        libc::signal(number, libc::SIG_DFL);
        libc::raise(number);
    }
    std::process::exit(128 + number)
}
