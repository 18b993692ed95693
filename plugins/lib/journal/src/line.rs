//! The fields of one journal line, as evidence. A field of the wrong type counts as absent.

use crate::text::{clean, relative};
use glassbox_sdk::{Attrs, Event, Location, Test, Timestamp, key, kind, level};
use serde_json::Value;

pub struct Line<'a> {
    pub json: &'a Value,
    /// Paths under it become relative.
    pub cwd: &'a str,
}

impl Line<'_> {
    pub fn text(&self, key: &str) -> String {
        clean(self.json[key].as_str().unwrap_or_default())
    }

    pub fn test(&self) -> Test {
        let place = &self.json["location"];
        let number = |key| place[key].as_u64().and_then(|n| n.try_into().ok()).unwrap_or(0);
        Test {
            name: self.text("name"),
            outcome: self.text("outcome"),
            started: self.time("started"),
            duration_ms: self.json["duration"].as_f64().unwrap_or(0.0).ceil() as u64,
            message: self.text("message"),
            stack: relative(&self.text("stack"), self.cwd),
            location: place["file"].as_str().map(|file| Location {
                file: relative(&clean(file), self.cwd),
                line: number("line"),
                column: number("column"),
            }),
            attrs: self.attrs(),
        }
    }

    pub fn event(&self) -> Event {
        let (kind, text) = (self.text("kind"), self.text("text"));
        Event {
            text: if kind == kind::PROBLEM { relative(&text, self.cwd) } else { text },
            kind,
            time: self.time("time"),
            level: match self.json["level"].as_str() {
                Some("error") => level::ERROR,
                Some("warn") => level::WARN,
                _ => level::INFO,
            },
            test: None,
            attrs: self.attrs(),
        }
    }

    fn time(&self, key: &str) -> Timestamp {
        let microseconds = self.json[key].as_f64().unwrap_or(0.0) * 1e3;
        (microseconds as u64).saturating_mul(1000)
    }

    fn attrs(&self) -> Attrs {
        let mut attrs = Attrs::new();
        for (key, values) in self.json["attrs"].as_object().into_iter().flatten() {
            for value in values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice) {
                let value = match value {
                    Value::String(path) if [key::FILE, key::LOCATION].contains(&key.as_str()) => {
                        relative(&clean(path), self.cwd)
                    }
                    Value::String(text) => clean(text),
                    Value::Number(number) => number.to_string(),
                    Value::Bool(true) => String::new(),
                    _ => continue,
                };
                attrs.push((key.clone(), value));
            }
        }
        attrs
    }
}
