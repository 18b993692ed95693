//! What `tools/list` says. Every session pays for these words, so they are few; the schemas are
//! written out because generated ones carry `$ref`, `$schema` and titles.

use glassbox_runs::QueryType;
use rmcp::model::{Tool, ToolAnnotations};
use serde_json::{Value, json};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub enum Name {
    Run,
    Query,
    Examine,
    Execute,
    Digest,
    SearchKnowledge,
    RecordFix,
    InspectTrace,
    DomSnapshot,
    CreateSavepoint,
    Scenario,
}

/// The two savepoint tools are listed only when there is a container to save.
pub fn tools(has_savepoints: bool) -> Vec<(Name, Tool)> {
    let mut names = vec![
        Name::Run,
        Name::Query,
        Name::Examine,
        Name::Digest,
        Name::SearchKnowledge,
        Name::RecordFix,
        Name::InspectTrace,
        Name::DomSnapshot,
        Name::Execute,
    ];
    if has_savepoints {
        names.extend([Name::CreateSavepoint, Name::Scenario]);
    }
    names.into_iter().map(|name| (name, describe(name))).collect()
}

/// Over HTTP a command runs in a configured repository, and nothing may touch a container.
pub fn confined_tools() -> Vec<(Name, Tool)> {
    let mut tools = tools(false);
    for (_, tool) in tools.iter_mut().filter(|(name, _)| matches!(name, Name::Run | Name::Execute | Name::Digest)) {
        let description = "A configured repository, if there are several; paths are from its root";
        Arc::make_mut(&mut tool.input_schema)["properties"]["repo"] =
            json!({"type": "string", "description": description});
    }
    tools
}

fn describe(name: Name) -> Tool {
    let (text, number) = (json!({"type": "string"}), json!({"type": "number"}));
    let texts = json!({"type": "array", "items": text});
    let about = |schema: &Value, description: &str| merged(schema.clone(), json!({"description": description}));
    let run = json!({"entry_command": text, "sandbox_id": text, "target_containers": texts, "log_files": texts});
    let summary = json!({"source_map_base_path": text, "truncate_body_chars": number, "backend_log_levels": texts});
    match name {
        Name::Run => tool(
            "run_test_and_get_summary",
            "Run a test command and get the cause of its failure in 1,000 tokens: suspect functions, the browser's \
             requests, errors and page, and the backend's logs. Start here. Get detail with query_telemetry; if the \
             status is RUNNING, query the type summary.",
            merged(
                summary,
                json!({
                    "entry_command": about(&text, "Shell line, e.g. npm test"),
                    "sandbox_id": about(&text, "Runs with the same label are compared"),
                    "target_containers": about(&texts, "Backend containers, Compose services or projects"),
                    "target_pods": texts,
                    "log_files": about(&texts, "Backend log files"),
                    "cwd": text,
                    "env": {"type": "object", "additionalProperties": text},
                    "token_budget": number,
                    "timeout_ms": number,
                    "examine": about(&json!({"type": "boolean"}), "false: no reruns"),
                    "wait_ms": about(&number, "Answer RUNNING after this; 0 waits to the end"),
                }),
            ),
            &["entry_command"],
        ),
        Name::Query => reading(tool(
            "query_telemetry",
            "Get what a summary left out. test: one test's message and timeline. search: text anywhere in the run. \
             output: what the command printed, or with from_end its end. network_request_full: headers and bodies. Pass next_offset as offset \
             for the next page.",
            json!({
                "run_id": about(&text, "Or latest"), "sandbox_id": text,
                "query": {"type": "object", "required": ["type"], "properties": {
                    "type": {"type": "string", "enum": QueryType::ALL.map(|(name, _)| name)},
                    "test": about(&text, "Part of a test's name"),
                    "text": text,
                    "status": number,
                    "request_url": text,
                    "truncate_body_chars": number,
                    "backend_log_levels": {"anyOf": [texts, {"type": "string", "enum": ["full"]}]},
                    "offset": number,
                    "from_end": {"type": "boolean"},
                    "token_budget": number,
                    "wait_ms": number,
                }},
            }),
            &["run_id", "query"],
        )),
        Name::Examine => tool(
            "examine_test",
            "Rerun a failed test. probe, args [FILE:LINE, EXPR…]: values at that line. order: its polluter. \
             flaky [N]: how often it fails. base [REF]: does it fail there.",
            json!({
                "run_id": text, "question": {"type": "string", "enum": ["probe", "order", "flaky", "base"]},
                "args": texts, "test": text, "wait_ms": number,
            }),
            &["run_id", "question"],
        ),
        Name::Digest => reading(tool(
            "digest_logs",
            "Summarise existing logs, test reports, HAR files or Playwright traces of any size, as a run. Give files or text.",
            json!({"files": about(&texts, "Files, folders or archives"), "text": text, "source_map_base_path": text, "token_budget": number}),
            &[],
        )),
        Name::SearchKnowledge => reading(tool(
            "search_knowledge",
            "Find reviewed diagnoses of earlier failures by an error message or a description.",
            json!({"query": text, "repo": text, "cwd": text, "top_k": number, "token_budget": number}),
            &["query"],
        )),
        Name::RecordFix => tool(
            "record_fix",
            "Store why a run failed. After review, the same failure shows it in known_issues.",
            json!({
                "run_id": about(&text, "The failed run, or latest"), "root_cause": text, "fix": text,
                "cause": about(&number, "Its id in the summary, if there are several"),
                "problem": text, "evidence": about(&texts, "path:line"), "tags": texts,
            }),
            &["run_id", "root_cause", "fix"],
        ),
        Name::InspectTrace => reading(tool(
            "inspect_trace_correlation",
            "A run's requests and backend lines that hold a trace or request id.",
            json!({"run_id": text, "trace_id": text, "offset": number}),
            &["run_id", "trace_id"],
        )),
        Name::DomSnapshot => reading(tool(
            "get_dom_snapshot_at_time",
            "The page as text at a moment of a run (at_ms in its timeline).",
            json!({"run_id": text, "millisecond_offset": number, "test": text, "offset": number}),
            &["run_id", "millisecond_offset"],
        )),
        Name::Execute => tool(
            "execute_with_telemetry",
            "Legacy: run a command and get up to 20,000 tokens of raw telemetry.",
            run,
            &["entry_command"],
        ),
        Name::CreateSavepoint => tool(
            "create_sandbox_savepoint",
            "Save the state of the savepoint container, with its volumes. Restarts it.",
            json!({"savepoint_name": text}),
            &["savepoint_name"],
        ),
        Name::Scenario => tool(
            "run_deterministic_scenario",
            "Run a test with a trace id on its requests, then restore a savepoint if asked. Read it with query_telemetry.",
            merged(
                merged(run, summary),
                json!({"restore_savepoint_after": {"type": "boolean"}, "savepoint_name": text}),
            ),
            &["entry_command", "restore_savepoint_after"],
        ),
    }
}

fn tool(name: &'static str, description: &'static str, properties: Value, required: &[&str]) -> Tool {
    let mut schema = serde_json::Map::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties);
    if !required.is_empty() {
        schema.insert("required".into(), json!(required));
    }
    Tool::new(name, description, schema)
}

fn reading(tool: Tool) -> Tool {
    tool.annotate(ToolAnnotations::new().read_only(true))
}

/// The fields of both objects, those of `second` first.
fn merged(first: Value, mut second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (first, &mut second) {
        second.extend(first);
    }
    second
}
