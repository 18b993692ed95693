//! Logs of `key=value` pairs. Plain text between them, such as a panic, is read too.

use glassbox_sdk::logs::LogParser;
use glassbox_sdk::{Attrs, Confidence, Manifest, Plugin, export, manifest};
use log_reader::{Fit, Format, Reader, Survey, delegate_to_reader};

/// Above the parser for programs' output.
const RECORDS: Confidence = 93;
/// Below it, and above plain text.
const SYNTAX_ONLY: Confidence = 62;

pub struct Logfmt(Reader);

impl Plugin for Logfmt {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl LogParser for Logfmt {
    fn sniff(_: &Attrs, sample: &[u8]) -> Confidence {
        match Survey::of(sample).fit(Format::Logfmt) {
            Fit::Records => RECORDS,
            Fit::Syntax => SYNTAX_ONLY,
            Fit::None => 0,
        }
    }

    delegate_to_reader!(Format::Logfmt);
}

export!(Logfmt: logs);

#[test]
fn claims_what_it_knows() {
    assert_eq!(Logfmt::sniff(&Attrs::new(), b"level=info msg=up"), RECORDS);
    assert_eq!(Logfmt::sniff(&Attrs::new(), b"CC=gcc CFLAGS=-O2"), SYNTAX_ONLY);
    assert_eq!(Logfmt::sniff(&Attrs::new(), b"INFO up port=80 tls=no"), 0);
}
