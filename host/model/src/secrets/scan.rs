//! One pass finds the few places where a secret may stand; the rules look only there.

use super::cues::Cues;
use super::known::Known;
use super::names::Kind;
use super::{MARK_START, commands, headers, keys, markup, nested, pairs, private_keys, prose, urls, yaml};
use std::ops::Range;
use std::sync::LazyLock;

/// A secret's place: within one line, on character boundaries.
pub struct Find {
    pub range: Range<usize>,
    /// Where a quote stands that must go around the mark, as when it replaces a number in JSON.
    pub quote: Range<usize>,
    pub origin: Origin,
}

/// What a find is worth learning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Password,
    /// A password, or the name of one in a vault or a cluster.
    Secret,
    Token,
    /// It may as well be an id.
    Doubtful,
    /// Its own shape gives it away.
    Shape,
    /// Base64 of `user:password`.
    Basic,
    /// Masked for where it stands, and likely harmless elsewhere: a cookie that holds a language.
    Incidental,
}

impl From<Kind> for Origin {
    fn from(kind: Kind) -> Origin {
        match kind {
            Kind::Password => Origin::Password,
            Kind::Secret | Kind::Pwd => Origin::Secret,
            Kind::Doubtful | Kind::Cookie | Kind::SetCookie => Origin::Doubtful,
            _ => Origin::Token,
        }
    }
}

pub struct Scan<'a> {
    pub text: &'a [u8],
    pub known: &'a Known,
    pub finds: Vec<Find>,
    /// The start of the first block or structure that the text ends in.
    pub open: Option<usize>,
    /// The end of the last text with escaped quotes, which has been read decoded.
    pub decoded_until: usize,
    /// Some names that were found not to be secret, by their lengths. The rows of a list repeat theirs.
    pub plain_names: [&'a [u8]; 8],
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a [u8], known: &'a Known) -> Scan<'a> {
        Scan { text, known, finds: Vec::new(), open: None, decoded_until: 0, plain_names: [b""; 8] }
    }

    pub fn leave_open(&mut self, start: usize) {
        self.open = Some(self.open.map_or(start, |open| open.min(start)));
    }

    pub fn found(&mut self, range: Range<usize>, origin: Origin) {
        // What holds the mark has been judged before, when it was still whole.
        let is_mark = |at: usize| self.text[range.start + at..range.end].starts_with(MARK_START.as_bytes());
        if !range.is_empty() && !memchr::memchr_iter(b'[', &self.text[range.clone()]).any(is_mark) {
            self.finds.push(Find { range, quote: 0..0, origin });
        }
    }
}

/// Gets the place of its trigger.
type Rule = fn(&mut Scan, Range<usize>);

/// Parts of secret names. A part without its first letter also matches the capitalised word.
const NAME_PARTS: &[&str] = &[
    "pass",
    "Pass",
    "PASS",
    "pwd",
    "Pwd",
    "PWD",
    "ecret",
    "ECRET",
    "oken",
    "OKEN",
    "key",
    "Key",
    "KEY",
    "auth",
    "Auth",
    "AUTH",
    "ookie",
    "OOKIE",
    "cred",
    "Cred",
    "CRED",
    "_pw",
    "_PW",
    "srf",
    "SRF",
    "sessid",
    "jsessi",
    "SESSI",
    "ignature=",
    "sig=",
    "_PAT=",
    "_PAT:",
    "_salt",
    "_SALT",
    "sonar.login",
    "SONAR_LOGIN",
];

