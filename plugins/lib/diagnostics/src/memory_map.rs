//! The dump of shadow memory, and its legend, with which a sanitizer ends its report.

/// Follows a text line by line, as the legend's lines are not known by themselves.
#[derive(Default)]
pub struct MemoryMap {
    is_open: bool,
}

impl MemoryMap {
    /// Whether the next line belongs to such a dump.
    pub fn holds(&mut self, line: &str) -> bool {
        let text = crate::without_label(line).trim();
        let is_byte = |word: &str| word.len() == 2 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        let continues = || text.is_empty() || text.trim_end_matches(']').rsplit([' ', '[']).next().is_some_and(is_byte);
        self.is_open = ["Shadow byte", "Memory tags around", "=>0x"].iter().any(|start| text.starts_with(start))
            || self.is_open && continues();
        self.is_open
    }
}
