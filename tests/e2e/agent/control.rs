//! Steering, aborting, queueing and crashing.

use super::{Desk, LOG, Record, conclude};
use crate::model_server::{Dialect, Gate, Step};
use crate::support::{EventStream, Service, assert_shows, eventually};
use serde_json::{Value, json};
use std::fs;

fn ask(service: &Service, question: &str) -> (String, EventStream) {
    let question = json!({"repo": "shop", "question": question, "stream": true});
    let mut events = service.stream("POST", "/debug", &[], question.to_string());
    (events.next().unwrap().data["id"].as_str().unwrap().to_owned(), events)
}

fn steer(service: &Service, id: &str, message: &str) -> EventStream {
    service.stream("POST", &format!("/api/sessions/{id}/steer"), &[], json!({"message": message}).to_string())
}

fn abort(service: &Service, id: &str) -> Value {
    service.post(&format!("/api/sessions/{id}/abort"), &json!({})).ok()["status"].take()
}

fn session(service: &Service, id: &str) -> Value {
    service.get(&format!("/api/sessions/{id}")).ok()
}

#[track_caller]
fn record(service: &Service, id: &str) -> Record {
    Record::new(session(service, id)["events"].as_array().unwrap().clone())
}

#[test]
fn a_steer_skips_the_calls_that_wait_and_is_read_next() {
    let gate = Gate::new();
    let first =
        Step::say("Looking. ").and_call("list_files", json!({})).and_call("conclude", json!({"summary": "Early."}));
    let desk = Desk::with_steps([first.held_by(&gate)]);
    let service = Service::start(&desk.project);
    let (id, mut events) = ask(&service, "Why?");
    events.until("token");
    let mut steered = steer(&service, &id, "Look at the rate.");
    gate.open();
    assert_eq!(steered.until("final")[0].data["message"], "Look at the rate.");

    let record = record(&service, &id);
    record.assert_outputs(&["Not run: the user has sent a message", "Not run", "Recorded"]);
    let flags = record.all("tool_result").into_iter().map(|result| json!([result["isError"], result["skipped"]]));
    assert_eq!(Value::from_iter(flags), json!([[false, true], [false, true], [false, null]]));
    assert_eq!(record.all("final").len(), 1);
    let told = &desk.model.asked()[1].last;
    assert!(told.ends_with("Look at the rate.") && !told.contains("Error"), "{told}");
    desk.model.assert_valid();
    let log = fs::read_to_string(desk.project.base_dir().join(format!("sessions/{id}.jsonl"))).unwrap();
    assert_eq!(log.lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>(), record.0);
}

#[test]
fn the_reply_to_a_steer_does_not_run_on_from_the_one_before() {
    let gate = Gate::new();
    let desk = Desk::with_steps([Step::say("It is the pool.").held_by(&gate), Step::say("It is the rate.")]);
    let service = Service::start(&desk.project);
    let (id, mut events) = ask(&service, "Why?");
    events.until("token");
    let steered = steer(&service, &id, "Look at the rate.");
    gate.open();
    let said: String = steered.filter_map(|event| event.data["text"].as_str().map(String::from)).collect();
    assert!(said.ends_with("pool.\n\nIt is the rate."), "{said:?}");
}

#[test]
fn the_steers_that_wait_are_bounded_and_are_read_even_if_the_reply_fails() {
    let gate = Gate::new();
    let held = gate.clone();
    let desk = Desk::new(Dialect::Anthropic, move |asked| {
        held.wait();
        if asked.number == 0 { Step::refuse(400, "not this time") } else { conclude(json!({})) }
    });
    let service = Service::start(&desk.project);
    let (id, events) = ask(&service, "Why?");
    eventually("the model is asked", || desk.model.asked().len() == 1);
    (1..=32).for_each(|number| drop(steer(&service, &id, &format!("Hint {number}."))));
    let refused = service.post(&format!("/api/sessions/{id}/steer"), &json!({"message": "One more."}));
    refused.refuses(429, &["32 messages wait", "when they have been read"]);
    gate.open();
    assert_eq!(events.last().unwrap().data["status"], "completed");
    assert_shows(&json!(desk.model.asked()[1].last), &["Hint 1.", "Hint 32."]);
}

