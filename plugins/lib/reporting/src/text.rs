//! Makes a runner's text fit to show: no colours, no control characters, and a limit on its length.

/// The most that is kept of one body, page or stream of output.
pub const MAX_TEXT_BYTES: usize = 64 * 1024;

/// XML cannot hold the escape character, so each writer of reports spells it in a way of its own.
const SPELLED_ESCAPES: [&str; 8] = ["#x1B", "&#27;", "&amp#27;", "_x001B_", "\\u001b", "\\x1B", "\u{fffd}", "␛"];

/// Drops terminal sequences and control characters, and makes every line end `\n`.
pub fn clean(text: &str) -> String {
    let mut cleaned = String::with_capacity(text.len());
    let plain = ansi::plain(text);
    let mut rest = &*plain;
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match c {
            '\r' if !rest.starts_with(['\n', '\r']) => cleaned.push('\n'),
            '[' => {
                let colour = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';').strip_prefix('m');
                match colour.zip(SPELLED_ESCAPES.iter().find(|escape| cleaned.ends_with(**escape))) {
                    Some((after, escape)) => {
                        cleaned.truncate(cleaned.len() - escape.len());
                        rest = after;
                    }
                    None => cleaned.push(c),
                }
            }
            _ if c.is_control() && c != '\n' && c != '\t' => {}
            _ => cleaned.push(c),
        }
    }
    cleaned
}

/// Of a text that is over `limit` bytes, keeps the start, the end and the changed lines of a diff.
pub fn clip(text: String, limit: usize) -> String {
    if text.len() <= limit { text } else { glassbox_sdk::diff::abridge(&text, limit).into_owned() }
}

/// Appends to a text that may grow without end, and clips it when it must.
pub fn append(text: &mut String, more: &str) {
    text.push_str(more);
    if text.len() > 2 * MAX_TEXT_BYTES {
        *text = clip(std::mem::take(text), MAX_TEXT_BYTES);
    }
}

pub fn append_line(text: &mut String, line: &str) {
    append(text, line);
    text.push('\n');
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

/// Removes the indentation that all lines share, and the blank lines around them.
pub fn dedent(text: &str) -> String {
    let lines = || text.lines().map(str::trim_end);
    let shared = lines().filter(|line| !line.is_empty()).map(indentation).min().unwrap_or(0);
    lines().map(|line| line.get(shared..).unwrap_or("")).collect::<Vec<_>>().join("\n").trim_matches('\n').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_go_however_they_are_spelled() {
        assert_eq!(clean("\x1b[1;31ma\x1b[0m #x1B[32mb&amp#27;[m \u{fffd}[2mc\0\r\nd"), "a b c\nd");
        assert_eq!(clean("\x1b]8;;file:///a\x1b\\link\x1b]8;;\x07"), "link");
        assert_eq!(clean("rate(errors[5m])"), "rate(errors[5m])");
    }

    #[test]
    fn a_clipped_text_keeps_both_ends_within_the_limit() {
        for limit in 20..40 {
            let clipped = clip(format!("start{}end", "é€".repeat(50)), limit);
            assert!(clipped.len() <= limit && clipped.starts_with("start") && clipped.ends_with("end"), "{clipped}");
        }
    }
}
