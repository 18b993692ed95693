//! The join: a test's verdict, its requests, its backend's records and its history, in one summary.

use crate::support::{Project, assert_hides, assert_shows, eventually};
use serde_json::{Value, json};
use std::process::Child;

/// `tests/fixtures/bank`, with its server running.
struct Bank {
    project: Project,
    server: Child,
}

impl Bank {
    fn start(ids: &str) -> Bank {
        let project = Project::copy_of("tests/fixtures/bank").with_node_modules("tests");
        let server = project.program("node").arg("server.mjs").env("IDS", ids).spawn().unwrap();
        eventually("the server listens", || std::fs::metadata(project.path("port")).is_ok_and(|port| port.len() > 0));
        project.write("worker.log", "");
        Bank { project, server }
    }

    fn test(&self) -> Value {
        self.project.run(&["--log-file", "app.log", "--log-file", "worker.log"], "node_modules/.bin/jest")
    }
}

impl Drop for Bank {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}

#[test]
#[ignore = "needs Jest"]
fn a_request_is_tied_to_the_quiet_line_that_it_caused() {
    for ids in ["header", "own", "traceparent", "none"] {
        let bank = Bank::start(ids);
        bank.project.write("frozen", "");
        let summary = bank.test();
        assert_eq!(summary["network_failures"][0]["status"], 409, "{ids}: {summary:#}");
        assert_shows(&summary["leads"], &["account is frozen"]);
        assert_hides(&summary, &["replica is lagging"]);

        let timeline = bank.project.query(&["test", "moves money"])["timeline"].take();
        let entry =
            |text: &str| timeline.as_array().unwrap().iter().find(|entry| entry.to_string().contains(text)).unwrap();
        assert_eq!(entry("frozen")["request"], entry("/transfer")["request"], "{ids}: {timeline:#}");
        assert_eq!(entry("looked up")["request"], entry("/balance")["request"], "{ids}: {timeline:#}");
        assert_ne!(entry("frozen")["request"], entry("looked up")["request"]);
    }
}

#[test]
#[ignore = "needs Jest"]
fn two_causes_are_told_apart_one_from_a_workers_log() {
    let bank = Bank::start("none");
    bank.project.write("frozen", "").write("no-font", "");
    let summary = bank.test();
    let tests: Vec<&Value> = summary["causes"].as_array().unwrap().iter().map(|cause| &cause["tests"][0]).collect();
    assert_eq!(tests, ["moves money", "prints a statement"]);
    assert_shows(&summary["leads"], &["frozen pending review (cause 1)", "Courier is missing (cause 2)"]);
}

#[test]
#[ignore = "needs Jest"]
fn the_last_green_run_tells_noise_and_history_marks_tests() {
    let bank = Bank::start("header");
    let set_frozen = |is_frozen: bool| {
        if is_frozen {
            std::fs::write(bank.project.path("frozen"), "")
        } else {
            std::fs::remove_file(bank.project.path("frozen"))
        }
        .unwrap();
        bank.test()
    };
    let first = set_frozen(true);
    assert_shows(&first, &["ledger cache is cold"]);
    assert_eq!(first["causes"][0]["history"], Value::Null);
    assert_eq!(set_frozen(false)["newly_fixed"], json!(["moves money"]));

    let again = set_frozen(true);
    assert_shows(&again, &["account is frozen"]);
    assert_hides(&again, &["ledger cache is cold"]);
    assert_eq!(again["causes"][0]["history"], "newly failing");
}

/// Plants one of faultshop's faults, and asks for its cause as an agent would.
fn diagnose_faultshop(backend: &str, fault: &str) -> Value {
    let project =
        Project::copy_of("examples/faultshop").with_node_modules("examples/faultshop").with_env("BACKEND", backend);
    let port = free_pair_of_ports();
    let up = project.bare(&format!("./stack.sh up {fault} {port}"));
    let stack: Value = serde_json::from_slice(&up.stdout).unwrap_or_else(|_| panic!("{up:?}"));
    let mut mcp = project.mcp(&[]);
    let arguments = json!({
        "entry_command": "npx playwright test --timeout 60000 -g 'cart adds|checkout'", "env": stack["env"], "wait_ms": 0,
        "target_containers": stack["containers"], "log_files": stack["log_files"],
    });
    let reply = mcp.order(json!({"call": "run_test_and_get_summary", "arguments": arguments}));
    project.bare(&format!("./stack.sh down {port}"));
    let reply = reply["content"][0]["text"].as_str().unwrap();
    assert!(mcp.tokens(reply) <= 1_000);
    serde_json::from_str::<Value>(reply).unwrap()["summary"].take()
}

fn free_pair_of_ports() -> u16 {
    let bind = |port| std::net::TcpListener::bind(("127.0.0.1", port));
    // Below the range from which the system gives ports to other tests.
    std::iter::repeat_with(|| fastrand::u16(20_000..30_000))
        .find(|&port| bind(port).and(bind(port + 1)).is_ok())
        .unwrap()
}

#[test]
#[ignore = "needs Playwright, Chromium and Docker"]
fn a_containers_exception_explains_a_page() {
    let summary = diagnose_faultshop("docker", "backend-exception");
    assert_shows(&summary["causes"], &["checkout confirms the order"]);
    assert_shows(&summary["network_failures"], &["/api/checkout POST 500"]);
    assert_shows(&summary["backend_logs"], &["reading 'carrier'", "orders.js:33"]);
    assert_shows(&summary["accessibility_tree"], &["Something went wrong"]);
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn a_successful_response_explains_a_wrong_page() {
    let summary = diagnose_faultshop("", "renamed-field");
    assert_shows(&summary["causes"], &["£NaN"]);
    assert_shows(&summary["responses"], &["/api/quote", "grossAmount"]);
}

fn junit(cases: impl Iterator<Item = (String, Option<&'static str>)>) -> String {
    let failure = |message: &str| format!("<failure message='{message}'/>");
    let case = |(name, message): (String, Option<&str>)| {
        format!("<testcase name='{name}'>{}</testcase>", message.map_or(String::new(), failure))
    };
    format!("<testsuite>{}</testsuite>", cases.map(case).collect::<String>())
}

#[test]
fn thousands_of_failures_are_told_once_and_hide_no_other() {
    let project = Project::new();
    let message = |n| if n < 5_000 { "PoolError: exhausted" } else { "KeyError: region" };
    project.write("r.xml", junit((0..=5_000).map(|n| (format!("case {n}"), Some(message(n))))));
    let causes = project.digest(&["r.xml"])["causes"].take();
    assert_eq!((&causes[0]["failures"], &causes[1]["error"]), (&json!(5_000), &json!("KeyError: region")));
}

#[test]
fn a_green_run_after_a_fix_keeps_its_shape() {
    let project = Project::new();
    let names =
        || (0..3).map(|n| format!("checkout › with a saved card › charges the customer exactly once, case {n}"));
    let line = "cp next junit.xml; seq 30; printf 'INFO a\\nWARN b\\n' >> app.log; ! grep -q failure junit.xml";
    project.write("next", junit(names().map(|name| (name, Some("no"))))).run(&["--log-file", "app.log"], line);
    let green = project.write("next", junit(names().map(|name| (name, None)))).run(&["--log-file", "app.log"], line);
    assert_eq!((&green["status"], &green["counts"]["page_errors"]), (&json!("OK"), &json!(0)), "{green}");
    assert_shows(&green["newly_fixed"], &["checkout"]);
}
