//! Finds known values, in the encodings in which they travel.
//!
//! The more a value looks like ordinary text, the more its surroundings must say that it is the secret.

use super::index::Index;
use super::scan::{Origin, Scan};
use super::spelling::{is_id, is_quantity, is_slug, is_words};
use super::syntax::{Words, byte, byte_before, is_base64, is_name, rest, skip, skip_back, window};
use super::test_names::TestNames;
use super::{names, values, words};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::fmt::Write;
use std::ops::Range;

/// Of the passwords that lines name, and again of the tokens, the first so many are kept, with their encodings.
const FIRST_OVERHEARD: usize = 1_000;
/// Of the later ones, the latest so many are kept.
const LATEST_OVERHEARD: usize = 10_000;
const MAX_OVERHEARD_LENGTH: usize = 4_096;
/// So much of a value's start or end tells it where a runner has cut out its middle.
const FRAGMENT: usize = 10;
/// Longer values are keys and tokens, which travel as they are.
const MAX_ENCODED_LENGTH: usize = 256;
/// Default passwords that also name things.
const COMMON: Words = Words::new(
    "password passwords postgres postgresql rabbitmq keycloak minioadmin localhost database \
    development production username administrator anonymous changeme placeholder redacted elasticsearch wordpress \
    clickhouse cassandra influxdb testuser testing integration default example 12345678 123456789 1234567890 00000000 password1 password2",
);

#[derive(Default)]
pub struct Known {
    /// Those that variables, password fields and requests hold.
    certain: FxHashSet<Box<[u8]>>,
    passwords: Learned,
    tokens: Learned,
    patterns: Index<Place>,
    pub test_names: TestNames,
}

#[derive(Default)]
struct Learned {
    count: usize,
    latest: VecDeque<Box<[u8]>>,
}

/// Where a pattern counts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Anywhere,
    Alone,
    BeforeEllipsis,
    AfterEllipsis,
}

impl Known {
    /// How many values are certain.
    pub fn count(&self) -> usize {
        self.certain.len()
    }

    /// Whether the value is certain, however common a word it is.
    pub fn contains(&self, value: &[u8]) -> bool {
        self.certain.contains(value)
    }

    pub fn add(&mut self, value: &str) {
        if self.certain.insert(value.as_bytes().into())
            && let Some(place) = place_of(value)
        {
            self.add_forms(value, place);
        }
    }

    /// For a value that a line names. Rules can be wrong, so it counts only if it would not hide ordinary text.
    pub fn learn_candidate(&mut self, value: &str, origin: Origin) {
        let bytes = value.as_bytes();
        if !is_distinctive(bytes, origin) || self.patterns.get(bytes).is_some() {
            return;
        }
        let Some(place) = place_of(value) else { return };
        let place = if is_slug(bytes) { Place::Alone } else { place };
        let overheard =
            if matches!(origin, Origin::Password | Origin::Secret) { &mut self.passwords } else { &mut self.tokens };
        overheard.count += 1;
        if overheard.count <= FIRST_OVERHEARD {
            return self.add_forms(value, place);
        }
        self.patterns.insert(bytes, place);
        overheard.latest.push_back(bytes.into());
        if overheard.latest.len() > LATEST_OVERHEARD
            && let Some(oldest) = overheard.latest.pop_front().filter(|oldest| !self.certain.contains(oldest))
        {
            self.patterns.remove(&oldest);
        }
    }

    fn add_forms(&mut self, value: &str, place: Place) {
        encodings(value).iter().for_each(|form| self.patterns.insert(form.as_bytes(), place));
        base64_cores(value).for_each(|core| self.patterns.insert(core.as_bytes(), Place::Anywhere));
        let bytes = value.as_bytes();
        if bytes.len() >= 2 * FRAGMENT && bytes.iter().all(|&byte| is_key_byte(byte)) && !is_slug(bytes) {
            let (start, end) = (&bytes[..FRAGMENT], &bytes[bytes.len() - FRAGMENT..]);
            for (fragment, place) in [(start, Place::BeforeEllipsis), (end, Place::AfterEllipsis)] {
                if self.patterns.get(fragment).is_none() {
                    self.patterns.insert(fragment, place);
                }
            }
        }
    }