#[test]
fn the_queue_follows_the_config_and_an_abort_frees_a_place() {
    let never = Gate::new();
    let mut desk = Desk::new(Dialect::OpenAi, move |asked| match asked.last.contains("Go on") {
        true => conclude(json!({})),
        false => Step::say("Thinking ").held_by(&never),
    });
    desk.set("agent", json!({"maxRunning": 1}));
    let service = Service::start(&desk.project);
    let [mut first, second, mut third, mut fourth] =
        ["One?", "Two?", "Three?", "Four?"].map(|text| ask(&service, text));
    first.1.until("token");
    assert_eq!(session(&service, &second.0)["status"], "queued");
    assert_eq!(abort(&service, &second.0), "aborted");
    assert_eq!(abort(&service, &first.0), "aborted");
    third.1.until("token");
    assert_eq!(session(&service, &fourth.0)["status"], "queued");
    desk.set("agent", json!({"maxRunning": 3}));
    fourth.1.until("token");

    assert_eq!(record(&service, &first.0).answer()["status"], "aborted");
    assert_eq!(steer(&service, &second.0, "Go on.").last().unwrap().data["status"], "completed");
    assert_eq!(desk.model.asked()[3].last, "Two?\n\nGo on.");
    assert_eq!(abort(&service, &second.0), "completed");
}

#[test]
#[ignore = "needs the sandbox"]
fn an_abort_ends_a_command_and_a_crash_answers_its_call() {
    let wait = json!({"command": "echo > started; sleep 600"});
    let mut desk = Desk::with_steps([
        Step::call("shell", wait.clone()).and_call("list_files", json!({})),
        Step::call("run_test", wait.clone()),
        Step::call("shell", wait),
    ]);
    desk.permit(json!({"mode": "read-write"}));
    let has_started = || eventually("the command runs", || fs::remove_file(desk.project.path("started")).is_ok());
    let service = Service::start(&desk.project);
    let (id, _events) = ask(&service, "Wait.");
    for _ in 0..2 {
        has_started();
        assert_eq!(abort(&service, &id), "aborted");
        steer(&service, &id, "Again.");
    }
    has_started();
    drop(service);

    let service = Service::start(&desk.project);
    record(&service, &id).assert_outputs(&["was stopped", "Not run", "", "glassbox ended before this call did"]);
    assert_eq!(steer(&service, &id, "Enough.").last().unwrap().data["status"], "completed");
    desk.model.assert_valid();
    for asked in &desk.model.asked()[1..] {
        assert_shows(&json!(asked.last), &["is not to be run again"]);
    }
}

#[test]
#[ignore = "needs the sandbox"]
fn the_command_of_a_question_stays_stopped() {
    let mut desk = Desk::with_steps([]);
    desk.permit(json!({"mode": "read-write"}));
    let command = "test -e started && exit 1; echo > started; sleep 600";
    let question = json!({"repo": "shop", "question": "Why?", "command": command, "log": LOG, "stream": true});
    let mut service = Service::start(&desk.project);
    for is_killed in [false, true] {
        let mut events = service.stream("POST", "/debug", &[], question.to_string());
        let id = events.next().unwrap().data["id"].as_str().unwrap().to_owned();
        eventually("the command runs", || desk.project.path("started").exists());
        if is_killed {
            drop(service);
            service = Service::start(&desk.project);
        } else {
            assert_eq!(abort(&service, &id), "aborted");
        }
        assert_eq!(steer(&service, &id, "Only read the log.").last().unwrap().data["status"], "completed");
        let record = record(&service, &id);
        assert_eq!(record.all("tool_call").iter().filter(|call| call["name"] == "run_test").count(), 1);
        let told = json!(desk.model.asked().pop().unwrap().last);
        assert_shows(&told, &["Why?", "Only read the log.", "reading 'value'", "is not to be run again"]);
        fs::remove_file(desk.project.path("started")).unwrap();
    }
}

