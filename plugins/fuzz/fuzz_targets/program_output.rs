//! The parser for programs' output, and with it the classifier of lines that `excerpt` shares.
#![no_main]

use plugin_fuzz::check_log_parser;

libfuzzer_sys::fuzz_target!(|log: &[u8]| check_log_parser::<console::Console>(log, log.len() % 61));
