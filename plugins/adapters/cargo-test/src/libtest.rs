//! The output of Rust's built-in test harness.

use crate::panic;
use glassbox_sdk::value::outcome;
use glassbox_sdk::{Attrs, AttrsExt, Location, Test, key};
use runner::output;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Libtest {
    /// Each with the number of its program.
    tests: Vec<(usize, Test)>,
    programs: usize,
    /// What tests printed, by program and name. Program 0 holds the panics that `--nocapture` sends to stderr.
    printed: BTreeMap<(usize, String), String>,
    section: Option<(usize, String)>,
    /// A test whose name has been printed, and not yet its result.
    pending: Option<usize>,
    /// As the programs count them when they start, and when they end.
    planned: usize,
    passed: usize,
}

impl Libtest {
    pub fn seen(&self) -> bool {
        self.programs > 0
    }

    pub fn read(&mut self, line: &str) {
        let in_capture = self.section.as_ref().is_some_and(|(program, _)| *program > 0);
        if let Some(name) = line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----")) {
            self.section = Some((self.programs, name.to_owned()));
        } else if line == "failures:"
            || line == "successes:"
            || !in_capture && (line.is_empty() || line.starts_with("error: "))
        {
            self.section = None;
        } else if !in_capture {
            self.read_progress(line);
        }
        if let Some(section) = self.section.clone().filter(|_| !line.starts_with("---- ")) {
            output::gather(self.printed.entry(section).or_default(), line);
        }
    }

    fn read_progress(&mut self, line: &str) {
        let count = line.strip_prefix("running ").and_then(|rest| rest.trim_end_matches('s').strip_suffix(" test"));
        if let Some(count) = count.and_then(|count| count.parse::<u32>().ok()) {
            self.planned += count as usize;
            (self.programs, self.section, self.pending) = (self.programs + 1, None, None);
        } else if let Some((thread, _)) = panic::header(line) {
            self.section = Some((0, thread.to_owned()));
        } else if self.seen() {
            self.read_result(line);
        }
    }

    fn read_result(&mut self, line: &str) {
        if let Some((_, counts)) = line.strip_prefix("test result: ").and_then(|rest| rest.split_once(". ")) {
            self.passed += counts.split(' ').next().and_then(|count| count.parse::<u32>().ok()).unwrap_or(0) as usize;
        } else if let Some((name, result)) = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ... ")) {
            self.pending = outcome(result).is_none().then_some(self.tests.len());
            self.add(name, outcome(result).unwrap_or(outcome::INTERRUPTED));
        } else if let Some(name) = line.strip_suffix(" --- FAILED") {
            self.add(name, outcome::FAILED);
        } else if let Some((index, outcome)) = self.pending.zip(outcome(line)) {
            (self.tests[index].1.outcome, self.pending) = (outcome.to_owned(), None);
        }
    }

    fn add(&mut self, name: &str, outcome: &str) {
        let name = [" - should panic", " - compile fail", " - compile"]
            .iter()
            .fold(name, |name, mode| name.trim_end_matches(mode));
        self.section = None;
        self.tests.push((self.programs, Test::new(name, outcome)));
    }

    /// With `-q`, a test that passes is only a dot. Later programs have not told their tests yet, so there is no plan.
    pub fn describe_unnamed(&self, attrs: &mut Attrs) {
        let named = self.tests.iter().filter(|(_, test)| test.outcome == outcome::PASSED).count();
        let unnamed = self.passed.saturating_sub(named);
        if unnamed > 0 {
            attrs.add(key::UNNAMED_PASSES, unnamed);
        }
        attrs.add(key::AT_LEAST_NOT_RUN, self.planned.saturating_sub(self.tests.len() + unnamed));
    }

    pub fn finish(self, targets: &[String], crashed: bool) -> impl Iterator<Item = Test> {
        let Libtest { tests, mut printed, programs, .. } = self;
        tests.into_iter().map(move |(program, mut test)| {
            let text =
                printed.remove(&(program, test.name.clone())).or_else(|| printed.remove(&(0, test.name.clone())));
            test.location = doc_test_place(&test.name);
            // Cargo names no targets when it is quiet; doc tests come last, as one program or two.
            let target = targets.get(program - 1).filter(|target| targets.len() <= programs && !target.is_empty());
            if let Some(file) = test.location.as_ref().map(|place| &place.file).or(target) {
                test.attrs.add(key::FILE, file);
            }
            if test.outcome == outcome::FAILED || test.outcome == outcome::INTERRUPTED {
                panic::describe(&mut test, &text.unwrap_or_default());
            }
            if test.outcome == outcome::INTERRUPTED && test.message.is_empty() {
                test.message = format!(
                    "still running when {}",
                    if crashed { "its process ended" } else { "the command was stopped" }
                );
            }
            test.name = test.name.replace("::", " › ");
            test
        })
    }
}

fn outcome(result: &str) -> Option<&'static str> {
    match result.split([' ', ',']).next()? {
        "ok" | "bench:" => Some(outcome::PASSED),
        "FAILED" => Some(outcome::FAILED),
        "ignored" => Some(outcome::SKIPPED),
        _ => None,
    }
}

/// `src/lib.rs - add (line 3)`
fn doc_test_place(name: &str) -> Option<Location> {
    let line = name.strip_suffix(')')?.rsplit_once("(line ")?.1.parse().ok()?;
    Some(Location { file: name.split_once(" - ")?.0.to_owned(), line, column: 0 })
}
