//! Tells text from binary files, by their start.

use super::HEAD_BYTES;
use std::io;

const BINARY_HEADER_BYTES: usize = 28;

/// The start of a file as UTF-8, or nothing if it is binary.
pub fn text_head(head: &[u8]) -> Option<String> {
    let mut text = glassbox_model::decode(head).and_then(io::read_to_string).ok()?;
    // A run of NULs counts once: a crash or a rotation leaves such holes in a good log.
    let runs = text.as_bytes().chunk_by(|a, b| *a == 0 && *b == 0);
    let is_odd = |run: &[u8]| run[0] < b' ' && !b"\t\n\r\x1b\x07\x08\x0c".contains(&run[0]);
    let (all, odd) = runs.clone().fold((0, 0), |(all, odd), run| (all + 1, odd + usize::from(is_odd(run))));
    // A database or a stored log may be mostly text, but starts with a header of numbers.
    let has_header = runs.take(BINARY_HEADER_BYTES).filter(|run| is_odd(run)).count() >= 4;
    text.truncate(text.floor_char_boundary(HEAD_BYTES));
    (!has_header && (odd < 4 || odd * 20 < all)).then_some(text)
}

/// Whether a binary file has as many characters next to a NUL as UTF-16 has. Skipping it may then hide a failure.
pub fn may_be_utf16(head: &[u8]) -> bool {
    let is_character = |unit: &&[u8]| matches!(unit, [0, b' '..=b'~'] | [b' '..=b'~', 0]);
    head.chunks(2).filter(is_character).count() * 4 > head.len()
}
