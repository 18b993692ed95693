//! Secrets that their own shape gives away: providers' keys, private keys and passwords in URLs.

use super::scan::{Origin, Scan};
use super::syntax::*;
use super::values;
use memchr::memmem;
use std::ops::Range;

const MAX_USER_INFO: usize = 512;
/// Looking for a key at each prefix inside a longer run would take quadratic time.
const MAX_SEARCHED_AGAIN: usize = 256;
/// Room for an 8192-bit key with a log's prefix on each line.
const MAX_PRIVATE_KEY: usize = 32 * 1024;

/// What the search looks for; each prefix in `KEYS` starts with one of these.
pub const KEY_STARTS: &[&str] = &[
    "AKIA",
    "ASIA",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "glrt-",
    "gldt-",
    "xox",
    "xapp-",
    "sk_",
    "rk_",
    "whsec_",
    "sk-",
    "AIza",
    "ya29.",
    "GOCSPX-",
    "npm_",
    "pypi-",
    "eyJ",
    "hooks.slack",
];

/// Prefixes, the least length of what follows, and the signs that it holds besides letters and digits.
const KEYS: &[(&[&str], usize, &str)] = &[
    (&["AKIA", "ASIA"], 16, ""),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20, "_"),
    (&["glpat-", "glrt-", "gldt-"], 20, "_-."),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], 10, "-"),
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], 10, ""),
    (&["sk-"], 20, "_-"),
    (&["AIza", "GOCSPX-"], 24, "_-"),
    (&["ya29."], 20, "_-."),
    (&["npm_"], 30, ""),
    (&["pypi-AgE"], 30, "_-"),
    (&["eyJ"], 16, "_-."),
    (&["hooks.slack.com/services/"], 20, "/"),
];

pub fn well_known_key(scan: &mut Scan, trigger: Range<usize>) {
    let (text, start) = (scan.text, trigger.start);
    if start < scan.keyless_until || !starts_word(text, start) {
        return;
    }
    for (prefixes, least, signs) in KEYS {
        let Some(body) = skip_one_of(text, start, prefixes) else { continue };
        let end = skip(text, body, |byte| byte.is_ascii_alphanumeric() || signs.as_bytes().contains(&byte));
        let end = skip_back(text, end, end - body, |byte| byte == b'.');
        let key = &text[start..end];
        let is_key = match prefixes[0] {
            // Without a dot it is any JSON in Base64, such as a source map.
            "eyJ" => key.split(|&byte| byte == b'.').nth(1).is_some_and(|part| part.is_empty() || part.len() >= 3),
            "AKIA" => !key.iter().any(u8::is_ascii_lowercase),
            // Not `sk-loading-spinner-circle-2`.
            "sk-" => {
                key.split(|&byte| byte == b'-').any(|part| part.len() >= 16)
                    || key.starts_with(b"sk-ant-")
                    || key.starts_with(b"sk-proj-")
            }
            _ => true,
        };
        if is_key && end - body >= *least {
            scan.found(if key.starts_with(b"hooks") { body } else { start }..end, Origin::Named);
        } else if key.len() > MAX_SEARCHED_AGAIN {
            scan.keyless_until = end;
        }
        return;
    }
}

/// `scheme://user:password@host`, or a token in place of both.
pub fn url_password(scan: &mut Scan, trigger: Range<usize>) {
    let (text, start) = (window(scan.text, trigger.end, MAX_USER_INFO), trigger.end);
    let user_end = skip(text, start, |byte| is_bare(byte) && !b":/?#,[".contains(&byte));
    if byte(text, user_end) != b':' {
        let user = start..skip(&text[..user_end], start, |byte| byte != b'@');
        if user.end < user_end && values::looks_random(&text[user.clone()]) {
            scan.found(user, Origin::Named);
        }
        return;
    }
    let password = user_end + 1;
    let digits = skip(text, password, |byte| byte.is_ascii_digit());
    if b"/?,".contains(&byte(text, digits))
        || matches!(byte(text, password), b'$' | b'{')
            && skip(text, password, |b| b != b'/') < skip(text, password, |b| b != b'@')
    {
        return;
    }
    // People leave `/` and `@` unescaped in passwords: the host follows the last `@`, but a web path may hold one too.
    let first_sign = skip(text, password, |byte| is_bare(byte) && byte != b'@');
    let is_web = matches!(text[..trigger.start], [.., b't', b'p'] | [.., b't', b'p', b's']);
    let host_end = skip(text, first_sign, |byte| is_bare(byte) && !b"?,".contains(&byte) && !(is_web && byte == b'/'));
    if let Some(sign) = memchr::memrchr(b'@', &text[first_sign..host_end]) {
        password_at(scan, password..first_sign + sign);
    }
}

