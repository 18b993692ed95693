//! Hands the lines that tell how a log ended to a [`ServiceWatch`]: the first of each shape, and the last few.

use crate::dissect::{Body, Dialect, dissect};
use crate::facts::Facts;
use crate::structured::{Fields, Role, json};
use endings::{Ending, ServiceWatch, Statement};
use glassbox_sdk::level::{ERROR, UNKNOWN};
use glassbox_sdk::{Level, logs::LogRecord};
use log_lines::{Cue, Head};

/// Enough for a stack trace and the message above it.
const TAIL_BYTES: usize = 16 * 1024;
/// A log with more kinds of lines that have no level is free text, and reading them all would halve the speed.
const MAX_LINES_READ: u32 = 5_000;

#[derive(Default)]
pub struct Watch {
    lines: ServiceWatch,
    lines_read: u32,
    fields: Fields,
    tail: Vec<u8>,
    worst: Level,
}

impl Watch {
    /// For the first line of a shape.
    pub fn note(&mut self, line: &[u8], Facts { verdict, time, .. }: &Facts, dialect: &Dialect) {
        // Objects that are printed in a list become one record, which has only the first one's level.
        if verdict.head == Head::Member {
            self.worst = self.worst.max(verdict.level);
        }
        let is_crash = matches!(verdict.cue, Cue::Crash | Cue::RustPanic | Cue::Trailer);
        if !is_crash && (UNKNOWN + 1..ERROR).contains(&verdict.level) {
            return self.lines.note_level(verdict.level, time.is_some() || verdict.head == Head::Whole);
        }
        self.lines_read = self.lines_read.saturating_add(1);
        if is_crash || verdict.announces || self.lines_read <= MAX_LINES_READ {
            self.lines.note(&statement(line, dialect, &mut self.fields));
        }
    }

    pub fn feed(&mut self, chunk: &[u8], records: &[LogRecord]) {
        self.worst = records.iter().map(|record| record.level).fold(self.worst, Level::max);
        self.tail.extend_from_slice(&chunk[chunk.len().saturating_sub(TAIL_BYTES + 1)..]);
        if self.tail.len() > 4 * TAIL_BYTES {
            self.tail.drain(..self.tail.len() - TAIL_BYTES - 1);
        }
    }

    pub fn ending(&mut self, dialect: &Dialect) -> Ending {
        let start = self.tail.len().saturating_sub(TAIL_BYTES);
        let mut plain = Vec::new();
        ansi::strip(&self.tail[start..], &mut plain);
        let whole_lines = plain.split(|&byte| byte == b'\n').skip(usize::from(start > 0));
        let lines: Vec<&[u8]> = whole_lines.filter(|line| !line.trim_ascii().is_empty()).collect();
        let is_cut_off =
            lines.last().is_some_and(|line| line.starts_with(b"{\"") && !line.trim_ascii().ends_with(b"}"));
        let last: Vec<Statement> = lines.iter().map(|line| statement(line, dialect, &mut self.fields)).collect();
        self.lines.ending(&last, self.worst, is_cut_off)
    }
}

fn statement(line: &[u8], dialect: &Dialect, fields: &mut Fields) -> Statement {
    let parts = dissect(line, dialect, fields);
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim_end().to_owned();
    match parts.body {
        Body::Text(body) => {
            let has_time = parts.prefix.time.is_some() || body.header.as_ref().is_some_and(|own| own.time.is_some());
            // A table's rows may start with a time too.
            let is_row = line.iter().filter(|&&byte| byte == b',').count() >= 2 && crate::find(line, b", ").is_none();
            let level = if body.alarm.is_some() { UNKNOWN } else { body.level(line) };
            Statement {
                level,
                message: text(&line[if has_time || level != UNKNOWN { body.message } else { parts.prefix.end }..]),
                has_time: has_time && (level != UNKNOWN || !is_row) || body.request.is_some(),
                is_exception: body.cue == Cue::Exception && !has_time,
                is_continuation: !matches!(body.cue, Cue::Plain | Cue::Exception | Cue::Crash | Cue::RustPanic),
                is_crash: matches!(body.cue, Cue::Crash | Cue::RustPanic)
                    || line[body.message..].starts_with(b"Node.js v"),
            }
        }
        Body::Fields => {
            let (level, has_time) = (fields.level(line, dialect.scale).0, fields.get(Role::Time).is_some());
            let (message, wrapped) = (fields.message(line), fields.get(Role::Wrapped));
            let mut unescaped = Vec::new();
            // With no message, a field such as `"status":"failed"` is all that there is to go by.
            let value = message.or(wrapped).map_or(line, |field| &line[field.value.clone()]);
            json::unescape(value, &mut unescaped);
            let first_line = unescaped.split(|&byte| byte == b'\n').next().unwrap_or_default();
            if level == UNKNOWN && message.or(wrapped).is_some() && !first_line.starts_with(b"{") {
                let mut inner = statement(first_line, &Dialect::plain(), &mut Fields::default());
                for outcome in fields.list.iter().filter(|field| field.role == Role::Outcome) {
                    let value = text(&line[outcome.value.clone()]);
                    inner.message.extend([" ", if value == "false" { "failed" } else { &value }]);
                }
                return Statement { has_time: has_time || inner.has_time, ..inner };
            }
            Statement { level, message: text(first_line), has_time: level != UNKNOWN, ..Statement::default() }
        }
    }
}
