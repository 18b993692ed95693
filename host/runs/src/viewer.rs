//! Opens runs for their pages, and lists them.

use crate::stored::{Stored, StoredHistory};
use crate::{Result, Runs};
use glassbox_inspect::view::{RunHead, RunSearch, RunView, Window};
use glassbox_inspect::{Analysis, Recent};
use glassbox_model::{Run, Status, search_words};
use glassbox_sealed::SealedRun;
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
        self.opened.get_or_make(run.id.clone(), || {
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
    pub fn search(&self, search: &RunSearch) -> Result<Window<RunHead>> {
        let wanted = search.q.as_deref().unwrap_or_default().to_lowercase();
        let (wanted, start) = (search_words(&wanted), search.id.as_deref().unwrap_or_default().trim().to_lowercase());
        let mut runs = self.runs.list(None)?;
        runs.retain(|run| run.id.starts_with(&start));
        runs.retain(|run| search.failed != Some(true) || ![Status::Ok, Status::Running].contains(&run.status));
        let head = |run: &Run| {
            let Stored { details, analysis } = self.runs.0.store()?.details(&run.id)?.unwrap_or_default();
            Ok(RunHead::new(run, &details, &analysis.causes))
        };
        if !wanted.is_empty() {
            let found =
                runs.iter().map(|run| head(run).map(|head| head.has_all(&wanted))).collect::<Result<Vec<_>>>()?;
            runs = runs.into_iter().zip(found).filter_map(|(run, is_found)| is_found.then_some(run)).collect();
        }
        let mut window = Window::new(runs.len(), search.offset, search.limit);
        window.items = runs[window.range()].iter().map(head).collect::<Result<_>>()?;
        Ok(window)
    }
}
