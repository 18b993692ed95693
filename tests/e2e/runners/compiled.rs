//! The runners of Rust and Go, whose output is all there is to read.

use super::{check, check_causes};
use crate::support::{Project, assert_shows};

const ROUNDS: &str = "failed tests › rounds src/lib.rs:18";

fn cargo_project() -> Project {
    Project::copy_of("tests/fixtures/cargo-test").with_env("CARGO_TARGET_DIR", "target")
}

#[test]
fn cargo_reports_unit_tests_and_doc_tests() {
    let project = cargo_project();
    let expected = ["failed src/lib.rs - total (line 1) src/lib.rs:1", ROUNDS];
    assert_shows(&check(&project, "cargo test --no-fail-fast", [1, 1], &expected), &["left: 3", "right: 4"]);
    assert_eq!(project.query(&["test", "rounds"])["output"], "rounding down");
    assert_shows(&check(&project, "cargo test --lib -- --nocapture", [1, 1], &[ROUNDS]), &["left: 3"]);
}

#[test]
fn cargo_names_what_fails_outside_tests() {
    let project = cargo_project();
    project.write("src/lib.rs", "#[test] fn dies() { std::process::abort() }");
    check_causes(&project, "cargo test --lib", &["crash", "SIGABRT"]);
    project.write("src/lib.rs", "pub fn total() -> u32 { \"three\" }");
    check_causes(&project, "cargo test", &["load-error", "src/lib.rs", "mismatched types"]);
}

#[test]
#[ignore = "needs cargo-nextest"]
fn nextest_reports_its_tests() {
    let summary = check(&cargo_project(), "cargo nextest run --no-fail-fast --retries 1", [1, 0], &[ROUNDS]);
    assert_shows(&summary, &["left: 3", "right: 4"]);
}

#[test]
#[ignore = "needs Go"]
fn go_reports_subtests_and_panics_in_each_format() {
    let project = Project::copy_of("tests/fixtures/go-test");
    let expected = ["failed TestStock cart/cart_test.go:20", "failed TestTotal › rounds cart/cart_test.go:10"];
    for (flag, counts) in [("", super::UNCOUNTED), ("-v", [2, 1]), ("-json", [2, 1])] {
        let summary = check(&project, &format!("go test {flag} ./..."), counts, &expected);
        assert_shows(&summary, &["got 3, want 4", "assignment to entry in nil map"]);
    }
    for line in ["go test -run Absent ./...", "cd cart && go test -run Absent"] {
        check_causes(&project, line, &["no-tests"]);
    }
}

#[test]
#[ignore = "needs Go"]
fn go_names_timeouts_and_build_errors() {
    let project = Project::copy_of("tests/fixtures/go-test");
    let source = "package cart\nimport (\"testing\"; \"time\")\nfunc TestWaits(t *testing.T) { time.Sleep(time.Hour) }";
    project.write("cart/cart_test.go", source);
    check(&project, "go test -timeout 1s ./...", super::UNCOUNTED, &["timed-out TestWaits cart/cart_test.go:3"]);
    project.write("cart/cart.go", "package cart\nvar total int = \"three\"");
    for flag in ["", "-json"] {
        check_causes(&project, &format!("go test {flag} ./..."), &["load-error", "cart/cart.go:2"]);
    }
}
