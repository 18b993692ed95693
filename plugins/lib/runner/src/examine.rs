//! Starts a runner again for a trial. Its hooks read the task, choose the tests, and keep it from writing to the project.

use glassbox_sdk::adapter::Run;
use glassbox_sdk::examiner::{Arrangement, Start, Task};
use glassbox_sdk::{AttrsExt, Report, Result, key};
use journal::invocation::Invocation;
use serde_json::{Value, json};

/// They make Node, nyc, coverage.py or pytest-cov write coverage.
const COVERAGE_VARIABLES: [&str; 5] = ["NODE_V8_COVERAGE", "NYC_", "NODE_PRELOAD_", "COVERAGE_PROCESS_", "COV_CORE_"];
/// Those of Node's own runner that write files or choose them, each with whether it takes a value.
const NODE_OPTIONS: [(&str, bool); 9] = [
    ("test-reporter", true),
    ("test-coverage-", true),
    ("test-coverage", false),
    ("test-update-snapshots", false),
    ("test-rerun-failures", true),
    ("test-shard", true),
    ("test-concurrency", true),
    ("test-random-seed", true),
    ("test-randomize", false),
];

/// How a runner is examined.
#[derive(Default)]
pub struct Examined {
    /// Paths in the scratch folder and sources of the hooks that only a trial needs.
    pub files: &'static [(&'static str, &'static str)],
    /// Whether the runner is an option of Node, whose arguments are the files.
    pub is_node_itself: bool,
    /// Whether it takes long to start, and its hooks can hold it before any code of the user's runs.
    pub can_wait: bool,
}

/// Tells each test which start of the runner ran it.
pub fn note_starts(report: &mut Report, invocations: &[Invocation], run: &Run, adapter: &str) {
    if report.tests.iter().all(|test| test.message.is_empty()) {
        return;
    }
    let cwd = run.attrs.value(key::CWD).unwrap_or_default();
    for test in &mut report.tests {
        let start =
            test.attrs.value(key::FILE).and_then(|file| Invocation::of_file(invocations, file, test.started, cwd));
        test.attrs.extend(start.map(|start| (key::START.to_owned(), id(adapter, start.time))));
    }
}

fn id(adapter: &str, time: f64) -> String {
    format!("{adapter}@{time:.3}")
}

impl Examined {
    pub fn starts(&self, adapter: &str) -> Result<Vec<Start>> {
        let mut starts = Vec::new();
        journal::each_line(adapter, |line| starts.extend(self.start(adapter, &line)))?;
        Ok(starts)
    }

    fn start(&self, adapter: &str, line: &Value) -> Option<Start> {
        let process = &line["process"];
        let words = Vec::from_iter(process["words"].as_array()?.iter().filter_map(Value::as_str));
        let arguments = match self.is_node_itself {
            true => sparing_options(words.get(..=process["options"].as_u64()? as usize)?),
            false => words,
        };
        let variables = process["variables"].as_object()?.iter().filter_map(|(name, value)| {
            let value = value.as_str().filter(|_| !COVERAGE_VARIABLES.iter().any(|start| name.starts_with(start)))?;
            let value = match name.as_str() {
                "NODE_OPTIONS" => sparing_options(&Vec::from_iter(value.split(' '))).join(" "),
                _ => value.to_owned(),
            };
            Some((name.clone(), value))
        });
        Some(Start {
            id: id(adapter, line["time"].as_f64()?),
            arguments: arguments.into_iter().map(str::to_owned).collect(),
            folder: line["cwd"].as_str()?.to_owned(),
            variables: variables.collect(),
            attrs: Vec::from_iter(self.can_wait.then(|| (key::WAITS.to_owned(), String::new()))),
        })
    }

    pub fn arrange(&self, adapter: &str, start: Option<&Start>, task: &Task) -> Arrangement {
        let mut arrangement = arrangement(task, self.files);
        if let Some(start) = start.filter(|start| self.is_node_itself && start.id.starts_with(&format!("{adapter}@"))) {
            let mut files = Vec::new();
            let all = task.attrs.values(key::OTHER_FILE).filter(|_| task.tests.is_empty());
            for file in task.tests.iter().map(|test| test.file.as_str()).chain(all) {
                files.extend((!files.contains(&file)).then_some(file));
            }
            // One file runs without a second process, unless an option needs the runner.
            let needs_runner = |word: &String| word.contains("-global-setup") || word.contains("config-file");
            let has_runner = files.len() > 1 || start.arguments.iter().any(needs_runner);
            let runner = ["--test", "--test-concurrency=1"].into_iter().filter(|_| has_runner);
            arrangement.arguments = runner.chain(files).map(str::to_owned).collect();
        }
        arrangement
    }
}

/// Node's options without `--test`, those of [`NODE_OPTIONS`] and nyc's preload.
fn sparing_options<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let (mut kept, mut rest) = (Vec::new(), words.iter().copied().peekable());
    while let Some(word) = rest.next() {
        let name = word.strip_prefix("--").map(|name| name.trim_start_matches("experimental-").replace('_', "-"));
        let dropped = name.as_ref().and_then(|name| NODE_OPTIONS.iter().find(|(start, _)| name.starts_with(start)));
        let is_nyc = rest.peek().is_some_and(|file| file.contains("/node-preload/")) && word == "--require";
        if is_nyc || dropped.is_some_and(|(_, takes_value)| *takes_value && !word.contains('=')) {
            rest.next();
        } else if dropped.is_none() && word != "--test" && word != "--test=true" {
            kept.push(word);
        }
    }
    kept
}

/// The task, as the hooks of every language read it, and an adapter's `files`.
pub fn arrangement(task: &Task, files: &[(&str, &str)]) -> Arrangement {
    let tests = task
        .tests
        .iter()
        .map(|test| json!({"file": test.file, "name": test.name, "project": test.project, "subject": test.is_subject}));
    let watches = task.watches.iter().map(|watch| json!({"handle": watch.function.handle, "line": watch.line}));
    let probe = task
        .probe
        .as_ref()
        .map(|probe| json!({"file": probe.file, "line": probe.line, "expressions": probe.expressions}));
    let all = |key| Vec::from_iter(task.attrs.values(key));
    let task = json!({
        "tests": Vec::from_iter(tests),
        "watches": Vec::from_iter(watches),
        "probe": probe,
        "root": task.attrs.value(key::ROOT),
        "copyOf": task.attrs.value(key::COPY_OF),
        "coverage": task.attrs.has(key::COVERAGE),
        "subjectsFirst": task.attrs.has(key::SUBJECTS_FIRST),
        "waits": task.attrs.has(key::WAITS),
        "localOnly": task.attrs.has(key::LOCAL_ONLY),
        "otherFiles": all(key::OTHER_FILE),
        "editedFiles": all(key::EDITED_FILE),
    });
    let files = files.iter().map(|&(path, source)| (path.to_owned(), source.to_owned()));
    Arrangement { arguments: Vec::new(), files: files.chain([("task.json".to_owned(), task.to_string())]).collect() }
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(options: &str, expected: &str) {
        assert_eq!(super::sparing_options(&Vec::from_iter(options.split(' '))).join(" "), expected);
    }

    #[test]
    fn the_options_that_write_files_are_dropped_with_their_values() {
        check("node --test --import tsx --test-reporter junit --test-reporter-destination=a.xml", "node --import tsx");
        check("--experimental-test-coverage --test-coverage-lines 80 --test-only", "--test-only");
        check("--test_update_snapshots --require ./env.js", "--require ./env.js");
        check("--require /p/node_modules/node-preload/preload-path/node-preload.js --no-warnings", "--no-warnings");
    }
}