/// Go's `user:password@tcp(host)/db`.
pub fn dsn_password(scan: &mut Scan, trigger: Range<usize>) {
    let start = skip_back(scan.text, trigger.start, MAX_USER_INFO, is_bare);
    let user_info = &scan.text[start..trigger.start];
    let user = memmem::find(user_info, b"://").map_or(0, |scheme| scheme + 3);
    if let Some(colon) = memchr::memchr(b':', &user_info[user..]) {
        password_at(scan, start + user + colon + 1..trigger.start);
    }
}

/// curl's `-u user:password`.
pub fn user_flag(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let user = trigger.end + Quote::at(text, trigger.end).map_or(0, Quote::width);
    let colon = skip(text, user, |byte| is_name(byte) || byte == b'@');
    let command = &text[skip_back(text, trigger.start, MAX_USER_INFO, |byte| byte != b'\n')..trigger.start];
    if colon > user && byte(text, colon) == b':' && memmem::find(command, b"curl").is_some() {
        password_at(scan, colon + 1..skip(text, colon + 1, is_bare));
    }
}

fn password_at(scan: &mut Scan, range: Range<usize>) {
    if !values::is_placeholder(&scan.text[range.clone()]) {
        scan.found(range, Origin::Named);
    }
}

/// Masks the lines of a PEM or PGP private key, which may be escaped in JSON, or each have a log's prefix.
pub fn private_key(scan: &mut Scan, trigger: Range<usize>) {
    let label = skip_back(scan.text, trigger.start, 24, |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let Some(start) = skip_one_of(scan.text, trigger.end, &["-----", " BLOCK-----"]) else { return };
    if !rest(scan.text, label).starts_with(b"BEGIN ") {
        return;
    }
    let text = window(scan.text, start, MAX_PRIVATE_KEY);
    let end = memmem::find(&text[start..], b"-----").map(|found| start + found);
    let end = end.filter(|&end| rest(text, end).starts_with(b"-----END"));
    let text = &text[..end.unwrap_or(text.len())];
    let (mut at, mut last_part) = (start, start);
    // A key that was cut off ends where its lines do.
    while at < text.len() && (end.is_some() || at - last_part < 200) {
        if text[at] == b'\\' {
            at += if byte(text, at + 1) == b'u' { 6 } else { 2 };
            continue;
        }
        let run = at..skip(text, at, is_base64);
        let starts_line = matches!(text[..at], [.., b'\n'] | [.., b'\\', b'n']);
        let ends_line = matches!(byte(text, run.end), b'\n' | b'\r' | b'\\');
        let is_last_line = end.is_some() && ends_line && (starts_line || byte_before(text, run.end) == b'=');
        at = run.end.max(at + 1);
        if run.len() >= 40 || (end.is_some() && values::looks_random(&text[run.clone()])) || is_last_line {
            last_part = run.end;
            scan.found(run, Origin::Named);
        }
    }
}

/// Where a private key begins that has not ended yet.
pub fn open_private_key(text: &[u8]) -> Option<usize> {
    let tail = text.len().saturating_sub(MAX_PRIVATE_KEY);
    let marker = tail + memmem::rfind(&text[tail..], b"-----BEGIN ")?;
    memmem::find(&text[marker..], b"-----END").is_none().then_some(marker)
}
