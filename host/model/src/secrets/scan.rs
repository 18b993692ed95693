//! One vectorised pass finds the few places where a secret may stand; the rules look only there.

use super::known::Known;
use super::{MARK, headers, pairs, shapes};
use aho_corasick::{AhoCorasick, Input, MatchKind};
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
#[derive(Clone, Copy)]
pub enum Origin {
    Named,
    /// Base64 of `user:password`.
    Basic,
    /// Masked for where it stands, and likely harmless elsewhere: a cookie that holds a language.
    Incidental,
}

pub struct Scan<'a> {
    pub text: &'a [u8],
    pub known: &'a Known,
    pub finds: Vec<Find>,
    /// The end of the last long run of letters that was found to be no key.
    pub keyless_until: usize,
}

impl Scan<'_> {
    pub fn found(&mut self, range: Range<usize>, origin: Origin) {
        // What holds the mark has been judged before, when it was still whole.
        let is_masked =
            || memchr::memmem::find(&self.text[range.clone()], &MARK.as_bytes()[..MARK.len() - 1]).is_some();
        if !range.is_empty() && !is_masked() {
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
    "edential",
    "EDENTIAL",
    "sessid",
    "jsessi",
    "SESSI",
    "ignature=",
    "sig=",
];

const RULES: &[(&[&str], Rule)] = &[
    (NAME_PARTS, pairs::after_name),
    (&["earer "], headers::bearer),
    (&["Basic "], headers::basic),
    (&["://"], shapes::url_password),
    (&["@tcp(", "@unix("], shapes::dsn_password),
    (&[" -u ", "--user "], shapes::user_flag),
    (&["PRIVATE KEY"], shapes::private_key),
    (shapes::KEY_STARTS, shapes::well_known_key),
];

static TRIGGERS: LazyLock<(AhoCorasick, Vec<Rule>)> = LazyLock::new(|| {
    let (triggers, rules): (Vec<&str>, Vec<Rule>) =
        RULES.iter().flat_map(|(triggers, rule)| triggers.iter().map(|trigger| (*trigger, *rule))).unzip();
    let searcher = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(triggers);
    (searcher.expect("a few short patterns are within every limit"), rules)
});

/// Sorted by start; finds may overlap.
pub fn find_all(text: &[u8], known: &Known) -> Vec<Find> {
    let (searcher, rules) = &*TRIGGERS;
    let mut scan = Scan { text, known, finds: Vec::new(), keyless_until: 0 };
    let mut at = 0;
    while let Some(trigger) = searcher.find(Input::new(text).range(at..)) {
        at = trigger.start() + 1;
        // Not searching inside a secret keeps the pass linear.
        match scan.finds.last().filter(|find| find.range.contains(&trigger.start())) {
            Some(find) => at = find.range.end,
            None => rules[trigger.pattern()](&mut scan, trigger.range()),
        }
    }
    known.find_in(&mut scan);
    scan.finds.sort_by_key(|find| find.range.start);
    scan.finds
}
