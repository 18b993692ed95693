//! Actions, requests, console lines and backend records in the order in which they happened.

use super::page::List;
use super::{Asked, Reply, console_errors, network, tests};
use crate::correlate::{Correlation, Ties, is_of_shown_attempt};
use crate::evidence::Evidence;
use crate::{Result, text};
use glassbox_logs::Record;
use glassbox_model::{Event, Timestamp, kind};
use serde_json::{Value, json};
use std::collections::BinaryHeap;
use std::ops::ControlFlow;

const LONGEST_ENTRY: usize = 2_000;
const BODY_CHARS: i64 = 200;

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Run,
    Test(u32),
    /// What holds this id, and the records of the requests that do.
    Trace(&'a str),
}

/// Ordered by time; events go before the records of the same instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    time: Timestamp,
    /// None for an event.
    log: Option<usize>,
    /// The event's index, or the record's line.
    position: u64,
    request: Option<usize>,
}

pub fn of_run(asked: &Asked<'_>) -> Result<Reply> {
    let test = asked.query.test.as_deref().map(|name| tests::named(asked.evidence, Some(name))).transpose()?;
    Ok(asked.page(json!({}), vec![list(asked, test.map_or(Scope::Run, Scope::Test))?]))
}

/// The contract's `inspect_trace_correlation`, and a timeline.
pub fn of_trace(asked: &Asked<'_>) -> Result<Reply> {
    let (evidence, id) = (asked.evidence, asked.text()?);
    let mut lines = asked.list("backend_logs");
    for log in evidence.backend_logs() {
        evidence.scan(log, |record| {
            if record.text.contains(id) {
                lines.offer(|| record.text.trim().into());
            }
        })?;
    }
    let lists = vec![
        asked.list("console_errors").of(console_errors(evidence)),
        lines,
        asked.list("network_failures").of(network::failures(evidence).map(|event| network::entry(event, None))),
        list(asked, Scope::Trace(id))?,
    ];
    Ok(asked.page(json!({"run_id": evidence.run.id, "trace_id": text::cut(id, 200)}), lists))
}

/// Finds the page's places first and reads their texts afterwards, so that memory does not grow with the logs' text.
pub fn list(asked: &Asked<'_>, scope: Scope<'_>) -> Result<List> {
    let evidence = asked.evidence;
    let most = asked.query.offset.saturating_add(asked.budget.0 as usize / 10);
    let (mut earliest, mut total) = (BinaryHeap::new(), 0);
    let mut consider = |place: Place| {
        total += 1;
        earliest.push(place);
        if earliest.len() > most {
            earliest.pop();
        }
    };
    let is_in_scope: Vec<bool> = evidence.events.iter().map(|event| scope.holds(evidence, event)).collect();
    for (index, event) in evidence.events.iter().enumerate().filter(|(index, _)| is_in_scope[*index]) {
        consider(Place { time: event.time, log: None, position: index as u64, request: None });
    }
    let correlation = Correlation::new(evidence)?;
    let mut ties = Ties::default();
    for (number, log) in evidence.details.logs.iter().enumerate().filter(|(_, log)| !log.info.is_output) {
        evidence.scan(log, |record| {
            correlation.tie(&log.info.name, record, &mut ties);
            let request = ties.request.map(|(index, _)| index);
            let is_wanted = match scope {
                Scope::Run => true,
                Scope::Test(test) => ties.tests.contains(&test),
                Scope::Trace(id) => record.text.contains(id) || request.is_some_and(|index| is_in_scope[index]),
            };
            if is_wanted && asked.query.options.levels.as_ref().is_none_or(|levels| levels.keeps(record.level)) {
                // A coarse stamp must not put a record before the request that caused it.
                let time = record.time.max(request.map_or(0, |index| evidence.events[index].time));
                consider(Place { time, log: Some(number), position: record.line, request });
            }
        })?;
    }

    let places = earliest.into_sorted_vec();
    let page = places.get(asked.query.offset..).unwrap_or_default();
    let mut entries = entries(evidence, page)?.into_iter();
    let mut list = asked.list("timeline");
    (0..places.len()).for_each(|_| list.offer(|| entries.next().unwrap_or_default()));
    list.count_more(total - places.len());
    Ok(list)
}

impl Scope<'_> {
    fn holds(self, evidence: &Evidence, event: &Event) -> bool {
        let is_snapshot = event.kind == kind::DOM || event.kind == kind::ACCESSIBILITY_TREE;
        !is_snapshot
            && match self {
                Scope::Run => true,
                Scope::Test(test) => event.test == Some(test) && is_of_shown_attempt(event, &evidence.tests),
                Scope::Trace(id) => {
                    evidence.run.trace_id.as_deref() == Some(id)
                        || event.text.contains(id)
                        || event.attrs.0.iter().any(|(_, value)| value.contains(id))
                }
            }
    }
}

fn entries(evidence: &Evidence, places: &[Place]) -> Result<Vec<Value>> {
    let of_event =
        |place: &Place| if place.log.is_none() { event_entry(evidence, place.position as usize) } else { Value::Null };
    let mut entries: Vec<Value> = places.iter().map(of_event).collect();
    for (number, log) in evidence.details.logs.iter().enumerate() {
        let of_log = places.iter().enumerate().filter(|(_, place)| place.log == Some(number));
        let mut wanted: rustc_hash::FxHashMap<u64, usize> =
            of_log.map(|(slot, place)| (place.position, slot)).collect();
        if wanted.is_empty() {
            continue;
        }
        evidence.scan_while(log, |record| {
            if let Some(slot) = wanted.remove(&record.line) {
                entries[slot] = record_entry(evidence, &log.info.name, record, &places[slot]);
            }
            if wanted.is_empty() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
    }
    Ok(entries)
}

fn event_entry(evidence: &Evidence, index: usize) -> Value {
    let event = &evidence.events[index];
    let mut entry = json!({"at_ms": evidence.offset_ms(event.time), "kind": event.kind});
    if let (kind::NETWORK, Value::Object(net)) = (event.kind.as_str(), network::entry(event, Some(BODY_CHARS))) {
        entry["request"] = index.into();
        net.into_iter().for_each(|(key, value)| entry[key] = value);
        return entry;
    }
    if let Some(level) = event.level.name().filter(|_| event.kind == kind::CONSOLE) {
        entry["level"] = level.into();
    }
    entry["text"] = text::cut_middle(&event.text, LONGEST_ENTRY).into();
    for key in ["stack", "location"] {
        if let Some(value) =
            event.attrs.get(key).filter(|_| event.kind != kind::CONSOLE || event.level >= glassbox_model::Level::ERROR)
        {
            entry[key] = text::cut(value, LONGEST_ENTRY).into();
        }
    }
    entry
}

fn record_entry(evidence: &Evidence, source: &str, record: &Record<'_>, place: &Place) -> Value {
    let mut entry = json!({"at_ms": evidence.offset_ms(place.time), "kind": kind::LOG, "source": source});
    if let Some(request) = place.request {
        entry["request"] = request.into();
    }
    entry["text"] = text::cut_middle(record.text.trim(), LONGEST_ENTRY).into();
    entry
}
