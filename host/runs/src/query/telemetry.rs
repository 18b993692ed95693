//! The contract's two unfiltered dumps.

use super::page::{List, Page};
use super::{Asked, Reply, console_errors, logs, network};
use crate::evidence::Evidence;
use crate::{Budget, Levels, Result, text};
use glassbox_model::{MILLISECOND, kind};
use serde_json::{Value, json};

pub fn full(asked: &Asked<'_>) -> Result<Reply> {
    let Evidence { run, .. } = asked.evidence;
    let mut head = json!({
        "run_id": run.id, "status": run.status, "exit_code": run.exit_code, "execution_time_ms": run.duration_ms,
        "startedAtMs": run.started / MILLISECOND,
    });
    if let Some(trace_id) = &run.trace_id {
        head["trace_id"] = trace_id.as_str().into();
        head["trace_path"] = asked.evidence.folder.to_string_lossy().into();
    }
    let tree = asked.evidence.events_of(kind::ACCESSIBILITY_TREE).find(|tree| !tree.text.is_empty());
    if let Some(tree) = tree.filter(|_| asked.query.offset == 0) {
        head["accessibility_tree"] = text::cut(&tree.text, asked.budget.0 as usize).into();
    }
    Ok(asked.page(head, lists(asked.evidence, asked.query.offset, asked.budget)?))
}

/// The reply of `execute_with_telemetry`.
pub fn legacy_telemetry(evidence: &Evidence) -> Result<String> {
    let Evidence { run, details, .. } = evidence;
    let mut head = json!({"status": run.status, "exit_code": run.exit_code, "execution_time_ms": run.duration_ms, "telemetry": {}});
    if let Some(reason) = &details.reason {
        head["reason"] = reason.as_str().into();
    }
    if !details.warnings.is_empty() {
        head["warnings"] = json!(details.warnings);
    }
    Ok(Page { head, lists: lists(evidence, 0, Budget::FULL)?, budget: Budget::FULL }.render())
}

fn lists(evidence: &Evidence, offset: usize, budget: Budget) -> Result<Vec<List>> {
    let list = |name| List::new(name, offset, budget);
    Ok(vec![
        list("browser_console_errors").of(console_errors(evidence)),
        list("network_failures").of(network::failures(evidence).map(|event| network::entry(event, None))),
        list("page_errors").of(evidence.events_of(kind::PAGE_ERROR).map(|event| Value::from(event.text.as_str()))),
        logs::backend(evidence, list("backend_container_logs"), &Levels::Full)?,
    ])
}
