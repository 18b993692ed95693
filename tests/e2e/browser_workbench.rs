//! The workbench's Playwright tests in `tests/workbench`, run through glassbox itself.
//!
//! Tests start in the order of their names. This one takes longest, so its module's name comes early.

use crate::support::{BINARY, Project, repository};

#[test]
#[ignore = "needs Playwright and Chromium"]
fn the_browser_tests_pass() {
    let project = Project::new().with_env("WORKBENCH_BINARY", BINARY);
    let [playwright, specs] = ["tests/node_modules/.bin/playwright", "tests/workbench"].map(repository);
    let line = format!("'{}' test --config '{}'", playwright.display(), specs.display());
    let summary = project.run(&["--budget", "4000", "--timeout", "1500000"], &line);
    let tests = &summary["tests"];
    assert!(summary["exit_code"] == 0 && tests["total"].as_u64() > Some(0), "{summary:#}");
    assert_eq!(tests["passed"], tests["total"], "{summary:#}");
}
