//! Tells the command's processes from the machine's others.
//!
//! Where orphans come to the supervisor, they are its descendants. Elsewhere a daemon is known by a session in which a
//! descendant was seen earlier, or by the run's variable in its environment.
//!
//! Invariant (no bystander): a session is entered only by birth, so all its processes descend from the one that made it.
//! The variable counts only in a session that holds nothing older than the run.

use super::table::{self, Process};
use crate::{RUN_VARIABLE, system};
use nix::unistd::Pid;
use std::collections::HashSet;

pub struct Members {
    pub adopts_orphans: bool,
    /// Whether a daemon could not even be looked for.
    pub was_blind: bool,
    /// That of the scratch folder.
    folder_name: String,
    sessions: HashSet<Pid>,
}

impl Members {
    /// This process must lead its session.
    pub fn new(adopts_orphans: bool, folder_name: String) -> Members {
        Members { adopts_orphans, was_blind: false, folder_name, sessions: HashSet::from([Pid::this()]) }
    }

    /// Notes the sessions that descendants have made, while their parents still show whose they are.
    pub fn note_sessions(&mut self) {
        if let Some(mut all) = table::list() {
            self.take_from(&mut all);
        }
    }

    pub fn list(&mut self) -> Vec<Process> {
        let listed = table::list();
        self.was_blind = listed.is_none() && !self.adopts_orphans;
        let mut others = listed.unwrap_or_else(table::by_trying_ids);
        let mut members = self.take_from(&mut others);
        if !self.adopts_orphans {
            let marked = self.marked_sessions(&others);
            others.extend(members);
            self.sessions.extend(marked);
            members = self.take_from(&mut others);
            // Another process has to reap them.
            members.retain(|member| !member.is_zombie);
        }
        members
    }

    /// Moves the members out of `all`.
    fn take_from(&mut self, all: &mut Vec<Process>) -> Vec<Process> {
        let this = Pid::this();
        let (mut members, mut parents) = (Vec::new(), HashSet::from([this]));
        loop {
            let is_member = |process: &mut Process| {
                let has_known_parent = process.parent.is_some_and(|parent| parents.contains(&parent));
                process.pid != this && (has_known_parent || self.sessions.contains(&process.session))
            };
            let found = Vec::from_iter(all.extract_if(.., is_member));
            if found.is_empty() {
                break;
            }
            parents.extend(found.iter().map(|member| member.pid));
            self.sessions.extend(found.iter().map(|member| member.session));
            members.extend(found);
        }
        // The id of a session that has ended may be given to a stranger.
        self.sessions = members.iter().map(|member| member.session).chain([this]).collect();
        members
    }

    fn marked_sessions(&self, others: &[Process]) -> Vec<Pid> {
        let own_age = others.iter().find(|process| process.pid == Pid::this()).and_then(|own| own.age_seconds);
        let is_older = |process: &&Process| process.age_seconds.is_none_or(|age| Some(age) > own_age);
        let mut excluded: HashSet<Pid> = others.iter().filter(is_older).map(|process| process.session).collect();
        excluded.insert(Pid::this());
        let young = || others.iter().filter(|process| !excluded.contains(&process.session));
        let id = |process: &Process| process.pid.as_raw().cast_unsigned();
        let marked = system::marked(&Vec::from_iter(young().map(id)), RUN_VARIABLE, &self.folder_name);
        young().filter(|process| marked.contains(&id(process))).map(|process| process.session).collect()
    }
}
