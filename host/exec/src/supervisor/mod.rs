//! The supervisor: a process that stands between the host and one command.
//!
//! Its stdin is the socket to the host; its stdout and stderr are the command's, so it never prints.
//!
//! Invariant (last one out): it leaves the host's session and blocks the signals that end a program politely, so only
//! the closing of the socket makes it exit, after the tree and the scratch folder are gone.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_unix.rs")]
mod platform;
mod shell;
mod sys;
mod tree;

use crate::protocol::{self, Exit, Report, SCRATCH_VARIABLE, SUPERVISOR_NAME, Start};
use crate::{Error, scratch};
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

pub(crate) use sys::inherit_stdin;

/// Whether starting this executable again gives a supervisor, rather than a second copy of the program.
static CAN_SUPERVISE: AtomicBool = AtomicBool::new(false);

/// Belongs on the first line of `main`. If this process was started as a supervisor, does that and never returns.
pub fn supervise_if_asked() {
    if std::env::args_os().next().is_some_and(|name| name == SUPERVISOR_NAME)
        && let Some(folder) = std::env::var_os(SCRATCH_VARIABLE)
    {
        let result = supervise();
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
    let mut command = Command::new(platform::own_executable()?);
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

fn supervise() -> io::Result<()> {
    sys::detach()?;
    let _pipes = platform::become_supervisor();
    let mut host = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut requests = BufReader::new(host.try_clone()?).lines();
    let start: Start = serde_json::from_str(&requests.next().unwrap_or(Ok(String::new()))?)?;
    start.descriptors.into_iter().for_each(crate::descriptors::put_back);

    let started = Instant::now();
    let tree = match program(&start).and_then(Tree::start) {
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
    drop(tree);
    let _ = host.write_all(&protocol::encode(&Report::Ended { exit, elapsed, leftovers }));
    let _ = listener.join();
    Ok(())
}
