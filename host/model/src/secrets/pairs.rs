//! Finds the value that belongs to a secret name, in any of the notations that pair the two.

use super::names::{self, Kind};
use super::scan::{Find, Origin, Scan};
use super::spelling::{is_slug, is_upper_snake, is_words};
use super::syntax::*;
use super::{escaped, headers, markup, nested, prose, urls, values, yaml};
use std::ops::Range;

pub const MAX_NAME: usize = 64;
/// A value without quotes is judged by this much of its start.
pub const JUDGED_LENGTH: usize = 256;
/// How far a value may stand from its name when other text comes between.
pub const REACH: usize = 200;

/// How firmly the notation says that a value follows.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `name=value`
    Tight,
    /// `name: value`, `name = value` or `--name value`, which prose and code use too.
    Loose,
    /// `"name", "value"`, which may be a list of names.
    Listed,
}

struct Pair {
    kind: Kind,
    name: Range<usize>,
    name_quote: Option<Quote>,
    link: Link,
}

/// Looks at the name around `part`.
pub fn after_name(scan: &mut Scan, part: Range<usize>) {
    let text = scan.text;
    let Some((name, kind)) = secret_name(scan, part.start) else { return };
    if escaped::around_name(scan, &name) {
        return;
    }
    let is_flag = text[name.start] == b'-';
    let name_quote = Quote::at(text, name.end).filter(|_| !opens_value(text, name.end));
    let after = name.end + name_quote.map_or(0, Quote::width);
    let after = skip_one_of(text, after, &["]", "%5D", "%5d"]).unwrap_or(after);
    let pair = |link| Pair { kind, name: name.clone(), name_quote, link };
    if let Some((link, at)) = separator(text, after, is_flag) {
        let is_read =
            yaml::triple_quoted(scan, kind, &name, if link == Link::Loose { skip_type(text, at) } else { at })
                || (name_quote.is_none() && escaped::around_value(scan, at))
                || (link == Link::Loose && yaml::block(scan, kind, &name, at));
        if !is_read {
            value(scan, &pair(link), if link == Link::Loose { skip_type(text, at) } else { at });
        }
    } else if let Some((label, at)) = labelled_value(text, kind, &name, after) {
        value(scan, &label, at);
    } else if name_quote.is_some() && byte(text, after) == b',' {
        value(scan, &pair(if is_flag { Link::Loose } else { Link::Listed }), skip_space(text, after + 1));
    } else if let Some(content) = markup::element_content(text, &name)
        .or_else(|| markup::form_part(text, &name, after))
        .or_else(|| prose::value_after(text, kind, &name))
        .or_else(|| prose::value_after_owner(text, kind, &name))
        .or_else(|| next_cell(text, kind, &name))
    {
        let is_redis = text[name.clone()] == *b"AUTH";
        whole_value(scan, if is_redis { Kind::Password } else { kind }, content);
    } else if let Some(item) = unquoted_item(text, &name) {
        whole_value(scan, kind, item);
    } else if text[name.clone()].ends_with(b"BasicAuth") {
        nested::structure(scan, kind, name.end);
    } else {
        nearby_known_value(scan, after);
        if byte_before(text, name.start) == b'/' && !matches!(kind, Kind::Several | Kind::Likely | Kind::Credentials) {
            urls::key_after_name(scan, name.end);
        }
    }
}

/// Past what may stand before a value: Python's `str = `, PHP's `string(9) `, and YAML's `!!str ` or `&anchor `.
fn skip_type(text: &[u8], at: usize) -> usize {
    if let Some(length) = skip_one_of(text, skip_space(text, at), &["string("]) {
        return skip_one_of(text, skip(text, length, |byte| byte.is_ascii_digit()), &[") "]).unwrap_or(at);
    }
    let after_word = |start: usize| {
        let end = skip(text, start, |byte| byte.is_ascii_lowercase() || b"_-".contains(&byte));
        skip_one_of(text, end, &[" "])
            .filter(|&next| end > start && byte(text, next) > b' ' && text[start..end] != *b"mut")
    };
    let before_string = || {
        let end = skip(window(text, at, MAX_NAME), at, |byte| byte.is_ascii_alphabetic() || b".[]<>?".contains(&byte));
        let annotated = skip_one_of(text, end, &[" = ", " | None = ", " | undefined = ", " | null = "]);
        let value = annotated.or_else(|| skip_one_of(text, at, &["string "]))?;
        let value = skip_one_of(text, value, &["SecretStr("]).unwrap_or(value);
        Quote::opening(text, skip_string_prefix(text, value)).map(|_| value)
    };
    let typed = skip_one_of(text, at, &["str = ", "string = ", "String = ", "&str = "]).or_else(before_string);
    typed.or_else(|| after_word(skip_one_of(text, at, &["!!", "&"])?)).unwrap_or(at)
}

