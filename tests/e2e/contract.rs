//! The MCP tools, as the clients of mcp-glassbox call them, and what we added to them.

use crate::support::{BINARY, Mcp, Project, assert_hides, assert_shows, eventually};
use serde_json::{Value, json};
use std::path::Path;

const RUN: &str = "run_test_and_get_summary";
const LOGS: &str = r#"printf '%s\n' 'INFO 0 ERRORS so far' 'WARN disk at 91%' 'error: pay failed' '    at charge (pay.js:7:3)' 'FATAL giving up' >> app.log; exit 3"#;

fn query(mcp: &mut Mcp, run: &Value, query: Value) -> Value {
    mcp.call("query_telemetry", json!({"run_id": run["run_id"], "query": query}))
}

#[test]
#[ignore = "needs the MCP client"]
fn the_tools_are_listed_briefly_with_inline_schemas() {
    let names =
        |tools: &[Value]| tools.iter().map(|tool| tool["name"].as_str().unwrap().to_owned()).collect::<Vec<_>>();
    let without = Project::new().with_env("GLASSBOX_SAVEPOINT_CONTAINER", " ").mcp(&[]).tools();
    assert_eq!(names(&without)[..2], [RUN, "query_telemetry"]);
    assert!(!names(&without).contains(&"create_sandbox_savepoint".to_owned()));

    let project =
        Project::new().with_env("GLASSBOX_SAVEPOINT_CONTAINER", "db").with_env("DOCKER_HOST", "unix:///nonexistent");
    let mut mcp = project.mcp(&[]);
    let tools = mcp.tools();
    assert_eq!(tools.len(), without.len() + 2);
    let listing = json!({"tools": tools}).to_string();
    assert!(!listing.contains("$ref") && !listing.contains("$schema"));
    let tokens = mcp.tokens(&listing);
    assert!(tokens < 1_500, "{tokens}");
    assert!(!project.base_dir().exists(), "listing tools must not create a store");
}

#[test]
#[ignore = "needs the MCP client"]
fn a_summary_has_the_contracts_shape_and_queries_its_detail() {
    let project = Project::new();
    let mut mcp = project.mcp(&[]);
    let run = mcp.call(RUN, json!({"sandbox_id": "", "entry_command": LOGS, "log_files": ["app.log"], "unknown": 1}));
    let summary = &run["summary"];
    assert_eq!(
        (&summary["run_id"], &summary["status"], &summary["exit_code"]),
        (&run["run_id"], &json!("FAILED"), &json!(3))
    );
    assert_eq!(
        summary["counts"],
        json!({"network_failures": 0, "console_errors": 0, "page_errors": 0, "backend_warn_error_lines": 3})
    );
    assert_shows(&summary["backend_logs"], &["[app.log]", "disk at 91%", "pay failed", "pay.js:7", "giving up"]);
    assert_hides(summary, &["0 ERRORS"]);

    let logs =
        |mcp: &mut Mcp, levels: Value| query(mcp, &run, json!({"type": "backend_logs", "backend_log_levels": levels}));
    assert_eq!(
        logs(&mut mcp, json!(["error"])),
        json!({"backend_logs": ["[app.log]", "error: pay failed\n    at charge (pay.js:7:3)", "FATAL giving up"]})
    );
    assert_eq!(logs(&mut mcp, json!([])), json!({"backend_logs": []}));
    assert_shows(&logs(&mut mcp, json!("full")), &["0 ERRORS"]);
    assert_eq!(
        query(&mut mcp, &run, json!({"type": "network_by_status", "status": 500})),
        json!({"network_failures": []})
    );
    assert_eq!(query(&mut mcp, &run, json!({"type": "network_request_full"})), Value::Null);
    assert_eq!(query(&mut mcp, &run, json!({"type": "console_errors"})), json!({"console_errors": []}));
    let full = query(&mut mcp, &run, json!({"type": "full_telemetry"}));
    assert_eq!((full["backend_container_logs"].as_array().unwrap().len(), &full["page_errors"]), (5, &json!([])));
    assert!(full["startedAtMs"].as_u64().unwrap() > 1_700_000_000_000);
    assert_eq!(query(&mut mcp, &run, json!({"type": "search", "text": "DISK AT 91%"}))["matches"][0]["line"], 2);
    let trace = mcp.call("inspect_trace_correlation", json!({"run_id": run["run_id"], "trace_id": "so far"}));
    assert_eq!(trace["backend_logs"], json!(["INFO 0 ERRORS so far"]));

    drop(mcp);
    assert_eq!(query(&mut project.mcp(&[]), &run, json!({"type": "summary"})), run, "a run survives a restart");
}

