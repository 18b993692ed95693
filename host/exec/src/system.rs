//! Asks the system's own tools about its processes, where there is no `/proc` to read, as on macOS.
//!
//! Only options that the tools of both macOS and Linux have are used, so that Linux can test this code.

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use std::collections::HashMap;
use std::io::Read;
use std::os::fd::AsFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// Tried before `PATH`, which often lacks the last.
const TOOL_FOLDERS: [&str; 3] = ["/bin", "/usr/bin", "/usr/sbin"];
/// `lsof` hangs on a network file system whose server is gone.
const TIME_LIMIT: Duration = Duration::from_secs(10);
const POLL_MS: u8 = 5;
const MAX_ANCESTORS: usize = 64;
const WITH_VARIABLES: &str = if cfg!(target_os = "macos") { "-E" } else { "e" };

pub fn has_proc() -> bool {
    static HAS_PROC: LazyLock<bool> = LazyLock::new(|| Path::new("/proc/self/stat").exists());
    *HAS_PROC
}

/// A row of `ps`.
#[derive(Debug, PartialEq)]
pub struct Listed {
    pub pid: u32,
    pub parent: u32,
    pub group: u32,
    pub is_zombie: bool,
    pub age_seconds: u64,
    pub name: String,
}

/// None where `ps` is missing or forbidden, as in macOS's sandbox.
pub fn processes() -> Option<Vec<Listed>> {
    let columns = ["pid=", "ppid=", "pgid=", "stat=", "etime=", "ucomm="].into_iter().flat_map(|name| ["-o", name]);
    let (ps, rows) = ask("ps", &Vec::from_iter(["-A", "-ww"].into_iter().chain(columns)), || true)?;
    let listed = Vec::from_iter(rows.lines().filter_map(parse_row).filter(|process| process.pid != ps));
    listed.iter().any(|process| process.pid == std::process::id()).then_some(listed)
}

/// A process and its ancestors, nearest first.
pub fn lineage(processes: &[Listed], pid: u32) -> Vec<u32> {
    let parent = |pid: &u32| Some(processes.iter().find(|process| process.pid == *pid)?.parent).filter(|&id| id > 1);
    std::iter::successors(Some(pid), parent).take(MAX_ANCESTORS).collect()
}

/// The arguments of each, joined by spaces.
pub fn command_lines(pids: &[u32]) -> HashMap<u32, String> {
    lines(pids, &[])
}

/// Those that began with `variable` set to a path in the folder of this name, which must be unique and ASCII.
/// macOS hides the variables of its own programs, such as `/bin/sh`.
pub fn marked(pids: &[u32], variable: &str, folder_name: &str) -> Vec<u32> {
    let is_marked = |line: &str| has_mark(line, variable, folder_name);
    lines(pids, &[WITH_VARIABLES]).into_iter().filter(|(_, line)| is_marked(line)).map(|(pid, _)| pid).collect()
}

/// `ps` marks no end of a value, and escapes what is not ASCII.
fn has_mark(line: &str, variable: &str, folder_name: &str) -> bool {
    let start = format!(" {variable}=");
    let mut values = line.split(&start).skip(1).filter_map(|rest| rest.split('=').next());
    values.any(|value| value.split(['/', ' ']).any(|part| part == folder_name))
}

fn lines(pids: &[u32], options: &[&str]) -> HashMap<u32, String> {
    if pids.is_empty() {
        return HashMap::new();
    }
    let pids = Vec::from_iter(pids.iter().map(u32::to_string)).join(",");
    let args = [options, &["-ww", "-o", "pid=", "-o", "args=", "-p", &pids]].concat();
    let (_, rows) = ask("ps", &args, || true).unwrap_or_default();
    let rows = rows.lines().filter_map(|row| row.trim_start().split_once(' '));
    rows.filter_map(|(pid, line)| Some((pid.parse().ok()?, line.to_owned()))).collect()
}

/// The id under which a tool ran, and what it printed. `is_wanted` is asked every few milliseconds meanwhile.
pub fn ask(tool: &str, args: &[&str], mut is_wanted: impl FnMut() -> bool) -> Option<(u32, String)> {
    let found = TOOL_FOLDERS.iter().map(|folder| Path::new(folder).join(tool)).find(|path| path.exists());
    let mut command = Command::new(found.unwrap_or_else(|| tool.into()));
    command.args(args).env("LC_ALL", "C").stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().ok()?;
    let (mut output, began) = (child.stdout.take()?, Instant::now());
    let (mut printed, mut chunk) = (Vec::new(), [0; 16 << 10]);
    while began.elapsed() < TIME_LIMIT && is_wanted() {
        match poll(&mut [PollFd::new(output.as_fd(), PollFlags::POLLIN)], POLL_MS) {
            Ok(0) | Err(Errno::EINTR) => {}
            Ok(_) => match output.read(&mut chunk) {
                Ok(0) => {
                    // Fails if a supervisor's reaper was first.
                    let _ = child.wait();
                    return Some((child.id(), String::from_utf8_lossy(&printed).into_owned()));
                }
                Ok(length) => printed.extend(&chunk[..length]),
                Err(_) => break,
            },
            Err(_) => break,
        }
    }
    let _ = child.kill();
    // One that is stuck in the kernel dies late.
    let _ = std::thread::Builder::new().spawn(move || child.wait());
    None
}

fn parse_row(row: &str) -> Option<Listed> {
    let mut fields = row.split_whitespace();
    let mut next_id = || fields.next()?.parse().ok();
    let (pid, parent, group) = (next_id()?, next_id()?, next_id()?);
    let is_zombie = fields.next()?.starts_with('Z');
    // [[days-]hours:]minutes:seconds
    let parts = fields.next()?.rsplit([':', '-']).zip([1, 60, 3600, 86_400]);
    let age_seconds = parts.map(|(part, unit)| part.parse::<u64>().ok()?.checked_mul(unit)).sum::<Option<u64>>()?;
    Some(Listed { pid, parent, group, is_zombie, age_seconds, name: Vec::from_iter(fields).join(" ") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_may_have_days_and_a_name_of_several_words() {
        let name = "Google Chrome".to_owned();
        let expected = Listed { pid: 812, parent: 1, group: 810, is_zombie: false, age_seconds: 183_845, name };
        assert_eq!(parse_row("  812     1   810 Ss+  02-03:04:05 Google Chrome   "), Some(expected));
        assert!(parse_row("9 8 8 Z+ 00:07 sh").is_some_and(|row| row.is_zombie && row.age_seconds == 7));
    }

    #[test]
    fn only_the_variable_is_a_mark() {
        let is_marked = |line| has_mark(line, "RUN", "run-a1");
        assert!(is_marked("node a.js A=1 RUN=/my temp/run-a1 B=2") && is_marked("node RUN=/tmp/run-a1/socket"));
        assert!(!is_marked("tail /tmp/run-a1/log") && !is_marked("node RUN=/tmp/run-a12"));
        assert!(!is_marked("node RUN=/tmp/other PWD=/tmp/run-a1") && !is_marked("node RERUN=/tmp/run-a1"));
    }
}
