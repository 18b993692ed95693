//! The counts that a runner prints at the end of a run.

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
