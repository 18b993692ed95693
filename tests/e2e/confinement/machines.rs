//! Other machines than this one, each made in a user namespace around the service.

use super::{Site, committed, configure};
use crate::support::{BINARY, Project, Service};
use serde_json::json;
use std::fs;

/// `preparation` runs as user 0 of a namespace, before the service starts there.
pub fn site_after(project: Project, preparation: &str, user: u32) -> Site {
    configure(&project, json!({}), json!({}));
    let serve = if user == 0 { String::new() } else { format!("unshare --map-user={user} --map-group={user}") };
    let mut command = project.program("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-ec", &format!("{preparation}; exec {serve} {BINARY} serve")]);
    Site { service: Service::of(&project, command), project }
}

#[test]
fn without_namespaces_nothing_runs_and_the_status_says_why() {
    let site = site_after(Project::new(), "echo 0 >/proc/sys/user/max_user_namespaces", 0);
    site.permit(json!({"mode": "read-write"}));
    site.post(json!({"command": "touch ran"})).refuses(503, &["cannot be confined", "allow user namespaces"]);
    assert!(!site.project.path("ran").exists());
    assert_eq!(site.service.get("/api/status").ok()["sandbox"]["available"], false);
}

#[test]
fn a_user_without_capabilities_gets_the_same_sandbox() {
    let site = site_after(committed(Project::new()), "true", 1234);
    assert_eq!(site.service.get("/api/status").ok()["sandbox"]["available"], true);
    site.succeeds("test $(id -u) = 1234 && echo changed >a.txt && git log");
    assert_eq!(fs::read_to_string(site.project.path("a.txt")).unwrap(), "original\n");
    site.prevents("cat ../base/config.json");
}

/// The kernel lays no overlay over a folder with a mount in it.
#[test]
fn where_an_overlay_fails_the_repository_is_copied() {
    let project = committed(Project::new());
    let site = site_after(project, "mkdir data; mount -t tmpfs tmpfs data; echo mounted >data/file", 0);
    let line = "grep mounted data/file && git log && echo changed >a.txt && echo ERROR copied >>app.log && exit 3";
    let summary = site.summary(json!({"command": line, "logFiles": ["app.log"]}));
    assert_eq!(summary["exit_code"], 3, "{summary:#}");
    crate::support::assert_shows(&summary["backend_logs"], &["copied"]);
    assert_eq!(fs::read_to_string(site.project.path("a.txt")).unwrap(), "original\n");
}
