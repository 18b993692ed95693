//! The loop: a diagnosis is recorded against a run, and the next run with that cause shows it.

use super::{entry, ids};
use crate::support::{Project, assert_shows};
use serde_json::{Value, json};

/// Two tests, which throw what the files `pay` and `ship` say, with an id and a port that differ each time.
fn suite(blank_lines: usize) -> String {
    let test = |name| {
        format!(
            "test('{name}', () => {{ if (fs.existsSync('{name}')) throw new Error(fs.readFileSync('{name}') + \
             ` (request ${{crypto.randomUUID()}} to 127.0.0.1:${{process.pid}} at ${{new Date().toISOString()}})`); }});\n"
        )
    };
    format!(
        "const test = require('node:test'), fs = require('fs');{}\n{}{}",
        "\n".repeat(blank_lines),
        test("pay"),
        test("ship")
    )
}

fn shop() -> Project {
    let project = Project::new();
    project.write("shop.test.js", suite(0)).write("pay", "the card gateway is unreachable");
    project
}

const TEST: &str = "node --test";

fn record(project: &Project, more: &[&str]) -> String {
    let added =
        project.json(&[&["kb", "add", "--json", "--approve", "--run", "latest", "--fix", "start it"], more].concat());
    added["entry"]["id"].as_str().unwrap().to_owned()
}

#[test]
#[ignore = "needs the MCP client"]
fn the_second_time_the_summary_has_the_fix() {
    let project = shop();
    let mut mcp = project.mcp(&[]);
    let run = json!({"entry_command": TEST, "wait_ms": 0});
    let first = mcp.call("run_test_and_get_summary", run.clone());
    let diagnosis = json!({"run_id": first["run_id"], "root_cause": "the stub is not started", "fix": "npm run stub"});
    let recorded = mcp.call("record_fix", diagnosis);
    assert_shows(&recorded, &["pending", "glassbox review", "pay: Error: the card gateway"]);
    assert_eq!(mcp.call("run_test_and_get_summary", run.clone())["summary"]["known_issues"], json!([]));

    let id = recorded["id"].as_str().unwrap();
    project.succeeds(&["review", "--id", id, "--approve"]);
    project.write("shop.test.js", suite(9));
    let again = mcp.call("run_test_and_get_summary", run)["summary"].take();
    assert_eq!(
        again["known_issues"],
        json!([{"id": id, "root_cause": "the stub is not started", "fix": "npm run stub", "cause": 1}])
    );
    assert_eq!(again["causes"][0]["fingerprint"].as_str().unwrap(), first["summary"]["causes"][0]["fingerprint"]);
    let stored = project.entry(id);
    assert_eq!(
        (&stored["timesShown"], &stored["source"], &stored["sourceRunId"]),
        (&json!(1), &json!("record_fix"), &first["run_id"])
    );
    assert_eq!(ids(&mcp.call("search_knowledge", json!({"query": "gateway unreachable"}))["entries"]), [id]);
    assert_shows(
        &String::from_utf8(project.glassbox(&["run", TEST]).stdout).unwrap().into(),
        &["known: the stub is not started", "fix: npm run stub"],
    );
}

