//! Words what happens to a container, for Docker and for Kubernetes alike.

use glassbox_model::{Attrs, Event, Level, Timestamp, key, kind};

/// A container in a crash loop has told its story by then.
pub const MOST_CONTAINER_EVENTS: usize = 20;

pub fn exited_with(code: i64) -> String {
    let signal = match code {
        134 => " (SIGABRT)",
        137 => " (SIGKILL)",
        139 => " (SIGSEGV)",
        143 => " (SIGTERM)",
        _ => "",
    };
    format!("exited with code {code}{signal}")
}

/// `what` is one of [`glassbox_model::value::container`].
pub fn container_event(name: &str, what: Option<&str>, level: Level, time: Timestamp, text: String) -> Event {
    let mut attrs = Attrs::default().with(key::NAME, name);
    what.iter().for_each(|what| attrs.push(key::TYPE, what));
    Event { kind: kind::CONTAINER.to_owned(), time, level, test: None, text, attrs }
}
