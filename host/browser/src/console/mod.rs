//! Console messages, uncaught errors, and the lines that the browser itself logs.

mod value;

use crate::browser::Browser;
use crate::cdp::Fields;
use crate::lock;
use crate::timeline::{EventId, Scope, event};
use futures::future::join_all;
use glassbox_model::value::browser_issue;
use glassbox_model::{Attrs, Event, Level, MILLISECOND, Timestamp, cut, key, kind, now};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::Duration;

const MAX_TEXT_BYTES: usize = 16 << 10;
const MAX_STACK_FRAMES: usize = 30;
const MAX_REVOCABLE_REJECTIONS: usize = 100;
/// How long a message waits for the details of its objects.
const DETAIL_TIME: Duration = Duration::from_millis(500);

impl Browser {
    pub fn on_console_event(self: &Arc<Self>, session: &str, name: &str, params: &Value) {
        match name {
            "consoleAPICalled" => self.console_called(session, params),
            "exceptionThrown" => self.exception_thrown(session, params),
            "exceptionRevoked" => self.exception_revoked(session, params),
            "entryAdded" => {
                if let Some(event) = browser_line(&params["entry"]) {
                    self.emit_with_stack(session, &self.scope(), event);
                }
            }
            _ => {}
        }
    }

    fn emit_with_stack(self: &Arc<Self>, session: &str, scope: &Scope, event: Event) -> EventId {
        if let Some(stack) = event.attrs.get(key::STACK) {
            // A warning, or the browser's own line about a request, is worth a download only if the test fails.
            self.note_stack(session, stack, event.level >= Level::ERROR && !event.attrs.has(key::URL));
        }
        self.emit(scope, event)
    }

    fn console_called(self: &Arc<Self>, session: &str, params: &Value) {
        let level = match params.text("type") {
            "error" | "assert" => Level::ERROR,
            "warning" => Level::WARN,
            "debug" | "trace" => Level::DEBUG,
            "clear" | "endGroup" | "profile" | "profileEnd" => return,
            _ => Level::INFO,
        };
        let scope = self.scope();
        if level < Level::WARN || !params.list("args").iter().any(value::is_abridged) {
            self.emit_with_stack(session, &scope, console_message(params, level));
            return;
        }
        let (browser, session, mut params) = (self.clone(), session.to_owned(), params.clone());
        self.start_job(async move {
            let abridged = params["args"].as_array_mut().into_iter().flatten().filter(|arg| value::is_abridged(arg));
            let details = join_all(abridged.map(|argument| browser.add_properties(&session, argument)));
            let _ = tokio::time::timeout(DETAIL_TIME, details).await;
            browser.emit_with_stack(&session, &scope, console_message(&params, level));
        });
    }

    /// Reads an object one level deeper than its preview goes. No getter of the page runs.
    async fn add_properties(&self, session: &str, object: &mut Value) {
        let request = json!({ "objectId": object["objectId"], "ownProperties": true, "generatePreview": true });
        if let Some(mut answer) = self.cdp.call(session, "Runtime.getProperties", request).await {
            object[value::PROPERTIES] = answer["result"].take();
        }
    }

    fn exception_thrown(self: &Arc<Self>, session: &str, params: &Value) {
        let details = &params["exceptionDetails"];
        let error = page_error(details, time(params));
        let is_rejection = error.attrs.has(key::UNHANDLED_REJECTION);
        let id = self.emit_with_stack(session, &self.scope(), error);
        if let Some(target) = self.state().targets.get_mut(session).filter(|_| is_rejection) {
            target.rejections.truncate(MAX_REVOCABLE_REJECTIONS);
            target.rejections.push_front((details["exceptionId"].as_u64().unwrap_or(0), id));
        }
    }

    fn exception_revoked(&self, session: &str, params: &Value) {
        let state = self.state();
        let mut rejections = state.targets.get(session).into_iter().flat_map(|target| &target.rejections);
        if let Some((_, id)) = rejections.find(|(exception, _)| params["exceptionId"] == *exception) {
            lock(&self.shared.timeline).retract(*id);
        }
    }
}

fn time(params: &Value) -> Timestamp {
    params["timestamp"].as_f64().map_or_else(now, |ms| (ms * MILLISECOND as f64) as u64)
}

fn with_stack(stack: String) -> Attrs {
    if stack.is_empty() { Attrs::default() } else { Attrs::default().with(key::STACK, cut(&stack, MAX_TEXT_BYTES)) }
}