#[test]
#[ignore = "needs the MCP client"]
fn requests_are_kept_whole_and_their_bodies_cut_on_request() {
    let project = Project::new();
    let entry = |url: &str, status: u16, text: &str| {
        json!({"startedDateTime": "2030-01-01T00:00:00Z", "time": 5,
            "request": {"method": "GET", "url": url, "headers": [{"name": "Accept", "value": "text/plain"}]},
            "response": {"status": status, "headers": [], "content": {"mimeType": "text/plain", "text": text}}})
    };
    let entries = [entry("http://shop.test/ok", 200, "fine"), entry("http://shop.test/pay", 502, "upstream closed")];
    project.write(
        "calls.har",
        json!({"log": {"version": "1.2", "creator": {"name": "test"}, "entries": entries}}).to_string(),
    );
    let mut mcp = project.mcp(&[]);
    let run = mcp.call("digest_logs", json!({"files": ["calls.har"], "truncate_body_chars": 8}));
    let cut = json!([{"url": "http://shop.test/pay", "method": "GET", "status": 502, "response_body": "upstream…"}]);
    assert_eq!(run["summary"]["network_failures"], cut);
    assert_eq!(
        query(&mut mcp, &run, json!({"type": "network_by_status", "truncate_body_chars": 8}))["network_failures"],
        cut
    );
    let rest = query(&mut mcp, &run, json!({"type": "network_request_full", "offset": 9}));
    assert_eq!((&rest["response_body"], &rest["request_headers"]["accept"]), (&json!("closed"), &json!("text/plain")));
    let success = query(&mut mcp, &run, json!({"type": "network_request_full", "request_url": "http://shop.test/ok"}));
    assert_eq!(success["response_body"], "fine");
}

#[test]
#[ignore = "needs the MCP client"]
fn the_legacy_tool_answers_with_everything_and_stores_nothing() {
    let project = Project::new();
    let reply =
        project.mcp(&[]).call("execute_with_telemetry", json!({"entry_command": LOGS, "log_files": ["app.log"]}));
    assert_eq!((&reply["status"], &reply["run_id"]), (&json!("FAILED"), &Value::Null));
    assert_shows(&reply["telemetry"]["backend_container_logs"], &["0 ERRORS", "giving up"]);
    assert_eq!(project.json(&["runs", "--json"]), json!([]));
}

#[test]
#[ignore = "needs the MCP client"]
fn variables_set_the_defaults_and_arguments_win() {
    let project = Project::new()
        .with_env("GLASSBOX_BACKEND_LOG_LEVELS", " fatal, ")
        .with_env("GLASSBOX_RUN_STORE_MAX_ENTRIES", "2")
        .with_env("GLASSBOX_EXECUTE_TIMEOUT_MS", "1500");
    project.write("sub/marker", "");
    let mut mcp = project.mcp(&[]);
    let first = mcp.call(RUN, json!({"entry_command": LOGS, "log_files": ["app.log"], "timeout_ms": 0}));
    assert_eq!(first["summary"]["backend_logs"], json!(["[app.log] FATAL giving up"]));
    assert_eq!(
        query(&mut mcp, &first, json!({"type": "backend_logs"})),
        json!({"backend_logs": ["[app.log]", "FATAL giving up"]})
    );

    let timed_out = &mcp
        .call(RUN, json!({"entry_command": "echo $WHO; ls; sleep 60", "cwd": "sub", "env": {"WHO": "a b"}}))["summary"];
    assert_eq!((&timed_out["status"], &timed_out["exit_code"]), (&json!("TIMEOUT"), &json!(137)));
    assert_shows(&timed_out["output"], &["a b", "marker"]);

    mcp.call(RUN, json!({"entry_command": "true"}));
    let evicted = mcp.error("query_telemetry", json!({"run_id": first["run_id"], "query": {"type": "summary"}}));
    assert!(evicted.starts_with("run not found"), "{evicted}");
    assert_eq!(std::fs::read_dir(project.base_dir().join("runs")).unwrap().count(), 2);
}

#[test]
#[ignore = "needs the MCP client"]
fn a_long_run_answers_running_and_its_summary_waits() {
    let project = Project::new();
    let mut mcp = project.mcp(&[]);
    let run = mcp.call(RUN, json!({"entry_command": "until [ -e go ]; do sleep 0.05; done; exit 4", "wait_ms": 50}));
    assert_eq!(run["summary"]["status"], "RUNNING");
    assert_eq!(query(&mut mcp, &run, json!({"type": "summary", "wait_ms": 50}))["summary"]["status"], "RUNNING");
    assert_eq!(project.json(&["runs", "--json"])[0]["status"], "RUNNING");
    project.write("go", "");
    assert_eq!(query(&mut mcp, &run, json!({"type": "summary"}))["summary"]["exit_code"], 4);
}

