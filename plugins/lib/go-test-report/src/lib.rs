//! Reads the events of `go test -json`.
//!
//! A test that has subtests is a case of its own only if it failed for a reason of its own.
//! A failed test that runs again in a later run of its package, as under gotestsum, was retried.

use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Report, Test, key};
use reporting::failure::Failure;
use reporting::json::{self, Fields, Value};
use reporting::{Findings, Namesakes, frames, has_failed, lines, text, time, title_path};
use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;

const ACTIONS: [&str; 11] =
    ["start", "run", "pause", "cont", "pass", "bench", "fail", "output", "skip", "build-output", "build-fail"];
const TIMEOUT_PANIC: &str = "panic: test timed out";

/// Whether `head` starts such a stream. The go command's own messages may come first.
pub fn recognize(head: &str) -> bool {
    let is_message = |line: &&str| {
        lines::is_banner(line) || ["go: ", "# ", "FAIL\t", "\t"].iter().any(|start| line.starts_with(start)) || {
            line.split_once(": ").is_some_and(|(place, _)| place.contains(".go:") && !place.contains([' ', '{']))
        }
    };
    head.lines().find(|line| !is_message(line)).is_some_and(|line| {
        let event = json::parse(line).value;
        ACTIONS.contains(&event.text("Action")) && ["Package", "ImportPath", "Test"].iter().any(|key| event.has(key))
    })
}

pub fn read(input: impl BufRead) -> Report {
    let mut stream = Stream::default();
    if let Err(error) = lines::each(input, |line| stream.line(line)) {
        stream.findings.incomplete(format!("the events could not be read to their end: {error}"));
    }
    for (name, package) in std::mem::take(&mut stream.packages) {
        stream.abandon_package(&name, package);
    }
    stream.namesakes.merge_retries(&mut stream.findings);
    for path in &stream.untold_builds {
        let output = stream.builds.get(path).map_or("", String::as_str);
        stream.findings.problem(problem::LOAD_ERROR, &format!("{output}FAIL {path} [build failed]"), "");
    }
    let is_failure = |line: &str| line.contains(".go:") || line.starts_with("FAIL");
    if !stream.is_build_told && stream.stray.lines().any(is_failure) {
        stream.findings.problem(problem::LOAD_ERROR, &stream.stray, "");
    }
    stream.findings.of_runner("go-test")
}

#[derive(Default)]
struct Stream {
    findings: Findings,
    packages: BTreeMap<String, Package>,
    /// The compiler's output by import path, until a package fails because of it.
    builds: BTreeMap<String, String>,
    /// Lines that are no events. Before Go 1.24 the compiler's errors came this way.
    stray: String,
    is_build_told: bool,
    /// The builds that failed, until a package fails because of them.
    untold_builds: BTreeSet<String>,
    namesakes: Namesakes,
    /// The keys in `namesakes` of the tests that have failed.
    failed: BTreeSet<String>,
}

#[derive(Default)]
struct Package {
    runs: Vec<Run>,
    /// Each name's latest run; `-count` repeats them.
    latest: BTreeMap<String, usize>,
    output: String,
}

struct Run {
    test: Test,
    output: String,
    has_subtests: bool,
    failed_subtest: Option<usize>,
}

impl Stream {
    fn line(&mut self, line: &str) {
        if !line.starts_with('{') {
            if !line.starts_with("go: downloading") {
                text::append_line(&mut self.stray, line);
            }
            return;
        }
        let json::Document { value: event, damage } = json::parse(line);
        if damage.is_some() {
            return self.findings.incomplete("a line that is cut off or damaged was skipped");
        }
        let name = event.text("Package");
        match event.text("Action") {
            "build-output" => {
                text::append(self.builds.entry(event.text("ImportPath").to_owned()).or_default(), event.text("Output"));
            }
            "build-fail" => drop(self.untold_builds.insert(event.text("ImportPath").to_owned())),
            "" => {}
            "pass" | "fail" | "skip" if !event.has("Test") => self.end_package(name, &event),
            _ => self.packages.entry(name.to_owned()).or_default().event(&event),
        }
    }

