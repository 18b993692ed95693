//! Stamps against the host's clock. Times are in milliseconds from `NOON`.

use crate::support::{Ingested, PARSERS};
use glassbox_model::{Arrival, MILLISECOND, SECOND};

/// 2026-03-04 12:00:00 UTC.
const NOON: u64 = 1_772_625_600 * SECOND;

/// Each line has its stamp, if any, and its arrival, if any.
#[track_caller]
fn check(lines: &[(&str, Option<u64>)], times_and_slacks: &[(i64, u64)]) {
    let json = |stamp: &str| match stamp {
        "" => "{\"level\":\"info\",\"msg\":\"served\"}\n".to_owned(),
        stamp => format!("{{\"level\":\"info\",\"time\":\"{stamp}\",\"msg\":\"served\"}}\n"),
    };
    let content: String = lines.iter().map(|(stamp, _)| json(stamp)).collect();
    let arrivals =
        (1..).zip(lines).filter_map(|(line, (_, at))| Some(Arrival { line, time: NOON + (*at)? * MILLISECOND }));
    let log = Ingested::with_arrivals(&PARSERS, content.as_bytes(), arrivals.collect());
    let found =
        log.map(|record| ((record.time as i64 - NOON as i64) / MILLISECOND as i64, record.time_slack / MILLISECOND));
    assert_eq!(found, times_and_slacks);
}

#[test]
fn without_arrivals_stamps_stand_and_are_inherited() {
    let lines = [("2026-03-04T12:00:01.250Z", None), ("", None), ("2026-03-04T13:00:00Z", None)];
    check(&lines, &[(1_250, 1), (1_250, 1), (3_600_000, 1_000)]);
}

#[test]
fn local_times_and_wrong_dates_are_corrected() {
    for stamp in
        ["2026-03-04T12:00:01.250", "2026-03-04T17:45:01.250", "2026-03-04T04:00:01.250", "2001-03-04T13:00:01.250"]
    {
        check(&[(stamp, Some(1_300))], &[(1_250, 1)]);
    }
}

#[test]
fn a_line_that_sat_in_a_buffer_keeps_its_stamp() {
    check(&[("2026-03-04T12:00:01.250Z", Some(600_000))], &[(1_250, 1)]);
    check(
        &[("2026-03-04T14:00:01.250", Some(1_300)), ("2026-03-04T14:00:02", Some(600_000))],
        &[(1_250, 1), (2_500, 500)],
    );
}

#[test]
fn arrivals_sharpen_whole_seconds_and_stand_in_for_no_stamp() {
    check(
        &[("2026-03-04T12:00:01Z", Some(1_730)), ("", Some(1_900)), ("", None)],
        &[(1_730, 10), (1_900, 10), (1_900, 10)],
    );
}

#[test]
fn a_stamp_from_a_wrong_clock_yields_to_the_arrival() {
    check(&[("2026-03-04T12:00:01.900Z", Some(1_300))], &[(1_300, 1)]);
    check(&[("2020-01-01T00:07:00.123Z", Some(1_300))], &[(1_300, 10)]);
}
