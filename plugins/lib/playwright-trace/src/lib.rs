//! Reads a Playwright trace (formats 8 to 10) into the evidence that a live run gives.
//!
//! The archive holds JSON lines: `test.trace` from the test runner, if there was one, and for each
//! browser or API context a `.trace` (calls, console, snapshots), a `.network` and a `.stacks`.
//! A report has at most one test, to which all its events belong.

mod accessibility;
mod actions;
mod archive;
mod dom;
mod firefox;
mod outline;
mod page_events;
mod trace;

use archive::Archive;
use glassbox_sdk::Report;
use reporting::Findings;
use std::io::{Read, Seek};

/// Whether an archive with entries of these names is a trace.
pub fn recognize<'a>(mut entries: impl Iterator<Item = &'a str>) -> bool {
    entries.any(|name| {
        !name.contains('/')
            && (name == "test.trace" || name.ends_with("trace.trace") || name.ends_with("trace.network"))
    })
}

/// A damaged archive gives what can be read, and says so.
pub fn read(mut archive: impl Read + Seek) -> Report {
    let mut findings = Findings::default();
    match Archive::open(&mut archive) {
        Ok(mut archive) => trace::read(&mut archive, &mut findings),
        Err(error) => {
            findings.incomplete(format!("the trace is cut off or no zip archive ({error}); was its test killed?"))
        }
    }
    if findings.tests().is_empty() { findings.of_recording() } else { findings.of_runner("playwright") }
}

#[cfg(test)]
mod tests;
