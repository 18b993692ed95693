//! The words and numbers that name levels.

use glassbox_sdk::Level;
use glassbox_sdk::level::{DEBUG, ERROR, FATAL, INFO, TRACE, WARN};

/// What it takes for a word to count as a level, given what else it may mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Needs {
    /// Capitals, brackets, a colon or a column separator.
    AnyMark,
    /// Brackets or a colon.
    Punctuation,
    /// A column that holds levels throughout the sample.
    Column,
}

pub fn of_word(word: &[u8]) -> Option<(Level, Needs)> {
    let mut buffer = [0; 13];
    let lower = buffer.get_mut(..word.len())?;
    lower.iter_mut().zip(word).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    of_spelling(word, lower)
}

/// [`of_word`], if the word is at hand in lower case too.
#[inline(always)]
pub fn of_spelling(word: &[u8], lower: &[u8]) -> Option<(Level, Needs)> {
    Some(match lower {
        b"trace" | b"trac" | b"trc" | b"vrb" => (TRACE, Needs::AnyMark),
        b"debug" | b"debu" | b"dbg" => (DEBUG, Needs::AnyMark),
        b"info" | b"inf" | b"notice" => (INFO, Needs::AnyMark),
        b"warn" | b"warning" | b"wrn" => (WARN, Needs::AnyMark),
        b"error" | b"erro" | b"err" | b"severe" | b"grave" => (ERROR, Needs::AnyMark),
        b"fatal" | b"fata" | b"ftl" | b"critical" | b"panic" | b"pani" | b"dpanic" => (FATAL, Needs::AnyMark),
        b"trce" | b"verbose" | b"finer" | b"finest" => (TRACE, Needs::Punctuation),
        b"dbug" | b"fine" => (DEBUG, Needs::Punctuation),
        b"log" | b"note" | b"information" => (INFO, Needs::Punctuation),
        b"fail" | b"eror" => (ERROR, Needs::Punctuation),
        b"crit" | b"alert" | b"emerg" | b"emergency" => (FATAL, Needs::Punctuation),
        b"failure" => (ERROR, Needs::Column),
        b"silly" => (TRACE, Needs::Column),
        b"system" | b"config" | b"http" | b"success" => (INFO, Needs::Column),
        _ => match word {
            b"V" | b"T" => (TRACE, Needs::Column),
            b"D" => (DEBUG, Needs::Column),
            b"I" | b"N" => (INFO, Needs::Column),
            b"W" => (WARN, Needs::Column),
            b"E" => (ERROR, Needs::Column),
            b"F" | b"C" | b"A" => (FATAL, Needs::Column),
            _ => return None,
        },
    })
}

/// Where nothing is known of the scale: syslog's runs to 7, pino's and bunyan's to 60, Monolog's to 600.
pub fn of_number(number: u32) -> Level {
    match number {
        0..=2 | 60..100 | 500.. => FATAL,
        3 | 50..60 | 400..500 => ERROR,
        4 | 40..50 | 300..400 => WARN,
        5 | 6 | 30..40 | 200..300 => INFO,
        7 | 20..30 | 100..200 => DEBUG,
        8..20 => TRACE,
    }
}

pub fn of_status(status: &[u8]) -> Level {
    match status.first() {
        Some(b'5') => ERROR,
        Some(b'4') => WARN,
        _ => INFO,
    }
}

pub fn name(level: Level) -> Option<&'static str> {
    let names = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];
    Some(names[usize::from(level.checked_sub(1)? / 4).min(names.len() - 1)])
}

pub fn parse_number(digits: &[u8]) -> Option<u32> {
    let is_number = (1..=4).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
    is_number.then(|| digits.iter().fold(0, |number, digit| number * 10 + u32::from(digit - b'0')))
}
