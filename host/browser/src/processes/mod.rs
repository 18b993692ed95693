//! Reads `/proc` to find the browsers that no hook announces, such as chromedriver's, and whose they are.
//!
//! Invariant (only the run's): a browser counts only if it or an ancestor has this recorder in its environment,
//! or it is in the run's sandbox.

mod without_proc;

use crate::launches::Launch;
use crate::machine::Machine;
use crate::recorder::RecorderState;
use glassbox_exec::system::has_proc;
use std::collections::HashMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A browser needs several times as long to reach its first request.
const SCAN_INTERVAL: Duration = Duration::from_millis(80);
/// A process that has just been forked still shows its parent's command line.
const LOOKS_PER_PROCESS: u8 = 3;
const MAX_ANCESTORS: usize = 64;

pub async fn watch(shared: Arc<RecorderState>, socket: PathBuf, found: impl Fn(Launch)) {
    if !has_proc() {
        return without_proc::watch(&socket, found).await;
    }
    let marker = [b"GLASSBOX_RECORDER=", socket.as_os_str().as_bytes()].concat();
    let mut looks = HashMap::new();
    loop {
        tokio::time::sleep(SCAN_INTERVAL).await;
        let Ok(entries) = fs::read_dir(shared.machine.processes()) else { return };
        let pids = entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse::<u32>().ok());
        looks = pids.map(|pid| (pid, looks.get(&pid).map_or(1, |count: &u8| count.saturating_add(1)))).collect();
        let young = looks.iter().filter(|(_, count)| **count <= LOOKS_PER_PROCESS);
        young.filter_map(|(&pid, _)| browser_of_run(&shared.machine, pid, &marker)).for_each(&found);
    }
}

fn browser_of_run(machine: &Machine, pid: u32, marker: &[u8]) -> Option<Launch> {
    let command_line = String::from_utf8(fs::read(machine.process(pid).join("cmdline")).ok()?).ok()?;
    if !is_debuggable(&command_line) {
        return None;
    }
    let lineage = read_lineage(machine, pid);
    // Chromium overwrites its own environment with its title.
    let is_marked = |pid: &u32| {
        fs::read(machine.process(*pid).join("environ"))
            .is_ok_and(|all| all.split(|&byte| byte == 0).any(|entry| entry == marker))
    };
    (machine.is_enclosed() || lineage.iter().any(is_marked)).then(|| Launch::new(lineage, &command_line))?
}

/// A browser's helpers have a type.
fn is_debuggable(command_line: &str) -> bool {
    command_line.contains("--remote-debugging-port=") && !command_line.contains("--type=")
}

/// A process and its ancestors, nearest first.
pub async fn lineage(machine: &Machine, pid: u32) -> Vec<u32> {
    if has_proc() { read_lineage(machine, pid) } else { without_proc::lineage(pid).await }
}

fn read_lineage(machine: &Machine, pid: u32) -> Vec<u32> {
    let parent = |pid: &u32| status(machine, *pid)?.split(' ').nth(1)?.parse().ok().filter(|&parent| parent > 1);
    std::iter::successors(Some(pid), parent).take(MAX_ANCESTORS).collect()
}

/// The fields of `stat` after the name, which may hold anything.
fn status(machine: &Machine, pid: u32) -> Option<String> {
    Some(fs::read_to_string(machine.process(pid).join("stat")).ok()?.rsplit_once(") ")?.1.to_owned())
}

pub fn has_exited(machine: &Machine, pid: u32) -> bool {
    if !has_proc() {
        return without_proc::has_exited(pid);
    }
    status(machine, pid).is_none_or(|fields| fields.starts_with('Z'))
}

/// Whether it is this process that listens on a TCP port, and not another that took it first.
pub async fn listens_on(machine: &Machine, pid: u32, port: u16) -> bool {
    const LISTENING: &str = "0A";
    if !has_proc() {
        return without_proc::listens_on(pid, port).await;
    }
    let table = fs::read_to_string(machine.process(pid).join("net/tcp")).unwrap_or_default();
    let socket = table.lines().find_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..] if local.ends_with(&format!(":{port:04X}")) => {
            Some(PathBuf::from(format!("socket:[{inode}]")))
        }
        _ => None,
    });
    let descriptors = fs::read_dir(machine.process(pid).join("fd")).into_iter().flatten().flatten();
    socket.is_some() && descriptors.into_iter().any(|descriptor| fs::read_link(descriptor.path()).ok() == socket)
}
