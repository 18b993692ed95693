//! What `latest` means where several workspaces share a store.

use crate::support::{Mcp, Project, Service, assert_shows};
use serde_json::{Value, json};
use std::fs;

/// What `glassbox ARGS` prints in a folder of the project, or its error.
fn in_folder(project: &Project, folder: &str, args: &[&str]) -> Result<Value, Value> {
    fs::create_dir_all(project.path(folder)).unwrap();
    let output = project.command(args).current_dir(project.path(folder)).output().unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8_lossy(&output.stderr).into())
}

fn fail_in(project: &Project, folder: &str, flags: &[&str]) -> Value {
    let line = format!("echo 'Error: broken in {folder}'; exit 1");
    in_folder(project, folder, &[&["run", "--json"], flags, &["--", &line]].concat()).unwrap()["run_id"].take()
}

fn latest_in(project: &Project, folder: &str, flags: &[&str]) -> Result<Value, Value> {
    in_folder(project, folder, &[&["query", "--json", "latest"], flags].concat())
        .map(|mut reply| reply["run_id"].take())
}

#[test]
fn on_the_command_line_it_is_the_folders_then_the_projects() {
    let project = Project::new();
    project.write("shop/.git/HEAD", "").write("shop/vendor/lib/.git", "gitdir: elsewhere");
    let plain = fail_in(&project, "plain", &[]);
    let web = fail_in(&project, "shop/web", &[]);
    let api = fail_in(&project, "shop/api", &[]);
    fail_in(&project, "shop/vendor/lib", &[]);
    let labelled = fail_in(&project, "plain", &["--sandbox-id", "agent-7"]);

    assert_eq!(latest_in(&project, "plain", &[]), Ok(plain));
    assert_eq!(latest_in(&project, "shop/web", &[]), Ok(web.clone()));
    assert_eq!(latest_in(&project, "shop", &[]), Ok(api));
    assert_eq!(latest_in(&project, "plain/src", &[]), Ok(labelled.clone()));
    assert_eq!(latest_in(&project, "shop", &["--sandbox-id", "agent-7"]), Ok(labelled.clone()));
    let error = latest_in(&project, "other", &[]).unwrap_err();
    assert_shows(&error, &["other has no run", "glassbox runs", labelled.as_str().unwrap()]);

    let added = in_folder(&project, "shop/web", &["kb", "add", "--json", "--run", "latest", "--fix", "Mend it"]);
    assert_shows(&added.unwrap(), &[web.as_str().unwrap()]);
    let mut open = project.command(&["open", "--no-browser"]);
    open.current_dir(project.path("shop/web"));
    assert_shows(&Service::of(&project, open).log().into(), &[web.as_str().unwrap()]);
}

#[test]
fn evidence_from_elsewhere_is_read_from_any_folder() {
    let project = Project::new();
    let id = fail_in(&project, "job", &["--base-dir", "evidence"]);
    assert!(latest_in(&project, "laptop", &["--base-dir", "../job/evidence"]).is_err());
    fs::create_dir(project.path("downloads")).unwrap();
    fs::rename(project.path("job/evidence"), project.path("downloads/evidence")).unwrap();
    assert_eq!(latest_in(&project, "laptop", &["--base-dir", "../downloads/evidence"]), Ok(id));
}

fn latest_of(mcp: &mut Mcp, mut arguments: Value) -> Value {
    (arguments["run_id"], arguments["query"]) = ("latest".into(), json!({"type": "summary"}));
    mcp.call("query_telemetry", arguments)["run_id"].take()
}

#[test]
#[ignore = "needs the MCP client"]
fn over_mcp_it_is_the_workspace_that_the_session_last_ran_in() {
    let project = Project::new();
    project.write("web/marker", "");
    let (mut first, mut second) = (project.mcp(&[]), project.mcp(&[]));
    let run = |mcp: &mut Mcp, arguments| mcp.call("run_test_and_get_summary", arguments)["run_id"].take();
    let at_root = run(&mut first, json!({"entry_command": "true"}));
    let in_web = run(&mut first, json!({"entry_command": "echo 'Error: no'; false", "cwd": "web"}));
    let labelled = run(&mut second, json!({"entry_command": "true", "sandbox_id": "b"}));
    assert_eq!(latest_of(&mut first, json!({})), in_web);
    assert_eq!(latest_of(&mut second, json!({})), labelled);
    assert_eq!(latest_of(&mut first, json!({"sandbox_id": "b"})), labelled);
    assert_eq!(latest_of(&mut project.mcp(&[]), json!({})), at_root);
    assert_eq!(first.call("record_fix", json!({"run_id": "latest", "root_cause": "a", "fix": "b"}))["run_id"], in_web);
}

#[test]
#[ignore = "needs the MCP client"]
fn over_http_it_is_the_repositorys_or_the_services() {
    let project = Project::new();
    let repos = ["shop", "bank", "idle"].map(|name| {
        project.write(&format!("{name}/README"), "");
        json!({"name": name, "workdir": project.path(name)})
    });
    project.configure(&json!({"repos": repos, "server": {"authToken": "a-made-up-token"}}).to_string());
    let service = Service::start(&project);
    let mut mcp = Mcp::connect(&project, &[&format!("{}/mcp", service.url), &service.token]);
    let shop = mcp.call("digest_logs", json!({"repo": "shop", "text": "ERROR out of stock"}))["run_id"].take();
    let bank = service.upload("?repo=bank", &[("app.log", "ERROR no funds")]).ok()["run_id"].take();
    fail_in(&project, "unrelated", &[]);

    assert_eq!(latest_of(&mut mcp, json!({})), shop);
    assert_eq!(latest_of(&mut mcp, json!({"repo": "bank"})), bank);
    assert_eq!(service.get("/api/runs/latest/summary").ok()["run_id"], bank);
    assert_eq!(service.get("/api/runs/latest/summary?repo=shop").ok()["run_id"], shop);
    assert_eq!(service.get("/api/runs/latest?repo=Shop").ok()["run"]["id"], shop);
    service.get("/api/runs/latest/tests?repo=idle").refuses(404, &["\"idle\" has no run", "GET /api/runs"]);
    service.get("/api/runs/latest/summary?repo=none").refuses(404, &["configured: shop"]);
}
