//! A stored run as people look at it: whole, typed and in windows, where queries answer within a token budget.
//!
//! Invariant (read-only): nothing here changes a run, or makes its summary again.
//! Every call blocks: from async code, use `spawn_blocking`.

mod causes;
mod detail;
mod logs;
mod overview;
mod pages;
mod plugins;
mod recent;
mod sources;
mod stacks;
mod tests;
mod timeline;
mod tokens;

pub use detail::EntryDetail;
pub use logs::{LogLine, LogQuery};
pub use overview::{RunHead, RunOverview, RunSearch};
pub use pages::{Image, Snapshot, SnapshotQuery};
pub use plugins::PluginReport;
pub use tests::{TestDetail, TestQuery, TestRow};
pub use timeline::{Timeline, TimelineQuery};
pub use tokens::TokenReport;

use crate::capture::learn_env_files;
use crate::evidence::Evidence;
use crate::shared::Shared;
use crate::{Result, Runs};
use glassbox_model::{MILLISECOND, Masker, Run, Secrets, Status, Timestamp};
use recent::Recent;
use schemars::JsonSchema;
use serde::Serialize;
use std::ops::Range;
use std::sync::Arc;

const RUNS_KEPT_OPEN: usize = 3;
const SEARCHES_KEPT: usize = 16;
const DEFAULT_LIMIT: usize = 50;
const LARGEST_LIMIT: usize = 500;

/// Cheap to clone. It keeps the runs that were looked at last in memory, with their indexes.
#[derive(Clone)]
pub struct Viewer {
    runs: Runs,
    opened: Arc<Recent<String, RunView>>,
}

pub struct RunView {
    shared: Arc<Shared>,
    evidence: Evidence,
    masker: Masker,
    history: Recent<(), tests::History>,
    rows: Recent<(), timeline::Rows>,
    searches: Recent<logs::Search, logs::Index>,
}

/// A part of a long list: 50 items unless a `limit` is given, and at most 500.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct Window<T> {
    pub items: Vec<T>,
    pub total: usize,
    pub limit: usize,
    pub offset: usize,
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
        let (shared, run) = (&self.runs.0, self.find(id)?);
        if run.status == Status::Running {
            return Ok(Arc::new(RunView::new(shared, Evidence { run, ..Evidence::default() })));
        }
        self.opened.get_or_make(run.id.clone(), || Ok(RunView::new(shared, shared.store()?.load(run)?.into())))
    }
}

impl RunView {
    fn new(shared: &Arc<Shared>, evidence: Evidence) -> RunView {
        let mut secrets = secrets(shared);
        learn_env_files(&mut secrets, evidence.run.cwd.as_ref(), &evidence.run.command, &evidence.reach);
        RunView {
            shared: shared.clone(),
            evidence,
            masker: secrets.masker(),
            history: Recent::new(1),
            rows: Recent::new(1),
            searches: Recent::new(SEARCHES_KEPT),
        }
    }
}

/// For what was not masked on its way into the store: source files and settings.
fn secrets(shared: &Shared) -> Secrets {
    let mut secrets = Secrets::of_environment();
    shared.home.secrets().unwrap_or_default().iter().for_each(|secret| secrets.add(secret.expose()));
    secrets
}

impl<T> Window<T> {
    /// An empty window on `total` items.
    fn new(total: usize, offset: Option<u32>, limit: Option<u32>) -> Window<T> {
        let limit = limit.map_or(DEFAULT_LIMIT, |limit| LARGEST_LIMIT.min(limit as usize));
        Window { items: Vec::new(), total, limit, offset: offset.unwrap_or_default() as usize }
    }

    /// Moves to the multiple of the limit whose window holds `position`.
    fn move_to(&mut self, position: usize) {
        self.offset = position.min(self.total.saturating_sub(1)) / self.limit.max(1) * self.limit;
    }

    fn range(&self) -> Range<usize> {
        self.offset.min(self.total)..self.offset.saturating_add(self.limit).min(self.total)
    }
}

/// Epoch milliseconds, to the microsecond.
fn moment(time: Timestamp) -> Option<f64> {
    (time > 0).then(|| (time / 1_000) as f64 / (MILLISECOND / 1_000) as f64)
}

fn first_line(text: &str) -> String {
    const LONGEST: usize = 300;
    let line = text.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default();
    crate::text::cut(&crate::text::without_colours(line), LONGEST).into_owned()
}

fn attr(attrs: &glassbox_model::Attrs, key: &str) -> Option<String> {
    attrs.get(key).filter(|value| !value.is_empty()).map(str::to_owned)
}
