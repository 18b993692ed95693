//! The failures and errors that pytest prints.

use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Event, Location, Report, Test, key, stack};
use runner::{output, source};

pub fn read(printed: &str) -> Report {
    let mut report = Report::default();
    for (title, body) in output::blocks(printed, title, |line| line.starts_with("===")) {
        if let Some(file) = title.strip_prefix("ERROR collecting ") {
            report.events.push(Event::problem(problem::COLLECTION_ERROR, body.trim()).attr(key::FILE, file));
        } else {
            report.tests.push(failure(title, &body));
        }
    }
    report
}

fn title(line: &str) -> Option<&str> {
    let inner = line.strip_prefix('_')?.strip_suffix('_')?.trim_matches('_');
    Some(inner.strip_prefix(' ')?.strip_suffix(' ')?).filter(|title| !title.starts_with("_ "))
}

fn failure(title: &str, body: &str) -> Test {
    let (traceback, output) = body.split_once("- Captured ").unwrap_or((body, ""));
    let mut test = match title.strip_prefix("ERROR at ").and_then(|rest| rest.split_once(" of ")) {
        Some((phase, name)) => {
            Test { attrs: vec![(key::PHASE.into(), phase.into())], ..Test::new(name, outcome::ERRORED) }
        }
        None => Test::new(title, outcome::FAILED),
    };
    let errors: Vec<_> = traceback.lines().filter_map(|line| line.strip_prefix("E ")).map(str::trim).collect();
    test.message = if errors.is_empty() { traceback.trim().to_owned() } else { errors.join("\n") };
    test.location = traceback.lines().rev().find_map(own_frame);
    if let Some((_, output)) = output.split_once('\n') {
        test.attrs.add(key::OUTPUT, output.trim_end());
    }
    test
}

/// `tests/test_a.py:12: AssertionError`
fn own_frame(line: &str) -> Option<Location> {
    let place = source::location(line.split(' ').next()?.strip_suffix(':')?)?;
    Some(place).filter(|place| place.file.ends_with(".py") && !stack::is_library(&place.file))
}
