//! Reads formats that have a record a line.

use std::io::{self, BufRead, Read};

/// The rest of a longer line is skipped. The longest real ones are snapshots of pages, in traces.
const MAX_LINE_BYTES: u64 = 16 * 1024 * 1024;

/// Calls `visit` with each line, without its line end.
pub fn each(mut input: impl BufRead, mut visit: impl FnMut(&str)) -> io::Result<()> {
    let mut line = Vec::new();
    while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        visit(String::from_utf8_lossy(&line).trim_end_matches(['\n', '\r']));
        line.clear();
    }
    Ok(())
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
