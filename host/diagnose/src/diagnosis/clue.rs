//! One piece of evidence in a diagnosis, and its wording as a line of text.

use glassbox_model::{EvidenceId, Level, Timestamp, cut, kind, view};
use serde::{Deserialize, Serialize};

const LONGEST_LABEL: usize = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clue {
    /// Where the whole of it is. Of repeats, the first.
    pub evidence: EvidenceId,
    /// The number of the cause that it is about.
    pub cause: Option<usize>,
    /// How many like it it stands for.
    pub count: u64,
    pub time: Timestamp,
    pub level: Level,
    /// The first failed test during which it occurred.
    pub test: Option<u32>,
    /// As the filters cut it. A request's is its response body.
    pub text: String,
    /// Where in the sources an error was thrown.
    pub place: Option<SourcePlace>,
    pub kind: ClueKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClueKind {
    Request(Request),
    /// What its cause's test did. The state is `failed` or `unfinished`.
    Step {
        state: Option<String>,
    },
    /// What its cause's test printed.
    TestOutput,
    /// A statement of its cause's test, or of a server that this called.
    Sql,
    /// What covered the target of its cause's failed step.
    Obstruction,
    /// An accessibility tree.
    Page {
        url: Option<String>,
    },
    /// A service's record. A lead is one below the wanted levels.
    Log {
        source: String,
        is_before_run: bool,
        is_lead: bool,
    },
    /// A record of a program's output, in a step of a CI job.
    Output {
        source: String,
        step: Option<String>,
    },
    Console,
    PageError,
    /// An event of any other kind, a plugin's own included.
    Other(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub status: Option<u16>,
    pub has_failed: bool,
    pub request_body: Option<String>,
    pub redirect: Option<String>,
    /// Only if it was slow.
    pub duration_ms: Option<u64>,
}

impl Request {
    /// What stands for a response body: the body, or why there was no response.
    pub fn response_text<'a>(request: view::Request<'a>, body: &'a str) -> &'a str {
        match request.failure() {
            _ if request.is_unanswered() => "no response: still pending when the test ended",
            Some(failure) if body.is_empty() => failure,
            None if request.is_canceled() && body.is_empty() => "no response: the client cancelled it",
            _ => body,
        }
    }
}

/// Line and column count from 1.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SourcePlace {
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
    pub code: Option<String>,
    /// The other frames of a page's error, one a line.
    pub callers: Option<String>,
}

/// The lists of clues that are told as plain lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum List {
    Leads,
    BackendLogs,
    ConsoleErrors,
    PageErrors,
}

impl Clue {
    /// Its list and its text with a label, if it is told as a plain line.
    pub fn labelled(&self) -> Option<(List, String)> {
        let text = &self.text;
        Some(match &self.kind {
            ClueKind::Log { source, is_before_run, is_lead } => {
                let before = if *is_before_run { ", before the run" } else { "" };
                (if *is_lead { List::Leads } else { List::BackendLogs }, format!("[{source}{before}] {text}"))
            }
            ClueKind::Console => match console_entry(self.level, text) {
                Some(entry) => (List::ConsoleErrors, entry),
                None => (List::Leads, format!("[console] {text}")),
            },
            ClueKind::PageError => (List::PageErrors, text.clone()),
            ClueKind::Other(kind) => {
                let label = if kind == kind::BROWSER_ISSUE { "browser" } else { kind };
                (List::Leads, format!("[{}] {text}", cut(label, LONGEST_LABEL)))
            }
            _ => return None,
        })
    }

    /// Its text with its state, if it is a step.
    pub fn step(&self) -> Option<String> {
        let ClueKind::Step { state } = &self.kind else { return None };
        Some(state.as_ref().map_or(self.text.clone(), |state| format!("{} ({state})", self.text)))
    }

    /// Such as ` (×40)`; empty for a clue that occurred once.
    pub fn times(&self) -> String {
        if self.count > 1 { format!(" (×{})", self.count) } else { String::new() }
    }

    /// All that it quotes of the run.
    pub(super) fn texts_mut(&mut self) -> Vec<&mut String> {
        let mut texts = match &mut self.kind {
            ClueKind::Request(Request { url, request_body, redirect, .. }) => {
                [url].into_iter().chain(request_body).chain(redirect).collect()
            }
            ClueKind::Page { url: text } | ClueKind::Output { step: text, .. } => Vec::from_iter(text),
            _ => Vec::new(),
        };
        texts.push(&mut self.text);
        texts
            .extend(self.place.iter_mut().flat_map(|SourcePlace { code, callers, .. }| code.iter_mut().chain(callers)));
        texts
    }

    /// A record's line in its log.
    pub fn line(&self) -> Option<u64> {
        if let EvidenceId::Record { line, .. } = self.evidence { Some(line) } else { None }
    }
}

/// A console message as mcp-glassbox words it. It has only warnings and errors.
pub fn console_entry(level: Level, text: &str) -> Option<String> {
    let label = if level >= Level::ERROR { "error" } else { "warning" };
    (level >= Level::WARN).then(|| format!("[{label}] {text}"))
}
