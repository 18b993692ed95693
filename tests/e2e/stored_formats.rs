//! Every base directory in `tests/fixtures/base-dirs` must still give the answers that were recorded with it.

use crate::support::{HttpServer, Project, Service, assert_shows, eventually, repository};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fs;

/// Where a fixture's config has its model and its embedder.
const MODELS: &str = "http://models.example.test";

#[test]
fn every_kept_base_directory_reads_as_it_did() {
    for fixture in fixtures() {
        check(&fixture, |project| project);
    }
}

pub fn fixtures() -> Vec<String> {
    let entries = fs::read_dir(repository("tests/fixtures/base-dirs")).unwrap().map(Result::unwrap);
    let folders = Vec::from_iter(entries.filter(|entry| entry.path().is_dir()));
    assert!(!folders.is_empty());
    folders.iter().map(|folder| format!("tests/fixtures/base-dirs/{}", folder.file_name().display())).collect()
}

/// `moved` takes the project that has the base directory, and gives the one to ask.
pub fn check(fixture: &str, moved: impl FnOnce(Project) -> Project) {
    println!("{fixture}");
    let expected: Value =
        serde_json::from_slice(&fs::read(repository(fixture).join("expected.json")).unwrap()).unwrap();
    let vector = expected["search"]["vector"].clone();
    let peer = HttpServer::start(move |_, _, reply| reply.json(200, &json!({"data": [{"embedding": vector}]})));
    // The stored webhook names a host that does not exist; as its proxy, the peer receives it.
    let project = Project::copy_of(fixture).with_env("HTTP_PROXY", &peer.url).with_env("NO_PROXY", "127.0.0.1");
    fs::rename(project.path("base"), project.base_dir()).unwrap();
    let config = fs::read_to_string(project.base_dir().join("config.json")).unwrap();
    let project = moved(project);

    for asked in list(&expected["commands"]) {
        let args = Vec::from_iter(list(&asked["args"]).iter().map(text));
        assert_holds(&project.json(&args), &asked["answer"], &args.join(" "));
    }
    project.succeeds(&["query", text(&expected["screenshot"]["run"]), "screenshot", "-o", "page"]);
    let hash = Sha256::digest(fs::read(project.path("page")).unwrap());
    assert_eq!(String::from_iter(hash.iter().map(|byte| format!("{byte:02x}"))), expected["screenshot"]["sha256"]);

    if !expected["routes"].is_null() {
        check_service(&project, &expected, &peer);
    }
    project.write("moved.json", config.replace(MODELS, &peer.url));
    // The stored key is bound to the endpoint that the config had.
    project.succeeds(&["init", "--force", "--from", "moved.json", "--api-key", "not-a-real-key"]);
    check_knowledge(&project, &expected, &peer);
}

fn check_service(project: &Project, expected: &Value, peer: &HttpServer) {
    let mut service = Service::start(project);
    service.token = "not-a-real-token".to_owned();
    for asked in list(&expected["routes"]) {
        assert_holds(&service.get(text(&asked["path"])).ok(), &asked["answer"], text(&asked["path"]));
    }
    eventually("the webhook that was owed arrives", || !peer.requests().is_empty());
    let webhook = &peer.requests()[0];
    let arrived = json!({"url": webhook.path, "id": webhook.headers["webhook-id"], "body": webhook.json()});
    assert_holds(&arrived, &expected["webhook"], "the webhook");
}

/// The stored vectors, terms and fingerprints must fit those that are made today.
fn check_knowledge(project: &Project, expected: &Value, peer: &HttpServer) {
    let (search, asked_before) = (&expected["search"], peer.requests().len());
    let first_hit = |query| project.json(&["kb", "search", "--json", "--repo", "shop", text(query)])[0]["id"].take();
    assert_eq!(first_hit(&search["byMeaning"]), search["finds"]);
    for request in &peer.requests()[asked_before..] {
        assert_eq!(request.headers["authorization"], "Bearer not-a-real-key");
        assert!(!request.body.contains(text(&search["byWords"])), "an entry was embedded again: {request:?}");
    }
    project.write("plain.json", r#"{"version": 1}"#).succeeds(&["init", "--force", "--from", "plain.json"]);
    assert_eq!(first_hit(&search["byWords"]), search["finds"]);

    let repeat = &expected["repeat"];
    let output = project.command(&["run", "--json", "--", text(&repeat["line"])]).env("GLASSBOX_REPO", "shop").output();
    let reply: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
    assert_shows(&reply["summary"]["known_issues"], &[text(&repeat["recalls"])]);
}

/// A later version may add fields, but must keep each that was recorded.
#[track_caller]
fn assert_holds(actual: &Value, recorded: &Value, place: &str) {
    match (actual, recorded) {
        (Value::Object(_), Value::Object(fields)) => {
            fields.iter().for_each(|(name, field)| assert_holds(&actual[name], field, &format!("{place}.{name}")));
        }
        (Value::Array(actual), Value::Array(recorded)) if actual.len() == recorded.len() => {
            for (index, (actual, recorded)) in actual.iter().zip(recorded).enumerate() {
                assert_holds(actual, recorded, &format!("{place}[{index}]"));
            }
        }
        // The record went through JavaScript, where 1.0 is 1.
        (_, Value::Number(recorded)) => assert_eq!(actual.as_f64(), recorded.as_f64(), "{place}"),
        _ => assert_eq!(actual, recorded, "{place}"),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
