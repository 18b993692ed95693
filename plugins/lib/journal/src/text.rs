//! Makes a runner's text fit to be evidence.

/// Of one message, stack or attr. The start, the end and the changed lines of a diff are kept.
pub const MAX_TEXT_BYTES: usize = 256 * 1024;

/// Without terminal escapes, and within [`MAX_TEXT_BYTES`].
pub fn clean(text: &str) -> String {
    glassbox_sdk::diff::abridge(&ansi::plain(text), MAX_TEXT_BYTES).into_owned()
}

/// Shortens the paths in `text` that lie under `folder`.
pub fn relative(text: &str, folder: &str) -> String {
    let folder = folder.trim_end_matches('/');
    if folder.is_empty() || text.len() <= folder.len() {
        return text.to_owned();
    }
    let prefix = format!("{folder}/");
    let mut pieces = text.split(&prefix);
    let mut short = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some(before) = short.strip_suffix("file://") {
            short.truncate(before.len());
        } else if short.ends_with(|c: char| c.is_alphanumeric() || "/._-".contains(c)) {
            short.push_str(&prefix);
        }
        short.push_str(piece);
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_and_links_are_stripped() {
        assert_eq!(clean("\x1b[1;31mé\x1b(B\x1b[m \x1b]8;;http://x\x1b\\b\x1b]8;;\x07!\x1b[3"), "é b!");
    }

    #[test]
    fn a_long_text_keeps_both_ends() {
        let text = clean(&format!("a{}z", "é".repeat(MAX_TEXT_BYTES)));
        assert!(text.starts_with("aé") && text.ends_with("éz") && text.len() < MAX_TEXT_BYTES + 40);
    }

    #[test]
    fn only_whole_paths_become_relative() {
        let text = "(/app/a.js) file:///app/b.js /srv/app/c.js http://x/app/d.js";
        assert_eq!(relative(text, "/app"), "(a.js) b.js /srv/app/c.js http://x/app/d.js");
    }
}
