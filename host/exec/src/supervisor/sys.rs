//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::{Pid, setsid};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

/// Leaves the host's session and terminal, and forgets which signals the host was told to ignore: a command inherits
/// that, and under `nohup` or `&` would not hear an interrupt.
pub fn detach() -> io::Result<()> {
    SigSet::from_iter([Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM]).thread_block()?;
    setsid()?;
    // A write to a dead host must not be fatal here; `Command` resets SIGPIPE for the command.
    for inherited in Signal::iterator().filter(|inherited| *inherited != Signal::SIGPIPE) {
        // SAFETY: the default disposition runs no code of ours.
        let _ = unsafe { signal(inherited, SigHandler::SigDfl) };
    }
    Ok(())
}

pub fn unblock_signals_in(command: &mut Command) {
    // SAFETY: `sigemptyset` and `pthread_sigmask` are async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(|| Ok(SigSet::empty().thread_set_mask()?)) };
}

/// Has `command` inherit a descriptor, whose number is returned.
pub fn inherit(command: &mut Command, descriptor: OwnedFd) -> RawFd {
    let number = descriptor.as_raw_fd();
    // SAFETY: `fcntl` is async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(move || Ok(fcntl(&descriptor, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?)) };
    number
}

/// The supervisor's side of [`inherit`]. The command does not inherit it under that number.
pub fn take_inherited(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the host has left this descriptor open for us, and names it once.
    unsafe { OwnedFd::from_raw_fd(number) }.try_clone()
}

/// The path by which this program was started.
#[cfg(target_os = "linux")]
pub fn started_as() -> std::path::PathBuf {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: since Linux 2.6.26 this entry points to a C string, which lasts as long as the process.
    let path = unsafe { std::ffi::CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const libc::c_char) };
    std::ffi::OsStr::from_bytes(path.to_bytes()).into()
}

/// Linux takes a thread's id wherever it takes a process's.
#[cfg(target_os = "linux")]
pub fn is_process(id: Pid) -> bool {
    // SAFETY: it takes only numbers, and signal 0 sends nothing.
    Errno::result(unsafe { libc::syscall(libc::SYS_tgkill, id.as_raw(), id.as_raw(), 0) }) != Err(Errno::ESRCH)
}

/// `None` when no child is left. The wrapper in `nix` loses a child that died of a real-time signal.
pub fn wait_for_any_child() -> Option<(Pid, ExitStatus)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` is a valid place to write to.
        match Errno::result(unsafe { libc::waitpid(-1, &raw mut status, 0) }) {
            Ok(pid) => return Some((Pid::from_raw(pid), ExitStatus::from_raw(status))),
            Err(Errno::EINTR) => {}
            Err(_) => return None,
        }
    }
}
