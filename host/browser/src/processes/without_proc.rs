//! The same questions, put to `ps` and `lsof`.

use super::{LOOKS_PER_PROCESS, is_debuggable};
use crate::launches::Launch;
use glassbox_exec::system::{self, Listed};
use glassbox_sources::{Listener, listener_on};
use nix::sys::signal::kill;
use nix::unistd::Pid;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;
use tokio::task::spawn_blocking;

/// Each scan starts a process.
const SCAN_INTERVAL: Duration = Duration::from_millis(250);
/// Parts of their names. Only these processes' arguments are asked for.
const BROWSERS: [&str; 4] = ["chrom", "edge", "brave", "headless"];

/// Returns where `ps` cannot be run.
pub async fn watch(socket: &Path, found: impl Fn(Launch)) {
    let folder = socket.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
    let mut looks = HashMap::new();
    loop {
        tokio::time::sleep(SCAN_INTERVAL).await;
        let Ok(Some(all)) = spawn_blocking(system::processes).await else { return };
        let is_browser = |process: &&Listed| BROWSERS.iter().any(|name| process.name.to_lowercase().contains(name));
        let count = |pid| (pid, looks.get(&pid).map_or(1, |count: &u8| count.saturating_add(1)));
        looks = all.iter().filter(is_browser).map(|process| count(process.pid)).collect();
        let young = Vec::from_iter(looks.iter().filter(|(_, count)| **count <= LOOKS_PER_PROCESS).map(|(pid, _)| *pid));
        let folder = folder.clone();
        let launches = spawn_blocking(move || browsers_of_run(&all, &young, &folder)).await;
        launches.into_iter().flatten().for_each(&found);
    }
}

fn browsers_of_run(all: &[Listed], candidates: &[u32], socket_folder: &str) -> Vec<Launch> {
    let launch = |(pid, line): (u32, String)| {
        let lineage = system::lineage(all, pid);
        let is_ours = !system::marked(&lineage, "GLASSBOX_RECORDER", socket_folder).is_empty();
        is_ours.then(|| Launch::new(lineage, &line))?
    };
    system::command_lines(candidates).into_iter().filter(|(_, line)| is_debuggable(line)).filter_map(launch).collect()
}

pub async fn lineage(pid: u32) -> Vec<u32> {
    system::lineage(&spawn_blocking(system::processes).await.ok().flatten().unwrap_or_default(), pid)
}

pub fn has_exited(pid: u32) -> bool {
    kill(Pid::from_raw(pid.cast_signed()), None) == Err(nix::Error::ESRCH)
}

pub async fn listens_on(pid: u32, port: u16) -> bool {
    matches!(spawn_blocking(move || listener_on(port)).await, Ok(Listener::Process(lineage)) if lineage[0] == pid)
}