/// The value beside a variable's name in a table: `| DB_PASSWORD | x |`.
fn next_cell(text: &[u8], kind: Kind, name: &Range<usize>) -> Option<Range<usize>> {
    let gap = skip_blanks(text, name.end);
    let start = skip_one_of(text, gap, &["|", "│"]).map_or(gap, |bar| skip_blanks(text, bar));
    let is_table = start > name.end + 1 || byte(text, name.end) == b'\t';
    let label = &text[name.clone()];
    if !is_table || !matches!(kind, Kind::Password | Kind::Token) || !(is_upper_snake(label) || label == b"password") {
        return None;
    }
    let cell = start..skip(window(text, start, JUDGED_LENGTH), start, is_bare);
    let value = &text[cell.clone()];
    (values::looks_secret(value) && !has_assignment(value) && !b"[({".contains(&value[0])).then_some(cell)
}

/// The value in Java's `[X-Api-Key, x, Host, shop]`.
fn unquoted_item(text: &[u8], name: &Range<usize>) -> Option<Range<usize>> {
    let start = skip_one_of(text, name.end, &[", "]).filter(|_| text[name.clone()].contains(&b'-'))?;
    let end = skip(window(text, start, JUDGED_LENGTH), start, |byte| is_bare(byte) && !b",]".contains(&byte));
    let is_item = b",]".contains(&byte(text, end)) && !has_assignment(&text[start..end]);
    (is_item && values::looks_secret(&text[start..end])).then_some(start..end)
}

fn secret_name(scan: &mut Scan, inside: usize) -> Option<(Range<usize>, Kind)> {
    let text = scan.text;
    let end = skip(window(text, inside, MAX_NAME), inside, is_name);
    let mut start = skip_back(text, inside, MAX_NAME, is_name);
    // In `\npassword` the `n` belongs to the escape.
    start += usize::from(byte_before(text, start) == b'\\' && start < inside);
    let in_query = matches!(byte_before(text, start), b'?' | b'&');
    if text[start..end].eq_ignore_ascii_case(b"key") {
        match &text[..start] {
            _ if in_query || (byte_before(text, start) == b'/' && byte(text, end) == b'/') => {
                return Some((start..end, Kind::Doubtful));
            }
            [.., b'a' | b'A', b'p' | b'P', b'i' | b'I', b' '] => start -= 4,
            // It may also be the name of an entry in a cluster's secret.
            [.., b's' | b'S', b'e', b'c', b'r', b'e', b't', b' '] => return Some((start - 7..end, Kind::Secret)),
            [.., b'A', b'c', b'c', b'e', b's', b's', b' '] => start -= 7,
            _ => return None,
        }
    }
    // A diff puts its `-` right before the name.
    start += usize::from(text[start] == b'-' && matches!(rest(text, end), [b':', b' ', ..]));
    let (name, slots) = (&text[start..end], scan.plain_names.len());
    let plain = &mut scan.plain_names[name.len() % slots];
    let Some(kind) = (*plain != name).then(|| names::classify(name)).flatten() else {
        *plain = name;
        return None;
    };
    Some((start..end, if in_query && kind == Kind::Lexeme { Kind::Token } else { kind }))
}

/// In `password"x"` the quote does not close the name.
fn opens_value(text: &[u8], at: usize) -> bool {
    byte(text, at + 1).is_ascii_alphanumeric()
}

