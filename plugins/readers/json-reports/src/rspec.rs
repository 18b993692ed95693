//! What `rspec --format json` writes.

use crate::stream;
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Location, Test, key};
use reporting::failure::Failure;
use reporting::json::{Fields, Value};
use reporting::{Findings, frames, text, title_path};
use std::io::BufRead;

pub fn recognize(document: &Value) -> bool {
    document["examples"][0].has("full_description")
        || document["summary"].has("example_count")
        || (document.has("version") && messages(document).any(|message| message.contains("\nFailure/Error:")))
}

pub fn read(input: &mut dyn BufRead, findings: &mut Findings) {
    let first = findings.tests().len();
    let report = stream(input, &["examples"], &["profile"], findings, &mut |_, example, findings| {
        test(&example).and_then(|test| findings.test(test));
    });
    let summary = &report["summary"];
    // An error outside the examples is told only among the messages.
    for message in messages(&report).filter(|message| message.contains(" occurred")) {
        let problem_type = if message.contains("hile loading ") { problem::LOAD_ERROR } else { problem::GLOBAL_ERROR };
        let failure = Failure::parse(message);
        let file = failure.location.as_ref().map_or("", |at| at.file.trim_start_matches("./"));
        findings.problem(problem_type, &failure.text(), file);
    }
    findings.expect_tests(summary.count(&["example_count"]), findings.tests().len() - first);
    findings.expect_failures(summary.count(&["failure_count", "errors_outside_of_examples_count"]), 0);
}

fn messages(report: &Value) -> impl Iterator<Item = &str> {
    report.items("messages").iter().filter_map(Value::as_str)
}

fn test(example: &Value) -> Option<Test> {
    let outcome = match example.text("status") {
        "" => return None,
        "passed" => outcome::PASSED,
        "pending" => outcome::SKIPPED,
        _ => outcome::FAILED,
    };
    let (title, full_title) = (example.text("description"), example.text("full_description"));
    let name =
        full_title.strip_suffix(title).map_or_else(|| title_path([full_title]), |groups| title_path([groups, title]));
    let mut test = Test::new(name, outcome);
    test.duration_ms = (example.number("run_time") * 1000.0).round() as u64;
    let file = example.text("file_path").trim_start_matches("./");
    if !file.is_empty() {
        test.attrs.add(key::FILE, file);
    }
    if outcome == outcome::FAILED {
        failure(&example["exception"]).add_to(&mut test);
        let declared = || Location { file: file.to_owned(), line: example.number("line_number") as u32, column: 0 };
        test.location = test.location.or_else(|| (!file.is_empty()).then(declared));
    }
    Some(test)
}

fn failure(exception: &Value) -> Failure {
    let (class, message) = (exception.text("class"), text::dedent(&text::clean(exception.text("message"))));
    // The backtrace is unfiltered here, and mostly RSpec's own.
    let frames = exception.items("backtrace").iter().filter_map(Value::as_str);
    let own: Vec<&str> = frames.filter(|frame| frames::own_location(frame).is_some()).collect();
    Failure {
        message: if class.is_empty() || class.starts_with("RSpec::") { message } else { format!("{class}: {message}") },
        location: own.first().and_then(|frame| frames::location(frame)),
        stack: own.join("\n"),
        ..Failure::default()
    }
}
