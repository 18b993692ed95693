//! The output of cargo-nextest.

use crate::panic;
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Test, key};
use runner::output;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Nextest {
    pub seen: bool,
    /// From `Starting 12 tests across 2 binaries`.
    pub planned: Option<usize>,
    running: bool,
    /// Each with what its last failed try printed.
    tests: Vec<(Test, String)>,
    by_name: BTreeMap<String, usize>,
    current: Option<usize>,
    /// How far the lines under the current stream's header are indented.
    indent: Option<usize>,
}

impl Nextest {
    /// Whether the line was nextest's.
    pub fn read(&mut self, line: &str) -> bool {
        let text = line.trim();
        if text.starts_with("Nextest run ID") {
            (self.seen, self.running) = (true, true);
        } else if !self.running {
            return false;
        } else if line.starts_with("error: ") || text.starts_with("Finished ") || text.starts_with("Doc-tests ") {
            self.running = false;
        } else if let Some(rest) = text.strip_prefix("Starting ").filter(|_| self.tests.is_empty()) {
            self.planned = rest.split(' ').next().and_then(|count| count.parse().ok());
        } else if let Some((status, seconds, name)) = status_line(text) {
            self.add(status, seconds, name);
        } else if text.contains("──") || text.starts_with("--- STD") {
            let is_stream = ["stdout", "stderr", "output"].iter().any(|stream| text.to_lowercase().contains(stream));
            self.indent = is_stream.then_some(if line.starts_with(' ') { 4 } else { 0 });
        } else if let Some((index, indent)) = self.current.zip(self.indent)
            && let Some(line) =
                line.strip_prefix(&"    "[..indent]).filter(|line| !is_harness(line, &self.tests[index].0))
        {
            output::gather(&mut self.tests[index].1, line);
        }
        true
    }

    fn add(&mut self, status: &str, seconds: f64, full_name: &str) {
        (self.current, self.indent) = (None, None);
        let outcome = match status {
            "PASS" | "LEAK" | "FLAKY" => outcome::PASSED,
            "SKIP" => outcome::SKIPPED,
            "TIMEOUT" | "TMT" => outcome::TIMED_OUT,
            "SIGINT" | "SIGTERM" => outcome::INTERRUPTED,
            "FAIL" | "ABORT" | "XFAIL" | "LEAK-FAIL" | "ABRT" | "SEGV" => outcome::FAILED,
            _ if status.starts_with("SIG") => outcome::FAILED,
            _ => return,
        };
        let Some((binary, name)) = full_name.split_once(' ') else { return };
        let index = *self.by_name.entry(full_name.to_owned()).or_insert(self.tests.len());
        if index == self.tests.len() {
            self.tests.push((Test::new(name, outcome), String::new()));
            self.tests[index].0.attrs.add(key::PROJECT, binary);
        }
        let (test, printed) = &mut self.tests[index];
        test.outcome =
            if outcome == outcome::PASSED && test.outcome != outcome::PASSED { outcome::FLAKY } else { outcome }
                .to_owned();
        test.duration_ms = (seconds * 1e3) as u64;
        if outcome != outcome::PASSED && outcome != outcome::SKIPPED {
            test.message = format!("nextest: {status}");
            self.current = Some(index).filter(|_| printed.is_empty());
        }
    }

    pub fn finish(self) -> Vec<Test> {
        let finish = |(mut test, printed): (Test, String)| {
            if !printed.trim().is_empty() {
                let status = std::mem::take(&mut test.message);
                panic::describe(&mut test, &printed);
                if !status.ends_with("FAIL") {
                    test.message = format!("{status}\n{}", test.message);
                }
            }
            test.name = test.name.replace("::", " › ");
            test
        };
        self.tests.into_iter().map(finish).collect()
    }
}

/// `TRY 2 FAIL [   0.004s] (3/5) shop::api tests::total`
fn status_line(text: &str) -> Option<(&str, f64, &str)> {
    let (status, rest) = text.split_once(" [")?;
    let (time, name) = rest.split_once("] ")?;
    let seconds =
        if time.trim().is_empty() { 0.0 } else { time.trim_matches([' ', '>']).strip_suffix('s')?.parse().ok()? };
    let name = name.strip_prefix('(').and_then(|rest| rest.split_once(") ")).map_or(name, |(_, name)| name);
    Some((status.split(' ').find(|word| *word != "TRY" && word.starts_with(char::is_uppercase))?, seconds, name))
}

/// What libtest prints around the one test that nextest has it run.
fn is_harness(line: &str, test: &Test) -> bool {
    ["running 1 test", "failures:", &test.name].contains(&line.trim())
        || line.starts_with("test result: ")
        || line.strip_prefix("test ").is_some_and(|rest| rest.starts_with(&test.name))
}
