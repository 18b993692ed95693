//! Linux: orphans come to the supervisor, and `/proc` lists them.

use super::tree::Process;
use nix::sys::prctl;
use nix::sys::signal::Signal;
use nix::unistd::Pid;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

pub const ADOPTS_ORPHANS: bool = true;

/// This link still leads to the running program after its file was replaced or deleted.
pub fn own_executable() -> io::Result<PathBuf> {
    let link = PathBuf::from("/proc/self/exe");
    link.symlink_metadata().map_err(|error| io::Error::other(format!("{}: {error}; mount /proc", link.display())))?;
    Ok(link)
}

/// Returns readers of the command's output pipes. While they are open, a command whose host was killed can print
/// during its shutdown without dying of SIGPIPE.
pub fn become_supervisor() -> Vec<File> {
    let _ = prctl::set_child_subreaper(true);
    // Without "glassbox" in it, so that killing glassbox by name spares the process that cleans up after it.
    let _ = prctl::set_name(c"run-supervisor");
    ["/proc/self/fd/1", "/proc/self/fd/2"].into_iter().flat_map(File::open).collect()
}

pub fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit))
        .filter_map(|entry| parse_stat(&String::from_utf8_lossy(&fs::read(entry.path().join("stat")).ok()?)))
        .collect()
}

/// See proc_pid_stat(5). The name may itself hold spaces and parentheses.
fn parse_stat(stat: &str) -> Option<Process> {
    let (pid, rest) = stat.split_once(" (")?;
    let (name, rest) = rest.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    let field = |number: usize| fields.get(number - 3).copied();
    let ignored_signals: u64 = field(33)?.parse().ok()?;
    Some(Process {
        pid: Pid::from_raw(pid.parse().ok()?),
        parent: Pid::from_raw(field(4)?.parse().ok()?),
        group: Pid::from_raw(field(5)?.parse().ok()?),
        name: name.to_owned(),
        is_zombie: field(3)? == "Z",
        ignores_interrupt: ignored_signals & (1 << (Signal::SIGINT as u32 - 1)) != 0,
    })
}
