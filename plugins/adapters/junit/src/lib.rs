//! The JUnit Platform, under its console launcher and under Maven's Surefire and Failsafe. The hook is a listener in
//! `hooks/listener.jar`, which `hooks/build` makes from the sources beside it.
//!
//! Invariant (silent): the hook never gets in by `JAVA_TOOL_OPTIONS` or its kin, which every JVM announces on stderr.

mod compiler;
mod console;
mod install;
mod maven;
mod starts;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{AttrsExt, Confidence, Manifest, Plugin, Report, Result, Test, export, key, manifest};
use journal::command;
use runner::jvm::Sources;
use runner::{Hooked, source};
use starts::Starts;

const RUNNER: Hooked = Hooked {
    name: "junit",
    examined: None,
    is_named: |line| {
        command::names_any(line, &[console::MAIN_CLASS, "mvn", "mvnw"]) || line.line.contains("junit-platform-console")
    },
    no_tests: &[" 0 tests found"],
    select: |_, _| Vec::new(),
};
/// Starts the attrs by which the hook tells of a [`Declaration`].
const OWN_ATTRS: &str = "junit-";

/// Where a test comes from.
#[derive(Default)]
struct Declaration<'a> {
    /// Its binary name: `shop.CartTest$WhenEmpty`.
    class: &'a str,
    /// None for a failure of the class itself.
    method: Option<&'a str>,
    parameters: &'a str,
    /// From 0, among the tests that the method generates.
    iteration: Option<u32>,
}

impl Declaration<'_> {
    fn of(test: &Test) -> Option<Declaration<'_>> {
        let attr = |name: &str| test.attrs.value(&format!("{OWN_ATTRS}{name}"));
        let index = |number: &str| number.parse::<u32>().ok()?.checked_sub(1);
        Some(Declaration {
            class: attr("class")?,
            method: attr("method"),
            parameters: attr("parameters").unwrap_or_default(),
            iteration: attr("iteration").and_then(index),
        })
    }
}

struct Junit;

impl Plugin for Junit {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Junit {
    fn detect(command: Command) -> Confidence {
        RUNNER.detect(&command)
    }

    fn prepare(run: Run) -> Result<Launch> {
        Ok(install::launch(&run))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let mut report = RUNNER.parse(&run, exit_code)?;
        if exit_code.is_some_and(|code| code != 0) {
            report.events.extend(compiler::problems(&run, report.tests.is_empty()));
        }
        if !report.attrs.has(key::RUNNER) {
            return Ok(report);
        }
        let (starts, sources) = (Starts::read(&run)?, Sources::of_project());
        report.attrs.retain(|(key, _)| key != key::INVOCATION);
        starts.runners().for_each(|runner| report.attrs.add(key::INVOCATION, runner));
        for test in &mut report.tests {
            complete(test, &run, &starts, &sources);
        }
        source::add_code(&mut report.tests);
        Ok(report)
    }
}

/// Turns what the JVM knows of a test into paths of the project and a shell line.
fn complete(test: &mut Test, run: &Run, starts: &Starts, sources: &Sources) {
    let start = starts.of(test);
    let folder = start.map_or("", |start| &start.module);
    let declaration = Declaration::of(test);
    let file = declaration.as_ref().and_then(|declaration| sources.of_class(declaration.class, folder));
    let rerun = start.zip(declaration).filter(|_| !test.message.is_empty());
    let rerun = rerun.and_then(|(start, declaration)| start.rerun(run, &declaration));
    test.attrs.retain(|(key, _)| !key.starts_with(OWN_ATTRS));
    test.attrs.extend(file.map(|file| (key::FILE.to_owned(), file.to_owned())));
    test.attrs.extend(rerun.map(|rerun| (key::RERUN.to_owned(), rerun)));
    sources.locate(test, folder);
}

export!(Junit: adapter);
