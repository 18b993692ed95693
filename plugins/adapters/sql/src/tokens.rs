//! Finds the values in a statement, and the column that each is for.

use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Name,
    /// In quotes, or a number.
    Literal,
    /// `?`, `%s`, `$1`, `:name`, `@name` or `%(name)s`.
    Placeholder,
    Other,
}

pub struct Value<'a> {
    pub kind: Kind,
    pub range: Range<usize>,
    pub column: Option<&'a str>,
}

/// Words that stand between a column and its value.
const OPERATORS: [&str; 8] = ["like", "ilike", "in", "is", "not", "between", "any", "lower"];

/// Words after which a value has no column before it.
const KEYWORDS: [&str; 11] = ["and", "case", "else", "having", "on", "or", "select", "then", "values", "when", "where"];

/// Its literals and placeholders, in order.
pub fn values(sql: &str) -> Vec<Value<'_>> {
    let (mut values, mut depth) = (Vec::new(), 0_usize);
    // The columns that an `INSERT` lists, and the place among them of the value that comes next.
    let (mut listed, mut place) = (Vec::new(), None);
    let (mut is_insert, mut has_comma, mut last_name) = (false, false, None);
    for (kind, range) in tokens(sql) {
        let text = &sql[range.clone()];
        let is = |word: &str| kind == Kind::Name && text.eq_ignore_ascii_case(word);
        match (kind, text) {
            (Kind::Other, "(") => {
                depth += 1;
                place = place.map(|place| if depth == 1 { 0 } else { place });
            }
            (Kind::Other, ")") => {
                depth = depth.saturating_sub(1);
                // In `(a, b) = (?, ?)` the last name is not that of every value.
                let is_list = std::mem::take(&mut has_comma) && sql[range.end..].trim_start().starts_with('=');
                last_name = last_name.filter(|_| !is_list);
            }
            (Kind::Other, ",") if depth > 0 => {
                (has_comma, place) = (true, place.map(|place| place + usize::from(depth == 1)))
            }
            (Kind::Other, _) => {}
            (Kind::Name, _) if is("insert") || is("replace") => (is_insert, listed) = (depth == 0, Vec::new()),
            (Kind::Name, _) if is("values") && is_insert && depth == 0 => (is_insert, place) = (false, Some(0)),
            (Kind::Name, _) if KEYWORDS.iter().any(|word| is(word)) => {
                (place, last_name) = (place.filter(|_| depth > 0), None)
            }
            (Kind::Name, _) if OPERATORS.iter().any(|word| is(word)) => {}
            (Kind::Name, _) => {
                let name = text.trim_matches(['"', '`']);
                listed.extend((is_insert && depth == 1).then_some(name));
                place = place.filter(|_| depth > 0);
                // In `password = crypt(?)` the value is the column's, not the function's.
                last_name = if sql[range.end..].starts_with('(') { last_name } else { Some(name) };
            }
            _ => {
                let column = place.map_or(last_name, |place| listed.get(place).copied());
                values.push(Value { kind, range, column });
            }
        }
    }
    values
}

fn tokens(sql: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += sql[at..].len() - sql[at..].trim_start().len();
        let rest = &sql[at..];
        let first = rest.chars().next()?;
        let word_end = |from: usize| {
            rest[from..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(rest.len(), |end| from + end)
        };
        let (kind, length) = match first {
            '\'' if rest.starts_with("'\\'") && sql[..at].ends_with("ESCAPE ") => (Kind::Other, 3),
            '\'' => (Kind::Literal, quoted(rest)),
            '"' | '`' => (Kind::Name, quoted(rest)),
            '-' if rest.starts_with("--") => (Kind::Other, rest.find('\n').unwrap_or(rest.len())),
            '/' if rest.starts_with("/*") => (Kind::Other, rest.find("*/").map_or(rest.len(), |end| end + 2)),
            '0'..='9' => (Kind::Literal, word_end(0)),
            '?' => (Kind::Placeholder, word_end(1)),
            '%' if rest.starts_with("%s") => (Kind::Placeholder, 2),
            '%' if rest.starts_with("%(") => (Kind::Placeholder, rest.find(")s").map_or(2, |end| end + 2)),
            ':' if rest.starts_with("::") => (Kind::Other, word_end(2)),
            '$' | ':' | '@' if word_end(1) > 1 => (Kind::Placeholder, word_end(1)),
            _ if first.is_alphabetic() || first == '_' => (Kind::Name, word_end(0)),
            _ => (Kind::Other, word_end(0).max(first.len_utf8())),
        };
        at += length;
        Some((kind, at - length..at))
    })
}

/// The length of the quoted text at the start, in which the quote may be doubled or follow a backslash.
fn quoted(text: &str) -> usize {
    let (bytes, mut at) = (text.as_bytes(), 1);
    while at < bytes.len() {
        match bytes[at] {
            b'\\' => at += 2,
            byte if byte == bytes[0] && bytes.get(at + 1) == Some(&byte) => at += 2,
            byte if byte == bytes[0] => return at + 1,
            _ => at += 1,
        }
    }
    text.len()
}
