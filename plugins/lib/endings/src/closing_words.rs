//! The lines with which runners, build tools and CI systems begin their work and sum it up.

use diagnostics::{Kind, classify, without_label};

/// What a line speaks for. Each holds the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    /// One tool's work, which says nothing of what came before it.
    Step,
    Tests,
    Build,
    Job,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Said {
    /// A line that sums up will follow.
    Began(Scope),
    Passed(Scope),
    Failed(Scope),
}
use {Said::*, Scope::*};

#[rustfmt::skip]
const OPENINGS: &[(Said, &[&str])] = &[
    (Began(Job), &["Running with gitlab-runner", "Current runner version: ", "[Pipeline] Start of", "Building in workspace "]),
    (Began(Build), &["Scanning for projects", "> Task :"]),
    (Began(Tests), &[
        "test session starts", "RUN  ", "TAP version ", "Test project ", "Starting test execution", "Running tests/",
        "Running unittests ", "Doc-tests ",
    ]),
    (Passed(Job), &["Job succeeded", "Finished: SUCCESS", "Done. Your build exited with 0"]),
    (Passed(Build), &[
        "BUILD SUCCESS", "BUILD SUCCEEDED", "TEST SUCCEEDED", "Build succeeded", "Build completed successfully",
        "CircleCI received exit code 0", "congratulations :)",
    ]),
    (Passed(Tests), &[
        "ok  \t", "OK (", "OK, but ", "Passed!", "Test Run Successful", "All tests passed", "All tests successful", "All specs passed",
        "Result: PASS", "[  PASSED  ]", "Tests passed",
    ]),
    (Passed(Step), &[
        "Finished `", "Finished dev ", "Finished release ", "Compiled successfully", "compiled successfully", "built in ",
        "Successfully ", "All checks passed", "Success: ", "Apply complete!", "Done in ", "Build complete", "Build finished",
        "[100%] Built target", "naming to ", "Process finished with exit code 0", "No issues found",
    ]),
    (Failed(Tests), &["FAIL\t", "Failed!", "Test Run Failed", "Result: FAIL", "[  FAILED  ]", "Bail out!"]),
    (Failed(Build), &[
        "BUILD FAIL", "TEST FAILED", "Build FAILED", "FAILURE: Build", "ERROR: script returned exit code", "KeyboardInterrupt !",
        "No output has been received in the last",
    ]),
];

/// By their first two bytes, which rule out nearly every line at one look.
static STARTS: [bool; SLOTS] = {
    let (mut starts, mut group) = ([false; SLOTS], 0);
    while group < OPENINGS.len() {
        let mut index = 0;
        while index < OPENINGS[group].1.len() {
            starts[slot(OPENINGS[group].1[index].as_bytes())] = true;
            index += 1;
        }
        group += 1;
    }
    starts
};
const SLOTS: usize = 1 << 12;

const fn slot(text: &[u8]) -> usize {
    (text[0] as usize * 64 + text[1] as usize % 64) % SLOTS
}

/// The words of runners' counts. A service's `import: 3 rows failed` has others.
#[rustfmt::skip]
const COUNT_WORDS: &[&str] = &[
    "test", "tests", "suites", "files", "snapshots", "specs", "spec", "example", "examples", "scenario", "scenarios", "steps",
    "run", "runs", "ran", "assertions", "total", "result", "summary", "completed", "executed", "found", "with", "out", "of", "in",
    "ok", "pass", "passed", "passing", "fail", "failed", "failing", "failure", "failures", "error", "errors", "unexpected",
    "skipped", "skips", "ignored", "pending", "todo", "flaky", "deselected", "xfailed", "xpassed", "rerun", "warning",
    "warnings", "measured", "filtered", "finished", "time", "ms", "s", "sec", "seconds", "flakes", "doctest", "doctests",
    "success",
];

/// Whether the line sums up a build or a run of tests.
pub fn is_closing(line: &str) -> bool {
    matches!(said(line, classify(line)), Some(Passed(Tests | Build | Job) | Failed(_)))
}

