//! Finds secrets in text and replaces them with `[redacted]`; `docs/security.md` lists the rules.
//!
//! Invariant (shape kept): masking keeps the number of lines, and valid JSON stays valid.
//! Invariant (idempotent): masked text passes through unchanged.
//! Invariant (evidence kept): what only speaks of a secret, or shows that it is missing, stays.

mod colours;
mod commands;
mod comparisons;
mod cues;
mod env_file;
mod escaped;
mod headers;
mod index;
mod keys;
mod known;
mod learning;
mod markup;
mod names;
mod nested;
mod pairs;
mod private_keys;
mod prose;
mod report;
mod scan;
mod spelling;
mod syntax;
mod test_names;
#[cfg(test)]
mod tests;
mod urls;
mod values;
mod words;
mod yaml;

pub use learning::Secrets;

use comparisons::Numbers;
use known::Known;
use scan::Find;
use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

pub const MARK: &str = "[redacted]";
/// Also starts `[redacted#1]`.
const MARK_START: &str = "[redacted";
/// Real text needs one.
const MAX_PASSES: usize = 8;

/// Whether a secret has been taken out of the text.
pub fn is_masked(text: &str) -> bool {
    text.contains(MARK_START)
}

/// Masks by the rules, and by the values that its [`Secrets`] know. Clones share these.
#[derive(Default, Clone)]
pub struct Masker {
    known: Arc<RwLock<Known>>,
}

impl Masker {
    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self.known();
        colours::mask_through(text, |text| mask_finds(text, &known, scan::find_all(text.as_bytes(), &known), None))
    }

    pub fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    /// Masks the value of a variable, a parameter or an expression, whose name may give it away.
    pub fn mask_value(&self, name: &str, value: &mut String) {
        let start = format!("{name}=");
        let masked = self.mask(&format!("{start}{value}")).into_owned();
        match masked.strip_prefix(&start) {
            Some(masked) => masked.clone_into(value),
            None => self.mask_in_place(value),
        }
    }

    /// Masks a piece of a log. What its lines name is learned first, as by [`Secrets::learn_from_lines`], and the
    /// secrets that they compare are numbered.
    pub fn learn_and_mask(&self, lines: &mut String) {
        let mut known = self.known_mut();
        let masked = colours::mask_through(lines, |text| {
            let named = scan::by_rules(text.as_bytes(), &known).finds;
            learning::learn_candidate(&mut known, text, &named);
            mask_finds(text, &known, scan::with_known(text.as_bytes(), &known, named), Some(&Numbers::default()))
        });
        if let Cow::Owned(masked) = masked {
            *lines = masked;
        }
    }

    /// For masking a stream piece by piece: how much of `lines` can be masked without seeing what
    /// follows. The rest, whole lines, may start a secret that goes on in the next piece.
    pub fn settled_length(&self, lines: &str) -> usize {
        let text = lines.as_bytes();
        let tail = text.len().saturating_sub(nested::MAX_STRUCTURE);
        let structure = scan::by_rules(&text[tail..], &Known::default()).open.map(|at| tail + at);
        let open =
            [private_keys::open_private_key(text), pairs::open_pair(text), commands::open_command(text), structure];
        open.into_iter().flatten().min().map_or(text.len(), |at| syntax::line_start(text, at))
    }

    fn known(&self) -> RwLockReadGuard<'_, Known> {
        self.known.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn known_mut(&self) -> RwLockWriteGuard<'_, Known> {
        self.known.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// None if there is nothing to mask. With `numbers`, those values and the others that the text compares are numbered.
fn mask_finds(text: &str, known: &Known, finds: Vec<Find>, numbers: Option<&Numbers>) -> Option<String> {
    if finds.is_empty() {
        return None;
    }
    let numbered = numbers.map(|numbers| numbers.of_each(text.as_bytes(), &finds)).unwrap_or_default();
    let (mut masked, mut glued) = replace(text, &finds, &numbered);
    for _ in 1..MAX_PASSES {
        if !finds_more_beside(masked.as_bytes(), known, &glued) {
            break;
        }
        (masked, glued) = replace(&masked, &scan::find_all(masked.as_bytes(), known), &[]);
    }
    Some(masked)
}

/// A mark changes how the rest of its line reads: a name that it was glued to now stands alone.
fn finds_more_beside(text: &[u8], known: &Known, marks: &[usize]) -> bool {
    let mut checked = 0;
    marks.iter().any(|&mark| {
        mark >= checked && {
            checked = memchr::memchr(b'\n', &text[mark..]).map_or(text.len(), |end| mark + end);
            !scan::find_all(&text[syntax::line_start(text, mark)..checked], known).is_empty()
        }
    })
}

/// The text with a mark for each find, and where those marks are that do not simply replace a word.
fn replace(text: &str, finds: &[Find], numbers: &[Option<usize>]) -> (String, Vec<usize>) {
    let mut masked = String::with_capacity(text.len() + finds.len() * MARK.len());
    let (mut glued, mut copied) = (Vec::new(), 0);
    for (index, Find { range, quote, .. }) in finds.iter().enumerate() {
        masked.push_str(&text[copied..range.start]);
        if !is_word_of_its_own(text.as_bytes(), range) {
            glued.push(masked.len());
        }
        let quote = &text[quote.clone()];
        match numbers.get(index).copied().flatten() {
            Some(number) => _ = write!(masked, "{quote}{MARK_START}#{number}]{quote}"),
            None => masked.extend([quote, MARK, quote]),
        }
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    (masked, glued)
}

fn is_word_of_its_own(text: &[u8], range: &Range<usize>) -> bool {
    b" =\"'".contains(&syntax::byte_before(text, range.start))
        && b" \n\"'&".contains(&syntax::byte(text, range.end))
        && text[range.clone()].iter().all(|&byte| syntax::is_name(byte))
        && !spelling::is_slug(&text[range.clone()])
}
