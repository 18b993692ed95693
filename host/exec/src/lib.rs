//! Runs a command so that nothing it starts outlives it.
//!
//! A killed process cannot clean up, so each run has a supervisor: this executable, started again. It starts the
//! command, adopts its orphans, and ends them all when asked to or when its socket to the host closes.
//!
//! Invariant (nothing outlives its run): however the host ends, the command's tree ends and its scratch folder goes.
//! Invariant (exit is not end of output): a run never waits for a pipe to close, and loses nothing written to one.
//!
//! A program that uses [`run`] calls [`supervise_if_asked`] on the first line of its `main`.

mod descriptors;
mod lease;
mod output;
mod protocol;
mod pump;
mod run;
mod scratch;
mod supervisor;
pub mod system;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

pub use descriptors::raise_descriptor_limit;
pub use lease::Lease;
pub use output::Output;
pub use run::{run, run_launcher};
pub use supervisor::{shell_for_a_plain_line, supervise_if_asked};

/// A job should set it to a path in its scratch folder. Where orphans cannot be adopted, it shows whose a daemon is.
pub const RUN_VARIABLE: &str = "GLASSBOX_SCRATCH";

pub struct Job {
    /// Run by `/bin/sh -c`.
    pub line: String,
    pub cwd: PathBuf,
    /// On top of this process's environment.
    pub env: Vec<(String, String)>,
    /// The command gets this process's own descriptor, so what it does not read stays there. Else its input is empty.
    pub inherits_stdin: bool,
    pub timeout: Option<Duration>,
    /// Removed, with all it holds, when the run's [`Lease`] ends or the run fails.
    pub scratch: PathBuf,
    pub stdout: Box<dyn Write + Send>,
    pub stderr: Box<dyn Write + Send>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Ending {
    Exited(i32),
    Signaled(i32),
    TimedOut,
    Canceled,
}

#[derive(Debug)]
pub struct Finished {
    pub ending: Ending,
    /// Until the command exited or was interrupted.
    pub elapsed: Duration,
    /// The names of the processes that were still running after the command exited, and had to be ended.
    pub leftovers: Vec<String>,
    /// The system neither hands over orphans nor lists its processes, so a daemon may still be running.
    pub was_blind: bool,
    pub lease: Lease,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this program cannot run commands: call `supervise_if_asked()` on the first line of its `main`")]
    NoSupervisor,
    #[error("cannot run in \"{}\": {why}; give an existing folder as the working directory", path.display())]
    WorkingDirectory { path: PathBuf, why: io::Error },
    #[error("cannot set the variable {0:?}: a name must not be empty or hold `=`, and neither part may hold a NUL")]
    Variable(String),
    #[error("cannot start the command, as {} was removed after it was started; start glassbox again", .0.display())]
    Removed(PathBuf),
    #[error("cannot start the command: {0}")]
    Start(String),
    #[error("the process that supervised the command was ended by something else, so the result is unknown; run again")]
    SupervisorLost,
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Error::Start(error.to_string())
    }
}
