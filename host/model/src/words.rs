//! Where words begin and end, for fingerprints, the search index and the filters of lists.

/// Thai and Lao, Burmese, Khmer, Han, kana, and Hangul, whose particles are written onto their words.
pub fn is_unspaced(character: char) -> bool {
    matches!(u32::from(character),
        0xE00..=0xEFF | 0x1000..=0x11FF | 0x1780..=0x17FF | 0x2E80..=0x9FFF | 0xAC00..=0xD7FF | 0xF900..=0xFAFF | 0x20000..=0x3FFFF)
}

/// `parseHTTPResponse2Body` has `parse`, `HTTP`, `Response2` and `Body`.
pub fn camel_case_parts(word: &str) -> Vec<&str> {
    let (mut parts, mut start, mut previous) = (Vec::new(), 0, None::<char>);
    let mut characters = word.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        let is_before_lower = characters.peek().is_some_and(|(_, next)| next.is_lowercase());
        let begins = |previous: char| {
            (character.is_uppercase() && (!previous.is_uppercase() || is_before_lower))
                || (previous.is_numeric() && character.is_alphabetic())
        };
        if previous.replace(character).is_some_and(begins) {
            parts.push(&word[start..at]);
            start = at;
        }
    }
    parts.push(&word[start..]);
    parts
}

/// A shorter word of a search would be found in random ids by chance.
pub const SHORTEST_PART_OF_AN_ID: usize = 5;

/// What a list's filter must all find: the words between spaces, and each phrase in double quotes whole.
pub fn search_words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for (index, part) in text.split(['"', '“', '”']).enumerate() {
        if index % 2 == 1 {
            words.push(part.trim());
        } else {
            words.extend(part.split_whitespace().map(|word| word.trim_end_matches([',', ';', '?', '，', '；', '？'])));
        }
    }
    words.retain(|word| !["", "#"].contains(word));
    words
}
