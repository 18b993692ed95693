//! What guards a change of the config: versions, checks, previews, and secrets that stay with their server.

use super::{TOKEN, serve};
use crate::support::{Project, Service, assert_hides, assert_shows};
use serde_json::{Value, json};
use std::fs;
use std::os::unix::fs::PermissionsExt;

fn saved(project: &Project) -> Value {
    serde_json::from_slice(&fs::read(project.base_dir().join("config.json")).unwrap()).unwrap()
}

#[test]
fn a_write_with_an_old_version_changes_nothing() {
    let (_project, service) = serve(json!({}));
    let entry = service.post("/api/kb", &json!({"repo": "shop", "problem": "It hangs"})).ok();
    let entry = format!("/api/kb/{}", entry["entry"]["id"].as_str().unwrap());
    let turns = |count| json!({"agent": {"maxTurns": count}});
    for (path, first, second) in
        [("/api/config", turns(7), turns(8)), (&entry, json!({"fix": "A"}), json!({"fix": "B"}))]
    {
        let tag = service.get(path).headers["etag"].to_str().unwrap().to_owned();
        // As Caddy passes it on when it compresses.
        let proxied = format!("W/{}-gzip\"", tag.trim_end_matches('"'));
        let written = service.send("PUT", path, &[("If-Match", &proxied)], first.to_string());
        written.ok();
        service.send("PUT", path, &[("If-Match", &tag)], second.to_string()).refuses(412, &["changed meanwhile"]);
        assert_eq!(service.get(path).headers["etag"], written.headers["etag"]);
    }
}

#[test]
fn a_secret_follows_its_url_only_on_its_server() {
    let [login, token, variable] = [
        json!({"url": "http://bot:hunter2@git.example/shop.git"}),
        json!({"url": "http://git.example/shop.git", "auth": {"token": "hunter2"}}),
        json!({"url": "http://git.example/shop.git", "auth": {"tokenEnv": "hunter2"}}),
    ];
    let (project, service) = serve(json!({}));
    for (address, follows) in [
        ("http://@git.example/team/shop.git", true),
        ("https://@GIT.example/shop.git", true),
        ("http://@git.example:8080/shop.git", false),
        ("http://@git.example.other.example/shop.git", false),
        ("http://@git.example@other.example/shop.git", false),
    ] {
        for (repo, login) in [(&login, "********@"), (&token, ""), (&variable, "")] {
            let url = address.replacen('@', login, 1);
            for is_whole in [true, false] {
                let mut repo = repo.clone();
                repo["name"] = json!("shop");
                project.configure(&json!({"repos": [repo], "server": {"authToken": TOKEN}}).to_string());
                if is_whole {
                    let mut config = service.get("/api/config").ok();
                    config["repos"][0]["url"] = json!(url);
                    let missing = service.put("/api/config", &config).ok()["missingSecrets"].take();
                    assert_eq!(missing[0]["repo"].as_str(), (!follows).then_some("shop"), "{url} {repo}");
                } else {
                    service.put("/api/repos/shop", &json!({"url": url})).ok();
                }
                let after = saved(&project).to_string();
                assert_eq!((after.contains("hunter2"), after.contains('*')), (follows, false), "{url}: {after}");
            }
        }
    }
}

#[test]
fn an_endpoints_secret_stays_with_its_server_too() {
    let url = |server: &str, key: &str| format!("https://{server}?api-version=1&api-key={key}");
    let (project, service) = serve(json!({"model": {"provider": "mine", "baseUrl": url("llm.example/v1", "hunter2")}}));
    let moved = |server| json!({"model": {"provider": "mine", "baseUrl": url(server, "********")}});
    service.put("/api/config", &moved("llm.example/v2")).ok();
    assert_eq!(saved(&project)["model"]["baseUrl"], url("llm.example/v2", "hunter2"));

    service.post("/api/auth/test", &moved("localhost:1/v2")["model"]).refuses(400, &["another server"]);
    service.put("/api/config?keepSecrets=true", &moved("other.example/v2")).refuses(400, &["model.baseUrl"]);
    assert_shows(&service.put("/api/config", &moved("other.example/v2")).ok()["missingSecrets"], &["model.baseUrl"]);
    assert_eq!(saved(&project)["model"]["baseUrl"], "https://other.example/v2?api-version=1");
}

