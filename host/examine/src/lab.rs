//! Runs the trials of one run, one at a time and within their time.

use crate::likeness::Verdict;
use crate::{Error, Result};
use futures::FutureExt;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, MaybeDone, OptionFuture, maybe_done};
use glassbox_capture::{Program, Trial, Trials, Tried};
use glassbox_docker::Docker;
use glassbox_model::trial::{Task, TestName, Watch};
use glassbox_model::{Outcome, Status, Test, is_masked, key};
use glassbox_sealed::SealedRun;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::time::{Duration, Instant};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// How long before the deadline a trial is told to stop. One that is still there by then is left to its supervisor.
const TIME_TO_STOP: Duration = Duration::from_millis(250);

pub struct Lab<'a> {
    pub(crate) first: &'a SealedRun,
    pub(crate) trials: &'a Trials,
    docker: &'a Docker,
    cancel: CancellationToken,
    deadline: Instant,
    /// No further trial is taken to be quicker than the quickest so far.
    quickest: Cell<Option<Duration>>,
    /// The runner does not work without the rest of the user's line.
    pub(crate) needs_whole_line: Cell<bool>,
    /// Nobody asked for these trials.
    pub(crate) is_unasked: Cell<bool>,
}

/// A trial that goes on while it is waited for. Dropping it ends it.
pub(crate) struct Begun<'a> {
    running: Pin<Box<MaybeDone<LocalBoxFuture<'a, glassbox_capture::Result<Tried>>>>>,
    stop: CancellationToken,
    /// Of one that waits for its turn.
    release: Option<oneshot::Sender<Vec<Watch>>>,
}

impl Begun<'_> {
    #[must_use]
    pub fn released(mut self, watches: Vec<Watch>) -> Self {
        let _ = self.release.take().map(|release| release.send(watches));
        self
    }
}

