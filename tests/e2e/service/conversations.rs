//! Finding and deleting conversations.

use super::{question, serve};
use crate::support::{HttpServer, Service, eventually, repository};
use serde_json::json;

#[test]
fn the_follow_ups_of_schema_4_are_found_after_its_migration() {
    let (project, mut service) = serve(json!({}));
    let id = service.post("/debug", &question(json!({}))).ok()["id"].as_str().unwrap().to_owned();
    service.post(&format!("/api/sessions/{id}/steer"), &json!({"message": "Is it the Überweisung?"}));
    service.stop();
    let (path, present) = (project.base_dir().join("glassbox.sqlite"), project.base_dir().join("present.sqlite"));
    rusqlite::Connection::open(&path).unwrap().execute_batch(&format!("VACUUM INTO {present:?}")).unwrap();
    std::fs::copy(repository("tests/fixtures/base-dirs/0.1.0/base/glassbox.sqlite"), &path).unwrap();
    let as_it_was = format!(
        "ATTACH {present:?} AS present; DELETE FROM conversation_events; DELETE FROM conversations; DELETE FROM webhooks;
         INSERT INTO conversations SELECT * FROM present.conversations;
         INSERT INTO conversation_events SELECT * FROM present.conversation_events;
         UPDATE conversations SET folded = lower(id || char(10) || (session ->> 'question'))"
    );
    rusqlite::Connection::open(path).unwrap().execute_batch(&as_it_was).unwrap();

    let service = Service::start(&project);
    let found = |words: &str| service.get(&format!("/api/sessions?q={words}")).ok()["total"].take();
    assert_eq!(["%C3%BCberweisung+checkout", &id, "rec_", "refunds"].map(found), [1, 1, 0, 0]);
}

#[test]
fn a_deleted_conversation_leaves_no_row_and_is_not_sent_on() {
    let receiver = HttpServer::start(|_, _, reply| reply.json(503, &json!({})));
    let (project, service) = serve(json!({}));
    let asked = question(json!({"callback": receiver.url, "log": "ERROR the pool is exhausted"}));
    let path = format!("/api/sessions/{}", service.post("/debug", &asked).ok()["id"].as_str().unwrap());
    eventually("the webhook is tried", || !receiver.requests().is_empty());
    assert_eq!(service.get("/api/sessions/repos").ok()["items"], json!(["shop"]));

    let run = service.delete(&path).ok()["runIds"][0].take();
    service.delete(&path).refuses(404, &["no conversation"]);
    service.get(&format!("/api/runs/{}", run.as_str().unwrap())).ok();
    let database = rusqlite::Connection::open(project.base_dir().join("glassbox.sqlite")).unwrap();
    for table in ["conversations", "conversation_events", "conversation_messages", "webhooks"] {
        let count = || database.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get::<_, u32>(0));
        eventually(table, || count().unwrap() == 0);
    }
}
