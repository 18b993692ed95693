//! Whether this machine can confine a command.

use crate::{Error, Sandbox};
use glassbox_exec::{Ending, Job};
use std::io;
use std::sync::OnceLock;
use std::time::Duration;
use tokio_util::sync::CancellationToken;

const TIMEOUT: Duration = Duration::from_secs(60);
const MECHANISMS: &str = "user, mount, pid, network and IPC namespaces, Landlock and seccomp";

/// Runs a confined command, until that has worked once. Says what is used, or the cause and the remedy. It blocks.
pub fn confinement() -> Result<String, String> {
    static WORKS: OnceLock<()> = OnceLock::new();
    if WORKS.get().is_none() {
        // On a thread of its own, as the caller may be inside a runtime.
        let probe = || tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(probe());
        match std::thread::spawn(probe).join() {
            Ok(Ok(())) => drop(WORKS.set(())),
            Ok(Err(Error::Unavailable(why))) => {
                return Err(format!("commands cannot be confined, so none runs: {why}"));
            }
            Ok(Err(error)) => return Err(error.to_string()),
            Err(panic) => std::panic::resume_unwind(panic),
        }
    }
    Ok(MECHANISMS.to_owned())
}

async fn probe() -> Result<(), Error> {
    let scratch = tempfile::Builder::new().prefix("glassbox-probe-").tempdir()?;
    let project = scratch.path().canonicalize()?.join("project");
    std::fs::create_dir(&project)?;
    let job = Job {
        line: "test ! -w .".to_owned(),
        cwd: project.clone(),
        env: Vec::new(),
        timeout: Some(TIMEOUT),
        inherits_stdin: false,
        scratch: scratch.path().to_owned(),
        stdout: Box::new(io::sink()),
        stderr: Box::new(io::sink()),
    };
    match Sandbox::around(project).build(job, CancellationToken::new()).await?.run().await?.finished.ending {
        Ending::Exited(0) => Ok(()),
        ending => Err(Error::Unavailable(format!("a trial command ended as {ending:?}; check that /bin/sh works"))),
    }
}
