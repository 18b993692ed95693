//! The failures that Playwright's own reporters print.

use crate::shape::{Shape, Totals, tally};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Report, Test, key, stack};
use journal::command;
use runner::source;

pub const SHAPE: Shape = Shape {
    runner: "playwright",
    programs: &["playwright"],
    is_named: |line| command::names_with(line, "playwright", "test"),
    no_tests: &["No tests found"],
    totals,
    failures,
};

/// Lines such as `  2 passed (1.2s)`, which follow `Running 3 tests using 1 worker`.
fn totals(printed: &str) -> Vec<Totals> {
    let mut all = Vec::<Totals>::new();
    for line in printed.lines() {
        if line.starts_with("Running ") && line.contains(" using ") && line.contains(" worker") {
            all.push(Totals::default());
        } else if let Some((totals, (count, word))) = all.last_mut().zip(tally(line))
            && line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with(' '))
            && !["passing", "failing", "pending"].contains(&word)
            && totals.add(word, count)
        {
            line.trim().clone_into(&mut totals.line);
        }
    }
    all.retain(|totals| !totals.line.is_empty());
    all
}

fn failures(printed: &str) -> Report {
    let mut tests: Vec<Test> = Vec::new();
    let mut is_in_message = false;
    let mut is_in_flaky_list = false;
    for line in printed.lines() {
        let text = line.trim();
        if let Some(test) =
            text.split_once(") ").filter(|(number, _)| is_number(number)).and_then(|(_, rest)| heading(rest))
        {
            tests.push(test);
            is_in_message = true;
        } else if let Some((_, tally)) =
            text.split_once(' ').filter(|(number, rest)| is_number(number) && !rest.contains('|'))
        {
            is_in_flaky_list = tally == "flaky";
            is_in_message &= line.starts_with("    ");
        } else if let Some(flaky) = heading(text).filter(|_| is_in_flaky_list) {
            let same = tests.iter_mut().filter(|test| test.name == flaky.name && test.attrs == flaky.attrs);
            same.for_each(|test| outcome::FLAKY.clone_into(&mut test.outcome));
        } else if let Some(test) = tests.last_mut().filter(|_| is_in_message) {
            is_in_message = add_line(test, line);
        }
    }
    for test in &mut tests {
        test.message = test.message.trim().to_owned();
    }
    Report { tests, ..Report::default() }
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}

/// `[project] › file:line:column › group › title ───`
fn heading(text: &str) -> Option<Test> {
    let text = text.trim_end_matches(['─', ' ']);
    let project = text.strip_prefix('[').and_then(|rest| rest.split_once("] › "));
    let (place, name) = project.map_or(text, |(_, rest)| rest).split_once(" › ")?;
    let location = source::location(place)?;
    let mut test = Test::new(name, outcome::FAILED);
    test.attrs.add(key::FILE, &location.file);
    project.into_iter().for_each(|(project, _)| test.attrs.add(key::PROJECT, project));
    Some(Test { location: Some(location), ..test })
}

/// Returns whether the failure goes on.
fn add_line(test: &mut Test, line: &str) -> bool {
    let text = line.trim();
    if ["attachment #", "Error Context:", "Retry #"].iter().any(|start| text.starts_with(start)) {
        return false;
    }
    let gutter = text.split_once('|').map(|(gutter, _)| gutter.trim_matches(['>', ' ']));
    match gutter {
        Some(number) if text.starts_with('>') => {
            if let (Some(location), Ok(line)) = (&mut test.location, number.parse()) {
                (location.line, location.column) = (line, 0);
            }
        }
        Some(number) if number.is_empty() || is_number(number) => {}
        _ if stack::syntax(text) == Some(stack::Syntax::V8) => test.stack += &format!("    {text}\n"),
        _ => test.message += &format!("{}\n", line.strip_prefix("    ").unwrap_or(line)),
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_failures_and_flaky_tests() {
        let printed = "
  1) [webkit] › tests/a.spec.ts:3:5 › cart › adds ─────

    Error: expect(received).toBe(expected)

    Received: 1

      4 |   const total = 1;
    > 5 |   expect(total).toBe(2);
        |                 ^
        at /app/tests/a.spec.ts:5:17

    Error Context: test-results/a/error-context.md

  2) tests/b.spec.ts:1:1 › pays ──

    Error: once

  1 failed
    [webkit] › tests/a.spec.ts:3:5 › cart › adds ─────
  1 flaky
    tests/b.spec.ts:1:1 › pays ──
  3 passed (2s)
";
        let describe = |test: &Test| {
            format!("{} {} {}: {}", test.outcome, test.name, test.location.as_ref().unwrap().line, test.message)
        };
        assert_eq!(
            failures(printed).tests.iter().map(describe).collect::<Vec<_>>(),
            [
                "failed cart › adds 5: Error: expect(received).toBe(expected)\n\nReceived: 1",
                "flaky pays 1: Error: once"
            ]
        );
    }
}
