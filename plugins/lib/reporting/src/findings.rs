//! Gathers a report within the limits on its size.

use crate::text;
use glassbox_sdk::{Attrs, AttrsExt, Event, Report, Test};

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
}

impl Findings {
    /// Adds a test, and gives its index unless the report is full.
    pub fn test(&mut self, mut test: Test) -> Option<usize> {
        if self.report.tests.len() == MAX_TESTS {
            self.warn(format!("only the first {MAX_TESTS} tests were read; split the report to see the rest"));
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
        if !(has_failed(test) || test.outcome == "flaky") || test.attrs.has("output") {
            return;
        }
        let mut printed = text::dedent(&text::clean(printed));
        if !printed.is_empty() && printed != test.message {
            self.fit(&mut printed, MAX_MESSAGE_BYTES);
            self.report.tests[index].attrs.add("output", printed);
        }
    }

    pub fn event(&mut self, mut event: Event) {
        if self.report.events.len() == MAX_EVENTS {
            return self.warn(format!("only the first {MAX_EVENTS} events were read"));
        }
        self.fit(&mut event.text, text::MAX_TEXT_BYTES);
        self.fit_attrs(&mut event.attrs);
        self.report.events.push(event);
    }

    /// Adds what failed outside any test. `file` may be empty.
    pub fn problem(&mut self, problem_type: &str, description: &str, file: &str) {
        let event = Event::problem(problem_type, text::dedent(&text::clean(description)));
        self.event(if file.is_empty() { event } else { event.attr("file", file) });
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = text::clip(warning.into(), MAX_NAME_BYTES);
        if self.report.warnings.len() < MAX_WARNINGS && !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    pub fn tests(&self) -> &[Test] {
        &self.report.tests
    }

    /// The report of a test runner. If it is empty and nothing says why, that is a problem of its own.
    pub fn of_runner(mut self, runner: &str) -> Report {
        if self.report.tests.is_empty() && !self.report.events.iter().any(|event| event.kind == "problem") {
            let is_whole = self.report.warnings.is_empty();
            let text = if is_whole { "the report holds no test" } else { "no test could be read from the report" };
            self.problem("no-tests", text, "");
        }
        self.report.attrs.add("runner", runner);
        self.report
    }

    /// The report of a recording, which need not hold a test.
    pub fn of_recording(self) -> Report {
        self.report
    }

    fn fit_attrs(&mut self, attrs: &mut Attrs) {
        // The host could not find a shortened secret in order to mask it.
        for (_, value) in attrs.iter_mut().filter(|(key, _)| key != "secret") {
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
    matches!(test.outcome.as_str(), "failed" | "errored" | "timed-out" | "interrupted")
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
