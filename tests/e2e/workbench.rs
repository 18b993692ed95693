//! How the workbench is built and served.

use crate::support::{Project, Service, repository};
use std::process::Command;

#[test]
fn the_built_workbench_is_not_stale() {
    let checked = Command::new(repository("scripts/build-web")).arg("--check").output().unwrap();
    assert!(checked.status.success(), "{}", String::from_utf8_lossy(&checked.stderr));
}

#[test]
fn the_page_is_open_and_may_load_only_its_own_files() {
    let project = Project::new();
    let mut service = Service::start(&project);
    service.token.clear();
    let policy_of = |path| {
        let response = service.get(path);
        assert_eq!(response.status, 200, "{path}");
        response.headers["content-security-policy"].to_str().unwrap().to_owned()
    };
    for path in ["/", "/web", "/web/", "/web/index.html"] {
        let policy = policy_of(path);
        assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"), "{policy}");
        assert!(!["unsafe", "*", "http"].iter().any(|loose| policy.contains(loose)), "{policy}");
    }
    let of_captured_pages = policy_of("/web/frame.html");
    assert!(of_captured_pages.contains("sandbox") && !of_captured_pages.contains("script"), "{of_captured_pages}");
    assert!(service.get("/web/LICENSES.txt").text.contains("== preact "));
    assert_eq!(service.get("/web/missing.js").status, 404);
}

#[test]
fn the_committed_openapi_document_is_the_binarys() {
    let committed = std::fs::read_to_string(repository("web/openapi.json")).unwrap();
    let is_current = Project::new().succeeds(&["openapi"]) == committed;
    assert!(is_current, "web/openapi.json is stale. Run `cargo build && scripts/build-web --api`.");
}
