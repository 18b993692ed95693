//! Infers what a log's numeric levels mean. Loggers disagree: 1 is an alert in syslog and INFO in Nextcloud, and 40 is
//! a warning in pino and an error in Python.

use crate::{find, level};
use glassbox_sdk::Level;
use glassbox_sdk::level::{DEBUG, ERROR, FATAL, INFO, TRACE, WARN};
use std::collections::BTreeMap;

/// Each number with its level. The default has none, and reads all numbers as [`level::of_number`] does.
#[derive(Clone, Copy, Default)]
pub struct Scale(&'static [(i32, Level)]);

struct Logger {
    scale: Scale,
    /// How common it is, against the others.
    weight: f64,
    /// Parts of a record that only this logger is likely to write.
    marks: &'static [&'static str],
}

const fn logger(weight: f64, marks: &'static [&'static str], levels: &'static [(i32, Level)]) -> Logger {
    Logger { scale: Scale(levels), weight, marks }
}

#[rustfmt::skip]
const LOGGERS: &[Logger] = &[
    // syslog, journald and GELF
    logger(3.0, &["PRIORITY", "short_message", "facility"],
        &[(0, FATAL), (1, FATAL), (2, FATAL), (3, ERROR), (4, WARN), (5, INFO), (6, INFO), (7, DEBUG)]),
    // pino and bunyan
    logger(1.5, &["\"hostname\"", "\"v\":", "\"time\":1"], &[(10, TRACE), (20, DEBUG), (30, INFO), (40, WARN), (50, ERROR), (60, FATAL)]),
    // Python
    logger(1.0, &["lineno", "levelno", "asctime", "funcName", "exc_info", "Traceback"],
        &[(10, DEBUG), (20, INFO), (30, WARN), (40, ERROR), (50, FATAL)]),
    // Nextcloud and Ruby
    logger(1.2, &["remoteAddr", "\"app\""], &[(0, DEBUG), (1, INFO), (2, WARN), (3, ERROR), (4, FATAL)]),
    // .NET and spdlog
    logger(1.0, &["EventId", "Category"], &[(0, TRACE), (1, DEBUG), (2, INFO), (3, WARN), (4, ERROR), (5, FATAL)]),
    // npm's levels, as winston has them
    logger(0.5, &[], &[(0, ERROR), (1, WARN), (2, INFO), (3, INFO), (4, DEBUG), (5, DEBUG), (6, TRACE)]),
    // zap
    logger(0.5, &["\"caller\""], &[(-1, DEBUG), (0, INFO), (1, WARN), (2, ERROR), (3, FATAL), (4, FATAL), (5, FATAL)]),
    // Go's slog
    logger(1.0, &[], &[(-4, DEBUG), (0, INFO), (4, WARN), (8, ERROR)]),
    // OpenTelemetry
    logger(0.5, &[], &[(1, TRACE), (5, DEBUG), (9, INFO), (13, WARN), (17, ERROR), (21, FATAL)]),
    // Monolog
    logger(3.0, &["channel"], &[(100, DEBUG), (200, INFO), (250, INFO), (300, WARN), (400, ERROR), (500, FATAL), (550, FATAL), (600, FATAL)]),
    // java.util.logging
    logger(1.0, &[], &[(300, TRACE), (400, TRACE), (500, DEBUG), (700, INFO), (800, INFO), (900, WARN), (1000, ERROR)]),
    // log4j and logback
    logger(1.0, &[], &[(5000, TRACE), (10000, DEBUG), (20000, INFO), (30000, WARN), (40000, ERROR), (50000, FATAL)]),
];
const MARK_WEIGHT: f64 = 20.0;
/// For a number that a logger does not write.
const STRAY_CHANCE: f64 = 0.000_1;

impl Scale {
    pub fn level(self, number: i32) -> Level {
        let known = self.0.iter().find(|&&(own, _)| own == number);
        known.map_or_else(
            || if number < 0 { DEBUG } else { level::of_number(number.unsigned_abs()) },
            |&(_, level)| level,
        )
    }
}

/// The numbers of a sample, each with how many records have it and how many of those tell of trouble.
#[derive(Default)]
pub struct Numbers {
    counts: BTreeMap<i32, (u32, u32)>,
    example: Vec<u8>,
}

impl Numbers {
    pub fn add(&mut self, number: i32, has_trouble: bool, line: &[u8]) {
        let (all, troubled) = self.counts.entry(number).or_default();
        (*all, *troubled) = (*all + 1, *troubled + u32::from(has_trouble));
        if self.example.is_empty() {
            self.example = line.to_vec();
        }
    }

    /// The scale on which the sample is the likeliest: mostly INFO, and worse where its words are worse.
    pub fn scale(&self) -> Scale {
        let commonest = self.counts.iter().max_by_key(|(_, (all, _))| *all).map(|(&number, _)| number);
        let likelihood = |logger: &Logger| {
            let is_marked = logger.marks.iter().any(|mark| find(&self.example, mark.as_bytes()).is_some());
            let chances = self.counts.iter().map(|(&number, &(all, troubled))| {
                let Some(&(_, level)) = logger.scale.0.iter().find(|&&(own, _)| own == number) else {
                    return STRAY_CHANCE;
                };
                let (frequency, trouble) = habits(level);
                let share = f64::from(troubled) / f64::from(all);
                let is_as_usual = Some(number) == commonest && level == INFO && all > 1;
                frequency * (share * trouble + (1.0 - share) * (1.0 - trouble)) * if is_as_usual { 3.0 } else { 1.0 }
            });
            chances.product::<f64>() * logger.weight * if is_marked { MARK_WEIGHT } else { 1.0 }
        };
        let likeliest = LOGGERS.iter().rev().max_by(|a, b| likelihood(a).total_cmp(&likelihood(b)));
        likeliest.filter(|_| commonest.is_some()).map_or(Scale::default(), |logger| logger.scale)
    }
}

/// Rough chances that a log has records of a level, and that such a record tells of trouble.
fn habits(level: Level) -> (f64, f64) {
    match level {
        TRACE => (0.03, 0.05),
        DEBUG => (0.15, 0.05),
        INFO => (0.6, 0.05),
        WARN => (0.15, 0.4),
        ERROR => (0.15, 0.8),
        _ => (0.01, 0.8),
    }
}

/// `-4`, `30`, `40000`.
pub fn parse(digits: &[u8]) -> Option<i32> {
    str::from_utf8(digits).ok().filter(|digits| digits.len() <= 5)?.parse().ok()
}
