//! Which request caused a log record: by a shared id, by method, path and time, or by time alone.

use super::tests::TestWindows;
use super::windows::{Window, Windows};
use glassbox_model::value::resource;
use glassbox_model::view::Request;
use glassbox_model::{Event, Level, MILLISECOND, SECOND, key, kind};
use glassbox_sealed::TiedBy;
use glassbox_sealed::log::Record;
use rustc_hash::FxHashMap;

/// Clocks of one machine, read by different programs and rounded to milliseconds.
const CLOCK_SLACK: u64 = 3 * MILLISECOND;
/// An access line may be written well after its response left.
const ACCESS_LINE_SLACK: u64 = 500 * MILLISECOND;
const SHORTEST_ID: usize = 6;
const MOST_LEARNED: usize = 200_000;
/// How many lines above an access line may be of the same request.
const LINES_ABOVE: u64 = 200;
const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

/// Requests are named by their index among the run's events.
pub struct Requests<'a> {
    events: &'a [Event],
    windows: Windows,
    /// The ids that travelled in headers. One trace id may cover several requests.
    sent_ids: FxHashMap<&'a str, Vec<Window>>,
    /// The ids that a backend made up, and logged beside a request's path.
    learned_ids: FxHashMap<String, usize>,
    /// By source: the lines that name a request, in order.
    named: FxHashMap<String, Vec<(u64, usize)>>,
}

