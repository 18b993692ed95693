//! A test for each invariant of `docs/architecture.md`. That nothing outlives its run is in `processes.rs`.

use crate::support::{Project, assert_hides, assert_shows, repository};
use serde_json::json;

const GREEN_REPORT: &str = r#"echo '<testsuite><testcase name="a"/></testsuite>' > junit.xml"#;

#[test]
fn a_run_is_never_greener_than_its_command_or_its_runner() {
    let project = Project::new();
    let red = project.run(&[], &format!("{GREEN_REPORT}; exit 1"));
    assert_eq!((&red["status"], &red["tests"]["passed"]), (&json!("FAILED"), &json!(1)));
    let hidden =
        project.run(&[], r#"echo '<testsuite><testcase name="a"><failure/></testcase></testsuite>' > junit.xml"#);
    assert_eq!((&hidden["status"], &hidden["exit_code"]), (&json!("FAILED"), &json!(0)));
}

#[test]
#[ignore = "needs the MCP client"]
fn every_reply_has_a_budget() {
    let project = Project::new();
    let mut mcp = project.mcp(&[]);
    let mut random = fastrand::Rng::with_seed(7);
    let alphabet: Vec<char> = "ab \"\\/{}:=\t\u{1}é漢😀\u{202e}0123456789".chars().collect();
    for _ in 0..4 {
        let mut noise = |most: usize| -> String {
            (0..random.usize(1..most)).map(|_| alphabet[random.usize(..alphabet.len())]).collect()
        };
        let log: String = (0..150)
            .map(|n| format!("{} {}\n", ["ERROR", "WARN", "INFO"][n % 3], noise(if n == 9 { 30_000 } else { 400 })))
            .collect();
        let cases: String = (0..30)
            .map(|_| format!("<testcase name='{}'><failure>{}</failure></testcase>", noise(300), noise(3_000)))
            .collect();
        project.write("app.log", log).write("report.xml", format!("<testsuite>{cases}</testsuite>"));
        let run = mcp.text("digest_logs", json!({"files": ["app.log", "report.xml", "gone.log"]}));
        assert!((600..=1_000).contains(&mcp.tokens(&run)), "the budget is used, and kept: {run}");
        for kind in [
            "summary",
            "test",
            "tests",
            "timeline",
            "search",
            "backend_logs",
            "full_telemetry",
            "trace",
            "warnings",
            "runs",
        ] {
            let budget = if random.bool() { random.u64(100..260) } else { random.u64(260..3_000) };
            let query = json!({"type": kind, "text": "a", "token_budget": budget});
            let reply = mcp.text("query_telemetry", json!({"run_id": "latest", "query": query}));
            assert!(mcp.tokens(&reply) <= budget, "{kind} is over {budget}: {reply}");
            serde_json::from_str::<serde_json::Value>(&reply).unwrap();
        }
    }
    let green = mcp.text(
        "run_test_and_get_summary",
        json!({"entry_command": format!("{GREEN_REPORT}; cat app.log; cat app.log > b.log"), "log_files": ["b.log"]}),
    );
    assert!(mcp.tokens(&green) < 200, "{green}");
}

#[test]
fn what_is_left_out_is_counted_with_its_query() {
    let project = Project::new();
    let words = ["disk", "quota", "socket", "index", "lease", "queue", "cache", "shard", "mount", "clock"];
    let log: String =
        (0..100).map(|n| format!("ERROR {0} {1} broke; {1} {0} {0}{1}\n", words[n % 10], words[n / 10])).collect();
    project.write("app.log", log);
    let summary = project.digest(&["--budget", "300", "app.log"]);
    let count = |line: &serde_json::Value| {
        line.as_str().unwrap().split_once('×').map_or(1, |(_, n)| n.trim_end_matches(')').parse().unwrap())
    };
    let shown: u64 = summary["backend_logs"].as_array().unwrap().iter().map(count).sum();
    assert!(shown > 0);
    assert_eq!(shown + summary["omitted"]["backend_logs"].as_u64().unwrap(), 100);
    assert_eq!(project.query(&["backend_logs"])["backend_logs"].as_array().unwrap().len(), 1 + 100);
}

#[test]
fn every_failure_is_shown_or_counted() {
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(7));
    let mut case = |n: usize| {
        let (line, value) = (random.usize(..25), random.usize(..4));
        let rows = format!("\n  row {n} differs").repeat(random.usize(..30));
        format!(
            "<testcase name='t{n}'><failure>Error: got {value}{rows}\n    at f (a.js:{line}:1)</failure></testcase>"
        )
    };
    project.write("r.xml", format!("<testsuite>{}</testsuite>", String::from_iter((0..60).map(&mut case))));
    project.digest(&["r.xml"]);
    for budget in ["300", "450", "1000", "100000"] {
        let summary = project.query(&["summary", "--budget", budget])["summary"].take();
        let causes = summary["causes"].as_array().unwrap().iter();
        let shown: u64 = causes.map(|cause| cause["failures"].as_u64().unwrap()).sum();
        let left_out = summary["omitted"]["tests"].as_u64().unwrap_or(0);
        assert!(shown > 0 && shown + left_out >= 60, "{budget}: {summary}");
        assert_eq!(left_out == 0, budget == "100000", "{budget}: {summary}");
    }
}

