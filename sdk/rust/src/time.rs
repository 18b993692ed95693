use crate::Timestamp;

const SECOND: u64 = 1_000_000_000;

/// Reads `2026-03-01T12:30:05.250+01:00`. The `T` may be a space, and the date may have slashes.
/// Without an offset it is UTC, even with the name of a zone, as names are ambiguous.
///
/// ```
/// # use glassbox_sdk::timestamp;
/// assert_eq!(timestamp("2024-02-29T01:00:00.25+01:00"), Some(1_709_164_800_250_000_000));
/// assert_eq!(timestamp("1970-01-01 00:00:01"), Some(1_000_000_000));
/// assert_eq!(timestamp("1970/01/01 02:00:01 GMT+0200"), Some(1_000_000_000));
/// assert_eq!(timestamp("2024-13-01T00:00:00Z"), None);
/// ```
pub fn timestamp(text: &str) -> Option<Timestamp> {
    let (date, rest) = text.split_once(['T', 't', ' '])?;
    let (clock, zone) = rest.split_at(rest.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(rest.len()));
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, ""));
    let [year, month @ 1..=12, day @ 1..=31] = numbers(date, &['-', '/'])? else { return None };
    let [hour @ 0..=23, minute @ 0..=59, second @ 0..=60] = numbers(clock, &[':'])? else { return None };
    let minutes = (days_since_1970(year, month, day) * 24 + hour) * 60 + minute - minutes_east(zone)?;
    let mut digits = fraction.chars().chain(std::iter::repeat('0')).take(9);
    let nanoseconds = digits.try_fold(0, |sum, digit| Some(sum * 10 + digit.to_digit(10)?))?;
    u64::try_from(minutes * 60 + second).ok()?.checked_mul(SECOND)?.checked_add(nanoseconds.into())
}

fn numbers(text: &str, separators: &[char]) -> Option<[i64; 3]> {
    let mut parsed = text.splitn(3, separators).map(|number| number.parse::<u16>().ok().map(i64::from));
    Some([parsed.next()??, parsed.next()??, parsed.next()??])
}

fn minutes_east(zone: &str) -> Option<i64> {
    // Java adds the region in brackets, and Go the zone's name.
    let zone = zone.trim_start().split(['[', ' ']).next()?;
    let (name, offset) = zone.split_at(zone.find(['+', '-']).unwrap_or(zone.len()));
    let is_name =
        matches!(name, "" | "Z" | "z") || name.len() > 2 && name.bytes().all(|byte| byte.is_ascii_uppercase());
    if !is_name || offset.is_empty() {
        return is_name.then_some(0);
    }
    let hhmm = i64::from(format!("{:0<5}", offset.replace(':', "")).parse::<i16>().ok()?);
    Some(hhmm / 100 * 60 + hhmm % 100)
}

/// For a parser of other forms of dates. Month and day count from 1.
#[inline]
pub fn days_since_1970(year: i64, month: i64, day: i64) -> i64 {
    // Years start in March here, which puts the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469
}
