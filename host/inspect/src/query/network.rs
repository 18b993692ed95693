//! The queries about requests.

use super::{Asked, Reply};
use glassbox_budget::largest;
use glassbox_model::view::Request;
use glassbox_model::{CUT_MARK, Event, cut, cut_body, key, kind};
use glassbox_sealed::SealedRun;
use serde_json::{Map, Value, json};

/// A request as mcp-glassbox has it, with what is shown of its body.
fn net(event: &Event, body: &str) -> Map<String, Value> {
    let request = Request::new(&event.attrs);
    let mut net = Map::from_iter([("url".into(), request.url().into()), ("method".into(), request.method().into())]);
    net.extend(request.status().map(|status| ("status".into(), status.into())));
    let body = glassbox_diagnose::Request::response_text(request, body);
    net.extend((!body.is_empty()).then(|| ("response_body".into(), body.into())));
    net
}

/// Without `body_chars` the body stays whole.
pub fn entry(event: &Event, body_chars: Option<i64>) -> Value {
    let units = body_chars.filter(|_| !event.text.is_empty());
    net(event, &units.map_or(event.text.as_str().into(), |units| cut_body(&event.text, units))).into()
}

pub fn failures(sealed: &SealedRun) -> impl Iterator<Item = &Event> {
    sealed.events_of(kind::NETWORK).filter(|event| Request::new(&event.attrs).is_failure())
}

pub fn by_status(asked: &Asked<'_>) -> Reply {
    let entries = asked.sealed.events_of(kind::NETWORK).filter(|event| has_status(asked, event));
    let list = asked.list("network_failures").of(entries.map(|event| entry(event, asked.body_chars)));
    asked.page(json!({}), vec![list])
}

fn has_status(asked: &Asked<'_>, event: &Event) -> bool {
    let request = Request::new(&event.attrs);
    asked.query.status.map_or(request.is_failure(), |status| request.status() == Some(status))
}

/// One whole exchange. Its `offset` counts the bytes of the response body.
pub fn full(asked: &Asked<'_>) -> Reply {
    let Some(event) = find(asked) else { return Reply::Json("null".to_owned()) };
    let rest = &event.text[event.text.floor_char_boundary(asked.query.offset)..];
    let rest = asked.body_chars.filter(|_| !rest.is_empty()).map_or(rest.into(), |units| cut_body(rest, units));
    let unmarked = rest.strip_suffix(CUT_MARK).filter(|_| !event.text.ends_with(&*rest)).unwrap_or(&rest);
    let reply = |bytes: usize| {
        let bytes = unmarked.floor_char_boundary(bytes);
        let mut exchange = net(event, &if bytes < unmarked.len() { cut(unmarked, bytes) } else { rest.clone() });
        exchange.extend(details(asked, event));
        let shown_to = event.text.floor_char_boundary(asked.query.offset) + bytes;
        if shown_to < event.text.len() {
            exchange.insert("omitted".into(), json!({"response_body": event.text.len() - shown_to}));
            exchange.extend((bytes > 0).then(|| ("next_offset".to_owned(), shown_to.into())));
        }
        Value::from(exchange)
    };
    let most = unmarked.len().min(asked.budget.most_bytes());
    let bytes = largest(most, |bytes| asked.budget.holds(&reply(bytes).to_string()));
    Reply::Json(asked.budget.fit_json(reply(bytes.max(most.min(40)))))
}

/// An equal URL before a part of one, and a failure before a success.
fn find<'a>(asked: &Asked<'a>) -> Option<&'a Event> {
    let sealed = asked.sealed;
    let is_in_test = |event: &Event| {
        let name = event.test.map_or("", |test| &sealed.tests[test as usize].name);
        asked.query.test.as_ref().is_none_or(|wanted| name.to_lowercase().contains(&wanted.to_lowercase()))
    };
    let mut requests = sealed.events_of(kind::NETWORK).filter(|event| is_in_test(event));
    let Some(wanted) = asked.query.request_url.as_deref() else {
        return requests.find(|event| has_status(asked, event));
    };
    let url = |event: &'a Event| Request::new(&event.attrs).url();
    let is_whole_url = wanted.contains("://") && !wanted.ends_with(CUT_MARK);
    let matches = |event: &&'a Event| {
        url(event) == wanted || (!is_whole_url && url(event).contains(wanted.trim_end_matches(CUT_MARK)))
    };
    let in_failed_test =
        |event: &Event| event.test.is_some_and(|test| sealed.tests[test as usize].outcome.had_failure());
    let candidates = requests.filter(matches).filter(|event| asked.query.status.is_none() || has_status(asked, event));
    candidates.min_by_key(|event| {
        (!url(event).ends_with(wanted), !Request::new(&event.attrs).is_failure(), !in_failed_test(event))
    })
}

fn details(asked: &Asked<'_>, event: &Event) -> Map<String, Value> {
    let (mut details, request) = (Map::new(), Request::new(&event.attrs));
    let test = event.test.map(|test| asked.sealed.tests[test as usize].name.as_str());
    let request_body = request.request_body().map(|body| cut(body, asked.budget.0 as usize));
    let texts = [("test", test), ("request_body", request_body.as_deref()), ("body_missing", request.body_missing())];
    details.extend(texts.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))));
    details.extend(
        event.attrs.number::<f64>(key::DURATION_MS).map(|ms| ("duration_ms".to_owned(), (ms.round() as u64).into())),
    );
    let (sent, received) = (Vec::from_iter(request.request_headers()), Vec::from_iter(request.response_headers()));
    for (key, headers) in [("request_headers", sent), ("response_headers", received)] {
        let mut joined = Map::new();
        for (name, value) in headers {
            let earlier =
                joined.get(name).and_then(Value::as_str).map_or(String::new(), |earlier| format!("{earlier}\n"));
            joined.insert(name.to_owned(), format!("{earlier}{value}").into());
        }
        details.insert(key.to_owned(), joined.into());
    }
    details
}
