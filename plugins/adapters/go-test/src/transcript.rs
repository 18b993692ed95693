//! Follows the lines of `go test`. With `-json` the same lines come wrapped, and packages interleave.

use crate::failure::{Panic, describe_log};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Event, Report, Test, Timestamp, key};
use journal::text::relative;
use runner::output;
use serde_json::Value;
use std::collections::BTreeMap;

#[derive(Default)]
struct Package {
    /// Each with what it logged.
    tests: Vec<(Test, String)>,
    by_name: BTreeMap<String, usize>,
    current: Option<usize>,
    last_failed: Option<usize>,
    /// What belongs to no test.
    printed: String,
    panic: Option<String>,
}

#[derive(Default)]
pub struct Transcript {
    module: String,
    cwd: String,
    /// By import path with `-json`. Otherwise a package is named only by its last line.
    open: BTreeMap<String, Package>,
    /// The compiler's errors, by package.
    build_errors: Vec<String>,
    in_build_errors: bool,
    build_failed: bool,
    /// Only then are the tests that pass named.
    is_verbose: bool,
    packages: usize,
    packages_with_tests: usize,
    report: Report,
}

impl Transcript {
    pub fn new(module: String, cwd: &str) -> Transcript {
        Transcript { module, cwd: cwd.to_owned(), ..Transcript::default() }
    }

    pub fn read(&mut self, line: &str) {
        let event = line.starts_with("{\"").then(|| serde_json::from_str::<Value>(line).ok()).flatten();
        let Some(event) = event.filter(|event| event["Action"].is_string()) else { return self.read_text("", line, 0) };
        let text = |key| event[key].as_str().unwrap_or_default();
        if let (Some(package), false) = (self.open.get_mut(text("Package")), text("Test").is_empty()) {
            package.current = package.by_name.get(text("Test")).copied();
        }
        for line in text("Output").lines() {
            self.read_text(text("Package"), line, reporting::time::parse(text("Time")));
        }
    }

    fn read_text(&mut self, key: &str, line: &str, time: Timestamp) {
        let line = &relative(line, &self.cwd);
        self.is_verbose |= line.starts_with("=== RUN ");
        let verdict = ["ok  \t", "FAIL\t", "?   \t"].iter().find_map(|verdict| line.strip_prefix(verdict));
        if let Some(rest) = verdict {
            self.in_build_errors = false;
            self.packages += 1;
            let unbuilt = rest.ends_with(" failed]");
            self.build_failed |= unbuilt;
            let package = self.open.remove(key).unwrap_or_default();
            // If the command names no package, the verdict lacks that note, and only the warning tells.
            let was_warned = package.tests.is_empty() && package.printed.contains("testing: warning: no tests to run");
            self.packages_with_tests += usize::from(!rest.contains("[no test") && !was_warned);
            self.close(package, rest.split(['\t', ' ']).next().unwrap_or(rest), line.starts_with('F') && !unbuilt);
        } else if line.starts_with("# ") && self.open.get(key).is_none_or(|package| package.tests.is_empty()) {
            self.in_build_errors = true;
            self.build_errors.push(String::new());
        } else if self.in_build_errors
            && key.is_empty()
            && (line.contains(".go:") || line.starts_with(['\t', 'p']))
            && !line.starts_with("panic: ")
        {
            self.build_errors.last_mut().into_iter().for_each(|errors| output::gather(errors, line));
        } else {
            self.in_build_errors &= !key.is_empty();
            self.open.entry(key.to_owned()).or_default().read(line, time);
        }
    }

    fn close(&mut self, mut package: Package, path: &str, failed: bool) {
        if let Some(panic) = package.panic.take().map(|text| Panic::read(&text)).filter(|_| failed) {
            self.blame(&mut package, &panic);
        } else if failed && !package.tests.iter().any(|(test, _)| test.outcome == outcome::FAILED) {
            let text = format!("{path} failed outside its tests\n{}", output::last_lines(&package.printed));
            self.report.events.push(Event::problem(problem::CRASH, text.trim_end()));
        }
        let folder = path.strip_prefix(self.module.as_str()).filter(|_| !self.module.is_empty()).unwrap_or("");
        let parents: Vec<_> = package
            .tests
            .iter()
            .filter(|(test, _)| went_wrong(test))
            .filter_map(|(test, _)| Some(test.name.rsplit_once('/')?.0.to_owned()))
            .collect();
        for (mut test, log) in package.tests {
            if went_wrong(&test) {
                // A test fails with its subtests, which tell why.
                if log.trim().is_empty() && parents.contains(&test.name) {
                    continue;
                }
                if test.message.is_empty() {
                    describe_log(&mut test, &log, folder.trim_start_matches('/'));
                } else if !log.is_empty() {
                    test.attrs.add(key::OUTPUT, log.trim_end());
                }
            }
            test.name = test.name.replace('/', " › ");
            test.attrs.extend((!path.is_empty()).then(|| (key::PROJECT.to_owned(), path.to_owned())));
            self.report.tests.push(test);
        }
    }

