//! The failures that Vitest's default reporter prints.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::problem;
use glassbox_sdk::{AttrsExt, Event, Report, key};
use journal::command;
use runner::{output, source};

pub const SHAPE: Shape = Shape {
    runner: "vitest",
    programs: &["vitest"],
    is_named: |line| command::names_any(line, &["vitest"]),
    no_tests: &["No test files found"],
    totals: |printed| printed.lines().filter_map(totals).collect(),
    failures,
};

/// `      Tests  1 failed | 2 passed (3)`
fn totals(line: &str) -> Option<Totals> {
    let list = line.trim_start().strip_prefix("Tests  ")?;
    if list == "no tests" { Some(Totals::at(line)) } else { Totals::listed(line, list.rsplit_once(" (")?.0, '|') }
}

fn failures(printed: &str) -> Report {
    let blocks = output::blocks(printed, |line| line.strip_prefix(" FAIL  "), |line| line.starts_with('⎯'));
    let mut report = Report::default();
    for (index, (title, _)) in blocks.iter().enumerate() {
        // Tests that failed alike share the text under the last of them.
        let body = blocks[index..].iter().map(|(_, body)| body.trim()).find(|body| !body.is_empty()).unwrap_or("");
        if let Some((file, name)) = title.split_once(" > ") {
            let mut test = source::failed_js_test(&name.replace(" > ", " › "), body);
            test.attrs.add(key::FILE, file);
            report.tests.push(test);
        } else {
            report.events.push(
                Event::problem(problem::LOAD_ERROR, body).attr(key::FILE, title.split(" [").next().unwrap_or(title)),
            );
        }
    }
    report
}
