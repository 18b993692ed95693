//! Events as items.

use super::recurrence::{Likeness, Recurrence};
use super::{LONGEST_ATTR, LONGEST_TEXT, small_attrs};
use glassbox_model::{Attrs, Event, EvidenceId, Item, Level, cut, cut_middle, key, kind, shape, view};
use glassbox_sealed::SealedRun;
use rustc_hash::FxHashMap;

/// Of each kind, for each test; the latest are kept.
const MOST_EVENTS_PER_TEST: usize = 300;
const MOST_EVENT_BYTES: usize = 24 << 20;

/// A DOM is too large to show, a connection says nothing, and a gap in a report is told as a warning or as the reason.
pub fn is_evidence(event: &Event) -> bool {
    event.kind != kind::DOM && event.kind != kind::CONNECTION && !event.is_gap_in_report()
}

/// The events of failed tests and of no test, and the problems among the rest.
pub fn collect(sealed: &SealedRun, recurrence: &mut Recurrence<'_>) -> Vec<Item> {
    let tests_of = |event: &Event| Vec::from_iter(event.test_of_shown_attempt(&sealed.tests));
    let events = sealed.events.iter().enumerate().filter(|(_, event)| is_evidence(event));
    for (_, event) in events.clone() {
        recurrence.note(likeness(event), &tests_of(event));
    }
    let mut items = Vec::new();
    let mut taken = FxHashMap::<(Option<u32>, &str, bool), usize>::default();
    let mut bytes = 0;
    for (index, event) in events.rev() {
        let tests: Vec<u32> = recurrence.failed_among(&tests_of(event)).collect();
        let is_problem = event.level >= Level::WARN || view::Request::new(&event.attrs).is_failure();
        let is_of_earlier_attempt = event.test.is_some() && tests_of(event).is_empty();
        if is_of_earlier_attempt || (tests.is_empty() && event.test.is_some() && !is_problem) {
            continue;
        }
        let count = taken.entry((tests.first().copied(), &event.kind, is_problem)).or_default();
        *count += 1;
        if *count > MOST_EVENTS_PER_TEST || (bytes > MOST_EVENT_BYTES && !is_problem) || bytes > 2 * MOST_EVENT_BYTES {
            continue;
        }
        let mut item = event_item(index, event, tests);
        recurrence.describe(likeness(event), &mut item.attrs);
        if let Some(body) = event.attrs.get(key::REQUEST_BODY).filter(|body| !body.is_empty() && !item.tests.is_empty())
        {
            let (text, attrs) = (cut(body, LONGEST_TEXT / 8).into_owned(), Attrs::default().with(key::REQUEST, index));
            items.push(Item { kind: kind::REQUEST_BODY.to_owned(), text, attrs, template: 0, ..item.clone() });
        }
        bytes += item.text.len() + LONGEST_ATTR;
        items.push(item);
    }
    items.reverse();
    items
}

fn event_item(index: usize, event: &Event, tests: Vec<u32>) -> Item {
    let mut attrs = small_attrs(&event.attrs);
    let mut text = event.text.clone();
    if let Some(request) = event.as_request() {
        attrs.push(key::REQUEST, index);
        if let Some(location) = request.response_header("location") {
            attrs.push(key::LOCATION, cut(location, 200));
        }
    } else if let Some(stack) = event.attrs.get(key::STACK).filter(|_| event.level >= Level::ERROR) {
        text = format!("{text}\n{stack}");
    }
    Item {
        id: EvidenceId::Event(index),
        kind: event.kind.clone(),
        time: event.time,
        level: event.level,
        template: likeness(event).template,
        count: 1,
        tests,
        text: cut_middle(&text, LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}

/// Events are alike when their words are; requests, when their method, path and outcome are.
fn likeness(event: &Event) -> Likeness {
    let words = event.wording();
    let template = match event.as_request() {
        Some(request) => {
            let address = request.url().split(['?', '#']).next().unwrap_or_default();
            let outcome = if request.is_unanswered() { key::UNANSWERED } else { request.failure().unwrap_or_default() };
            shape(&format!("{} {address} {outcome}", request.method())) ^ u64::from(request.status().unwrap_or(0))
        }
        None => words ^ shape(&event.kind),
    };
    Likeness { template, stable: template, shape: template.rotate_left(1) ^ words }
}
