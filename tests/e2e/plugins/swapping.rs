//! One `glassbox mcp` process, whose strategies change between calls.

use super::*;
use crate::support::{Mcp, assert_hides, assert_shows};
use serde_json::{Value, json};

fn run(mcp: &mut Mcp, line: &str) -> Value {
    mcp.call("run_test_and_get_summary", json!({"entry_command": line, "log_files": ["app.log"]}))["summary"].take()
}

#[test]
#[ignore = "needs node"]
fn the_filter_the_parser_and_the_adapter_each_change_the_summary() {
    let project = Project::new();
    let mut mcp = project.write("checks", CHECKS).mcp(&[]);
    let use_only = |kind: &str| {
        project.succeeds(&["plugin", "install", "--yes", &frozen(kind)]);
        project.write("glassbox.toml", format!("[plugins.frozen-{kind}]\n"));
    };

    assert_shows(&run(&mut mcp, TWO_ERRORS), &["healthz", "card declined"]);
    use_only("filter");
    let filtered = run(&mut mcp, TWO_ERRORS);
    assert_shows(&filtered, &["card declined"]);
    assert_hides(&filtered, &["healthz"]);
    let query = json!({"run_id": "latest", "query": {"type": "plugins", "text": "HEALTHZ"}});
    let answer = mcp.call("query_telemetry", query);
    assert_eq!(answer["dropped"].as_array().unwrap().len(), 1, "{answer:#}");
    assert_shows(&answer["dropped"][0], &["frozen-filter", "probe of /healthz"]);
    assert!(project.usage_of("frozen-filter")[0]["work_ms"].as_f64().unwrap() > 0.0);

    let own_format = "printf '1|started\\n7|ledger is out of balance\\n' >> app.log; false";
    assert_hides(&run(&mut mcp, own_format), &["gravest"]);
    use_only("parser");
    assert_shows(&run(&mut mcp, own_format), &["gravest: ledger is out of balance"]);

    assert_hides(&run(&mut mcp, "sh checks"), &["refund is booked"]);
    use_only("adapter");
    assert_shows(&run(&mut mcp, "sh checks"), &["refund is booked"]);
}

#[test]
#[ignore = "needs node"]
fn a_changed_file_and_a_new_grant_count_from_the_next_call() {
    let project = Project::new();
    project.write("checks", CHECKS).write("p.wasm", fs::read(frozen("filter")).unwrap());
    let mut mcp = project.mcp(&["--plugin", "p.wasm"]);
    assert_hides(&run(&mut mcp, TWO_ERRORS), &["healthz"]);
    project.write("p.wasm", "half-written");
    assert!(mcp.error("run_test_and_get_summary", json!({"entry_command": "true"})).contains("not WebAssembly"));
    project.write("p.wasm", fs::read(frozen("adapter")).unwrap());
    assert_shows(&run(&mut mcp, TWO_ERRORS), &["healthz"]);
    assert_shows(&run(&mut mcp, "sh checks"), &["was denied"]);
    project.succeeds(&["plugin", "grant", "p.wasm", "launch"]);
    assert_shows(&run(&mut mcp, "sh checks"), &["refund is booked"]);
}

#[test]
#[ignore = "needs node"]
fn each_call_has_the_project_of_its_cwd() {
    let project = Project::new();
    project.write("shop/glassbox.toml", "[run]\nlog_files = ['app.log']\n").write("blog/notes", "");
    let mut mcp = project.mcp(&[]);
    let mut run_in = |cwd| mcp.call("run_test_and_get_summary", json!({"entry_command": TWO_ERRORS, "cwd": cwd}));
    assert_shows(&run_in("shop"), &["card declined"]);
    assert_hides(&run_in("blog"), &["card declined"]);
}
