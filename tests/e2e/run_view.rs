//! What a run's page and the plugins page are made of, and `glassbox open`.

use crate::support::{Project, Service, assert_hides, assert_shows, eventually, repository};
use serde_json::{Value, json};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

fn open(project: &Project) -> Service {
    Service::of(project, project.command(&["open", "--no-browser"]))
}

fn latest(service: &Service, part: &str) -> Value {
    service.get(&format!("/api/runs/latest{part}")).ok()
}

fn column(list: &Value, field: &str) -> Value {
    list.as_array().unwrap_or_else(|| panic!("{list:#}")).iter().map(|item| item[field].clone()).collect()
}

fn junit(failure: Option<&str>) -> String {
    let failure = failure.map(|text| format!("<failure>{text}</failure>")).unwrap_or_default();
    format!(r#"<testsuite><testcase name="adds"/><testcase name="refunds">{failure}</testcase></testsuite>"#)
}

#[test]
fn open_starts_the_users_browser_at_the_run_and_writes_no_config() {
    let project = Project::new().with_env("BROWSER", "no-such-browser:sh -c 'echo \"$0\" > o && mv o opened' %s");
    project.write("app.log", "ERROR card declined\n");
    let first = project.digest(&["app.log"])["run_id"].as_str().unwrap().to_owned();
    project.digest(&["app.log"]);
    project.refuses(&["open", "nonesuch"], &["run not found: nonesuch"]);

    let mut service = Service::of(&project, project.command(&["open", &first[..8]]));
    let address = format!("{}/#/runs/{first}?token={}", service.url, service.token);
    let file = redirecting_file(&project);
    assert!(service.log().contains(&address) && fs::read_to_string(&file).unwrap().contains(&address));
    assert!(file.starts_with(project.tmp_dir()) || Path::new("/snap/bin").exists(), "{file:?}");
    assert_eq!(service.get(&format!("/api/runs/{first}")).ok()["run"]["status"], "FAILED");
    service.send("GET", "/api/runs/latest", &[("authorization", "Bearer other")], "").refuses(401, &["token"]);
    assert!(service.stop().success());
    assert!(!project.base_dir().join("config.json").exists() && !file.parent().unwrap().exists());
}

/// The file whose URL the user's browser was given.
fn redirecting_file(project: &Project) -> PathBuf {
    eventually("the browser is started", || project.path("opened").exists());
    url::Url::parse(&fs::read_to_string(project.path("opened")).unwrap()).unwrap().to_file_path().unwrap()
}

#[test]
fn open_puts_its_file_where_a_browser_from_a_snap_can_read_it() {
    let project = Project::new().with_env("BROWSER", "sh -c 'echo \"$0\" > o && mv o opened' %s");
    let (home, snaps) = (project.path("Zoë's #1 home"), project.path("snap/bin"));
    [&home, &snaps].iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
    let mut command = project.command(&["open"]);
    command.env("HOME", &home).env("PATH", format!("/usr/bin:/bin:{}", snaps.display()));
    let mut service = Service::of(&project, command);
    let file = redirecting_file(&project);
    assert!(file.strip_prefix(&home).unwrap().to_str().unwrap().starts_with("glassbox-open-") && file.exists());
    assert!(service.stop().success() && !file.parent().unwrap().exists());
}

#[test]
fn a_test_has_its_history_and_a_run_is_found_by_its_cause() {
    let project = Project::new();
    let runs = [Some("TypeError: no purse"), None, Some("RangeError: too much")]
        .map(|failure| project.write("junit.xml", junit(failure)).digest(&["junit.xml"])["run_id"].take());
    let service = open(&project);
    let tests = latest(&service, "/tests")["items"].take();
    assert_eq!(column(&tests, "name"), json!(["refunds", "adds"]));
    assert_eq!(column(&tests[0]["history"], "outcome"), json!(["failed", "passed"]));
    assert_eq!(column(&tests[0]["history"], "runId"), json!(runs[..2]));
    assert_eq!(tests[0]["mark"], "newly failing");
    assert_eq!(column(&latest(&service, "/tests?q=ADD")["items"], "name"), json!(["adds"]));
    assert_eq!(latest(&service, "")["causes"][0]["tests"], json!([tests[0]]));

    let found = |query: &str| column(&service.get(&format!("/api/runs?{query}")).ok()["items"], "id");
    assert_eq!(found("q=no+PURSE"), json!([runs[0]]));
    assert_eq!(found("failed=true"), json!([runs[2], runs[0]]));
}

#[test]
fn frames_show_source_only_from_the_projects_own_code() {
    let project = Project::new();
    let key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n-----END PRIVATE KEY-----";
    let pay = format!("\u{feff}const pem = `{key}`;\r\nconst password = 'hunter2-8Zq';\r\ncharge(card);\r\n");
    project.write("src/pay.js", pay).write("src/ledger.py", "def book():\n    raise Overdrawn\n");
    let outside = project.tmp_dir().join("outside.js");
    fs::write(&outside, "kept from view").unwrap();
    std::os::unix::fs::symlink(&outside, project.path("src/link.js")).unwrap();
    project
        .write(".aws/keys.js", "kept from view")
        .write(".env.js", "kept from view")
        .write("a.json", "kept from view");
    project.bare("mkfifo src/pipe.js");
    let mut stack = format!("Error: declined\n    at charge ({}:5:1)\n", project.path("src/pay.js").display());
    let refused = [
        outside.to_str().unwrap(),
        "../tmp/outside.js",
        "src/link.js",
        ".aws/keys.js",
        ".env.js",
        "a.json",
        "src/pipe.js",
    ];
    refused.iter().for_each(|file| writeln!(stack, "    at f ({file}:1:1)").unwrap());
    stack += "Caused by\n  File \"src/ledger.py\", line 2, in book\n    raise Overdrawn\nOverdrawn";
    project.write("junit.xml", junit(Some(&stack))).digest(&["junit.xml"]);

    let service = open(&project);
    let error = latest(&service, "/tests/1")["error"].take();
    assert_hides(&error, &["kept from view", "hunter2", "MIIEvQ"]);
    assert_eq!(column(&error, "text"), json!(["Error: declined", "Caused by", "Overdrawn"]));
    let [own, others @ ..] = &error[0]["frames"].as_array().unwrap()[..] else { panic!("{error:#}") };
    assert_eq!((&own["file"], &own["source"]["lines"][4]), (&json!("src/pay.js"), &json!("charge(card);")));
    assert_eq!(column(&json!(others), "source"), json!(vec![Value::Null; refused.len()]));
    let book = json!({"firstLine": 1, "lines": ["def book():", "    raise Overdrawn"], "hasChanged": false});
    assert_eq!(error[1]["frames"][0]["source"], book);

    drop(service);
    project.write("src/ledger.py", "def book():\n    pass\n");
    assert_eq!(latest(&open(&project), "/tests/1")["error"][1]["frames"][0]["source"], book, "as it was in the run");
}

#[test]
fn a_request_leads_to_the_backend_lines_that_it_caused_and_back() {
    let exchange = |second: u32, path: &str, status: u16, id: &str| {
        json!({
            "startedDateTime": format!("2026-01-05T10:00:0{second}.000Z"), "time": 40,
            "request": {"method": "POST", "url": format!("http://bank.test{path}"), "headers": [], "postData": {"text": "sum=5"}},
            "response": {"status": status, "headers": [{"name": "x-request-id", "value": id}], "content": {"text": "no luck"}},
        })
    };
    let entries = [exchange(1, "/balance", 200, "aaaa1111"), exchange(2, "/transfer", 500, "bbbb2222")];
    let line = |second: u32, level: &str, id: &str, message: &str| {
        let time = format!("2026-01-05T10:00:0{second}.010Z");
        format!("{}\n", json!({"time": time, "level": level, "reqId": id, "msg": message}))
    };
    let log = line(1, "info", "aaaa1111", "looked up")
        + &line(2, "info", "bbbb2222", "retrying").repeat(10)
        + &line(2, "error", "bbbb2222", "account is frozen");
    let project = Project::new();
    let har = json!({"log": {"version": "1.2", "entries": entries}});
    project.write("page.har", har.to_string()).write("app.log", log).digest(&["page.har", "app.log"]);
    let service = open(&project);

    let timeline = latest(&service, "/timeline");
    assert_eq!(column(&timeline["items"], "id"), json!(["0", "0-1", "1", "0-2", "0-3", "0-4", "0-12"]));
    assert_eq!(timeline["items"][5]["count"], 8);
    assert_eq!(timeline["end"].as_f64().unwrap() - timeline["start"].as_f64().unwrap(), 1040.0);
    assert_eq!(column(&latest(&service, "/timeline?problems=true")["items"], "id"), json!(["1", "0-12"]));
    assert_eq!(column(&latest(&service, "/timeline?lane=network&limit=1&around=1")["items"], "status"), json!([500]));

    let exchange = latest(&service, "/entries/1")["exchange"].take();
    assert_shows(&exchange, &["sum=5", "no luck", "x-request-id bbbb2222", "account is frozen"]);
    assert_hides(&exchange["records"], &["looked up", "{"]);
    assert_eq!(latest(&service, "/logs/0?level=error")["items"][0]["worded"], "ERROR account is frozen");
    let record = latest(&service, "/entries/0-12");
    assert_eq!((&record["request"]["id"], &record["tie"]), (&json!("1"), &json!("id")));
    let clues = latest(&service, "")["causes"][0]["clues"].take();
    assert!(column(&column(&clues, "entry"), "id").as_array().unwrap().contains(&json!("0-12")), "{clues:#}");
}

#[test]
fn windows_and_searches_of_a_log_agree_with_its_lines() {
    let mut lines = Vec::new();
    for number in 0..30_000 {
        lines.push(format!("2026-01-05 10:00:00 INFO job {number} was taken from the queue and is done"));
        if number % 997 == 0 {
            lines.push(format!("2026-01-05 10:00:00 ERROR \x1b[31mÜber\x1b[0m (limit {number})"));
            lines.extend(["    at run (job.js:1:1)".to_owned(), String::new()]);
        }
    }
    lines.push(format!("2026-01-05 10:00:00 INFO {}needle", "hay ".repeat(2_000)));
    let project = Project::new();
    project.write("app.log", lines.join("\r\n")).digest(&["app.log"]);
    let service = open(&project);
    let log = |query: &str| latest(&service, &format!("/logs/0?{query}"));
    let filled: Vec<usize> = (1..=lines.len()).filter(|line| !lines[line - 1].is_empty()).collect();

    let mut shown = Vec::new();
    while shown.len() < filled.len() {
        let window = log(&format!("offset={}&limit=499", shown.len()));
        assert_eq!(window["total"], filled.len());
        shown.extend(column(&window["items"], "line").as_array().unwrap().clone());
    }
    assert_eq!(json!(shown), json!(filled));
    assert_eq!(log("around=25000&limit=1")["items"][0]["text"], lines[24_999]);

    let found = log("q=%C3%BCber+(LIMIT&offset=30");
    assert_eq!((&found["total"], found["items"].as_array().unwrap().len()), (&json!(31), 1));
    assert_shows(&found, &["ERROR Über (limit 29910)"]);
    assert_eq!(log("level=warn")["total"], 62);
    assert_shows(&log("q=needle"), &["…", "hay needle"]);
    assert_eq!(latest(&service, "/entries/0-3")["entry"]["id"], "0-2");

    let tokens = latest(&service, "/tokens");
    assert_eq!(tokens["summary"], service.get("/api/runs/latest/summary").text);
    assert!(tokens["summaryTokens"].as_u64().unwrap() <= 1_000 && tokens["raw"][0]["isEstimate"] == true);
    assert!(tokens["raw"][0]["tokens"].as_u64().unwrap() > 30_000 * 10, "{tokens:#}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = Project::new();
    let service = open(&project);
    service.get("/api/runs/latest").refuses(404, &["run not found"]);
    assert_eq!(service.get("/api/runs").ok()["total"], 0);
    project.write("app.log", "ERROR card declined\n").digest(&["app.log"]);
    let most = u64::MAX;
    for (part, status, mention) in [
        ("/tests/0".to_owned(), 404, "no such test"),
        ("/tests/-1".to_owned(), 400, "-1"),
        ("/logs/9".to_owned(), 404, "no such log"),
        ("/logs/0?level=loud".to_owned(), 400, "unknown level"),
        ("/logs/0?offset=-1".to_owned(), 400, "offset"),
        (format!("/logs/0?q={}", "x".repeat(1_001)), 400, "1000 bytes"),
        ("/timeline?lane=fast".to_owned(), 400, "lane"),
        ("/timeline?around=%00".to_owned(), 400, "no entry's id"),
        (format!("/entries/{most}"), 404, "no such entry"),
        (format!("/entries/0-{most}"), 404, "no such entry"),
        ("/entries/0-0".to_owned(), 404, "no such entry"),
        ("/screenshots/0".to_owned(), 404, "no such screenshot"),
    ] {
        service.get(&format!("/api/runs/latest{part}")).refuses(status, &[mention]);
    }
    for list in ["/tests", "/timeline", "/logs/0", "/snapshots"] {
        for query in ["offset=4294967295&limit=4294967295", "limit=0&around=1", "test=7&q=%00"] {
            assert_eq!(latest(&service, &format!("{list}?{query}"))["items"], json!([]), "{list}?{query}");
        }
    }
    service.get("/api/plugins?repo=nonesuch").refuses(404, &["nonesuch"]);
}

#[test]
fn plugins_show_grants_timings_errors_and_settings_without_secrets() {
    let project = Project::new();
    let [adapter, unruly] = ["frozen/frozen-adapter", "plugins/unruly"]
        .map(|name| repository(&format!("tests/fixtures/{name}.wasm")).display().to_string());
    project.succeeds(&["plugin", "install", &adapter]);
    project.write("p.wasm", fs::read(unruly).unwrap()).write("app.log", "ERROR card declined\n").write(
        "glassbox.toml",
        "[plugins.fold]\nenabled = false\n[plugins.gone]\nsettings = { mode = 'calm', db = { apiToken = 'hunter2-8Zq-77' } }\n\
         [plugins.unruly]\nfile = 'p.wasm'\nsettings = { as = 'filter', order = 'trap' }\n",
    );
    let run_id = project.digest(&["app.log"])["run_id"].take();
    let list = open(&project).get("/api/plugins").ok();
    let plugin = |name: &str| list["items"].as_array().unwrap().iter().find(|plugin| plugin["name"] == name).unwrap();

    assert_eq!(["rank", "fold", "minilm"].map(|name| plugin(name)["isLoaded"] == true), [true, false, false]);
    assert_eq!(
        (&plugin("rank")["kinds"], &plugin("rank")["origin"]),
        (&json!(["telemetry-filter"]), &json!("bundled"))
    );
    assert_eq!(column(&plugin("rank")["timings"], "runId"), json!([run_id]));
    let grants = json!([{"name": "run-files", "isHeld": true}, {"name": "launch", "isHeld": false}]);
    assert_eq!(
        (&plugin("frozen-adapter")["grants"], &plugin("frozen-adapter")["origin"]),
        (&grants, &json!("installed"))
    );
    assert_eq!(plugin("gone")["settings"], json!({"mode": "calm", "db": {"apiToken": "********"}}));
    assert_shows(&plugin("gone")["errors"], &["glassbox plugin install"]);
    assert_eq!(plugin("unruly")["timings"][0]["wasStopped"], true, "{:#}", plugin("unruly"));
    assert_eq!(column(&plugin("unruly")["errors"], "runId")[0], run_id);
}
