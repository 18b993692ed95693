//! Choosing a parser, and surviving it.

use crate::support::{Ingested, PARSERS, TEXT_LOG, UNRULY, plugins};
use expect_test::expect;
use glassbox_logs::PluginParsers;
use glassbox_model::{Level, Masker};
use glassbox_sealed::log::Parsers;

const STAMPED: &str = "2026-01-02 03:04:05 WARN slow\n";

#[test]
fn the_most_confident_parser_wins() {
    let json = Ingested::of(&PARSERS, "{\"level\":\"error\",\"msg\":\"lost\"}\n");
    assert_eq!((json.info.parser.as_deref(), json.info.is_output), (Some("json-log"), false));
    assert_eq!(json.map(|record| record.level), [Level::ERROR]);
    assert_eq!(Ingested::of(&PARSERS, STAMPED).info.parser.as_deref(), Some("text-log"));
}

#[test]
fn a_chosen_parser_wins_if_it_claims_the_stream_at_all() {
    let warnings_and_parser = |chosen: &[&str], length: usize| {
        let content = format!("record 0 6 0 0\n{:\n<1$}", STAMPED.repeat(5), length - 15);
        let info = Ingested::of(&plugins(&[TEXT_LOG, UNRULY], chosen), content).info;
        (info.warnings.len(), info.parser.unwrap())
    };
    assert_eq!(warnings_and_parser(&[], 257), (0, "text-log".into()));
    assert_eq!(warnings_and_parser(&["unruly"], 257), (0, "unruly".into()));
    assert_eq!(warnings_and_parser(&["unruly"], 256), (0, "text-log".into()));
}

#[test]
fn gaps_attrs_merges_and_display() {
    let plugins = plugins(&[UNRULY], &[]);
    let log = Ingested::of(&plugins, "gap\n\nid=7\n  more\nrecord 5 11 3 1\nattrs 0\n");
    let shown = log
        .map(|r| format!("{} {:?} {} {:?} {:?} {:?}\n", r.line, r.level, r.template, r.correlation, r.text, r.attrs));
    expect![[r#"
        1 Level(0) 0 "" "gap" None
        3 Level(17) 8 "7" "id=7\n  more" Some(Attrs([("step", "build")]))
        5 Level(0) 0 "" "record 5 11 3 1" None
        6 Level(0) 0 "" "attrs 0" None
    "#]]
    .assert_eq(&shown.concat());

    let record = format!("id {}ia{}", "ak", "madeupmadeup0000");
    let display =
        |plugins, record| PluginParsers { plugins, masker: Masker::default() }.display(&log.open(), &[record]);
    assert_eq!(display(plugins, &record), ["ID [redacted]"]);
    assert_eq!(display(PARSERS.clone(), "as it is"), ["as it is"]);
}

#[test]
fn the_next_best_takes_over_from_a_parser_that_fails() {
    let plugins = plugins(&[TEXT_LOG, UNRULY], &["unruly"]);
    for order in ["panic", "record 0 999 0 0", "record 1 1 0 0", "record 0 2 1 1"] {
        let log = Ingested::of(&plugins, format!("é\n{}{order}\n", STAMPED.repeat(5)));
        assert_eq!(log.levels()[1], format!("2 WARN {}", STAMPED.trim_end()));
        assert_eq!(log.info.parser.as_deref(), Some("text-log"));
        let [warning] = &log.info.warnings[..] else { panic!("{:?}", log.info.warnings) };
        assert!(
            warning.contains("\"unruly\"") && warning.ends_with("from line 1, app.log was read with text-log"),
            "{warning}"
        );
    }
}

#[test]
fn a_failure_deep_in_a_large_log_loses_no_line() {
    let stamped = |count: usize| format!("2026-01-02 03:04:05 WARN {}\n", "slow ".repeat(40)).repeat(count);
    let log = Ingested::of(&plugins(&[TEXT_LOG, UNRULY], &["unruly"]), stamped(9_000) + "panic\n" + &stamped(3_000));
    assert_eq!(log.map(|record| record.text.lines().count()).iter().sum::<usize>(), 12_001);
    let levels = log.map(|record| (record.line, record.level));
    assert_eq!((levels[0], levels[levels.len() - 1]), ((1, Level::UNKNOWN), (12_001, Level::WARN)));
    assert_eq!(log.info.warnings.len(), 1);
}

#[test]
fn records_stay_whole_across_blocks() {
    let record = format!("2026-01-02 03:04:05 ERROR failed\n{}", "    at pay (pay.js:7:1)\n".repeat(99));
    let log = Ingested::of(&PARSERS, record.repeat(1_000));
    let expected: Vec<(u64, bool)> = (0..1_000).map(|index| (index * 100 + 1, true)).collect();
    assert_eq!(log.map(|found| (found.line, found.text == record.trim_end())), expected);
    assert_eq!((log.info.lines, log.info.bytes), (100_000, record.len() as u64 * 1_000));
}
