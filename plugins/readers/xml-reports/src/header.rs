//! What a report says of itself, to check against what was read of it.

use reporting::Findings;

#[derive(Default)]
pub struct Header {
    tests: usize,
    failures: usize,
    /// Entries that the totals may count and that are no tests, and how many of them failed.
    excused: usize,
    excused_failures: usize,
    /// The report's own words, if it says that its run failed.
    pub failure: Option<String>,
}

impl Header {
    pub fn declare(&mut self, tests: usize, failures: usize) {
        self.tests = self.tests.saturating_add(tests);
        self.failures = self.failures.saturating_add(failures);
    }

    pub fn excuse(&mut self, has_failed: bool) {
        self.excused += 1;
        self.excused_failures += usize::from(has_failed);
    }

    pub fn check(self, findings: &mut Findings) {
        findings.expect_tests(self.tests, findings.tests().len() + self.excused);
        findings.expect_failures(self.failures, findings.failures_since(0) + self.excused_failures);
        if let Some(claim) = self.failure {
            findings.expect_failure(&claim);
        }
    }
}
