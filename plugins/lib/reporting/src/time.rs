//! Times and durations as reports spell them. A calendar library would double the size of each reader.

use glassbox_sdk::{Timestamp, timestamp};

pub const NANOS_PER_MS: u64 = 1_000_000;

/// An ISO time, or 0 for unknown.
pub fn parse(text: &str) -> Timestamp {
    timestamp(text.trim()).unwrap_or(0)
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
