//! The system calls that have no safe wrapper.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::libc;
use nix::sys::signal::{SigHandler, SigSet, Signal, signal};
use nix::unistd::{Pid, setsid};
use std::io;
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