/// The kind of separator at `at`, and where the value starts.
fn separator(text: &[u8], at: usize, is_flag: bool) -> Option<(Link, usize)> {
    let sign = skip_blanks(text, skip_colours(text, at));
    let (link, after) = match rest(text, sign) {
        [b':', b':', ..] | [b'=', b'=' | b'~', ..] => return None,
        [b'=', b'>', ..] | [b':', b'=', ..] => (Link::Loose, sign + 2),
        [b'=', ..] if is_blank(byte_before(text, sign)) => (Link::Loose, sign + 1),
        [b'=', ..] => return Some((Link::Tight, skip_colours(text, sign + 1))),
        [b'%', b'3', b'D' | b'd', ..] => return Some((Link::Tight, sign + 3)),
        [b':', ..] => (Link::Loose, sign + 1),
        [first, ..] if is_flag && sign > at && *first != b'-' => (Link::Loose, sign),
        _ => return None,
    };
    Some((link, skip_colours(text, skip_blanks(text, skip_colours(text, after)))))
}

/// Terminals get names and values in different colours.
fn skip_colours(text: &[u8], mut at: usize) -> usize {
    while let Some(code) = skip_one_of(text, at, &["\x1b[", "\\u001b["]) {
        let end = skip(text, code, |byte| byte.is_ascii_digit() || byte == b';');
        if byte(text, end) != b'm' {
            break;
        }
        at = end + 1;
    }
    at
}

/// The value in `name="password" value="x"`, `{"name": "password", "value": "x"}` and Kubernetes' `env`.
fn labelled_value(text: &[u8], kind: Kind, name: &Range<usize>, after_name: usize) -> Option<(Pair, usize)> {
    let is_filler = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b',' | b'"' | b'\'' | b'\\' | b'[');
    value_field(text, kind, skip(window(text, after_name, REACH), after_name, is_filler)).or_else(|| {
        // Elsewhere in the same object, if the name, or a path that ends in it, is the value of a field such as `name`.
        let path = skip_back(text, name.start, MAX_NAME, |byte| is_name(byte) || byte == b'/');
        let label_end = skip_back(text, path, 8, |byte| b" :=>\"'\\".contains(&byte));
        let label = &text[skip_back(text, label_end, MAX_NAME, is_word)..label_end];
        if !text[label_end..path].iter().any(|byte| b":=".contains(byte)) || !is_among(label, "name key header field") {
            return None;
        }
        // A number beside a path is a route's metric.
        value_in_object(text, kind, name).filter(|(_, at)| path == name.start || Quote::at(text, *at).is_some())
    })
}

/// The field at `start` and the start of its value, if it is called `value`.
fn value_field(text: &[u8], kind: Kind, start: usize) -> Option<(Pair, usize)> {
    let end = skip_one_of(text, start, &["values", "value", "val", "Values", "Value", "ParameterValue"])?;
    let name_quote = Quote::at(text, end);
    let (link, at) = separator(text, end + name_quote.map_or(0, Quote::width), false)?;
    Some((Pair { kind, name: start..end, name_quote, link }, at))
}

fn value_in_object(text: &[u8], kind: Kind, around: &Range<usize>) -> Option<(Pair, usize)> {
    let is_inside = |byte: u8| !b"{}()<>".contains(&byte);
    let object =
        skip_back(text, around.start, REACH, is_inside)..skip(window(text, around.end, REACH), around.end, is_inside);
    let is_enclosed = b"{(<".contains(&byte_before(text, object.start));
    object.filter(|&at| is_enclosed && !is_name(byte_before(text, at))).find_map(|at| value_field(text, kind, at))
}

/// The value of an AWS parameter of the type `SecureString`, whatever its name. Gets the type.
pub fn secure_parameter(scan: &mut Scan, trigger: Range<usize>) {
    if Quote::at(scan.text, trigger.end).is_some()
        && let Some((pair, at)) = value_in_object(scan.text, Kind::Password, &trigger)
    {
        value(scan, &pair, at);
    }
}

/// Where the last lines of `text` hold a name whose value would stand on a line yet to come.
pub fn open_pair(text: &[u8]) -> Option<usize> {
    let end = text.trim_ascii_end().len();
    let start = skip_back(text, end, REACH, |byte| byte != b'\n');
    let line = &text[start..end];
    let name_end = line.iter().rposition(|&byte| is_name(byte))? + 1;
    let name = &line[skip_back(line, name_end, MAX_NAME, is_name)..name_end];
    (text.len() - end < REACH && names::classify(name).is_some()).then_some(start)
}

