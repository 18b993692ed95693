//! Three ways to list the machine's processes, from the best to the last resort.

use super::platform;
use crate::system;
use nix::sys::signal::Signal;
use nix::unistd::{Pid, getpgid, getsid};
use std::fs;

/// Trying this many ids takes some tens of milliseconds.
const IDS_AT_A_TIME: i32 = 100_000;

pub struct Process {
    pub pid: Pid,
    pub parent: Option<Pid>,
    pub group: Pid,
    pub session: Pid,
    pub name: String,
    pub is_zombie: bool,
    pub ignores_interrupt: bool,
    /// Only `ps` is asked for it.
    pub age_seconds: Option<u64>,
}

/// None if there is neither `/proc` nor `ps`.
pub fn list() -> Option<Vec<Process>> {
    from_proc().or_else(from_ps)
}

fn from_proc() -> Option<Vec<Process>> {
    let entries = system::has_proc().then(|| fs::read_dir("/proc"))?.ok()?.flatten();
    let folders = entries.filter(|entry| entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_digit));
    let stats = folders.filter_map(|folder| fs::read(folder.path().join("stat")).ok());
    Some(stats.filter_map(|stat| parse_stat(&String::from_utf8_lossy(&stat))).collect())
}

/// See proc_pid_stat(5). The name may itself hold spaces and parentheses.
fn parse_stat(stat: &str) -> Option<Process> {
    let (pid, rest) = stat.split_once(" (")?;
    let (name, rest) = rest.rsplit_once(") ")?;
    let fields: Vec<&str> = rest.split(' ').collect();
    let field = |number: usize| fields.get(number - 3).copied();
    let id = |number| field(number)?.parse().ok().map(Pid::from_raw);
    let ignored_signals: u64 = field(33)?.parse().ok()?;
    Some(Process {
        pid: Pid::from_raw(pid.parse().ok()?),
        parent: id(4),
        group: id(5)?,
        session: id(6)?,
        name: name.to_owned(),
        is_zombie: field(3)? == "Z",
        ignores_interrupt: ignored_signals & (1 << (Signal::SIGINT as u32 - 1)) != 0,
        age_seconds: None,
    })
}

fn from_ps() -> Option<Vec<Process>> {
    let id = |id: u32| Pid::from_raw(id.cast_signed());
    let process = |listed: system::Listed| {
        Some(Process {
            pid: id(listed.pid),
            parent: Some(id(listed.parent)),
            group: id(listed.group),
            // The `ps` of macOS shows none.
            session: getsid(Some(id(listed.pid))).ok()?,
            name: listed.name,
            is_zombie: listed.is_zombie,
            ignores_interrupt: false,
            age_seconds: Some(listed.age_seconds),
        })
    };
    Some(system::processes()?.into_iter().filter_map(process).collect())
}

/// Asks the kernel about each id. It tells no name, and no parent but this process.
pub fn by_trying_ids() -> Vec<Process> {
    let from = |first: i32| (first..(first + IDS_AT_A_TIME).min(platform::HIGHEST_PID + 1)).filter_map(try_id);
    let mut found = Vec::from_iter(from(1).chain(from(Pid::this().as_raw().max(IDS_AT_A_TIME + 1))));
    // Linux may have millions. Those that follow our own are the likeliest, and the rest are tried for a missing child.
    for first in (1..=platform::HIGHEST_PID).step_by(IDS_AT_A_TIME as usize).skip(1) {
        if found.iter().any(|process| process.parent.is_some()) || !platform::has_child(None) {
            break;
        }
        found.extend(from(first));
    }
    found
}

fn try_id(id: i32) -> Option<Process> {
    let pid = Pid::from_raw(id);
    Some(Process {
        pid,
        session: getsid(Some(pid)).ok().filter(|_| platform::is_process(pid))?,
        group: getpgid(Some(pid)).ok()?,
        parent: platform::has_child(Some(pid)).then(Pid::this),
        name: "a process".to_owned(),
        is_zombie: false,
        ignores_interrupt: false,
        age_seconds: None,
    })
}