    pub fn find_in(&self, scan: &mut Scan) {
        let text = scan.text;
        self.patterns.find_in(text, |range, place| {
            let range = match place {
                Place::Anywhere => Some(range),
                Place::Alone => stands_alone(text, range.start, range.end).then_some(range),
                Place::BeforeEllipsis | Place::AfterEllipsis => fragment(text, range, *place),
            };
            if let Some(Range { start, end }) = range {
                // Half an escape must not be left behind.
                let escaped = (start - skip_back(text, start, start, |byte| byte == b'\\')) % 2;
                scan.found(start - escaped..end, Origin::Incidental);
            }
        });
    }
}

/// None for a value that is too short or too common to search for.
fn place_of(value: &str) -> Option<Place> {
    let has_letters = value.contains(char::is_alphabetic);
    let is_wordlike = !has_letters || value.chars().all(|c| c.is_alphabetic() || "-_.".contains(c));
    let is_whole_word = !has_letters || value.len() < if is_wordlike { 16 } else { 8 };
    let is_searched = value.len() >= if is_wordlike { 8 } else { 6 } && !COMMON.has(value.as_bytes());
    is_searched.then_some(if is_whole_word { Place::Alone } else { Place::Anywhere })
}

/// Whether it is unlikely to be a word, an id or a test's name elsewhere.
fn is_distinctive(value: &[u8], origin: Origin) -> bool {
    let is_test = || value.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"test_"));
    match origin {
        _ if value.len() > MAX_OVERHEARD_LENGTH => false,
        Origin::Incidental => false,
        _ if is_code(value) => false,
        Origin::Shape | Origin::Basic => !is_words(value),
        Origin::Doubtful => values::looks_secret(value) && !is_id(value),
        Origin::Password | Origin::Token if words::is_short(value) => words::is_unusual(value),
        // A passphrase.
        _ if is_words(value) => value.len() >= 16 && !values::is_stand_in(value) && names::classify(value).is_none(),
        _ if is_slug(value) && is_test() => false,
        Origin::Password | Origin::Secret => {
            !is_quantity(value)
                || value.iter().filter(|byte| byte.is_ascii_digit()).count() == value.len()
                || value.last().is_some_and(u8::is_ascii_alphabetic)
        }
        Origin::Token if is_slug(value) => value.len() >= 14,
        Origin::Token => value.len() >= 8 && (value.len() >= 16 || !is_quantity(value)),
    }
}

/// `saved_hooks`, `hashedValue` or `**kwargs`, which a line of source code may assign to a secret name.
fn is_code(value: &[u8]) -> bool {
    let is_sign = |byte: &u8| b"_.*&()[]{}".contains(byte);
    let is_camel_case =
        || value.first().is_some_and(u8::is_ascii_lowercase) && value.iter().any(u8::is_ascii_uppercase);
    value.split(is_sign).all(is_words) && (value.iter().any(is_sign) || is_camel_case())
}

fn is_key_byte(byte: u8) -> bool {
    is_name(byte) || is_base64(byte)
}

/// What is left of a value on one side of the `...` in `assert 'm3Vd8Rk2wPx7...Lq9Bt4Yc6Hs1z' == …`.
fn fragment(text: &[u8], found: Range<usize>, place: Place) -> Option<Range<usize>> {
    let is_ellipsis = |bytes: &[u8]| bytes == b"..." || bytes == "…".as_bytes();
    if place == Place::BeforeEllipsis {
        let end = skip(window(text, found.end, MAX_ENCODED_LENGTH), found.end, is_key_byte);
        let cut = (found.end..=end).find(|&at| rest(text, at).get(..3).is_some_and(is_ellipsis))?;
        return Some(found.start..cut);
    }
    let start = skip_back(text, found.start, MAX_ENCODED_LENGTH, is_key_byte);
    let cut = (start.max(3)..=found.start).rfind(|&at| is_ellipsis(&text[at - 3..at]))?;
    Some(cut..found.end)
}

