//! Reports that exist already, and those that a command writes.

use crate::support::{Project, assert_hides, assert_shows};
use serde_json::{Value, json};
use std::fs::File;
use std::time::{Duration, SystemTime};

fn samples() -> Project {
    let project = Project::copy_of("tests/fixtures/reports");
    // So that no run takes them for its own.
    let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
    for entry in walkdir::WalkDir::new(project.dir()) {
        File::open(entry.unwrap().path()).unwrap().set_modified(an_hour_ago).unwrap();
    }
    project
}

/// The total of a report that ends before its tests do.
const UNKNOWN: u64 = u64::MAX;

/// `counts` are total, failed, skipped and flaky.
#[track_caller]
fn check(summary: &Value, counts: [u64; 4], shown: &[&str]) {
    let found = ["total", "failed", "skipped", "flaky"].map(|key| summary["tests"][key].as_u64().unwrap_or(UNKNOWN));
    assert_eq!(found, counts, "{summary:#}");
    assert_shows(summary, shown);
}

/// Has a real runner write `report`, without glassbox, and digests that.
#[track_caller]
fn digest_written(project: &Project, line: &str, report: &str) -> Value {
    let output = project.bare(line);
    assert!(project.path(report).exists(), "{output:?}");
    project.digest(&[report])
}

#[test]
fn cases_are_counted_and_their_causes_shown() {
    let project = samples();
    check(
        &project.digest(&["surefire.xml"]),
        [5, 2, 1, 1],
        &["expected: <30> but was: <20>", "\"coupon\" does not exist"],
    );
    check(&project.digest(&["results.trx"]), [UNKNOWN, 2, 1, 0], &["Expected:<30>", "Test host process crashed"]);
    check(&project.digest(&["mocha.json"]), [3, 1, 1, 0], &["test/cart.js:11", "ECONNREFUSED"]);
}

/// A file or folder of each format that a real runner wrote, with its counts and what names its causes.
const WRITTEN: [(&str, [u64; 4], &[&str]); 8] = [
    ("testng/testng-results.xml", [5, 2, 1, 1], &["expected [20] but found [10]", "CartTest.java:7", "bank is closed"]),
    ("robot-7.xml", [5, 3, 1, 0], &["20 != 30", "no database", "the bank stays open"]),
    ("mochawesome.json", [5, 1, 2, 0], &["cart › totals › with tax", "test/cart.js:5", "ECONNREFUSED"]),
    ("ctrf-pytest.json", [6, 3, 1, 1], &["assert (1 * 10) == 20", "no database"]),
    ("cucumber-js.json", [5, 4, 0, 0], &["10 !== 11", "I redeem a coupon", "the bank is closed"]),
    ("rspec.json", [5, 2, 1, 0], &["got: 20", "cart_spec.rb:3", "the bank is closed"]),
    ("pytest-reruns.xml", [6, 3, 1, 1], &["assert (1 * 10) == 20", "cannot close"]),
    ("allure-results", [5, 2, 1, 1], &["assert (1 * 10) == 20", "cannot close", "pricing 1"]),
];

#[test]
fn each_format_is_counted_as_its_runner_counts() {
    let project = samples();
    for (path, counts, shown) in WRITTEN {
        let summary = project.digest(&[path]);
        check(&summary, counts, shown);
        assert_eq!(summary["status"], "FAILED", "{path}");
    }
}

#[test]
fn a_run_picks_up_each_format() {
    let project = samples();
    for (path, counts, _) in WRITTEN {
        let line = format!("rm -rf out; mkdir out; cp -r {path} out; exit 1");
        check(&project.run(&[], &line), counts, &[]);
    }
}

#[test]
fn a_run_that_is_told_twice_counts_once() {
    let project = samples();
    check(&project.digest(&["testng"]), [5, 2, 1, 1], &[]);
    std::fs::copy(project.path("mochawesome.json"), project.path("merged.json")).unwrap();
    check(&project.digest(&["mochawesome.json", "merged.json"]), [5, 1, 2, 0], &[]);
}

