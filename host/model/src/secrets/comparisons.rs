//! Numbers the secrets that a text compares, so that a failure does not read `'[redacted]' !== '[redacted]'`.
//!
//! Invariant (nothing told): a number gives only the order in which different values appear.

use super::scan::Find;
use super::syntax::*;
use aho_corasick::{AhoCorasick, MatchKind};
use std::sync::LazyLock;

/// How far apart the two sides may stand, in bytes and in secrets.
const MAX_DISTANCE: usize = 2_000;
const MOST_BETWEEN: usize = 8;
/// How far a cue may stand before its secret.
const REACH: usize = 120;
const MOST_NUMBERS: usize = 99;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cue {
    Expected,
    Actual,
    Removed,
    Added,
    /// It stands between the two sides, on one line.
    Operator,
}

const CUES: [(&str, Cue); 3] = [
    ("expect|Expect|EXPECT|want|Want|right:|stored|configured", Cue::Expected),
    ("actual|Actual|ACTUAL|received|Received|got|Got|left:|but |given|provided|supplied|presented", Cue::Actual),
    (" == | != |== |equal|match| to be | to contain | to include | vs|instead of|differ| is not ", Cue::Operator),
];

static SEARCHER: LazyLock<(AhoCorasick, Vec<Cue>)> = LazyLock::new(|| {
    let (phrases, cues): (Vec<&str>, Vec<Cue>) =
        CUES.iter().flat_map(|(phrases, cue)| phrases.split('|').map(|phrase| (phrase, *cue))).unzip();
    (AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(phrases).expect("a few short patterns"), cues)
});

/// The values that have a number, which is their place here, from 1.
#[derive(Default)]
pub struct Numbers(Vec<Vec<u8>>);

impl Numbers {
    /// Takes in those that `text` compares.
    pub fn extend(&mut self, text: &[u8], finds: &[Find]) {
        for (find, _) in finds.iter().zip(compared(text, finds)).filter(|(_, is_compared)| *is_compared) {
            self.assign(&text[find.range.clone()]);
        }
    }

    /// The number of each find. If no value has one yet, the text's own comparisons give them.
    pub fn of_each(&self, text: &[u8], finds: &[Find]) -> Vec<Option<usize>> {
        if self.0.is_empty() {
            return number_each(text, finds);
        }
        finds.iter().map(|find| self.get(&text[find.range.clone()])).collect()
    }

    fn get(&self, value: &[u8]) -> Option<usize> {
        self.0.iter().position(|numbered| numbered == value).map(|place| place + 1)
    }

    fn assign(&mut self, value: &[u8]) -> Option<usize> {
        if self.get(value).is_none() && self.0.len() < MOST_NUMBERS {
            self.0.push(value.to_vec());
        }
        self.get(value)
    }
}

/// The number of each find, in a text of many comparisons. Each of these counts from 1.
fn number_each(text: &[u8], finds: &[Find]) -> Vec<Option<usize>> {
    let (mut numbers, mut last) = (Numbers::default(), 0);
    let number = |(find, is_compared): (&Find, bool)| {
        let value = is_compared.then(|| &text[find.range.clone()])?;
        if find.range.start - last > MAX_DISTANCE || numbers.0.len() == MOST_NUMBERS {
            numbers = Numbers::default();
        }
        last = find.range.end;
        numbers.assign(value)
    };
    finds.iter().zip(compared(text, finds)).map(number).collect()
}

/// Whether each find is set against another that differs from it.
fn compared(text: &[u8], finds: &[Find]) -> Vec<bool> {
    let mut is_compared = vec![false; finds.len()];
    let mut cues: Vec<Option<Cue>> = Vec::with_capacity(finds.len());
    let is_near = |one: &Find, later: &Find| later.range.start - one.range.end <= MAX_DISTANCE;
    for (index, find) in finds.iter().enumerate() {
        let previous = index.checked_sub(1).map(|previous| &finds[previous]).filter(|&other| is_near(other, find));
        if previous.is_none() && !finds.get(index + 1).is_some_and(|next| is_near(find, next)) {
            cues.push(None);
            continue;
        }
        let earliest = previous.map_or(0, |previous| previous.range.end);
        let from = earliest.max(find.range.start.saturating_sub(REACH));
        let line = memchr::memrchr(b'\n', &text[from..find.range.start]).map(|at| from + at + 1);
        let shares_line = previous.is_some() && line.is_none() && from == earliest;
        // AssertJ and others put each side on a line of its own, under a heading.
        let heading = line.filter(|&line| text[from..line].ends_with(b":\n")).and_then(|line| {
            let start = memchr::memrchr(b'\n', &text[from..line - 1]).map_or(from, |at| from + at + 1);
            cue_in(text, start, line).filter(|cue| !matches!(cue, Cue::Removed | Cue::Added))
        });
        let own = cue_in(text, line.unwrap_or(from), find.range.start).or(heading);
        // `mismatch: header token=A, session token=B`
        let follows_operator = shares_line && cues.last() == Some(&Some(Cue::Operator)) && !is_compared[index - 1];
        let is_operand = follows_operator
            || (shares_line && matches!(own, Some(Cue::Operator | Cue::Expected | Cue::Actual)))
            || (previous.is_some() && heading == Some(Cue::Operator));
        let cue = own.or_else(|| cues.last().copied().flatten().filter(|&cue| shares_line && cue != Cue::Operator));
        let opposite = match cue {
            Some(Cue::Expected) => Some(Cue::Actual),
            Some(Cue::Actual) => Some(Cue::Expected),
            Some(Cue::Removed) => Some(Cue::Added),
            Some(Cue::Added) => Some(Cue::Removed),
            Some(Cue::Operator) | None => None,
        };
        for other in (index.saturating_sub(MOST_BETWEEN)..index).filter(|_| cue.is_some() || is_operand) {
            let is_operand = is_operand && other + 1 == index;
            if (is_operand || (opposite.is_some() && cues[other] == opposite && is_near(&finds[other], find)))
                && text[finds[other].range.clone()] != text[find.range.clone()]
            {
                (is_compared[other], is_compared[index]) = (true, true);
            }
        }
        cues.push(cue);
    }
    is_compared
}

/// The last cue in a part of a line, or else the sign that a diff starts the line with.
fn cue_in(text: &[u8], start: usize, end: usize) -> Option<Cue> {
    let (searcher, cues) = &*SEARCHER;
    let found = searcher.find_iter(&text[start..end]).map(|found| (start + found.start(), cues[found.pattern()]));
    let word = found.filter(|&(at, cue)| cue == Cue::Operator || starts_word(text, at)).last();
    word.map(|(_, cue)| cue).or_else(|| {
        let mut signs = memchr::memchr2_iter(b'-', b'+', &text[start..end]).map(|at| start + at);
        let sign = signs.rfind(|&at| {
            let starts_line = byte_before(text, at) == b'\n' || text[..at].ends_with(b"\\n");
            let stands_apart = at + 1 == end || !is_name(text[at + 1]);
            (starts_line && byte(text, at + 1) != text[at]) || (is_blank(byte_before(text, at)) && stands_apart)
        })?;
        Some(if text[sign] == b'-' { Cue::Removed } else { Cue::Added })
    })
}
