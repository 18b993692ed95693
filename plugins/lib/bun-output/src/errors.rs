//! An error as Bun prints it: perhaps lines of source and a caret, then its message and its frames.

/// What came before the last error, and that error. The earlier ones look the same, but were logged or retried.
pub fn split_last(text: &str) -> (&str, &str) {
    let (mut start, mut code_start, mut at) = (None, None, 0);
    let (mut is_open, mut follows_caret) = (false, false);
    for line in text.split_inclusive('\n') {
        let is_caret = line.trim() == "^" && code_start.is_some();
        if is_caret {
            (start, is_open) = (code_start, true);
        } else if is_head(line) && !follows_caret && !is_open {
            (start, is_open) = (Some(at), true);
        } else if line.starts_with("      at ") {
            is_open = false;
        }
        code_start = is_code(line).then(|| code_start.unwrap_or(at));
        follows_caret = is_caret;
        at += line.len();
    }
    text.split_at(start.unwrap_or(text.len()))
}

pub fn without_code(error: &str) -> String {
    let (mut kept, mut code) = (Vec::new(), 0);
    for line in error.lines() {
        if line.trim() == "^" && code > 0 {
            kept.truncate(kept.len() - code);
        } else {
            kept.push(line.strip_prefix("error: ").unwrap_or(line));
        }
        code = if is_code(line) { code + 1 } else { 0 };
    }
    kept.join("\n")
}

fn is_code(line: &str) -> bool {
    line.trim_start().split_once(" |").is_some_and(|(number, _)| number.parse::<u32>().is_ok())
}

fn is_head(line: &str) -> bool {
    let is_name = |name: &str| name == "error" || name.ends_with("Error") || name.ends_with("Exception");
    line.split_once(": ").is_some_and(|(name, _)| is_name(name) && !name.contains(' '))
}
