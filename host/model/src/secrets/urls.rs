//! Finds credentials in URLs and DSNs: before the host, and in the path.

use super::scan::{Origin, Scan};
use super::spelling::{is_id, is_slug, is_upper_snake, is_words};
use super::syntax::*;
use super::values;
use memchr::memmem;
use std::ops::Range;

const MAX_USER_INFO: usize = 512;
const MAX_SEGMENTS: usize = 8;

/// Hosts whose URLs are credentials, by their ends, and the words after which the secret part of the path starts.
const HOOK_HOSTS: &[(&str, &str)] = &[
    ("hooks.slack.com", "services workflows triggers actions commands"),
    ("hooks.slack-gov.com", "services workflows triggers"),
    ("hooks.zapier.com", "hooks catch standard"),
    ("webhook.office.com", "webhookb2"),
    ("outlook.office.com", "webhook"),
    ("api.netlify.com", "build_hooks"),
    ("api.vercel.com", "deploy"),
    ("hc-ping.com", ""),
    ("hook.eu1.make.com", ""),
    ("hook.eu2.make.com", ""),
    ("hook.us1.make.com", ""),
    ("hook.us2.make.com", ""),
];
/// The same for hosts where only a long random part of the path is the key.
const KEY_HOSTS: &[&str] = &[
    "infura.io",
    "alchemy.com",
    "alchemyapi.io",
    "quiknode.pro",
    "events.pagerduty.com",
    "open.feishu.cn",
    "open.larksuite.com",
    "cronitor.link",
    "exchangerate-api.com",
];

fn is_token(user: &[u8]) -> bool {
    user.len() >= 12 && values::looks_secret(user) && !user.contains(&b'%')
}

/// Gets the `://` or `:\/\/` of a URL.
pub fn url(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_USER_INFO);
    let start = skip_one_of(text, trigger.end, &["\\/"]).unwrap_or(trigger.end);
    let end = skip(text, start, is_name);
    if byte(text, end) != b'/' {
        user_info(scan, trigger.start..start);
    }
    let host = &text[start..end];
    // Each known host is longer than a word of memory, which is quick to compare.
    let is_under =
        |known: &str| host.last_chunk::<8>() == known.as_bytes().last_chunk() && host.ends_with(known.as_bytes());
    if let Some((_, plain)) = HOOK_HOSTS.iter().find(|(known, _)| is_under(known)) {
        let is_plain = |part: &Range<usize>| is_among(&text[part.clone()], plain);
        hook_path(
            scan,
            segments(text, end).skip_while(|part| !plain.is_empty() && !is_plain(part)).skip_while(is_plain),
        );
    } else if host == b"api.telegram.org" {
        let bot = segments(text, end).last().map_or(end, |bot| bot.end);
        if let Some(key) = skip_one_of(text, bot, &[":", "%3A"]) {
            scan.found(key..skip(text, key, |byte| is_word(byte) || byte == b'-'), Origin::Token);
        }
    } else if host == b"dl.cloudsmith.io" {
        if let Some(key) = segments(text, end).next().filter(|first| is_token(&text[first.clone()])) {
            scan.found(key, Origin::Token);
        }
    } else if KEY_HOSTS.iter().any(|known| is_under(known)) {
        for part in segments(text, end).filter(|part| is_key(&text[part.clone()])) {
            scan.found(part, Origin::Shape);
        }
    }
}

/// The parts of the path that starts at `at`. JSON may escape its slashes, and a query encode them.
fn segments(text: &[u8], mut at: usize) -> impl Iterator<Item = Range<usize>> {
    let next = move || {
        let start = skip_one_of(text, at, &["/", "\\/", "%2F"])?;
        let end = skip(text, start, |byte| is_name(byte) || byte == b'@');
        at = skip_back(text, end, end - start, |byte| byte == b'.');
        (at > start).then_some(start..at)
    };
    std::iter::from_fn(next).take(MAX_SEGMENTS)
}

fn is_key(segment: &[u8]) -> bool {
    let stem = &segment[..skip_back(segment, segment.len(), 2, |byte| byte.is_ascii_digit())];
    // `KeyManagerV2Factory`
    let is_class = || {
        let mut parts = segment.splitn(2, u8::is_ascii_digit);
        segment.iter().any(u8::is_ascii_uppercase) && parts.all(is_words)
    };
    segment.len() >= 20 && !is_class() && values::looks_random(segment) && !is_slug(stem) && !segment.contains(&b'.')
}

/// Masks the rest of a path as one. Its last part is the key, which may also turn up alone.
fn hook_path(scan: &mut Scan, mut parts: impl Iterator<Item = Range<usize>>) {
    let Some(first) = parts.next() else { return };
    let last = parts.last().unwrap_or(first.clone());
    let path = first.start..last.end;
    if scan.text[path.clone()].iter().any(u8::is_ascii_digit) || values::looks_random(&scan.text[last.clone()]) {
        scan.found(last, Origin::Token);
        scan.found(path, Origin::Shape);
    }
}

