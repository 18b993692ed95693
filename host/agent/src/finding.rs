//! Reading a run's summary reply.

use crate::text;
use glassbox_model::stack;
use regex::Regex;
use serde_json::Value;
use std::sync::LazyLock;

const LONGEST_ERROR: usize = 300;

/// A summary keeps output in the order it was written, so its failures have to be told from their surroundings.
static STATES_A_FAILURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u:error|exception|fatal|panic)[:\]\[]|FAIL(?:ED)?[:\] ]|FAILED$|^E  ").expect("a valid pattern")
});

pub struct Finding {
    /// What was digested or run, in words.
    pub subject: String,
    pub reply: Value,
}

impl Finding {
    pub fn list(&self, field: &str) -> &[Value] {
        self.reply["summary"][field].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn recalls(&self, id: &str) -> bool {
        self.list("known_issues").iter().any(|issue| issue["id"] == id)
    }

    /// A line each, the most telling first.
    pub fn errors(&self) -> Vec<String> {
        let causes = self.list("causes").iter().map(|cause| &cause["error"]);
        let others = ["backend_logs", "page_errors", "console_errors"].into_iter().flat_map(|field| self.list(field));
        let said = causes.chain(others).filter_map(|error| error.as_str().or(error["message"].as_str()));
        let requests = self.list("network_failures").iter().map(|request| {
            let parts = ["method", "url", "status", "response_body"].map(|field| strings_in(&request[field]));
            parts.join(" ")
        });
        let printed = self.failing_output().flat_map(str::lines).filter(|line| STATES_A_FAILURE.is_match(line));
        let lines = said.map(headline).chain(requests).chain(printed.map(String::from));
        lines.map(|line| text::cut(line.trim(), LONGEST_ERROR).into_owned()).filter(|line| !line.is_empty()).collect()
    }

    /// The stretches of output that state a failure.
    pub fn failing_output(&self) -> impl Iterator<Item = &str> {
        let stretches = self.list("output").iter().filter_map(Value::as_str);
        stretches.filter(|stretch| self.has_failed() && stretch.lines().any(|line| STATES_A_FAILURE.is_match(line)))
    }

    pub fn has_failed(&self) -> bool {
        !matches!(self.reply["summary"]["status"].as_str(), Some("OK" | "UNKNOWN"))
    }

    /// Its text, with the places where errors were thrown first.
    pub fn frames(&self) -> String {
        let place = |error: &Value| format!("{}:{}", strings_in(&error["source"]), error["line"]);
        let thrown = self.list("resolved_errors").iter().map(place);
        let errors = ["causes", "backend_logs", "page_errors"].into_iter().flat_map(|field| self.list(field));
        let texts = thrown.chain(errors.map(strings_in)).chain(self.failing_output().map(String::from));
        texts.chain([strings_in(&self.reply["summary"])]).collect::<Vec<_>>().join("\n\n")
    }

    /// For each cause, in their order, the text of its evidence. A failure with no tests is one cause.
    pub fn causes(&self) -> Vec<String> {
        let Some(fields) =
            self.reply["summary"].as_object().filter(|_| self.has_failed() || !self.list("causes").is_empty())
        else {
            return Vec::new();
        };
        let items = || fields.values().filter_map(Value::as_array).flatten();
        if self.list("causes").len() < 2 {
            return vec![items().map(strings_in).collect::<Vec<_>>().join("\n")];
        }
        let about = |cause: &Value| {
            let tag = format!("(cause {})", cause["id"]);
            let own = items().filter(|item| item["cause"] == cause["id"] || strings_in(item).ends_with(&tag));
            own.map(strings_in).chain([strings_in(cause)]).collect::<Vec<_>>().join("\n")
        };
        self.list("causes").iter().map(about).collect()
    }
}

/// The first line, and the last as well where a traceback stands between them.
fn headline(error: &str) -> String {
    let error = error.strip_prefix("[text] ").unwrap_or(error);
    let (first, last) = (text::first_line(error), error.trim().lines().next_back().unwrap_or_default());
    let ends_in_its_error = stack::places(error).any(|frame| frame.syntax == stack::Syntax::Python)
        && first != last
        && !last.starts_with([' ', '…']);
    if ends_in_its_error { format!("{first}: {last}") } else { first.to_owned() }
}

pub fn strings_in(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(strings_in).collect::<Vec<_>>().join("\n"),
        Value::Object(fields) => fields.values().map(strings_in).collect::<Vec<_>>().join("\n"),
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}
