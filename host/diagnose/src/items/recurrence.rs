//! Where else a piece of evidence occurs: in passing tests, or in the last green run.

use glassbox_model::{Attrs, Outcome, Test, key};
use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds memory when a log has no repeating lines. Past it, a template counts as seen once.
const MOST_TEMPLATES: usize = 100_000;

pub struct Recurrence<'a> {
    tests: &'a [Test],
    green: FxHashSet<u64>,
    templates: FxHashMap<u64, Counts>,
    /// The words of what was seen in passing tests, which are finer than its templates.
    passing_shapes: FxHashSet<u64>,
    /// What a later run should know as normal.
    seen: FxHashSet<u64>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    total: u64,
    passing: u64,
    is_green: bool,
}

/// What makes occurrences alike.
#[derive(Clone, Copy)]
pub struct Likeness {
    pub template: u64,
    /// The template as any other run would compute it.
    pub stable: u64,
    /// 0 when there is nothing to compare it with.
    pub shape: u64,
}

impl<'a> Recurrence<'a> {
    pub fn new(tests: &'a [Test], green: &[u64]) -> Recurrence<'a> {
        let green = green.iter().copied().collect();
        Recurrence {
            tests,
            green,
            templates: Default::default(),
            passing_shapes: Default::default(),
            seen: Default::default(),
        }
    }

    /// Counts one occurrence, during these tests.
    pub fn note(&mut self, likeness: Likeness, tests: &[u32]) {
        let is_full = self.templates.len() >= MOST_TEMPLATES;
        if is_full && !self.templates.contains_key(&likeness.template) {
            return;
        }
        let is_passing = self.all_passed(tests);
        let counts = self.templates.entry(likeness.template).or_default();
        counts.total += 1;
        counts.passing += u64::from(is_passing);
        counts.is_green |= !self.green.is_empty() && self.green.contains(&likeness.stable);
        if is_passing && self.passing_shapes.len() < MOST_TEMPLATES {
            self.passing_shapes.insert(likeness.shape);
        }
        if likeness.shape != 0 && self.seen.len() < MOST_TEMPLATES {
            self.seen.extend([likeness.stable, likeness.shape]);
        }
    }

    pub fn all_passed(&self, tests: &[u32]) -> bool {
        !tests.is_empty() && tests.iter().all(|&test| self.tests[test as usize].outcome == Outcome::Passed)
    }

    pub fn failed_among(&self, tests: &[u32]) -> impl Iterator<Item = u32> {
        tests.iter().copied().filter(|&test| self.tests[test as usize].outcome.had_failure())
    }

    /// Once all is counted, sets the attrs `total`, `passing`, `green` and `novel`.
    pub fn describe(&self, likeness: Likeness, attrs: &mut Attrs) {
        let counts = self.templates.get(&likeness.template).copied().unwrap_or_default();
        attrs.push(key::TOTAL, counts.total.max(1));
        if counts.passing > 0 {
            attrs.push(key::PASSING, counts.passing);
        }
        if counts.is_green {
            attrs.flag(key::GREEN);
        }
        let has_known_words = self.passing_shapes.contains(&likeness.shape) || self.green.contains(&likeness.shape);
        if (counts.passing > 0 || counts.is_green) && !has_known_words {
            attrs.flag(key::NOVEL);
        }
    }

    pub fn into_templates(self) -> Vec<u64> {
        self.seen.into_iter().collect()
    }
}
