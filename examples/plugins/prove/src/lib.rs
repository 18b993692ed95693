//! Perl's `prove` prints only a tally. Asked through the environment, it also saves each file's TAP,
//! which names every assertion. Why one failed is on standard error.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::files::{Root, find, read_text};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{
    AttrsExt, Confidence, Location, Manifest, Plugin, Report, Result, Test, export, key, manifest, stack,
};

const TAP_FOLDER: &str = "prove-tap";

struct Prove;

impl Plugin for Prove {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files"])
    }
}

impl TestAdapter for Prove {
    /// `make test` may start it too, and the variable does no harm elsewhere.
    fn detect(command: Command) -> Confidence {
        if command.line.split([' ', '/']).any(|word| word == "prove") { 90 } else { 5 }
    }

    fn prepare(run: Run) -> Result<Launch> {
        Ok(Launch::default().set_if_unset("PERL_TEST_HARNESS_DUMP_TAP", &run.scratch_path(TAP_FOLDER)))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        let mut report = Report::default();
        let dumps = find(Root::Run, &format!("{TAP_FOLDER}/**"))?;
        if dumps.is_empty() {
            return Ok(report);
        }
        let mut failures = failures(&read_text(Root::Run, "stderr").unwrap_or_default());
        for dump in dumps {
            let file = &dump.path[TAP_FOLDER.len() + 1..];
            report.tests.extend(tests(file, &read_text(Root::Run, &dump.path)?, &mut failures));
        }
        report.attrs.add(key::RUNNER, "prove");
        Ok(report)
    }
}

/// What Test::More says of one failed assertion.
#[derive(Default)]
struct Failure {
    name: String,
    location: Option<Location>,
    details: Vec<String>,
}

fn failures(stderr: &str) -> Vec<Failure> {
    let mut all: Vec<Failure> = Vec::new();
    for comment in stderr.lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(str::trim) {
        if let Some(rest) = comment.strip_prefix("Failed test ") {
            let name = rest.strip_prefix('\'').and_then(|name| name.strip_suffix('\'')).unwrap_or_default();
            all.push(Failure { name: name.to_owned(), location: location(rest), details: Vec::new() });
        } else if let Some(failure) = all.last_mut().filter(|_| !comment.starts_with("Looks like")) {
            match failure.location {
                None => failure.location = location(comment),
                Some(_) => failure.details.push(comment.to_owned()),
            }
        }
    }
    all
}

/// `at t/refund.t line 7.`
fn location(text: &str) -> Option<Location> {
    stack::frame(text).filter(|frame| frame.syntax == stack::Syntax::Perl).map(Location::from)
}

fn tests(file: &str, tap: &str, failures: &mut Vec<Failure>) -> Vec<Test> {
    let mut tests: Vec<Test> = tap.lines().filter_map(assertion).collect();
    for test in tests.iter_mut().filter(|test| test.outcome == outcome::FAILED) {
        let is_its = |failure: &Failure| {
            let is_here = failure.location.as_ref().is_some_and(|location| location.file == file);
            is_here && (failure.name == test.name || failure.name.is_empty())
        };
        if let Some(failure) = failures.iter().position(is_its).map(|index| failures.remove(index)) {
            (test.message, test.location) = (failure.details.join("\n"), failure.location);
        }
    }
    let planned = tap.lines().find_map(|line| line.strip_prefix("1..")?.split(' ').next()?.parse::<usize>().ok());
    if planned != Some(tests.len()) {
        let message = format!("it did not end as planned, after {} assertions", tests.len());
        tests.push(Test { message, ..Test::new(file, outcome::ERRORED) });
    }
    tests.iter_mut().for_each(|test| test.attrs.add(key::FILE, file));
    tests
}

/// `not ok 2 - a refund is paid`. A subtest's own lines are indented, and its result follows them.
fn assertion(line: &str) -> Option<Test> {
    let rest = line.strip_prefix("not ").unwrap_or(line).strip_prefix("ok ")?;
    let (rest, directive) = rest.split_once(" # ").unwrap_or((rest, ""));
    let name = rest.split_once(" - ").map_or_else(|| format!("assertion {rest}"), |(_, name)| name.replace("\\#", "#"));
    let is_excused = ["skip", "todo"].iter().any(|word| directive.to_lowercase().starts_with(word));
    let outcome = match (is_excused, line.starts_with("not ")) {
        (true, _) => outcome::SKIPPED,
        (false, true) => outcome::FAILED,
        (false, false) => outcome::PASSED,
    };
    Some(Test::new(name, outcome))
}

export!(Prove: adapter);

#[test]
fn a_file_that_dies_is_an_error() {
    let tests = tests("t/a.t", "1..2\nok 1 - first\n", &mut Vec::new());
    let outcomes: Vec<_> = tests.iter().map(|test| (test.name.as_str(), test.outcome.as_str())).collect();
    assert_eq!(outcomes, [("first", "passed"), ("t/a.t", "errored")]);
}
