//! A run under a repository's permissions.
//!
//! Invariant (no deputy): for such a run the host reads only the repository and the command's own files, and connects
//! only to ports in its sandbox.

use crate::executor::{Execution, Executor, Local};
use crate::{Error, JobSpec, Result};
use futures::future::BoxFuture;
use glassbox_browser::{Enclosure, Recorder};
use glassbox_exec::{Finished, Job};
use glassbox_sandbox::{Inside, Sandbox};
use glassbox_sealed::Fence;
use glassbox_sources::Reach;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio_util::sync::CancellationToken;

const BASH: &str = "/bin/bash";

pub struct Confinement {
    /// The repository's name.
    pub repo: String,
    pub sandbox: Sandbox,
    pub place: Place,
    /// Those whose logs may be followed.
    pub containers: Vec<String>,
    /// The selectors of those.
    pub pods: Vec<String>,
    /// Masked too, beside those of the environment.
    pub secrets: Vec<String>,
}

/// What holds a command to its [`Sandbox`].
pub enum Place {
    /// This machine's kernel.
    Sandbox,
    /// The pod of a Job, which has yet to be made.
    Job(JobSpec),
    /// The pod that this process runs in.
    Pod,
}

impl Confinement {
    /// With no containers or pods to follow.
    pub fn new(repo: String, sandbox: Sandbox, place: Place, secrets: Vec<String>) -> Confinement {
        Confinement { repo, sandbox, place, containers: Vec::new(), pods: Vec::new(), secrets }
    }

    pub fn fence(&self) -> Fence {
        let Sandbox { project, hidden, .. } = &self.sandbox;
        Fence {
            root: project.clone(),
            hidden: hidden.iter().filter(|path| path.starts_with(project)).cloned().collect(),
        }
    }
}

/// What the host may read for a run: everything, unless it has a fence.
pub fn reach_of(fence: Option<&Fence>) -> Reach {
    fence.map(|fence| Reach::within(fence.root.clone(), fence.hidden.clone())).unwrap_or_default()
}

impl Executor for Confinement {
    /// Where the command can put a link, the host must not write once it has started. So it gets a folder of its own.
    fn shared_folder(&self, scratch: &Path) -> io::Result<PathBuf> {
        if matches!(self.place, Place::Pod) {
            return Local.shared_folder(scratch);
        }
        let folder = glassbox_sandbox::shared_folder(scratch);
        std::fs::create_dir_all(&folder).map(|()| folder)
    }

    fn recorder_socket(&self, recorder: &Recorder) -> PathBuf {
        match self.place {
            Place::Pod => Local.recorder_socket(recorder),
            _ => Path::new(glassbox_sandbox::SHARED_ALIAS).join(recorder.socket_in_scratch()),
        }
    }

    fn prepare<'a>(
        &'a self,
        job: Job,
        stop: CancellationToken,
        reach: &'a Reach,
        recorder: Option<&'a Recorder>,
    ) -> BoxFuture<'a, Result<Execution>> {
        Box::pin(async move {
            let sandbox = match self.place {
                Place::Sandbox => self.sandbox.build(job, stop).await?,
                Place::Pod => {
                    return Ok(Box::pin(async { Ok((run_in_pod(job, stop).await?, Vec::new())) }) as Execution);
                }
                Place::Job(_) => {
                    return Err(Error::Unconfined("this repository's commands run only as Jobs".to_owned()));
                }
            };
            if let Some(inside) = sandbox.inside() {
                enter(inside, reach, recorder)?;
            }
            let execution = async { Ok(sandbox.run().await.map(|outcome| (outcome.finished, outcome.notes))?) };
            Ok(Box::pin(execution) as Execution)
        })
    }
}

/// Under bash where there is one, as in a sandbox: the permissions have read the line as bash does.
pub async fn run_in_pod(mut job: Job, stop: CancellationToken) -> Result<Finished> {
    if let Some(line) = shlex::try_quote(&job.line).ok().filter(|_| Path::new(BASH).exists()) {
        job.line = format!("exec {BASH} -c {line}");
    }
    Ok(glassbox_exec::run(job, stop).await?)
}

/// Makes the host see files and browsers as the command does.
fn enter(inside: &Arc<Inside>, reach: &Reach, recorder: Option<&Recorder>) -> Result<()> {
    reach.look_through(inside.project().try_clone().map_err(Error::io("enter the sandbox"))?, inside.clone());
    if let Some(recorder) = recorder {
        recorder.enter(Arc::new(BrowserSandbox(inside.clone())));
    }
    Ok(())
}

struct BrowserSandbox(Arc<Inside>);

impl Enclosure for BrowserSandbox {
    fn processes(&self) -> PathBuf {
        self.0.processes()
    }

    fn open(&self, path: &Path) -> io::Result<File> {
        self.0.open(path)
    }

    fn socket(&self) -> io::Result<OwnedFd> {
        self.0.socket()
    }
}
