//! A command and every process that descends from it.

use super::{platform, sys};
use crate::protocol::Exit;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

/// For helpers that end by themselves just after the command, such as a `tee` that it wrote to.
const LINGER: Duration = Duration::from_millis(150);
/// After SIGINT, for a test runner to write its report and close its browsers.
const INTERRUPT_GRACE: Duration = Duration::from_secs(3);
const TERMINATE_GRACE: Duration = Duration::from_secs(1);
/// What survives SIGKILL this long belongs to another user or is stuck in the kernel.
const KILL_PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Process {
    pub pid: Pid,
    pub parent: Pid,
    pub group: Pid,
    pub name: String,
    pub is_zombie: bool,
    pub ignores_interrupt: bool,
}

/// Dropping it ends every process in it.
pub struct Tree {
    group: Pid,
    exits: (Sender<Exit>, Receiver<Exit>),
    /// Disconnects when this process has no child left.
    children: Receiver<()>,
}

impl Tree {
    pub fn start(mut command: Command) -> io::Result<Tree> {
        sys::unblock_signals_in(&mut command);
        let group = Pid::from_raw(command.process_group(0).spawn()?.id().cast_signed());
        let (has_children, children) = mpsc::channel();
        let tree = Tree { group, exits: mpsc::channel(), children };
        let exits = tree.exits.0.clone();
        thread::Builder::new().spawn(move || {
            while let Some((pid, status)) = sys::wait_for_any_child() {
                if pid == group {
                    let _ = exits.send(status.signal().map_or(Exit::Code(status.code().unwrap_or(1)), Exit::Signal));
                }
            }
            drop(has_children);
        })?;
        Ok(tree)
    }

    pub fn group(&self) -> Pid {
        self.group
    }

    /// A call that makes [`Tree::wait_for_command`] return.
    pub fn interrupter(&self) -> impl FnOnce() + use<> {
        let exits = self.exits.0.clone();
        move || {
            let _ = exits.send(Exit::Interrupted);
        }
    }

    pub fn wait_for_command(&self) -> Exit {
        self.exits.1.recv().unwrap_or(Exit::Interrupted)
    }

    /// Does what Ctrl-C does, and waits for the processes that can hear it.
    pub fn interrupt(&self) {
        let _ = killpg(self.group, Signal::SIGINT);
        let _ = killpg(self.group, Signal::SIGCONT);
        let heard_it = |process: &Process| process.group == self.group && !process.ignores_interrupt;
        self.wait_while(INTERRUPT_GRACE, |members| members.iter().any(heard_it));
    }

    /// The names of what does not end by itself once the command has.
    pub fn leftovers(&self) -> Vec<String> {
        let running = self.wait_while(LINGER, |_| true).into_iter().filter(|process| !process.is_zombie);
        running.map(|process| process.name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Returns the members that remain when there are none, `keep_waiting` says no, or `limit` has passed.
    fn wait_while(&self, limit: Duration, mut keep_waiting: impl FnMut(&[Process]) -> bool) -> Vec<Process> {
        let deadline = Instant::now() + limit;
        loop {
            if self.children.recv_timeout(POLL_INTERVAL) == Err(mpsc::RecvTimeoutError::Disconnected) {
                if platform::ADOPTS_ORPHANS || killpg(self.group, None).is_err() {
                    return Vec::new();
                }
                thread::sleep(POLL_INTERVAL);
            }
            let members = self.members();
            if !keep_waiting(&members) || Instant::now() >= deadline {
                return members;
            }
        }
    }

    fn members(&self) -> Vec<Process> {
        let mut members = Vec::new();
        let mut by_parent: HashMap<Pid, Vec<Process>> = HashMap::new();
        for process in platform::processes() {
            if process.parent == Pid::this() || process.group == self.group {
                members.push(process);
            } else {
                by_parent.entry(process.parent).or_default().push(process);
            }
        }
        let mut visited = 0;
        while let Some(pid) = members.get(visited).map(|member| member.pid) {
            members.extend(by_parent.remove(&pid).unwrap_or_default());
            visited += 1;
        }
        members
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Once each: many servers take a second SIGTERM as an order to skip their shutdown.
        let mut asked = BTreeSet::new();
        self.wait_while(TERMINATE_GRACE, |members| {
            for member in members.iter().filter(|member| asked.insert(member.pid)) {
                let _ = kill(member.pid, Signal::SIGTERM);
                let _ = kill(member.pid, Signal::SIGCONT);
            }
            true
        });
        self.wait_while(KILL_PATIENCE, |members| {
            // A signal to a group also reaches the children that were forked since the listing.
            for member in members {
                if member.group != nix::unistd::getpgrp() {
                    let _ = killpg(member.group, Signal::SIGKILL);
                }
                let _ = kill(member.pid, Signal::SIGKILL);
            }
            true
        });
    }
}
