//! Flattens a JSON object into [`Field`]s without copying it. A line that was cut off gives the
//! fields that it has.

use super::{Field, Value};
use crate::run_end;

/// Further fields of a line are ignored. Nesting is not limited otherwise, as nothing recurses.
const MAX_FIELDS: usize = 2000;

/// `line[start]` must be `{`. False if the rest of the line is anything but one object.
pub fn read(line: &[u8], start: usize, fields: &mut Vec<Field>) -> bool {
    fields.clear();
    let skip = |at: usize| run_end(line, at, |byte| b" \t,:".contains(&byte));
    let (mut parent, mut at) = (None::<usize>, start + 1);
    loop {
        at = skip(at);
        if at >= line.len() || fields.len() >= MAX_FIELDS {
            return !fields.is_empty();
        }
        if b"}]".contains(&line[at]) {
            at += 1;
            let Some(closed) = parent else { return !fields.is_empty() && skip(at) == line.len() };
            parent = fields[closed].parent;
            continue;
        }
        let mut key = at..at;
        if parent.is_none_or(|parent| fields[parent].kind == Value::Object) {
            if line[at] != b'"' {
                return false;
            }
            key = at + 1..string_end(line, at + 1);
            at = skip(line.len().min(key.end + 1));
        }
        let (kind, value) = match line.get(at) {
            None => continue,
            Some(b'"') => (Value::Quoted, at + 1..string_end(line, at + 1)),
            Some(b'{') => (Value::Object, at..at + 1),
            Some(b'[') => (Value::Array, at..at + 1),
            Some(_) => (Value::Bare, at..run_end(line, at + 1, |byte| !b",}] ".contains(&byte))),
        };
        at = line.len().min(value.end + usize::from(kind == Value::Quoted));
        fields.push(Field::new(key, value, kind, parent));
        if kind.is_container() {
            parent = Some(fields.len() - 1);
        }
    }
}

/// The closing quote, or the end of the line.
pub fn string_end(line: &[u8], mut at: usize) -> usize {
    while let Some(found) = line.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if line[at + found] == b'"' {
            return at + found;
        }
        at += found + 2;
    }
    line.len()
}

/// Appends the text that the inside of a string stands for.
pub fn unescape(mut raw: &[u8], out: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr(b'\\', raw) {
        out.extend_from_slice(&raw[..at]);
        let (character, length) = escape(&raw[at..]);
        out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        raw = &raw[at + length..];
    }
    out.extend_from_slice(raw);
}

/// The position in `raw` of a position in its unescaped text.
pub fn raw_position(raw: &[u8], mut position: usize) -> usize {
    let mut at = 0;
    while let Some(plain) = memchr::memchr(b'\\', &raw[at..]).filter(|&plain| plain < position) {
        let (character, length) = escape(&raw[at + plain..]);
        position = position.saturating_sub(plain + character.len_utf8());
        at += plain + length;
    }
    raw.len().min(at + position)
}

/// The character that `raw` starts with, and the length of its escape. A stray backslash stays.
fn escape(raw: &[u8]) -> (char, usize) {
    let unit = |at: usize| {
        let digits = raw.get(at..at + 6)?.strip_prefix(b"\\u")?;
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16))
    };
    match raw.get(1) {
        Some(b'n') => ('\n', 2),
        Some(b't') => ('\t', 2),
        Some(b'r' | b'b' | b'f') => (' ', 2),
        Some(&quoted @ (b'"' | b'\\' | b'/')) => (quoted.into(), 2),
        _ => match char::decode_utf16(unit(0).into_iter().flat_map(|first| [first, unit(6).unwrap_or(0)])).next() {
            Some(Ok(character)) => (character, 6 * character.len_utf16()),
            Some(Err(_)) => (char::REPLACEMENT_CHARACTER, 6),
            None => ('\\', 1),
        },
    }
}
