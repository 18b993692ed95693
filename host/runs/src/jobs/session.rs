//! The service's end of the connection to a Job's pod. Every call blocks, within a tokio runtime.

use super::messages::{Report, Setting};
use super::relay::Relay;
use super::shipment::Shipment;
use super::wire::{Receiver, Sender, Turn};
use crate::context::Context;
use glassbox_capture::{Confinement, JobSpec, Loss, Pod, Progress};
use glassbox_model::cut;
use std::io::{self, ErrorKind};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use tokio_util::sync::{CancellationToken, DropGuard};

/// After a cancel, for the command to end and its evidence to come back.
const TIME_TO_STOP: Duration = Duration::from_secs(20);
const LONGEST_FAILURE: usize = 1_000;

/// Dropping it deletes the Job.
pub struct Job {
    pub warnings: Vec<String>,
    pub deadline: Duration,
    pub progress: Progress,
    sender: Sender,
    receiver: Receiver,
    relay: Relay,
    loss: Box<dyn Fn() -> Loss + Send>,
    cancel: CancellationToken,
    _end: DropGuard,
}

impl Context {
    /// Returns once the pod has its files.
    pub fn start_job(&self, only: &Confinement, spec: &JobSpec, cancel: &CancellationToken) -> Result<Job, Loss> {
        let (end, listening) = (CancellationToken::new(), Arc::new(OnceLock::new()));
        let _end = end.clone().drop_guard();
        self.tasks.spawn(pass_on_cancel(cancel.clone(), listening.clone(), end.clone()));
        let started = self.cluster.start_job(spec, &end, &self.tasks);
        let Pod { input, output, warnings, loss } = started.map_err(|loss| unless_canceled(cancel, || loss))?;
        let job = Job {
            warnings,
            deadline: spec.deadline,
            progress: Progress::default(),
            sender: Sender::new(input),
            receiver: Receiver::new(output),
            relay: Relay::new(self.cluster.clone(), only),
            loss,
            cancel: cancel.clone(),
            _end,
        };
        let sent = self.send_files(&mut job.sender.turn(), only);
        sent.map_err(|error| job.explain(&error))?;
        listening.get_or_init(|| job.sender.clone());
        Ok(job)
    }

    fn send_files(&self, turn: &mut Turn<'_>, only: &Confinement) -> io::Result<()> {
        let secrets = turn.stream(|out| {
            let mut shipment = Shipment::new(out, &only.secrets);
            shipment.add_shown(&only.sandbox)?;
            shipment.finish()
        })?;
        let (repo, fence, pods) = (only.repo.clone(), only.fence(), only.pods.clone());
        turn.message(&Setting { repo, root: fence.root, hidden: fence.hidden, pods, secrets })
    }
}

/// A pod that listens gets the time to hand back its evidence.
async fn pass_on_cancel(cancel: CancellationToken, listening: Arc<OnceLock<Sender>>, end: CancellationToken) {
    let stop = async {
        cancel.cancelled().await;
        if let Some(sender) = listening.get().cloned() {
            tokio::task::spawn_blocking(move || sender.turn().stop());
            tokio::time::sleep(TIME_TO_STOP).await;
        }
    };
    end.run_until_cancelled(stop).await;
    end.cancel();
}

fn unless_canceled(cancel: &CancellationToken, loss: impl FnOnce() -> Loss) -> Loss {
    if cancel.is_cancelled() { "it was canceled before its Job had answered".to_owned().into() } else { loss() }
}

impl Job {
    /// Sends a task, serves the pod until it is done, and reads its answer. The inner error is the pod's own.
    pub(super) fn exchange<T>(
        &mut self,
        send: impl FnOnce(&mut Turn<'_>) -> io::Result<()>,
        read: impl FnOnce(&mut Receiver) -> io::Result<T>,
    ) -> Result<Result<T, String>, Loss> {
        let exchange = || {
            send(&mut self.sender.turn())?;
            loop {
                match self.receiver.message()? {
                    Report::SoFar(so_far) => self.progress.tell(*so_far),
                    Report::Follow(selectors) => self.relay.follow(selectors, &self.sender)?,
                    Report::Collect { number, has_failed } => self.relay.collect(number, has_failed, &self.sender)?,
                    Report::Done => return read(&mut self.receiver).map(Ok),
                    Report::Failed(why) => return Ok(Err(cut(&why, LONGEST_FAILURE).into_owned())),
                }
            }
        };
        exchange().map_err(|error| self.explain(&error))
    }

    pub(super) fn is_canceled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    fn explain(&self, error: &io::Error) -> Loss {
        unless_canceled(&self.cancel, || match error.kind() {
            ErrorKind::UnexpectedEof | ErrorKind::BrokenPipe => (self.loss)(),
            ErrorKind::InvalidData => format!("the answer of the Job's pod was refused: {error}").into(),
            _ => format!("the service could not read or write a Job's files: {error}").into(),
        })
    }
}
