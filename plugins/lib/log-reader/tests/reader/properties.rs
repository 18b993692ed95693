//! What holds for any input. The seeds are fixed, so a failure repeats.

use crate::support::{open, parse, records, text};
use fastrand::Rng;
use glassbox_sdk::logs::{Batch, LogRecord};
use log_lines::MAX_RECORD_BYTES;

/// The other tests' logs, which between them have every format.
fn known_lines() -> Vec<String> {
    let sources = [include_str!("headers.rs"), include_str!("structured.rs"), include_str!("traces.rs")];
    sources
        .iter()
        .flat_map(|source| source.lines())
        .map(|line| line.replace("\\t", "\t").replace("\\x1b", "\x1b"))
        .collect()
}

fn damaged_log(rng: &mut Rng, lines: &[String]) -> Vec<u8> {
    let start = rng.usize(..lines.len());
    let mut log = lines[start..lines.len().min(start + 30)].join("\n").into_bytes();
    for _ in 0..rng.usize(..40).min(log.len() / 8) {
        let at = rng.usize(..log.len());
        match rng.u8(..4) {
            0 => log[at] = rng.u8(..),
            1 => log.insert(at, rng.choice(*b"\n\t \"\\[]{}:=|-9\x1b").unwrap()),
            2 => drop(log.drain(at..log.len().min(at + rng.usize(..6)))),
            _ => log[at] = b'\n',
        }
    }
    log
}

#[test]
fn damaged_logs_give_sound_records_wherever_chunks_end() {
    let lines = known_lines();
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let log = if seed % 10 == 0 { (0..2000).map(|_| rng.u8(..)).collect() } else { damaged_log(&mut rng, &lines) };
        let whole = parse(&log, [&log[..]]);
        assert!(whole == parse(&log, log.chunks(rng.usize(1..300))), "seed {seed}");

        let (reader, mut next) = (open(&log), 0);
        for record in &whole.records {
            assert!(record.offset >= next, "seed {seed}");
            assert!(record.correlation_start + u32::from(record.correlation_length) <= record.length, "seed {seed}");
            next = record.offset + u64::from(record.length);
            reader.display(&String::from_utf8_lossy(&log[record.offset as usize..next as usize]));
        }
    }
}

/// Values of any length move the edges across the scanner's 64-byte blocks.
#[test]
fn a_remembered_shape_reads_like_a_first_sight() {
    let mut rng = Rng::with_seed(1);
    let mut lines = Vec::new();
    for _ in 0..400 {
        let mut id = || format!("{}7{}", "k".repeat(rng.usize(..70)), "z".repeat(rng.usize(8..70)));
        let (host, order, request) = (id(), id(), id());
        let (level, status, second) = (rng.u8(1..7) * 10, rng.u16(200..600), rng.u8(10..60));
        lines.push(match rng.bool() {
            true => format!(r#"{{"hostname":"{host}","level":{level},"time":17092872{second}000,"reqId":"{request}","status":{status},"msg":"{order} paid"}}"#),
            false => format!("[{host}] 2024-03-01 10:00:{second} WARN {order} returned {status} request_id={request} again"),
        });
    }
    let log = lines.join("\n");
    for record in records(&log, &log) {
        let alone = parse(log.lines().next().unwrap().as_bytes(), [text(&log, &record).as_bytes()]).records[0];
        assert_eq!(LogRecord { offset: 0, ..record }, alone, "{}", text(&log, &record));
    }
}

#[test]
fn what_is_held_back_is_bounded() {
    let endless_trace = format!("ERROR failed\n{}", format!("    at {} (a.js:1:1)\n", "f".repeat(900)).repeat(700));
    let endless_line = format!("ERROR failed\n  {}\nINFO next\n", "é".repeat(MAX_RECORD_BYTES));
    for log in [endless_trace, endless_line] {
        let (mut reader, mut batch, mut fed) = (open(b""), Batch::default(), 0);
        let mut reported = Vec::new();
        for chunk in log.as_bytes().chunks(10_001) {
            reader.feed(chunk, &mut batch);
            fed += chunk.len();
            reported.push((fed, batch.records.len()));
        }
        reader.finish(&mut batch);
        assert!(batch == parse(b"", [log.as_bytes()]));
        for (fed, count) in reported {
            assert!(batch.records.get(count).is_none_or(|held| fed <= held.offset as usize + MAX_RECORD_BYTES));
        }
        assert!(batch.records.iter().all(|record| text(&log, record).len() <= MAX_RECORD_BYTES));
    }
}

#[test]
fn a_flood_of_names_folds_even_after_the_tables_are_full() {
    let name =
        |number: usize| (0..4).map(|digit| char::from(b'g' + (number >> (4 * digit) & 15) as u8)).collect::<String>();
    let log: String = (0..16_000).map(|number| format!("mail for x{}x left\n", name(number))).collect();
    let Batch { records, merges, .. } = parse(b"", [log.as_bytes()]);
    let cluster = merges[0].0;
    assert!(merges.len() < 15_000 && merges.iter().all(|merge| merge.0 == cluster));
    assert_eq!(records.last().unwrap().template, cluster);
}

/// Enough names to switch on the blanking of data; `reason` is data in some records and not in others.
#[test]
fn words_in_the_data_change_no_verdict() {
    let mut rng = Rng::with_seed(2);
    let mut line = |index: usize| {
        let name: String = (0..rng.usize(1..24)).map(|_| rng.lowercase()).collect();
        // Slots cannot follow a text of any punctuation.
        let note: String = (0..12).map(|_| rng.choice(['!', '?', '*', '#']).unwrap()).collect();
        let (level, outcome) = (rng.u8(1..7) * 10, rng.choice(["lost", "found"]).unwrap());
        match index % 3 {
            0 => format!(
                r#"{{"level":{level},"user":"{name}{note} \"x","a":{{"reason":"{outcome}"}},"reqId":"{name}-{index}","msg":"m"}}"#
            ),
            1 => format!(r#"{{"level":{level},"user":"{name}{note}","reason":"{outcome}","msg":"m"}}"#),
            _ => format!("level=warn user={name}{note} state={outcome} request_id={name}-{index} msg=m"),
        }
    };
    let log = (0..10_500).map(&mut line).collect::<Vec<_>>().join("\n");
    for record in &parse(b"", [log.as_bytes()]).records[9000..] {
        let alone = parse(b"", [text(&log, record).as_bytes()]).records[0];
        assert_eq!(LogRecord { offset: 0, ..*record }, alone, "{}", text(&log, record));
    }
}

/// Enough names for slots to be learned. What follows them must still be read as it is on its own.
#[test]
fn names_in_text_fold_and_hide_nothing() {
    let mut rng = Rng::with_seed(3);
    let mut name = || format!("x{}x", (0..rng.usize(1..24)).map(|_| rng.char('g'..='z')).collect::<String>());
    let line = |index: usize, who: &str, city: &str| {
        format!("10:00:{:02} INFO parcel for {who} request_id=r-{index:08} is now in {city}\n", index % 60)
    };
    let mut log: String = (0..3000).map(|index| line(index, &name(), &name())).collect();
    log.extend(["failed", "LIMBO", "KeyError"].map(|word| line(0, "ada", word)));
    let found = records(&log, &log);
    let (flood, rare) = found.split_at(3000);
    assert!(rare.iter().all(|record| record.template != flood[0].template));
    for record in &flood[2000..] {
        let alone = parse(b"", [text(&log, record).as_bytes()]).records[0];
        assert_eq!(*record, LogRecord { offset: record.offset, template: flood[0].template, ..alone });
    }
}
