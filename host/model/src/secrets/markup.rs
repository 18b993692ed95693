//! Finds the value of a secret name in XML and in multipart forms.

use super::pairs::{MAX_NAME, REACH};
use super::syntax::*;
use std::ops::Range;

/// The content of `<password>x</password>`.
pub fn element_content(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let tag = skip_back(text, name.start, MAX_NAME, |byte| is_name(byte) || byte == b':');
    if byte_before(text, tag) != b'<' {
        return None;
    }
    let tag_end = skip(window(text, name.end, REACH), name.end, |byte| !matches!(byte, b'>' | b'\n'));
    let start = skip_one_of(text, tag_end, &["><![CDATA[", ">"])?;
    let end = skip(text, start, |byte| !matches!(byte, b'<' | b'"') && !is_line_break(byte));
    let content = start..end - if text[start..end].ends_with(b"]]>") { 3 } else { 0 };
    rest(text, end).starts_with(b"</").then_some(content)
}

/// The content of a part of a multipart form, also when the form is quoted in JSON.
pub fn form_part(text: &[u8], name: &Range<usize>, after_name: usize) -> Option<Range<usize>> {
    let quote = skip_back(text, name.start, MAX_NAME, |byte| !matches!(byte, b'=' | b'\n'));
    if !text[..quote].ends_with(b"; name=") {
        return None;
    }
    if let Some(start) = skip_one_of(text, after_name, &["\r\n\r\n", "\n\n"]) {
        return Some(start..line_end(text, start));
    }
    let start = skip_one_of(text, after_name, &["\\r\\n\\r\\n", "\\n\\n"])?;
    Some(start..skip(text, start, |byte| !matches!(byte, b'\\' | b'"') && !is_line_break(byte)))
}
