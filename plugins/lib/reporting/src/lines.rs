//! Reads formats that have a record a line.

use glassbox_sdk::files;
use std::io::{self, BufRead};

/// The rest of a longer line is skipped. The longest real ones are snapshots of pages, in traces.
const MAX_LINE_BYTES: usize = 16 * 1024 * 1024;

/// Calls `visit` with each line, without its line end.
pub fn each(input: impl BufRead, visit: impl FnMut(&str)) -> io::Result<()> {
    files::each_line(input, MAX_LINE_BYTES, visit)
}

/// Whether this is what a package manager, Node or RSpec prints before a script's own output, or a pasted code fence.
pub fn is_banner(line: &str) -> bool {
    const STARTS: [&str; 10] = [
        "```",
        "> ",
        "$ ",
        "yarn run ",
        "npm warn ",
        "npm WARN ",
        "(node:",
        "(Use `node ",
        "Run options: ",
        "Randomized with seed ",
    ];
    line.trim().is_empty() || STARTS.iter().any(|start| line.starts_with(start))
}
