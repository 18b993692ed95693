//! The line that runs one test of Bun again.

use bun_output::GROUP_HOOK;
use glassbox_sdk::adapter::Run;
use glassbox_sdk::{AttrsExt, Report, Test, key};
use journal::invocation::Invocation;
use runner::rerun;

/// The hook's attr for a test's name as Bun matches it; empty if Bun did not tell.
const OWN_NAME: &str = "bun-name";
/// Those that a single test needs too.
const OPTIONS: [&str; 7] =
    ["--preload=", "--timeout=", "--env-file=", "--config=", "--conditions=", "--environment=", "--globals="];

pub fn add(report: &mut Report, mut invocations: Vec<Invocation>, run: &Run) {
    // Bun does not show a preload its arguments.
    for invocation in &mut invocations {
        let start = |text: &str| text.find("bun test").map(|at| text[at..].to_owned());
        let line = start(&invocation.script).or_else(|| start(&run.command.line)).unwrap_or_default();
        invocation.words.extend(Invocation::in_line(&line, "", &["bun"], &OPTIONS).words.into_iter().skip(1));
    }
    let cwd = run.attrs.value(key::CWD).unwrap_or_default();
    for event in report.events.iter_mut().filter(|event| event.attrs.has(key::FILE)) {
        let file = event.attrs.value(key::FILE).unwrap_or_default();
        let path = invocations.iter().filter_map(|invocation| invocation.path_of(file, cwd)).min_by_key(String::len);
        event.attrs.extend(path.map(|path| (key::SELECTOR.to_owned(), format!("./{path}"))));
    }
    rerun::add(report, &invocations, run, "bun", select);
    report.tests.iter_mut().for_each(|test| test.attrs.retain(|(key, _)| key != OWN_NAME));
}

/// Without `./`, a path is a filter that other files match too.
fn select(test: &Test, file: &str) -> Vec<String> {
    let file = if file.starts_with('/') { file.to_owned() } else { format!("./{file}") };
    if let Some(name) = test.attrs.value(OWN_NAME).filter(|name| !name.is_empty()) {
        return vec![file, "-t".to_owned(), rerun::exactly(name)];
    }
    let (titles, end) = test.name.strip_suffix(GROUP_HOOK).map_or((test.name.as_str(), "$"), |groups| (groups, ""));
    if titles.is_empty() || titles.starts_with("a test of ") {
        return vec![file];
    }
    // Bun 1.2 puts a space in front, and what parts two titles may have been a ` > ` inside one.
    vec![file, "-t".to_owned(), format!("^ ?{}{end}", rerun::escaped(titles).replace(" › ", "[ >]+"))]
}
