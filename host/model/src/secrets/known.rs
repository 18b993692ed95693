//! Finds known values, in the encodings in which they travel.
//!
//! The more a value looks like ordinary text, the more its surroundings must say that it is the secret.

use super::scan::{Origin, Scan};
use super::syntax::{byte, byte_before, is_among, is_name, skip_back};
use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use std::collections::BTreeSet;
use std::fmt::Write;

/// Longer values are keys and tokens, which travel as they are.
const MAX_ENCODED_LENGTH: usize = 256;
/// Default passwords that also name things.
const COMMON: &str = "password passwords postgres postgresql rabbitmq keycloak minioadmin localhost database \
    development production username administrator anonymous changeme placeholder redacted elasticsearch wordpress \
    clickhouse cassandra influxdb testuser testing integration default example 12345678 123456789 1234567890 00000000";

#[derive(Default)]
pub struct Known {
    values: BTreeSet<Vec<u8>>,
    /// With, for each pattern, whether it counts only as a whole word.
    searcher: Option<(AhoCorasick, Vec<bool>)>,
}

impl Known {
    pub fn new(values: &BTreeSet<String>) -> Known {
        let mut patterns = BTreeSet::new();
        for value in values.iter().filter(|value| !is_among(value.as_bytes(), COMMON)) {
            let has_letters = value.contains(char::is_alphabetic);
            let is_wordlike = !has_letters || value.chars().all(|c| c.is_alphabetic() || "-_.".contains(c));
            if value.len() >= if is_wordlike { 8 } else { 6 } {
                let whole_word = !has_letters || value.len() < if is_wordlike { 16 } else { 8 };
                patterns.extend(encodings(value).into_iter().map(|encoded| (encoded, whole_word)));
                patterns.extend(base64_cores(value).map(|core| (core, false)));
            }
        }
        let (patterns, whole_words): (Vec<String>, Vec<bool>) = patterns.into_iter().unzip();
        let searcher = (!patterns.is_empty()).then(|| {
            let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(patterns);
            (searcher.expect("the patterns are far smaller than the 2 GiB that it takes"), whole_words)
        });
        Known { values: values.iter().map(|value| value.clone().into_bytes()).collect(), searcher }
    }

    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    pub fn contains(&self, value: &[u8]) -> bool {
        self.values.contains(value)
    }

    pub fn find_in(&self, scan: &mut Scan) {
        let Some((searcher, whole_words)) = &self.searcher else { return };
        let text = scan.text;
        for found in searcher.find_iter(text) {
            let (start, end) = (found.start(), found.end());
            if !whole_words[found.pattern()] || stands_alone(text, start, end) {
                // Half an escape must not be left behind.
                let escaped = (start - skip_back(text, start, start, |byte| byte == b'\\')) % 2;
                scan.found(start - escaped..end, Origin::Incidental);
            }
        }
    }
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
    if value.len() > MAX_ENCODED_LENGTH && value.bytes().all(is_name) {
        return vec![value.to_owned()];
    }
    let json = json_escaped(value);
    let ascii_json = escaped(&json, |c| !c.is_ascii(), unicode_escape);
    let go_json = escaped(&json, |c| "<>&".contains(c), unicode_escape);
    let html = value.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let mut forms =
        vec![value.to_owned(), json_escaped(&json), json.replace('/', "\\/"), ascii_json, go_json, json, html];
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
    let from_url = |value: &str| Some(percent_encoding::percent_decode_str(value).decode_utf8().ok()?.into_owned());
    [from_json, from_url(value), from_url(&value.replace('+', " "))].into_iter().flatten()
}
