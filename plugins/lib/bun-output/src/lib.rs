//! Reads what `bun test` prints: a file's name, then for each test its error and its result, and at last the totals.
//! For an agent, or with `--only-failures`, Bun leaves out the results of the tests that did not fail.

mod errors;
#[cfg(test)]
mod tests;

use glassbox_sdk::value::{outcome, problem};
use glassbox_sdk::{AttrsExt, Event, Test, key, stack};
use reporting::failure::Failure;
use runner::{Totals, output};

/// Stands for a test's own title where a hook of its `describe` failed, which Bun counts as a test.
pub const GROUP_HOOK: &str = "(beforeAll or afterAll)";
/// Without colours, and with them.
const MARKS: [(&str, &str); 8] = [
    ("(pass) ", outcome::PASSED),
    ("(fail) ", outcome::FAILED),
    ("(skip) ", outcome::SKIPPED),
    ("(todo) ", outcome::SKIPPED),
    ("✓ ", outcome::PASSED),
    ("✗ ", outcome::FAILED),
    ("» ", outcome::SKIPPED),
    ("✎ ", outcome::SKIPPED),
];
const UNHANDLED: &str = "# Unhandled error between tests";
const RULE: &str = "-------------------------------";

/// What one start of Bun printed. Files are as Bun names them, from its own folder.
#[derive(Default)]
pub struct Part {
    pub results: Vec<Outcome>,
    pub problems: Vec<Event>,
    /// None if it did not get to its end. The files that could not be loaded count as failed.
    pub totals: Option<Totals>,
}

pub struct Outcome {
    pub test: Test,
    /// How often it was tried.
    pub attempts: usize,
}

#[derive(Default)]
pub struct Transcript {
    parts: Vec<Part>,
    part: Part,
    /// Empty before the first file, and from where Bun repeats its results.
    file: String,
    /// Since the last result.
    text: String,
    /// Inside an unhandled error: how many of its two rules have come.
    rules: Option<u8>,
    counts: Totals,
}

impl Transcript {
    /// The line has no colours.
    pub fn read(&mut self, line: &str) {
        if self.rules.is_some() {
            self.read_unhandled(line);
        } else if line == UNHANDLED {
            (self.rules, self.text) = (Some(0), String::new());
        } else if let Some(file) = file_of(line) {
            (self.file, self.text) = (file.to_owned(), String::new());
        } else if let Some(ran) = count_of_ran(line) {
            self.end(line, ran);
        } else if let Some((count, word)) = tally(line) {
            self.count(count, word, line);
        } else if self.file.is_empty() || line.starts_with("::") {
            // The rest are annotations for GitHub, which repeat an error.
        } else if let Some((rest, outcome)) = MARKS.iter().find_map(|(mark, to)| Some((line.strip_prefix(mark)?, to))) {
            self.add_result(rest, outcome);
        } else if let Some(note) = line.strip_prefix("  ^ ").filter(|_| self.text.is_empty()) {
            self.add_note(note);
        } else {
            output::gather(&mut self.text, line);
        }
    }

    pub fn finish(mut self) -> Vec<Part> {
        if !(self.part.results.is_empty() && self.part.problems.is_empty()) {
            self.parts.push(self.part);
        }
        self.parts
    }

    fn read_unhandled(&mut self, line: &str) {
        if line != RULE {
            return output::gather(&mut self.text, line);
        }
        self.rules = (self.rules == Some(0)).then_some(1);
        if self.rules.is_none() {
            let last_file = self.part.results.last().and_then(|result| result.test.attrs.value(key::FILE));
            let kind = if last_file == Some(&self.file) { problem::GLOBAL_ERROR } else { problem::LOAD_ERROR };
            let text = errors::without_code(&std::mem::take(&mut self.text));
            self.part.problems.push(Event::problem(kind, text.trim()).attr(key::FILE, &self.file));
        }
    }

    fn count(&mut self, count: u64, word: &str, line: &str) {
        match word {
            "pass" => self.counts = Totals { passed: count, ..Totals::default() },
            "fail" => self.counts.failed = count,
            "skip" | "todo" => self.counts.skipped += count,
            "tests failed:" | "tests skipped:" | "tests todo:" => self.file.clear(),
            _ => output::gather(&mut self.text, line),
        }
    }

