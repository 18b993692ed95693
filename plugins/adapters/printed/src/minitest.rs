//! What minitest's own reporter prints, and that of Rails with it.

use crate::shape::{Shape, Totals};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{Report, Test, stack};
use reporting::frames;
use runner::{output, source};

pub const SHAPE: Shape = Shape {
    runner: "minitest",
    programs: &["ruby", "rake", "rails"],
    // `ruby a_test.rb` may as well be test-unit.
    is_named: |_| false,
    no_tests: &[],
    totals: |printed| printed.lines().filter_map(totals).collect(),
    failures,
};

/// `7 runs, 6 assertions, 2 failures, 2 errors, 1 skips`; minitest-reporters says `tests`.
fn totals(line: &str) -> Option<Totals> {
    let mut parts = line.strip_suffix(" skips")?.split(", ");
    let mut next = |words: &[&str]| {
        let part = parts.next()?;
        let (count, word) = part.split_once(' ').unwrap_or((part, ""));
        count.parse::<u32>().ok().filter(|_| words.contains(&word)).map(u64::from)
    };
    let (runs, _) = (next(&["runs", "tests"])?, next(&["assertions"])?);
    let (failed, skipped) = (next(&["failures"])? + next(&["errors"])?, next(&[""])?);
    Some(Totals { passed: runs.saturating_sub(failed + skipped), failed, skipped, ..Totals::at(line) })
}

fn failures(printed: &str) -> Report {
    // Rails ends each with the line that runs it again.
    let ends = |line: &str| totals(line).is_some() || line.trim_start_matches("bin/").starts_with("rails test ");
    let blocks = output::blocks(printed, heading, ends);
    let tests = blocks.iter().filter(|(kind, _)| *kind != "Skipped:").filter_map(|(_, body)| failed(body));
    Report { tests: tests.collect(), ..Report::default() }
}

/// `  1) Failure:`, in Rails without the number.
fn heading(line: &str) -> Option<&str> {
    let numbered = line.split_once(") ").filter(|(number, _)| number.trim_start().parse::<u32>().is_ok());
    Some(numbered.map_or(line, |(_, kind)| kind)).filter(|kind| ["Failure:", "Error:", "Skipped:"].contains(kind))
}

/// `Cart#test_rounds [test/cart_test.rb:14]:` and the message; an error has frames in place of the brackets.
fn failed(body: &str) -> Option<Test> {
    let (title, text) = body.split_once('\n')?;
    let title = title.strip_suffix(':')?;
    let place = title.strip_suffix(']').and_then(|title| title.rsplit_once(" ["));
    let place = place.and_then(|(title, place)| Some((title, source::location(place)?)));
    let title = place.as_ref().map_or(title, |(title, _)| title);
    let (suite, method) = title.rsplit_once("#test_")?;
    // A spec numbers its tests, and joins its groups as if they were modules.
    let name = match method.split_once('_').filter(|(number, _)| number.len() >= 4 && number.parse::<u32>().is_ok()) {
        Some((_, title)) => format!("{} › {title}", suite.replace("::", " › ")),
        None => format!("{suite} › test_{method}"),
    };
    let (frames, message): (Vec<_>, Vec<_>) =
        text.lines().partition(|line| line.starts_with("    ") && stack::frame(line).is_some());
    Some(Test {
        message: message.join("\n").trim().to_owned(),
        location: place.map(|(_, at)| at).or_else(|| frames.iter().find_map(|line| frames::own_location(line))),
        stack: frames.join("\n"),
        ..Test::new(name, outcome::FAILED)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(printed: &str, expected: &[&str]) {
        let told = |test: Test| format!("{}|{}|{}", test.name, test.location.unwrap().line, test.message);
        assert_eq!(Vec::from_iter(failures(printed).tests.into_iter().map(told)), expected);
    }

    #[test]
    fn failures_and_errors_are_read_and_skips_are_not() {
        check(
            "  1) Failure:\nstock::#count#test_0001_is [1] [test/a_test.rb:5]:\nExpected: 4\n  Actual: 3\n\n  \
             2) Skipped:\nCart#test_later [test/a_test.rb:9]:\nnot yet\n\n  \
             3) Error:\nShop::Cart#test_parses:\nArgumentError: no\n    lib/cart.rb:3:in `total'\n\n\
             7 runs, 6 assertions, 1 failures, 1 errors, 1 skips\nrake aborted!\n",
            &["stock › #count › is [1]|5|Expected: 4\n  Actual: 3", "Shop::Cart › test_parses|3|ArgumentError: no"],
        );
        check(
            "Failure:\nCart#test_a [test/a.rb:2]:\nno\n\nbin/rails test test/a.rb:1\n\n..\n",
            &["Cart › test_a|2|no"],
        );
    }

    #[test]
    fn test_units_totals_are_not_minitests() {
        let counts = |line| totals(line).map(|totals| (totals.passed, totals.failed, totals.skipped));
        assert_eq!(counts("7 runs, 6 assertions, 2 failures, 1 errors, 1 skips"), Some((3, 3, 1)));
        assert_eq!(counts("7 tests, 6 assertions, 2 failures, 1 errors, 0 pendings, 0 omissions"), None);
    }
}
