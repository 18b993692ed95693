//! A real component misbehaves in a real run. It is stopped and named, and the run completes.

use super::*;
use crate::support::{assert_hides, assert_shows, flatten};
use serde_json::{Value, json};

const LOGS: &str = "for log in a b; do echo 'level=error msg=\"card declined\"' >> $log.log; done; false";
const FOLLOW: [&str; 2] = ["--log-file=a.log", "--log-file=b.log"];

/// A project that chooses the fixture under `name`, which has six letters, with all its grants.
fn with_unruly(name: &str) -> Project {
    let project = Project::new();
    project.write("p.wasm", unruly(&[("name=unruly", &format!("name={name}"))]));
    project.succeeds(&["plugin", "grant", "p.wasm", "--yes"]);
    project
}

fn give_order(project: &Project, name: &str, role: &str, order: &str) {
    let settings = format!("{{ as = {role:?}, order = {order:?} }}");
    project.write("glassbox.toml", format!("[plugins.{name}]\nfile = 'p.wasm'\nsettings = {settings}\n"));
}

/// The fixture is named once, and the summary still has the cause.
#[track_caller]
fn check(project: &Project, name: &str, role: &str, order: &str, fault: &str) -> Value {
    give_order(project, name, role, order);
    let summary = project.run(&FOLLOW, LOGS);
    assert_shows(&summary, &["FAILED", "card declined"]);
    assert_eq!(flatten(&summary["warnings"]).matches(&format!("plugin \"{name}\" {fault}")).count(), 1, "{summary:#}");
    summary
}

/// For each plugin of this name in the last run: whether it is the fixture, and whether it was stopped.
fn cast(project: &Project, name: &str) -> Vec<(bool, bool)> {
    let mut cast: Vec<_> =
        project.usage_of(name).iter().map(|p| (p["origin"] == "file", p["stopped"] == true)).collect();
    cast.sort();
    cast
}

const BUNDLED_TOOK_OVER: [(bool, bool); 2] = [(false, false), (true, true)];

#[test]
fn a_loop_costs_seconds_and_only_once_in_a_run_with_two_logs() {
    check(&with_unruly("unruly"), "unruly", "parser", "loop", "was stopped: it looped past its 5 s");
}

#[test]
fn its_log_reaches_standard_error_masked_and_on_one_line() {
    let project = Project::new();
    // The SDK logs the panic, whose text then holds the key, a line break and an escape sequence.
    project.write("p.wasm", unruly(&[("as ordered", "made-Up-17")]));
    project.succeeds(&["plugin", "grant", "p.wasm", "--yes"]);
    give_order(&project, "unruly", "filter", "panic");
    project.write("app.log", "ERROR card declined\n");
    let stderr_at = |level: &str| {
        let mut digest = project.command(&["digest", "--json", "app.log"]);
        let output = digest.env("GLASSBOX_LOG", level).env("SHOP_API_KEY", "made-Up-17").output().unwrap();
        assert_shows(&serde_json::from_slice::<Value>(&output.stdout).unwrap(), &["card declined"]);
        String::from_utf8(output.stderr).unwrap()
    };
    let logged = stderr_at("info");
    assert!(logged.starts_with("info: plugin unruly: panicked at") && logged.ends_with(" [redacted]\n"), "{logged:?}");
    assert_eq!(logged.matches(char::is_control).count(), 1, "{logged:?}");
    assert_eq!(stderr_at(""), "");
    assert!(stderr_at("loud").starts_with("warning: GLASSBOX_LOG is ignored"));
}

#[test]
fn a_filter_gives_way_to_the_bundled_one_that_it_replaced() {
    let project = with_unruly("budget");
    for (order, fault) in [
        ("eat", "was stopped: it ran out of its 1024 MiB"),
        ("panic", "trapped: panicked"),
        ("99", "gave a bad answer: it picked the index 99"),
        ("0:0-99999", "gave a bad answer: the span 0..99999"),
    ] {
        assert_shows(&check(&project, "budget", "filter", order, fault), &["made with the bundled one"]);
        assert_eq!(cast(&project, "budget"), BUNDLED_TOOK_OVER);
    }
}

