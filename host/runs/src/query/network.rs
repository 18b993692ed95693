//! The queries about requests.

use super::{Asked, Reply};
use crate::evidence::{Evidence, headers, is_network_failure, net};
use crate::{budget, text};
use glassbox_model::{Event, kind};
use serde_json::{Map, Value, json};

/// The contract's `Net`. Without `body_chars` the body stays whole.
pub fn entry(event: &Event, body_chars: Option<i64>) -> Value {
    let units = body_chars.filter(|_| !event.text.is_empty());
    net(&event.attrs, &units.map_or(event.text.as_str().into(), |units| text::cut_body(&event.text, units))).into()
}

pub fn failures(evidence: &Evidence) -> impl Iterator<Item = &Event> {
    evidence.events_of(kind::NETWORK).filter(|event| is_network_failure(&event.attrs))
}

pub fn by_status(asked: &Asked<'_>) -> Reply {
    let entries = asked.evidence.events_of(kind::NETWORK).filter(|event| has_status(asked, event));
    let list = asked.list("network_failures").of(entries.map(|event| entry(event, asked.body_chars)));
    asked.page(json!({}), vec![list])
}

fn has_status(asked: &Asked<'_>, event: &Event) -> bool {
    asked.query.status.map_or(is_network_failure(&event.attrs), |status| event.attrs.number("status") == Some(status))
}

/// One whole exchange. Its `offset` counts the bytes of the response body.
pub fn full(asked: &Asked<'_>) -> Reply {
    let Some(event) = find(asked) else { return Reply::Json("null".to_owned()) };
    let rest = &event.text[event.text.floor_char_boundary(asked.query.offset)..];
    let rest = asked.body_chars.filter(|_| !rest.is_empty()).map_or(rest.into(), |units| text::cut_body(rest, units));
    let unmarked = rest.strip_suffix(text::CUT_MARK).filter(|_| !event.text.ends_with(&*rest)).unwrap_or(&rest);
    let reply = |bytes: usize| {
        let bytes = unmarked.floor_char_boundary(bytes);
        let mut exchange =
            net(&event.attrs, &if bytes < unmarked.len() { text::cut(unmarked, bytes) } else { rest.clone() });
        exchange.extend(details(asked, event));
        let shown_to = event.text.floor_char_boundary(asked.query.offset) + bytes;
        if shown_to < event.text.len() {
            exchange.insert("omitted".into(), json!({"response_body": event.text.len() - shown_to}));
            exchange.extend((bytes > 0).then(|| ("next_offset".to_owned(), shown_to.into())));
        }
        Value::from(exchange)
    };
    let most = unmarked.len().min(asked.budget.most_bytes());
    let bytes = budget::largest(most, |bytes| asked.budget.holds(&reply(bytes).to_string()));
    Reply::Json(asked.budget.fit_json(reply(bytes.max(most.min(40)))))
}

/// An equal URL before a part of one, and a failure before a success.
fn find<'a>(asked: &Asked<'a>) -> Option<&'a Event> {
    let evidence = asked.evidence;
    let is_in_test = |event: &Event| {
        let name = event.test.map_or("", |test| &evidence.tests[test as usize].name);
        asked.query.test.as_ref().is_none_or(|wanted| name.to_lowercase().contains(&wanted.to_lowercase()))
    };
    let mut requests = evidence.events_of(kind::NETWORK).filter(|event| is_in_test(event));
    let Some(wanted) = asked.query.request_url.as_deref() else {
        return requests.find(|event| has_status(asked, event));
    };
    let url = |event: &'a Event| event.attrs.get("url").unwrap_or_default();
    let is_whole_url = wanted.contains("://") && !wanted.ends_with(text::CUT_MARK);
    let matches = |event: &&'a Event| {
        url(event) == wanted || (!is_whole_url && url(event).contains(wanted.trim_end_matches(text::CUT_MARK)))
    };
    let in_failed_test =
        |event: &Event| event.test.is_some_and(|test| evidence.tests[test as usize].outcome.had_failure());
    let candidates = requests.filter(matches).filter(|event| asked.query.status.is_none() || has_status(asked, event));
    candidates
        .min_by_key(|event| (!url(event).ends_with(wanted), !is_network_failure(&event.attrs), !in_failed_test(event)))
}

fn details(asked: &Asked<'_>, event: &Event) -> Map<String, Value> {
    let mut details = Map::new();
    let test = event.test.map(|test| asked.evidence.tests[test as usize].name.as_str());
    let request_body = event.attrs.get("request-body").map(|body| text::cut(body, asked.budget.0 as usize));
    let texts =
        [("test", test), ("request_body", request_body.as_deref()), ("body_missing", event.attrs.get("body-missing"))];
    details.extend(texts.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))));
    details.extend(
        event.attrs.number::<f64>("duration-ms").map(|ms| ("duration_ms".to_owned(), (ms.round() as u64).into())),
    );
    for (key, side) in [("request_headers", "request-header"), ("response_headers", "response-header")] {
        let mut joined = Map::new();
        for (name, value) in headers(event, side) {
            let earlier =
                joined.get(name).and_then(Value::as_str).map_or(String::new(), |earlier| format!("{earlier}\n"));
            joined.insert(name.to_owned(), format!("{earlier}{value}").into());
        }
        details.insert(key.to_owned(), joined.into());
    }
    details
}
