//! Writes the summary in the contract's shape: the run's verdict, the items, and what was left out.

mod causes;
mod fields;
mod frames;
mod known;
mod output;

use super::items::Totals;
use super::recall::Recalled;
use crate::evidence::Evidence;
use crate::{Budget, Levels, text};
use causes::first_names;
use glassbox_kb::Fingerprint;
use glassbox_model::{Item, Run, kind};
use glassbox_plugins::count_tokens;
use known::KnownIssue;
use serde_json::{Map, Value, json};

const FIXED_TESTS_NAMED: usize = 2;
const LONGEST_WARNING: usize = 400;
const LONGEST_REASON: usize = 600;
const LONGEST_CODE: usize = 160;

pub struct Renderer<'a> {
    evidence: &'a Evidence,
    levels: &'a Levels,
    body_chars: Option<i64>,
    totals: Totals,
    warnings: Vec<String>,
    warnings_omitted: u64,
    brevity: Brevity,
    recalled: Vec<Recalled>,
    known: Vec<KnownIssue>,
}

/// What gives way, in this order, when even a summary without evidence is over its budget.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Brevity {
    None,
    /// What is omitted is counted under the timeline, which has all of it but the output.
    FewCounts,
    OneFixedTest,
    CountOfFixedTests,
}

impl<'a> Renderer<'a> {
    pub fn new(evidence: &'a Evidence, levels: &'a Levels, body_chars: Option<i64>, totals: Totals) -> Renderer<'a> {
        Renderer {
            evidence,
            levels,
            body_chars,
            totals,
            warnings: Vec::new(),
            warnings_omitted: 0,
            brevity: Brevity::None,
            recalled: Vec::new(),
            known: Vec::new(),
        }
    }

    pub fn make_room(&mut self, budget: Budget) {
        for brevity in [Brevity::FewCounts, Brevity::OneFixedTest, Brevity::CountOfFixedTests] {
            if !budget.holds(&self.render(&[])) {
                self.brevity = brevity;
            }
        }
    }

    /// Warnings may take a quarter of the budget; the rest of them are counted.
    pub fn warn(&mut self, warnings: &[String], budget: Budget) {
        for warning in warnings {
            let words: Vec<&str> = warning.lines().map(str::trim).collect();
            self.warnings.push(text::cut(&words.join("; "), LONGEST_WARNING).into_owned());
            if self.warning_tokens() > budget.0 / 4 {
                self.warnings.pop();
                self.warnings_omitted += 1;
            }
        }
    }

    /// Known issues may take a fifth of the budget. Returns the tokens that they do.
    pub fn recall(&mut self, recalled: Vec<Recalled>, budget: Budget) -> u32 {
        (self.known, self.recalled) = (known::choose(&recalled, Budget(budget.0 / 5)), recalled);
        self.known.iter().map(|issue| count_tokens(&issue.render(Some(1)).to_string())).sum()
    }

    /// Those of the causes among `items`, each with its cause's number.
    pub fn known_issues(&self, items: &[&Item]) -> impl Iterator<Item = (&KnownIssue, Option<usize>)> {
        let causes = causes_among(items);
        self.known.iter().filter_map(move |issue| {
            let number = causes.iter().position(|&cause| cause == issue.cause).map(|index| index + 1);
            (number.is_some() || issue.cause.is_none()).then_some((issue, number))
        })
    }

    pub fn fingerprints(&self, items: &[&Item]) -> Vec<Fingerprint> {
        let (causes, mut recalled) = (causes_among(items), Vec::from_iter(&self.recalled));
        recalled.sort_by_key(|recalled| causes.iter().position(|&cause| cause == recalled.cause).unwrap_or(usize::MAX));
        recalled.into_iter().map(|recalled| recalled.fingerprint.clone()).collect()
    }

    pub fn warning_tokens(&self) -> u32 {
        self.tokens_of(&self.warnings)
    }

    pub fn tokens_of(&self, warnings: &[String]) -> u32 {
        if warnings.is_empty() { 0 } else { count_tokens(&json!({"warnings": warnings}).to_string()) }
    }

    /// For a budget that does not hold even the empty lists.
    pub fn bare(&self) -> Value {
        let run = &self.evidence.run;
        let omitted = json!({"summary": 1, "get_with": "query_telemetry, with a larger token_budget"});
        let mut summary = json!({"status": run.status, "exit_code": run.exit_code});
        add_tests(&mut summary, run);
        summary["omitted"] = omitted;
        json!({"run_id": run.id, "summary": summary})
    }

    /// `items` come most important first.
    pub fn render(&self, items: &[&Item]) -> String {
        let fields = self.fields(items);
        let run = &self.evidence.run;
        let mut summary = json!({"run_id": run.id, "status": run.status});
        if let Some(reason) = &self.evidence.details.reason {
            summary["reason"] = text::cut(reason, LONGEST_REASON).into();
        }
        (summary["exit_code"], summary["execution_time_ms"]) = (run.exit_code.into(), run.duration_ms.into());
        add_tests(&mut summary, run);
        let counts = json!({
            "network_failures": fields.network_failures.len(), "console_errors": fields.console_errors.len(),
            "page_errors": fields.page_errors.len(), "backend_warn_error_lines": fields.backend_logs.len(),
        });
        if let (Value::Object(summary), Value::Object(fields)) = (&mut summary, json!(fields)) {
            summary.extend(fields);
        }
        summary["counts"] = counts;
        let fixed = self.evidence.tests.iter().filter(|test| test.attrs.get("history") == Some("newly fixed"));
        if fixed.clone().next().is_some() {
            summary["newly_fixed"] = match self.brevity {
                Brevity::CountOfFixedTests => json!([format!("({})", fixed.count())]),
                Brevity::OneFixedTest => json!(first_names(fixed.map(|test| test.name.as_str()), 1, 60)),
                _ => json!(first_names(fixed.map(|test| test.name.as_str()), FIXED_TESTS_NAMED, 100)),
            };
        }
        if !self.warnings.is_empty() {
            summary["warnings"] = json!(self.warnings);
        }
        summary["known_issues"] = self.known_issues(items).map(|(issue, number)| issue.render(number)).collect();
        summary["omitted"] = self.omitted(items);
        json!({"run_id": run.id, "summary": summary}).to_string()
    }

    /// What is not shown, counted by the query type that gets it.
    fn omitted(&self, items: &[&Item]) -> Value {
        let mut left = self.totals;
        for item in items.iter().filter(|item| item.kind != kind::REQUEST_BODY && item.kind != kind::TEST_OUTPUT) {
            let total = left.of(&item.kind, item.level, &item.attrs, self.levels);
            *total = total.saturating_sub(item.count);
        }
        if self.brevity >= Brevity::FewCounts {
            let timeline =
                left.timeline + left.network_failures + left.backend_logs + left.console_errors + left.page_errors;
            left = Totals { tests: left.tests, output: left.output, timeline, ..Totals::default() };
        }
        let counts = [
            ("tests", left.tests),
            ("network_by_status", left.network_failures),
            ("backend_logs", left.backend_logs),
            ("console_errors", left.console_errors),
            ("page_errors", left.page_errors),
            ("timeline", left.timeline),
            ("output", left.output),
            ("warnings", self.warnings_omitted),
        ];
        let mut omitted: Map<_, _> =
            counts.iter().filter(|(_, n)| *n > 0).map(|&(query, n)| (query.into(), n.into())).collect();
        if !omitted.is_empty() {
            omitted.insert("get_with".into(), "query_telemetry".into());
        }
        omitted.into()
    }
}

