//! The stored format.

use crate::support::{FILE, Ingested, NO_PARSER, PARSERS};
use expect_test::expect;
use glassbox_logs::{Input, ingest};
use glassbox_model::Masker;
use glassbox_sealed::log::{Record, StoredLog, Writer};
use glassbox_sealed::{InMemory, RunFiles};
use std::io::{self, Read};
use std::ops::ControlFlow;

fn read_all(bytes: &[u8]) -> io::Result<String> {
    let files = InMemory::default();
    files.write(FILE, bytes)?;
    let mut shown = String::new();
    StoredLog::open(&files, FILE)?.for_each(|record| {
        shown += &format!("{record:?}\n");
        ControlFlow::Continue(())
    })?;
    Ok(shown)
}

#[test]
fn version_1_stays_readable() {
    let bytes = include_bytes!("../../../../tests/fixtures/logs/version-1.gblog");
    expect![[r#"
        Record { line: 1, time: 0, time_slack: 0, level: Level(0), template: 0, own_template: 0, correlation: "", text: "café", attrs: None }
        Record { line: 3, time: 7, time_slack: 0, level: Level(17), template: 8, own_template: 8, correlation: "7", text: "id=7\n  more", attrs: Some(Attrs([("step", "build")])) }
        Record { line: 5, time: 7, time_slack: 0, level: Level(0), template: 0, own_template: 0, correlation: "", text: "record 7 11 3 1", attrs: None }
        Record { line: 6, time: 7, time_slack: 0, level: Level(0), template: 0, own_template: 0, correlation: "", text: "attrs 0", attrs: None }
    "#]].assert_eq(&read_all(bytes).unwrap());
}

/// Its text is padded, as it ends in a flood.
#[test]
fn version_2_stays_readable() {
    let records = read_all(include_bytes!("../../../../tests/fixtures/logs/version-2.gblog")).unwrap();
    assert_eq!(records.matches("flood ").count(), 99 * 200);
    expect![[r#"Record { line: 1, time: 1767323045000000000, time_slack: 1000000000, level: Level(17), template: 6623334481475171394, own_template: 6623334481475171394, correlation: "r-12345678", text: "2026-01-02T03:04:05Z ERROR café is closed request_id=r-12345678\n  more", attrs: None }"#]].assert_eq(records.lines().next().unwrap());
}

#[test]
fn any_damage_is_an_error_that_says_so() {
    let log = Ingested::of(&PARSERS, "2026-01-02 03:04:05 WARN slow\n2026-01-02 03:04:06 ERROR lost\n");
    let intact = log.files.read(FILE).unwrap();
    for at in 0..intact.len() {
        let mut flipped = intact.clone();
        flipped[at] ^= 0x81;
        for damaged in [&flipped[..], &intact[..at]] {
            let message = read_all(damaged).unwrap_err().to_string();
            assert!(message.contains("is damaged") || message.contains("from a newer glassbox"), "{message}");
        }
    }
}

#[test]
fn a_visit_of_a_large_log_can_stop_early() {
    let mut random = fastrand::Rng::with_seed(1);
    let content: String = (0..100_000).map(|_| format!("{:x}\n", random.u128(..))).collect();
    let log = Ingested::of(&NO_PARSER, &content);
    assert!(log.map(|record| format!("{}\n", record.text)).concat() == content);
    let mut visits = 0;
    let visit = |_: &Record| {
        visits += 1;
        ControlFlow::Break(())
    };
    log.open().for_each(visit).unwrap();
    assert_eq!(visits, 1);
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is gone"))
    }
}

#[test]
fn an_error_on_the_way_stops_every_stage() {
    let content = format!("{}\n", "x".repeat(999)).repeat(3_000);
    let input = Input {
        name: "a".into(),
        stream: "file",
        reader: Box::new(content.as_bytes().chain(Broken)),
        arrivals: Vec::new(),
    };
    let writer = Writer::create(&InMemory::default(), FILE).unwrap();
    assert_eq!(
        ingest(&NO_PARSER, &Masker::default(), input, writer, |_| {}).unwrap_err().to_string(),
        "the disk is gone"
    );
}

#[test]
fn a_large_log_is_compressed_throughout() {
    let mut random = fastrand::Rng::with_seed(2);
    let line = |_| format!("the order {:08x} was paid by the customer {}\n", random.u32(..), random.u16(..));
    let content: String = (0..150_000).map(line).collect();
    let log = Ingested::of(&NO_PARSER, &content);
    assert!(log.map(|record| format!("{}\n", record.text)).concat() == content);
    let size = log.files.read(FILE).unwrap().len();
    assert!(size < content.len() / 3, "{size} bytes for {}", content.len());
}

/// It compresses further than the reader lets a frame expand.
#[test]
fn a_flood_of_one_line_is_read_back() {
    let content = format!("{}\n", "flood ".repeat(99)).repeat(10_000);
    let log = Ingested::of(&NO_PARSER, &content);
    assert!(log.map(|record| format!("{}\n", record.text)).concat() == content);
    assert!(log.files.read(FILE).unwrap().len() < content.len() / 200);
}
