//! A real Firefox, whose evidence comes from Playwright's traces.
//!
//! The newest Playwright cannot drive a released Firefox, so this uses the year-old one.

use crate::browser::{PASSWORDS, assert_entry, site, test_named};
use crate::support::{assert_hides, assert_shows};
use serde_json::json;

#[test]
#[ignore = "needs Firefox"]
fn a_failure_has_its_evidence_and_the_run_stays_the_users() {
    let project = site("tests/year-old");
    let summary = project.run(&["--budget", "4000"], "npx playwright test -c firefox");
    assert_eq!(summary["tests"], json!({"total": 3, "passed": 2, "failed": 1, "skipped": 0, "flaky": 0}));
    assert!(project.path("own.zip").exists());
    assert!(!project.path("test-results/firefox-fails/trace.zip").exists());
    assert_hides(&summary["page_errors"], &["Cross-Origin", "Cookie", "Content-Security-Policy", "SecurityError"]);
    assert_entry(&test_named(&project, "passes"), "console", &["WARN", "said on every page"]);

    let test = test_named(&project, "fails");
    assert_entry(&test, "network", &["/api/broken", "500", "out of stock"]);
    assert_entry(&test, "network", &["/api/foreign", "CORS: Access-Control-Allow-Origin is http://elsewhere.test"]);
    assert_entry(&test, "console", &["refused:", "E_STOCK"]);
    assert_entry(&test, "page-error", &["TypeError", "/errors:13:5"]);
    assert_entry(&test, "page-error", &["nobody listens"]);
    assert_entry(&test, "browser-issue", &["loose", "SameSite=None"]);
    assert_entry(&test, "browser-issue", &["/blocked.js", "script-src 'self'"]);
    assert_shows(&test["accessibility_tree"], &["Sign in"]);
    assert_hides(&test, &PASSWORDS);
    assert_shows(&project.query(&["network_request_full", "/api/fine"]), &["(10 bytes, not recorded)"]);
}
