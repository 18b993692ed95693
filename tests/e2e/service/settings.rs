//! The config, keys and repositories over HTTP.

use super::{TOKEN, publish, serve, sync};
use crate::model_server::{Dialect, KEY, ModelServer, Step};
use crate::support::{Project, Service, assert_hides, assert_shows};
use serde_json::json;
use std::fs;
use std::os::unix::fs::PermissionsExt;

const SECRETS: [&str; 7] =
    [TOKEN, "in-the-query", "glpat-Zq81hh20", "hunter2-in-url", "xoxb-unknown-field", "in-a-list", "of-a-mirror"];

fn with_secrets() -> (Project, Service) {
    let project = Project::new();
    project.configure(&format!(
        r#"{{
  // Ask the platform team before changing this.
  "version": 1,
  "model": {{ "provider": "gateway", "baseUrl": "https://llm.example/v1?api-version=1&api-key=in-the-query" }},
  "slack": {{ "botToken": "xoxb-unknown-field", "channel": "ci", "hooks": [{{ "token": "in-a-list" }}] }},
  "repos": [
    {{ "name": "billing", "url": "https://git.example/billing.git", "auth": {{ "token": "glpat-Zq81hh20" }}, "owner": "pay" }},
    {{ "name": "shop", "url": "https://bot:hunter2-in-url@git.example/shop.git", "mirrors": ["https://bot:of-a-mirror@mirror.example"] }}
  ],
  "server": {{ "authToken": "{TOKEN}" }}
}}"#
    ));
    let service = Service::start(&project);
    (project, service)
}

fn saved(project: &Project) -> String {
    fs::read_to_string(project.base_dir().join("config.json")).unwrap()
}

#[test]
fn a_config_goes_out_without_its_secrets_and_comes_back_whole() {
    let (project, service) = with_secrets();
    for path in ["/api/config", "/api/config/export", "/api/repos"] {
        assert_hides(&service.get(path).ok(), &SECRETS);
    }
    let mut config = service.get("/api/config").ok();
    assert_eq!(config["slack"]["channel"], "ci");
    config["knowledge"]["retrieval"]["topK"] = json!(9);
    config["repos"].as_array_mut().unwrap().reverse();
    let answer = service.put("/api/config", &config).ok();
    assert_hides(&answer, &SECRETS);
    assert_eq!((&answer["restartRequired"], &answer["config"]), (&json!(false), &config));
    assert_shows(&json!(saved(&project)), &[&SECRETS[..], &["// Ask the platform team", "\"owner\""]].concat());

    config["server"]["port"] = json!(9191);
    assert_eq!(service.put("/api/config", &config).ok()["restartRequired"], true);
    service.put("/api/repos/shop", &json!({"name": "store"})).ok();
    assert_shows(&json!(saved(&project)), &[&SECRETS[..], &["\"store\"", "\"owner\""]].concat());
}

#[test]
fn an_export_moves_to_another_service() {
    let ((_first, from), (second, to)) = (with_secrets(), serve(json!({"server": {"authToken": "of-the-second"}})));
    to.send("POST", "/api/config/import", &[], format!("\u{feff}// moved\r\n{}", from.get("/api/config/export").text))
        .ok();
    assert_shows(&json!(saved(&second)), &["https://git.example/shop.git", "of-the-second"]);
    assert_hides(&json!(saved(&second)), &["********@", "\"********\""]);
}

