//! Answers questions about a stored run, a page at a time.

mod logs;
mod network;
mod page;
mod pages;
mod plugins;
mod suspects;
mod telemetry;
mod tests;
mod timeline;

pub use telemetry::all_telemetry;

use crate::{Analysis, Error, History, Result};
use glassbox_budget::Budget;
use glassbox_diagnose::console_entry;
use glassbox_model::{Event, Invalid, Levels, MILLISECOND, Run, cut, key, kind};
use glassbox_sealed::{SealedRun, SummaryOptions};
use page::{List, Page};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QueryType {
    #[default]
    Summary,
    Test,
    Tests,
    Suspects,
    Timeline,
    Search,
    Output,
    NetworkByStatus,
    NetworkRequestFull,
    ConsoleErrors,
    PageErrors,
    BackendLogs,
    FullTelemetry,
    Trace,
    Dom,
    Screenshot,
    Warnings,
    Plugins,
    Runs,
}

impl QueryType {
    pub const ALL: [(&str, QueryType); 19] = [
        ("summary", QueryType::Summary),
        ("test", QueryType::Test),
        ("tests", QueryType::Tests),
        ("suspects", QueryType::Suspects),
        ("timeline", QueryType::Timeline),
        ("search", QueryType::Search),
        ("output", QueryType::Output),
        ("network_by_status", QueryType::NetworkByStatus),
        ("network_request_full", QueryType::NetworkRequestFull),
        ("console_errors", QueryType::ConsoleErrors),
        ("page_errors", QueryType::PageErrors),
        ("backend_logs", QueryType::BackendLogs),
        ("full_telemetry", QueryType::FullTelemetry),
        ("trace", QueryType::Trace),
        ("dom", QueryType::Dom),
        ("screenshot", QueryType::Screenshot),
        ("warnings", QueryType::Warnings),
        ("plugins", QueryType::Plugins),
        ("runs", QueryType::Runs),
    ];

    pub fn parse(name: &str) -> std::result::Result<QueryType, Invalid> {
        let wanted = name.trim().to_ascii_lowercase().replace('-', "_");
        let found = QueryType::ALL.iter().find(|(known, _)| *known == wanted);
        found.map(|&(_, query_type)| query_type).ok_or_else(|| {
            let known = QueryType::ALL.map(|(name, _)| name).join(", ");
            Invalid(format!("unknown query type {:?}; use one of: {known}", cut(name, 60)))
        })
    }
}

/// Each type reads the fields that concern it, and ignores the rest.
#[derive(Clone, Debug, Default)]
pub struct Query {
    pub query_type: QueryType,
    pub status: Option<u16>,
    pub request_url: Option<String>,
    /// A part of a test's name.
    pub test: Option<String>,
    /// What to search for; for `trace`, the trace id.
    pub text: Option<String>,
    /// For `dom`: milliseconds since the run began.
    pub at_ms: Option<u64>,
    /// How many entries to skip: the `next_offset` of the page before.
    pub offset: usize,
    /// For `output`: begin at its end, and page backwards.
    pub from_end: bool,
    pub options: SummaryOptions,
}

pub enum Reply {
    Json(String),
    Text(String),
    Image { media_type: String, bytes: Vec<u8> },
}

/// A query on a run, with the defaults filled in.
struct Asked<'a> {
    sealed: &'a SealedRun,
    query: &'a Query,
    budget: Budget,
    body_chars: Option<i64>,
    levels: Levels,
}

impl Asked<'_> {
    fn list(&self, name: &'static str) -> List {
        List::new(name, self.query.offset, self.budget)
    }

    fn page(&self, head: Value, lists: Vec<List>) -> Reply {
        Reply::Json(Page { head, lists, budget: self.budget }.render())
    }

    fn text(&self) -> Result<&str> {
        let missing = || Error::Invalid("this query needs `text`: what to look for".to_owned());
        self.query.text.as_deref().filter(|text| !text.is_empty()).ok_or_else(missing)
    }
}

/// A summary is the one in `analysis`, whatever the options. `defaults` fill in those that the query leaves open.
pub fn answer(
    sealed: &SealedRun,
    analysis: &Analysis,
    history: &dyn History,
    query: &Query,
    defaults: SummaryOptions,
) -> Result<Reply> {
    let options = query.options.clone().or(defaults);
    let is_full = query.query_type == QueryType::FullTelemetry;
    let budget = options.budget.unwrap_or(if is_full { Budget::FULL } else { Budget::QUERY });
    let asked =
        Asked { sealed, query, budget, body_chars: options.body_chars, levels: options.levels.unwrap_or_default() };
    let one_list =
        |name, entries: &mut dyn Iterator<Item = Value>| Ok(asked.page(json!({}), vec![asked.list(name).of(entries)]));
    match query.query_type {
        QueryType::Summary => {
            let diagnosis =
                analysis.diagnosis.as_ref().ok_or_else(|| Error::Invalid("the run has no summary".to_owned()))?;
            Ok(Reply::Json(diagnosis.to_json()))
        }
        QueryType::Test => tests::one(&asked),
        QueryType::Tests => Ok(tests::all(&asked)),
        QueryType::Suspects => Ok(suspects::all(&asked)),
        QueryType::Timeline => timeline::of_run(&asked),
        QueryType::Search => logs::search(&asked),
        QueryType::Output if query.from_end => logs::end_of_output(&asked),
        QueryType::Output => logs::output(&asked),
        QueryType::NetworkByStatus => Ok(network::by_status(&asked)),
        QueryType::NetworkRequestFull => Ok(network::full(&asked)),
        QueryType::ConsoleErrors => one_list("console_errors", &mut console_errors(sealed)),
        QueryType::PageErrors => {
            let with_stack = |event: &Event| {
                let attr = |key| event.attrs.get(key).unwrap_or_default();
                json!({"message": event.text, "stack": attr(key::STACK), "code": attr(key::FRAME_CODE)})
            };
            one_list("page_errors", &mut sealed.events_of(kind::PAGE_ERROR).map(with_stack))
        }
        QueryType::BackendLogs => {
            Ok(asked.page(json!({}), vec![logs::backend(sealed, asked.list("backend_logs"), &asked.levels)?]))
        }
        QueryType::FullTelemetry => telemetry::full(&asked),
        QueryType::Trace => timeline::of_trace(&asked),
        QueryType::Dom => pages::dom(&asked),
        QueryType::Screenshot => pages::screenshot(&asked),
        QueryType::Warnings => one_list("warnings", &mut sealed.details.warnings.iter().map(|warning| json!(warning))),
        QueryType::Plugins => Ok(plugins::of_run(&asked, analysis)),
        QueryType::Runs => {
            let brief = |run: Run| {
                let mut brief = json!({"run_id": run.id, "command": run.command, "status": run.status});
                if let Some(tests) = run.known_tests() {
                    brief["tests"] = json!(tests);
                }
                brief["startedAtMs"] = (run.started / MILLISECOND).into();
                brief
            };
            one_list("runs", &mut history.runs(&sealed.run)?.into_iter().map(brief))
        }
    }
}

fn console_errors(sealed: &SealedRun) -> impl Iterator<Item = Value> {
    sealed.events_of(kind::CONSOLE).filter_map(|event| console_entry(event.level, &event.text)).map(Value::from)
}
