//! `bun test`. Its results come from what it prints; a preload adds when each test ran, and what it fetched.
//! Where the preload did not get in, or a task runner has prefixed the lines, the adapter `printed` reads them.

mod again;
mod join;
mod titles;

use bun_output::{Part, Transcript};
use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Confidence, Event, Manifest, Plugin, Report, Result, Test, export, key, manifest};
use journal::scripts::Scripts;
use journal::{Journal, command, lasting};
use runner::{STOP_CODES, hooks, output, source, word_interruptions};

const NAME: &str = "bun";
const VARIABLE: &str = "BUN_OPTIONS";
const ENTRY: &str = include_str!("../hooks/entry.cjs");
const MODULES: &[(&str, &str)] =
    &[("fetch.cjs", include_str!("../hooks/fetch.cjs")), ("main.cjs", include_str!("../hooks/main.cjs"))];
/// If no file matches, Bun loads no preload.
const NO_TESTS: [&str; 2] = ["matched 0 tests", "Ran 0 tests"];

struct Bun;

impl Plugin for Bun {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Bun {
    fn detect(line: Command) -> Confidence {
        command::confidence(command::names_with(&line, NAME, "test"))
    }

    fn prepare(run: Run) -> Result<Launch> {
        // Bun's coverage leaves a folder of this name alone.
        let entry = format!("node_modules/bun-preload-{}.cjs", lasting::version(ENTRY));
        let Some(option) = preload_option(&lasting::path(&run, &entry), &Scripts::of(&run)) else {
            return Ok(Launch::default());
        };
        // The modules are shared with the hooks for Node, where this adapter has nothing to do.
        let launch = hooks::node(Launch::default(), &run, NAME, "", MODULES);
        Ok(launch.file(&format!("{}/{entry}", lasting::FOLDER), ENTRY).append(VARIABLE, &option, " "))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let mut report = Report::default();
        let Journal { report: hooked, invocations } = journal::read_all(&run, NAME, |_| true)?;
        let parts = if invocations.is_empty() { Vec::new() } else { printed_parts() };
        if parts.is_empty() && (invocations.is_empty() || !has_own_lines()) {
            // Its output went to a file, so `printed` has nothing to read and no hook to miss.
            if !invocations.is_empty() && !output::holds_any(&[" across "]) {
                report.attrs.add(key::INVOCATION, NAME);
            }
            return Ok(report);
        }
        let is_whole = !parts.is_empty() && parts.iter().all(|part| part.totals.is_some());
        report.attrs.add(key::RUNNER, NAME);
        (0..parts.len().max(1)).for_each(|_| report.attrs.add(key::INVOCATION, NAME));
        report.warnings = hooked.warnings;
        join::add(&mut report, parts, hooked.tests, &invocations, run.attrs.value(key::CWD).unwrap_or_default());
        if report.tests.is_empty() && report.events.is_empty() {
            let text = output::excerpt(&output::tail("stderr"), &NO_TESTS);
            report.events.extend(text.map(|text| Event::problem(problem::NO_TESTS, text)));
        }
        if !is_whole && report.events.iter().all(|event| event.attrs.value(key::TYPE) != Some(problem::NO_TESTS)) {
            explain_ending(&mut report, exit_code);
        }
        titles::locate(&mut report.tests);
        source::add_code(&mut report.tests);
        again::add(&mut report, invocations, &run);
        Ok(report)
    }
}

/// Every Bun gets the variable, compiled programs too. So it is set only for scripts that name `bun` and `test`.
fn preload_option(entry: &str, scripts: &Scripts) -> Option<String> {
    let is_wanted = scripts.names_any(&[NAME]) && scripts.names_any(&["test"]);
    let would_break = entry.contains([' ', '\t', '"', '\'', '\\'])
        || scripts.may_forward(VARIABLE)
        || scripts.tests_whether_set(VARIABLE);
    (is_wanted && !would_break).then(|| format!("--preload={entry}"))
}

fn printed_parts() -> Vec<Part> {
    let read = |stream| {
        let mut transcript = Transcript::default();
        output::each_line(stream, |line| transcript.read(line));
        transcript.finish()
    };
    ["stderr", "stdout"].into_iter().flat_map(read).collect()
}

/// Whether Bun's output is here, and not prefixed or in a file.
fn has_own_lines() -> bool {
    let has_banner = |stream| output::tail(stream).lines().any(|line| line.starts_with("bun test v"));
    has_banner("stdout") || has_banner("stderr")
}

fn explain_ending(report: &mut Report, exit_code: Option<i32>) {
    let is_interrupted = |test: &Test| test.outcome == outcome::INTERRUPTED;
    let died = exit_code.filter(|code| !STOP_CODES.contains(code));
    word_interruptions(&mut report.tests, exit_code);
    match died {
        Some(code) if code != 0 || report.tests.iter().any(is_interrupted) => {
            let last_words = output::last_lines(&output::tail("stderr"));
            let text = format!("bun ended in the middle of its run (exit code {code})\n{last_words}");
            report.events.push(Event::problem(problem::CRASH, text.trim_end()));
        }
        None if exit_code.is_some() => report.attrs.add(key::STOPPED, ""),
        _ => {}
    }
}

export!(Bun: adapter);

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(entry: &str, line: &str, expected: bool) {
        let package = |path: &str| (path == "package.json").then(|| r#"{"scripts": {"check": "bun test"}}"#.to_owned());
        assert_eq!(preload_option(entry, &Scripts::read(line, &package)).is_some(), expected);
    }

    #[test]
    fn the_variable_is_set_only_where_it_serves_and_breaks_nothing() {
        check("/l/e.cjs", "npm run check", true);
        check("/l/e.cjs", "cargo test", false);
        check("/a b/e.cjs", "bun test", false);
        check("/l/e.cjs", "docker run -e BUN_OPTIONS shop bun test", false);
    }
}