#[test]
fn allure_attempts_are_joined_within_a_folder_and_its_other_files_are_no_logs() {
    let project = Project::new();
    let id = |number: u32| format!("00000000-0000-0000-0000-{number:012}");
    let write = |folder: &str, number: u32, status: &str| {
        let result = json!({"uuid": id(number), "historyId": "h", "name": "pays", "status": status, "start": number, "stop": number});
        project.write(&format!("{folder}/{}-result.json", id(number)), result.to_string());
    };
    write("webkit", 1, "broken");
    write("firefox", 2, "passed");
    assert_eq!(project.digest(&["webkit", "firefox"])["status"], "FAILED");

    write("webkit", 3, "passed");
    let container = |child: u32| {
        json!({"uuid": id(9), "children": [id(child)], "afters": [{"name": "db", "status": "broken"}]}).to_string()
    };
    project.write(&format!("webkit/{}-container.json", id(9)), container(1));
    project.write(&format!("webkit/{}-attachment.txt", id(8)), "ERROR card refused, as this test wants");
    project.write(&format!("webkit/{}-attachment.png", id(7)), b"\x89PNG\r\n\x1a\n\0\0\0\0");
    project.write("webkit/categories.json", r#"[{"name":"Errors","matchedStatuses":["failed"]}]"#);
    let summary = project.digest(&["webkit"]);
    check(&summary, [1, 0, 0, 1], &[]);
    assert_eq!(summary["status"], "OK");
    assert_hides(&summary, &["card refused", "attachment", "categories"]);

    project.write(&format!("webkit/{}-container.json", id(9)), container(3));
    assert_eq!(project.digest(&["webkit"])["status"], "FAILED");
}

#[test]
fn a_report_from_powershell_reads_like_any_other() {
    let project = samples();
    let surefire = ("surefire.xml", [5, 2, 1, 1], &["expected: <30> but was: <20>"][..]);
    for (path, counts, shown) in [surefire, WRITTEN[1], WRITTEN[4]] {
        let text =
            std::fs::read_to_string(project.path(path)).unwrap().replace("UTF-8", "UTF-16").replace('\n', "\r\n");
        project.write("wide", format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        check(&project.digest(&["wide"]), counts, shown);
    }
}

#[test]
fn a_har_shows_its_failed_requests_without_their_credentials() {
    let project = samples();
    assert_shows(
        &project.digest(&["checkout.har"]),
        &["/api/pay", "502", "bank gateway refused", "ERR_CONNECTION_REFUSED"],
    );
    let requests = project.query(&["network_request_full", "/api/pay"]);
    assert_shows(&requests, &["/api/pay", "Bearer [redacted]"]);
    assert_hides(&requests, &["not-a-real-token"]);
}

#[test]
fn a_damaged_report_gives_what_can_be_read() {
    let project = samples();
    let whole = std::fs::read_to_string(project.path("surefire.xml")).unwrap();
    project.write("cut.xml", &whole[..whole.find("classname=\"shop.CartTest\" time=\"0.1\"").unwrap()]);
    check(&project.digest(&["cut.xml"]), [UNKNOWN, 1, 0, 0], &["cut.xml", "cut off", "expected: <30> but was: <20>"]);
}

#[test]
fn entities_are_neither_expanded_nor_fetched() {
    let project = Project::new();
    let doubling: String = (1..40).map(|n| format!("<!ENTITY e{n} \"&e{0};&e{0};\">", n - 1)).collect();
    let external = format!("<!ENTITY note SYSTEM \"file://{}\">", project.path("note.txt").display());
    let body = "<testsuite><testcase name=\"t\"><failure>got &e39; and &note;</failure></testcase></testsuite>";
    project.write("note.txt", "a private note");
    project.write("bomb.xml", format!("<!DOCTYPE testsuite [<!ENTITY e0 \"boom\">{doubling}{external}]>{body}"));
    check(&project.digest(&["bomb.xml"]), [1, 1, 0, 0], &["got &e39; and &note;", "never expanded"]);
}

#[test]
fn a_run_picks_up_the_report_that_it_wrote_and_no_other() {
    let project = samples();
    let line = "mkdir -p target/surefire-reports && cp surefire.xml target/surefire-reports/TEST-shop.CartTest.xml \
        && echo '<coverage/>' > coverage.xml; exit 1";
    let summary = project.run(&[], line);
    check(&summary, [5, 2, 1, 1], &["expected: <30> but was: <20>"]);
    assert_hides(&summary, &["Test host process crashed", "coverage.xml:"]);
}

#[test]
#[ignore = "needs Node"]
fn digest_logs_reads_reports() {
    let project = samples();
    let result = project.mcp(&[]).call("digest_logs", json!({"paths": ["surefire.xml", "results.trx"]}));
    check(&result["summary"], [UNKNOWN, 4, 2, 1], &["expected: <30> but was: <20>", "Expected:<30>"]);
}

const SCRIPT_TESTS: &str = "describe('cart', () => {
  it('adds', () => {});
  it('totals', () => assert.strictEqual(2 * 10, 30));
  it.skip('prints', () => {});
});";

