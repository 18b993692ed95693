//! What differs in Firefox when Playwright drives it over WebDriver BiDi.
//!
//! The browser's own complaints arrive as page errors, a response that CORS kept from the page looks
//! like any other, and the text of a console message has only a sketch of its objects.

use glassbox_sdk::value::browser_issue;
use glassbox_sdk::{AttrsExt, Event, Timestamp, key, kind, level, view};
use reporting::json::{Fields, Value};

pub const NO_STACK: &str = "Firefox gave no stack for a page error. For rejections it does with \
    `javascript.options.asyncstack_capture_debuggee_only: false` in `firefoxUserPrefs`";

const CORS: &str = "Cross-Origin Request Blocked: ";
/// Firefox also says this of a request to another origin that failed on the network.
const NOT_CORS: &str = "CORS request did not succeed";
const ISSUES: [(&str, &str); 3] = [
    ("Content-Security-Policy: ", browser_issue::CSP),
    ("Cookie “", browser_issue::COOKIE),
    ("Blocked loading mixed ", browser_issue::MIXED_CONTENT),
];

/// Playwright writes the word `undefined` where Firefox gave it no frames.
pub fn lacks_frames(error: &Value) -> bool {
    error.text("stack").ends_with("\nundefined")
}

/// A frame in the engine's own JavaScript, such as that of `Array.prototype.map`.
pub fn is_built_in(frame: &str) -> bool {
    frame.contains("(self-hosted:") || frame.contains("at self-hosted:")
}

/// Whether a call adds an init script that uses storage. Firefox also runs it in the blank document that
/// precedes a page or a frame, where it fails.
pub fn presets_storage(call: &Value) -> bool {
    let source = call["params"].text("source");
    call.text("method") == "addInitScript" && ["Storage", "indexedDB", "cookie"].iter().any(|api| source.contains(api))
}

/// How such a script fails: in no file of the page's.
pub fn is_storage_refusal(error: &Value) -> bool {
    error.text("name") == "SecurityError" && lacks_frames(error)
}

/// The event for an "error" that no script threw. Playwright takes whatever precedes a colon for its name.
pub fn complaint(error: &Value, text: &str) -> Option<Event> {
    let name = error.text("name");
    let is_thrown = name == "uncaught exception" || (!name.is_empty() && !name.contains([' ', '-']));
    let event = if let Some((_, issue)) = ISSUES.iter().find(|(start, _)| !is_thrown && text.starts_with(start)) {
        Event::new(kind::BROWSER_ISSUE, level::WARN, text).attr(key::TYPE, issue)
    } else if text.starts_with(CORS) || (!is_thrown && lacks_frames(error)) {
        Event::new(kind::CONSOLE, level::ERROR, text)
    } else {
        return None;
    };
    let url = text.split_once(" at http").and_then(|(before, _)| text[before.len() + " at ".len()..].split(' ').next());
    Some(url.into_iter().fold(event, |event, url| event.attr(key::URL, url.strip_suffix('.').unwrap_or(url))))
}

/// A response that the page was not allowed to read.
pub struct Block {
    url: String,
    time: Timestamp,
    reason: String,
}

impl Block {
    pub fn told_by(message: &Event) -> Option<Block> {
        let reason = message.text.strip_prefix(CORS)?.split_once("(Reason: ")?.1.rsplit_once(')')?.0;
        let url = message.attrs.value(key::URL).filter(|_| !reason.starts_with(NOT_CORS))?;
        Some(Block { url: url.to_owned(), time: message.time, reason: reason.to_owned() })
    }

    pub fn may_concern(&self, request: &Event) -> bool {
        request.attrs.value(key::URL) == Some(&self.url) && request.time <= self.time
    }

    /// Makes a failure of the last request that it may concern, in the words of the recorder.
    pub fn mark(&self, requests: &mut [Event]) {
        let is_open = |request: &Event| !request.attrs.values(key::FAILURE).any(|text| text.contains("by CORS"));
        let candidates = requests.iter_mut().filter(|request| self.may_concern(request) && is_open(request));
        let Some(request) = candidates.max_by_key(|request| request.time) else { return };
        let exchange = view::Request::new(&request.attrs);
        let origin = exchange.request_headers().find(|(name, _)| *name == "origin");
        let allowed = exchange.response_headers().find(|(name, _)| *name == "access-control-allow-origin");
        // Firefox says that the header "does not match" its own value.
        let reason = match origin.zip(allowed).filter(|_| self.reason.contains("does not match")) {
            Some(((_, origin), (_, allowed))) => {
                format!("Access-Control-Allow-Origin is {allowed}, but the page is {origin}")
            }
            None => self.reason.clone(),
        };
        let code = exchange.failure().map(|code| format!("{code}, ")).unwrap_or_default();
        // An error behind the block is the cause, and stays.
        if exchange.status().is_none_or(|status| status < 400) {
            request.text.clear();
            request.attrs.retain(|(name, _)| ![key::STATUS, key::BODY_MISSING].contains(&name.as_str()));
        }
        request.attrs.retain(|(name, _)| ![key::FAILURE, key::CANCELED, key::UNANSWERED].contains(&name.as_str()));
        request.attrs.add(key::FAILURE, format!("{code}blocked by CORS: {reason}"));
        request.level = level::ERROR;
    }
}

/// A console message's text, with the objects that the trace holds in place of `Object(2)` or `{a: Object}`.
pub fn spelled_out(message: &Value) -> String {
    let (mut text, mut rest) = (String::new(), message.text("text"));
    for argument in message.items("args") {
        let (value, preview) = (&argument["value"], argument.text("preview"));
        let forms = match value {
            Value::Object(fields) if !fields.is_empty() => vec![(preview.to_owned(), value.clone())],
            // Playwright 1.57 leaves the entries of both objects and arrays as BiDi sent them.
            Value::Array(items) if items.first().is_some_and(is_serialized) => {
                let name = if items[0].is_array() { "Object" } else { "Array" };
                vec![(format!("{name}({})", items.len()), from_entries(items)), (preview.to_owned(), value.clone())]
            }
            Value::Array(_) => vec![(preview.to_owned(), value.clone())],
            _ => continue,
        };
        let mut forms = forms.iter().filter(|(sketch, _)| !sketch.is_empty());
        if let Some(((before, after), whole)) =
            forms.find_map(|(sketch, whole)| Some((rest.split_once(sketch)?, whole)))
        {
            text += &format!("{before}{whole}");
            rest = after;
        }
    }
    text + rest
}

fn is_serialized(entry: &Value) -> bool {
    let value = if entry.is_array() { &entry[1] } else { entry };
    value.has("type") && value.as_object().is_some_and(|fields| fields.contains_key("value") || fields.len() == 1)
}

/// An object's entries are pairs of a name and a value; a value is `{type, value}`.
fn from_entries(entries: &[Value]) -> Value {
    let plain = |remote: &Value| match &remote["value"] {
        Value::Array(entries) if entries.is_empty() && remote.text("type") == "object" => {
            Value::Object(Default::default())
        }
        Value::Array(entries) => from_entries(entries),
        Value::Null if remote.text("type") != "null" => remote["type"].clone(),
        value => value.clone(),
    };
    if !entries.first().is_some_and(Value::is_array) {
        return entries.iter().map(plain).collect();
    }
    let name = |key: &Value| key.as_str().map_or_else(|| plain(key).to_string(), str::to_owned);
    Value::Object(entries.iter().map(|pair| (name(&pair[0]), plain(&pair[1]))).collect())
}
