//! The SQL statements of failed tests, in their own processes and in the servers that the command starts.

mod tokens;
mod wording;

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{AttrsExt, Confidence, Manifest, Plugin, Report, Result, export, key, manifest};
use runner::hooks::{self, Python};
use serde_json::Value;

const NAME: &str = "sql";
/// Below the runners' adapters, so that it is told when their tests failed.
const CONFIDENCE: Confidence = 5;
/// Of each failed test, and of the statements that failed at other times, the latest are kept.
const MOST_STATEMENTS: usize = 200;
const NODE_MODULES: [(&str, &str); 2] = [
    ("drivers.cjs", include_str!("../hooks/drivers.cjs")),
    ("statements.cjs", include_str!("../hooks/statements.cjs")),
];
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_statements", include_str!("../hooks/glassbox_statements.py")),
        ("glassbox_sqlite", include_str!("../hooks/glassbox_sqlite.py")),
        ("glassbox_psycopg", include_str!("../hooks/glassbox_psycopg.py")),
    ],
    on_import: &[
        ("sqlite3.dbapi2", "glassbox_sqlite.watch"),
        ("psycopg", "glassbox_psycopg.watch"),
        ("psycopg2", "glassbox_psycopg.watch_version_2"),
    ],
    pytest_plugin: None,
};

struct Sql;

impl Plugin for Sql {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Sql {
    fn detect(_: Command) -> Confidence {
        CONFIDENCE
    }

    fn prepare(run: Run) -> Result<Launch> {
        let launch = hooks::node(Launch::default(), &run, NAME, include_str!("../hooks/preload.cjs"), &NODE_MODULES);
        Ok(hooks::python(launch, &run, &PYTHON))
    }

    fn parse(run: Run, exit_code: Option<i32>) -> Result<Report> {
        let span =
            |text: &str| text.split_once('-').and_then(|(start, end)| Some(start.parse().ok()?..=end.parse().ok()?));
        let failures: Vec<std::ops::RangeInclusive<u64>> =
            run.attrs.values(key::FAILURE_TIME).filter_map(span).collect();
        if failures.is_empty() && exit_code == Some(0) {
            return Ok(Report::default());
        }
        let failure_at = |millisecond: u64| failures.iter().position(|span| span.contains(&millisecond));
        // A statement that also fails while tests pass is no lead, which only its other occurrences tell.
        let is_wanted =
            |line: &Value| line["level"] != "info" || failure_at(line["time"].as_f64().unwrap_or(0.0) as u64).is_some();
        let mut report = journal::read_all(&run, NAME, is_wanted)?.report;
        let mut counts = vec![0; failures.len() + 1];
        report.events.sort_by_key(|event| std::cmp::Reverse(event.time));
        report.events.retain(|event| {
            let count = &mut counts[failure_at(event.time / 1_000_000).unwrap_or(failures.len())];
            *count += 1;
            *count <= MOST_STATEMENTS && !event.text.is_empty()
        });
        report.events.reverse();
        report.events.iter_mut().for_each(wording::word);
        Ok(report)
    }
}

export!(Sql: adapter);
