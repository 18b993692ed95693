//! Turns a run's evidence into the items that filters choose among; see `docs/evidence.md`.

use super::recurrence::{Likeness, Recurrence};
use super::wording::{Display, ProjectPaths};
use super::{log_items, output_items};
use crate::correlate::{Correlation, is_of_shown_attempt};
use crate::evidence::{Evidence, console_entry, header, is_network_failure};
use crate::{Levels, Result, text};
use glassbox_model::{Attrs, Event, Item, Level, Test, kind};
use glassbox_plugins::Plugins;
use rustc_hash::FxHashMap;

/// What a filter sees of one text. The whole of it stays a query away.
pub const LONGEST_TEXT: usize = 48 * 1024;
const MOST_TESTS: usize = 2_000;
const MOST_TESTS_ALIKE: usize = 300;
/// Of each kind, for each test; the latest are kept.
const MOST_EVENTS_PER_TEST: usize = 300;
const MOST_EVENT_BYTES: usize = 24 << 20;
const LONGEST_ATTR: usize = 1_000;

pub struct Items {
    pub items: Vec<Item>,
    pub totals: Totals,
    pub templates: Vec<u64>,
}

/// How much evidence there is, by the query that gets it.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub tests: u64,
    pub network_failures: u64,
    pub console_errors: u64,
    pub page_errors: u64,
    pub backend_logs: u64,
    pub output: u64,
    /// The other events, and the records below the wanted levels.
    pub timeline: u64,
}

impl Totals {
    /// The total that an item of this kind, level and attrs counts toward.
    pub fn of(&mut self, kind: &str, level: Level, attrs: &Attrs, levels: &Levels) -> &mut u64 {
        match kind {
            kind::TEST => &mut self.tests,
            kind::NETWORK if is_network_failure(attrs) => &mut self.network_failures,
            kind::CONSOLE if console_entry(level, "").is_some() => &mut self.console_errors,
            kind::PAGE_ERROR => &mut self.page_errors,
            kind::LOG if levels.keeps(level) => &mut self.backend_logs,
            kind::OUTPUT => &mut self.output,
            _ => &mut self.timeline,
        }
    }
}

pub fn collect(plugins: &Plugins, evidence: &Evidence, levels: &Levels, green: &[u64]) -> Result<Items> {
    let mut recurrence = Recurrence::new(&evidence.tests, green);
    let mut totals = Totals::default();
    let failed = (0u32..).zip(&evidence.tests).filter(|(_, test)| test.outcome.had_failure());
    totals.tests = failed.clone().count() as u64;
    let mut items = test_items(failed);
    for event in evidence.events.iter().filter(|event| is_evidence(event)) {
        *totals.of(&event.kind, event.level, &event.attrs, levels) += 1;
    }
    items.extend(event_items(evidence, &mut recurrence));

    let display = Display::new(plugins, evidence);
    let correlation = Correlation::new(evidence)?;
    let sources = evidence.details.logs.len();
    for log in &evidence.details.logs {
        if log.info.is_output {
            totals.output += log.info.records;
            items.extend(display.apply(log, output_items::collect(evidence, log, sources)?)?);
        } else {
            let found = log_items::collect(evidence, log, sources, &correlation, &mut recurrence, levels)?;
            totals.backend_logs += found.wanted;
            totals.timeline += log.info.records - found.wanted;
            items.extend(display.apply(log, found.items)?);
        }
    }

    let project = ProjectPaths::new(&evidence.run.cwd);
    for item in &mut items {
        project.shorten(&mut item.text);
        item.attrs.0.iter_mut().for_each(|(_, value)| project.shorten(value));
        item.overhead = super::render::overhead(item);
    }
    Ok(Items { items, totals, templates: recurrence.into_templates() })
}

/// A DOM is too large to show, and a gap in a report is told as a warning or as the reason: it caused nothing.
fn is_evidence(event: &Event) -> bool {
    event.kind != kind::DOM && !crate::capture::is_gap_in_report(event)
}

