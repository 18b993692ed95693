//! What `/proc` tells of processes and their sockets.

use super::Listener;
use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

const MAX_ANCESTORS: usize = 64;

pub fn listener_on(port: u16) -> Listener {
    let mut sockets = listening_sockets();
    sockets.retain(|_, own| *own == port);
    match processes().find(|&pid| sockets_of(pid).any(|inode| sockets.contains_key(&inode))) {
        Some(pid) => Listener::Process(std::iter::successors(Some(pid), parent).take(MAX_ANCESTORS).collect()),
        None if sockets.is_empty() && fs::exists("/proc/net/tcp").unwrap_or(false) => Listener::Nobody,
        None => Listener::Unknown,
    }
}

pub fn processes() -> impl Iterator<Item = u32> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub fn path(pid: u32, entry: &str) -> PathBuf {
    format!("/proc/{pid}/{entry}").into()
}

/// The port of each, by its inode.
pub fn listening_sockets() -> HashMap<u64, u16> {
    const LISTENING: &str = "0A";
    #[cfg(target_os = "linux")]
    if let Some(sockets) = super::sock_diag::listening_sockets() {
        return sockets;
    }
    let socket = |row: String| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, local, _, LISTENING, _, _, _, _, _, inode, ..] => {
            Some((inode.parse().ok()?, u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?))
        }
        _ => None,
    };
    // They come before the connections, of which there may be very many.
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(fs::File::open);
    tables.flat_map(|table| BufReader::new(table).lines().map_while(Result::ok).skip(1).map_while(socket)).collect()
}

/// Their inodes.
pub fn sockets_of(pid: u32) -> impl Iterator<Item = u64> {
    let targets =
        fs::read_dir(path(pid, "fd")).into_iter().flatten().filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    targets.filter_map(|target| target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse().ok())
}

/// The name in `stat`, which comes before the parent, may hold anything.
fn parent(pid: &u32) -> Option<u32> {
    let status = fs::read_to_string(path(*pid, "stat")).ok()?;
    status.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok().filter(|&parent| parent > 1)
}