impl<'a> Lab<'a> {
    pub fn new(
        first: &'a SealedRun,
        trials: &'a Trials,
        docker: &'a Docker,
        cancel: CancellationToken,
        deadline: Instant,
    ) -> Lab<'a> {
        let (quickest, needs_whole_line, is_unasked) = Default::default();
        Lab { first, trials, docker, cancel, deadline, quickest, needs_whole_line, is_unasked }
    }

    pub(crate) fn test(&self, number: u32) -> &'a Test {
        &self.first.tests[number as usize]
    }

    pub(crate) fn file_of(&self, test: &Test) -> PathBuf {
        Path::new(&self.first.run.cwd).join(test.attrs.get(key::FILE).unwrap_or_default())
    }

    /// As seen from the run's folder.
    pub(crate) fn relative(&self, file: &Path) -> String {
        let cwd = Path::new(&self.first.run.cwd);
        let (steps_up, shared) =
            cwd.ancestors().enumerate().find(|(_, above)| file.starts_with(above)).unwrap_or((0, cwd));
        format!("{}{}", "../".repeat(steps_up), file.strip_prefix(shared).unwrap_or(file).display())
    }

    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now() + TIME_TO_STOP)
    }

    /// Whether hooks can choose this test among those of its runner.
    pub(crate) fn can_choose(&self, test: &Test) -> bool {
        self.runner_of(test).is_some()
    }

    fn runner_of(&self, test: &Test) -> Option<&'a glassbox_capture::Runner> {
        self.trials.replay.runners.iter().find(|runner| Some(runner.start.id.as_str()) == test.attrs.get(key::START))
    }

    /// The tests that the same start of the runner ran, the subject too, in the order in which they began.
    pub(crate) fn peers(&self, subject: u32) -> Vec<u32> {
        let start = self.test(subject).attrs.get(key::START);
        let is_peer = |test: &Test| test.outcome != Outcome::Skipped && test.attrs.get(key::START) == start;
        let mut peers =
            Vec::from_iter((0..).zip(&self.first.tests).filter(|(_, test)| is_peer(test)).map(|(number, _)| number));
        peers.sort_by_key(|&number| self.test(number).started);
        peers
    }

    /// A trial of the subjects, which are of one runner, with the others around them as in the first run.
    pub(crate) fn trial(&self, subjects: &[u32], others: &[u32]) -> Result<Trial> {
        let (test, mut task) = (self.test(subjects[0]), Task::default());
        let program = match (self.runner_of(test), test.attrs.get(key::RERUN)) {
            _ if self.needs_whole_line.get() => Program::Line(self.trials.replay.line.clone()),
            (Some(runner), _) => Program::Runner(runner.clone()),
            (None, Some(line)) => Program::Line(line.to_owned()),
            (None, None) => {
                let name = &test.name;
                return Err(Error::Invalid(format!(
                    "{name:?} has no `rerun` line; glassbox does not know how its runner chooses a test"
                )));
            }
        };
        let holds_secret = match &program {
            Program::Runner(runner) => runner.start.arguments.iter().any(|word| is_masked(word)),
            Program::Line(line) => is_masked(line),
        };
        if holds_secret {
            let why = "the command held a secret, which is not stored; export it as a variable, run the test again, and then ask";
            return Err(Error::Invalid(why.to_owned()));
        }
        if self.can_choose(test) {
            let chosen = BTreeSet::from_iter(subjects.iter().chain(others));
            let (peers, file) =
                (self.peers(subjects[0]), |number: u32| self.file_of(self.test(number)).display().to_string());
            task.tests =
                Vec::from_iter(peers.iter().filter(|number| chosen.contains(number)).map(|&number| TestName {
                    file: file(number),
                    name: self.test(number).name.clone(),
                    project: self.test(number).attrs.get(key::PROJECT).unwrap_or_default().to_owned(),
                    is_subject: subjects.contains(&number),
                }));
            let mut other_files = BTreeSet::from_iter(peers.iter().map(|&number| file(number)));
            task.tests.iter().for_each(|test| _ = other_files.remove(&test.file));
            other_files.iter().for_each(|file| task.attrs.push(key::OTHER_FILE, file));
        }
        if self.is_unasked.get() {
            task.attrs.flag(key::LOCAL_ONLY);
        }
        Ok(Trial { program, task, revision: None, reads_backends: false, awaited_watches: None })
    }

    pub(crate) fn run(&self, trial: Trial) -> Result<Tried> {
        self.finish(self.begin(trial)?, None)
    }

    /// A trial that would surely be cut off is not begun: a test that is ended leaves its set-up behind.
    pub(crate) fn begin(&self, trial: Trial) -> Result<Begun<'a>> {
        let is_subject = |test: &&Test| trial.task.tests.iter().any(|own| own.is_subject && own.name == test.name);
        let longest = self
            .first
            .tests
            .iter()
            .filter(|test| test.outcome.had_failure())
            .filter(is_subject)
            .map(|test| test.duration_ms)
            .max();
        let least = self.quickest.get().unwrap_or_default().max(Duration::from_millis(longest.unwrap_or_default()));
        if self.cancel.is_cancelled() || self.time_left() <= least {
            return Err(Error::OutOfTime);
        }
        let stop = self.cancel.child_token();
        Ok(Begun {
            running: Box::pin(maybe_done(self.trials.run(trial, self.docker, stop.clone()).boxed_local())),
            stop,
            release: None,
        })
    }

    /// Starts the subject's runner while another trial runs, if it can wait for its turn. That hides its start-up.
    pub(crate) fn begin_early(&self, subject: u32) -> Option<Begun<'a>> {
        // The host writes nothing where a confined command that is running could have put a link.
        self.runner_of(self.test(subject))
            .filter(|runner| runner.start.attrs.has(key::WAITS) && !self.trials.is_confined())?;
        let (release, watches) = oneshot::channel();
        let begun =
            self.begin(Trial { awaited_watches: Some(watches.shared()), ..self.trial(&[subject], &[]).ok()? }).ok()?;
        Some(Begun { release: Some(release), ..begun })
    }

    /// `next` starts meanwhile.
    pub(crate) fn finish(
        &self,
        Begun { mut running, stop, .. }: Begun<'a>,
        next: Option<&mut Begun<'a>>,
    ) -> Result<Tried> {
        let began = Instant::now();
        let start_next = async {
            OptionFuture::from(next.map(|next| next.running.as_mut())).await;
            std::future::pending().await
        };
        let is_in_time = self.wait(async {
            tokio::select! {
                () = running.as_mut() => return true,
                () = start_next => {}
                () = tokio::time::sleep(self.time_left()) => stop.cancel(),
            }
            let _ = tokio::time::timeout_at(self.deadline.into(), running.as_mut()).await;
            false
        });
        let tried = running.as_mut().take_output().filter(|_| is_in_time).ok_or(Error::OutOfTime)??;
        self.quickest.set(Some(self.quickest.get().unwrap_or(Duration::MAX).min(began.elapsed())));
        if tried.sealed.run.status == Status::Killed && stop.is_cancelled() { Err(Error::OutOfTime) } else { Ok(tried) }
    }

    /// How the subject fares among these others.
    pub(crate) fn verdict(&self, subject: u32, others: &[u32]) -> Result<Verdict> {
        Ok(Verdict::of(self, subject, &self.run(self.trial(&[subject], others)?)?))
    }

    pub(crate) fn wait_in_time<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.wait(async { tokio::time::timeout(self.time_left(), work).await }).map_err(|_| Error::OutOfTime)
    }

    pub(crate) fn wait<T>(&self, work: impl Future<Output = T>) -> T {
        Handle::current().block_on(work)
    }
}
