//! Words what happens to containers as `container` events.

use crate::engine::Container;
use glassbox_model::value::container;
use glassbox_model::{Event, Level, Timestamp};
use glassbox_sources::{MOST_CONTAINER_EVENTS, container_event, exited_with};
use std::collections::HashSet;

#[derive(Default)]
pub struct Lifecycle {
    events: Vec<Event>,
    /// By id.
    running: HashSet<String>,
    /// The names under which a container has exited during the run.
    exited: HashSet<String>,
    /// What is wrong, which stands unless the run starts the container.
    not_running: Option<Event>,
}

impl Lifecycle {
    pub fn found(&mut self, container: &Container, time: Timestamp) {
        let state = &container.state;
        if state.running && !state.restarting {
            self.running.insert(container.id.clone());
        }
        let memory = if state.out_of_memory { " after it ran out of memory" } else { "" };
        let why = match container.started() {
            _ if state.paused => "it is paused".to_owned(),
            _ if state.running && !state.restarting => return,
            _ if !state.error.is_empty() => format!("it could not start: {}", state.error),
            None => "it was never started".to_owned(),
            Some(_) => format!("before the run it {}{memory}", exited_with(state.exit_code)),
        };
        let text = format!("is not running: {why}");
        self.not_running = Some(event(&container.name, container::NOT_RUNNING, Level::ERROR, time, &text));
    }

    /// For a container that has exited during the run, and was not watched. One that runs again has forgotten its code.
    pub fn found_exited(&mut self, container: &Container, time: Timestamp) {
        let Container { id, name, state, .. } = container;
        if state.running && !state.restarting {
            return self.add(event(name, container::RESTARTED, Level::WARN, time, container::RESTARTED));
        }
        if state.out_of_memory {
            self.ran_out_of_memory(name, time);
        }
        self.running.insert(id.clone());
        self.exited(id, name, state.exit_code, time);
    }

    pub fn created(&mut self, name: &str, time: Timestamp) {
        self.not_running =
            Some(event(name, container::NOT_RUNNING, Level::ERROR, time, "was created, but did not start"));
    }

    pub fn started(&mut self, id: &str, name: &str, time: Timestamp) {
        if self.running.insert(id.to_owned()) {
            self.resumed();
            if self.exited.contains(name) {
                self.add(event(name, container::RESTARTED, Level::WARN, time, container::RESTARTED));
            }
        }
    }

    pub fn resumed(&mut self) {
        self.not_running = None;
    }

    pub fn ran_out_of_memory(&mut self, name: &str, time: Timestamp) {
        self.add(event(name, container::OUT_OF_MEMORY, Level::ERROR, time, "ran out of memory"));
    }

    pub fn exited(&mut self, id: &str, name: &str, code: i64, time: Timestamp) {
        if self.running.remove(id) {
            self.exited.insert(name.to_owned());
            let level = if code == 0 { Level::WARN } else { Level::ERROR };
            self.add(event(name, container::EXITED, level, time, &exited_with(code)));
        }
    }

    pub fn into_events(self) -> Vec<Event> {
        self.not_running.into_iter().chain(self.events).collect()
    }

    fn add(&mut self, event: Event) {
        if self.events.len() < MOST_CONTAINER_EVENTS {
            self.events.push(event);
        }
    }
}

fn event(name: &str, what: &str, level: Level, time: Timestamp, text: &str) -> Event {
    container_event(name, Some(what), level, time, format!("container {name} {text}"))
}
