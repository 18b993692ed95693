//! The recorder shares the pipe between a test and its browser, and the test cannot tell.

use crate::browser::site;
use crate::support::{Project, assert_shows};
use serde_json::{Value, json};
use std::fs;

/// What a case of `pipe.cjs` prints, which must be the same bare and under glassbox.
#[track_caller]
fn printed_both_ways(project: &Project, case: &str) -> String {
    let line = format!("node pipe.cjs {case} > printed");
    let printed = || fs::read_to_string(project.path("printed")).unwrap();
    let output = project.bare(&line);
    assert!(output.status.success(), "{output:?}");
    let bare = printed();
    let summary = project.run(&[], &line);
    assert_eq!((printed(), &summary["status"]), (bare.clone(), &json!("OK")), "{summary:#}");
    bare
}

fn scenario(project: &Project, line: &str) -> Value {
    let arguments = json!({"entry_command": line, "restore_savepoint_after": false});
    project.mcp(&[]).call("run_deterministic_scenario", arguments)
}

fn scenario_site() -> Project {
    site("tests").with_env("GLASSBOX_SAVEPOINT_CONTAINER", "never-restored")
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_body_that_the_test_reads_too_late_is_gone_though_the_recorder_has_it() {
    let project = site("tests");
    assert_eq!(printed_both_ways(&project, "bodies"), "{\"total\":24}\nthe body is gone\n");
    assert_shows(&project.query(&["network_request_full", "/api/broken"]), &["out of stock"]);
    assert_shows(&project.query(&["network_request_full", "/api/lost"]), &["before leaving"]);
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn the_test_sees_no_message_session_or_target_of_the_recorder() {
    let project = site("tests");
    assert!(printed_both_ways(&project, "strangers").ends_with("Target.attachedToTarget page\n2097152\n"));
    assert_shows(&project.query(&["timeline"]), &["from the page"]);
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_browser_whose_wrapper_adds_a_port_is_recorded_once() {
    let project = site("tests");
    project.write("wrapper", "#!/bin/sh\n\"${REAL_CHROMIUM:-chromium}\" --remote-debugging-port=0 \"$@\"\n");
    project.run(&[], "chmod +x wrapper && REAL_CHROMIUM=$CHROMIUM CHROMIUM=$PWD/wrapper node pipe.cjs bodies");
    let timeline = project.query(&["timeline", "--budget", "20000"]);
    assert_eq!(timeline.to_string().matches("out of stock").count(), 1, "{timeline:#}");
}

#[test]
#[ignore = "needs Playwright, Chromium and the MCP client"]
fn a_test_that_is_blocked_and_then_killed_leaves_its_evidence() {
    let project = scenario_site();
    scenario(&project, "node pipe.cjs killed");
    let exchange = project.query(&["network_request_full", "/step-0"]);
    assert_shows(&exchange, &["500", "while blocked"]);
    assert!(exchange["request_headers"]["x-agent-trace-id"].is_string(), "{exchange:#}");
}

#[test]
#[ignore = "needs Playwright, Chromium and the MCP client"]
fn a_scenarios_requests_do_not_wait_for_a_stalled_recorder() {
    let project = scenario_site();
    // The shell's parent is the supervisor, and that one's is glassbox.
    let reply = scenario(&project, "RECORDER_PID=$(cut -d ' ' -f 4 /proc/$PPID/stat) node pipe.cjs stalled > printed");
    assert_eq!(fs::read_to_string(project.path("printed")).unwrap(), "Sign in\n", "{reply:#}");
}
