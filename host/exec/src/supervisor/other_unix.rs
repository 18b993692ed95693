//! macOS and the BSDs, where an orphan goes to process 1.

use nix::unistd::Pid;
use std::io;
use std::path::PathBuf;

pub const HIGHEST_PID: i32 = 99_999;

pub fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn become_supervisor() -> bool {
    false
}

/// Threads have ids of another kind.
pub fn is_process(_: Pid) -> bool {
    true
}

/// The only child is the command, which is known by its session.
pub fn has_child(_: Option<Pid>) -> bool {
    false
}
