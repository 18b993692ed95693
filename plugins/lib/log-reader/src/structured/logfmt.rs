//! Reads `key=value key="quoted value"` into [`Field`]s.

use super::json::string_end;
use super::{Field, Value};
use crate::run_end;

/// Further pairs of a line are ignored.
const MAX_FIELDS: usize = 500;

/// False unless the line starts with a pair and has at least two. Words without a key run on from
/// the value before them, as people forget the quotes in `msg=cart is empty`.
pub fn read(line: &[u8], mut at: usize, fields: &mut Vec<Field>) -> bool {
    fields.clear();
    while at < line.len() && fields.len() < MAX_FIELDS {
        let word_end = |at: usize| run_end(line, at, |byte| byte != b' ');
        let key = at..run_end(line, at, |byte| byte.is_ascii_alphanumeric() || b"_-.@/#".contains(&byte));
        if key.is_empty() || line.get(key.end) != Some(&b'=') {
            let Some(last) = fields.last_mut() else { return false };
            at = word_end(at);
            match last.kind {
                Value::Bare => last.value.end = at,
                _ => fields.push(Field::new(key.start..key.start, key.start..at, Value::Bare, None)),
            }
        } else if line.get(key.end + 1) == Some(&b'"') {
            let value = key.end + 2..string_end(line, key.end + 2);
            at = line.len().min(value.end + 1);
            fields.push(Field::new(key, value, Value::Quoted, None));
        } else {
            at = word_end(key.end);
            fields.push(Field::new(key.clone(), key.end + 1..at, Value::Bare, None));
        }
        at = run_end(line, at, |byte| byte == b' ');
    }
    fields.len() >= 2
}
