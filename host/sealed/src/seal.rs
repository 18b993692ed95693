//! What was worked out once, when capture ended, from things that do not travel with a run.

use crate::{Examination, LogTies, Original, Resolved, RunFiles, SourceLines, Tie, resolve_text};
use glassbox_model::{Event, Test};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

const FILE: &str = "seal.json";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Seal {
    /// By log. Empty if the run has neither timed tests nor requests.
    pub ties: Vec<LogTies>,
    /// The source positions of the generated ones that the logs mention, by [`Mention::text`](crate::Mention).
    /// The stacks of tests and events were rewritten in place.
    pub originals: BTreeMap<String, Original>,
    pub source_lines: SourceLines,
    /// The templates of the last green run of the same command.
    pub baseline: Vec<u64>,
    pub examination: Examination,
    pub printed: PrintedFailures,
}

/// What a runner printed in a digest's logs. They give the fingerprints; the summary shows the log's own lines.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PrintedFailures {
    pub tests: Vec<Test>,
    pub problems: Vec<Event>,
}

impl Seal {
    pub fn read(files: &dyn RunFiles) -> io::Result<Seal> {
        let damaged = |error: &dyn std::fmt::Display| {
            let place = files.location();
            io::Error::other(format!("cannot read {place}/{FILE}: {error}; run the command or the digest again"))
        };
        // An object store that is down has said what to do.
        let unread =
            |error: io::Error| if error.kind() == io::ErrorKind::NotConnected { error } else { damaged(&error) };
        serde_json::from_slice(&files.read(FILE).map_err(unread)?).map_err(|error| damaged(&error))
    }

    pub fn write(&self, files: &dyn RunFiles) -> io::Result<()> {
        files.write(FILE, &serde_json::to_vec(self)?)
    }

    /// Of the record that starts at `line`.
    pub fn tie(&self, log: usize, line: u64) -> &Tie {
        self.ties.get(log).and_then(|ties| ties.at(line)).unwrap_or(Tie::NONE)
    }

    /// A record's text with its frames in terms of the sources.
    pub fn resolve(&self, text: &str) -> Resolved {
        if self.originals.is_empty() {
            return Resolved { text: text.to_owned(), frames: Vec::new() };
        }
        resolve_text(text, |mention| self.originals.get(mention.text).cloned())
    }
}
