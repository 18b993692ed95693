//! Tells a secret from what else follows a secret's name: a message, code, or a sign that it is missing.

use super::MARK_START;
use super::names::{self, Kind};
use super::spelling::*;
use super::syntax::{Words, is_among, is_name, is_word, skip_one_of};
use memchr::memmem;

const MAX_PLACEHOLDER: usize = 256;
const ABSENT: Words =
    Words::new("null undefined none nil <nil> nan true false empty unset (null) (none) redacted filtered");

/// Words of messages about a secret, and of declarations of one.
const MESSAGE_WORDS: Words = Words::new(
    "required missing invalid expired incorrect wrong must should cannot can't not is are was \
    too blank mismatch match matches failed failure fail error errors ok yes no unknown denied rejected revoked \
    malformed unauthorized forbidden valid present absent provided needed needs weak short least please enter passed \
    skipped timeout eof changed updated success accepted set enabled disabled optional option flag argument \
    string str bool boolean number int bytes any object text await new include omit same-origin \
    nonetype secretstr secretbytes secretstring securestring charfield integer varchar",
);

const ERROR_WORDS: Words = Words::new(
    "invalid expired missing required not too error err denied revoked mismatch malformed unauthorized failed weak \
     incorrect unknown unavailable",
);
const STAND_IN_WORDS: Words = Words::new(
    "your here changeme change replace todo xxx xxxx example sample placeholder dummy fake mock stub test testing",
);

/// A base64 key may start with a slash too, but hardly with one of these between two.
const ROOT_DIRECTORIES: Words =
    Words::new("home users root tmp var private volumes mnt opt srv usr etc run app work workspace workspaces builds");

