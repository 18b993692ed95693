//! Named tokens on the command line, and the record of who changed what.

use super::{ADMINISTRATOR, Team, call};
use crate::support::{Project, assert_hides, assert_shows};
use serde_json::json;

#[test]
fn a_token_is_stored_hashed_and_ends_when_it_is_revoked() {
    let team = Team::start();
    let token = team.token("night shift", "Read", "shop");
    let caller = call(&team.service, &token, "GET", "/api/caller", "").ok();
    assert_eq!(caller, json!({"name": "night shift", "role": "read", "repos": ["shop"]}));
    for file in walkdir::WalkDir::new(team.home.base_dir()).into_iter().flatten().filter(|it| it.file_type().is_file())
    {
        assert!(!String::from_utf8_lossy(&std::fs::read(file.path()).unwrap()).contains(&token[4..]), "{file:?}");
    }
    team.home.refuses(&["token", "create", "Night Shift", "--role", "read"], &["already", "revoke"]);
    team.home.refuses(&["token", "create", "Administrator", "--role", "read"], &["server.authToken"]);
    team.home.refuses(&["token", "create", "a/b", "--role", "read"], &["name", "letters"]);
    team.home.refuses(&["token", "create", "ci", "--role", "owner"], &["read, contribute or administer"]);
    team.service.post("/api/tokens", &json!({"name": "ci", "role": "read", "repo": "shop"})).refuses(400, &["repo"]);

    let laptop = Project::new().with_env("GLASSBOX_SERVER", &team.service.url).with_env("GLASSBOX_TOKEN", &token);
    laptop.refuses(&["token", "list"], &["may only read"]);
    let laptop = laptop.with_env("GLASSBOX_TOKEN", ADMINISTRATOR);
    laptop.refuses(&["token", "revoke", "day shift"], &["no token is called"]);
    laptop.succeeds(&["token", "revoke", "night shift"]);
    assert!(laptop.succeeds(&["token", "list"]).starts_with("night shift  read        shop  revoked on"));
    call(&team.service, &token, "GET", "/api/caller", "").refuses(401, &["revoked"]);

    let again = laptop.succeeds(&["token", "create", "night shift", "--role", "contribute"]);
    assert_eq!(call(&team.service, again.trim(), "GET", "/api/caller", "").ok()["repos"], json!(null));
    call(&team.service, &token, "GET", "/api/caller", "").refuses(401, &[]);
}

#[test]
fn changes_are_recorded_with_who_made_them_and_without_their_secrets() {
    let team = Team::start();
    let token = team.home.succeeds(&["token", "create", "operator", "--role", "administer"]);
    let change =
        |method, path, body: serde_json::Value| call(&team.service, token.trim(), method, path, body.to_string()).ok();
    let config = json!({"agent": {"maxTurns": 7}, "server": {"webhookSecret": "a-secret-for-hooks"}});
    change("PUT", "/api/config?dryRun=true", json!({"agent": {"maxQueued": 7}}));
    change("PUT", "/api/config", config);
    change("POST", "/api/repos", json!({"name": "bank", "url": "https://git.example.test/bank.git"}));
    change("POST", "/api/auth", json!({"provider": "openai", "key": "not-a-real-key"}));
    team.service.delete("/api/tokens/operator").ok();

    let audit = team.service.get("/api/audit").ok();
    let line = |change: &serde_json::Value| {
        format!("{}: {}", change["who"].as_str().unwrap(), change["what"].as_str().unwrap())
    };
    let lines = Vec::from_iter(audit["items"].as_array().unwrap().iter().map(line));
    let expected = [
        "administrator: revoked the token \"operator\"",
        "operator: stored a key for openai",
        "operator: added the repository bank",
        "operator: changed agent.maxTurns, changed server.webhookSecret",
    ];
    assert_eq!(lines[..4], expected);
    assert_shows(&json!(lines[4..]), &["(command line): made the token \"operator\""]);
    assert_hides(&audit, &["a-secret-for-hooks", "not-a-real-key"]);
}
