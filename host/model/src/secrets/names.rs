//! Tells from a name whether its value is secret. The last words decide: `db_password` and
//! `accessToken` hold secrets; `password_length`, `token_type` and `max_tokens` do not.

use super::spelling::{is_upper_snake, words_backwards};
use super::syntax::{Words, is_among};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Chosen by a person, so it may look like any word.
    Password,
    /// `secret` alone: a password, or the name of one in a vault or a cluster.
    Secret,
    /// `pwd` alone: a password, or the working directory.
    Pwd,
    /// Made by a machine.
    Token,
    /// `token` alone: a credential, or what a lexer has read.
    Lexeme,
    /// Secret only if the value looks random: `STRIPE_KEY`, `signature`.
    Doubtful,
    /// Secret unless the value is made of words and numbers: `API_KEY_VENDOR`, `tokens`.
    Likely,
    /// Secret unless the value is short, as settings are: `DB_PASSWORD_READONLY`.
    Suffixed,
    /// `auth` or `credentials`: a secret, and what goes with it.
    Credentials,
    /// `secrets` or `api_keys`.
    Several,
    Authorization,
    Cookie,
    SetCookie,
}

/// Words after which a name still means the secret itself.
const QUALIFIERS: Words = Words::new(
    "confirmation confirm again repeat new old hash digest base value string plain plaintext raw b v hex encoded \
     prod production prd staging stage stg dev development qa uat ci local live sandbox preview primary secondary \
     backup replica previous eu",
);
/// Last words of names whose values describe a secret, or go with one.
const DESCRIPTIONS: Words = Words::new(
    "id ids uid uuid guid sid arn name names namespace label title type types kind class format version ref file \
     filename path dir directory folder location url uri endpoint host hostname server domain address port region \
     bucket length len size count limit min max ttl age expiry expires expiration lifetime timeout interval window period duration delay at time \
     date timestamp policy rule rules pattern regex hint prompt placeholder description header field param prefix \
     algorithm alg algo hasher encoder scheme method mode strategy provider source store backend manager engine \
     user username login email account owner subject sub issuer iss audience aud scope scopes role roles tenant \
     project profile realm error errors err message msg code reason status state enabled required sha commit \
     fingerprint thumbprint checksum kid image tag branch model stack text public publishable",
);
const SECRET_KEYS: Words = Words::new(
    "api access secret private signing encryption master license licence account auth app application client \
     consumer subscription shared session service admin hmac jwt ssh deploy role functions",
);
const PLAIN_KEYS: Words = Words::new(
    "public pub publishable site cache primary foreign partition sort idempotency routing object row unique lookup \
     index websocket host storage restore",
);
const PLAIN_TOKENS: Words =
    Words::new("next page continuation pagination cancellation cancel sync max min per eos bos pad unk design");
const LEXER_TOKENS: Words = Words::new(
    "unexpected expected actual got found current cur prev peek lookahead first last start end bad offending \
     lex lexer parser op operator open close opening closing left right separator sep keyword",
);
/// Those of `pull_secret` and `existingSecret`, which Kubernetes uses for the name of a secret.
const NAMED_SECRETS: Words = Words::new("pull existing tls kube kubernetes vault source target");
const PREDICATES: Words = Words::new(
    "has is no use show hide with without allow require requires need needs missing invalid forgot skip include",
);
/// Suffixes of variables that set how a secret is handled.
const SETTINGS: Words = Words::new(
    "reset strength complexity rounds history rotation validators validation auth authentication encryption \
     encoding check change command cmd permissions usage transport delivery purpose audit issued created updated",
);
const PASSWORDS: Words = Words::new(
    "pgpass sshpass storepass keypass srcstorepass deststorepass srckeypass destkeypass requirepass masterauth \
     passin passout dbpass",
);

pub fn classify(name: &[u8]) -> Option<Kind> {
    let mut words = words_backwards(name).skip_while(|word| QUALIFIERS.has(word) || *word == b"TEST");
    let last = words.next()?;
    let previous = words.next().unwrap_or_default();
    by_last_words(name, previous, last).or_else(|| has_suffix(name).then(|| suffixed_kind(name, previous, last)))
}

/// Whether the value of such a name is plain even among secrets: `user`, `expires_at`, `SECRET_NAME`.
pub fn is_description(name: &[u8]) -> bool {
    words_backwards(name).find(|word| !QUALIFIERS.has(word)).is_some_and(|last| DESCRIPTIONS.has(last))
}

