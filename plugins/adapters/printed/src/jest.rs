//! The failures that Jest's default reporter prints.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::problem;
use glassbox_sdk::{AttrsExt, Event, Report, key};
use journal::command;
use runner::{output, source};

pub const SHAPE: Shape = Shape {
    runner: "jest",
    programs: &["jest"],
    is_named: |line| command::names_any(line, &["jest"]),
    no_tests: &["No tests found"],
    totals: |printed| printed.lines().filter_map(totals).collect(),
    failures,
};

/// `Tests:       1 failed, 2 passed, 3 total`
fn totals(line: &str) -> Option<Totals> {
    Totals::listed(line, line.strip_prefix("Tests:  ").filter(|list| list.ends_with(" total"))?, ',')
}

fn failures(printed: &str) -> Report {
    // Jest repeats every failure between these lines.
    let mut parts = printed.split("Summary of all failing tests");
    let first = parts.next().unwrap_or_default();
    let parts = [first].into_iter().chain(parts.filter_map(|part| Some(part.split_once("\nTest Suites:")?.1)));
    let mut report = Report::default();
    let files = parts.flat_map(|part| output::blocks(part, file, |line| line.starts_with("Test Suites:")));
    for (file, text) in files {
        let ends = |line: &str| !line.is_empty() && !line.starts_with(' ');
        for (title, body) in output::blocks(&text, |line| line.strip_prefix("  ● "), ends) {
            match title {
                "Console" => {}
                "Test suite failed to run" => {
                    report.events.push(Event::problem(problem::LOAD_ERROR, body.trim()).attr(key::FILE, file));
                }
                name => {
                    let mut test = source::failed_js_test(name, &body);
                    test.attrs.add(key::FILE, file);
                    report.tests.push(test);
                }
            }
        }
    }
    report
}

/// `FAIL web ./cart.test.js (5.1 s)`, where the project and the time may be missing.
fn file(line: &str) -> Option<&str> {
    let words = line.trim_start().strip_prefix("FAIL ").filter(|_| !line.starts_with("  "))?.split(" (").next()?;
    Some(words.rsplit(' ').next()?.trim_start_matches("./"))
}