/// Finds a common word that is known to be a password, as in `getByLabel('Password').fill('admin')`.
fn nearby_known_value(scan: &mut Scan, after_name: usize) {
    let text = scan.text;
    if scan.known.count() == 0 {
        return;
    }
    let near = window(text, after_name, MAX_NAME);
    let end = line_end(near, after_name);
    for at in (after_name..end).filter(|&at| matches!(text[at], b'"' | b'\'' | b'=')) {
        let word = at + 1..skip(near, at + 1, |byte| is_bare(byte) && byte != b']');
        let is_name_too = names::classify(&text[word.clone()]).is_some();
        if scan.known.contains(&text[word.clone()]) && !is_name_too && !follows_string(text, word.start) {
            return scan.found(word, Origin::Incidental);
        }
    }
}

fn value(scan: &mut Scan, pair: &Pair, at: usize) {
    let text = scan.text;
    if pair.link == Link::Listed {
        return listed_value(scan, pair, skip_string_prefix(text, at));
    }
    let list =
        skip_one_of(text, at, &["[]string{", "["]).map(|start| skip_string_prefix(text, skip_space(text, start)));
    let list = list
        .filter(|&first| Quote::at(text, first).is_some() && !matches!(pair.kind, Kind::Credentials | Kind::Likely));
    let (in_list, mut at) = (list.is_some(), list.unwrap_or_else(|| skip_string_prefix(text, at)));
    if Quote::at(text, at).is_none() {
        return bare_value(scan, pair, at);
    }
    while let Some(quote) = Quote::at(text, at) {
        // In `"bad password: ", user` the quote closes the text that holds the name.
        if pair.name_quote != Some(quote) && follows_string(text, at + quote.width()) {
            return;
        }
        let content = quote.content(text, at);
        at = content.end + quote.width();
        if !is_syntax_error(text, pair, &content) && !is_validation_error(scan, pair, &content) {
            let are_passwords = in_list && text[pair.name.clone()].ends_with(b"asswords");
            whole_value(scan, if are_passwords { Kind::Password } else { pair.kind }, content);
        }
        if !in_list || byte(text, at) != b',' {
            return;
        }
        at = skip_string_prefix(text, skip_space(text, at + 1));
    }
}

/// The item after a name in a list, which is its value in `rawHeaders` and another name in `required`.
fn listed_value(scan: &mut Scan, pair: &Pair, at: usize) {
    let text = scan.text;
    let Some(quote) = Quote::at(text, at).filter(|&quote| pair.name_quote == Some(quote)) else { return };
    let content = quote.content(text, at);
    let (name, candidate) = (&text[pair.name.clone()], &text[content.clone()]);
    // In `{"field": "password", "rule": …}` it is the next key.
    if byte(text, content.end + quote.width()) == b':' {
        return;
    }
    let is_header = matches!(pair.kind, Kind::Authorization | Kind::Cookie | Kind::SetCookie)
        || (pair.kind == Kind::Token && name.contains(&b'-'));
    let is_name_too = (is_words(candidate) && !candidate.contains(&b' ')) || names::classify(candidate).is_some();
    // The names of headers that could stand beside it have a `-`, or are short.
    let is_tuple = byte(text, content.end + quote.width()) == b')'
        && candidate.len() >= 8
        && !candidate.contains(&b'-')
        && names::classify(candidate).is_none();
    if values::looks_secret(candidate)
        || (is_header && (!is_name_too || is_tuple || candidate.contains(&b' ') || candidate.contains(&b'=')))
        || (scan.known.contains(candidate) && names::classify(candidate).is_none())
    {
        whole_value(scan, pair.kind, content);
    }
}

