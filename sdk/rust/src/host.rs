//! What the host offers without a grant. In a native test, where there is no host, each has a stand-in.

use crate::bindings::imports::glassbox::plugin::host;
use crate::{Error, Level, Result};

const HOSTED: bool = cfg!(target_family = "wasm");

/// A diagnostic for the operator; never evidence.
pub fn log(level: Level, message: &str) {
    if HOSTED { host::log(level, message) } else { eprintln!("{message}") }
}

/// Counts as the budget does; natively, a token is three bytes.
pub fn count_tokens(texts: &[String]) -> Vec<u32> {
    if HOSTED { host::count_tokens(texts) } else { texts.iter().map(|text| text.len().div_ceil(3) as u32).collect() }
}

/// A range of a file installed with the plugin. A short read is the end.
pub fn read_asset(name: &str, offset: u64, length: u32) -> Result<Vec<u8>> {
    if HOSTED { host::read_asset(name, offset, length) } else { Err(Error::new("not-found", name)) }
}