/// Slack's path without its host, as HTTP clients log it. Gets the `/services/T`.
pub fn slack_path(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_USER_INFO);
    let parts = || segments(text, trigger.start).skip(1);
    let is_slacks_id = |part: Range<usize>| text[part].iter().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    if parts().take(2).all(is_slacks_id) && parts().last().is_some_and(|last| last.len() >= 20) {
        hook_path(scan, parts());
    }
}

/// The key that follows `/hooks/` or `/webhooks/ID/` for Discord, Mattermost and the like. Gets the `hook`.
pub fn hook_key(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_USER_INFO);
    let word = skip_back(text, trigger.start, 12, is_word)..skip(text, trigger.end, is_word);
    if byte_before(text, word.start) != b'/'
        || !is_among(&text[word.clone()], "hook hooks webhook webhooks webhookb2 incomingwebhook")
    {
        return;
    }
    keys_among(scan, segments(text, word.end).take(3));
}

/// The key of a link that is sent by mail: `/reset/KEY`, `/verify-email/KEY` or `/invite/accept/KEY`.
pub fn link_key(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_USER_INFO);
    // In the plural, it is a collection of an API, and an id follows.
    if matches!(byte(text, trigger.end), b'/' | b'-' | b'_') {
        keys_among(scan, segments(text, skip(text, trigger.end, is_name)).take(2));
    }
}

fn keys_among(scan: &mut Scan, parts: impl Iterator<Item = Range<usize>>) {
    for part in parts {
        let segment = &scan.text[part.clone()];
        // An API names its objects by ids, such as `evt_…`.
        let is_prefixed_id =
            byte(segment, skip(segment, 0, |byte| byte.is_ascii_lowercase())) == b'_' && part.len() < 40;
        if is_key(segment) && !is_id(segment) && !is_prefixed_id {
            scan.found(part, Origin::Doubtful);
        }
    }
}

/// The key in `/reset-password/KEY` or `/with/key/KEY`.
pub fn key_after_name(scan: &mut Scan, name_end: usize) {
    let text = window(scan.text, name_end, MAX_USER_INFO);
    if let Some(part) = segments(text, name_end).next().filter(|part| is_key(&text[part.clone()]))
        && !is_id(&text[part.clone()])
    {
        scan.found(part, Origin::Doubtful);
    }
}

/// OAuth's authorization code, and not that of a coupon or an error. Gets the `?code=`.
pub fn oauth_code(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let end = skip(text, trigger.end, |byte| is_name(byte) || is_base64(byte) || b"%~*!$".contains(&byte));
    let code = trigger.end..skip_back(text, end, end - trigger.end, |byte| byte == b'.');
    let value = &text[code.clone()];
    let is_typed = value.len() < 32 && value.split(|&byte| byte == b'-').all(is_upper_snake);
    let is_sentence = || memmem::find(value, b"%20").is_some();
    if values::looks_random(value) && !is_slug(value) && !is_typed && !is_sentence() {
        scan.found(code, Origin::Doubtful);
    }
}

/// `scheme://user:password@host`, or a token in place of both.
fn user_info(scan: &mut Scan, trigger: Range<usize>) {
    let (text, start) = (window(scan.text, trigger.end, MAX_USER_INFO), trigger.end);
    let user_end = skip(text, start, |byte| is_bare(byte) && !b":/?#,[".contains(&byte));
    let user = start..skip(&text[..user_end], start, |byte| byte != b'@');
    if user.end < user_end && is_token(&text[user.clone()]) {
        scan.found(user, Origin::Token);
    }
    if byte(text, user_end) != b':' {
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
        let password = password..first_sign + sign;
        // Some services take their key as the user's name.
        if is_among(&text[password.clone()], " x x-oauth-basic api_token") && is_token(&text[start..user_end]) {
            return scan.found(start..user_end, Origin::Token);
        }
        password_at(scan, password);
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

/// Oracle's `jdbc:oracle:thin:user/password@host`. Gets the `:thin:`.
pub fn oracle_password(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, MAX_USER_INFO);
    let slash = skip(text, trigger.end, is_name);
    let end = skip(text, slash, is_bare);
    if let Some(sign) = memchr::memrchr(b'@', &text[slash..end]).filter(|_| byte(text, slash) == b'/') {
        password_at(scan, slash + 1..slash + sign);
    }
}

pub fn password_at(scan: &mut Scan, range: Range<usize>) {
    if !values::is_placeholder(&scan.text[range.clone()]) {
        scan.found(range, Origin::Password);
    }
}
