//! Reads the sentence around a secret's name, where no sign ties a value to it: messages, SQL and `.netrc`.

use super::names::{self, Kind};
use super::pairs::{JUDGED_LENGTH, MAX_NAME, REACH};
use super::scan::Scan;
use super::spelling::{is_slug, words_backwards};
use super::syntax::*;
use super::{urls, values};
use aho_corasick::AhoCorasick;
use std::ops::Range;
use std::sync::LazyLock;

/// What a line says that is about a stored secret, and so gives its name.
static LOOKUPS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let phrases = "not found|notfound|not_found|missing|no such|not exist|n't exist|not set|not defined|undefined|\
        t find|to find|to get|t get|fetch|to read|t read|to load|t load|mount|resolve|retriev|lookup|to sync|waiting for|\
        namespace|forbidden|accessdenied|already exists|required|empty|unknown secret";
    AhoCorasick::builder().ascii_case_insensitive(true).build(phrases.split('|')).expect("a few short patterns")
});

/// Whether the value of `secret=` is the name that a vault or a cluster keeps the secret under.
pub fn names_secret(text: &[u8], kind: Kind, range: &Range<usize>) -> bool {
    if kind != Kind::Secret {
        return false;
    }
    let value = &text[range.clone()];
    // Kubernetes ends a generated name with up to ten letters and digits.
    let stem = match value.iter().rposition(|&byte| byte == b'-') {
        Some(dash) if dash > 3 && value.len() - dash <= 11 && !value.iter().any(u8::is_ascii_uppercase) => {
            &value[..dash]
        }
        _ => value,
    };
    let is_resource = || {
        value.contains(&b'/') || words_backwards(value).any(|word| is_among(word, "creds credentials tls cert regcred"))
    };
    value.starts_with(b"arn:")
        || value.starts_with(b"projects/")
        || (is_slug(stem)
            && !value.contains(&b' ')
            && (is_resource() || LOOKUPS.is_match(surroundings(text, range, REACH))))
}

/// The value in `WITH PASSWORD 'x'`, `login ada password x` and `config set api_key x`, or a made-up one in
/// `refused token x`.
pub fn value_after(text: &[u8], kind: Kind, name: &Range<usize>) -> Option<Range<usize>> {
    let at = skip_one_of(text, name.end, &[" is ", " was ", " "])?;
    let quote = Quote::opening(text, at);
    let is_password = text[name.clone()].eq_ignore_ascii_case(b"password");
    if let Some(quote) = quote.filter(|_| is_password && at == name.end + 1) {
        return Some(quote.content(text, at));
    }
    let start = at + quote.map_or(0, Quote::width);
    let end = skip(window(text, start, JUDGED_LENGTH), start, is_bare);
    let word = start..skip_back(text, end, end - start, |byte| b".,;:)]}".contains(&byte));
    let value = &text[word.clone()];
    if value.len() < 4 || has_assignment(value) || !matches!(byte_before(text, name.start), b' ' | b'\n' | b':' | b'"')
    {
        return None;
    }
    let word_before = |distance: usize| {
        let line = &text[skip_back(text, name.start, 2 * MAX_NAME, |byte| byte != b'\n')..name.start];
        line.rsplit(|&byte| byte == b' ').nth(distance).unwrap_or_default()
    };
    let is_secret = match kind {
        Kind::Password if is_password && word_before(4).ends_with(b"machine") => true,
        Kind::Password | Kind::Token if word_before(1) == b"set" && !is_slug(value) => true,
        Kind::Password => values::looks_secret(value) && !value.contains(&b'/') && !is_file_name(value),
        Kind::Secret if at > name.end + 1 => values::looks_secret(value) && !is_file_name(value),
        Kind::Token
            if is_spelled_out(&text[name.clone()])
                && values::looks_secret(value)
                && !value.contains(&b'/')
                && !is_file_name(value) =>
        {
            true
        }
        // Redis
        Kind::Credentials => text[name.clone()] == *b"AUTH" && values::looks_secret(value) && !value.contains(&b'['),
        Kind::Token | Kind::Lexeme => {
            let end = skip(window(text, start, JUDGED_LENGTH), start, |b| is_base64(b) || matches!(b, b'-' | b'_'));
            let is_token = byte_before(text, name.start) == b' ' && values::looks_random(&text[start..end]);
            return (is_token && !is_slug(&text[start..end])).then(|| start..skip(text, end, is_base64));
        }
        _ => false,
    };
    is_secret.then_some(word)
}

