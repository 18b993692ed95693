//! JUnit XML, which has no standard: this is the union of what its writers do.

mod retries;

use crate::header::Header;
use crate::xml::Element;
use glassbox_sdk::value::{outcome, phase, problem};
use glassbox_sdk::{AttrsExt, Location, Test, Timestamp, key, stack};
use reporting::failure::Failure;
use reporting::{Findings, Namesakes, has_failed, text, time, title_path};

/// Surefire and nextest keep the failures of earlier attempts under these names.
const EARLIER_FAILURES: [&str; 4] = ["flakyFailure", "flakyError", "rerunFailure", "rerunError"];

#[derive(Default)]
pub struct Reader {
    /// When the last case of the current suite ended. Most writers give only the suite's start.
    clock: Timestamp,
    /// The first failed test of the current suite, which gets the output that is kept per suite.
    first_failed: Option<usize>,
    /// The cases of each open suite, by its depth.
    namesakes: Vec<Namesakes>,
    /// The failures that the outermost suites under the current root declare.
    declared_failures: usize,
}

impl Reader {
    pub fn visit(
        &mut self,
        ancestors: &[Element],
        element: &Element,
        findings: &mut Findings,
        header: &mut Header,
    ) -> bool {
        let parent = ancestors.last();
        self.note_totals(ancestors, element, findings, header);
        match element.name.as_str() {
            "testcase" => self.case(ancestors, element, findings, header),
            _ if ancestors.iter().any(|outer| outer.name == "testcase") => return true,
            "failure" | "error" if parent.is_some_and(|suite| suite.name.starts_with("testsuite")) => {
                let description = failure(element, "").text();
                let suite = parent.map_or("", |suite| suite.attr("name"));
                findings.problem(
                    problem::GLOBAL_ERROR,
                    format!("{suite}: {description}").trim_start_matches(": "),
                    file(ancestors, element),
                );
            }
            "system-out" | "system-err" => return true,
            "testsuite" => {
                if let Some(index) = self.first_failed {
                    findings.output(index, &output(element));
                }
                if let Some(namesakes) = self.namesakes.get_mut(ancestors.len()) {
                    retries::merge(std::mem::take(namesakes), ancestors, element, findings);
                }
                (self.clock, self.first_failed) = (0, None);
            }
            _ => {}
        }
        false
    }

    fn note_totals(&mut self, ancestors: &[Element], element: &Element, findings: &Findings, header: &mut Header) {
        let failures = || element.count(&["failures", "errors"]);
        if element.name == "testsuite" && !ancestors.iter().any(|outer| outer.name == "testsuite") {
            self.declared_failures = self.declared_failures.saturating_add(failures());
        }
        if ancestors.is_empty() {
            // `tests` proves little: Catch2 counts assertions there, and pytest subtests.
            let tests = element.count(&["tests"]).saturating_sub(element.count(&["skipped", "disabled"]));
            let tests = if findings.tests().is_empty() { tests } else { 0 };
            header.declare(tests, std::mem::take(&mut self.declared_failures).max(failures()));
        }
    }

    fn case(&mut self, ancestors: &[Element], case: &Element, findings: &mut Findings, header: &mut Header) {
        let outcome = outcome(case);
        if case.is_cut && outcome == outcome::PASSED {
            return;
        }
        let mut test = Test::new(name(ancestors, case), outcome);
        test.duration_ms = time::duration_ms(case.attr("time"));
        let suite_start = || ancestors.last().map_or(0, |suite| time::parse(suite.attr("timestamp")));
        test.started = [time::parse(case.attr("timestamp")), self.clock]
            .into_iter()
            .find(|&time| time > 0)
            .unwrap_or_else(suite_start);
        self.clock = time::after(test.started, test.duration_ms);
        let file = file(ancestors, case);
        if !file.is_empty() {
            test.attrs.add(key::FILE, file);
        }
        let named = |names: &[&str]| {
            case.children.iter().filter(|child| names.contains(&child.name.as_str())).collect::<Vec<_>>()
        };
        let failures = match outcome {
            outcome::FLAKY => named(&EARLIER_FAILURES).pop().into_iter().collect(),
            outcome::SKIPPED => Vec::new(),
            _ if has_not_started(case) => named(&["skipped"]),
            _ => named(&["failure", "error"]),
        };
        for element in &failures {
            failure(element, case.attr("classname")).add_to(&mut test);
        }
        if let Some(phase) = failures.first().and_then(|element| phase(element.attr("message"))) {
            test.attrs.add(key::PHASE, phase);
        }
        let printed = output(failures.first().filter(|_| outcome == outcome::FLAKY).unwrap_or(&case));
        // CTest, for one, says no more than "Failed", and leaves the rest to the output.
        if !failures.is_empty() && test.stack.is_empty() && !test.message.contains(' ') {
            Failure::parse(&printed).add_to(&mut test);
        }
        test.location = test.location.or_else(|| place(case, file));
        // Headers count the failure of a to-do test, and some count each failed attempt.
        let uncounted = named(&EARLIER_FAILURES).len() + named(&["failure", "error"]).len();
        (usize::from(has_failed(&test) || outcome == outcome::FLAKY)..uncounted).for_each(|_| header.excuse(true));
        let key = retries::key(ancestors, case, &test);
        let is_told = test.message.ends_with(&text::dedent(&printed));
        let Some(index) = findings.test(test) else { return };
        if let Some((key, depth)) = key.zip(ancestors.len().checked_sub(1)) {
            self.namesakes.resize_with(self.namesakes.len().max(depth + 1), Namesakes::default);
            self.namesakes[depth].add(key, index);
        }
        if !is_told {
            findings.output(index, &printed);
        }
        if !failures.is_empty() {
            self.first_failed.get_or_insert(index);
        }
    }
}

