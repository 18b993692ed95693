//! Terminal escape sequences.

use memchr::memchr;

pub const ESCAPE: u8 = 0x1b;

/// Appends `text` to `out` without its escape sequences.
pub fn strip(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr(ESCAPE, text) {
        out.extend_from_slice(&text[..at]);
        text = &text[at + sequence_length(&text[at..])..];
    }
    out.extend_from_slice(text);
}

fn sequence_length(text: &[u8]) -> usize {
    let after = |skipped: std::ops::RangeInclusive<u8>, from: usize| {
        let end = from + text[from..].iter().take_while(|byte| skipped.contains(byte)).count();
        end + usize::from(text.get(end).is_some_and(u8::is_ascii_graphic))
    };
    match text.get(1) {
        Some(b'[') => after(0x20..=0x3f, 2),
        // A title or a link runs to a bell, or to the escape sequence that ends it.
        Some(b']') => match text[2..].iter().position(|&byte| byte == 7 || byte == ESCAPE) {
            Some(end) => 2 + end + usize::from(text[2 + end] == 7),
            None => 2,
        },
        _ => after(0x20..=0x2f, 1),
    }
}
