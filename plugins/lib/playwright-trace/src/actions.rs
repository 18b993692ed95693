//! What the test did: the runner's steps, or without a runner the library's calls.

use glassbox_sdk::{AttrsExt, Event, Timestamp, key, kind, level};
use reporting::json::{Fields, Value};
use reporting::{text, time};
use std::collections::BTreeMap;

#[derive(Default)]
struct Call {
    start: Timestamp,
    end: Option<Timestamp>,
    /// A runner's category, such as `pw:api`, or a method of the library.
    method: String,
    title: String,
    /// The locator or URL that it acts on.
    target: String,
    location: String,
    error: Option<String>,
    /// The runner's step that a library call belongs to.
    step_id: String,
    typed: String,
    is_into_password: bool,
}

#[derive(Default)]
pub struct Calls {
    steps: Vec<(String, Call)>,
    library: Vec<(String, Call)>,
    /// Indices by id. In format 10 a step and its call share one.
    step_index: BTreeMap<String, usize>,
    library_index: BTreeMap<String, usize>,
    /// Whether the last call to begin was a step, and so the file that is being read is the runner's.
    in_runner: bool,
}

impl Calls {
    pub fn begin(&mut self, start: Timestamp, record: &Value) {
        let first = |value: &Value, keys: [&str; 2]| {
            keys.iter().map(|key| value.text(key)).find(|text| !text.is_empty()).unwrap_or("").to_owned()
        };
        let params = &record["params"];
        let selector = params.text("selector").to_ascii_lowercase();
        self.in_runner = record.text("class") == "Test";
        let call = Call {
            start,
            method: record.text("method").to_owned(),
            title: record.text("title").to_owned(),
            target: if self.in_runner {
                record.text("subtitle").to_owned()
            } else {
                first(params, ["url", "selector"])
            },
            location: record
                .items("stack")
                .first()
                .map(|at| format!("{}:{}", at.text("file"), at["line"]))
                .unwrap_or_default(),
            step_id: first(record, ["stepId", "callId"]),
            typed: first(params, ["value", "text"]),
            is_into_password: ["password", "passwd", "passphrase"].iter().any(|word| selector.contains(word)),
            ..Call::default()
        };
        let (calls, index) = match self.in_runner {
            true => (&mut self.steps, &mut self.step_index),
            false => (&mut self.library, &mut self.library_index),
        };
        index.insert(record.text("callId").to_owned(), calls.len());
        calls.push((record.text("callId").to_owned(), call));
    }

    fn call(&mut self, record: &Value) -> Option<&mut Call> {
        let (calls, index) = match self.in_runner {
            true => (&mut self.steps, &self.step_index),
            false => (&mut self.library, &self.library_index),
        };
        index.get(record.text("callId")).map(|&index| &mut calls[index].1)
    }

    pub fn end(&mut self, end: Timestamp, record: &Value) {
        if let Some(call) = self.call(record) {
            call.end = Some(end);
            call.error = record.has("error").then(|| text::clean(record["error"].text("message")));
        }
    }

    /// A call's log spells its locator as the user wrote it, and shows the element that was found.
    pub fn log(&mut self, record: &Value) {
        let Some(call) = self.call(record) else { return };
        let message = record.text("message").trim();
        if let Some(locator) = message
            .strip_prefix("waiting for ")
            .filter(|rest| rest.starts_with("getBy") || rest.starts_with("locator("))
        {
            locator.clone_into(&mut call.target);
        }
        call.is_into_password |=
            message.starts_with("locator resolved to <input") && message.contains("type=\"password\"");
    }

    /// `{files, stacks: [[id, [[file, line, column, function]]]]}`; before format 10 an id is a number.
    pub fn add_stacks(&mut self, stacks: &Value) {
        for stack in stacks.items("stacks") {
            let id = stack[0].as_str().map_or_else(|| format!("call@{}", stack[0]), str::to_owned);
            let top = &stack[1][0];
            let file = top[0].as_u64().and_then(|file| stacks["files"][file as usize].as_str());
            if let Some((&index, file)) = self.library_index.get(&id).zip(file) {
                self.library[index].1.location = format!("{file}:{}", top[1]);
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = &Call> {
        self.steps.iter().chain(&self.library).map(|(_, call)| call)
    }

    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        self.all().filter(|call| call.is_into_password && !call.typed.is_empty()).map(|call| call.typed.as_str())
    }

    pub fn last_time(&self) -> Timestamp {
        self.all().map(|call| call.end.unwrap_or(call.start)).max().unwrap_or(0)
    }

    /// When the test's body had ended.
    pub fn teardown(&self) -> Option<Timestamp> {
        self.all().find(|call| call.method == "hook" && call.title == "After Hooks").map(|call| call.start)
    }

    pub fn acts_after(&self, time: Timestamp) -> bool {
        self.all().any(|call| call.start > time && call.method == "pw:api" && !call.location.is_empty())
    }

    pub fn events(&self, has_runner: bool) -> Vec<Event> {
        if !has_runner {
            // No test tells the error, so the action does.
            let told = |call: &Call| call.error.as_ref().map(|error| format!("\n{error}")).unwrap_or_default();
            return self.library.iter().map(|(_, call)| call.event(&(call.target.clone() + &told(call)))).collect();
        }
        let targets: BTreeMap<&str, &str> =
            self.library.iter().map(|(_, call)| (&*call.step_id, &*call.target)).collect();
        let actions = self.steps.iter().filter_map(|(id, step)| {
            let has_gone_wrong = step.error.is_some() || step.end.is_none();
            let called = targets.get(id.as_str());
            match step.method.as_str() {
                "pw:api" if has_gone_wrong || !step.location.is_empty() => Some(step.event(&step.target)),
                // Before format 10 only the call knows an assertion's locator. One about a plain value has no call.
                "expect" if has_gone_wrong || called.is_some() => {
                    Some(step.event(called.filter(|_| step.target.is_empty()).unwrap_or(&&*step.target)))
                }
                _ => None,
            }
        });
        actions.collect()
    }
}

impl Call {
    fn event(&self, target: &str) -> Event {
        // A library call's title may be a template.
        let title = if self.title.is_empty() || self.title.contains("\"{") { &self.method } else { &self.title };
        let mut text = if title.contains(target) { title.clone() } else { format!("{title} {target}") };
        if text.as_bytes().get(1).is_some_and(u8::is_ascii_lowercase) {
            text[..1].make_ascii_lowercase();
        }
        let level = if self.error.is_some() { level::ERROR } else { level::INFO };
        let mut event = Event { time: self.start, ..Event::new(kind::ACTION, level, text) };
        match self.end {
            Some(end) => event.attrs.add(key::DURATION_MS, end.saturating_sub(self.start) / time::NANOS_PER_MS),
            None => event.attrs.add(key::UNFINISHED, ""),
        }
        if self.error.is_some() {
            event.attrs.add(key::FAILED, "");
        }
        if self.location.is_empty() { event } else { event.attr(key::LOCATION, &self.location) }
    }
}

/// A frame of the runner's, in V8's form.
pub fn frame(frame: &Value) -> String {
    let place = format!("{}:{}:{}", frame.text("file"), frame["line"], frame["column"]);
    match frame.text("function") {
        "" => format!("    at {place}"),
        function => format!("    at {function} ({place})"),
    }
}
