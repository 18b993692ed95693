//! What RSpec's own formatters print at the end of a run.

use crate::shape::{Shape, Totals, numbered};
use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{Event, Report, Test, key};
use journal::command;
use reporting::{frames, text};
use runner::output;

pub const SHAPE: Shape = Shape {
    runner: "rspec",
    programs: &["rspec"],
    is_named: |line| command::names_any(line, &["rspec"]),
    no_tests: &[],
    totals,
    failures,
};

/// `7 examples, 4 failures, 1 pending`, below the time. parallel_tests adds its own sum, without one.
fn totals(printed: &str) -> Vec<Totals> {
    let of = |(before, line): (&str, &str)| {
        let count = |word: &str| {
            let part = line.split(", ").find_map(|part| part.split_once(' ').filter(|it| it.1.starts_with(word)));
            part.and_then(|(count, _)| count.parse::<u32>().ok()).map(u64::from)
        };
        let examples = before.starts_with("Finished in ").then(|| count("example"))??;
        let (failed, skipped) = (count("failure")?, count("pending").unwrap_or(0));
        Some(Totals { passed: examples.saturating_sub(failed + skipped), failed, skipped, ..Totals::at(line) })
    };
    printed.lines().zip(printed.lines().skip(1)).filter_map(of).collect()
}

fn failures(printed: &str) -> Report {
    let mut report = Report::default();
    for list in printed.split("\nFailures:\n").skip(1) {
        let (list, rest) = list.split_once("\nFinished in ").unwrap_or((list, ""));
        // `rspec ./spec/cart_spec.rb:10 # cart rounds`, in the same order.
        let mut files = rest.lines().filter_map(|line| line.strip_prefix("rspec ")?.split([':', '[']).next());
        for (name, body) in output::blocks(list, numbered, |_| false) {
            let mut test = failed(name, &body);
            test.attrs.extend(files.next().map(|file| (key::FILE.to_owned(), path(file).to_owned())));
            report.tests.push(test);
        }
    }
    let is_error = |line: &&str| line.starts_with("An error occurred ") || line.starts_with("While loading ");
    let ends = |line: &str| ["Finished in ", "No examples found", "Failures:"].iter().any(|end| line.starts_with(end));
    for (title, body) in output::blocks(printed, |line| Some(line).filter(is_error), ends) {
        let Test { message, stack, .. } = failed("", &body);
        let text = format!("{title}\n{message}\n{stack}").trim_end().to_owned();
        let file = title.split_once("hile loading ").and_then(|(_, rest)| rest.split(' ').next());
        report.events.push(match file {
            Some(file) => Event::problem(problem::LOAD_ERROR, text).attr(key::FILE, path(file.trim_end_matches('.'))),
            None => Event::problem(problem::GLOBAL_ERROR, text),
        });
    }
    report
}

fn path(file: &str) -> &str {
    file.trim_start_matches(['\'', '"']).trim_start_matches("./")
}

/// The failing line and the message, then frames and causes as comments.
fn failed(name: &str, body: &str) -> Test {
    let (mut message, mut stack) = (Vec::new(), Vec::new());
    for line in body.lines() {
        match line.trim_start().strip_prefix("# ").filter(|rest| !stack.is_empty() || rest.contains(".rb:")) {
            Some(rest) if rest.starts_with("-----") => {}
            Some(rest) => stack.push(format!("    {}", rest.trim().trim_start_matches("./"))),
            // That line alone is the source, which the test's `code` has.
            None if line.trim_start().starts_with("Failure/Error: ") => {}
            None => message.push(line),
        }
    }
    Test {
        message: text::dedent(&message.join("\n")).trim_matches('\n').to_owned(),
        location: stack.iter().find_map(|line| frames::own_location(line)),
        stack: stack.join("\n"),
        ..Test::new(name, outcome::FAILED)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glassbox_sdk::AttrsExt;

    const PRINTED: &str = "\
Pending: (Failures listed here are expected and do not affect your suite's status)

  1) cart is later
     # ./spec/cart_spec.rb:7

Failures:

  1) cart rounds
     Failure/Error: expect(1 + 2).to eq(4)

       expected: 4
            got: 3
     # ./spec/cart_spec.rb:11:in `block (3 levels) in <top (required)>'

Finished in 0.01921 seconds (files took 0.08167 seconds to load)
7 examples, 1 failure, 1 pending

Failed examples:

rspec './spec/cart_spec.rb[1:2]' # cart rounds

7 examples, 1 failure, 1 pending
";

    #[test]
    fn failures_are_read_and_pending_examples_only_counted() {
        let [test] = &failures(PRINTED).tests[..] else { panic!() };
        assert_eq!((&*test.name, &*test.message), ("cart rounds", "expected: 4\n     got: 3"));
        assert_eq!(test.location.as_ref().map(|at| (&*at.file, at.line)), Some(("spec/cart_spec.rb", 11)));
        assert_eq!(test.attrs.value(key::FILE), Some("spec/cart_spec.rb"));
        assert_eq!(Vec::from_iter(totals(PRINTED).iter().map(|it| (it.passed, it.failed, it.skipped))), [(5, 1, 1)]);
    }

    #[test]
    fn a_file_that_cannot_be_loaded_is_a_problem() {
        let printed = "An error occurred while loading ./spec/a_spec.rb.\nFailure/Error: require \"x\"\n\nLoadError:\n  \
                       cannot load such file -- x\n# ./spec/a_spec.rb:1:in `<top (required)>'\nNo examples found.\n";
        let [event] = &failures(printed).events[..] else { panic!() };
        assert_eq!(event.attrs.value(key::FILE), Some("spec/a_spec.rb"));
        assert!(event.text.contains("cannot load such file") && !event.text.contains("No examples"));
    }
}
