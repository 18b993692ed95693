//! Masks credentials and cookies, and keeps what explains a failure: schemes, names and attributes.

use super::names::{self, Kind};
use super::scan::{Origin, Scan};
use super::syntax::*;
use super::values;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use std::ops::Range;

const SCHEMES: Words = Words::new("bearer basic token apikey api-key key jwt negotiate ntlm dpop bot ssws splunk");
/// Their credentials are a list of parameters.
const LIST_SCHEMES: Words = Words::new("digest oauth hawk signature aws4-hmac-sha256");
const PUBLIC_PARAMETERS: &str = "username realm uri algorithm qop nc signedheaders headers oauth_version";
const COOKIE_ATTRIBUTES: &str = "path domain expires max-age samesite priority";

/// Masks the value that starts `range`, and returns whether it had the form of such a header.
pub fn header_value(scan: &mut Scan, kind: Kind, range: Range<usize>) -> bool {
    let text = &scan.text[..range.end];
    match kind {
        Kind::Authorization | Kind::Token | Kind::Lexeme => credentials(scan, text, range.start),
        Kind::Cookie | Kind::SetCookie => cookies(scan, text, range.start, kind == Kind::SetCookie),
        _ => false,
    }
}

fn credentials(scan: &mut Scan, text: &[u8], start: usize) -> bool {
    let mut at = start;
    let mut scheme: &[u8] = &[];
    // A doubled scheme is a bug worth seeing.
    for _ in 0..2 {
        let word = &text[at..skip(window(text, at, 20), at, is_name)];
        if byte(text, at + word.len()) == b' ' && (SCHEMES.has(word) || LIST_SCHEMES.has(word)) {
            (scheme, at) = (word, skip_blanks(text, at + word.len()));
        }
    }
    if scheme.is_empty() {
        return false;
    }
    if LIST_SCHEMES.has(scheme) && parameters(scan, text, at) {
        return true;
    }
    let at = at + Quote::opening(text, at).map_or(0, Quote::width);
    let range = at..token_end(text, at);
    let token = &text[range.clone()];
    let is_prose = token.iter().all(u8::is_ascii_lowercase) && !is_among(scheme, "bearer basic");
    if !is_prose && !is_among(token, "token bearer") && values::is_secret(Kind::Token, token) {
        let is_basic = basic_password(token).is_some();
        scan.found(range, if is_basic { Origin::Basic } else { Origin::Token });
    }
    true
}

fn token_end(text: &[u8], at: usize) -> usize {
    let end = skip(text, at, |byte| is_bare(byte) && !b",;&[](){}$".contains(&byte));
    skip_back(text, end, end - at, |byte| byte == b'.')
}

/// The name and the value of the `name=value` at `at`, and where it ends.
fn assignment(text: &[u8], at: usize, ends_value: u8) -> Option<(&[u8], Range<usize>, usize)> {
    let sign = skip(window(text, at, 128), at, |byte| is_name(byte) || b"$%@".contains(&byte));
    if sign == at || byte(text, sign) != b'=' {
        return None;
    }
    let (name, start) = (&text[at..sign], sign + 1);
    if let Some(quote) = Quote::opening(text, start) {
        let content = quote.content(text, start);
        let end = text.len().min(content.end + quote.width());
        return Some((name, content, end));
    }
    let end = skip(text, start, |byte| is_bare(byte) && byte != ends_value);
    let is_bracketed = byte(text, start) == b'[';
    let trimmed = skip_back(text, end, end - start, |byte| !is_bracketed && b",)]}".contains(&byte));
    Some((name, start..trimmed, end))
}

fn parameters(scan: &mut Scan, text: &[u8], start: usize) -> bool {
    let mut at = start;
    while let Some((name, value, end)) = assignment(text, at, b',') {
        if !is_among(name, PUBLIC_PARAMETERS) && !values::is_placeholder(&text[value.clone()]) {
            scan.found(value, Origin::Incidental);
        }
        at = skip(text, end, |byte| matches!(byte, b',' | b' '));
    }
    at > start
}

fn cookies(scan: &mut Scan, text: &[u8], start: usize, only_first: bool) -> bool {
    let mut at = start;
    while let Some((name, value, end)) = assignment(text, at, b';') {
        let content = &text[value.clone()];
        let is_attribute = at > start && is_among(name, COOKIE_ATTRIBUTES);
        if !is_attribute && !values::is_placeholder(content) && content != b"deleted" {
            let otherwise = if values::looks_random(content) { Origin::Doubtful } else { Origin::Incidental };
            scan.found(value, if is_session_cookie(name) { Origin::Token } else { otherwise });
        }
        if only_first || byte(text, end) != b';' {
            return true;
        }
        at = skip_blanks(text, end + 1);
    }
    at > start
}

fn is_session_cookie(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(b"sid") || memchr::memmem::find(&name, b"sess").is_some() || names::classify(&name).is_some()
}

/// `Bearer x` outside a header.
pub fn bearer(scan: &mut Scan, trigger: Range<usize>) {
    let range = trigger.end..token_end(scan.text, trigger.end);
    let token = &scan.text[range.clone()];
    let has_digits = token.len() >= 6 && token.iter().any(u8::is_ascii_digit);
    if !has_assignment(token) && (has_digits || values::looks_random(token)) {
        scan.found(range, Origin::Token);
    }
}

/// `Basic x` outside a header.
pub fn basic(scan: &mut Scan, trigger: Range<usize>) {
    let range = trigger.end..skip(scan.text, trigger.end, is_base64);
    if basic_password(&scan.text[range.clone()]).is_some() {
        scan.found(range, Origin::Basic);
    }
}

pub fn basic_password(encoded: &[u8]) -> Option<String> {
    let unpadded = encoded.split(|&byte| byte == b'=').next()?;
    let decoded = String::from_utf8(STANDARD_NO_PAD.decode(unpadded).ok()?).ok()?;
    let (user, password) = decoded.split_once(':').filter(|_| !decoded.contains(char::is_control))?;
    // Some services take their key as the user's name.
    Some(if password.is_empty() { user } else { password }.to_owned())
}