/// Whether it is neither part of a longer name or a path, nor a number in JSON.
fn stands_alone(text: &[u8], start: usize, end: usize) -> bool {
    let (before, after) = (byte_before(text, start), byte(text, end));
    if !text[start..end].iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii()) {
        return matches!(before, b'"' | b'\'' | b'=') && !is_name(after);
    }
    let follows_escape = matches!(text[..start], [.., b'\\', _] | [.., b'%', _, _] | [.., b'0'..=b'9', b'm']);
    let ends_sentence = after == b'.' && !is_name(byte(text, end + 1));
    (follows_escape || !(is_name(before) || before == b'/')) && (ends_sentence || !(is_name(after) || after == b'/'))
}

fn encodings(value: &str) -> Vec<String> {
    if value.bytes().all(is_name) {
        return vec![value.to_owned()];
    }
    let json = json_escaped(value);
    let ascii_json = escaped(&json, |c| !c.is_ascii(), unicode_escape);
    let go_json = escaped(&json, |c| "<>&".contains(c), unicode_escape);
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let mut forms =
        vec![value.to_owned(), json_escaped(&json), json.replace('/', "\\/"), ascii_json, go_json, json, html];
    // As it reads when Latin-1 is taken for UTF-8, and the reverse.
    let replaced = escaped(value, |c| !c.is_ascii(), |_, into| into.push(char::REPLACEMENT_CHARACTER));
    forms.extend(value.contains(|c: char| c.is_ascii_alphanumeric()).then_some(replaced));
    forms.push(encoding_rs::WINDOWS_1252.decode_without_bom_handling(value.as_bytes()).0.into_owned());
    // What encoders leave alone differs: RFC 3986, encodeURIComponent, forms, Python's quote, encodeURI.
    for kept in ["-_.~", "-_.~!*'()", "-_.*", "-_.~/", "-_.~!*'();/?:@&=+$,#"] {
        let encoded = escaped(value, |c| !c.is_ascii_alphanumeric() && !kept.contains(c), percent_escape);
        forms.extend([encoded.replace("%20", "+"), encoded]);
    }
    forms
}

/// The part of any Base64 text that depends on `value` alone, for each of its three alignments.
fn base64_cores(value: &str) -> impl Iterator<Item = String> {
    let alignments = if (8..=MAX_ENCODED_LENGTH).contains(&value.len()) { 0..3 } else { 0..0 };
    alignments.map(move |shift: usize| {
        let encoded = STANDARD_NO_PAD.encode([&[0; 2][..shift], value.as_bytes()].concat());
        encoded[(shift * 4).div_ceil(3)..(shift + value.len()) * 4 / 3].to_owned()
    })
}

fn json_escaped(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn escaped(value: &str, needs_escape: impl Fn(char) -> bool, escape: fn(char, &mut String)) -> String {
    let mut result = String::new();
    value.chars().for_each(|c| if needs_escape(c) { escape(c, &mut result) } else { result.push(c) });
    result
}

fn unicode_escape(c: char, into: &mut String) {
    c.encode_utf16(&mut [0; 2]).iter().for_each(|unit| _ = write!(into, "\\u{unit:04x}"));
}

fn percent_escape(c: char, into: &mut String) {
    c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(into, "%{byte:02X}"));
}

/// What a value that was found in JSON, a URL or a form may have been before it was encoded.
pub fn decodings(value: &str) -> impl Iterator<Item = String> {
    let from_json = value.contains('\\').then(|| serde_json::from_str(&format!("\"{value}\"")).ok()).flatten();
    let decode = |value: &str| Some(percent_encoding::percent_decode_str(value).decode_utf8().ok()?.into_owned());
    let from_url = value.contains('%').then(|| decode(value)).flatten();
    let from_form = value.contains('+').then(|| decode(&value.replace('+', " "))).flatten();
    [from_json, from_url, from_form].into_iter().flatten()
}
