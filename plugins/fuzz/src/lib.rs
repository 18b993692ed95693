//! What the fuzz targets check of any plugin of a kind.

use glassbox_sdk::Attrs;
use glassbox_sdk::logs::{Batch, LogParser};

/// The parser does not panic, its records tile the stream, and where chunks end changes nothing.
pub fn check_log_parser<P: LogParser>(log: &[u8], chunk_size: usize) {
    let source = Attrs::new();
    assert!(P::sniff(&source, log) <= 100);
    let parse = |chunk_size: usize| {
        let (mut parser, mut batch) = (P::open(&source, log).expect("any sample opens"), Batch::default());
        log.chunks(chunk_size.max(1)).for_each(|chunk| parser.feed(chunk, &mut batch));
        parser.finish(&mut batch);
        (parser, batch)
    };
    let (parser, batch) = parse(log.len());
    assert_eq!(batch, parse(chunk_size).1, "the chunk size changed the records");

    let mut end = 0;
    for record in batch.records {
        let start = record.offset as usize;
        assert!(start >= end, "records overlap");
        assert!(record.correlation_start + u32::from(record.correlation_length) <= record.length);
        end = start + record.length as usize;
        parser.display(&String::from_utf8_lossy(&log[start..end]));
    }
}
