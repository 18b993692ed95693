//! Terminal escape sequences.

use memchr::memchr;
use std::borrow::Cow;

pub const ESCAPE: u8 = 0x1b;

/// Appends `text` to `out` without its escape sequences.
pub fn strip(mut text: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr(ESCAPE, text) {
        out.extend_from_slice(&text[..at]);
        text = &text[at + sequence_length(&text[at..])..];
    }
    out.extend_from_slice(text);
}

/// `text` without its escape sequences.
pub fn plain(text: &str) -> Cow<'_, str> {
    if memchr(ESCAPE, text.as_bytes()).is_none() {
        return Cow::Borrowed(text);
    }
    let mut out = Vec::with_capacity(text.len());
    strip(text.as_bytes(), &mut out);
    Cow::Owned(String::from_utf8(out).expect("a sequence starts and ends at ASCII characters"))
}

fn sequence_length(text: &[u8]) -> usize {
    let after = |skipped: std::ops::RangeInclusive<u8>, from: usize| {
        let end = from + text[from..].iter().take_while(|byte| skipped.contains(byte)).count();
        end + usize::from(text.get(end).is_some_and(u8::is_ascii_graphic))
    };
    match text.get(1) {
        Some(b'[') => after(0x20..=0x3f, 2),
        // A title or a link runs to a bell, or to the escape sequence that ends it.
        Some(b']') => match text[2..].iter().position(|&byte| matches!(byte, 7 | ESCAPE | b'\n')) {
            Some(end) if text[2 + end] != b'\n' => 2 + end + usize::from(text[2 + end] == 7),
            _ => 2,
        },
        _ => after(0x20..=0x2f, 1),
    }
}

#[test]
fn colours_links_and_broken_sequences() {
    assert_eq!(plain("\x1b[1;31mé\x1b(B\x1b[m \x1b]8;;http://é\x1b\\b\x1b]8;;\x07!\x1b[3"), "é b!");
    assert_eq!(plain("\x1bé \x1b]open\nnext\x1b[m"), "é open\nnext");
}
