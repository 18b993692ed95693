//! The failures that Jest's default reporter prints.

use glassbox_sdk::value::problem;
use glassbox_sdk::{Event, Report};
use runner::{output, source};

pub fn read(printed: &str) -> Report {
    // Jest repeats every failure under this line.
    let printed = printed.split("Summary of all failing tests").next().unwrap_or(printed);
    let ends = |line: &str| !line.is_empty() && !line.starts_with(' ');
    let mut report = Report::default();
    for (title, body) in output::blocks(printed, |line| line.strip_prefix("  ● "), ends) {
        match title {
            "Console" => {}
            "Test suite failed to run" => report.events.push(Event::problem(problem::LOAD_ERROR, body.trim())),
            name => report.tests.push(source::failed_js_test(name, &body)),
        }
    }
    report
}