#[test]
fn only_new_values_must_be_workable() {
    let poor = json!({"agent": {"contextTokens": 1}, "knowledge": {"retrieval": {"embedder": "word2vec"}}});
    let (project, service) = serve(poor);
    let mut config = service.get("/api/config").ok();
    config["agent"]["maxTurns"] = json!(3);
    service.put("/api/config", &config).ok();

    let before = saved(&project);
    for (config, says) in [
        (json!({"server": {"host": "http://127.0.0.1"}}), "server.host"),
        (json!({"server": {"host": "127.0.0.1:8787"}}), "server.host"),
        (json!({"server": {"port": 65_536}}), "server.port: give a number up to 65535"),
        (json!({"server": {"authToken": " \t"}}), "only spaces"),
        (json!({"agent": {"contextTokens": 2}}), "agent.contextTokens"),
        (json!({"agent": {"maxQueued": 9_999_999_999_u64}}), "agent.maxQueued: give a number up to"),
        (json!({"knowledge": {"retrieval": {"embedder": {"plugin": "glove"}}}}), "no embedder"),
        (json!({"name": "shop", "private": true}), "no glassbox config"),
        (json!({"openai": "sk-1", "server": {"command": "node"}}), "no glassbox config"),
    ] {
        service.put("/api/config", &config).refuses(400, &[says]);
        service.post("/api/config/import", &config).refuses(400, &[says]);
    }
    service.post("/api/config/import", &json!({})).refuses(400, &["no glassbox config"]);
    assert_eq!(saved(&project), before);

    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let saved = service.put("/api/config", &json!({"server": {"port": taken.local_addr().unwrap().port()}})).ok();
    assert_shows(&saved["warnings"], &["another program uses port", "HOST or PORT"]);
}

#[test]
fn an_import_is_previewed_and_can_be_undone() {
    let (project, service) = serve(json!({}));
    let turns = |count: u32| json!({"agent": {"max_turns": count}});
    let preview = service.post("/api/config/import?dryRun=true", &turns(1)).ok();
    assert_shows(&preview["changes"], &["agent.maxTurns 40 1", "shop"]);
    assert_hides(&preview, &[TOKEN]);
    let copy = |number| project.base_dir().join(format!("config.json.old-{number}"));
    assert!(!copy(1).exists() && saved(&project)["repos"][0]["name"] == "shop");

    let import = |count| service.post("/api/config/import", &turns(count)).ok()["replacedFile"].take();
    assert_eq!([1, 2, 2].map(import), [json!(copy(1)), json!(copy(2)), Value::Null]);
    assert_eq!(fs::metadata(copy(2)).unwrap().permissions().mode() & 0o777, 0o600);
    service.send("POST", "/api/config/import", &[], fs::read(copy(2)).unwrap()).ok();
    assert_eq!(service.get("/api/config").ok()["agent"]["maxTurns"], 1);
}

#[test]
fn of_two_set_ups_at_once_one_is_stored_whole() {
    let project = Project::new();
    let service = Service::start(&project);
    let setup = |name: &str, key: &str| json!({"key": key, "config": {"model": {"provider": "openai", "id": name}, "server": {"authToken": service.token}}});
    service.post("/api/setup", &setup("first", "two\nlines")).refuses(400, &["key: "]);
    assert!(!project.base_dir().join("config.json").exists());

    let mut statuses = std::thread::scope(|scope| {
        let (service, setup) = (&service, &setup);
        let send = |name| scope.spawn(move || service.post("/api/setup", &setup(name, &format!("sk-{name}"))).status);
        ["first", "second"].map(send).map(|thread| thread.join().unwrap())
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409]);
    let key = format!("sk-{}", saved(&project)["model"]["id"].as_str().unwrap());
    assert!(fs::read_to_string(project.base_dir().join("auth.json")).unwrap().contains(&key));
}
