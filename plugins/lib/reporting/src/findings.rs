//! Gathers a report within the limits on its size.

use crate::failure::Failure;
use crate::text;
use glassbox_sdk::value::{outcome, phase, problem};
use glassbox_sdk::{Attrs, AttrsExt, Event, Report, Test, key, kind};
use std::collections::BTreeSet;

const MAX_TESTS: usize = 250_000;
const MAX_EVENTS: usize = 50_000;
const MAX_WARNINGS: usize = 20;
const MAX_NAME_BYTES: usize = 1024;
const MAX_MESSAGE_BYTES: usize = 16 * 1024;
/// Past this much text in one report, each further text is cut to `SHORT_TEXT_BYTES`.
const MAX_REPORT_TEXT_BYTES: usize = 24 * 1024 * 1024;
const SHORT_TEXT_BYTES: usize = 256;

/// A [`Report`] in the making.
#[derive(Default)]
pub struct Findings {
    report: Report,
    text_bytes: usize,
    /// The tests that turned out to be earlier attempts of another.
    superseded: BTreeSet<usize>,
    is_incomplete: bool,
}

impl Findings {
    /// Adds a test, and gives its index unless the report is full.
    pub fn test(&mut self, mut test: Test) -> Option<usize> {
        if self.report.tests.len() == MAX_TESTS {
            self.incomplete(format!("only the first {MAX_TESTS} tests were read; split the report to see the rest"));
            return None;
        }
        test.name = text::clip(text::clean(&test.name), MAX_NAME_BYTES);
        self.fit(&mut test.message, MAX_MESSAGE_BYTES);
        self.fit(&mut test.stack, MAX_MESSAGE_BYTES);
        self.fit_attrs(&mut test.attrs);
        self.report.tests.push(test);
        Some(self.report.tests.len() - 1)
    }

    /// Says what a test printed, unless it passed or has its output already.
    pub fn output(&mut self, index: usize, printed: &str) {
        let test = &self.report.tests[index];
        if !(has_failed(test) || test.outcome == outcome::FLAKY) || test.attrs.has(key::OUTPUT) {
            return;
        }
        let mut printed = text::dedent(&text::clean(printed));
        if !printed.is_empty() && printed != test.message {
            self.fit(&mut printed, MAX_MESSAGE_BYTES);
            self.report.tests[index].attrs.add(key::OUTPUT, printed);
        }
    }

    /// Makes one test of `last` and the failed attempts before it. It is flaky if `last` passed.
    pub fn merge_attempts(&mut self, earlier: &[usize], last: usize) {
        let Some(&failed) = earlier.last() else { return };
        self.superseded.extend(earlier);
        let tests = &mut self.report.tests;
        if matches!(tests[last].outcome.as_str(), outcome::PASSED | outcome::FLAKY) {
            tests[last] = Test { outcome: outcome::FLAKY.to_owned(), ..tests[failed].clone() };
        }
    }

    /// Adds a failure to a test that was added before, and fails it if it had passed.
    pub fn fail_afterwards(&mut self, index: usize, mut failure: Failure) {
        self.fit(&mut failure.message, MAX_MESSAGE_BYTES);
        let test = &mut self.report.tests[index];
        if !has_failed(test) {
            outcome::FAILED.clone_into(&mut test.outcome);
            test.attrs.add(key::PHASE, phase::TEARDOWN);
        }
        failure.add_to(test);
        for part in [&mut test.message, &mut test.stack] {
            *part = text::clip(std::mem::take(part), MAX_MESSAGE_BYTES);
        }
    }

    pub fn event(&mut self, mut event: Event) {
        if self.report.events.len() >= MAX_EVENTS {
            return self.incomplete(format!("only the first {MAX_EVENTS} events were read"));
        }
        self.fit(&mut event.text, text::MAX_TEXT_BYTES);
        self.fit_attrs(&mut event.attrs);
        self.report.events.push(event);
    }

    /// Adds what failed outside any test. `file` may be empty.
    pub fn problem(&mut self, problem_type: &str, description: &str, file: &str) {
        let event = Event::problem(problem_type, text::dedent(&text::clean(description)));
        self.event(if file.is_empty() { event } else { event.attr(key::FILE, file) });
    }

    /// Says that part of the report is missing or unreadable, so that it may hide a failure.
    pub fn incomplete(&mut self, reason: impl Into<String>) {
        let reason = text::clip(reason.into(), MAX_NAME_BYTES);
        if !std::mem::replace(&mut self.is_incomplete, true) {
            self.report.events.push(Event::problem(problem::INCOMPLETE_REPORT, &reason));
        }
        self.warn(reason);
    }