fn outcome(case: &Element) -> &'static str {
    let has = |name: &str| case.child(name).is_some();
    let says = |words: &[&str]| {
        ["status", "result"].iter().any(|key| words.contains(&case.attr(key).to_ascii_lowercase().as_str()))
    };
    match () {
        () if case.child("skipped").is_some_and(|skipped| skipped.attr("type") == "todo") => outcome::SKIPPED,
        () if has("failure") => outcome::FAILED,
        () if has("error") || has_not_started(case) => outcome::ERRORED,
        () if has("skipped") => outcome::SKIPPED,
        () if says(&["fail", "failed", "failure"]) => outcome::FAILED,
        () if says(&["error", "errored", "broken", "crashed"]) => outcome::ERRORED,
        () if says(&["timeout", "timedout"]) => outcome::TIMED_OUT,
        () if says(&["interrupted", "cancelled"]) => outcome::INTERRUPTED,
        () if says(&["skip", "skipped", "disabled", "ignored", "notrun", "pending", "suppressed", "untested"]) => {
            outcome::SKIPPED
        }
        () if case.attr("ignored") == "true" => outcome::SKIPPED,
        () if EARLIER_FAILURES.iter().any(|name| has(name)) => outcome::FLAKY,
        () => outcome::PASSED,
    }
}

/// CTest lists a test that it could not start as skipped, and fails the run.
fn has_not_started(case: &Element) -> bool {
    const REASONS: [&str; 3] = ["Unable to find executable", "Required Files Missing", "Fixture dependency failed"];
    case.child("skipped").is_some_and(|skipped| REASONS.contains(&skipped.attr("message")))
}

/// Writers for JavaScript put a file where Java's put a class.
fn is_file(name: &str) -> bool {
    let is_script =
        [".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts"].iter().any(|extension| name.ends_with(extension));
    !name.contains(' ') && (is_script || (name.contains(['/', '\\']) && stack::has_source_extension(name)))
}

fn name(ancestors: &[Element], case: &Element) -> String {
    let (class, name) = (case.attr("classname").trim(), case.attr("name").trim());
    let suites = ancestors.iter().filter(|outer| outer.name == "testsuite").map(|suite| suite.attr("name"));
    // Node's class is always "test", and its suites are the groups.
    let groups: Vec<&str> = if class.is_empty() || class == "test" { suites.collect() } else { vec![class] };
    let is_in_name =
        |group: &str| name.strip_prefix(group).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric));
    let groups = groups.into_iter().filter(|group| name.is_empty() || !(is_file(group) || is_in_name(group)));
    title_path(groups.chain([name]))
}

fn file<'a>(ancestors: &'a [Element], element: &'a Element) -> &'a str {
    let mut outwards = [element].into_iter().chain(ancestors.iter().rev());
    let file = outwards.find_map(|element| {
        let named = ["file", "filepath"].map(|key| element.attr(key)).into_iter().find(|file| !file.is_empty());
        named.or_else(|| ["classname", "name"].map(|key| element.attr(key)).into_iter().find(|name| is_file(name)))
    });
    file.unwrap_or("")
}

fn place(element: &Element, file: &str) -> Option<Location> {
    let line = element.attr("line").parse().ok().filter(|_| !file.is_empty())?;
    Some(Location { file: file.to_owned(), line, column: 0 })
}

fn failure(element: &Element, class: &str) -> Failure {
    let details = element.child("stackTrace").map_or(&element.text, |trace| &trace.text);
    let message = element.attr("message");
    // pytest wraps the error of a fixture: `failed on setup with "…"`.
    let summary = if phase(message).is_some() && !details.trim().is_empty() { "" } else { message };
    let mut failure = Failure::with_summary(summary, details).located_in(class);
    if failure.message.is_empty() {
        element.attr("type").clone_into(&mut failure.message);
    }
    failure.location = place(element, element.attr("file")).or(failure.location);
    failure
}

fn phase(message: &str) -> Option<&'static str> {
    [phase::SETUP, phase::TEARDOWN]
        .into_iter()
        .find(|phase| message.strip_prefix("failed on ").is_some_and(|rest| rest.starts_with(phase)))
}

fn output(element: &Element) -> String {
    let streams = element.children.iter().filter(|child| child.name.starts_with("system-"));
    streams.map(|stream| text::dedent(&stream.text)).collect::<Vec<_>>().join("\n")
}
