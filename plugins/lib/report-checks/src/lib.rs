//! Test helpers for the readers of reports.

use glassbox_sdk::{Attrs, AttrsExt, Report, key, kind};
use std::fmt::Write;
use std::path::{Path, PathBuf};

const MUTATIONS: usize = 300;
const TRUNCATIONS: usize = 200;

/// A path in the repository's `tests` folder.
pub fn tests_path(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests").join(path)
}

/// A file of `tests/fixtures/reports`.
pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(tests_path("fixtures/reports").join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

/// A report as text to compare: a line for each test, event and warning, with its details below it.
pub fn render(report: &Report) -> String {
    let mut text = String::new();
    for test in &report.tests {
        let at = test.location.as_ref().map(|at| format!(" at {}:{}:{}", at.file, at.line, at.column));
        let timing = timing(test.started, test.duration_ms);
        writeln!(text, "{} {}{}{timing}", test.outcome, test.name, at.unwrap_or_default()).unwrap();
        details(&mut text, &[("message", &test.message), ("stack", &test.stack)], &test.attrs);
    }
    for event in &report.events {
        writeln!(text, "{}{}", event.kind, timing(event.time, 0)).unwrap();
        details(&mut text, &[("text", &event.text)], &event.attrs);
    }
    for warning in &report.warnings {
        writeln!(text, "warning: {warning}").unwrap();
    }
    text
}

fn timing(time: u64, duration_ms: u64) -> String {
    let start = (time > 0).then(|| format!(" @{}", time / 1_000_000));
    start.into_iter().chain((duration_ms > 0).then(|| format!(" {duration_ms}ms"))).collect()
}

fn details(text: &mut String, fields: &[(&str, &String)], attrs: &Attrs) {
    let fields = fields.iter().copied().filter(|(_, value)| !value.is_empty());
    for (key, value) in fields.chain(attrs.iter().map(|(key, value)| (key.as_str(), value))) {
        for line in format!("{key}: {}", value.replace('\n', "\n  | ")).split('\n') {
            writeln!(text, "{}", format!("  {line}").trim_end()).unwrap();
        }
    }
}

/// The outcomes of a report's tests and the types of its problems, in one line.
pub fn outline(report: &Report) -> String {
    let problems = report.events.iter().filter(|event| event.kind == kind::PROBLEM);
    let types = problems.filter_map(|problem| problem.attrs.value(key::TYPE));
    report.tests.iter().map(|test| test.outcome.as_str()).chain(types).collect::<Vec<_>>().join(" ")
}

/// Feeds `read` truncations and seeded mutations of a sample. It must not panic, and what it gives must be well formed.
/// A cut that loses anything must be told, unless `may_end_at` says that the format could end there.
pub fn survives_damage(sample: &[u8], may_end_at: impl Fn(&[u8]) -> bool, read: impl Fn(&[u8]) -> Report) {
    const SPLICES: [&str; 12] = ["<", ">", "\"", "\\", "&", "\n", "{", "[", "é", "-", "99999999999999999999", "    "];
    let mut random = fastrand::Rng::with_seed(sample.len() as u64);
    let whole = read(sample);
    let line_ends = (1..sample.len()).filter(|&length| sample[length - 1] == b'\n');
    for length in (1..sample.len()).step_by(sample.len().div_ceil(TRUNCATIONS)).chain(line_ends) {
        let report = read(&sample[..length]);
        assert_well_formed(&report);
        let found = outline(&report);
        let is_told = found.contains("incomplete-report") || found == outline(&whole);
        assert!(is_told || may_end_at(&sample[..length]), "a cut after {length} bytes reads as whole: {found}");
    }
    for _ in 0..MUTATIONS {
        let mut damaged = sample.to_vec();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..damaged.len());
            let end = (start + random.usize(..8)).min(damaged.len() - 1);
            let patch = match random.u8(..3) {
                0 => SPLICES[random.usize(..SPLICES.len())].into(),
                1 => sample[random.usize(..sample.len())..].iter().copied().take(40).collect(),
                _ => vec![random.u8(..); end - start],
            };
            damaged.splice(start..end, patch);
        }
        assert_well_formed(&read(&damaged));
    }
}

/// What the host may assume of any report.
pub fn assert_well_formed(report: &Report) {
    const OUTCOMES: [&str; 7] = ["passed", "failed", "skipped", "flaky", "timed-out", "interrupted", "errored"];
    for test in &report.tests {
        assert!(OUTCOMES.contains(&test.outcome.as_str()), "{test:?}");
        assert!(test.message.len().max(test.stack.len()) <= 16 * 1024);
    }
    for event in &report.events {
        assert!(event.test.is_none_or(|index| (index as usize) < report.tests.len()), "{event:?}");
    }
}
