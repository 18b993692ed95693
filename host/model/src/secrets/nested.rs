//! Finds the secrets in an object, a list or a tuple that is the value of a secret name.

use super::names::{self, Kind};
use super::scan::Scan;
use super::spelling::{is_quantity, is_uuid, is_words, words_backwards};
use super::syntax::*;
use super::values;
use std::ops::Range;

/// How far an object or a block is followed.
pub const MAX_STRUCTURE: usize = 8 * 1024;
/// It also bounds how often the same text is read, for names inside one another.
pub const MAX_DEPTH: usize = 8;
const VALUE_KEYS: Words = Words::new("value val data raw plain plaintext current new old previous key content");

/// Whether a value of this kind may be a structure that holds secrets.
pub fn may_hold_secrets(kind: Kind) -> bool {
    !matches!(kind, Kind::Doubtful | Kind::Pwd | Kind::SetCookie)
}

/// Judges a value somewhere under a name of `kind`. `key` is empty for an item of a list.
pub fn leaf(scan: &mut Scan, kind: Kind, key: &[u8], range: Range<usize>) {
    let value = &scan.text[range.clone()];
    // `**kwargs`, `&config` or a template.
    if value.starts_with(b"*") || value.starts_with(b"&") || value.contains(&b'{') {
        return;
    }
    // Headers have rules of their own, which keep the scheme.
    if names::is_description(key)
        || names::classify(key).is_some_and(|kind| matches!(kind, Kind::Authorization | Kind::Cookie))
    {
        return;
    }
    let is_value = words_backwards(key).next().is_some_and(|word| VALUE_KEYS.has(word));
    let is_opaque = || values::is_secret(Kind::Password, value) && !is_quantity(value) && !values::is_expression(value);
    let is_secret = match kind {
        Kind::Lexeme | Kind::Likely => value.len() >= 12 && values::looks_secret(value),
        Kind::Credentials if is_uuid(value) => is_value,
        _ if values::looks_secret(value) => true,
        Kind::Several => !key.is_empty() && is_opaque() && !value.contains(&b' '),
        Kind::Password | Kind::Token | Kind::Authorization if key.is_empty() => {
            value.len() >= 6 && !is_words(value) && is_opaque()
        }
        Kind::Secret | Kind::Credentials => is_value && !is_among(key, "key") && is_opaque(),
        _ => is_value && is_opaque(),
    };
    if is_secret {
        scan.found(range, kind.into());
    }
}

/// Reads the structure at `start`, and returns whether there is one: `{…}`, `[…]`, `(…)`, `map[…]` or `Type(…)`.
pub fn structure(scan: &mut Scan, kind: Kind, start: usize) -> bool {
    let text = window(scan.text, start, MAX_STRUCTURE);
    let Some(open) = opening_bracket(text, start).filter(|_| may_hold_secrets(kind)) else { return false };
    if kind == Kind::Credentials && user_and_password(scan, open) {
        return true;
    }
    // For each open bracket, the key that its items fall under.
    let mut outer_keys: Vec<&[u8]> = Vec::new();
    let (mut at, mut key, mut is_first_line): (usize, &[u8], bool) = (open, &[], true);
    while at < text.len() {
        let quote = Quote::at(text, at);
        if quote.is_none() && !is_atom(text[at]) {
            match text[at] {
                b'{' | b'[' | b'(' if outer_keys.len() == MAX_DEPTH => return true,
                b'{' | b'[' | b'(' => outer_keys.push(key),
                b'}' | b']' | b')' if outer_keys.len() == 1 => return true,
                b'}' | b']' | b')' => _ = outer_keys.pop(),
                b'\n' if at + 1 < text.len() && !goes_on(text, at) => return true,
                b'\n' => is_first_line = false,
                b'\\' => at += if byte(text, at + 1) == b'u' { 5 } else { 1 },
                _ => {}
            }
            if matches!(byte(text, at), b',' | b'\n' | b'}' | b']' | b')') {
                key = outer_keys.last().copied().unwrap_or_default();
            }
            at += 1;
            continue;
        }
        let item = quote.map_or_else(|| at..skip(text, at, is_atom), |quote| quote.content(text, at));
        // The quote may close a string that the structure stands in.
        let is_unclosed = quote.is_some() && Quote::at(text, item.end) != quote;
        if is_unclosed || item.end == text.len() || (quote.is_some() && Quote::opening(text, at).is_none()) {
            return true;
        }
        at = item.end + quote.map_or(0, Quote::width);
        let sign = skip_blanks(text, at);
        let is_padding =
            quote.is_none() && !is_atom(byte(text, skip(text, at, |byte| byte == b'='))) && item.len() > 16;
        if matches!(byte(text, sign), b':' | b'=') && !is_padding {
            key = &text[item];
        } else if quote.is_some() {
            leaf(scan, kind, key, item);
        } else if (!key.is_empty() || (is_first_line && kind != Kind::Credentials))
            && !b"({[".contains(&byte(text, at))
            && !is_words(&text[item.clone()])
        {
            leaf(scan, kind, key, item.start..skip(text, item.end, |byte| byte == b'='));
        }
    }
    if text.len() == scan.text.len() {
        scan.leave_open(start);
    }
    true
}