    /// Nothing says that the tests which were running at a cut failed, unless the program had panicked.
    fn abandon_package(&mut self, name: &str, mut package: Package) {
        let is_running = |run: &Run| run.test.outcome == outcome::INTERRUPTED;
        let running = package.runs.iter().rfind(|run| is_running(run));
        let during = running.map(|run| format!(", while {} was running", run.test.name)).unwrap_or_default();
        self.findings.incomplete(format!("the events are cut off before the end of package {name}{during}"));
        let has_panic = |output: &str| output.lines().any(|line| line.starts_with("panic: "));
        if !has_panic(&package.output) && !package.runs.iter().any(|run| has_panic(&run.output)) {
            package.runs.retain(|run| !is_running(run));
        }
        self.add_tests(name, package);
    }

    fn end_package(&mut self, name: &str, event: &Value) {
        self.untold_builds.remove(event.text("FailedBuild"));
        let mut package = self.packages.remove(name).unwrap_or_default();
        let has_passed = event.text("Action") != "fail";
        if has_passed {
            // A benchmark starts like a test, but nothing marks its end.
            package.runs.retain(|run| run.test.outcome != outcome::INTERRUPTED);
        }
        let (output, first) = (package.output.clone(), self.findings.tests().len());
        self.add_tests(name, package);
        if has_passed || self.findings.tests()[first..].iter().any(has_failed) {
            return;
        }
        if let Some(build) = self.builds.get(event.text("FailedBuild")) {
            let file = build.lines().find_map(frames::location).map(|at| at.file);
            self.findings.problem(problem::LOAD_ERROR, build, &file.unwrap_or_default());
        } else if output.contains(" failed]") {
            self.is_build_told = true;
            self.findings.problem(problem::LOAD_ERROR, &(std::mem::take(&mut self.stray) + &output), "");
        } else {
            self.findings.problem(problem::CRASH, &output, "");
        }
    }

    fn add_tests(&mut self, name: &str, mut package: Package) {
        let has_timed_out = package
            .runs
            .iter()
            .map(|run| &run.output)
            .chain([&package.output])
            .any(|output| output.contains(TIMEOUT_PANIC));
        package.hand_panics_down();
        // Within one run of a package, a repeat comes from `-count`, under which any failure stands.
        let mut seen = BTreeSet::new();
        let repeated: BTreeSet<String> =
            package.runs.iter().map(|run| &run.test.name).filter(|name| !seen.insert(*name)).cloned().collect();
        for Run { mut test, output, has_subtests, failed_subtest } in package.runs {
            let is_own_failure = has_failed(&test) && (failed_subtest.is_none() || !output.trim().is_empty());
            let key = (!repeated.contains(&test.name)).then(|| format!("{name}\n{}", test.name));
            let has_recovered =
                test.outcome == outcome::PASSED && key.as_ref().is_some_and(|key| self.failed.contains(key));
            if has_subtests && !is_own_failure && !has_recovered {
                continue;
            }
            if has_failed(&test) {
                let is_unfinished = test.outcome == outcome::INTERRUPTED;
                describe(&mut test, if is_unfinished && output.is_empty() { &package.output } else { &output });
                if is_unfinished && has_timed_out {
                    outcome::TIMED_OUT.clone_into(&mut test.outcome);
                }
            }
            test.name = title_path(test.name.split('/'));
            if !name.is_empty() {
                test.attrs.add(key::PROJECT, name);
            }
            self.failed.extend(key.clone().filter(|_| is_own_failure));
            if let Some((index, key)) = self.findings.test(test).zip(key) {
                self.namesakes.add(key, index);
            }
        }
    }
}

