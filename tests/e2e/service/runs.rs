use super::serve;
use crate::support::{assert_hides, assert_shows};
use serde_json::json;

#[test]
#[ignore = "needs Node.js and the sandbox"]
fn a_run_is_started_listed_and_queried() {
    let (project, service) = serve(json!({}));
    project.write("sum.test.js", "require('node:test')('sums', () => require('node:assert').equal(1 + 1, 3));");
    let reply = service.post("/api/runs", &json!({"repo": "shop", "command": "node --test", "waitMs": 0})).ok();
    assert_eq!((&reply["summary"]["status"], &reply["summary"]["tests"]["failed"]), (&json!("FAILED"), &json!(1)));

    let listed = service.get("/api/runs").ok();
    assert_eq!((&listed["total"], &listed["items"][0]["id"]), (&json!(1), &reply["run_id"]));
    assert_eq!(service.get("/api/runs/latest/summary").ok(), reply);
    assert_shows(&service.get("/api/runs/latest/query?type=test&test=sums").ok(), &["2 == 3"]);
    service.get("/api/runs/latest/query?type=everything").refuses(400, &["backend_logs"]);
    service.get("/api/runs/ffffffff/summary").refuses(404, &["run not found"]);
}

#[test]
fn a_command_runs_only_in_a_configured_repository_under_its_permissions() {
    let (project, service) = serve(json!({}));
    let run = |asked| service.post("/api/runs", &asked);
    run(json!({"command": "echo"})).refuses(400, &["repo"]);
    run(json!({"repo": "bank", "command": "echo"})).refuses(404, &["bank"]);
    run(json!({"repo": "shop", "command": "touch made"})).refuses(403, &["touch"]);
    run(json!({"repo": "shop", "command": "echo", "cwd": ".."})).refuses(403, &[]);
    let config = project.base_dir().join("config.json");
    run(json!({"repo": "shop", "command": "echo", "logFiles": [config]})).refuses(403, &[]);
    assert_eq!(service.get("/api/runs").ok()["total"], 0);
}

#[test]
#[ignore = "needs the sandbox"]
fn a_run_keeps_its_turn_after_its_caller_has_been_answered() {
    let (project, mut service) = serve(json!({"agent": {"maxRunning": 1, "maxQueued": 0}}));
    let long = json!({"repo": "shop", "command": "sleep 600", "waitMs": 1});
    assert_eq!(service.post("/api/runs", &long).ok()["summary"]["status"], "RUNNING");
    service.post("/api/runs", &long).refuses(429, &["agent.maxQueued"]);
    super::configure(&project, json!({"agent": {"maxRunning": 2, "maxQueued": 0}}));
    assert_eq!(service.post("/api/runs", &long).ok()["summary"]["status"], "RUNNING", "an edit holds at once");
    assert!(service.stop().success());
}

#[test]
fn uploads_are_digested_under_their_own_names() {
    let (project, service) = serve(json!({}));
    let report = r#"<testsuite><testcase name="pays"><failure message="card declined"/></testcase></testsuite>"#;
    let files = [("../../app.log", "ERROR pool exhausted\n"), ("app.log", "ERROR disk full\n"), ("junit.xml", report)];
    let (_bare, without_repos) = serve(json!({"repos": []}));
    assert_shows(&without_repos.upload("", &files).ok(), &["card declined"]);
    for query in ["", "?repo=shop"] {
        let reply = service.upload(query, &files).ok();
        assert_shows(&reply, &["card declined", "pool exhausted", "disk full"]);
        assert_hides(
            &json!([reply, service.get("/api/runs").ok()["items"][0]["command"]]),
            &[project.tmp_dir().to_str().unwrap()],
        );
        assert_eq!(service.get("/api/runs").ok()["items"][0]["repo"], "shop");
    }
    assert_eq!(std::fs::read_dir(project.tmp_dir()).unwrap().count(), 0);
    service.upload("", &[]).refuses(400, &["curl -F"]);
    service.upload("?repo=bank", &files).refuses(404, &["bank"]);
    service.post("/api/runs/digest", &json!({})).refuses(400, &["multipart"]);
}