#[test]
fn a_bundled_plugin_that_was_left_out_is_no_fallback() {
    let project = Project::new();
    project.write("p.wasm", unruly(&[("name=unruly", "name=budget")]));
    give_order(&project, "budget", "filter", "abort");
    let summary = project.run(&[FOLLOW[0], "--plugin=p.wasm", "--without=budget"], LOGS);
    assert_shows(&summary, &["card declined", "plugin \"budget\" trapped", "made without it"]);
    assert_eq!(cast(&project, "budget"), [(true, true)]);
}

#[test]
fn a_parser_gives_way_to_the_bundled_one_that_it_replaced() {
    let project = with_unruly("logfmt");
    for (order, fault) in [("recurse", "trapped: call stack exhausted"), ("record 0 9999 0 0", "gave a bad answer")] {
        assert_shows(&check(&project, "logfmt", "parser", order, fault), &["was read with logfmt"]);
        assert_eq!(cast(&project, "logfmt"), BUNDLED_TOOK_OVER);
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_adapter_gives_way_to_the_bundled_one_that_it_replaced() {
    let project = with_unruly("pytest").with_python();
    give_order(project.write("test_cart.py", "def test_total():\n    assert 1 == 2\n"), "pytest", "adapter", "abort");
    assert_shows(&project.run(&[], "pytest -q"), &["plugin \"pytest\" trapped"]);
    assert_shows(&project.query(&["tests"]), &["test_total"]);
    assert_eq!(cast(&project, "pytest"), BUNDLED_TOOK_OVER);
}

#[test]
fn a_report_goes_to_the_next_reader() {
    let project = with_unruly("unruly");
    give_order(project.write("run.tap", "TAP version 13\n1..1\nnot ok 1 - pays\n"), "unruly", "reader", "event 7");
    assert_shows(
        &project.digest(&["run.tap"]),
        &["plugin \"unruly\" gave a bad answer: an event has the test index 7"],
    );
    assert_shows(&project.query(&["tests"]), &["pays"]);
}

#[test]
fn a_flood_is_stopped() {
    check(&with_unruly("unruly"), "unruly", "adapter", "flood 257", "was stopped: it flooded its output past 256 MiB");
}

#[test]
fn a_plugin_that_cannot_even_describe_itself_is_left_out() {
    let project = Project::new();
    project.write("p.wasm", unruly(&[("describe=calm", "describe=loop")]));
    assert_shows(&project.run(&[FOLLOW[0], "--plugin=p.wasm"], LOGS), &["card declined", "\"p.wasm\" was stopped"]);
}

#[test]
fn a_read_outside_the_root_is_refused_and_told_even_if_the_plugin_keeps_quiet() {
    let project = with_unruly("unruly");
    project.write("../private.txt", "dear diary").write(".env", "dear diary");
    std::os::unix::fs::symlink("../private.txt", project.path("link.txt")).unwrap();
    for (path, reason) in
        [("../private.txt", "lies outside"), ("link.txt", "lies outside"), (".env", "may hold secrets")]
    {
        for manner in ["", "quietly "] {
            let fault = format!("was refused a file: {path} {reason}");
            let summary = check(&project, "unruly", "adapter", &format!("{manner}read project {path}"), &fault);
            assert_hides(&summary, &["dear diary"]);
        }
    }
}

#[test]
#[ignore = "needs node"]
fn what_a_plugin_prints_does_not_reach_the_connection() {
    let project = with_unruly("unruly");
    give_order(&project, "unruly", "adapter", "quietly print not-json");
    let reply =
        project.mcp(&[]).call("run_test_and_get_summary", json!({"entry_command": LOGS, "log_files": ["a.log"]}));
    assert_shows(&reply, &["card declined", "plugin \"unruly\" wrote to standard output, which was dropped"]);
    let output = project.glassbox(&["run", "false"]);
    assert!(!String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).contains("not-json"));
}
