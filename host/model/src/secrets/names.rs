//! Tells from a name whether its value is secret. The last words decide: `db_password` and
//! `accessToken` hold secrets; `password_length`, `token_type` and `max_tokens` do not.

use super::syntax::is_among;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by a person, so it may look like any word.
    Password,
    /// Made by a machine.
    Token,
    /// Secret only if the value looks random: `STRIPE_KEY`, `auth`.
    Doubtful,
    Authorization,
    Cookie,
    SetCookie,
}

/// Words after which a name still means the secret itself.
const QUALIFIERS: &str = "confirmation confirm again repeat new old hash digest base value string plain raw b";
const SECRET_KEYS: &str = "api access secret private signing encryption master license licence account auth app \
    application client consumer subscription shared session service admin hmac jwt ssh deploy role";
const PLAIN_KEYS: &str = "public pub publishable site cache primary foreign partition sort idempotency routing \
    object row unique lookup index websocket host storage restore";
const PLAIN_TOKENS: &str = "next page continuation pagination cancellation cancel sync unexpected expected max min \
    per first last start end eos bos pad unk design";
const PREDICATES: &str = "has is no use show hide with without allow require requires need needs missing invalid \
    forgot skip include";

pub fn classify(name: &[u8]) -> Option<Kind> {
    let mut words = words_backwards(name).skip_while(|word| is_among(word, QUALIFIERS));
    let last = words.next()?;
    let previous = words.next().unwrap_or_default();
    let ends = |ending: &str| {
        last.len().checked_sub(ending.len()).is_some_and(|at| last[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let kind = if is_among(last, "key") {
        key_kind(name, previous)?
    } else if ends("token") {
        (!is_among(previous, PLAIN_TOKENS)).then_some(Kind::Token)?
    } else if ["password", "passwd", "passphrase", "passcode", "secret"].into_iter().any(ends) {
        Kind::Password
    } else if is_among(last, "pwd pgpass") {
        // Alone, it is mostly the working directory.
        if matches!(name, b"PWD" | b"pwd") { Kind::Doubtful } else { Kind::Password }
    } else if is_among(last, "pass") {
        let counts_tests = name == b"PASS" || is_among(previous, "test tests first second render should proxy");
        (!counts_tests).then_some(Kind::Password)?
    } else if ["apikey", "accesskey", "secretkey", "privatekey", "authkey", "appkey"].into_iter().any(ends)
        || is_among(last, "jsessionid phpsessid")
    {
        Kind::Token
    } else if is_among(last, "authorization") {
        Kind::Authorization
    } else if is_among(last, "cookie cookies") {
        if is_among(previous, "set") { Kind::SetCookie } else { Kind::Cookie }
    } else if is_among(last, "auth credential credentials signature sig") {
        Kind::Doubtful
    } else {
        return None;
    };
    Some(if is_among(previous, PREDICATES) { Kind::Doubtful } else { kind })
}

fn key_kind(name: &[u8], previous: &[u8]) -> Option<Kind> {
    if is_among(previous, SECRET_KEYS) {
        return Some(Kind::Token);
    }
    (name.ends_with(b"_KEY") && !is_among(previous, PLAIN_KEYS)).then_some(Kind::Doubtful)
}

/// The runs of letters, also split where camel case starts a word, last first.
fn words_backwards(mut name: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = name.iter().rposition(u8::is_ascii_alphabetic)? + 1;
        let run =
            |from: usize, wanted: fn(&u8) -> bool| from - name[..from].iter().rev().take_while(|b| wanted(b)).count();
        let start = match run(end, u8::is_ascii_lowercase) {
            start if start == end => run(end, u8::is_ascii_uppercase),
            start if start > 0 && name[start - 1].is_ascii_uppercase() => start - 1,
            start => start,
        };
        let word = &name[start..end];
        name = &name[..start];
        Some(word)
    })
}
