//! Runs the filters, one after the other.
//!
//! Invariant (no invention): an item's text is only ever replaced by spans of itself, and its
//! count, tests and attrs only by those of the items that it stands for.

use super::FilterStep;
use crate::text::CUT_MARK;
use glassbox_model::{Item, Pick, SelectionRequest, Span};
use glassbox_plugins::{Kind, Plugins};

/// What a folded item remembers of the others: enough to name a few and to find their requests.
const INHERITED: [&str; 2] = ["name", "request"];
const MOST_INHERITED: usize = 200;

/// `when_ranked` is called once: when a filter has named the causes, or else before the last filter,
/// which by convention fits the items to the budget. It returns the tokens that it takes of that.
pub fn select(
    plugins: &Plugins,
    mut request: SelectionRequest,
    mut items: Vec<Item>,
    steps: &mut Vec<FilterStep>,
    warnings: &mut Vec<String>,
    when_ranked: impl FnOnce(&[Item], &mut Vec<String>) -> u32,
) -> Vec<Item> {
    if items.is_empty() {
        return items;
    }
    let (filters, mut when_ranked) = (plugins.of_kind(Kind::TelemetryFilter, warnings), Some(when_ranked));
    for (number, filter) in (1..).zip(&filters) {
        if let Some(call) =
            when_ranked.take_if(|_| number == filters.len() || items.iter().any(|item| item.cause.is_some()))
        {
            request.token_budget = request.token_budget.saturating_sub(call(&items, warnings));
        }
        let mut failures = Vec::new();
        let answer =
            filter.ask_or_fall_back(Kind::TelemetryFilter, &mut failures, |filter| filter.select(&request, &items));
        let remedy = if answer.is_some() { "with the bundled one" } else { "without it" };
        warnings.extend(failures.iter().map(|failure| format!("{failure}; the summary was made {remedy}")));
        if let Some((filter, picks)) = answer {
            steps.push(FilterStep::new(filter.name(), &items, &picks));
            items = picks.iter().map(|pick| apply(pick, &mut items)).collect();
        }
    }
    items
}

/// The plugin host has checked that each index is used once and that the spans are sound.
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