/// A parser's token is no credential: `Unexpected token: 'else'`.
fn is_syntax_error(text: &[u8], pair: &Pair, range: &Range<usize>) -> bool {
    if pair.kind != Kind::Lexeme {
        return false;
    }
    let value = &text[range.clone()];
    let before = text[..pair.name.start].strip_suffix(b" ").unwrap_or_default();
    let word = &before[skip_back(before, before.len(), MAX_NAME, is_word)..];
    let after = range.end + Quote::at(text, range.end).map_or(0, Quote::width);
    let has_position = skip_one_of(text, after, &[" at ", " on ", " in ", ", ", " ("]).is_some_and(|at| {
        let place = skip(window(text, at, 12), at, |byte| byte.is_ascii_digit() || byte == b':');
        skip_one_of(text, at, &["line", "col", "pos", "offset"]).is_some()
            || (3..=7).contains(&(place - at)) && text[at..place].contains(&b':')
    });
    (is_among(word, "unexpected expected unrecognized illegal") && (value.len() < 12 || !values::looks_secret(value)))
        || (has_position && is_slug(value))
}

/// The code in `{"errors":{"password":["needs_digit"]}}`.
fn is_validation_error(scan: &Scan, pair: &Pair, range: &Range<usize>) -> bool {
    let (text, value) = (scan.text, &scan.text[range.clone()]);
    let is_in_errors = || {
        let fields = skip_back(text, pair.name.start, REACH, |byte| !b"{}".contains(&byte));
        let key_end = skip_back(text, fields.saturating_sub(1), 8, |byte| b" :=>\"'\\".contains(&byte));
        byte_before(text, fields) == b'{' && text[..key_end].ends_with(b"rrors")
    };
    is_words(value) && is_in_errors() && !scan.known.contains(value)
}

/// `pass=1200 fail=3`, or the line in Maven's `AuthTest.rejectsPassword:42->login:17`.
fn is_tally_or_line(text: &[u8], pair: &Pair, range: &Range<usize>) -> bool {
    let name = &text[pair.name.clone()];
    let after = &text[skip(&text[..range.end], range.start, |byte| byte.is_ascii_digit() || byte == b'.')..range.end];
    if after.len() == range.len() {
        return false;
    }
    let is_tally =
        || after == b"%" || memchr::memmem::find(surroundings(text, range, 24), b"fail").is_some() && after.is_empty();
    (name == b"pass" && is_tally()) || (name.contains(&b'.') && pair.link == Link::Loose && after.starts_with(b"->"))
}

/// For a value whose extent is certain.
pub fn whole_value(scan: &mut Scan, kind: Kind, range: Range<usize>) {
    let value = &scan.text[range.clone()];
    if !headers::header_value(scan, kind, range.clone())
        && (scan.known.contains(value)
            || (values::is_secret(kind, value) && !prose::names_secret(scan.text, kind, &range)))
    {
        scan.found(range, kind.into());
    }
}

fn bare_value(scan: &mut Scan, pair: &Pair, start: usize) {
    let text = scan.text;
    if let Some(quote) = pair.name_quote.filter(|quote| quote.is_double() && byte(text, start).is_ascii_digit()) {
        let range = start..skip(text, start, |byte| is_name(byte) || byte == b'+');
        if range.len() >= 4 && values::is_secret(pair.kind, &text[range.clone()]) {
            let quote = pair.name.end..pair.name.end + quote.width();
            scan.finds.push(Find { range, quote, origin: pair.kind.into() });
        }
        return;
    }
    // Go prints a map of headers as `Authorization:[Bearer x]`.
    let header =
        start + usize::from(byte(text, start) == b'[' && !values::is_placeholder(window(rest(text, start), 0, 16)));
    if headers::header_value(scan, pair.kind, header..text.len()) {
        return;
    }
    if nested::structure(scan, pair.kind, start) {
        return;
    }
    // openssl's `-passin pass:x`, which may also say where the password is.
    if text[pair.name.start] == b'-' {
        if let Some(password) = skip_one_of(text, start, &["pass:"]) {
            return urls::password_at(scan, password..skip(text, password, is_bare));
        } else if skip_one_of(text, start, &["env:", "file:", "fd:", "stdin"]).is_some() {
            return;
        }
    }
    let judged = start..bare_end(window(text, start, JUDGED_LENGTH), pair, start);
    if is_bare_secret(scan, pair, judged) {
        scan.found(start..bare_end(text, pair, start), pair.kind.into());
    }
}

