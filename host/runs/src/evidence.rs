//! All that is known about one run, as the summary and the queries read it.

use crate::confinement::{Fence, reach_of};
use crate::summary::{FilterStep, Shown};
use crate::{Error, Result, SummaryOptions};
use glassbox_browser::SourceMaps;
use glassbox_logs::{LogInfo, Record, StoredLog};
use glassbox_model::{Event, MILLISECOND, Run, Test, Timestamp, kind};
use glassbox_plugins::Usage;
use glassbox_sources::Reach;
use glassbox_store::StoredRun;
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::path::PathBuf;

#[derive(Default)]
pub struct Evidence {
    pub run: Run,
    pub tests: Vec<Test>,
    /// In order of time.
    pub events: Vec<Event>,
    pub details: Details,
    pub folder: PathBuf,
    /// What may be read of the project.
    pub reach: Reach,
}

/// A stored format: fields are only added.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Details {
    pub logs: Vec<Log>,
    pub screenshots: Vec<Screenshot>,
    pub warnings: Vec<String>,
    /// Why the run has its status, where neither the exit code nor a cause says so.
    pub reason: Option<String>,
    /// The name of each container whose log could not be read, and why.
    pub unread_containers: Vec<(String, String)>,
    pub source_maps: Option<PathBuf>,
    pub options: SummaryOptions,
    pub plugins: Vec<Usage>,
    pub filters: Vec<FilterStep>,
    pub repo: String,
    /// Where the store was when it took the run.
    pub base_dir: Option<PathBuf>,
    /// In the order in which the summary numbers them.
    pub causes: Vec<glassbox_kb::Fingerprint>,
    /// Of a confined run.
    pub fence: Option<Fence>,
    /// By the first summary, the most important first.
    pub shown: Vec<Shown>,
}

#[derive(Serialize, Deserialize)]
pub struct Log {
    pub file: String,
    pub info: LogInfo,
    pub is_before_run: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Screenshot {
    pub file: String,
    pub media_type: String,
    pub test: Option<u32>,
}

impl From<StoredRun<Details>> for Evidence {
    fn from(StoredRun { run, tests, events, details, folder }: StoredRun<Details>) -> Evidence {
        let lost = || Details {
            warnings: vec![
                "glassbox was killed during this run or could not store it, so its evidence is lost; run it again"
                    .to_owned(),
            ],
            ..Details::default()
        };
        let details = details.unwrap_or_else(lost);
        Evidence { run, tests, events, reach: reach_of(details.fence.as_ref()), details, folder }
    }
}

impl Evidence {
    pub fn events_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Event> {
        self.events.iter().filter(move |event| event.kind == kind)
    }

    pub fn backend_logs(&self) -> impl Iterator<Item = &Log> {
        self.details.logs.iter().filter(|log| !log.info.is_output)
    }

    pub fn open(&self, log: &Log) -> Result<StoredLog> {
        StoredLog::open(&self.folder.join(&log.file)).map_err(unreadable(log))
    }

    pub fn scan_while(&self, log: &Log, visit: impl FnMut(&Record<'_>) -> ControlFlow<()>) -> Result<()> {
        self.open(log)?.for_each(visit).map_err(unreadable(log))
    }

    pub fn scan(&self, log: &Log, mut visit: impl FnMut(&Record<'_>)) -> Result<()> {
        self.scan_while(log, |record| {
            visit(record);
            ControlFlow::Continue(())
        })
    }

    pub fn source_maps(&self) -> SourceMaps {
        SourceMaps::within(PathBuf::from(&self.run.cwd), self.details.source_maps.clone(), self.reach.clone())
    }

    /// Milliseconds since the run began; for a digest, since its first test or event.
    pub fn offset_ms(&self, time: Timestamp) -> i64 {
        let first = || self.events.iter().map(|event| event.time).find(|&time| time > 0).unwrap_or(0);
        let start = if self.run.is_digest { first() } else { self.run.started };
        (time as i64 - start as i64) / MILLISECOND as i64
    }
}

pub fn unreadable(log: &Log) -> impl FnOnce(std::io::Error) -> Error {
    Error::io(format!("read the stored log of {}", log.info.name))
}

/// The contract's `Net`, of a `network` event's attrs and what is shown of its body.
pub fn net(attrs: &glassbox_model::Attrs, body: &str) -> serde_json::Map<String, serde_json::Value> {
    let mut net = serde_json::Map::new();
    net.insert("url".into(), attrs.get("url").unwrap_or_default().into());
    net.insert("method".into(), attrs.get("method").unwrap_or("GET").into());
    if let Some(status) = attrs.number::<u16>("status") {
        net.insert("status".into(), status.into());
    }
    let body = match attrs.get("failure") {
        _ if attrs.has("unanswered") => "no response: still pending when the test ended",
        Some(failure) if body.is_empty() => failure,
        None if attrs.has("canceled") && body.is_empty() => "no response: the client cancelled it",
        _ => body,
    };
    if !body.is_empty() {
        net.insert("response_body".into(), body.into());
    }
    net
}

/// Whether a `network` event belongs in `network_failures`.
pub fn is_network_failure(attrs: &glassbox_model::Attrs) -> bool {
    let was_cut_short = attrs.has("failure") && !attrs.has("canceled");
    attrs.number::<u16>("status").is_some_and(|status| status >= 400) || was_cut_short || attrs.has("unanswered")
}

/// The contract's console entry, for the warnings and errors that it has.
pub fn console_entry(level: glassbox_model::Level, text: &str) -> Option<String> {
    match level.name()? {
        "WARN" => Some(format!("[warning] {text}")),
        "ERROR" | "FATAL" => Some(format!("[error] {text}")),
        _ => None,
    }
}

pub fn header<'a>(event: &'a Event, side: &'a str, name: &str) -> Option<&'a str> {
    headers(event, side).find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// `side` is `request-header` or `response-header`.
pub fn headers<'a>(event: &'a Event, side: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    debug_assert_eq!(event.kind, kind::NETWORK);
    event.attrs.all(side).filter_map(|header| header.split_once(": "))
}
