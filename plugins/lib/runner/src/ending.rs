//! The report of a runner that has hooks, with what the hooks could not say themselves.

use crate::{output, source};
use glassbox_sdk::adapter::{Command, Run};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Confidence, Event, Report, Result, key, kind};

/// What runtimes print as they die.
const LAST_WORDS: [&str; 5] =
    ["FATAL ERROR:", "Fatal Python error", "process.exit called", "Segmentation fault", "+ Timeout +"];

/// Of a process that SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL or SIGSEGV ended, as native code does at shutdown.
const FATAL_SIGNAL_CODES: [i32; 6] = [132, 134, 135, 136, 137, 139];

pub struct Hooked {
    /// Of the adapter and its journal.
    pub name: &'static str,
    pub is_named: fn(&Command) -> bool,
    /// What the runner prints when it finds no test.
    pub no_tests: &'static [&'static str],
    /// Reads the end of the command's output, for when the hooks did not get in.
    pub read_printed: fn(&str) -> Report,
}

/// Makes a constant [`Hooked`], and the function that installs its hooks, the component's adapter.
#[macro_export]
macro_rules! export_hooked {
    ($runner:ident, $install:ident) => {
        struct Adapter;

        impl glassbox_sdk::Plugin for Adapter {
            fn describe() -> glassbox_sdk::Manifest {
                glassbox_sdk::manifest!().wants(&["launch", "run-files", "project-files"])
            }
        }

        impl glassbox_sdk::adapter::TestAdapter for Adapter {
            fn detect(command: glassbox_sdk::adapter::Command) -> glassbox_sdk::Confidence {
                $runner.detect(&command)
            }

            fn prepare(run: glassbox_sdk::adapter::Run) -> glassbox_sdk::Result<glassbox_sdk::adapter::Launch> {
                Ok($install(&run))
            }

            fn parse(run: glassbox_sdk::adapter::Run, exit_code: Option<i32>) -> glassbox_sdk::Result<glassbox_sdk::Report> {
                $runner.parse(&run, exit_code)
            }
        }

        glassbox_sdk::export!(Adapter: adapter);
    };
}

impl Hooked {
    pub fn detect(&self, command: &Command) -> Confidence {
        journal::command::confidence((self.is_named)(command))
    }

    pub fn parse(&self, run: &Run, exit_code: Option<i32>) -> Result<Report> {
        let mut report = journal::read(run, self.name)?;
        if report.attrs.has(key::RUNNER) {
            source::add_statements(&mut report.tests);
            self.explain_ending(&mut report, exit_code);
        } else if (self.is_named)(&run.command) && run.attrs.number(key::TESTS_REPORTED).unwrap_or(0) == 0 {
            report = self.fall_back();
        }
        Ok(report)
    }

    fn fall_back(&self) -> Report {
        let printed = output::tail("stdout") + &output::tail("stderr");
        let mut report = (self.read_printed)(&printed);
        source::add_code(&mut report.tests);
        report
            .events
            .extend(output::excerpt(&printed, self.no_tests).map(|text| Event::problem(problem::NO_TESTS, text)));
        let mut warning = format!("the {} hook never reported", self.name);
        if !report.tests.is_empty() || !report.events.is_empty() {
            report.attrs.add(key::RUNNER, self.name);
            report.attrs.add(key::UNNAMED_PASSES, "");
            warning += ", so these results come from the printed output and may lack passing tests";
        }
        report.warnings.insert(0, warning);
        report
    }

    fn explain_ending(&self, report: &mut Report, exit_code: Option<i32>) {
        let unfinished = report.attrs.has(key::UNFINISHED);
        report.attrs.retain(|(key, _)| key != key::UNFINISHED);
        for test in
            report.tests.iter_mut().filter(|test| test.outcome == outcome::INTERRUPTED && test.message.is_empty())
        {
            let end = if exit_code.is_some() { "its process ended" } else { "the command was stopped" };
            test.message = format!("still running when {end}");
        }
        let problems: Vec<_> = report.events.iter().filter(|event| event.kind == kind::PROBLEM).collect();
        let crash_is_known = problems.iter().any(|event| event.attrs.value(key::TYPE) == Some(problem::CRASH));
        let nothing_ran = problems.is_empty() && report.tests.is_empty();
        let Some(code) = exit_code else { return };
        if unfinished && !crash_is_known {
            let text = format!("{} ended in the middle of its run (exit code {code})\n{}", self.name, last_words());
            report.events.push(Event::problem(problem::CRASH, text.trim_end()));
        } else if FATAL_SIGNAL_CODES.contains(&code) && !crash_is_known && !report.tests.is_empty() {
            let text = format!("the command died after {}'s tests (exit code {code})\n{}", self.name, last_words());
            report.events.push(Event::problem(problem::CRASH, text.trim_end()));
        } else if nothing_ran {
            let printed = output::tail("stdout") + &output::tail("stderr");
            report.events.push(match output::excerpt(&printed, self.no_tests) {
                Some(text) => Event::problem(problem::NO_TESTS, text),
                None if code == 0 => Event::problem(problem::NO_TESTS, format!("{} ran no tests", self.name)),
                None => Event::problem(problem::GLOBAL_ERROR, last_words()),
            });
        }
    }
}

fn last_words() -> String {
    let (stdout, stderr) = (output::tail("stdout"), output::tail("stderr"));
    output::excerpt(&stderr, &LAST_WORDS)
        .or_else(|| output::excerpt(&stdout, &LAST_WORDS))
        .unwrap_or_else(|| output::last_lines(if stderr.trim().is_empty() { &stdout } else { &stderr }))
}
