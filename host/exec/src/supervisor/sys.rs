//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::{Pid, setsid};
use std::io;
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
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

/// Has `command` inherit this process's standard input under another number, which is returned.
pub fn inherit_stdin(command: &mut Command) -> io::Result<RawFd> {
    let stdin = io::stdin().as_fd().try_clone_to_owned()?;
    let number = stdin.as_raw_fd();
    // SAFETY: `fcntl` is async-signal-safe, and nothing is allocated.
    unsafe { command.pre_exec(move || Ok(fcntl(&stdin, FcntlArg::F_SETFD(FdFlag::empty())).map(drop)?)) };
    Ok(number)
}

/// The supervisor's side of [`inherit_stdin`]. The command does not inherit it under that number.
pub fn take_inherited(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the host has left this descriptor open for us, and names it once.
    unsafe { OwnedFd::from_raw_fd(number) }.try_clone()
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