fn bare_end(text: &[u8], pair: &Pair, start: usize) -> usize {
    let is_encoded = byte_before(text, start) != b'=' && pair.link == Link::Tight;
    let in_query = pair.link == Link::Tight && matches!(byte_before(text, pair.name.start), b'?' | b'&');
    let mut end = start;
    while is_bare(byte(text, end)) {
        // `&`, `;` and `,` may be part of a password, unless another pair follows.
        let starts_pair = || {
            let name_end = skip(window(text, end, MAX_NAME), end + 1, |b| is_name(b) || b"%[]".contains(&b));
            matches!(byte(text, name_end), b'=' | b':' | b' ') && name_end > end + 1
        };
        match text[end] {
            b'&' if in_query => break,
            b'&' | b';' | b',' if starts_pair() => break,
            b'%' if is_encoded && rest(text, end).starts_with(b"%26") => break,
            _ => end += 1,
        }
    }
    let trimmed = skip_back(text, end, end - start, |byte| b",;&)]}>.".contains(&byte));
    let is_call = text[start..trimmed].ends_with(b"(") || text[start..trimmed].starts_with(b"[");
    if is_call { end } else { trimmed }
}

fn is_bare_secret(scan: &Scan, pair: &Pair, range: Range<usize>) -> bool {
    let text = scan.text;
    let value = &text[range.clone()];
    let next = byte(text, range.end);
    // After a quoted name, a value without quotes is a structure, a constant or code.
    let is_structure = pair.name_quote.is_some() || matches!(value.first(), Some(b'{' | b'[' | b'(' | b'|' | b'>'));
    if is_structure
        || values::is_placeholder(value)
        || is_syntax_error(text, pair, &range)
        || is_tally_or_line(text, pair, &range)
    {
        return false;
    }
    let is_identifier = value.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'_');
    if is_identifier && matches!(next, b',' | b')' | b';') && names::classify(value).is_some() {
        return false;
    }
    if scan.known.contains(value) && !matches!(pair.kind, Kind::Doubtful | Kind::Pwd | Kind::Credentials | Kind::Likely)
    {
        return true;
    }
    let is_count = value.len() < 4 && value.iter().all(|b| b.is_ascii_digit() || *b == b'.');
    if is_count
        || values::is_expression(value)
        || !values::is_secret(pair.kind, value)
        || prose::names_secret(text, pair.kind, &range)
    {
        return false;
    }
    pair.link == Link::Tight || values::looks_random(value) || is_loose_secret(text, pair, range)
}

/// Judges the word after `name: `, which may as well start a sentence.
fn is_loose_secret(text: &[u8], pair: &Pair, range: Range<usize>) -> bool {
    let value = &text[range.clone()];
    let before = byte_before(text, pair.name.start);
    let is_label = value.ends_with(b":") || !value.iter().any(u8::is_ascii_alphanumeric);
    let is_field = before == b':' && range.start == pair.name.end + 1;
    let is_place = before == b'/'
        || is_field
        || value.iter().all(|b| b.is_ascii_digit() || b":.".contains(b)) && value.contains(&b':');
    if is_label || is_place || matches!(value, b"&str" | b"&mut") || values::is_error_name(value) {
        return false;
    }
    let is_plain = |byte: &u8| byte.is_ascii_alphabetic() || matches!(byte, b'_' | b'-' | b'.') || !byte.is_ascii();
    let is_password = matches!(pair.kind, Kind::Password | Kind::Secret);
    if !value.iter().all(is_plain) {
        return value.len() >= 6 || is_password;
    }
    let is_variable = names::classify(value).is_some() && value.iter().any(|b| b.is_ascii_uppercase() || *b == b'_');
    if is_variable || text[pair.name.start] == b'-' {
        return !is_variable;
    }
    let next = skip_blanks(text, range.end);
    let ends_value = !is_bare(byte(text, next)) || matches!(byte(text, next), b',' | b'}' | b')' | b'#');
    let indent = skip_back(text, pair.name.start, MAX_NAME, |byte| is_blank(byte) || byte == b'-');
    let starts_entry = matches!(byte_before(text, indent), b'\n' | b'{' | b',' | b'|' | b'"');
    let is_assigned_in_code = text[pair.name.end..range.start].contains(&b'=') && !starts_entry;
    ends_value && !is_assigned_in_code && (starts_entry || is_password)
}
