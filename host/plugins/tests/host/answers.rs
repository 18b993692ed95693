//! What a plugin answers reaches the caller intact, or not at all.

use crate::support::*;
use expect_test::expect;
use glassbox_model::{Attrs, Item, Level, LogBatch, LogRecord, Pick, SelectionRequest};
use glassbox_plugins::{EditMode, EnvEdit, Parser};

fn parser() -> Parser {
    unruly().open_parser(&Attrs::default(), b"").unwrap()
}

#[test]
fn confidence_is_at_most_100() {
    assert_eq!(unruly().detect(&command("255")).unwrap(), 100);
    assert_eq!(unruly().recognize("a.xml", b"<a>").unwrap(), 8);
    assert_eq!(unruly().recognize("a.xml", &[0; 200]).unwrap(), 100);
    assert_eq!(unruly().sniff(&Attrs::default(), b"INFO").unwrap(), 4);
    assert_eq!(unruly().sniff(&Attrs::default(), &[0; 200]).unwrap(), 100);
}

#[test]
fn a_launch_stays_in_its_folders_and_sets_only_real_variables() {
    let orders = [
        "file bin/a",
        "file ../a",
        "file a/../../b",
        "file /a",
        "file .",
        "file ",
        "env PATH",
        "env A=B",
        "env ",
        "value a\0b",
        "collect **/*.xml",
        "collect ../*.xml",
    ];
    let outcome = |order: &str| {
        shown(unruly().prepare(&run(order), &no_roots()).map(|launch| {
            let files = launch.files.iter().map(|file| format!("{} {}", file.path, file.executable));
            let env = launch.env.iter().map(|edit| format!("{}={}", edit.name, edit.apply(Some("old"))));
            files.chain(env).chain(launch.collect.clone()).collect::<Vec<_>>()
        }))
    };
    expect![[r#"
        "file bin/a" => ["bin/a true"]
        "file ../a" => gave a bad answer: "../a" is no file inside the scratch folder
        "file a/../../b" => gave a bad answer: "a/../../b" is no file inside the scratch folder
        "file /a" => gave a bad answer: "/a" is no file inside the scratch folder
        "file ." => gave a bad answer: "." is no file inside the scratch folder
        "file " => gave a bad answer: "" is no file inside the scratch folder
        "env PATH" => ["PATH=/scratch:old"]
        "env A=B" => gave a bad answer: "A=B" cannot name an environment variable
        "env " => gave a bad answer: "" cannot name an environment variable
        "value a\0b" => gave a bad answer: the value of NAME holds a NUL
        "collect **/*.xml" => ["**/*.xml"]
        "collect ../*.xml" => gave a bad answer: the glob "../*.xml" lies outside the project
    "#]]
    .assert_eq(&table(&orders, outcome));
}

#[test]
fn an_edit_keeps_the_users_value() {
    let check = |mode, expected: [&str; 3]| {
        let edit = EnvEdit { name: "A".into(), value: "new".into(), mode, separator: ":".into() };
        assert_eq!([None, Some(""), Some("old")].map(|current| edit.apply(current)), expected);
    };
    check(EditMode::Set, ["new", "new", "new"]);
    check(EditMode::SetIfUnset, ["new", "", "old"]);
    check(EditMode::Prepend, ["new", "new", "new:old"]);
    check(EditMode::Append, ["new", "new", "old:new"]);
}

#[test]
fn a_report_has_known_outcomes_and_events_of_its_own_tests() {
    let outcome = |order: &str| {
        shown(unruly().parse(&run(order), &no_roots(), Some(3)).map(|report| {
            assert_eq!(report.attrs.get("exit-code"), Some("Some(3)"));
            (report.tests[0].outcome, report.events.first().map(|event| event.test))
        }))
    };
    let orders = ["test timed-out", "test green", "event 0", "event none", "event 1", "dance"];
    expect![[r#"
        "test timed-out" => (TimedOut, None)
        "test green" => gave a bad answer: the test "pays" has the unknown outcome "green"
        "event 0" => (Failed, Some(Some(0)))
        "event none" => (Failed, Some(None))
        "event 1" => gave a bad answer: an event has the test index 1, out of 1 tests
        "dance" => failed: no order dance (invalid)
    "#]]
    .assert_eq(&table(&orders, outcome));
}

#[test]
fn picks_name_items_and_spans_that_exist() {
    let items = ["plain", "né", "third"].map(|text| Item { text: text.to_owned(), ..Item::default() });
    let outcome = |picks: &str| {
        let request = SelectionRequest { token_budget: 100, attrs: Attrs::default().with("picks", picks) };
        let parts = |pick: Pick| (pick.index, pick.group, Vec::from_iter(pick.spans.iter().map(|s| s.start..s.end)));
        shown(unruly().select(&request, &items).map(|picks| Vec::from_iter(picks.into_iter().map(parts))))
    };
    let picks = [
        "",
        "2:0-2:2-5 0+1",
        "1:1-3",
        "3",
        "0+3",
        "0 0",
        "0+0",
        "0+1 1",
        "0:0-6",
        "0:3-2",
        "0:0-3:2-4",
        "1:0-2",
        "1:2-3",
    ];
    expect![[r#"
        "" => []
        "2:0-2:2-5 0+1" => [(2, [], [0..2, 2..5]), (0, [1], [])]
        "1:1-3" => [(1, [], [1..3])]
        "3" => gave a bad answer: it picked the index 3, out of 3 items
        "0+3" => gave a bad answer: it picked the index 3, out of 3 items
        "0 0" => gave a bad answer: it picked the index 0 twice
        "0+0" => gave a bad answer: it picked the index 0 twice
        "0+1 1" => gave a bad answer: it picked the index 1 twice
        "0:0-6" => gave a bad answer: the span 0..6 of item 0 ends after its 5 bytes
        "0:3-2" => gave a bad answer: the span 3..2 of item 0 is out of order
        "0:0-3:2-4" => gave a bad answer: the span 2..4 of item 0 is out of order
        "1:0-2" => gave a bad answer: the span 0..2 of item 1 splits a character
        "1:2-3" => gave a bad answer: the span 2..3 of item 1 splits a character
    "#]]
    .assert_eq(&table(&picks, outcome));
}

#[test]
fn a_parser_hands_over_records_attrs_merges_and_texts() {
    let mut parser = parser();
    let record = LogRecord {
        offset: 1,
        time: 7,
        template: 8,
        length: 9,
        correlation_start: 2,
        correlation_length: 3,
        level: Level::ERROR,
    };
    let attrs = vec![(0, Attrs::default().with("step", "build"))];
    assert_eq!(
        parser.feed(b"record 1 9 2 3\nattrs 0").unwrap(),
        LogBatch { records: vec![record], attrs, merges: vec![] }
    );
    assert_eq!(parser.finish().unwrap().merges, [(8, 9)]);
    assert_eq!(parser.display(&["a", "é"]).unwrap(), ["A", "É"]);
    assert_eq!(
        shown(unruly().open_parser(&Attrs::default().with("refuse", "not mine"), b"")),
        "failed: not mine (invalid)"
    );
}

#[test]
fn records_ascend_within_what_was_fed() {
    // `|` parts the chunks.
    let streams = [
        "record 0 14 10 4",
        "record 0 5 0 0|record 5 24 0 0",
        "record 0 16 0 0",
        "record 18446744073709551615 2 0 0",
        "record 0 5 0 0\nrecord 4 5 0 0",
        "record 0 5 0 0|record 4 5 0 0",
        "record 3 0 0 0|record 3 0 0 0",
        "record 0 5 3 3",
        "record 0 5 4294967295 1",
        "record 0 5 0 0\nattrs 1",
    ];
    let outcome = |stream: &str| {
        let mut parser = parser();
        shown(stream.split('|').map(|chunk| Ok(parser.feed(chunk.as_bytes())?.records.len())).sum::<Result<usize, _>>())
    };
    expect![[r#"
        "record 0 14 10 4" => 1
        "record 0 5 0 0|record 5 24 0 0" => 2
        "record 0 16 0 0" => gave a bad answer: the record at byte 0 ends after the 15 bytes it was fed
        "record 18446744073709551615 2 0 0" => gave a bad answer: the record at byte 18446744073709551615 ends after the 33 bytes it was fed
        "record 0 5 0 0\nrecord 4 5 0 0" => gave a bad answer: the record at byte 4 does not follow the one before
        "record 0 5 0 0|record 4 5 0 0" => gave a bad answer: the record at byte 4 does not follow the one before
        "record 3 0 0 0|record 3 0 0 0" => gave a bad answer: the record at byte 3 does not follow the one before
        "record 0 5 3 3" => gave a bad answer: the correlation id of the record at byte 0 lies outside it
        "record 0 5 4294967295 1" => gave a bad answer: the correlation id of the record at byte 0 lies outside it
        "record 0 5 0 0\nattrs 1" => gave a bad answer: it gave attrs to the index 1, out of 1 records
    "#]].assert_eq(&table(&streams, outcome));
}

#[test]
fn a_failed_parser_keeps_saying_why() {
    let mut parser = parser();
    let first = shown(parser.feed(b"panic"));
    assert!(first.contains("as ordered"), "{first}");
    assert_eq!(shown(parser.finish()), first);
    assert_eq!(shown(parser.display(&["a"])), first);
}
