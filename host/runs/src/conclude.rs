//! What follows capture: a run is compared with the earlier ones, diagnosed and stored.

use crate::context::Context;
use crate::stored::Stored;
use crate::team::Memory;
use crate::{Diagnosis, Finished, Result, history};
use glassbox_diagnose::Diagnosed;
use glassbox_inspect::Analysis;
use glassbox_model::Status;
use glassbox_plugins::Plugins;
use glassbox_sealed::log::Record;
use glassbox_sealed::{Details, SealedRun};
use glassbox_store::team::Facts;
use glassbox_store::{Results, patiently};

const SHORT_OUTPUT_BYTES: u64 = 16 << 10;

impl Context {
    /// A run that could not be captured leaves nothing behind. `examine` says whether it has added to the run.
    pub fn conclude(
        &self,
        id: &str,
        plugins: &Plugins,
        captured: Result<SealedRun>,
        examine: impl FnOnce(&mut SealedRun, &Diagnosis) -> bool,
    ) -> Result<Finished> {
        let store = self.store()?;
        let mut sealed = captured.inspect_err(|_| drop(store.remove(&[id])))?;
        if !sealed.tests.is_empty() {
            let is_repeat = |id: &str| {
                let (run, stored) = (store.find(id).ok().flatten(), store.details::<Stored>(id).ok().flatten());
                let is_same_code =
                    |details: Details| details.code().is_some() && details.code() == sealed.details.code();
                run.is_some_and(|run| history::is_same_selection(&run, &sealed.run))
                    && (sealed.run.is_digest || stored.is_some_and(|stored| is_same_code(stored.details)))
            };
            let earlier = patiently(|| store.earlier_results_of_failed(&sealed.run, &sealed.tests))?;
            history::mark(&mut sealed.tests, &earlier, is_repeat);
        }
        (sealed.seal.baseline, sealed.details.is_sealed) = (patiently(|| store.baseline(&sealed.run))?, true);

        if sealed.details.fence.is_none() {
            sealed.details.ci = glassbox_team::ci_job();
        }

        let memory = Memory::new(self, &sealed.details);
        let diagnose = |sealed: &SealedRun| self.diagnose_with(sealed, plugins, &sealed.details.options, &memory);
        let mut diagnosed = diagnose(&sealed)?;
        if examine(&mut sealed, &diagnosed.diagnosis) {
            diagnosed = diagnose(&sealed)?;
        }
        let Diagnosed { diagnosis, fingerprints, templates, filter_steps, warnings } = diagnosed;
        sealed.details.warnings.extend(warnings);
        let analysis = Analysis {
            diagnosis: Some(diagnosis.clone()),
            causes: fingerprints,
            filters: filter_steps,
            plugins: plugins.usage(),
        };
        let printed = short_output(&sealed);
        let (reply, time_for_team) = (diagnosis.to_json(), || memory.flush());
        let trouble = match patiently(|| self.keep(&sealed, &analysis, &reply, None)) {
            Ok(()) => match self.learn_and_evict(&sealed, templates, &diagnosis) {
                Ok(()) => return Ok(Finished { run: sealed.run, diagnosis, printed, time_for_team: time_for_team() }),
                Err(error) => format!("this run was stored, but then {error}"),
            },
            Err(error) => format!("this run was not stored, and cannot be queried: {error}"),
        };
        // The command has run, so its verdict must reach the caller.
        sealed.details.warnings.insert(0, trouble);
        let diagnosis = diagnose(&sealed)?.diagnosis;
        Ok(Finished { run: sealed.run, diagnosis, printed, time_for_team: time_for_team() })
    }

    pub fn keep(
        &self,
        SealedRun { run, tests, events, details, seal, files }: &SealedRun,
        analysis: &Analysis,
        summary: &str,
        facts: Option<Facts>,
    ) -> glassbox_store::Result<()> {
        seal.write(&**files)
            .map_err(|source| glassbox_store::Error::Files { path: files.location().into(), source })?;
        let headline = analysis.causes.first().map_or("", |cause| &cause.headline);
        let (branch, commit) = (details.branch(), details.commit());
        let details = serde_json::to_string(&Stored { details, analysis })?;
        self.store.open()?.finish(run, &Results { tests, events, details, summary, headline, branch, commit, facts })
    }

    fn learn_and_evict(&self, sealed: &SealedRun, templates: Vec<u64>, diagnosis: &Diagnosis) -> Result<()> {
        let (store, SealedRun { run, tests, details, .. }) = (self.store()?, sealed);
        let evicted = store.evict(&run.id, self.settings.runs_kept);
        if run.status == Status::Ok && run.tests.flaky == 0 && !run.is_digest {
            store.set_baseline(run, templates)?;
        }
        self.knowledge.count_showing(diagnosis.known_issues.iter().map(|issue| issue.id.as_str()))?;
        self.knowledge.confirm(&details.repo, run, tests)?;
        Ok(evicted?)
    }
}

/// Standard output, then standard error.
fn short_output(sealed: &SealedRun) -> Option<String> {
    let logs = || sealed.details.logs.iter().filter(|log| log.info.is_output);
    if sealed.run.is_digest || logs().map(|log| log.info.bytes).sum::<u64>() > SHORT_OUTPUT_BYTES {
        return None;
    }
    let mut text = String::new();
    for log in logs() {
        let mut next_line = 1;
        let add = |record: &Record<'_>| {
            // Empty lines between records belong to none.
            text.extend((next_line..record.line).map(|_| '\n'));
            record.text.lines().for_each(|line| text.extend([line, "\n"]));
            next_line = record.line + record.text.lines().count() as u64;
        };
        sealed.scan(log, add).ok()?;
    }
    Some(text)
}
