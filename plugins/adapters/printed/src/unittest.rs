//! What `unittest` prints, and Django's `manage.py test` with it.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::{outcome, phase, problem};
use glassbox_sdk::{Event, Report, Test, key};
use journal::command;
use reporting::failure::Failure;
use runner::output;
use std::collections::BTreeSet;

pub const SHAPE: Shape = Shape {
    runner: "unittest",
    programs: &["unittest", "manage.py"],
    is_named: |line| command::names_any(line, &["unittest"]) || command::names_with(line, "manage.py", "test"),
    no_tests: &["NO TESTS RAN"],
    totals,
    failures,
};

const RULE: &str = "======================================================================\n";

/// `Ran 3 tests in 0.001s`, an empty line, and `OK` or `FAILED (failures=1, skipped=1)`.
fn totals(printed: &str) -> Vec<Totals> {
    let (lines, mut all, mut failed_tests) = (Vec::from_iter(printed.lines()), Vec::new(), BTreeSet::new());
    for window in lines.windows(3) {
        // A failed subtest or class is counted as a failure, but not as a test that ran.
        let title = window[1].strip_prefix("FAIL: ").or_else(|| window[1].strip_prefix("ERROR: "));
        let title = title.filter(|title| RULE.trim_end() == window[0] && phase_of(title).is_none());
        failed_tests.extend(title.and_then(|title| title.split(')').next()));
        if let Some((ran, totals)) = counts(window) {
            let failed = std::mem::take(&mut failed_tests).len() as u64;
            all.push(Totals { passed: ran.saturating_sub(failed + totals.skipped), ..totals });
        }
    }
    all
}

/// How many tests ran, and what the verdict's line counts.
fn counts(lines: &[&str]) -> Option<(u64, Totals)> {
    let ran = lines[0].strip_prefix("Ran ").filter(|rest| rest.contains(" in "))?.split(' ').next()?.parse().ok()?;
    let counts = lines[2].strip_prefix("OK").or_else(|| lines[2].strip_prefix("FAILED"))?;
    let mut totals = Totals::at(lines[0]);
    for (word, count) in counts.trim_matches([' ', '(', ')']).split(", ").filter_map(|part| part.split_once('=')) {
        let is_skip = ["skipped", "expected failures"].contains(&word);
        totals.add(if is_skip { "skipped" } else { "failed" }, count.parse().ok()?);
    }
    Some((ran, totals))
}

/// Of `setUpClass`, `tearDownModule` and their like.
fn phase_of(title: &str) -> Option<&'static str> {
    [("setUp", phase::SETUP), ("tearDown", phase::TEARDOWN)]
        .iter()
        .find(|(start, _)| title.starts_with(start))
        .map(|pair| pair.1)
}

fn failures(printed: &str) -> Report {
    let mut report = Report::default();
    for block in printed.split(RULE).skip(1) {
        let Some((title, rest)) = block.split_once('\n') else { continue };
        let Some(title) = title.strip_prefix("FAIL: ").or_else(|| title.strip_prefix("ERROR: ")) else { continue };
        let text = output::blocks(rest, |line| line.starts_with("----------").then_some(""), |_| false);
        let failure = Failure::parse(text.first().map_or("", |(_, text)| text));
        // `test_total (shop.tests.Cart.test_total) (country='de')`; before Python 3.11 the path ends with the class.
        let (method, rest) = title.split_once(" (").unwrap_or((title, ""));
        let (path, subtest) = rest.split_once(')').unwrap_or_default();
        let class = path.strip_suffix(&format!(".{method}")).unwrap_or(path).rsplit('.').next().unwrap_or_default();
        if path.contains("unittest.loader._FailedTest") {
            report.events.push(Event::problem(problem::LOAD_ERROR, failure.text()));
            continue;
        }
        let outcome = if phase_of(method).is_some() { outcome::ERRORED } else { outcome::FAILED };
        let mut test = Test::new(format!("{class} › {method}{subtest}"), outcome);
        failure.add_to(&mut test);
        test.attrs.extend(phase_of(method).map(|phase| (key::PHASE.to_owned(), phase.to_owned())));
        report.tests.push(test);
    }
    report
}