    fn end(&mut self, line: &str, ran: u64) {
        let (mut part, mut totals) = (std::mem::take(&mut self.part), std::mem::take(&mut self.counts));
        let count = |is: fn(&str) -> bool| part.results.iter().filter(|result| is(&result.test.outcome)).count() as u64;
        let failed = count(|outcome| [outcome::FAILED, outcome::TIMED_OUT].contains(&outcome));
        if totals.passed + totals.failed + totals.skipped == 0 {
            // `--bail` prints no counts.
            (totals.failed, totals.skipped) = (failed, count(|outcome| outcome == outcome::SKIPPED));
            totals.passed = ran.saturating_sub(totals.failed + totals.skipped);
        }
        // Where passes are hidden, an error after one looks like a load error too. Only those count as failed.
        let is_load_error = |event: &&mut Event| event.attrs.value(key::TYPE) == Some(problem::LOAD_ERROR);
        for event in part.problems.iter_mut().filter(is_load_error).skip(totals.failed.saturating_sub(failed) as usize)
        {
            event.attrs.retain(|(key, _)| key != key::TYPE);
            event.attrs.add(key::TYPE, problem::GLOBAL_ERROR);
        }
        part.totals = Some(Totals { line: line.to_owned(), ..totals });
        self.parts.push(part);
        self.file.clear();
    }

    /// `cart > rounds (attempt 2) [3.28ms]`
    fn add_result(&mut self, line: &str, outcome: &str) {
        let (line, duration) = split_suffix(line, " [", "ms]").unwrap_or((line, 0.0));
        let (name, attempts) = split_suffix(line, " (attempt ", ")").unwrap_or((line, 1));
        let mut name = name.replace(" > ", " › ");
        if let Some(groups) = name.strip_suffix("(unnamed)").filter(|_| outcome == outcome::FAILED) {
            name = format!("{groups}{GROUP_HOOK}");
        }
        let outcome = if attempts > 1 && outcome == outcome::PASSED { outcome::FLAKY } else { outcome };
        let mut test = Test { duration_ms: f64::ceil(duration) as u64, ..Test::new(name, outcome) };
        test.attrs.add(key::FILE, &self.file);
        let text = std::mem::take(&mut self.text);
        if [outcome::FAILED, outcome::FLAKY].contains(&outcome) {
            let (printed, error) = errors::split_last(&text);
            Failure::parse(&errors::without_code(error)).add_to(&mut test);
            test.attrs.extend((!printed.trim().is_empty()).then(|| (key::OUTPUT.to_owned(), printed.to_owned())));
        }
        self.part.results.push(Outcome { test, attempts });
    }

    /// `this test timed out after 100ms.`
    fn add_note(&mut self, note: &str) {
        let Some(Outcome { test, .. }) = self.part.results.last_mut() else { return };
        test.message = format!("{note}\n{}", test.message).trim_end().to_owned();
        if note.contains("timed out") {
            outcome::TIMED_OUT.clone_into(&mut test.outcome);
        }
    }
}

/// `cart.test.ts:`, on GitHub as the title of a group.
fn file_of(line: &str) -> Option<&str> {
    let file = line.strip_suffix(':')?.trim_start_matches("::group::");
    let is_path = !file.starts_with(' ') && !file.contains(": ") && stack::has_source_extension(file);
    let is_named_as_test = [".test.", "_test.", ".spec.", "_spec."].iter().any(|part| file.contains(part));
    (is_path && (is_named_as_test || !file.contains(' '))).then_some(file)
}

/// `Ran 18 tests across 4 files. [189.00ms]`
fn count_of_ran(line: &str) -> Option<u64> {
    let (count, rest) = line.strip_prefix("Ran ")?.split_once(" test")?;
    count.parse().ok().filter(|_| rest.contains(" across ") && rest.contains(" file"))
}

fn tally(line: &str) -> Option<(u64, &str)> {
    let (count, word) = line.strip_prefix(' ').unwrap_or(line).split_once(' ')?;
    Some((count.parse::<u32>().ok()?.into(), word))
}

fn split_suffix<'a, N: std::str::FromStr>(line: &'a str, open: &str, close: &str) -> Option<(&'a str, N)> {
    let (before, number) = line.strip_suffix(close)?.rsplit_once(open)?;
    Some((before, number.parse().ok()?))
}
