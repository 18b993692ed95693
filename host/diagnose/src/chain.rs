//! Runs the filters, one after the other.
//!
//! Invariant (no invention): an item's text is only ever replaced by spans of itself, and its
//! count, tests and attrs only by those of the items that it stands for.

use crate::{Filter, FilterStep, Filters, Selection, Stage};
use glassbox_budget::largest;
use glassbox_model::{Attrs, CUT_MARK, Item, Pick, SelectionRequest, Span, key};
use std::collections::VecDeque;

/// What a folded item remembers of the others: enough to name a few and to find their requests.
const INHERITED: [&str; 3] = [key::NAME, key::PROJECT, key::REQUEST];
const MOST_INHERITED: usize = 200;
/// A filter is taken to overestimate the cost of what it keeps by at most this factor.
const MOST_OVERESTIMATE: u32 = 3;

pub struct Chain<'a> {
    filters: &'a dyn Filters,
    attrs: Attrs,
    /// Those of [`Stage::Select`] that have not run yet.
    pending: VecDeque<Box<dyn Filter + 'a>>,
    pub steps: Vec<FilterStep>,
    pub warnings: Vec<String>,
}

impl<'a> Chain<'a> {
    /// `attrs` go into every request.
    pub fn new(filters: &'a dyn Filters, attrs: Attrs) -> Chain<'a> {
        Chain { filters, attrs, pending: VecDeque::new(), steps: Vec::new(), warnings: Vec::new() }
    }

    /// The indices of the items of one log that the trimming filters keep, the most important first; without such a
    /// filter, all from the last to the first. The caller holds at most `max_items` of what they stand for.
    pub fn trim(&mut self, mut items: Vec<Item>, max_items: u64) -> Vec<usize> {
        let filters =
            if items.is_empty() { Vec::new() } else { self.filters.of_stage(Stage::Trim, &mut self.warnings) };
        let request = SelectionRequest { token_budget: 0, attrs: self.attrs.clone().with(key::MAX_ITEMS, max_items) };
        let (mut indices, mut kept) = (Vec::from_iter(0..items.len()), None);
        for filter in filters {
            let Some(selection) = filter.select(&request, &items, &mut self.warnings) else { continue };
            self.note(&selection, &items);
            let picked = Vec::from_iter(selection.picks.iter().map(|pick| pick.index as usize));
            kept = Some(Vec::from_iter(picked.iter().map(|&place| indices[place])));
            // The next filter gets them in the log's order again.
            let mut places = picked;
            places.sort_unstable();
            (indices, items) = places.into_iter().map(|at| (indices[at], std::mem::take(&mut items[at]))).unzip();
        }
        kept.unwrap_or_else(|| indices.into_iter().rev().collect())
    }

    /// Runs filters until one has named the causes. The last one is left for [`Chain::cut`] in any case.
    pub fn rank(&mut self, mut items: Vec<Item>, token_budget: u32) -> Vec<Item> {
        if !items.is_empty() {
            self.pending = self.filters.of_stage(Stage::Select, &mut self.warnings).into();
        }
        while self.pending.len() > 1 && items.iter().all(|item| item.cause.is_none()) {
            items = self.run_next(items, token_budget);
        }
        items
    }

    /// Runs the remaining filters, the last of which by convention cuts the items to the budget.
    ///
    /// A filter can only estimate what a reply will cost. So a monotone one gets the largest budget whose items `fit`.
    pub fn cut(&mut self, mut items: Vec<Item>, token_budget: u32, fit: impl Fn(&[Item]) -> bool) -> Vec<Item> {
        while self.pending.len() > 1 {
            items = self.run_next(items, token_budget);
        }
        let Some(filter) = self.pending.pop_front() else { return items };
        let mut select = |token_budget, items: &[Item]| {
            filter.select(&SelectionRequest { token_budget, attrs: self.attrs.clone() }, items, &mut self.warnings)
        };
        let selection = match filter.is_monotone() {
            true => largest_selection(&items, token_budget * MOST_OVERESTIMATE, select, fit),
            false => select(token_budget, &items),
        };
        self.accept(selection, items)
    }

    fn run_next(&mut self, items: Vec<Item>, token_budget: u32) -> Vec<Item> {
        let (request, filter) =
            (SelectionRequest { token_budget, attrs: self.attrs.clone() }, self.pending.pop_front());
        let selection = filter.and_then(|filter| filter.select(&request, &items, &mut self.warnings));
        self.accept(selection, items)
    }

    /// The items stay as they are if the filter failed.
    fn accept(&mut self, selection: Option<Selection>, mut items: Vec<Item>) -> Vec<Item> {
        let Some(selection) = selection else { return items };
        self.note(&selection, &items);
        selection.picks.iter().map(|pick| apply(pick, &mut items)).collect()
    }

    /// A trimming filter runs once for each log, and has one step for them all.
    fn note(&mut self, Selection { filter, picks }: &Selection, items: &[Item]) {
        let known = self.steps.iter().position(|step| step.filter == *filter).unwrap_or_else(|| {
            self.steps.push(FilterStep { filter: filter.clone(), ..FilterStep::default() });
            self.steps.len() - 1
        });
        self.steps[known].add(items, picks);
    }
}

/// What a monotone filter selects with the largest budget, up to `most`, at which that fits; else with none.
fn largest_selection(
    items: &[Item],
    most: u32,
    mut select: impl FnMut(u32, &[Item]) -> Option<Selection>,
    fit: impl Fn(&[Item]) -> bool,
) -> Option<Selection> {
    let widest = select(most, items)?;
    // No smaller budget reaches past these, which keeps the further calls cheap.
    let used = widest.picks.iter().flat_map(|pick| pick.group.iter().chain([&pick.index]));
    let items = &items[..used.max().map_or(0, |&last| last as usize + 1)];
    let fits = |Selection { picks, .. }: &Selection| {
        let mut items = items.to_vec();
        fit(&Vec::from_iter(picks.iter().map(|pick| apply(pick, &mut items))))
    };
    if fits(&widest) {
        return Some(widest);
    }
    let mut best = None;
    largest(most as usize, |budget| {
        let fitting = select(budget as u32, items).filter(fits);
        fitting.map(|selection| best = Some(selection)).is_some()
    });
    best.or_else(|| select(0, items))
}

fn apply(pick: &Pick, items: &mut [Item]) -> Item {
    let mut item = std::mem::take(&mut items[pick.index as usize]);
    item.cause = pick.cause.or(item.cause);
    if !pick.spans.is_empty() {
        item.text = keep(&item.text, &pick.spans);
    }
    for (number, &index) in pick.group.iter().enumerate() {
        let other = std::mem::take(&mut items[index as usize]);
        item.count = item.count.saturating_add(other.count);
        item.tests.extend(other.tests);
        if number < MOST_INHERITED {
            item.attrs.0.extend(other.attrs.0.into_iter().filter(|(key, _)| INHERITED.contains(&key.as_str())));
        }
    }
    if !pick.group.is_empty() {
        let mut seen = rustc_hash::FxHashSet::default();
        item.tests.retain(|&test| seen.insert(test));
    }
    item
}

/// The spans of the text, with a mark wherever more than white space was dropped. A mark at the
/// start of a line stands for whole lines; anywhere else, for a part of one.
fn keep(text: &str, spans: &[Span]) -> String {
    let mut kept = String::new();
    let mut end = 0;
    for span in spans {
        mark(&mut kept, &text[end..span.start as usize]);
        end = span.end as usize;
        kept.push_str(&text[span.start as usize..end]);
    }
    mark(&mut kept, &text[end..]);
    kept.truncate(kept.trim_end().len());
    kept
}

fn mark(kept: &mut String, dropped: &str) {
    let is_at_line_start = |kept: &String| kept.is_empty() || kept.ends_with('\n');
    if dropped.starts_with('\n') && !is_at_line_start(kept) {
        kept.push('\n');
    }
    let was_at_line_start = is_at_line_start(kept);
    if !dropped.trim().is_empty() {
        kept.push_str(CUT_MARK);
    }
    if !was_at_line_start && dropped.ends_with(char::is_whitespace) {
        kept.push(if dropped.ends_with('\n') { '\n' } else { ' ' });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, spans: &[(u32, u32)]) -> String {
        keep(text, &spans.iter().map(|&(start, end)| Span { start, end }).collect::<Vec<_>>())
    }

    #[test]
    fn every_cut_is_marked() {
        assert_eq!(check("one two three", &[(4, 7)]), "…two…");
        assert_eq!(check("one\ntwo\nthree\n", &[(0, 4), (8, 14)]), "one\n…three");
    }

    #[test]
    fn dropped_white_space_still_separates() {
        assert_eq!(check("not\n\n  ok", &[(0, 3), (7, 9)]), "not\nok");
        assert_eq!(check("4 2", &[(0, 1), (2, 3)]), "4 2");
    }
}
