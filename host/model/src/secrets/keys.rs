//! Finds the keys that their providers mark with a prefix.

use super::scan::{Origin, Scan};
use super::spelling::is_slug;
use super::syntax::*;
use std::ops::Range;
use std::sync::LazyLock;

const BLOCK: usize = 64;
/// No key is shorter, with its prefix.
const SHORTEST_KEY: usize = 15;
/// The length of a colour code in JSON.
const MAX_ESCAPE: usize = 48;
/// Looking for a key at each prefix inside a longer word would take quadratic time.
const MAX_SEARCHED_AGAIN: usize = 256;

/// What a key holds after its prefix.
#[derive(Clone, Copy)]
enum Body {
    Hex,
    /// Capitals and digits.
    Upper,
    /// Letters, digits and these signs.
    With(&'static str),
}

use Body::{Hex, Upper, With};

const PLAIN: Body = With("");
const URL_SAFE: Body = With("_-");
const DOTTED: Body = With("_-.");
const BASE64: Body = With("+/=_-");

/// Prefixes, the least length of the body, and its alphabet. Of two prefixes that start alike, the longer is first.
const KEYS: &[(&str, usize, Body)] = &[
    // Clouds
    ("AKIA ASIA ABIA ACCA", 16, Upper),      // AWS
    ("A3T", 17, Upper),                      // AWS
    ("ABSK bedrock-api-key-", 28, BASE64),   // Amazon Bedrock
    ("AIza GOCSPX-", 24, URL_SAFE),          // Google
    ("ya29.", 20, DOTTED),                   // Google
    ("LTAI", 16, PLAIN),                     // Alibaba
    ("AQVN", 35, URL_SAFE),                  // Yandex
    ("doo_v1_ dop_v1_ dor_v1_", 40, Hex),    // DigitalOcean
    ("HRKU-", 30, URL_SAFE),                 // Heroku
    ("fo1_ fm1a_ fm1r_ fm2_", 40, BASE64),   // Fly.io
    ("nfp_ nfc_ nfo_ nfu_ nfb_", 30, PLAIN), // Netlify
    ("tk-us-", 40, URL_SAFE),                // Scalingo
    ("v1.0-", 150, With("-")),               // Cloudflare
    ("sha256~", 40, URL_SAFE),               // OpenShift
    ("tskey-", 20, URL_SAFE),                // Tailscale
    ("dnkey-", 60, BASE64),                  // Defined Networking
    // Code, builds and packages
    ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20, With("_")), // GitHub
    ("glpat- glrt- gldt- glcbt- glffct- glft- glimt- glagent- gloas- glptt- glsoat- GR1348941", 20, DOTTED), // GitLab
    ("ATATT3 ATCTT3 ATBB", 28, With("_-=")),                 // Atlassian
    ("npm_", 30, PLAIN),                                     // npm
    ("pypi-AgE", 30, URL_SAFE),                              // PyPI
    ("rubygems_", 40, Hex),                                  // RubyGems
    ("CLOJARS_", 50, PLAIN),                                 // Clojars
    ("oy2", 43, PLAIN),                                      // NuGet
    ("dckr_pat_ dckr_oat_", 20, URL_SAFE),                   // Docker Hub
    ("AKCp cmVmd", 55, PLAIN),                               // Artifactory
    ("CCIPAT_ CCIPRJ_", 40, With("_")),                      // CircleCI
    ("bkua_ pul- squ_ sqp_ sqa_", 36, PLAIN),                // Buildkite, Pulumi, SonarQube
    ("sgp_", 40, With("_")),                                 // Sourcegraph
    ("pat. sat.", 64, DOTTED),                               // Harness
    ("API-", 26, Upper),                                     // Octopus Deploy
    ("ico-", 32, PLAIN),                                     // Infracost
    ("PMAK-", 50, With("-")),                                // Postman
    // Vaults
    ("hvs. hvb. hvr.", 24, URL_SAFE),            // HashiCorp Vault
    ("dp.pt. dp.st. dp.ct. dp.sa.", 40, DOTTED), // Doppler
    ("A3-", 36, With("-")),                      // 1Password
    ("ops_eyJ", 100, BASE64),                    // 1Password
    ("AGE-SECRET-KEY-1", 50, Upper),             // age
    // Data
    ("dapi", 32, Hex),                                          // Databricks
    ("pscale_tkn_ pscale_oauth_ pscale_pw_", 32, With("_-.=")), // PlanetScale
    ("sbp_ sb_secret_", 30, URL_SAFE),                          // Supabase
    ("4b1d", 38, PLAIN),                                        // ClickHouse
    ("pat", 79, With(".")),                                     // Airtable
    ("pnu_ pnb_", 36, PLAIN),                                   // Prefect
    // Models
    ("sk-ant- sk-proj- sk-svcacct- sk-admin- sk-", 20, URL_SAFE), // Anthropic, OpenAI and others
    ("hf_ api_org_ r8_", 34, PLAIN),                              // Hugging Face, Replicate
    ("gsk_ pplx- xai-", 40, PLAIN),                               // Groq, Perplexity, xAI
    ("lsv2_pt_ lsv2_sk_", 32, With("_")),                         // LangSmith
    // Monitoring
    ("glc_ glsa_ eyJrIjoi", 32, BASE64),  // Grafana
    ("sntrys_ sntryu_", 40, BASE64),      // Sentry
    ("NRAK- NRII- NRJS-", 19, With("-")), // New Relic
    ("dt0c01.", 80, With(".")),           // Dynatrace
    ("phx_", 40, PLAIN),                  // PostHog
    // Payments and shops
    ("sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_", 10, PLAIN), // Stripe
    ("whsec_", 10, With("+/=")),                                          // Stripe, Standard Webhooks
    ("EAAA", 56, URL_SAFE),                                               // Square
    ("sq0atp- sq0csp-", 22, URL_SAFE),                                    // Square
    ("shpat_ shpca_ shppa_ shpss_", 32, PLAIN),                           // Shopify
    ("FLWSECK_TEST- FLWSECK-", 12, With("-")),                            // Flutterwave
    ("access-sandbox- access-development- access-production-", 36, With("-")), // Plaid
    ("EZAK EZTK", 50, PLAIN),                                             // EasyPost
    ("shippo_live_ shippo_test_", 40, Hex),                               // Shippo
    ("duffel_live_ duffel_test_", 40, With("_-=")),                       // Duffel
    // Messages and work
    ("xoxe.xoxb- xoxe.xoxp- xoxb- xoxp- xoxa- xoxr- xoxs- xoxo- xoxe- xoxc- xapp-", 10, With("-")), // Slack
    ("SG.", 60, DOTTED),                                                                            // SendGrid
    ("xkeysib- xsmtpsib-", 64, With("-")),                                                          // Brevo
    ("key-", 32, Hex),                                                                              // Mailgun
    ("SK", 32, Hex),                                                                                // Twilio
    ("EAAM EAAC", 100, PLAIN),                                                                      // Facebook
    ("lin_api_ lin_oauth_ ntn_ rdme_", 40, PLAIN), // Linear, Notion, ReadMe
    ("figd_ tfp_ fio-u-", 40, With("_-.=")),       // Figma, Typeform, Frame.io
    ("sl.", 130, With("_-.=")),                    // Dropbox
    ("p8e-", 32, URL_SAFE),                        // Adobe
    ("s-s4t2ud- s-s4t2af-", 64, Hex),              // 42
    ("sm_aat_ sm_pat_ sm_sat_", 16, PLAIN),        // SettleMint
    // JWTs, as they are and in Base64
    ("eyJ", 16, DOTTED),
    ("ZXlK", 44, BASE64),
];

