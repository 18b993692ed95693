//! The supervisor: a process that stands between the host and one command.
//!
//! Its stdin is the socket to the host; its stdout and stderr are the command's, so it never prints.
//!
//! Invariant (last one out): it leaves the host's session and blocks the signals that end a program politely, so only
//! the closing of the socket makes it exit, after the tree and the scratch folder are gone.

mod members;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_unix.rs")]
mod platform;
mod shell;
mod sys;
mod table;
mod tree;

pub use shell::shell_for_a_plain_line;

use crate::protocol::{self, Exit, Report, SCRATCH_VARIABLE, SUPERVISOR_NAME, Start};
use crate::{Error, scratch};
use members::Members;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Instant;
use tree::Tree;

pub(crate) use sys::inherit;

/// Whether starting this executable again gives a supervisor, rather than a second copy of the program.
static CAN_SUPERVISE: AtomicBool = AtomicBool::new(false);

/// Belongs on the first line of `main`. If this process was started as a supervisor, does that and never returns.
pub fn supervise_if_asked() {
    if std::env::args_os().next().is_some_and(|name| name == SUPERVISOR_NAME)
        && let Some(folder) = std::env::var_os(SCRATCH_VARIABLE)
    {
        let result = supervise(Path::new(&folder));
        scratch::remove(Path::new(&folder));
        std::process::exit(i32::from(result.is_err()));
    }
    CAN_SUPERVISE.store(true, Ordering::Relaxed);
}

/// The command that starts a supervisor.
pub(crate) fn command(scratch: &Path) -> Result<Command, Error> {
    if !CAN_SUPERVISE.load(Ordering::Relaxed) {
        return Err(Error::NoSupervisor);
    }
    let executable = platform::own_executable()?;
    if executable.symlink_metadata().is_err() {
        return Err(Error::Removed(executable));
    }
    let mut command = Command::new(executable);
    command.arg0(SUPERVISOR_NAME).env(SCRATCH_VARIABLE, scratch);
    Ok(command)
}

fn program(start: &Start) -> io::Result<Command> {
    let stdin = start.stdin.map(sys::take_inherited).transpose()?.map_or_else(Stdio::null, Stdio::from);
    let Some(name) = &start.launcher else {
        let mut shell = shell::command(start);
        shell.stdin(stdin);
        return Ok(shell);
    };
    let mut launcher = Command::new(platform::own_executable()?);
    launcher.arg0(name).env_clear().stdin(Stdio::null());
    Ok(launcher)
}

fn supervise(scratch: &Path) -> io::Result<()> {
    sys::detach()?;
    let folder_name = scratch.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let members = Members::new(platform::become_supervisor(), folder_name);
    let mut host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(host.try_clone()?).lines();
    let start: Start = serde_json::from_str(&requests.next().unwrap_or(Ok(String::new()))?)?;
    start.descriptors.into_iter().for_each(crate::descriptors::put_back);
    let _readers = start.readers.map(sys::take_inherited);

    let started = Instant::now();
    let mut tree = match program(&start).and_then(|command| Tree::start(command, members)) {
        Ok(tree) => tree,
        Err(error) => return host.write_all(&protocol::encode(&Report::NotStarted { why: error.to_string() })),
    };
    // From here on the host may be gone at any moment, which must not cut the cleaning short.
    let _ = host.write_all(&protocol::encode(&Report::Started { group: tree.group().as_raw() }));
    let interrupt = tree.interrupter();
    let listener = thread::spawn(move || {
        requests.next();
        interrupt();
        requests.map_while(Result::ok).for_each(drop);
    });

    let exit = tree.wait_for_command();
    let elapsed = started.elapsed();
    let leftovers = match exit {
        Exit::Interrupted => {
            tree.interrupt();
            Vec::new()
        }
        Exit::Code(_) | Exit::Signal(_) => tree.leftovers(),
    };
    let was_blind = tree.was_blind();
    drop(tree);
    let _ = host.write_all(&protocol::encode(&Report::Ended { exit, elapsed, leftovers, was_blind }));
    let _ = listener.join();
    Ok(())
}
