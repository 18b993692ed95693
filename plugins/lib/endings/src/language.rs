//! Whether lines are in English, the only language whose words for a failure are understood.

/// Words that logs use, and that other languages have not borrowed.
#[rustfmt::skip]
const ENGLISH: &[&str] = &[
    "the", "to", "on", "for", "from", "with", "at", "of", "is", "are", "and", "by", "up", "not", "has", "new", "all", "done",
    "ready", "sent", "found", "took", "got", "get", "post", "put", "open", "close", "complete", "success", "successful",
    "successfully", "request", "response", "connection", "shutdown", "healthy", "health", "check", "hit", "miss", "write",
    "read", "user", "order", "items", "files", "rows", "tick", "heartbeat", "ok",
];

#[derive(Default)]
pub struct Language {
    prose: u32,
    english: u32,
}

impl Language {
    pub fn note(&mut self, line: &str) {
        let words = line.split(|c: char| !c.is_alphabetic()).filter(|word| word.len() > 1);
        let is_english = |word: &str| {
            let is_inflected = word.len() > 4 && word.is_ascii() && (word.ends_with("ing") || word.ends_with("ed"));
            is_inflected || ENGLISH.iter().any(|known| known.eq_ignore_ascii_case(word))
        };
        self.prose += u32::from(words.clone().nth(1).is_some() || !line.is_ascii());
        self.english += u32::from(words.take(40).any(is_english));
    }

    pub fn is_english(&self) -> bool {
        self.english > 0 && 2 * self.english >= self.prose
    }

    pub fn is_foreign(&self) -> bool {
        self.prose > 0 && !self.is_english()
    }
}
