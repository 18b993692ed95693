//! mcp-glassbox's two unfiltered dumps.

use super::page::{List, Page};
use super::{Asked, Reply, console_errors, logs, network};
use crate::Result;
use glassbox_budget::Budget;
use glassbox_model::{Levels, MILLISECOND, cut, kind};
use glassbox_sealed::SealedRun;
use serde_json::{Value, json};

pub fn full(asked: &Asked<'_>) -> Result<Reply> {
    let SealedRun { run, .. } = asked.sealed;
    let mut head = json!({
        "run_id": run.id, "status": run.status, "exit_code": run.exit_code, "execution_time_ms": run.duration_ms,
        "startedAtMs": run.started / MILLISECOND,
    });
    if let Some(trace_id) = &run.trace_id {
        head["trace_id"] = trace_id.as_str().into();
        head["trace_path"] = asked.sealed.files.location().into();
    }
    let tree = asked.sealed.events_of(kind::ACCESSIBILITY_TREE).find(|tree| !tree.text.is_empty());
    if let Some(tree) = tree.filter(|_| asked.query.offset == 0) {
        head["accessibility_tree"] = cut(&tree.text, asked.budget.0 as usize).into();
    }
    Ok(asked.page(head, lists(asked.sealed, asked.query.offset, asked.budget)?))
}

/// The reply of `execute_with_telemetry`.
pub fn all_telemetry(sealed: &SealedRun) -> Result<String> {
    let SealedRun { run, details, .. } = sealed;
    let mut head = json!({"status": run.status, "exit_code": run.exit_code, "execution_time_ms": run.duration_ms, "telemetry": {}});
    if let Some(reason) = &details.reason {
        head["reason"] = reason.as_str().into();
    }
    if !details.warnings.is_empty() {
        head["warnings"] = json!(details.warnings);
    }
    Ok(Page { head, lists: lists(sealed, 0, Budget::FULL)?, budget: Budget::FULL }.render())
}

fn lists(sealed: &SealedRun, offset: usize, budget: Budget) -> Result<Vec<List>> {
    let list = |name| List::new(name, offset, budget);
    Ok(vec![
        list("browser_console_errors").of(console_errors(sealed)),
        list("network_failures").of(network::failures(sealed).map(|event| network::entry(event, None))),
        list("page_errors").of(sealed.events_of(kind::PAGE_ERROR).map(|event| Value::from(event.text.as_str()))),
        logs::backend(sealed, list("backend_container_logs"), &Levels::Full)?,
    ])
}
