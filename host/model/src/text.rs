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

/// Like [`cut`], but it keeps the end too, where a stack trace often has its cause.
pub fn cut_middle(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    let (head, tail) = (text.floor_char_boundary(bytes / 2), text.ceil_char_boundary(text.len() - bytes / 2));
    Cow::Owned(format!("{}{CUT_MARK}{}", &text[..head], &text[tail..]))
}

/// A body cut as mcp-glassbox cuts it: the first `units` UTF-16 units, or all but the last `-units`.
pub fn cut_body(body: &str, units: i64) -> Cow<'_, str> {
    let mut left = if units < 0 { body.encode_utf16().count() as i64 + units } else { units };
    let end = body.char_indices().find(|(_, c)| {
        left -= c.len_utf16() as i64;
        left < 0
    });
    cut(body, end.map_or(body.len(), |(end, _)| end))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_body_is_cut_by_utf16_units() {
        let cuts = [5, 4, 3, 2, 0, -1, -9].map(|units| super::cut_body("ab😀c", units).into_owned());
        assert_eq!(cuts, ["ab😀c", "ab😀…", "ab…", "ab…", "…", "ab😀…", "…"]);
    }
}
