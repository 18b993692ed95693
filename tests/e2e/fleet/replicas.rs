//! Replicas that share nothing but the store act as one service.

use super::{Fleet, TOKEN, replica};
use crate::model_server::{Dialect, Gate, ModelServer, Step};
use crate::support::{HttpServer, Mcp, Project, Service, assert_shows, eventually};
use serde_json::{Value, json};

fn held_model(gate: &Gate) -> ModelServer {
    let conclusion = json!({"summary": "The pool is too small.", "rootCause": "POOL_SIZE is 1", "fix": "Raise it."});
    let step = Step::say("Let me look at it. ").and_call("conclude", conclusion).held_by(gate);
    ModelServer::start(Dialect::OpenAi, move |_| step.clone())
}

/// Answers the conversation's path, and hangs up.
fn ask(service: &Service, callback: Option<&str>) -> String {
    let question = json!({"repo": "shop", "question": "Why does checkout hang?", "stream": true, "callback": callback});
    let first = service.stream("POST", "/debug", &[], question.to_string()).next().unwrap();
    format!("/api/sessions/{}", first.data["id"].as_str().unwrap())
}

fn status(service: &Service, path: &str) -> Value {
    service.get(path).ok()["status"].take()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn any_replica_streams_steers_and_aborts_within_the_fleets_limits() {
    let (fleet, gate) = (Fleet::start(), Gate::new());
    let model = held_model(&gate);
    let machines = fleet.machines(json!({"model": model.config(), "agent": {"maxRunning": 1, "maxQueued": 2}}));
    let [one, other] = machines.each_ref().map(replica);

    let paths = [ask(&one, None), ask(&other, None), ask(&one, None)];
    assert_eq!(paths.each_ref().map(|path| status(&other, path)), ["running", "queued", "queued"]);
    other.post("/debug", &json!({"repo": "shop", "question": "And?"})).refuses(429, &["agent.maxQueued"]);
    assert_eq!(other.get("/api/status").ok()["queuedSessions"], 2);

    assert_eq!(other.post(&format!("{}/abort", paths[0]), &json!({})).ok()["status"], "aborted");
    let mut replay = one.stream("GET", &format!("{}/replay", paths[1]), &[], "");
    let mut events = replay.until("token");
    assert_eq!(status(&one, &paths[2]), "queued");
    let mut steered = one.stream("POST", &format!("{}/steer", paths[1]), &[], r#"{"message": "Mind the rate."}"#);
    assert_eq!(steered.next().unwrap().data["message"], "Mind the rate.");

    gate.open();
    events.extend(replay);
    assert_eq!(Vec::from_iter(events.iter().map(|event| event.id)), Vec::from_iter(1..=events.len() as u64));
    assert_eq!(events.last().unwrap().data["status"], "completed");
    assert!(model.asked().iter().any(|asked| asked.transcript.contains("Mind the rate.")));
    eventually("the third has had its turn", || status(&other, &paths[2]) == "completed");
    let continued = other.stream("POST", &format!("{}/steer", paths[0]), &[], r#"{"message": "Go on."}"#);
    assert_eq!(continued.last().unwrap().data["status"], "completed");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_dead_replicas_work_is_marked_and_its_webhook_has_one_heir() {
    let (fleet, gate) = (Fleet::start(), Gate::new());
    let (model, receiver) = (held_model(&gate), HttpServer::start(|_, _, reply| reply.json(200, &json!({}))));
    let machines = fleet.machines(json!({"model": model.config(), "agent": {"maxRunning": 1}}));
    let [dying, one, other] = machines.each_ref().map(replica);
    let (lost, waiting) = (ask(&dying, Some(&receiver.url)), ask(&one, None));
    let mut replay = other.stream("GET", &format!("{lost}/replay"), &[], "");
    replay.until("token");

    drop(dying);
    gate.open();
    assert_eq!(replay.last().unwrap().data["status"], "interrupted");
    eventually("its place in the queue is free", || status(&other, &waiting) == "completed");
    eventually("its webhook arrives", || !receiver.requests().is_empty());
    assert_eq!(receiver.requests()[0].json()["status"], "interrupted");
    for mut service in [one, other] {
        assert!(service.stop().success());
    }
    assert_eq!(receiver.requests().len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn settings_keys_and_syncs_on_one_replica_hold_on_all() {
    let (fleet, remote) = (Fleet::start(), Project::new());
    let commit = "git -c user.name=Tester -c user.email=tester@example.com commit -q --allow-empty -m One";
    assert!(remote.bare(&format!("git init -qb main && {commit}")).status.success());
    let machines = fleet.machines::<3>(json!({}));
    let [one, mut other] = [&machines[0], &machines[1]].map(replica);

    let seen = one.get("/api/config");
    let (version, mut config) = (seen.headers["etag"].to_str().unwrap(), seen.json());
    config["repos"] = json!([{"name": "bank", "url": format!("file://{}", remote.dir().display())}]);
    other.send("PUT", "/api/config", &[("if-match", version)], config.to_string()).ok();
    one.send("PUT", "/api/config", &[("if-match", version)], config.to_string()).refuses(412, &[]);
    assert_eq!(one.get("/api/repos").ok()["items"][0]["name"], "bank");
    one.post("/api/auth", &json!({"provider": "gemini", "key": "not-a-real-key"})).ok();
    assert_shows(&other.get("/api/auth").ok(), &["gemini true file"]);
    let named = one.post("/api/tokens", &json!({"name": "ci", "role": "read"})).ok();
    let as_ci = format!("Bearer {}", named["token"].as_str().unwrap());
    other.send("GET", "/api/runs", &[("authorization", &as_ci)], "").ok();

    let job = format!("/api/sync/{}", one.post("/api/sync", &json!({})).ok()["jobId"].as_str().unwrap());
    eventually("the sync has ended", || status(&other, &job) == "completed");
    let is_cloned = |service: &Service| service.get("/api/repos").ok()["items"][0]["state"]["synced"] == true;
    eventually("the other has its own copy", || is_cloned(&other));
    assert!(remote.bare(&format!("{commit} && mv .git away")).status.success());
    let late = replica(&machines[2]);
    eventually("a new replica has tried to clone", || late.log().contains("bank was not synced"));
    let newest = String::from_utf8(remote.bare("mv away .git && git rev-parse HEAD").stdout).unwrap();
    for service in [&late, &one, &other] {
        eventually("all have the commit that it got", || service.get("/api/repos").text.contains(&newest[..7]));
    }
    late.get("/readyz").ok();

    other.token = one.post("/api/config/regenerate-token", &json!({})).ok()["authToken"].as_str().unwrap().to_owned();
    late.get("/api/status").refuses(401, &[]);
    assert_shows(&other.get("/api/audit").ok(), &["added the repository bank", "changed server.authToken"]);
    // Its own file is the config that it began with.
    let restarted = replica(&machines[0]);
    restarted.get("/api/status").refuses(401, &[]);
    assert!(restarted.log().contains("config.json is not used"), "{}", restarted.log());
}

#[test]
#[ignore = "needs PostgreSQL, garage and the MCP client"]
fn a_run_made_on_one_replica_is_read_on_another_and_an_outage_is_no_damage() {
    let mut fleet = Fleet::with_s3();
    let machines = fleet.machines(json!({}));
    let [one, other] = machines.each_ref().map(replica);
    let mut mcp = Mcp::connect(&machines[0], &[&format!("{}/mcp", one.url), TOKEN]);
    let id = mcp.call("digest_logs", json!({"text": "ERROR the pool is exhausted"}))["run_id"].take();
    let call = json!({"name": "query_telemetry", "arguments": {"run_id": "latest", "query": {"type": "search", "text": "pool"}}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}).to_string();
    let headers = [("accept", "application/json, text/event-stream"), ("content-type", "application/json")];
    assert!(other.send("POST", "/mcp", &headers, request).text.contains("pool is exhausted"), "it needs no session");
    assert_eq!(std::fs::read_dir(machines[0].base_dir().join("staging")).unwrap().count(), 0);

    let page = format!("/api/runs/{}", id.as_str().unwrap());
    fleet.garage.as_mut().unwrap().stop();
    other.get(&page).refuses(503, &["cannot reach s3://"]);
    other.get(&format!("{page}/summary")).ok();
    other.get("/readyz").ok();
    fleet.garage.as_mut().unwrap().resume();
    assert_eq!(other.get(&page).ok()["warnings"], json!([]));

    fleet.postgres.signal_sessions("STOP");
    let frozen = ["/api/runs", "/readyz"].map(|path| other.get(path));
    fleet.postgres.signal_sessions("CONT");
    frozen.iter().for_each(|answer| answer.refuses(503, &["does not answer"]));

    fleet.postgres.stop();
    other.get("/api/runs").refuses(503, &["cannot reach postgres://"]);
    other.get("/readyz").refuses(503, &["database"]);
    other.get("/healthz").ok();
    other.send("GET", "/api/runs", &[("authorization", "Bearer wrong")], "").refuses(401, &[]);
    fleet.postgres.resume(&[]);
    assert_eq!(other.get("/api/runs").ok()["total"], 1);
}
