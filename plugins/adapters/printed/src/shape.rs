//! What one runner's output looks like.

use glassbox_sdk::Report;
use glassbox_sdk::adapter::Command;

pub struct Shape {
    /// As its hook names it.
    pub runner: &'static str,
    /// The words by which scripts start it.
    pub programs: &'static [&'static str],
    /// Whether the command line itself starts it. Only then are failures read that no totals follow.
    pub is_named: fn(&Command) -> bool,
    /// What it prints when it finds no test.
    pub no_tests: &'static [&'static str],
    /// One for each of its runs in a text. No other program's output may match.
    pub totals: fn(&str) -> Vec<Totals>,
    /// The failed tests, and the problems outside them.
    pub failures: fn(&str) -> Report,
}

#[derive(Default)]
pub struct Totals {
    /// The line that marks them, by which they are known in the output of a test.
    pub line: String,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
}

impl Totals {
    pub fn at(line: &str) -> Totals {
        Totals { line: line.trim().to_owned(), ..Totals::default() }
    }

    /// Reads a list such as `1 failed, 2 passed`. None if a part of it is no count.
    pub fn listed(line: &str, list: &str, separator: char) -> Option<Totals> {
        let mut totals = Totals::at(line);
        for part in list.split(separator) {
            let (count, word) = part.trim().split_once(' ')?;
            totals.add(word, count.parse().ok()?);
        }
        Some(totals)
    }

    /// Says whether the word is an outcome.
    pub fn add(&mut self, word: &str, count: u64) -> bool {
        let total = match word {
            "pass" | "passed" | "passing" | "xpassed" | "expected fail" => &mut self.passed,
            "fail" | "failed" | "failing" | "error" | "errors" | "cancelled" | "interrupted" => &mut self.failed,
            "skip" | "skipped" | "pending" | "todo" | "xfailed" | "did not run" => &mut self.skipped,
            _ => return false,
        };
        *total = total.saturating_add(count.min(u32::MAX.into()));
        true
    }
}

/// A line such as `2 passing (5ms)`, as its count and the words before any bracket.
pub fn tally(line: &str) -> Option<(u64, &str)> {
    let (count, rest) = line.trim().split_once(' ')?;
    Some((count.parse().ok()?, rest.split(" (").next()?))
}
