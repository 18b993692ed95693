//! Joins the files of a trace into one test and its events.

use crate::actions::{self, Calls};
use crate::archive::{self, Archive};
use crate::dom::Snapshots;
use crate::firefox::{self, Block};
use crate::{accessibility, outline, page_events};
use glassbox_sdk::value::outcome;
use glassbox_sdk::{AttrsExt, Event, Test, Timestamp, key, kind, level};
use reporting::failure::Failure;
use reporting::json::{self, Fields, Value};
use reporting::{Findings, text, time, title_path};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

const FORMATS: RangeInclusive<u64> = 8..=10;
/// Each is compared with every request.
const MAX_BLOCKS: usize = 200;
const HIDDEN: &str = "***";

#[derive(Default)]
struct Trace {
    /// What to add to the current file's monotonic milliseconds to get the wall clock's.
    clock_offset: f64,
    /// When the test runner began, if there was one.
    started: Option<Timestamp>,
    unknown_format: Option<u64>,
    title: String,
    errors: Vec<Value>,
    output: String,
    error_context: Option<String>,
    calls: Calls,
    snapshots: Snapshots,
    events: Vec<Event>,
    presets_storage: bool,
    has_unplaced_error: bool,
}

pub fn read(archive: &mut Archive, findings: &mut Findings) {
    let mut trace = Trace::default();
    let names = archive.names_ending(".trace");
    if names.is_empty() {
        findings.incomplete("the archive holds no .trace file");
    }
    for name in names {
        archive.each_record(&name, findings, &mut |record| trace.record(record));
    }
    for name in archive.names_ending(".stacks") {
        trace.calls.add_stacks(&json::parse(&archive.text(&name).unwrap_or_default()).value);
    }
    if let Some(format) = trace.unknown_format {
        findings.warn(format!("the trace has format {format}; formats 8 to 10 are known, so parts may be missing"));
    }
    if trace.snapshots.is_full() {
        findings.warn("the pages' snapshots are too large; the later ones were skipped");
    }
    if trace.has_unplaced_error {
        findings.warn(firefox::NO_STACK);
    }
    let blocks: Vec<Block> = trace.events.iter().filter_map(Block::told_by).take(MAX_BLOCKS).collect();
    let context = trace.error_context.as_ref().and_then(|name| archive.text(name)).unwrap_or_default();
    let test = trace.test(&context).and_then(|test| findings.test(test));
    if let Some(index) = test {
        findings.output(index, &trace.output);
    }
    let add = |findings: &mut Findings, event| findings.event(Event { test: test.map(|index| index as u32), ..event });
    // Last come the bulky kinds, which are the ones to be shortened if the report grows too large.
    for event in trace.page_story(&context) {
        add(findings, event);
    }
    let mut suspects = Vec::new();
    for name in archive.names_ending(".network") {
        let mut entries = Vec::new();
        archive.each_record(&name, findings, &mut |mut record| {
            entries.extend(record.get_mut("snapshot").map(|entry| entry.take().to_string()))
        });
        // Kept as text meanwhile, which is a tenth of the size.
        for entry in entries {
            match request(&json::parse(&entry).value, archive) {
                Some(event) if blocks.iter().any(|block| block.may_concern(&event)) => suspects.push(event),
                Some(event) => add(findings, event),
                None => {}
            }
        }
    }
    blocks.iter().for_each(|block| block.mark(&mut suspects));
    suspects.into_iter().for_each(|event| add(findings, event));
    outline::events(&trace.snapshots).for_each(|event| add(findings, event));
}

/// A body that was sent and not kept, as none is over BiDi, must not look like no body.
fn request(entry: &Value, archive: &mut Archive) -> Option<Event> {
    let event = har_entry::event(entry, &mut |content| archive.body(content))?;
    Some(match entry["request"]["bodySize"].as_u64() {
        Some(bytes @ 1..) if !event.attrs.has(key::REQUEST_BODY) => {
            event.attr(key::REQUEST_BODY, format!("({bytes} bytes, not recorded)"))
        }
        _ => event,
    })
}

impl Trace {
    fn wall_time(&self, record: &Value, key: &str) -> Timestamp {
        time::from_ms(record.number(key) + self.clock_offset)
    }