fn is_atom(byte: u8) -> bool {
    is_bare(byte) && !b"{}[](),:=>;".contains(&byte)
}

fn opening_bracket(text: &[u8], start: usize) -> Option<usize> {
    let end = skip(window(text, start, 64), start, |byte| is_word(byte) || b".&".contains(&byte));
    let name = text[start..end].rsplit(|&byte| !is_word(byte)).next().unwrap_or_default();
    let is_type = is_among(name, "map dict") || (name.first().is_some_and(u8::is_ascii_uppercase) && is_words(name));
    let open = if is_type && rest(text, end).starts_with(b" {") { end + 1 } else { end };
    let close = skip(window(text, open, 64), open, |byte| !b"}])\n".contains(&byte));
    // `Pass(w0rd)!` is no call.
    let is_part_of_word = end > start && is_atom(byte(text, close + 1)) && byte(text, close + 1) != b'.';
    let is_placeholder =
        matches!(rest(text, open), [b'{', b'{', ..]) || rest(text, open).starts_with(super::MARK_START.as_bytes());
    ((end == start || is_type) && b"{[(".contains(&byte(text, open)) && !is_part_of_word && !is_placeholder)
        .then_some(open)
}

/// Whether a structure is printed on beyond the line break at `at`.
fn goes_on(text: &[u8], at: usize) -> bool {
    let next = text[at + 1..line_end(text, at + 1)].trim_ascii_end();
    matches!(text[..at].trim_ascii_end().last(), Some(b',' | b'{' | b'[' | b'('))
        || matches!(next.strip_suffix(b",").unwrap_or(next), [.., b' ', b'}' | b']' | b')'] | [b'}' | b']' | b')'])
}

/// Python's `auth=('ada', 'x')`.
fn user_and_password(scan: &mut Scan, open: usize) -> bool {
    let text = scan.text;
    let string = |at: usize| {
        let at = skip_string_prefix(text, skip_blanks(text, at));
        let quote = Quote::opening(text, at)?;
        let content = quote.content(text, at);
        Some((content.end + quote.width(), content))
    };
    let Some((comma, _)) = string(open + 1).filter(|(end, _)| byte(text, *end) == b',') else { return false };
    let Some((_, password)) = string(comma + 1).filter(|(end, _)| b")]".contains(&byte(text, *end))) else {
        return false;
    };
    let value = &text[password.clone()];
    if values::is_secret(Kind::Password, value) && (text[open] == b'(' || !is_words(value)) {
        scan.found(password, Kind::Password.into());
    }
    true
}

/// The values under `data` and `stringData` of a Kubernetes Secret in JSON. Gets its `kind":"Secret`.
pub fn kubernetes_secret(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_STRUCTURE);
    if Quote::at(text, trigger.end).is_none() {
        return;
    }
    let step = |at: usize| i32::from(text[at] == b'{') - i32::from(text[at] == b'}');
    let earliest = trigger.start.saturating_sub(MAX_STRUCTURE);
    let mut depth = 0;
    let open = (earliest..trigger.start).rfind(|&at| {
        depth += step(at);
        depth > 0
    });
    depth = 0;
    for at in open.map_or(trigger.start, |open| open + 1)..text.len() {
        depth += step(at);
        if depth < 0 {
            return;
        } else if depth == 1 && text[at] == b'{' {
            let key_end = skip_back(text, at, 8, |byte| b" :\"'\\".contains(&byte));
            if is_among(&text[skip_back(text, key_end, 16, is_word)..key_end], "data stringData string_data") {
                string_values(scan, at);
            }
        }
    }
    if text.len() == scan.text.len() {
        scan.leave_open(open.unwrap_or(trigger.start));
    }
}

/// Finds every value of the object of strings that opens at `at`.
fn string_values(scan: &mut Scan, mut at: usize) {
    let text = scan.text;
    while matches!(byte(text, at), b'{' | b',' | b':') {
        let start = skip_space(text, at + 1);
        let Some(quote) = Quote::at(text, start) else { return };
        let content = quote.content(text, start);
        if text[at] == b':' && !values::is_placeholder(&text[content.clone()]) {
            scan.found(content.clone(), Kind::Token.into());
        }
        at = content.end + quote.width();
    }
}