#[test]
#[ignore = "needs the MCP client"]
fn a_running_reply_has_the_failures_so_far() {
    let project = Project::new();
    let source = "const test = require('node:test');
        test('adds', () => {});
        test('rounds', () => { throw new Error('off by one'); });
        test('waits', async () => { while (!require('fs').existsSync('go')) await new Promise((done) => setTimeout(done, 20)); });";
    project.write("a.test.js", source);
    let mut mcp = project.mcp(&[]);
    let run = mcp.call(RUN, json!({"entry_command": "node a.test.js", "wait_ms": 50}));
    let mut so_far = Value::Null;
    eventually("the last test runs", || {
        so_far = query(&mut mcp, &run, json!({"type": "summary", "wait_ms": 50}))["summary"].take();
        so_far["running"] == json!(["waits"]) && so_far["tests"]["failed"] == 1
    });
    project.write("go", "");
    assert_eq!((&so_far["status"], &so_far["tests"]["passed"]), (&json!("RUNNING"), &json!(1)));
    assert_shows(&so_far["failures"], &["rounds", "a.test.js:3", "off by one"]);
}

#[test]
#[ignore = "needs the MCP client"]
fn output_is_paged_from_its_end_and_a_search_has_context() {
    let project = Project::new();
    let mut mcp = project.mcp(&[]);
    let run = mcp.call(RUN, json!({"entry_command": "seq -f 'step %g done' 900"}));
    let (mut lines, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let mut page = query(&mut mcp, &run, json!({"type": "output", "from_end": true, "offset": offset}));
        lines.splice(..0, page["output"].as_array().unwrap()[1..].iter().cloned());
        assert_eq!(lines.last().unwrap(), "step 900 done");
        offset = page["next_offset"].take();
    }
    assert_eq!(lines, Vec::from_iter((1..=900).map(|step| format!("step {step} done"))));

    let found = &project.query(&["search", "step 450 "])["matches"][0];
    assert_eq!(found["before"], json!(["step 448 done", "step 449 done"]));
    assert_eq!(found["after"], json!(["step 451 done", "step 452 done"]));
}

#[test]
#[ignore = "needs the MCP client"]
fn bad_calls_name_what_is_wrong() {
    let project = Project::new();
    let mut mcp = project.mcp(&[]);
    let invalid = "MCP error -32602: Input validation error: ";
    for (tool, arguments, start, mention) in [
        ("nope", json!({}), "MCP error -32602: Tool nope not found", RUN),
        (RUN, json!({}), invalid, "entry_command is required"),
        (RUN, json!({"entry_command": ""}), invalid, "entry_command"),
        (
            RUN,
            json!({"entry_command": "true", "target_containers": "db"}),
            invalid,
            "target_containers must be an array",
        ),
        (RUN, json!({"entry_command": "true", "backend_log_levels": "full"}), invalid, "backend_log_levels"),
        (RUN, json!({"entry_command": "true", "token_budget": 5}), invalid, "100 to 100000"),
        (RUN, json!({"entry_command": "true", "cwd": "nowhere"}), "cwd nowhere", "not a folder"),
        ("query_telemetry", json!({"run_id": "x", "query": {"type": "logs"}}), invalid, "backend_logs"),
        ("query_telemetry", json!({"run_id": "x", "query": {"type": "summary"}}), "run not found", "latest"),
        ("inspect_trace_correlation", json!({"run_id": "x", "trace_id": "t"}), "Run not found: x", "latest"),
        ("get_dom_snapshot_at_time", json!({"run_id": "x", "millisecond_offset": -1}), invalid, "millisecond_offset"),
        ("digest_logs", json!({"files": ["-"]}), invalid, "text"),
        ("digest_logs", json!({"files": ["gone.log"]}), "", "gone.log"),
    ] {
        let message = mcp.error(tool, arguments);
        assert!(message.starts_with(start) && message.contains(mention), "{tool}: {message}");
    }
    let run = mcp.call(RUN, json!({"entry_command": "true"}));
    let message = mcp.error("get_dom_snapshot_at_time", json!({"run_id": run["run_id"], "millisecond_offset": 5}));
    assert!(message.starts_with("No snapshot at 5ms for run"), "{message}");
}

#[test]
#[ignore = "needs the MCP client, and the workspace's examples built"]
fn an_orchestrator_offers_our_tools_beside_its_own() {
    let project = Project::new();
    let server = Path::new(BINARY).with_file_name("orchestrator");
    let mut mcp = Mcp::connect(&project, &[server.to_str().unwrap()]);
    assert_shows(&json!(mcp.tools()), &["test_command", RUN]);
    assert_eq!(mcp.order(json!({"call": "test_command", "arguments": {}}))["content"][0]["text"], "npm test");
    let run = mcp.call(RUN, json!({"entry_command": "echo hooks: $(ls $GLASSBOX_SCRATCH/adapters) >&2; exit 2"}));
    assert_eq!(run["summary"]["exit_code"], 2);
    let output = query(&mut mcp, &run, json!({"type": "output"}));
    assert_shows(&output, &["hooks:"]);
    assert_hides(&output, &["chromium"]);
}
