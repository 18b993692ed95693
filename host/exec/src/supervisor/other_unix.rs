//! macOS and the BSDs: `ps` lists the processes. One that has both left the group and lost its parent is not found.

use super::tree::Process;
use nix::unistd::Pid;
use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub const ADOPTS_ORPHANS: bool = false;

pub fn own_executable() -> io::Result<PathBuf> {
    std::env::current_exe()
}

pub fn become_supervisor() -> Vec<File> {
    Vec::new()
}

pub fn processes() -> Vec<Process> {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-axco", "pid=,ppid=,pgid=,state=,comm="]).stdout(Stdio::piped()).stderr(Stdio::null());
    let Ok(mut ps) = ps.spawn() else { return Vec::new() };
    let listing = ps.stdout.take().and_then(|stdout| io::read_to_string(stdout).ok()).unwrap_or_default();
    // Fails if the tree's reaper was first.
    let _ = ps.wait();
    listing.lines().filter_map(parse_row).filter(|process| process.pid.as_raw() != ps.id().cast_signed()).collect()
}

fn parse_row(row: &str) -> Option<Process> {
    let mut fields = row.split_whitespace();
    let mut next_pid = || fields.next()?.parse().ok().map(Pid::from_raw);
    let (pid, parent, group) = (next_pid()?, next_pid()?, next_pid()?);
    let is_zombie = fields.next()?.starts_with('Z');
    Some(Process {
        pid,
        parent,
        group,
        name: fields.collect::<Vec<_>>().join(" "),
        is_zombie,
        ignores_interrupt: false,
    })
}
