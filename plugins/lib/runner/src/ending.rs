//! The report of a runner that has hooks, with what the hooks could not say themselves.

use crate::examine::{self, Examined};
use crate::{output, rerun, source};
use glassbox_sdk::adapter::{Command, Run};
use glassbox_sdk::files::{self, Root};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Confidence, Event, Report, Result, Test, key, kind};
use journal::Journal;
use journal::scripts::Scripts;

/// What runtimes print as they die.
const LAST_WORDS: [&str; 5] =
    ["FATAL ERROR:", "Fatal Python error", "process.exit called", "Segmentation fault", "+ Timeout +"];

/// How programs tell of a child that was not stopped, but died.
const DEATHS: [&str; 4] = ["SIGKILL", "SIGSEGV", "SIGABRT", "SIGBUS"];
/// Programs that run several commands at once, and stop the others when one fails.
const TASK_RUNNERS: [&str; 11] = [
    "pnpm",
    "turbo",
    "nx",
    "lerna",
    "concurrently",
    "conc",
    "run-p",
    "npm-run-all",
    "workspaces",
    "wireit",
    "parallel",
];
/// Of `timeout`, and of a command that SIGINT or SIGTERM ended. Its test may well hang.
pub const STOP_CODES: [i32; 3] = [124, 130, 143];

/// Of a process that SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGKILL or SIGSEGV ended, as native code does at
/// shutdown. SIGBUS gives 135 on Linux and 138 on macOS.
const FATAL_SIGNAL_CODES: [i32; 8] = [132, 133, 134, 135, 136, 137, 138, 139];

pub struct Hooked {
    /// Of the adapter and its journal.
    pub name: &'static str,
    pub is_named: fn(&Command) -> bool,
    /// What the runner prints when it finds no test.
    pub no_tests: &'static [&'static str],
    pub select: rerun::Select,
    /// None if its tests cannot be chosen for a trial.
    pub examined: Option<Examined>,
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

        impl glassbox_sdk::examiner::Examiner for Adapter {
            fn starts() -> glassbox_sdk::Result<Vec<glassbox_sdk::examiner::Start>> {
                $runner.examined.map_or(Ok(Vec::new()), |examined| examined.starts($runner.name))
            }

            fn arrange(
                start: Option<glassbox_sdk::examiner::Start>,
                task: glassbox_sdk::examiner::Task,
            ) -> glassbox_sdk::Result<glassbox_sdk::examiner::Arrangement> {
                Ok($runner.examined.unwrap_or_default().arrange($runner.name, start.as_ref(), &task))
            }

            fn observe() -> glassbox_sdk::Result<glassbox_sdk::examiner::Observations> {
                Ok(glassbox_sdk::examiner::Observations::default())
            }
        }

        glassbox_sdk::export!(Adapter: adapter, examiner);
    };
}

impl Hooked {
    pub fn detect(&self, command: &Command) -> Confidence {
        journal::command::confidence((self.is_named)(command))
    }

    pub fn parse(&self, run: &Run, exit_code: Option<i32>) -> Result<Report> {
        let Journal { mut report, invocations } = journal::read_all(run, self.name, |_| true)?;
        if report.attrs.has(key::RUNNER) {
            source::add_statements(&mut report.tests);
            source::locate_load_errors(&mut report.events);
            if exit_code.is_some_and(|code| was_stopped_by_parent(run, &report, code)) {
                self.excuse(&mut report);
            } else if exit_code.is_some_and(|code| code != 0)
                && is_idle_beside_others(run, &report)
                && !output::holds_any(self.no_tests)
            {
                report.attrs.add(key::STOPPED, "");
                report.warnings.push(format!("{} ran no test: it was stopped, or could not start", self.name));
            } else {
                self.explain_ending(&mut report, exit_code);
            }
            let program = self.name.strip_suffix("-test").unwrap_or(self.name);
            rerun::add(&mut report, &invocations, run, program, self.select);
            if self.examined.is_some() {
                examine::note_starts(&mut report, &invocations, run, self.name);
            }
        }
        Ok(report)
    }

