//! What only Linux offers a supervisor.

use nix::sys::prctl;
use nix::sys::wait::{Id, WaitPidFlag, waitid};
use nix::unistd::Pid;
use std::io;
use std::path::PathBuf;

pub use super::sys::is_process;

pub const HIGHEST_PID: i32 = 1 << 22;

pub fn own_executable() -> io::Result<PathBuf> {
    // This link still leads to the running program after its file was replaced or deleted.
    if crate::system::has_proc() { Ok("/proc/self/exe".into()) } else { std::path::absolute(super::sys::started_as()) }
}

/// Says whether orphans now come to this process. An emulator may refuse that.
pub fn become_supervisor() -> bool {
    // Without "glassbox" in it, so that killing glassbox by name spares the process that cleans up after it.
    let _ = prctl::set_name(c"run-supervisor");
    prctl::set_child_subreaper(true).is_ok()
}

/// This one, or any.
pub fn has_child(pid: Option<Pid>) -> bool {
    let only_ask = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
    waitid(pid.map_or(Id::All, Id::Pid), only_ask) != Err(nix::Error::ECHILD)
}
