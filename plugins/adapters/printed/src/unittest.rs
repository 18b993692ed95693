//! What `unittest` prints, and Django's `manage.py test` with it.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Event, Report, Test, key};
use journal::command;
use reporting::failure::Failure;
use runner::output;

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
    let lines = Vec::from_iter(printed.lines());
    let of = |window: &[&str]| {
        let ran: u64 =
            window[0].strip_prefix("Ran ").filter(|rest| rest.contains(" in "))?.split(' ').next()?.parse().ok()?;
        let counts = window[2].strip_prefix("OK").or_else(|| window[2].strip_prefix("FAILED"))?;
        let mut totals = Totals::at(window[0]);
        for (word, count) in counts.trim_matches([' ', '(', ')']).split(", ").filter_map(|part| part.split_once('=')) {
            let is_skip = ["skipped", "expected failures"].contains(&word);
            totals.add(if is_skip { "skipped" } else { "failed" }, count.parse().ok()?);
        }
        Some(Totals { passed: ran.saturating_sub(totals.failed + totals.skipped), ..totals })
    };
    lines.windows(3).filter_map(of).collect()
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
        let mut test = Test::new(&format!("{class} › {method}{subtest}"), outcome::FAILED);
        failure.add_to(&mut test);
        if let Some(phase) =
            [("setUp", "setup"), ("tearDown", "teardown")].iter().find(|(start, _)| method.starts_with(start))
        {
            test.attrs.add(key::PHASE, phase.1);
        }
        report.tests.push(test);
    }
    report
}