/// Once many failures have said the same, further ones only add to a count, and leave room for one that differs.
fn test_items<'a>(failed: impl Iterator<Item = (u32, &'a Test)>) -> Vec<Item> {
    let mut items = Vec::<Item>::new();
    let mut alike = FxHashMap::<u64, (usize, usize)>::default();
    for (number, test) in failed {
        let (count, latest) = alike.entry(text::shape(&text::cut(&test.message, 500))).or_default();
        if *count >= MOST_TESTS_ALIKE || (*count > 0 && items.len() >= MOST_TESTS) {
            items[*latest].count += 1;
        } else if items.len() < MOST_TESTS {
            (*count, *latest) = (*count + 1, items.len());
            items.push(test_item(number, test));
            items.extend(test.attrs.get("output").filter(|output| *count == 1 && !output.trim().is_empty()).map(
                |output| Item {
                    kind: kind::TEST_OUTPUT.to_owned(),
                    time: test.ended(),
                    count: 1,
                    tests: vec![number],
                    text: text::cut_middle(output.trim(), LONGEST_TEXT / 4).into_owned(),
                    ..Item::default()
                },
            ));
        }
    }
    items
}

fn test_item(number: u32, test: &Test) -> Item {
    let mut attrs =
        small_attrs(&test.attrs).with("name", text::cut(&test.name, 200)).with("outcome", test.outcome.name());
    if let Some(location) = &test.location {
        attrs.push("location", location);
    }
    // The frame of its location would say that twice.
    let place = test.location.as_ref().map(ToString::to_string);
    let is_elsewhere = |frame: &&str| {
        let after = place.as_ref().and_then(|place| frame.split_once(place.as_str()));
        after.is_none_or(|(_, after)| after.starts_with(|c: char| c.is_ascii_digit()) || after.len() > 8)
    };
    let text = [test.message.trim_end()]
        .into_iter()
        .chain(test.stack.lines().filter(is_elsewhere))
        .collect::<Vec<_>>()
        .join("\n");
    Item {
        kind: kind::TEST.to_owned(),
        time: test.started,
        level: Level::ERROR,
        count: 1,
        tests: vec![number],
        text: text::cut_middle(text.trim(), LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}

/// The events of failed tests and of no test, and the problems among the rest.
fn event_items(evidence: &Evidence, recurrence: &mut Recurrence<'_>) -> Vec<Item> {
    let tests_of = |event: &Event| Vec::from_iter(event.test.filter(|_| is_of_shown_attempt(event, &evidence.tests)));
    let events = evidence.events.iter().enumerate().filter(|(_, event)| is_evidence(event));
    for (_, event) in events.clone() {
        recurrence.note(likeness(event), &tests_of(event));
    }
    let mut items = Vec::new();
    let mut taken = FxHashMap::<(Option<u32>, &str, bool), usize>::default();
    let mut bytes = 0;
    for (index, event) in events.rev() {
        let tests: Vec<u32> = recurrence.failed_among(&tests_of(event)).collect();
        let is_problem = event.level >= Level::WARN || is_network_failure(&event.attrs);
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
        if let Some(body) = event.attrs.get("request-body").filter(|body| !body.is_empty() && !item.tests.is_empty()) {
            let (text, attrs) =
                (text::cut(body, LONGEST_TEXT / 8).into_owned(), Attrs::default().with("request", index));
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
    if event.kind == kind::NETWORK {
        attrs.push("request", index);
        if let Some(location) = header(event, "response-header", "location") {
            attrs.push("location", text::cut(location, 200));
        }
    } else if let Some(stack) = event.attrs.get("stack").filter(|_| event.level >= Level::ERROR) {
        text = format!("{text}\n{stack}");
    }
    Item {
        kind: event.kind.clone(),
        time: event.time,
        level: event.level,
        template: likeness(event).template,
        count: 1,
        tests,
        text: text::cut_middle(&text, LONGEST_TEXT).into_owned(),
        attrs,
        ..Item::default()
    }
}

/// Events are alike when their words are; requests, when their method, path and outcome are.
fn likeness(event: &Event) -> Likeness {
    let attr = |key| event.attrs.get(key).unwrap_or_default();
    let words = text::shape(&text::cut(&event.text, 2_000));
    let template = if event.kind == kind::NETWORK {
        let path = attr("url").split(['?', '#']).next().unwrap_or_default();
        let outcome = if event.attrs.has("unanswered") { "unanswered" } else { attr("failure") };
        text::shape(&format!("{} {path} {outcome}", attr("method"))) ^ event.attrs.number::<u64>("status").unwrap_or(0)
    } else {
        words ^ text::shape(&event.kind)
    };
    Likeness { template, stable: template, shape: template.rotate_left(1) ^ words }
}

fn small_attrs(attrs: &Attrs) -> Attrs {
    const BULKY: [&str; 5] = ["request-header", "response-header", "request-body", "stack", "output"];
    let kept = attrs.0.iter().filter(|(key, _)| !BULKY.contains(&key.as_str()));
    Attrs(kept.map(|(key, value)| (key.clone(), text::cut(value, LONGEST_ATTR).into_owned())).collect())
}