#[test]
#[ignore = "needs Node.js"]
fn a_hint_goes_only_to_its_own_cause_in_its_own_repository() {
    let project = shop();
    project.write("ship", "no carrier serves this zone");
    project.run(&[], TEST);
    let id = record(&project, &["--cause", "2"]);
    project.refuses(&["kb", "add", "--run", "latest", "--cause", "3"], &["no cause 3", "1 to 2"]);
    let known = project.run(&[], TEST)["known_issues"].take();
    assert_eq!((ids(&known), &known[0]["cause"]), (vec![id], &json!(2)));

    project.write("ship", "no carrier serves this weight");
    assert_eq!(project.run(&[], TEST)["known_issues"], json!([]));
    project.write("ship", "no carrier serves this zone");
    project.write(".git/config", "[remote \"origin\"]\n\turl = git@example.com:team/Billing.git\n");
    assert_eq!(project.run(&[], TEST)["known_issues"], json!([]));
    assert_eq!(project.entry(&record(&project, &[]))["repo"], "billing");
    project.configure(r#"{"repos": [{"name": "invoices", "url": "https://example.com/team/billing"}]}"#);
    project.run(&[], TEST);
    assert_eq!(project.entry(&record(&project, &[]))["repo"], "invoices");
}

#[test]
#[ignore = "needs Node.js"]
fn an_entry_is_confirmed_by_the_run_in_which_its_tests_pass() {
    let project = shop();
    let confirmed_by = |id: &str| project.entry(id)["confirmedBy"].take();
    project.run(&[], TEST);
    let before_the_fix = record(&project, &[]);
    project.run(&[], "node --test --test-name-pattern ship");
    project.run(&[], TEST);
    assert_eq!(confirmed_by(&before_the_fix), Value::Null);

    std::fs::remove_file(project.path("pay")).unwrap();
    let green = project.run(&[], TEST);
    assert_eq!(confirmed_by(&before_the_fix), green["run_id"]);
    let after_the_fix = record(&project, &["--root-cause", "in other words"]);
    assert_eq!(confirmed_by(&after_the_fix), green["run_id"]);
    assert_eq!(project.entry(&after_the_fix)["duplicateOf"], before_the_fix);

    project.write("pay", "the card gateway is unreachable");
    assert_eq!(project.run(&[], TEST)["known_issues"][0]["confirmed"], true);
}

#[test]
fn without_tests_only_the_same_command_in_the_same_folder_confirms() {
    let project = Project::new().with_env("GLASSBOX_REPO", "shop");
    project.write("other/ready", "").run(&[], "cat ready");
    let id = record(&project, &[]);
    project.write("backup.json", project.succeeds(&["kb", "export"]));
    let elsewhere = project.command(&["run", "cat ready"]).current_dir(project.path("other")).output().unwrap();
    assert!(elsewhere.status.success());
    assert_eq!(project.entry(&id)["confirmedBy"], Value::Null);

    let green = project.write("ready", "").run(&[], "cat ready");
    project.succeeds(&["kb", "import", "backup.json"]);
    assert_eq!(project.entry(&id)["confirmedBy"], green["run_id"]);
}

#[test]
fn an_imported_entry_is_shown_only_if_it_quotes_the_error() {
    let project = Project::new().with_env("GLASSBOX_REPO", "shop");
    project.import(&[
        entry("quotes", "下单报错 Cannot read properties of undefined (reading 'zone')", "地址缺少国家"),
        entry("resembles", "TypeError: Cannot read properties of undefined (reading 'price')", "no price"),
    ]);
    let known = |field: &str| {
        let log = format!(
            "ERROR pay failed\nTypeError: Cannot read properties of undefined (reading '{field}')\n    at f (a.js:1:2)\n"
        );
        ids(&project.write("app.log", log).digest(&["app.log"])["known_issues"])
    };
    assert_eq!(known("zone"), ["quotes"]);
    assert_eq!(known("carrier"), [""; 0]);
}

#[test]
fn known_issues_stay_inside_the_budget() {
    let (project, failing) = (Project::new(), "seq 3000; echo 'Error: the disk is full' >&2; exit 1");
    project.run(&[], failing);
    for number in 0..5 {
        record(&project, &["--root-cause", &format!("{number} 磁盘已满 ").repeat(500)]);
    }
    for (budget, is_shown) in [(100, false), (600, true), (1_000, true)] {
        let reply = project.json(&["run", "--json", "--budget", &budget.to_string(), "--", failing]);
        assert!(glassbox_budget::count_tokens(&reply.to_string()) <= budget, "{reply}");
        assert_eq!(reply["summary"]["known_issues"][0].is_object(), is_shown, "{reply}");
        assert!(!is_shown || reply.to_string().contains("the disk is full"), "{reply}");
    }
}

#[test]
fn a_broken_config_does_not_cost_the_run() {
    let project = Project::new();
    project.configure("{oops");
    assert_shows(&project.run(&[], "echo 'Error: boom' >&2; exit 1"), &["boom"]);
    project.refuses(&["kb", "add", "--run", "latest"], &["config.json", "line 1"]);
}
