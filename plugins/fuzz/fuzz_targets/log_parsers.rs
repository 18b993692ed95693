//! The parsers for services' logs. The input's length picks one, so that any log is a seed as it is.
#![no_main]

use plugin_fuzz::check_log_parser;

libfuzzer_sys::fuzz_target!(|log: &[u8]| {
    let chunk_size = log.len() % 61;
    match log.len() % 3 {
        0 => check_log_parser::<json_log::JsonLog>(log, chunk_size),
        1 => check_log_parser::<logfmt::Logfmt>(log, chunk_size),
        _ => check_log_parser::<text_log::TextLog>(log, chunk_size),
    }
});