/// Where a logged error was made says more than where it was logged.
fn console_message(params: &Value, level: Level) -> Event {
    let arguments = params.list("args");
    let wants_call_site = level >= Level::WARN || params.text("type") == "trace";
    let stack = arguments.iter().find_map(value::error_stack).map(str::to_owned);
    let stack = stack.or_else(|| wants_call_site.then(|| call_frames(&params["stackTrace"]))).unwrap_or_default();
    let prefix = if params.text("type") == "assert" { "Assertion failed: " } else { "" };
    let text = cut(&format!("{prefix}{}", value::format(arguments)), MAX_TEXT_BYTES).into_owned();
    event(kind::CONSOLE, time(params), level, text, with_stack(stack))
}

fn page_error(details: &Value, time: Timestamp) -> Event {
    let thrown = &details["exception"];
    let text = match thrown {
        Value::Null => details.text("text").trim_start_matches("Uncaught ").to_owned(),
        _ if thrown.text("subtype") == "error" => value::render(thrown),
        _ => format!("Uncaught {}", value::render(thrown)),
    };
    let mut stack = value::error_stack(thrown).map_or_else(|| call_frames(&details["stackTrace"]), str::to_owned);
    // A syntax error has a place, but no stack. What the browser itself rejects has neither, and gets the page's start.
    let is_rejection = details.text("text").contains("(in promise)");
    let has_place = !is_rejection || ["lineNumber", "columnNumber"].iter().any(|key| details[key].as_u64() > Some(0));
    if stack.is_empty() && !details.text("url").is_empty() && has_place {
        stack = call_frame(details);
    }
    let mut attrs = with_stack(stack);
    if is_rejection {
        attrs.flag(key::UNHANDLED_REJECTION);
    }
    event(kind::PAGE_ERROR, time, Level::ERROR, cut(&text, MAX_TEXT_BYTES).into_owned(), attrs)
}

/// An entry of the Log domain.
fn browser_line(entry: &Value) -> Option<Event> {
    let (source, text) = (entry.text("source"), entry.text("text"));
    let level = match entry.text("level") {
        // A worker's own session tells the same.
        _ if source == "worker" => return None,
        "error" => Level::ERROR,
        "warning" => Level::WARN,
        "info" => Level::INFO,
        _ => return None,
    };
    let issue = if text.contains("Content Security Policy") {
        Some(browser_issue::CSP)
    } else {
        text.starts_with("Mixed Content").then_some(browser_issue::MIXED_CONTENT)
    };
    let quoted_urls = || text.split('\'').filter(|part| part.contains("://") && !part.contains(' '));
    let url = match issue {
        // The first is the page's.
        Some(browser_issue::MIXED_CONTENT) => quoted_urls().nth(1),
        Some(_) => quoted_urls().next(),
        None if ["Access to ", "WebSocket connection", "Refused to ", "Fetch API"]
            .iter()
            .any(|s| text.starts_with(s)) =>
        {
            quoted_urls().next()
        }
        None => Some(entry.text("url"))
            .filter(|url| !url.is_empty() && (source == "network" || text.starts_with("Failed to load"))),
    };
    let mut attrs = with_stack(call_frames(&entry["stackTrace"]));
    for (key, value) in [(key::TYPE, issue), (key::URL, url)] {
        value.into_iter().for_each(|value| attrs.push(key, value));
    }
    let kind = if issue.is_some() { kind::BROWSER_ISSUE } else { kind::CONSOLE };
    Some(event(kind, time(entry), level, cut(text.trim_end(), MAX_TEXT_BYTES).into_owned(), attrs))
}

/// A `Runtime.StackTrace` in V8's form, without the frames of evaluated code, which lead nowhere.
fn call_frames(trace: &Value) -> String {
    let frames = trace.list("callFrames").iter().filter(|frame| !frame.text("url").is_empty());
    frames.take(MAX_STACK_FRAMES).map(call_frame).collect::<Vec<_>>().join("\n")
}

fn call_frame(frame: &Value) -> String {
    let from_one = |key: &str| frame[key].as_u64().unwrap_or(0) + 1;
    let place = format!("{}:{}:{}", frame.text("url"), from_one("lineNumber"), from_one("columnNumber"));
    match frame.text("functionName") {
        "" => format!("    at {place}"),
        function => format!("    at {function} ({place})"),
    }
}
