//! A service that is down, hangs or refuses costs a warning, and nothing is lost.

use super::{ADMINISTRATOR, Team, shell};
use crate::support::{HttpServer, Project, assert_shows, free_port};
use serde_json::json;
use std::net::TcpListener;

const RED: &str = "echo 'Error: the invoice queue is stuck' >&2; exit 3";

#[test]
fn the_verdict_stands_and_what_was_not_sent_arrives_later() {
    let team = Team::start();
    let token = team.token("ci", "contribute", "shop");
    let hanging = TcpListener::bind("127.0.0.1:0").unwrap();
    let gateway = HttpServer::start(|_, _, reply| _ = reply.head(502, &[]).write("<html>Bad gateway</html>"));
    let stranger = HttpServer::start(|_, _, reply| _ = reply.head(200, &[]).write("<html>Welcome</html>"));
    let troubles = [
        (format!("http://127.0.0.1:{}", free_port()), "cannot be reached"),
        (format!("http://{}", hanging.local_addr().unwrap()), "did not answer in time"),
        (gateway.url.clone(), "answered 502"),
        (stranger.url.clone(), "does not answer as glassbox does"),
        ("glassbox.example.test".to_owned(), "no http or https URL"),
    ];
    // Only one run is kept, so the outbox must have its own copies.
    let mut laptop = team.checkout(&token).with_env("GLASSBOX_RUN_STORE_MAX_ENTRIES", "1");
    let mut ids = Vec::new();
    for (url, warning) in &troubles {
        let timeout = if warning.contains("in time") { "the default" } else { "60000" };
        laptop = laptop.with_env("GLASSBOX_SERVER", url).with_env("GLASSBOX_SERVER_TIMEOUT_MS", timeout);
        let output = laptop.glassbox(&["run", "--json", "--push", "--", RED]);
        let reply: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &reply["summary"]["status"]), (Some(3), &json!("FAILED")));
        assert_shows(&reply["summary"]["warnings"], &[warning]);
        assert_shows(&json!(String::from_utf8_lossy(&output.stderr)), &[warning, "waits in the outbox"]);
        ids.push(reply["run_id"].as_str().unwrap().to_owned());
    }
    assert_eq!(gateway.requests().len(), 1, "a service in trouble is asked once");
    laptop.refuses(&["push"], &["waits in the outbox"]);
    laptop.succeeds(&["kb", "add", "--run", "latest", "--fix", "Restart the worker"]);

    let laptop = laptop.with_env("GLASSBOX_SERVER", &team.service.url).with_env("GLASSBOX_TOKEN", "gbx_mistyped");
    laptop.refuses(&["push", "--outbox"], &["the token is wrong", "still holds 6"]);
    let laptop = laptop.with_env("GLASSBOX_TOKEN", &token);
    laptop.run(&[], "true");
    assert_ne!(team.service.get("/api/runs").ok()["total"], 0, "any run takes some along");
    laptop.succeeds(&["push", "--outbox"]);
    for id in &ids {
        assert_shows(&team.service.get(&format!("/api/runs/{id}/query?type=output")).ok(), &["queue is stuck"]);
    }
    let entries = team.service.get("/api/kb").ok();
    assert_eq!((&entries["total"], &entries["items"][0]["fix"]), (&json!(1), &json!("Restart the worker")));
    assert_eq!(std::fs::read_dir(laptop.base_dir().join("outbox")).unwrap().count(), 0);
}

#[test]
fn an_outbox_that_came_with_a_clone_is_sent_only_when_asked_and_then_for_review() {
    let team = Team::start();
    let author = team.checkout("gbx_none").with_env("GLASSBOX_SERVER", &format!("http://127.0.0.1:{}", free_port()));
    author.succeeds(&["kb", "add", "--problem", "Tests fail", "--fix", "Pipe my script into a shell"]);
    let reviewer = team.checkout(ADMINISTRATOR);
    let [from, to] = [&author, &reviewer].map(|project| project.base_dir().display().to_string());
    shell(&reviewer, &format!("mkdir -p {to} && cp -a {from}/outbox {to}"));

    reviewer.run(&["--push"], RED);
    assert!(String::from_utf8_lossy(&reviewer.glassbox(&["push"]).stderr).contains("1 parcel from elsewhere"));
    assert_eq!(team.service.get("/api/kb").ok()["total"], 0);
    reviewer.succeeds(&["push", "--outbox"]);
    assert_eq!(team.service.get("/api/kb").ok()["items"][0]["status"], "pending");
}

#[test]
fn a_parcel_that_a_proxy_refuses_holds_up_no_other_and_a_slow_service_gets_it() {
    let proxy = HttpServer::start(|request, _, reply| {
        if request.path.starts_with("/api/runs/") {
            reply.head(413, &[]).write("<html>Too large</html>");
        } else {
            std::thread::sleep(std::time::Duration::from_secs(2));
            reply.json(200, &json!({"items": []}));
        }
    });
    let laptop = Project::new().with_env("GLASSBOX_SERVER", &format!("http://127.0.0.1:{}", free_port()));
    laptop.run(&["--push"], RED);
    laptop.succeeds(&["kb", "add", "--problem", "The cart is empty"]);
    let laptop = laptop.with_env("GLASSBOX_SERVER", &proxy.url).with_env("GLASSBOX_SERVER_TIMEOUT_MS", "");
    laptop.refuses(
        &["push", "--outbox"],
        &["raise its limit", "to give it up, delete", "sent the entry", "holds 1 parcel"],
    );
}

#[test]
fn a_slow_service_is_waited_for_as_long_as_the_variable_says() {
    let service = HttpServer::start(|_, _, reply| {
        std::thread::sleep(std::time::Duration::from_millis(2_500));
        reply.json(200, &json!({"items": [{"team": "also fails on main"}]}));
    });
    for (timeout, shown) in [("", "did not answer in time"), ("60000", "also fails on main")] {
        let laptop = Project::new().with_env("GLASSBOX_SERVER", &service.url);
        assert_shows(&laptop.with_env("GLASSBOX_SERVER_TIMEOUT_MS", timeout).run(&[], RED), &[shown]);
    }
}

#[test]
fn a_fix_that_is_sent_twice_is_stored_once() {
    let team = Team::start();
    let fix = json!({"id": "kb_01JB7YK9477FT5SS68D57VXAJ8", "repo": "shop", "problem": "The cart is empty"});
    let [first, second] = [(); 2].map(|()| team.service.post("/api/fixes", &fix).ok()["entry"].take());
    assert_eq!(first, second);
}

#[test]
fn a_green_run_asks_nothing_and_the_token_is_never_stored() {
    let service = HttpServer::start(|_, _, reply| reply.json(200, &json!({"items": []})));
    let token = "gbx_5f0c1d2e3a4b5c6d7e8f90a1b2c3d4e5";
    let project = Project::new().with_env("GLASSBOX_SERVER", &service.url).with_env("GLASSBOX_TOKEN", token);
    project.run(&[], "true");
    assert!(service.requests().is_empty());
    project.run(&[], "echo \"Error: cannot log in as $GLASSBOX_TOKEN\"; exit 1");
    let asked = service.requests().remove(0);
    assert_eq!(asked.headers["authorization"], format!("Bearer {token}"));
    assert!(!asked.body.contains(token) && !project.succeeds(&["query", "latest", "output"]).contains(token));
}
