//! Robot Framework's `output.xml`, in the schemas of versions 3 to 7.
//!
//! A test holds its keywords, nested; each ends with a `status`.

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::value::{outcome, phase, problem};
use glassbox_sdk::{AttrsExt, Location, Test, Timestamp, key};
use reporting::failure::Failure;
use reporting::{Findings, has_failed, text, time, title_path};

#[derive(Default)]
pub struct Reader {
    /// The index of the first test of each open suite, outermost first.
    first_tests: Vec<usize>,
    /// What the current test has logged.
    log: String,
    has_totals: bool,
}

impl Reader {
    pub fn visit(
        &mut self,
        ancestors: &[Element],
        element: &Element,
        findings: &mut Findings,
        header: &mut Header,
    ) -> bool {
        let parent = ancestors.last().map_or("", |parent| parent.name.as_str());
        let depth = ancestors.iter().filter(|outer| outer.name == "suite").count();
        match (parent, element.name.as_str()) {
            ("suite", "test") => {
                self.first_tests.resize(depth, findings.tests().len());
                self.test(ancestors, element, findings, header);
            }
            ("suite", "kw") => {
                self.log.clear();
                self.first_tests.resize(depth, findings.tests().len());
                if is_failed(element) && element.attr("type").eq_ignore_ascii_case("teardown") {
                    self.fail_suite(element, findings);
                }
            }
            (_, "suite") => self.first_tests.truncate(depth),
            // Version 3 gives the critical tests first, which alone decide.
            ("total", "stat") if !std::mem::replace(&mut self.has_totals, true) => {
                header.declare(element.count(&["pass", "fail"]), element.count(&["fail"]));
            }
            // An import that failed does not fail the run, but it may be why a test did.
            ("errors", "msg") if element.attr("level") == "ERROR" => {
                let error = element.text.split("\nPYTHONPATH:").next().unwrap_or_default();
                if findings.has_failure() && error.starts_with("Error in file") {
                    findings.problem(problem::LOAD_ERROR, error, "");
                } else {
                    findings.warn(error.lines().next().unwrap_or_default());
                }
            }
            (_, "msg")
                if ["INFO", "WARN", "ERROR"].contains(&element.attr("level")) && element.attr("html").is_empty() =>
            {
                text::append_line(&mut self.log, &element.text);
            }
            (_, "status" | "arg" | "arguments") => return true,
            _ => return is_failed(element),
        }
        false
    }

    fn test(&mut self, ancestors: &[Element], element: &Element, findings: &mut Findings, header: &mut Header) {
        let log = std::mem::take(&mut self.log);
        let Some(status) = element.child("status") else { return };
        let (message, earlier_message) = messages(&status.text);
        let outcome = match status.attr("status") {
            "FAIL" if status.attr("critical") == "no" => outcome::SKIPPED,
            "FAIL" if message.starts_with("Test timeout ") => outcome::TIMED_OUT,
            "FAIL" => outcome::FAILED,
            "PASS" if earlier_message.is_some() => outcome::FLAKY,
            "PASS" => outcome::PASSED,
            _ => outcome::SKIPPED,
        };
        if status.attr("critical") == "no" {
            header.excuse(status.attr("status") == "FAIL");
        }
        // The suites around the innermost are folders.
        let suite = ancestors.last().unwrap_or(element);
        let mut test = Test::new(title_path([suite.attr("name"), element.attr("name")]), outcome);
        (test.started, test.duration_ms) = timing(status);
        let file = suite.attr("source");
        if !file.is_empty() {
            test.attrs.add(key::FILE, file);
            test.location = Some(Location { file: file.to_owned(), line: element.count(&["line"]) as u32, column: 0 });
        }
        if has_failed(&test) {
            let phase = [phase::SETUP, phase::TEARDOWN].into_iter().find(|phase| {
                let first_line = message.lines().next().unwrap_or_default().to_lowercase();
                first_line.ends_with(&format!("{phase} failed:"))
            });
            phase.into_iter().for_each(|phase| test.attrs.add(key::PHASE, phase));
            (test.message, test.stack) = (text::clean(&message), keywords(element));
        } else if outcome == outcome::FLAKY {
            test.message = text::clean(&earlier_message.unwrap_or_default());
        }
        if let Some(index) = findings.test(test) {
            findings.output(index, &log);
        }
    }

    /// Robot fails every test of a suite whose teardown failed, but has written them as passed by then.
    fn fail_suite(&self, teardown: &Element, findings: &mut Findings) {
        let message = format!("Parent suite teardown failed:\n{}", text::clean(teardown.text_at(&["status"])));
        let first = self.first_tests.last().copied().unwrap_or(0);
        for index in first..findings.tests().len() {
            let test = &findings.tests()[index];
            if test.outcome != outcome::SKIPPED && !test.message.contains("suite teardown failed") {
                findings.fail_afterwards(index, Failure { message: message.clone(), ..Failure::default() });
            }
        }
    }
}

fn is_failed(element: &Element) -> bool {
    element.child("status").is_some_and(|status| status.attr("status") == "FAIL")
}

/// The keywords that led to the first failure, innermost first.
fn keywords(test: &Element) -> String {
    let path = std::iter::successors(Some(test), |outer| outer.children.iter().find(|inner| is_failed(inner)));
    let calls = path.filter(|element| element.name == "kw").map(|keyword| {
        let arguments =
            keyword.child("arguments").unwrap_or(keyword).children.iter().filter(|child| child.name == "arg");
        arguments.fold(format!("    in {}", keyword.attr("name")), |call, argument| call + "  " + &argument.text)
    });
    let mut calls: Vec<String> = calls.collect();
    calls.reverse();
    calls.join("\n")
}

/// A test's message, and that of an earlier attempt that failed, as `rebot --merge` and the RetryFailed listener keep it.
fn messages(status: &str) -> (String, Option<String>) {
    let Some(html) = status.strip_prefix("*HTML*") else {
        return (status.to_owned(), status.contains("[RETRY] PASS on ").then(|| status.to_owned()));
    };
    let mut parts = html.split('<');
    let first = parts.next().unwrap_or_default().to_owned();
    let plain = parts.fold(first, |plain, part| plain + part.split_once('>').map_or(part, |(_, after)| after));
    let plain = plain.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let mut attempts = plain.split("Old status: ");
    let told =
        |attempt: &str, mark: &str| attempt.split_once(mark).map_or(attempt, |(_, after)| after).trim().to_owned();
    let message = told(attempts.next().unwrap_or_default(), "New message: ");
    (message, attempts.find(|attempt| attempt.starts_with("FAIL")).map(|attempt| told(attempt, "Old message: ")))
}

fn timing(status: &Element) -> (Timestamp, u64) {
    if status.has("elapsed") {
        return (time::parse(status.attr("start")), time::duration_ms(status.attr("elapsed")));
    }
    // Before version 7: `20250301 10:00:00.250`.
    let old = |text: &str| Some(time::parse(&format!("{}-{}-{}", text.get(..4)?, text.get(4..6)?, text.get(6..)?)));
    let [start, end] = ["starttime", "endtime"].map(|key| old(status.attr(key)).unwrap_or(0));
    (start, if start == 0 { 0 } else { end.saturating_sub(start) / time::NANOS_PER_MS })
}
