//! One entry of the timeline or line of a log, in full.

use super::stacks::Passage;
use super::timeline::{Row, TimelineEntry};
use super::{RunView, attr, first_line, moment};
use crate::Result;
use crate::timeline::{request_of, tests_of};
use console::strip_ansi_codes;
use glassbox_model::view::Request;
use glassbox_model::{Attrs, Event, EvidenceId, Level, key, kind};
use glassbox_sealed::{RecordedLine, note_frame};
use schemars::JsonSchema;
use serde::Serialize;

const MOST_RECORDS_OF_A_REQUEST: usize = 200;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EntryDetail {
    entry: TimelineEntry,
    /// What it says, with its frames.
    passages: Vec<Passage>,
    /// A record as it was logged; a DOM or an accessibility tree.
    raw: Option<String>,
    /// Only of a request.
    exchange: Option<Exchange>,
    /// The request that caused a record.
    request: Option<TimelineEntry>,
    /// How the two were tied: by `id`, `path` or `time`.
    tie: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Exchange {
    url: String,
    resource: Option<String>,
    request_headers: Vec<HttpHeader>,
    request_body: String,
    response_headers: Vec<HttpHeader>,
    response_body: String,
    /// Why the response body was not kept.
    body_missing: Option<String>,
    /// The backend records that it caused; of very many, the gravest.
    records: Vec<TimelineEntry>,
    records_omitted: usize,
}

#[derive(Serialize, JsonSchema)]
struct HttpHeader {
    name: String,
    value: String,
}

impl RunView {
    /// None if the run has no such entry. Any line of a record names it.
    pub fn entry(&self, id: &str) -> Result<Option<EntryDetail>> {
        match id.parse()? {
            EvidenceId::Event(index) => self.sealed.events.get(index).map(|event| self.event(index, event)).transpose(),
            EvidenceId::Record { log, line } => self.record(log, line),
            EvidenceId::Test(_) => Ok(None),
        }
    }

    /// The whole text of a test's error or of an event, with its frames.
    pub(super) fn passages_of(&self, id: EvidenceId) -> Vec<Passage> {
        let event = match id {
            EvidenceId::Test(number) => return self.error_of(number),
            EvidenceId::Event(index) => &self.sealed.events[index],
            EvidenceId::Record { .. } => return Vec::new(),
        };
        let text = format!("{}\n{}", event.text, event.attrs.get(key::STACK).unwrap_or_default());
        let mut passages = self.passages(&text, RecordedLine::in_attrs(&event.attrs));
        let place = event.attrs.get(key::LOCATION).and_then(|place| place.rsplit_once(':'));
        if let (Some((file, line)), Some(first)) = (place, passages.first_mut()) {
            first.frames.extend(line.parse().map(|line| self.frame_at(file, line, None)));
        }
        passages
    }

    fn event(&self, index: usize, event: &Event) -> Result<EntryDetail> {
        let detail = EntryDetail { entry: self.event_entry(index), ..EntryDetail::default() };
        Ok(match event.kind.as_str() {
            kind::NETWORK => EntryDetail { exchange: Some(self.exchange(index, event)?), ..detail },
            kind::DOM | kind::ACCESSIBILITY_TREE => EntryDetail { raw: Some(event.text.clone()), ..detail },
            _ => EntryDetail { passages: self.passages_of(EvidenceId::Event(index)), ..detail },
        })
    }

    fn exchange(&self, index: usize, event: &Event) -> Result<Exchange> {
        let all = self.rows()?;
        let mut caused: Vec<&Row> = all
            .rows
            .iter()
            .filter(|row| request_of(&self.sealed, row.entry.id).is_some_and(|(of, _)| of == index))
            .collect();
        let records_omitted = caused.len().saturating_sub(MOST_RECORDS_OF_A_REQUEST);
        if records_omitted > 0 {
            caused.sort_by_key(|row| std::cmp::Reverse(row.entry.level));
            caused.truncate(MOST_RECORDS_OF_A_REQUEST);
            caused.sort_by_key(|row| row.entry.time);
        }
        let header = |(name, value): (&str, &str)| HttpHeader { name: name.to_owned(), value: value.to_owned() };
        let request = Request::new(&event.attrs);
        Ok(Exchange {
            url: request.url().to_owned(),
            resource: attr(&event.attrs, key::RESOURCE),
            request_headers: request.request_headers().map(header).collect(),
            request_body: request.request_body().unwrap_or_default().to_owned(),
            response_headers: request.response_headers().map(header).collect(),
            response_body: event.text.clone(),
            body_missing: attr(&event.attrs, key::BODY_MISSING),
            records: self.entries(&caused)?,
            records_omitted,
        })
    }

    fn record(&self, number: usize, line: u64) -> Result<Option<EntryDetail>> {
        let found =
            self.record_at(number, line, |record| (record.line, record.time, record.level, record.text.to_owned()))?;
        let Some((line, time, level, raw)) = found else { return Ok(None) };
        let (id, log) = (EvidenceId::Record { log: number, line }, &self.sealed.details.logs[number]);
        let shown = self.display(log, &[&raw])?.concat();
        let (text, frame) = self.with_original_frames(shown, level);
        let request = request_of(&self.sealed, id);
        let entry = TimelineEntry {
            id: Some(id.to_string()),
            kind: if log.info.is_output { kind::OUTPUT } else { kind::LOG }.to_owned(),
            at: moment(time),
            level: level.name(),
            text: first_line(&text),
            test: tests_of(&self.sealed, id).first().copied(),
            source: Some(log.info.name.clone()),
            count: 1,
            caused_by: request.map(|(index, _)| EvidenceId::Event(index).to_string()),
            ..TimelineEntry::default()
        };
        Ok(Some(EntryDetail {
            entry,
            passages: self.passages(&text, RecordedLine::in_attrs(&frame)),
            raw: Some(strip_ansi_codes(&raw).into_owned()),
            exchange: None,
            request: request.map(|(index, _)| self.event_entry(index)),
            tie: request.map(|(_, tie)| tie.name()),
        }))
    }

    /// Follows source maps, as the summary does; with the `frame-*` attrs.
    fn with_original_frames(&self, text: String, level: Level) -> (String, Attrs) {
        let mut frame = Attrs::default();
        if !self.sealed.resolves_frames_at(level) {
            return (text, frame);
        }
        let resolved = self.sealed.seal.resolve(&text);
        note_frame(&mut frame, resolved.frames.iter());
        (resolved.text, frame)
    }
}
