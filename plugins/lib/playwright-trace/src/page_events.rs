//! What a page said and what happened to it.

use crate::firefox;
use glassbox_sdk::value::browser_issue;
use glassbox_sdk::{Event, key, kind, level, stack};
use reporting::json::{Fields, Value};

pub fn event(record: &Value) -> Option<Event> {
    let params = &record["params"];
    match (record.text("type"), record.text("method")) {
        // The level "verbose" is the browser's own advice, such as on how to build forms.
        ("console", _) if record.text("messageType") != "verbose" => Some(console(record)),
        ("event", "pageError") => Some(page_error(&params["error"])),
        ("event", "dialog") => {
            let text = format!("{} dialog: {}", params.text("type"), params.text("message"));
            Some(Event::new(kind::BROWSER_ISSUE, level::INFO, text).attr(key::TYPE, browser_issue::DIALOG))
        }
        _ => None,
    }
}

fn console(record: &Value) -> Event {
    let level = match record.text("messageType") {
        "error" | "assert" => level::ERROR,
        "warning" | "warn" => level::WARN,
        "debug" | "trace" => level::DEBUG,
        _ => level::INFO,
    };
    let (event, at) = (Event::new(kind::CONSOLE, level, firefox::spelled_out(record)), &record["location"]);
    let (line, column) = (at.number("lineNumber") as u32, at.number("columnNumber") as u32);
    match at.text("url") {
        "" => event,
        // The browser's own messages have no arguments, and point at the resource that they are about.
        url if record.items("args").is_empty() && (line, column) == (0, 0) => event.attr(key::URL, url),
        url => event.attr(key::STACK, format!("    at {url}:{}:{}", line.saturating_add(1), column.saturating_add(1))),
    }
}

fn page_error(thrown: &Value) -> Event {
    let error = &thrown["error"];
    let text = match (error.text("name"), error.text("message")) {
        ("", "") => thrown["value"].text("s").to_owned(),
        ("", message) => message.to_owned(),
        (name, message) => format!("{name}: {message}"),
    };
    if let Some(event) = firefox::complaint(error, &text) {
        return event;
    }
    let is_frame = |line: &&str| stack::syntax(line) == Some(stack::Syntax::V8) && !firefox::is_built_in(line);
    let frames: Vec<&str> = error.text("stack").lines().filter(is_frame).collect();
    let event = Event::new(kind::PAGE_ERROR, level::ERROR, text);
    if frames.is_empty() { event } else { event.attr(key::STACK, frames.join("\n")) }
}
