//! Finds a test in a trial, and tells whether it failed there as it did at first.

use crate::Lab;
use glassbox_capture::Tried;
use glassbox_model::{Event, MARK, Outcome, Test, cut, key};
use glassbox_sealed::SealedRun;
use regex::{Captures, Regex};
use std::sync::LazyLock;

const LONGEST_ERROR: usize = 100;
const BYTES_COMPARED: usize = 2_000;

/// What differs between any two runs: addresses, ids, ports, times, durations and temporary paths.
static VOLATILE: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r#"(?-u:/tmp/|/var/folders/)[^\s'":]*"#,
        // Playwright's count of its tries.
        r"[0-9]+ × ",
        r"0x[0-9a-f]+",
        r"[0-9a-f]{8}(?:-?[0-9a-f]{4})*[0-9a-f]*",
        r"[0-9]*:[0-9]{2,5}(?::[0-9.]+)?",
        r"(?i-u:port|pid|process)[ =:]+[0-9]+",
        r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}', [0-9]+",
        r"[0-9.]+ ?(?:ms|seconds)",
        r"[0-9]*\.[0-9]{5,}",
    ];
    Regex::new(&patterns.join("|")).expect("the patterns are valid")
});

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    /// As in the first run.
    Failed,
    /// With the start of its error.
    FailedOtherwise(String),
    /// With the reason, if one is known.
    NotRun(Option<String>),
}

impl Verdict {
    /// Of its first run in the trial.
    pub fn of(lab: &Lab<'_>, subject: u32, tried: &Tried) -> Verdict {
        let run = &tried.sealed.run;
        match runs_of(lab, subject, tried).first() {
            Some(again) => Verdict::between(lab.test(subject), again),
            // Some runners name only the tests that fail.
            None if run.exit_code == 0
                && run.tests.passed == 0
                && run.known_tests().is_some_and(|tests| tests.passed != Some(0)) =>
            {
                Verdict::Passed
            }
            None => {
                let problem =
                    tried.sealed.events.iter().find(|event| event.problem_type().is_some()).map(|event| &event.text);
                let other = tried.sealed.tests.iter().find(|test| test.outcome.is_failure()).map(|test| &test.message);
                Verdict::NotRun(problem.or(other).map(|text| brief(text)))
            }
        }
    }

    pub fn between(first: &Test, again: &Test) -> Verdict {
        match again.outcome.had_failure() {
            false => Verdict::Passed,
            true if is_same_place(first, again) && is_same_error(first, again) => Verdict::Failed,
            true => Verdict::FailedOtherwise(brief(&again.message)),
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Verdict::Failed | Verdict::FailedOtherwise(_))
    }
}

/// A trial may know of more secrets than the first run, so what it has masked matches any text.
pub fn is_same_error(first: &Test, again: &Test) -> bool {
    let parts = Vec::from_iter(steady(&again.message).split(MARK).map(regex::escape));
    Regex::new(&format!("(?s)^{}$", parts.join(".*"))).is_ok_and(|pattern| pattern.is_match(&steady(&first.message)))
}

/// Whether the trial found no server where the first run had one.
pub fn lacks_server(lab: &Lab<'_>, tried: &Tried) -> bool {
    let is_unanswered = |event: &Event| event.as_request().is_some() && event.attrs.has(key::FAILURE);
    let is_refused = |test: &Test| test.message.to_lowercase().contains("refused");
    let lacks = |run: &SealedRun| run.events.iter().any(is_unanswered) || run.tests.iter().any(is_refused);
    lacks(&tried.sealed) && !lacks(lab.first)
}

/// Hooks choose tests by name, so those that share one run together.
pub fn fails_alone(lab: &Lab<'_>, subject: u32) -> &'static str {
    let has_namesakes = lab.first.tests.iter().filter(|other| is_namesake(lab.test(subject), other)).count() > 1;
    if has_namesakes { "fails with only the tests of the same name" } else { "fails alone" }
}

fn is_namesake(test: &Test, other: &Test) -> bool {
    other.outcome != Outcome::Skipped && other.name == test.name && other.identity() == test.identity()
}

pub fn is_same_place(first: &Test, again: &Test) -> bool {
    let place = |test: &Test| test.location.clone().map(|place| (place.file, place.line));
    place(first) == place(again)
}

/// The runs of a test in a trial, in order. Tests that share their name are told apart by their order.
pub fn runs_of<'a>(lab: &Lab<'_>, number: u32, tried: &'a Tried) -> Vec<&'a Test> {
    let test = lab.test(number);
    let is_namesake = |other: &&Test| is_namesake(test, other);
    let mut runs = Vec::from_iter(tried.sealed.tests.iter().filter(is_namesake));
    runs.sort_by_key(|run| run.started);
    let namesakes = Vec::from_iter(lab.first.tests.iter().filter(is_namesake));
    if namesakes.len() < 2 {
        return runs;
    }
    Vec::from_iter(runs.get(namesakes.iter().filter(|other| other.started < test.started).count()).copied())
}

pub fn steady(text: &str) -> String {
    let blank = |found: &Captures<'_>| match found[0].parse::<u32>() {
        // It is too small for a time or a thread's id.
        Ok(..1_000_000_000) => found[0].to_owned(),
        _ => "…".to_owned(),
    };
    cut(&VOLATILE.replace_all(&cut(text, 2 * BYTES_COMPARED), blank), BYTES_COMPARED).into_owned()
}

/// The start of an error, on one line.
pub fn brief(error: &str) -> String {
    cut(&Vec::from_iter(cut(error, BYTES_COMPARED).split_whitespace()).join(" "), LONGEST_ERROR).into_owned()
}

#[cfg(test)]
mod tests {
    use super::steady;

    #[test]
    fn errors_differ_by_their_values_and_not_by_their_circumstances() {
        for (one, other) in [
            ("<Cart at 0x7f3a2c> is empty", "<Cart at 0x55d0e1> is empty"),
            ("no /tmp/pytest-of-a/pytest-3/x.txt", "no /tmp/glassbox-run-Xy/pytest-tmp/x.txt"),
            ("GET http://127.0.0.1:40123/a took 12 ms", "GET http://127.0.0.1:38777/a took 9 ms"),
            (
                "port 40123 of ('127.0.0.1', 40123) at 1798718400123",
                "port 38777 of ('127.0.0.1', 38777) at 1798718411999",
            ),
            ("id 3f2b8c1e-9d4a-4c6b-8e2f-1a7b9c0d3e5f", "id 7c1d2e3f-0a1b-4c2d-9e3f-4a5b6c7d8e9f"),
        ] {
            assert_eq!(steady(one), steady(other));
        }
        assert_ne!(steady("assert 20.0 == 23.8"), steady("assert 21.0 == 23.8"));
        assert_ne!(steady("assert 20000000 == 0"), steady("assert 30000000 == 0"));
        assert_ne!(steady("KeyError: 'de'"), steady("KeyError: 'fr'"));
    }
}
