//! Plain-text logs of any layout, and whatever no other parser claims.

use glassbox_sdk::logs::LogParser;
use glassbox_sdk::{Attrs, Confidence, Manifest, Plugin, export, manifest};
use log_reader::{Fit, Format, Reader, Survey, delegate_to_reader};

const REGULAR_HEADER: Confidence = 60;
const ANYTHING: Confidence = 10;

pub struct TextLog(Reader);

impl Plugin for TextLog {
    fn describe() -> Manifest {
        manifest!()
    }
}

impl LogParser for TextLog {
    fn sniff(_: &Attrs, sample: &[u8]) -> Confidence {
        if Survey::of(sample).fit(Format::Text) == Fit::Records { REGULAR_HEADER } else { ANYTHING }
    }

    delegate_to_reader!(Format::Text);
}

export!(TextLog: logs);

#[test]
fn claims_what_it_knows() {
    assert_eq!(TextLog::sniff(&Attrs::new(), b"10:00:01 INFO up"), REGULAR_HEADER);
    assert_eq!(TextLog::sniff(&Attrs::new(), b"up and running"), ANYTHING);
    assert_eq!(TextLog::sniff(&Attrs::new(), b""), ANYTHING);
}
