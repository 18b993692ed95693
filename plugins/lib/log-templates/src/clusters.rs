//! Finds templates that differ in one word only. Once enough of them agree on the rest, that word
//! is a variable, and they are merged into the template that has a blank there. That one is
//! clustered in turn, which finds messages with several variable words; [`Neighbours`] finds those
//! whose words never change one at a time.
//!
//! Invariant: memory is bounded by [`MAX_TEMPLATES`] and [`MAX_PATTERNS`].

use crate::neighbours::Neighbours;
use crate::words::{BLANK, Role, Word, Words, template_of};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_TEMPLATES: usize = 14_000;
/// At this many, those that are not confirmed are forgotten.
const MAX_PATTERNS: usize = 57_000;
/// A longer message keeps its own template.
pub(crate) const MAX_WORDS: usize = 48;
/// How many different words make a variable. Two or three are mostly alternatives that mean something.
const VARIANTS: usize = 4;
/// The same, after a word like `user`.
const NAME_VARIANTS: usize = 3;

/// The templates that would be one if a certain word were blank.
#[derive(Default)]
struct Pattern {
    waiting: [u64; VARIANTS - 1],
    count: u8,
    confirmed: bool,
    /// The word stands where values stand, so one message with a number there is proof enough.
    is_value: bool,
}

#[derive(Default)]
pub struct Clusters {
    /// Each template, and the one that it was last merged into, or itself.
    seen: FxHashMap<u64, u64>,
    neighbours: Neighbours,
    patterns: FxHashMap<u64, Pattern>,
    merges: Vec<(u64, u64)>,
    /// The openings of the confirmed patterns, which spare other messages the search for one.
    openings: FxHashSet<u64>,
}

impl Clusters {
    /// The template of `words`. When the tables are full, that of the cluster that they fall into.
    pub fn add(&mut self, words: &Words, context: u64) -> u64 {
        let template = words.template(context);
        if words.names_exception || words.list.len() > MAX_WORDS || self.seen.contains_key(&template) {
            return template;
        }
        if self.seen.len() >= MAX_TEMPLATES {
            if !self.openings.contains(&opening(&words.list, context)) {
                return template;
            }
            let wide = self.neighbours.nearest(template, &words.list, context).map(|(_, mask)| mask);
            let masks = candidates(&words.list).map(|(mask, _)| mask).chain(wide);
            let mut patterns = masks.map(|mask| template_of(blanked(&words.list, mask), context));
            return patterns.find(|key| self.patterns.get(key).is_some_and(|it| it.confirmed)).unwrap_or(template);
        }
        self.insert(template, &words.list, context);
        template
    }

    /// The most general template that `template` is known to have been merged into.
    pub fn root(&self, template: u64) -> u64 {
        let parent = |child: &u64| self.seen.get(child).copied().filter(|parent| parent != child);
        std::iter::successors(Some(template), parent).take(MAX_WORDS).last().unwrap_or(template)
    }

    /// The pairs found since the last call.
    pub fn take_merges(&mut self) -> Vec<(u64, u64)> {
        std::mem::take(&mut self.merges)
    }

    fn insert(&mut self, template: u64, words: &[Word], context: u64) {
        if self.seen.contains_key(&template) {
            return;
        }
        self.seen.insert(template, template);
        if self.patterns.len() >= MAX_PATTERNS {
            self.patterns.retain(|_, pattern| pattern.confirmed);
        }
        if self.patterns.get(&template).is_some_and(|pattern| pattern.is_value) {
            self.confirm(template);
        }
        let nearest = self.neighbours.nearest(template, words, context);
        let wide = nearest.filter(|&(_, wide)| candidates(words).all(|(mask, _)| mask != wide));
        for (mask, role) in candidates(words).chain(wide.map(|(_, mask)| (mask, Role::Prose))) {
            let key = template_of(blanked(words, mask), context);
            let pattern = self.patterns.entry(key).or_default();
            if let Some((neighbour, _)) =
                wide.filter(|&(_, wide)| wide == mask && pattern.count == 0 && !pattern.confirmed)
            {
                (pattern.waiting[0], pattern.count) = (neighbour, 1);
            }
            pattern.is_value |= role != Role::Prose;
            let has_blank_twin = self.seen.contains_key(&key);
            let needed = if role == Role::Name { NAME_VARIANTS } else { VARIANTS };
            let variants = usize::from(pattern.count) + 1 + usize::from(has_blank_twin);
            if pattern.confirmed || variants >= needed || pattern.is_value && has_blank_twin {
                self.confirm(key);
                self.merge(key, template);
                self.openings.insert(opening(words, context));
                let mut general = [BLANK; MAX_WORDS];
                general.iter_mut().zip(blanked(words, mask)).for_each(|(to, from)| *to = from);
                return self.insert(key, &general[..words.len()], context);
            }
            pattern.waiting[usize::from(pattern.count)] = template;
            pattern.count += 1;
        }
    }

    fn confirm(&mut self, key: u64) {
        let Some(pattern) = self.patterns.get_mut(&key) else { return };
        pattern.confirmed = true;
        let waiting = usize::from(std::mem::take(&mut pattern.count));
        for template in pattern.waiting.into_iter().take(waiting) {
            self.merge(key, template);
        }
    }

    fn merge(&mut self, key: u64, template: u64) {
        self.merges.push((key, template));
        self.seen.entry(template).and_modify(|parent| *parent = key);
    }
}

/// The words that may be variable, as bit masks: each one alone, then all values together. The
/// first word says what a message is about, and it takes two constant words to recognise one.
fn candidates(words: &[Word]) -> impl Iterator<Item = (u64, Role)> {
    let constants = words.iter().filter(|word| word.role != Role::Blank).count();
    let single = (1..words.len()).map(|at| (1 << at, words[at].role)).filter(move |(_, role)| match role {
        Role::Blank | Role::Fixed => false,
        Role::Value | Role::Name => constants > 1,
        Role::Prose => constants > 2,
    });
    let values = single.clone().filter(|&(_, role)| role == Role::Value).fold(0u64, |all, (bit, _)| all | bit);
    single.chain((values.count_ones() > 1).then_some((values, Role::Value)))
}

fn opening(words: &[Word], context: u64) -> u64 {
    template_of(words.iter().copied().take(1), context)
}

fn blanked(words: &[Word], mask: u64) -> impl Iterator<Item = Word> {
    words.iter().enumerate().map(move |(at, &word)| if mask >> at & 1 == 1 { BLANK } else { word })
}
