//! Connects the second pass, and a user's questions, with the store and the plugins.

use crate::context::Context;
use crate::jobs::unanswered;
use crate::place::Rerun;
use crate::stored::Stored;
use crate::{Answer, Diagnosis, Error, ExamineRequest, Result, Runs, SecondPass};
use glassbox_capture::{Confinement, JobSpec, Place, Replay, Snapshot, Trials};
use glassbox_diagnose::new_warnings;
use glassbox_examine::{Lab, has_failed_subtest};
use glassbox_model::{Run, Status, cut};
use glassbox_sealed::{Examination, SealedRun};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};
use tokio_util::sync::CancellationToken;

/// The default allowance is the first run's time, within these.
const LEAST_ALLOWANCE: Duration = Duration::from_secs(10);
const MOST_ALLOWANCE: Duration = Duration::from_secs(60);
/// For ranking, diagnosing and storing, before a caller stops waiting.
const TIME_TO_ANSWER: Duration = Duration::from_millis(500);
const NO_LIMIT: Duration = Duration::from_secs(365 * 24 * 3_600);
const REPLAYS_KEPT: usize = 50;
const RUNS_SEARCHED_FOR_GREEN: u32 = 200;
const NAMES_LISTED: usize = 5;

impl Context {
    /// Whether it has added to the run.
    pub fn second_pass(
        &self,
        sealed: &mut SealedRun,
        diagnosis: &Diagnosis,
        rerun: Rerun,
        asked: SecondPass,
        cancel: CancellationToken,
    ) -> bool {
        let mut replays = self.replays.lock().unwrap_or_else(PoisonError::into_inner);
        replays.push_front((sealed.run.id.clone(), rerun.replay().clone()));
        replays.truncate(REPLAYS_KEPT);
        drop(replays);
        if asked.is_wanted == Some(false)
            || asked.allowance == Some(Duration::ZERO)
            || sealed.run.status != Status::Failed
        {
            return false;
        }
        let (now, first_run) = (Instant::now(), Duration::from_millis(sealed.run.duration_ms));
        let mut deadline =
            now + asked.allowance.unwrap_or(first_run.clamp(LEAST_ALLOWANCE, MOST_ALLOWANCE)).min(NO_LIMIT);
        // A caller who has been told that the run goes on will ask again.
        if let Some(answer_by) = asked.answer_by.filter(|&answer_by| answer_by > now) {
            deadline = deadline.min(answer_by.checked_sub(TIME_TO_ANSWER).unwrap_or(now));
        }
        let green = || self.last_green(&sealed.run);
        let (found, warnings) = match rerun {
            Rerun::Here(trials) => self.find_suspects(sealed, diagnosis, &trials, green, cancel, deadline),
            Rerun::InJob(job, _) => job.find_suspects(sealed, diagnosis, green(), deadline),
        };
        let has_news = !found.experiments.is_empty() || !found.suspects.is_empty() || !warnings.is_empty();
        sealed.seal.examination = found;
        sealed.details.warnings.extend(new_warnings(warnings, &sealed.details.warnings));
        has_news
    }

    /// Also gives its warnings.
    pub fn find_suspects(
        &self,
        sealed: &SealedRun,
        diagnosis: &Diagnosis,
        trials: &Trials,
        green: impl FnOnce() -> Option<Snapshot>,
        cancel: CancellationToken,
        deadline: Instant,
    ) -> (Examination, Vec<String>) {
        let (lab, mut warnings) = (Lab::new(sealed, trials, &self.docker, cancel, deadline), Vec::new());
        let found = self.with_filters(&trials.plugins, |filters| {
            glassbox_examine::second_pass(&lab, diagnosis, filters, green, &mut warnings)
        });
        (found, warnings)
    }

    fn last_green(&self, run: &Run) -> Option<Snapshot> {
        let store = self.store().ok()?;
        let is_green =
            |other: &Run| other.status == Status::Ok && (&other.command, &other.cwd) == (&run.command, &run.cwd);
        let green = store.newest(Some(run.workspace()), RUNS_SEARCHED_FOR_GREEN).ok()?.into_iter().find(is_green)?;
        Snapshot::read(&store.details::<Stored>(&green.id).ok()??.details, &*store.files(&green.id))
    }

