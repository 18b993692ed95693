//! Times and durations as reports spell them. A calendar library would double the size of each reader.

use glassbox_sdk::Timestamp;

pub const NANOS_PER_MS: u64 = 1_000_000;

/// `2024-05-01T10:00:00.5+02:00`, also with a space for the `T`. No zone means UTC; 0 is unknown.
pub fn parse(text: &str) -> Timestamp {
    nanoseconds(text.trim()).unwrap_or(0)
}

fn nanoseconds(text: &str) -> Option<u64> {
    let field = |start: usize, end: usize| text.get(start..end)?.parse::<u16>().ok().map(i64::from);
    let days = days_since_epoch(field(0, 4)?, field(5, 7)?, field(8, 10)?)?;
    let seconds = days * 86_400 + field(11, 13)? * 3600 + field(14, 16)? * 60 + field(17, 19)?;
    let fraction = text.get(19..)?.trim_start_matches(['.', ',']);
    let zone = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = fraction[..fraction.len() - zone.len()].bytes().chain(std::iter::repeat(b'0'));
    let nanos = digits.take(9).fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    u64::try_from(seconds - offset_seconds(zone.trim()).unwrap_or(0))
        .ok()?
        .checked_mul(1_000_000_000)?
        .checked_add(nanos)
}

fn offset_seconds(zone: &str) -> Option<i64> {
    let digits = zone.strip_prefix(['+', '-'])?;
    let hours: i64 = digits.get(..2)?.parse().ok()?;
    let minutes: u8 = digits[2..].trim_start_matches(':').parse().unwrap_or(0);
    Some((hours * 3600 + i64::from(minutes) * 60) * if zone.starts_with('-') { -1 } else { 1 })
}

fn days_since_epoch(year: i64, month: i64, day: i64) -> Option<i64> {
    // Years are counted from March, which puts the leap day last.
    let (years, months) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719_469;
    ((1..=12).contains(&month) && (1..=31).contains(&day)).then_some(days)
}

pub fn from_ms(milliseconds: f64) -> Timestamp {
    ((milliseconds * 1000.0).round() as u64).saturating_mul(1000)
}

pub fn after(time: Timestamp, milliseconds: u64) -> Timestamp {
    if time == 0 { 0 } else { time.saturating_add(milliseconds.saturating_mul(NANOS_PER_MS)) }
}

/// Milliseconds from seconds (`1.5`, `1,5`, `1,234.5`, `2s`) or from `hours:minutes:seconds`.
pub fn duration_ms(text: &str) -> u64 {
    let text = text.trim().trim_end_matches('s');
    let text = text.replace(',', if text.contains('.') { "" } else { "." });
    let seconds = text.split(':').fold(0.0, |sum, part| sum * 60.0 + part.parse::<f64>().unwrap_or(0.0));
    (seconds * 1000.0).round() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times() {
        for text in ["2024-02-29T12:00:00.25Z", "2024-02-29 12:00:00,25 UTC", "2024-02-29T06:30:00.2500000-05:30"] {
            assert_eq!(parse(text), 1_709_208_000_250_000_000, "{text}");
        }
        assert_eq!(parse("2001-09-09T03:46:40+0200"), 1_000_000_000_000_000_000);
        for text in ["", "yesterday at about noon", "0001-01-01T00:00:00", "2024-13-01T00:00:00", "9999-01-01T00:00:00"]
        {
            assert_eq!(parse(text), 0, "{text}");
        }
    }

    #[test]
    fn durations() {
        let texts = ["1.5", "1,5", "1,234.5", "2s", "4e-3", "01:02:03.0040000", "", "-1"];
        assert_eq!(texts.map(duration_ms), [1500, 1500, 1_234_500, 2000, 4, 3_723_004, 0, 0]);
    }
}
