//! Opens runs for their pages, and lists them.

use crate::stored::StoredHistory;
use crate::{Result, Runs};
use glassbox_diagnose::fingerprint::Fingerprint;
use glassbox_inspect::view::{RunHead, RunList, RunSearch, RunView, Window};
use glassbox_inspect::{Analysis, Recent};
use glassbox_model::{Caller, Run, Status, search_words};
use glassbox_sealed::{Details, SealedRun};
use glassbox_store::{RunFilter, RunPage};
use std::sync::Arc;

const RUNS_KEPT_OPEN: usize = 3;

/// Cheap to clone. It keeps the runs that were looked at last in memory, with their indexes. Every call blocks.
#[derive(Clone)]
pub struct Viewer {
    runs: Runs,
    opened: Arc<Recent<String, RunView>>,
}

impl Viewer {
    pub fn new(runs: Runs) -> Viewer {
        Viewer { runs, opened: Arc::new(Recent::new(RUNS_KEPT_OPEN)) }
    }

    /// `id` may be the start of one, or `latest`.
    pub fn find(&self, id: &str) -> Result<Run> {
        self.runs.0.find(id)
    }

    /// A run that is under way has no evidence yet.
    pub fn open(&self, id: &str) -> Result<Arc<RunView>> {
        let run = self.find(id)?;
        if run.status == Status::Running {
            return self.view(SealedRun::empty(run), Analysis::default()).map(Arc::new);
        }
        // A push that was cut off looks killed until it is repeated.
        self.opened.get_or_make(format!("{} {:?} {}", run.id, run.status, run.duration_ms), || {
            let (sealed, analysis) = self.runs.0.load(run)?;
            self.view(sealed, analysis)
        })
    }

    fn view(&self, mut sealed: SealedRun, mut analysis: Analysis) -> Result<RunView> {
        let context = &self.runs.0;
        let (plugins, reply) = (context.plugins_of(&sealed)?, context.store()?.summary(&sealed.run.id)?);
        // Version 0.1.0 stored the reply alone.
        if analysis.diagnosis.is_none() && reply.is_some() {
            match context.diagnose(&sealed, &plugins, &sealed.details.options) {
                Ok(again) => (analysis.diagnosis, analysis.causes) = (Some(again.diagnosis), again.fingerprints),
                Err(error) => sealed.details.warnings.push(format!("its causes cannot be shown: {error}")),
            }
        }
        let (parsers, history) = (Box::new(context.parsers(plugins)), Box::new(StoredHistory(context.store.clone())));
        Ok(RunView::new(sealed, analysis, reply.unwrap_or_default(), parsers, history))
    }

    /// Newest first. It reads none of their evidence.
    pub fn search(&self, caller: &Caller, search: &RunSearch) -> Result<RunList> {
        fn given(text: &Option<String>) -> Option<&str> {
            text.as_deref().map(str::trim).filter(|text| !text.is_empty())
        }
        let (wanted, repos) =
            (given(&search.q).unwrap_or_default().to_lowercase(), caller.repos_within(given(&search.repo))?);
        let mut window = Window::new(0, search.offset, search.limit);
        let Some(store) = self.runs.0.store.existing()? else { return Ok(RunList { window, has_more: false }) };
        let filter = RunFilter {
            repos: repos.as_deref(),
            branch: given(&search.branch),
            commit: given(&search.commit),
            id: given(&search.id),
            has_failed: search.failed == Some(true),
            words: &search_words(&wanted),
            ..RunFilter::default()
        };
        let RunPage { runs, total, has_more } = store.page(&filter, window.limit as u32, window.offset as u32)?;
        let head = |(run, repo, listed): (Run, String, Option<Listed>)| {
            let Listed { details, causes } = listed.unwrap_or_default();
            RunHead { repo, ..RunHead::new(&run, &details, &causes) }
        };
        (window.items, window.total) = (runs.into_iter().map(head).collect(), total as usize);
        Ok(RunList { window, has_more })
    }

    /// The repositories that have a run.
    pub fn repos(&self, caller: &Caller) -> Result<Vec<String>> {
        let repos = self.runs.0.store.existing()?.map(|store| store.run_repos()).transpose()?;
        Ok(repos.into_iter().flatten().filter(|repo| caller.sees(repo)).collect())
    }
}

/// The part of a run's JSON that a list shows.
#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Listed {
    causes: Vec<Fingerprint>,
    #[serde(flatten)]
    details: Details,
}
