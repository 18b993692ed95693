//! No input makes a report reader panic or break its limits. The files in `tests/fixtures/reports` make good seeds.

#![no_main]

use report_checks::assert_well_formed;
use std::io::{Cursor, Write};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Mutations of a whole archive would rarely get past its checksums.
fn trace_of(records: &[u8]) -> Cursor<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["trace.trace", "trace.network", "trace.stacks"] {
        zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
        zip.write_all(records).unwrap();
    }
    zip.finish().unwrap()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let report = match input.first() {
        Some(b'<') => xml_reports::read(&mut &*input),
        Some(b'{' | b'[') => {
            json_reports::read(&mut &*input).unwrap().unwrap_or_else(|| playwright_trace::read(trace_of(input)))
        }
        Some(b'P') => playwright_trace::read(Cursor::new(input)),
        _ => tap_report::read(input),
    };
    assert_well_formed(&report);
});
