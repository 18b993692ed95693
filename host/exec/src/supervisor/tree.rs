//! A command and every process that descends from it.

use super::members::Members;
use super::sys;
use super::table::Process;
use crate::protocol::Exit;
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use std::collections::BTreeSet;
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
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
/// Where orphans cannot be adopted, how often the sessions of descendants are noted while the command runs.
const NOTING_INTERVAL: Duration = Duration::from_secs(1);

/// Dropping it ends every process in it.
pub struct Tree {
    group: Pid,
    exits: (Sender<Exit>, Receiver<Exit>),
    /// Disconnects when this process has no child left.
    children: Receiver<()>,
    members: Members,
    is_gone: bool,
}

impl Tree {
    pub fn start(mut command: Command, members: Members) -> io::Result<Tree> {
        sys::unblock_signals_in(&mut command);
        let group = Pid::from_raw(command.process_group(0).spawn()?.id().cast_signed());
        let (has_children, children) = mpsc::channel();
        let tree = Tree { group, exits: mpsc::channel(), children, members, is_gone: false };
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

    pub fn wait_for_command(&mut self) -> Exit {
        while !self.members.adopts_orphans {
            match self.exits.1.recv_timeout(NOTING_INTERVAL) {
                Ok(exit) => return exit,
                Err(_) => self.members.note_sessions(),
            }
        }
        self.exits.1.recv().unwrap_or(Exit::Interrupted)
    }

    pub fn was_blind(&self) -> bool {
        self.members.was_blind
    }

    /// Does what Ctrl-C does, and waits for the processes that can hear it.
    pub fn interrupt(&mut self) {
        if !self.members.adopts_orphans {
            self.members.note_sessions();
        }
        let _ = killpg(self.group, Signal::SIGINT);
        let _ = killpg(self.group, Signal::SIGCONT);
        let group = self.group;
        let heard_it = |process: &Process| process.group == group && !process.ignores_interrupt;
        self.wait_while(INTERRUPT_GRACE, |members| members.iter().any(heard_it));
    }

    /// The names of what does not end by itself once the command has.
    pub fn leftovers(&mut self) -> Vec<String> {
        let running = self.wait_while(LINGER, |_| true).into_iter().filter(|process| !process.is_zombie);
        running.map(|process| process.name).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Returns the members that remain when there are none, `keep_waiting` says no, or `limit` has passed.
    fn wait_while(&mut self, limit: Duration, mut keep_waiting: impl FnMut(&[Process]) -> bool) -> Vec<Process> {
        let deadline = Instant::now() + limit;
        while !self.is_gone {
            let is_childless = self.children.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Disconnected);
            let members = if is_childless && self.members.adopts_orphans { Vec::new() } else { self.members.list() };
            if is_childless && members.is_empty() {
                // A listing misses a process that is born during it, to a parent that then exits.
                self.is_gone = self.members.adopts_orphans || self.members.list().is_empty();
            }
            if self.is_gone || !keep_waiting(&members) || Instant::now() >= deadline {
                return members;
            }
            if is_childless {
                thread::sleep(POLL_INTERVAL);
            }
        }
        Vec::new()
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