/// Sets the field `tests` of a reply about a run, if anything is known of them.
pub fn add_tests(reply: &mut Value, run: &Run) {
    if let Some(tests) = run.known_tests() {
        reply["tests"] = json!(tests);
    }
}

fn times(item: &Item) -> String {
    if item.count > 1 { format!(" (×{})", item.count) } else { String::new() }
}

/// The filters' numbers of the causes, in the order in which a reply numbers them.
pub fn causes_among(items: &[&Item]) -> Vec<Option<u32>> {
    let mut causes = Vec::new();
    for failure in items.iter().filter(|item| item.is_failure()) {
        if failure.cause.is_none() || !causes.contains(&failure.cause) {
            causes.push(failure.cause);
        }
    }
    causes
}

fn put(object: &mut Map<String, Value>, key: &str, value: Option<impl Into<Value>>) {
    if let Some(value) = value {
        object.insert(key.into(), value.into());
    }
}

fn push(object: &mut Map<String, Value>, key: &str, value: impl Into<Value>) {
    if let Value::Array(list) = object.entry(key).or_insert(json!([])) {
        list.push(value.into());
    }
}

/// About how many tokens an item's field names and attrs take in a reply.
pub fn overhead(item: &Item) -> u32 {
    const BYTES_PER_TOKEN: usize = 3;
    let (fixed, shown): (u32, &[&str]) = match item.kind.as_str() {
        kind::TEST | kind::PROBLEM => (22, &["name", "location", "code", "project", "history"]),
        kind::NETWORK => (22, &["url", "failure", "location"]),
        kind::ACCESSIBILITY_TREE => (9, &["url"]),
        kind::OUTPUT => (1, &[]),
        _ => (4, &[]),
    };
    let length = |key: &&str| item.attrs.get(key).map_or(0, |value| value.len().min(300));
    let frame = if item.attrs.has("frame-file") {
        150 + length(&"frame-file") + length(&"frame-code").min(LONGEST_CODE)
    } else {
        0
    };
    let source = if item.kind == kind::LOG { item.source.len() } else { 0 };
    fixed + ((shown.iter().map(length).sum::<usize>() + frame + source) / BYTES_PER_TOKEN) as u32
}