/// `API key`, which is neither a variable nor a function.
fn is_spelled_out(name: &[u8]) -> bool {
    name.contains(&b' ')
}

/// The made-up value in `password for admin: x` and `API key provided: x`.
pub fn value_after_owner(text: &[u8], kind: Kind, name: &Range<usize>) -> Option<Range<usize>> {
    if !matches!(kind, Kind::Password | Kind::Secret | Kind::Token | Kind::Lexeme) {
        return None;
    }
    // MySQL's may hold any sign.
    if let Some(owner) = skip_one_of(text, name.end, &[" is generated for ", " was generated for ", " generated for "])
    {
        let owner = skip_one_of(text, owner, &["user "]).unwrap_or(owner);
        let end = skip(window(text, owner, MAX_NAME), owner, |byte| is_name(byte) || b"@'%".contains(&byte));
        let start = skip_one_of(text, end, &[": "]).filter(|_| kind == Kind::Password)?;
        let word = start..skip(text, start, |byte| is_bare(byte) || byte == b'<');
        return (word.len() >= 8 && byte(text, word.end) != b' ' && !is_slug(&text[word.clone()])).then_some(word);
    }
    let start = skip_one_of(text, name.end, &[" provided: ", " given: ", " used: ", " set to ", " changed to "])
        .or_else(|| {
            let owner = skip_one_of(text, name.end, &[" for user ", " for ", " of "])?;
            let end = skip(window(text, owner, MAX_NAME), owner, |byte| is_name(byte) || b"@'".contains(&byte));
            // In `password for user: ada77` and `token for request: 0a1b` the value is that of the last word.
            let is_label = names::is_description(&text[owner..end])
                || is_among(&text[owner..end], "request session job order client customer device");
            skip_one_of(text, end, &[": ", " is ", " is: "]).filter(|_| !is_label && end > owner)
        })?;
    let start = start + Quote::opening(text, start).map_or(0, Quote::width);
    let end = skip(window(text, start, JUDGED_LENGTH), start, is_bare);
    let word = start..skip_back(text, end, end - start, |byte| b".,;)]}".contains(&byte));
    let value = &text[word.clone()];
    let is_plain = has_assignment(value) || value.iter().any(|byte| b":/[(".contains(byte)) || is_file_name(value);
    // A message goes on after its first word.
    let ends_sentence = word.end < end || byte(text, end) != b' ';
    (values::looks_secret(value) && !is_plain && ends_sentence).then_some(word)
}

/// Also with a line number, as in `login.spec.ts:12`.
fn is_file_name(value: &[u8]) -> bool {
    let path = value.split(|&byte| byte == b':').next().unwrap_or(value);
    path.contains(&b'.')
        && path.rsplit(|&byte| byte == b'.').next().is_some_and(|end| end.iter().all(u8::is_ascii_lowercase))
}

/// SQL's `IDENTIFIED BY 'x'` and `IDENTIFIED WITH plugin BY 'x'`. Gets the first word.
pub fn identified_by(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let plugin = skip_one_of(text, trigger.end, &["WITH ", "with "]).map(|at| skip(text, at, is_word) + 1);
    let Some(at) = skip_one_of(text, plugin.unwrap_or(trigger.end), &["BY ", "by "]) else { return };
    let is_upper_case = text[trigger.start] == b'I';
    let is_about_user = || memchr::memmem::find(surroundings(text, &trigger, MAX_NAME), b"user ").is_some();
    match Quote::opening(text, at) {
        Some(quote) if is_upper_case || is_about_user() => urls::password_at(scan, quote.content(text, at)),
        None if is_upper_case && skip_one_of(text, at, &["PASSWORD", "RANDOM", "VALUES"]).is_none() => {
            urls::password_at(scan, at..skip(text, at, |byte| is_bare(byte) && byte != b';'));
        }
        _ => {}
    }
}