/// What the host does with an index or a span that is out of range is in `plugins`.
#[test]
fn plugins_select_and_cannot_invent() {
    let project = Project::new();
    let message: String = (0..300).map(|n| format!("row {n} of the ledger differs by {} pence\n", n * 7)).collect();
    project
        .write("r.xml", format!("<testsuite><testcase name='a'><failure>{message}</failure></testcase></testsuite>"));
    let summary = project.digest(&["r.xml"]);
    let shown = summary["causes"][0]["error"].as_str().unwrap();
    assert!(shown.contains('…') && shown.len() > 100, "{shown}");
    let mut rest = message.as_str();
    for piece in shown.split('…') {
        rest = rest.split_once(piece).unwrap_or_else(|| panic!("{piece:?} is not in the evidence, in this order")).1;
    }
}

#[test]
fn secrets_are_masked_before_anything_is_stored() {
    let project = Project::new().with_env("PAYMENT_API_KEY", "made-up-Key-55821");
    let secrets = ["made-up-Key-55821", "made-up-Pass-3", "madeUpBearer77310"];
    let line = r#"echo "ERROR key $PAYMENT_API_KEY refused" >> app.log; echo postgres://app:made-up-Pass-3@db/app
        echo '<testsuite><testcase name="a"><failure>Authorization: Bearer madeUpBearer77310</failure></testcase></testsuite>' > junit.xml; exit 1"#;
    let summary = project.run(&["--log-file", "app.log"], line);
    assert_shows(&summary, &["key [redacted] refused", "Bearer [redacted]"]);
    assert_hides(
        &json!([
            summary,
            project.query(&["full_telemetry"]),
            project.query(&["output"]),
            project.json(&["runs", "--json"])
        ]),
        &secrets,
    );
    for file in
        walkdir::WalkDir::new(project.base_dir()).into_iter().flatten().filter(|entry| entry.file_type().is_file())
    {
        let stored = String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).into_owned();
        assert!(secrets.iter().all(|secret| !stored.contains(secret)), "{:?}", file.path());
    }
}

#[test]
fn strategy_lives_in_plugins() {
    let project = Project::new();
    project.write("app.log", "{\"level\":50,\"msg\":\"job 1 failed\"}\n{\"level\":50,\"msg\":\"job 2 failed\"}\n{\"level\":30,\"msg\":\"tick\"}\n");
    assert_eq!(project.digest(&["app.log"])["backend_logs"], json!(["[app.log] ERROR job 1 failed (×2)"]));
    assert_hides(&project.digest(&["app.log"]), &["tick"]);
    assert_shows(&project.digest(&["--without", "rank", "app.log"])["leads"], &["tick"]);

    let plugins = std::fs::read_dir(repository("plugins/dist"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let without_any: Vec<String> =
        plugins.filter_map(|file| Some(format!("--without={}", file.strip_suffix(".wasm")?))).collect();
    let flags: Vec<&str> = without_any.iter().map(String::as_str).chain(["--log-file", "live.log"]).collect();
    let bare = project.run(&flags, &format!("{GREEN_REPORT}; cat app.log > live.log; exit 1"));
    assert_eq!((bare.get("tests"), &bare["backend_logs"]), (None, &json!([])), "the host knows no format");
}

#[test]
fn missing_parts_degrade_and_say_so() {
    let project = Project::new();
    let no_engine = format!("unix://{}", project.path("no.sock").display());
    let project = project.with_env("DOCKER_HOST", &no_engine);
    let flags = ["--container", "api", "--log-file", "gone.log", "--log-file", "app.log", "--source-maps", "dist"];
    let summary = project.run(&flags, "echo ERROR out of stock > app.log; exit 1");
    assert_shows(&summary["backend_logs"], &["out of stock"]);
    assert_shows(&summary["warnings"], &["api", "Docker", "gone.log", "dist"]);
    assert_shows(&project.query(&["backend_logs"]), &["[api] Error: "]);
}
