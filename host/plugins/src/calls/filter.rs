//! Calls to a telemetry filter.
//!
//! Invariant (no invention): a pick that leaves here names items and spans that exist, each once.

use super::ensure;
use crate::bindings::filter;
use crate::instance::exported;
use crate::{Error, Fault, Plugin};
use glassbox_model::{Item, Pick, SelectionRequest, Span};
use std::mem;

impl Plugin {
    /// The items that the filter keeps, most important first.
    pub fn select(&self, request: &SelectionRequest, items: &[Item]) -> Result<Vec<Pick>, Error> {
        self.with_instance(None, |mut instance| {
            let guest = exported!(instance, filter)?;
            let request = filter::Request { token_budget: request.token_budget, attrs: request.attrs.0.clone() };
            let lowered: Vec<_> = items.iter().map(lower_item).collect();
            let bytes = items.iter().map(|item| item.text.len() + size_of::<Item>()).sum();
            let picks = instance.given(bytes).call(|store| guest.call_select(store, &request, &lowered))??;
            let mut is_used = vec![false; items.len()];
            picks.into_iter().map(|pick| checked_pick(pick, items, &mut is_used)).collect()
        })
    }
}

fn lower_item(item: &Item) -> filter::Item {
    let Item { kind, source, time, level, template, count, tests, cause, overhead, text, attrs, .. } = item.clone();
    filter::Item { kind, source, time, level: level.0, template, count, tests, cause, overhead, text, attrs: attrs.0 }
}

fn checked_pick(pick: filter::Pick, items: &[Item], is_used: &mut [bool]) -> Result<Pick, Fault> {
    let filter::Pick { index, spans, group, cause } = pick;
    for &index in [index].iter().chain(&group) {
        ensure!((index as usize) < items.len(), "it picked the index {index}, out of {} items", items.len());
        ensure!(!mem::replace(&mut is_used[index as usize], true), "it picked the index {index} twice");
    }
    let text = &items[index as usize].text;
    let mut previous_end = 0;
    for &filter::Span { start, end } in &spans {
        let span = || format!("the span {start}..{end} of item {index}");
        ensure!(previous_end <= start && start <= end, "{} is out of order", span());
        ensure!(end as usize <= text.len(), "{} ends after its {} bytes", span(), text.len());
        ensure!(text.get(start as usize..end as usize).is_some(), "{} splits a character", span());
        previous_end = end;
    }
    let spans = spans.into_iter().map(|filter::Span { start, end }| Span { start, end }).collect();
    Ok(Pick { index, spans, group, cause })
}
