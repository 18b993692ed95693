//! Answers questions about a stored run, a page at a time.

mod logs;
mod network;
mod page;
mod pages;
mod plugins;
mod telemetry;
mod tests;
mod timeline;

pub use telemetry::legacy_telemetry;

use crate::evidence::{Evidence, console_entry};
use crate::shared::Shared;
use crate::{Budget, Error, Levels, Result, SummaryOptions, summary};
use glassbox_model::{Run, kind};
use page::{List, Page};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum QueryType {
    #[default]
    Summary,
    Test,
    Tests,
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
    pub const ALL: [(&str, QueryType); 18] = [
        ("summary", QueryType::Summary),
        ("test", QueryType::Test),
        ("tests", QueryType::Tests),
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

    pub fn parse(name: &str) -> Result<QueryType> {
        let wanted = name.trim().to_ascii_lowercase().replace('-', "_");
        let found = QueryType::ALL.iter().find(|(known, _)| *known == wanted);
        found.map(|&(_, query_type)| query_type).ok_or_else(|| {
            let known = QueryType::ALL.map(|(name, _)| name).join(", ");
            Error::Invalid(format!("unknown query type {:?}; use one of: {known}", crate::text::cut(name, 60)))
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
    pub options: SummaryOptions,
}

pub enum Reply {
    Json(String),
    Text(String),
    Image { media_type: String, bytes: Vec<u8> },
}

/// A query on a run, with the defaults filled in.
struct Asked<'a> {
    evidence: &'a Evidence,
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

pub fn answer(shared: &Shared, run: Run, query: &Query) -> Result<Reply> {
    let store = shared.store()?;
    let is_first_summary = query.query_type == QueryType::Summary && query.options == SummaryOptions::default();
    if let Some(summary) = store.summary(&run.id)?.filter(|_| is_first_summary) {
        return Ok(Reply::Json(summary));
    }
    let evidence = &Evidence::from(store.load(run)?);
    let options = query.options.clone().or_defaults(&shared.settings);
    let is_full = query.query_type == QueryType::FullTelemetry;
    let budget = options.budget.unwrap_or(if is_full { Budget::FULL } else { Budget::QUERY });
    let asked =
        Asked { evidence, query, budget, body_chars: options.body_chars, levels: options.levels.unwrap_or_default() };
    let one_list =
        |name, entries: &mut dyn Iterator<Item = Value>| Ok(asked.page(json!({}), vec![asked.list(name).of(entries)]));
    match query.query_type {
        QueryType::Summary => {
            let options = query.options.clone().or(evidence.details.options.clone());
            let plugins = shared.plugins_of(evidence)?;
            Ok(Reply::Json(summary::summarize(shared, &plugins, evidence, &options)?.json))
        }
        QueryType::Test => tests::one(&asked),
        QueryType::Tests => Ok(tests::all(&asked)),
        QueryType::Timeline => timeline::of_run(&asked),
        QueryType::Search => logs::search(&asked),
        QueryType::Output => logs::output(&asked),
        QueryType::NetworkByStatus => Ok(network::by_status(&asked)),
        QueryType::NetworkRequestFull => Ok(network::full(&asked)),
        QueryType::ConsoleErrors => one_list("console_errors", &mut console_errors(evidence)),
        QueryType::PageErrors => {
            let with_stack = |event: &glassbox_model::Event| {
                let attr = |key| event.attrs.get(key).unwrap_or_default();
                json!({"message": event.text, "stack": attr("stack"), "code": attr("frame-code")})
            };
            one_list("page_errors", &mut evidence.events_of(kind::PAGE_ERROR).map(with_stack))
        }
        QueryType::BackendLogs => {
            Ok(asked.page(json!({}), vec![logs::backend(evidence, asked.list("backend_logs"), &asked.levels)?]))
        }
        QueryType::FullTelemetry => telemetry::full(&asked),
        QueryType::Trace => timeline::of_trace(&asked),
        QueryType::Dom => pages::dom(&asked),
        QueryType::Screenshot => pages::screenshot(&asked),
        QueryType::Warnings => {
            one_list("warnings", &mut evidence.details.warnings.iter().map(|warning| json!(warning)))
        }
        QueryType::Plugins => Ok(plugins::of_run(&asked)),
        QueryType::Runs => {
            let brief = |run: Run| {
                let mut brief = json!({"run_id": run.id, "command": run.command, "status": run.status});
                crate::summary::add_tests(&mut brief, &run);
                brief["startedAtMs"] = (run.started / 1_000_000).into();
                brief
            };
            one_list("runs", &mut store.list(Some(evidence.run.workspace()))?.into_iter().map(brief))
        }
    }
}

fn console_errors(evidence: &Evidence) -> impl Iterator<Item = Value> {
    evidence.events_of(kind::CONSOLE).filter_map(|event| console_entry(event.level, &event.text)).map(Value::from)
}