impl<'a> Requests<'a> {
    pub fn new(events: &'a [Event], tests: &TestWindows) -> Requests<'a> {
        let window = |(index, event): (usize, &Event)| {
            let waited_until =
                event.test.filter(|_| Request::new(&event.attrs).is_unanswered()).map_or(0, |test| tests.end(test));
            Window { start: event.time, end: event.time.saturating_add(event.duration()).max(waited_until), index }
        };
        let spans: Vec<Window> =
            events.iter().enumerate().filter(|(_, e)| e.kind == kind::NETWORK).map(window).collect();
        let mut sent_ids = FxHashMap::<&str, Vec<Window>>::default();
        for span in &spans {
            for id in ids_of(&events[span.index]) {
                let carriers = sent_ids.entry(id).or_default();
                if carriers.last().is_none_or(|last| last.index != span.index) {
                    carriers.push(*span);
                }
            }
        }
        let windows = Windows::new(spans.into_iter());
        Requests { events, windows, sent_ids, learned_ids: FxHashMap::default(), named: FxHashMap::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.windows.is_empty()
    }

    /// The first pass over a log.
    pub fn learn(&mut self, source: &str, record: &Record<'_>) {
        let is_new_id = !record.correlation.is_empty()
            && !self.sent_ids.contains_key(record.correlation)
            && !self.learned_ids.contains_key(record.correlation);
        if !record.correlation.is_empty() && !is_new_id {
            return;
        }
        let Some(request) = self.by_path(record) else { return };
        if is_new_id && self.learned_ids.len() < MOST_LEARNED {
            self.learned_ids.insert(record.correlation.to_owned(), request);
        } else if !is_new_id {
            let lines = self.named.entry(source.to_owned()).or_default();
            if lines.len() < MOST_LEARNED {
                lines.push((record.line, request));
            }
        }
    }

    pub fn find(&self, source: &str, record: &Record<'_>) -> Option<(usize, TiedBy)> {
        if self.is_empty() {
            return None;
        }
        if let Some(request) = self.by_id(record) {
            return Some((request, TiedBy::Id));
        }
        if let Some(request) = self.by_path(record) {
            return Some((request, TiedBy::Path));
        }
        // With an id that no request has, it is of some other request or job.
        let is_foreign = !record.correlation.is_empty() && !self.sent_ids.contains_key(record.correlation);
        self.by_time(source, record).filter(|_| !is_foreign).map(|request| (request, TiedBy::Time))
    }

    /// The requests that were under way when the record was written.
    pub fn in_flight(&self, record: &Record<'_>) -> impl Iterator<Item = usize> {
        self.windows.at(record.time, record.time_slack + CLOCK_SLACK).map(|window| window.index)
    }

    fn by_id(&self, record: &Record<'_>) -> Option<usize> {
        let carriers = if record.correlation.is_empty() {
            // The parser saw no id, but one may stand in the text under a name that it does not know.
            let words = record.text.lines().next()?.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
            let may_be_id = |word: &&str| !self.sent_ids.is_empty() && word.len() >= SHORTEST_ID;
            words.filter(may_be_id).find_map(|word| self.sent_ids.get(word))?
        } else if let Some(carriers) = self.sent_ids.get(record.correlation) {
            carriers
        } else {
            return self.learned_ids.get(record.correlation).copied();
        };
        match carriers.as_slice() {
            [only] => Some(only.index),
            several => {
                let is_named = |window: &Window| names(record.text, &self.events[window.index]);
                let near = several.iter().filter(|window| window.distance(record.time) <= record.time_slack + SECOND);
                near.min_by_key(|window| (!is_named(window), window.distance(record.time))).map(|window| window.index)
            }
        }
    }

    fn by_path(&self, record: &Record<'_>) -> Option<usize> {
        memchr::memchr(b'/', record.text.as_bytes())?;
        let had_left = |window: &&Window| window.start <= record.time + record.time_slack + CLOCK_SLACK;
        let near = self.windows.at(record.time, record.time_slack + ACCESS_LINE_SLACK).filter(had_left);
        let named = near.filter(|window| names(record.text, &self.events[window.index]));
        let has_its_status =
            |event: &Event| event.attrs.get(key::STATUS).is_some_and(|status| has_word(record.text, status));
        let rank = |window: &&Window| {
            let is_near = window.distance(record.time) <= record.time_slack + CLOCK_SLACK;
            (!(is_near && has_its_status(&self.events[window.index])), window.distance(record.time))
        };
        named.min_by_key(rank).map(|window| window.index)
    }

    fn by_time(&self, source: &str, record: &Record<'_>) -> Option<usize> {
        let line_below = self.named.get(source).and_then(|lines| {
            let &(line, request) = lines.get(lines.partition_point(|&(line, _)| line < record.line))?;
            (line - record.line <= LINES_ABOVE).then_some(request)
        });
        let rank = |window: &&Window| {
            let request = Request::new(&self.events[window.index].attrs);
            let is_asset =
                !matches!(request.resource(), Some(resource::DOCUMENT | resource::FETCH | resource::API) | None);
            let explains_failure = record.level >= Level::WARN && request.is_failure();
            (is_asset, !explains_failure, line_below != Some(window.index), window.distance(record.time))
        };
        self.windows.at(record.time, record.time_slack + CLOCK_SLACK).min_by_key(rank).map(|window| window.index)
    }
}

/// The request, correlation and trace ids in an exchange's headers.
fn ids_of(event: &Event) -> impl Iterator<Item = &str> {
    let request = Request::new(&event.attrs);
    let all = request.request_headers().chain(request.response_headers());
    all.filter_map(|(name, value)| id_in(name, value)).map(str::trim).filter(|id| !id.is_empty())
}

pub fn id_in<'a>(header: &str, value: &'a str) -> Option<&'a str> {
    const PARTS: [&str; 6] = ["request-id", "requestid", "req-id", "correlation", "trace-id", "traceid"];
    match header {
        "traceparent" | "traceresponse" => value.split('-').nth(1),
        "sentry-trace" | "b3" => value.split('-').next(),
        _ => PARTS.iter().any(|part| header.contains(part)).then_some(value),
    }
}

/// Whether the text names the request: its whole path, and no other method than its own.
fn names(text: &str, request: &Event) -> bool {
    let text = &text[..text.floor_char_boundary(2_048)];
    let request = Request::new(&request.attrs);
    let url = request.url();
    let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
    let path = after_scheme.find('/').map_or("/", |start| &after_scheme[start..]);
    let path = path.split(['?', '#']).next().unwrap_or(path);
    let continues_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"/_-.%".contains(byte);
    let stands_alone = |(start, _): (usize, &str)| {
        let follows_host = text[..start].ends_with(&after_scheme[..after_scheme.find('/').unwrap_or(0)]);
        let bytes = text.as_bytes();
        (follows_host || !bytes[..start].last().is_some_and(continues_path))
            && !bytes.get(start + path.len()).is_some_and(continues_path)
    };
    if !text.match_indices(path).any(stands_alone) {
        return false;
    }
    let method = request.method();
    has_word(text, method) || (path != "/" && !METHODS.iter().any(|other| has_word(text, other)))
}

fn has_word(text: &str, word: &str) -> bool {
    let bytes = text.as_bytes();
    text.match_indices(word).any(|(start, _)| {
        !bytes[..start].last().is_some_and(u8::is_ascii_alphanumeric)
            && !bytes.get(start + word.len()).is_some_and(u8::is_ascii_alphanumeric)
    })
}