    /// A panic that the testing package recovered follows its test's failure at once; any other is a crash.
    fn blame(&mut self, package: &mut Package, panic: &Panic) {
        let mut blamed: Vec<_> = panic.timed_out().map(|name| (package.test(name), outcome::TIMED_OUT)).collect();
        blamed.extend(package.last_failed.filter(|_| blamed.is_empty()).map(|index| (index, outcome::FAILED)));
        if blamed.is_empty() {
            self.report
                .events
                .push(Event::problem(problem::CRASH, format!("{}\n{}", panic.message, panic.stack).trim_end()));
        }
        for (index, outcome) in blamed {
            let test = &mut package.tests[index].0;
            (test.outcome, test.location) = (outcome.to_owned(), panic.location.clone());
            (test.message, test.stack) = (panic.message.clone(), panic.stack.clone());
        }
    }

    pub fn finish(mut self, exited: bool) -> Report {
        for (path, package) in std::mem::take(&mut self.open) {
            self.close(package, &path, false);
        }
        if self.build_failed {
            let errors = self.build_errors.iter().filter(|errors| !errors.is_empty());
            self.report.events.extend(errors.map(|errors| Event::problem(problem::LOAD_ERROR, errors.trim_end())));
        }
        if exited && self.packages > 0 && self.packages_with_tests == 0 {
            self.report.events.push(Event::problem(problem::NO_TESTS, "go test ran no tests"));
        }
        if self.packages > 0 || !self.report.tests.is_empty() {
            self.report.attrs.add(key::RUNNER, "go-test");
            if !self.is_verbose && self.packages_with_tests > 0 {
                self.report.attrs.add(key::UNNAMED_PASSES, "");
            }
        }
        self.report
    }
}

impl Package {
    fn read(&mut self, line: &str, time: Timestamp) {
        if let Some(panic) = &mut self.panic {
            return output::gather(panic, line);
        }
        let result = line.trim_start().strip_prefix("--- ").and_then(|rest| rest.split_once(": "));
        let started = ["=== RUN   ", "=== CONT  ", "=== NAME  "].iter().find_map(|mark| line.strip_prefix(mark));
        if let Some(name) = started.filter(|name| !name.is_empty()) {
            let index = self.test(name);
            (self.current, self.last_failed) = (Some(index), None);
            if !line.starts_with("=== NAME") {
                self.tests[index].0.started = time;
            }
        } else if let Some((status @ ("PASS" | "FAIL" | "SKIP"), rest)) = result
            && let Some((name, seconds)) = rest.strip_suffix("s)").and_then(|rest| rest.rsplit_once(" ("))
        {
            self.end(name, status, seconds.parse().unwrap_or(0.0), time);
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.last_failed = self.last_failed.filter(|_| line.contains(" [recovered"));
            self.panic = Some(format!("{line}\n"));
        } else if line == "PASS" || line == "FAIL" {
            self.current = None;
        } else if !line.starts_with("=== ") {
            output::gather(self.current.map_or(&mut self.printed, |index| &mut self.tests[index].1), line);
        }
    }

    fn end(&mut self, name: &str, status: &str, seconds: f64, time: Timestamp) {
        let index = self.test(name);
        let test = &mut self.tests[index].0;
        // With `-count`, one failure fails the test.
        if test.outcome != outcome::FAILED {
            test.outcome = match status {
                "PASS" => outcome::PASSED,
                "FAIL" => outcome::FAILED,
                _ => outcome::SKIPPED,
            }
            .to_owned();
        }
        let measured = if test.started > 0 { time.saturating_sub(test.started).div_ceil(1_000_000) } else { 0 };
        test.duration_ms = measured.max((seconds * 1e3) as u64);
        self.current = Some(index);
        self.last_failed = Some(index).filter(|_| status == "FAIL");
    }

    fn test(&mut self, name: &str) -> usize {
        let index = *self.by_name.entry(name.to_owned()).or_insert(self.tests.len());
        if index == self.tests.len() {
            self.tests.push((Test::new(name, outcome::INTERRUPTED), String::new()));
        }
        index
    }
}

fn went_wrong(test: &Test) -> bool {
    test.outcome != outcome::PASSED && test.outcome != outcome::SKIPPED
}
