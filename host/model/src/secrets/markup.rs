//! Finds the value of a secret name in XML, in HTML forms and in multipart forms.

use super::names;
use super::pairs::{self, MAX_NAME, REACH};
use super::scan::{Origin, Scan};
use super::spelling::is_id;
use super::syntax::*;
use super::values;
use std::ops::Range;

const MAX_ATTRIBUTES: usize = 32;
/// Names of hidden fields that sound harmless.
const CREDENTIALS: &str = "code state sid session_id sessionid";

/// The value of an `<input>`, a `<textarea>` or a `<meta>` that is named like a secret, or is hidden and looks like one.
pub fn field(scan: &mut Scan, tag: Range<usize>) {
    let text = scan.text;
    let (mut kind, mut value, mut is_hidden, mut is_described) = (None, None, false, false);
    let mut at = tag.end;
    for _ in 0..MAX_ATTRIBUTES {
        let start = skip_space(text, at);
        at = skip(text, start, |byte| is_name(byte) || byte == b':');
        let name = &text[start..at];
        if name.is_empty() {
            break;
        } else if byte(text, at) != b'=' {
            continue;
        }
        let quote = Quote::at(text, at + 1);
        // An empty value, or the end of a string that holds the start of the tag.
        if quote.is_some() && Quote::opening(text, at + 1).is_none() {
            break;
        }
        let bare = || at + 1..skip(text, at + 1, |byte| is_bare(byte) && byte != b'>');
        let content = quote.map_or_else(bare, |quote| quote.content(text, at + 1));
        at = text.len().min(content.end + quote.map_or(0, Quote::width));
        let given = &text[content.clone()];
        if is_among(name, "value content") {
            value = Some(content);
        } else if is_among(name, "name id type autocomplete") && given.len() <= MAX_NAME {
            kind = kind.or(names::classify(given));
            is_hidden |= is_among(given, "hidden");
            is_described |= is_among(name, "name") && names::is_description(given) && !is_among(given, CREDENTIALS);
            if is_among(given, "submit button checkbox radio") {
                return;
            }
        }
    }
    // A `<textarea>` holds its value.
    if text[tag].ends_with(b"area") && byte(text, at) == b'>' {
        let end = skip(text, at + 1, |byte| !matches!(byte, b'<' | b'"') && !is_line_break(byte));
        value = rest(text, end).starts_with(b"</").then_some(at + 1..end);
    }
    let Some(value) = value else { return };
    let content = &text[value.clone()];
    if let Some(kind) = kind {
        pairs::whole_value(scan, kind, value);
    } else if is_hidden
        && !is_described
        && content.len() >= 10
        && values::looks_secret(content)
        && !content.contains(&b'{')
        && !is_id(content)
    {
        scan.found(value, Origin::Incidental);
    }
}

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
    let quote = || skip_back(text, name.start, MAX_NAME, |byte| !matches!(byte, b'=' | b'\n'));
    if !matches!(byte(text, after_name), b'\r' | b'\n' | b'\\') || !text[..quote()].ends_with(b"; name=") {
        return None;
    }
    if let Some(start) = skip_one_of(text, after_name, &["\r\n\r\n", "\n\n"]) {
        return Some(start..line_end(text, start));
    }
    let start = skip_one_of(text, after_name, &["\\r\\n\\r\\n", "\\n\\n"])?;
    Some(start..skip(text, start, |byte| !matches!(byte, b'\\' | b'"') && !is_line_break(byte)))
}
