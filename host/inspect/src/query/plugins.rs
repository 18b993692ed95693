//! How long each plugin took in a run, and what each filter dropped from its first summary.

use super::{Asked, Reply};
use crate::Analysis;
use glassbox_diagnose::FilterStep;
use glassbox_model::{Origin, Usage};
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::time::Duration;

pub fn of_run(asked: &Asked<'_>, analysis: &Analysis) -> Reply {
    let mut slowest_first: Vec<&Usage> = analysis.plugins.iter().collect();
    slowest_first.sort_by_key(|usage| Reverse(usage.working));
    let wanted = asked.query.text.as_deref().unwrap_or_default().to_lowercase();
    let mut dropped = asked.list("dropped");
    // The late filters drop what nearly made it into the summary.
    for step in analysis.filters.iter().rev() {
        for (kind, text) in &step.dropped_items {
            if step.filter == wanted || text.to_lowercase().contains(&wanted) {
                dropped.offer(|| json!({"by": step.filter, "kind": kind, "text": text}));
            }
        }
    }
    let lists = vec![
        dropped,
        asked.list("filters").of(analysis.filters.iter().map(step)),
        asked.list("plugins").of(slowest_first.into_iter().map(usage)),
    ];
    asked.page(json!({"plugins": [], "filters": []}), lists)
}

fn step(FilterStep { filter, received, kept, cut, folded, dropped, .. }: &FilterStep) -> Value {
    json!({"filter": filter, "received": received, "kept": kept, "cut": cut, "folded": folded, "dropped": dropped})
}

fn usage(usage: &Usage) -> Value {
    let milliseconds = |time: Duration| (time.as_secs_f64() * 1e4).round() / 10.0;
    let mut entry =
        json!({"name": usage.name, "work_ms": milliseconds(usage.working), "load_ms": milliseconds(usage.loading)});
    if usage.origin != Origin::Bundled {
        entry["origin"] = json!(usage.origin);
        entry["version"] = json!(usage.version);
        entry["sha256"] = json!(usage.sha256);
    }
    if usage.was_stopped {
        entry["stopped"] = true.into();
    }
    entry
}
