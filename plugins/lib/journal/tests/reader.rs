use expect_test::{Expect, expect};
use journal::Reader;
use std::fmt::Write;

#[track_caller]
fn check(files: &[&str], expect: Expect) {
    let mut reader = Reader::new("/app");
    files.iter().for_each(|file| reader.add_file(file.as_bytes()));
    let (report, mut shown) = (reader.finish(), String::new());
    for test in &report.tests {
        writeln!(shown, "{} {} {:?} {:?}", test.name, test.outcome, test.message, test.attrs).unwrap();
    }
    for event in &report.events {
        writeln!(shown, "{} {:?} {:?} {:?}", event.kind, event.test, event.text, event.attrs).unwrap();
    }
    writeln!(shown, "{:?} {:?}", report.attrs, report.warnings).unwrap();
    expect.assert_eq(&shown);
}

#[test]
fn a_killed_process_loses_only_its_cut_line() {
    let file = r#"{"type":"started","name":"jest"}
{"type":"begin","id":"1","name":"pays","attrs":{"file":"/app/a.js","worker":7}}
{"type":"test","id":"1","na"#;
    check(
        &[file],
        expect![[r#"
            pays interrupted "" [("file", "a.js"), ("worker", "7")]
            [("invocation", "jest"), ("runner", "jest"), ("unfinished", "")] ["skipped 1 damaged or cut line(s) of the journal"]
        "#]],
    );
}

#[test]
fn attempts_from_several_processes_make_one_test() {
    let retry = r#"{"type":"test","id":"1","name":"pays","outcome":"passed","started":2,"attrs":{"attempt":"b"}}"#;
    let first =
        r#"{"type":"test","id":"1","name":"pays","outcome":"failed","message":"\u001b[31mno","attrs":{"attempt":"a"}}"#;
    let begin = r#"{"type":"begin","id":"1","name":"pays","started":1,"attrs":{"attempt":"a","worker":7}}"#;
    check(
        &[retry, first, begin],
        expect![[r#"
        pays flaky "no" [("attempt", "a"), ("worker", "7"), ("other-attempt", "b")]
        [] []
    "#]],
    );
}

#[test]
fn an_event_replaces_its_earlier_state_within_a_file() {
    let one = r#"{"type":"event","kind":"network","id":"1","attrs":{"unanswered":true}}
{"type":"event","kind":"network","id":"1","text":"ok","test":"t","attrs":{"unanswered":false,"h":["a","b"]}}"#;
    let other = r#"{"type":"event","kind":"network","id":"1","attrs":{"unanswered":true}}
{"type":"test","id":"t","name":"pays","outcome":"passed"}"#;
    check(
        &[one, other],
        expect![[r#"
        pays passed "" []
        network Some(0) "ok" [("h", "a"), ("h", "b")]
        network None "" [("unanswered", "")]
        [] []
    "#]],
    );
}

#[test]
fn a_flood_of_routine_events_leaves_room_for_a_failure() {
    let routine = format!("{{\"type\":\"event\",\"attrs\":{{\"url\":\"{}\"}}}}\n", "x".repeat(200_000));
    let mut reader = Reader::new("");
    reader.add_file((routine.repeat(120) + r#"{"type":"event","level":"error","text":"late"}"#).as_bytes());
    let report = reader.finish();
    assert!(report.events.len() < 120 && report.warnings[0].contains("too large"));
    assert_eq!(report.events.last().unwrap().text, "late");
}
