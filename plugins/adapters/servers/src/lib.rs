//! The output of the servers that a command starts: Playwright's `webServer`, those of start-server-and-test and
//! concurrently, a fixture's child, a shell's background job.
//!
//! A Node process that starts a server records its pipes. Where none does, a server in Node or Python records itself.
//!
//! Invariant (the user's output): every byte still goes where it went.

use glassbox_sdk::adapter::{Command, Launch, Run, TestAdapter};
use glassbox_sdk::{Confidence, Event, Manifest, Plugin, Report, Result, export, key, kind, level, manifest};
use runner::hooks::{self, Python};
use serde_json::Value;
use std::collections::{BTreeMap, VecDeque};

const NAME: &str = "servers";
/// Of each server's output, the end is kept.
const MOST_BYTES: usize = 12 << 20;
const MOST_BYTES_OF_ALL: usize = 36 << 20;
const BYTES_PER_EVENT: usize = 60;
/// Lines that come within this many nanoseconds share an event.
const ONE_MOMENT: u64 = 500_000;
const NODE_MODULES: [(&str, &str); 4] = [
    ("children.cjs", include_str!("../hooks/children.cjs")),
    ("log.cjs", include_str!("../hooks/log.cjs")),
    ("own-output.cjs", include_str!("../hooks/own-output.cjs")),
    ("words.json", include_str!("../hooks/words.json")),
];
const PYTHON: Python<'_> = Python {
    modules: &[
        ("glassbox_server_output", include_str!("../hooks/glassbox_server_output.py")),
        ("glassbox_server_children", include_str!("../hooks/glassbox_server_children.py")),
    ],
    on_import: &[
        ("socket", "glassbox_server_output.watch_sockets"),
        ("uvicorn.lifespan.on", "glassbox_server_output.serve"),
        ("werkzeug.serving", "glassbox_server_output.serve_if_reloaded"),
        ("subprocess", "glassbox_server_children.watch"),
    ],
    pytest_plugin: None,
};

struct Servers;

impl Plugin for Servers {
    fn describe() -> Manifest {
        manifest!().wants(&["launch", "run-files", "project-files"])
    }
}

impl TestAdapter for Servers {
    fn detect(_: Command) -> Confidence {
        journal::command::POSSIBLE
    }

    fn prepare(run: Run) -> Result<Launch> {
        let launch = hooks::node(Launch::default(), &run, NAME, include_str!("../hooks/preload.cjs"), &NODE_MODULES);
        Ok(hooks::python(launch, &run, &PYTHON))
    }

    fn parse(_: Run, _: Option<i32>) -> Result<Report> {
        let (mut report, mut logs) = (Report::default(), BTreeMap::<String, Log>::new());
        journal::each_line(NAME, |line| {
            for (field, key) in [("port", key::SERVED_PORT), ("upstream", key::UPSTREAM_PORT)] {
                report.attrs.extend(line[field].as_u64().map(|port| (key.to_owned(), port.to_string())));
            }
            if let Some(name) = line["name"].as_str() {
                let most = MOST_BYTES.min(MOST_BYTES_OF_ALL / (logs.len() + 1));
                logs.entry(name.to_owned()).or_default().add(&line, most);
            }
        })?;
        report.attrs.sort();
        report.attrs.dedup();
        for (name, log) in logs {
            if log.is_cut {
                report.warnings.push(format!("{name} printed more than is kept, so only the end of that was read"));
            }
            let event = |(time, text)| Event { time, ..Event::new(kind::SERVER_OUTPUT, level::INFO, text) };
            report.events.extend(log.finish().map(|chunk| event(chunk).attr(key::NAME, &name)));
        }
        Ok(report)
    }
}

/// Whole lines of one server, from all its streams.
#[derive(Default)]
struct Log {
    chunks: VecDeque<(u64, String)>,
    bytes: usize,
    /// By stream: the line that has no line break yet, and when it last grew.
    open: BTreeMap<String, (u64, String)>,
    is_cut: bool,
}

impl Log {
    fn add(&mut self, line: &Value, most_bytes: usize) {
        let time = (line["time"].as_f64().unwrap_or(0.0) * 1e3) as u64 * 1000;
        let (grew, open) = self.open.entry(line["stream"].as_str().unwrap_or_default().to_owned()).or_default();
        open.push_str(line["text"].as_str().unwrap_or_default());
        *grew = time;
        let whole = if open.len() > most_bytes { open.len() } else { open.rfind('\n').map_or(0, |at| at + 1) };
        let text: String = open.drain(..whole).collect();
        self.bytes += text.len();
        match self.chunks.back_mut() {
            _ if text.is_empty() => {}
            Some((began, chunk)) if time.abs_diff(*began) < ONE_MOMENT => chunk.push_str(&text),
            _ => self.chunks.push_back((time, text)),
        }
        while self.bytes + self.chunks.len() * BYTES_PER_EVENT > most_bytes
            && let Some((_, first)) = self.chunks.pop_front()
        {
            (self.bytes, self.is_cut) = (self.bytes - first.len(), true);
        }
    }

    fn finish(self) -> impl Iterator<Item = (u64, String)> {
        let unended = self.open.into_values().filter(|(_, text)| !text.is_empty());
        self.chunks.into_iter().chain(unended.map(|(time, text)| (time, text + "\n")))
    }
}

export!(Servers: adapter);

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn the_streams_of_a_server_meet_only_between_lines() {
        let mut log = Log::default();
        for (time, stream, text) in [(1, "out", "GET /a"), (2, "err", "boom\n"), (3, "out", " 500\nbye")] {
            log.add(&json!({"time": time, "stream": stream, "text": text}), MOST_BYTES);
        }
        assert_eq!(String::from_iter(log.finish().map(|(_, text)| text)), "boom\nGET /a 500\nbye\n");
    }
}
