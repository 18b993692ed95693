//! Reads files of TAP.

use glassbox_sdk::files::{self, Root};
use glassbox_sdk::reports::ReportReader;
use glassbox_sdk::{Confidence, Manifest, Plugin, Report, Result, export, manifest};

struct Tap;

impl Plugin for Tap {
    fn describe() -> Manifest {
        manifest!().wants(&["run-files"])
    }
}

impl ReportReader for Tap {
    fn recognize(_name: String, head: Vec<u8>) -> Confidence {
        if tap_report::recognize(&String::from_utf8_lossy(&head)) { 80 } else { 0 }
    }

    fn read_report(path: String) -> Result<Report> {
        Ok(tap_report::read(files::open(Root::Run, &path)?))
    }
}

export!(Tap: reports);