impl Package {
    fn event(&mut self, event: &Value) {
        let (name, action, output) = (event.text("Test"), event.text("Action"), event.text("Output"));
        if name.is_empty() {
            return text::append(&mut self.output, output);
        }
        let index = match self.latest.get(name) {
            Some(&index) if action != "run" => index,
            _ => self.start(name, event),
        };
        let run = &mut self.runs[index];
        let outcome = match action {
            "pass" | "bench" => outcome::PASSED,
            "fail" => outcome::FAILED,
            "skip" => outcome::SKIPPED,
            _ if is_framing(output) => return,
            _ => return text::append(&mut run.output, output),
        };
        outcome.clone_into(&mut run.test.outcome);
        run.test.duration_ms = (event.number("Elapsed") * 1000.0).round() as u64;
        if outcome != outcome::FAILED {
            run.output = String::new();
        }
    }

    fn start(&mut self, name: &str, event: &Value) -> usize {
        if let Some(parent) = self.parent(name) {
            self.runs[parent].has_subtests = true;
        }
        let test = Test { started: time::parse(event.text("Time")), ..Test::new(name, outcome::INTERRUPTED) };
        self.runs.push(Run { test, output: String::new(), has_subtests: false, failed_subtest: None });
        self.latest.insert(name.to_owned(), self.runs.len() - 1);
        self.runs.len() - 1
    }

    /// A subtest's own name may hold a slash, so the parent is the longest prefix that ran.
    fn parent(&self, name: &str) -> Option<usize> {
        name.rmatch_indices('/').find_map(|(end, _)| self.latest.get(&name[..end]).copied())
    }

    /// A subtest's panic is printed after its parents have failed, as the output of the outermost.
    fn hand_panics_down(&mut self) {
        self.latest.clear();
        for index in 0..self.runs.len() {
            let test = &self.runs[index].test;
            let (name, parent) = (test.name.clone(), self.parent(&test.name).filter(|_| has_failed(test)));
            if let Some(parent) = parent {
                self.runs[parent].failed_subtest = Some(index);
            }
            self.latest.insert(name, index);
        }
        for index in 0..self.runs.len() {
            let run = &mut self.runs[index];
            if let (Some(subtest), Some(start)) = (run.failed_subtest, run.output.find("panic: ")) {
                let panic = run.output.split_off(start);
                text::append(&mut self.runs[subtest].output, &panic);
            }
        }
    }
}

fn is_framing(output: &str) -> bool {
    const MARKS: [&str; 7] = ["=== RUN", "=== PAUSE", "=== CONT", "=== NAME", "--- PASS:", "--- FAIL:", "--- SKIP:"];
    MARKS.iter().any(|mark| output.trim_start().starts_with(mark))
}

fn describe(test: &mut Test, output: &str) {
    let mut failure = Failure::parse(output);
    if failure.stack.is_empty() {
        // `t.Log` and `t.Error` print alike; the last of them is most often the one that failed.
        let mut places = failure.message.lines().filter_map(|line| line.trim_start().split_once(": "));
        failure.location =
            places.rfind(|(place, _)| place.contains(".go:")).and_then(|(place, _)| frames::location(place));
    }
    failure.stack = frame_a_line(&failure.stack);
    failure.add_to(test);
}

/// Go prints a frame as a call with its arguments' addresses, and below it a place with an offset.
fn frame_a_line(stack: &str) -> String {
    let (mut lines, mut joined) = (stack.lines().peekable(), Vec::new());
    while let Some(line) = lines.next() {
        joined.push(match lines.next_if(|next| next.starts_with('\t')) {
            Some(place) => {
                let function = line.rsplit_once('(').filter(|_| line.ends_with(')')).map_or(line, |(name, _)| name);
                format!("    at {function} ({})", place.trim().split(" +0x").next().unwrap_or(place))
            }
            None => line.to_owned(),
        });
    }
    joined.join("\n")
}

#[cfg(test)]
mod tests;
