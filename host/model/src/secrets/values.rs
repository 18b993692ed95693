//! Tells a secret from what else follows a secret's name: a message, code, or a sign that it is missing.

use super::MARK;
use super::names::{self, Kind};
use super::syntax::{is_among, is_name, is_word};

const MAX_PLACEHOLDER: usize = 256;
const ABSENT: &str = "null undefined none nil <nil> nan true false empty unset (null) (none) redacted filtered";

/// Words of messages about a secret, and of declarations of one.
const MESSAGE_WORDS: &str = "required missing invalid expired incorrect wrong must should cannot can't not is are was \
    too blank mismatch match matches failed failure fail error errors ok yes no unknown denied rejected revoked \
    malformed unauthorized forbidden valid present absent provided needed needs weak short least please enter passed \
    skipped timeout eof changed updated success accepted set enabled disabled optional option flag argument \
    string str bool boolean number int bytes any object text await new include omit same-origin";

/// Whether the value stands for a secret that is missing, hidden already or yet to be filled in.
pub fn is_placeholder(value: &[u8]) -> bool {
    if value.len() > MAX_PLACEHOLDER {
        return false;
    }
    let wrapped = matches!(value, [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%']);
    let is_variable = |name: &[u8]| name.iter().all(|&b| b.is_ascii_uppercase() || b == b'_');
    wrapped
        || value.starts_with(MARK.as_bytes())
        || matches!(value, [b'$' | b'#', b'{', ..] | [b'$', b'(', ..] | [b'{', b'{', ..] | [b'%', b's'] | [b'$', _])
        || value.strip_prefix(b"$").is_some_and(is_variable)
        || value.starts_with(b"[object")
        || value.starts_with(b"***")
        || value.iter().all(|&b| matches!(b, b'*' | b'.' | b'-' | b'?' | b' '))
        || value.starts_with("•".as_bytes())
        || is_among(value.strip_prefix(b"[").unwrap_or(value).split(|&b| b == b']').next().unwrap_or(value), ABSENT)
}

/// Whether it reads like `required` or `must be at least 8 characters`.
pub fn is_message(value: &[u8]) -> bool {
    let is_sentence = value.contains(&b' ');
    value.split(|&b| b == b' ').any(|word| {
        let word = word.strip_suffix(b".").unwrap_or(word);
        is_among(word, MESSAGE_WORDS) || (is_sentence && is_among(word, "password token"))
    })
}

/// Whether it looks made by a machine.
pub fn looks_random(value: &[u8]) -> bool {
    let count = |wanted: fn(&u8) -> bool| value.iter().filter(|b| wanted(b)).count();
    let (digits, upper, lower) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let mixed_case = upper * 4 >= value.len() && lower * 4 >= value.len();
    value.len() >= 16
        && !value.contains(&b' ')
        && !is_location(value)
        && (mixed_case || (digits > 0 && upper + lower > 0))
}

/// Whether it is a URL or a file's path: where a secret is, and not the secret.
pub fn is_location(value: &[u8]) -> bool {
    let is_path = [&b"/"[..], b"./", b"../", b"~/"].iter().any(|start| value.starts_with(start))
        && value.iter().all(|&b| is_name(b) || matches!(b, b'/' | b'~' | b':'))
        && value.iter().filter(|b| b.is_ascii_uppercase()).count() * 4 < value.len();
    is_path || value.starts_with(b"http://") || value.starts_with(b"https://")
}

/// Whether it reads like an expression: `getToken()`, `req.body.password`, `args[0]`.
pub fn is_expression(value: &[u8]) -> bool {
    let is_path = |b: &u8| is_word(*b) || matches!(b, b'.' | b'$' | b'?' | b':');
    let (path, after) = value.split_at(value.iter().take_while(|b| is_path(b)).count());
    let has_digits = path.iter().any(u8::is_ascii_digit);
    match after.first() {
        Some(b'(' | b'[' | b'{') => !has_digits || path.contains(&b'.') || after.len() == 1 || after.ends_with(b")"),
        None | Some(b')' | b'!') => !has_digits && path.contains(&b'.') && is_reference(path),
        // How Java prints an object: `android.os.Binder@1b6d3586`.
        Some(b'@') => path.contains(&b'.') && after.len() > 5 && after[1..].iter().all(u8::is_ascii_hexdigit),
        Some(_) => false,
    }
}

fn is_reference(path: &[u8]) -> bool {
    let owner = path.split(|&b| b == b'.').next().unwrap_or(path);
    names::classify(path).is_some() || is_among(owner, "self this req request process config settings env os args")
}

/// Whether it reads like the name of an error: `ECONNRESET`, `ERR_EXPIRED`, `TokenExpiredError`, `invalid_grant`.
pub fn is_error_name(value: &[u8]) -> bool {
    let is_constant = value.starts_with(b"E") && value.iter().all(|&b| b.is_ascii_uppercase() || b == b'_');
    let is_code = value.iter().all(|&b| b.is_ascii_alphabetic() || b == b'_')
        && value.split(|&b| b == b'_').any(|word| is_among(word, "invalid expired missing required not too error"));
    is_constant || is_code || value.ends_with(b"Error") || value.ends_with(b"Exception")
}

/// For a value whose extent is certain, as inside quotes.
pub fn is_secret(kind: Kind, value: &[u8]) -> bool {
    match kind {
        _ if is_placeholder(value) => false,
        Kind::Password => !is_message(value) && !is_location(value),
        Kind::Doubtful | Kind::Cookie | Kind::SetCookie => looks_random(value),
        Kind::Token | Kind::Authorization => {
            value.len() > 2 && !is_message(value) && !is_location(value) && !is_error_name(value)
        }
    }
}

/// For a variable or an attr. Headers are left to their own rules, which keep the scheme and the names.
pub fn is_secret_variable(kind: Kind, value: &[u8]) -> bool {
    match kind {
        // No variable holds a message, so a sentence is a passphrase.
        Kind::Password if value.contains(&b' ') => !is_placeholder(value),
        Kind::Password | Kind::Token | Kind::Doubtful => is_secret(kind, value),
        Kind::Authorization | Kind::Cookie | Kind::SetCookie => false,
    }
}
