//! What follows capture: a run is compared with the earlier ones, diagnosed and stored.

use crate::context::Context;
use crate::stored::Stored;
use crate::{Diagnosis, Finished, Result, history};
use glassbox_diagnose::Diagnosed;
use glassbox_inspect::Analysis;
use glassbox_model::Status;
use glassbox_plugins::Plugins;
use glassbox_sealed::{Details, SealedRun};

impl Context {
    /// A run that could not be captured leaves nothing behind.
    pub fn conclude(&self, id: &str, plugins: &Plugins, captured: Result<SealedRun>) -> Result<Finished> {
        let store = self.store()?;
        let mut sealed = captured.inspect_err(|_| drop(store.remove(&[id])))?;
        if !sealed.tests.is_empty() {
            let work_tree = |details: &Details| details.revision.as_ref()?.work_tree.clone();
            let was_edited = |id: &str| {
                let then = store.details::<Stored>(id).ok().flatten().and_then(|stored| work_tree(&stored.details));
                then.zip(work_tree(&sealed.details)).is_some_and(|(then, now)| then != now)
            };
            history::mark(&mut sealed.tests, &store.earlier_results(&sealed.run)?, was_edited);
        }
        (sealed.seal.baseline, sealed.details.is_sealed) = (store.baseline(&sealed.run)?, true);

        let Diagnosed { diagnosis, fingerprints, templates, filter_steps, warnings } =
            self.diagnose(&sealed, plugins, &sealed.details.options)?;
        sealed.details.warnings.extend(warnings);
        let analysis = Analysis {
            diagnosis: Some(diagnosis.clone()),
            causes: fingerprints,
            filters: filter_steps,
            plugins: plugins.usage(),
        };
        let trouble = match self.keep(&sealed, analysis, &diagnosis.to_json()) {
            Ok(()) => match self.learn_and_evict(&sealed, templates, &diagnosis) {
                Ok(()) => return Ok(Finished { run: sealed.run, diagnosis }),
                Err(error) => format!("this run was stored, but then {error}"),
            },
            Err(error) => format!("this run was not stored, and cannot be queried: {error}"),
        };
        // The command has run, so its verdict must reach the caller.
        sealed.details.warnings.insert(0, trouble);
        let diagnosis = self.diagnose(&sealed, plugins, &sealed.details.options)?.diagnosis;
        Ok(Finished { run: sealed.run, diagnosis })
    }

    fn keep(&self, sealed: &SealedRun, analysis: Analysis, reply: &str) -> Result<()> {
        let SealedRun { run, tests, events, details, seal, files } = sealed;
        seal.write(&**files)
            .map_err(|source| glassbox_store::Error::Files { path: files.location().into(), source })?;
        Ok(self.store()?.finish(run, tests, events, &Stored { details, analysis }, reply)?)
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
