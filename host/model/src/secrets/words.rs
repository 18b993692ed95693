//! Decides whether a password such as `sunflower`, which a line names, is learned. Masking a word everywhere would
//! erase evidence if it is also part of a message, of code, or the name of a user.

use super::spelling::{is_words, words_backwards};
use super::syntax::*;
use super::{names, values};
use memchr::memmem;
use std::ops::Range;

/// How far from a password the name of its user or its database may stand.
const REACH: usize = 200;
/// Words that logs are full of.
const USUAL: Words = Words::new(
    "checkout customer customers accounts products payments invoices register dashboard frontend backend services \
    internal external security response requests resource resources callback download complete continue previous \
    original standard provider endpoint pipeline workflow template property contents instance metadata settings \
    credential credentials plaintext cleartext passphrase passwort parameter candidate operator manager container \
    kubernetes playwright selenium chromium hostname location duplicate conflict critical application connection \
    encrypted generated",
);

/// Whether it is made of words, and too short for a passphrase.
pub fn is_short(value: &[u8]) -> bool {
    value.len() < 16 && is_words(value)
}

pub fn is_unusual(value: &[u8]) -> bool {
    let is_about_secrets = || value.contains(&b'-') && names::classify(value).is_some();
    value.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b'-')
        && !value.split(|&byte| byte == b'-').any(|word| USUAL.has(word) || values::is_message(word))
        && !(values::is_stand_in(value) || values::is_error_name(value) || is_about_secrets())
}

/// Whether the text around a word shows it to be a password and nothing else.
pub fn is_only_secret(text: &[u8], range: &Range<usize>) -> bool {
    let word = &text[range.clone()];
    // After `password: ` it may be a type or a message.
    let is_loose = matches!(byte_before(text, range.start), b' ' | b'[');
    let is_inflected = || ["ing", "ed", "ion", "able", "ment", "ly"].iter().any(|end| word.ends_with(end.as_bytes()));
    let goes_on = byte_before(text, range.start - usize::from(is_loose)) == b':'
        && byte(text, range.end) == b' '
        && !b"#\r\n".contains(&byte(text, skip_blanks(text, range.end)));
    let is_prose = is_loose && (goes_on || word.iter().any(u8::is_ascii_uppercase) || is_inflected());
    let bracket = || skip_back(text, range.start, REACH, |byte| byte != b'(');
    let is_argument = byte(text, range.end) == b')' && byte_before(text, bracket().saturating_sub(1)) != b' ';
    !(is_prose || is_argument || names_something(text, range))
}

/// Test set-ups use one word for the user, the database and the password.
fn names_something(text: &[u8], range: &Range<usize>) -> bool {
    let (earliest, is_in_url) = (range.start.saturating_sub(REACH), byte(text, range.end) == b'@');
    let others = memmem::find_iter(&window(text, range.end, REACH)[earliest..], &text[range.clone()]);
    others.map(|found| earliest + found).filter(|&at| at != range.start).any(|at| {
        let label_end = skip_back(text, at, 4, |byte| b" :=\"'".contains(&byte));
        let label = words_backwards(&text[skip_back(text, label_end, 16, is_word)..label_end]).next();
        (is_in_url && matches!(byte_before(text, at), b'/' | b'@'))
            || label.is_some_and(|label| is_among(label, "u user username db dbname database name host"))
    })
}
