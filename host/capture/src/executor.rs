//! Where a command runs: on this machine as the user, or in a repository's sandbox.

use crate::Result;
use futures::future::BoxFuture;
use glassbox_browser::Recorder;
use glassbox_exec::{Finished, Job};
use glassbox_sources::Reach;
use std::io;
use std::path::{Path, PathBuf};
use tokio_util::sync::CancellationToken;

/// Starts the command when it is first polled. Gives how it ended, and the executor's warnings.
pub type Execution = BoxFuture<'static, Result<(Finished, Vec<String>)>>;

pub trait Executor: Send + Sync {
    /// The part of a run's scratch folder in which the command finds its hooks and leaves its results.
    fn shared_folder(&self, scratch: &Path) -> io::Result<PathBuf>;

    /// The path by which the command reaches the browser recorder.
    fn recorder_socket(&self, recorder: &Recorder) -> PathBuf;

    /// Sets up all but the command. From then on `reach` and `recorder` see what the command sees.
    fn prepare<'a>(
        &'a self,
        job: Job,
        stop: CancellationToken,
        reach: &'a Reach,
        recorder: Option<&'a Recorder>,
    ) -> BoxFuture<'a, Result<Execution>>;
}

/// Runs a command as the user would.
pub struct Local;

impl Executor for Local {
    fn shared_folder(&self, scratch: &Path) -> io::Result<PathBuf> {
        Ok(scratch.to_owned())
    }

    fn recorder_socket(&self, recorder: &Recorder) -> PathBuf {
        recorder.socket().to_owned()
    }

    fn prepare<'a>(
        &'a self,
        job: Job,
        stop: CancellationToken,
        _: &'a Reach,
        _: Option<&'a Recorder>,
    ) -> BoxFuture<'a, Result<Execution>> {
        let execution: Execution = Box::pin(async { Ok((glassbox_exec::run(job, stop).await?, Vec::new())) });
        Box::pin(async { Ok(execution) })
    }
}