#[test]
#[ignore = "needs Jest and Vitest"]
fn json_of_jest_and_vitest() {
    let project = Project::new().with_node_modules("tests");
    project.write("package.json", r#"{"name":"shop","version":"1.0.0","scripts":{"test":"jest --json"}}"#);
    project.write("cart.test.js", format!("const assert = require('node:assert');\n{SCRIPT_TESTS}"));
    project.write("tax.test.js", "require('./rates');");
    for line in ["npm test > out", "node_modules/.bin/vitest run --globals --reporter=json > out"] {
        check(&digest_written(&project, line, "out"), [3, 1, 1, 0], &["cart › totals", "cart.test.js:4", "./rates"]);
    }
}

#[test]
#[ignore = "needs Node"]
fn tap_and_junit_of_node() {
    let project = Project::new();
    let imports = "import assert from 'node:assert'; import { describe, it } from 'node:test';";
    project.write("cart.test.mjs", format!("{imports}\n{SCRIPT_TESTS}"));
    for reporter in ["tap", "junit"] {
        let summary = digest_written(&project, &format!("node --test --test-reporter={reporter} > out"), "out");
        check(&summary, [3, 1, 1, 0], &["cart › totals", "20 !== 30", "cart.test.mjs:4"]);
    }
}

#[test]
#[ignore = "needs Perl"]
fn tap_of_prove() {
    let project = Project::new();
    project.write("t/add.t", "use Test::More tests => 1;\nok(1, 'adds');");
    project.write("t/cart.t", "use Test::More;\nsubtest cart => sub { is(20, 30, 'totals'); ok(1) };\ndone_testing;");
    let summary = digest_written(&project, "prove --verbose --merge > out", "out");
    check(&summary, [3, 1, 0, 0], &["cart › totals", "expected: '30'", "t/cart.t"]);
}

#[test]
#[ignore = "needs pytest"]
fn junit_of_pytest() {
    let project = Project::new().with_python();
    project.write("test_cart.py", "def test_adds(): pass\ndef test_totals():\n    assert 2 * 10 == 30\n");
    let summary = digest_written(&project, "pytest --color=yes --junitxml=out.xml", "out.xml");
    check(&summary, [2, 1, 0, 0], &["assert (2 * 10) == 30", "test_cart.py:3"]);
}

#[test]
#[ignore = "needs Go"]
fn json_of_go_test() {
    let project = Project::new();
    project.write("go.mod", "module shop\n");
    let source = "package shop\nimport \"testing\"\nfunc TestCart(t *testing.T) {
        t.Run(\"adds\", func(t *testing.T) {})
        t.Run(\"totals\", func(t *testing.T) { t.Error(\"got 20, want 30\") })\n}";
    project.write("cart_test.go", source);
    let summary = digest_written(&project, "go test -vet=off -json > out", "out");
    check(&summary, [2, 1, 0, 0], &["TestCart › totals", "got 20, want 30", "cart_test.go:5"]);
}

#[test]
#[ignore = "needs Playwright and Chromium"]
fn json_and_trace_of_playwright() {
    let project = Project::copy_of("tests/fixtures/reports/playwright").with_node_modules("tests");
    let summary = digest_written(&project, "node_modules/.bin/playwright test --timeout=120000", "report.json");
    check(&summary, [5, 1, 1, 1], &["loans › borrows a book", "Card has expired", "library.spec.mjs:49"]);

    let summary = project.digest(&["test-results/library-loans-borrows-a-book/trace.zip"]);
    check(&summary, [1, 1, 0, 0], &["loans › borrows a book", "/api/loans", "409", "TypeError: no due date"]);
    assert_hides(&summary, &["tulip-8841"]);
}
