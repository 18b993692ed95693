//! How a service's log ended. Levels tell; lines without one are judged by their words.

use crate::closing_words::{Said, said};
use crate::language::Language;
use crate::{Doubt, Ending, Outcome, OutputWatch};
use diagnostics::{Kind, classify, has_foreign_trouble, is_crash};
use glassbox_sdk::{Level, level};

/// A longer line is data or code, whatever words it holds.
const MAX_PROSE_BYTES: usize = 1024;
#[rustfmt::skip]
const GIVING_UP: &[&str] = &[
    "fail", "fatal", "giving up", "gave up", "abort", "cannot", "can't", "could not", "couldn't", "unable to", "refused",
    "denied", "timed out", "exceeded", "no such", "already in use", "unreachable",
];
const GOING_ON: &[&str] = &[
    "retrying",
    "will retry",
    "will try",
    "trying again",
    "ignor",
    "skipping",
    "falling back",
    "using ",
    "continuing",
];
/// As opposed to a service's `health check ok` or `0 errors`.
const TEST_RESULTS: &[&str] = &["PASS", " ... ok", "✓", "✔", "[       OK ]"];
const FAREWELLS: &[&str] = &["exiting", "shutting down", "stopping", "terminating", "bye"];

/// What one line says.
#[derive(Default)]
pub struct Statement {
    /// The level that the line states or its status implies.
    pub level: Level,
    /// The line itself if it has no header, as a shell's name and line number look like one.
    pub message: String,
    pub has_time: bool,
    /// A frame, or another line that continues the one before it.
    pub is_continuation: bool,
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
        self.has_failed |= line.is_crash;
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
        self.has_trouble |= kind >= Kind::Mention && kind != Kind::Warning && !holds(message, GOING_ON);
        self.has_foreign_trouble |= kind == Kind::Mention && has_foreign_trouble(message);
        self.has_test_results |= kind == Kind::Passed && TEST_RESULTS.iter().any(|mark| message.contains(mark));
    }

    /// `last` are the log's last lines, and `worst` the highest level of its records.
    pub fn ending(&self, last: &[Statement], worst: Level, is_cut_off: bool) -> Ending {
        let mut closing = OutputWatch::default();
        last.iter().for_each(|line| closing.read(&line.message, classify(&line.message)));
        let closing = closing.ending();
        let mut own_lines = last.iter().rev().filter(|line| !line.is_continuation);
        let last_line = own_lines.next();
        let last_words = last_line.filter(|line| holds(&line.message, FAREWELLS)).and(own_lines.next());
        let has_errors = self.has_errors || worst >= level::ERROR;
        let has_levels = self.with_level > self.without_level;
        let doubt = match () {
            () if is_cut_off => Some(Doubt::UnfinishedRecord),
            () if self.has_foreign_trouble => Some(Doubt::Foreign),
            () if has_levels => None,
            () if self.with_time > 0 && self.language.is_foreign() => Some(Doubt::Foreign),
            () if self.has_trouble || last_line.is_some_and(sounds_wrong) => Some(Doubt::Trouble),
            () if self.with_level > 0 && !self.has_test_results => None,
            () if self.with_time > 0 && self.language.is_english() && !self.has_test_results => None,
            () => Some(Doubt::NoVerdict),
        };
        match closing.outcome {
            Outcome::FailedTests => closing,
            _ if self.has_failed || last_line.into_iter().chain(last_words).any(gives_up) => {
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

fn gives_up(line: &Statement) -> bool {
    if line.level != level::UNKNOWN || line.message.len() > MAX_PROSE_BYTES {
        return line.level >= level::FATAL;
    }
    match classify(&line.message) {
        Kind::Crash => is_crash(&line.message),
        // A count of failures is a batch's result, and not the end of the program.
        Kind::Summary => false,
        Kind::Mention => holds(&line.message, GIVING_UP) && !holds(&line.message, GOING_ON),
        kind => kind.is_failure() && !holds(&line.message, GOING_ON),
    }
}

/// Go's `log.Fatal` prints any words, such as `DATABASE_URL is not set`.
fn sounds_wrong(line: &Statement) -> bool {
    // A healthy service's last line may well be that it is waiting for work.
    let message = line.message.replace("waiting", "").replace("Waiting", "");
    let says_so = clues::sounds_wrong(&message) || holds(&message, &["required", "must "]);
    line.level == level::UNKNOWN && says_so
}

fn holds(message: &str, phrases: &[&str]) -> bool {
    let lower = message.to_ascii_lowercase();
    phrases.iter().any(|phrase| lower.contains(phrase))
}
