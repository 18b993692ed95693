//! Gives each failure the shell line that runs it again.

use glassbox_sdk::adapter::Run;
use glassbox_sdk::value::problem;
use glassbox_sdk::{Attrs, AttrsExt, Report, Test, key, kind};
use journal::invocation::Invocation;

/// A summary has room for few, and a query for one at a time.
const MOST_LINES: usize = 2_000;

/// The arguments by which a runner selects a test, given its file as the runner sees it. A hook's `selector` comes first.
pub type Select = fn(&Test, &str) -> Vec<String>;

/// `runner` is the word by which scripts name it.
pub fn add(report: &mut Report, invocations: &[Invocation], run: &Run, runner: &str, select: Select) {
    let cwd = run.attrs.value(key::CWD).unwrap_or_default();
    let line = |attrs: &Attrs, time: u64, selector: &dyn Fn(&str) -> Vec<String>| {
        let file = attrs.value(key::FILE)?;
        let invocation = Invocation::of_file(invocations, file, time, cwd)?;
        let whole = || if file.starts_with('/') { file.to_owned() } else { format!("{cwd}/{file}") };
        let selector = selector(&invocation.path_of(file, cwd).unwrap_or_else(whole));
        (!selector.is_empty()).then(|| invocation.line(&selector, runner, &run.command.line, cwd))
    };
    for test in report.tests.iter_mut().filter(|test| !test.message.is_empty()).take(MOST_LINES) {
        let given = Vec::from_iter(test.attrs.values(key::SELECTOR).map(str::to_owned));
        let selector = |file: &str| if given.is_empty() { select(test, file) } else { given.clone() };
        let rerun = line(&test.attrs, test.started, &selector);
        test.attrs.extend(rerun.map(|rerun| (key::RERUN.to_owned(), rerun)));
    }
    for event in report.events.iter_mut().filter(|event| event.kind == kind::PROBLEM).take(MOST_LINES) {
        let given = Vec::from_iter(event.attrs.values(key::SELECTOR).map(str::to_owned));
        let is_of_test_file =
            matches!(event.attrs.value(key::TYPE), Some(problem::LOAD_ERROR | problem::COLLECTION_ERROR));
        let selector =
            |file: &str| if given.is_empty() && is_of_test_file { vec![file.to_owned()] } else { given.clone() };
        let rerun = line(&event.attrs, event.time, &selector);
        event.attrs.extend(rerun.map(|rerun| (key::RERUN.to_owned(), rerun)));
    }
    let attrs = report.tests.iter_mut().map(|test| &mut test.attrs);
    for attrs in attrs.chain(report.events.iter_mut().map(|event| &mut event.attrs)) {
        attrs.retain(|(key, _)| key != key::SELECTOR);
    }
}

/// The line for a runner that has no hook, and that the command line starts itself. An option that ends in `=` has a value.
pub fn beside(run: &Run, runner: &str, start: &[&str], options: &[&str], selector: &[String]) -> String {
    let cwd = run.attrs.value(key::CWD).unwrap_or_default();
    Invocation::in_line(&run.command.line, cwd, start, options).line(selector, runner, &run.command.line, cwd)
}

/// A regular expression that matches `text` and nothing else.
pub fn exactly(text: &str) -> String {
    format!("^{}$", escaped(text))
}

/// The text with a backslash before each sign of a regular expression.
pub fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| "\\^$*+?.()|[]{}".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// The name as JavaScript's runners match it: its titles, joined by spaces.
pub fn full_title(test: &Test) -> String {
    exactly(&test.name.replace(" › ", " "))
}
