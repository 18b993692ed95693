//! Finds templates that differ in one word only. Once enough of them agree on the rest, that word
//! is a variable, and they are merged into the template that has a blank there. That one is
//! clustered in turn, which finds messages with several variable words.
//!
//! Invariant: memory is bounded by [`MAX_TEMPLATES`] and [`MAX_PATTERNS`].

use crate::words::{BLANK, Role, Word, Words, template_of};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_TEMPLATES: usize = 14_000;
const MAX_PATTERNS: usize = 57_000;
/// A longer message keeps its own template.
const MAX_WORDS: usize = 48;
/// How many different words make a variable. Two or three are mostly alternatives that mean something.
const VARIANTS: usize = 4;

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
    seen: FxHashSet<u64>,
    patterns: FxHashMap<u64, Pattern>,
    merges: Vec<(u64, u64)>,
}

impl Clusters {
    /// The template of `words`. When the tables are full, that of the cluster that they fall into.
    pub fn add(&mut self, words: &Words, context: u64) -> u64 {
        let template = words.template(context);
        if words.names_exception || words.list.len() > MAX_WORDS || self.seen.contains(&template) {
            return template;
        }
        if self.seen.len() >= MAX_TEMPLATES {
            let mut patterns = candidates(&words.list).map(|at| pattern_of(&words.list, at, context));
            return patterns.find(|key| self.patterns.get(key).is_some_and(|it| it.confirmed)).unwrap_or(template);
        }
        self.insert(template, &words.list, context);
        template
    }

    /// The pairs found since the last call.
    pub fn take_merges(&mut self) -> Vec<(u64, u64)> {
        std::mem::take(&mut self.merges)
    }

    fn insert(&mut self, template: u64, words: &[Word], context: u64) {
        if !self.seen.insert(template) {
            return;
        }
        if self.patterns.get(&template).is_some_and(|pattern| pattern.is_value) {
            self.confirm(template);
        }
        for at in candidates(words) {
            let key = pattern_of(words, at, context);
            if self.patterns.len() >= MAX_PATTERNS && !self.patterns.contains_key(&key) {
                continue;
            }
            let pattern = self.patterns.entry(key).or_default();
            pattern.is_value |= matches!(words[at].role, Role::Value | Role::Name);
            let has_blank_twin = self.seen.contains(&key);
            let needed = if words[at].role == Role::Name { 2 } else { VARIANTS };
            let variants = usize::from(pattern.count) + 1 + usize::from(has_blank_twin);
            if pattern.confirmed || variants >= needed || pattern.is_value && has_blank_twin {
                self.confirm(key);
                self.merges.push((key, template));
                let mut general = [BLANK; MAX_WORDS];
                general[..words.len()].copy_from_slice(words);
                general[at] = BLANK;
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
        self.merges.extend(pattern.waiting[..waiting].iter().map(|&template| (key, template)));
    }
}

/// The words that may be variable. The first one says what a message is about, and a message
/// needs two constant words to be recognised by.
fn candidates(words: &[Word]) -> impl Iterator<Item = usize> {
    let constants = words.iter().filter(|word| word.role != Role::Blank).count();
    (1..words.len()).filter(move |&at| match words[at].role {
        Role::Blank | Role::Fixed => false,
        Role::Value | Role::Name => constants > 1,
        Role::Prose => constants > 2,
    })
}

fn pattern_of(words: &[Word], at: usize, context: u64) -> u64 {
    template_of(words.iter().enumerate().map(|(index, &word)| if index == at { BLANK } else { word }), context)
}
