//! What every crate does with text.

use std::borrow::Cow;

pub const CUT_MARK: &str = "…";

/// At most `bytes` of the text, ending on a character boundary, with a mark if anything was dropped.
pub fn cut(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}{CUT_MARK}", &text[..text.floor_char_boundary(bytes)]))
}
