//! What each filter did to the items, kept for the `plugins` query.

use glassbox_model::{Item, Pick, cut};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

const MOST_DROPPED_KEPT: usize = 300;
const LONGEST_TEXT: usize = 160;

/// A stored format: fields are only added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FilterStep {
    pub filter: String,
    pub received: usize,
    pub kept: usize,
    /// Of those that it kept.
    pub cut: usize,
    /// Into one that it kept.
    pub folded: usize,
    pub dropped: usize,
    /// The kind and the start of each dropped item, as far as there is room, the gravest first.
    pub dropped_items: Vec<(String, String)>,
}

impl FilterStep {
    pub(crate) fn add(&mut self, items: &[Item], picks: &[Pick]) {
        let mut is_used = vec![false; items.len()];
        for &index in picks.iter().flat_map(|pick| pick.group.iter().chain([&pick.index])) {
            is_used[index as usize] = true;
        }
        let mut dropped: Vec<&Item> =
            items.iter().zip(is_used).filter(|(_, used)| !used).map(|(item, _)| item).collect();
        dropped.sort_by_key(|item| Reverse(item.level));
        let brief = |item: &&Item| (item.kind.clone(), cut(item.text.trim(), LONGEST_TEXT).into_owned());
        let is_cut = |pick: &&Pick| {
            let kept: u32 = pick.spans.iter().map(|span| span.end - span.start).sum();
            !pick.spans.is_empty() && (kept as usize) < items[pick.index as usize].text.len()
        };
        self.received += items.len();
        self.kept += picks.len();
        self.cut += picks.iter().filter(is_cut).count();
        self.folded += picks.iter().map(|pick| pick.group.len()).sum::<usize>();
        self.dropped += dropped.len();
        self.dropped_items.extend(dropped.iter().take(MOST_DROPPED_KEPT - self.dropped_items.len()).map(brief));
    }
}
