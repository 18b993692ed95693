//! How a service's log ended. Levels tell; lines without one are judged by their words.

use crate::closing_words::{Said, said};
use crate::language::Language;
use crate::{Doubt, Ending, Outcome, OutputWatch, last_words};
use diagnostics::{Kind, classify, has_foreign_trouble, is_crash};
use glassbox_sdk::{Level, level};

/// A longer line is data or code, whatever words it holds.
const MAX_PROSE_BYTES: usize = 1024;
/// As opposed to a service's `health check ok` or `0 errors`.
const TEST_RESULTS: &[&str] = &["PASS", " ... ok", "✓", "✔", "[       OK ]"];

/// What one line says.
#[derive(Default)]
pub struct Statement {
    /// The level that the line states or its status implies.
    pub level: Level,
    /// The line itself if it has no header, as a shell's name and line number look like one.
    pub message: String,
    /// Or has the fields of a record.
    pub has_time: bool,
    /// A frame, or another line that continues the one before it.
    pub is_continuation: bool,
    pub is_exception: bool,
    pub is_crash: bool,
}

#[derive(Default)]
pub struct ServiceWatch {
    /// Kinds of lines, as a line that repeats another is not looked at.
    with_level: u32,
    without_level: u32,
    with_time: u32,
    language: Language,
    has_failed: bool,
    has_errors: bool,
    has_trouble: bool,
    has_foreign_trouble: bool,
    has_test_results: bool,
}

impl ServiceWatch {
    /// Stands for [`ServiceWatch::note`] where a line has a level and is no crash. `is_record` if it has a time or fields.
    pub fn note_level(&mut self, level: Level, is_record: bool) {
        // Any tool prints `warning: …`, and that tells nothing of how it ends.
        self.with_level = self.with_level.saturating_add((is_record || level != level::WARN).into());
    }

    pub fn note(&mut self, line: &Statement) {
        // PowerShell ends each of its errors so.
        self.has_failed |= line.is_crash || line.is_continuation && line.message.contains("+ FullyQualifiedErrorId");
        if line.level != level::UNKNOWN {
            return self.note_level(line.level, line.has_time);
        }
        if line.is_continuation {
            return;
        }
        let message = &line.message[..line.message.floor_char_boundary(MAX_PROSE_BYTES)];
        self.without_level = self.without_level.saturating_add(1);
        self.with_time = self.with_time.saturating_add(line.has_time.into());
        self.language.note(message);
        let kind = classify(message);
        self.has_failed |=
            kind == Kind::Crash && is_crash(message) || matches!(said(message, kind), Some(Said::Failed(_)));
        self.has_errors |= matches!(kind, Kind::LoggedError | Kind::Error | Kind::FailedTest | Kind::Verdict);
        // 130 and 143 are the codes of a program that was asked to end.
        self.has_errors |= kind == Kind::Exit && !message.contains("130") && !message.contains("143");
        self.has_trouble |= kind >= Kind::Mention && kind != Kind::Warning && !last_words::goes_on(message);
        self.has_foreign_trouble |= kind == Kind::Mention && has_foreign_trouble(message);
        self.has_test_results |= kind == Kind::Passed && TEST_RESULTS.iter().any(|mark| message.contains(mark));
    }

    /// `last` are the log's last lines, and `worst` the highest level of its records.
    pub fn ending(&self, last: &[Statement], worst: Level, is_cut_off: bool) -> Ending {
        let mut closing = OutputWatch::default();
        for line in last {
            closing.read(&line.message, if line.is_tools_error() { Kind::Error } else { classify(&line.message) });
        }
        let closing = closing.ending();
        let has_words = |line: &&Statement| !line.is_continuation && line.message.contains(char::is_alphanumeric);
        let mut own_lines = last.iter().rev().filter(has_words);
        let last_line = own_lines.next();
        let before_farewell = last_line.filter(|line| last_words::is_farewell(&line.message)).and(own_lines.next());
        let ends_well =
            last_line.is_none_or(|line| line.level != level::UNKNOWN || last_words::is_routine(&line.message));
        let has_errors = self.has_errors || worst >= level::ERROR;
        let is_services = self.with_level > 0 || self.with_time > 0 && self.language.is_english();
        let doubt = match () {
            () if is_cut_off => Some(Doubt::UnfinishedRecord),
            () if self.has_foreign_trouble => Some(Doubt::Foreign),
            () if self.with_level > self.without_level => None,
            () if self.has_trouble => Some(Doubt::Trouble),
            () if self.with_time > 0 && self.language.is_foreign() => Some(Doubt::Foreign),
            () if is_services && ends_well && !self.has_test_results => None,
            () => Some(Doubt::NoVerdict),
        };
        match closing.outcome {
            Outcome::FailedTests => closing,
            _ if self.has_failed || last_line.into_iter().chain(before_farewell).any(Statement::gives_up) => {
                Ending::sure(Outcome::Failed)
            }
            Outcome::Passed if !has_errors || closing_is_a_runners(last) => closing,
            _ => Ending { outcome: if has_errors { Outcome::Errors } else { Outcome::Quiet }, doubt },
        }
    }
}

/// A service also says `Successfully stopped`, which takes none of its errors back.
fn closing_is_a_runners(last: &[Statement]) -> bool {
    last.iter().any(|line| line.level == level::UNKNOWN && (line.message == "OK" || crate::is_closing(&line.message)))
}

impl Statement {
    /// A service stamps its errors and goes on. A tool prints `ERROR: …`, and ends.
    fn is_tools_error(&self) -> bool {
        self.level >= level::ERROR && !self.has_time
    }

    fn gives_up(&self) -> bool {
        match self.level {
            _ if self.message.len() > MAX_PROSE_BYTES => self.level >= level::FATAL,
            level::UNKNOWN => self.is_exception || last_words::gives_up(&self.message, classify(&self.message)),
            level => {
                level >= level::FATAL || self.is_tools_error() || last_words::gives_up_in_so_many_words(&self.message)
            }
        }
    }
}