#[test]
fn a_folder_of_debug_agents_is_served_as_it_is() {
    let config = r#"{"repos": [{"name": "billing", "url": "git@example.com:team/billing.git"}], "server": {"authToken": "old"}}"#;
    for (file, variable) in [("config.json", None), ("etc/agent.json", Some("DEBUG_AGENT_CONFIG"))] {
        let project = Project::new();
        project.write(file, config).write("auth.json", r#"{"openai": "sk-old-8841"}"#);
        let mut serve = project.command(&["serve"]);
        serve.env_remove("GLASSBOX_BASE_DIR").envs(variable.map(|name| (name, file)));
        let mut service = Service::of(&project, serve);
        service.token = "old".to_owned();
        assert_shows(&service.get("/api/auth").ok(), &["openai true file"]);
        service.post("/debug", &json!({"repo": "billing", "question": "Why?"})).ok();
        assert_eq!(fs::metadata(project.path("glassbox.sqlite")).unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[test]
fn a_refused_change_leaves_the_file_as_it_was() {
    let (project, service) = with_secrets();
    let before = saved(&project);
    service.put("/api/config", &json!({"knowledge": {"retrieval": {"topK": 0}}})).refuses(400, &["topK"]);
    for (field, value) in [
        ("name", "../up"),
        ("name", "--upload-pack=x"),
        ("url", "--upload-pack=x"),
        ("url", "ext::sh -c id"),
        ("branch", "--orphan"),
        ("workdir", "/"),
        ("workdir", "."),
        ("workdir", "repos/.."),
    ] {
        let mut repo = json!({"name": "new", "url": "https://git.example/new.git"});
        repo[field] = json!(value);
        service.post("/api/repos", &repo).refuses(400, &[field]);
        service.put("/api/repos/shop", &json!({field: value})).refuses(400, &[field]);
        service.put("/api/config", &json!({"repos": [repo]})).refuses(400, &[field]);
    }
    service.post("/api/repos", &json!({"name": "SHOP", "url": "/srv/shop.git"})).refuses(409, &["already"]);
    service.delete("/api/repos/none").refuses(404, &["billing, shop"]);
    assert_eq!(saved(&project), before);
}

#[test]
fn a_broken_config_stops_only_its_edits() {
    let (project, service) = serve(json!({}));
    project.configure("{\n\"repos\": [");
    service.post("/api/kb", &json!({"repo": "shop", "problem": "The pool is exhausted"})).ok();
    service.get("/api/kb/search?q=pool").ok();
    assert_shows(&service.get("/api/status").ok()["configError"], &["line 2"]);

    let said = ["config.json", "line 2", "correct that file"];
    service.put("/api/config", &json!({})).refuses(503, &said);
    service.post("/api/config/regenerate-token", &json!({})).refuses(503, &said);
    service.delete("/api/repos/shop").refuses(503, &said);
    assert_eq!(saved(&project), "{\n\"repos\": [");
}

#[test]
fn broken_keys_are_named_until_they_are_mended() {
    let (project, service) = serve(json!({}));
    let (keys, document) = (project.base_dir().join("auth.json"), service.get("/openapi.json").ok());
    let question = json!({"repo": "shop", "question": "Why?"});
    fs::write(&keys, r#"{"openai": "sk-half-3391"#).unwrap();
    for (method, path, body) in [
        ("get", "/api/auth", String::new()),
        ("get", "/api/providers", String::new()),
        ("post", "/api/auth", json!({"provider": "openai", "key": KEY}).to_string()),
        ("post", "/api/kb", json!({"repo": "shop", "problem": "It hangs"}).to_string()),
        ("post", "/debug", question.to_string()),
    ] {
        let response = service.send(&method.to_uppercase(), path, &[], body);
        response.refuses(503, &["auth.json", "line 1", "correct that file"]);
        assert_hides(&response.json(), &["sk-half"]);
        assert!(document["paths"][path][method]["responses"]["503"].is_object(), "{method} {path}");
    }
    fs::write(&keys, "{}").unwrap();
    service.post("/debug", &question).ok();
}

#[test]
fn a_repository_is_added_synced_edited_and_removed() {
    let (project, service) = serve(json!({"repos": []}));
    let url = publish(project.write("README", "shop"));
    assert_eq!(service.post("/api/repos", &json!({"name": "shop", "url": url})).ok()["state"]["synced"], false);
    service.post("/api/repos", &json!({"name": "gone", "url": format!("{url}.none")})).ok();

    let job = sync(&service);
    assert_eq!((&job["status"], &job["repos"][0]["result"]["action"]), (&json!("failed"), &json!("cloned")), "{job}");
    assert_shows(&job["repos"][1]["error"], &["remote.git.none"]);
    assert_eq!(service.get("/api/repos").ok()["items"][0]["state"]["branch"], "main");

    let edited = service.put("/api/repos/shop", &json!({"permissions": {"mode": "read-write"}})).ok();
    assert_eq!((&edited["url"], &edited["permissions"]["mode"]), (&json!(url), &json!("read-write")));
    service.delete("/api/repos/shop").ok();
    assert_eq!(service.get("/api/repos").ok()["total"], 1);
    assert!(project.base_dir().join("repos/shop/README").exists());
    service.get("/api/sync/sync_none").refuses(404, &["no such sync"]);
}

#[test]
fn a_key_is_stored_privately_tried_and_never_shown() {
    let model = ModelServer::start(Dialect::Anthropic, |_| Step::say("OK"));
    let (project, service) = serve(json!({"model": model.config()}));
    let wrong = service.post("/api/auth/test", &json!({"key": "sk-wrong-4410"})).ok();
    assert_eq!(wrong["ok"], false, "{wrong}");
    assert_eq!(service.post("/api/models", &json!({"key": KEY})).ok()["items"], json!([{"id": model.config()["id"]}]));

    let stored = service.post("/api/auth", &json!({"provider": "Anthropic", "key": format!(" {KEY}\n")})).ok();
    assert_eq!(stored, json!({"provider": "anthropic", "hasKey": true, "source": "file"}));
    assert_eq!(fs::metadata(project.base_dir().join("auth.json")).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(service.post("/api/auth/test", &json!({})).ok()["ok"], true);
    assert_eq!(service.get("/api/models/anthropic").ok()["items"][0]["id"], model.config()["id"]);
    let shown = ["/api/auth", "/api/providers", "/api/status", "/api/config"].map(|path| service.get(path).ok());
    assert_hides(&json!([shown, wrong, service.log()]), &[KEY, "sk-wrong-4410"]);

    assert_eq!(service.delete("/api/auth/anthropic").ok()["hasKey"], false);
    service.delete("/api/auth/anthropic").refuses(404, &["no key is stored"]);
    service.get("/api/models/nobody").refuses(404, &["/api/providers"]);
}
