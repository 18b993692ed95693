use crate::support::records;

/// 2024-03-01T22:05:09Z
const EVENING: u64 = 1_709_330_709;
/// The same moment in the year that stands in for an unknown one.
const EVENING_IN_1972: u64 = 68_335_509;

/// The stamp comes twice, as the second reading goes through the remembered shape and minute.
#[track_caller]
fn check(stamp: &str, seconds: u64, nanos: u64) {
    let log = format!("{stamp} INFO up\n").repeat(2);
    let times: Vec<_> = records(&log, &log).iter().map(|record| record.time).collect();
    assert_eq!(times, [seconds * 1_000_000_000 + nanos; 2], "{stamp}");
}

#[test]
fn dates_in_any_order() {
    for stamp in [
        "2024-03-01T22:05:09Z",
        "2024/03/01 22:05:09",
        "24/03/01 22:05:09",
        "01.03.2024 22:05:09",
        "3/1/2024, 10:05:09 PM",
        "Mar 1, 2024 10:05:09 PM",
        "Fri Mar  1 22:05:09 2024",
        "Fri Mar  1 22:05:09 UTC 2024",
        "Fri, 01 Mar 2024 22:05:09 GMT",
        "2024-Mar-01 22:05:09",
        "240301 220509",
        "20240301T220509Z",
        "1709330709",
    ] {
        check(stamp, EVENING, 0);
    }
}

#[test]
fn zones() {
    for stamp in ["2024-03-02T03:35:09+05:30", "[01/Mar/2024:15:05:09 -0700]", "2024-03-02 00:05:09+02"] {
        check(stamp, EVENING, 0);
    }
}

#[test]
fn fractions() {
    for stamp in ["2024-03-01 22:05:09,250", "2024-03-01T22:05:09.2500000000Z", "1709330709.25", "1709330709250000"] {
        check(stamp, EVENING, 250_000_000);
    }
}

#[test]
fn a_missing_year_or_day_is_filled_in() {
    check("Mar  1 22:05:09", EVENING_IN_1972, 0);
    check("22:05:09", EVENING_IN_1972 - (31 + 29) * 86_400, 0);
}

#[test]
fn what_only_looks_like_a_time_is_none() {
    for text in ["2024-13-01T22:05:09", "25:05:09", "10:05:09:ab:cd:ef", "9999999999"] {
        check(text, 0, 0);
    }
}