/// Whether the value stands for a secret that is missing, hidden already or yet to be filled in.
pub fn is_placeholder(value: &[u8]) -> bool {
    if value.len() > MAX_PLACEHOLDER {
        return false;
    }
    let wrapped = matches!(value, [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%']);
    let is_variable = |name: &[u8]| name.iter().all(|&b| b.is_ascii_uppercase() || b == b'_');
    wrapped
        || value.starts_with(MARK_START.as_bytes())
        || matches!(value, [b'$' | b'#', b'{', ..] | [b'$', b'(', ..] | [b'{', b'{', ..] | [b'%', b's'] | [b'$', _])
        || value.strip_prefix(b"$").is_some_and(is_variable)
        || value.starts_with(b"[object")
        || value.starts_with(b"***")
        || value.iter().all(|&b| matches!(b, b'*' | b'.' | b'-' | b'?' | b' '))
        || value.starts_with("•".as_bytes())
        || ABSENT.has(value.strip_prefix(b"[").unwrap_or(value).split(|&b| b == b']').next().unwrap_or(value))
}

/// Whether it reads like `required` or `must be at least 8 characters`.
pub fn is_message(value: &[u8]) -> bool {
    let is_sentence = value.contains(&b' ');
    value.split(|&b| b == b' ').any(|word| {
        let word = word.strip_suffix(b".").unwrap_or(word);
        MESSAGE_WORDS.has(word) || (is_sentence && is_among(word, "password token"))
    })
}

/// Whether it looks made by a machine.
pub fn looks_random(value: &[u8]) -> bool {
    if value.len() < 16 {
        return false;
    }
    let count = |wanted: fn(&u8) -> bool| value.iter().filter(|b| wanted(b)).count();
    let (digits, upper, lower) =
        (count(u8::is_ascii_digit), count(u8::is_ascii_uppercase), count(u8::is_ascii_lowercase));
    let mixed_case = upper * 4 >= value.len() && lower * 4 >= value.len();
    !value.contains(&b' ') && !is_location(value) && (mixed_case || (digits > 0 && upper + lower > 0))
}

/// Whether it could be nothing much but a password or a key: `Plum42kettle`, and not `us-east-1` or `3600s`.
pub fn looks_secret(value: &[u8]) -> bool {
    value.len() >= 8
        && !value.contains(&b' ')
        && value.iter().any(u8::is_ascii_alphabetic)
        && !(is_slug(value) || is_quantity(value) || is_email_address(value) || is_location(value))
        && !(is_placeholder(value) || is_expression(value) || is_error_name(value))
        && memmem::find(value, b"://").is_none()
}

/// Whether it is what examples and tests put in place of a secret: `your-api-key-here`, `fake_token`.
pub fn is_stand_in(value: &[u8]) -> bool {
    is_words(value) && words_backwards(value).any(|word| STAND_IN_WORDS.has(word))
}

/// Whether it reads like what a lexer gives: `IDENT`, `LeftParen`, `while`, `>>=`, `42`.
fn is_lexeme(value: &[u8]) -> bool {
    if value.len() <= 4 || !value.iter().any(u8::is_ascii_alphanumeric) {
        return true;
    }
    let stem = &value[..value.len() - value.iter().rev().take(2).take_while(|b| b.is_ascii_digit()).count()];
    let is_wrapped = matches!(value, [b'"', .., b'"'] | [b'[', .., b']'] | [.., b')']);
    if is_wrapped || (value.len() <= 8 && value.iter().all(u8::is_ascii_uppercase)) {
        return !is_wrapped || value.split(|byte| !byte.is_ascii_alphanumeric()).all(is_slug);
    } else if value.iter().any(u8::is_ascii_uppercase) {
        return value.len() <= 40 && is_words(if is_upper_snake(value) { stem } else { value });
    }
    let is_named_secret = || ["token", "secret", "pass"].iter().any(|w| memmem::find(value, w.as_bytes()).is_some());
    let is_number =
        value.iter().all(|&b| b.is_ascii_digit() || b == b'.') && (value.len() < 6 || value.contains(&b'.'));
    is_number
        // No lexer's name has a hyphen, and many a made-up token does.
        || is_words(value)
            && !value.contains(&b'-')
            && words_backwards(value).enumerate().all(|(count, word)| count < 2 && word.len() <= 13)
            && !is_named_secret()
}

/// Whether it is a URL or a file's path: where a secret is, and not the secret.
pub fn is_location(value: &[u8]) -> bool {
    let is_path = [&b"/"[..], b"./", b"../", b"~/"].iter().any(|start| value.starts_with(start))
        && value.iter().all(|&b| is_name(b) || matches!(b, b'/' | b'~' | b':'))
        && value.iter().filter(|b| b.is_ascii_uppercase()).count() * 4 < value.len();
    let mut parts = value.splitn(3, |&b| b == b'/');
    let has_root = matches!((parts.next(), parts.next(), parts.next()), (Some(b""), Some(root), Some(_)) if ROOT_DIRECTORIES.has(root));
    is_path || has_root || value.starts_with(b"http://") || value.starts_with(b"https://")
}

/// Whether it reads like an expression: `getToken()`, `req.body.password`, `args[0]`.
pub fn is_expression(value: &[u8]) -> bool {
    let is_path = |b: &u8| is_word(*b) || matches!(b, b'.' | b'$' | b'?' | b':');
    let (path, after) = value.split_at(value.iter().take_while(|b| is_path(b)).count());
    let has_digits = path.iter().any(u8::is_ascii_digit);
    match after.first() {
        _ if after.windows(2).any(|pair| b")]}".contains(&pair[0]) && pair[1].is_ascii_alphanumeric()) => false,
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
    let is_numbered = ["E", "ERR", "ERR_", "ERR-", "ORA-", "AADSTS", "IDX", "AUTH_", "AUTH-"].iter().any(|start| {
        let number = value.strip_prefix(start.as_bytes()).unwrap_or_default();
        (3..=7).contains(&number.len()) && number.iter().all(u8::is_ascii_digit)
    });
    let is_phrase = || {
        is_words(value)
            && ((is_upper_snake(value) && value.contains(&b'_'))
                || words_backwards(value).any(|word| ERROR_WORDS.has(word)))
    };
    // `HTTP_403`
    let has_status = matches!(value, [name @ .., b'_' | b'-', b'4' | b'5', b'0'..=b'2', b'0'..=b'9']
        if !name.is_empty() && name.iter().all(|&b| b.is_ascii_uppercase() || b == b'_'));
    // PostgreSQL's `28P01`
    let is_sql_state = matches!(value, [b'0'..=b'5', b'0'..=b'9', b'P', b'0', b'0'..=b'9']) || value == b"28000";
    is_constant || is_numbered || has_status || is_sql_state || is_phrase() || is_error_code(value)
}

/// The names of errors that nobody would choose as a password.
fn is_error_code(value: &[u8]) -> bool {
    let is_joined =
        || value.iter().all(|&b| b.is_ascii_alphabetic() || b"_./".contains(&b)) || value.starts_with(b"auth/");
    let is_code = is_joined() && is_words(value) && words_backwards(value).any(|word| ERROR_WORDS.has(word));
    // A validator's `min_length`
    let is_rule = || {
        skip_one_of(value, 0, &["min", "max"])
            .is_some_and(|at| is_among(value[at..].strip_prefix(b"_").unwrap_or(&value[at..]), "length len size"))
    };
    is_code || is_rule() || value.ends_with(b"Error") || value.ends_with(b"Exception")
}

/// Whether it is the name of a variable that holds a secret, as in `missing api_key: "STRIPE_API_KEY"`.
fn is_variable_name(value: &[u8]) -> bool {
    is_upper_snake(value) && value.contains(&b'_') && is_slug(value) && names::classify(value).is_some()
}

/// A value without quotes ends at a backslash, so of a path on Windows it may be only the drive.
fn starts_like_folder(value: &[u8]) -> bool {
    matches!(value, [b'/' | b'\\', ..] | [b'~' | b'.', b'/', ..] | [_, b':'] | [_, b':', b'\\' | b'/', ..])
}

/// For a value whose extent is certain, as inside quotes.
pub fn is_secret(kind: Kind, value: &[u8]) -> bool {
    let is_opaque = || !is_message(value) && !is_location(value) && !is_variable_name(value);
    let is_random = || looks_random(value) && !is_slug(value);
    match kind {
        _ if is_placeholder(value) => false,
        Kind::Pwd if starts_like_folder(value) => is_random(),
        Kind::Password | Kind::Secret | Kind::Pwd => is_opaque() && !is_error_code(value),
        Kind::Doubtful | Kind::Cookie | Kind::SetCookie => is_random(),
        // `user:password`
        Kind::Credentials => is_random() || value.splitn(2, |&b| b == b':').nth(1).is_some_and(looks_secret),
        Kind::Likely | Kind::Several => looks_secret(value),
        Kind::Suffixed => {
            let is_word = value.len() >= 8 && !value.contains(&b' ') && !is_quantity(value) && !is_email_address(value);
            looks_secret(value) || (is_word && is_opaque() && !is_error_name(value))
        }
        Kind::Lexeme if is_lexeme(value) => false,
        Kind::Token | Kind::Lexeme | Kind::Authorization => value.len() > 2 && is_opaque() && !is_error_name(value),
    }
}

/// For a variable or an attr. Headers are left to their own rules, which keep the scheme and the names.
pub fn is_secret_variable(kind: Kind, value: &[u8]) -> bool {
    match kind {
        // No variable holds a message, so a sentence is a passphrase.
        Kind::Password | Kind::Secret if value.contains(&b' ') => !is_placeholder(value),
        Kind::Authorization | Kind::Cookie | Kind::SetCookie => false,
        _ => is_secret(kind, value),
    }
}
