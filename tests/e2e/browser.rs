//! What the recorder sees of a real Chromium, whoever drives it.

use crate::support::{Project, assert_hides, assert_shows, flatten};
use serde_json::{Value, json};

pub const PASSWORDS: [&str; 2] = ["correct-horse", "battery-staple"];

pub fn site(packages: &str) -> Project {
    Project::copy_of("tests/fixtures/browser").with_node_modules(packages)
}

/// A test in full, with its timeline.
pub fn test_named(project: &Project, name: &str) -> Value {
    project.query(&["test", name, "--budget", "20000"])
}

fn entries<'a>(test: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    test["timeline"].as_array().unwrap().iter().filter(move |entry| entry["kind"] == kind)
}

/// Asserts that one entry of the timeline has all the texts.
#[track_caller]
pub fn assert_entry(test: &Value, kind: &str, texts: &[&str]) {
    let has_all =
        |entry: &Value| texts.iter().all(|text| entry.to_string().contains(text) || flatten(entry).contains(text));
    assert!(entries(test, kind).any(has_all), "no {kind} entry has {texts:?} in {test:#}");
}

fn printed(project: &Project, query: &[&str]) -> String {
    String::from_utf8(project.glassbox(&[&["query", "latest"], query].concat()).stdout).unwrap()
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn every_kind_of_evidence_is_tied_to_its_test() {
    let project = site("tests");
    let summary = project.run(&["--source-maps", "dist"], "npx playwright test evidence");
    assert_eq!((&summary["tests"]["passed"], &summary["tests"]["failed"]), (&json!(3), &json!(3)), "{summary:#}");
    check_network(&project);
    check_errors(&project);
    check_windows(&project);
    check_failures(&project);
    assert_hides(&project.query(&["timeline", "--budget", "20000"]), &PASSWORDS);
}

fn check_network(project: &Project) {
    let test = test_named(project, "network");
    for exchange in [
        &["/api/fine", "POST", "200", r#"{"total":24}"#][..],
        &["/api/broken", "500", "out of stock"],
        &["/api/unread", "422", "never read"],
        &["/api/lost", "409", "before leaving"],
        &["/api/mocked", "503", "from a mock"],
        &["/api/last", "502", "just before closing"],
        &["/missing.js", "404"],
        &["/hop", "302"],
        &["/api/fine?hopped", "200"],
        &["/api/never", "no response"],
        &["/api/foreign", "CORS: Access-Control-Allow-Origin is http://elsewhere.test"],
        &["/blocked.js", "Content Security Policy"],
    ] {
        assert_entry(&test, "network", exchange);
    }
    assert_entry(&test, "browser-issue", &["\"loose\"", "rejected: SameSite=None needs Secure"]);
    assert_entry(&test, "browser-issue", &["\"narrow\"", "not sent: its Path does not match"]);
    assert_entry(&test, "browser-issue", &["/blocked.js", "script-src 'self'"]);
    assert_hides(&test, &["crumb-", "/errors"]);

    let exchange = project.query(&["network_request_full", "/api/fine"]);
    assert_eq!(exchange["request_body"], "quantity=2");
    assert_eq!(exchange["response_headers"]["x-request-id"], "request-1");
    assert_eq!(exchange["request_headers"]["sec-fetch-mode"], "cors", "only the wire has this header");
}

fn check_errors(project: &Project) {
    let test = test_named(project, "errors");
    assert_entry(&test, "console", &["cart has 2 lines {id: 7}"]);
    assert_entry(&test, "console", &["ERROR", r#"refused: {error: {code: "E_STOCK""#]);
    assert_entry(&test, "console", &["WARN", "half an emoji \u{fffd}"]);
    assert_entry(&test, "console", &["RangeError: logged {cause: Error: deeper}", "/errors:6:"]);
    assert_entry(&test, "page-error", &["Error: nobody listens"]);
    assert_entry(&test, "page-error", &["(reading 'inline')", "/errors:13:"]);
    assert_entry(&test, "page-error", &["Error: in a worker", "worker.js:1:"]);
    assert_entry(&test, "network", &["/api/from-worker", "200"]);
    assert_hides(&test, &["handled late", ".map"]);
    let mapped = "at priceOf (src/cart.ts:5:16)\n    at totalOf (src/cart.ts:9:10)";
    let resolved = entries(&test, "page-error").filter(|error| flatten(error).contains(mapped)).count();
    assert_eq!(resolved, 5, "linked, inline, named by a header, unlinked and in the folder: {test:#}");
}

fn check_windows(project: &Project) {
    let test = test_named(project, "windows");
    assert_entry(&test, "network", &["http://localhost:", "/api/from-frame", "200"]);
    assert_entry(&test, "network", &["/?popup", "200"]);
    assert_entry(&test, "browser-issue", &["confirm(\"Really?\") was dismissed"]);
    assert_entry(&test, "browser-issue", &["crashed"]);
    assert_entry(&test, "action", &["fill locator('[name=name]')", "evidence.spec.cjs:25"]);

    let submitted = project.query(&["network_request_full", "/welcome", "--test", "windows"]);
    assert_shows(&submitted, &["name=Ada&word="]);
    assert_hides(&submitted, &PASSWORDS);
    let submitted_at = &entries(&test, "network").find(|entry| entry["method"] == "POST").unwrap()["at_ms"];
    let form = printed(project, &["dom", &submitted_at.to_string(), "--test", "windows"]);
    assert!(form.contains(r#"<input name="name" required value="Ada">"#), "{form}");
    assert!(form.contains(r#"<input name="word" id="word" type="password">"#), "{form}");
}

fn check_failures(project: &Project) {
    let tree = r#"[RootWebArea "Fixture"]
  [heading "Sign in"]
  [form]
    [textbox "Name" [value=Ada] [required]]
    [textbox "Word"]
    [checkbox "Remember me" [checked]]
    [button "Enter"]
    [button "Leave" [disabled]]
  [paragraph "Total: 12 pounds"]
  [Iframe "Near"]
    [heading "Inside the frame"]
  [Iframe "Far"]
    [heading "Inside the frame"]"#;
    assert_eq!(test_named(project, "form")["accessibility_tree"], tree, "as it was before afterEach left the page");
    printed(project, &["screenshot", "--test", "form", "--output", "form.jpeg"]);
    assert!(std::fs::read(project.path("form.jpeg")).unwrap().starts_with(b"\xff\xd8\xff"));

    assert_shows(&test_named(project, "calls into the page")["stack"], &["at priceOf (src/cart.ts:5:16)"]);

    let covered = test_named(project, "covered");
    assert_eq!(covered["outcome"], "timed-out");
    assert_shows(&covered["message"], &["locator('#order')"]);
    assert_entry(&covered, "obstruction", &[r#"<div class="veil"> covers <button id="order">Place order</button>"#]);
    assert_entry(&covered, "page-error", &["at priceOf (src/cart.ts:5:16)"]);
}

#[test]
#[ignore = "needs Playwright, Chromium and the MCP client"]
fn a_scenario_marks_requests_without_breaking_others() {
    let project = site("tests").with_env("GLASSBOX_SAVEPOINT_CONTAINER", "never-restored");
    let mut mcp = project.mcp(&[]);
    let scenario =
        json!({"entry_command": "npx playwright test short -g 'trace id'", "restore_savepoint_after": false});
    let reply = mcp.call("run_deterministic_scenario", scenario);
    assert_eq!(project.query(&["tests"])["tests"][0]["outcome"], "passed", "{reply:#}");
}

#[test]
#[ignore = "needs Puppeteer and Chromium"]
fn a_puppeteer_script_is_recorded_until_it_closes_its_browser() {
    let project = site("tests");
    for transport in ["socket", "pipe"] {
        let summary = project.run(&[], &format!("node puppeteer.cjs {transport}"));
        assert_shows(&summary, &["the script gives up", "/api/broken", "out of stock", r#"[button "Clicked"]"#]);
    }
}

#[test]
#[ignore = "needs pytest, Selenium and chromedriver"]
fn a_browser_that_chromedriver_starts_is_found() {
    let project = site("tests").with_python();
    project.run(&[], "pytest test_selenium.py");
    let test = test_named(&project, "test_greeting");
    assert_entry(&test, "network", &["/api/broken", "500", "out of stock"]);
    assert_shows(&test["accessibility_tree"], &[r#"[heading "Welcome"]"#]);
}
