//! Test steps, requests, console messages and backend records in the order in which they happened.

mod rows;
mod wording;

pub use rows::{Row, Rows};
pub use wording::gist;

use super::{RunView, Window, first_line, moment};
use crate::Result;
use crate::timeline::{request_of, tests_of};
use glassbox_model::view::Action;
use glassbox_model::{EvidenceId, Level, MILLISECOND, cut, key, kind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const LONGEST_URL: usize = 500;

#[derive(Default, Deserialize, JsonSchema)]
pub struct TimelineQuery {
    /// Only what happened in the test of this number.
    pub test: Option<u32>,
    pub lane: Option<Lane>,
    /// Only warnings, errors, failed requests and failed steps.
    pub problems: Option<bool>,
    /// Instead of an offset: the window that holds the entry of this id.
    pub around: Option<String>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Lane {
    Steps,
    Network,
    /// All that the browser and the page said.
    Console,
    Backend,
}

#[derive(Serialize, JsonSchema)]
pub struct Timeline {
    #[serde(flatten)]
    window: Window<TimelineEntry>,
    /// The span of the run's or the test's entries, in epoch milliseconds.
    start: Option<f64>,
    end: Option<f64>,
    /// The backend records of the run for which there is no room. Its logs have them.
    omitted: u64,
    /// The id of the entry that `around` names, or of the one that it is folded into. Null if the list has neither.
    around: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TimelineEntry {
    /// An event's number, or `LOG-LINE` for a record.
    pub id: Option<String>,
    /// `log`, `output`, or the kind of an event.
    pub kind: String,
    /// Epoch milliseconds.
    pub at: Option<f64>,
    pub duration_ms: Option<f64>,
    pub level: Option<&'static str>,
    /// Its first line; a request's URL.
    pub text: String,
    /// Of a request or a step.
    pub has_failed: bool,
    pub test: Option<u32>,
    /// The name of a record's log.
    pub source: Option<String>,
    /// How many like it it stands for.
    pub count: u64,
    pub method: Option<String>,
    pub status: Option<u16>,
    /// Why a request has no response: `unanswered`, `canceled`, or the client's error.
    pub failure: Option<String>,
    /// The id of the request that caused a record.
    pub caused_by: Option<String>,
}

impl RunView {
    pub fn timeline(&self, query: &TimelineQuery) -> Result<Timeline> {
        let around = query.around.as_deref().map(str::parse).transpose()?;
        let all = self.rows()?;
        let in_scope = || {
            all.rows
                .iter()
                .filter(|row| query.test.is_none_or(|test| tests_of(&self.sealed, row.entry.id).contains(&test)))
        };
        let is_wanted = |row: &&Row| {
            query.lane.is_none_or(|lane| lane == self.lane(row))
                && (query.problems != Some(true) || row.entry.level >= Level::WARN || self.has_failed(row.entry.id))
        };
        let rows: Vec<&Row> = in_scope().filter(is_wanted).collect();
        let mut window = Window::new(rows.len(), query.offset, query.limit);
        let position = around.and_then(|id| rows.iter().position(|row| row.stands_for(id)));
        position.into_iter().for_each(|position| window.move_to(position));
        let around = position.map(|position| rows[position].entry.id.to_string());
        window.items = self.entries(&rows[window.range()])?;
        let ends = in_scope()
            .filter_map(|row| Some(moment(row.entry.time)? + self.duration_ms(row.entry.id).unwrap_or_default()));
        let (start, end) = (in_scope().find_map(|row| moment(row.entry.time)), ends.reduce(f64::max));
        Ok(Timeline { window, start, end, omitted: all.omitted, around })
    }

    pub(super) fn rows(&self) -> Result<Arc<Rows>> {
        self.rows.get_or_make((), || Rows::of(&self.sealed))
    }

    pub(super) fn entries(&self, rows: &[&Row]) -> Result<Vec<TimelineEntry>> {
        let texts = self.record_texts(rows)?;
        let shown = |&&Row { entry, count, .. }: &&Row| match entry.id {
            EvidenceId::Event(index) => Some(self.event_entry(index)),
            EvidenceId::Record { log, .. } => Some(TimelineEntry {
                id: Some(entry.id.to_string()),
                kind: kind::LOG.to_owned(),
                at: moment(entry.time),
                level: entry.level.name(),
                text: texts.get(&entry.id).map(|text| gist(text)).unwrap_or_default(),
                test: tests_of(&self.sealed, entry.id).first().copied(),
                source: Some(self.sealed.details.logs[log].info.name.clone()),
                count,
                caused_by: request_of(&self.sealed, entry.id).map(|(index, _)| EvidenceId::Event(index).to_string()),
                ..TimelineEntry::default()
            }),
            EvidenceId::Test(_) => None,
        };
        Ok(rows.iter().filter_map(shown).collect())
    }

    pub(super) fn event_entry(&self, index: usize) -> TimelineEntry {
        let (id, event) = (EvidenceId::Event(index), &self.sealed.events[index]);
        let entry = TimelineEntry {
            id: Some(id.to_string()),
            kind: event.kind.clone(),
            at: moment(event.time),
            duration_ms: self.duration_ms(id),
            level: event.level.name(),
            text: first_line(&event.text),
            has_failed: self.has_failed(id),
            test: event.test,
            count: 1,
            ..TimelineEntry::default()
        };
        let Some(request) = event.as_request() else { return entry };
        let flag = [key::UNANSWERED, key::CANCELED].into_iter().find(|flag| event.attrs.has(flag));
        TimelineEntry {
            text: cut(request.url(), LONGEST_URL).into_owned(),
            method: Some(request.method().to_owned()),
            status: request.status(),
            failure: flag.or(request.failure().filter(|failure| !failure.is_empty())).map(String::from),
            ..entry
        }
    }

    fn lane(&self, row: &Row) -> Lane {
        let EvidenceId::Event(index) = row.entry.id else { return Lane::Backend };
        match self.sealed.events[index].kind.as_str() {
            kind::ACTION | kind::OBSTRUCTION | kind::PROBLEM => Lane::Steps,
            kind::NETWORK => Lane::Network,
            kind::CONTAINER | kind::SQL => Lane::Backend,
            _ => Lane::Console,
        }
    }

    fn has_failed(&self, id: EvidenceId) -> bool {
        let EvidenceId::Event(index) = id else { return false };
        let event = &self.sealed.events[index];
        let action = Action::new(&event.attrs);
        event.as_request().map_or(action.has_failed() || action.is_unfinished(), |request| request.is_failure())
    }

    /// What was never answered lasts until its test ends.
    fn duration_ms(&self, id: EvidenceId) -> Option<f64> {
        let EvidenceId::Event(index) = id else { return None };
        let event = &self.sealed.events[index];
        let is_open = event.attrs.has(key::UNANSWERED) || event.attrs.has(key::UNFINISHED);
        let test = event.test.filter(|_| is_open).and_then(|test| self.sealed.tests.get(test as usize));
        let waited = test.map(|test| (test.ended().saturating_sub(event.time) / MILLISECOND) as f64);
        event.attrs.number::<f64>(key::DURATION_MS).filter(|ms| ms.is_finite() && *ms >= 0.0).or(waited)
    }
}
