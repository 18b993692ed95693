//! Reads Playwright traces.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};

struct Traces;

impl Plugin for Traces {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for Traces {
    fn recognize(_name: String, head: Vec<u8>) -> Confidence {
        // The head of an archive is its first bytes, then the names of its entries.
        let is_trace = head.starts_with(b"PK") && playwright_trace::recognize(String::from_utf8_lossy(&head).lines());
        if is_trace { 90 } else { 0 }
    }

    fn read_report(path: String) -> Result<Report> {
        Ok(playwright_trace::read(files::open(Root::Run, &path)?))
    }
}

export!(Traces: reports);