    fn record(&mut self, record: Value) {
        match record.text("type") {
            "context-options" => self.context(&record),
            "before" => {
                self.presets_storage |= firefox::presets_storage(&record);
                self.calls.begin(self.wall_time(&record, "startTime"), &record)
            }
            "log" => self.calls.log(&record),
            "after" => {
                self.calls.end(self.wall_time(&record, "endTime"), &record);
                if let Some(context) =
                    record.items("attachments").iter().find(|file| file.text("name") == "error-context")
                {
                    self.error_context = archive::entry_name(context);
                }
            }
            "frame-snapshot" => {
                self.snapshots.add(self.wall_time(&record["snapshot"], "timestamp"), &record["snapshot"])
            }
            "stdout" | "stderr" => text::append(&mut self.output, record.text("text")),
            "error" => self.errors.push(record),
            _ => self.page_event(&record),
        }
    }

    fn page_event(&mut self, record: &Value) {
        let Some(event) = page_events::event(record) else { return };
        let error = &record["params"]["error"]["error"];
        if event.kind == kind::PAGE_ERROR {
            if self.presets_storage && firefox::is_storage_refusal(error) {
                return;
            }
            self.has_unplaced_error |= firefox::lacks_frames(error);
        }
        self.events.push(Event { time: self.wall_time(record, "time"), ..event });
    }

    fn context(&mut self, options: &Value) {
        self.clock_offset = options.number("wallTime") - options.number("monotonicTime");
        if options.text("origin") == "testRunner" {
            self.started = Some(self.wall_time(options, "monotonicTime"));
        }
        if options.has("title") {
            options.text("title").clone_into(&mut self.title);
        }
        self.unknown_format =
            self.unknown_format.or(options["version"].as_u64().filter(|format| !FORMATS.contains(format)));
    }

    fn test(&self, error_context: &str) -> Option<Test> {
        let started = self.started?;
        // Only a context is told the title, `file:line › group › test`, and a test need not have one.
        let named = error_context.lines().find_map(|line| line.strip_prefix("- Name: "));
        let title =
            if self.title.is_empty() { named.unwrap_or("").replace(" >> ", " › ") } else { self.title.clone() };
        let (declared, titles) = title.split_once(" › ").unwrap_or(("", "the traced test"));
        let outcome = match self.errors.first() {
            None => outcome::PASSED,
            Some(error) if error.text("message").contains("Test timeout of ") => outcome::TIMED_OUT,
            Some(_) => outcome::FAILED,
        };
        let duration_ms = self.calls.last_time().saturating_sub(started) / time::NANOS_PER_MS;
        let mut test = Test { started, duration_ms, ..Test::new(title_path(titles.split('›')), outcome) };
        if !declared.is_empty() {
            test.attrs.add(key::FILE, declared.rsplit_once(':').map_or(declared, |(file, _)| file));
        }
        for error in &self.errors {
            let frames: Vec<String> = error.items("stack").iter().map(actions::frame).collect();
            Failure::parse(&format!("{}\n{}", error.text("message"), frames.join("\n"))).add_to(&mut test);
        }
        test.location = test.location.or_else(|| reporting::frames::location(declared));
        Some(test)
    }

    /// Actions, what the page said, and what it showed at the failure.
    fn page_story(&mut self, error_context: &str) -> Vec<Event> {
        let secrets: BTreeSet<&str> = self.snapshots.passwords().chain(self.calls.passwords()).collect();
        let mut events = self.calls.events(self.started.is_some());
        let has_failed = !self.errors.is_empty()
            || (self.started.is_none() && events.iter().any(|action| action.attrs.has(key::FAILED)));
        events.extend(self.tree_at_failure(error_context).filter(|_| has_failed));
        // The host leaves a very short secret unmasked, as it would match everywhere. Here its place is known.
        for event in &mut events {
            for secret in &secrets {
                event.text = event
                    .text
                    .replace(&format!("\"{secret}\""), HIDDEN)
                    .replace(&format!("={secret}]"), &format!("={HIDDEN}]"));
            }
        }
        events.append(&mut self.events);
        if let Some(first) = events.first_mut() {
            secrets.iter().for_each(|secret| first.attrs.add(key::SECRET, secret));
        }
        events
    }

    /// Playwright's own tree is exact, but it is taken after the hooks, which may have changed the page.
    fn tree_at_failure(&self, error_context: &str) -> Option<Event> {
        let time = self.calls.teardown().unwrap_or(self.calls.last_time());
        let snapshot = self.snapshots.last_until(time);
        let exact = accessibility::from_error_context(error_context);
        let approximate = snapshot.map(|snapshot| accessibility::from_snapshot(&self.snapshots, snapshot));
        let tree = if self.calls.acts_after(time) { approximate.or(exact) } else { exact.or(approximate) }?;
        let event = Event { time, ..Event::new(kind::ACCESSIBILITY_TREE, level::INFO, tree) };
        Some(snapshot.into_iter().fold(event, |event, snapshot| event.attr(key::URL, &snapshot.url)))
    }
}
