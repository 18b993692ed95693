//! Actions, requests, console lines and backend records in the order in which they happened.

use super::page::List;
use super::{Asked, Reply, console_errors, network, tests};
use crate::Result;
use crate::timeline::{self, Entry, request_of, tests_of};
use glassbox_model::{Event, EvidenceId, Level, cut, cut_middle, key, kind};
use glassbox_sealed::SealedRun;
use glassbox_sealed::log::Record;
use serde_json::{Value, json};
use std::collections::BinaryHeap;

const LONGEST_ENTRY: usize = 2_000;
const BODY_CHARS: i64 = 200;

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    Run,
    Test(u32),
    /// What holds this id, and the records of the requests that do.
    Trace(&'a str),
}

pub fn of_run(asked: &Asked<'_>) -> Result<Reply> {
    let test = asked.query.test.as_deref().map(|name| tests::named(asked.sealed, Some(name))).transpose()?;
    Ok(asked.page(json!({}), vec![list(asked, test.map_or(Scope::Run, Scope::Test))?]))
}

/// mcp-glassbox's `inspect_trace_correlation`, and a timeline.
pub fn of_trace(asked: &Asked<'_>) -> Result<Reply> {
    let (sealed, id) = (asked.sealed, asked.text()?);
    let mut lines = asked.list("backend_logs");
    for (_, log) in sealed.backend_logs() {
        sealed.scan(log, |record| {
            if record.text.contains(id) {
                lines.offer(|| record.text.trim().into());
            }
        })?;
    }
    let lists = vec![
        asked.list("console_errors").of(console_errors(sealed)),
        lines,
        asked.list("network_failures").of(network::failures(sealed).map(|event| network::entry(event, None))),
        list(asked, Scope::Trace(id))?,
    ];
    Ok(asked.page(json!({"run_id": sealed.run.id, "trace_id": cut(id, 200)}), lists))
}

/// Keeps only the entries up to the end of the page, so that memory does not grow with the logs.
pub fn list(asked: &Asked<'_>, scope: Scope<'_>) -> Result<List> {
    let sealed = asked.sealed;
    let most = asked.query.offset.saturating_add(asked.budget.0 as usize / 10);
    let (mut earliest, mut total, mut is_event_in_scope) = (BinaryHeap::new(), 0, vec![false; sealed.events.len()]);
    timeline::for_each(sealed, |entry, record| {
        let is_in_scope = scope.holds(sealed, entry.id, record, &is_event_in_scope);
        if let EvidenceId::Event(index) = entry.id {
            is_event_in_scope[index] = is_in_scope;
        }
        let has_level =
            record.is_none() || asked.query.options.levels.as_ref().is_none_or(|only| only.keeps(entry.level));
        if is_in_scope && has_level {
            total += 1;
            earliest.push(entry);
            if earliest.len() > most {
                earliest.pop();
            }
        }
    })?;

    let earliest = earliest.into_sorted_vec();
    let texts = timeline::read_records(sealed, earliest.iter().copied().skip(asked.query.offset))?;
    let mut list = asked.list("timeline");
    for entry in &earliest {
        list.offer(|| match entry.id {
            EvidenceId::Event(index) => event_entry(sealed, index),
            EvidenceId::Record { log, line } => record_entry(sealed, entry, log, &texts[&log][&line]),
            EvidenceId::Test(_) => Value::Null,
        });
    }
    list.count_more(total - earliest.len());
    Ok(list)
}

impl Scope<'_> {
    /// The events have been judged before the first record is.
    fn holds(
        self,
        sealed: &SealedRun,
        id: EvidenceId,
        record: Option<&Record<'_>>,
        is_event_in_scope: &[bool],
    ) -> bool {
        let names = |event: &Event, trace| {
            event.text.contains(trace) || event.attrs.iter().any(|(_, value)| value.contains(trace))
        };
        match (self, id) {
            (Scope::Run, _) => true,
            (Scope::Test(test), _) => tests_of(sealed, id).contains(&test),
            (Scope::Trace(trace), EvidenceId::Event(index)) => {
                sealed.run.trace_id.as_deref() == Some(trace) || names(&sealed.events[index], trace)
            }
            (Scope::Trace(trace), _) => {
                record.is_some_and(|record| record.text.contains(trace))
                    || request_of(sealed, id).is_some_and(|(index, _)| is_event_in_scope[index])
            }
        }
    }
}

fn event_entry(sealed: &SealedRun, index: usize) -> Value {
    let event = &sealed.events[index];
    let mut entry = json!({"at_ms": sealed.offset_ms(event.time), "kind": event.kind});
    if let (kind::NETWORK, Value::Object(net)) = (event.kind.as_str(), network::entry(event, Some(BODY_CHARS))) {
        entry["request"] = index.into();
        net.into_iter().for_each(|(key, value)| entry[key] = value);
        return entry;
    }
    if let Some(level) = event.level.name().filter(|_| event.kind == kind::CONSOLE) {
        entry["level"] = level.into();
    }
    entry["text"] = cut_middle(&event.text, LONGEST_ENTRY).into();
    for key in [key::STACK, key::LOCATION] {
        if let Some(value) = event.attrs.get(key).filter(|_| event.kind != kind::CONSOLE || event.level >= Level::ERROR)
        {
            entry[key] = cut(value, LONGEST_ENTRY).into();
        }
    }
    entry
}

fn record_entry(sealed: &SealedRun, entry: &Entry, log: usize, text: &str) -> Value {
    let source = &sealed.details.logs[log].info.name;
    let mut shown = json!({"at_ms": sealed.offset_ms(entry.time), "kind": kind::LOG, "source": source});
    if let Some((request, _)) = request_of(sealed, entry.id) {
        shown["request"] = request.into();
    }
    shown["text"] = cut_middle(text.trim(), LONGEST_ENTRY).into();
    shown
}