    /// Checks the number of tests that a report declares against the number that it lists.
    pub fn expect_tests(&mut self, declared: usize, listed: usize) {
        if declared > listed && !self.is_incomplete {
            self.incomplete(format!("the report counts {declared} tests but lists {listed}"));
        }
    }

    /// Checks the number of failures that a report declares against the number that it lists, attempts included.
    pub fn expect_failures(&mut self, declared: usize, listed: usize) {
        if declared > listed {
            let plural = if declared == 1 { "" } else { "s" };
            self.expect_failure(&format!("the report counts {declared} failure{plural} or error{plural}"));
        }
    }

    /// The report says that its run failed. If nothing else shows that, this does.
    pub fn expect_failure(&mut self, claim: &str) {
        if !self.has_failure() {
            let part = if self.is_incomplete { "the part that could be read" } else { "it" };
            self.problem(
                problem::GLOBAL_ERROR,
                &format!("{claim}, but {part} shows no test that failed in the end"),
                "",
            );
        }
    }

    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }

    pub fn has_failure(&self) -> bool {
        let is_failure = |event: &Event| {
            event.kind == kind::PROBLEM
                && !matches!(event.attrs.value(key::TYPE), Some(problem::NO_TESTS | problem::INCOMPLETE_REPORT))
        };
        let mut tests = self.report.tests.iter().enumerate();
        self.report.events.iter().any(is_failure)
            || tests.any(|(index, test)| has_failed(test) && !self.superseded.contains(&index))
    }

    /// How many of the tests from `first` on had a failed attempt.
    pub fn failures_since(&self, first: usize) -> usize {
        self.report.tests[first..].iter().filter(|test| has_failed(test) || test.outcome == outcome::FLAKY).count()
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = text::clip(warning.into(), MAX_NAME_BYTES);
        if self.report.warnings.len() < MAX_WARNINGS && !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    /// As they were added, each attempt by itself.
    pub fn tests(&self) -> &[Test] {
        &self.report.tests
    }

    /// The report of a test runner. If it is empty and nothing says why, that is a problem of its own.
    pub fn of_runner(mut self, runner: &str) -> Report {
        if self.report.tests.is_empty() && !self.report.events.iter().any(|event| event.kind == kind::PROBLEM) {
            self.problem(problem::NO_TESTS, "the report holds no test", "");
        }
        let mut indices = 0..;
        self.report.tests.retain(|_| indices.next().is_some_and(|index| !self.superseded.contains(&index)));
        self.report.attrs.add(key::RUNNER, runner);
        self.report
    }

    /// The report of a recording or of one file of many, which need not hold a test.
    pub fn of_recording(self) -> Report {
        self.report
    }

    fn fit_attrs(&mut self, attrs: &mut Attrs) {
        // The host could not find a shortened secret in order to mask it.
        for (_, value) in attrs.iter_mut().filter(|(key, _)| key != key::SECRET) {
            self.fit(value, MAX_MESSAGE_BYTES);
        }
    }

    fn fit(&mut self, text: &mut String, limit: usize) {
        let is_full = self.text_bytes > MAX_REPORT_TEXT_BYTES;
        if is_full && text.len() > SHORT_TEXT_BYTES {
            self.warn(format!("texts after the first {} MiB were shortened", MAX_REPORT_TEXT_BYTES >> 20));
        }
        *text = text::clip(std::mem::take(text), if is_full { SHORT_TEXT_BYTES } else { limit });
        self.text_bytes += text.len();
    }
}

pub fn has_failed(test: &Test) -> bool {
    matches!(test.outcome.as_str(), outcome::FAILED | outcome::ERRORED | outcome::TIMED_OUT | outcome::INTERRUPTED)
}

/// A test's name from its titles, outermost first.
pub fn title_path<'a>(titles: impl IntoIterator<Item = &'a str>) -> String {
    titles.into_iter().map(str::trim).filter(|title| !title.is_empty()).collect::<Vec<_>>().join(" › ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_long_failures_is_counted_in_full_and_shortened() {
        let mut findings = Findings::default();
        let failed = Test { message: "x".repeat(2 * MAX_MESSAGE_BYTES), ..Test::new("t", "failed") };
        for _ in 0..2000 {
            findings.test(failed.clone());
        }
        let report = findings.of_runner("any");
        assert_eq!(report.tests.len(), 2000);
        assert!((SHORT_TEXT_BYTES + 1..=MAX_MESSAGE_BYTES).contains(&report.tests[0].message.len()));
        assert!(report.tests[1999].message.len() <= SHORT_TEXT_BYTES);
        assert_eq!(report.warnings, ["texts after the first 24 MiB were shortened"]);
    }
}
