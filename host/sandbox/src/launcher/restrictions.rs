//! What process 1 gives up, for itself and the command, once the mounts are made.

use super::{cannot, syscalls};
use crate::sys;
use crate::view::{Mount, View};
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError, RulesetStatus, Scope,
    path_beneath_rules,
};
use nix::sys::prctl;
use std::io;

/// An older kernel enforces the rights that it knows.
const NEWEST: ABI = ABI::V9;

pub fn apply(mounts: &View) -> io::Result<()> {
    sys::keep_descriptors_from_programs()?;
    sys::drop_capabilities().map_err(cannot("drop capabilities"))?;
    prctl::set_no_new_privs()?;
    // Keeps the command from this process's memory, and from its socket to the host.
    prctl::set_dumpable(false)?;
    if landlock(mounts).map_err(cannot("apply Landlock"))? == RulesetStatus::NotEnforced {
        return Err(io::Error::other(
            "this kernel has no Landlock\n  use Linux 5.13 or newer, with `landlock` in `lsm=`",
        ));
    }
    syscalls::filter().map_err(cannot("apply a seccomp filter"))
}

/// Repeats what the mounts say, and covers what a read-only mount does not: pipes and sockets.
fn landlock(mounts: &View) -> Result<RulesetStatus, RulesetError> {
    let all = AccessFs::from_all(NEWEST);
    // Sockets that the command makes itself need no right.
    let writing = all & !(AccessFs::ResolveUnix | AccessFs::MakeChar | AccessFs::MakeBlock);
    let mut rules = Ruleset::default()
        .handle_access(all)?
        .scope(Scope::from_all(NEWEST))?
        .create()?
        .add_rules(path_beneath_rules(["/"], AccessFs::from_read(NEWEST)))?
        .add_rules(path_beneath_rules(["/dev"], writing))?;
    for (at, mount) in mounts {
        let rights = match mount {
            Mount::Shared(_) => writing | AccessFs::ResolveUnix,
            Mount::Writable(_) | Mount::ReadWrite(_) | Mount::Throwaway(_) | Mount::Packages(_) => writing,
            Mount::Hidden
            | Mount::ReadOnly(_)
            | Mount::Programs(_)
            | Mount::Frozen
            | Mount::Pinned
            | Mount::Text(_)
            | Mount::Link(_) => continue,
        };
        rules = rules.add_rules(path_beneath_rules([at], rights))?;
    }
    Ok(rules.restrict_self()?.ruleset)
}