pub fn said(line: &str, kind: Kind) -> Option<Said> {
    const MAX_BYTES: usize = 200;
    let text = without_label(line).trim_ascii_start();
    let text = ["[INFO] ", "[ERROR] ", "[WARNING] "].iter().find_map(|tag| text.strip_prefix(tag)).unwrap_or(text);
    let text = text.trim_start_matches(['=', '*', '!', '#', ' ', 'ℹ', '✓', '✔', '✨']);
    let start = text.as_bytes().first_chunk::<2>()?;
    // Maven makes a warning of a count that holds skipped or flaky tests.
    let kind = if kind == Kind::Warning && text.starts_with("Tests run: ") { classify(text) } else { kind };
    let opens = |opening: &&str| opening.as_bytes()[0] == start[0] && text.starts_with(opening);
    let candidates = if STARTS[slot(start)] { OPENINGS } else { &[] };
    match candidates.iter().find(|(_, openings)| openings.iter().any(opens)) {
        // A runner's tick stands before a test's name, which may be anything.
        Some((Passed(Step), _)) if kind == Kind::Passed && !text.starts_with("built in ") && text.ends_with("ms)") => {
            None
        }
        Some(&(said, _)) => Some(said),
        None if text == "PASS" => Some(Passed(Tests)),
        None if text == "FAIL" => Some(Failed(Tests)),
        None if text.len() > MAX_BYTES || line.trim_start().starts_with(['✓', '✔']) => None,
        None if is_start_of_tests(text) => Some(Began(Tests)),
        None if text.starts_with("Step ") && text.contains(" : ") => Some(Began(Step)),
        None if text
            .strip_prefix("cancelled ")
            .is_some_and(|count| count.parse::<u32>().is_ok_and(|count| count > 0)) =>
        {
            Some(Failed(Tests))
        }
        None if kind >= Kind::Mention && misses_coverage(text) => Some(Failed(Build)),
        // Ansible's recap of one host.
        None if kind == Kind::Mention && text.contains(" unreachable=0 ") && text.contains(" failed=0 ") => {
            Some(Passed(Step))
        }
        None if matches!(kind, Kind::Summary | Kind::Passed) && starts_like_a_count(text) => count(text, kind),
        // `3 passing`, `Tests: 4 passed`, `Summary [1s] 5 tests run: 5 passed`: no word of these marks the line.
        None if matches!(start, [b'0'..=b'9', _] | b"Te" | b"te" | b"Su")
            && starts_like_a_count(text)
            && text.contains(" pass") =>
        {
            count(text, kind)
        }
        None => None,
    }
}

/// Jest and pytest-cov say so before they count the tests that passed.
fn misses_coverage(text: &str) -> bool {
    text.contains("overage") && ["not met", "not reached", "does not meet"].iter().any(|words| text.contains(words))
}

/// `running 5 tests`, `Running 12 tests using 2 workers`.
fn is_start_of_tests(text: &str) -> bool {
    let rest = text.strip_prefix("running ").or_else(|| text.strip_prefix("Running ")).unwrap_or_default();
    let after_count = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    after_count.len() < rest.len() && after_count.starts_with(" test")
}

/// With a number or a word of counts, and not with a subject of its own or a test's path.
fn starts_like_a_count(text: &str) -> bool {
    let (word, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    match rest.as_bytes().first() {
        Some(b' ' | b':') => {
            COUNT_WORDS.iter().any(|known| known.len() == word.len() && known.eq_ignore_ascii_case(word))
        }
        Some(b'0'..=b'9') => word.is_empty(),
        _ => false,
    }
}

/// `Tests: 1 failed, 4 passed, 5 total`, `12 examples, 0 failures`, `3 passing (9ms)`.
fn count(text: &str, kind: Kind) -> Option<Said> {
    let lower = text.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    let (known, others): (Vec<&str>, Vec<&str>) =
        words.iter().filter(|word| !is_number(word)).partition(|word| COUNT_WORDS.contains(word));
    let is_one_test = matches!(words[..], ["test" | "ok", number, ..] if is_number(number));
    if others.len() * 3 > known.len() || is_one_test || !words.iter().any(|word| is_number(word)) {
        return None;
    }
    let has = |stem: &str| known.iter().any(|word| word.starts_with(stem));
    let is_of_tests = has("fail") || has("pass") || has("test");
    let counts_passes = words.windows(2).any(|pair| {
        (is_number(pair[0]) && pair[0] != "0" || pair[0].starts_with("test"))
            && matches!(pair[1], "passed" | "passing" | "success")
    });
    match kind {
        Kind::Summary => Some(Failed(if is_of_tests { Tests } else { Build })),
        Kind::Passed if has("fail") => Some(Passed(Tests)),
        _ if counts_passes => Some(Passed(Tests)),
        _ => has("error").then_some(Passed(Step)),
    }
}
