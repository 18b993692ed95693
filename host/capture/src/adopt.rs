//! Completes a planned run with the evidence that a Job's pod has captured.
//!
//! Invariant (a pod says only what happened): the command can write all that comes back. So the run's identity, its
//! repository, commit and plugins, and every path that the host reads later, stay those of the plan.

use crate::live::KILLED;
use crate::{Capture, Loss, Replay, Snapshot};
use glassbox_model::{Run, Status, TestCounts, cut, now};
use glassbox_sealed::{Details, Examination, RunFiles, Seal, SealedRun};
use std::sync::Arc;

const MOST_WARNINGS: usize = 100;
const LONGEST_NOTE: usize = 1_000;

impl Capture {
    pub fn planned_details(&self) -> &Details {
        &self.sealed.details
    }

    pub fn files(&self) -> Arc<dyn RunFiles> {
        self.sealed.files.clone()
    }

    /// `returned` has its files in [`Capture::files`], and `warnings` are the host's own. It blocks.
    pub fn adopt(
        mut self,
        returned: Result<(SealedRun, Option<&Replay>), Loss>,
        mut warnings: Vec<String>,
    ) -> SealedRun {
        self.own_secrets.iter().for_each(|secret| self.secrets.add(secret));
        let (mut sealed, tree) = (self.sealed, futures::executor::block_on(self.revision));
        sealed.details.revision = tree.revision.clone();
        sealed.details.sources_hash = tree.hash.clone().filter(|_| tree.revision.is_none());
        match returned.and_then(|returned| check(&returned.0).map(|()| returned)) {
            Ok((SealedRun { run, tests, events, details, seal, .. }, replay)) => {
                let Run { started, status, exit_code, signal, duration_ms, unlisted, .. } = run;
                // The order of runs goes by it, so a node's clock must not decide it.
                let started = started.min(now()).max(sealed.run.started);
                let counts = TestCounts::of(&tests);
                sealed.run =
                    Run { started, status, exit_code, signal, duration_ms, unlisted, tests: counts, ..sealed.run };
                let Details { logs, screenshots, reason, unread_containers, .. } = details;
                warnings.extend(details.warnings);
                sealed.details = Details { logs, screenshots, reason, unread_containers, ..sealed.details };
                sealed.seal = Seal { baseline: Vec::new(), examination: Examination::default(), ..seal };
                (sealed.tests, sealed.events) = (tests, events);
                if let Some(replay) = replay {
                    replay.learn(&mut self.secrets);
                    let _ = replay.write(&self.secrets, &*sealed.files);
                } else if status == Status::Ok && !sealed.tests.is_empty() {
                    let written = Snapshot::write(&tree, &self.secrets.masker(), &*sealed.files);
                    sealed.details.has_snapshot = written.unwrap_or(false);
                }
            }
            Err(Loss { why, is_out_of_time }) => {
                let run = &mut sealed.run;
                (run.status, run.exit_code) = (if is_out_of_time { Status::Timeout } else { Status::Killed }, KILLED);
                run.duration_ms = now().saturating_sub(run.started) / glassbox_model::MILLISECOND;
                sealed.details.reason = Some(why);
            }
        }
        let masker = self.secrets.masker();
        let shown = |note: &String| cut(&masker.mask(note), LONGEST_NOTE).into_owned();
        sealed.details.warnings = warnings.iter().take(MOST_WARNINGS).map(shown).collect();
        sealed.details.reason = sealed.details.reason.as_ref().map(shown);
        sealed
    }
}

fn check(sealed @ SealedRun { run, tests, details, .. }: &SealedRun) -> Result<(), Loss> {
    let problem = if matches!(run.status, Status::Running | Status::Unknown) {
        "it has no verdict"
    } else if run.status == Status::Ok && (run.exit_code != 0 || TestCounts::of(tests).failed > 0) {
        "it is green although its command or a test has failed"
    } else if let Err(problem) = sealed.check() {
        problem
    } else if details.logs.iter().any(|log| sealed.scan(log, |_| ()).is_err()) {
        "one of its logs cannot be read"
    } else {
        return Ok(());
    };
    Err(format!("the run that the Job's pod handed back was refused, as {problem}; check `job.image`").into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_model::{Event, Outcome, Test};
    use glassbox_plugins::{Catalog, Choice, Options};
    use glassbox_sealed::{Log, Screenshot};

    async fn adopted(change: impl FnOnce(&mut SealedRun)) -> SealedRun {
        let folder = tempfile::tempdir().unwrap();
        let run = Run { id: "planned".into(), cwd: folder.path().display().to_string(), started: 7, ..Run::default() };
        let plugins = Catalog::new(Vec::new(), Options::default()).choose(&Choice::default(), &[]).unwrap();
        let details = Details { repo: "app".into(), ..Details::default() };
        let capture = Capture::new(run, details, plugins, None, &[], vec!["the-services-own-key".into()]);
        let mut returned = SealedRun::empty(Run { status: Status::Ok, ..Run::default() });
        change(&mut returned);
        tokio::task::spawn_blocking(|| capture.adopt(Ok((returned, None)), Vec::new())).await.unwrap()
    }

    #[tokio::test]
    async fn a_pod_chooses_neither_the_runs_identity_nor_what_the_host_reads() {
        let SealedRun { run, details, .. } = adopted(|returned| {
            (returned.run.id, returned.run.sandbox_id) = ("other".into(), Some("other".into()));
            (returned.details.repo, returned.details.source_maps) = ("other".into(), Some("/other".into()));
            returned.details.plugin_choice.push(Default::default());
            returned.details.warnings.push("saw the-services-own-key".into());
        })
        .await;
        assert_eq!((&*run.id, run.sandbox_id, run.started, run.status), ("planned", None, 7, Status::Ok));
        assert_eq!((&*details.repo, details.source_maps, details.plugin_choice.len()), ("app", None, 0));
        assert_eq!(details.warnings, ["saw [redacted]"]);
    }

    #[tokio::test]
    async fn a_run_that_contradicts_itself_is_refused() {
        let refusal = async |change: fn(&mut SealedRun)| {
            let sealed = adopted(change).await;
            assert_eq!((sealed.run.status, sealed.tests.len(), sealed.events.len()), (Status::Killed, 0, 0));
            sealed.details.reason.unwrap()
        };
        assert!(refusal(|it| it.run.status = Status::Running).await.contains("no verdict"));
        assert!(refusal(|it| it.run.exit_code = 1).await.contains("green"));
        let failed = |it: &mut SealedRun| it.tests.push(Test { outcome: Outcome::Failed, ..Test::default() });
        assert!(refusal(failed).await.contains("green"));
        assert!(refusal(|it| it.events.push(Event { test: Some(0), ..Event::default() })).await.contains("lacks"));
        let page = |it: &mut SealedRun| {
            let (file, media_type) = ("screenshot-0".into(), "text/html".into());
            it.details.screenshots.push(Screenshot { file, media_type, test: None });
        };
        assert!(refusal(page).await.contains("no image"));
        let damaged = |it: &mut SealedRun| {
            it.files.write("log-0", b"no log").unwrap();
            it.details.logs.push(Log { file: "log-0".into(), info: Default::default(), is_before_run: false });
        };
        assert!(refusal(damaged).await.contains("cannot be read"));
    }
}
