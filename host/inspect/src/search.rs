use crate::{Error, Result};
use regex::{Regex, RegexBuilder};

const LONGEST_SEARCH: usize = 1_000;

/// Finds `wanted` as it is written, in any letter case.
pub fn search_pattern(wanted: &str) -> Result<Regex> {
    let too_long =
        || Error::Invalid(format!("the search text is over {LONGEST_SEARCH} bytes; search for a part of it"));
    if wanted.len() > LONGEST_SEARCH {
        return Err(too_long());
    }
    RegexBuilder::new(&regex::escape(wanted)).case_insensitive(true).build().map_err(|_| too_long())
}
