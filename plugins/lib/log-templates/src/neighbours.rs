//! Guesses which words of a message are variable when several of them change at once, so that no
//! two messages differ in one word only: those in which it differs from a recent one of its kind.
//!
//! Invariant: memory is bounded by [`MAX_KINDS`].

use crate::clusters::MAX_WORDS;
use crate::words::{Role, Word};
use log_lines::mix;
use rustc_hash::FxHashMap;

/// When there are this many kinds, all are forgotten.
const MAX_KINDS: usize = 3000;
const RECENT: usize = 6;
/// Fewer constant words than this do not make a message recognisable.
const MIN_SHARED_WORDS: u32 = 3;

struct Message {
    template: u64,
    words: Box<[u32]>,
}

#[derive(Default)]
pub struct Neighbours {
    /// Messages of a kind agree in their first word, their length, and all that is never variable.
    kinds: FxHashMap<u64, Vec<Message>>,
}

impl Neighbours {
    /// The template of the nearest message, and a mask of the two or more words that differ in it.
    pub fn nearest(&mut self, template: u64, words: &[Word], context: u64) -> Option<(u64, u64)> {
        let (mut kind, mut constants, mut prints) = (context, 0, [0; MAX_WORDS]);
        for (at, word) in words.iter().enumerate() {
            kind = mix(kind, if at == 0 || matches!(word.role, Role::Blank | Role::Fixed) { word.hash } else { 0 });
            constants += u32::from(word.role != Role::Blank);
            prints[at] = word.hash as u32;
        }
        if constants < MIN_SHARED_WORDS + 2 {
            return None;
        }
        if self.kinds.len() >= MAX_KINDS {
            self.kinds.clear();
        }
        let (recent, prints) = (self.kinds.entry(kind).or_default(), &prints[..words.len()]);
        let differences = |other: &Message| {
            prints.iter().zip(&other.words).rfold(0u64, |mask, (ours, theirs)| mask << 1 | u64::from(ours != theirs))
        };
        let is_near = |differing: u32| differing >= 2 && constants >= differing + differing.max(MIN_SHARED_WORDS);
        let nearest = recent
            .iter()
            .map(|other| (other.template, differences(other)))
            .filter(|(_, mask)| is_near(mask.count_ones()))
            .min_by_key(|(_, mask)| mask.count_ones());
        // A flood takes the place of its own last message, and so does not push out the others.
        let own = nearest.and_then(|(near, _)| recent.iter().position(|other| other.template == near));
        if recent.len() >= RECENT {
            let mut oldest = recent.remove(own.unwrap_or(0));
            oldest.template = template;
            oldest.words.iter_mut().zip(prints).for_each(|(to, from)| *to = *from);
            recent.push(oldest);
        } else {
            recent.push(Message { template, words: prints.into() });
        }
        nearest
    }
}
