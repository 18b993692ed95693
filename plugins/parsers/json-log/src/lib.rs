//! Logs with a JSON object a line. Plain text between them, such as a crash dump, is read too.

use glassbox_sdk::logs::LogParser;
use glassbox_sdk::{Attrs, Confidence, Manifest, Plugin, export, manifest};
use log_reader::{Fit, Format, Reader, Survey, delegate_to_reader};

/// Above the parser for programs' output.
const RECORDS: Confidence = 95;
/// Below it, and above plain text.
const SYNTAX_ONLY: Confidence = 65;

pub struct JsonLog(Reader);

impl Plugin for JsonLog {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl LogParser for JsonLog {
    fn sniff(_: &Attrs, sample: &[u8]) -> Confidence {
        match Survey::of(sample).fit(Format::Json) {
            Fit::Records => RECORDS,
            Fit::Syntax => SYNTAX_ONLY,
            Fit::None => 0,
        }
    }

    delegate_to_reader!(Format::Json);
}

export!(JsonLog: logs);

#[test]
fn claims_what_it_knows() {
    assert_eq!(JsonLog::sniff(&Attrs::new(), br#"{"level":30,"msg":"up"}"#), RECORDS);
    assert_eq!(JsonLog::sniff(&Attrs::new(), br#"{"total":3}"#), SYNTAX_ONLY);
    assert_eq!(JsonLog::sniff(&Attrs::new(), b"INFO up"), 0);
}
