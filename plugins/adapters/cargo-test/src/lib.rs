//! `cargo test` and `cargo nextest`. Stable Rust offers no hook, so this reads what they print.

mod cargo;
mod libtest;
mod nextest;
mod panic;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::value::problem;
use glassbox_sdk::{AttrsExt, Confidence, Event, Manifest, Plugin, Report, Result, export, key, manifest};
use journal::command;
use runner::{output, source};

struct CargoTest;

impl Plugin for CargoTest {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for CargoTest {
    fn detect(line: Command) -> Confidence {
        command::confidence(is_named(&line))
    }

    fn prepare(_: Run) -> Result<Launch> {
        Ok(Launch::default())
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let (mut cargo, mut libtest, mut nextest) = <(cargo::Cargo, libtest::Libtest, nextest::Nextest)>::default();
        if !is_named(&run.command) && !output::holds_any(&["\nrunning ", "Nextest run ID", "error: could not compile"])
        {
            return Ok(Report::default());
        }
        for stream in ["stderr", "stdout"] {
            output::each_line(stream, |line| {
                if !nextest.read(line) {
                    cargo.read(line);
                    libtest.read(line);
                }
            });
        }
        let name = if nextest.seen { "nextest" } else { "cargo-test" };
        let seen = nextest.seen || libtest.seen();
        let planned = nextest.planned;
        let mut report = Report { tests: nextest.finish(), ..Report::default() };
        if let Some(planned) = planned {
            report.attrs.add(key::NOT_RUN, planned.saturating_sub(report.tests.len()));
        }
        if libtest.seen() {
            libtest.describe_unnamed(&mut report.attrs);
        }
        report.tests.extend(libtest.finish(&cargo.targets, cargo.crashed()));
        report.events = cargo.finish();
        if !seen && report.events.is_empty() {
            return Ok(report);
        }
        if exit_code.is_some() && report.tests.is_empty() && report.events.is_empty() {
            report.events.push(Event::problem(problem::NO_TESTS, "cargo ran no tests"));
        }
        source::add_code(&mut report.tests);
        report.attrs.add(key::RUNNER, name);
        Ok(report)
    }
}

fn is_named(line: &Command) -> bool {
    ["test", "t", "nextest"].iter().any(|subcommand| command::names_with(line, "cargo", subcommand))
}

export!(CargoTest: adapter);
