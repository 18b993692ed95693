//! A confined command whose output is all that is wanted.

use crate::{Result, Workspace};
use glassbox_exec::{Ending, Job, Output};
use glassbox_runs::ScratchFolder;
use glassbox_sandbox::{Access, Outcome, Sandbox};
use std::time::Duration;
use tokio_util::sync::CancellationToken;

#[derive(Debug)]
pub struct ShellOutput {
    pub ending: Ending,
    /// Both streams, masked: their first and last 128 KiB. Then what the confinement has to say, such as a limit.
    pub text: String,
}

impl Workspace {
    pub async fn shell(&self, line: &str, timeout: Duration, cancel: CancellationToken) -> Result<ShellOutput> {
        self.policy.check(line)?;
        self.output_of(self.sandbox(Access::ReadOnly)?, line, timeout, cancel).await
    }

    pub(crate) async fn output_of(
        &self,
        sandbox: Sandbox,
        line: &str,
        timeout: Duration,
        cancel: CancellationToken,
    ) -> Result<ShellOutput> {
        let masker = self.masker_for(line)?;
        // Through one pipe, the two streams keep their order.
        let line = format!("exec 2>&1; {line}");
        if self.repo.job.is_some() {
            self.check_place()?;
            let (ending, text) = self.runs_in(sandbox)?.shell_in_job(line, timeout, cancel).await?;
            return Ok(ShellOutput { ending, text: masker.mask(&text).into_owned() });
        }
        let (scratch, output) = (ScratchFolder::create()?, Output::default());
        let job = Job {
            line,
            cwd: self.root.clone(),
            env: Vec::new(),
            timeout: Some(timeout),
            inherits_stdin: false,
            scratch: scratch.path().to_owned(),
            stdout: Box::new(output.clone()),
            stderr: Box::new(output.clone()),
        };
        let Outcome { finished, notes } = sandbox.build(job, cancel).await?.run().await?;
        let mut text = output.into_text();
        text.extend(notes.iter().map(|note| format!("\n[{note}]")));
        Ok(ShellOutput { ending: finished.ending, text: masker.mask(&text).into_owned() })
    }
}