    /// The tests that were under way have not failed, and count as never run.
    fn excuse(&self, report: &mut Report) {
        let is_cut_off = Vec::from_iter(report.tests.iter().map(|test| test.outcome == outcome::INTERRUPTED));
        report.tests.retain(|test| test.outcome != outcome::INTERRUPTED);
        report.events.retain(|event| event.attrs.value(key::TYPE) != Some(problem::CRASH));
        for event in &mut report.events {
            let kept_before = |index: u32| is_cut_off[..index as usize].iter().filter(|is| !**is).count() as u32;
            event.test = event.test.filter(|&index| !is_cut_off[index as usize]).map(kept_before);
        }
        report.attrs.retain(|(key, _)| key != key::UNFINISHED);
        report.attrs.add(key::AT_LEAST_NOT_RUN, is_cut_off.len() - report.tests.len());
        report.attrs.add(key::STOPPED, "");
        report.warnings.push(format!("{} was stopped before its last test, as the command ended", self.name));
    }

    fn explain_ending(&self, report: &mut Report, exit_code: Option<i32>) {
        let unfinished = report.attrs.has(key::UNFINISHED);
        report.attrs.retain(|(key, _)| key != key::UNFINISHED);
        word_interruptions(&mut report.tests, exit_code);
        let problems: Vec<_> = report.events.iter().filter(|event| event.kind == kind::PROBLEM).collect();
        let crash_is_known = problems.iter().any(|event| event.attrs.value(key::TYPE) == Some(problem::CRASH));
        let nothing_ran = problems.is_empty() && report.tests.is_empty();
        let Some(code) = exit_code else { return };
        if unfinished && STOP_CODES.contains(&code) && !crash_is_known {
            report.attrs.add(key::STOPPED, "");
        } else if unfinished && !crash_is_known {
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

/// Gives the tests that were cut short a message, unless they have one.
pub fn word_interruptions(tests: &mut [Test], exit_code: Option<i32>) {
    let is_stopped = exit_code.is_none_or(|code| STOP_CODES.contains(&code));
    let end = if is_stopped { "the command was stopped" } else { "its process ended" };
    for test in tests.iter_mut().filter(|test| test.outcome == outcome::INTERRUPTED && test.message.is_empty()) {
        test.message = format!("still running when {end}");
    }
}

/// Whether a runner that did not get to its end was told to stop, by a task runner or by the end of the command.
fn was_stopped_by_parent(run: &Run, report: &Report, code: i32) -> bool {
    let is_cut_short =
        report.attrs.has(key::UNFINISHED) || report.tests.iter().any(|test| test.outcome == outcome::INTERRUPTED);
    if !is_cut_short || FATAL_SIGNAL_CODES.contains(&code) || STOP_CODES.contains(&code) {
        return false;
    }
    // A runner may outlive its workers long enough to report the signal that ended them.
    let mut crashes = report.events.iter().filter(|event| event.attrs.value(key::TYPE) == Some(problem::CRASH));
    crashes.all(|crash| crash.text.contains("SIGTERM") || crash.text.contains("SIGINT"))
        && (run.attrs.has(key::LEFT_RUNNING) || Scripts::of(run).names_any(&TASK_RUNNERS))
        && !output::holds_any(&[&LAST_WORDS[..], &DEATHS].concat())
}

/// Whether a task runner's other runners ran tests while this one reported nothing. The output's end is then not its own.
fn is_idle_beside_others(run: &Run, report: &Report) -> bool {
    report.tests.is_empty()
        && report.events.iter().all(|event| event.kind != kind::PROBLEM)
        && !report.attrs.has(key::UNFINISHED)
        && files::read(Root::Run, "journal/progress", 0, 1).is_ok()
        && Scripts::of(run).names_any(&TASK_RUNNERS)
}

fn last_words() -> String {
    let (stdout, stderr) = (output::tail("stdout"), output::tail("stderr"));
    output::excerpt(&stderr, &LAST_WORDS)
        .or_else(|| output::excerpt(&stdout, &LAST_WORDS))
        .unwrap_or_else(|| output::last_lines(if stderr.trim().is_empty() { &stdout } else { &stderr }))
}
