//! What a run's diagnosis says, in the forms that the agent searches and quotes.

use crate::text;
use glassbox_diagnose::{Cause, Clue, ClueKind, Diagnosis, List};
use glassbox_model::stack::{self, Syntax};
use regex::Regex;
use std::sync::LazyLock;

const LONGEST_ERROR: usize = 300;

/// A summary keeps output in the order it was written, so its failures have to be told from their surroundings.
static STATES_A_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:error|exception|fatal|panic)[:\]\[]|FAIL(?:ED)?[:\] ]|FAILED$|^E  ").expect("a valid pattern")
});

pub struct Finding {
    /// What was digested or run, in words.
    pub subject: String,
    pub diagnosis: Diagnosis,
}

impl Finding {
    pub fn recalls(&self, id: &str) -> bool {
        self.diagnosis.known_issues.iter().any(|issue| issue.id == id)
    }

    /// A line each, the most telling first.
    pub fn errors(&self) -> Vec<String> {
        let failures = self.diagnosis.causes.iter().filter_map(|cause| Some(cause.failures.first()?.error.as_str()));
        let logged =
            [List::BackendLogs, List::PageErrors, List::ConsoleErrors].into_iter().flat_map(|list| self.listed(list));
        let is_failed_request = |clue: &&Clue| matches!(&clue.kind, ClueKind::Request(request) if request.has_failed);
        let requests = self.diagnosis.story().into_iter().filter(is_failed_request).map(words_of_clue);
        let output = self.failing_output();
        let printed = output.iter().flat_map(|stretch| stretch.lines()).filter(|line| STATES_A_FAILURE.is_match(line));
        let lines = failures.chain(logged).map(headline).chain(requests).chain(printed.map(String::from));
        lines.map(|line| text::cut(line.trim(), LONGEST_ERROR).into_owned()).filter(|line| !line.is_empty()).collect()
    }

    /// The stretches of output that state a failure.
    pub fn failing_output(&self) -> Vec<String> {
        let mut stretches = self.diagnosis.output();
        stretches.retain(|stretch| {
            self.diagnosis.status.is_failure() && stretch.lines().any(|line| STATES_A_FAILURE.is_match(line))
        });
        stretches
    }

    /// Its text, with the places where errors were thrown first.
    pub fn frames(&self) -> String {
        let story = self.diagnosis.story();
        let thrown =
            story.iter().filter_map(|clue| clue.place.as_ref()).map(|place| format!("{}:{}", place.file, place.line));
        let logged =
            [List::BackendLogs, List::PageErrors].into_iter().flat_map(|list| self.listed(list)).map(String::from);
        let errors = self.diagnosis.causes.iter().map(words_of_cause).chain(logged).chain(self.failing_output());
        Vec::from_iter(thrown.chain(errors).chain(story.iter().copied().map(words_of_clue))).join("\n\n")
    }

    /// For each cause, in their order, the text of its evidence. A failure with no tests is one cause.
    pub fn causes(&self) -> Vec<String> {
        let Diagnosis { causes, clues, status, .. } = &self.diagnosis;
        let count = causes.len().max(status.is_failure().into());
        let about = |index: usize| {
            let own = clues.iter().filter(|clue| count == 1 || clue.cause == Some(index + 1));
            Vec::from_iter(own.map(words_of_clue).chain(causes.get(index).map(words_of_cause))).join("\n")
        };
        (0..count).map(about).collect()
    }

    fn listed(&self, list: List) -> impl Iterator<Item = &str> {
        let is_listed = move |clue: &&Clue| clue.labelled().is_some_and(|(own, _)| own == list);
        self.diagnosis.story().into_iter().filter(is_listed).map(|clue| clue.text.as_str())
    }
}

fn words_of_cause(cause: &Cause) -> String {
    let failures =
        cause.failures.iter().flat_map(|failure| failure.names.iter().chain(&failure.location).chain([&failure.error]));
    Vec::from_iter(cause.location.iter().chain(&cause.function).chain(&cause.code).chain(failures).map(String::as_str))
        .join("\n")
}

fn words_of_clue(clue: &Clue) -> String {
    let place = clue.place.iter().flat_map(|place| [Some(&place.file), place.code.as_ref(), place.callers.as_ref()]);
    let text = Vec::from_iter([&clue.text].into_iter().chain(place.flatten()).map(String::as_str)).join("\n");
    let ClueKind::Request(request) = &clue.kind else { return text };
    let status = request.status.map(|status| status.to_string()).unwrap_or_default();
    format!("{} {} {status} {text}", request.method, request.url)
}

/// The first line, and the last as well where a traceback stands between them.
fn headline(error: &str) -> String {
    let (first, last) = (text::first_line(error), error.trim().lines().next_back().unwrap_or_default());
    let has_traceback = stack::places(error).any(|frame| frame.syntax == Syntax::Python);
    if has_traceback && first != last && !last.starts_with([' ', '…']) {
        format!("{first}: {last}")
    } else {
        first.to_owned()
    }
}
