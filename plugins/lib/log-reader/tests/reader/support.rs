use expect_test::Expect;
use glassbox_sdk::logs::{Batch, LogRecord};
use log_reader::{Fit, Format, Reader, Survey};
use std::fmt::Write;

/// As the host would choose among the three plugins.
pub fn open(sample: &[u8]) -> Reader {
    let survey = Survey::of(sample);
    let format = [Format::Json, Format::Logfmt].into_iter().find(|&format| survey.fit(format) != Fit::None);
    Reader::open(format.unwrap_or(Format::Text), sample)
}

pub fn parse<'a>(sample: &[u8], chunks: impl IntoIterator<Item = &'a [u8]>) -> Batch {
    let (mut reader, mut batch) = (open(sample), Batch::default());
    chunks.into_iter().for_each(|chunk| reader.feed(chunk, &mut batch));
    reader.finish(&mut batch);
    batch
}

/// With merges applied.
#[track_caller]
pub fn records(sample: &str, log: &str) -> Vec<LogRecord> {
    let Batch { mut records, mut merges, .. } = parse(sample.as_bytes(), [log.as_bytes()]);
    for size in [1, 7, 100] {
        let pieces = parse(sample.as_bytes(), log.as_bytes().chunks(size));
        assert!(pieces.records == records && pieces.merges == merges, "chunks of {size} bytes changed the records");
    }
    while let Some((kept, merged)) = merges.pop() {
        let templates = records.iter_mut().map(|record| &mut record.template);
        let named = merges.iter_mut().flat_map(|(left, right)| [left, right]);
        templates.chain(named).filter(|template| **template == merged).for_each(|template| *template = kept);
    }
    records
}

pub fn text<'a>(log: &'a str, record: &LogRecord) -> &'a str {
    &log[record.offset as usize..][..record.length as usize]
}

fn level(record: &LogRecord) -> char {
    b"-TDIWEF"[usize::from(record.level).div_ceil(4)].into()
}

/// A record a line: level, time of day, correlation id, and how it is displayed.
#[track_caller]
pub fn check(log: &str, expect: Expect) {
    check_after(log, log, expect);
}

#[track_caller]
pub fn check_after(sample: &str, log: &str, expect: Expect) {
    let (reader, mut actual) = (open(sample.as_bytes()), String::new());
    for record in records(sample, log) {
        let text = text(log, &record);
        actual.push(level(&record));
        if record.time != 0 {
            let seconds = record.time / 1_000_000_000;
            write!(actual, " {:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60).unwrap();
        }
        if record.correlation_length > 0 {
            write!(actual, " #{}", &text[record.correlation_start as usize..][..record.correlation_length.into()])
                .unwrap();
        }
        writeln!(actual, " | {}", reader.display(text).replace('\n', "\n  | ").replace('\t', "→")).unwrap();
    }
    expect.assert_eq(&actual.lines().flat_map(|line| [line.trim_end(), "\n"]).collect::<String>());
}

/// Each record as its level and its lines, such as `I1 E2-5`.
#[track_caller]
pub fn check_extents(log: &str, expected: &str) {
    let extent = |record: &LogRecord| {
        let first = log[..record.offset as usize].matches('\n').count() + 1;
        match text(log, record).matches('\n').count() {
            0 => format!("{}{first}", level(record)),
            more => format!("{}{first}-{}", level(record), first + more),
        }
    };
    assert_eq!(records(log, log).iter().map(extent).collect::<Vec<_>>().join(" "), expected);
}

/// Each line starts with a letter and a level (`-` for none), then a space. Lines must share a
/// template exactly if they share the letter.
#[track_caller]
pub fn check_groups(labelled: &str) {
    let lines: Vec<&str> = labelled.lines().filter(|line| !line.is_empty()).collect();
    let log: String = lines.iter().flat_map(|line| [&line[3..], "\n"]).collect();
    let records = records(&log, &log);
    assert_eq!(records.len(), lines.len(), "each line is a record");
    for (line, record) in lines.iter().zip(&records) {
        assert_eq!(line[1..2], level(record).to_string(), "the level of {line}");
        for (other, other_record) in lines.iter().zip(&records) {
            assert_eq!(record.template == other_record.template, line[..1] == other[..1], "\n{line}\n{other}");
        }
    }
}
