//! What the host and a supervisor say over their socket: JSON, a message a line.
//!
//! The host sends one [`Start`]. Any later line interrupts the command; closing the socket also frees the scratch folder.

use serde::{Deserialize, Serialize};
use std::os::fd::RawFd;
use std::time::Duration;

/// A supervisor's whole command line. It lacks "glassbox", so that `pkill -f glassbox` spares the process that cleans up.
pub const SUPERVISOR_NAME: &str = "run-supervisor";
/// Names its scratch folder. The command does not inherit it.
pub const SCRATCH_VARIABLE: &str = "GLASSBOX_SUPERVISED_FOLDER";

pub const INTERRUPT: &[u8] = b"\n";

#[derive(Serialize, Deserialize)]
pub struct Start {
    pub line: String,
    pub env: Vec<(String, String)>,
    /// The descriptor, inherited by the supervisor, that is to be the command's standard input.
    pub stdin: Option<RawFd>,
    /// Inherited readers of the command's output. While they are open, a command whose host was killed can print
    /// during its shutdown without dying of SIGPIPE.
    pub readers: [RawFd; 2],
    /// The name under which this executable runs in place of the shell.
    pub launcher: Option<String>,
    /// The soft limit on open files that the host started with, if it has raised its own.
    pub descriptors: Option<nix::libc::rlim_t>,
}

#[derive(Serialize, Deserialize)]
pub enum Report {
    NotStarted {
        why: String,
    },
    Started {
        group: i32,
    },
    /// The whole tree is gone.
    Ended {
        exit: Exit,
        elapsed: Duration,
        leftovers: Vec<String>,
        was_blind: bool,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    Interrupted,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages hold only strings and numbers");
    line.push(b'\n');
    line
}
