//! The failures that Vitest's default reporter prints.

use glassbox_sdk::value::problem;
use glassbox_sdk::{AttrsExt, Event, Report, key};
use runner::{output, source};

pub fn read(printed: &str) -> Report {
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
