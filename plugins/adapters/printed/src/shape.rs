//! What one runner's output looks like.

use glassbox_sdk::Report;
use glassbox_sdk::adapter::Command;
pub use runner::Totals;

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

/// A line such as `2 passing (5ms)`, as its count and the words before any bracket.
pub fn tally(line: &str) -> Option<(u64, &str)> {
    let (count, rest) = line.trim().split_once(' ')?;
    Some((count.parse().ok()?, rest.split(" (").next()?))
}

/// The title in `  1) cart rounds`.
pub fn numbered(line: &str) -> Option<&str> {
    let (number, title) = line.strip_prefix("  ")?.split_once(") ")?;
    number.parse::<u32>().is_ok().then_some(title)
}
