//! Captures a planned command where its repository has it run: on this machine, or in a Job.

use crate::jobs::Job;
use crate::{Result, Runs};
use glassbox_capture::{Capture, Cluster, Command, Controls, Place, Replay, ScratchFolder, Trials};
use glassbox_sealed::SealedRun;

pub struct Captured {
    pub sealed: SealedRun,
    /// For a run in which a test failed.
    pub trials: Option<Rerun>,
    /// Keeps the scratch folder.
    pub scratch: Box<dyn Send>,
}

/// What can run a run's tests again.
pub enum Rerun {
    Here(Box<Trials>),
    /// The pod that ran them first. It goes when this is dropped.
    InJob(Box<Job>, Box<Replay>),
}

impl Rerun {
    pub fn replay(&self) -> &Replay {
        match self {
            Rerun::Here(trials) => &trials.replay,
            Rerun::InJob(_, replay) => replay,
        }
    }
}

impl Runs {
    pub fn cluster(&self) -> &dyn Cluster {
        &*self.0.cluster
    }

    pub(crate) async fn capture(
        &self,
        capture: Capture,
        command: Command,
        scratch: ScratchFolder,
        controls: Controls,
    ) -> Result<Captured> {
        if let Some(only) = self.1.clone()
            && let Place::Job(spec) = &only.place
        {
            let (spec, Controls { cancel, progress }) = (spec.clone(), controls);
            // As a command here does, the Job ends if this call is dropped.
            let controls = Controls { cancel: cancel.child_token(), progress };
            let ends_with_call = controls.cancel.clone().drop_guard();
            let captured = self.blocking(move |context| Ok(context.run_job(&only, &spec, capture, command, &controls)));
            let (sealed, trials) = captured.await?;
            ends_with_call.disarm();
            return Ok(Captured { sealed, trials, scratch: Box::new(scratch) });
        }
        let here = capture.run(command, scratch, &self.0.docker, controls).await?;
        let trials = here.trials.map(|trials| Rerun::Here(Box::new(trials)));
        Ok(Captured { sealed: here.sealed, trials, scratch: Box::new(here.scratch) })
    }
}