fn by_last_words(name: &[u8], previous: &[u8], last: &[u8]) -> Option<Kind> {
    let is = |word: &str| last.eq_ignore_ascii_case(word.as_bytes());
    let ends = |ending: &str| {
        last.len().checked_sub(ending.len()).is_some_and(|at| last[at..].eq_ignore_ascii_case(ending.as_bytes()))
    };
    let is_alone = || last.len() == name.len() && !is_upper_snake(name);
    let kind = if is("key") {
        key_kind(name, previous)?
    } else if is("token") && (is_alone() || LEXER_TOKENS.has(previous)) {
        Kind::Lexeme
    } else if ends("token") {
        (!PLAIN_TOKENS.has(previous)).then_some(Kind::Token)?
    } else if is("secret") && (is_alone() || NAMED_SECRETS.has(previous)) {
        Kind::Secret
    } else if ["password", "passwd", "passphrase", "passcode", "secret"].into_iter().any(ends) || PASSWORDS.has(last) {
        Kind::Password
    } else if is("pwd") || (is("pw") && !previous.is_empty()) {
        if matches!(name, b"PWD" | b"pwd") { Kind::Pwd } else { Kind::Password }
    } else if is("pass") {
        let counts_tests = name == b"PASS" || is_among(previous, "test tests first second render should proxy");
        (!counts_tests).then_some(Kind::Password)?
    } else if ["apikey", "accesskey", "secretkey", "privatekey", "authkey", "appkey"].into_iter().any(ends)
        || ["jsessionid", "phpsessid"].into_iter().any(is)
    {
        Kind::Token
    } else if is("authorization") {
        Kind::Authorization
    } else if is("cookie") || is("cookies") {
        if is_among(previous, "set") { Kind::SetCookie } else { Kind::Cookie }
    } else if ["auth", "credential", "credentials", "creds"].into_iter().any(is) {
        Kind::Credentials
    } else if ["secrets", "passwords", "apikeys"].into_iter().any(is) || (is("keys") && SECRET_KEYS.has(previous)) {
        Kind::Several
    } else if ["tokens", "csrf", "xsrf"].into_iter().any(is) || (!previous.is_empty() && (last == b"PAT" || is("salt")))
    {
        Kind::Likely
    } else if is("login") && is_among(previous, "sonar dsonar") {
        // A token, or a user's name.
        Kind::Likely
    } else if is("signature") || is("sig") {
        Kind::Doubtful
    } else {
        return None;
    };
    Some(if PREDICATES.has(previous) { Kind::Doubtful } else { kind })
}

fn key_kind(name: &[u8], previous: &[u8]) -> Option<Kind> {
    if SECRET_KEYS.has(previous) {
        return Some(Kind::Token);
    }
    (name.windows(4).any(|part| part == b"_KEY") && !PLAIN_KEYS.has(previous)).then_some(Kind::Doubtful)
}

/// Whether the words after a secret's name only say which one it is: `DB_PASSWORD_ORDERS`, `apiKeyVendor`.
fn has_suffix(name: &[u8]) -> bool {
    if name.contains(&b'.') || is_description(name) {
        return false;
    }
    // In other names than those of variables, `token` and `secret` mostly start the name of something else.
    let is_variable = is_upper_snake(name);
    let previous = words_backwards(name).skip(2).chain([&b""[..]]);
    let mut pairs = words_backwards(name).skip(1).zip(previous).take(if is_variable { 3 } else { 1 });
    pairs.any(|(last, previous)| match by_last_words(name, previous, last) {
        Some(Kind::Password | Kind::Token) if is_variable => true,
        Some(Kind::Password | Kind::Token) => !previous.is_empty() || is_among(last, "password passwd apikey"),
        _ => false,
    })
}

/// `PASSWORD_STRENGTH` starts with its subject, while `DB_PASSWORD_READONLY` names a password and then says whose.
fn suffixed_kind(name: &[u8], previous: &[u8], last: &[u8]) -> Kind {
    let owner = words_backwards(name).skip_while(|word| *word != previous).nth(1).unwrap_or_default();
    let names_secret = matches!(by_last_words(name, owner, previous), Some(Kind::Password | Kind::Token));
    let is_suffixed = is_upper_snake(name) && !owner.is_empty() && names_secret && !SETTINGS.has(last);
    if is_suffixed { Kind::Suffixed } else { Kind::Likely }
}

/// Whether it names a key that is meant to be seen: `CACHE_KEY`, `NEXT_PUBLIC_MAPS`.
pub fn is_public(name: &[u8]) -> bool {
    words_backwards(name).any(|word| PLAIN_KEYS.has(word))
}

/// Whether it names a key of any kind: `MAPS_KEY`, `SALT`.
pub fn is_key(name: &[u8]) -> bool {
    words_backwards(name).find(|word| !QUALIFIERS.has(word)).is_some_and(|last| is_among(last, "key salt pepper pat"))
}
