//! Clients that call the application with no socket between them.

use crate::support::{Project, assert_shows};

#[test]
#[ignore = "needs pytest, FastAPI and Flask"]
fn python_clients_show_the_body_that_says_why() {
    let project = Project::copy_of("tests/fixtures/in-process").with_python();
    let summary = project.run(&[], "pytest");
    assert_shows(&summary["network_failures"], &["Field required", "int_parsing", "it expired", "SPRING"]);
    assert_eq!(project.query(&["network_request_full", "/coupons"])["test"], "test_flask");
}

#[test]
#[ignore = "needs Fastify"]
fn an_injected_500_needs_no_backend_log() {
    let project = Project::copy_of("tests/fixtures/in-process").with_node_modules("tests");
    let summary = project.run(&[], "node --test");
    assert_shows(&summary["network_failures"], &["/orders", "\"basket\":7", "the basket is locked"]);
    assert!(summary["warnings"].is_null(), "{summary:#}");
}
