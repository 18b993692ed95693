//! A sealed run as people look at it: whole, typed and in windows, where queries answer within a token budget.

mod causes;
mod detail;
mod logs;
mod overview;
mod pages;
mod stacks;
mod suspects;
mod tests;
mod timeline;
mod tokens;

pub use detail::EntryDetail;
pub use logs::{LogLine, LogQuery};
pub use overview::{RunHead, RunList, RunOverview, RunSearch};
pub use pages::{Image, Snapshot, SnapshotQuery};
pub use tests::{TestDetail, TestQuery, TestRow};
pub use timeline::{Timeline, TimelineQuery};
pub use tokens::TokenReport;

use crate::{Analysis, History, Recent};
use console::strip_ansi_codes;
use glassbox_model::{MILLISECOND, Timestamp, cut};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Parsers;
use schemars::JsonSchema;
use serde::Serialize;
use std::ops::Range;

const SEARCHES_KEPT: usize = 16;
const DEFAULT_LIMIT: usize = 50;
const LARGEST_LIMIT: usize = 500;

/// One run, with the indexes that its page has needed so far.
pub struct RunView {
    sealed: SealedRun,
    analysis: Analysis,
    /// The bytes of the reply that it gave; empty if it gave none.
    reply: String,
    parsers: Box<dyn Parsers + Send + Sync>,
    history: Box<dyn History>,
    earlier: Recent<(), tests::Earlier>,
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

impl RunView {
    pub fn new(
        sealed: SealedRun,
        analysis: Analysis,
        reply: String,
        parsers: Box<dyn Parsers + Send + Sync>,
        history: Box<dyn History>,
    ) -> RunView {
        let (earlier, rows, searches) = (Recent::new(1), Recent::new(1), Recent::new(SEARCHES_KEPT));
        RunView { sealed, analysis, reply, parsers, history, earlier, rows, searches }
    }
}

impl<T> Window<T> {
    /// An empty window on `total` items.
    pub fn new(total: usize, offset: Option<u32>, limit: Option<u32>) -> Window<T> {
        let limit = limit.map_or(DEFAULT_LIMIT, |limit| LARGEST_LIMIT.min(limit as usize));
        Window { items: Vec::new(), total, limit, offset: offset.unwrap_or_default() as usize }
    }

    /// Moves to the multiple of the limit whose window holds `position`.
    fn move_to(&mut self, position: usize) {
        self.offset = position.min(self.total.saturating_sub(1)) / self.limit.max(1) * self.limit;
    }

    /// The positions of its items in the whole list.
    pub fn range(&self) -> Range<usize> {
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
    cut(&strip_ansi_codes(line), LONGEST).into_owned()
}

fn attr(attrs: &glassbox_model::Attrs, key: &str) -> Option<String> {
    attrs.get(key).filter(|value| !value.is_empty()).map(str::to_owned)
}
