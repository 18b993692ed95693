//! Adds up the `plan` lines: how many tests a runner means to run.

use glassbox_sdk::{Attrs, AttrsExt, key};
use serde_json::Value;
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Plan {
    /// None until a runner has told of its plan.
    tests: Option<u64>,
    /// A runner that loads its files one by one names them first, and counts the tests of each later.
    files: BTreeSet<String>,
    counted_files: BTreeSet<String>,
}

impl Plan {
    pub fn add(&mut self, line: &Value) {
        let tests = line["tests"].as_u64().unwrap_or(0);
        self.tests = Some(self.tests.unwrap_or(0).saturating_add(tests));
        self.files.extend(line["files"].as_array().into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
        self.counted_files.extend(line["file"].as_str().map(str::to_owned));
    }

    /// Tells what is left of it, now that so many tests have begun.
    pub fn describe(&self, begun: usize, attrs: &mut Attrs) {
        if let Some(tests) = self.tests {
            attrs.add(key::NOT_RUN, tests.saturating_sub(begun as u64));
        }
        match self.files.difference(&self.counted_files).count() {
            0 => {}
            files => attrs.add(key::FILES_NOT_RUN, files),
        }
    }
}
