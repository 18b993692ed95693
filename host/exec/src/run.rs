//! The host's side of a run.

use crate::protocol::{self, Exit, Report, Start};
use crate::pump::Pump;
use crate::{Ending, Error, Finished, Job, Lease, supervisor};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::unix::OwnedReadHalf;
use tokio_util::sync::CancellationToken;

/// Runs a command until it exits, times out or is canceled, and then until all that it started is gone.
///
/// Dropping the future ends the command's tree too.
pub async fn run(job: Job, cancel: CancellationToken) -> Result<Finished, Error> {
    supervised(job, None, cancel).await
}

/// As [`run`], but in place of the job's line runs this executable, under `name` and with an empty environment.
pub async fn run_launcher(name: &str, job: Job, cancel: CancellationToken) -> Result<Finished, Error> {
    supervised(job, Some(name.to_owned()), cancel).await
}

async fn supervised(job: Job, launcher: Option<String>, cancel: CancellationToken) -> Result<Finished, Error> {
    let scratch = std::path::absolute(&job.scratch)?;
    let mut lease = Lease::new(scratch.clone());
    let mut command = supervisor::command(&scratch)?;
    check_directory(&job.cwd).map_err(|why| Error::WorkingDirectory { path: job.cwd.clone(), why })?;
    check_variables(&job.env)?;

    let (stdout, stdout_reader, stdout_end) = Pump::start(job.stdout)?;
    let (stderr, stderr_reader, stderr_end) = Pump::start(job.stderr)?;
    let (socket, supervisor_end) = UnixStream::pair()?;
    let held_socket = socket.try_clone()?;
    command.current_dir(&job.cwd).stdin(OwnedFd::from(supervisor_end)).stdout(stdout_end).stderr(stderr_end);
    let stdin = job.inherits_stdin.then(|| io::stdin().as_fd().try_clone_to_owned()).transpose()?;
    let stdin = stdin.map(|stdin| supervisor::inherit(&mut command, stdin));
    let readers = [stdout_reader, stderr_reader].map(|reader| supervisor::inherit(&mut command, reader.into()));
    lease.hold(command.spawn()?, held_socket);
    // It owns the supervisor's end of the socket, which would hide the supervisor's death.
    drop(command);

    socket.set_nonblocking(true)?;
    let (reports, mut requests) = tokio::net::UnixStream::from_std(socket)?.into_split();
    let mut reports = BufReader::new(reports).lines();
    let descriptors = crate::descriptors::original();
    let start = Start { line: job.line, env: job.env, stdin, readers, launcher, descriptors };
    // If this fails, so does reading the report.
    let _ = requests.write_all(&protocol::encode(&start)).await;
    let group = match next_report(&mut reports).await {
        Some(Report::Started { group }) => Pid::from_raw(group),
        unstarted => {
            lease.mark_tree_gone();
            return Err(match unstarted {
                Some(Report::NotStarted { why }) => Error::Start(why),
                _ => Error::SupervisorLost,
            });
        }
    };

    let mut interruption = Ending::Canceled;
    let report = tokio::select! {
        report = next_report(&mut reports) => report,
        reason = reason_to_interrupt(job.timeout, &cancel) => {
            interruption = reason;
            let _ = requests.write_all(protocol::INTERRUPT).await;
            next_report(&mut reports).await
        }
    };
    // Dropping it would half-close the socket, which tells the supervisor to remove the scratch folder.
    requests.forget();
    lease.mark_tree_gone();
    let Some(Report::Ended { exit, elapsed, leftovers, was_blind }) = report else {
        let _ = killpg(group, Signal::SIGKILL);
        return Err(Error::SupervisorLost);
    };
    tokio::join!(stdout.drain(), stderr.drain());
    let ending = match exit {
        Exit::Code(code) => Ending::Exited(code),
        Exit::Signal(signal) => Ending::Signaled(signal),
        Exit::Interrupted => interruption,
    };
    Ok(Finished { ending, elapsed, leftovers, was_blind, lease })
}

fn check_directory(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_dir() { Ok(()) } else { Err(ErrorKind::NotADirectory.into()) }
}

fn check_variables(env: &[(String, String)]) -> Result<(), Error> {
    match env.iter().find(|(name, value)| name.is_empty() || name.contains(['=', '\0']) || value.contains('\0')) {
        Some((name, _)) => Err(Error::Variable(name.clone())),
        None => Ok(()),
    }
}

async fn next_report(reports: &mut Lines<BufReader<OwnedReadHalf>>) -> Option<Report> {
    serde_json::from_str(&reports.next_line().await.ok()??).ok()
}

async fn reason_to_interrupt(timeout: Option<Duration>, cancel: &CancellationToken) -> Ending {
    match tokio::time::timeout(timeout.unwrap_or(Duration::MAX), cancel.cancelled()).await {
        Ok(()) => Ending::Canceled,
        Err(_) => Ending::TimedOut,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing calls `supervise_if_asked` in a test executable.
    #[tokio::test]
    async fn a_program_that_cannot_supervise_is_told_so_and_starts_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        let job = Job {
            line: "true".to_owned(),
            cwd: ".".into(),
            env: Vec::new(),
            inherits_stdin: false,
            timeout: None,
            scratch: scratch.path().to_owned(),
            stdout: Box::new(io::sink()),
            stderr: Box::new(io::sink()),
        };
        assert!(matches!(run(job, CancellationToken::new()).await, Err(Error::NoSupervisor)));
        assert!(!scratch.path().exists());
    }
}