#[test]
fn only_a_dead_process_s_conversations_are_interrupted() {
    let desk = Desk::with_steps([(); 2].map(|()| Step::say("Thinking ").held_by(&Gate::new())));
    let mut chat = desk.start(&[], "From the chat?");
    eventually("the model is asked", || desk.model.asked().len() == 1);
    let service = Service::start(&desk.project);
    let of_chat = service.get("/api/sessions/running").ok()["items"][0]["id"].as_str().unwrap().to_owned();
    let (id, mut events) = ask(&service, "From the service?");
    events.until("token");
    steer(&service, &id, "Mind the rate.");
    drop(service);

    let service = Service::start(&desk.project);
    assert_eq!(record(&service, &id).answer()["status"], "interrupted");
    assert_eq!(session(&service, &of_chat)["status"], "running");
    steer(&service, &id, "Go on.").until("final");
    assert_shows(&json!(desk.model.asked()[2].transcript), &["From the service?", "Mind the rate.", "Go on."]);

    let replay = service.stream("GET", &format!("/api/sessions/{of_chat}/replay"), &[], "");
    chat.kill().and_then(|()| chat.wait()).unwrap();
    assert_eq!(replay.last().unwrap().data["status"], "interrupted");
}

#[test]
fn another_process_s_conversation_is_steered_and_aborted() {
    let desk = Desk::with_steps([Step::say("Thinking ").held_by(&Gate::new())]);
    let mut chat = desk.start(&[], "From the chat?");
    eventually("the model is asked", || desk.model.asked().len() == 1);
    let service = Service::start(&desk.project);
    let id = service.get("/api/sessions/running").ok()["items"][0]["id"].as_str().unwrap().to_owned();
    assert_eq!(steer(&service, &id, "Mind the rate.").next().unwrap().data["message"], "Mind the rate.");
    assert_eq!(service.post(&format!("/api/sessions/{id}/abort"), &json!({})).ok()["status"], "aborted");
    assert!(!chat.wait().unwrap().success());
}

#[test]
fn one_conversation_at_a_time_changes_a_repository() {
    let gate = Gate::new();
    let write = |text: &str| Step::call("write_file", json!({"path": "note.txt", "content": text}));
    let mut desk = Desk::with_steps([write("first"), Step::say("Checking. ").held_by(&gate), write("second")]);
    desk.permit(json!({"mode": "read-write"}));
    let note = || fs::read_to_string(desk.project.path("note.txt")).unwrap();
    let chat = desk.start(&["--json"], "Write first.");
    eventually("the first has written", || desk.model.asked().len() == 2);
    let service = Service::start(&desk.project);
    let (_, mut second) = ask(&service, "Write second.");
    second.until("tool_call");
    assert_eq!(ask(&service, "Only a question.").1.last().unwrap().data["status"], "completed");
    assert_eq!(note(), "first");
    gate.open();
    second.until("final");
    assert_eq!(note(), "second");
    assert!(chat.wait_with_output().unwrap().status.success());
}

#[test]
fn a_change_of_permissions_holds_for_the_next_question() {
    let mut desk = Desk::with_steps([]);
    let service = Service::start(&desk.project);
    for (mode, may_edit) in [("read-write", true), ("read-only", false)] {
        desk.permit(json!({"mode": mode}));
        ask(&service, "Why?").1.until("final");
        assert_eq!(desk.model.asked().last().unwrap().tools.contains(&"edit_file".to_owned()), may_edit);
    }
}

#[test]
fn many_conversations_stream_at_once_in_order() {
    let gate = Gate::new();
    let (held, words) =
        (gate.clone(), |question: &str| (0..50).map(|n| format!("{question}-{n} ")).collect::<String>());
    let mut desk = Desk::new(Dialect::OpenAi, move |asked| Step::say(words(&asked.last)).held_by(&held));
    desk.set("agent", json!({"maxRunning": 40}));
    let service = Service::start(&desk.project);
    let streams: Vec<_> = (0..40).map(|number| ask(&service, &format!("q{number}"))).collect();
    eventually("all are answering", || desk.model.asked().len() == 40);
    gate.open();
    for (number, (_, events)) in streams.into_iter().enumerate() {
        let events: Vec<_> = events.collect();
        assert!(events.iter().zip(2..).all(|(event, id)| event.id == id));
        let said: String = events.iter().filter_map(|event| event.data["text"].as_str()).collect();
        assert_eq!(said, words(&format!("q{number}")));
    }
    let found = service.get("/api/sessions?status=completed&repo=SHOP&q=Q39-49").ok();
    assert_eq!([&found["total"], &found["items"][0]["question"]], [&json!(1), &json!("q39")]);
}