const RULES: &[(&[&str], Rule)] = &[
    (&["kind: Secret"], yaml::kubernetes_secret),
    (&[r#"kind":"Secret"#, r#"kind": "Secret"#, r#"kind\":\"Secret"#, "kind': 'Secret"], nested::kubernetes_secret),
    (&["SecureString"], pairs::secure_parameter),
    (NAME_PARTS, pairs::after_name),
    (&["earer "], headers::bearer),
    (&["Basic "], headers::basic),
    (&["://", ":\\/"], urls::url),
    (&["@tcp(", "@unix("], urls::dsn_password),
    (&[":thin:"], urls::oracle_password),
    (&["hook"], urls::hook_key),
    (&["/reset", "/verify", "/confirm", "/activate", "/magic", "/invite"], urls::link_key),
    (&["::add-mask::"], commands::add_mask),
    (&["/services/T"], urls::slack_path),
    (&["<input", "<INPUT", "<meta", "<META", "<textarea"], markup::field),
    (&["IDENTIFIED ", "identified "], prose::identified_by),
    (&["htpasswd", "ctl add_user", "vault login"], commands::last_argument),
    (commands::READERS, commands::piped_password),
    (&["chpasswd"], commands::chpasswd),
    (&["snmpwalk", "snmpget", "snmpset", "snmpbulk", "snmptrap", "snmptable"], commands::snmp),
    (&["mc alias set", "mc config host add", "mc admin user add"], commands::minio),
    (&["?code=", "&code=", "&amp;code=", "u0026code="], urls::oauth_code),
    (&["-us1", "-us2", "-us3", "-us4", "-us5", "-us6", "-us7", "-us8", "-us9"], keys::mailchimp_key),
    (keys::INNER_MARKS, keys::key_around),
    (&[":AA"], keys::telegram_key),
    (&["sqlplus"], commands::sqlplus),
    (&["PRIVATE KEY"], private_keys::private_key),
];

#[derive(Clone, Copy)]
enum Cue {
    Trigger(Rule),
    /// A short flag, with the blank or the quote before it.
    Flag,
    KeyPrefix,
}

static CUES: LazyLock<Cues<Cue>> = LazyLock::new(|| {
    let triggers = RULES
        .iter()
        .flat_map(|(triggers, rule)| triggers.iter().map(|&trigger| (trigger.to_owned(), Cue::Trigger(*rule))));
    let flags = commands::flag_starts().map(|flag| (flag, Cue::Flag));
    Cues::new(triggers.chain(flags).chain(keys::prefixes().map(|prefix| (prefix, Cue::KeyPrefix))))
});

/// What the rules find, in no order.
pub fn by_rules<'a>(text: &'a [u8], known: &'a Known) -> Scan<'a> {
    run(Scan::new(text, known))
}

pub fn run(mut scan: Scan) -> Scan {
    let (text, known) = (scan.text, scan.known);
    let (mut flags, mut prefixes) = (Vec::new(), Vec::new());
    CUES.find_in(text, &mut |place, cue| match cue {
        // Not looking inside a secret keeps the pass linear.
        Cue::Trigger(_) if scan.finds.last().is_some_and(|find| find.range.contains(&place.start)) => {}
        Cue::Trigger(rule) => rule(&mut scan, place),
        Cue::Flag => flags.push(place.start + 1),
        Cue::KeyPrefix => prefixes.push(place.start),
    });
    flags.into_iter().for_each(|start| commands::flag_at(&mut scan, start));
    keys::find_keys(&mut scan, &prefixes);
    scan.finds.retain(|find| !known.test_names.spares(text, find));
    scan
}

/// Adds the known values to `finds`. The result is in order, and what overlapped is joined.
pub fn with_known(text: &[u8], known: &Known, finds: Vec<Find>) -> Vec<Find> {
    let mut scan = Scan { finds, ..Scan::new(text, known) };
    known.find_in(&mut scan);
    // A log that was read before the report may have taught a test's own data.
    scan.finds.retain(|find| !known.test_names.spares_repeat(text, find) || known.contains(&text[find.range.clone()]));
    scan.finds.sort_by_key(|find| find.range.start);
    scan.finds.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        kept.range.end = if overlaps { kept.range.end.max(next.range.end) } else { kept.range.end };
        overlaps
    });
    scan.finds
}

pub fn find_all(text: &[u8], known: &Known) -> Vec<Find> {
    with_known(text, known, by_rules(text, known).finds)
}
