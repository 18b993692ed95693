//! What the service has a Job do: a run and its second pass, a question, or a shell line.

use super::Job;
use super::messages::{Extra, Planned, SecondPass, Task};
use super::wire::Receiver;
use crate::context::Context;
use crate::place::Rerun;
use crate::{Answer, CaptureError, Diagnosis, Error, Question, Result, Runs};
use glassbox_capture::{Capture, Command, Confinement, Controls, JobSpec, Limits, Loss, Place, Replay, Snapshot};
use glassbox_exec::Ending;
use glassbox_model::{Run, SoFar, Status};
use glassbox_sealed::{Examination, SealedRun, bundle};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// For a task that has no run in which to say why.
pub fn unanswered(loss: Loss) -> Error {
    CaptureError::Unconfined(loss.why).into()
}

impl Context {
    /// Whatever becomes of the Job, the run says so. It blocks.
    pub fn run_job(
        &self,
        only: &Confinement,
        spec: &JobSpec,
        capture: Capture,
        command: Command,
        Controls { cancel, progress }: &Controls,
    ) -> (SealedRun, Option<Rerun>) {
        let Command { line, env, containers, pods, log_files, limits, .. } = command;
        let unread = |name| format!("container {name} was not read: a run in a Job cannot follow Docker's containers");
        let mut warnings = Vec::from_iter(containers.iter().map(unread));
        let is_cut_short = limits.wall.is_none_or(|wall| wall >= spec.deadline);
        let limits = Limits { wall: if is_cut_short { Some(spec.deadline) } else { limits.wall }, ..limits };
        let run = Run { command: line, ..capture.planned_run().clone() };
        let details = capture.planned_details();
        let (source_maps, plugin_choice) = (details.source_maps.clone(), details.plugin_choice.clone());
        let task = Task::Run(Box::new(Planned { run, source_maps, plugin_choice, env, pods, log_files, limits }));

        progress.tell(SoFar { last_line: "waiting for the Job's pod to start".to_owned(), ..SoFar::default() });
        let mut job = match self.start_job(only, spec, cancel) {
            Ok(job) => job,
            Err(loss) => return (capture.adopt(Err(loss), warnings), None),
        };
        progress.tell(SoFar::default());
        job.progress = progress.clone();
        warnings.append(&mut job.warnings);
        let read = |receiver: &mut Receiver| receiver.stream(|part| bundle::read::<Extra>(part, &[], capture.files()));
        let answer = job.exchange(|turn| turn.message(&task), read);
        let (returned, replay) = match answer.and_then(|answer| answer.map_err(|why| failed_in_pod(&why))) {
            Ok(answer) => answer,
            Err(loss) => return (capture.adopt(Err(loss), warnings), None),
        };
        let took = Duration::from_millis(returned.run.duration_ms);
        if is_cut_short && returned.run.status == Status::Timeout && took >= spec.deadline {
            warnings
                .insert(0, "that limit is the repository's `job.deadlineSeconds`; raise it to allow more".to_owned());
        }
        job.deadline = spec.deadline.saturating_sub(took);
        let sealed = capture.adopt(Ok((returned, replay.as_ref())), warnings);
        (sealed, replay.map(|replay| Rerun::InJob(Box::new(job), Box::new(replay))))
    }
}

impl Job {
    /// Also gives its warnings. A pod that is lost now costs only the suspects.
    pub fn find_suspects(
        mut self,
        sealed: &SealedRun,
        diagnosis: &Diagnosis,
        green: Option<Snapshot>,
        deadline: Instant,
    ) -> (Examination, Vec<String>) {
        let failed = sealed.tests.iter().enumerate().filter(|(_, test)| test.outcome.had_failure());
        let asked = SecondPass {
            diagnosis: Diagnosis { known_issues: Vec::new(), ..diagnosis.clone() },
            attrs: failed.map(|(number, test)| (number, test.attrs.clone())).collect(),
            green,
            time: self.time_until(deadline),
        };
        let is_of_run = |(found, _): &(Examination, _)| {
            let Examination { suspects, changes, experiments } = found;
            let tests = suspects.iter().map(|it| it.test).chain(changes.iter().map(|it| it.test));
            tests.chain(experiments.iter().map(|it| it.0)).all(|test| (test as usize) < sealed.tests.len())
        };
        let why = match self.exchange(|turn| turn.message(&asked), Receiver::message) {
            Ok(Ok(found)) if is_of_run(&found) => return found,
            Ok(Ok(_)) => "the Job's pod named tests that the run lacks".to_owned(),
            _ if self.is_canceled() => return Default::default(),
            Ok(Err(why)) | Err(Loss { why, .. }) => why,
        };
        (Examination::default(), vec![format!("the failed tests were not run again: {why}")])
    }

    pub fn ask(
        mut self,
        sealed: &SealedRun,
        replay: Replay,
        subject: u32,
        question: &Question,
        deadline: Instant,
    ) -> Result<Answer> {
        let task = Task::Ask { subject, question: question.clone(), time: self.time_until(deadline) };
        let answer = self.exchange(
            |turn| turn.message(&task).and_then(|()| turn.stream(|out| bundle::write(sealed, &replay, &[], out))),
            Receiver::message,
        );
        Ok(Answer { run_id: sealed.run.id.clone(), ..answer.map_err(unanswered)?.map_err(Error::Invalid)? })
    }

    fn time_until(&self, deadline: Instant) -> Duration {
        deadline.saturating_duration_since(Instant::now()).min(self.deadline)
    }
}

impl Runs {
    /// How a line ends in a Job of the repository that these runs are confined to, and what it prints; not masked.
    pub async fn shell_in_job(
        &self,
        line: String,
        timeout: Duration,
        cancel: CancellationToken,
    ) -> Result<(Ending, String)> {
        let only = self.1.clone();
        self.cancelable(cancel, move |context, stop| {
            let Some(only @ Confinement { place: Place::Job(spec), .. }) = only.as_deref() else {
                return Err(Error::Invalid("this repository runs no Jobs".to_owned()));
            };
            let task = Task::Shell { line, timeout: timeout.min(spec.deadline) };
            let answer = context.start_job(only, spec, &stop).and_then(|mut job| {
                let answer = job.exchange(|turn| turn.message(&task), Receiver::message::<(Ending, String)>)?;
                let (ending, mut text) = answer.map_err(|why| failed_in_pod(&why))?;
                if ending == Ending::TimedOut && timeout > spec.deadline {
                    job.warnings.push(format!("`job.deadlineSeconds` allows only {} s", spec.deadline.as_secs()));
                }
                text.extend(job.warnings.iter().map(|note| format!("\n[{note}]")));
                Ok((ending, text))
            });
            answer.or_else(|loss| match stop.is_cancelled() {
                true => Ok((Ending::Canceled, String::new())),
                false => Err(unanswered(loss)),
            })
        })
        .await
    }
}

fn failed_in_pod(why: &str) -> Loss {
    format!("in the Job's pod: {why}").into()
}
