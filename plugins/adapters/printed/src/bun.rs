//! What `bun test` prints.

use crate::shape::{Shape, Totals};
use bun_output::{Part, Transcript};
use glassbox_sdk::Report;
use glassbox_sdk::value::outcome;

pub const SHAPE: Shape = Shape {
    runner: "bun",
    programs: &["bun"],
    // `bun run test` may start any runner.
    is_named: |line| Vec::from_iter(journal::command::words(line)).windows(2).any(|pair| pair == ["bun", "test"]),
    no_tests: &["did not match any test files", "matched 0 tests", "No tests found!", "0 test files matching"],
    totals,
    failures,
};

fn parts(printed: &str) -> Vec<Part> {
    let mut transcript = Transcript::default();
    printed.lines().for_each(|line| transcript.read(line));
    transcript.finish()
}

fn totals(printed: &str) -> Vec<Totals> {
    let all = if printed.contains(" across ") { parts(printed) } else { Vec::new() };
    all.into_iter().filter_map(|part| part.totals).collect()
}

fn failures(printed: &str) -> Report {
    let mut report = Report::default();
    for part in parts(printed) {
        let tests = part.results.into_iter().map(|result| result.test);
        report.tests.extend(tests.filter(|test| [outcome::FAILED, outcome::TIMED_OUT].contains(&&*test.outcome)));
        report.events.extend(part.problems);
    }
    report
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_failures_are_named() {
        let printed = "a.test.ts:\n(pass) a\nerror: no\n(fail) b > c\n\n 1 pass\n 1 fail\nRan 2 tests across 1 file.\n";
        assert_eq!(Vec::from_iter(super::failures(printed).tests.into_iter().map(|test| test.name)), ["b › c"]);
        assert_eq!(Vec::from_iter(super::totals(printed).iter().map(|it| (it.passed, it.failed))), [(1, 1)]);
    }
}