    fn examine(
        &self,
        run: Run,
        request: &ExamineRequest,
        confinement: Option<Arc<Confinement>>,
        cancel: CancellationToken,
        deadline: Instant,
    ) -> Result<Answer> {
        let (sealed, analysis) = self.load(run)?;
        check_place(&sealed, confinement.as_deref())?;
        let subject = subject(&sealed, analysis.diagnosis.as_ref(), request.test.as_deref())?;
        let replays = self.replays.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = replays.iter().find(|(id, _)| *id == sealed.run.id).map(|(_, replay)| replay.clone());
        drop(replays);
        let lacks = || {
            Error::Invalid(
                "this run does not say how its runner was started; run the test again, and ask about that run"
                    .to_owned(),
            )
        };
        let mut replay = kept.or_else(|| Replay::read(&*sealed.files)).ok_or_else(lacks)?;
        replay.log_files.retain(|path| confinement.as_ref().is_none_or(|only| path.starts_with(only.fence().root)));
        if let Some(only) = &confinement
            && let Place::Job(spec) = &only.place
        {
            let time_to_start = spec.time_to_start.min(deadline.saturating_duration_since(Instant::now()));
            let spec = JobSpec { time_to_start, ..spec.clone() };
            let job = self.start_job(only, &spec, &cancel).map_err(|loss| match Instant::now() < deadline {
                true => unanswered(loss),
                false => glassbox_examine::Error::OutOfTime.into(),
            });
            return job?.ask(&sealed, replay, subject, &request.question, deadline);
        }
        let trials = Trials::of_stored(&sealed, replay, self.plugins_of(&sealed)?, confinement, &self.own_secrets());
        let trials = trials.beside(self.cluster.clone());
        Ok(glassbox_examine::ask(
            &Lab::new(&sealed, &trials, &self.docker, cancel, deadline),
            subject,
            &request.question,
        )?)
    }
}

impl Runs {
    /// Runs a failed test of a stored run again, to answer a question. Cancelling ends its trial.
    pub async fn examine(&self, request: ExamineRequest, cancel: CancellationToken) -> Result<Answer> {
        let deadline = Instant::now() + request.timeout.unwrap_or(NO_LIMIT).min(NO_LIMIT);
        let run = cancel.run_until_cancelled(self.wait_for(&request.run_id, request.timeout)).await;
        let unfinished = || Error::Invalid("the run has not finished; ask again when it has".to_owned());
        let run = run.transpose()?.filter(|run| run.status != Status::Running).ok_or_else(unfinished)?;
        let confinement = self.1.clone();
        self.cancelable(cancel, move |context, stop| context.examine(run, &request, confinement, stop, deadline)).await
    }

    /// The token that `work` gets is also canceled at shutdown, and when this call is dropped.
    pub(crate) async fn cancelable<T: Send + 'static>(
        &self,
        cancel: CancellationToken,
        work: impl FnOnce(&Context, CancellationToken) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let stop = self.0.shutdown.child_token();
        let _ends_with_call = stop.clone().drop_guard();
        let answer = self.blocking({
            let stop = stop.clone();
            move |context| work(context, stop)
        });
        let mut answer = std::pin::pin!(self.0.tasks.track_future(answer));
        if let Some(answer) = cancel.run_until_cancelled(&mut answer).await {
            return answer;
        }
        stop.cancel();
        answer.await
    }

    /// The command of a stored run, masked, and its repository's name if it was confined.
    pub async fn origin(&self, run_id: &str) -> Result<(String, Option<String>)> {
        let run_id = run_id.to_owned();
        self.blocking(move |context| {
            let run = context.find(&run_id)?;
            let details = context.store()?.details::<Stored>(&run.id)?.map(|stored| stored.details).unwrap_or_default();
            Ok((run.command, details.fence.map(|_| details.repo)))
        })
        .await
    }
}

/// What a confined command has said of its own start must never be run outside its confinement.
fn check_place(SealedRun { run, details, .. }: &SealedRun, confinement: Option<&Confinement>) -> Result<()> {
    let problem = match (&details.fence, confinement) {
        _ if run.is_digest => "a digest has no command to run again; run the test through glassbox first".to_owned(),
        (Some(_), None) => {
            format!("this run was confined to the repository {:?}; ask through the service", details.repo)
        }
        (None, Some(_)) => "this run was not made in a configured repository; run the test there first".to_owned(),
        (Some(fence), Some(only)) if fence.root != only.fence().root => {
            format!("this run is not of the repository {:?}; name its own", only.repo)
        }
        _ => return Ok(()),
    };
    Err(Error::Invalid(problem))
}

/// A test whose name is the very text comes before those that hold it.
fn subject(sealed: &SealedRun, diagnosis: Option<&Diagnosis>, wanted: Option<&str>) -> Result<u32> {
    let shown = diagnosis.into_iter().flat_map(|diagnosis| &diagnosis.causes).flat_map(|cause| &cause.failures);
    let numbers = shown.flat_map(|failure| failure.tests.iter().copied()).chain(0..sealed.tests.len() as u32);
    let failed = numbers
        .filter_map(|number| Some((number, sealed.tests.get(number as usize)?)))
        .filter(|(_, test)| test.outcome.had_failure());
    let (failed, part) = (Vec::from_iter(failed), wanted.unwrap_or_default().trim().to_lowercase());
    let exact = failed.iter().find(|(_, test)| test.name.to_lowercase() == part);
    if let Some((number, _)) = exact.or_else(|| {
        failed.iter().find(|(_, test)| test.name.to_lowercase().contains(&part) && !has_failed_subtest(sealed, test))
    }) {
        return Ok(*number);
    }
    let names = sealed.tests.iter().filter(|test| test.outcome.had_failure()).take(NAMES_LISTED);
    Err(Error::Invalid(match Vec::from_iter(names.map(|test| cut(&test.name, 100))).join("; ") {
        names if names.is_empty() => "no test failed in this run; ask about one in which a test did".to_owned(),
        names => format!("no failed test has {:?} in its name; among those that failed: {names}", cut(&part, 100)),
    }))
}