/// A prefix, the least length of the body, and its alphabet.
type Shape = (&'static str, usize, Body);

fn shapes() -> impl Iterator<Item = Shape> {
    KEYS.iter().flat_map(|&(prefixes, least, body)| prefixes.split(' ').map(move |prefix| (prefix, least, body)))
}

static BY_FIRST_BYTE: LazyLock<Vec<Vec<Shape>>> = LazyLock::new(|| {
    let mut by_first_byte = vec![Vec::new(); 128];
    shapes().for_each(|shape| by_first_byte[usize::from(shape.0.as_bytes()[0])].push(shape));
    by_first_byte
});

/// What keys start with, in three bytes or more.
pub fn prefixes() -> impl Iterator<Item = String> {
    shapes().flat_map(|(prefix, ..)| match prefix.len() {
        // A hex digit follows the one prefix that is so short.
        2 => "0123456789abcdefABCDEF".chars().map(|digit| format!("{prefix}{digit}")).collect(),
        _ => vec![prefix.to_owned()],
    })
}

/// Gets the places of prefixes, in order.
pub fn find_keys(scan: &mut Scan, prefixes: &[usize]) {
    let (text, mut searched) = (scan.text, 0);
    for &at in prefixes {
        let is_long_word = || skip(window(text, at, SHORTEST_KEY), at, is_key_byte) == at + SHORTEST_KEY;
        let follows_escape = || {
            let earliest = at.saturating_sub(MAX_ESCAPE);
            memchr::memrchr2(b'\\', b'%', &text[earliest..at])
                .is_some_and(|escape| after_escape(text, earliest + escape) == at)
        };
        if at >= searched && is_long_word() && (!byte_before(text, at).is_ascii_alphanumeric() || follows_escape()) {
            searched = key_at(scan, at).max(at + 1);
        }
    }
}

fn is_key_byte(byte: u8) -> bool {
    is_name(byte) || is_base64(byte) || byte == b'~'
}

/// Past `\n`, `%20`, or a colour code in JSON.
fn after_escape(text: &[u8], at: usize) -> usize {
    match rest(text, at) {
        [b'%', ..] => at + 3,
        [_, b'u', _, _, _, _, b'[', ..] => skip(text, at + 7, |byte| byte.is_ascii_digit() || byte == b';') + 1,
        [_, b'u', ..] => at + 6,
        _ => at + 2,
    }
}

/// Returns where the next key may start.
fn key_at(scan: &mut Scan, at: usize) -> usize {
    let text = scan.text;
    let mut candidates = BY_FIRST_BYTE[usize::from(text[at])].iter();
    let starts_so = |prefix: &str| prefix.as_bytes()[1] == text[at + 1] && text[at..].starts_with(prefix.as_bytes());
    let Some(&(prefix, least, body)) = candidates.find(|(prefix, ..)| starts_so(prefix)) else { return at };
    let range = at + prefix.len()..body_end(text, at + prefix.len(), body);
    // In Base64, any short prefix turns up after some `+` or `/`.
    let is_data =
        || prefix.len() <= 4 && prefix.bytes().all(is_base64) && at - skip_back(text, at, BLOCK, is_base64) == BLOCK;
    let is_cache_key = prefix == "key-" && (range.len() > least || is_name(byte_before(text, at)));
    if range.len() >= least
        && !byte(text, range.end).is_ascii_alphanumeric()
        && is_key(prefix, &text[range.clone()])
        && !(is_cache_key || is_data())
    {
        scan.found(at..range.end, Origin::Shape);
        return range.end;
    }
    if range.len() > MAX_SEARCHED_AGAIN { range.end } else { at }
}

fn body_end(text: &[u8], start: usize, body: Body) -> usize {
    let end = skip(text, start, |byte| match body {
        Hex => byte.is_ascii_hexdigit(),
        Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
        With(signs) => byte.is_ascii_alphanumeric() || signs.as_bytes().contains(&byte),
    });
    skip_back(text, end, end - start, |byte| byte == b'.')
}

fn is_key(prefix: &str, body: &[u8]) -> bool {
    match prefix {
        // Without a dot it is any JSON in Base64, such as a source map.
        "eyJ" => body.split(|&byte| byte == b'.').nth(1).is_some_and(|part| part.is_empty() || part.len() >= 3),
        "sk-" => body.split(|&byte| byte == b'-').any(|part| part.len() >= 16) && !is_slug(body),
        "ACCA" | "ABIA" | "A3T" | "SK" | "oy2" => body.len() <= 43,
        // A longer one is a hash.
        "4b1d" => body.len() == 38,
        "pat" => body[14] == b'.' && body[15..].iter().all(u8::is_ascii_hexdigit),
        // Not `sl.some.long.name`.
        _ => prefix.len() > 4 || body.iter().all(u8::is_ascii_alphanumeric) || !is_slug(body),
    }
}

/// What marks the keys of Microsoft Entra, MaxMind and Terraform Cloud, though not at their start.
pub const INNER_MARKS: &[&str] = &["7Q~", "8Q~", "_mmk", ".atlasv1."];

pub fn key_around(scan: &mut Scan, mark: Range<usize>) {
    let text = window(scan.text, mark.end, MAX_SEARCHED_AGAIN);
    let is_part = |byte: u8| is_name(byte) || byte == b'~';
    let (before, after) = match text[mark.start] {
        b'_' => (36, 0),
        b'.' => (14, 60),
        _ => (3, 31),
    };
    let key = skip_back(text, mark.start, before, is_part)..skip(text, mark.end, |byte| after > 0 && is_part(byte));
    if key.len() >= before + mark.len() + after && !is_slug(&text[key.clone()]) {
        scan.found(key, Origin::Shape);
    }
}

/// Telegram's follows the bot's number, which stays. Gets the `:AA`.
pub fn telegram_key(scan: &mut Scan, trigger: Range<usize>) {
    let text = window(scan.text, trigger.end, BLOCK);
    let key = trigger.start + 1..skip(text, trigger.end, |byte| is_word(byte) || byte == b'-');
    if (32..=40).contains(&key.len())
        && trigger.start - skip_back(text, trigger.start, 6, |byte| byte.is_ascii_digit()) == 6
    {
        scan.found(key, Origin::Shape);
    }
}

/// Mailchimp's ends in its data centre. Gets the `-us` and the first digit.
pub fn mailchimp_key(scan: &mut Scan, trigger: Range<usize>) {
    let text = scan.text;
    let start = skip_back(text, trigger.start, 32, |byte| byte.is_ascii_hexdigit());
    let end = trigger.end + usize::from(byte(text, trigger.end).is_ascii_digit());
    if trigger.start - start == 32 && starts_word(text, start) && !is_word(byte(text, end)) {
        scan.found(start..end, Origin::Shape);
    }
}
